#!/usr/bin/env python3
"""SIGKILL at random moments of recording, migrating and a first start; then crowds on a new store.

It stops at the first broken promise, and keeps that store. Kills are appended to a file in the work
folder, so a stopped evaluation resumes.
"""

import argparse
import contextlib
import json
import shutil
import sys
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path

from fault_lab import PAWL, Fault, enter_namespaces, in_own_process
from fault_scenarios import SCENARIOS, Kill, crowd, kills

SHARES = {"record": 3, "record-external": 2, "migration": 5, "first-start": 6, "server": 4}


def logged(log: Path) -> list[Kill]:
    return [Kill(**json.loads(line)) for line in log.read_text().splitlines()] if log.exists() else []


def log_kills(log: Path, name: str, folder: Path, seed: int, numbers: list[int]) -> None:
    with contextlib.suppress(OSError):
        enter_namespaces()
    for kill in kills(name, folder, seed, numbers):
        with log.open("a") as file:
            print(json.dumps(asdict(kill)), file=file)


def report(done: list[Kill]) -> None:
    print("| scenario | killed | kills | inside the work | moments |\n|---|---|---|---|---|")
    for name, scenario in SCENARIOS.items():
        for victim in scenario.victims:
            own = [kill for kill in done if (kill.scenario, kill.victim) == (name, victim)]
            phases = ", ".join(f"{n} {phase}" for phase, n in Counter(k.phase for k in own).most_common())
            print(f"| {name} | {victim} | {len(own)} | {sum(kill.is_inside for kill in own)} | {phases} |")
    print(f"{len(done)} kills, {sum(kill.is_inside for kill in done)} inside the work; no promise broken")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="in all")
    parser.add_argument("--crowds", type=int, default=5, help="for each kind of store")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, default=PAWL.parents[1] / "evaluation" / "faults")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    log = arguments.work / f"kills-{arguments.seed}.jsonl"
    folder = arguments.work.resolve() / "scratch"

    # Interleaved, so that fewer kills are a fair sample of more.
    cycle = [name for turn in range(max(SHARES.values())) for name, share in SHARES.items() if turn < share]
    wanted = Counter(cycle[index % len(cycle)] for index in range(arguments.kills))
    done = Counter(kill.scenario for kill in logged(log))
    jobs = [
        partial(log_kills, log, name, folder, arguments.seed, list(range(done[name], count)))
        for name, count in wanted.items()
        if done[name] < count
    ]
    jobs += [partial(crowd, folder, is_external) for is_external in (False, True)] * arguments.crowds
    for job in jobs:
        shutil.rmtree(folder, ignore_errors=True)
        try:
            in_own_process(job)
        except Fault as fault:
            sys.exit(f"{fault}\nThe store is in {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    report(logged(log))
    print(f"{2 * arguments.crowds} crowds of 16, half on an external database: every run there, once")


if __name__ == "__main__":
    main()
