#!/usr/bin/env python3
"""Pairs 2,000 cases, one with 15% more work: from a C++ worker, and from a command that prints them."""

import argparse
import json
import os
import subprocess
import time
from collections import Counter
from pathlib import Path

from trials import ROOT, Pawl, print_row, timed_rows

PLANTED = 137
WORKER = """
#include <pawl/benchmark.h>
void chain(pawl::State& state) {
  const long number = state.integer("number");
  long steps = 1000 + 10 * (number %% 300);
  if (number == %(planted)d) steps += steps * %(percent)d / 100;
  state.measure([steps] {
    unsigned long value = steps;
    for (long step = 0; step < steps; ++step) pawl::keep(value = value * value + step);
  });
}
PAWL_BENCHMARK(chain).grid({{"number", {%(numbers)s}}});
"""
# Each value has 1% of noise. A real suite would take the time that this one sleeps.
COMMAND = """sleep %(seconds)s
awk -v seed=$$ 'BEGIN {
  srand(seed); print "name,value,unit"
  for (n = 0; n < %(cases)d; ++n) {
    level = n == %(planted)d ? 1000 + 10 * %(percent)d : 1000
    print "chain_" n "," level * (1 + (rand() - 0.5) / 30) ",ns"
  }
}'
"""
SDK = f"-I{ROOT}/sdk/include {ROOT}/build/lib/libpawl_benchmark_main.a {ROOT}/build/lib/libpawl_benchmark.a"
OF_WORKER = {"build": f"c++ -std=c++20 -O2 cases.cpp {SDK} -o cases", "benchmarks": [{"worker": "cases"}]}
OF_COMMAND = {"benchmarks": [{"command": "sh cases.sh"}]}
SUITES = {
    "worker": (OF_WORKER, 0.0),
    "worker-without-look": (OF_WORKER | {"look": False}, 0.0),
    "command": (OF_COMMAND, 0.0),
    "command-of-1s": (OF_COMMAND, 1.0),
}


def own_processor_time(process: int) -> float:
    """That of its children is left out."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_suite(name: str, options: argparse.Namespace) -> None:
    config, seconds = SUITES[name]
    pawl = Pawl(options.pawl, options.folder / name)
    pawl.start_repository()
    numbers = ", ".join(map(str, range(options.cases)))
    for percent in (0, 15):
        fields = {"planted": PLANTED, "percent": percent, "cases": options.cases, "numbers": numbers}
        sources = {"cases.cpp": WORKER % fields, "cases.sh": COMMAND % (fields | {"seconds": seconds})}
        pawl.commit(sources | {"pawl.yml": json.dumps(config)})
    file = options.folder / f"{name}.json"
    command = [pawl.program, "ab", "HEAD~1", "HEAD", "--budget", options.budget, "--format", "json"]
    start = time.monotonic()
    with (
        file.open("w") as output,
        file.with_suffix(".log").open("w") as log,
        subprocess.Popen(
            command, cwd=pawl.checkout, env=pawl.environment, stdout=output, stderr=log
        ) as process,
    ):
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        own = own_processor_time(process.pid)
    seconds = time.monotonic() - start
    verdict = json.loads(file.read_text())
    regressed = [row for row in timed_rows(verdict) if row["verdict"] == "regressed"]
    print_row(
        name,
        f"{seconds:.1f} s",
        f"{own:.1f} s ({own / seconds:.0%})",
        sum("gap" in row for row in verdict["rows"]),
        ", ".join(f"{row['name']}{row['params'] or ''} {row['change']:+.1%}" for row in regressed),
        dict(Counter(row["verdict"] for row in timed_rows(verdict))),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SUITES, nargs="+", default=list(SUITES))
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--budget", default="60s")
    parser.add_argument("--pawl", type=Path, default=ROOT / "build" / "bin" / "pawl")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "evaluation" / "many-cases")
    options = parser.parse_args()
    options.folder = options.folder.resolve()
    print_row("suite", "whole job", "pawl's own processor time", "not judged", "regressed", "verdicts")
    for name in options.only:
        run_suite(name, options)


if __name__ == "__main__":
    main()
