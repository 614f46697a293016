#!/usr/bin/env python3
"""The four operators' compiled forward pass, beside oneDNN called directly, PyTorch and pawl's eager mode.

Exits with 1 if a target is missed. Finished cases are kept in --folder, so a stopped evaluation resumes;
empty it to measure again.
"""

import argparse
import contextlib
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from interleaved import BUILD, NATIVE, TORCH, Side, Timing, Worker, measure, meets

ONEDNN = [str(BUILD / "bin" / "pawl-onednn-peer")]
OPERATORS = ("mm", "addmm", "matmul", "bmm")
# The most time that pawl may take, over each peer's.
TARGETS = {"oneDNN": 1.05, "PyTorch": 1.03, "eager": 1.03}

Case = dict[str, Timing]


def suite_cases(worker: Worker, operator: str, tag: str) -> Iterator[dict[str, str]]:
    """The shapes and transposes of the operator's own grids."""
    listing = next(each for each in worker.ask("list")["benchmarks"] if each["name"] == operator)
    for grid in listing["grids"]:
        if tag in grid["tags"]:
            axes = {axis["name"]: axis["values"] for axis in grid["axes"]}
            varied = [name for name in ("shape", "trans_a", "trans_b") if name in axes]
            for values in itertools.product(*(axes[name] for name in varied)):
                yield dict(zip(varied, values, strict=True))


def time_over(case: Case, peer: str) -> float:
    """Over the peer's fastest way."""
    return max(case["pawl"].over(timing) for label, timing in case.items() if label.startswith(peer))


def report(cases: dict[str, Case], peers: list[str]) -> bool:
    """Prints a table, and says whether every target was met."""
    columns = ["time, µs", "GFLOP/s", *(f"over {peer}" for peer in peers)]
    print(f"\n| case | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for label, case in cases.items():
        ours = case["pawl"]
        cells = [f"{ours.median / 1e3:.2f}", f"{ours.work['flops'] / ours.median:.1f}"]
        cells += [f"{time_over(case, peer):.2f}" for peer in peers]
        print(f"| {label} | {' | '.join(cells)} |")
    print()
    met = True
    for peer in peers:
        ratios = [time_over(case, peer) for case in cases.values()]
        within = sum(ratio <= TARGETS[peer] for ratio in ratios)
        met &= meets(
            f"Over {peer}: geometric mean {geometric_mean(ratios):.2f}, from {min(ratios):.2f} to "
            f"{max(ratios):.2f}; {within} of {len(ratios)} within {TARGETS[peer]:.2f}",
            within == len(ratios),
        )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operators", nargs="+", choices=OPERATORS, default=OPERATORS)
    parser.add_argument("--tags", nargs="+", choices=["short", "long"], default=["short", "long"])
    parser.add_argument("--dtype", default="fp32")
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=list(TARGETS),
        default=list(TARGETS),
        help="leave oneDNN out for a dtype that it lacks on this CPU",
    )
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--folder", type=Path, default=BUILD / "evaluation" / "operators")
    arguments = parser.parse_args()

    common = {"device": "cpu", "dtype": arguments.dtype, "pass": "forward"}
    folder = arguments.folder / "-".join([arguments.dtype, *arguments.peers])
    met = True
    with contextlib.ExitStack() as stack:
        ours, eager, direct, direct_binary, torch = (
            stack.enter_context(Worker(command)) for command in (NATIVE, NATIVE, ONEDNN, ONEDNN, TORCH)
        )
        for tag, operator in itertools.product(arguments.tags, arguments.operators):
            cases = {}
            for varied in suite_cases(ours, operator, tag):
                params = common | varied
                sides = {"pawl": Side(ours, operator, params | {"mode": "compiled"})}
                if "oneDNN" in arguments.peers:
                    sides["oneDNN"] = Side(direct, operator, params)
                    if operator == "addmm":
                        sides["oneDNN binary"] = Side(direct_binary, operator, params | {"post_op": "binary"})
                if "PyTorch" in arguments.peers:
                    sides["PyTorch"] = Side(torch, operator, params | {"mode": "eager"})
                if "eager" in arguments.peers:
                    sides["eager"] = Side(eager, operator, params | {"mode": "eager"})
                flags = [name for name, value in varied.items() if value == "true"]
                label = " ".join([operator, varied["shape"], *flags])
                cases[label] = measure(folder / f"{label}.json".replace(" ", "-"), sides, arguments.rounds)
            met &= report(cases, arguments.peers)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
