"""`pawl detect` and `pawl backtest`, on files and on the store."""

import csv
import random

import pytest
from support import data, write_results

HEADER = "series,index,value"


def stepped(count=60, at=30, factor=1.2):
    rng = random.Random(1)
    return [rng.gauss(100, 0.5) * (factor if index >= at else 1) for index in range(count)]


def lines_of(values, name="a"):
    return [f"{name},{index},{value:.2f}" for index, value in enumerate(values)]


def rows(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def flagged(points):
    return [(row["index"], row["verdict"]) for row in points if row["verdict"] in ("regressed", "improved")]


@pytest.fixture
def history(tmp_path):
    def write(*lines):
        (tmp_path / "h.csv").write_text("\n".join(lines) + "\n")
        return "h.csv"

    return write


def test_detect_reports_in_every_format(pawl, history, tmp_path):
    file = history(HEADER, *lines_of([100] * 30 + [120] * 30), *lines_of(stepped(factor=1), "quiet"))
    assert pawl("detect", file, "--format", "csv").stdout.startswith("series,index,change,")
    (found,) = data(pawl("detect", file, "--format", "json"))
    assert {"series": "a", "index": 30, "before": 100, "after": 120}.items() <= found.items()
    assert (found["change"], found["verdict"]) == (pytest.approx(0.2), "regressed")
    assert "+20.0%" in pawl("detect", file).stdout
    assert "improved" in pawl("detect", file, "--format", "markdown", "--better", "higher").stdout
    assert data(pawl("detect", file, "--min-change", "25%", "--format", "json")) == []
    assert not (tmp_path / ".pawl").exists()


def test_indexes_are_the_files_own_in_any_order(pawl, history):
    lines = [f"x;{value:.2f};{1000 + 10 * i};a".replace(".", ",") for i, value in enumerate(stepped())]
    lines[3], lines[4] = "x;NaN;1030;a", "x;;1040;a"
    random.Random(2).shuffle(lines)
    file = history("Nightly results", "", "Host;Value;Index;Series", *lines)
    result = pawl("detect", file, "--format", "json")
    assert [(row["series"], row["index"]) for row in data(result)] == [("a", 1300)]
    assert "warning: h.csv:" in result.stderr
    assert "2 rows" in result.stderr


def test_a_misspelt_series_is_pointed_out(pawl, history):
    result = pawl("detect", history(HEADER, *lines_of(stepped(), "softmax"), "Softmax,60,120"))
    assert "warning: h.csv:62: the series 'Softmax' has only this row; did you mean" in result.stderr


def test_standard_input_without_a_header_and_a_name_that_is_a_formula(pawl):
    (row,) = rows(pawl("detect", "-", "--format", "csv", input="\n".join(lines_of(stepped(), "=1+1"))))
    assert (row["series"], row["index"]) == ("'=1+1", "30")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER, "a,0,1", "a,1,2", "a,0,3"], "h.csv:4: 'a' already has index 0, on line 2"),
        ([HEADER, "a,0,fast"], "h.csv:2: the value 'fast' is not a number"),
        ([HEADER, "a,0,inf"], "h.csv:2: the value 'inf' is not a number"),
        ([HEADER, "a,0.5,1"], "h.csv:2: the index '0.5' is not a whole number"),
        ([HEADER, "a,0,1,5"], "h.csv:2: the row has 4 fields, not 3"),
        ([HEADER, ",0,1", "a,1,1"], "h.csv:2: the series is missing"),
        (["name,run,time", "a,0,1"], "h.csv:1: no header names"),
        ([HEADER], "h.csv: no row has a value"),
        ([], "h.csv: the file is empty"),
    ],
)
def test_a_bad_file_names_its_line(pawl, history, lines, message):
    assert message in pawl("detect", history(*lines), status=2).stderr


def test_bad_usage(pawl, history):
    file = history(HEADER, "a,0,1")
    assert "absent.csv" in pawl("detect", "absent.csv", status=2).stderr
    assert "only source" in pawl("detect", file, "softmax*", status=2).stderr
    assert "--metric" in pawl("backtest", file, "--metric", "time", status=2).stderr
    assert "write 5%" in pawl("backtest", file, "--tolerance", "5", status=2).stderr


def test_backtest_flags_a_step_once(pawl, history):
    file = history(HEADER, *lines_of(stepped()))
    result = pawl("backtest", file, "--format", "csv")
    assert result.stdout.startswith("series,index,verdict,")
    points = rows(result)
    assert len(points) == 60
    assert flagged(points) == [("30", "regressed")]
    assert (points[9]["verdict"], points[9]["note"]) == ("inconclusive", "fewer than 10 earlier runs")
    assert "50 points judged, 1 regressed (2.0%)" in result.stderr
    assert len(pawl("backtest", file).stdout.splitlines()) == 2
    assert flagged(rows(pawl("backtest", file, "--tolerance", "25%", "--format", "csv"))) == []


def test_backtest_last_judges_each_series_alone(pawl, history):
    slower = stepped(at=59, factor=1.05)
    slower[40] = 0
    others = [line for number in range(200) for line in lines_of(stepped(factor=1), f"quiet{number}")]
    (alone,) = data(pawl("backtest", history(HEADER, *lines_of(slower)), "--last", "--format", "json"))
    among = data(pawl("backtest", history(HEADER, *lines_of(slower), *others), "--last", "--format", "json"))
    assert (alone["index"], alone["verdict"]) == (59, "regressed")
    assert (among[0], len(among)) == (alone, 201)


def test_the_store_gives_commits_and_directions(pawl, repository, outside):
    repository.commit({"pawl.yml": "project: example/rates\n"})
    commits = [repository.commit() for _ in range(24)]
    files = [
        write_results(
            outside / f"{commit}.json", {"serve": value}, "throughput", "ops/s", commit=commit, branch="main"
        )
        for commit, value in zip(commits, stepped(24, 14, 0.8), strict=True)
    ]
    pawl("record", *reversed(files), "--hardware", "box")
    (found,) = data(pawl("detect", "serve", "--format", "json"))
    assert (found["previous_commit"], found["commit"]) == (commits[13], commits[14])
    assert (found["verdict"], found["hardware"], found["metric"]) == ("regressed", "box", "throughput")
    assert flagged(rows(pawl("backtest", "--format", "csv"))) == [("14", "regressed")]
    repository.commit({"pawl.yml": "project: example/rates\ntolerances: [{tolerance: 30%}]\n"})
    assert flagged(rows(pawl("backtest", "--format", "csv"))) == []
    assert "did you mean 'serve'" in pawl("detect", "serv", status=2).stderr
