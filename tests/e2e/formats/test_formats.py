"""Each tool's format, with the traps that are its own."""

import json
import struct

import pytest
from support import data
from tool_output import (
    CALLGRIND_HEADER,
    callgrind_part,
    cases_in,
    catch2,
    catch2_benchmark,
    catch2_test,
    custom,
    google,
    google_row,
    history,
    history_entry,
    hud_record,
    jmh_row,
    nvbench,
    nvbench_state,
    pytest_benchmark,
    summary,
    values_of,
)


def aggregate(name, statistic, time, **more):
    return google_row(name, time, run_type="aggregate", aggregate_name=statistic, **more) | {
        "name": f"{name}_{statistic}"
    }


def test_google_repetitions_are_samples_and_aggregates_are_not(files):
    name = "Fill/4/n:8/min_time:0.100/repeats:3/real_time/threads:2"
    rows = [
        google_row(name, time, "us", cpu_time=4, bytes_per_second=9, hits=time, label="x", repetitions=3)
        | {"repetition_index": index}
        for index, time in enumerate((10, 90, 20))
    ]
    fit = {"name": "Fill_BigO", "run_name": "Fill", "run_type": "aggregate", "aggregate_name": "BigO"}
    run = files.export(google(*rows, aggregate(name, "mean", 40), aggregate(name, "cv", float("nan")), fit))
    (case,) = run["results"]
    assert (case["name"], case["params"]) == ("Fill/4", {"n": "8", "threads": "2", "timer": "real_time"})
    assert case["metrics"]["time"] == {"unit": "us", "better": "lower", "value": 20, "samples": [10, 90, 20]}
    assert values_of(case) == {"time": 20, "cpu_time": 4, "bandwidth": 9, "hits": 20}
    assert run["run"]["time"] == "2026-03-01T09:00:00Z"
    assert files.stderr == ""


def test_google_aggregates_alone_and_old_files(files):
    only = google(aggregate("A", "mean", 5), aggregate("A", "median", 4), aggregate("B", "mean", 7))
    assert files.values(only) == {"A": 4, "B": 7}
    assert "samples" not in files.cases(only)["A"]["metrics"]["time"]
    times = [("A", 1), ("A", 3), ("A_mean", 2), ("A_stddev", 9), ("Rolling_mean", 5)]
    old = google(*({"name": name, "real_time": time} for name, time in times))
    assert files.values(old) == {"A": 2, "Rolling_mean": 5}


def test_google_registrations_with_one_name_stay_apart_in_any_order(files):
    rows = [
        google_row("A", 1, family_index=3),
        google_row("A", 2, family_index=4),
        google_row("B/iterations:5", 3, family_index=5),
        google_row("B", 4, family_index=6),
    ]
    expected = {"A": 1, "A[occurrence=2]": 2, "B[iterations=5]": 3, "B": 4}
    assert files.values(google(*rows)) == files.values(google(*rows[::-1])) == expected
    assert "several cases are named A," in files.stderr
    unindexed = [google_row("A", time, repetitions=1, repetition_index=0) for time in (1, 2)]
    assert files.values(google(*unindexed)) == {"A": 1, "A[occurrence=2]": 2}


def test_google_rates_and_cpu_time_stand_beside_the_time(files):
    def at(speed):
        rates = {"items_per_second": speed, "bytes_per_second": speed, "GFLOPS": speed}
        return google(google_row("A", 100 / speed, cpu_time=90 / speed, **rates))

    (row,) = files.compare(at(1), at(2))["rows"]
    assert (row["metric"], row["verdict"]) == ("time", "improved")


def test_google_counters_in_two_units_of_flops_stay_apart(files):
    (case,) = files.cases(google(google_row("A", 1, GFLOPS=2, TFLOPS=0.005))).values()
    assert {"GFLOPS": 2, "TFLOPS": 0.005}.items() <= values_of(case).items()
    assert "flops" not in values_of(case)
    assert files.values(google(google_row("A", 1, GFLOPS=2)), "flops") == {"A": 2}


def test_go_results_under_the_same_settings_are_repetitions(files):
    lines = ["goos: linux", "size: s", "BenchmarkA 1 1 ns/op", "size: l", "BenchmarkA 1 9 ns/op"]
    text = "\n".join([*lines, "size: s", "BenchmarkA 1 3 ns/op", ""])
    assert files.values(text) == {"BenchmarkA[size=s]": 2, "BenchmarkA[size=l]": 9}


