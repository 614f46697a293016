"""Histories that are recorded and printed in pieces."""

import csv
import io
import json

import pytest
from support import data

CASES, RUNS = 7000, 8


def run_at(place):
    results = [
        {
            "name": f"case_{case}",
            "metrics": {"time": {"unit": "ns", "value": 100 + place, "samples": [99.5] * 20}},
        }
        for case in range(CASES)
    ]
    return {"pawl": 1, "run": {"commit": f"c{place}", "time": f"2026-01-0{place + 1}"}, "results": results}


@pytest.fixture
def runs():
    return [run_at(place) for place in range(RUNS)]


def write(file, runs):
    file.write_text("[\n" + ",\n".join(map(json.dumps, runs)) + "\n]")
    assert file.stat().st_size > 8 << 20
    return file


def test_a_large_list_of_runs_is_stored_and_printed_whole(pawl, tmp_path, runs):
    assert f"recorded {RUNS} runs" in pawl("record", write(tmp_path / "runs.json", runs)).stderr
    values = [100 + place for place in range(RUNS) for _ in range(CASES)]
    assert [point["value"] for point in data(pawl("history", "--format", "json"))] == values
    rows = csv.DictReader(io.StringIO(pawl("history", "case_*", "--format", "csv").stdout))
    assert [int(row["value"]) for row in rows] == values
    assert sorted(point["value"] for point in data(pawl("backtest", "--format", "json"))) == values


def test_a_large_list_that_was_saved_on_windows_is_stored_too(pawl, tmp_path, runs):
    file = tmp_path / "runs.json"
    file.write_text(json.dumps(runs[:4], indent=1), newline="\r\n")
    assert file.stat().st_size > 8 << 20
    assert "recorded 4 runs" in pawl("record", file).stderr


def test_a_bad_run_at_the_end_of_a_large_list_is_placed_and_nothing_is_stored(pawl, tmp_path, runs):
    runs[-1]["results"][5]["status"] = "okay"
    said = pawl("record", write(tmp_path / "runs.json", runs), status=2).stderr
    assert f"runs.json:{RUNS + 1}: [{RUNS - 1}].results[5].status" in said
    assert data(pawl("history", "--format", "json")) == []
