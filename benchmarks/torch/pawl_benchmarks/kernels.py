"""The eight row-wise kernels, written as PyTorch's benchmarks/dynamo/genai_layers writes them."""

import math
from collections.abc import Callable

import torch
from torch.nn import functional

from pawl import State
from pawl.torch import accuracy, devices
from pawl_benchmarks import references, support
from pawl_benchmarks.references import EPSILON


def cross_entropy(x: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.cross_entropy(x, targets, reduction="none")


def softmax(x: torch.Tensor) -> torch.Tensor:
    return functional.softmax(x, dim=-1)


def rmsnorm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + EPSILON) * weight).to(x.dtype)


def layernorm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(x.float(), weight.shape, weight, None, EPSILON).to(x.dtype)


LAYERS: dict[str, Callable[..., torch.Tensor]] = {
    layer.__name__: layer for layer in (cross_entropy, softmax, rmsnorm, layernorm)
}


def bytes_moved(layer: str, backward: bool, size: int, rows: int, columns: int) -> int:
    """As for the native kernels, whatever temporaries PyTorch adds."""
    matrix = size * rows * columns
    if layer == "cross_entropy":
        return 2 * matrix + 12 * rows if backward else matrix + (8 + size) * rows
    weight = 4 * columns if "norm" in layer else 0
    return 3 * matrix + 2 * weight if backward else 2 * matrix + weight


def memory_needed(state: State, layer: str, backward: bool, size: int, elements: int) -> int:
    """An upper bound. The norms' fp32 temporaries set it, unless a GPU's compiler fuses them away."""
    is_fused = state.params.get("mode") == "compiled" and state.params.get("device", "cpu") != "cpu"
    temporaries = (7 if backward else 3) if "norm" in layer and not is_fused else 0
    return elements * (size * (5 if backward else 3) + 4 * temporaries)


def error_bound(layer: str, backward: bool, dtype: torch.dtype, rows: int, columns: int) -> float:
    bound = accuracy.error_bound(dtype, max(rows, columns) if backward else columns)
    if not backward or "norm" in layer:
        return bound
    # Autograd keeps softmax's y, or cross entropy's log y, rounded to the dtype.
    rounding = float(torch.finfo(dtype).eps) / 2
    return bound + rounding * (1 if layer == "softmax" else 1 + math.log(columns))


def run(state: State, kernel: str) -> None:
    layer, _, direction = kernel.rpartition("_")
    backward = direction == "backward"
    dtype = devices.DTYPES[state.text("dtype")]
    rows, columns = state.shape("shape", 2)
    device = support.begin(state, memory_needed(state, layer, backward, dtype.itemsize, rows * columns))

    arguments = [torch.randn(rows, columns, dtype=dtype, device=device)]
    if "norm" in layer:
        arguments.append(torch.randn(columns, device=device))
    else:
        arguments[0].mul_(0.1)
    if layer == "cross_entropy":
        arguments.append(torch.randint(columns, (rows,), device=device))
    output_shape = (rows,) if layer == "cross_entropy" else (rows, columns)
    seed = torch.randn(output_shape, dtype=dtype, device=device) if backward else None
    iteration = support.one_pass(state, LAYERS[layer], arguments, seed)

    state.bytes(bytes_moved(layer, backward, dtype.itemsize, rows, columns))
    devices.report_peak_memory(state, device, iteration, arguments if seed is None else [*arguments, seed])
    state.check(
        lambda: references.kernel_error(layer, arguments, seed, iteration()),
        error_bound(layer, backward, dtype, rows, columns),
    )
    devices.measure(state, device, iteration, isolated=True)