def test_nvbench(files):
    more = [
        summary("nv/cold/time/gpu/median", 0.25),
        summary("nv/cold/time/cpu/mean", 0.75),
        summary("nv/cold/time/gpu/stdev/relative", "inf", "percentage"),
        summary("nv/cold/walltime", 9),
        summary("nv/batch/time/gpu/mean", 0.125),
        summary("nv/cold/bw/global/bytes_per_second", 800, "byte_rate"),
        summary("nv/cold/bw/global/utilization", 0.5, "percentage"),
        summary("scratch", 64, "bytes"),
    ]
    skipped = nvbench_state(0, N="1") | {"summaries": None, "is_skipped": True, "skip_reason": "too small"}
    thrown = skipped | {"axis_values": None, "skip_reason": "Unexpected error: out of memory"}
    on_cpu = {"device": None, "summaries": [summary("nv/cpu_only/time/cpu/mean", 2)]}
    cases = files.cases(nvbench(nvbench_state(0.5, more=more, N="64"), skipped, thrown, on_cpu))
    assert values_of(cases["scan[N=64,gpu=Big GPU]"]) == {
        "time": 0.25,
        "cpu_time": 0.75,
        "batch_time": 0.125,
        "bandwidth": 800,
        "bandwidth_share": 50,
        "scratch": 64,
    }
    assert cases["scan[N=1,gpu=Big GPU]"]["status"] == "skipped"
    assert cases["scan[gpu=Big GPU]"]["status"] == "failed"
    assert values_of(cases["scan"]) == {"time": 2}


def test_nvbench_samples_come_only_from_below_the_file(files, tmp_path, outside):
    def samples(name):
        fields = [{"name": "filename", "value": str(name)}, {"name": "size", "value": "2"}]
        state = nvbench_state(1, more=[{"tag": "nv/json/bin", "hint": "file/sample_times", "data": fields}])
        return files.export(nvbench(state))["results"][0]["metrics"]["time"].get("samples")

    (tmp_path / "input-bin").mkdir()
    for folder in (tmp_path / "input-bin", outside):
        (folder / "0.bin").write_bytes(struct.pack("<2f", 0.5, 1.5))
    assert samples("input-bin/0.bin") == samples("/elsewhere/input-bin/0.bin") == [0.5, 1.5]
    assert samples(outside / "0.bin") is None
    assert "are left out" in files.stderr


def test_pytest_benchmark(files):
    def row(name, params=None, **stats):
        return {"fullname": name, "params": params, "stats": {"median": 2, "mean": 3, "rounds": 3, **stats}}

    text = pytest_benchmark(
        row("a.py::test_x[8-fast]", {"n": 8, "mode": "fast"}, data=[1, 2, 6]),
        row("b.py::test_x[8-fast]", {"n": 8, "mode": "fast"}, data=[1, "... cut"]),
        row("a.py::test_y[tree0]", {"tree": "UNSERIALIZABLE[<Tree at 0x7f00>]"}),
        commit_info={"id": "c" * 40, "dirty": False, "branch": "(detached head)"},
    )
    run = files.export(text)
    times = {name: case["metrics"]["time"] for name, case in cases_in(run).items()}
    time = {"unit": "s", "better": "lower", "value": 2}
    assert times == {
        "a.py::test_x[mode=fast,n=8]": time | {"samples": [1, 2, 6]},
        "b.py::test_x[mode=fast,n=8]": time,
        "a.py::test_y[id=tree0]": time,
    }
    assert run["run"] == {"commit": "c" * 40, "toolchain": {"python": "3.11.2"}}


def test_hyperfine(files):
    def row(command, median, codes=(0,), **parameters):
        row = {"command": command, "mean": 9, "median": median, "stddev": None, "exit_codes": codes}
        return row | {"parameters": parameters}

    rows = [row("zip", 1, level="1"), row("zip", 2, level="9"), row("bad", 1, [0, 3]), row("hit", 1, [None])]
    expected = {"zip[level=1]": 1, "zip[level=9]": 2, "bad": "failed", "hit": "failed"}
    assert files.values(json.dumps({"results": rows})) == expected
    every_version = "".join(json.dumps({"results": rows[:count]}) + "\n" for count in range(5))
    assert files.values(every_version) == expected


