"""What the workflows start, cancel and allow for each event, by evaluating them as GitHub does."""

import pytest
import yaml
from actions_expressions import evaluate, expand
from actions_runner import ACTION
from actions_workflow import (
    DEPENDABOT,
    FORK,
    LABEL,
    Event,
    Workflow,
    completion,
    conclusion_of,
    dispatch,
    merge_group,
    pretend,
    pull_request,
    push,
    schedule,
)
from support import SOURCE

TAG = f"refs/tags/{LABEL}/7"
SHAPES = {
    "one job": [],
    "shards": ["--shards", 3],
    "self-hosted": ["--runner", "self-hosted,gpu"],
    "two machines": ["--runner", "ubuntu-24.04", "--runner", "self-hosted,gpu", "--shards", 2],
}
OWN = {
    "label": pull_request("labeled", LABEL),
    "label beside others": pull_request("labeled", LABEL, labels=("bug", LABEL)),
    "later push": pull_request("synchronize"),
    "reopened": pull_request("reopened"),
    "baseline": push("refs/heads/main"),
    "dispatch": dispatch("refs/heads/topic"),
    "schedule": schedule(),
    "merge queue": merge_group(),
}
UNTRUSTED = {
    "fork": pull_request("labeled", LABEL, source=FORK),
    "fork's main": pull_request("labeled", LABEL, source=FORK, branch="main"),
    "deleted fork": pull_request("labeled", LABEL, source=None),
    "dependabot": pull_request("synchronize", actor=DEPENDABOT),
    "tag": push(TAG),
    "dispatch on the tag": dispatch(TAG),
}
IGNORED = {
    "opened": pull_request("opened", labels=()),
    "push without the label": pull_request("synchronize", labels=("bug",)),
    "similar label": pull_request("synchronize", labels=(f"{LABEL}-gpu",)),
    "another label": pull_request("labeled", "bug", labels=("bug",)),
    "another label beside it": pull_request("labeled", "bug", labels=(LABEL, "bug")),
    "another label on a fork": pull_request("labeled", "bug", labels=(LABEL, "bug"), source=FORK),
    "fork without the label": pull_request("synchronize", labels=(), source=FORK),
    "dependabot without the label": pull_request("synchronize", labels=(), actor=DEPENDABOT),
    "label removed": pull_request("unlabeled", LABEL, labels=()),
    "another branch": push("refs/heads/topic"),
    "another tag": push("refs/tags/ciflow/trunk/7"),
    "deleted tag": push(TAG, deleted=True),
}


@pytest.fixture
def generate(pawl, repository):
    def run(*arguments):
        pawl("init", "--action", ACTION, *arguments)
        folder = repository.path / ".github" / "workflows"
        return Workflow(folder / "pawl.yml"), Workflow(folder / "pawl-publish.yml")

    return run


@pytest.fixture(params=SHAPES)
def workflows(request, generate):
    return generate(*SHAPES[request.param])


def publishers(workflows, event, conclusion=None):
    measure, publish = workflows
    return publish.play(completion(measure, event, conclusion or conclusion_of(measure.play(event))))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("false && false || 'a'", "a"),
        ("true || true && false", True),
        ("!github.absent.below", True),
        ("'A' == 'a' && github.absent != 'a' && github.absent == ''", True),
        ("contains(github.labels.*.name, 'b')", False),
        ("contains(github.labels.*.name, 'It''s b')", True),
    ],
)
def test_the_evaluator_follows_githubs_rules(expression, value):
    assert evaluate(expression, {"github": {"labels": [{"name": "it's b"}]}}) == value


def test_own_code_is_measured_with_the_database_and_posted_by_one_job(workflows):
    for name, event in OWN.items():
        jobs = workflows[0].play(event)
        measuring = [job for job in jobs if job.id == "benchmark"]
        assert measuring, name
        assert all("PAWL_DATABASE_URL" in job.secrets for job in measuring), name
        assert not any(job.id.startswith("untrusted") for job in jobs), name
        assert len([job for job in jobs if {"pull-requests", "statuses"} <= job.writes]) == 1, name
        assert publishers(workflows, event) == [], name


def test_untrusted_code_has_no_secret_and_no_write_token_and_is_posted_for(workflows):
    for name, event in UNTRUSTED.items():
        jobs = workflows[0].play(event)
        assert "untrusted" in [job.id for job in jobs], name
        assert [(job.id, job.secrets, job.writes) for job in jobs if job.secrets or job.writes] == [], name
        for conclusion in ("success", "failure"):
            (publisher,) = publishers(workflows, event, conclusion)
            assert (publisher.writes, publisher.secrets) == ({"pull-requests", "statuses"}, set())
            assert publisher.runs_on.startswith("ubuntu-")
        for conclusion in ("cancelled", "action_required"):
            assert publishers(workflows, event, conclusion) == [], name


