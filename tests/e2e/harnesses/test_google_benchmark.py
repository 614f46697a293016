"""An unchanged Google Benchmark program, in the distribution's version and the current one."""

import subprocess

import pytest
from harness_support import CURRENT_GOOGLE, config_of, run, statuses
from support import data
from tool_output import values_of

SOURCE = """#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstdlib>
[[gnu::noinline]] void spin(long steps) { for (; steps > 0; --steps) asm volatile(""); }
void work(benchmark::State& state) {
  spin(1000000);
  for (auto _ : state) spin(state.range(0));
  state.SetBytesProcessed(state.iterations() * 64);
  state.counters["rows"] = 7;
}
BENCHMARK(work)->ArgName("n")->Arg(10000)->Arg(20000)->Unit(benchmark::kMicrosecond);
BENCHMARK(work)->Name("fixed")->Arg(10000)->Iterations(7)->Repetitions(2);
BENCHMARK(work)->Name("threaded")->Arg(10000)->Threads(2)->UseRealTime();
template <typename A, typename B> void odd(benchmark::State& state) { for (auto _ : state) spin(10); }
BENCHMARK_TEMPLATE(odd, char*, int(*)[2]);
void pauses(benchmark::State& state) {
  for (auto _ : state) { state.PauseTiming(); spin(100000); state.ResumeTiming(); spin(10000); }
}
BENCHMARK(pauses);
void manual(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(0.002); }
BENCHMARK(manual)->UseManualTime();
struct Table : benchmark::Fixture { void SetUp(const benchmark::State&) override { spin(500000); } };
BENCHMARK_F(Table, find)(benchmark::State& state) { for (auto _ : state) spin(10000); }
void refuses(benchmark::State& state) { state.SkipWithError("no such file"); }
BENCHMARK(refuses);
void crashes(benchmark::State&) { std::abort(); }
BENCHMARK(crashes);
int main(int count, char** words) {
  std::puts("loading the tables");
  benchmark::Initialize(&count, words);
  benchmark::RunSpecifiedBenchmarks();
}
"""
LIBRARIES = {
    "shared": ["-lbenchmark"],
    "current": [
        f"-I{CURRENT_GOOGLE}/include",
        f"-L{CURRENT_GOOGLE}/lib",
        f"-Wl,-rpath,{CURRENT_GOOGLE}/lib",
        "-lbenchmark",
    ],
}


@pytest.fixture(scope="module", params=LIBRARIES)
def program(request, tmp_path_factory):
    if request.param == "current" and not CURRENT_GOOGLE.exists():
        pytest.skip("needs the Google Benchmark that ./dev test installs with micromamba")
    folder = tmp_path_factory.mktemp("google")
    (folder / "a.cpp").write_text(SOURCE)
    subprocess.run(["c++", "-O1", "a.cpp", "-pthread", *LIBRARIES[request.param]], cwd=folder, check=True)
    return folder / "a.out"


@pytest.fixture(autouse=True)
def _project(tmp_path, program):
    (tmp_path / "pawl.yml").write_text(config_of({"google_benchmark": str(program)}))


def test_cases_have_the_identity_and_the_metrics_of_its_own_result_file(pawl, files, program, tmp_path):
    flags = ["--benchmark_filter=-crashes", "--benchmark_min_time=0.001", "--benchmark_out=own.json"]
    subprocess.run([program, *flags], cwd=tmp_path, check=True, capture_output=True)
    own = files.cases((tmp_path / "own.json").read_text())
    cases = run(pawl, status=1)
    assert statuses(cases) == statuses(own) | {"crashes": "failed"}
    assert all(cases[name]["metrics"].keys() == own[name]["metrics"].keys() for name in own)
    assert "no such file" in cases["refuses"]["reason"]
    assert "SIGABRT" in cases["crashes"]["reason"]
    assert values_of(cases["work[n=10000]"])["rows"] == 7
    assert values_of(cases["manual[timer=manual_time]"])["time"] == pytest.approx(2e6)


def test_a_glob_selects_cases_and_shards_divide_them(pawl):
    assert list(run(pawl, "work[n=2*")) == ["work[n=20000]"]
    shards = [list(run(pawl, "work", "pauses", "odd*", "--shard", f"{shard}/2")) for shard in (1, 2)]
    assert all(shards)
    assert sorted(shards[0] + shards[1]) == [
        "odd<char*, int(*)[2]>",
        "pauses",
        "work[n=10000]",
        "work[n=20000]",
    ]


def test_a_count_is_of_one_iteration_without_the_set_up(pawl):
    cases = run(pawl, "work", "fixed*", "pauses", "Table*", "threaded*", "--measure", "instructions")
    assert statuses(cases).pop("threaded/10000[threads=2,timer=real_time]") == "skipped"
    counts = {name: values_of(case)["instructions"] for name, case in cases.items() if case["metrics"]}
    loop = counts.pop("work[n=20000]") - counts["work[n=10000]"]
    assert loop in (20000, 30000, 40000)
    assert counts == pytest.approx(
        dict.fromkeys(["work[n=10000]", "fixed/10000", "pauses", "Table/find"], loop), rel=0.01
    )


def test_a_series_that_its_result_file_began_goes_on(pawl, repository, program, outside):
    flags = ["--benchmark_filter=manual", "--benchmark_min_time=0.01", f"--benchmark_out={outside}/own.json"]
    subprocess.run([program, *flags], check=True, capture_output=True)
    pawl("run", "manual*", "--no-store", "--out", outside / "new.json")
    rows = data(pawl("compare", outside / "own.json", outside / "new.json", "--format", "json", status=None))
    (row,) = (row for row in rows["rows"] if row["metric"] == "time")
    assert row["change"] == pytest.approx(0, abs=1e-9)
