"""Paired runs. The changes are tenfold, so that no test depends on how quiet the machine is."""

import resource
from collections import Counter

import pytest
from support import PAIRED_WORKER, data, row_of

# A machine whose speed is in a file outside the repository, and a cost that is in it.
TIMING_SCRIPT = """printf '{"pawl": 1, "results": [
  {"name": "work", "metrics": {"time": {"unit": "us", "value": %s}}}]}' \\
  "$(( $(cat cost.txt) * $(cat "$SHARED_FOLDER/slowness") ))"
pwd >> "$SHARED_FOLDER/invocations"
"""


@pytest.fixture(autouse=True)
def _shared_folder(environment, outside):
    environment["SHARED_FOLDER"] = str(outside)


@pytest.fixture
def worker_project(repository):
    build = f'echo built >> "$SHARED_FOLDER/builds" && cp "{PAIRED_WORKER}" worker'
    config = f"build: '{build}'\nbenchmarks: [{{worker: worker, max_time: 20ms}}]\n"
    repository.commit({"pawl.yml": config, "cost.txt": 20, ".gitignore": "worker\n"})
    repository.branch("topic")
    repository.commit({"cost.txt": 200})
    return repository


@pytest.fixture
def command_project(repository, outside):
    (outside / "slowness").write_text("1")
    repository.commit(
        {"pawl.yml": "benchmarks: [{command: sh time.sh}]", "time.sh": TIMING_SCRIPT, "cost.txt": 100}
    )
    return repository


def time_row(pawl, *arguments, **options):
    return row_of(data(pawl(*arguments, "--format", "json", **options)), "time")


def test_ab_builds_both_sides_once_and_leaves_the_checkout_alone(pawl, worker_project, outside):
    (worker_project.path / "cost.txt").write_text("uncommitted")
    row = time_row(pawl, "ab", "main", "topic", "waits", status=1)
    assert (row["verdict"], row["evidence"]) == ("regressed", "paired")
    assert 0 < row["interval"][0] <= row["change"] <= row["interval"][1]
    assert len(set((outside / "processes").read_text().split())) >= 8

    assert time_row(pawl, "ab", "topic", "main", "waits")["verdict"] == "improved"
    assert (outside / "builds").read_text().split() == ["built", "built"]
    assert (worker_project.path / "cost.txt").read_text() == "uncommitted"
    assert not (worker_project.path / "worker").exists()
    assert worker_project.git("branch", "--show-current") == "topic"


def test_ci_pairs_a_branch_and_blocks_on_time(pawl, worker_project):
    row = time_row(pawl, "ci", "waits", status=1)
    assert (row["verdict"], row["evidence"], row["blocks"]) == ("regressed", "paired", True)


def test_a_spent_budget_still_confirms_a_suspect(pawl, worker_project):
    verdict = data(pawl("ci", "waits", "watches", "--budget", "1ms", "--format", "json", status=1))
    assert row_of(verdict, "time", "waits")["verdict"] == "regressed"
    assert verdict["notes"] == []


@pytest.mark.parametrize("is_reusable", [True, False])
def test_many_cases_share_processes_and_a_suspect_gets_its_own(pawl, worker_project, outside, is_reusable):
    config = (worker_project.path / "pawl.yml").read_text() + "look: false\n"
    worker_project.commit({"pawl.yml": config, "cost.txt": 20} | ({} if is_reusable else {"once.txt": ""}))
    worker_project.commit({"cost.txt": 200})
    verdict = data(pawl("ab", "HEAD~1", "HEAD", "crowd", "--budget", "2s", "--format", "json", status=1))
    blocking = [(row["params"]["number"], row["verdict"]) for row in verdict["rows"] if row["blocks"]]
    assert blocking == [("7", "regressed")] * 2
    cases_served = Counter((outside / "processes").read_text().split()).values()
    assert (max(cases_served) >= 10) == is_reusable
    # The first readings account for 40 of these.
    assert sum(count == 1 for count in cases_served) > 40


