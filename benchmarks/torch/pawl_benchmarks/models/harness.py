"""What inference and training share: loading the model, compiling it, and counting its work."""

import contextlib
import importlib.util
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

from pawl import State
from pawl.torch import devices, modes
from pawl.torch.module import start_cold
from pawl.torch.step import tensors_in
from pawl_benchmarks import support
from pawl_benchmarks.models import architectures, user_files
from pawl_benchmarks.models.subject import Request, Subject, Unsupported

HUB_PREFIX = "hf:"


@contextlib.contextmanager
def skipping(state: State) -> Iterator[None]:
    try:
        yield
    except Unsupported as reason:
        state.skip(str(reason))
    except RuntimeError as error:
        # The CPU's allocator has no exception of its own.
        if not isinstance(error, torch.OutOfMemoryError) and "can't allocate memory" not in str(error):
            raise
        state.skip(f"the model is too large for this machine: {' '.join(str(error).split())[:300]}")


def begin(state: State) -> Request:
    if state.text("device").partition(":")[0] not in ("cpu", "cuda"):
        raise Unsupported(f"the torch engine runs on cpu and cuda, not on '{state.text('device')}'")
    m, k, n = state.shape("shape", 3)
    return Request(state, m, k, n, devices.DTYPES[state.text("dtype")], support.begin(state, 0))


def load(request: Request) -> Subject:
    """On the case's device."""
    name = request.state.text("model")
    if name.startswith(HUB_PREFIX):
        if importlib.util.find_spec("transformers") is None:
            raise Unsupported("transformers is not installed; run `python3 -m pip install transformers`")
        from pawl_benchmarks.models import hugging_face

        subject = hugging_face.load(name.removeprefix(HUB_PREFIX), request)
    elif request.state.params.get("text"):
        raise Unsupported(f"{name} reads no text; perplexity needs a model named {HUB_PREFIX}OWNER/NAME")
    else:
        subject = (user_files if user_files.is_file_name(name) else architectures).load(name, request)
    # In training too: with dropout, no gradient could be compared with another.
    subject.module.to(request.device).eval()
    return subject.with_inputs(lambda each: each.to(request.device))


def outputs_in(subject: Subject, result: object) -> list[torch.Tensor]:
    tensors = [each for each in tensors_in(result) if each.is_floating_point()]
    # After its logits, a model of Transformers may list hidden states, which no recipe is judged on.
    return tensors[:1] if hasattr(subject.module, "main_input_name") else tensors


def linear_flops(subject: Subject, inputs: Mapping[str, Sequence[torch.Size]]) -> int:
    """Of one call. Sparse layers count as dense, so that rates compare."""
    return sum(
        2 * math.prod(shape) * subject.module.get_submodule(name).out_features
        for name, shapes in inputs.items()
        for shape in shapes
    )


def report_weight_bytes(state: State, subject: Subject) -> None:
    sizes = {
        address: size
        for tensor in subject.module.state_dict().values()
        if isinstance(tensor, torch.Tensor)
        for address, size in devices.stored_bytes(tensor).items()
    }
    state.metric("weight_bytes", sum(sizes.values()), "bytes", exact=True)


def warm_call(request: Request, subject: Subject, use: Callable[[Any], object]) -> Callable[[], Any]:
    """Calls the model in the case's mode. What `use` does with a result is compiled with it."""
    state, step = request.state, subject.step()
    times_compiling = modes.mode_of(state) == "compiled" and not state.counting
    if times_compiling:
        start_cold(state, request.device)
    start = time.perf_counter()
    repeats_backward = state.params.get("pass") == "backward"
    call = step.iteration(
        modes.in_mode(state, subject.module, subject.args, repeats_backward=repeats_backward, dynamic=False)
    )
    if times_compiling:
        use(call())
        wait_for(request.device)
        state.metric("compile_time", time.perf_counter() - start, "s")
    modes.warm_up(state, lambda: use(call()))
    return call


def wait_for(device: torch.device) -> None:
    if synchronize := devices.synchronizer(device):
        synchronize()


def measure(request: Request, subject: Subject, iteration: Callable[[], object], *held: torch.Tensor) -> None:
    state = request.state
    report_weight_bytes(state, subject)
    operands = [*subject.step().operands(), *held]
    if devices.autotunes(state) and not state.counting:
        # Not exact, but the resident size is mostly PyTorch itself, and would hide what a recipe saves.
        state.metric("peak_memory", devices.peak_bytes(request.device, iteration, operands), "bytes")
    else:
        devices.report_peak_memory(state, request.device, iteration, operands)
    state.time_operators()
    devices.measure(state, request.device, iteration, isolated=False)
