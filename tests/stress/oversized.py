"""An input past each limit, and how pawl must refuse it. limits.py times these, and a test checks them."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

CAP_BYTES = 10**9
CASES = 200_001
LONG_NAME = "x" * (64 * 1024 + 1)
WORKER = "#!/bin/sh\nread -r request <&3\ncat listing.json >&3\nread -r request <&3\n"
LISTING = {"pawl": 1, "benchmarks": [{"name": "a", "options": dict.fromkeys("pqrst", "")}]}


@dataclass
class Oversized:
    command: str  # For the shell, in which `pawl` is the program.
    files: Callable[[], dict[str, str | int]]  # A number is the size of a file of zeros.
    error: str  # A regular expression: the place, the limit and the remedy.

    def prepare(self, folder: Path) -> None:
        for name, content in self.files().items():
            (folder / name).write_text(content if isinstance(content, str) else "")
            (folder / name).chmod(0o755)
            if isinstance(content, int):
                os.truncate(folder / name, content)

    def problem(self, result: subprocess.CompletedProcess[str]) -> str | None:
        if (
            result.returncode == 2
            and not result.stdout
            and re.search(f"^error: .*{self.error}", result.stderr, re.M)
        ):
            return None
        return f"exit {result.returncode}: {result.stderr[-2000:]}"


def run_capped(
    command: str, pawl: Path, folder: Path, environment: dict[str, str], cap_bytes: int = CAP_BYTES
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["sh", "-c", f"ulimit -v {cap_bytes // 1024}; {command}"],
        cwd=folder,
        env={**environment, "PATH": f"{pawl.parent}:{environment['PATH']}"},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        check=False,
    )


def each(template: str, names: Iterable[object], separator: str = "") -> str:
    return separator.join(template.replace("NAME", str(name)) for name in names)


def listed(template: str, names: Iterable[object]) -> str:
    return "[" + each(template, names, ",\n") + "]"


# From the names of cases to a file.
FORMATS: dict[str, Callable[[Iterable[object]], str]] = {
    "result file": lambda names: '{"pawl": 1, "results": '
    + listed('{"name": "NAME", "metrics": {"time": {"unit": "ns", "value": 1}}}', names)
    + "}",
    "Google Benchmark": lambda names: '{"benchmarks": '
    + listed('{"name": "NAME", "run_type": "iteration", "real_time": 1, "time_unit": "ns"}', names)
    + "}",
    "pytest-benchmark": lambda names: '{"benchmarks": '
    + listed('{"name": "NAME", "stats": {"mean": 1}}', names)
    + "}",
    "hyperfine": lambda names: '{"results": ' + listed('{"command": "NAME", "mean": 1}', names) + "}",
    "JMH": lambda names: listed(
        '{"benchmark": "NAME", "primaryMetric": {"score": 1, "scoreUnit": "ns/op"}}', names
    ),
    "HUD": lambda names: listed(
        '{"model": {"name": "NAME"}, "metric": {"name": "m", "benchmark_values": [1]}}', names
    ),
    "github-action-benchmark": lambda names: listed('{"name": "NAME", "value": 1, "unit": "ns"}', names),
    "Bencher": lambda names: "{" + each('"NAME": {"latency": {"value": 1}}', names, ",\n") + "}",
    "Go": lambda names: each("Benchmark_NAME-8 10 1 ns/op\n", names),
    "cargo": lambda names: each("test NAME ... bench: 1 ns/iter (+/- 0)\n", names),
    "Catch2": lambda names: '<Catch2TestRun><TestCase name="t">\n'
    + each('<BenchmarkResults name="NAME"><mean value="1"/></BenchmarkResults>\n', names)
    + "</TestCase></Catch2TestRun>\n",
    "CSV": lambda names: "name,value,unit\n" + each("NAME,1,ns\n", names),
    "CSV with no header": lambda names: each("cNAME,instructions,1\n", names),
}


def results(text: Callable[[], str], error: str) -> Oversized:
    return Oversized("pawl compare input input", lambda: {"input": text()}, "input[:].*" + error)


def config(text: Callable[[], str], error: str) -> Oversized:
    return Oversized("pawl list", lambda: {"pawl.yml": text()}, "pawl.yml:.*" + error)


def listing(content: Callable[[], object], error: str, suite: str = "") -> Oversized:
    def files() -> dict[str, str | int]:
        made: dict[str, str | int] = {"worker": WORKER, "listing.json": json.dumps(content()) + "\n"}
        return made | {"pawl.yml": "benchmarks: [{worker: ./worker}]", "suite.yml": suite}

    return Oversized("pawl list suite.yml" if suite else "pawl list", files, error)


def suite(text: str, error: str) -> Oversized:
    return listing(lambda: LISTING, r"suite.yml:\d+: " + error, text)


def with_grids(*grids: list[list[object]]) -> object:
    axes = ([{"name": f"p{index}", "values": values} for index, values in enumerate(grid)] for grid in grids)
    return {"pawl": 1, "benchmarks": [{"name": "a", "grids": [{"axes": one} for one in axes]}]}


def bomb(level: str) -> str:
    """Thirty levels, each of nine aliases of the one below."""
    levels = (
        f"k{n + 1}: &a{n + 1} " + level.replace("ALIASES", ", ".join([f"*a{n}"] * 9)) for n in range(30)
    )
    return "k0: &a0 {a: b}\n" + "\n".join(levels)


def numbers(count: int) -> list[object]:
    return list(range(count))


LARGE_FILE = "larger than 1 GiB, which is the limit for a file; split it"
LARGE_PIPE = "larger than 256 MiB, which is the limit for a pipe; save it as a file"
LARGE_YAML = "larger than 512 KiB, which is the limit for YAML; use globs"
DEEP = "nested more than 64 deep, which is the limit; flatten it"
MANY_VALUES = "more than 100,000 values, which is the limit; use fewer aliases"
LONG = r"the name of a \w+ has [\d,]+ bytes, and the limit is 64 KiB; give it a shorter one"
LONG_IN_ALL = "the names and params of the cases come to more than 256 MiB, which is the limit; shorten them"
MANY = r"there are at least \S+ cases, and the limit is 200,000; use fewer"
MANY_MODELS = "20000.*; .*list fewer"
MODEL = "model_params: [{matrix_shapes: [{name: sweep, min_power: 0, max_power: 30}]}]\n"


def of_format(write: Callable[[Iterable[object]], str], names: Iterable[object], error: str) -> Oversized:
    return results(lambda: write(names), error)


# By limit, and then by input.
OVERSIZED: dict[str, dict[str, Oversized]] = {
    "size of a file": {
        command.split()[0]: Oversized(
            f"pawl {command}", lambda: {"a.csv": 2**30 + 1}, f"a.csv: it is {LARGE_FILE}"
        )
        for command in (
            "compare a.csv a.csv",
            "record a.csv",
            "export a.csv",
            "detect a.csv",
            "comment a.csv --pr 1",
            "list --plan a.csv --shard 1/2",
        )
    },
    "size of a pipe": {
        "/dev/zero": Oversized("pawl export /dev/zero", dict, f"/dev/zero: it is {LARGE_PIPE}"),
        "endless lines": Oversized("yes a,0,1 | pawl detect -", dict, f"standard input: it is {LARGE_PIPE}"),
    },
    "size of YAML": {
        "pawl.yml": Oversized("pawl list", lambda: {"pawl.yml": 2**29}, f"pawl.yml: it is {LARGE_YAML}"),
        "/dev/zero": Oversized("pawl list --config /dev/zero", dict, f"/dev/zero: it is {LARGE_YAML}"),
        "suite": listing(lambda: LISTING, f"suite.yml: it is {LARGE_YAML}", "#" * (512 * 1024 + 1)),
    },
    "nesting": {
        "JSON lists": results(lambda: "[" * 10**6, DEEP),
        "JSON objects": results(lambda: '{"pawl": 1, "run": ' + '{"a": ' * 10**6, DEEP),
        "XML": results(lambda: "<Catch2TestRun>" + "<a>" * 10**6, DEEP),
        "YAML in brackets": config(lambda: "a: " + "[" * 500_000, DEEP),
        "YAML in blocks": config(lambda: "- " * 250_000, DEEP),
        "YAML through aliases": config(
            lambda: "- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(100)), DEEP
        ),
    },
    "YAML aliases": {
        "lists": config(lambda: bomb("[ALIASES]"), MANY_VALUES),
        "merges": config(lambda: bomb("{<<: [ALIASES]}"), MANY_VALUES),
        "suite": suite(bomb("[ALIASES]"), f".*{MANY_VALUES}"),
        "no alias": config(lambda: "a: [" + "b," * 250_000 + "]", MANY_VALUES),
        "text": config(
            lambda: f"a: &a {LONG_NAME}\nb: [{'*a, ' * 1000}]",
            "larger than 16 MiB, which is the limit; use fewer",
        ),
        "circle": config(lambda: "a: &a {<<: *a}", "this alias stands for a value that holds it; write"),
    },
    "length of a name": {
        **{name: of_format(write, ["a", LONG_NAME], LONG) for name, write in FORMATS.items()},
        "of 10 MB": results(lambda: FORMATS["result file"](["x" * 10**7]), LONG),
        "metric": results(lambda: f"name,metric,value\na,{LONG_NAME},1\n", LONG),
        "series": Oversized("pawl detect a.csv", lambda: {"a.csv": f"{LONG_NAME},0,1\n"}, f"a.csv:1: {LONG}"),
        "suite": suite(f"benchmarks: [{{name: a, params: {{p: {LONG_NAME}}}}}]", LONG),
        "listing": listing(lambda: with_grids([[LONG_NAME]]), f"worker: the benchmark 'a': {LONG}"),
    },
    "all names together": {
        "listing": listing(lambda: with_grids([["x" * 60_000], numbers(10_000)]), f"worker: .*{LONG_IN_ALL}"),
        "Catch2": results(
            lambda: FORMATS["Catch2"](range(10_000)).replace('name="t"', f'name="{"x" * 60_000}"'),
            LONG_IN_ALL,
        ),
    },
    "cases": {
        **{name: of_format(write, range(CASES), MANY) for name, write in FORMATS.items()},
        "CSV": of_format(FORMATS["CSV"], range(CASES), f"200002: {MANY}"),
        "series": Oversized(
            "pawl detect a.csv", lambda: {"a.csv": each("sNAME,0,1\n", range(CASES))}, f"a.csv:200001: {MANY}"
        ),
        "suite's grid": suite(
            f"benchmarks: [{{name: a, params: {{p: &v {numbers(1000)}, q: *v, r: *v, s: *v, t: *v}}}}]",
            MANY,
        ),
        "suite's entries": suite(
            f"benchmarks: [&e {{name: a, params: {{p: &v {numbers(50)}, q: *v, r: *v}}}}, *e]", MANY
        ),
        "listing's grid": listing(
            lambda: with_grids([numbers(10)] * 400), f"worker: the benchmark 'a': {MANY}"
        ),
        "listing's grids": listing(lambda: with_grids(*[[numbers(300)] * 2] * 3), f"worker: .*{MANY}"),
    },
    "cases of a model file": {
        "shapes": Oversized("pawl list m.yml", lambda: {"m.yml": MODEL}, f"m.yml:1: .*{MANY_MODELS}"),
        "recipes": Oversized(
            "pawl list m.yml",
            lambda: {
                "m.yml": f"quantization_config_recipe_names: {listed('int8dqNAME', range(1000))}\n"
                f"sparsity_config_recipe_names: {listed('semiNAME', range(1000))}\n{MODEL}"
            },
            rf"m.yml:\d+: .*{MANY_MODELS}",
        ),
    },
}
