"""Usage errors, and `compare` on files."""

import csv
import io

import pytest
from support import data, row_of, write_results


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["compair"], "did you mean 'compare'"),
        (["run", "--no-stoer"], "did you mean '--no-store'"),
        (["run", "--out"], "needs a value"),
        (["run", "--out", "--no-store"], "needs a value"),
        (["run", "--out", ""], "needs a value"),
        (["run", "--out=", "quick"], "value is empty"),
        (["list", "--format=--x"], "unknown format '--x'"),
        (["list", "--format", "json", "--format", "tabel"], "did you mean 'table'"),
        (["comment", "verdict.json", "--prr=12"], "did you mean '--pr'"),
        (["compare", "one.json", "two.json", "three.json"], "not expected: three.json"),
        (["compare", "one.json", "--", "-two.json"], "neither a file nor a revision"),
        (["run", "sofmax_forward"], "did you mean 'softmax_forward'"),
        (["run", "quik"], "did you mean 'quick'"),
        (["run", "--tag", "shrot"], "did you mean 'short'"),
        (["run", "--device", "cup"], "did you mean 'cpu'"),
        (["run", "mm", "--param", "dtype=bf61"], "did you mean 'bf16'"),
        (["run", "mm", "--param", "shpe=1x1x1"], "did you mean 'shape'"),
        (["run", "--compile-mode", "max-autotun"], "did you mean 'max-autotune'"),
        (["run", "--use-jit", "--use-compile"], "exclude each other"),
        (["run", "--shard", "0/2"], "from 1"),
        (["run", "--tolerance", "5%"], "accuracy bound"),
        (["list", "--format", "jsno"], "did you mean 'json'"),
        (["compare", "one.json"], "head is required"),
        (["compare", "one.json", "two.json"], "neither a file nor a revision"),
        (["db", "strat"], "did you mean 'start'"),
        (["check", "--config", "absent.yml"], "absent.yml"),
    ],
)
def test_bad_usage_is_exit_2_with_advice(pawl, arguments, advice):
    result = pawl(*arguments, status=2)
    assert advice in result.stderr
    assert result.stdout == ""


def test_a_device_that_is_not_there_is_exit_3(pawl):
    assert "cuda" in pawl("run", "--device", "cuda", status=3).stderr


def test_every_command_has_help_with_an_example(pawl):
    overview = pawl("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    names = [line.split()[0] for line in overview.splitlines()]
    assert {"ci", "run", "compare"} <= set(names)
    for name in names:
        assert f"pawl {name}" in pawl(name, "--help").stdout.partition("Example:")[2]


def test_a_misspelling_in_a_file_names_the_line(pawl, tmp_path):
    (tmp_path / "mine.yml").write_text("benchmarks:\n  - name: mm\n  - name: rmsnrom_forward\n")
    assert (
        "mine.yml:3: unknown benchmark 'rmsnrom_forward'; did you mean 'rmsnorm_forward'"
        in pawl("list", "mine.yml", status=2).stderr
    )
    (tmp_path / "pawl.yml").write_text("baseline: main\nbenchmarks:\n  - suite: mien.yml\n")
    assert "pawl.yml:3: unknown suite 'mien.yml'; did you mean 'mine.yml'" in pawl("list", status=2).stderr


def test_files_are_compared_with_no_database_and_no_git(pawl, tmp_path):
    base = write_results(tmp_path / "base.json", {"slower": 990, "same": 5, "gone": 1}, unit="us")
    head = write_results(tmp_path / "head.json", {"slower": 1.1, "same": 0.005, "added": 1}, unit="ms")
    verdict = data(pawl("compare", base, head, "--format", "json", env={"PATH": "/nowhere"}, status=1))
    outcomes = {row["name"]: row["verdict"] for row in verdict["rows"]}
    assert outcomes == {"slower": "regressed", "same": "unchanged", "gone": "missing", "added": "new"}
    assert row_of(verdict, "time", "slower")["change"] == pytest.approx(1100 / 990 - 1)
    assert not (tmp_path / ".pawl").exists()

    rows = csv.DictReader(io.StringIO(pawl("compare", base, head, "--format", "csv", status=1).stdout))
    assert {row["name"]: row["verdict"] for row in rows} == outcomes
    (tmp_path / "pawl.yml").write_text("tolerances: [{match: 'slow*', tolerance: 12%}]")
    pawl("compare", base, head)


@pytest.mark.parametrize("value", [0, float("nan"), float("inf"), None])
def test_a_lost_time_is_no_gain_and_no_silent_pass(pawl, tmp_path, value):
    good = write_results(tmp_path / "good.json", {"a": 100})
    bad = write_results(tmp_path / "bad.json", {"a": value})
    for result in (pawl("compare", good, bad, status=1), pawl("compare", bad, good, status=4)):
        assert result.stderr.startswith("warning:")
        assert "invalid" in result.stdout
        assert "inf%" not in result.stdout
        assert "improved" not in result.stdout


def test_files_from_different_hardware_are_not_compared_silently(pawl, tmp_path):
    base = write_results(tmp_path / "base.json", {"a": 100}, hardware={"name": "old-box"})
    head = write_results(tmp_path / "head.json", {"a": 200}, hardware={"name": "new-box"})
    assert "old-box → new-box" in pawl("compare", base, head, status=4).stdout
    pawl("compare", base, head, "--ignore-environment", status=1)
