"""`pawl init`: what it finds, what it writes, and what it leaves alone."""

import fnmatch
import subprocess

import pytest
import yaml
from actions_runner import ACTION
from python_support import write
from support import BUILD, SOURCE

FILES = ["pawl.yml", ".github/workflows/pawl.yml", ".github/workflows/pawl-publish.yml"]
GOOGLE = "void copy(benchmark::State& state) {}\nBENCHMARK(copy)->Arg(8);\n"
ONE_PROGRAM = {"CMakeLists.txt": "add_executable(speed speed.cpp)"}
JMH_RESULTS = "-rf json -rff {output}"
WITH_FIXTURE = "def test_sum(benchmark):\n    assert benchmark(sum, [1])"
PACKAGE = '[build-system]\nrequires = ["setuptools"]\n'
# Each has its files, a glob for its build, and its entry.
PROJECTS = {
    "Google Benchmark in a subfolder": (
        {
            "CMakeLists.txt": "add_subdirectory(perf)",
            "perf/CMakeLists.txt": "# add_executable(x a.cc)\r\nADD_EXECUTABLE (\r\n\tspeed\r\n\ta.cc b.cc)",
            "perf/a.cc": GOOGLE,
            "perf/b.cc": GOOGLE,
        },
        "*-g1 *-falign-functions=64*cmake -B build -DCMAKE_BUILD_TYPE=Release *--target speed",
        {"google_benchmark": "build/perf/speed"},
    ),
    "one folder for all programs": (
        {
            "cpp/CMakeLists.txt": "set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)\n"
            'add_executable(speed "${PROJECT_SOURCE_DIR}/perf/a.cpp")',
            "cpp/perf/a.cpp": GOOGLE,
        },
        "(cd cpp && *--target speed)",
        {"google_benchmark": "cpp/build/bin/speed"},
    ),
    "benchmarks behind options": (
        {
            "CMakeLists.txt": 'option(A_EXTRAS "" OFF)\nif(A_EXTRAS AND NOT A_SKIP_BENCHMARKS)\n'
            "add_subdirectory(perf)\nendif()",
            "perf/CMakeLists.txt": "add_executable(speed a.cc)",
            "perf/a.cc": GOOGLE,
        },
        "* -DA_EXTRAS=ON -DA_SKIP_BENCHMARKS=OFF *",
        {"google_benchmark": "build/perf/speed"},
    ),
    "nvbench": (
        {"CMakeLists.txt": "add_executable(speed a.cu)", "a.cu": "NVBENCH_BENCH_TYPES(copy, axes);"},
        "*--target speed",
        {"command": "build/speed --json stdout"},
    ),
    "Catch2": (
        ONE_PROGRAM | {"speed.cpp": 'TEST_CASE("a") {\n  BENCHMARK("copy") {};\n}'},
        "*--target speed",
        {"command": "build/speed --reporter xml"},
    ),
    "Catch2's hidden benchmarks": (
        ONE_PROGRAM | {"speed.cpp": 'TEST_CASE("a", "[!benchmark]") {\n  BENCHMARK("copy") {};\n}'},
        "*--target speed",
        {"command": "build/speed '[!benchmark]' --reporter xml"},
    ),
    "pytest-benchmark": (
        {"tests/test_a.py": WITH_FIXTURE},
        "python3 -m pip install pytest pytest-benchmark",
        {"pytest": "tests"},
    ),
    "pytest-codspeed, with a file of requirements": (
        {"setup.py": "", "requirements/test.txt": "pytest-codspeed", "perf/bench_a.py": WITH_FIXTURE},
        "python3 -m pip install . -r requirements/test.txt pytest pytest-codspeed",
        {"pytest": "perf/bench_a.py"},
    ),
    "dependency groups": (
        {
            "pyproject.toml": PACKAGE + '[dependency-groups]\ntest = [{include-group = "data"}]\n'
            'data = ["numpy>=2"]\ndev = ["ruff"]',
            "test_a.py": WITH_FIXTURE,
        },
        'python3 -m pip install . -r "$PAWL_PINS/pyproject.toml.test.txt" pytest pytest-benchmark',
        {"pytest": "."},
    ),
    "a package that names no build system": (
        {"pyproject.toml": '[project]\nname = "A-b"', "a_b/__init__.py": "", "test_a.py": WITH_FIXTURE},
        "python3 -m pip install . pytest pytest-benchmark",
        {"pytest": "."},
    ),
    "a project that is no package": (
        {"pyproject.toml": '[project]\nname = "a"\ndependencies = ["six"]', "test_a.py": WITH_FIXTURE},
        'python3 -m pip install -r "$PAWL_PINS/pyproject.toml.txt" pytest pytest-benchmark',
        {"pytest": "."},
    ),
    "asv": (
        {"pyproject.toml": PACKAGE, "perf/asv.conf.json": '{"matrix": {"req": {"numpy": [], "six": null}}}'},
        "python3 -m pip install . numpy asv_runner pympler",
        {"asv": "perf/asv.conf.json"},
    ),
    "Go": (
        {"api/go.mod": "module a", "api/x/a_test.go": "func BenchmarkSum(b *testing.B) {\n}"},
        "",
        {"go": "./api/..."},
    ),
    "Criterion": (
        {"Cargo.toml": "", "benches/a.rs": "criterion_main!(benches);"},
        "cargo bench --no-run",
        {"command": "cargo bench --bench '*' -- --output-format bencher"},
    ),
    "libtest": (
        {"Cargo.toml": "", "src/lib.rs": "  #[bench]\n"},
        "cargo bench --no-run",
        {"command": "cargo bench"},
    ),
    "JMH with Maven": (
        {"pom.xml": "<artifactId>jmh-generator-annprocess</artifactId>"},
        "mvn --batch-mode -DskipTests package",
        {"command": f"java -jar target/benchmarks.jar {JMH_RESULTS}"},
    ),
    "JMH with Gradle": (
        {"build.gradle.kts": 'id("me.champeau.jmh") version "0.7.2"'},
        "gradle jmhJar",
        {"command": f"java -jar build/libs/*-jmh.jar {JMH_RESULTS}"},
    ),
}


