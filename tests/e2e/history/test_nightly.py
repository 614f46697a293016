"""`pawl nightly` and `pawl alerts`, with a store and without one."""

import csv
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from actions import Events
from fake_server import Reply
from github_stand_in import refusal
from markdown_page import Page
from support import data, write_results
from webhook_stand_in import WebhookStandIn

RECEIVERS = "receivers: [{type: github}, {type: webhook}]\n"
# Two series that cost what cost.txt says. A slow machine is a variable, and in no commit.
SCRIPT = """printf '{"pawl": 1, "results": [
  {"name": "work", "metrics": {"time": {"unit": "us", "value": %s}}},
  {"name": "count", "metrics": {"instructions": {"unit": "count", "value": %s}}}]}' \\
  "$(( $(cat cost.txt) * ${SLOWNESS:-1} ))" "$(cat count.txt)"
"""
NO_SERVER = "postgresql:///pawl?host=/nonexistent"


@pytest.fixture
def hooks():
    with WebhookStandIn() as server:
        yield server


@pytest.fixture
def store(pawl, repository):
    """Keeps the private server up, which spares each command its start."""
    pawl("db", "start")
    yield
    pawl("db", "stop")


@pytest.fixture
def project(repository):
    config = "project: acme/kernels\nbenchmarks: [{command: sh bench.sh}]\n" + RECEIVERS
    repository.commit({"pawl.yml": config, "bench.sh": SCRIPT, "cost.txt": 100, "count.txt": 1000})
    return repository


@pytest.fixture
def nightly(pawl, github, hooks):
    """The one hardware's report."""

    def run(*arguments, env=None, status=0):
        variables = {**github.environment(), **hooks.environment(), **(env or {})}
        done = pawl("nightly", "--format", "json", *arguments, env=variables, status=status)
        (report,) = data(done)["reports"]
        return report

    return run


@pytest.fixture
def record(pawl, repository, outside, store):
    """Stores a run for each dictionary of values, each on a new commit."""

    def record_runs(runs, metric="instructions", unit="count", hardware="box", commits=None, **run):
        commits = commits or [repository.commit() for _ in runs]
        files = [
            write_results(
                outside / f"{i}.json", values, metric, unit, commit=commit, hardware={"name": hardware}, **run
            )
            for i, (commit, values) in enumerate(zip(commits, runs, strict=True))
        ]
        pawl("record", *files)
        return commits

    return record_runs


@pytest.fixture
def schedule(outside):
    (outside / "event.json").write_text('{"schedule": "0 3 * * *"}')
    return {
        "GITHUB_EVENT_NAME": "schedule",
        "GITHUB_EVENT_PATH": str(outside / "event.json"),
        "GITHUB_STEP_SUMMARY": str(outside / "summary.md"),
    }


def counts(*values):
    return [{"work": value} for value in values]


def events(hooks):
    return [post["event"] for post in hooks.webhook_posts]


def names(entries):
    return [entry["name"] for entry in entries]


def test_a_regression_in_thirty_commits_is_one_alert_from_its_commit_to_its_fix(
    pawl, project, store, nightly, github, hooks
):
    commits = []
    for number in range(30):
        costs = {"cost.txt": 150, "count.txt": 1200} if number == 17 else {}
        commits.append(project.commit(costs))
        if number % 3 == 0 or number == 29:
            pawl("run")

    (alert,) = nightly("--bisect")["new"]
    assert (alert["good"], alert["bad"], alert["commit"]) == (commits[15], commits[18], commits[17])
    assert names(alert["series"]) == ["work", "count"]
    (issue,) = github.issues
    assert commits[17][:7] in issue["title"]
    (line,) = pawl("alerts").stdout.splitlines()
    assert line.startswith(alert["id"])
    assert issue["html_url"] in line

    project.commit()
    pawl("run")
    report = nightly("--bisect")
    assert (report["new"], [entry["id"] for entry in report["open"]]) == ([], [alert["id"]])
    assert (len(github.issues), events(hooks)) == (1, ["opened"])

    fix = project.commit({"cost.txt": 100, "count.txt": 1000})
    pawl("run")
    report = nightly("--bisect")
    assert [series["recovered_at"] for series in report["recovered"][0]["series"]] == [fix, fix]
    assert report["new"] == report["open"] == report["improvements"] == []
    assert (issue["state"], events(hooks)) == ("closed", ["opened", "closed"])
    assert pawl("alerts").stdout == ""
    assert nightly()["recovered"] == []
    assert events(hooks) == ["opened", "closed"]