def test_other_events_start_nothing_and_so_cancel_nothing(workflows):
    for name, event in IGNORED.items():
        assert workflows[0].play(event) == [], name
        assert publishers(workflows, event) == [], name


@pytest.mark.parametrize("shape", SHAPES)
def test_a_self_hosted_runner_takes_a_forks_push_only_after_the_label_is_added_again(generate, shape):
    measure, _ = generate(*SHAPES[shape])
    is_self_hosted = "self-hosted,gpu" in SHAPES[shape]
    for event in (
        pull_request("synchronize", source=FORK),
        pull_request("reopened", source=FORK),
        pull_request("synchronize", source=FORK, actor=DEPENDABOT),
    ):
        jobs = measure.play(event)
        assert bool(jobs) != is_self_hosted
        assert not any(job.secrets or job.writes for job in jobs)
    approved = measure.play(pull_request("labeled", LABEL, source=FORK))
    assert (["self-hosted", "gpu"] in [job.runs_on for job in approved]) == is_self_hosted


def test_only_a_newer_run_of_the_same_pull_request_cancels(workflows):
    def cancelled(earlier, later):
        running, new = workflows[0].play(earlier), workflows[0].play(later)
        measuring = [job for job in running if job.id in ("benchmark", "untrusted")]
        (fate,) = {any(job.cancels(old) for job in new) for old in measuring}
        return fate

    assert cancelled(pull_request("labeled", LABEL), pull_request("synchronize"))
    assert cancelled(pull_request("labeled", LABEL), pull_request("synchronize", actor=DEPENDABOT))
    assert cancelled(*(pull_request("labeled", LABEL, source=FORK) for _ in range(2)))
    assert cancelled(push(TAG), push(TAG))
    assert not cancelled(pull_request("synchronize"), pull_request("synchronize", number=8))
    assert not cancelled(pull_request("synchronize"), pull_request("synchronize", attempt=2))
    assert not cancelled(push(TAG), push(f"refs/tags/{LABEL}/8"))
    assert not cancelled(push("refs/heads/main"), push("refs/heads/main"))
    assert not cancelled(schedule(), push("refs/heads/main"))
    assert not cancelled(merge_group(), pull_request("synchronize"))
    for event in (OWN | UNTRUSTED).values():
        groups = [job.group for job in workflows[0].play(event) if job.group]
        assert len(groups) == len(set(groups))


def test_the_nightly_can_open_issues_and_reach_the_receivers(workflows):
    jobs = workflows[0].play(schedule())
    nightlies = [job for job in jobs if "issues" in job.writes]
    assert {str(job.runs_on) for job in nightlies} == {
        str(job.runs_on) for job in jobs if job.id == "benchmark"
    }
    for job in nightlies:
        assert job.secrets == {"PAWL_DATABASE_URL", "PAWL_SLACK_URL", "PAWL_WEBHOOK_URL", "PAWL_SMTP_URL"}
        assert "statuses" in job.writes


def test_a_matrix_has_one_plan_and_one_merge_even_when_a_shard_fails(generate):
    measure, _ = generate(*SHAPES["two machines"])

    def failing(name):
        def run(job):
            pretend(job)
            job.result = "failure" if job.id == name else "success"

        return run

    jobs = measure.play(schedule(), failing("benchmark"))
    assert [job.id for job in jobs] == ["plan", *["benchmark"] * 4, "merge", "nightly", "nightly"]
    assert [job.id for job in measure.play(push("refs/heads/main"), failing("plan"))] == ["plan", "merge"]
    assert [(job.runs_on, job.context["matrix"]["shard"]) for job in jobs[1:5]] == [
        (runner, shard) for runner in (["ubuntu-24.04"], ["self-hosted", "gpu"]) for shard in ("1/2", "2/2")
    ]
    assert "nightly" not in [job.id for job in measure.play(push("refs/heads/main"))]
    assert "merge" not in [job.id for job in measure.play(push("refs/heads/main"), cancelled=True)]


@pytest.mark.parametrize("gpus", [[], ["A100"], ["H100"], ["A100", "H100"]])
def test_each_gpu_runs_own_code_once_its_label_is_set(workflows, gpus):
    measure = workflows[0]
    measure.variables = {f"PAWL_{gpu}_RUNNER": f"our-{gpu}" for gpu in gpus}
    labels = list(measure.variables.values())
    for name, event in OWN.items():
        jobs = measure.play(event)
        on_gpus = [job for job in jobs if job.id == "gpu"]
        assert [job.runs_on for job in on_gpus] == labels, name
        for job in on_gpus:
            arguments = expand(job.definition["steps"][-1]["with"]["args"], job.context)
            assert (arguments.split(), job.writes) == (["--device", "cuda", "--no-publish"], set())
        assert [job.runs_on for job in jobs if job.id == "gpu-nightly"] == labels * (name == "schedule")
        groups = [job.group for job in jobs if job.group]
        assert len(groups) == len(set(groups))
    for name, event in (UNTRUSTED | IGNORED).items():
        assert not [job for job in measure.play(event) if job.runs_on in labels], name


