"""Sparklines in the history and the comment, and the links to the dashboard."""

import json
import re

import pytest
from dashboard_history import get, serving
from markdown_page import Page
from support import data, row_of, write_results
from webhook_stand_in import WebhookStandIn

SITE = "https://acme.example.invalid/kernels/"
CONFIG = f"dashboard: {{url: '{SITE}'}}\n"
BARS = "[▁-█]+"


@pytest.fixture
def record(pawl, repository, outside):
    """Stores a count of `work` for each value, each on a new commit."""

    def record_values(values):
        commits = [repository.commit() for _ in values]
        run = {"hardware": {"name": "box"}}
        files = [
            write_results(
                outside / f"{commit}.json", {"work": value}, "instructions", "count", commit=commit, **run
            )
            for commit, value in zip(commits, values, strict=True)
        ]
        pawl("record", *files)
        return commits

    return record_values


@pytest.fixture
def comment(pawl, tmp_path):
    """The comment on `count` rows like this one."""

    def body(config=CONFIG, count=1, status=0, **fields):
        row = {"metric": "time", "unit": "ns", "base": 100, "head": 200, "change": 1, "tolerance": 0.05}
        row |= {"verdict": "regressed", "blocks": True, "recent": [100] * 15} | fields
        verdict = {"pawl": 1, "rows": [{"name": f"case_{i}", **row} for i in range(count)]}
        (tmp_path / "verdict.json").write_text(json.dumps(verdict))
        (tmp_path / "pawl.yml").write_text(config)
        done = pawl("comment", "verdict.json", "--pr", 7, "--dry-run", status=status)
        return done.stdout if status == 0 else done.stderr

    return body


def test_history_ends_with_a_sparkline_for_each_series(pawl, tmp_path):
    runs = [({"step": 100, "steady": 1000 + i % 2}, "ns") for i in range(58)]
    runs += [({"step": 0.1, "steady": 1}, "us"), ({"step": 0.2, "steady": 1, "once": 1}, "us")]
    files = [
        write_results(tmp_path / f"{i}.json", values, unit=unit, time=f"2026-01-01T00:{i:02}:00Z")
        for i, (values, unit) in enumerate(runs)
    ]
    pawl("record", *files, "--commit", "c0" * 20)
    _, steady, step = pawl("history").stdout.split("\n\n")[1].splitlines()
    assert "▄" * 30 in steady.split()
    assert step.split()[1:] == f"step time 60 {'▁' * 29}█ 100 ns 200 ns 200 ns".split()
    assert not re.search(BARS, pawl("history", "--format", "csv").stdout)


def test_the_comment_links_each_sparkline_to_a_series_that_the_site_has(
    pawl, repository, record, environment
):
    repository.commit({"pawl.yml": CONFIG})
    *_, base, head = record([*[900] * 5, *[1000] * 15, 2000])
    verdict = data(pawl("check", "--format", "json", status=1))
    assert row_of(verdict, "instructions")["recent"] == [1000] * 15
    body = pawl("check", "--format", "markdown", status=1).stdout
    assert f"[Dashboard]({SITE})" in body
    assert f"({SITE}#/compare?base={base}&head={head})" in body
    (series,) = re.findall(rf"\[`▁{{15}}█`\]\({re.escape(SITE)}#/series/(\w+)\)", body)
    with serving(repository.path, environment) as server:
        assert get(server, f"series/{series}")["name"] == "work"


def test_the_sparkline_stays_when_the_base_is_measured_again(pawl, counted):
    for cost in (1000, 1001):
        counted.commit({"cost.txt": cost})
        pawl("ci")
    counted.commit()
    counted.branch("topic")
    counted.commit({"cost.txt": 2000})
    pawl("ci", status=1)
    assert "| `▁▁▁█` |" in (counted.path / ".pawl" / "out" / "comment.md").read_text()


def test_a_paired_head_is_drawn_by_its_ratio(comment):
    assert f"`{'▁' * 15}█`" in comment(evidence="paired", base=10, head=20)


def test_links_and_then_sparklines_give_way_to_rows(comment):
    for count, has_links, has_bars in ((50, True, True), (400, False, True), (600, False, False)):
        body = comment(count=count)
        assert len(body.encode()) <= 65_000
        assert body.count("`case_") == count
        assert ("#/series/" in body, bool(re.search(BARS, body))) == (has_links, has_bars)
    assert len(comment(count=5000).encode()) <= 65_000


def test_the_url_is_taken_as_people_paste_it_and_stays_one_link(comment):
    assert "](" not in comment("")
    body = comment("dashboard: {url: ' HTTPS://example.invalid/a (b)|<i>/#/series/12 '}")
    assert "[Dashboard](https://example.invalid/a%20%28b%29%7C%3Ci%3E/)" in body
    assert "i" not in Page(body).tags


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        ("https://example.invalid", "{url: "),
        ("{url: example.invalid/site}", "whole address"),
        ("{url: 'javascript://example.invalid'}", "whole address"),
        ("{url: 'https://me:hush@example.invalid'}", "remove the user"),
        ("{urll: 'https://example.invalid'}", "did you mean 'url'"),
    ],
)
def test_a_bad_url_is_refused(comment, value, advice):
    message = comment(f"dashboard: {value}", status=2)
    assert "pawl.yml:1" in message
    assert advice in message
    assert "hush" not in message


def test_a_forks_comment_links_to_the_default_branchs_dashboard(pawl, counted, events, github):
    config = (counted.path / "pawl.yml").read_text()
    counted.commit({"pawl.yml": config + CONFIG})
    counted.branch("topic")
    head = counted.commit({"pawl.yml": config + CONFIG.replace("acme", "elsewhere")})
    job = events.pull_request(7, fork="visitor/kernels")
    job.run(pawl, "ci")
    events.workflow_run(head, repository="visitor/kernels").run(pawl, "publish", job.output)
    body = github.comments(7)[0]["body"]
    assert f"[Dashboard]({SITE})" in body
    assert "elsewhere" not in body


def test_an_alert_links_to_its_series(pawl, repository, record, github):
    repository.commit({"pawl.yml": CONFIG + "receivers: [{type: github}, {type: slack}, {type: webhook}]"})
    record([1000, 1000, 2000])
    checked = pawl("check", "--format", "markdown", status=1).stdout
    (link,) = re.findall(r"\(([^)]*#/series/\w+)\)", checked)
    with WebhookStandIn() as hooks:
        pawl("nightly", env=github.environment() | hooks.environment())
    assert hooks.webhook_posts[0]["dashboard_url"] == link
    assert f"<{link}|Dashboard>" in str(hooks.slack_posts)
    assert f"[Dashboard]({link})" in github.issues[0]["body"]
