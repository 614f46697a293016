"""Passed, failed and undecided: which changes get which, and where each is reported."""

import pytest
from change_support import BENCHMARKS, PROJECT, REPORT, ci, doubt_of, notes_of, propose
from support import COUNTING_SCRIPT, data, row_of

RENAMED = {"bench.sh": REPORT.format("cost").replace("work", "toil")}
TWO_ENTRIES = "benchmarks: [{name: suite, command: sh bench.sh}, {name: other, command: sh other.sh}]\n"
WITH_OTHER = PROJECT | {"pawl.yml": TWO_ENTRIES, "other.sh": "echo name,value,unit; echo more,5,ms"}
BUILT = PROJECT | {"pawl.yml": "build: sh build.sh\n" + BENCHMARKS, "build.sh": "true"}


def accept(repository, verdict):
    (doubt,) = verdict["doubts"]
    repository.commit({"pawl-accepted.yml": doubt["accept_line"].replace('""', "meant") + "\n"})


def test_a_pass_says_what_it_proves(pawl, repository):
    propose(repository, PROJECT, {"cost": 101})
    assert "passed: 1 unchanged; no case is more than 1.0% slower\n" in pawl("ci").stdout


def test_undecided_reaches_the_status_the_comment_and_the_outputs(pawl, counted, events, github):
    counted.branch("topic")
    counted.commit({"count.sh": COUNTING_SCRIPT.replace("work", "toil")})
    job = events.pull_request(7)
    job.run(pawl, "ci", status=4)
    assert "No case was compared" in doubt_of(job.verdict())
    assert [status["state"] for status in github.statuses] == ["error"]
    assert job.outputs()["verdict"] == "undecided"
    for text in (github.comments(7)[0]["body"], job.summary()):
        assert "Performance check undecided" in text
        assert "undecided: cases" in text


def test_on_undecided_warn_exits_0_under_the_same_headline(pawl, repository):
    propose(repository, PROJECT | {"pawl.yml": "on_undecided: warn\n" + BENCHMARKS}, RENAMED)
    assert "Performance check undecided" in pawl("ci").stdout
    assert "No case was compared" in doubt_of(data(pawl("ab", "main", "topic", "--format", "json")))


def test_a_rename_of_every_case_is_accepted_by_the_offered_line(pawl, repository):
    propose(repository, PROJECT, RENAMED)
    accept(repository, ci(pawl, status=4))
    assert "This change accepts that" in notes_of(ci(pawl))


def test_a_base_that_cannot_be_built_here_is_undecided(pawl, repository, outside):
    (outside / "library").touch()
    repository.commit(BUILT | {"build.sh": f"test -e {outside}/library"})
    pawl("ci")
    (outside / "library").unlink()
    repository.branch("topic")
    repository.commit({"build.sh": "true", "cost": 300})
    verdict = ci(pawl, status=4)
    assert "the build exited with status 1" in doubt_of(verdict)
    accept(repository, verdict)
    pawl("ci")


def test_the_repair_of_a_base_whose_own_job_failed_passes(pawl, repository):
    repository.commit(BUILT)
    repository.commit({"build.sh": "false"})
    assert pawl("ci", status=None).returncode != 0
    repository.branch("topic")
    repository.commit({"build.sh": "true"})
    assert "repair" in notes_of(ci(pawl))


@pytest.mark.parametrize(
    "change",
    [
        {"pawl.yml": BENCHMARKS},
        {"other.sh": "echo name,value,unit; echo more,5,ms; echo newer,1,ms"},
        {"README": "words"},
    ],
    ids=["an entry is removed", "a case is new", "the docs change"],
)
def test_an_innocent_change_passes(pawl, repository, change):
    propose(repository, WITH_OTHER, change)
    assert ci(pawl)["outcome"] == "passed"


def test_an_entry_that_yields_nothing_is_no_pass(pawl, repository):
    propose(repository, WITH_OTHER, {"other.sh": """echo '{"pawl": 1, "results": []}'"""})
    result = pawl("ci", status=None)
    assert result.returncode in (1, 4)
    assert "other" in result.stdout


def test_a_budget_that_ends_in_doubt_says_what_would_do(pawl, repository):
    propose(repository, PROJECT | {"bench.sh": "sleep 0.2; " + PROJECT["bench.sh"]}, {"cost": 99})
    assert "'budget: " in doubt_of(ci(pawl, "--budget", "100ms", status=4))


