"""Serves the benchmarks of pytest-benchmark and pytest-codspeed. Its arguments are pytest's."""

import contextlib
import functools
import gc
import importlib.util
import json
import os
import platform
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pawl._paths import arrange_path
from pawl._state import Body, Skipped, State, nothing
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
    import pytest
except ImportError:
    sys.exit("pytest is not installed; install it in pawl.yml's 'build'")

FIXTURES = {"benchmark", "codspeed_benchmark"}
# Each would time the tests itself, or end one that is stopped between its turns.
REPLACED_PLUGINS = ("pytest_benchmark", "pytest_codspeed", "pytest_timeout")
# The listing names the files with benchmarks in this one, so that later workers collect no others.
FILES_VARIABLE = "PAWL_PYTEST_FILES"
HAS_CODSPEED = importlib.util.find_spec("pytest_codspeed") is not None
HAS_BENCHMARK = importlib.util.find_spec("pytest_benchmark") is not None


def measure(state: State, body: Body, collects: bool) -> None:
    was_enabled = gc.isenabled()
    random.seed(0)
    if not collects:
        gc.disable()
    try:
        state._serve(body)
    finally:
        if was_enabled:
            gc.enable()


class Statistics(dict[str, Any]):
    """What a test may read of its own time, by key or by attribute. It is of one call."""

    def __init__(self, seconds: float) -> None:
        super().__init__(dict.fromkeys(("min", "max", "median", "mean", "total"), seconds))
        self.update(ops=1 / seconds, data=[seconds], stddev=0, iqr=0, rounds=1, iterations=1)
        vars(self).update(self, stats=self)


@dataclass(frozen=True)
class FixtureBody(Body):
    """It keeps the result of a batch of one call, which spares a slow case one more call for its test."""

    last_call: list[tuple[Any, int]] = field(default_factory=list)

    def time_batch(self, iterations: int) -> int:
        if iterations > 1:
            self.last_call.clear()
            return super().time_batch(iterations)
        start = time.perf_counter_ns()
        # Freeing a result is a part of the time, as in the harness's own loop.
        self.last_call.clear()
        result = self.iteration()
        nanoseconds = time.perf_counter_ns() - start
        self.last_call.append((result, nanoseconds))
        return nanoseconds


class Fixture:
    """What both harnesses call `benchmark`."""

    enabled, disabled = True, False

    def __init__(self, server: "Server", item: Any, collects: bool) -> None:
        callspec = getattr(item, "callspec", None)
        self.name, self.fullname, self.group = item.name, item.nodeid, None
        self.param, self.params = callspec and callspec.id, callspec and callspec.params
        self.extra_info: dict[str, object] = {}
        self.stats: Statistics | None = None
        self._server, self._state, self._collects = server, server.state, collects

    def _result_of(self, body: FixtureBody) -> Any:
        if not body.last_call:
            body.time(1)
        result, nanoseconds = body.last_call.pop()
        self.stats = Statistics(max(nanoseconds, 1) / 1e9)
        return result

    def __call__(self, target: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        call = functools.partial(target, *args, **kwargs) if args or kwargs else target
        body = FixtureBody(call, None, nothing)
        measure(self._state, body, self._collects)
        return self._result_of(body)

    def pedantic(
        self,
        target: Callable[..., Any],
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        if not setup and not teardown:
            if (rounds + warmup_rounds) * iterations > 1 or self._state.counting:
                return self(target, *args, **(kwargs or {}))
            result = self._result_of(
                FixtureBody(functools.partial(target, *args, **(kwargs or {})), None, nothing)
            )
            self._server.single_call = self.stats
            return result
        given = (args, kwargs or {})
        current: Any = None

        def finish() -> None:
            if teardown and current:
                teardown(*current[0], **current[1])

        def prepare() -> None:
            nonlocal current
            finish()
            current = (setup and setup()) or given

        def call() -> Any:
            return target(*current[0], **current[1])

        body = FixtureBody(call, prepare, nothing)
        measure(self._state, body, self._collects)
        result = self._result_of(body)
        finish()
        return result


class Fixtures:
    def __init__(self, server: "Server") -> None:
        self.server = server

    @pytest.fixture
    def benchmark(self, request: Any) -> Fixture:
        marker = request.node.get_closest_marker("benchmark")
        disabled = (
            marker.kwargs.get("disable_gc")
            if marker
            else request.config.getoption("benchmark_disable_gc", False)
        )
        return Fixture(self.server, request.node, collects=HAS_BENCHMARK and not disabled)

    @pytest.fixture
    def codspeed_benchmark(self, request: Any) -> Fixture:
        return Fixture(self.server, request.node, collects=False)


def has_fixture(item: Any) -> bool:
    return not FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))


def is_benchmark(item: Any) -> bool:
    return has_fixture(item) or (
        (HAS_CODSPEED or not HAS_BENCHMARK) and any(item.get_closest_marker(name) for name in FIXTURES)
    )


def row_of(key: str, item: Any) -> Message:
    """As pytest-benchmark would write it."""
    callspec = getattr(item, "callspec", None)
    params = {
        name: value if isinstance(value, (str, int, float)) else None
        for name, value in (callspec.params if callspec else {}).items()
    }
    return {"fullname": key, "param": callspec and callspec.id, "params": params, "stats": {"median": 1}}


