"""A case's device: waiting for it, timing on it, and counting its memory."""

from collections.abc import Callable, Iterable
from itertools import accumulate

import torch

from pawl import State, cuda

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def gpu_of(state: State, device: torch.device) -> cuda.Device | None:
    """Waits for the case's turn on an NVIDIA GPU. PyTorch for ROCm calls AMD's GPUs cuda too."""
    if device.type != "cuda" or torch.version.hip:
        return None
    return cuda.Device(state, device.index or 0)


def device_of(state: State) -> torch.device:
    """Returns the case's device, or skips the case if the machine lacks that device."""
    device = torch.device(state.params.get("device", "cpu"))
    if device.type == "cuda" and not torch.cuda.is_available():
        state.skip("PyTorch finds no CUDA device")
    gpu_of(state, device)
    return device


def measure(state: State, device: torch.device, iteration: Callable[[], object], *, isolated: bool) -> None:
    """On a GPU, an `isolated` iteration has a cold cache, and its launches are not in its time."""
    if gpu := gpu_of(state, device):
        stream = torch.cuda.current_stream(device)
        gpu.measure(iteration, stream=stream, cold=isolated, hide_launch=isolated)
    else:
        state.measure(iteration, synchronize=synchronizer(device))


def synchronizer(device: torch.device) -> Callable[[], None] | None:
    """Returns a function that waits for the device, without which State.measure() times only launches."""
    return (lambda: torch.cuda.synchronize(device)) if device.type == "cuda" else None


def require_memory(state: State, device: torch.device, needed_bytes: float) -> None:
    if device.type != "cuda":
        state.require_memory(needed_bytes)
    elif needed_bytes > (free := torch.cuda.mem_get_info(device)[0]):
        state.skip(f"needs {needed_bytes / 2**30:.1f} GiB of GPU memory, and {free / 2**30:.1f} GiB is free")


def stored_bytes(tensor: torch.Tensor) -> dict[int, int]:
    """Returns the sizes of the tensor's buffers by address, so that views of one buffer count once."""
    if hasattr(tensor, "__tensor_flatten__"):  # A subclass, such as a quantised weight.
        parts = [getattr(tensor, name) for name in tensor.__tensor_flatten__()[0]]
    elif tensor.is_sparse:
        parts = [tensor._indices(), tensor._values()]
    elif tensor.layout in (torch.sparse_csr, torch.sparse_bsr):
        parts = [tensor.crow_indices(), tensor.col_indices(), tensor.values()]
    elif tensor.layout != torch.strided:
        return {id(tensor): tensor.numel() * tensor.element_size()}
    else:
        return {tensor.untyped_storage().data_ptr(): tensor.untyped_storage().nbytes()}
    return {address: size for part in parts for address, size in stored_bytes(part).items()}


def peak_bytes(
    device: torch.device, iteration: Callable[[], object], operands: Iterable[torch.Tensor]
) -> int:
    """The operands, plus the most that PyTorch's allocator holds beyond them during one more iteration."""
    held = sum({address: size for each in operands for address, size in stored_bytes(each).items()}.values())
    if device.type == "cuda":
        torch.cuda.synchronize(device)
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        iteration()
        return held + int(torch.cuda.max_memory_allocated(device) - before)
    # The CPU's allocator keeps no statistics, but tells the profiler of every block.
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        iteration()
    events = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    changes = (event.nbytes() for event in sorted(events, key=lambda event: event.start_ns()))
    return held + int(max(accumulate(changes, initial=0)))


def autotunes(state: State) -> bool:
    return state.params.get("mode") == "compiled" and state.params.get("compile_mode", "default") != "default"


def report_peak_memory(
    state: State, device: torch.device, iteration: Callable[[], object], operands: Iterable[torch.Tensor]
) -> None:
    # Autotuning picks a variant by timing, so the count could differ between runs.
    if not state.counting and not autotunes(state):
        state.peak_memory(lambda: peak_bytes(device, iteration, operands))
