"""Serves the benchmarks of airspeed velocity. Its argument is asv.conf.json, or the benchmarks' folder."""

import functools
import gc
import itertools
import math
import os
import pickle
import re
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pawl._paths import arrange_path
from pawl._state import Body, State, nothing
from pawl._worker import (
    Channel,
    Failed,
    Message,
    answer_requests,
    describe_failure,
    listing_of,
    open_channel,
    run_benchmark,
)

try:
    from asv_runner import discovery
    from asv_runner.benchmarks.mark import SkipNotImplemented
except ImportError:
    sys.exit("asv_runner is not installed; install it in pawl.yml's 'build'")

METRICS = {"peakmemory": "peak_memory", "memory": "memory"}


def benchmark_folder(argument: str) -> str:
    path = Path(argument).absolute()
    if path.is_dir():
        return str(path)
    # The file is JSON with comments.
    named = re.search(r'(?m)^[^/\n]*"benchmark_dir"\s*:\s*"([^"]*)"', path.read_text(encoding="utf-8-sig"))
    return os.path.normpath(path.parent / (named[1] if named else "benchmarks"))


def cases_of(benchmark: Any) -> list[Message]:
    """A parameter's value is its `repr`, as in asv's results, but text has no quotes."""
    return [
        {
            "key": f"{index}:{benchmark.name}",
            "name": benchmark.name,
            "params": {
                name: re.sub(r"^'(.*)'$", r"\1", value)
                for name, value in zip(benchmark.param_names, values, strict=True)
            },
        }
        for index, values in enumerate(itertools.product(*benchmark.params))
    ]


@dataclass(frozen=True)
class TimerBody(Body):
    """It is timed by asv's own timer, which sets the benchmark up again before each of its batches."""

    timer: Any
    calls_per_setup: int

    def time(self, iterations: int) -> int:
        calls = self.calls_per_setup or iterations
        batches = math.ceil(iterations / calls)
        seconds: float = sum(self.timer.timeit(calls) for _ in range(batches))
        return round(seconds * 1e9 * iterations / (batches * calls))


def time(benchmark: Any, state: State) -> None:
    # Older versions of asv_runner have only the tuple.
    params = benchmark._build_params() if hasattr(benchmark, "_build_params") else benchmark._current_params
    timer = benchmark._get_timer(*params)
    is_isolated = benchmark._setups and getattr(benchmark, "_setup_isolates_timed_calls", False)
    calls = 1 if is_isolated else benchmark.number
    iteration = functools.partial(benchmark.func, *params)
    if type(benchmark).__name__ == "TimerawBenchmark":
        if state.counting:
            state.skip("a timeraw benchmark runs in another process, which is not counted")
        iteration = functools.partial(timer.timeit, 1)
    state._serve(TimerBody(iteration, benchmark.redo_setup if calls == 1 else None, nothing, timer, calls))


def in_child(function: Callable[[], Any], file: Path) -> None:
    """Pickles its result from a fork, as asv does, so that nothing that it changes outlives it."""
    child = os.fork()
    if child == 0:
        status = 1
        try:
            file.write_bytes(pickle.dumps(function()))
            status = 0
        except BaseException as error:
            traceback.print_exc()
            file.write_text(describe_failure(error))
            status = 2
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status < 0:
        raise Failed(f"the benchmark was killed by {signal.Signals(-status).name}")
    if status > 0:
        raise Failed(file.read_text() if status == 2 and file.exists() else f"it exited with status {status}")


class Server:
    def __init__(self, channel: Channel, folder: str) -> None:
        self.channel, self.folder, self.scratch = channel, folder, Path.cwd()
        self.caches: dict[str, Path] = {}
        discovery.update_sys_path(folder)
        self.benchmarks = {benchmark.name: benchmark for benchmark in discovery.disc_benchmarks(folder)}
        self.cases = [case for benchmark in self.benchmarks.values() for case in cases_of(benchmark)]

    def listing(self) -> Message:
        return listing_of(self.cases, f"asv finds none in {self.folder}")

    def run_case(self, request: Message) -> Message:
        index, name = request["key"].split(":", 1)
        benchmark, reply = self.benchmarks[name], self.scratch / "reply.pickle"
        serve = functools.partial(
            run_benchmark, self.channel, request, functools.partial(self.run, benchmark, int(index))
        )
        try:
            self.fill_cache(benchmark)
            # A counted case has this process to itself, and callgrind's dumps are found by its id.
            if request.get("measure") == "instructions":
                return serve()
            reply.unlink(missing_ok=True)
            in_child(serve, reply)
        except Failed as failure:
            return {"failed": str(failure)}
        return dict(pickle.loads(reply.read_bytes())) if reply.exists() else {"failed": "it exited early"}

    def fill_cache(self, benchmark: Any) -> None:
        key = benchmark.setup_cache_key
        if key is not None and key not in self.caches:
            file = self.scratch / f"cache-{len(self.caches)}.pickle"
            in_child(benchmark.do_setup_cache, file)
            self.caches[key] = file

    def run(self, benchmark: Any, index: int, state: State) -> None:
        benchmark.set_param_idx(index)
        file = self.caches.get(benchmark.setup_cache_key)
        if file and (cache := pickle.loads(file.read_bytes())) is not None:
            (benchmark.set_cache if hasattr(benchmark, "set_cache") else benchmark.insert_param)(cache)
        is_skipped = benchmark.do_setup()
        try:
            if is_skipped:
                state.skip("its set-up skips it")
            if benchmark.type == "time":
                return time(benchmark, state)
            value = benchmark.do_run()
            state.metric(
                METRICS.get(benchmark.type, "value"), value, benchmark.unit, exact=benchmark.type == "memory"
            )
        except SkipNotImplemented as skip:
            state.skip(str(skip) or "it skips itself")
        finally:
            benchmark.do_teardown()


def main() -> None:
    channel = open_channel("it is started by the entry `asv:` of pawl.yml")
    arrange_path([os.getcwd()])
    folder = benchmark_folder(sys.argv[1])
    # As under asv, what a benchmark writes goes to a folder of its own.
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        server = Server(channel, folder)
        gc.collect()
        gc.freeze()
        answer_requests(channel, server.listing, server.run_case)


if __name__ == "__main__":
    main()
