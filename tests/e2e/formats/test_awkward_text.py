"""Awkward text in every field that users fill, followed from a result file to every output."""

import csv
import io
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_page import Page
from support import PAWL, data, pull_request_event

TEXTS = {
    "sql": 'x\'); DROP SCHEMA pawl CASCADE; -- "q" \\N\t\\. $1 {a,b}',
    "markup": "</td><script>x()</script> ]]> *a* `b` |c| [d](https://example.org) @e #1 -->",
    "formula": '=HYPERLINK("https://example.org","x")',
    "steering": "a\r\n::error::forged\n##[error]forged \x1b[2J\x9b2J \u202e\x07",
    "path": "../../escaped/$(touch escaped)",
}
MARKDOWN_TAGS = {"p", "code", "pre", "table", "thead", "tbody", "tr", "th", "td", "details", "summary"}
MARKDOWN_TAGS |= {"h1", "h2", "h3", "h4", "ul", "li", "strong", "em", "sub", "br"}
STEERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e]|^\s*::|##\[", re.MULTILINE)


def results_with(text, cost, commit):
    metrics = {"instructions": {"unit": "count", "value": cost}, text: {"unit": text, "value": cost}}
    return {
        "pawl": 1,
        "run": {"commit": commit, "hardware": {"name": text}, "toolchain": {text: text}},
        "results": [
            {"name": text, "params": {text: text}, "metrics": metrics},
            {"name": text + "2", "status": "ok" if cost == 100 else "failed", "reason": text},
        ],
    }


@pytest.fixture(params=TEXTS)
def text(request):
    return TEXTS[request.param]


@pytest.fixture
def stored(pawl, repository, outside, text):
    """Two commits, of which the second is slower and fails a case. Gives their result files."""
    pawl("db", "start")
    files = []
    for cost in (100, 150):
        repository.commit({"pawl.yml": json.dumps({"project": text}, ensure_ascii=True)})
        repository.git("commit", "--quiet", "--amend", "--allow-empty", "--message", text)
        files.append(outside / f"{cost}.json")
        files[-1].write_text(json.dumps(results_with(text, cost, repository.git("rev-parse", "HEAD"))))
        assert not STEERS.search(pawl("record", files[-1]).stderr)
    yield files
    pawl("db", "stop")


def check_output(output, form):
    if form == "json":
        json.loads(output)
        assert not STEERS.search(output)
    elif form == "csv":
        header, *rows = csv.reader(io.StringIO(output))
        assert {len(row) for row in rows} <= {len(header)}
        assert not [cell for row in rows for cell in row if re.match(r"\s*(=|@|[-+][^\d.])", cell)]
    else:
        assert not STEERS.search(output)
    if form == "markdown":
        page = Page(output)
        assert page.tags <= MARKDOWN_TAGS
        assert not re.search(r"@e|#1\b|example\.org", page.prose)


def test_it_stays_text_in_every_report(pawl, stored, text, outside, tmp_path):
    (case, _) = data(pawl("export", "HEAD", "--format", "json"))["results"]
    assert (case["name"], case["params"], case["metrics"][text]["unit"]) == (text, {text: text}, text)

    for command, status in [
        (["compare", *stored], 1),
        (["check"], 1),
        (["history"], 0),
        (["nightly"], 0),
        (["alerts"], 0),
    ]:
        for form in ("table", "json", "markdown", "csv"):
            done = pawl(*command, "--format", form, status=status)
            assert re.search("DROP|script|HYPERLINK|forged|escaped", done.stdout), (command, form)
            check_output(done.stdout, form)
            assert not STEERS.search(done.stderr)
    check_output(pawl("export", "HEAD", "--format", "csv").stdout, "csv")
    check_output(pawl("export", "HEAD", "--format", "hud").stdout, "json")

    folder = outside / "a" / "b" / "written"
    pawl("nightly", "--out", folder / "nightly")
    pawl("dashboard", folder / "site")
    assert {path for path in outside.rglob("*") if path.is_file() and folder not in path.parents} == {*stored}
    assert not list(tmp_path.rglob("escaped"))
    for path in folder.rglob("*"):
        assert re.fullmatch(r"[\w.][\w.-]*", path.name, re.ASCII)
        if path.suffix == ".html":
            assert "x()" not in path.read_text()


