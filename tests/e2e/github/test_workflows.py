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
BUMP = {"author": DEPENDABOT, "branch": "dependabot/pip/numpy-2.4.6"}
SHAPES = {
    "one job": [],
    "shards": ["--shards", 3],
    "self-hosted": ["--runner", "self-hosted,gpu"],
    "a GPU": ["--gpu", "self-hosted,h100"],
    "two machines": ["--runner", "ubuntu-24.04", "--runner", "self-hosted,gpu", "--shards", 2],
}
OWN = {
    "label": pull_request("labeled", LABEL),
    "label beside others": pull_request("labeled", LABEL, labels=("bug", LABEL)),
    "later push": pull_request("synchronize"),
    "opened with the label": pull_request("opened"),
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
    "dependabot's, labelled by a maintainer": pull_request("labeled", LABEL, **BUMP),
    "dependabot's, updated by a maintainer": pull_request("synchronize", **BUMP),
    "dispatch on dependabot's branch": dispatch(f"refs/heads/{BUMP['branch']}"),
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
        measuring = [job for job in jobs if job.measures]
        assert measuring, name
        assert all("PAWL_DATABASE_URL" in job.secrets for job in measuring), name
        assert not any(job.is_untrusted for job in jobs), name
        posting = [job for job in jobs if "statuses" in job.writes and "nightly" not in job.id]
        assert len([job for job in posting if "--no-publish" not in job.context["inputs"]["args"]]) == 1, name
        assert publishers(workflows, event) == [], name


def test_untrusted_code_has_no_secret_and_no_write_token_and_is_posted_for(workflows):
    for name, event in UNTRUSTED.items():
        jobs = workflows[0].play(event)
        assert any(job.measures for job in jobs), name
        assert all(job.is_untrusted for job in jobs), name
        assert [(job.id, job.secrets, job.writes) for job in jobs if job.secrets or job.writes] == [], name
        for conclusion in ("success", "failure"):
            (publisher,) = publishers(workflows, event, conclusion)
            assert (publisher.writes, publisher.secrets) == ({"pull-requests", "statuses"}, set())
            assert publisher.runs_on == ["ubuntu-24.04"]
        for conclusion in ("cancelled", "action_required"):
            assert publishers(workflows, event, conclusion) == [], name


def test_other_events_start_nothing_and_so_cancel_nothing(workflows):
    for name, event in IGNORED.items():
        assert workflows[0].play(event) == [], name
        assert publishers(workflows, event) == [], name


@pytest.mark.parametrize("shape", SHAPES)
def test_a_self_hosted_runner_takes_a_forks_push_only_after_the_label_is_added_again(generate, shape):
    measure, _ = generate(*SHAPES[shape])
    is_self_hosted = any("self-hosted" in str(flag) for flag in SHAPES[shape])
    for event in (
        pull_request("synchronize", source=FORK),
        pull_request("reopened", source=FORK),
        pull_request("synchronize", source=FORK, actor=DEPENDABOT),
    ):
        jobs = measure.play(event)
        assert bool(jobs) != is_self_hosted
        assert not any(job.secrets or job.writes for job in jobs)
    approved = measure.play(pull_request("labeled", LABEL, source=FORK))
    assert any("self-hosted" in job.runs_on for job in approved) == is_self_hosted


def test_only_a_newer_run_of_the_same_pull_request_cancels(workflows):
    def cancelled(earlier, later):
        running, new = workflows[0].play(earlier), workflows[0].play(later)
        measuring = [job for job in running if job.measures]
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
        # Only the job that calls all the others has a group, so that they cannot cancel each other.
        assert [len(groups) for groups in {job.caller.groups for job in workflows[0].play(event)}] == [1]


def ending(name, result):
    def run(job):
        pretend(job)
        job.result = result if job.id == name else "success"

    return run


def test_each_runner_ends_the_night_with_the_rights_to_alert(workflows):
    jobs = workflows[0].play(schedule())
    nightlies = [job for job in jobs if "--bisect" in job.context["inputs"]["args"]]
    assert sorted(job.runs_on for job in nightlies) == sorted(
        map(list, {tuple(job.runs_on) for job in jobs if job.measures})
    )
    for job in nightlies:
        assert job.secrets == {"PAWL_DATABASE_URL", "PAWL_SLACK_URL", "PAWL_WEBHOOK_URL", "PAWL_SMTP_URL"}
        assert {"issues", "statuses"} <= job.writes


def test_a_matrix_has_one_plan_and_one_merge_even_when_a_shard_fails(generate):
    measure, _ = generate(*SHAPES["two machines"])
    jobs = measure.play(schedule(), ending("shard", "failure"))
    assert [job.id for job in jobs] == ["plan", *["shard"] * 4, "merge", "nightly", "nightly"]
    assert [(job.runs_on, job.context["inputs"]["shard"]) for job in jobs[1:5]] == [
        (runner, shard) for runner in (["ubuntu-24.04"], ["self-hosted", "gpu"]) for shard in ("1/2", "2/2")
    ]
    landed = push("refs/heads/main")
    assert [job.id for job in measure.play(landed, ending("plan", "failure"))] == ["plan", "merge"]
    assert "nightly" not in [job.id for job in measure.play(landed)]
    assert "merge" not in [job.id for job in measure.play(landed, cancelled=True)]
    assert "merge" not in [job.id for job in measure.play(OWN["label"], ending("shard", "cancelled"))]


@pytest.mark.parametrize("shards", [1, 2])
def test_gpus_run_every_change_and_the_merge_waits_for_them(generate, shards):
    measure, _ = generate("--gpu", "a100", "--gpu", "self-hosted,h100", "--shards", shards)
    gpus = [["a100"], ["self-hosted", "h100"]]
    for name, event in OWN.items():
        jobs = measure.play(event, ending("gpu", "failure"))
        on_gpus = [job for job in jobs if job.id == "gpu"]
        assert [job.runs_on for job in on_gpus] == gpus, name
        for job in on_gpus:
            arguments = job.context["inputs"]["args"].split()
            assert (arguments, job.writes) == (["--device", "cuda", "--no-publish"], set())
        assert [job.id for job in jobs if "nightly" not in job.id][-1] == "merge"
        assert [job.runs_on for job in jobs if job.id == "gpu-nightly"] == gpus * (name == "schedule")
    for name, event in UNTRUSTED.items():
        assert [job.runs_on for job in measure.play(event) if job.id == "gpu"] == gpus, name


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], []),
        (["--dashboard", "artifact"], ["dashboard"]),
        (["--dashboard", "pages"], ["dashboard", "pages"]),
    ],
)
def test_the_site_is_published_last_on_a_schedule_once_asked_for(generate, flags, expected):
    measure, _ = generate(*flags)

    def publishing(event, failing=""):
        jobs = measure.play(event, ending(failing, "failure"))
        own = [job for job in jobs if job.id in ("dashboard", "pages")]
        assert jobs[len(jobs) - len(own) :] == own
        return own

    rights = {"dashboard": ({"PAWL_DATABASE_URL"}, set()), "pages": (set(), {"pages", "id-token"})}
    jobs = publishing(schedule(), failing="benchmark")
    assert [(job.secrets, job.writes) for job in jobs] == [rights[name] for name in expected]
    assert [job.id for job in publishing(schedule(), failing="dashboard")] == expected[:1]
    for name, event in (OWN | UNTRUSTED | IGNORED).items():
        assert name == "schedule" or not publishing(event), name


