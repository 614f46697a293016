"""Each side is itself, and both are treated alike. The head is always three times as slow, or innocent."""

import json
import os
import subprocess

import pytest
from change_support import BENCHMARKS, PROJECT, REPORT, ci, doubt_of, notes_of, propose
from support import Repository, data, row_of


def sides_of(verdict):
    row = row_of(verdict, "time")
    return row["base"], row["head"]


def built(build, cost="out/cost"):
    return PROJECT | {
        "pawl.yml": f"build: {build}\n{BENCHMARKS}",
        "bench.sh": REPORT.format(cost),
        ".gitignore": "out\n",
    }


@pytest.fixture
def library(repository, outside, environment):
    """A repository whose file `cost` is 100, checked out as the submodule `library`."""
    environment.update(
        GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="protocol.file.allow", GIT_CONFIG_VALUE_0="always"
    )
    made = Repository(outside / "library", environment)
    made.path.mkdir()
    made.git("init", "--quiet", "--initial-branch", "main")
    made.commit({"cost": 100})
    repository.git("submodule", "--quiet", "add", f"file://{made.path}", "library")
    repository.commit(PROJECT | {"bench.sh": REPORT.format("library/cost")})
    made.commit({"cost": 300})
    repository.branch("topic")
    repository.git("submodule", "--quiet", "update", "--remote")
    repository.commit()
    return made


def test_the_base_gets_its_submodule_from_the_checkouts_own_objects(pawl, repository, library, outside):
    library.path.rename(outside / "gone")
    assert sides_of(ci(pawl, status=1)) == (100, 300)
    assert (repository.path / "library" / "cost").read_text() == "300"
    assert repository.git("status", "--porcelain") == ""


def test_the_base_fetches_a_submodule_commit_that_the_checkout_lacks(pawl, repository, library, outside):
    clone = ("clone", "--quiet", "--recurse-submodules", "--shallow-submodules")
    repository.git(*clone, f"file://{repository.path}", outside / "clone")
    repository.switch("main")
    Repository(outside / "clone", repository.environment).git("remote", "set-head", "origin", "main")
    assert sides_of(ci(pawl, cwd=outside / "clone", status=1)) == (100, 300)


def test_the_base_gets_its_lfs_files(pawl, repository):
    repository.git("lfs", "install", "--local")
    repository.git("lfs", "track", "cost")
    propose(repository, PROJECT, {"cost": 300})
    assert repository.git("show", "main:cost").startswith("version https://git-lfs")
    assert sides_of(ci(pawl, status=1)) == (100, 300)


def test_the_base_gets_the_ignored_inputs_that_pawl_yml_names(pawl, repository):
    script = 'set -e; test -s data/input; echo name,value,unit; echo "work,$(cat cost),ms"'
    propose(repository, PROJECT | {"bench.sh": script, ".gitignore": "data\n"}, {"cost": 300})
    (repository.path / "data").mkdir()
    (repository.path / "data" / "input").write_text("downloaded")
    assert "'inputs" in doubt_of(ci(pawl, status=4))
    repository.commit({"pawl.yml": BENCHMARKS + "inputs: [data]"})
    assert sides_of(ci(pawl, status=1)) == (100, 300)
    pawl("ab", "main", "topic", status=1)
    assert (repository.path / "data" / "input").read_text() == "downloaded"


def test_the_base_is_built_its_own_way_where_the_heads_does_not_fit(pawl, repository):
    propose(repository, built("sh old.sh") | {"old.sh": "mkdir -p out; cp cost out"}, {"cost": 300})
    repository.git("mv", "old.sh", "new.sh")
    repository.commit(built("sh new.sh") | {"cost": 300})
    assert sides_of(ci(pawl, status=1)) == (100, 300)


@pytest.mark.parametrize(
    ("entry", "file", "text"),
    [
        ("command: sh new.sh", "new.sh", "echo name,value,unit; echo work,$(sh library.sh),ms"),
        (
            "command: python3 new.py",
            "new.py",
            "import library\nprint(f'name,value,unit\\nwork,{library.COST},ms')",
        ),
    ],
)
def test_a_benchmark_that_only_the_head_has_measures_the_base(pawl, repository, entry, file, text):
    def library(cost):
        return {"library.sh": f"echo {cost}", "library.py": f"COST = {cost}", ".gitignore": "__pycache__"}

    propose(repository, library(100), library(300) | {"pawl.yml": f"benchmarks: [{{{entry}}}]", file: text})
    assert sides_of(ci(pawl, status=1)) == (100, 300)


