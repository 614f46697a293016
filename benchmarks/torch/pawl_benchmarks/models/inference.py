"""model_inference: one call of a model whose linear layers follow a recipe."""

import statistics
import time
from collections.abc import Callable

import torch

import pawl
from pawl import State
from pawl.torch import accuracy
from pawl_benchmarks.models import fidelity, harness, pruning, recipes, seeded
from pawl_benchmarks.models.subject import Request, Subject

PROBE_ROWS = 64


def reference(request: Request, subject: Subject) -> fidelity.Results:
    if request.state.paired:
        return []
    return fidelity.reference(subject, request.dtype, lambda wide: harness.outputs_in(wide, wide()))


def layer_probes(request: Request, subject: Subject) -> list[Callable[[], float]]:
    """Each gives one layer's noise, as a residual or a sigmoid can hide a layer that computes nothing."""

    def probe(name: str, layer: torch.nn.Linear) -> Callable[[], float]:
        x = seeded.normal((PROBE_ROWS, layer.in_features), request.dtype, 0).to(request.device)
        expected = fidelity.reference(Subject(layer, (x,)), request.dtype, lambda wide: [wide()])
        return lambda: fidelity.noise_ratio([subject.module.get_submodule(name)(x)], expected)

    if request.state.paired or not subject.is_builtin:
        return []
    return [probe(name, layer) for name, layer in subject.linear_layers().items()]


def measure_tokens(request: Request, subject: Subject, call: Callable[[], object], tokens: int) -> None:
    seconds = []

    # Whoever reads a language model's logits waits for them.
    def iteration() -> None:
        start = time.perf_counter()
        call()
        harness.wait_for(request.device)
        if not pawl.is_profiling():
            seconds.append(time.perf_counter() - start)

    harness.measure(request, subject, iteration)
    if seconds and not request.state.counting:
        rate = tokens / statistics.median(seconds)
        request.state.metric("tokens_per_second", rate, "tokens/s", higher_is_better=True)


def report_perplexity(state: State, dense: float, converted: float) -> None:
    state.metric("perplexity", converted, "ratio", exact=True, tolerance=0.01)
    # Near zero the change moves by many times itself, so `perplexity` is judged in its place.
    state.metric("perplexity_change", 100 * (converted / dense - 1), "%", exact=True, derived=True)


def run(state: State) -> None:
    with harness.skipping(state), torch.no_grad():
        sparsity = pruning.parse(state.text("sparsity"))
        recipe = recipes.find(state.text("recipe"), sparsity)
        request = harness.begin(state)
        is_dense, is_baseline = sparsity == "none", (recipe.name, sparsity) == ("baseline", "none")
        subject = harness.load(request)
        inputs = subject.layer_inputs()
        if subject.other_flops is not None:
            state.flops(harness.linear_flops(subject, inputs) + subject.other_flops)

        perplexity = None if state.paired else subject.perplexity
        dense_perplexity = perplexity() if perplexity else 0
        unpruned = expected = reference(request, subject)
        if not is_dense:
            pruning.prune(subject.linear_layers(), sparsity)
            expected = reference(request, subject)
        probes = layer_probes(request, subject)
        if not is_baseline:
            recipes.convert(subject, recipe, sparsity, request.device, inputs)
        if perplexity:
            report_perplexity(state, dense_perplexity, dense_perplexity if is_baseline else perplexity())

        call = harness.warm_call(request, subject, lambda _: None)

        def error() -> float:
            actual = harness.outputs_in(subject, call())
            ratio = fidelity.noise_ratio(actual, expected)
            fidelity.report(state, "sqnr", ratio)
            if not is_dense:
                fidelity.report(state, "sqnr_dense", fidelity.noise_ratio(actual, unpruned))
            return accuracy.worst([ratio, *(probe() for probe in probes)])

        if not state.paired:
            state.check(error, fidelity.ratio_of(fidelity.floor_of(subject, recipe.floor, len(inputs))))
        if subject.tokens:
            measure_tokens(request, subject, call, subject.tokens)
        else:
            harness.measure(request, subject, call)
