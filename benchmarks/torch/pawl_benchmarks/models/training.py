"""model_training: the forward pass, the backward pass or both, in high precision or in float8."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from pawl import State
from pawl.torch import accuracy, modes
from pawl_benchmarks.models import fidelity, harness, pruning, recipes, seeded, training_recipes
from pawl_benchmarks.models.subject import Request, Subject, Unsupported

# In dB: what torchao's tests ask of one float8 layer.
OUTPUT_FLOOR = 18
GRADIENT_FLOOR = 17
HIGH_PRECISION_FLOOR = 35
GRADIENT_SEED = 1000
# Each pass's products, as a multiple of those of the forward pass.
PRODUCTS = {"forward": 1, "backward": 2, "step": 3}


def output_of(subject: Subject, result: object) -> torch.Tensor:
    for tensor in harness.outputs_in(subject, result):
        if tensor.requires_grad:
            return tensor
    raise Unsupported("nothing in the model's output needs a gradient, so there is no backward pass")


def leaves_of(subject: Subject) -> list[torch.Tensor]:
    return [each for each in subject.step().operands() if each.requires_grad]


def gradients(
    output: torch.Tensor, leaves: Sequence[torch.Tensor], seed: torch.Tensor, **options: bool
) -> Any:
    return torch.autograd.grad(output, leaves, seed.to(output.dtype), allow_unused=True, **options)


def results(subject: Subject, call: Callable[[], object], seed: torch.Tensor) -> fidelity.Results:
    """The output, and then the gradients."""
    output = output_of(subject, call())
    return [output, *(each for each in gradients(output, leaves_of(subject), seed) if each is not None)]


def convert(request: Request, subject: Subject, scaling: str, seed: torch.Tensor) -> None:
    config = training_recipes.config_of(scaling, request.state.flag("use_fast_accum"))
    layers = subject.linear_layers()
    with recipes.refusals(f"float8 training ({scaling})", request.device):
        subject.module = recipes.torchao("float8").convert_to_float8_training(
            subject.module, config=config, module_filter_fn=lambda _, name: name in layers
        )
        results(subject, subject, seed)


def iteration_of(request: Request, subject: Subject, call: Callable[[], object], seed: torch.Tensor) -> Any:
    leaves = leaves_of(subject)
    if request.state.text("pass") == "forward":
        return call
    if request.state.text("pass") == "step":
        return lambda: gradients(output_of(subject, call()), leaves, seed)
    output = output_of(subject, call())

    def backward() -> Any:
        return gradients(output, leaves, seed, retain_graph=True)

    modes.warm_up(request.state, backward)
    return backward


def check(
    state: State,
    subject: Subject,
    actual: Callable[[], fidelity.Results],
    expected: fidelity.Results,
    floor: float,
) -> None:
    """A forward pass is judged by its output, and the others by their gradients."""

    def error() -> float:
        given = actual()
        if state.text("pass") == "forward":
            ratio = fidelity.noise_ratio(given[:1], expected[:1])
        elif subject.is_builtin:
            ratio = accuracy.worst(
                fidelity.noise_ratio([a], [b]) for a, b in zip(given[1:], expected[1:], strict=True)
            )
        else:
            # Together, as some gradients, such as that of attention's key bias, are nothing but noise.
            ratio = fidelity.noise_ratio(given[1:], expected[1:])
        fidelity.report(state, "sqnr", ratio)
        return ratio

    state.check(error, fidelity.ratio_of(floor))


def layer_floor(state: State, scaling: str) -> float:
    if scaling in ("baseline", "disabled"):
        return HIGH_PRECISION_FLOOR
    return OUTPUT_FLOOR if state.text("pass") == "forward" else GRADIENT_FLOOR


def output_gradient(subject: Subject) -> torch.Tensor:
    """The native engine's. That of a plain sum is all ones, which float8 would hold exactly."""
    output = output_of(subject, subject()).detach()
    return output * seeded.normal(output.shape, output.dtype, GRADIENT_SEED).to(output.device)


def run(state: State) -> None:
    with harness.skipping(state):
        if pruning.parse(state.text("sparsity")) != "none":
            raise Unsupported("training has no sparse recipes")
        scaling = training_recipes.scaling_of(state)
        request = harness.begin(state)
        subject = harness.load(request)
        # As for a layer inside a network, the input's gradient is computed too.
        subject = subject.with_inputs(lambda each: each.detach().requires_grad_(each.is_floating_point()))
        inputs = subject.layer_inputs()
        if subject.other_flops is not None:
            forward = harness.linear_flops(subject, inputs) + subject.other_flops
            state.flops(PRODUCTS[state.text("pass")] * forward)

        seed = output_gradient(subject)
        expected: fidelity.Results = []
        if not state.paired:
            expected = fidelity.reference(subject, request.dtype, lambda wide: results(wide, wide, seed))
        if scaling != "baseline":
            convert(request, subject, scaling, seed)

        call = harness.warm_call(
            request, subject, lambda result: gradients(output_of(subject, result), leaves_of(subject), seed)
        )
        if expected:
            floor = fidelity.floor_of(subject, layer_floor(state, scaling), len(inputs))
            check(state, subject, lambda: results(subject, call, seed), expected, floor)
        harness.measure(request, subject, iteration_of(request, subject, call, seed), seed)
