"""pytest-benchmark, pytest-codspeed and asv, unchanged."""

import subprocess

import pytest
from change_support import ci
from harness_support import OFFLINE_PIP, Compared, config_of, make_python, needs_wheels, run, statuses
from python_support import use_python, write
from tool_output import values_of

pytestmark = needs_wheels

FIXTURE_TESTS = """import pathlib, pytest

@pytest.fixture(scope="module")
def table():
    yield list(range(1000))
    pathlib.Path("torn-down").touch()

@pytest.mark.parametrize("n", [10, 1000])
@pytest.mark.parametrize("kind", [pytest.param(list, id="a list"), tuple])
def test_sum(benchmark, table, kind, n):
    assert benchmark(sum, kind(table[:n])) == n * (n - 1) // 2

class TestQueue:
    def test_pop(self, benchmark):
        benchmark.pedantic(list.pop, setup=lambda: (([1],), {}), rounds=5)

@pytest.mark.parametrize("n", [1])
def test_pop_once(benchmark, n):
    assert benchmark.pedantic([n].pop, rounds=1, iterations=1) == 1
    assert benchmark.params == {"n": 1}
    assert 0 < benchmark.stats["mean"] == benchmark.stats.stats.mean

def test_plain(): raise SystemExit

@pytest.mark.skip(reason="no device")
def test_skipped(benchmark): ...

def test_wrong(benchmark):
    assert benchmark(len, "") == 1, "wrong length"
"""
MARKED_TESTS = """import pytest

@pytest.mark.benchmark
def test_marked(tmp_path): sum(range(1000))

def test_fixture(benchmark):
    @benchmark
    def _(): sum(range(1000))

def test_plain(): raise SystemExit
"""
ASV_BENCHMARKS = """class Sums:
    params = [[10, 1000], ["list", "tuple"]]
    param_names = ["n", "kind"]
    def setup_cache(self): return list(range(1000))
    def setup(self, table, n, kind):
        if (n, kind) == (10, "tuple"): raise NotImplementedError
        self.numbers = table[:n]
    def time_sum(self, table, n, kind): sum(self.numbers)

def track_rows(): return 7
track_rows.unit = "rows"
def mem_list(): return [0] * 1000
class Peak:
    def setup_cache(self): bytearray(b"x") * 200_000_000
    def peakmem_bytes(self): bytearray(b"x") * 80_000_000
def track_runs(n, runs=[]): runs.append(n); return len(runs)
track_runs.params = [1, 2]
def time_crash(): import os; os.abort()
def timeraw_import(): return "import json"
def time_wrong(): raise ValueError("wrong length")
"""
COUNTED = {
    "pytest": (
        "test_a.py",
        'import pytest\n@pytest.mark.parametrize("n", [1000, 2000, 3000])\n'
        "def test_sum(benchmark, n):\n    sum(range(10_000))\n    benchmark(sum, [0] * n)\n",
    ),
    "asv": (
        "benchmarks/a.py",
        "class A:\n    params = [1000, 2000, 3000]\n    def setup(self, n):\n"
        "        self.zeros = [0] * n\n        sum(range(10_000))\n"
        "    def time_sum(self, n): sum(self.zeros)\n",
    ),
}
PACKAGE = """[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "speed"
version = "1"
[tool.setuptools]
packages = ["speed"]
"""
LIBRARY = "def work():\n    return sum(range(1000))\n"
WITH_FIXTURE = "import speed\ndef test_work(benchmark):\n    benchmark(speed.work)\n"
PROJECTS = {
    "pytest-benchmark": {
        "pyproject.toml": PACKAGE + '[project.optional-dependencies]\ntest = ["pytest-xdist", "pytest-cov"]\n'
        '[tool.pytest.ini_options]\naddopts = "-n 2 --cov=speed --benchmark-skip"\n',
        "tests/test_work.py": WITH_FIXTURE,
    },
    "pytest-codspeed": {
        "tests/test_work.py": "import pytest, speed\n@pytest.mark.benchmark\n"
        "def test_work():\n    speed.work()\n"
    },
    "asv": {
        "asv.conf.json": '{\n  // The suite.\n  "benchmark_dir": "perf"\n}',
        "perf/__init__.py": "",
        "perf/work.py": "import speed\ndef time_work():\n    speed.work()\n",
    },
}


@pytest.fixture(scope="module")
def with_benchmark(tmp_path_factory):
    return make_python(tmp_path_factory.mktemp("python"), "pytest-benchmark", "asv_runner", "pympler")


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return make_python(tmp_path_factory.mktemp("python"))


def test_pytest_benchmarks_cases_are_those_of_its_result_file(
    pawl, files, tmp_path, environment, with_benchmark
):
    use_python(environment, with_benchmark)
    write(tmp_path, {"test_speed.py": FIXTURE_TESTS, "pawl.yml": config_of({"pytest": "."})})
    cases = run(pawl, status=1)
    assert (tmp_path / "torn-down").exists()
    options = ["-k", "sum or pop", "--benchmark-max-time=0.001", "--benchmark-json=own.json"]
    subprocess.run([with_benchmark / "pytest", *options], cwd=tmp_path, check=True, capture_output=True)
    own = files.cases((tmp_path / "own.json").read_text())
    assert len(own) == 6
    others = {"test_speed.py::test_skipped": "skipped", "test_speed.py::test_wrong": "failed"}
    assert statuses(cases) == statuses(own) | others
    assert "no device" in cases["test_speed.py::test_skipped"]["reason"]
    assert "wrong length" in cases["test_speed.py::test_wrong"]["reason"]
    assert len(run(pawl, "*test_sum*n=10]")) == 2


