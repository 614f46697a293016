#!/usr/bin/python3
"""Times each command that reads or writes the store, the API and each view, on three shapes of store."""

import argparse
import json
import re
import shutil
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dashboard_speed import time_api, time_views
from long_history import PROJECT, LongHistory
from processes import BUILD, PAWL, timed
from store_scale import fill, remove_trials, time_copy
from trials import Log, Record, print_row

# Series and commits.
STORES = {"small": (50, 30), "deep": (5000, 2000), "wide": (50_000, 20)}
# On the deep store, these have a million values.
MANY_CASES = "kernel_1? kernel_2? kernel_3? kernel_4? kernel_5?"
# These leave the store as it was. The files are made by write_inputs.
COMMANDS = [
    "check",
    "check --format json",
    "compare HEAD~1 HEAD",
    "compare HEAD~1 HEAD --format markdown",
    "compare base.json head.json --format csv",
    "comment verdict.json --pr 1 --dry-run",
    "export HEAD --format json",
    "export HEAD --format csv",
    "export HEAD --format hud",
    "history kernel_3",
    f"history {MANY_CASES} --format csv",
    "detect",
    "backtest --last",
    f"backtest {MANY_CASES}",
    "alerts",
    "withdraw --list",
    "db prune --dry-run",
]
RUNS_RECORDED_TOGETHER = 20

Figures = dict[str, Record]


def time_pawl(history: LongHistory, command: str, label: str = "") -> Figures:
    finished = timed(history.folder, PAWL, *command.split(), accepted=(0, 1))
    return {label or command: {"seconds": finished.seconds, "megabytes": finished.megabytes}}


def write_inputs(history: LongHistory) -> None:
    for name, age in (("base", 1), ("head", 0)):
        history.write_run(name, age).rename(history.folder / f"{name}.json")
    verdict = history.run(PAWL, "compare", "base.json", "head.json", "--format", "json", statuses=(0, 1))
    (history.folder / "verdict.json").write_text(verdict)


def time_nightly(history: LongHistory) -> Figures:
    history.sql("DELETE FROM pawl.alerts; UPDATE pawl.hardware SET last_reported_run = NULL")
    return time_pawl(history, "nightly")


def time_recording(history: LongHistory) -> Figures:
    names = [f"trial-{uuid.uuid4()}" for _ in range(RUNS_RECORDED_TOGETHER)]
    for age, name in enumerate(names):
        history.write_run(name, age).rename(history.folder / name)
    remove_trials(history, vacuum=True)
    figures = time_pawl(history, "record " + " ".join(names), f"record, {len(names)} runs")
    remove_trials(history, vacuum=True)
    figures["a bare COPY of as many"] = {"seconds": sum(time_copy(history) for _ in names)}
    for name in names:
        (history.folder / name).unlink()
    return figures


def time_site(history: LongHistory) -> Figures:
    shutil.rmtree(history.folder / "site", ignore_errors=True)
    figures = time_pawl(history, "dashboard site", "dashboard")
    history.run(PAWL, "record", history.write_run(f"trial-{uuid.uuid4()}", 0))
    return figures | time_pawl(history, "dashboard site", "dashboard, after one more run")


def record_plotted_cases(history: LongHistory) -> None:
    """The history has no bandwidth and no recipe, without which two views would be empty."""
    shapes = [f"{64 << power}x4096" for power in range(10)]
    families = [f"plotted_{number}" for number in range(max(1, len(history.series) // 1000))]
    kernel = {"bandwidth": {"unit": "GB/s", "value": 40}}
    recipe = {"speedup": {"unit": "x", "value": 1.5}, "sqnr": {"unit": "dB", "value": 30}}
    results = [
        {"name": name, "params": {"shape": shape} | params, "metrics": metrics}
        for name in families
        for shape in shapes
        for params, metrics in (
            ({}, kernel),
            ({"recipe": "baseline"}, recipe),
            ({"recipe": "int8wo"}, recipe),
        )
    ]
    header = {"project": PROJECT, "commit": history.commits[0][0], "hardware": "epyc-7763-2c"}
    (history.folder / "run.json").write_text(json.dumps({"pawl": 1, "run": header, "results": results}))
    history.run(PAWL, "record", "run.json")


def time_pages(history: LongHistory) -> Figures:
    record_plotted_cases(history)
    history.run(PAWL, "dashboard", "site")
    return time_views(history, history.folder / "site")


def measure(history: LongHistory, only: str) -> Figures:
    parts: dict[str, Callable[[LongHistory], Figures]] = {"nightly": time_nightly}
    parts |= {command: partial(time_pawl, command=command) for command in COMMANDS}
    parts |= {"record": time_recording, "dashboard": time_site, "API": time_api, "views": time_pages}
    log = Log(history.folder / "figures.jsonl")
    figures: Figures = {}
    fill(history)
    with history.running():
        write_inputs(history)
        for name, part in parts.items():
            if re.search(only, name):
                remove_trials(history)
                figures |= log.get(name, partial(part, history))
    return figures


def cell(figure: Record) -> str:
    return f"{figure['seconds']:.2f} s" + (f", {figure['megabytes']:.0f} MB" if "megabytes" in figure else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stores", choices=STORES, nargs="+", default=list(STORES))
    parser.add_argument("--only", default="", metavar="REGEX", help="such as 'record|dashboard|API|views'")
    parser.add_argument("--again", action="store_true", help="forget the figures, and keep the stores")
    parser.add_argument("--folder", type=Path, default=BUILD / "evaluation" / "store-scale", help="(7 GB)")
    options = parser.parse_args()
    columns = []
    for series, commits in map(STORES.__getitem__, options.stores):
        history = LongHistory(options.folder.resolve() / f"{series}x{commits}", series, commits)
        if options.again:
            (history.folder / "figures.jsonl").unlink(missing_ok=True)
        columns.append(measure(history, options.only))
    print_row("work", *options.stores)
    for label in columns[0]:
        print_row(label, *(cell(figures[label]) for figures in columns))


if __name__ == "__main__":
    main()
