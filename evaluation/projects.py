#!/usr/bin/env python3
"""How soon and how surely pawl judges revisions of any project, beside one plain run of its suite.

`pawl init` sets the checkout up if it has no pawl.yml. Each revision is compared with the base once on a
quiet machine and once on a loaded one.
"""

import argparse
import fnmatch
import functools
import statistics
import subprocess
import time
from pathlib import Path

from trials import MACHINES, ROOT, Log, Pawl, Record, on_machine, open_project, print_row


def time_plain_run(pawl: Pawl, folder: str, command: str) -> Record:
    path = f"{folder}/.pawl/python/prefix/bin:{pawl.environment['PATH']}"
    start = time.monotonic()
    subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=pawl.environment | {"PATH": path},
        check=True,
        capture_output=True,
    )
    return {"seconds": time.monotonic() - start}


def run_trial(pawl: Pawl, base: str, head: str, machine: str) -> Record:
    own_base, _, head = head.rpartition("..")
    with on_machine(machine, seed=1):
        return pawl.compare(own_base or base, head, [], "100ms")


def count_regressed(rows: list[Record], globs: list[str]) -> tuple[str, int]:
    """How many of the touched cases regressed, and how many of the others."""
    touched = [row for row in rows if any(fnmatch.fnmatchcase(row["name"], glob) for glob in globs)]
    caught = sum(row["verdict"] == "regressed" for row in touched)
    others = sum(row["verdict"] == "regressed" for row in rows) - caught
    return f"{caught} of {len(touched)}" if touched else "", others


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("base")
    parser.add_argument(
        "heads", nargs="+", metavar="[BASE..]REVISION[=GLOB,…]", help="the globs name the cases that it slows"
    )
    parser.add_argument("--plain", required=True, help="the command that runs the suite at its own defaults")
    parser.add_argument("--machines", nargs="+", choices=MACHINES, default=MACHINES)
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "evaluation", help="the work folder")
    parser.add_argument("--pawl", type=Path, default=ROOT / "build" / "bin" / "pawl")
    arguments = parser.parse_args()

    pawl = open_project(arguments.pawl, arguments.checkout)
    log = Log(arguments.work / f"project-{pawl.checkout.name}.jsonl")
    head = arguments.heads[0].partition("=")[0]
    first = log.get(f"{head} quiet", lambda: run_trial(pawl, arguments.base, head, "quiet"))
    plain = log.get("plain", lambda: time_plain_run(pawl, first["base_folder"], arguments.plain))["seconds"]
    print(f"One plain run takes {plain:.0f} s.\n")
    print_row(
        "revision",
        "machine",
        "outcome",
        "time",
        "of a plain run",
        "decided",
        "caught",
        "others",
        "peer: caught",
        "others",
        "changes",
    )
    print_row(*["---"] * 11)
    for word in arguments.heads:
        head, _, globs = word.partition("=")
        for machine in arguments.machines:
            trial = log.get(
                f"{head} {machine}", functools.partial(run_trial, pawl, arguments.base, head, machine)
            )
            rows = trial["rows"]
            moves = [row["change"] for row in rows if row["verdict"] in ("regressed", "improved")]
            print_row(
                head,
                machine,
                trial["outcome"],
                f"{trial['seconds']:.0f} s",
                f"{trial['seconds'] / plain:.2f}",
                f"{statistics.fmean(row['verdict'] != 'inconclusive' for row in rows):.0%} of {len(rows)}",
                *count_regressed(rows, globs.split(",")),
                *count_regressed(trial["peer"], globs.split(",")),
                f"{min(moves):+.1%} to {max(moves):+.1%}" if moves else "",
            )


if __name__ == "__main__":
    main()