def test_jmh(files):
    secondary = {
        "·gc.alloc.rate.norm": {"score": 24, "scoreUnit": "B/op"},
        "gc.alloc.rate": {"score": 900, "scoreUnit": "MB/sec"},
        "get·p0.99": {"score": 70, "scoreUnit": "us/op"},
    }
    rows = [
        jmh_row("get", 5, "ops/ms", "thrpt", {"rawData": [[4, 5], [6]]}, params={"mode": "lru"}),
        jmh_row("get", 5, "us/op", "avgt", {"scorePercentiles": {"50.0": 4}}, secondaryMetrics=secondary),
        jmh_row("get", 3, "us/op", "sample", {"rawDataHistogram": [[[[1, 1], [2, 8], [70, 1]]]]}),
    ]
    rate, average, sampled = files.export(json.dumps(rows))["results"]
    assert rate["params"] == {"mode": "lru", "jmh_mode": "thrpt", "threads": "1"}
    assert rate["metrics"] == {
        "throughput": {"unit": "ops/ms", "better": "higher", "value": 5, "samples": [4, 5, 6]}
    }
    assert values_of(average) == {"time": 4, "gc.alloc.rate.norm": 24}
    assert sampled["metrics"]["time"] == {"unit": "us", "better": "lower", "value": 3, "samples": [2]}


def test_go_values_samples_and_units(files):
    text = (
        "Unit hits/op better=higher assume=exact\npkg: shop\nBenchmarkCart\n"
        "BenchmarkCart/big/items=8-4 \t100\t 30 ns/op\t 5.5 MB/s\t 16 B/op\t 0 allocs/op\t 3 hits/op\n"
        "BenchmarkCart/big/items=8-4 \tloading the cart\n 100\t 10 ns/op\nPASS\nok  \tshop\t1.2s\n"
    )
    case = files.cases(text)["BenchmarkCart/big[items=8,pkg=shop]"]
    expected = {"time": 20, "bandwidth": 5.5, "allocated_memory": 16, "allocations": 0, "hits/op": 3}
    assert values_of(case) == expected
    assert case["metrics"]["time"]["samples"] == [30, 10]
    assert (case["metrics"]["hits/op"]["better"], case["metrics"]["hits/op"]["exact"]) == ("higher", True)
    assert files.stderr == ""


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("A-4 B/size-8-4", "A B/size-8"),
        ("A B/size-8", "A B/size-8"),
        ("A A-2 A-4", "A[procs=1] A[procs=2] A[procs=4]"),
        ("A/x-4 A/x#01-4", "A/x A/x#01"),
    ],
)
def test_go_core_count_renames_nothing_and_merges_nothing(files, names, expected):
    text = "".join(f"Benchmark{name} 10 5 ns/op\n" for name in names.split())
    assert list(files.cases(text)) == ["Benchmark" + name for name in expected.split()]


def test_go_configurations_do_not_merge(files):
    text = "note: old\nBenchmarkA 1 9 ns/op\nnote: new\nBenchmarkA 1 5 ns/op\nBenchmarkB 1 2 ns/op\n"
    assert files.values(text) == {"BenchmarkA[note=old]": 9, "BenchmarkA[note=new]": 5, "BenchmarkB": 2}


def test_go_failures(files):
    cases = files.cases(
        "--- FAIL: BenchmarkA/x\n    a_test.go:9: wrong sum\n--- FAIL: BenchmarkA\npkg: one\n"
        "BenchmarkB-4 \t--- FAIL: BenchmarkB-4\n--- SKIP: BenchmarkC\nFAIL\nFAIL\tone\t0.1s\n"
        "pkg: two\nBenchmarkD-4 \tpanic: no\nexit status 2\nFAIL\ttwo\t0.1s\nFAIL\tthree [build failed]\n"
    )
    assert {name: case["status"] for name, case in cases.items()} == {
        "BenchmarkA/x[pkg=one]": "failed",
        "BenchmarkB[pkg=one]": "failed",
        "BenchmarkC[pkg=one]": "skipped",
        "BenchmarkD[pkg=two]": "failed",
        "three[pkg=three]": "failed",
    }
    assert "wrong sum" in cases["BenchmarkA/x[pkg=one]"]["reason"]
    (case,) = files.export("BenchmarkE-4 0 NaN ns/op 0 B/op\npanic: no\nFAIL\tfour\t0.1s\n")["results"]
    assert (case["status"], case["reason"], case["metrics"]) == ("failed", "panic: no", {})