class Server:
    """A plug-in that runs the test that pawl asks for, in place of pytest's loop over all of them."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.files = set(json.loads(os.environ.pop(FILES_VARIABLE, "[]")))
        self.items: dict[str, Any] = {}
        self.broken_files: dict[str, tuple[str, str]] = {}
        self.ending: BaseException | None = None
        self.single_call: Statistics | None = None
        self.state: State
        # pytest-benchmark runs git as it loads, and what git reads would pass for the cases' inputs.
        self.own_git_folder = os.environ.get("GIT_DIR")
        os.environ["GIT_DIR"] = os.devnull

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> Iterator[None]:
        del os.environ["GIT_DIR"]
        if self.own_git_folder:
            os.environ["GIT_DIR"] = self.own_git_folder
        if hasattr(early_config.known_args_namespace, "cov_source"):
            early_config.known_args_namespace.cov_source = []
            args.append("--no-cov")
        if hasattr(early_config.known_args_namespace, "numprocesses"):
            args += ["-n0", "--dist=no"]
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        # Their options and hooks stay known.
        for plugin in config.pluginmanager.get_plugins():
            if getattr(plugin, "__name__", "").startswith(REPLACED_PLUGINS):
                config.pluginmanager.unregister(plugin)
        config.option.codspeed = False
        # A project may keep its benchmarks out of a plain run.
        if "bench" in config.option.markexpr and "-m" not in sys.argv:
            config.option.markexpr = ""
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: Any) -> None:
        config.pluginmanager.register(Fixtures(self))
        for name in (*FIXTURES, "timeout"):
            config.addinivalue_line("markers", f"{name}: of a plug-in that pawl stands in for")

    def pytest_ignore_collect(self, collection_path: Path, config: Any) -> bool | None:
        if not self.files or collection_path.is_dir() or collection_path.name == "__init__.py":
            return None
        return os.path.relpath(collection_path, config.rootpath) not in self.files or None

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        """A file, folder or class that cannot be collected is a failed case, unless it has no benchmarks."""
        if not isinstance(node, pytest.Collector):
            return
        files = [node.path] if node.path.is_file() else node.path.rglob("*.py")
        if any(b"benchmark" in file.read_bytes() for file in files):
            error = call.excinfo.value
            self.broken_files[node.nodeid or "."] = node.path, describe_failure(error.__cause__ or error)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
        outcome: Any = yield
        report = outcome.get_result()
        if self.ending or report.passed:
            return
        error = call.excinfo.value if call.excinfo else AssertionError(str(report.longrepr))
        if report.skipped or isinstance(error, Skipped):
            self.ending = Skipped(getattr(report, "wasxfail", "") or str(error) or "it is expected to fail")
        else:
            self.ending = Failed(describe_failure(error))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self.items = {item.nodeid: item for item in session.items if is_benchmark(item)}
        # The collector would otherwise walk all that pytest has collected, at the expense of a sample.
        gc.collect()
        gc.freeze()
        answer_requests(self.channel, lambda: self.listing(session.config.rootpath), self.run_case)
        return True

    def listing(self, root: Path) -> Message:
        keys = [*self.items, *self.broken_files]
        paths = [item.path for item in self.items.values()] + [path for path, _ in self.broken_files.values()]
        reply = listing_of(
            [{"key": key} for key in keys], "pytest collects no test with the fixture `benchmark`"
        )
        reply["toolchain"]["python"] = platform.python_version()
        if keys:
            reply["named_by"] = json.dumps({"benchmarks": [row_of(key, self.items.get(key)) for key in keys]})
            reply["environment"] = {
                FILES_VARIABLE: json.dumps(sorted({os.path.relpath(path, root) for path in paths}))
            }
        return reply

    def run_case(self, request: Message) -> Message:
        key = request["key"]
        if key not in self.items:
            return {"failed": self.broken_files.get(key, ("", "pytest no longer collects it"))[1]}
        return run_benchmark(self.channel, request, functools.partial(self.run_test, self.items[key]))

    def run_test(self, item: Any, state: State) -> None:
        self.state, self.single_call = state, None
        if not has_fixture(item):
            item.runtest = functools.partial(measure, state, Body(item.runtest, None, nothing), False)
        self.run_protocol(item)
        if self.single_call:
            state._serve(WholeTest(functools.partial(self.run_protocol, item), None, nothing, self))
        if not state._session.measured:
            state.skip("the test does not call its benchmark fixture")

    def run_protocol(self, item: Any) -> None:
        self.ending = None
        # What the last test shares with this one stays set up, as in a plain run.
        item.session._setupstate.teardown_exact(item)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        if self.ending:
            raise self.ending


@dataclass(frozen=True)
class WholeTest(Body):
    """A test that asks for a single call may not bear a second, so all of it runs again for each."""

    server: Server

    def time(self, iterations: int) -> int:
        seconds = 0.0
        for _ in range(iterations):
            self.iteration()
            seconds += self.server.single_call["total"] if self.server.single_call else 0
        return round(seconds * 1e9)


def main() -> None:
    channel = open_channel("it is started by the entry `pytest:` of pawl.yml")
    arrange_path([os.getcwd()])
    with tempfile.TemporaryDirectory() as cache, contextlib.suppress(KeyboardInterrupt):
        options = [
            "--capture=no",
            "--quiet",
            "--maxfail=0",
            "--color=no",
            "--tb=line",
            f"--override-ini=cache_dir={cache}",
        ]
        sys.exit(pytest.main([*sys.argv[1:], *options], plugins=[Server(channel)]))


if __name__ == "__main__":
    main()
