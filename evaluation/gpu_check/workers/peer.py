"""evaluation/torch_peer.py for a GPU that other cases share. It gives up its turn while it compiles."""

import gc
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch._inductor.runtime.triton_heuristics import CachingAutotuner

from pawl import State, _worker
from pawl.torch import modes
from pawl_benchmarks import support

one_pass, bench, run_case = support.one_pass, CachingAutotuner.bench, _worker.run_case


def one_pass_out_of_turn(state: State, *arguments: Any) -> Callable[[], Any]:
    gpu = state._session.device
    if gpu is None or modes.mode_of(state) != "compiled":
        return one_pass(state, *arguments)

    # The autotuner must have the GPU to itself, or it would choose by noise.
    def bench_in_turn(*given: Any, **options: Any) -> Any:
        gpu.begin_turn()
        try:
            return bench(*given, **options)
        finally:
            gpu.end_turn()

    CachingAutotuner.bench = bench_in_turn
    gpu.end_turn()
    try:
        return one_pass(state, *arguments)
    finally:
        CachingAutotuner.bench = bench
        gpu.begin_turn()


def run_case_and_free(*arguments: Any) -> Any:
    reply = run_case(*arguments)
    torch.compiler.reset()
    gc.collect()
    torch.cuda.empty_cache()
    return reply


vars(support)["one_pass"] = one_pass_out_of_turn
vars(_worker)["run_case_in_fork"] = run_case_and_free
runpy.run_path(str(Path(__file__).parents[2] / "torch_peer.py"))
