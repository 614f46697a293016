"""What the stages share: running cases side by side, within a time limit, into a file to resume from."""

import argparse
import importlib.util
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from interleaved import CaseEnded, Worker
from trials import Log, Record

Item = TypeVar("Item")


class Stage:
    def __init__(self, name: str, options: argparse.Namespace, listing: Record) -> None:
        self.name, self.options, self.listing = name, options, listing
        self.folder: Path = options.folder.resolve()
        self._log = Log(self.folder / f"{name}.jsonl")
        self._start = time.monotonic()
        self._lock = threading.Lock()
        self._workers: dict[tuple[int, str], Worker] = {}
        self._counts = {"done": 0, "failed": 0, "not reached": 0}

    def worker(self, role: str, command: Sequence[str], takes_turns: bool = True) -> Worker:
        """The lane's worker for `role`. It serves case after case, as CUDA is slow to start."""
        key = (threading.get_ident(), role)
        if key not in self._workers:
            self._workers[key] = Worker(command, self.environment(takes_turns))
        return self._workers[key]

    def environment(self, takes_turns: bool) -> dict[str, str]:
        """A worker that times nothing gets a lock of its own, and so does not wait for the GPU."""
        library = self.options.pawl.resolve().parents[1] / "lib" / "pawl" / "libpawl-gpu.so"
        variables = {"OMP_PROC_BIND": "false", "OMP_WAIT_POLICY": "passive", "PAWL_GPU_LIBRARY": str(library)}
        if not takes_turns:
            locks = self.folder / "locks" / f"{os.getpid()}-{threading.get_ident()}"
            locks.mkdir(parents=True, exist_ok=True)
            variables["PAWL_GPU_LOCK_DIR"] = str(locks)
        return variables

    def run(self, items: Mapping[str, Item], work: Callable[[Item], Record]) -> dict[str, Record]:
        """Returns the records by label, without those of the cases that failed or were not reached."""
        chosen = {label: item for label, item in items.items() if re.search(self.options.only, label)}
        with ThreadPoolExecutor(self.options.lanes) as lanes:
            records = list(lanes.map(lambda label: self._record(label, lambda: work(chosen[label])), chosen))
        return {label: record for label, record in zip(chosen, records, strict=True) if record is not None}

    def _record(self, label: str, make: Callable[[], Record]) -> Record | None:
        record = self._log.records.get(label)
        if record is None or "problem" in record:
            if time.monotonic() - self._start > self.options.seconds:
                self._count("not reached")
                return None
            try:
                record = make()
            except CaseEnded as ending:
                record = {"problem": str(ending)}
                print(f"FAILED {label}: {ending}", flush=True)
                self._end_workers_of_lane()
            with self._lock:
                self._log.add(label, record)
        self._count("failed" if "problem" in record else "done")
        return None if "problem" in record else record

    def _count(self, outcome: str) -> None:
        with self._lock:
            self._counts[outcome] += 1

    def _end_workers_of_lane(self) -> None:
        """A failure may have spoilt a worker's context, or left it in the middle of a case."""
        for (lane, _), worker in list(self._workers.items()):
            if lane == threading.get_ident():
                worker.kill()

    def finish(self) -> bool:
        """Returns whether every case was done."""
        for worker in self._workers.values():
            worker.kill()
        counts = ", ".join(f"{count} {outcome}" for outcome, count in self._counts.items())
        print(f"\n{self.name}: {counts}, in {time.monotonic() - self._start:.0f} s", flush=True)
        return self._counts["done"] == sum(self._counts.values()) > 0


def python_worker(name: str) -> list[str]:
    """The command of a worker in this folder. They all need PyTorch."""
    if importlib.util.find_spec("torch") is None:
        raise CaseEnded(f"{sys.executable} has no PyTorch; set PAWL_TORCH_ENVIRONMENT to one that has")
    return [sys.executable, str(Path(__file__).with_name("workers") / name)]