def config_in(folder):
    return yaml.safe_load((folder / "pawl.yml").read_text())


def texts_in(folder):
    return [(folder / name).read_text() for name in FILES]


@pytest.fixture
def init(pawl):
    return lambda *arguments, **options: pawl(
        "init", "--no-try", "--action", ACTION, *arguments, stdin=subprocess.DEVNULL, **options
    )


@pytest.mark.parametrize("project", PROJECTS)
def test_each_kind_of_benchmark_gets_its_build_and_its_entry(init, repository, project):
    files, build, entry = PROJECTS[project]
    write(repository.path, files)
    assert "warning" not in init().stderr
    config = config_in(repository.path)
    assert fnmatch.fnmatchcase(config.get("build", "").strip(), build)
    (written,) = config["benchmarks"]
    assert written == {"name": written["name"], **entry}


def test_a_trial_that_fails_says_what_to_mend_and_keeps_the_files(pawl, repository):
    repository.commit(
        {"CMakeLists.txt": "add_executable(speed a.cc)\nmessage(FATAL_ERROR no)", "a.cc": GOOGLE}
    )
    assert "pawl.yml does not work yet" in pawl("init").stderr
    assert all(texts_in(repository.path))


@pytest.mark.usefixtures("cpp_example")
def test_what_it_writes_for_the_example_builds_and_runs(init, pawl, tmp_path):
    (tmp_path / "pawl.yml").unlink()
    init()
    assert config_in(tmp_path)["benchmarks"] == [{"name": "benchmarks", "worker": "build/benchmarks"}]
    result = pawl("run", "--no-store", "--max-time", "10ms", env={"pawl_DIR": str(BUILD)})
    assert "dot_product[n=1024]" in result.stdout


def test_other_peoples_benchmarks_and_mere_mentions_are_not_taken(init, repository):
    files = {
        ".gitignore": "out/",
        "out/a.cpp": GOOGLE,
        "third_party/benchmark/test/a.cc": GOOGLE,
        "a.cpp": "// BENCHMARK(copy) needs benchmark::State",
        "a_test.go": "func TestSum(t *testing.T) {}",
        "test_a.py": "def test_report(benchmark_folder): ...",
    }
    write(repository.path, files)
    assert "warning: found no benchmarks" in init().stderr
    assert config_in(repository.path) == {"pawl": 1, "baseline": "main"}


def test_a_program_that_cannot_be_traced_is_a_guess_and_says_so(init, repository):
    write(repository.path, {"CMakeLists.txt": "add_benchmark(copy)", "a/copy.cc": GOOGLE})
    assert "warning: cannot tell where a/copy.cc is built" in init().stderr
    assert "is a guess" in (repository.path / "pawl.yml").read_text()


