"""What `check` learns from the store, and withdrawing runs from it."""

import json
import random

import pytest
from support import data, row_of, write_results


@pytest.fixture
def record(pawl, repository, outside):
    """Makes a commit for each value, which is a time or a status, and stores a run of it."""

    def record_values(values, unit="ns", **run):
        commits = [repository.commit() for _ in values]
        files = []
        for commit, value in zip(commits, values, strict=True):
            result = {"name": "work", "status": value}
            if not isinstance(value, str):
                result = {"name": "work", "metrics": {"time": {"unit": unit, "value": value}}}
            header = {"commit": commit, "hardware": {"name": "box"}, **run}
            files.append(outside / f"{commit}.json")
            files[-1].write_text(json.dumps({"pawl": 1, "run": header, "results": [result]}))
        # The newest first, so that the clock disagrees with git.
        pawl("record", *reversed(files))
        return commits

    return record_values


def noisy(count, level, deviation):
    generator = random.Random(1)
    return [level * generator.gauss(1, deviation) for _ in range(count)]


def check(pawl, status=0):
    return data(pawl("check", "--format", "json", status=status))


def test_noise_decides_between_a_regression_and_chance(pawl, record):
    record([*noisy(30, 100, 0.08), 100, 110])
    row = row_of(check(pawl), "time")
    assert (row["evidence"], row["verdict"]) == ("history", "inconclusive")
    assert row["detectable"] > 0.1
    record([300])
    assert row_of(check(pawl, status=1), "time")["evidence"] == "history"


def test_units_are_converted_and_toolchains_are_not_mixed(pawl, record):
    record(noisy(20, 100, 0.2), toolchain={"compiler": "one"})
    record(noisy(3, 0.1, 0.002), unit="us", toolchain={"compiler": "two"})
    assert row_of(check(pawl), "time")["evidence"] == "tolerance"
    record([*noisy(9, 100, 0.002), 110], toolchain={"compiler": "two"})
    row = row_of(check(pawl, status=1), "time")
    assert (row["evidence"], row["base"]) == ("history", pytest.approx(100, rel=0.01))


def test_drift_is_reported_by_check_and_does_not_block(pawl, record):
    record([100 * 1.008**step for step in range(11)])
    verdict = check(pawl)
    assert any("drift" in note for note in verdict["notes"])
    assert "drift" in row_of(verdict, "time")["note"]


def test_drift_in_a_count_is_reported_by_ci(pawl, counted):
    start = counted.git("rev-parse", "HEAD")
    pawl("ci")
    for cost in (1008, 1016, 1024):
        counted.commit({"cost.txt": cost})
        shown = pawl("ci").stdout
    assert f"+2.4% over 3 measured commits since {start[:7]}" in shown


def test_a_flaky_case_does_not_block_once_it_has_passed(pawl, record, outside):
    commits = record([100, "failed", 100, "timeout", 100, "failed"])
    check(pawl, status=1)
    again = write_results(
        outside / "again.json", {"work": 100}, hardware={"name": "box"}, time="2020-01-01T00:00:00Z"
    )
    pawl("record", again)
    row = row_of(check(pawl), "status")
    assert row["verdict"] == "flaky"
    assert commits[1][:7] in row["note"]
    assert commits[3][:7] in row["note"]


def test_a_broken_trunk_says_since_when(pawl, record):
    commits = record([100, 100, "failed", "failed", "failed"])
    row = row_of(check(pawl), "status")
    assert row["verdict"] == "broken_trunk"
    assert f"since {commits[2][:7]}" in row["note"]


def stored_values(pawl):
    return sorted(point["value"] for point in data(pawl("history", "--format", "json")))


def test_a_withdrawn_run_is_out_until_it_is_brought_back(pawl, record, outside):
    _, bad, _ = record([100, 50, 101])
    pawl("check", status=1)
    (line,) = (line for line in pawl("history").stdout.splitlines() if bad[:7] in line)
    run = line.split()[1]
    pawl("withdraw", run, "--reason", "=broken fan")
    pawl("record", outside / f"{bad}.json")

    verdict = check(pawl)
    assert row_of(verdict, "time")["base"] == 100
    assert any("withdrawn: =broken fan" in note for note in verdict["notes"])
    assert stored_values(pawl) == [100, 101]
    for command in (["check", bad], ["compare", bad, "HEAD"], ["export", bad, "--format", "json"]):
        assert "withdrawn" in pawl(*command, status=2).stderr
    (entry,) = data(pawl("withdraw", "--list", "--format", "json"))
    assert (entry["run"][:8], entry["commit"], entry["reason"]) == (run, bad, "=broken fan")

    pawl("withdraw", "--undo", "HEAD~1")
    pawl("check", status=1)
    assert data(pawl("withdraw", "--list", "--format", "json")) == []


def test_a_revision_is_withdrawn_on_one_hardware_or_all(pawl, record, outside):
    record([100])
    pawl("record", write_results(outside / "arm.json", {"work": 200}), "--hardware", "arm")
    assert "arm" in pawl("withdraw", "HEAD", "--hardware", "amr", status=2).stderr
    pawl("withdraw", "HEAD", "--hardware", "arm")
    assert stored_values(pawl) == [100]
    assert "withdrawn" in pawl("check", "--hardware", "arm", status=2).stderr
    pawl("withdraw", "HEAD")
    assert "2 withdrawn runs" in pawl("history").stderr


def test_withdraw_refuses_what_names_no_run_or_two(pawl, record):
    record([100], id="nightly-1")
    record([101], id="nightly-10")
    for arguments in ([], [""], ["nonsense"], ["nightly"], ["HEAD", "--list"], ["--undo"]):
        pawl("withdraw", *arguments, status=2)
    pawl("withdraw", "nightly-1")
    assert stored_values(pawl) == [101]


def test_detect_reads_the_baseline_branch_in_gits_order(pawl, record, repository):
    commits = record(noisy(12, 100, 0.002) + noisy(12, 130, 0.002))
    repository.branch("topic")
    record(noisy(8, 500, 0.002))
    (change,) = pawl("detect", "work", "--format", "csv").stdout.splitlines()[1:]
    assert commits[12][:7] in change
