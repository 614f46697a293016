"""A worker whose cases are one kernel each, and report its time in PyTorch's profiler as a metric."""

import statistics
from collections.abc import Callable

import torch
from torch.autograd import DeviceType
from torch.autograd.profiler import profile

import pawl
import pawl.cuda

ITERATIONS = 50
Iteration = Callable[[], object]


def profiled_time(iteration: Iteration, l2_cache: int) -> float:
    """The median, with the cache emptied before each iteration as pawl empties it."""
    flushed = torch.empty(2 * l2_cache, dtype=torch.uint8, device="cuda")
    with profile(use_device="cuda", use_kineto=True) as profiler:
        for _ in range(ITERATIONS):
            flushed.zero_()
            torch.cuda.synchronize()
            iteration()
            torch.cuda.synchronize()
    events = [each for each in profiler.kineto_results.events() if each.device_type() == DeviceType.CUDA]
    others = ("FillFunctor", "Memset", "Sync")
    times = [each.duration_ns() for each in events if not any(word in each.name() for word in others)]
    if len(times) != ITERATIONS:
        raise RuntimeError(f"the profiler saw {len(times)} kernels in {ITERATIONS} iterations")
    return float(statistics.median(times))


def declare(name: str, sizes: list[int], make: Callable[[int], Iteration]) -> None:
    @pawl.benchmark(name=name, grid=pawl.Grid({"device": ["cuda"], "size": sizes}, ["short"]))
    def run(state: pawl.State) -> None:
        gpu = pawl.cuda.Device(state)
        torch.cuda.set_device(torch.device(state.text("device")).index or 0)
        iteration = make(state.integer("size"))
        iteration()
        state.metric("profiled_time", profiled_time(iteration, gpu.properties.l2_cache), "ns")
        gpu.measure(iteration)


def add(rows: int) -> Iteration:
    x, y = torch.randn(2, rows, 4096, device="cuda")
    return lambda: x + y


def softmax(rows: int) -> Iteration:
    x = torch.randn(rows, 1024, device="cuda", dtype=torch.bfloat16)
    return lambda: x.softmax(-1)


def mm(size: int) -> Iteration:
    a, b = torch.randn(2, size, size, device="cuda", dtype=torch.bfloat16)
    return lambda: a @ b


declare("add", [16, 512, 1280, 2048, 8192, 65536], add)
declare("softmax", [128, 12288, 32768, 262144], softmax)
declare("mm", [256, 2048, 3072], mm)
declare("spin", [10_000, 42_000, 100_000, 1_000_000], lambda cycles: lambda: torch.cuda._sleep(cycles))
# A fork for each case would start CUDA each time.
torch.cuda.init()
pawl.main()
