"""mm, addmm, matmul and bmm."""

import math
from collections.abc import Callable, Sequence

import torch

from pawl import State
from pawl.torch import accuracy, devices
from pawl_benchmarks import support

OPERATORS: dict[str, Callable[..., torch.Tensor]] = {
    "mm": lambda a, b: torch.mm(a, b),
    "addmm": lambda a, b, addend: torch.addmm(addend, a, b),
    "matmul": lambda a, b: torch.matmul(a, b),
    "bmm": lambda a, b: torch.bmm(a, b),
}


def spread(size: int, most: int) -> list[int]:
    """Up to `most` indices, evenly spaced, with the first and the last."""
    count = min(size, most)
    return [index * (size - 1) // max(1, count - 1) for index in range(count)]


def product_error(
    a: torch.Tensor, b: torch.Tensor, c: torch.Tensor, addend: torch.Tensor | None = None
) -> float:
    """Of c = a b + addend, on up to 96 rows by 96 columns of up to 8 matrices."""
    if c.shape != (*a.shape[:-1], b.shape[-1]):
        return math.inf
    rows, columns = spread(a.shape[-2], 96), spread(b.shape[-1], 96)
    if a.dim() == 3:
        batches = spread(a.shape[0], 8)
        a, b, c = a[batches], b[batches], c[batches]
    a, b, c = a[..., rows, :].double(), b[..., columns].double(), c[..., rows, :][..., columns]
    added = 0 if addend is None else addend[rows][:, columns].double()
    # A sum's typical size is the norm of its terms, however small a few sums happen to come out.
    term_scale = float((a.square() @ b.square() + added * added).sqrt().mean())
    return accuracy.row_error(c.flatten(), (a @ b + added).flatten(), term_scale)


def operator_error(
    arguments: Sequence[torch.Tensor], seed: torch.Tensor | None, results: Sequence[torch.Tensor]
) -> float:
    a, b, *addend = (each.detach() for each in arguments)
    if seed is None:
        return product_error(a, b, results[0], *addend)
    errors = [product_error(seed, b.mT, results[0]), product_error(a.mT, seed, results[1])]
    if addend:
        errors.append(accuracy.row_error(results[2], seed.double()))
    return accuracy.worst(errors)


def run(state: State, operator: str) -> None:
    *batch, m, k, n = state.shape("shape", 4 if operator == "bmm" else 3)
    backward = state.text("pass") == "backward"
    dtype = devices.DTYPES[state.text("dtype")]
    # Each matrix and its gradient, with room for fp32 copies.
    elements = math.prod(batch) * (m * k + k * n + 2 * m * n)
    device = support.begin(state, elements * (dtype.itemsize + 4) * (2 if backward else 1))

    def matrix(rows: int, columns: int, flag: str | None = None) -> torch.Tensor:
        if flag and operator == "matmul" and state.flag(flag):
            return matrix(columns, rows).mT
        return torch.randn(*batch, rows, columns, dtype=dtype, device=device)

    arguments = [matrix(m, k, "trans_a"), matrix(k, n, "trans_b")]
    if operator == "addmm":
        arguments.append(matrix(m, n))
    seed = matrix(m, n) if backward else None
    iteration = support.one_pass(state, OPERATORS[operator], arguments, seed)

    state.flops((4 if backward else 2) * math.prod(batch) * m * k * n)
    devices.report_peak_memory(state, device, iteration, arguments if seed is None else [*arguments, seed])
    state.check(
        lambda: operator_error(arguments, seed, iteration()),
        accuracy.error_bound(dtype, max(m, n) if backward else k),
    )
    devices.measure(state, device, iteration, isolated=True)
