"""The Python package: what a benchmark can say, how a worker is named, and installing it."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from python_support import run_cases, use_python, value, write
from support import BUILD, SOURCE, data

TOTAL = """import pawl

@pawl.benchmark(grid={"n": [1000, 2000]})
def total(state):
    values = list(range(state.integer("n")))
    state.measure(lambda: sum(value % 7 for value in values))
"""

ABILITIES = """import gc, os, signal, weakref
import pawl

pawl.add_toolchain("blas", "1.2")

@pawl.benchmark
def copy(state):
    state.bytes(1000)
    state.measure(lambda: bytes(1000))

@pawl.benchmark(
    grid=[{"way": ["fast", "plain"], "shape": [(2, 3)]}, pawl.Grid({"shape": "9x9"}, tags="long")],
    options={"way": "fast", "ratio": 0.5, "warm": True}, choices={"way": ["fast", "plain"]},
    baseline={"way": "plain"}, bandwidth_limit="copy", version=3)
def described(state):
    assert (state.shape("shape", 2), state.number("ratio"), state.flag("warm")) == ((2, 3), 0.5, True)
    state.bytes(10)
    state.flops(20)
    state.peak_memory(lambda: 4096)
    state.check(lambda: 0.25, 0.5)
    steps = []
    state.measure(lambda: steps.append("i"), prepare=lambda: steps.append("p"),
                  synchronize=lambda: steps.append("s"))
    state.metric("in_order", "".join(steps).endswith("psispsis"), higher_is_better=True, exact=True)

@pawl.benchmark
def garbage(state):
    class Cycle: pass
    gc.disable()
    cycle = Cycle()
    cycle.itself, alive = cycle, weakref.ref(cycle)
    del cycle
    seen = set()
    state.measure(lambda: seen.add(alive() is not None))
    state.metric("seen", True in seen)

async def waits(): pass

def swallows(state):
    try:
        state.skip("not today")
    except Exception:
        pass

FAULTS = {
    "raises": lambda state: state.measure(lambda: 1 / 0),
    "crashes": lambda state: (print("last words"), os.kill(os.getpid(), signal.SIGKILL)),
    "exits": lambda state: exit(0),
    "forgets": lambda state: None,
    "twice": lambda state: (state.measure(int), state.measure(int)),
    "late": lambda state: (state.measure(int), state.check(int, 1)),
    "result": lambda state: state.measure(sum([1])),
    "coroutine": lambda state: state.measure(waits),
    "unknown": lambda state: state.text("size"),
    "kind": lambda state: state.shape("fault", 2),
    "wrong": lambda state: (state.check(lambda: 2, 1), state.measure(int)),
    "nan": lambda state: (state.check(lambda: float("nan"), 1), state.measure(int)),
    "huge": lambda state: state.require_memory(2**60),
    "skips": swallows,
}

@pawl.benchmark(grid={"fault": FAULTS})
def faulty(state):
    FAULTS[state.text("fault")](state)