def test_the_waiting_side_is_stopped(pawl, worker_project, outside):
    worker_project.commit({"pawl.yml": (worker_project.path / "pawl.yml").read_text() + "look: false\n"})
    pawl("ab", "main", "topic", "watches", "--budget", "1s", status=None)
    assert set((outside / "states").read_text()) == {"T"}


def test_whole_processes_alternate_where_two_do_not_fit(pawl, worker_project):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))

    row = time_row(pawl, "ab", "main", "topic", "fills_memory", preexec_fn=limit_memory, status=1)
    assert (row["verdict"], row["evidence"]) == ("regressed", "paired")
    # With no limit to read, pawl learns it from the second worker's failure.
    assert time_row(pawl, "ab", "main", "topic", "fills_memory", status=1)["evidence"] == "paired"


def test_a_slower_machine_does_not_fail_an_innocent_change(pawl, command_project, outside):
    pawl("ci")
    command_project.branch("topic")
    command_project.commit()
    (outside / "slowness").write_text("3")
    row = time_row(pawl, "ci")
    assert (row["verdict"], row["base"], row["head"]) == ("unchanged", 300, 300)
    rounds = (outside / "invocations").read_text().splitlines()[3:]
    assert all(first != second for first, second in zip(rounds[::2], rounds[1::2], strict=True))


def test_a_faster_machine_does_not_hide_a_regression(pawl, command_project, outside):
    (outside / "slowness").write_text("2")
    pawl("ci")
    command_project.branch("topic")
    command_project.commit({"cost.txt": 103})
    (outside / "slowness").write_text("1")
    assert time_row(pawl, "ci", status=1)["change"] == pytest.approx(0.03)


def test_paired_values_are_in_the_unit_of_their_row(pawl, command_project):
    # Only each side's first invocation, which makes the row, prints milliseconds.
    script = """unit=ms value=$(cat cost.txt)
if grep -qsxF "$PWD" "$SHARED_FOLDER/invocations"; then unit=us value=${value}000; fi
printf 'name,value,unit\\nwork,%s,%s\\n' "$value" "$unit"
pwd >> "$SHARED_FOLDER/invocations"
"""
    command_project.commit({"time.sh": script})
    command_project.branch("topic")
    command_project.commit({"cost.txt": 200})
    row = time_row(pawl, "ab", "main", "topic", status=1)
    assert (row["evidence"], row["unit"]) == ("paired", "ms")
    assert (row["base"], row["head"]) == pytest.approx((100, 200))


def test_on_the_baseline_branch_a_time_of_unknown_noise_is_paired_and_blocks(pawl, command_project):
    pawl("ci")
    command_project.commit({"cost.txt": 200})
    row = time_row(pawl, "ci", status=1)
    assert (row["verdict"], row["evidence"], row["blocks"]) == ("regressed", "paired", True)


def test_two_commands_are_compared_with_the_first_as_the_base(pawl):
    row = time_row(pawl, "ab", "--commands", "true", "sleep 0.1", status=1)
    assert (row["verdict"], row["evidence"]) == ("regressed", "paired")
    assert row["head"] > 1e8
    assert time_row(pawl, "ab", "--commands", "sleep 0.1", "true")["verdict"] == "improved"


@pytest.mark.parametrize(("commands", "status"), [(["true", "exit 9"], 1), (["exit 9", "true"], 4)])
def test_a_command_that_fails_has_no_time(pawl, commands, status):
    assert "the command exited with status 9" in pawl("ab", "--commands", *commands, status=status).stdout


def test_a_misspelt_revision_is_exit_2(pawl, worker_project):
    assert "did you mean 'topic'" in pawl("ab", "main", "topci", status=2).stderr


def test_on_the_baseline_branch_an_alarm_from_history_is_confirmed_by_pairing(pawl, command_project, outside):
    pawl("db", "start")
    try:
        for _ in range(12):
            command_project.commit()
            pawl("run")
        command_project.commit({"time.sh": TIMING_SCRIPT + "# An edit.\n"})
        (outside / "slowness").write_text("3")
        row = time_row(pawl, "ci")
        assert (row["verdict"], row["evidence"]) == ("unchanged", "paired")
        assert time_row(pawl, "check")["evidence"] == "paired"
    finally:
        pawl("db", "stop")
