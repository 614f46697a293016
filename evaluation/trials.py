"""What the trials of paired runs share: a load, a clean environment, and a log from which they resume."""

import contextlib
import json
import multiprocessing
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MACHINES = ("quiet", "loaded")
Record = dict[str, Any]


def load_on_and_off(seed: int) -> None:
    chance = random.Random(seed)
    while True:
        end = time.monotonic() + chance.uniform(0.2, 2)
        while time.monotonic() < end:
            pass
        time.sleep(chance.uniform(0.2, 2))


@contextlib.contextmanager
def on_machine(machine: str, seed: int) -> Iterator[None]:
    """On the loaded one, another process takes a core for spells of up to two seconds."""
    process = multiprocessing.Process(target=load_on_and_off, args=(seed,), daemon=True)
    if machine == "loaded":
        process.start()
    try:
        yield
    finally:
        if process.is_alive():
            process.kill()
            process.join()


class Pawl:
    def __init__(self, program: Path, checkout: Path) -> None:
        self.program, self.checkout = program.resolve(), checkout
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("PAWL_", "GITHUB_"))
        }

    def run(self, *arguments: str | Path, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
        command = [self.program, *arguments]
        result = subprocess.run(
            command, cwd=folder or self.checkout, env=self.environment, capture_output=True, text=True
        )
        if result.returncode not in (0, 1, 4):
            raise SystemExit(result.stderr)
        return result

    def build_both(self, base: str, head: str) -> list[Path]:
        """The two sides' folders. A later comparison finds them built, and so leaves the builds out."""
        lines = self.run("ab", base, head, "--budget", "1ms").stderr.splitlines()
        places = [
            line.split(" in ", 1)[1]
            for line in lines
            if " already built in " in line or line.startswith("checking ")
        ]
        return [self.checkout / places[-1], self.checkout / places[0]]

    def compare(self, base: str, head: str) -> Record:
        start = time.monotonic()
        verdict = json.loads(self.run("ab", base, head, "--format", "json").stdout)
        return {
            "seconds": time.monotonic() - start,
            "outcome": verdict["outcome"],
            "rows": timed_rows(verdict),
        }

    def compare_in_sequence(self, folders: list[Path], max_time: str) -> list[Record]:
        """The peer: it times all of the base and then all of the head, and fails above 5%."""
        files = [folder.with_suffix(".json") for folder in folders]
        for folder, file in zip(folders, files, strict=True):
            options = [
                "--config",
                str(self.checkout / "pawl.yml"),
                "--no-build",
                "--no-store",
                "--max-time",
                max_time,
            ]
            self.run("run", *options, "--out", file, folder=folder)
        return timed_rows(json.loads(self.run("compare", *files, "--format", "json").stdout))


def timed_rows(verdict: Record) -> list[Record]:
    kept = ("name", "params", "verdict", "change", "evidence")
    return [{key: row[key] for key in kept} for row in verdict["rows"] if row["metric"] == "time"]


class Log:
    """Keeps each trial's record under its name, so that a stopped evaluation goes on where it was."""

    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self.file = file
        self.records: dict[str, Record] = (
            dict(map(json.loads, file.read_text().splitlines())) if file.exists() else {}
        )

    def get(self, name: str, make: Callable[[], Record]) -> Record:
        if name not in self.records:
            self.records[name] = make()
            with self.file.open("a") as log:
                print(json.dumps([name, self.records[name]]), file=log)
        return self.records[name]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
