"""`{filter}`: a paired run repeats only the open cases of a command."""

import json
import shutil
import subprocess
import sys

import pytest
from support import data

HOSTILE = 'it\'s $(touch pwned) `touch pwned` "é" [a|b]*'

# The second case is by turns 10% slower and faster at the head, until its 7th run.
TOOL = """import json, os, re, sys
log = os.path.join(os.environ["SHARED_FOLDER"], open("side.txt").read())
turn = len(open(log).readlines()) if os.path.exists(log) else 0
wobble = 1.1 ** (turn % 2 * 2 - 1) if log.endswith("head") and turn < 7 else 1
times = {"steady": 5, sys.argv[2]: 5 * wobble}
names = [name for name in times if re.search(sys.argv[1], os.environ.get("PREFIX", "") + name)]
print(json.dumps(names), file=open(log, "a"))
cases = [{"name": n, "metrics": {"time": {"unit": "us", "value": times[n]}}} for n in names]
print(json.dumps({"pawl": 1, "results": cases}))
"""

GOOGLE = """#include <benchmark/benchmark.h>
template <typename A, typename B> void BM_Pair(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(1);
}
BENCHMARK_TEMPLATE(BM_Pair, int, char*)->ArgNames({"n", "m"})->Args({8, 2})->Args({8, 20})->UseManualTime();
BENCHMARK_TEMPLATE(BM_Pair, int, int)->Arg(8)->Arg(80)->Iterations(99)->UseManualTime();
BENCHMARK_MAIN();
"""

GO = """package speed
import "testing"
func BenchmarkSort(b *testing.B) {
\tfor _, name := range []string{"n=8/m=2", "n=8/m=20", "plain", "plainer"} {
\t\tb.Run(name, func(b *testing.B) { b.ReportMetric(5, "ns/op") })
\t}
}
func BenchmarkSortAgain(b *testing.B) { b.ReportMetric(5, "ns/op") }
"""


def pair(pawl, repository, command, *globs, files=None, budget="500ms", **options):
    config = {"case_budget": budget, "benchmarks": [{"name": "tool", "command": command}]}
    repository.commit({"pawl.yml": json.dumps(config), "side.txt": "base", **(files or {})})
    repository.branch("topic")
    repository.commit({"side.txt": "head"})
    return data(pawl("ab", "main", "topic", *globs, "--format", "json", status=None, **options))["rows"]


def pair_tool(pawl, repository, outside, **variables):
    command = f'{sys.executable} -IS tool.txt {{filter}} "$NAME"'
    env = {"SHARED_FOLDER": str(outside), "NAME": HOSTILE, **variables}
    rows = pair(pawl, repository, command, files={"tool.txt": TOOL}, budget="1h", env=env)
    verdicts = {row["name"]: (row["verdict"], row["evidence"]) for row in rows}
    assert verdicts == {"steady": ("unchanged", "paired"), HOSTILE: ("unchanged", "paired")}
    return [json.loads(line) for line in (outside / "head").read_text().splitlines()]


def test_a_settled_case_is_not_repeated_and_keeps_its_verdict(pawl, repository, outside, tmp_path_factory):
    asked = pair_tool(pawl, repository, outside)
    # One plain run and the first ten rounds have both. A run that turns do not suit is made again whole.
    narrowed = asked.index([HOSTILE])
    assert narrowed >= 11
    assert asked == [["steady", HOSTILE]] * narrowed + [[HOSTILE]] * (len(asked) - narrowed)
    assert not list(tmp_path_factory.getbasetemp().glob("cache*/pawl/*/*/pwned"))


def test_a_tool_with_other_names_is_asked_for_everything(pawl, repository, outside):
    asked = pair_tool(pawl, repository, outside, PREFIX="suite.")
    # It is asked in vain for one round, which may be tried in turns and then whole.
    assert asked.count([]) <= 2
    assert all(names in ([], ["steady", HOSTILE]) for names in asked)


def check_only_these_repeat(pawl, repository, outside, command, globs, marker, expected):
    """The last invocation is a paired one, and its output names `expected` cases."""
    last = outside / "last"
    rows = pair(pawl, repository, f"cat side.txt >&2; {command} | tee {last}", *globs)
    timings = [row for row in rows if row["metric"] == "time"]
    assert [row["evidence"] for row in timings] == ["paired"] * len(globs)
    assert not [row for row in rows if row["verdict"] in ("missing", "new", "failed")]
    ran = [line for line in last.read_text().splitlines() if marker in line]
    assert ran
    assert all(any(name in line for name in expected) for line in ran), ran


def test_google_benchmark_takes_the_filter(pawl, repository, outside):
    (outside / "a.cpp").write_text(GOOGLE)
    subprocess.run(["c++", "a.cpp", "-lbenchmark", "-pthread"], cwd=outside, check=True)
    command = f"{outside}/a.out --benchmark_format=json --benchmark_filter='{{filter}}'"
    globs = ["*[m=2,n=8,*", "*int>/8[*"]
    check_only_these_repeat(pawl, repository, outside, command, globs, '"run_name"', ["/n:8/m:2/", ">/8/"])


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_go_takes_the_filter(pawl, repository, outside):
    (outside / "go.mod").write_text("module speed\n")
    (outside / "speed_test.go").write_text(GO)
    subprocess.run(["go", "test", "-c", "-vet=off", "-o", "speed"], cwd=outside, check=True)
    command = f"{outside}/speed -test.cpu 2 -test.benchtime 1x -test.bench {{filter}}"
    globs = ["BenchmarkSort[m=2,n=8*", "BenchmarkSort/plain"]
    check_only_these_repeat(pawl, repository, outside, command, globs, "ns/op", ["/n=8/m=2-2", "/plain-2"])
