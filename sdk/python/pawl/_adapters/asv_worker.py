"""Serves the benchmarks of airspeed velocity. Its argument is asv.conf.json, or the benchmarks' folder."""

import copy
import functools
import gc
import itertools
import math
import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pawl._paths import arrange_path
from pawl._state import Body, State, nothing
from pawl._worker import Channel, Message, answer_requests, listing_of, open_channel, run_benchmark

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
            "alone": benchmark.type == "peakmemory",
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


class Server:
    def __init__(self, channel: Channel, folder: str) -> None:
        self.channel, self.folder = channel, folder
        self.caches: dict[str, object] = {}
        discovery.update_sys_path(folder)
        self.cases = [case for benchmark in discovery.disc_benchmarks(folder) for case in cases_of(benchmark)]

    def listing(self) -> Message:
        return listing_of(self.cases, f"asv finds none in {self.folder}")

    def run_case(self, request: Message) -> Message:
        return run_benchmark(self.channel, request, functools.partial(self.run, request["key"]))

    def give_cache(self, benchmark: Any) -> None:
        key = benchmark.setup_cache_key
        if key is None:
            return
        if key not in self.caches:
            self.caches[key] = benchmark.do_setup_cache()
        if self.caches[key] is not None:
            give = benchmark.set_cache if hasattr(benchmark, "set_cache") else benchmark.insert_param
            give(copy.deepcopy(self.caches[key]))

    def run(self, key: str, state: State) -> None:
        index, name = key.split(":", 1)
        benchmark = discovery.get_benchmark_from_name(self.folder, name)
        benchmark.set_param_idx(int(index))
        self.give_cache(benchmark)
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