def test_a_file_of_benchmarks_that_cannot_be_imported_fails(pawl, tmp_path, environment, with_benchmark):
    use_python(environment, with_benchmark)
    tests = {"test_a.py": WITH_FIXTURE, "test_b.py": "import absent", "test_c.py": MARKED_TESTS}
    tests |= {"io/conftest.py": "import absent", "io/test_d.py": MARKED_TESTS}
    write(tmp_path, tests | {"pawl.yml": config_of({"pytest": "."})})
    cases = run(pawl, status=1)
    assert statuses(cases) == {"io": "failed", "test_a.py": "failed", "test_c.py::test_fixture": "ok"}
    assert "No module named 'speed'" in cases["test_a.py"]["reason"]


def test_pytest_codspeeds_marker_times_the_whole_test(pawl, tmp_path, environment, outside):
    use_python(environment, make_python(outside, "pytest-codspeed"))
    write(tmp_path, {"test_a.py": MARKED_TESTS, "pawl.yml": config_of({"pytest": ". --codspeed"})})
    assert statuses(run(pawl)) == {"test_a.py::test_marked": "ok", "test_a.py::test_fixture": "ok"}


def test_each_kind_of_asv_benchmark_runs(pawl, tmp_path, environment, with_benchmark):
    use_python(environment, with_benchmark)
    suite = {"benchmarks/__init__.py": "", "benchmarks/a.py": ASV_BENCHMARKS, "asv.conf.json": "{}"}
    write(tmp_path, suite | {"pawl.yml": config_of({"asv": "asv.conf.json"})})
    cases = run(pawl, status=1)
    unusual = {name: status for name, status in statuses(cases).items() if status != "ok"}
    assert unusual == {
        "a.Sums.time_sum[kind=tuple,n=10]": "skipped",
        "a.time_crash": "failed",
        "a.time_wrong": "failed",
    }
    assert "SIGABRT" in cases["a.time_crash"]["reason"]
    assert len(cases) == 12
    assert [values_of(cases[f"a.track_runs[param1={n}]"])["value"] for n in (1, 2)] == [1, 1]
    assert cases["a.track_rows"]["metrics"]["value"].items() >= {"value": 7, "unit": "rows"}.items()
    assert 8000 < values_of(cases["a.mem_list"])["memory"] < 9000
    assert 80e6 < values_of(cases["a.Peak.peakmem_bytes"])["peak_memory"] < 160e6
    assert values_of(cases["a.timeraw_import"])["time"] > 0


@pytest.mark.parametrize("harness", COUNTED)
def test_a_count_leaves_the_set_up_out(pawl, tmp_path, environment, with_benchmark, harness):
    use_python(environment, with_benchmark)
    file, text = COUNTED[harness]
    entry = {harness: file.split("/")[0], "measure": "instructions"}
    write(tmp_path, {file: text, "benchmarks/__init__.py": "", "pawl.yml": config_of(entry)})
    one, two, three = (values_of(case)["instructions"] for case in run(pawl).values())
    assert three - two == pytest.approx(two - one, rel=0.01)
    assert one == pytest.approx(two - one, rel=0.1)


def test_the_files_that_pytest_benchmark_has_git_read_are_no_inputs(
    pawl, repository, environment, with_benchmark
):
    use_python(environment, with_benchmark)
    base = {
        "pawl.yml": config_of({"pytest": "test_speed.py", "max_time": "20ms"}, case_budget="1s"),
        "test_speed.py": WITH_FIXTURE,
        "speed.py": LIBRARY,
        "notes.txt": "old",
    }
    change = {"speed.py": LIBRARY + "def unused(): ...\n", "notes.txt": "new"}
    assert Compared(pawl, repository, base, change, status=None).same_by_look == 1


def test_an_isolated_build_does_not_see_the_users_packages(pawl, tmp_path, environment):
    use_python(environment)
    files = {
        "pyproject.toml": PACKAGE,
        "setup.py": "import importlib.util, setuptools\nassert not importlib.util.find_spec('pytest')\n"
        "setuptools.setup()",
        "speed/__init__.py": LIBRARY,
        "test_work.py": WITH_FIXTURE,
        "pawl.yml": config_of({"pytest": "test_work.py"}, build="pip install ."),
    }
    write(tmp_path, files)
    assert statuses(run(pawl, env=OFFLINE_PIP)) == {"test_work.py::test_work": "ok"}


@pytest.mark.parametrize("harness", PROJECTS)
def test_from_init_to_a_caught_regression(pawl, repository, environment, bare, harness):
    use_python(environment, bare)
    environment.update(OFFLINE_PIP)
    repository.commit({"pyproject.toml": PACKAGE, "speed/__init__.py": LIBRARY, **PROJECTS[harness]})
    log = pawl("init").stderr
    assert f"found {harness} in" in log
    assert "1 case ran" in log
    repository.commit()
    repository.branch("topic")
    repository.commit({"speed/__init__.py": LIBRARY.replace("1000", "10000")})
    rows = ci(pawl, status=1)["rows"]
    assert [(row["verdict"], row["evidence"]) for row in rows if row["metric"] == "time"] == [
        ("regressed", "paired")
    ]
