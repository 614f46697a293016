"""The action's own steps, and the generated workflows from event to comment, against the stand-in GitHub."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from actions_runner import ACTION, ACTION_REPOSITORY, Runner
from actions_workflow import (
    DEPENDABOT,
    FORK,
    LABEL,
    REPOSITORY,
    Workflow,
    completion,
    conclusion_of,
    dispatch,
    merge_group,
    pull_request,
    push,
    schedule,
)
from fake_server import Reply
from support import BUILD, HELPERS, SOURCE

CHECKOUT = {"uses": "actions/checkout@v7", "with": {"persist-credentials": False}}
RELEASED = Path(__file__).with_name("released")
TWO_COMMANDS = """benchmarks:
  - {name: first, command: sh count.sh}
  - {name: second, command: sh count.sh | sed s/work/more/}
"""


@pytest.fixture
def tools(outside):
    """The job's PATH: this machine's programs, but for an apt that only takes notes."""
    folder = outside / "tools"
    folder.mkdir()
    for program in Path("/usr/bin").iterdir():
        (folder / program.name).symlink_to(program)
    replace(folder / "sudo", 'shift; exec "$@"')
    replace(folder / "apt-get", f'echo "$@" >>"{outside}/apt.log"')
    (outside / "apt.log").touch()
    return folder


@pytest.fixture
def runner(counted, outside, environment, github, release, tools):
    made = Runner(outside, counted.path, environment | {"PATH": str(tools)}, github)
    made.variables = {
        "PAWL_VERSION": release.version,
        "PAWL_SHA256": release.checksum,
        "PAWL_TARBALL": str(release.tarball),
    }
    return made


@pytest.fixture
def use_action(runner, counted, outside):
    """Runs one job: a checkout, the action with these inputs, and perhaps a script."""

    def run(inputs, then="true", event=None):
        steps = [CHECKOUT, {"uses": ACTION, "with": inputs}, {"run": then}]
        definition = {
            "name": "One job",
            True: {"push": {"branches": ["main"]}, "pull_request": {"types": ["labeled", "synchronize"]}},
            "permissions": {"statuses": "write"},
            "jobs": {"job": {"steps": steps}},
        }
        (outside / "job.yml").write_text(yaml.safe_dump(definition))
        event = event or push("refs/heads/main", sha=counted.git("rev-parse", "main"))
        (job,) = Workflow(outside / "job.yml").play(event, runner)
        return job

    return run


@pytest.fixture
def set_up(pawl, counted, runner):
    """Commits what `pawl init` writes. The result plays an event through both workflows."""

    def run(*arguments, folder=counted.path / ".github" / "workflows"):
        pawl("init", "--action", ACTION, *arguments)
        counted.commit()
        measure, publish = Workflow(folder / "pawl.yml"), Workflow(folder / "pawl-publish.yml")

        def play(event, before_each=lambda job: True):
            jobs = measure.play(event, lambda job: before_each(job) and runner(job))
            finished = completion(measure, event, conclusion_of(jobs), sha=counted.git("rev-parse", "main"))
            jobs += publish.play(finished, runner)
            print(*(f"--- {job.id}\n{job.log}" for job in jobs))
            return jobs

        return play

    return run


def replace(program, script):
    program.unlink(missing_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


def propose(repository, github, cost, source=REPOSITORY, branch="topic", **more):
    """Pull request 7 with its test merge, and the event that labels it."""
    base = repository.git("rev-parse", "main")
    repository.git("checkout", "--quiet", "--detach", base)
    head = repository.commit({"cost.txt": cost})
    merge = repository.git("commit-tree", "-p", base, "-p", head, "-m", "Merge", "HEAD^{tree}")
    repository.git("update-ref", "refs/pull/7/merge", merge)
    repository.switch("main")
    github.add_pull(7, head, head_ref=branch, base_sha=base, head_repository=source)
    return head, pull_request(
        "labeled", LABEL, source=source, branch=branch, head=head, base=base, sha=merge, **more
    )


def results(jobs):
    return [(job.id, job.result) for job in jobs]


def outputs(job):
    return job.steps["pawl"]["outputs"]


def statuses(github):
    return [(status["sha"], status["state"]) for status in github.statuses]


def test_a_release_is_downloaded_and_its_sdk_builds_a_worker(use_action, runner, github, release):
    del runner.variables["PAWL_TARBALL"]
    path = f"/{ACTION_REPOSITORY}/releases/download/v{release.version}/{release.tarball.name}"
    github.inject("GET", path, Reply(302, b"", {"Location": f"{github.origin}/asset"}))
    github.inject("GET", "/asset", Reply(200, release.tarball.read_bytes()))
    script = f"""
        ldd "$(command -v pawl)" | grep "libpqxx.*$RUNNER_TEMP"
        cp {SOURCE}/examples/cpp-sdk/{{*.txt,*.cpp,*.h,*.yml}} .
        pawl run --no-store --max-time 10ms --measure time"""
    job = use_action({"command": "install", "version": f"v{release.version}"}, script)
    assert job.result == "success", job.log
    assert "dot_product[n=1024]" in job.log


@pytest.mark.parametrize(("flaw", "result"), [("", "success"), ("checksum", "failure")])
def test_the_release_of_the_actions_own_source_needs_no_pin(
    set_up, runner, github, release, counted, flaw, result
):
    runner.variables = {}
    path = f"/{ACTION_REPOSITORY}/releases/download/v{release.version}/{release.tarball.name}"
    github.inject("GET", f"{path}.source", Reply(200, Path(f"{release.tarball}.source").read_bytes()))
    github.inject("GET", f"{path}.sha256", Reply(200, ("0" * 64 if flaw else release.checksum).encode()))
    github.inject("GET", path, Reply(200, release.tarball.read_bytes()))
    play = set_up()
    (job,) = play(push("refs/heads/main", sha=counted.git("rev-parse", "main")))
    assert (job.result, "nothing was installed" in job.log) == (result, bool(flaw))
    assert not runner.cache.exists()


@pytest.mark.parametrize(
    ("inputs", "advice"),
    [
        ({"sha256": "0" * 64}, "nothing was installed"),
        ({"sha256": "abc"}, "holds no checksum"),
        ({"version": "99.0"}, "the tarball holds pawl"),
        ({"version": "../../main"}, "write a release's version"),
        ({"tarball": "absent.tar.gz"}, "check the path"),
        ({"command": "cl"}, "choose ci, plan"),
        ({"shard": "1"}, "write it as 1/4"),
    ],
)
def test_a_wrong_pin_or_input_installs_and_runs_nothing(use_action, outside, inputs, advice):
    job = use_action(inputs)
    assert job.result == "failure"
    assert advice in job.log
    assert list(outside.glob("job */**/bin/pawl")) == []


def test_a_tag_that_is_not_the_sources_version_makes_no_release(tmp_path):
    variables = {"PATH": os.environ["PATH"], "GITHUB_REF_TYPE": "tag", "GITHUB_REF_NAME": "v99.0.0"}
    script = [SOURCE / "scripts" / "wheel.sh", tmp_path, BUILD]
    assert subprocess.run(script, env=variables, check=False).returncode == 3
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not (BUILD / "bin" / "pawl-benchmarks").exists(), reason="the build has no benchmarks")
def test_a_whole_installation_has_the_built_in_suites(tmp_path, environment):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "opt"], check=True)
    command = [tmp_path / "opt" / "bin" / "pawl", "list", "quick"]
    assert "softmax_forward" in subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)


def test_without_a_release_the_tracker_alone_is_built_and_cached_by_source(
    use_action, runner, tools, outside, github, release
):
    runner.variables = {}
    # The version's release is of another source.
    path = f"/{ACTION_REPOSITORY}/releases/download/v{release.version}/{release.tarball.name}"
    github.inject("GET", f"{path}.source", Reply(200, b"0" * 32))
    runner.action_path = outside / "action"
    shutil.copytree(
        SOURCE, runner.action_path, ignore=shutil.ignore_patterns(".*", "build", "build-*", "shared")
    )
    # It really configures. Compiling would take minutes, so the tests' own build is what gets installed.
    cmake = f"""case $1 in
        --build) ninja -C "$2" -t targets all >"{outside}/targets"; cp "{BUILD}/bin/pawl" "$2/bin" ;;
        --install) shift 2; exec "{shutil.which("cmake")}" --install "{BUILD}" "$@" ;;
        *) exec "{shutil.which("cmake")}" "$@" ;;
        esac"""
    replace(tools / "cmake", cmake)

    def targets_built():
        (outside / "targets").write_text("")
        job = use_action({"command": "install"}, "pawl --version")
        assert job.result == "success", job.log
        return {line.partition(":")[0] for line in (outside / "targets").read_text().splitlines()}

    targets = targets_built()
    assert {"pawl", "pawl_benchmark"} <= targets
    assert not {"pawl_kernels", "pawl-benchmarks", "unit_tests"} & targets
    (runner.action_path / "README.md").write_text("Changed.")
    assert not targets_built()
    (runner.action_path / "core" / "text.h").write_text("// Changed.")
    assert targets_built()


def test_the_cache_key_covers_every_folder_of_the_tracker():
    (folders,) = (
        line for line in (SOURCE / "CMakeLists.txt").read_text().splitlines() if "set(PAWL_FOLDERS" in line
    )
    (hashed,) = (
        line for line in (SOURCE / "action" / "common.sh").read_text().splitlines() if " find " in line
    )
    assert set(folders.rstrip(")").split()[1:]) <= set(hashed.split())


def test_valgrind_is_installed_when_a_case_is_first_counted(use_action, counted, tools, outside):
    (tools / "valgrind").unlink()
    replace(tools / "dpkg-query", "exit 1")
    install = f'ln -s "{shutil.which("valgrind")}" "{tools}"'
    replace(tools / "apt-get", f'echo "$@" >>"{outside}/apt.log"; case $* in *valgrind) {install}; esac')
    counted.commit(
        {"pawl.yml": f"build: cp {BUILD}/tests/example_worker .\nbenchmarks: [{{worker: example_worker}}]"}
    )
    assert use_action({"args": "'*n=1024*' --max-time 10ms"}).result == "success"
    assert (outside / "apt.log").read_text() == ""

    job = use_action({"args": "'*n=1024*' --measure instructions"})
    assert job.result == "success", job.log
    assert "instructions" in job.log
    assert (outside / "apt.log").read_text().count("valgrind") == 1


@pytest.mark.parametrize(
    ("kind", "variables", "installs"),
    [
        ("github-hosted", {}, False),
        ("self-hosted", {}, True),
        ("self-hosted", {"PAWL_DATABASE_URL": "postgresql:///pawl"}, False),
    ],
)
def test_postgresql_is_installed_only_for_a_private_store(
    use_action, runner, tools, outside, kind, variables, installs
):
    replace(tools / "dpkg-query", "exit 1")
    # Hides /usr/lib/postgresql from the script.
    runner.environment |= {"BASH_FUNC_compgen%%": "() { false; }", "RUNNER_ENVIRONMENT": kind, **variables}
    assert use_action({"args": "--help"}).result == "success"
    assert ("postgresql" in (outside / "apt.log").read_text()) == installs


def test_one_secret_brings_more_variables(use_action, runner, counted):
    build = """build: test "$A $B" = 'x=1 $(y)' -a -z "$PAWL_ENV"\n"""
    counted.commit({"pawl.yml": (counted.path / "pawl.yml").read_text() + build})
    runner.variables["PAWL_ENV"] = "A=x=1\r\n\nB=$(y)\n"
    assert use_action({}).result == "success"
    runner.variables["PAWL_ENV"] = "a-lone-value"
    log = use_action({}).log
    assert ("must be NAME=VALUE" in log, "a-lone-value" in log) == (True, False)


def test_arguments_are_grouped_by_quotes_and_never_run(use_action, outside):
    job = use_action({"args": f"'$(touch {outside}/ran) *'"})
    assert f"$(touch {outside}/ran) *" in job.log
    assert not (outside / "ran").exists()
    assert "never closed" in use_action({"args": "'a"}).log


def test_a_self_hosted_runner_refuses_a_forks_push_that_a_workflow_let_through(
    use_action, runner, counted, github
):
    runner.environment["RUNNER_ENVIRONMENT"] = "self-hosted"
    _, labeled = propose(counted, github, 1000, FORK)
    pushed = pull_request("synchronize", source=FORK, sha=labeled.sha)
    refused = use_action({"command": "install"}, event=pushed)
    assert refused.result == "failure"
    assert "add it again" in refused.log
    assert use_action({"command": "install"}, event=labeled).result == "success"
    assert use_action({"command": "install", "fork-pushes-approved": True}, event=pushed).result == "success"


def test_a_failing_pull_request_gets_its_comment_status_outputs_and_artifact(set_up, counted, github, runner):
    play = set_up()
    head, event = propose(counted, github, 1200, branch="it's;$(exit)")
    (job,) = play(event)
    assert (job.id, job.result) == ("benchmark", "failure")
    (comment,) = github.comments(7)
    assert "+20" in comment["body"]
    assert "+20" in job.summary
    assert statuses(github) == [(head, "failure")]
    given = outputs(job)
    assert (given["verdict"], given["regressions"]) == ("failed", "1")
    assert (given["base"], given["head"]) == (counted.git("rev-parse", "main"), head)
    assert "1 regressed" in given["headline"]
    assert Path(given["hud-folder"]).parent == Path(given["output-folder"])
    (artifact,) = runner.artifacts(event.run_id).iterdir()
    assert all(
        (artifact / name).exists() for name in ("results.json", "verdict.json", "hud/benchmark-results.json")
    )


@pytest.mark.parametrize("by_tag", [False, True])
def test_a_forks_verdict_is_posted_by_the_second_workflow(set_up, counted, github, by_tag):
    play = set_up()
    head, labeled = propose(counted, github, 1200, FORK, branch="main")
    jobs = play(push(f"refs/tags/{LABEL}/7", sha=head) if by_tag else labeled)
    assert results(jobs) == [("benchmark", "failure"), ("publish", "success")]
    (comment,) = github.comments(7)
    assert "+20" in comment["body"]
    assert statuses(github) == [(head, "failure")]


def test_a_push_a_merge_queue_and_a_dispatch_each_get_a_status(set_up, counted, github):
    play = set_up()
    base = counted.git("rev-parse", "main")
    head, _ = propose(counted, github, 1200)
    assert results(play(push("refs/heads/main", sha=base))) == [("benchmark", "success")]
    assert results(play(merge_group(head, base))) == [("benchmark", "failure")]
    assert github.comments(7) == []
    (job,) = play(dispatch("refs/heads/topic", {"filter": "wo*", "baseline": "main"}, sha=head))
    assert outputs(job)["regressions"] == "1"
    assert len(github.comments(7)) == 1
    assert statuses(github) == [(base, "success"), (head, "failure"), (head, "failure")]


@pytest.mark.parametrize(("source", "last"), [(REPOSITORY, "merge"), (FORK, "publish")])
def test_a_matrix_ends_in_one_comment_that_names_a_lost_job(set_up, counted, github, source, last):
    counted.commit({"pawl.yml": TWO_COMMANDS})
    play = set_up("--shards", 2, "--runner", "ubuntu-24.04", "--runner", "linux,size=large")
    head, event = propose(counted, github, 1000, source)
    jobs = play(event, lambda job: job.context["inputs"]["shard"] != "2/2" or "linux" not in job.runs_on)
    assert [job.id for job in jobs][5:] == [last]
    (comment,) = github.comments(7)
    assert "linux+size=large" in comment["body"].partition("<details")[0]
    assert statuses(github) == [(head, "failure")]

    event.attempt = 2
    assert {job.result for job in play(event)} == {"success"}
    assert len(github.comments(7)) == 1
    assert statuses(github)[1:] == [(head, "success")]


@pytest.mark.parametrize(("gpu_dies", "source"), [(False, REPOSITORY), (True, REPOSITORY), (True, FORK)])
def test_a_gpu_jobs_regression_or_death_fails_the_status(set_up, counted, github, gpu_dies, source):
    worker = f"""#!/bin/sh
