"""torchao's float8 training, by a recipe's name or key by key, as kernels/training/recipe.cpp reads them."""

import dataclasses
from typing import Any

from pawl import State
from pawl_benchmarks.models.recipes import torchao
from pawl_benchmarks.models.subject import Unsupported

NAMED = ["tensorwise", "rowwise", "rowwise_with_gw_hp"]
# What the keys can say, under names of their own.
BY_KEYS = ["axiswise", "disabled"]
TENSORS = ["input", "weight", "grad_output"]


def is_axiswise(state: State) -> bool:
    granularity = state.text("scaling_granularity")
    if granularity not in ("tensorwise", "rowwise", "axiswise"):
        raise Unsupported(f"scaling_granularity is '{granularity}'; use tensorwise, rowwise or axiswise")
    return granularity != "tensorwise"


def is_disabled(state: State) -> bool:
    first = state.text("scaling_type_input")
    for key in (f"scaling_type_{tensor}" for tensor in TENSORS):
        if state.text(key) not in ("dynamic", "disabled"):
            raise Unsupported(f"{key} is '{state.text(key)}'; use dynamic or disabled")
        if state.text(key) != first:
            raise Unsupported(
                f"{key} is '{state.text(key)}', but scaling_type_input is '{first}'; a product's operands "
                "must agree, so give all three types one value"
            )
    return first == "disabled"


def scaling_of(state: State) -> str:
    """`baseline`, or one of NAMED and BY_KEYS."""
    recipe = state.text("recipe")
    if recipe == "baseline":
        return recipe
    axiswise, disabled = is_axiswise(state), is_disabled(state)
    name = recipe.removeprefix("float8-").removeprefix("float8_")
    if name in NAMED + BY_KEYS:
        if (disabled and name != "disabled") or (axiswise and name == "tensorwise"):
            keys = "the scaling types contradict" if disabled else "scaling_granularity contradicts"
            raise Unsupported(
                f"the recipe '{recipe}' has its own scaling, which {keys}; "
                "use the recipe 'float8' to set the scaling key by key"
            )
        return name
    if "float8" not in recipe:
        raise Unsupported(
            f"the recipe '{recipe}' cannot train; use baseline, float8, {', '.join(NAMED + BY_KEYS)}"
        )
    return "disabled" if disabled else "axiswise" if axiswise or "-row" in recipe else "tensorwise"


def config_of(scaling: str, use_fast_accum: bool) -> Any:
    api = torchao("float8.config")
    if scaling in NAMED:
        config = api.Float8LinearConfig.from_recipe_name(scaling)
    else:
        options = (
            {"scaling_granularity": api.ScalingGranularity.AXISWISE}
            if scaling == "axiswise"
            else {"scaling_type": api.ScalingType.DISABLED}
        )
        # One each, as torchao writes the tensor's format into it.
        config = api.Float8LinearConfig(
            **{f"cast_config_{each}": api.CastConfig(**options) for each in TENSORS}
        )
    return dataclasses.replace(config, gemm_config_output=api.Float8GemmConfig(use_fast_accum))