def test_a_paired_run_confirms_a_timing_and_clears_a_slow_machine(pawl, project, store, nightly):
    for _ in range(6):
        project.commit()
        pawl("run")
    project.commit()
    pawl("run", env={"SLOWNESS": "2"})
    report = nightly()
    assert (report["new"], names(report["unconfirmed"])) == ([], ["work"])

    project.commit()
    pawl("run")
    bad = project.commit({"cost.txt": 400})
    pawl("run")
    (alert,) = nightly()["new"]
    assert (alert["commit"], alert["series"][0]["evidence"]) == (bad, "paired")


HOSTED = {"RUNNER_ENVIRONMENT": "github-hosted"}


def test_a_hosted_runner_confirms_the_step_of_another_processor(pawl, project, store, nightly):
    for cost in [100] * 6 + [400]:
        bad = project.commit({"cost.txt": cost})
        pawl("run", "--hardware", "other")
    report = nightly()
    assert (report["new"], names(report["unconfirmed"])) == ([], ["work"])
    (alert,) = nightly(env=HOSTED)["new"]
    assert (alert["commit"], alert["series"][0]["evidence"]) == (bad, "paired")


def test_a_processor_that_is_new_to_the_pool_delays_no_alert(pawl, project, store, github, hooks):
    def night(**variables):
        done = pawl("nightly", "--format", "json", env=github.environment() | hooks.environment() | variables)
        return data(done)["reports"]

    pawl("run", "--hardware", "other")
    night()
    bad = project.commit({"cost.txt": 400})
    pawl("run")
    (alert,) = [alert for report in night(**HOSTED) for alert in report["new"]]
    assert (alert["commit"], names(alert["series"])) == (bad, ["work"])


def test_a_processor_that_the_pool_no_longer_gives_has_not_stopped_reporting(pawl, record):
    record([{"work": 100}], hardware="rare", time="2026-03-01T03:17:00Z")
    record([{"work": 100, "gone": 100}], hardware="usual", time="2026-03-09T03:17:00Z")
    record([{"work": 100}], hardware="usual", time="2026-03-10T03:17:00Z")
    for runner, expected in (({}, ["work", "gone"]), (HOSTED, ["gone"])):
        reports = data(pawl("nightly", "--format", "json", env=runner))["reports"]
        assert [name for report in reports for name in names(report["stopped"])] == expected


@pytest.mark.parametrize("cause", ["commit", "machine"])
def test_a_step_among_the_runs_of_one_commit_is_paired_across_it(pawl, project, store, nightly, cause):
    commits = []
    for _ in range(12):
        commits.append(project.commit())
        pawl("run")
    for _ in range(2):
        pawl("run", env={"SLOWNESS": "2"})
    for _ in range(5):
        commits.append(project.commit({"cost.txt": 200} if cause == "commit" else {}))
        pawl("run", env={"SLOWNESS": "2" if cause == "machine" else "1"})
    report = nightly()
    ranges = [(alert["good"], alert["bad"]) for alert in report["new"]]
    if cause == "commit":
        assert (ranges, report["machine"]) == ([(commits[10], commits[12])], [])
        assert nightly()["machine"] == []
    else:
        assert (ranges, names(report["machine"]), report["unconfirmed"]) == ([], ["work"], [])


def test_recorded_timings_need_three_runs_and_no_git(pawl, record, nightly):
    noise = random.Random(1)
    runs = counts(*(level * noise.gauss(1, 0.01) for level in [100] * 20 + [125] * 3))
    commits = [f"{number:040x}" for number in range(1000, 977, -1)]
    record(runs[:-1], "time", "ns", commits=commits[:-1])
    assert nightly()["new"] == []
    record([{"work": 0.125}], "time", "us", commits=commits[-1:])
    (alert,) = nightly()["new"]
    assert (alert["good"], alert["bad"], alert["commit"]) == (commits[19], commits[20], None)
    assert alert["series"][0]["change"] == pytest.approx(0.25, abs=0.02)


def noisy(level, runs, seed):
    noise = random.Random(seed)
    return counts(*(level * noise.gauss(1, 0.005) for _ in range(runs)))


