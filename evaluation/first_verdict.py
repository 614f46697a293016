#!/usr/bin/env python3
"""The time from a wheel to a first verdict on the Google Benchmark example, which must catch a regression.

It needs git, Python's venv, and what the example builds with: CMake, a compiler and Google Benchmark.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "google-benchmark"
TARGET_SECONDS = 120
SLOWDOWN = (
    "  std::size_t count = 0;",
    "  volatile std::size_t count = 0;\n  for (const char letter : text) count += letter / 200;",
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    wheel = parser.parse_args().wheel.resolve()
    with tempfile.TemporaryDirectory() as folder:
        project, tools = Path(folder, "project"), Path(folder, "tools")
        shutil.copytree(EXAMPLE, project)
        environment = {name: text for name, text in os.environ.items() if not name.startswith("GITHUB_")}
        environment |= {"PATH": f"{tools}/bin:{os.environ['PATH']}", "XDG_CACHE_HOME": folder}

        def step(script: str, expected: int = 0) -> float:
            start = time.monotonic()
            status = subprocess.run(["sh", "-ec", script], cwd=project, env=environment).returncode
            if status != expected:
                sys.exit(f"`{script}` exited with {status}, and not with {expected}")
            return time.monotonic() - start

        commit = "git add . && git -c user.name=trial -c user.email=trial@example.invalid commit -qm Trial"
        step(f"git init -qb main && {commit}")
        times = {"install": step(f"'{sys.executable}' -m venv '{tools}' && pip install --no-index '{wheel}'")}
        times["init"] = step("pawl init")
        step(f"{commit} && git switch -qc slower")
        words = project / "words.h"
        words.write_text(words.read_text().replace(*SLOWDOWN))
        times["ci"] = step("pawl ci", expected=1)
    print(", ".join(f"{name} {seconds:.0f} s" for name, seconds in times.items()))
    print(f"first verdict in {sum(times.values()):.0f} s; the target is {TARGET_SECONDS}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
