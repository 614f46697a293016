"""`pawl ci` for each GitHub event, on the checkout that Actions gives."""

import json
import shutil

import pytest
from actions import RUN_URL
from git_server import GitServer
from support import NO_DATABASE, data, row_of

TWO_SUITES = """project: example/counted
benchmarks:
  - {command: sh count.sh, name: small, only: changes}
  - {command: sh count.sh | sed s/work/long_work/, name: large, only: nightly}
"""


@pytest.fixture
def git_server(counted, github):
    with GitServer(counted, github.token) as server:
        yield server


def propose(counted, cost):
    counted.branch("topic")
    return counted.commit({"cost.txt": cost})


def statuses(github):
    return [(status["sha"], status["context"], status["state"]) for status in github.statuses]


def test_a_labelled_pull_request_gets_a_verdict_with_no_database(pawl, counted, events, github):
    base, head = events.commit("main"), propose(counted, 2000)
    job = events.pull_request(7)
    job.run(pawl, "ci", status=1)

    (comment,) = github.comments(7)
    assert "History is off" in comment["body"]
    assert "regressed" in job.summary()
    assert statuses(github) == [(head, "pawl", "failure")]
    assert github.statuses[0]["target_url"] == RUN_URL
    assert job.outputs() == {
        "verdict": "failed",
        "regressions": "1",
        "headline": github.statuses[0]["description"],
        "base": base,
        "head": head,
        "output-folder": str(job.output),
        "hud-folder": str(job.output / "hud"),
    }
    assert not (job.checkout.path / ".pawl" / "store").exists()


def test_an_unreachable_database_does_not_stop_a_pull_request(pawl, counted, events, github):
    propose(counted, 1000)
    job = events.pull_request(7)
    result = job.run(pawl, "ci", env=NO_DATABASE)
    assert row_of(job.verdict(), "instructions")["verdict"] == "unchanged"
    assert "History is off" in github.comments(7)[0]["body"]
    assert "hush" not in result.stderr + job.summary() + github.comments(7)[0]["body"]


def test_another_label_and_a_deleted_tag_start_nothing(pawl, counted, events, github):
    propose(counted, 2000)
    for job in (
        events.pull_request(7, label="bug"),
        events.push("refs/tags/ciflow/benchmark/7", deleted=True),
    ):
        job.run(pawl, "ci")
        assert job.outputs() == {"verdict": "skipped"}
    assert github.requests == []


def test_a_regression_on_main_after_the_branch_point_is_not_the_pull_requests(pawl, counted, events):
    counted.branch("topic")
    counted.commit({"notes.txt": "harmless"})
    counted.switch("main")
    tip = counted.commit({"cost.txt": 3000})
    job = events.pull_request(7)
    job.run(pawl, "ci")
    assert (job.outputs()["base"], row_of(job.verdict(), "instructions")["head"]) == (tip, 3000)


def test_a_slow_run_of_an_old_commit_leaves_the_newer_comment(pawl, counted, events, github):
    old = propose(counted, 2000)
    slow = events.pull_request(7)
    counted.git("reset", "--quiet", "--hard", "main")
    new = counted.commit({"cost.txt": 1001})
    events.pull_request(7).run(pawl, "ci")
    newer = github.comments(7)[0]["body"]

    assert "has moved on" in slow.run(pawl, "ci", status=1).stderr
    assert [comment["body"] for comment in github.comments(7)] == [newer]
    assert statuses(github) == [(new, "pawl", "success"), (old, "pawl", "failure")]
    pawl("comment", slow.output / "verdict.json", "--pr", 7, env=github.environment())
    assert github.comments(7)[0]["body"] == newer

    # A force-push back makes the old commit the head again, and its re-run the one that counts.
    github.add_pull(7, old)
    slow.run(pawl, "ci", status=1)
    assert "regressed" in github.comments(7)[0]["body"]


def test_a_tag_is_judged_as_its_pull_request_against_that_ones_base(pawl, counted, events, github):
    counted.branch("release")
    release = counted.commit({"cost.txt": 2000})
    counted.branch("topic", "release")
    head = counted.commit()
    github.add_pull(12, head, base_ref="release")
    job = events.push("refs/tags/ciflow/benchmark/12", head)
    job.run(pawl, "ci")
    assert job.outputs()["base"] == release
    assert len(github.comments(12)) == 1
    assert json.loads((job.output / "results.json").read_text())["run"]["pr"] == 12

    github.can_write = False
    job.run(pawl, "ci")