[ "$INPUT_MACHINE" != h100 ] || export GPU_MODEL=H100
exec /usr/bin/python3 -IS {HELPERS}/fake_gpu_worker.py"""
    (counted.path / "worker").touch(0o755)
    counted.commit({"pawl.yml": "benchmarks: [{worker: ./worker, max_time: 1ms}]", "worker": worker})
    play = set_up("--gpu", "h100")
    head, event = propose(counted, github, 1000 if gpu_dies else 1200, source)
    jobs = play(event, lambda job: not (gpu_dies and job.id == "gpu"))
    assert [job.id for job in jobs] == ["benchmark", "gpu", "publish" if source == FORK else "merge"]
    assert (jobs[0].result, statuses(github)) == ("success", [(head, "failure")])
    assert ("machine h100" if gpu_dies else "+20") in github.comments(7)[0]["body"]


def test_the_projects_set_up_runs_before_its_build(set_up, pawl, counted):
    action = "runs: {using: composite, steps: [{shell: bash, run: 'echo one >\"$RUNNER_TEMP/tools\"'}]}"
    config = (
        counted.path / "pawl.yml"
    ).read_text() + """build: test "$(cat "$RUNNER_TEMP/tools" | xargs)" = 'one two'\n"""
    counted.commit({".github/actions/pawl-setup/action.yml": action, "pawl.yml": config})
    pawl("init", "--action", ACTION)
    file = counted.path / ".github/workflows/pawl.yml"
    file.write_text(file.read_text().replace("# setup: ", 'setup: echo two >>"$RUNNER_TEMP/tools" # '))
    play = set_up()
    assert results(play(push("refs/heads/main", sha=counted.git("rev-parse", "main")))) == [
        ("benchmark", "success")
    ]


@pytest.mark.parametrize("is_released", [False, True])
def test_dependabots_code_never_runs_beside_a_secret(set_up, counted, github, runner, is_released):
    play = set_up(folder=RELEASED) if is_released else set_up()
    runner.secrets["PAWL_SLACK_URL"] = f"{github.origin}/hook"
    head, event = propose(counted, github, 1200, branch="dependabot/pip/numpy", author=DEPENDABOT)
    jobs = play(event)
    if is_released:
        assert (results(jobs), statuses(github)) == ([("benchmark", "failure")], [])
        assert "run pawl init" in jobs[0].log
    else:
        assert [(job.id, job.secrets) for job in jobs] == [("benchmark", set()), ("publish", set())]
        assert (len(github.comments(7)), statuses(github)) == (1, [(head, "failure")])


@pytest.mark.parametrize("source", [REPOSITORY, FORK])
def test_the_workflows_that_the_last_release_wrote_still_work(set_up, counted, github, source):
    play = set_up(folder=RELEASED)
    head, event = propose(counted, github, 1200, source)
    play(event)
    assert ("+20" in github.comments(7)[0]["body"], statuses(github)) == (True, [(head, "failure")])


def test_a_sharded_dispatch_plans_only_what_it_selects(set_up, counted, runner):
    counted.commit({"pawl.yml": TWO_COMMANDS})
    play = set_up("--shards", 2)
    event = dispatch("refs/heads/main", {"suite": "second"}, sha=counted.git("rev-parse", "main"))
    assert results(play(event)) == [("plan", "success"), ("shard", "success"), ("merge", "success")]
    verdict = json.loads((runner.artifacts(event.run_id) / "pawl-report" / "verdict.json").read_text())
    assert [row["name"] for row in verdict["rows"]] == ["more"]


@pytest.mark.parametrize("shards", [1, 2])
def test_a_schedule_ends_in_the_nightly_report(set_up, counted, runner, shards):
    counted.commit({"pawl.yml": TWO_COMMANDS})
    play = set_up("--shards", shards)
    event = schedule(sha=counted.git("rev-parse", "main"))
    jobs = play(event)
    assert {job.result for job in jobs} == {"success"}
    assert "nightly" in jobs[-1].summary.lower()
    assert list(runner.artifacts(event.run_id).rglob("*nightly*"))


def test_the_dashboard_has_the_history_that_the_checkout_lacks(use_action, runner, counted):
    refused = use_action({"command": "dashboard"})
    assert refused.result == "failure"
    assert "set the secret PAWL_DATABASE_URL" in refused.log

    runner.environment["RUNNER_ENVIRONMENT"] = "self-hosted"
    subjects = []
    for _ in range(2):
        counted.commit()
        subjects.append(counted.git("log", "-1", "--format=%s"))
        use_action({})
    job = use_action({"command": "dashboard"})
    assert job.result == "success", job.log
    site = runner.artifacts(job.event.run_id) / "pawl-dashboard"
    assert (site / "index.html").exists()
    (overview,) = site.glob("data/*/overview.js")
    assert all(subject in overview.read_text() for subject in subjects)
