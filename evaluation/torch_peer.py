"""A worker with PyTorch's built-in kernels and operators that can run many cases, as starting one is slow."""

from collections.abc import Callable

import torch

import pawl
from pawl_benchmarks import catalog, operators


def afresh(run: Callable[[pawl.State], None]) -> Callable[[pawl.State], None]:
    def case(state: pawl.State) -> None:
        if state.params.get("mode") == "compiled":
            torch.compiler.reset()
            torch._dynamo.config.error_on_recompile = False
        run(state)

    return case


for module, names in (("kernels", catalog.KERNELS), ("operators", list(operators.OPERATORS))):
    for name in names:
        pawl.benchmark(name=name)(afresh(catalog.runs(module, name)))
pawl.main()