def test_cargo(files):
    text = (
        "     Running benches/a.rs (target/release/deps/a-12ab)\nrunning 4 tests\n"
        "test copy   ... bench:   1,944.35 ns/iter (+/- 2.81) = 6,423 MB/s\n"
        "test slow   ... ignored, needs a disk\ntest broken ... FAILED\ntest plain ... ok\n"
        "test result: FAILED. 1 passed; 1 failed; 1 ignored; 1 measured\n"
        "     Running benches/b.rs (target/release/deps/b-34cd)\n"
        "test copy ... bench: 7 ns/iter (+/- 0)\n"
        "test parse (big)/10 ... \nWarning: Unable to complete 100 samples\nbench:   1200 ns/iter (+/- 3)\n"
    )
    assert files.values(text) == {
        "copy[target=benches/a.rs]": 1944.35,
        "slow": "skipped",
        "broken": "failed",
        "copy[target=benches/b.rs]": 7,
        "parse (big)/10": 1200,
    }
    assert files.values(text, "bandwidth")["copy[target=benches/a.rs]"] == 6423
    assert files.stderr == ""


def test_catch2(files):
    sections = "".join(
        f'<Section name="{name}">{catch2_benchmark("v&lt;int> &amp;", mean)}</Section>'
        for name, mean in (("small", "38.5"), ("large", "2.5e+06"))
    )
    tests = [
        catch2_test("Sort", sections),
        catch2_test("Made", catch2_benchmark("n", 1) + catch2_benchmark("n", 2)),
        catch2_test("Open", '<BenchmarkResults name="f"><failed message="x"/></BenchmarkResults>', "false"),
        catch2_test("Gpu", "<Skip>\n no device\n</Skip>"),
        catch2_test("No benchmark", ""),
    ]
    expected = {"Sort/small/v<int> &": 38.5, "Sort/large/v<int> &": 2.5e6, "Made/n": 1}
    expected |= {"Made/n[occurrence=2]": 2, "Open/f": "failed", "Gpu": "skipped"}
    assert files.values(catch2(*tests)) == expected
    version_2 = f'<Catch name="t"><Group name="t">{tests[0]}</Group></Catch>\n'
    assert files.values(version_2 + catch2(*tests[1:])) == expected
    wrong = catch2(catch2_test("Sum", catch2_benchmark("fast", 1) + "<Failure>off by one</Failure>", "false"))
    assert files.cases(wrong)["Sum/fast"]["reason"] == "its test failed: off by one"
    assert "input:5: the mean '1,5'" in files.refusal(catch2(catch2_test("A", catch2_benchmark("b", "1,5"))))


def test_each_part_of_a_callgrind_profile_is_a_case(files):
    parts = [("Client Request: parse", 70), ("Client Request: print", 30), ("Program termination", 0)]
    text = CALLGRIND_HEADER + "".join(callgrind_part(n, *part) for n, part in enumerate(parts, 1))
    cases = files.cases("==7== Callgrind\n" + text + "3 files written\n")
    assert {name: values_of(case) for name, case in cases.items()} == {
        "parse": {"instructions": 70, "Dr": 2, "Dw": 0},
        "print": {"instructions": 30, "Dr": 2, "Dw": 0},
    }
    assert cases["parse"]["metrics"]["instructions"]["functions"][0]["name"] == "work"
    whole = CALLGRIND_HEADER + callgrind_part(1, "Program termination", 9)
    assert files.values(whole, "instructions") == {"./tool --fast": 9}
    assert "cut short" in files.refusal(text[: text.index("totals: 30")])
    line = text.splitlines().index("3 30 2") + 1
    assert f"input:{line}: '3O'" in files.refusal(text.replace("3 30 2", "3 3O 2"))


def test_custom_rows_with_one_name_are_told_apart_by_their_units(files):
    rows = [("api", "12.5", "ms"), ("api", 3, "Megabytes"), ("api", 70, "req/s"), ("load", 5, "Percent")]
    for order in (rows, rows[::-1]):
        found = {name: values_of(case) for name, case in files.cases(custom(*order)).items()}
        assert found == {"api": {"time": 12.5, "Megabytes": 3, "req/s": 70}, "load": {"value": 5}}