def test_a_merge_base_beyond_the_first_fetch_is_found(pawl, counted, events):
    start = events.commit("main")
    head = propose(counted, 1000)
    counted.switch("main")
    counted.commit({"cost.txt": 5000})
    tip = "main"
    for _ in range(310):
        tip = counted.git("commit-tree", "main^{tree}", "-p", tip, "-m", "Wait")
    counted.git("reset", "--quiet", "--hard", tip)
    job = events.push("refs/heads/topic", head)
    job.run(pawl, "ci")
    assert job.outputs()["base"] == start


def test_a_merge_queue_gets_a_status_against_the_entry_ahead(pawl, counted, events, github):
    counted.branch("queue")
    ahead = counted.commit({"cost.txt": 2000})
    head = counted.commit()
    ref = f"refs/heads/gh-readonly-queue/main/pr-7-{ahead}"
    group = {"head_sha": head, "head_ref": ref, "base_sha": ahead, "base_ref": "refs/heads/main"}
    job = events.job("merge_group", ref, head, action="checks_requested", merge_group=group)
    job.run(pawl, "ci")
    assert job.outputs()["base"] == ahead
    assert (statuses(github), github.comments(7)) == ([(head, "pawl", "success")], [])


def test_a_dispatch_reports_to_the_branchs_pull_request_if_it_has_one(pawl, counted, events, github):
    head = propose(counted, 2000)
    alone = events.dispatch("topic")
    alone.run(pawl, "ci", status=1)
    assert "regressed" in alone.summary()
    assert github.comments(7) == []

    github.add_pull(7, head)
    events.dispatch("topic", suite="", filter="", baseline="").run(pawl, "ci", status=1)
    assert len(github.comments(7)) == 1
    assert set(statuses(github)) == {(head, "pawl (dispatch)", "failure")}


@pytest.mark.parametrize("kind", ["tag", "branch", "hash", "short hash", "ancestor"])
def test_a_dispatch_takes_any_revision_as_its_baseline(pawl, counted, events, kind):
    old = events.commit("main")
    counted.git("tag", "v1")
    counted.git("branch", "stable")
    counted.commit({"cost.txt": 2000})
    counted.commit()
    name = {"tag": "v1", "branch": "stable", "hash": old, "short hash": old[:9], "ancestor": "main~2"}[kind]
    job = events.dispatch("main", baseline=name)
    job.run(pawl, "ci", status=1)
    assert job.outputs()["base"] == old


def test_a_dispatch_selects_by_its_inputs_and_they_stay_text(pawl, counted, events):
    counted.commit({"pawl.yml": TWO_SUITES})
    job = events.dispatch("main", suite="large", filter="long_* ")
    job.run(pawl, "ci")
    assert [row["name"] for row in job.verdict()["rows"]] == ["long_work"]

    assert "did you mean 'large'" in events.dispatch("main", suite="lagre").run(pawl, "ci", status=2).stderr
    for text in ("--upload-pack=touch made", "$(touch made)", "main:refs/heads/made"):
        job = events.dispatch("main", baseline=text)
        assert text in job.run(pawl, "ci", status=2).stderr
        assert not (job.checkout.path / "made").exists()
        assert job.checkout.git("branch", "--list", "made") == ""


def test_a_narrow_dispatch_does_not_hide_that_the_full_run_failed(pawl, counted, events, github):
    other = "  - command: sh count.sh | sed 's/work/other/; s/[12]000/5/'\n"
    counted.commit({"pawl.yml": (counted.path / "pawl.yml").read_text() + other})
    propose(counted, 2000)
    events.pull_request(7).run(pawl, "ci", status=1)
    events.dispatch("topic", filter="other").run(pawl, "ci")
    (comment,) = github.comments(7)
    assert "measured only: other" in comment["body"]
    assert "full run still stands (Performance check failed: 1 regressed" in comment["body"]


def test_a_base_that_does_not_build_is_excused_only_by_its_own_failed_job(pawl, counted, events, github):
    counted.commit({"pawl.yml": (counted.path / "pawl.yml").read_text() + "build: test -f repaired\n"})
    counted.branch("topic")
    counted.commit({"repaired": ""})
    events.pull_request(7).run(pawl, "ci", status=4)
    assert "cannot be built" in github.comments(7)[0]["body"]
    events.push().run(pawl, "ci", status=3)
    events.pull_request(7).run(pawl, "ci")
    assert "This change repairs a base" in github.comments(7)[0]["body"]


