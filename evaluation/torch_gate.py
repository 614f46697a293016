#!/usr/bin/env python3
"""How long pawl takes to pass an innocent change to a PyTorch library, and how often it catches 5% more work.

The innocent change adds a function that nothing calls, and all 20 cases are judged, from empty compile
caches. A trial of more work makes the batch of 20 sequences one of 21, and selects one part at 64 tokens,
eager and compiled. The `python3` on the PATH must have PyTorch and Transformers.
"""

import argparse
import functools
import shutil
import statistics
from pathlib import Path

from trials import MACHINES, ROOT, Log, Pawl, Record, on_machine, print_row

SOURCES = Path(__file__).with_suffix("")
# In the norm, and in short sequences, much of the time goes into calling the operators, whatever the batch.
SELECTIONS = [f"llama[*part={part},tokens=64]" for part in ["mlp", "attention", "layer", "model"]]


def commit_sources(pawl: Pawl, library: str) -> None:
    shutil.copy(SOURCES / "bench.py", pawl.checkout)
    pawl.commit({"llama_parts.py": library, "pawl.yml": "benchmarks: [{worker: bench.py}]\n"})


def run_trial(pawl: Pawl, machine: str, number: int, is_innocent: bool) -> Record:
    library = (SOURCES / "llama_parts.py").read_text()
    # Both commits are new, so that neither side has a build, or a compile cache, to reuse.
    commit_sources(pawl, library + f"# Trial {number}\n")
    changed = library + "\n\ndef unused():\n    pass\n" if is_innocent else library.replace("= 20", "= 21")
    commit_sources(pawl, changed)
    with on_machine(machine, number):
        return pawl.compare(
            "HEAD~", "HEAD", [] if is_innocent else [SELECTIONS[number % len(SELECTIONS)]], None
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "evaluation", help="the work folder")
    parser.add_argument("--pawl", type=Path, default=ROOT / "build" / "bin" / "pawl")
    parser.add_argument("--machine", choices=MACHINES, default="quiet")
    parser.add_argument("--innocent-runs", type=int, default=2)
    parser.add_argument("--slowed-runs", type=int, default=20)
    arguments = parser.parse_args()

    log = Log(arguments.work / "torch-gate.jsonl")
    pawl = Pawl(arguments.pawl, arguments.work.resolve() / "torch-gate")
    pawl.start_repository()
    print_row("change", "runs", "failed", "undecided", "median s", "longest s")
    print_row(*["---"] * 6)
    for change, runs in ("innocent", arguments.innocent_runs), ("5% more work", arguments.slowed_runs):
        trials = [
            log.get(
                f"{change} {arguments.machine} {number}",
                functools.partial(run_trial, pawl, arguments.machine, number, change == "innocent"),
            )
            for number in range(runs)
        ]
        # More work needs more memory too, so only a timed row counts as catching it.
        failed = sum(any(row["verdict"] == "regressed" for row in trial["rows"]) for trial in trials)
        undecided = sum(trial["outcome"] == "undecided" for trial in trials)
        seconds = [trial["seconds"] for trial in trials] or [0]
        print_row(change, runs, failed, undecided, f"{statistics.median(seconds):.0f}", f"{max(seconds):.0f}")


if __name__ == "__main__":
    main()
