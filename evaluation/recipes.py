#!/usr/bin/env python3
"""The speed of native recipes over the fastest bf16 path of the same run, beside their targets.

Exits with 1 if a target is missed. Finished runs are kept in --folder, so a stopped evaluation resumes;
empty it to measure again.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build"
PAWL = BUILD / "bin" / "pawl"

Result = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    shape: str
    targets: dict[str, float | None]


INT4 = dict.fromkeys((f"int4wo-{group}" for group in (32, 64, 128, 256)), 2.5)
WORKLOADS = {
    # Even in 4 bits these weights take 68 MiB or more, twice a 32 MiB cache.
    "decode": Workload("1x8192x16384", {"int8wo": 1.5, "float8wo": 1.5, **INT4}),
    "batch": Workload("16x8192x8192", dict.fromkeys(("int8wo", "float8wo", "int4wo-32", "int4wo-128"), 1.3)),
    "prefill": Workload(
        "512x4096x4096", {"int8dq": 1.5, "int8wo": 0.95, "float8wo": 0.95, "int4wo-128": 0.95}
    ),
}


def measure(workload: Workload, path: Path) -> list[Result]:
    """One `pawl run`. The baseline runs eagerly, compiled and autotuned, and recipes run compiled."""
    if not path.exists():
        common = {
            "model": "linear",
            "shape": workload.shape,
            "dtype": "bf16",
            "device": "cpu",
            "sparsity": "none",
        }
        grids: list[dict[str, Any]] = [
            {"recipe": "baseline", "mode": "eager"},
            {"recipe": "baseline", "mode": "compiled", "compile_mode": "max-autotune"},
            {"recipe": ["baseline", *workload.targets], "mode": "compiled"},
        ]
        entries = [{"name": "model_inference", "params": common | grid} for grid in grids]
        # Outside the checkout, whose pawl.yml would start a build.
        with tempfile.TemporaryDirectory() as folder:
            suite = Path(folder) / "recipes.yml"
            suite.write_text(json.dumps({"max_time": "500ms", "benchmarks": ["copy_bandwidth", *entries]}))
            command = [str(PAWL), "run", suite.name, "--no-store", "--format", "json"]
            path.write_bytes(subprocess.check_output(command, cwd=folder))
    results: list[Result] = json.loads(path.read_text())["results"]
    for result in results:
        if result["status"] != "ok":
            sys.exit(f"{path}: {result['params']} was {result['status']}: {result['reason']}")
    return results


def value(result: Result, metric: str) -> float:
    return float(result["metrics"][metric]["value"])


def fastest(run: list[Result], recipe: str) -> Result:
    cases = [result for result in run if result.get("params", {}).get("recipe") == recipe]
    return min(cases, key=lambda result: value(result, "time"))


def report(workload: Workload, runs: list[list[Result]]) -> bool:
    """Prints a table, and says whether every target was met."""
    print(f"\n{workload.shape}\n\n| recipe | time | weights read | speedup | runs | target | SQNR |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    met = True
    for recipe, target in {"baseline": None, **workload.targets}.items():
        cases = [fastest(run, recipe) for run in runs]
        times = [value(case, "time") for case in cases]
        ratios = [
            value(fastest(run, "baseline"), "time") / time for run, time in zip(runs, times, strict=True)
        ]
        speedup, time = statistics.median(ratios), statistics.median(times)
        missed = target is not None and speedup < target
        met = met and not missed
        cells = [
            f"`{recipe}`",
            f"{time / 1e6:.2f} ms",
            f"{value(cases[0], 'weight_bytes') / time:.1f} GB/s",
            f"{speedup:.2f}x",
            f"{min(ratios):.2f} to {max(ratios):.2f}",
            "" if target is None else f"{target}x" + (", missed" if missed else ""),
            f"{value(cases[0], 'sqnr'):.1f} dB",
        ]
        print("| " + " | ".join(cells) + " |")
    copies = [
        value(result, "bandwidth") for run in runs for result in run if result["name"] == "copy_bandwidth"
    ]
    print(f"\nA copy moved {statistics.median(copies):.1f} GB/s.")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(WORKLOADS))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--folder", type=Path, default=BUILD / "evaluation" / "recipes")
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True, exist_ok=True)
    met = True
    for name in [arguments.only] if arguments.only else WORKLOADS:
        paths = [arguments.folder / f"{name}-{run}.json" for run in range(arguments.runs)]
        met &= report(WORKLOADS[name], [measure(WORKLOADS[name], path) for path in paths])
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
