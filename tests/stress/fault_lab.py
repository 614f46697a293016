"""A process in which faults can be injected safely: all that it starts stays its descendant."""

import contextlib
import ctypes
import multiprocessing
import os
import signal
import subprocess
import time
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

PAWL = Path(os.environ.get("PAWL_BUILD_DIR", Path(__file__).resolve().parents[2] / "build")) / "bin" / "pawl"
PATIENCE = 60  # Seconds. Only a hang takes this long.
PR_SET_CHILD_SUBREAPER = 36
CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWUSER = 0x20000, 0x8000000, 0x10000000
MS_RDONLY, MS_REMOUNT, MS_REC, MS_PRIVATE = 0x1, 0x20, 0x4000, 0x40000

LIBC = ctypes.CDLL(None, use_errno=True)
Result = TypeVar("Result")


class Fault(Exception):
    """pawl broke a promise."""


def require(holds: bool, promise: str) -> None:
    if not holds:
        raise Fault(promise)


def checked(status: int) -> None:
    if status != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(folder: Path, flags: int = 0, options: str = "") -> None:
    """A tmpfs. Only after `enter_namespaces`."""
    checked(LIBC.mount(b"tmpfs", bytes(folder), b"tmpfs", ctypes.c_ulong(flags), options.encode()))


def enter_namespaces() -> None:
    """Mounts and shared memory of its own, as a killed PostgreSQL leaves segments behind. Raises OSError."""
    user, group = os.geteuid(), os.getegid()
    checked(LIBC.unshare(CLONE_NEWNS | CLONE_NEWIPC | (0 if user == 0 else CLONE_NEWUSER)))
    if user != 0:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    mount(Path("/"), MS_REC | MS_PRIVATE)
    if not any(Path(path).is_relative_to("/dev/shm") for path in (PAWL, os.environ.get("TMPDIR", "/"))):
        mount(Path("/dev/shm"))


def descendants() -> dict[int, str]:
    """The name of each live process below this one, by its id."""
    children: dict[int, dict[int, str]] = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            name, _, rest = Path(f"/proc/{entry}/stat").read_text(errors="replace").rpartition(")")
            state, parent = rest.split()[:2]
            if state not in "ZX":
                children.setdefault(int(parent), {})[int(entry)] = name.partition("(")[2]
    found: dict[int, str] = {}
    parents = [os.getpid()]
    while parents:
        generation = children.pop(parents.pop(), {})
        found |= generation
        parents += generation
    return found


def send(pids: Iterable[int], sent: signal.Signals) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, sent)


def kill_all(spared: Iterable[int] = ()) -> None:
    """All are stopped first, so that none lives to react to another's death."""
    known = set(spared)
    stopped: set[int] = set()
    while fresh := descendants().keys() - known - stopped:
        send(fresh, signal.SIGSTOP)
        stopped |= fresh
    send(stopped, signal.SIGKILL)


def wait_for(condition: Callable[[], object], promise: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        require(time.monotonic() < deadline, promise)
        time.sleep(0.002)


def require_no_process(seconds: float = PATIENCE) -> None:
    deadline = time.monotonic() + seconds
    while left := descendants():
        require(time.monotonic() < deadline, f"processes are left: {left}")
        time.sleep(0.02)


def in_own_process(work: Callable[[], Result]) -> Result:
    """Gives what `work` returns or raises in a forked process. Whatever it leaves running is killed."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def confined() -> None:
        checked(LIBC.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)))
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            sender.send((work(), None))
        except (OSError, Fault) as error:
            error.add_note(traceback.format_exc())
            sender.send((None, error))
        except BaseException:  # It may not pickle.
            sender.send((None, RuntimeError(traceback.format_exc())))
        finally:
            kill_all()

    process = multiprocessing.get_context("fork").Process(target=confined)
    with receiver:
        with sender:
            process.start()
        result: Result
        result, error = receiver.recv()
    process.join()
    if error is not None:
        raise error
    return result


class Pawl:
    """Runs the program in a folder, where no real database or repository is in reach."""

    def __init__(self, folder: Path, **variables: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.environment = {
            **{key: text for key, text in os.environ.items() if not key.startswith(("PAWL_", "GIT", "PG"))},
            "GIT_CEILING_DIRECTORIES": str(folder.parent),
            "PAWL_HOME": str(folder / "home"),
            **variables,
        }
        self.store = Path(self.environment["PAWL_HOME"]) / "store"

    def start(self, *arguments: str | Path, output: int = subprocess.PIPE) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [PAWL, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def __call__(
        self, *arguments: str | Path, status: int = 0, output: int = subprocess.PIPE
    ) -> "subprocess.CompletedProcess[str]":
        process = self.start(*arguments, output=output)
        printed, said = process.communicate(timeout=PATIENCE)
        require(process.returncode == status, f"{arguments} exited with {process.returncode}: {said[-2000:]}")
        return subprocess.CompletedProcess(arguments, status, printed, said)
