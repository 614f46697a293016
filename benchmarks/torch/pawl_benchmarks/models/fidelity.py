"""Signal to quantization noise: what the results are compared with, and how little is too little."""

import math
import sys
from collections.abc import Callable, Sequence

import torch

from pawl import State
from pawl.torch import accuracy
from pawl_benchmarks.models.subject import Subject

# No noise at all counts as fp64's own rounding, since a metric must be finite.
LEAST_NOISE = 2**-53
# A model that gives only zeros has 0 dB, and must never pass for being deep.
LOWEST_FLOOR = 3

Results = Sequence[torch.Tensor]


def reference(subject: Subject, dtype: torch.dtype, compute: Callable[[Subject], Results]) -> Results:
    """What the model gives in higher precision. Call it before converting any layer."""
    try:
        with subject.widened(dtype) as wide:
            return [each.detach().clone() for each in compute(wide)]
    except (RuntimeError, TypeError) as error:
        if subject.is_builtin or isinstance(error, torch.OutOfMemoryError):
            raise
        own = [each.detach().clone() for each in compute(subject)]
        print(f"warning: SQNR is against {dtype}, as the model runs in no more: {error}", file=sys.stderr)
        return own


def floor_of(subject: Subject, layer_floor: float, layers: int) -> float:
    """Each layer of a loaded model adds noise of its own."""
    if subject.sqnr_floor is not None:
        return subject.sqnr_floor
    if subject.is_builtin:
        return layer_floor
    return max(layer_floor - 10 * math.log10(max(layers, 1)), min(layer_floor, LOWEST_FLOOR))


def noise_ratio(actual: Results, expected: Results) -> float:
    if not expected:
        raise ValueError("the model's output has no floating-point tensor to measure SQNR on; return one")
    return accuracy.rms_error(actual, expected)


def report(state: State, metric: str, ratio: float) -> None:
    # A result that is not a number fails the check, and has no SQNR.
    if math.isfinite(ratio):
        decibels = -20 * math.log10(max(ratio, LEAST_NOISE))
        state.metric(metric, decibels, "dB", higher_is_better=True, exact=True)


def ratio_of(decibels: float) -> float:
    return float(10 ** (-decibels / 20))
