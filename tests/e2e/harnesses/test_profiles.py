"""Traces, memory timelines and the time per operator, from each kind of worker."""

import json
import sys

import pytest
from profile_support import only, operators, picture_texts, slices, timeline, trace_events
from python_support import TORCH_ENVIRONMENT, needs_torch, run_cases, use_python, value, write
from support import BUILD, PAIRED_WORKER, data, row_of

BOTH = ["--profile", "--profile-memory"]
AWKWARD = '<b>&"@all | ]]> \uffff'

# Speaks the protocol itself, and answers `profile` with the content of reply.json.
SCRIPTED_WORKER = f"""#!{sys.executable}
import json, os
channel = os.fdopen(int(os.environ["PAWL_WORKER_FD"]), "r+b", buffering=0)
while (request := json.loads(channel.readline()))["request"] != "quit":
    reply = {{"pawl": 1, "benchmarks": [{{"name": "work"}}], "ns": 10**7}}
    if request["request"] == "profile":
        reply = json.load(open("reply.json"))
    channel.write(json.dumps(reply).encode() + b"\\n")
"""

PYTHON_WORKER = """import threading, time, pawl

def helper():
    with pawl.span("helper"):
        time.sleep(0.001)

@pawl.benchmark
def work(state):
    def prepare():
        with pawl.span("unmeasured"):
            pass

    def iteration():
        with pawl.span("outer", "4x4"):
            pawl.report_allocated(4096)
            with pawl.span("inner"):
                time.sleep(0.002)
            pawl.report_allocated(1024)
        if pawl.is_profiling():
            thread = threading.Thread(target=helper)
            thread.start()
            thread.join()

    state.time_operators()
    state.measure(iteration, prepare=prepare)

@pawl.benchmark
def shy(state):
    state.measure(lambda: 1 / (not pawl.is_profiling()))
"""

TORCH_WORKER = """import torch, pawl.torch

@pawl.torch.benchmark
def model(state):
    layers = torch.nn.Sequential(torch.nn.Linear(64, 256), torch.nn.GELU())
    layers.register_forward_hook(lambda *_: mark())
    pawl.torch.measure(state, layers, torch.randn(32, 64))

def mark():
    with pawl.span("hook"):
        pass
"""


def span(name, start, end, **others):
    return {"name": name, "start": start, "end": end, **others}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / ".pawl" / "profiles"


@pytest.fixture
def scripted(tmp_path):
    def answer(reply):
        write(tmp_path, {"worker": SCRIPTED_WORKER, "pawl.yml": "benchmarks: [{worker: worker}]"})
        (tmp_path / "worker").chmod(0o755)
        (tmp_path / "reply.json").write_text(json.dumps(reply))

    return answer


@pytest.fixture
def two_commits(repository):
    """The operator `varies` takes 20 us on main and 400 us on topic, and `steady` 100 us on both."""
    config = f"build: cp '{PAIRED_WORKER}' worker\nbenchmarks: [{{worker: worker, max_time: 20ms}}]\n"
    repository.commit({"pawl.yml": config, "cost.txt": 20, ".gitignore": "worker\n"})
    repository.branch("topic")
    repository.commit({"cost.txt": 400})
    return repository


def assert_varies_is_blamed(row):
    varies, *others = row["functions"]
    assert varies["name"] == "varies"
    (steady,) = (each for each in others if each["name"] == "steady")
    assert varies["base"] / steady["base"] < 0.5
    assert varies["head"] / steady["head"] > 2


def test_an_operator_has_its_median_share_of_the_time(pawl, scripted, folder):
    starts = [1000, 2000, 3000]
    spans = [span("prepared", 0, 900)]
    for start, inner in zip(starts, [500, 100, 200], strict=True):
        spans += [
            span("inner", start + 100, start + 100 + inner),
            span(AWKWARD, start, start + 700, details="2x2"),
            span("late", start + 650, start + 750),
            span("inner", start, start + 50, thread=3),
        ]
    levels = [(0, 1000), (1150, 5000), (1620, 3000), (1800, 1000)]
    scripted(
        {
            "iterations": [{"start": start, "end": start + 900} for start in starts],
            "spans": spans,
            "allocated": [{"time": time, "bytes": size} for time, size in levels],
        }
    )
    case = run_cases(pawl, *BOTH)["work"]
    of_900 = {AWKWARD: 450, "inner": 250, "(outside operators)": 200, "late": 50}
    assert operators(case) == pytest.approx({name: 10**7 * part / 900 for name, part in of_900.items()})

    events = trace_events(only(folder / "profiler", "work_*_profile.json"))
    first = slices(events, AWKWARD)[0]
    assert (first["ts"], first["dur"], first["args"]) == (1, 0.7, {"details": "2x2"})
    assert [each["args"]["bytes"] for each in events if each["ph"] == "C"] == [1000, 5000, 3000, 1000]
    memory = timeline(folder)
    assert memory["peak_bytes"] == 5000
    changes = [(each["change"], each.get("operator")) for each in memory["events"]]
    assert changes == [(0, "prepared"), (4000, "inner"), (-2000, AWKWARD), (-2000, None)]
    texts = picture_texts(folder)
    assert AWKWARD.replace("\uffff", "\ufffd") in texts
    assert any(text.startswith("Peak 4.88 KiB in inner") for text in texts)


