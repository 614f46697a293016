"""A matrix of jobs: the plan, the merged verdict, shards in the store, and hardware aliases."""

import json
import os
import shutil

import pytest
from actions import Events
from support import MISBEHAVING_WORKER, data, row_of, write_results

NO_DATABASE = {"PAWL_DATABASE_URL": "postgresql://pawl:hush@127.0.0.1:1/pawl"}
NAMES = "abcd"
SCRIPT = """printf '{"pawl": 1, "results": [{"name": "%s", "metrics":
  {"instructions": {"unit": "count", "value": %s}}}]}' "$1" "$(cat "$1.txt")"
echo "$1" >> "$CALLS"
"""
ALIASES = "hardware_aliases:\n  pool: [xeon, epyc]\n"


@pytest.fixture
def plan(outside):
    return outside / "plan" / "plan.json"


@pytest.fixture
def project(repository, environment, outside):
    """Four commands, each with one case that costs what its file says."""
    environment["CALLS"] = str(outside / "calls")
    entries = "".join(f"  - {{command: sh count.sh {name}, name: {name}}}\n" for name in NAMES)
    costs = {f"{name}.txt": 1000 for name in NAMES}
    repository.commit({"pawl.yml": f"project: p\nbenchmarks:\n{entries}", "count.sh": SCRIPT, **costs})
    return repository


def shards_of(plan):
    return {entry["name"]: entry["shard"] for entry in json.loads(plan.read_text())["commands"]}


def blockers(verdict):
    return [row["name"] for row in verdict["rows"] if row["blocks"]]


def check(pawl, *arguments, **options):
    return data(pawl("check", "--format", "json", *arguments, **options))


@pytest.mark.usefixtures("project")
def test_the_split_follows_stored_durations(pawl, plan, outside):
    seconds = {"a": 10, "b": 20, "c": 60, "d": 30}
    for attempt, outlier in enumerate([1, 1, 100]):
        results = [
            {"name": name, "suite": name, "duration": value * (outlier if name == "a" else 1)}
            for name, value in seconds.items()
        ]
        file = outside / f"{attempt}.json"
        file.write_text(json.dumps({"pawl": 1, "run": {"id": str(attempt)}, "results": results}))
    pawl("record", *sorted(outside.glob("?.json")))
    table = data(pawl("plan", "--shards", 2, "--out", plan, "--format", "json"))
    assert shards_of(plan) == {"c": 1, "a": 2, "b": 2, "d": 2}
    assert [row["seconds"] for row in table] == [60, 60]


@pytest.mark.parametrize("database", [{}, NO_DATABASE])
def test_with_no_database_the_split_is_even(pawl, project, plan, outside, database):
    done = pawl("plan", "--shards", 2, "--out", plan, env={"GITHUB_OUTPUT": str(outside / "out"), **database})
    assert "even share" in done.stderr
    assert "hush" not in done.stderr
    assert sorted(shards_of(plan).values()) == [1, 1, 2, 2]
    assert '["1/2","2/2"]' in (outside / "out").read_text()
    assert not (project.path / ".pawl").exists()


@pytest.mark.usefixtures("project")
def test_each_command_runs_in_one_shard_and_no_shard_is_idle(pawl, plan, outside):
    assert "only 4 shards" in pawl("plan", "--shards", 9, "--out", plan).stderr
    for index in range(1, 5):
        run = data(pawl("run", "--no-store", "--shard", f"{index}/4", "--plan", plan, "--format", "json"))
        (result,) = run["results"]
        assert shards_of(plan)[result["name"]] == index
        assert result["duration"] > 0
    assert sorted((outside / "calls").read_text().split()) == list(NAMES)


def test_a_workers_cases_are_each_in_one_shard(pawl, tmp_path, plan):
    (tmp_path / "pawl.yml").write_text(f"benchmarks: [{{worker: {MISBEHAVING_WORKER}}}]")

    def listed(*flags):
        return [json.dumps(case) for case in data(pawl("list", "--format", "json", *flags))]

    pawl("plan", "--shards", 3, "--out", plan)
    parts = [listed("--shard", f"{index}/3", "--plan", plan) for index in (1, 2, 3)]
    assert sorted(case for part in parts for case in part) == sorted(listed())
    assert max(map(len, parts)) < len(listed()) / 2


