"""Projects that use real harnesses, and what pawl says about their cases."""

import json
import re
import subprocess
import sys

import pytest
from change_support import propose
from support import BUILD, data
from tool_output import cases_in, label

WHEELS = BUILD / "wheels"
CURRENT_GOOGLE = BUILD / "google-benchmark"
needs_wheels = pytest.mark.skipif(not WHEELS.exists(), reason="needs the wheels that ./dev test downloads")
OFFLINE_PIP = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS)}


def make_python(folder, *packages):
    """A Python that has pip and those packages alone. Returns its bin folder."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    install = ["install", "--quiet", "--no-index", "--find-links", WHEELS, "pip", *packages]
    subprocess.run([sys.executable, "-m", "pip", "--python", folder / "bin/python", *install], check=True)
    return folder / "bin"


def config_of(*entries, **keys):
    return json.dumps({"benchmarks": entries, **keys})


def run(pawl, *arguments, **options):
    """The results of `pawl run`, by their labels."""
    return cases_in(data(pawl("run", "--no-store", "--format", "json", *arguments, **options)))


def statuses(cases):
    return {name: case["status"] for name, case in cases.items()}


class Compared:
    """`pawl ab` between main and a branch with the change."""

    def __init__(self, pawl, repository, base, change, *arguments, status, **options):
        propose(repository, base, change)
        result = pawl("ab", "main", "topic", "--format", "json", *arguments, status=status, **options)
        self.log = result.stderr
        self.rows = {label(row): row for row in data(result)["rows"] if row["metric"] == "time"}
        self.verdicts = {name: (row["verdict"], row["evidence"]) for name, row in self.rows.items()}

    @property
    def same_by_look(self):
        """How many cases the first look found to run the same code."""
        found = re.search(r"(\d+) of them run the same code", self.log)
        return int(found[1]) if found else 0
