"""Eager, traced and compiled execution, as a case's `mode` and `compile_mode` ask."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch

from pawl import State
from pawl.torch import compiler

# TorchScript profiles the first calls and only then optimises, and CUDA graphs are recorded on the second.
WARM_UP_CALLS = 4


def mode_of(state: State) -> str:
    return state.params.get("mode", "eager")


def compile_mode_of(state: State, repeats_backward: bool) -> str:
    """A backward pass that is repeated with no forward pass would record a new CUDA graph on every call."""
    mode = state.params.get("compile_mode", "default")
    return "max-autotune-no-cudagraphs" if repeats_backward and mode == "max-autotune" else mode


def in_mode(
    state: State,
    function: Callable[..., Any],
    example: Sequence[Any],
    *,
    repeats_backward: bool = False,
    **options: Any,
) -> Callable[..., Any]:
    """`options` are for torch.compile, which does its work in the first call."""
    if mode_of(state) == "compiled":
        compiler.configure(state.counting)
        function = torch.compile(function, mode=compile_mode_of(state, repeats_backward), **options)
    elif mode_of(state) == "jit":
        state._session.generated_code = lambda: None
        # PyTorch 2.16 has only the private name, which its own ONNX exporter uses.
        trace = getattr(getattr(torch.jit, "_trace", None), "trace", None)
        trace = getattr(torch.jit, "trace", trace) or state.skip("this PyTorch has no TorchScript tracer")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*deprecated")
            function = trace(function, tuple(example), check_trace=False, strict=False)
    return function


def warm_up(state: State, iteration: Callable[[], object]) -> None:
    """Afterwards, compiling again fails the case instead of spoiling a sample."""
    if mode_of(state) != "eager":
        for _ in range(WARM_UP_CALLS):
            iteration()
    if mode_of(state) == "compiled":
        torch._dynamo.config.error_on_recompile = True
