"""Input past a limit is refused clearly in little memory, and input up to it is read."""

import json
import re

import pytest
from oversized import CASES, FORMATS, LONG_NAME, OVERSIZED, each, listing, numbers, run_capped, with_grids
from support import PAWL, data


@pytest.fixture
def capped(tmp_path, environment):
    return lambda command, **options: run_capped(command, PAWL, tmp_path, environment, **options)


@pytest.mark.parametrize(
    "oversized",
    [
        pytest.param(oversized, id=f"{limit}: {name}")
        for limit, inputs in OVERSIZED.items()
        for name, oversized in inputs.items()
    ],
)
def test_past_a_limit(oversized, capped, tmp_path):
    oversized.prepare(tmp_path)
    assert oversized.problem(capped(oversized.command)) is None


def test_the_most_cases_are_read_even_from_a_pipe(capped, tmp_path):
    (tmp_path / "input").write_text(FORMATS["Google Benchmark"](range(CASES - 1)))
    result = capped("cat input | pawl export - --format csv")
    assert (result.returncode, result.stdout.count("\n")) == (0, CASES)


def test_repetitions_are_no_cases(capped, tmp_path):
    (tmp_path / "input").write_text(FORMATS["Google Benchmark"]([*range(100_000)] * 3))
    cases = data(capped("pawl export input"))["results"]
    assert (len(cases), cases[-1]["metrics"]["time"]["samples"]) == (100_000, [1, 1, 1])


def test_the_longest_name_and_the_deepest_nesting_are_read(files):
    nested = json.loads("[" * 63 + "]" * 63)
    run = files.export(json.dumps({"pawl": 1, "extra": nested, "results": [{"name": LONG_NAME[1:]}]}))
    assert run["results"][0]["name"] == LONG_NAME[1:]


def test_aliases_may_be_used_freely(pawl, tmp_path):
    rules = "tolerances:\n- &r {metric: time, tolerance: 5%}\n" + each(
        "- {<<: *r, match: cNAME}\n", range(5000)
    )
    (tmp_path / "pawl.yml").write_text(rules + "benchmarks: [{command: 'true', name: mine}]\n")
    assert "mine" in pawl("list").stdout


def test_a_grid_with_an_empty_axis_is_not_multiplied_out(capped, tmp_path):
    listing(lambda: with_grids([*[numbers(1000)] * 200, []], [["only"]]), "").prepare(tmp_path)
    assert "a[p0=only]" in capped("pawl list").stdout


@pytest.mark.parametrize("stray", [",", "a: b\n...\n,", "[], "])
def test_a_stray_comma_in_yaml_is_an_error(capped, tmp_path, stray):
    (tmp_path / "pawl.yml").write_text(stray)
    result = capped("pawl list")
    assert result.returncode == 2
    assert re.search(r"pawl.yml:\d: not valid YAML", result.stderr)


@pytest.mark.parametrize(
    ("command", "head", "item", "tail"),
    [
        ("export", '{"pawl": 1, "results": [{"name": "a", "tags": [', "0,", "0]}]}"),
        ("export", "<Catch2TestRun>", "<a/>", "</Catch2TestRun>"),
        ("detect", "", "a,0,1\n", ""),
        ("comment --pr 1", '{"pawl": 1, "notes": [', "0,", "0]}"),
    ],
)
def test_too_little_memory_below_the_limits_is_a_clear_error(capped, tmp_path, command, head, item, tail):
    (tmp_path / "a.csv").write_text(head + item * (20_000_000 // len(item)) + tail)
    result = capped(f"pawl {command} a.csv", cap_bytes=200 * 10**6)
    assert result.returncode == 2
    assert result.stderr.startswith("error: a.csv: out of memory while reading it; split it")


def test_an_error_does_not_echo_all_of_a_huge_value(files):
    error = files.refusal(json.dumps({"pawl": 1, "run": {"time": "9" * 10**6}, "results": []}))
    assert len(error) < 20_000
    assert error.startswith("error: input:1: run.time: ")
    assert error.endswith("write it as 2026-12-25T03:00:00Z\n")