def test_a_job_that_does_not_fit_the_plan_is_refused(pawl, project, plan, outside):
    pawl("plan", "--shards", 2, "--machines", "x86, arm", "--out", plan)

    def refusal(*flags, file=plan):
        return pawl("run", "--plan", file, *flags, status=2).stderr

    assert "give --shard I/2" in refusal("--shard", "1/3")
    assert "give --shard I/2" in refusal()
    assert "one of x86, arm" in refusal("--shard", "1/2")
    assert "did you mean 'arm'" in refusal("--shard", "1/2", "--machine", "amr")
    assert "not a plan" in refusal(file=write_results(outside / "results.json", {"a": 1}))
    (outside / "wild.json").write_text(plan.read_text().replace('"shard": 2', '"shard": 7'))
    assert "commands[1].shard: expected a whole number from 1 to 2" in refusal(file=outside / "wild.json")
    project.commit()
    assert "run `pawl plan` again" in refusal("--shard", "1/2", "--machine", "arm")
    assert not (outside / "calls").exists()


@pytest.mark.parametrize(
    "flags",
    [["--shards", 0], ["--shards", "two"], ["--machines", "a,a"], ["--shards", 200, "--machines", 2]],
)
@pytest.mark.usefixtures("project")
def test_an_impossible_matrix_is_refused(pawl, plan, flags):
    pawl("plan", "--out", plan, *flags, status=2)
    assert not plan.exists()


@pytest.fixture
def events(outside, project, github):
    return Events(outside, project, github)


def test_a_plan_follows_the_events_selection(pawl, project, events, plan):
    nightly = "  - {command: sh count.sh e, name: e, only: nightly}\n"
    project.commit({"pawl.yml": (project.path / "pawl.yml").read_text() + nightly})
    for job, expected in (
        (events.push(), "abcd"),
        (events.schedule(), "abcde"),
        (events.dispatch("main", suite="b"), "b"),
    ):
        job.run(pawl, "plan", "--shards", 2, "--out", plan)
        assert "".join(shards_of(plan)) == expected


def test_a_matrix_ends_in_one_comment(pawl, project, events, github, outside):
    project.branch("topic")
    project.commit({"b.txt": 1500})
    artifacts = outside / "artifacts"
    plan = artifacts / "plan" / "plan.json"
    job = events.pull_request(7)
    job.run(pawl, "plan", "--shards", 2, "--machines", "x86,arm", "--out", plan)
    first, second = json.loads(job.outputs()["shards"])

    def measure(shard, machine, hardware, attempt=1):
        out = artifacts / f"{machine}-{shard[0]}-{attempt}"
        flags = ["--shard", shard, "--plan", plan, "--machine", machine, "--hardware", hardware]
        job.run(pawl, "ci", *flags, "--out", out, "--no-publish", status=None)

    def publish():
        verdict = data(job.run(pawl, "publish", artifacts, "--format", "json", status=1))
        (comment,) = github.comments(7)
        return verdict, comment["body"]

    measure(first, "x86", "xeon")
    assert github.comments(7) == []
    verdict, comment = publish()
    assert blockers(verdict) == ["machine arm", "shard 2/2 on x86"]
    assert "it never reported; it has b, d" in comment

    measure(second, "x86", "epyc")
    measure(second, "x86", "xeon", attempt=2)
    for shard in (first, second):
        measure(shard, "arm", "neoverse")
    verdict, comment = publish()
    assert sorted((row["hardware"], row["name"], row["blocks"]) for row in verdict["rows"]) == [
        (hardware, name, name == "b") for hardware in ("neoverse", "xeon") for name in NAMES
    ]
    assert "| `neoverse` | ❌ 1 regressed, 3 unchanged |" in comment
    assert comment.count("History is off") == 1


def rewrite(file, change):
    document = json.loads(file.read_text())
    change(document)
    file.write_text(json.dumps(document))


