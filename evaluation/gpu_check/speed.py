"""Kernels beside torch.compile and the device's copy, operators beside PyTorch, and recipes beside bf16."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterator, Mapping
from statistics import geometric_mean, median

from interleaved import Side, Timing, meets, take_turns
from trials import Record, print_row

from gpu_check.cases import Case, Params, by_label, long_cases
from gpu_check.stage import Stage, python_worker

ROUNDS = 7
SAMPLE_NS = 1e6
SHARE_TARGET = 0.9
OPERATOR_TARGET = 1.03
# A CUDA graph would add nothing, as launches are not timed. PyTorch's own benchmark has this default too.
COMPILED = {"mode": "compiled", "compile_mode": "max-autotune-no-cudagraphs"}
# Fewer bytes should win where the weights are the limit, and float8 where arithmetic is.
FASTER_THAN_BF16 = [
    ("model_inference", "1x8192x8192", ["int8wo", "float8wo", "int4wo-32", "int4wo-128"]),
    ("model_inference", "16x8192x8192", ["int8wo", "float8wo", "int4wo-128"]),
    ("model_inference", "4096x8192x8192", ["float8dq-tensor", "float8dq-row"]),
    ("model_training", "16384x8192x8192", ["tensorwise", "rowwise"]),
]

Timings = dict[str, Timing]


class Room:
    """Lets as many cases be under way as fit in the GPU's memory."""

    def __init__(self, size: float) -> None:
        self._size = self._free = size
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def taken(self, wanted: float) -> Iterator[None]:
        amount = min(wanted, self._size)
        with self._changed:
            self._changed.wait_for(lambda: self._free >= amount)
            self._free -= amount
        try:
            yield
        finally:
            with self._changed:
                self._free += amount
                self._changed.notify_all()


def native(stage: Stage, case: Case, more: Params | None = None, role: str = "pawl") -> Side:
    params = case.params | (more or {}) | {"device": stage.options.device}
    return Side(stage.worker(role, [str(stage.options.worker)]), case.name, params)


def pytorch(stage: Stage, case: Case, mode: Params) -> Side:
    params = case.params | mode | {"device": stage.options.device}
    return Side(stage.worker("PyTorch", python_worker("peer.py")), case.name, params)


def timed(sides: Mapping[str, Side]) -> Record:
    return {label: vars(timing) for label, timing in take_turns(sides, ROUNDS, SAMPLE_NS).items()}


def run(stage: Stage, cases: Mapping[str, Case], work: Callable[[Case], Record]) -> dict[str, Timings]:
    records = stage.run(cases, work)
    return {label: {side: Timing(**kept) for side, kept in sides.items()} for label, sides in records.items()}


def bandwidth(timing: Timing) -> float:
    return timing.work["bytes"] / timing.median


def kernels(stage: Stage) -> bool:
    gpus = stage.listing.get("cuda", {}).get("devices", [])
    room = Room(min((gpu["memory"] - stage.options.lanes * 1.5e9 for gpu in gpus), default=math.inf))

    def time_kernel(case: Case) -> Record:
        if case.name == "copy_bandwidth":
            return timed({"pawl": native(stage, case)})
        matrix_bytes = 2 * math.prod(map(int, case.params["shape"].split("x")))
        with room.taken(matrix_bytes * (8 if case.name.endswith("backward") else 5)):
            return timed({"PyTorch": pytorch(stage, case, COMPILED), "pawl": native(stage, case)})

    cases = by_label([Case("copy_bandwidth", {}), *long_cases(stage.listing, "kernel")])
    results = run(stage, cases, time_kernel)
    copy = results.pop("copy_bandwidth[]", None)
    if not copy or not results:
        return False
    shares = {label: bandwidth(sides["pawl"]) / bandwidth(copy["pawl"]) for label, sides in results.items()}
    speedups = {label: sides["PyTorch"].over(sides["pawl"]) for label, sides in results.items()}
    print_row("case", "µs", "of the copy", "speedup")
    for label, sides in results.items():
        print_row(
            label, f"{sides['pawl'].median / 1e3:.1f}", f"{shares[label]:.0%}", f"{speedups[label]:.2f}x"
        )

    print(f"\n- The copy moved {bandwidth(copy['pawl']):.0f} GB/s")
    met = True
    for name in dict.fromkeys(cases[label].name for label in results):
        own = [label for label in results if cases[label].name == name]
        ratios = [speedups[label] for label in own]
        met &= meets(
            f"{name}: {geometric_mean(shares[label] for label in own):.0%} of the copy, "
            f"and {geometric_mean(ratios):.2f}x torch.compile, from {min(ratios):.2f}x to {max(ratios):.2f}x",
            geometric_mean(ratios) >= 1,
        )
    share = geometric_mean(shares.values())
    return (
        meets(
            f"All: {share:.1%} of the copy, and {geometric_mean(speedups.values()):.2f}x",
            share >= SHARE_TARGET,
        )
        and met
    )


def operators(stage: Stage) -> bool:
    def time_operator(case: Case) -> Record:
        return timed({"PyTorch": pytorch(stage, case, {}), "pawl": native(stage, case)})

    wanted = {"dtype": "bf16", "mode": "eager"}
    cases = [case for case in long_cases(stage.listing, "operator") if wanted.items() <= case.params.items()]
    results = run(stage, by_label(cases), time_operator)
    ratios = {label: sides["pawl"].over(sides["PyTorch"]) for label, sides in results.items()}
    slower = {label: ratio for label, ratio in ratios.items() if ratio > OPERATOR_TARGET}
    for label, ratio in slower.items():
        print_row(label, f"{results[label]['pawl'].median / 1e3:.1f} µs", f"{ratio:.2f} of PyTorch's time")
    return bool(ratios) and meets(
        f"Over PyTorch's time: median {median(ratios.values()):.2f}, from {min(ratios.values()):.2f} to "
        f"{max(ratios.values()):.2f}; {len(ratios) - len(slower)} of {len(ratios)} within {OPERATOR_TARGET}",
        not slower,
    )


def recipes(stage: Stage) -> bool:
    def time_recipe(case: Case) -> Record:
        return timed(
            {"bf16": native(stage, case, {"recipe": "baseline"}, "bf16"), "pawl": native(stage, case)}
        )

    common = {"model": "linear", "dtype": "bf16", "mode": "compiled"}
    cases = [
        Case(
            name,
            common | {"shape": shape, "recipe": recipe} | ({"pass": "step"} if "training" in name else {}),
        )
        for name, shape, names in FASTER_THAN_BF16
        for recipe in names
    ]
    met = True
    for label, sides in run(stage, by_label(cases), time_recipe).items():
        speedup = sides["bf16"].over(sides["pawl"])
        met &= meets(f"{label}: {sides['pawl'].median / 1e3:.1f} µs, {speedup:.2f}x bf16", speedup > 1)
    return met
