"""The limit that the kernels' bandwidth is a share of, in a run that has no native copy_bandwidth."""

from pathlib import Path

import torch

from pawl import State
from pawl.torch import devices
from pawl_benchmarks import support


def last_level_cache_bytes() -> int:
    files = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return max((1024 * int(file.read_text().strip().removesuffix("K")) for file in files), default=0)


def run(state: State) -> None:
    # The source alone is four times the cache, so that it cannot stay there between iterations.
    size = max(256 << 20, 4 * last_level_cache_bytes())
    device = support.begin(state, 2 * size)
    source = torch.arange(size // 4, dtype=torch.int32, device=device)
    target = torch.empty_like(source)
    state.bytes(2 * size)
    state.check(lambda: 0 if torch.equal(source, target) else 1, 0)
    devices.report_peak_memory(state, device, lambda: target.copy_(source), [source, target])
    devices.measure(state, device, lambda: target.copy_(source), isolated=True)