"""


@pytest.fixture(autouse=True)
def python(environment):
    use_python(environment)


def project(folder, files, worker="bench.py"):
    write(folder, {"pawl.yml": f"benchmarks:\n  - worker: {worker}\n", **files})


def test_a_benchmark_has_the_abilities_of_a_cpp_one(pawl, tmp_path):
    project(tmp_path, {"bench.py": ABILITIES})
    cases = run_cases(pawl, "described", "garbage")
    fast, plain = cases["described shape=2x3"], cases["described shape=2x3 way=plain"]
    assert len(cases) == 3
    assert fast["version"] == 3
    assert value(fast, "bandwidth") == pytest.approx(10 / value(fast, "time"))
    assert value(fast, "flops") == pytest.approx(20 / value(fast, "time"))
    assert value(fast, "speedup") == pytest.approx(value(plain, "time") / value(fast, "time"))
    assert value(fast, "bandwidth_share") > 0
    assert [value(fast, name) for name in ("peak_memory", "error", "in_order")] == [4096, 0.25, 1]
    assert fast["metrics"]["peak_memory"]["exact"]
    assert not cases["garbage"]["metrics"]["peak_memory"]["exact"]
    assert value(cases["garbage"], "seen") == 0
    assert "blas 1.2" in pawl("run", "copy", "--no-store", "--max-time", "1ms").stderr
    assert "fast" in pawl("list", "described", "--param", "way=fats", status=2).stderr


def test_each_fault_costs_one_case_and_says_why(pawl, tmp_path):
    project(tmp_path, {"bench.py": ABILITIES})
    line = 1 + next(i for i, text in enumerate(ABILITIES.splitlines()) if "1 / 0" in text)
    expected = {
        "raises": ("failed", f"ZeroDivisionError: division by zero (bench.py:{line})"),
        "crashes": ("failed", "last words"),
        "exits": ("failed", "SystemExit"),
        "forgets": ("failed", "without calling state.measure()"),
        "twice": ("failed", "called twice"),
        "late": ("failed", "call it before"),
        "result": ("failed", "takes a function"),
        "coroutine": ("failed", "only makes a coroutine"),
        "unknown": ("failed", "no parameter 'size'"),
        "kind": ("failed", "2 positive sizes"),
        "wrong": ("inaccurate", "past its bound"),
        "nan": ("inaccurate", "not a finite number"),
        "huge": ("skipped", "GiB of memory"),
        "skips": ("skipped", "not today"),
    }
    cases = run_cases(pawl, "faulty", status=1)
    for fault, (status, reason) in expected.items():
        case = cases[f"faulty fault={fault}"]
        assert (case["status"], reason in case["reason"]) == (status, True), case


@pytest.mark.parametrize(
    ("worker", "files"),
    [
        ("my benchmarks/a.py", {"my benchmarks/a.py": "import helper", "my benchmarks/helper.py": TOTAL}),
        (
            "python -m speed.cases",
            {"speed/__init__.py": "", "speed/cases.py": "from . import a", "speed/a.py": TOTAL},
        ),
        ("python3 -u -m speed", {"speed/__init__.py": TOTAL}),
        ("python -m speed", {"speed/__main__.py": TOTAL + "if __name__ == '__main__':\n    pawl.main()"}),
        ("python a.py 'one word'", {"a.py": TOTAL + "import sys\nassert sys.argv[1:] == ['one word']"}),
        ("env X=1 python a.py", {"a.py": TOTAL + "pawl.main()"}),
        ("a.py", {"a.py": "\ufeff" + TOTAL.replace("\n", "\r\n")}),
    ],
)
def test_every_way_to_name_a_worker(pawl, tmp_path, worker, files):
    project(tmp_path, files, worker)
    assert [case["status"] for case in run_cases(pawl).values()] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("worker", "text", "status", "message"),
    [
        ("bnech.py", TOTAL, 2, "bench.py"),
        ("python -m absent.cases", TOTAL, 2, "there is no module 'absent.cases'"),
        ("bench.py", "import pawl", 2, "@pawl.benchmark"),
        ("bench.py", "import absent", 3, "No module named 'absent'"),
        ("bench.py", TOTAL + TOTAL, 2, "two benchmarks are named 'total'"),
        ("bench.py", TOTAL.replace("1000", "object()"), 3, "a parameter is text"),
    ],
)
def test_a_worker_with_nothing_to_run_is_explained(pawl, tmp_path, worker, text, status, message):
    project(tmp_path, {"bench.py": text}, worker)
    assert message in pawl("list", status=status).stderr


def test_counts_follow_the_work_and_not_the_folder(pawl, tmp_path):
    def counts(folder, **variables):
        project(folder, {"bench.py": TOTAL})
        cases = run_cases(pawl, "--measure", "instructions", cwd=folder, env=variables)
        return [value(cases[f"total n={n}"], "instructions") for n in (1000, 2000)]

    small, large = counts(tmp_path / "a")
    assert large / small == pytest.approx(2, rel=0.02)
    assert counts(tmp_path / ("a long name " * 8), PADDING="x" * 777) == pytest.approx(
        [small, large], rel=1e-3
    )


def test_init_finds_the_example_and_how_to_build_it(pawl, repository):
    shutil.copytree(SOURCE / "examples" / "pytorch", repository.path, dirs_exist_ok=True)
    pawl("init", "--no-try")
    config = (repository.path / "pawl.yml").read_text()
    assert "build: python3 -m pip install .\n" in config
    assert "worker: benchmarks/bench_model.py\n" in config


def test_an_installed_pawl_carries_the_package(environment, outside, tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", outside, "--component", "tracker"], check=True)
    project(tmp_path, {"bench.py": TOTAL + f"assert pawl.__file__.startswith({str(outside)!r})"})
    for words, name in ([], "total"), (["torch-overhead"], "runtime_overhead_inductor"):
        listed = subprocess.check_output(
            [outside / "bin/pawl", "list", *words], cwd=tmp_path, env=environment
        )
        assert name.encode() in listed


def test_pip_installs_it_alone_from_a_git_url_or_a_wheel(repository, outside):
    shutil.copy(SOURCE / "CMakeLists.txt", repository.path)
    shutil.copytree(SOURCE / "sdk", repository.path / "sdk", ignore=shutil.ignore_patterns("__pycache__"))
    repository.commit()

    def pip(*arguments):
        command = [sys.executable, "-m", "pip", *arguments, "--no-index", "--no-build-isolation"]
        subprocess.run(command, env=repository.environment, check=True)

    pip("wheel", f"git+file://{repository.path}#subdirectory=sdk/python", "--wheel-dir", outside)
    (wheel,) = outside.glob("pawl_sdk-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    sources = repository.git("ls-files", "sdk/python/pawl").replace("sdk/python/", "").split()
    assert names == set(sources) > {"pawl/py.typed"}
    # With no index, this succeeds only if it needs nothing else.
    pip("install", wheel, "--target", outside / "site")
    write(outside, {"site/bench.py": TOTAL + "pawl.main()"})
    alone = subprocess.run(
        [sys.executable, outside / "site/bench.py"], capture_output=True, text=True, check=False
    )
    assert (alone.returncode, "total" in alone.stderr) == (2, True)


def test_without_pytorch_its_cases_are_skipped_with_the_reason(pawl, environment, outside):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", outside], check=True)
    use_python(environment, outside / "bin")
    cases = run_cases(pawl, "torch", "mm", "softmax_forward")
    assert len(cases) == 6
    assert {(case["status"], case["reason"]) for case in cases.values()} == {
        ("skipped", "torch is not installed; run `python3 -m pip install torch`")
    }


def test_the_torch_cases_are_listed_only_when_asked_for(pawl):
    def listed(*arguments):
        return data(pawl("list", "--format", "json", *arguments))

    assert len({case["name"] for case in listed("torch")}) == 12
    assert [case["measure"] for case in listed("torch-overhead")] == ["instructions"] * 8
    compiled = listed("torch", "--use-compile", "--compile-mode", "max-autotune")
    assert len(compiled) == 12
    assert {(case["params"]["mode"], case["params"]["compile_mode"]) for case in compiled} == {
        ("compiled", "max-autotune")
    }
    assert {case["params"]["mode"] for case in listed("mm", "--tag", "torch", "--use-jit")} == {"jit"}


def test_a_case_of_exact_metrics_alone_is_not_timed(pawl, tmp_path):
    script = """import pawl

