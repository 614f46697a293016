"""The row-wise kernels' formulas, as docs/kernels.md gives them, in fp64 and without autograd."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch

from pawl.torch import accuracy

EPSILON = 1e-6
# A GPU would spend its time launching kernels on the smaller parts.
ELEMENTS_AT_ONCE = {"cpu": 1 << 20, "cuda": 1 << 24}


@dataclass(frozen=True)
class Expected:
    values: torch.Tensor
    term_scale: torch.Tensor | float = 0  # The magnitude of the terms, where they can cancel.
    weight_terms: torch.Tensor | None = None  # Their column sums are the weight's gradient.


def mean(values: torch.Tensor) -> torch.Tensor:
    return values.mean(-1, keepdim=True)


def probabilities(x: torch.Tensor) -> torch.Tensor:
    powers = (x - x.amax(-1, keepdim=True)).exp()
    return powers / powers.sum(-1, keepdim=True)


def cross_entropy(x: torch.Tensor, targets: torch.Tensor, dloss: torch.Tensor | None) -> Expected:
    y, targets = probabilities(x), targets[:, None]
    if dloss is None:
        return Expected(-y.gather(-1, targets).log(), 1)
    onehot = torch.zeros_like(y).scatter_(-1, targets, 1)
    return Expected((y - onehot) * dloss[:, None], 2 * dloss[:, None].abs() / x.shape[-1])


def softmax(x: torch.Tensor, _: None, dy: torch.Tensor | None) -> Expected:
    y = probabilities(x)
    if dy is None:
        return Expected(y)
    return Expected(y * (dy - (dy * y).sum(-1, keepdim=True)), mean((dy * y).abs()))


def norm(x: torch.Tensor, weight: torch.Tensor, dy: torch.Tensor | None, *, centred: bool) -> Expected:
    x = x - mean(x) if centred else x
    r = 1 / (mean(x * x) + EPSILON).sqrt()
    h = x * r
    if dy is None:
        return Expected(h * weight)
    g = dy * weight
    return Expected(r * (g - (mean(g) if centred else 0) - h * mean(g * h)), r * mean(g.abs()), dy * h)


FORMULAS: dict[str, Callable[..., Expected]] = {
    "cross_entropy": cross_entropy,
    "softmax": softmax,
    "rmsnorm": partial(norm, centred=False),
    "layernorm": partial(norm, centred=True),
}


def kernel_error(
    layer: str, arguments: Sequence[torch.Tensor], seed: torch.Tensor | None, results: Sequence[torch.Tensor]
) -> float:
    """Of every row, a few at a time, so that the reference needs little memory."""
    x, second = arguments[0].detach(), arguments[1].detach() if len(arguments) > 1 else None
    rows, columns = x.shape
    output = results[0].detach().reshape(rows, -1)
    errors, squared_terms = [], 0.0
    dweight = torch.zeros(columns, dtype=torch.float64, device=x.device)
    step = max(1, ELEMENTS_AT_ONCE[x.device.type] // columns)
    for part in (slice(start, start + step) for start in range(0, rows, step)):
        other = None if second is None else second.double() if second.is_floating_point() else second[part]
        expected = FORMULAS[layer](x[part].double(), other, None if seed is None else seed[part].double())
        errors.append(accuracy.row_error(output[part], expected.values, expected.term_scale))
        if expected.weight_terms is not None:
            dweight += expected.weight_terms.sum(0)
            squared_terms += float(expected.weight_terms.square().sum())
    if seed is not None and "norm" in layer:
        errors.append(accuracy.row_error(results[1], dweight, math.sqrt(squared_terms / columns)))
    return accuracy.worst(errors)
