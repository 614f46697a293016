"""`cmake --install` and the .deb. The package is unpacked into a temporary root, and never installed."""

import json
import os
import pwd
import re

import pytest
from installed import call, install, open_folder, use_prefix
from support import BUILD, SOURCE, data, row_of

HAS_BUILTINS = (BUILD / "bin" / "pawl-benchmarks").exists()
PROJECT = """benchmarks: [{name: sorting, command: sort lines.txt, measure: instructions}]"""

# The first benchmark is the manual's five lines.
BENCHMARKS = """#include <pawl/benchmark.h>
void sum(pawl::State& state) {
  const std::vector<int> values(state.integer("n"), 1);
  state.measure([&] { for (const int value : values) pawl::keep(value); });
}
PAWL_BENCHMARK(sum).grid({{"n", {100}}});

#include <fstream>
template <typename Number, int kSteps>
void scale(pawl::State& state) {
  for (int step = 0; step < 1000000; ++step) pawl::keep(step);
  int steps = 0;
  std::ifstream("steps.txt") >> steps;
  const Number factor = state.number("factor");
  state.bytes(8);
  state.flops(2);
  state.check([&] { return factor < 1 ? 0.0 : 1.0; }, 0.5);
  state.measure([&] { for (int step = 0; step < kSteps * steps; ++step) pawl::keep(factor * step); });
  state.metric({.name = "hits", .value = 7, .higher_is_better = true, .exact = true});
}
PAWL_BENCHMARK(scale<float, 100>).grid({{"factor", {0.1, 2.5F}}, {"kind", {std::string_view("a")}}});
"""
CMAKE = """cmake_minimum_required(VERSION 3.22)
project(mine CXX)
find_package(pawl 0.1 REQUIRED)
add_executable(mine mine.cpp)
target_link_libraries(mine PRIVATE pawl::benchmark_main)
"""


@pytest.fixture(scope="module")
def package():
    with open_folder() as folder:
        call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
        (deb,) = folder.glob("pawl_*.deb")
        call("dpkg-deb", "--extract", deb, folder / "root")
        yield deb


@pytest.fixture(scope="module", params=["deb", "cmake"])
def prefix(request):
    if request.param == "deb":
        yield request.getfixturevalue("package").parent / "root" / "usr"
        return
    with open_folder() as folder:
        install(folder / "a prefix")
        yield folder / "a prefix"


@pytest.fixture(params=["root", "user"])
def shell(request, prefix, environment):
    """Runs a script as root or as an ordinary user, in an empty folder of theirs."""
    if request.param == "root" and os.getuid() != 0:
        pytest.skip("needs root")
    with open_folder() as home:
        account = {}
        if request.param == "user" and os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        kept = {name: value for name, value in environment.items() if name.startswith("GIT_")}
        env = kept | {"HOME": str(home), "PATH": f"{prefix}/bin:/usr/bin:/bin"}
        call("mkdir", "project", cwd=home, **account)
        yield lambda script, status=0: call(
            "sh", "-ec", script, cwd=home / "project", env=env, status=status, **account
        )


def names_in(package, field):
    return set(re.findall(r"(?:^|[,|] )([^ ,\n]+)", call("dpkg-deb", "--field", package, field).stdout))


def test_the_package_depends_on_all_that_it_runs_and_loads(package):
    depends = names_in(package, "Depends")
    assert {"git", "postgresql", "valgrind"} <= depends
    assert {"cmake", "g++"} <= names_in(package, "Recommends")
    for program in (package.parent / "root/usr/bin").iterdir():
        for library in re.findall(r"NEEDED +(lib\S+)", call("objdump", "-p", program).stdout):
            owners = re.findall(
                r"^[^:]+", call("dpkg-query", "--search", f"*/{library}").stdout, re.MULTILINE
            )
            assert depends & set(owners), library
    for line in call("dpkg-deb", "--contents", package).stdout.splitlines():
        mode, owner = line.split()[:2]
        assert (mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"), owner) == (True, "root/root"), line


def test_nothing_installed_points_at_the_checkout(prefix):
    texts = [path.read_text() for path in (prefix / "lib" / "cmake").rglob("*.cmake")]
    texts += [call("objdump", "-p", path.name, cwd=path.parent).stdout for path in (prefix / "bin").iterdir()]
    assert not [text for text in texts if str(SOURCE) in text or str(BUILD) in text]


def test_completion_is_installed_where_each_shell_looks(prefix):
    zsh = "vendor-completions" if prefix.name == "usr" else "site-functions"
    for shell, file in {
        "bash": "bash-completion/completions/pawl",
        "zsh": f"zsh/{zsh}/_pawl",
        "fish": "fish/vendor_completions.d/pawl.fish",
    }.items():
        assert (prefix / "share" / file).read_text() == call(prefix / "bin/pawl", "completion", shell).stdout


def test_the_main_job_stores_and_catches_a_regression(shell):
    shell(
        f"git init -qb main; echo '{PROJECT}' >pawl.yml; seq 1000 >lines.txt; git add .; git commit -qm One"
    )
    shell("pawl ci; git checkout -qb topic; seq 2000 >lines.txt; git commit -qam Two")
    row = row_of(data(shell("pawl ci --format json", status=1)), "instructions", "sorting")
    assert (row["verdict"], row["blocks"]) == ("regressed", True)


@pytest.mark.skipif(not HAS_BUILTINS, reason="this build has no built-in benchmarks")
def test_the_built_in_suites_and_their_worker_come_with_it(shell):
    for suite in ("pr", "nightly"):
        assert data(shell(f"pawl list {suite} --format json"))
    shell("pawl ci quick mm runtime_overhead_compiled")
    cases = {case["name"]: case for case in data(shell("cat .pawl/out/results.json"))["results"]}
    assert cases["mm"]["status"] == "ok"
    functions = cases["runtime_overhead_compiled"]["metrics"]["instructions"]["functions"]
    assert any("pawl::" in function["name"] for function in functions)


def test_one_benchmark_of_the_installed_sdk_is_timed_counted_and_paired(
    package, environment, repository, outside
):
    use_prefix(environment, package.parent / "root" / "usr")
    (outside / "mine.cpp").write_text(BENCHMARKS)
    (outside / "CMakeLists.txt").write_text(CMAKE)
    call("sh", "-c", "cmake -B build && cmake --build build", cwd=outside, env=environment)
    config = {"build": f"cp {outside}/build/mine .", "benchmarks": [{"worker": "mine", "max_time": "20ms"}]}
    repository.commit({"pawl.yml": json.dumps(config), "steps.txt": 1, ".gitignore": "mine\n"})

    def pawl(*arguments):
        return data(
            call("pawl", *arguments, "--format", "json", cwd=repository.path, env=environment, status=1)
        )

    for measure, metrics in (("time", {"time", "bandwidth", "flops"}), ("instructions", {"instructions"})):
        accurate, wrong, plain = pawl("run", "--no-store", "--measure", measure)["results"]
        assert (accurate["name"], accurate["params"]) == ("scale<float, 100>", {"factor": "0.1", "kind": "a"})
        assert (accurate["status"], wrong["status"], plain["status"]) == ("ok", "inaccurate", "ok")
        assert set(accurate["metrics"]) - {"peak_memory"} == metrics | {"error", "hits"}
    assert 100 < accurate["metrics"]["instructions"]["value"] < 100_000, "the set-up was counted"

    repository.branch("topic")
    repository.commit({"steps.txt": 20})
    row = row_of(pawl("ab", "main", "topic", "*factor=0.1*"), "time")
    assert (row["verdict"], row["evidence"]) == ("regressed", "paired")