@pawl.benchmark(grid={"exact": [True, False]})
def size(state):
    state.metric("size", 7, "bytes", exact=state.flag("exact"))
"""
    project(tmp_path, {"bench.py": script})
    exact, inexact = data(pawl("run", "--no-store", "--format", "json", status=1))["results"]
    assert (exact["status"], list(exact["metrics"]), inexact["status"]) == ("ok", ["size"], "failed")


def test_what_a_metric_declares_reaches_the_judge(pawl, tmp_path):
    script = """import os, pawl

@pawl.benchmark
def codec(state):
    loss = float(os.environ["LOSS"])
    state.metric("psnr", 40 - loss, "dB", exact=True, tolerance=0.25)
    state.metric("shortfall", 0.1 + loss, exact=True, derived=True)
"""
    project(tmp_path, {"bench.py": script})
    for name, loss in {"base": "0", "head": "0.5"}.items():
        measured = pawl("run", "--no-store", "--format", "json", env={"LOSS": loss})
        write(tmp_path, {f"{name}.json": measured.stdout})
    (row,) = data(pawl("compare", "base.json", "head.json", "--format", "json", status=1))["rows"]
    assert (row["metric"], row["better"], row["tolerance"]) == ("psnr", "higher", 0.25)
    assert (row["verdict"], list(row["beside"])) == ("regressed", ["shortfall"])
