"""The cases of the CUDA worker that are checked, and those that are timed."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from trials import Record

Params = dict[str, str]

DTYPES = ["fp32", "bf16", "fp16"]
# These reach every layout, each with a tail where it can have one. The last is wider than shared memory.
ROW_SHAPES = [
    *("1031x32", "517x250", "1027x384", "259x1000", "131x4096", "67x8203", "300x16384", "35x32768"),
    *("9x70001", "5x262144", "2x1100003"),
]
PRODUCT_SHAPES = ["1x1x1", "67x129x35", "256x512x384"]
BATCH_SHAPES = ["3x17x35x9", "8x128x64x256"]
# Weight-only layers have a kernel for up to 8 rows, one for up to 64, and one for more.
LAYER_SHAPES = ["3x1024x272", "40x1024x272", "80x1024x272"]
# Between them these have every step that is no linear layer.
MODELS = ["ln_linear_gelu", "transformer_block"]


@dataclass(frozen=True)
class Case:
    name: str
    params: Params

    @property
    def label(self) -> str:
        return f"{self.name}[{','.join(f'{key}={value}' for key, value in sorted(self.params.items()))}]"


def by_label(cases: Iterable[Case]) -> dict[str, Case]:
    return {case.label: case for case in cases}


def crossed(axes: dict[str, Sequence[str]]) -> list[Params]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def tagged(parts: Iterable[Record], tag: str) -> list[Record]:
    return [part for part in parts if tag in part.get("tags", [])]


def grid_points(benchmark: Record, tag: str) -> Iterator[Params]:
    for grid in tagged(benchmark.get("grids", []), tag):
        yield from crossed(
            {axis["name"]: axis["values"] for axis in grid["axes"] if axis["name"] != "device"}
        )


def product_points(benchmark: Record) -> Iterator[Params]:
    choices = benchmark.get("choices", {})
    shapes = BATCH_SHAPES if benchmark["name"] == "bmm" else PRODUCT_SHAPES
    layouts = {axis: choices[axis] for axis in ("trans_a", "trans_b", "addend") if axis in choices}
    axes = {"dtype": DTYPES, "pass": ["forward", "backward"], "shape": shapes, "mode": ["eager"]}
    for params in crossed(axes | layouts):
        yield params
        # Graphs and autotuning need no more than one size.
        if params["shape"] == shapes[-1]:
            tuning = {"compile_mode": "max-autotune"} if params["dtype"] == "bf16" else {}
            yield params | {"mode": "compiled"} | tuning
            if params["dtype"] == "fp32":
                yield params | {"tf32": "true"}


def model_points(benchmark: Record) -> Iterator[Params]:
    """The short cases are one linear layer in one shape and dtype, which leaves most kernels out."""
    for params in grid_points(benchmark, "short"):
        yield params
        if params["mode"] == "compiled" and params["recipe"] == "baseline":
            yield from (params | {"model": model, "shape": "16x128x128"} for model in MODELS)
        if params["mode"] == "eager" and "pass" not in params:
            yield from (params | layer for layer in crossed({"shape": LAYER_SHAPES, "dtype": DTYPES[1:]}))


def checked_cases(listing: Record) -> Iterator[Case]:
    points = {
        "kernel": lambda _: crossed({"dtype": DTYPES, "shape": ROW_SHAPES}),
        "operator": product_points,
        "model": model_points,
    }
    for tag, points_of in points.items():
        for benchmark in tagged(listing["benchmarks"], tag):
            yield from (Case(benchmark["name"], params) for params in points_of(benchmark))


def long_cases(listing: Record, tag: str) -> Iterator[Case]:
    """For kernels and operators, these have the shapes of PyTorch's own benchmarks."""
    for benchmark in tagged(listing["benchmarks"], tag):
        yield from (Case(benchmark["name"], params) for params in grid_points(benchmark, "long"))