@pytest.mark.parametrize(("bad", "good"), [(4, 4), (3, 8), (10, 10)])
def test_a_timing_regression_that_returns_after_its_fix_is_a_new_alert(record, nightly, bad, good):
    record(noisy(100, 20, 1) + noisy(130, bad, 2), "time", "ns")
    (first,) = nightly()["new"]
    record(noisy(100, good, 3), "time", "ns")
    assert [alert["id"] for alert in nightly()["recovered"]] == [first["id"]]
    again = record(noisy(130, 3, 4), "time", "ns")
    assert [alert["commit"] for alert in nightly()["new"]] == [again[0]]


@pytest.mark.parametrize("runs", [3, 16])
def test_a_doubling_early_in_a_history_is_an_alert(record, nightly, runs):
    commits = record(noisy(100, 3, 1) + noisy(200, runs, 2), "time", "ns")
    assert [alert["commit"] for alert in nightly()["new"]] == [commits[3]]


def test_a_private_store_does_not_hide_the_alerts_of_a_job_without_one(pawl, counted, github, outside):
    jobs = Events(outside, counted, github)
    jobs.schedule().run(pawl, "ci")
    culprit = counted.commit({"cost.txt": 2000})
    counted.commit()
    jobs.schedule().run(pawl, "ci")
    pawl("run")
    assert "GITHUB_TOKEN" in pawl("alerts").stderr
    (line,) = pawl("alerts", env=github.environment()).stdout.splitlines()
    assert culprit[:7] in pawl("bisect", line.split()[0], env=github.environment()).stdout


def test_git_gives_the_order_and_other_branches_do_not_count(repository, record, nightly):
    commits = [repository.commit() for _ in range(3)]
    record(counts(120, 120, 100), commits=commits[::-1])
    repository.branch("topic")
    record(counts(500))
    record(counts(900), commits=commits[-1:], pr=7)
    assert [alert["commit"] for alert in nightly()["new"]] == [commits[1]]


def test_a_shallow_clone_that_is_behind_sees_the_whole_history(pawl, repository, record, outside):
    (repository.path / "pawl.yml").write_text("project: acme/kernels")
    commits = record(counts(100, 120, 120), branch="main")
    repository.git("clone", "--quiet", "--depth", 1, repository.path.as_uri(), outside / "clone")
    commits += record(counts(150), branch="main")
    record(counts(900), commits=["f" * 40], branch="topic")
    done = pawl(
        "nightly",
        "--format",
        "json",
        cwd=outside / "clone",
        env={"PAWL_HOME": str(repository.path / ".pawl")},
    )
    assert [alert["bad"] for alert in data(done)["reports"][0]["new"]] == [commits[1], commits[3]]


def test_an_alias_joins_two_machines_into_one_series(repository, record, nightly):
    (repository.path / "pawl.yml").write_text("hardware_aliases: {pool: [old, new]}")
    record(counts(100), hardware="old")
    commits = record(counts(120), hardware="new")
    report = nightly()
    assert (report["hardware"], [alert["commit"] for alert in report["new"]]) == ("pool", commits)


def test_a_rarely_measured_series_is_read_beyond_the_window(record, nightly):
    runs = [{"often": 1} for _ in range(170)]
    runs[3]["rarely"], runs[168]["rarely"] = 100, 150
    commits = record(runs, commits=[f"commit-{number}" for number in range(170)])
    report = nightly()
    assert [(alert["good"], alert["bad"]) for alert in report["new"]] == [(commits[3], commits[168])]
    assert report["stopped"] == []