def test_csv_is_whole_in_a_file_and_harmless_in_a_terminal_or_a_log(pawl, environment, outside):
    text = TEXTS["steering"]
    source = outside / "results.json"
    source.write_text(json.dumps(results_with(text, 100, "")))
    command = [PAWL, "export", source, "--format", "csv"]
    in_actions = environment | {"GITHUB_ACTIONS": "true"}
    with (outside / "saved.csv").open("w+", newline="", encoding="utf-8") as saved:
        subprocess.run(command, stdout=saved, env=in_actions, check=True)
        saved.seek(0)
        assert next(csv.DictReader(saved))["name"] == text

    screen, terminal = os.openpty()
    subprocess.run(command, stdout=terminal, env=environment, check=True)
    on_screen = os.read(screen, 65536).decode().replace("\r\n", "\n")
    os.close(screen)
    os.close(terminal)
    for shown in (on_screen, pawl(*command[1:], env=in_actions).stdout):
        assert "forged" in shown
        assert not STEERS.search(shown)


def test_it_stays_text_in_a_job(pawl, repository, events, github, text):
    config = "benchmarks: [{command: cat results.json}]\n"
    repository.commit({"pawl.yml": config, "results.json": json.dumps(results_with(text, 100, ""))})
    repository.branch("topic")
    repository.commit({"results.json": json.dumps(results_with(text, 150, ""))})
    job = events.pull_request(7)
    done = job.run(pawl, "ci", status=1)
    # pawl's own annotations are commands, each on one line.
    said = [line for line in (done.stdout + done.stderr).split("\n") if not line.startswith("::error title=")]
    assert not STEERS.search("\n".join(said))
    assert all(re.fullmatch(r"[a-z_-]+", name) for name in job.outputs())
    for markdown in (job.summary(), github.comments(7)[0]["body"]):
        assert re.search("DROP|script|HYPERLINK|forged|escaped", markdown)
        check_output(markdown, "markdown")
    for picture in job.output.rglob("*.svg"):
        assert not [node for node in ElementTree.parse(picture).iter() if node.tag.endswith("script")]


@pytest.fixture
def as_revision(pawl, counted, outside):
    """Runs pawl, and fails if git got the revision where it still reads options."""
    trace = outside / "trace.json"

    def run(*arguments, env=None):
        trace.write_text("")
        done = pawl(*arguments, env={"GIT_TRACE2_EVENT": str(trace), **(env or {})}, status=None)
        events = [json.loads(line) for line in trace.read_text().splitlines()]
        calls = [event["argv"] for event in events if event["event"] == "start"]
        assert calls
        for call in calls:
            end = min(i for i, word in enumerate([*call, "--"]) if word in ("--", "--end-of-options"))
            assert not [word for word in call[:end] if word.startswith("--output")], call
        assert done.returncode in (0, 1, 2, 3)
        return done

    pawl("db", "start")
    yield run
    pawl("db", "stop")


def test_a_revision_is_never_an_option_to_git(as_revision, counted, outside):
    revision = f"--output={outside / 'written'}"
    head = counted.git("rev-parse", "HEAD")
    for command in (["check"], ["export", "--format=json"], ["withdraw"], ["compare", head], ["ab", head]):
        assert as_revision(*command, "--", revision).returncode == 2
    assert as_revision("bisect", "--", revision, head).returncode == 2
    assert as_revision("ci", f"--baseline={revision}").returncode == 2

    for cost in (100, 200):
        results = results_with("work", cost, f"{revision}{cost}")
        (outside / "results.json").write_text(json.dumps(results))
        as_revision("record", outside / "results.json", "--branch=main")
    as_revision("record", outside / "results.json", f"--commit={revision}", f"--branch={revision}")
    for command in (["history"], ["nightly", "--bisect"], ["alerts"], ["dashboard", outside / "site"]):
        as_revision(*command)
    as_revision("check", "--", f"{revision}200")

    for event in ([revision, head], [head, revision], [head, head, revision]):
        as_revision("ci", "--dry-run", env=pull_request_event(outside, 7, *event))
    counted.commit({"pawl.yml": f"baseline: {revision}\nbenchmarks: [{{command: sh count.sh}}]"})
    for command in ("ci", "check", "nightly"):
        as_revision(command)
    assert not list(outside.glob("written*"))
