"""The worker's side of the protocol in docs/formats.md."""

import atexit
import contextlib
import gc
import io
import json
import os
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from pawl import _allocator, _forks, _look, _profile, _registry
from pawl._memory import available_memory, peak_resident_memory
from pawl._outputs import write_arrays
from pawl._seeds import seed_all
from pawl._state import Body, Session, Skipped, State

PROTOCOL_VERSION = 1
# A failure names the user's own line, so it passes over frames in these folders.
LIBRARY_FOLDERS = [Path(__file__).parent]

Message = dict[str, Any]


class Failed(BaseException):
    """A failure that has been described already."""


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._requests = os.fdopen(descriptor, "rb")
        self._replies = os.fdopen(descriptor, "wb", closefd=False)

    def receive(self) -> Message:
        line = self._requests.readline()
        if not line:
            os._exit(0)  # With pawl gone there is nothing left to do.
        request: Message = json.loads(line)
        return request

    def send(self, reply: Message) -> None:
        self._replies.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
        self._replies.flush()


def is_slow_to_start() -> bool:
    return "torch" in sys.modules or bool(_registry.loaders)


def listing(missing: str) -> Message:
    toolchain = {
        "allocator": _allocator.setting(),
        "python": f"{sys.implementation.name} {sys.version.split()[0]}",
        **{name: version() for name, version in _registry.toolchain.items()},
    }
    with contextlib.suppress(ValueError, OSError):
        toolchain["libc"] = os.confstr("CS_GNU_LIBC_VERSION")
    reply = {
        "pawl": PROTOCOL_VERSION,
        "counts_all_threads": True,
        "looks": True,
        "toolchain": {name: str(version) for name, version in toolchain.items() if version},
        "benchmarks": [definition.listing for definition in _registry.definitions],
        **{name: report() for name, report in _registry.reports.items()},
    }
    return reply if _registry.definitions else reply | {"missing": missing}


def listing_of(cases: list[Message], missing: str) -> Message:
    """The listing of a harness's cases."""
    return listing("") | {"benchmarks": [], "cases": cases, "missing": "" if cases else missing}


def run_once(body: Body) -> None:
    if body.prepare:
        body.prepare()
    result = body.iteration()
    if isinstance(result, (types.CoroutineType, types.GeneratorType, types.AsyncGeneratorType)):
        kind = type(result).__name__
        raise TypeError(
            f"the iteration only makes a {kind}; run it to its end, as with asyncio.run() or list()"
        )
    body.synchronize()


def check(session: Session, body: Body) -> Message:
    run_once(body)
    metrics: Message = {}
    # Under Valgrind the resident size is mostly Valgrind's.
    if session.counted_bytes or not (session.counting or "peak_memory" in session.metrics):
        estimate = session.device.used_memory if session.device else peak_resident_memory
        size = float((session.counted_bytes or estimate)())
        exact = session.counted_bytes is not None
        session.counted_peak = size if exact else None
        metrics["peak_memory"] = {"unit": "bytes", "better": "lower", "value": size, "exact": exact}
    if session.error:
        error = float(session.error())
        metrics["error"] = {"unit": "ratio", "better": "lower", "value": error, "bound": session.error_bound}
    gc.collect()
    return {"metrics": metrics}


def profile(session: Session, body: Body, request: Message) -> Message:
    try:
        return _profile.record(body, request, session.counted_peak)
    except Exception as error:
        return {"problem": describe_failure(error)}


def outputs(session: Session, request: Message) -> Message:
    try:
        arrays = session.outputs() if session.outputs else []
        return {
            "arrays": write_arrays(arrays, request["file"]),
            "inputs": session.inputs,
            "allows_new_names": session.allows_new_names,
        }
    except Exception as error:
        return {"problem": describe_failure(error)}
    finally:
        gc.collect()


def memory(session: Session) -> Message:
    """Of the host's memory and the device's, the one that has less room for a second worker."""
    used, available = peak_resident_memory(), available_memory()
    if session.device:
        device_used, device_available = session.device.room()
        if device_available * used < available * device_used:
            used, available = device_used, device_available
    return {"resident": used, "available": available}


def answer(session: Session, body: Body, request: Message) -> Message:
    match request["request"]:
        case "sample":
            # This comes after the check, so that memory is read from a process that is not tuned.
            _allocator.hold_steady()
            return {"ns": body.time(request["iterations"])}
        case "check":
            return check(session, body)
        case "memory":
            return memory(session)
        case "profile":
            return profile(session, body, request)
        case "outputs":
            return outputs(session, request)
        case "look":
            return {**_look.look(session, body, request["iterations"])}
        case "fork":
            # The reply to `fork` comes from the fork, and that to `join` from this process.
            return {"forked": not session.device and _forks.can_fork() and _forks.enter_fork()}
        case "join":
            return _forks.leave_fork()
        case "count":
            from pawl._counting import count_iterations  # Not every Python has ctypes.

            iterations = request.get("iterations", 1)
            count_iterations(body, iterations)
            return {"iterations": iterations}
        case "probe":
            from pawl._probe import probe

            return probe(body, request["seconds"], request["heap"])
        case other:
            return {"unsupported": other}


