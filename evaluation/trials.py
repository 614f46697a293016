"""What the trials of paired runs share: a load, a clean environment, and a log from which they resume."""

import contextlib
import json
import multiprocessing
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MACHINES = ("quiet", "loaded")
Record = dict[str, Any]


def load_on_and_off(seed: int) -> None:
    chance = random.Random(seed)
    parent = os.getppid()
    # A load that outlived a stopped evaluation would spoil the next one's quiet trials.
    while os.getppid() == parent:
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

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=pawl evaluation", "-c", "user.email=evaluation@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=self.checkout, check=True)

    def start_repository(self) -> None:
        shutil.rmtree(self.checkout, ignore_errors=True)
        self.checkout.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch", "main")

    def commit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.checkout / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Trial")

    def compare(self, base: str, head: str, selection: list[str], peer_time: str | None) -> Record:
        """The time leaves out all that lies between checking a side out and measuring it."""
        folders: list[Path] = []
        log, seconds, is_building, last = "", 0.0, False, time.monotonic()
        with tempfile.TemporaryFile("w+") as verdict_file:
            process = subprocess.Popen(
                [self.program, "ab", base, head, *selection, "--format", "json"],
                cwd=self.checkout,
                env=self.environment,
                stdout=verdict_file,
                stderr=subprocess.PIPE,
                text=True,
            )
            for line in process.stderr or ():
                now = time.monotonic()
                seconds, last, log = seconds + (0 if is_building else now - last), now, log + line
                if place := re.fullmatch(r"(?:checking \w+ out|.* already built) in (.*)\n", line):
                    folders.insert(0, self.checkout / place[1])
                    is_building = True
                is_building = is_building and not line.startswith("measuring the ")
            if process.wait() not in (0, 1, 4):
                raise SystemExit(log)
            seconds += time.monotonic() - last
            verdict_file.seek(0)
            verdict = json.load(verdict_file)
        return {
            "seconds": seconds,
            "outcome": verdict["outcome"],
            "rows": timed_rows(verdict),
            "peer": self.compare_in_sequence(folders, selection, peer_time) if peer_time else [],
            "base_folder": str(folders[0]),
            "log": log,
        }

    def compare_in_sequence(self, folders: list[Path], selection: list[str], max_time: str) -> list[Record]:
        """The peer: it times all of the base and then all of the head, and fails above 5%."""
        files = [folder.with_suffix(".json") for folder in folders]
        options = ["--config", str(self.checkout / "pawl.yml"), "--no-build", "--no-store"]
        for folder, file in zip(folders, files, strict=True):
            self.run("run", *selection, *options, "--max-time", max_time, "--out", file, folder=folder)
        return timed_rows(json.loads(self.run("compare", *files, "--format", "json").stdout))


def open_project(program: Path, checkout: Path) -> Pawl:
    """A checkout without a pawl.yml gets the one that `pawl init` writes."""
    pawl = Pawl(program, checkout.resolve())
    if not (pawl.checkout / "pawl.yml").exists():
        pawl.run("init")
    return pawl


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
            self.add(name, make())
        return self.records[name]

    def add(self, name: str, record: Record) -> None:
        self.records[name] = record
        with self.file.open("a") as log:
            print(json.dumps([name, record]), file=log)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
