"""Zeroes the weights that a sparse recipe drops, as the native engine does."""

from collections.abc import Mapping

import torch
from torch import nn

from pawl_benchmarks.models.subject import Unsupported

BLOCK = 64


def parse(text: str) -> str:
    if text in ("", "none", "None"):
        return "none"
    if "semi" in text or "2:4" in text:
        return "semi-sparse"
    if text == "block":
        return text
    raise Unsupported(f"there is no sparsity '{text}'; use semi-sparse (or 2:4) or block")


def keep_two_of_four(weight: torch.Tensor) -> None:
    groups = weight.view(-1, 4)
    groups.scatter_(1, groups.abs().argsort(dim=1, descending=True, stable=True)[:, 2:], 0)


def keep_half_of_blocks(weight: torch.Tensor) -> None:
    blocks = weight.view(len(weight) // BLOCK, BLOCK, -1, BLOCK).transpose(1, 2)
    order = blocks.float().square().sum((2, 3), dtype=torch.float64).flatten().argsort(stable=True)
    dropped = order[: len(order) // 2]
    blocks[dropped // blocks.shape[1], dropped % blocks.shape[1]] = 0


def prune(layers: Mapping[str, nn.Linear], sparsity: str) -> None:
    rows, columns = (BLOCK, BLOCK) if sparsity == "block" else (1, 4)
    for name, layer in layers.items():
        if layer.out_features % rows or layer.in_features % columns:
            raise Unsupported(
                f"the layer '{name}' (K = {layer.in_features}, N = {layer.out_features}) does not divide "
                f"into the groups of {rows} by {columns} weights that {sparsity} needs"
            )
        # A copy, as an embedding may share the weight.
        weight = layer.weight.detach().clone(memory_format=torch.contiguous_format)
        (keep_half_of_blocks if sparsity == "block" else keep_two_of_four)(weight)
        layer.weight = nn.Parameter(weight)