def test_a_large_slowdown_fails_whatever_the_budget(pawl, repository):
    propose(repository, PROJECT, {"cost": 4000})
    assert row_of(ci(pawl, "--budget", "1ms", status=1), "time")["evidence"] == "paired"


def test_a_seed_fixes_the_order_of_the_sides(pawl, repository, outside):
    script = f"cat cost >> {outside}/order\n" + REPORT.format("cost")
    propose(repository, PROJECT | {"bench.sh": script}, {"cost": 101})

    def order(seed):
        (outside / "order").write_text("")
        pawl("ab", "main", "topic", "--seed", seed)
        return (outside / "order").read_text()

    assert order(1) == order(1)
    assert len({order(seed) for seed in range(1, 4)}) > 1


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"pawl.yml": BENCHMARKS + "tolerances: [{tolerance: 900%}]"}, "loosens"),
        ({"pawl.yml": BENCHMARKS + "tolerances: [{action: warn}]"}, "loosens"),
        ({"bench.sh": REPORT.format("cost | sed s/3/1/")}, "edits the benchmarks in bench.sh"),
    ],
)
def test_a_change_that_passes_by_its_own_edit_says_so_under_the_headline(pawl, repository, change, note):
    propose(repository, PROJECT, {"cost": 300} | change)
    pawl("ci")
    comment = (repository.path / ".pawl" / "out" / "comment.md").read_text()
    assert comment.index("Performance check passed") < comment.index(note) < comment.index("| verdict")


@pytest.mark.parametrize(
    "change",
    [
        {"pawl.yml": BENCHMARKS.replace("bench.sh", "bnech.sh")},
        {"pawl.yml": TWO_ENTRIES, "other.sh": "kill -SEGV $$"},
    ],
    ids=["a typo", "a new entry that crashes"],
)
def test_a_failure_that_the_change_brings_to_the_base_is_no_broken_trunk(pawl, repository, change):
    propose(repository, PROJECT, change)
    assert row_of(ci(pawl, status=1), "status")["verdict"] == "failed"


def test_a_job_in_which_nothing_runs_is_undecided_if_the_bases_own_went_well(pawl, repository):
    repository.commit(PROJECT | {"bench.sh": 'test "$TOOL" || exit 127\n' + PROJECT["bench.sh"]})
    pawl("ci", env={"TOOL": "there"})
    repository.branch("topic")
    repository.commit({"cost": 300})
    assert "ran in its own job" in doubt_of(ci(pawl, status=4))


@pytest.mark.parametrize(("base", "head"), [(0, 500), ("nan", "nan")])
def test_invalid_values_prove_nothing(pawl, repository, base, head):
    propose(repository, PROJECT | {"cost": base}, {"cost": head})
    assert "No case was compared" in doubt_of(ci(pawl, status=4))


def test_a_new_flag_does_not_make_an_entry_new(pawl, repository):
    config = "benchmarks: [{command: sleep 0.2; sh bench.sh}]"
    propose(
        repository, PROJECT | {"pawl.yml": config}, {"pawl.yml": config.replace(".sh", ".sh -v"), "cost": 99}
    )
    assert "'budget: " in doubt_of(ci(pawl, "--budget", "100ms", status=4))


@pytest.mark.parametrize(("left_behind", "status"), [("", 4), ("echo work,1,ms", 2)], ids=["moved", "twice"])
def test_a_case_in_two_shards_is_noticed_when_they_are_merged(
    pawl, repository, outside, github, left_behind, status
):
    propose(
        repository,
        WITH_OTHER,
        {
            "bench.sh": f"echo name,value,unit; echo rest,1,ms\n{left_behind}",
            "other.sh": WITH_OTHER["other.sh"] + "; echo work,300,ms",
        },
    )
    pawl("plan", "--shards", 2, "--out", outside / "plan.json")
    for index in (1, 2):
        pawl(
            "ci",
            "--shard",
            f"{index}/2",
            "--plan",
            outside / "plan.json",
            "--pr",
            7,
            "--out",
            outside / str(index),
        )
    result = pawl("publish", outside, "--dry-run", env=github.environment(), status=status)
    assert (
        "moved to an entry of another shard" if status == 4 else "rename the case"
    ) in result.stdout + result.stderr