def test_nothing_stale_is_left_in_the_base(pawl, repository):
    once = built("mkdir -p out && cp -n cost out")
    repository.commit(once | {"cost": 900})
    repository.commit({"README": "words"})
    pawl("ab", "HEAD~1", "HEAD")
    propose(repository, {"cost": 100}, {"cost": 300})
    assert sides_of(ci(pawl, status=1)) == (100, 300)


@pytest.mark.parametrize(("left_over", "cost", "status"), [(50, 300, 1), (900, 100, 0)])
def test_a_build_folder_set_up_by_hand_decides_nothing(pawl, repository, left_over, cost, status):
    propose(repository, built("mkdir -p out && cp -n cost out"), {"cost": cost})
    (repository.path / "out").mkdir()
    (repository.path / "out" / "cost").write_text(str(left_over))
    assert sides_of(ci(pawl, status=status)) == (100, cost)
    assert (repository.path / "out" / "cost").read_text() == str(left_over)


def test_uncommitted_changes_are_measured(pawl, repository):
    propose(repository, built("mkdir -p out && cp cost out"), {"README": "words"})
    pawl("ci")
    (repository.path / "cost").write_text("300")
    assert sides_of(ci(pawl, status=1)) == (100, 300)


@pytest.mark.parametrize("command", [["ci"], ["ab", "main", "topic"]])
def test_a_build_folder_that_the_sides_share_is_no_pass(pawl, repository, outside, command):
    propose(repository, built("cp cost $TARGET", cost="$TARGET/cost"), {"cost": 300})
    verdict = data(pawl(*command, "--format", "json", env={"TARGET": str(outside)}, status=4))
    assert str(outside) in doubt_of(verdict)


def test_a_variable_that_names_the_checkout_means_each_sides_copy(pawl, repository):
    propose(repository, PROJECT | {"bench.sh": REPORT.format("$SOURCES/cost")}, {"cost": 300})
    assert sides_of(ci(pawl, env={"SOURCES": str(repository.path)}, status=1)) == (100, 300)


def test_a_script_that_reads_the_checkout_from_the_base_is_no_pass(pawl, repository):
    propose(repository, PROJECT | {"bench.sh": REPORT.format(repository.path / "cost")}, {"cost": 300})
    assert str(repository.path / "cost") in doubt_of(ci(pawl, status=4))


def test_a_static_tool_outside_the_checkout_is_not_taken_for_shared_code(pawl, repository, outside):
    source = (
        '#include <stdio.h>\nint main() { int n; fscanf(fopen("cost", "r"), "%d", &n); printf("%d", n); }'
    )
    subprocess.run(
        ["cc", "-static", "-w", "-xc", "-", "-o", outside / "tool"], input=source, text=True, check=True
    )
    script = f"printf 'name,value,unit\\nwork,%s,ms\\n' $({outside}/tool)"
    propose(
        repository,
        {"pawl.yml": json.dumps({"benchmarks": [{"command": script}]}), "cost": 100},
        {"cost": 300},
    )
    assert sides_of(ci(pawl, status=1)) == (100, 300)


def test_a_source_folder_does_not_hide_the_built_package(pawl, repository):
    install = """d=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
cp -r package "$d" && echo "COST = $(cat cost)" > "$d/package/extension.py"
"""
    (repository.path / "package").mkdir()
    base = {
        "pawl.yml": "build: sh install.sh\nbenchmarks: [{name: suite, command: python3 -m bench}]",
        "install.sh": install,
        "package/__init__.py": "try:\n    from .extension import COST\nexcept ImportError:\n    COST = 9",
        "bench.py": "import package\nprint(f'name,value,unit\\nwork,{package.COST},ms')",
        ".gitignore": "__pycache__",
        "cost": 100,
    }
    propose(repository, base, {"cost": 300})
    assert sides_of(ci(pawl, status=1)) == (100, 300)


