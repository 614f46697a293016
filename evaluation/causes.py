#!/usr/bin/env python3
"""How often pawl names the right function first for the slowdowns of any project, and what explaining costs.

`pawl init` sets the checkout up if it has no pawl.yml. To undo an optimisation, give it as the base, and its
parent as the head.
"""

import argparse
import functools
import json
import re
import time
from pathlib import Path

from trials import ROOT, Log, Pawl, Record, open_project, print_row


def run_trial(pawl: Pawl, base: str, head: str, selection: str) -> Record:
    start = time.monotonic()
    done = pawl.run("ab", base, head, selection, "--config", "pawl.yml", "--format", "json")
    seconds = time.monotonic() - start
    rows = [row for row in json.loads(done.stdout)["rows"] if row["verdict"] == "regressed"]
    rows.sort(key=lambda row: -abs(row["change"] or 0))
    profiled = re.search(r"profiled .* in (?:(\d+) min )?([\d.]+) (m?)s", done.stderr)
    return {
        "seconds": seconds,
        "explaining": 60 * int(profiled[1] or 0) + float(profiled[2]) / (1000 if profiled[3] else 1)
        if profiled
        else 0,
        "change": rows[0]["change"] if rows else None,
        "named": next((row["cause"]["function"] for row in rows if "cause" in row), ""),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument(
        "slowdowns", nargs="+", metavar="'BASE HEAD GLOB FUNCTION…'", help="any of the functions is right"
    )
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "evaluation", help="the work folder")
    parser.add_argument("--pawl", type=Path, default=ROOT / "build" / "bin" / "pawl")
    arguments = parser.parse_args()

    pawl = open_project(arguments.pawl, arguments.checkout)
    log = Log(arguments.work / f"causes-{pawl.checkout.name}.jsonl")
    print_row("base", "head", "worst change", "named first", "right", "job", "added by explaining")
    print_row(*["---"] * 7)
    for slowdown in arguments.slowdowns:
        base, head, selection, *functions = slowdown.split()
        trial = log.get(
            f"{base} {head} {selection}", functools.partial(run_trial, pawl, base, head, selection)
        )
        is_slower = trial["change"] is not None
        print_row(
            base,
            head,
            f"{trial['change']:+.0%}" if is_slower else "not slower",
            trial["named"],
            ("yes" if trial["named"] in functions else "no") if is_slower else "",
            f"{trial['seconds']:.0f} s",
            f"{trial['explaining'] / (trial['seconds'] - trial['explaining']):.0%}",
        )


if __name__ == "__main__":
    main()
