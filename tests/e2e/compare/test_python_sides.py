"""The two sides of a Python project are really two."""

import json
import shutil
import subprocess
import sys

import pytest
from python_support import PIP_INSTALL, run_cases, use_python, write
from support import data, row_of

SETUP = """from setuptools import Extension, setup
setup(name="spin", version="1.0", packages=["spin"], ext_modules=[Extension("spin._core", ["core.c"])])
"""
CORE = """#include <Python.h>
#include "turns.h"
static PyObject* work(PyObject* self, PyObject* none) {
  for (volatile int i = 0; i < TURNS; ++i) {}
  return PyLong_FromLong(TURNS);
}
static PyMethodDef methods[] = {{"work", work, METH_NOARGS, ""}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core", "", -1, methods};
PyMODINIT_FUNC PyInit__core(void) { return PyModule_Create(&module); }
"""
BENCH = """import pawl

@pawl.benchmark
def work(state):
    import spin
    state.metric("turns", spin.work(), exact=True)
    state.measure(spin.work)
"""
REPORT = """import json, spin
metric = {"unit": "count", "value": spin.work()}
print(json.dumps({"pawl": 1, "results": [{"name": "work", "metrics": {"instructions": metric}}]}))
"""
PURE = {
    ".gitignore": "build/\n*.egg-info/\n__pycache__/\n",
    "setup.py": 'import setuptools\nsetuptools.setup(name="spin", version="1.0")',
    "src/spin/__init__.py": "def work():\n    return 100\n",
    "perf/bench.py": BENCH,
    "perf/report.py": REPORT,
}
SLOWER = {"src/spin/__init__.py": "def work():\n    return 2000\n"}


@pytest.fixture(autouse=True)
def users_python(environment, outside):
    """A virtual environment of the user's own, which nothing may be installed in."""
    folder = outside / "user's python"
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", folder], check=True
    )
    use_python(environment, folder / "bin")
    return next(folder.glob("lib/*/site-packages"))


def commit(repository, files):
    write(repository.path, files)
    return repository.commit()


def config(source, build=None):
    return {
        "pawl.yml": json.dumps({"budget": "1s", "benchmarks": [source]} | ({"build": build} if build else {}))
    }


def test_a_regression_in_a_pip_installed_extension_is_caught(pawl, repository, users_python):
    # The user has an old copy installed, the source folder lacks the extension, and only a header changes.
    write(users_python, {"spin/__init__.py": "def work():\n    return 1\n", "dependency.py": ""})
    files = {
        ".gitignore": PURE[".gitignore"],
        "setup.py": SETUP,
        "core.c": CORE,
        "turns.h": "#define TURNS 20000\n",
        "spin/__init__.py": "import dependency\nfrom spin._core import work\n",
        "bench.py": BENCH,
    }
    commit(repository, files | config({"worker": "bench.py", "measure": "instructions"}, PIP_INSTALL))
    pawl("ci")
    repository.branch("topic")
    commit(repository, {"turns.h": "#define TURNS 30000\n"})
    row = row_of(data(pawl("ci", "--format", "json", status=1)), "instructions")
    assert (row["verdict"], row["change"]) == ("regressed", pytest.approx(0.5, abs=0.01))

    # Timed, each side is sampled in turn and runs its own code.
    verdict = data(pawl("ci", "--format", "json", "--measure", "time", "--max-time", "20ms", status=1))
    assert row_of(verdict, "time")["evidence"] == "paired"
    assert (row_of(verdict, "turns")["base"], row_of(verdict, "turns")["head"]) == (20000, 30000)
    assert {path.name for path in users_python.iterdir()} <= {"spin", "dependency.py", "__pycache__"}
    assert repository.git("status", "--porcelain") == ""


def test_a_tool_such_as_pytest_runs_in_each_sides_prefix(pawl, repository):
    test = "def test_report():\n    import os\n" + "".join(f"    {line}\n" for line in REPORT.splitlines())
    test += "    open(os.environ['LOG'], 'a').write(os.environ['TORCHINDUCTOR_CACHE_DIR'] + '\\n')\n"
    command = "pytest -q -s -p no:cacheprovider perf"
    commit(repository, PURE | {"perf/test_spin.py": test} | config({"command": command}, PIP_INSTALL))
    commit(repository, SLOWER)
    log = repository.path / ".git" / "caches"
    variables = {"LOG": str(log), "TORCHINDUCTOR_CACHE_DIR": str(repository.path / "shared")}
    row = row_of(
        data(pawl("ab", "HEAD^", "HEAD", "--format", "json", env=variables, status=1)), "instructions"
    )
    assert (row["base"], row["head"]) == (100, 2000)
    assert len(set(log.read_text().splitlines())) == 2