def test_data_js_rows(files):
    go = [("BenchmarkA", 9, "ns/op\t 4.0 MB/s"), ("BenchmarkA - ns/op", 9, "ns/op")]
    runs = files.export(
        history(
            go=[history_entry("a", 3000, *go, ("BenchmarkA - MB/s", 4, "MB/s"), tool="go")],
            java=[history_entry("a", 2000, ("get", 5, "ops/s"), tool="jmh")],
            free=[history_entry("b", 1500, ("get", 5, "MB"), tool="customBiggerIsBetter")],
        )
    )
    assert [run["run"]["time"][17:] for run in runs] == ["01.500000Z", "02Z", "03Z"]
    assert [run["results"][0]["metrics"]["value"]["better"] for run in runs[:2]] == ["higher", "higher"]
    found = {name: values_of(case) for name, case in cases_in(runs[2]).items()}
    assert found == {"BenchmarkA[suite=go]": {"time": 9, "bandwidth": 4}}
    assert "private" not in json.dumps(runs)


def test_data_js_is_recorded_whole_under_its_own_commits(files, pawl, repository):
    first, second = repository.commit(), repository.commit()
    days = [(first, 1, 100), (second, 2, 150), (second, 3, 160)]
    text = history(
        rust=[history_entry(commit, day * 86_400_000, ("fib", ns, "ns/iter")) for commit, day, ns in days]
    )
    files.run("record", {"data.js": text}, "--commit", "HEAD")
    assert "each run keeps its own commit" in files.stderr
    assert "recorded 3 runs" in files.stderr
    assert "3 already stored" in pawl("record", "data.js").stderr
    assert data(pawl("export", first))["run"]["time"] == "1970-01-02T00:00:00Z"
    (row,) = data(pawl("compare", first, second, "--format", "json", status=1))["rows"]
    assert (row["base"], row["head"]) == (100, 160)


def test_bencher_metric_format(files):
    measures = {"Latency": {"value": 5, "lower_value": 1}, "File Size": {"value": 7}, "Hits": {"value": 0}}
    text = json.dumps({"results": measures, "benchmarks-bencher-ignore": {"build-time": {"value": 2}}})
    cases = files.cases(text)
    assert values_of(cases["results"]) == {"time": 5, "file-size": 7, "hits": 0}
    assert cases["benchmarks"]["metrics"] == {"time": {"unit": "s", "better": "lower", "value": 2}}
    assert "twice" in files.refusal(json.dumps({"a": measures | {"latency": {"value": 6}}}))


def test_hud_lines_of_other_producers(files):
    records = [
        hud_record("mm", "latency", [1, 2, 9], unit="us"),
        hud_record("mm", "Allocated Memory (MB)", [4]),
        hud_record("mm", "compile_time_instruction_count", [3086359081]),
        hud_record("net", "load(ms)", [5], method="forward"),
        hud_record("net", "load(ms)", [6], method="backward"),
    ]
    cases = files.cases(f"{json.dumps(records[0])}\n{json.dumps(records[1:4])}\n{json.dumps(records[4])}\n")
    assert cases == files.cases(json.dumps(records))
    assert {name: values_of(case) for name, case in cases.items()} == {
        "mm": {"time": 2, "Allocated Memory": 4, "compile_time_instruction_count": 3086359081},
        "net[method=forward]": {"load": 5},
        "net[method=backward]": {"load": 6},
    }
    assert cases["mm"]["metrics"]["Allocated Memory"]["unit"] == "MB"
    assert cases["mm"]["metrics"]["compile_time_instruction_count"]["exact"]
    cut = f"{json.dumps(records[0])}\n{json.dumps(records[1])[:20]}"
    assert "input:2" in files.refusal(cut)


OWN_RUN = {"commit": "d" * 40, "branch": "main", "time": "2026-03-01T09:00:00Z", "hardware": {"name": "box"}}


