#!/usr/bin/env python3
"""How soon pawl refuses an input past each limit, under a cap of 1 GB on its address space."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from history import PAWL
from oversized import OVERSIZED, Oversized, run_capped


def seconds_to_refuse(oversized: Oversized, runs: int) -> float:
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PAWL_", "GITHUB_"))
    }
    times = []
    with tempfile.TemporaryDirectory() as folder:
        oversized.prepare(Path(folder))
        for _ in range(runs):
            start = time.perf_counter()
            result = run_capped(oversized.command, PAWL, Path(folder), environment)
            times.append(time.perf_counter() - start)
            if problem := oversized.problem(result):
                sys.exit(f"{oversized.command} was not refused as it should be: {problem}")
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each input, whose median counts")
    runs = parser.parse_args().runs
    print("| limit | inputs | slowest refusal | which |\n|---|---:|---:|---|")
    for limit, inputs in OVERSIZED.items():
        times = {name: seconds_to_refuse(oversized, runs) for name, oversized in inputs.items()}
        for name, seconds in times.items():
            print(f"{limit}, {name}: {seconds:.2f} s", file=sys.stderr)
        slowest = max(times, key=times.__getitem__)
        print(f"| {limit} | {len(times)} | {times[slowest]:.2f} s | {slowest} |", flush=True)


if __name__ == "__main__":
    main()