def test_bisect_finds_the_commit_even_after_the_prefixes_are_deleted(pawl, repository, outside):
    install = "cp -r src/spin $VIRTUAL_ENV/lib/*/site-packages"
    good = commit(repository, PURE | config({"command": "python perf/report.py"}, install))
    culprit = commit(repository, SLOWER)
    repository.commit()
    variables = {"PAWL_HOME": str(outside / "home")}
    pawl("ab", good, "HEAD", env=variables, status=1)
    shutil.rmtree(outside / "home" / "python")
    found = data(pawl("bisect", good, "HEAD", "--format", "json", env=variables, status=None))
    assert found["commit"] == culprit


@pytest.mark.parametrize("source", [{"worker": "perf/bench.py"}, {"command": "python perf/report.py"}])
@pytest.mark.parametrize("job", [["ci"], ["ab", "main", "topic"], ["bisect", "main", "topic"]])
def test_sides_that_import_one_copy_are_refused(pawl, repository, users_python, source, job):
    write(users_python, {"spin/__init__.py": PURE["src/spin/__init__.py"]})
    commit(repository, PURE | config(source))
    repository.branch("topic")
    commit(repository, SLOWER)
    result = pawl(*job, status=4)
    error = result.stdout + result.stderr
    assert f"Both sides import 'spin' from {users_python}/spin/__init__.py" in error
    assert "build: python3 -m pip install ." in error


@pytest.mark.parametrize(
    ("way", "home"),
    [
        ("editable", "home"),
        ("installed by another python", "home"),
        ("installed by another python", "c++ café"),
    ],
)
def test_a_shared_copy_is_recognised_in_any_layout(pawl, repository, users_python, outside, way, home):
    files = {name.replace("src/", "packages/a/code/"): text for name, text in PURE.items()}
    files["setup.py"] = PURE["setup.py"].replace('")', '", package_dir={"": "packages/a/code"})')
    build = None
    if way == "editable":
        write(users_python, {"spin.pth": f"{repository.path}/packages/a/code\n"})
    else:
        build = f'"{users_python.parents[2]}/bin/python" -m {PIP_INSTALL}'
    commit(repository, files | config({"worker": "perf/bench.py"}, build))
    repository.commit()
    refused = pawl("ab", "HEAD^", "HEAD", env={"PAWL_HOME": str(outside / home)}, status=4)
    assert "Both sides import 'spin'" in refused.stdout


@pytest.mark.parametrize("worker", ["bench.py", "python -m bench"])
def test_the_change_that_adds_a_worker_passes(pawl, repository, worker):
    commit(repository, {"spin.py": PURE["src/spin/__init__.py"]})
    commit(repository, {"bench.py": BENCH} | config({"worker": worker}))
    verdict = data(pawl("ab", "HEAD^", "HEAD", "--budget", "1ms", "--format", "json"))
    assert row_of(verdict, "turns")["verdict"] == "unchanged"


def test_what_a_removed_build_installed_is_forgotten(pawl, repository):
    install = "echo 'def work(): return 7' > $(echo $VIRTUAL_ENV/lib/*/site-packages)/spin.py"
    commit(repository, {"bench.py": BENCH, "spin.py": "def work(): return 8"})
    for build, turns in (install, 7), (None, 8):
        commit(repository, config({"worker": "bench.py"}, build))
        assert run_cases(pawl)["work"]["metrics"]["turns"]["value"] == turns


def test_a_commands_own_sitecustomize_still_runs(pawl, repository, users_python):
    write(users_python.parent, {"extra/sitecustomize.py": "work = lambda: 5"})
    report = REPORT.replace("import json, spin", "import json, sitecustomize as spin")
    commit(repository, {"report.py": report} | config({"command": "python report.py"}))
    cases = run_cases(pawl, env={"PYTHONPATH": str(users_python.parent / "extra")})
    assert cases["work"]["metrics"]["instructions"]["value"] == 5
