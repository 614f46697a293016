"""The native engine's inputs and weights, from kernels/random.cpp, so that both engines see the same."""

import math
from collections.abc import Callable, Sequence

import numpy
import torch

STEP = 0x9E3779B97F4A7C15
CELL_BITS = 12
# Even, as one draw gives two values.
BLOCK = 1 << 20


def mix(bits: numpy.ndarray) -> numpy.ndarray:
    bits = (bits ^ (bits >> 30)) * numpy.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * numpy.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)


def filled(
    shape: Sequence[int], dtype: torch.dtype, seed: int, value_of: Callable[[torch.Tensor], torch.Tensor]
) -> torch.Tensor:
    """`value_of` turns 32 random bits into a value."""
    origin = mix(numpy.array([seed + STEP], dtype=numpy.uint64))
    tensor = torch.empty(shape, dtype=dtype)
    for index, block in enumerate(tensor.view(-1).split(BLOCK)):
        draws = numpy.arange((len(block) + 1) // 2, dtype=numpy.uint64) + index * BLOCK // 2
        halves = mix(origin + draws * numpy.uint64(STEP)).view(numpy.uint32)[: len(block)]
        block.copy_(value_of(torch.from_numpy(halves.astype(numpy.int64))))
    return tensor


def normal(shape: Sequence[int], dtype: torch.dtype, seed: int) -> torch.Tensor:
    cells, width = 1 << CELL_BITS, 1 << (32 - CELL_BITS)
    edges = torch.arange(cells + 1, dtype=torch.float64).clamp(0.125, cells - 0.125)
    quantiles = torch.special.ndtri(edges / cells).float()

    def value_of(bits: torch.Tensor) -> torch.Tensor:
        low, high = quantiles[bits // width], quantiles[bits // width + 1]
        return low + (bits % width).float() / width * (high - low)

    return filled(shape, dtype, seed, value_of)


def weight(outputs: int, inputs: int, dtype: torch.dtype, index: int) -> torch.Tensor:
    """That of a model's linear layer number `index`."""
    bound = torch.tensor(1 / math.sqrt(inputs), dtype=torch.float32)
    return filled(
        (outputs, inputs), dtype, index + 1, lambda bits: 2 * bound * ((bits >> 8).float() * 2**-24) - bound
    )
