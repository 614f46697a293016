"""Time CUDA work on its stream, from Triton, PyTorch, CuPy or any other library. It needs only the driver.

import pawl.cuda

@pawl.benchmark(grid={"device": ["cuda"]})
def scale(state: pawl.State) -> None:
    gpu = pawl.cuda.Device(state)  # Skips the case, with the reason, if there is no GPU.
    values = torch.randn(1 << 24, device="cuda")
    gpu.measure(lambda: scale_kernel[blocks](values))
"""

from pawl import _registry
from pawl.cuda._device import Device, Properties, report_gpus

__all__ = ["Device", "Properties"]

_registry.reports["cuda"] = report_gpus