@pytest.mark.parametrize("flags", [{"CFLAGS": "2000"}, {"UNKNOWN_TO_PAWL": "2000"}])
def test_a_stored_count_from_another_build_blames_nobody(pawl, counted, flags):
    script = (counted.path / "count.sh").read_text().replace("cost.txt", "out/cost")
    config = "build: mkdir -p out && echo ${CFLAGS:-${UNKNOWN_TO_PAWL:-1000}} > out/cost\n"
    counted.commit({"pawl.yml": config + "benchmarks: [{command: sh count.sh}]", "count.sh": script})
    counted.commit({".gitignore": "out"})
    pawl("ci")
    counted.branch("topic")
    counted.commit({"README": "words"})
    row = row_of(ci(pawl, env=flags), "instructions")
    assert (row["base"], row["head"]) == (2000, 2000)


def test_a_run_during_which_the_checkout_changed_is_no_baseline(pawl, counted):
    script = 'test -z "$SWITCH" || git checkout --quiet topic\n' + (counted.path / "count.sh").read_text()
    propose(counted, {"count.sh": script}, {"cost.txt": 3000})
    counted.switch("main")
    pawl("run", env={"SWITCH": "1"})
    assert row_of(ci(pawl, status=1), "instructions")["base"] == 1000


def test_a_run_that_built_nothing_is_no_baseline(pawl, counted):
    script = (counted.path / "count.sh").read_text().replace("cost.txt", "out")
    config = "build: cp cost.txt out\nbenchmarks: [{command: sh count.sh}]"
    counted.commit({"pawl.yml": config, "count.sh": script, ".gitignore": "out"})
    (counted.path / "out").write_text("3000")
    pawl("run", "--no-build")
    counted.branch("topic")
    counted.commit({"cost.txt": 3000})
    assert row_of(ci(pawl, status=1), "instructions")["base"] == 1000


def test_a_commands_cases_on_a_gpu_get_that_gpus_key(pawl, repository, outside):
    (outside / "nvidia-smi").write_text('#!/bin/sh\necho "$GPU, 81559, 550.54.15, 0, GPU-1"\n')
    (outside / "nvidia-smi").chmod(0o755)
    case = '{"name": "gemm", "params": {"device": "cuda"}, "metrics": {"time": {"unit": "ms", "value": 1}}}'
    repository.commit(PROJECT | {"bench.sh": f"""echo '{{"pawl": 1, "results": [{case}]}}'"""})
    for gpu in ("NVIDIA H100", "NVIDIA A100"):
        pawl("run", env={"GPU": gpu, "PATH": f"{outside}:{os.environ['PATH']}"})
    first, second = sorted(series["hardware"] for series in data(pawl("history", "--format", "json")))
    assert ("a100" in first, "h100" in second) == (True, True)


def test_the_nearest_pawl_yml_counts_in_a_monorepo(pawl, repository):
    service = repository.path / "services" / "api"
    (service / "source").mkdir(parents=True)
    files = {f"services/api/{name}": text for name, text in PROJECT.items()}
    propose(repository, files | {"pawl.yml": "benchmarks: [{command: 'false'}]"}, {"services/api/cost": 300})
    verdict = ci(pawl, cwd=service / "source", status=1)
    assert (sides_of(verdict), notes_of(verdict)) == ((100, 300), "")


def test_the_remotes_default_branch_is_the_baseline(pawl, repository, outside):
    repository.commit(PROJECT | {"cost": 900})
    repository.branch("develop")
    repository.commit({"cost": 100})
    repository.git("clone", "--quiet", repository.path, outside / "clone")
    clone = Repository(outside / "clone", repository.environment)
    clone.branch("topic", "develop")
    clone.commit({"cost": 300})
    assert sides_of(ci(pawl, cwd=clone.path, status=1)) == (100, 300)


def test_a_stale_build_is_neither_stored_nor_blamed(pawl, repository):
    script = "test $(cat out/cost) != crash || kill -SEGV $$\n" + REPORT.format("out/cost")
    repository.commit(built("mkdir -p out && cp -n cost out") | {"bench.sh": script})
    (repository.path / "out").mkdir()
    for stale in ("900", "crash"):
        commit = repository.commit()
        (repository.path / "out" / "cost").write_text(stale)
        pawl("ci")
        assert data(pawl("export", commit))["results"][0]["metrics"]["time"]["value"] == 100