def test_the_cheapest_of_many_operators_are_summed(pawl, scripted):
    spans = [span(f"op{i}", 1000 * i, 1001 * i) for i in range(1, 151)]
    scripted({"iterations": [{"start": 0, "end": 10**6}], "spans": spans})
    times = operators(run_cases(pawl, "--profile")["work"])
    assert (len(times), sum(times.values())) == (100, 10**7)
    assert times["(other operators)"] == 10 * sum(range(1, 53))


@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        ({"unsupported": "profile"}, "its worker cannot profile"),
        ({"iterations": []}, "no iterations"),
        ({"iterations": [{"start": 5, "end": 1}]}, "ends before it starts"),
        ({"iterations": [{"start": 0, "end": 1e300}]}, "expected a number"),
        ({"iterations": [{"start": 0, "end": 1}]}, "report_allocated"),
    ],
)
def test_a_missing_profile_is_a_warning_and_leaves_no_stale_file(pawl, scripted, folder, reply, warning):
    scripted({"iterations": [{"start": 0, "end": 1}], "allocated": [{"time": 0, "bytes": 0}]})
    run_cases(pawl, "--profile-memory")
    assert timeline(folder)["peak_bytes"] == 0
    scripted(reply)
    done = pawl("run", "--no-store", "--max-time", "20ms", "--format", "json", "--profile-memory")
    assert value(data(done)["results"][0], "time") == 10**7
    (line,) = (line for line in done.stderr.splitlines() if line.startswith("warning: work has no"))
    assert warning in line
    assert not list(folder.rglob("work*"))


def test_a_worker_is_not_profiled_unless_it_or_a_flag_asks(pawl, scripted, tmp_path):
    scripted({})
    (tmp_path / "reply.json").unlink()
    assert run_cases(pawl)["work"]["status"] == "ok"
    assert "while it was profiled" in run_cases(pawl, "--profile", status=1)["work"]["reason"]