def test_a_bad_folder_is_refused_and_its_text_stays_text(pawl, project, outside):
    good = outside / "good"
    pawl("plan", "--shards", 2, "--out", good / "plan.json")
    for index in (1, 2):
        pawl(
            "ci", "--shard", f"{index}/2", "--plan", good / "plan.json", "--out", good / str(index), "--pr", 3
        )
    pawl("publish", good)

    def header(**fields):
        return lambda job: rewrite(job / "results.json", lambda file: file["run"].update(fields))

    def link(job):
        (job / "verdict.json").unlink()
        (job / "verdict.json").symlink_to(good / "2" / "verdict.json")

    def publish(spoil, status):
        folder = outside / "spoilt"
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(good, folder)
        spoil(folder / "2")
        return pawl("publish", folder, "--format", "markdown", status=status)

    for spoil, cause in (
        (link, "a link or a special file"),
        (lambda job: os.mkfifo(job / "plan.json"), "a link or a special file"),
        (lambda job: os.truncate(job / "results.json", 65 << 20), "larger than 64 MiB"),
        (lambda job: os.truncate(job / "verdict.json", 100), "verdict.json"),
        (lambda job: (job / "results.json").unlink(), "results.json"),
        (lambda job: job.joinpath(*"d" * 20).mkdir(parents=True), "folders deep"),
        (header(commit="f" * 40), "give the files of one workflow run"),
        (header(commit="../main"), "not a commit's hash"),
        (header(pr=4), "pull request '4'"),
        (header(machine="m" * 300), "over 256 bytes"),
    ):
        assert cause in publish(spoil, 2).stderr
    assert "no verdict" in publish(lambda job: (job / "verdict.json").unlink(), 1).stdout
    shown = publish(header(machine="@all\n# big"), 1).stdout
    assert "`shard 1/2 on @all" in shown
    assert "\n# big" not in shown
    assert "holds no results.json" in pawl("publish", good / "1" / "hud", status=2).stderr


def test_check_merges_stored_shards_and_names_what_is_missing(pawl, project, plan):
    def job(index, machine):
        pawl("run", "--shard", f"{index}/2", "--plan", plan, "--machine", machine, "--hardware", machine)

    pawl("run", "--hardware", "x86")
    (project.path / "a.txt").write_text("5000")
    project.commit()
    pawl("run", "--hardware", "arm")
    pawl("run", "--hardware", "x86")
    project.commit()
    pawl("plan", "--shards", 2, "--machines", 2, "--out", plan)
    job(1, "x86")
    assert blockers(check(pawl, status=1)) == ["1 of 2 machines", "shard 2/2 on x86"]
    job(2, "x86")
    job(2, "arm")
    assert blockers(check(pawl, status=1)) == ["shard 1/2 on arm"]
    check(pawl, "--hardware", "x86")
    job(1, "arm")
    rows = check(pawl)["rows"]
    assert sorted((row["hardware"], row["name"], row["verdict"]) for row in rows) == [
        (hardware, name, "unchanged") for hardware in ("arm", "x86") for name in NAMES
    ]


def test_shards_of_uncommitted_changes_are_checked_together(pawl, project):
    pawl("run")
    (project.path / "a.txt").write_text("2000")
    for index in (1, 2):
        pawl("run", "--shard", f"{index}/2")
    verdict = check(pawl, status=1)
    assert (blockers(verdict), len(verdict["rows"])) == (["a"], 4)


@pytest.mark.parametrize("planned", [True, False])
def test_a_lone_shard_of_the_base_does_not_cover_the_other_cases(pawl, project, plan, planned):
    pawl("plan", "--shards", 2, "--out", plan)
    lone = data(pawl("run", "--shard", "1/2", "--format", "json", *(["--plan", plan] if planned else [])))
    unmeasured = sorted(set(NAMES) - {result["name"] for result in lone["results"]})
    assert 0 < len(unmeasured) < len(NAMES)
    project.branch("topic")
    project.commit({f"{name}.txt": 2000 for name in unmeasured})
    assert blockers(data(pawl("ci", "--format", "json", status=1))) == unmeasured


