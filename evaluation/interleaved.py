"""Times one case in several workers that take turns, so that a slow spell of the machine slows them all."""

import json
import os
import signal
import socket
import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
NATIVE = [str(BUILD / "bin" / "pawl-benchmarks")]
TORCH = [str(BUILD / "torch" / "bin" / "python3"), str(ROOT / "evaluation" / "torch_peer.py")]
SAMPLE_NS = 20e6
LONGEST_REPLY_SECONDS = 600

SETTINGS = {
    "OMP_NUM_THREADS": str(len(os.sched_getaffinity(0))),
    "OMP_PROC_BIND": "true",
    "PYTHONPATH": f"{ROOT / 'sdk/python'}:{ROOT / 'benchmarks/torch'}",
    "TORCHINDUCTOR_CACHE_DIR": str(BUILD / "evaluation" / "inductor"),
    "KINETO_LOG_LEVEL": "6",  # The profiler that counts its memory would log every case.
    # PyTorch gets what pawl's own buffers have: huge pages, and no page faults in a warm call.
    "THP_MEM_ALLOC_ENABLE": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
}


class CaseEnded(SystemExit):
    """The worker failed or skipped a case, died, or did not answer. Unless it is caught, the script ends."""

    def __init__(self, message: str, is_skip: bool = False) -> None:
        super().__init__(message)
        self.is_skip = is_skip


class Worker:
    """Speaks the protocol of docs/formats.md. Between turns it is stopped, or its idle threads would spin."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        self.command = command
        self.environment = SETTINGS | dict(os.environ) | dict(environment or {})
        self.process: subprocess.Popen[bytes] | None = None
        self.case = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        """The next request starts another process."""
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def quit(self) -> int:
        """Returns the worker's exit status."""
        return self.send("quit").wait()

    def start(self) -> subprocess.Popen[bytes]:
        if not Path(self.command[0]).exists():
            sys.exit(f"{self.command[0]} is missing; run ./dev test and ./dev torch")
        ours, theirs = socket.socketpair()
        ours.settimeout(LONGEST_REPLY_SECONDS)
        self.channel = ours.makefile("rw")
        with theirs:
            environment = self.environment | {"PAWL_WORKER_FD": str(theirs.fileno())}
            return subprocess.Popen(
                self.command, env=environment, pass_fds=[theirs.fileno()], stdout=sys.stderr
            )

    def send(self, request: str, **fields: object) -> subprocess.Popen[bytes]:
        self.process = self.process or self.start()
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps({"pawl": 1, "request": request, **fields}), file=self.channel, flush=True)
        return self.process

    def ask(self, request: str, **fields: object) -> dict[str, Any]:
        try:
            process = self.send(request, **fields)
            reply: dict[str, Any] = json.loads(self.channel.readline() or '{"failed": "the worker ended"}')
            process.send_signal(signal.SIGSTOP)
        except OSError as error:
            reply = {"failed": f"the worker did not answer: {error}"}
        if problem := reply.get("failed") or reply.get("skipped"):
            raise CaseEnded(f"{Path(self.command[-1]).name}: {self.case}: {problem}", "skipped" in reply)
        return reply

    def prepare(self, name: str, params: Mapping[str, str]) -> float:
        """Sets a case up, checks it against fp64, and returns its error as a share of the bound."""
        self.case = f"{name} {params}"
        self.ask("prepare", name=name, params=params, measure="time")
        error = self.ask("check")["metrics"]["error"]
        if error["value"] is None or not error["value"] <= error["bound"]:
            raise CaseEnded(f"{self.case}: the error {error['value']} exceeds {error['bound']}")
        return float(error["value"] / (error["bound"] or 1))

    def time(self, iterations: int) -> float:
        return float(self.ask("sample", iterations=iterations)["ns"]) / iterations

    def iterations_for(self, sample_ns: float) -> int:
        iterations = 1
        while (time := self.time(iterations)) * iterations < sample_ns / 2:
            iterations = min(10 * iterations, round(sample_ns / time))
        return iterations


@dataclass(frozen=True)
class Side:
    worker: Worker
    name: str
    params: Mapping[str, str]


@dataclass(frozen=True)
class Timing:
    ns: list[float]  # Of one iteration, in each round.
    error_share: float
    work: dict[str, float]  # `bytes` or `flops`.

    @property
    def median(self) -> float:
        return statistics.median(self.ns)

    def over(self, other: "Timing") -> float:
        """The median ratio of times within a round."""
        return statistics.median(ours / theirs for ours, theirs in zip(self.ns, other.ns, strict=True))


def take_turns(sides: Mapping[str, Side], rounds: int, sample_ns: float = SAMPLE_NS) -> dict[str, Timing]:
    errors = {label: side.worker.prepare(side.name, side.params) for label, side in sides.items()}
    iterations = {label: side.worker.iterations_for(sample_ns) for label, side in sides.items()}
    times: dict[str, list[float]] = {label: [] for label in sides}
    for number in range(rounds):
        for label in list(sides)[:: -1 if number % 2 else 1]:
            times[label].append(sides[label].worker.time(iterations[label]))
    timings = {}
    for label, side in sides.items():
        work = {key: value for key, value in side.worker.ask("finish").items() if key in ("bytes", "flops")}
        timings[label] = Timing(times[label], errors[label], work)
    return timings


def measure(path: Path, sides: Mapping[str, Side], rounds: int) -> dict[str, Timing]:
    """Each side needs a worker of its own. The result is kept at `path`, and not measured again."""
    if not path.exists():
        print(path.stem, file=sys.stderr)
        timings = {label: vars(timing) for label, timing in take_turns(sides, rounds).items()}
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps({"pawl": 1, "timings": timings}))
        partial.replace(path)
    return {label: Timing(**timing) for label, timing in json.loads(path.read_text())["timings"].items()}


def meets(figure: str, met: bool) -> bool:
    print(f"- {figure}" + ("" if met else ": missed"))
    return met