def test_a_folder_that_cannot_be_used_is_refused_at_once(pawl, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot make the folder" in pawl("run", "--profile", "--profile-dir", "file/x", status=2).stderr
    assert "--profile or" in pawl("run", "--profile-dir", "x", status=2).stderr


def test_python_spans(pawl, environment, tmp_path):
    use_python(environment)
    write(tmp_path, {"bench.py": PYTHON_WORKER, "pawl.yml": "benchmarks: [{worker: bench.py}]"})
    times = operators(run_cases(pawl, "work")["work"])
    assert times.keys() == {"outer", "inner", "helper", "(outside operators)"}
    assert times["inner"] > 2 * times["outer"]

    done = pawl("run", "--no-store", "--max-time", "20ms", *BOTH, "--profile-dir", "my profiles")
    assert "warning: shy has no profile: ZeroDivisionError" in done.stderr
    folder = tmp_path / "my profiles"
    events = trace_events(only(folder / "profiler", "*.json"))
    assert [len(slices(events, name)) for name in ("iteration", "outer", "unmeasured")] == [3, 3, 3]
    assert slices(events, "helper")[0]["tid"] != slices(events, "outer")[0]["tid"]
    assert [each["bytes"] for each in timeline(folder)["events"]] == [4096, 1024] * 3


@pytest.mark.skipif(not (BUILD / "bin/pawl-benchmarks").exists(), reason="needs the native benchmarks")
@pytest.mark.parametrize("mode", ["eager", "compiled"])
def test_the_runtime_reports_its_operators_and_buffers(pawl, folder, mode):
    params = {"model": "ln_linear_relu", "recipe": "baseline", "shape": "8x64x128", "mode": mode}
    flags = [f"--param={key}={text}" for key, text in params.items()]
    (case,) = run_cases(pawl, "model_inference", *flags, "--param=sparsity=none", *BOTH).values()
    times = operators(case)
    assert any("relu" in name for name in times)
    assert any("norm" in name for name in times)

    events = trace_events(only(folder / "profiler", "*.json"))
    (relu,) = (name for name in times if "relu" in name)
    assert [each["args"]["details"] for each in slices(events, relu)] == ["[8, 128] -> [8, 128]"] * 3
    memory = timeline(folder)
    assert min(each["bytes"] for each in memory["events"]) >= value(case, "weight_bytes")
    allocations = [each["change"] for each in memory["events"] if each.get("operator") == relu]
    assert sum(allocations) == (3 * 8 * 128 * 2 if mode == "eager" else 0)


def test_a_counted_case_keeps_callgrinds_profile(pawl, two_commits, folder):
    pawl("run", "counts", "--no-store", "--measure", "instructions", "--profile")
    assert "events: Ir" in only(folder, "callgrind.out.counts.*").read_text()


def test_stored_commits_show_their_operators_side_by_side(pawl, two_commits, outside):
    for branch in ("main", "topic"):
        two_commits.switch(branch)
        pawl("run", "stages")
    verdict = pawl("compare", "main", "topic", "--format", "json", status=None)
    assert_varies_is_blamed(row_of(data(verdict), "time"))

    lines = [line.split() for line in pawl("compare", "main", "topic", status=None).stdout.splitlines()]
    assert lines[lines.index(["operator", "base", "head", "move", "change"]) + 1][0] == "varies"
    (outside / "verdict.json").write_text(verdict.stdout)
    comment = pawl("comment", outside / "verdict.json", "--pr", "1", "--dry-run", status=None).stdout
    assert "| `varies` | " in comment.partition("The time per operator of `stages`")[2]


def test_paired_rounds_time_the_operators_and_each_side_keeps_its_trace(pawl, two_commits, folder):
    verdict = data(pawl("ab", "main", "topic", "stages", "--profile", "--format", "json", status=1))
    row = row_of(verdict, "time")
    assert row["evidence"] == "paired"
    assert_varies_is_blamed(row)
    base, head = (slices(trace_events(only(folder / side, "*.json")), "varies") for side in ("base", "head"))
    assert min(each["dur"] for each in base) < 400 <= min(each["dur"] for each in head)


def test_an_unchanged_time_still_shows_what_moved_inside_it(pawl, tmp_path):
    def results(name, unit, scale, times):
        parts = [{"name": key, "cost": time * scale} for key, time in times.items()]
        metric = {"unit": unit, "value": sum(times.values()) * scale, "functions": parts}
        case = {"name": "model", "metrics": {"time": metric}}
        (tmp_path / name).write_text(json.dumps({"pawl": 1, "results": [case]}))
        return name

    same = {f"op{i:02}": 1 for i in range(12)}
    base = results("base.json", "ms", 1, {"linear": 4, "add": 3, **same})
    head = results("head.json", "us", 1000, {"linear": 5, "@fused": 2, **same})
    lines = [" ".join(line.split()) for line in pawl("compare", base, head).stdout.splitlines()]
    table = lines[lines.index("operator base head move change") + 1 :]
    assert table[:3] == [
        "add 3.00 ms -3.00 ms gone",
        "@fused 2.00 ms +2.00 ms new",
        "linear 4.00 ms 5.00 ms +1.00 ms +25.0%",
    ]
    assert table[8].startswith("(7 more) 7.00 ms 7.00 ms")
    assert "| `@fused` |" in pawl("compare", base, head, "--format", "markdown").stdout
    assert "linear 4000 → 5000" in pawl("compare", base, head, "--format", "csv").stdout

    without = results("old.json", "ms", 19, {"all": 1})
    (tmp_path / without).write_text((tmp_path / without).read_text().replace("functions", "notes"))
    assert "functions" not in row_of(data(pawl("compare", without, head, "--format", "json")), "time")


@needs_torch
def test_pytorchs_profiler_serves_a_torch_case(pawl, environment, tmp_path, folder):
    use_python(environment, TORCH_ENVIRONMENT / "bin")
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    write(tmp_path, {"bench.py": TORCH_WORKER, "pawl.yml": "benchmarks: [{worker: bench.py}]"})
    case = run_cases(pawl, *BOTH)["model"]
    assert {"aten::addmm", "aten::gelu", "hook"} <= operators(case).keys()

    events = trace_events(only(folder / "profiler", "*.json"))
    assert [each["args"]["Input Dims"][0] for each in slices(events, "aten::gelu")] == [[32, 256]] * 3
    memory = timeline(folder)
    assert memory["events"][0]["bytes"] == 4 * (256 * 64 + 256 + 32 * 64)
    assert memory["peak_bytes"] == value(case, "peak_memory")
    assert any(" in aten::" in text for text in picture_texts(folder))
