"""What a repository says about its benchmarks: expected results, accepted regressions, expectations."""

import codecs
import json

import pytest
from support import MISBEHAVING_WORKER, data, pull_request_event, row_of, write_results

EXPECTED = (
    "add,instruction_count,1000,0.1\n\n\n\nmul , instruction_count ,  2000 , 0.1\n\n\n\nsum,memory,50,0.02"
)
RESULTS = "add,instruction_count,1099\nmul, instruction_count, 1500\nsum,memory,60\ncat,memory,7\n"
ACCEPTED = "pawl-accepted.yml"


@pytest.fixture
def compare(pawl, tmp_path):
    def run(expected, results, *flags, **options):
        for name, text in (("expected.csv", expected), ("results.csv", results)):
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return pawl("compare", "expected.csv", "results.csv", "--format", "json", *flags, **options)

    return run


def outcomes(result):
    return {row["name"]: row["verdict"] + "!" * row["blocks"] for row in data(result)["rows"]}


def test_expected_results_block_in_either_direction(compare, tmp_path):
    found = outcomes(compare(EXPECTED + "\ngone,memory,1,0", RESULTS, status=1))
    assert found == {
        "add": "unchanged",
        "mul": "improved!",
        "sum": "regressed!",
        "cat": "new",
        "gone": "missing!",
    }
    assert not (tmp_path / ".pawl").exists()


