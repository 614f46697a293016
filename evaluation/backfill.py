#!/usr/bin/env python3
"""Which changes `pawl backfill` finds in any project's history, and after how many builds.

`pawl init` sets the checkout up if it has no pawl.yml. The runs stay in the project's store.
"""

import argparse
import json
import re
from pathlib import Path

from trials import ROOT, open_project, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("range", metavar="OLD..NEW")
    parser.add_argument("selection", nargs="*")
    parser.add_argument("--budget", default="10m")
    parser.add_argument("--pawl", type=Path, default=ROOT / "build" / "bin" / "pawl")
    arguments = parser.parse_args()

    pawl = open_project(arguments.pawl, arguments.checkout)
    done = pawl.run(
        "backfill", arguments.range, *arguments.selection, "--budget", arguments.budget, "--format", "json"
    )
    progress = re.findall(
        r"backfill: .* after (\d+) builds?.*|backfill: found a change at (\w+)", done.stderr
    )
    builds, builds_until = "0", {}
    for count, commit in progress:
        builds = count or builds
        builds_until[commit] = builds
    print(f"{builds} builds in all.\n")
    print_row("commit", "found after builds", "cases", "change", "function", "subject")
    print_row(*["---"] * 6)
    for change in json.loads(done.stdout):
        if ".." not in change["commit"]:
            commit = change["commit"][:7]
            print_row(
                commit,
                builds_until[commit],
                *(change[key] for key in ("cases", "change", "function", "subject")),
            )


if __name__ == "__main__":
    main()
