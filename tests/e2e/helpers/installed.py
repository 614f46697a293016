"""An installed pawl, in a temporary root."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import BUILD


@contextlib.contextmanager
def open_folder():
    """One that any user may enter, unlike pytest's."""
    folder = Path(tempfile.mkdtemp(prefix="pawl-test-"))
    try:
        folder.chmod(0o755)
        yield folder
    finally:
        shutil.rmtree(folder)


def install(prefix):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)


def use_prefix(environment, prefix):
    """Puts it on the PATH, which is also where CMake finds the SDK."""
    environment["PATH"] = f"{prefix / 'bin'}{os.pathsep}{environment['PATH']}"


def call(*arguments, status=0, **options):
    result = subprocess.run(arguments, capture_output=True, text=True, timeout=600, check=False, **options)
    assert status in (None, result.returncode), (
        f"{arguments}: exit {result.returncode}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}"
    )
    return result
