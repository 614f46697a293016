"""What the built-in benchmarks share: a fair setting, and the two passes."""

from collections.abc import Callable, Sequence

import torch

from pawl import State
from pawl.torch import devices, modes


def require_vector_code(state: State) -> None:
    """Where its trial program fails to load, Inductor silently emits scalar code."""
    from torch._inductor.cpu_vec_isa import pick_vec_isa

    if torch.backends.cpu.get_cpu_capability().startswith("AVX") and not pick_vec_isa():
        state.skip(
            "Inductor cannot build vector code here, so it would be unfairly slow; check that g++ works, "
            "and with conda's PyTorch put the environment's libsleef.so in LD_PRELOAD"
        )


def begin(state: State, needed_bytes: float) -> torch.device:
    """Call it before making any tensor."""
    device = devices.device_of(state)
    devices.require_memory(state, device, needed_bytes)
    if modes.mode_of(state) == "compiled" and device.type == "cpu" and not state.counting:
        require_vector_code(state)
    # By default a GPU may add up the parts of a deep product in 16 bits, which the native operators never do.
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    torch.manual_seed(0)
    return device


def one_pass(
    state: State,
    function: Callable[..., torch.Tensor],
    arguments: Sequence[torch.Tensor],
    seed: torch.Tensor | None,
) -> Callable[[], Sequence[torch.Tensor]]:
    """A warm iteration in the case's mode: the call, or with a `seed` only the gradients of the call."""
    leaves = [each.requires_grad_() for each in arguments if seed is not None and each.is_floating_point()]
    function = modes.in_mode(
        state, function, arguments, repeats_backward=seed is not None, fullgraph=True, dynamic=False
    )
    if modes.mode_of(state) == "compiled" and arguments[0].is_cuda:
        # A CUDA graph would otherwise copy each argument into a buffer of its own, on every call.
        for each in arguments:
            torch._dynamo.mark_static_address(each)
    if seed is None:
        modes.warm_up(state, lambda: function(*arguments))
        return lambda: (function(*arguments),)
    modes.warm_up(state, lambda: torch.autograd.grad(function(*arguments), leaves, seed))
    output = function(*arguments)

    def gradients() -> Sequence[torch.Tensor]:
        results: Sequence[torch.Tensor] = torch.autograd.grad(output, leaves, seed, retain_graph=True)
        return results

    modes.warm_up(state, gradients)
    return gradients
