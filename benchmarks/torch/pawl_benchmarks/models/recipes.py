"""torchao's recipe strings for inference, as its configurations of today."""

import contextlib
import dataclasses
import importlib.util
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import nn

from pawl_benchmarks.models import user_files
from pawl_benchmarks.models.subject import Subject, Unsupported

# What torchao's tests ask of its least exact recipe.
USER_RECIPE_FLOOR = 15


@dataclasses.dataclass(frozen=True)
class Layer:
    """What a configuration may depend on."""

    sparsity: str
    device: torch.device
    inputs: Sequence[torch.Size]


@dataclasses.dataclass(frozen=True)
class Recipe:
    name: str
    # In dB, for one layer. Those that the native engine has too are as in kernels/quant/recipes.def.
    floor: float
    # Gives torchao's configuration for a layer, or None to leave it as it is.
    configure: Callable[[Layer], Any]
    is_users: bool = False


def torchao(module: str = "quantization") -> Any:
    """Imported only when needed: that takes seconds, and the baseline runs without it."""
    if importlib.util.find_spec("torchao") is None:
        raise Unsupported("torchao is not installed; run `python3 -m pip install torchao`")
    return importlib.import_module(f"torchao.{module}")


def torchao_name() -> str:
    return f"torchao {importlib.import_module('torchao').__version__}"