def test_a_shard_that_measures_its_base_again_leaves_the_base_whole(pawl, project, plan):
    pawl("run", "--machine", "old", "a", "b", "c")
    project.commit()
    pawl("plan", "--shards", 4, "--out", plan)
    done = pawl("ci", "--shard", f"{shards_of(plan)['d']}/4", "--plan", plan, "--machine", "new")
    assert "measuring the base" in done.stderr
    assert len(check(pawl, "HEAD~1")["rows"]) == 4


def test_an_alias_joins_two_keys_and_changes_nothing_stored(pawl, project, outside):
    pawl("run", "--hardware", "xeon", "--out", outside / "base.json")
    project.commit({"a.txt": 2000})
    pawl("run", "--hardware", "epyc", "--out", outside / "head.json")
    apart = check(pawl, status=4)
    assert not apart["has_baseline"]

    config = outside / "joined.yml"
    config.write_text((project.path / "pawl.yml").read_text() + ALIASES)
    for command in (
        ["check"],
        ["check", "--hardware", "xeon"],
        ["compare", "HEAD~1", "HEAD", "--hardware", "pool"],
        ["compare", outside / "base.json", outside / "head.json"],
    ):
        row = row_of(
            data(pawl(*command, "--config", config, "--format", "json", status=1)), "instructions", "a"
        )
        assert (row["hardware"], row["change"]) == ("pool", 1)
    for name in ("pool", "epyc"):
        history = data(pawl("history", "a", "--hardware", name, "--config", config, "--format", "json"))
        assert len(history) == 2
    assert data(pawl("export", "HEAD", "--config", config))["run"]["hardware"]["name"] == "epyc"
    assert check(pawl, status=4) == apart


def test_a_job_under_an_alias_stores_its_key_and_follows_entries_for_the_other(pawl, project):
    expectation = "expectations: [{match: b, hardware: xeon, skip: true, reason: too hot}]\n"
    project.commit({"pawl.yml": (project.path / "pawl.yml").read_text() + ALIASES + expectation})
    pawl("run", "--hardware", "xeon")
    accepted = "- {case: a, metric: instructions, hardware: xeon, bound: 200%, reason: intended}\n"
    project.commit({"a.txt": 2000, "pawl-accepted.yml": accepted})
    done = pawl("ci", "--hardware", "epyc", "--format", "json")
    assert len(data(pawl("history", "a", "--format", "json"))) == 2, "the base's stored run serves the alias"
    assert row_of(data(done), "instructions", "a")["verdict"] == "regressed"
    assert "too hot" in row_of(data(done), "status", "b")["note"]
    assert data(pawl("export", "HEAD"))["run"]["hardware"]["name"] == "epyc"


def test_a_key_in_two_aliases_is_refused(pawl, tmp_path):
    (tmp_path / "pawl.yml").write_text(ALIASES + "  other: [epyc]\n")
    assert "pawl.yml:3: 'epyc' belongs to both" in pawl("list", status=2).stderr


def test_an_entry_can_be_for_one_kind_of_run(pawl, tmp_path):
    (tmp_path / "pawl.yml").write_text(
        "benchmarks: [{command: both}, {command: long, only: nightly}, {command: short, only: changes}]"
    )

    def listed(*flags):
        return [case["name"] for case in data(pawl("list", "--format", "json", *flags))]

    assert (listed(), listed("--nightly"), listed("long")) == (["both", "short"], ["both", "long"], ["long"])


def test_a_job_keeps_the_profiles_of_both_sides(pawl, repository, outside):
    repository.commit(
        {"pawl.yml": f"build: cp {MISBEHAVING_WORKER} worker\nbenchmarks: [{{worker: worker}}]"}
    )
    repository.branch("topic")
    repository.commit()
    pawl("ci", "stack_strings", "--out", outside / "out")
    for side in ("base", "head"):
        (profile,) = (outside / "out" / "profiles" / side).glob("callgrind.out.stack_strings.*")
        assert "events: Ir" in profile.read_text()