@pytest.mark.parametrize(
    ("mark", "encoding", "ending"),
    [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (b"", "utf-8", "\r"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
    ],
)
def test_an_update_changes_only_the_numbers_that_moved(compare, tmp_path, mark, encoding, ending):
    def saved(text):
        return mark + f"# Zähler – 2000 €\n{text}".replace("\n", ending).encode(encoding)

    file = tmp_path / "expected.csv"
    file.touch(mode=0o600)
    compare(saved(EXPECTED), RESULTS, "--update")
    assert file.read_bytes() == saved(EXPECTED.replace("2000", "1500").replace("50,", "60,"))
    assert file.stat().st_mode & 0o777 == 0o600
    compare(file.read_bytes(), RESULTS)


@pytest.mark.parametrize(
    "saved",
    [
        f"# Zähler\n{EXPECTED}".encode("cp1252"),
        f"# \udc00\n{EXPECTED}".encode("utf-16", "surrogatepass"),
    ],
    ids=["cp1252", "broken-utf-16"],
)
def test_an_update_that_would_lose_bytes_is_refused(compare, tmp_path, saved):
    assert outcomes(compare(saved, RESULTS, status=1))["sum"] == "regressed!"
    assert "save it as UTF-8" in compare(saved, RESULTS, "--update", status=2).stderr
    assert (tmp_path / "expected.csv").read_bytes() == saved


def test_utf16_without_a_mark_is_refused_and_left_alone(compare, tmp_path):
    saved = EXPECTED.encode("utf-16-be")
    assert "expected.csv" in compare(saved, RESULTS, "--update", status=2).stderr
    assert (tmp_path / "expected.csv").read_bytes() == saved


def test_an_update_of_a_spreadsheet_reads_back(compare, tmp_path):
    sheet = 'Limits\nMargin;Name;Metric;Expected;Owner\n0,1;a;ms;"{}";me\n5 %;b;ms;{};\n0,1;gone;ms;1.000;\n'
    found = compare(sheet.format("1.234,5", "2,5"), "a,ms,2000\nb,ms,3.125", "--update", status=1)
    assert outcomes(found) == {"a": "regressed", "b": "regressed", "gone": "missing!"}
    assert (tmp_path / "expected.csv").read_text() == sheet.format("2000", "3,1250")


def test_results_may_be_a_result_file_and_either_side_a_pipe(pawl, tmp_path):
    case = {"name": "mm", "params": {"m": 8, "n": 4}, "metrics": {"rate": {"unit": "GB/s", "value": 12}}}
    (tmp_path / "run.json").write_text(json.dumps({"pawl": 1, "results": [case]}))
    found = pawl("compare", "-", "run.json", "--format", "json", input="mm[n=4,m=8],rate,10,0.1", status=1)
    assert outcomes(found) == {"mm": "improved!"}
    pawl("compare", "-", "run.json", "--update", input="mm[n=4,m=8],rate,10,0.1", status=2)


@pytest.mark.parametrize(
    ("expected", "results", "message"),
    [
        ("a,m,1,0.1\n\na,m,2,0.1", "a,m,1", "expected.csv:3: a duplicate"),
        ("a,m,1,0.1", "a,m,1\na, m, 2", "results.csv:2: a duplicate"),
        ("a,m,1,0.1\nb,m,1", "a,m,1", "expected.csv:2: 'margin' is missing"),
        ("b,m,1\na,m,1,0.1", "a,m,1", "expected.csv:1: 'margin' is missing"),
        ("a,m,1,0.1\nb m 1 0.1", "a,m,1", "expected.csv:2: 'metric' is missing"),
        ("a,m,lots,0.1", "a,m,1", "expected.csv:1: the expected value 'lots'"),
        ("a,m,1,0.1", "a,m,lots", "results.csv:1: the value 'lots'"),
        ("a,m,1,10", "a,m,1", "write 10%"),
        ("a,m,1,-0.1", "a,m,1", "not a margin"),
        ("a,m,1,234,567,0.1", "a,m,1", "6 fields"),
        ("a,m,1,0.1", "a,m,1,0.1", "name them first"),
        ("a,m,1,0.1", "name,metric,value\n", "no results"),
        ("name,metric,expected,margin\n", "a,m,1", "expects nothing"),
        ("a,m,1,0.1", "a,1", "results.csv: it has no rows"),
        ("a,m,1", "a,m,2", "holds no expected results"),
    ],
)
def test_a_faulty_file_is_refused_and_left_alone(compare, tmp_path, expected, results, message):
    assert message in compare(expected, results, "--update", status=2).stderr
    assert (tmp_path / "expected.csv").read_text() == expected


def test_the_results_csv_is_a_format_like_any_other(pawl, tmp_path):
    write_results(tmp_path / "base.json", {"add": 100}, "instructions", "count")
    (tmp_path / "pawl.yml").write_text("benchmarks:\n  - command: echo starting; echo add,instructions,110\n")
    pawl("run", "--no-store", "--out", "head.json")
    found = pawl("compare", "base.json", "head.json", "--ignore-environment", "--format", "json", status=1)
    assert outcomes(found) == {"add": "regressed!"}


def judged(pawl, *command, **options):
    return row_of(data(pawl(*command, "--format", "json", **options)), "instructions")


def with_reason(row, reason):
    return row["accept_line"].replace('reason: ""', f'reason: "{reason}"') + "\n"


def test_an_accepted_line_covers_one_change(pawl, counted, outside):
    base = counted.git("rev-parse", "HEAD")
    pawl("ci")
    counted.branch("topic")
    counted.commit({"cost.txt": 1100})
    line = with_reason(judged(pawl, "ci", status=1), "checks bounds")
    head = counted.commit({ACCEPTED: line})
    row = judged(pawl, "ci", env=pull_request_event(outside, 3, head, base))
    assert (row["verdict"], row["blocks"]) == ("regressed", False)
    assert "checks bounds" in row["note"]

    counted.switch("main")
    counted.git("merge", "--quiet", "--squash", "topic")
    merged = counted.commit()
    assert judged(pawl, "ci")["verdict"] == "regressed"

    counted.commit({"cost.txt": 1210, ACCEPTED: line.replace("checks bounds", "reworded")})
    row = judged(pawl, "ci", status=1)
    assert "an earlier change" in row["note"]
    pawl("check", merged)
    pawl("compare", base, merged)
    pawl("compare", merged, "HEAD", status=1)

    (counted.path / ACCEPTED).write_text(line + with_reason(row, "checks more"))
    assert "checks more" in judged(pawl, "check")["note"]


def test_uncommitted_changes_are_accepted_up_to_the_bound(pawl, counted):
    line = "- {case: work, metric: instructions, bound: 10%, reason: REASON}\n"
    pawl("ci")
    (counted.path / ACCEPTED).write_text(line)
    (counted.path / "cost.txt").write_text("1101")
    assert "past the bound" in judged(pawl, "ci", status=1)["note"]
    (counted.path / "cost.txt").write_text("1100")
    pawl("ci")
    counted.commit()
    (counted.path / "cost.txt").write_text("1150")
    pawl("ci", status=1)
    (counted.path / ACCEPTED).write_text(line.replace("REASON", '""'))
    assert f"{ACCEPTED}:1: this entry has no reason" in pawl("check", status=2).stderr


def run_with(pawl, folder, source, entries, *arguments, **options):
    (folder / "pawl.yml").write_text(json.dumps({"benchmarks": [source], "expectations": entries}))
    results = data(pawl("run", "--no-store", "--format", "json", *arguments, **options))["results"]
    return {result["name"]: result for result in results}


WORKER = {"worker": str(MISBEHAVING_WORKER), "max_time": "30ms"}


def test_the_runner_follows_expectations(pawl, tmp_path):
    entries = [
        {"match": "crashes", "skip": True, "reason": "a known fault"},
        {"match": "hangs", "timeout": "300ms", "fails": "timeout"},
        {"match": "inaccurate", "accuracy_multiplier": 50},
    ]
    results = run_with(pawl, tmp_path, WORKER, entries, "crashes", "hangs", "inaccurate[error=large]")
    statuses = {name: result["status"] for name, result in results.items()}
    assert statuses == {"crashes": "skipped", "hangs": "timeout", "inaccurate": "ok"}
    assert "a known fault" in results["crashes"]["reason"]
    assert results["inaccurate"]["metrics"]["error"]["bound"] == 0.5


def test_an_expectation_holds_on_its_hardware_only(pawl, tmp_path):
    entries = [{"match": "throws", "hardware": "old-*", "skip": True}]
    run_with(pawl, tmp_path, WORKER, entries, "throws", status=1)
    run_with(pawl, tmp_path, WORKER, entries, "throws", "--hardware", "old-laptop")


def test_expectations_reach_a_command_and_its_cases(pawl, tmp_path):
    error = {"error": {"unit": "ratio", "value": 0.2, "bound": 0.1}}
    cases = [{"name": "a", "status": "failed"}, {"name": "b", "status": "inaccurate", "metrics": error}]
    (tmp_path / "out.json").write_text(json.dumps({"pawl": 1, "results": cases}))
    command = {"command": "cat out.json", "name": "script"}
    entries = [{"match": "a", "skip": True}, {"match": "b", "accuracy_multiplier": 2}]
    results = run_with(pawl, tmp_path, command, entries)
    assert (results["a"]["status"], results["b"]["status"]) == ("skipped", "ok")
    entries[1]["accuracy_multiplier"] = 1.5
    assert run_with(pawl, tmp_path, command, entries, status=1)["b"]["status"] == "inaccurate"
    command["command"] = "touch ran"
    assert (
        run_with(pawl, tmp_path, command, [{"match": "script", "skip": True}])["script"]["status"]
        == "skipped"
    )
    assert not (tmp_path / "ran").exists()


def test_ci_holds_a_case_to_its_count_and_names_a_changed_one(pawl, counted):
    config = (
        counted.path / "pawl.yml"
    ).read_text() + "expectations: [{match: work, counts: {instructions: %d}}]"
    counted.commit({"pawl.yml": config % 1000})
    pawl("ci")
    counted.commit({"cost.txt": 999})
    assert "write 'instructions: 999'" in judged(pawl, "ci", status=1)["note"]
    counted.commit({"cost.txt": 2000, "pawl.yml": config % 2000})
    assert "instructions 1000 → 2000" in pawl("ci").stdout
