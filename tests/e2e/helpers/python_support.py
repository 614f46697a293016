"""Pythons for the tests to put first on the PATH, and projects written in Python."""

import os
import sys
from pathlib import Path

import pytest
from support import BUILD, data

# A virtual environment that has PyTorch. `./dev torch` makes one.
TORCH_ENVIRONMENT = Path(os.environ.get("PAWL_TORCH_ENVIRONMENT", BUILD / "torch"))
needs_torch = pytest.mark.skipif(
    not list(TORCH_ENVIRONMENT.glob("lib/*/site-packages/torch")),
    reason="needs PyTorch: run ./dev torch, or set PAWL_TORCH_ENVIRONMENT to a virtual environment with it",
)

# With nothing to download, the build uses this Python's setuptools.
PIP_INSTALL = "pip install --quiet --no-index --no-build-isolation ."


def use_python(environment, folder=Path(sys.executable).parent):
    environment["PATH"] = f"{folder}:{environment['PATH']}"
    for name in ("PYTHONPATH", "VIRTUAL_ENV"):
        environment.pop(name, None)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def run_cases(pawl, *arguments, **options):
    """The results of `pawl run`, by name and parameters."""
    result = pawl("run", "--no-store", "--format", "json", "--max-time", "20ms", *arguments, **options)
    return {
        " ".join([case["name"], *(f"{k}={v}" for k, v in sorted(case.get("params", {}).items()))]): case
        for case in data(result)["results"]
    }


def value(case, metric):
    return case["metrics"][metric]["value"]