def test_a_self_hosted_runner_keeps_its_baseline_outside_the_workspace(pawl, counted, events, outside):
    runner = {"RUNNER_ENVIRONMENT": "self-hosted", "XDG_DATA_HOME": str(outside / "data")}
    first = events.push()
    first.run(pawl, "ci", env=runner)
    shutil.rmtree(first.checkout.path)

    counted.commit()
    second = events.push()
    result = second.run(pawl, "ci", env=runner)
    assert "measuring the base" not in result.stderr
    assert "History is off" not in second.summary()

    counted.branch("topic")
    counted.commit({"cost.txt": 1001})
    events.pull_request(7, fork="visitor/kernels").run(pawl, "ci", env=runner)
    history = data(second.run(pawl, "history", "--format", "json", env=runner))
    assert [point["value"] for point in history] == [1000, 1000]
    second.run(pawl, "export", events.commit("topic"), env=runner, status=2)


def test_a_schedule_stores_the_nightly_suite_and_opens_an_alert(pawl, counted, events, github, outside):
    home = {"PAWL_HOME": str(outside / "home")}
    counted.commit({"pawl.yml": TWO_SUITES})
    events.schedule().run(pawl, "ci", env=home)
    culprit = counted.commit({"cost.txt": 2000})
    tip = counted.commit()
    job = events.schedule()
    job.run(pawl, "ci", "--bisect", "--out", job.output, env=home)

    (row,) = job.verdict()["rows"]
    assert (row["name"], row["verdict"], row["blocks"]) == ("long_work", "regressed", False)
    assert statuses(github)[-1] == (tip, "pawl (nightly)", "success")
    (issue,) = github.issues
    (report,) = job.output.glob("nightly-*.json")
    assert json.loads(report.read_text())["new"][0]["commit"] == culprit
    assert culprit[:7] in issue["body"]
    assert culprit[:7] in job.summary()


def test_a_schedule_with_no_database_finds_the_regression_since_last_night(pawl, counted, events, github):
    events.schedule().run(pawl, "ci")
    counted.commit({"cost.txt": 2000})
    for _ in range(2):
        job = events.schedule()
        job.run(pawl, "ci")
        assert "History is off" in job.summary()
        assert [issue["state"] for issue in github.issues] == ["open"]


def test_a_runner_that_lasts_for_one_job_still_pairs_each_night(pawl, counted, events, github, outside):
    for night, cost in enumerate((1000, 2000)):
        counted.commit({"cost.txt": cost})
        runner = {"RUNNER_ENVIRONMENT": "self-hosted", "XDG_DATA_HOME": str(outside / str(night))}
        events.schedule().run(pawl, "ci", env=runner)
        assert len(github.issues) == night


def test_a_push_with_history_off_is_judged_against_its_parent(pawl, counted, events):
    parent = events.commit("main")
    counted.commit({"cost.txt": 2000})
    job = events.push(forced=True, before="f" * 40)
    job.run(pawl, "ci", status=1)
    assert job.outputs()["base"] == parent


@pytest.mark.parametrize(("config", "status"), [("tolerence: 5%", 2), ("build: exit 1\n", 3)])
def test_a_job_that_cannot_finish_says_so(pawl, counted, events, github, config, status):
    counted.branch("topic")
    head = counted.commit({"pawl.yml": (counted.path / "pawl.yml").read_text() + config})
    job = events.pull_request(7)
    job.run(pawl, "ci", status=status)
    assert job.outputs()["verdict"] == "error"
    assert "could not finish" in job.summary()
    assert statuses(github) == [(head, "pawl", "error")]


def test_a_missing_permission_is_named(pawl, counted, events, github):
    propose(counted, 1000)
    job = events.pull_request(7)
    github.permissions["statuses"] = "read"
    assert "statuses: write" in job.run(pawl, "ci").stderr
    github.permissions["pull_requests"] = "read"
    assert "pull-requests: write" in job.run(pawl, "ci", status=3).stderr


def test_a_dry_run_prints_what_would_be_sent(pawl, counted, events, github):
    propose(counted, 2000)
    result = events.pull_request(7).run(
        pawl, "ci", "--dry-run", env={"PAWL_HUD_URL": github.hud_url}, status=1
    )
    for text in (
        "would comment on pull request 7",
        "**regressed**",
        "would set the status",
        "would post the HUD",
    ):
        assert text in result.stderr
    assert github.requests == []


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_private_origin_gets_the_token_only_on_githubs_own_server(
    pawl, counted, events, git_server, is_trusted
):
    propose(counted, 2000)
    job = events.pull_request(7)
    job.checkout.git("remote", "set-url", "origin", f"{git_server.origin}/.git")
    server = {"GITHUB_SERVER_URL": git_server.origin} if is_trusted else {}
    result = job.run(pawl, "ci", "--no-publish", env=server, status=None)
    assert any("authorization" in request.headers for request in git_server.requests) == is_trusted
    assert (result.returncode == 1) == is_trusted
    assert "could not fetch" in result.stderr or is_trusted
    assert git_server.token not in result.stderr + (job.checkout.path / ".git" / "config").read_text()