def test_a_case_that_only_the_checkout_can_run_is_no_pass(pawl, repository):
    script = 'echo name,value,unit; echo small,5,ms; test ! -f .cache/corpus || echo "large,$(cat cost),ms"'
    propose(repository, PROJECT | {"bench.sh": script, ".gitignore": ".cache"}, {"cost": 300})
    (repository.path / ".cache").mkdir()
    (repository.path / ".cache" / "corpus").touch()
    assert "'large' does not run there" in doubt_of(ci(pawl, status=4))


def test_a_build_folder_is_no_input(pawl, repository):
    propose(repository, PROJECT | {"pawl.yml": BENCHMARKS + "inputs: [out]", ".gitignore": "out"}, {})
    (repository.path / "out").mkdir()
    (repository.path / "out" / "CMakeCache.txt").touch()
    assert "'out' is a build folder" in pawl("ci", status=2).stderr


C_PROJECT = {
    "bench.c": "#include <stdio.h>\n#include <cost.h>\n"
    'int main() { printf("name,value,unit\\nwork,%d,ms\\n", COST); }',
    "cost.h": "#define COST 100",
    ".gitignore": "out",
}


def propose_slower_c(repository, flags, command="out/squeeze"):
    build = f"mkdir -p out && cc {flags} bench.c -o out/squeeze"
    config = json.dumps({"build": build, "benchmarks": [{"command": "sh bench.sh"}]})
    propose(repository, C_PROJECT | {"pawl.yml": config, "bench.sh": command}, {"cost.h": "#define COST 300"})


def test_flags_and_folders_in_variables_reach_each_sides_own_copy(pawl, repository):
    propose_slower_c(repository, "$CPPFLAGS -L$OUT", "$OUT/squeeze")
    variables = {"CPPFLAGS": f"-DX -I{repository.path}", "OUT": str(repository.path / "out")}
    assert sides_of(ci(pawl, env=variables, status=1)) == (100, 300)


@pytest.mark.parametrize("place", ["the checkout", "a prefix"])
def test_a_base_that_is_built_from_the_heads_source_is_no_pass(pawl, repository, outside, place):
    folder = repository.path if place == "the checkout" else outside
    propose_slower_c(repository, f"-I{folder}")
    (outside / "cost.h").write_text("#define COST 300")
    for _ in range(2):
        assert f"read {folder}/cost.h" in doubt_of(ci(pawl, status=4))


def test_an_installed_copy_of_the_built_program_is_no_pass(pawl, repository, outside):
    propose_slower_c(repository, "-I.", f"{outside}/squeeze")
    subprocess.run(["cc", "-I.", "bench.c", "-o", outside / "squeeze"], cwd=repository.path, check=True)
    assert f"the same program, {outside}/squeeze" in doubt_of(ci(pawl, status=4))


def test_a_new_source_that_only_looks_like_a_benchmark_is_not_lent(pawl, repository):
    script = "echo name,value,unit; echo work,$(( $(cat *bench*.cost) 0 )),ms"
    propose(repository, PROJECT | {"bench.sh": script, "bench.cost": "100+"}, {"workbench.cost": "200+"})
    assert sides_of(ci(pawl, status=1)) == (100, 300)


def test_a_project_that_moves_does_not_pass_as_new(pawl, repository):
    propose(repository, PROJECT, {})
    (repository.path / "core").mkdir()
    repository.git("mv", *PROJECT, "core")
    repository.commit({"core/cost": 300})
    assert "The base" in doubt_of(ci(pawl, cwd=repository.path / "core", status=4))


def test_data_that_only_the_checkout_has_does_not_excuse_a_crash(pawl, repository):
    script = "cat data >/dev/null || exit 7\n" + PROJECT["bench.sh"]
    crash = {"bench.sh": "cat data >/dev/null || exit 7\nkill -SEGV $$"}
    propose(repository, PROJECT | {"bench.sh": script, ".gitignore": "data", "data": ""}, crash)
    assert "fails sooner there" in doubt_of(ci(pawl, status=4))
