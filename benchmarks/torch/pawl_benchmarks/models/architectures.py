"""torchao's benchmark models, with the native engine's weights and inputs."""

import functools
import math
from collections import OrderedDict
from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional

from pawl_benchmarks.models import seeded
from pawl_benchmarks.models.subject import Request, Subject, Unsupported

ACTIVATIONS = {
    "relu": nn.ReLU,
    "sigmoid": nn.Sigmoid,
    "leakyrelu": nn.LeakyReLU,
    "relu6": nn.ReLU6,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "hardswish": nn.Hardswish,
}
EPSILON = 1e-5
HEADS = 8
TOKENS = 16


def new_linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)


class TransformerBlock(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(width, EPSILON, elementwise_affine=False)
        self.qkv, self.proj = new_linear(width, 3 * width), new_linear(width, width)
        self.fc1, self.fc2 = new_linear(width, 4 * width), new_linear(4 * width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        queries, keys, values = self.qkv(self.norm(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        x = x + self.proj(attended.transpose(1, 2).flatten(2))
        return x + self.fc2(functional.gelu(self.fc1(self.norm(x))))


def linear(m: int, k: int, n: int) -> Subject:
    return Subject(nn.Sequential(OrderedDict(linear=new_linear(k, n))), (torch.empty(m, k),), other_flops=0)


def ln_linear(activation: str, m: int, k: int, n: int) -> Subject:
    layers = OrderedDict(
        norm=nn.LayerNorm(k, EPSILON, elementwise_affine=False),
        linear=new_linear(k, n),
        activation=ACTIVATIONS[activation](),
    )
    return Subject(nn.Sequential(layers), (torch.empty(m, k),), other_flops=0)


def transformer_block(m: int, k: int, _: int) -> Subject:
    if k % HEADS:
        raise Unsupported(f"transformer_block has {HEADS} heads, so K must be a multiple of that, not {k}")
    return Subject(TransformerBlock(k), (torch.empty(m, TOKENS, k),), other_flops=4 * m * TOKENS**2 * k)


# Each is called on the meta device, which allocates nothing.
MODELS: dict[str, Callable[[int, int, int], Subject]] = {
    "linear": linear,
    "ln_linear": functools.partial(ln_linear, "relu"),
    **{f"ln_linear_{name}": functools.partial(ln_linear, name) for name in ACTIVATIONS},
    "transformer_block": transformer_block,
}


def load(name: str, request: Request) -> Subject:
    if name not in MODELS:
        raise Unsupported(f"there is no model '{name}'; use {', '.join(MODELS)}, FILE.py or hf:OWNER/NAME")
    # First by arithmetic alone, as absurd sizes overflow even on the meta device.
    request.require_memory(0, request.m * request.k)
    request.require_memory(request.k * (request.k if name == "transformer_block" else request.n), 0)
    with torch.device("meta"):
        subject = MODELS[name](request.m, request.k, request.n)
    layers, shape = subject.linear_layers().values(), subject.args[0].shape
    widths = sum(layer.in_features + layer.out_features for layer in layers)
    # Quantizing a weight, and an eager call of the result, make temporaries of its size.
    request.require_memory(3 * sum(layer.weight.numel() for layer in layers), math.prod(shape[:-1]) * widths)
    for index, layer in enumerate(layers):
        weight = seeded.weight(layer.out_features, layer.in_features, request.dtype, index)
        layer.weight = nn.Parameter(weight)
    subject.args, subject.is_builtin = (seeded.normal(shape, request.dtype, 0),), True
    return subject