def serve_case(channel: Channel, session: Session, body: Body) -> None:
    reply: Message = {"operators": session.times_operators, "outputs": session.outputs is not None}
    # What set-up left behind must not be collected at the expense of a sample.
    gc.collect()
    while True:
        if session.device:
            session.device.end_turn()
        channel.send(reply)
        request = channel.receive()
        if session.device:
            session.device.begin_turn()
        if request["request"] == "finish":
            return
        reply = answer(session, body, request)


def describe_failure(error: BaseException) -> str:
    """The exception, and the innermost line of the user's own code that led to it."""
    if isinstance(error, MemoryError):
        return "out of memory"
    places = [
        f" ({Path(frame.filename).name}:{frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if not any(map(Path(frame.filename).is_relative_to, LIBRARY_FOLDERS))
        and "-packages/" not in frame.filename
    ]
    return f"{type(error).__name__}: {' '.join(str(error).split())[:1000]}{places[-1] if places else ''}"


def label_of(request: Message) -> str:
    params = ",".join(f"{name}={value}" for name, value in sorted(request.get("params", {}).items()))
    return f"{request['name']}[{params}]" if params else str(request["name"])


def run_case(channel: Channel, request: Message) -> Message:
    found = [each for each in _registry.definitions if each.listing["name"] == request["name"]]
    if not found:
        return {"failed": "the worker has no such benchmark"}
    return run_benchmark(channel, request, found[0].function, found[0].listing["options"])


def run_case_in_fork(channel: Channel, request: Message) -> Message | None:
    """Returns None if a fork has served the case, which leaves this process fresh for another."""
    # The case meets a loader's error again, and reports it.
    with contextlib.suppress(Exception):
        for load in _registry.loaders:
            load(request)
    if not _forks.can_fork():
        return run_case(channel, request)
    # The collector would otherwise copy every page of this process into the fork.
    gc.freeze()
    if not _forks.enter_fork():
        return None
    case_process = os.getpid()
    atexit._clear()
    reply = run_case(channel, request)
    atexit._run_exitfuncs()
    # A round's fork gets here only by a failure. What a case leaves running ends only with the worker.
    is_fresh = os.getpid() == case_process and not _forks.has_children()
    channel.send(reply | {"fresh": is_fresh})
    return _forks.leave_fork(_forks.DONE if is_fresh else 0)


def run_benchmark(
    channel: Channel, request: Message, function: Callable[[State], object], options: Message | None = None
) -> Message:
    session = Session(
        params=(options or {}) | request.get("params", {}),
        serve=lambda session, body: serve_case(channel, session, body),
        name=request.get("name", ""),
        counting=request.get("measure") == "instructions",
        paired=request.get("paired", False),
        warm=request.get("paired", False) or request.get("warm", False),
    )
    try:
        seed_all()
        function(State(session))
    except Skipped as skipped:
        return {"skipped": str(skipped)}
    except Failed as failure:
        return {"failed": str(failure)}
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        return {"failed": describe_failure(error)}
    finally:
        if session.device:
            session.device.close()
    if not session.measured:
        # Such as a file's size: there is nothing to time.
        if session.metrics and (
            "key" in request or all(metric["exact"] for metric in session.metrics.values())
        ):
            return {"finished": True, "metrics": session.metrics}
        return {"failed": "the benchmark returned without calling state.measure()"}
    reply = {**session.work, "metrics": session.metrics}
    warning = session.device.warning(label_of(request)) if session.device else ""
    return reply | {"warning": warning} if warning else reply


def explain_usage(missing: str) -> NoReturn:
    names = "".join(f"\n  {definition.listing['name']}" for definition in _registry.definitions)
    print(
        "This is a pawl worker. Name it in pawl.yml (benchmarks: [{worker: PATH}]) and run `pawl run`.",
        f"Its benchmarks:{names}" if names else f"It has no benchmarks: {missing}",
        sep="\n",
        file=sys.stderr,
    )
    sys.exit(2)


def open_channel(missing: str) -> Channel:
    # Taken away, so that a child process does not answer for this one.
    descriptor = os.environ.pop("PAWL_WORKER_FD", None)
    if descriptor is None:
        explain_usage(missing)
    channel = Channel(int(descriptor))
    # If memory runs out, the kernel should end this process and not pawl.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # What a benchmark printed just before a crash is the best clue to it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    return channel


def answer_requests(
    channel: Channel, list_cases: Callable[[], Message], run: Callable[[Message], Message | None]
) -> None:
    while (request := channel.receive())["request"] != "quit":
        match request["request"]:
            case "list":
                channel.send(list_cases())
            case "prepare":
                if (reply := run(request)) is not None:
                    channel.send(reply)
            case other:
                channel.send({"unsupported": other})


def serve(missing: str = "it registers none; decorate a function with @pawl.benchmark") -> NoReturn:
    channel = open_channel(missing)
    forks = is_slow_to_start()
    run = run_case_in_fork if forks else run_case
    answer_requests(
        channel, lambda: listing(missing) | {"forks": forks}, lambda request: run(channel, request)
    )
    sys.exit(0)


def main() -> NoReturn:
    """Serves pawl's requests. Only a worker that another program starts, such as `uv run`, must call it."""
    serve()