def checkout_of(job):
    return expand(job.definition["steps"][0]["with"], job.context)


def test_a_plain_project_gets_a_few_lines_and_a_plain_checkout(generate, repository):
    (job,) = generate()[0].play(schedule())
    assert checkout_of(job) == {"persist-credentials": False, "ref": "", "submodules": "false", "lfs": False}
    text = "".join(file.read_text() for file in (repository.path / ".github/workflows").iterdir())
    assert len(text.splitlines()) <= 60
    assert not {"if:", "steps:", "gpus:", "shards:"} & set(text.split())


def test_the_workflows_follow_the_repository_and_pawl_yml(generate, repository):
    config = "baseline: origin/c++/it's\nlabel: \"don't slow\"\n"
    repository.commit({"pawl.yml": config, ".gitmodules": "", ".gitattributes": "*.bin filter=lfs\n"})
    workflows = measure, _ = generate()
    assert measure.play(push("refs/heads/c++/it's"))
    assert measure.play(pull_request("labeled", "don't slow", labels=("don't slow",)))
    assert publishers(workflows, push("refs/tags/don't slow/7"))
    assert not measure.play(push("refs/heads/main"))
    assert not measure.play(pull_request("labeled", LABEL))
    for event, ref in ((schedule(), "c++/it's"), (dispatch("refs/heads/topic"), "")):
        (job,) = measure.play(event)
        assert checkout_of(job) == {
            "persist-credentials": False,
            "ref": ref,
            "submodules": "recursive",
            "lfs": True,
        }


def test_no_script_has_text_pasted_in_and_no_checkout_keeps_a_token_or_follows_the_event(workflows):
    own = [Workflow(file) for file in (SOURCE / ".github" / "workflows").glob("*.yml")]
    steps = yaml.safe_load((SOURCE / "action.yml").read_text())["runs"]["steps"]
    for workflow in (*workflows, *own):
        assert not workflow.is_triggered(Event("pull_request_target", "refs/heads/main", {}))
        steps += [step for job in workflow.definition["jobs"].values() for step in job.get("steps", [])]
    for step in steps:
        assert "${{" not in step.get("run", "")
        if step.get("uses", "").startswith("actions/checkout"):
            assert step["with"]["persist-credentials"] is False
            assert "github.event." not in str(step["with"])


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
    assert {job.runs_on[0].endswith("-arm") for job in jobs if job.id == "build"} == {False, True}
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
