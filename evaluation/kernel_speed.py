#!/usr/bin/env python3
"""The eight CPU kernels on five kinds of shape, beside PyTorch eager, torch.compile and a plain copy.

Exits with 1 if a target is missed. Finished cases are kept in --folder, so a stopped evaluation resumes;
empty it to measure again.
"""

import argparse
import contextlib
import itertools
import sys
from pathlib import Path
from statistics import geometric_mean, median

from interleaved import BUILD, NATIVE, SETTINGS, TORCH, Side, Timing, Worker, measure, meets
from trials import print_row

KERNELS = [
    f"{layer}_{direction}"
    for layer in ("cross_entropy", "softmax", "rmsnorm", "layernorm")
    for direction in ("forward", "backward")
]
SPEEDUP_TARGETS = {"bf16": 4.0, "fp32": 2.0, "fp16": 2.0}
SHARE_TARGET = 0.75
# The kernels were tuned on none of these: plain, ragged, narrow, wide, and in the cache.
SHAPES = ["8192x5120", "32003x1237", "400000x96", "256x152064", "192x2048"]
# There PyTorch's eager cross entropy gives an infinite error, so it is no peer.
WITHOUT_PEER = {("fp16", "256x152064")}
TORCH_MODES = ("eager", "compiled")
# Inductor follows the first of these.
TORCH_ON_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "TORCHINDUCTOR_CACHE_DIR": SETTINGS["TORCHINDUCTOR_CACHE_DIR"] + "-avx2",
}

Case = dict[str, Timing]


def gigabytes_per_second(timing: Timing) -> float:
    return timing.work["bytes"] / timing.median


def share_of_copy(case: Case) -> float:
    return case["copy"].over(case["pawl"]) * case["pawl"].work["bytes"] / case["copy"].work["bytes"]


def speedup(case: Case) -> float:
    return min(case[mode].over(case["pawl"]) for mode in TORCH_MODES)


def report(dtype: str, shape: str, cases: dict[str, Case]) -> bool:
    """Prints a table, and says whether every target was met."""
    print(f"\n{dtype}, {shape}\n")
    print_row("kernel", "pawl, GB/s", "of the copy", "error / bound", *TORCH_MODES, "speedup")
    for kernel, case in cases.items():
        ours, *peers = (f"{gigabytes_per_second(case[side]):.1f}" for side in ("pawl", *TORCH_MODES))
        error = f"{case['pawl'].error_share:.2f}"
        print_row(kernel, ours, f"{share_of_copy(case):.0%}", error, *peers, f"{speedup(case):.2f}x")
    print(
        f"\n- The copy moved {median(gigabytes_per_second(case['copy']) for case in cases.values()):.1f} GB/s"
    )
    share = geometric_mean(map(share_of_copy, cases.values()))
    speedups = [speedup(case) for case in cases.values()]
    mean, target = geometric_mean(speedups), SPEEDUP_TARGETS[dtype]
    met = meets(f"Geometric mean of the shares {share:.0%}", share >= SHARE_TARGET)
    met &= meets(f"Geometric mean of the speedups {mean:.2f}x, target {target:g}x", mean >= target)
    return meets(f"Least speedup {min(speedups):.2f}x, target 1x", min(speedups) >= 1) and met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", default=SHAPES)
    parser.add_argument("--dtypes", nargs="+", choices=list(SPEEDUP_TARGETS), default=list(SPEEDUP_TARGETS))
    parser.add_argument("--avx2", action="store_true", help="hold pawl and PyTorch to AVX2, but not the copy")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--folder", type=Path, default=BUILD / "evaluation" / "kernels")
    arguments = parser.parse_args()

    isa = "AVX2" if arguments.avx2 else "best"
    met = True
    with contextlib.ExitStack() as stack:
        ours, copier = (stack.enter_context(Worker(NATIVE)) for _ in range(2))
        limits = TORCH_ON_AVX2 if arguments.avx2 else {}
        peers = {mode: stack.enter_context(Worker(TORCH, limits)) for mode in TORCH_MODES}
        for dtype, shape in itertools.product(arguments.dtypes, arguments.shapes):
            if (dtype, shape) in WITHOUT_PEER:
                continue
            params = {"device": "cpu", "dtype": dtype, "shape": shape}
            cases = {}
            for kernel in KERNELS:
                sides = {
                    "copy": Side(copier, "copy_bandwidth", {"device": "cpu"}),
                    "pawl": Side(ours, kernel, params | {"isa": isa}),
                } | {mode: Side(peers[mode], kernel, params | {"mode": mode}) for mode in peers}
                path = arguments.folder / f"{kernel}-{dtype}-{shape}-{isa}.json"
                cases[kernel] = measure(path, sides, arguments.rounds)
            met &= report(dtype, shape, cases)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
