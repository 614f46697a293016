"""Checks pawl on a GPU. A stage keeps its results in --folder, and a second run goes on from there."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from interleaved import BUILD, CaseEnded, Worker

from gpu_check import accuracy, job, profiler, speed
from gpu_check.stage import Stage

STAGES: dict[str, Callable[[Stage], bool]] = {
    "accuracy": accuracy.check,
    "memcheck": partial(accuracy.sanitize, tool="memcheck"),
    "racecheck": partial(accuracy.sanitize, tool="racecheck"),
    "profiler": profiler.compare,
    "kernels": speed.kernels,
    "operators": speed.operators,
    "recipes": speed.recipes,
    "job": job.run_trials,
}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev gpu-check", description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"{', '.join(STAGES)} (default: all)")
    parser.add_argument("--device", default="cuda", help="cuda or cuda:N")
    parser.add_argument(
        "--seconds", type=float, default=400, help="after so long a stage starts no more cases"
    )
    parser.add_argument(
        "--only", default="", metavar="REGEX", help="only the cases whose labels have a match"
    )
    parser.add_argument("--lanes", type=int, default=8, help="how many cases are under way at once")
    parser.add_argument("--folder", type=Path, default=BUILD / "gpu-check" / "results")
    parser.add_argument("--worker", type=Path, default=BUILD / "gpu-check" / "bin" / "pawl-benchmarks-cuda")
    parser.add_argument("--pawl", type=Path, default=BUILD / "bin" / "pawl", help="the tracker")
    options = parser.parse_args()
    if unknown := [name for name in options.stages if name not in STAGES]:
        parser.error(f"there is no stage '{unknown[0]}'; use {', '.join(STAGES)}")
    return options


def main() -> int:
    options = read_options()
    try:
        with Worker([str(options.worker)]) as worker:
            listing = worker.ask("list")
    except CaseEnded as ending:
        listing = {"cuda": {"problem": str(ending)}}
    cuda = listing.get("cuda", {})
    if options.device != "cpu" and not cuda.get("devices"):
        print(f"error: there is no GPU to check: {cuda.get('problem')}", file=sys.stderr)
        return 3
    for gpu in cuda.get("devices", []):
        print(f"{gpu['model']}, {gpu['memory'] / 2**30:.1f} GiB, driver {cuda.get('driver')}")
    print(", ".join(f"{part} {version}" for part, version in listing["toolchain"].items()))

    failed = []
    for name in options.stages or STAGES:
        print(f"\n## {name}\n", flush=True)
        stage = Stage(name, options, listing)
        met = STAGES[name](stage)
        if not (stage.finish() and met):
            failed.append(name)
    print(f"\nfailed: {', '.join(failed)}" if failed else "\npassed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