def test_pawls_hud_records_read_back(files):
    metrics = {
        "time": {"unit": "ms", "better": "lower", "value": 1e-7},
        "instructions": {"unit": "count", "value": 3086359081},
        "peak_memory": {"unit": "bytes", "value": 64, "exact": False},
        "error": {"unit": "ratio", "value": 1e-4, "bound": 0.01},
    }
    ids = [
        {"name": "mm[n=1]", "params": {}},
        {"name": "mm", "params": {"n": "1"}},
        {"name": "mm", "params": {"n": "1", "tag": "a,v3"}, "version": 2},
    ]
    run = OWN_RUN | {"project": "acme/x", "toolchain": {"compiler": "gcc 12"}, "pr": 4}
    text = json.dumps({"pawl": 1, "run": run, "results": [case | {"metrics": metrics} for case in ids]})
    assert files.export(files.run("export", {"own": text}, "--format", "hud")) == files.export(text)


def test_pawls_csv_reads_back(files):
    metrics = {"time": {"unit": "ms", "better": "lower", "value": 1.234}, "n": {"unit": "", "value": -2}}
    results = [
        {"name": "=mm", "params": {"shape": "1,2"}, "version": 3, "metrics": metrics},
        {"name": "gone", "status": "timeout", "reason": "it hung"},
    ]
    text = json.dumps({"pawl": 1, "run": OWN_RUN, "results": results})
    assert files.export(files.run("export", {"own": text}, "--format", "csv")) == files.export(text)


def test_operator_benchmark_csv(files):
    cases = files.cases(
        "Benchmarking Framework,Benchmarking Module Name,Case Name,tag,run_backward,Execution Time,"
        'Peak Memory (KB)\nPyTorch,pad,"pad_(2,2)_cpu",short,FALSE,2.459,0\n'
        "PyTorch,mm,mm_cuda_BACKWARD,long,True,57.5,128\n"
    )
    assert cases["pad_(2,2)_cpu"]["metrics"] == {"time": {"unit": "us", "better": "lower", "value": 2.459}}
    assert values_of(cases["mm_cuda_BACKWARD"]) == {"time": 57.5, "peak_memory": 128}


def test_expected_accuracy_csv(files):
    expected = "name,accuracy,graph_breaks\n\n\na,pass,0\nb,pass,4\nc,fail_to_run,0\nd,pass_due_to_skip,0\n"
    expected += "e,fail_to_run,0\n"
    measured = "dev,name,batch_size,accuracy,graph_breaks\ncpu,a,1,fail_accuracy,0\ncpu,b,1,pass,6\n"
    measured += "cpu,c,1,fail_to_run,0\ncpu,d,1,pass_due_to_skip,0\ncpu,e,1,OOM,0\n"
    rows = files.compare(expected, measured, status=1)["rows"]
    assert {row["name"]: row["verdict"] for row in rows} == {
        "a": "failed",
        "b": "regressed",
        "c": "broken_trunk",
        "d": "inconclusive",
        "e": "failed",
    }


@pytest.mark.parametrize(
    "text",
    [
        "name,value,unit\nsort,1234.5,ms\nsize,7,\n",
        "name,value,unit\nsize,7,\nsort,1234.5,ms\nTotal,1241.5,\n",
        'Nightly "results\n\nUNIT;Name;Value;Note\nms;sort;1.234,5;a, b\n;;;\n;size;7\nall done\n',
        'sep=|\nname|unit|value\nsort|ms|"1,234.5"\nsize||7',
        "name\tmetric\tvalue\tunit\nsort\tTime\t1234.5\tms\nsize\t\t7\t\n",
    ],
)
def test_plain_csv(files, text):
    assert {name: case["metrics"] for name, case in files.cases(text).items()} == {
        "sort": {"time": {"unit": "ms", "value": 1234.5}},
        "size": {"value": {"unit": "", "value": 7}},
    }


@pytest.mark.parametrize("rows", [1, 3])
def test_plain_csv_without_its_names_says_so(files, rows):
    assert "input:1: no column is headed 'name'" in files.refusal(
        "metric,unit,value\n" + "time,ms,1\n" * rows
    )


def test_plain_csv_repeats_a_name_only_as_numbered_samples(files):
    text = "name,value,unit,sample\na,1,ms,1\na,3000,us,2\n"
    assert files.cases(text)["a"]["metrics"]["time"] == {"unit": "ms", "value": 2, "samples": [1, 3]}
    assert "input:3: a duplicate" in files.refusal(text.replace("sample", "note"))