def test_each_hardware_gets_its_files_and_one_commit_is_one_alert(pawl, record, outside):
    awkward = "a|b `c` @d <e>"
    commits = record([{awkward: 100}, {awkward: 120}])
    record([{awkward: 100}, {awkward: 130}], commits=commits, hardware="../gpu 1")
    summary = outside / "summary.md"
    done = pawl("nightly", "--out", outside / "out", env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert done.stdout.count("New regressions (1)") == summary.read_text().count("New regressions (1)") == 2
    assert len(list((outside / "out").glob("nightly-*"))) == 4
    page = Page((outside / "out" / "nightly-box.md").read_text())
    assert [(row["case"], row["change"]) for row in page.rows(0)] == [(awkward, "+20.0%")]
    assert "@d" not in page.prose
    (alert,) = json.loads((outside / "out" / "nightly-box.json").read_text())["new"]
    assert [(entry["id"], len(entry["series"])) for entry in data(pawl("alerts", "--format", "json"))] == [
        (alert["id"], 2)
    ]
    rows = csv.DictReader(pawl("nightly", "--hardware", "box", "--format", "csv").stdout.splitlines())
    assert [(row["section"], row["after"]) for row in rows] == [("open", "120")]
    assert "did you mean 'box'" in pawl("nightly", "--hardware", "bix", status=2).stderr


def test_the_report_has_what_raises_no_alert(pawl, repository, store, outside, nightly):
    for number in range(12):
        values = {"faster": 100 if number < 6 else 80, "creeping": 1000 + 5 * number}
        values["rebuilt"] = 100 if number < 11 else 50
        if number < 9:
            values["gone"] = 1
        results = [
            {"name": name, "metrics": {"instructions": {"unit": "count", "value": value}}}
            for name, value in values.items()
        ]
        results.append({"name": "flips", "status": "failed" if number in (3, 7) else "ok"})
        results.append({"name": "broken", "status": "timeout" if number > 4 else "ok"})
        commit = repository.commit()
        files = [
            {"pawl": 1, "run": {"commit": commit, "toolchain": toolchain}, "results": part}
            for toolchain, part in [
                ({}, results[:2] + results[3:]),
                ({"compiler": "one" if number < 11 else "two"}, results[2:3]),
            ]
        ]
        (outside / f"{number:02}.json").write_text(json.dumps(files))
    pawl("record", *sorted(outside.glob("*.json")))
    report = nightly()
    sections = ("new", "improvements", "drift", "flaky", "failing", "stopped")
    assert [names(report[key]) for key in sections] == [
        [], ["faster"], ["creeping"], ["flips"], ["broken"], ["gone"]
    ]  # fmt: skip
    assert [change["note"] for change in report["toolchain"]] == ["compiler one → two"]
    assert nightly()["toolchain"] == []


def test_an_accepted_regression_raises_no_alert(repository, record, nightly):
    record(counts(100))
    line = "accepted:\n- {case: work, metric: instructions, bound: 25%, reason: it checks its input}\n"
    record(counts(120), commits=[repository.commit({"pawl-accepted.yml": line})])
    later = record(counts(140))
    report = nightly()
    assert [move["after"] for move in report["accepted"]] == [120]
    assert [alert["commit"] for alert in report["new"]] == later


def test_a_failed_delivery_is_retried_and_a_delivered_one_is_not(project, record, nightly, github, hooks):
    record(counts(100, 120))
    hooks.inject("POST", "/hook", Reply(400, b"no"))
    nightly(status=3)
    assert (len(github.issues), events(hooks)) == (1, [])
    github.requests.clear()
    nightly()
    nightly()
    assert events(hooks) == ["opened"]
    assert {request.method for request in github.requests if "/repos/" in request.path} == {"GET"}


def test_nightlies_at_once_open_and_send_once(project, record, nightly, github, hooks):
    record(counts(100, 120))
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: nightly(), range(4)))
    assert sorted(len(report["new"]) for report in reports) == [0, 0, 0, 1]
    assert (len(github.issues), events(hooks)) == (1, ["opened"])


def test_a_dry_run_prints_the_notice_and_changes_nothing(pawl, project, record, github, hooks):
    record(counts(100, 120))
    done = pawl("nightly", "--dry-run", env={**github.environment(), **hooks.environment()})
    assert "Title: Performance regression" in done.stdout
    assert (github.issues, hooks.requests, pawl("alerts", "--all").stdout) == ([], [], "")


def test_an_acknowledged_alert_is_quiet_until_it_recovers(pawl, project, record, nightly, github, hooks):
    commits = record(counts(100, 120))
    (alert,) = nightly()["new"]
    assert "`pawl alerts` lists them" in pawl("alerts", "--ack", "zzz", status=2).stderr
    pawl("alerts", "--ack", alert["id"][:4], "--reason", "known")
    record([{"other": 100}, {"other": 150}], commits=commits)
    (alert,) = nightly()["open"]
    assert (alert["state"], alert["reason"], len(alert["series"])) == ("acknowledged", "known", 2)
    record([{"work": 100, "other": 100}])
    nightly()
    assert events(hooks) == ["opened", "closed"]

    record(counts(200))
    (alert,) = nightly()["new"]
    github.issues[1]["state"] = "closed"
    assert nightly()["open"][0]["state"] == "acknowledged"
    pawl("alerts", "--close", alert["id"])
    report = nightly()
    assert report["new"] == report["open"] == []
    assert events(hooks) == ["opened", "closed"] * 2


