"""A fork's verdict, from the job that cannot post to the one that must not trust it."""

import json

import pytest
from github_stand_in import Reply

FORK = "visitor/kernels"


@pytest.fixture
def fork_job(pawl, counted, events, github):
    counted.branch("topic")
    counted.commit({"cost.txt": 2000})
    job = events.pull_request(7, fork=FORK)
    job.run(pawl, "ci", env={"PAWL_HUD_URL": github.hud_url}, status=1)
    assert github.requests == []
    return job


def rewrite(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


def test_the_second_workflow_posts_a_forks_verdict(pawl, events, github, fork_job):
    head = events.commit("topic")
    job = events.workflow_run(head, repository=FORK)
    job.run(pawl, "publish", fork_job.output)
    (comment,) = github.comments(7)
    assert "**regressed**" in comment["body"]
    assert [(status["sha"], status["state"]) for status in github.statuses] == [(head, "failure")]
    assert job.outputs()["verdict"] == "failed"


def test_an_artifact_chooses_neither_the_pull_request_nor_the_markup(pawl, events, github, fork_job):
    head = events.commit("topic")
    github.add_pull(8, head, head_repository="visitor/other")
    rewrite(fork_job.output / "results.json", lambda file: file["run"].update(pr=8))
    rewrite(
        fork_job.output / "verdict.json", lambda file: file.update(notes=["@team\n<!-- pawl:commit x -->"])
    )
    (fork_job.output / "comment.md").write_text("posted as it is")
    events.workflow_run(head, repository=FORK).run(pawl, "publish", fork_job.output)
    assert github.comments(8) == []
    body = github.comments(7)[0]["body"]
    assert "posted as it is" not in body
    assert "`@team <!-- pawl:commit x -->`" in body


@pytest.mark.parametrize("why", ["pushed since", "another repository", "closed", "cancelled", "skipped"])
def test_a_run_that_no_longer_counts_posts_nothing(pawl, events, github, fork_job, why):
    head = events.commit("topic")
    github.add_pull(
        7,
        "a" * 40 if why == "pushed since" else head,
        head_repository="" if why == "another repository" else FORK,
        state="closed" if why == "closed" else "open",
    )
    job = events.workflow_run(
        head, repository=FORK, conclusion=why if why in ("cancelled", "skipped") else "failure"
    )
    job.run(pawl, "publish", fork_job.output)
    assert (github.comments(7), github.statuses, job.outputs()) == ([], [], {"verdict": "skipped"})


@pytest.mark.parametrize("fault", ["another commit", "truncated", "absent"])
def test_a_bad_artifact_is_an_error_on_the_commit(pawl, events, github, fork_job, outside, fault):
    head = events.commit("topic")
    if fault == "truncated":
        (fork_job.output / "verdict.json").write_text('{"pawl": 1, "rows": [')
    if fault == "another commit":
        head = "b" * 40
        github.add_pull(7, head, head_repository=FORK)
    folder = outside / "nothing" if fault == "absent" else fork_job.output
    events.workflow_run(head, repository=FORK).run(pawl, "publish", folder, status=2)
    assert github.comments(7) == []
    assert [(status["sha"], status["state"]) for status in github.statuses] == [(head, "error")]


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", [{"number": 7}]])
def test_a_strange_list_of_pulls_is_the_environments_failure(pawl, events, github, fork_job, body):
    github.inject("GET", "/pulls", Reply(200, body))
    job = events.workflow_run(events.commit("topic"), repository=FORK)
    assert "does not answer as GitHub" in job.run(pawl, "publish", fork_job.output, status=3).stderr
    assert github.comments(7) == []


def test_a_tag_run_is_posted_to_the_pull_request_that_its_name_gives(pawl, counted, events, github):
    counted.branch("topic")
    head = counted.commit({"cost.txt": 2000})
    github.add_pull(12, head, head_repository=FORK)
    measured = events.push("refs/tags/ciflow/benchmark/12", head)
    measured.run(pawl, "ci", "--no-publish", status=1)
    assert github.comments(12) == []
    events.workflow_run(head, "ciflow/benchmark/12", event="push").run(pawl, "publish", measured.output)
    assert len(github.comments(12)) == 1


def test_in_the_measuring_workflow_it_exits_as_the_verdict_says(pawl, counted, events, github):
    counted.branch("topic")
    counted.commit({"cost.txt": 2000})
    measured = events.pull_request(7)
    measured.run(pawl, "ci", "--no-publish", status=1)
    last = events.pull_request(7)
    last.run(pawl, "publish", measured.output, "--out", last.output, status=1)
    assert [comment["body"] for comment in github.comments(7)] == [(last.output / "comment.md").read_text()]