def test_odd_folder_names_stay_text_and_entries_get_distinct_names(init, repository):
    folders = ["it's: $(touch ran) #é/api", "-v/api"]
    for folder in folders:
        write(repository.path / folder, PROJECTS["libtest"][0])
    init()
    entries = config_in(repository.path)["benchmarks"]
    assert [entry["name"] for entry in entries] == ["cargo-bench-api", "cargo-bench-api-2"]
    script = "\n".join(["cargo() { pwd; }", *(entry["command"] for entry in entries)])
    visited = subprocess.check_output(["sh", "-c", script], cwd=repository.path, encoding="utf-8")
    assert set(visited.splitlines()) == {str(repository.path / folder) for folder in folders}


def test_nothing_is_overwritten_without_force(init, repository):
    (repository.path / "below").mkdir()
    init(cwd=repository.path / "below")
    written = texts_in(repository.path)
    assert "warning" not in init().stderr

    write(repository.path, {FILES[0]: "baseline: main # Mine.", FILES[1]: "name: Mine"})
    (repository.path / FILES[2]).unlink()
    assert f"warning: kept {FILES[1]}" in init().stderr
    assert texts_in(repository.path) == ["baseline: main # Mine.", "name: Mine", written[2]]

    write(repository.path, {FILES[0]: "not: [valid"})
    assert "pawl.yml:" in init(status=2).stderr
    init("--force")
    assert texts_in(repository.path) == written


def test_the_default_branch_is_the_servers_or_else_the_checkouts(init, repository):
    def baseline():
        init("--force")
        branch = config_in(repository.path)["baseline"]
        assert yaml.safe_load(texts_in(repository.path)[1])[True]["push"]["branches"] == [branch]
        return branch

    repository.git("checkout", "--quiet", "-b", "1.0")
    assert baseline() == "1.0"
    repository.commit()
    repository.git("branch", "master")
    assert baseline() == "master"
    repository.git("remote", "add", "origin", "git@example.invalid:acme/kernels.git")
    repository.git("update-ref", "refs/remotes/origin/develop", "HEAD")
    repository.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
    assert baseline() == "develop"
    assert config_in(repository.path)["project"] == "acme/kernels"


def test_outside_git_it_warns_and_still_looks(init, tmp_path):
    write(tmp_path, PROJECTS["Go"][0])
    assert "warning: this is not a git repository" in init().stderr
    assert config_in(tmp_path)["benchmarks"][0]["name"] == "go-api"


@pytest.mark.parametrize(
    "arguments",
    [
        ["--shards", "0"],
        ["--shards", "257"],
        ["--runner", "a,"],
        ["--runner", "${{ a }}"],
        ["--action", "a/b"],
    ],
)
def test_a_bad_flag_is_named_and_nothing_is_written(init, tmp_path, arguments):
    assert f"{arguments[0]}: '{arguments[1]}' is not" in init(*arguments, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_it_warns_exactly_when_the_action_is_a_placeholder(pawl, repository):
    warned = "replace OWNER/pawl and REF" in pawl("init").stderr
    assert ("uses: OWNER/pawl/.github/workflows/measure.yml@REF" in texts_in(repository.path)[1]) == warned


@pytest.mark.parametrize(
    ("remote", "given", "address"),
    [
        ("https://someone:secret@github.com/acme/pawl.git", "", "acme/pawl@main"),
        ("git@github.example.com:acme/pawl.git", "", "acme/pawl@main"),
        ("ssh://git@github.com:22/acme/pawl/", "", "acme/pawl@main"),
        ("https://example.com/acme/pawl.git", "", ""),
        ("../pawl", "", ""),
        ("git@github.com:acme/pawl.git", "other/pawl@v2", "other/pawl@v2"),
    ],
)
def test_the_build_takes_the_actions_address_from_the_remote(repository, remote, given, address):
    repository.git("remote", "add", "origin", remote)
    script = repository.path / "ask.cmake"
    script.write_text(f'include("{SOURCE}/cmake/action.cmake")\npawl_action_address(a)\nmessage("${{a}}")')
    values = [f"-DPROJECT_SOURCE_DIR={repository.path}", "-DPROJECT_VERSION=1.0.0", f"-DPAWL_ACTION={given}"]
    answer = subprocess.check_output(["cmake", *values, "-P", script], stderr=subprocess.STDOUT, text=True)
    assert answer.strip() == address