@contextlib.contextmanager
def refusals(what: str, device: torch.device) -> Iterator[None]:
    """torchao has no way to ask what it supports, and refuses with exceptions of every kind."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except (AssertionError, ImportError, RuntimeError, ValueError) as error:
        words = " ".join(str(error).split())[:300] or type(error).__name__
        raise Unsupported(f"{torchao_name()} cannot run {what} on {device.type}: {words}") from error


def baseline(layer: Layer) -> Any:
    if layer.sparsity == "none":
        return None
    if layer.device.type != "cuda":
        raise Unsupported(f"torchao's {layer.sparsity} kernels need a CUDA device")
    api = torchao("sparsity.sparse_api")
    return api.BlockSparseWeightConfig(64) if layer.sparsity == "block" else api.SemiSparseWeightConfig()


def int8dq(layer: Layer, prefill_only: str | None) -> Any:
    # torchao still takes `weight_only_decode`, but ignores it. Here a layer's shapes never change.
    if prefill_only and all(len(shape) > 1 and shape[1] == 1 for shape in layer.inputs):
        return torchao().Int8WeightOnlyConfig()
    return torchao().Int8DynamicActivationInt8WeightConfig()


def int4wo(layer: Layer, group: str, hqq: str | None) -> Any:
    algorithms = torchao("quantization.quantize_.workflows").Int4ChooseQParamsAlgorithm
    options = {"int4_choose_qparams_algorithm": algorithms.HQQ if hqq else algorithms.TINYGEMM}
    if layer.device.type == "cpu":
        return torchao("prototype.quantization.int4").PrototypeInt4WeightOnlyConfig(int(group), **options)
    return torchao().Int4WeightOnlyConfig(int(group), int4_packing_format="tile_packed_to_4d", **options)


def float8dq(layer: Layer, scaling: str | None) -> Any:
    is_sparse = layer.sparsity != "none"
    # torchao's benchmarks have one sparse float8 kernel, with e5m2 inputs and a scale for each row.
    by_row = scaling == "row" if scaling else is_sparse
    options = {"granularity": torchao().PerRow() if by_row else torchao().PerTensor()}
    if is_sparse:
        formats = torchao("quantization.quantize_.workflows").Float8PackingFormat
        packing = formats.SPARSE_CUTLASS if by_row else formats.SPARSE_1D_DATA_1D_METADATA
        options |= {"packing_format": packing, "activation_dtype": torch.float8_e5m2}
    return torchao().Float8DynamicActivationFloat8WeightConfig(**options)


def intx(_: Layer, bits: str, group: str, asymmetric: str | None) -> Any:
    mappings = torchao().MappingType
    return torchao().Int8DynamicActivationIntxWeightConfig(
        weight_dtype=getattr(torch, f"int{bits}"),
        weight_granularity=torchao().PerGroup(int(group)) if int(group) > 0 else torchao().PerAxis(0),
        # As in torchao's benchmarks, any text at all means asymmetric.
        weight_mapping_type=mappings.ASYMMETRIC if asymmetric else mappings.SYMMETRIC,
    )


def gemlitewo(_: Layer, bits: str | None, group: str | None) -> Any:
    size = int(group) if group else None if bits == "8" else 64
    return torchao("prototype.quantization.quant_api").UIntxWeightOnlyConfig(size, int(bits or 4))


@dataclasses.dataclass(frozen=True)
class Family:
    usage: str
    pattern: str  # Its groups are passed to `configure`.
    floor: float | None  # None if it follows from the first group, a number of bits.
    configure: Callable[..., Any]
    sparsities: Sequence[str] = ()


FAMILIES = [
    Family("baseline", "baseline", 40, baseline, ["semi-sparse", "block"]),
    Family("int8wo", "int8wo", 38, lambda _: torchao().Int8WeightOnlyConfig()),
    Family("int8dq[_prefill_wo_decode]", "int8dq(_prefill_wo_decode)?", 35, int8dq),
    Family("int4wo-GROUP[-hqq]", "int4wo-(32|64|128|256)(-hqq)?", 15, int4wo),
    Family("float8wo", "float8wo", 20, lambda _: torchao().Float8WeightOnlyConfig()),
    Family("float8dq[-tensor|-row]", "float8dq(?:-(tensor|row))?", 20, float8dq, ["semi-sparse"]),
    Family(
        "int8_dynamic_activation_intx_weight-BITS-GROUP-[ASYMMETRIC]",
        r"int8_dynamic_activation_intx_weight-([1-8])-(-?[0-9]+)(?:-(\w*))?",
        None,
        intx,
    ),
    Family("gemlitewo[-BITS[-GROUP]]", "gemlitewo(?:-([48])(?:-([0-9]+))?)?", 15, gemlitewo),
]
# Their kernels had left torchao by 0.18.
REMOVED = {
    "marlin": "int4wo-128",
    "uintx": "int8_dynamic_activation_intx_weight-BITS-GROUP-true",
    "fp6": "float8wo",
    "int8adq-int4w-symm": "int8_dynamic_activation_intx_weight-4-0-",
}


def users_recipe(text: str) -> Recipe:
    torchao()
    file, factory = user_files.find(text, "create_config")

    def configure(layer: Layer) -> Any:
        config = user_files.called(factory, text, {"sparsity": layer.sparsity, "device": layer.device})
        if not isinstance(config, torchao("core.config").AOBaseConfig):
            raise TypeError(f"{text} gave a {type(config).__name__}; return a torchao configuration")
        return config

    return Recipe(text, getattr(file, "SQNR_FLOOR", USER_RECIPE_FLOOR), configure, is_users=True)


def from_family(family: Family, match: re.Match[str], sparsity: str) -> Recipe:
    if sparsity != "none" and sparsity not in family.sparsities:
        paired = ", ".join(each.usage for each in FAMILIES if sparsity in each.sparsities)
        raise Unsupported(f"torchao has no kernel for {match[0]} with {sparsity}, which goes with {paired}")
    # Each bit halves the step, and so is worth 6 dB until the activations' own error takes over.
    floor = min(max(6 * int(match[1]) - 12, 1), 30) if family.floor is None else family.floor
    return Recipe(match[0], floor, lambda layer: family.configure(layer, *match.groups()))


def find(text: str, sparsity: str) -> Recipe:
    if user_files.is_file_name(text):
        return users_recipe(text)
    for family in FAMILIES:
        if match := re.fullmatch(family.pattern, text):
            return from_family(family, match, sparsity)
    for name, nearest in REMOVED.items():
        if name in text:
            raise Unsupported(f"torchao no longer has the kernels of {text}; the nearest recipe is {nearest}")
    usages = ", ".join(family.usage for family in FAMILIES)
    raise Unsupported(f"there is no recipe '{text}'; use {usages} or FILE.py")


def weight_form(module: nn.Module) -> tuple[object, ...]:
    weight = getattr(module, "weight", None)
    return type(module), type(weight), getattr(weight, "dtype", None), getattr(weight, "layout", None)


def convert(
    subject: Subject, recipe: Recipe, sparsity: str, device: torch.device, inputs: Mapping[str, Sequence[Any]]
) -> None:
    """Converts every wanted layer and tries the result, or skips the case."""
    # An error in the user's own recipe is a failure, and keeps its place.
    guard = contextlib.nullcontext() if recipe.is_users else refusals(recipe.name, device)
    with guard, torch.no_grad():
        for name, layer in subject.linear_layers().items():
            config = recipe.configure(Layer(sparsity, device, inputs.get(name, [])))
            form, values = weight_form(layer), layer.weight.detach().clone()
            torchao().quantize_(subject.module, config, lambda module, _, layer=layer: module is layer)
            converted = subject.module.get_submodule(name)
            # A recipe may also round the values and keep their form.
            if weight_form(converted) == form and torch.equal(converted.weight, values):
                raise Unsupported(
                    f"{torchao_name()} would leave the layer '{name}' (K = {layer.in_features}, "
                    f"N = {layer.out_features}) unquantized, as {recipe.name} does not fit its sizes"
                )
        subject()