def test_bisect_takes_an_alert_and_its_receivers_hear_of_the_commit(pawl, project, store, nightly, hooks):
    pawl("run")
    commits = [project.commit({"count.txt": count}) for count in (1000, 1500, 1500)]
    pawl("run")
    (alert,) = nightly()["new"]
    assert commits[1][:7] in pawl("bisect", alert["id"]).stdout
    assert nightly()["open"][0]["commit"] == commits[1]
    assert events(hooks) == ["opened", "updated"]
    assert "there is no alert 'main'" in pawl("bisect", "main", status=2).stderr


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("{metric: time}", "this rule sets nothing"),
        ("{treshold: 5%}", "did you mean 'threshold'"),
        ("{threshold: 5}", "write 5%"),
        ("{receivers: [webhok]}", "did you mean 'webhook'"),
    ],
)
def test_a_wrong_rule_is_named(pawl, tmp_path, rule, message):
    (tmp_path / "pawl.yml").write_text(f"{RECEIVERS}alerts:\n  - {rule}\n")
    error = pawl("nightly", status=2).stderr
    assert "pawl.yml:3" in error
    assert message in error


def test_outside_a_schedule_nothing_stands_in_for_the_store(pawl, project):
    assert "stored yet" in pawl("nightly").stderr
    assert not (project.path / ".pawl" / "store").exists()
    pawl("nightly", env={"PAWL_DATABASE_URL": NO_SERVER}, status=3)


@pytest.mark.parametrize("database", [{}, {"PAWL_DATABASE_URL": NO_SERVER}], ids=["none", "unreachable"])
def test_without_a_database_issues_and_a_status_are_the_memory(
    project, nightly, github, hooks, schedule, outside, environment, database
):
    environment["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    old = project.commit()
    del environment["GIT_COMMITTER_DATE"]
    bad = project.commit({"cost.txt": 200})
    tip = project.commit()
    env = {**schedule, **database}
    hooks.inject("POST", "/hook", Reply(400, b"no"))
    report = nightly("--bisect", env=env, status=3)
    (alert,) = report["new"]
    assert (report["history"], alert["good"], alert["bad"], alert["commit"]) == (False, old, tip, bad)
    assert "History is off" in (outside / "summary.md").read_text()
    assert [status["sha"] for status in github.statuses] == [tip]

    project.commit()
    report = nightly(env=env)
    assert any(tip[:7] in note for note in report["notes"])
    assert (report["new"], len(report["open"]), events(hooks)) == ([], 1, ["opened"])

    project.commit({"cost.txt": 100})
    report = nightly(env=env)
    assert (len(report["recovered"]), report["improvements"]) == (1, [])
    nightly(env=env)
    assert ([issue["state"] for issue in github.issues], events(hooks)) == (["closed"], ["opened", "closed"])


def test_a_night_whose_issue_was_refused_is_paired_again(project, nightly, github, hooks, schedule):
    nightly(env=schedule)
    project.commit({"count.txt": 2000})
    github.inject("POST", "/issues", refusal(403, "Resource not accessible by integration"))
    nightly(env=schedule, status=3)
    project.commit()
    assert len(nightly(env=schedule)["new"]) == 1
    assert (len(github.issues), events(hooks)) == (1, ["opened"])


def test_the_database_takes_over_an_alert_from_its_outage(
    pawl, project, store, nightly, github, hooks, schedule
):
    outage = {**schedule, "PAWL_DATABASE_URL": NO_SERVER}
    pawl("run")
    nightly(env=outage)
    project.commit({"count.txt": 2000})
    (alert,) = nightly(env=outage)["new"]
    project.commit()
    pawl("run")
    report = nightly(env=schedule)
    assert (report["new"], [entry["id"] for entry in report["open"]]) == ([], [alert["id"]])
    project.commit({"count.txt": 1000})
    assert len(nightly(env=outage)["recovered"]) == 1
    pawl("run")
    assert nightly(env=schedule)["open"] == []
    assert (len(github.issues), events(hooks)) == (1, ["opened", "closed"])