@pytest.mark.parametrize(
    ("setting", "expected"),
    [(None, []), ("false", []), ("artifact", ["dashboard"]), ("pages", ["dashboard", "pages"])],
)
def test_the_site_is_published_last_on_a_schedule_once_asked_for(workflows, setting, expected):
    measure = workflows[0]
    measure.variables = {"PAWL_DASHBOARD": setting} if setting else {}

    def publishing(event, failing=""):
        def run(job):
            pretend(job)
            job.result = "failure" if job.id == failing else "success"

        jobs = measure.play(event, run)
        own = [job for job in jobs if job.id in ("dashboard", "pages")]
        assert jobs[len(jobs) - len(own) :] == own
        return own

    rights = {"dashboard": ({"PAWL_DATABASE_URL"}, set()), "pages": (set(), {"pages", "id-token"})}
    jobs = publishing(schedule(), failing="benchmark")
    assert [(job.secrets, job.writes) for job in jobs] == [rights[name] for name in expected]
    assert [job.id for job in publishing(schedule(), failing="dashboard")] == expected[:1]
    for name, event in (OWN | UNTRUSTED | IGNORED).items():
        assert name == "schedule" or not publishing(event), name


def test_the_workflows_follow_the_branch_and_the_label_of_pawl_yml(generate, repository):
    repository.commit({"pawl.yml": "baseline: origin/c++/it's\nlabel: \"don't slow\"\n"})
    measure, _ = generate()
    assert measure.play(push("refs/heads/c++/it's"))
    assert measure.play(pull_request("labeled", "don't slow", labels=("don't slow",)))
    assert not measure.play(push("refs/heads/main"))
    assert not measure.play(pull_request("labeled", LABEL))
    for event, ref in ((schedule(), "c++/it's"), (dispatch("refs/heads/topic"), "")):
        (job,) = measure.play(event)
        assert expand(job.definition["steps"][0]["with"], job.context)["ref"] == ref


def test_no_script_has_text_pasted_in_and_no_checkout_keeps_a_token_or_picks_a_ref(workflows):
    own = [Workflow(file) for file in (SOURCE / ".github" / "workflows").glob("*.yml")]
    steps = yaml.safe_load((SOURCE / "action.yml").read_text())["runs"]["steps"]
    for workflow in (*workflows, *own):
        assert not workflow.is_triggered(Event("pull_request_target", "refs/heads/main", {}))
        steps += [step for job in workflow.definition["jobs"].values() for step in job["steps"]]
    for step in steps:
        assert "${{" not in step.get("run", "")
        if step.get("uses", "").startswith("actions/checkout"):
            assert step["with"] == {"persist-credentials": False}


def test_this_repositorys_workflows_are_what_init_writes(pawl, repository):
    (repository.path / "pawl.yml").write_text((SOURCE / "pawl.yml").read_text())
    pawl("init", "--action", "./", "--shards", 2)
    written = sorted((repository.path / ".github" / "workflows").iterdir())
    assert len(written) == 2
    for file in written:
        assert file.read_text() == (SOURCE / file.relative_to(repository.path)).read_text(), (
            f"delete {file.name}, and run: pawl init --action ./ --shards 2"
        )


def test_only_a_version_tag_releases_and_only_the_last_job_can_write():
    release = Workflow(SOURCE / ".github" / "workflows" / "release.yml")
    jobs = release.play(push("refs/tags/v1.2.3"))
    assert [job.writes for job in jobs] == [set()] * (len(jobs) - 1) + [{"contents"}]
    assert not any(release.play(event) for event in (OWN | UNTRUSTED).values())


def test_the_tests_run_on_every_pull_request_without_rights():
    tests = Workflow(SOURCE / ".github" / "workflows" / "tests.yml")
    for event in (pull_request("opened", labels=(), source=FORK), push("refs/heads/main"), merge_group()):
        jobs = tests.play(event)
        assert not any(job.writes or job.secrets for job in jobs)
        parts = {job.context["matrix"]["part"] for job in jobs}
        assert parts == {"test", "sanitize", "postgres", "quick-lint", "tidy"}
        assert all('./dev "$PART"' in str(job.definition["steps"]) for job in jobs)


def test_a_pull_requests_registers_are_compared_with_the_toolkit_and_without_rights():
    registers = Workflow(SOURCE / ".github" / "workflows" / "registers.yml")
    (job,) = registers.play(pull_request("opened", labels=(), source=FORK))
    assert (job.writes, job.secrets) == (set(), set())
    _, toolkit, measure = job.definition["steps"]
    assert (SOURCE / toolkit["uses"] / "action.yml").exists()
    entry, *_ = measure["with"]["args"].split()
    assert "tags: resources" in (SOURCE / f"benchmarks/suites/{entry}.yml").read_text()
    assert f"suites/{entry}.yml" in (SOURCE / "pawl.yml").read_text()
