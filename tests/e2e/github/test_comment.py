"""`pawl comment`: its body through GitHub's own Markdown parser, and its requests against a stand-in."""

import json
import random
import re
import time

import pytest
from github_stand_in import ACTIONS_BOT, GitHubStandIn, Reply, refusal
from markdown_page import Page

MARKER = "<!-- pawl:verdict -->"
PR = 7
THREAD = f"/issues/{PR}/comments"
COUNTED = {"metric": "instructions", "unit": "count"}
OWN_TAGS = {
    "p",
    "strong",
    "code",
    "pre",
    "ul",
    "li",
    "details",
    "summary",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}


def row(name, change=0.0, **fields):
    regressed = change > 0.05
    return {
        "name": name,
        "params": {},
        "hardware": "xeon-2c",
        "metric": "time",
        "unit": "ns",
        "base": 1e6,
        "head": 1e6 * (1 + change),
        "change": change,
        "tolerance": 0.05,
        "verdict": "regressed" if regressed else "unchanged",
        "blocks": regressed,
        **fields,
    }


@pytest.fixture
def comment(pawl, github, tmp_path):
    def run(rows=(), *flags, server=github, env=None, status=0, **fields):
        verdict = {"pawl": 1, "base": {"commit": "51ab" * 10}, "head": {"commit": "9f2c" * 10}, **fields}
        path = tmp_path / "verdict.json"
        path.write_text(json.dumps({**verdict, "rows": list(rows)}))
        environment = {**server.environment(), **(env or {})}
        done = pawl("comment", path, "--pr", PR, *flags, env=environment, cwd=tmp_path, status=status)
        assert server.token not in done.stdout + done.stderr
        return done

    return run


def only_body(server):
    (only,) = server.comments(PR)
    return only["body"]


def count(server, method, path_part):
    return sum(request.method == method and path_part in request.path for request in server.requests)


def test_the_next_push_updates_the_same_comment(comment, github):
    done = comment([row("same"), row("softmax", 0.122)])
    (first,) = github.comments(PR)
    marker, verdict_line, *_ = first["body"].splitlines()
    assert marker == MARKER
    assert re.search("failed: 1 regressed.*51ab51a.*9f2c9f2", verdict_line)
    assert first["html_url"] in done.stdout + done.stderr
    page = Page(first["body"])
    assert [(r["case"], r["head"], r["change"]) for r in page.rows(0)] == [("softmax", "1.12 ms", "+12.2%")]
    assert [r["case"] for r in page.rows(1)] == ["same"]

    comment([row("same"), row("softmax")])
    assert [each["id"] for each in github.comments(PR)] == [first["id"]]
    assert "passed: 2 unchanged" in only_body(github)
    assert "regressed" not in only_body(github)


def test_a_dry_run_prints_the_body_and_sends_nothing(comment, github):
    done = comment([row("a")], "--dry-run", env={"GITHUB_TOKEN": ""})
    assert done.stdout.startswith(MARKER)
    assert not github.requests


@pytest.mark.parametrize("regressions", [1, 10_000])
def test_ten_thousand_cases_fit_with_the_worst_first(comment, github, regressions):
    changes = [0.0] * (10_000 - regressions) + [0.1 + i / 1e4 for i in range(regressions)]
    comment(row(f"ядро_{i}", change) for i, change in enumerate(changes))
    body = only_body(github)
    assert 60_000 < len(body.encode()) <= 65_000
    page = Page(body)
    shown = [r for table in range(len(page.tables)) for r in page.rows(table)]
    assert shown[0]["case"] == "ядро_9999"
    assert all(r["change"].endswith("%") for r in shown)
    assert len(shown) + sum(map(int, re.findall(r"room: (\d+) rows", page.prose))) == 10_000


def test_ten_thousand_explained_cases_leave_room_for_every_section(comment, github):
    functions = [{"name": f"f{i}", "file": "a.cpp", "line": 7, "base": 1, "head": 90 - i} for i in range(10)]
    kinds = [{}, {}, {"verdict": "improved", "blocks": False}, {"verdict": "flaky", "blocks": False}]
    rows = [
        row(f"k{i}", 0.1 + i / 1e4, functions=functions, accept_line=f"- k{i}", **kinds[i % 4]) | COUNTED
        for i in range(10_000)
    ]
    comment(rows, summaries=[{"suite": i, "metric": "time", "cases": 2, "change": 0.5} for i in range(5000)])
    body = only_body(github)
    assert len(body.encode()) <= 65_000
    page = Page(body)
    assert page.rows(0)[0]["case"] == "k9997"
    assert page.rows(1)[0] == {"instructions": "+89", "function": "f0", "costliest line": "a.cpp:7"}
    (block,) = (code for code in page.code if code.startswith("- k9997\n"))
    assert len(block.splitlines()) + int(re.search(r"(\d+) more lines", page.prose)[1]) == 5000
    shown, _, folded = body.partition("<details")
    assert "| flaky | `k9999`" in shown
    assert "time +50.0%" in folded


def awkward_texts(number):
    pieces = [
        *"|`\\*_~$<>&[]()! é漢",
        *[
            "``",
            "`" * 90,
            "\\|",
            "Parser<A>",
            "<!--",
            "-->",
            "</details>",
            "<img src=x>",
            "&amp;",
            "\n\n",
            "\t",
        ],
        *["@octocat", "#12", "GH-12", "a/b#1", "www.a.example", "http://a.example", "[x](y)", ":tada:", "::"],
    ]
    generator = random.Random(1)
    texts = ("".join(generator.choices(pieces, k=generator.randint(1, 6))) for _ in range(number))
    return [text for text in texts if text.strip()]


def as_shown(text):
    return re.sub(r"\s", " ", text)


def assert_is_only_text(page):
    assert page.tags <= OWN_TAGS
    assert not re.search(r"[@#$<>`\\|&*_~]|GH-|example|:tada", page.prose)


def test_names_are_shown_in_full_and_stay_text(comment):
    names = list(dict.fromkeys(awkward_texts(1200)))
    for start in range(0, len(names), 300):
        batch = names[start : start + 300]
        page = Page(comment([row(name, 0.5) for name in batch], "--dry-run").stdout)
        assert_is_only_text(page)
        assert [(r["case"], r["change"]) for r in page.rows(0)] == [(as_shown(n), "+50.0%") for n in batch]


def test_explanations_stay_text(comment):
    texts = ["```", "a", " ```` ", "b", "`" * 300, "c", "~~~", "x\n```\n@octocat", *awkward_texts(200)]
    for start in range(0, len(texts), 16):
        batch = texts[start : start + 16]
        rows = [
            row(t, 0.5, accept_line=t, functions=[{"name": t, "file": t, "base": 1, "head": 2}]) | COUNTED
            for t in batch
        ]
        summaries = [{"suite": t, "metric": t, "cases": 1, "change": 0} for t in batch]
        page = Page(comment(rows, "--dry-run", summaries=summaries).stdout)
        assert_is_only_text(page)
        assert "pre" in page.tags
        for table, text in enumerate(batch, start=1):
            assert page.rows(table)[0]["instructions"] == "+1"
            if len(text.encode()) <= 120:
                assert page.rows(table)[0]["function"] == as_shown(text)


def test_every_other_field_stays_text(comment):
    texts = awkward_texts(400)
    for start in range(0, len(texts) - 20, 20):
        batch = texts[start : start + 20]
        rows = [
            row("a", i % 2, params={t: t}, metric=t, unit=t, note=t, beside={t: {"unit": t, "head": 1}})
            | {"hardware": t if start % 40 else batch[0]}
            for i, t in enumerate(batch)
        ]
        sides = {
            "base": {"commit": batch[1], "label": batch[2]},
            "head": {"commit": batch[3], "label": batch[4]},
        }
        page = Page(comment(rows, "--dry-run", notes=batch, **sides).stdout)
        assert_is_only_text(page)
        # With several hardwares, a table of them comes first.
        first = 1 if start % 40 else 0
        assert [r["note"] for r in page.rows(first) + page.rows(first + 1)] == list(
            map(as_shown, batch[1::2] + batch[::2])
        )
        assert all(page.code.count(as_shown(text)) >= 2 for text in batch)


@pytest.mark.parametrize("prefix", ["", "/api/v3"])
@pytest.mark.parametrize("login", [ACTIONS_BOT, "perf-app[bot]", "maintainer"])
def test_only_the_tokens_own_marked_comment_is_updated(comment, prefix, login):
    with GitHubStandIn(prefix=prefix, login=login) as server:
        for author in {"stranger", "perf-app", "other[bot]", ACTIONS_BOT, None} - {login}:
            server.add_comment(PR, MARKER + "\npasted", author)
        server.add_comment(PR, f"> {MARKER}\nquoted", login)
        for _ in range(230):
            server.add_comment(PR, "chat", "stranger")
        before = [each["body"] for each in server.comments(PR)]
        comment([row("first")], server=server)
        comment([row("second")], server=server, env={"GITHUB_API_URL": f"{server.origin}{prefix}/"})
        *others, own = [each["body"] for each in server.comments(PR)]
        assert others == before
        assert "`second`" in own


@pytest.mark.parametrize(
    ("login", "reply"),
    [
        (ACTIONS_BOT, refusal(404, "Not Found")),
        (ACTIONS_BOT, Reply(200, {"data": None, "errors": [{"message": "Forbidden"}]})),
        ("perf-app[bot]", Reply(200, {"data": {"viewer": {"login": "perf-app"}}})),
    ],
)
def test_a_bot_is_known_however_graphql_answers(comment, github, login, reply):
    github.login = login
    github.add_comment(PR, MARKER + "\nold", login)
    github.inject("POST", "/graphql", reply)
    comment([row("new")])
    assert "`new`" in only_body(github)


def test_a_comment_deleted_meanwhile_is_made_again(comment, github):
    old = github.add_comment(PR, MARKER + "\nold", ACTIONS_BOT)
    github.inject("GET", "/user", refusal(403, "No"), then=lambda: github.remove_comment(old["id"]))
    comment([row("new")])
    assert count(github, "PATCH", str(old["id"])) == 1
    assert "`new`" in only_body(github)


@pytest.mark.parametrize("takes_effect", [False, True])
@pytest.mark.parametrize("reply", [None, Reply(502, b"<html>Bad Gateway</html>")], ids=["drop", "502"])
def test_a_create_without_a_clear_answer_leaves_one_comment(comment, github, reply, takes_effect):
    github.inject("POST", THREAD, reply, takes_effect=takes_effect)
    comment([row("a")])
    assert "`a`" in only_body(github)
    assert count(github, "POST", THREAD) == (1 if takes_effect else 2)


def test_a_create_that_lands_late_leaves_one_comment(comment, github):
    github.inject("GET", THREAD, Reply(200, []))
    github.inject("POST", THREAD, refusal(504, "Server Error"))
    github.inject("GET", THREAD, Reply(200, []), then=lambda: github.add_comment(PR, MARKER, ACTIONS_BOT))
    comment([row("a")])
    assert "`a`" in only_body(github)


def test_reads_and_updates_are_retried(comment, github):
    github.add_comment(PR, MARKER + "\nold", ACTIONS_BOT)
    github.inject("GET", THREAD, None)
    github.inject("PATCH", "/comments", refusal(500, "Server Error"))
    comment([row("a")])
    assert "`a`" in only_body(github)


@pytest.mark.parametrize("status", [403, 429])
def test_a_short_rate_limit_is_waited_out(comment, github, status):
    github.inject("POST", THREAD, refusal(status, "secondary rate limit", {"Retry-After": "1"}))
    start = time.monotonic()
    comment([row("a")])
    assert time.monotonic() - start >= 1
    assert "`a`" in only_body(github)


def test_a_long_rate_limit_says_when_to_come_back(comment, github):
    limit = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1850)}
    github.inject("GET", THREAD, refusal(403, "API rate limit exceeded", limit))
    assert "try again in 30 min" in comment(status=3).stderr
    assert len(github.requests) == 1


def test_retries_end(comment, github):
    github.inject("POST", THREAD, refusal(503, "Unavailable", {"Retry-After": "0"}), times=100)
    assert "status 503" in comment(status=3).stderr
    assert count(github, "POST", THREAD) == 5


def test_refusals_name_the_remedy_and_are_final(comment, github):
    assert "GITHUB_TOKEN is wrong" in comment(env={"GITHUB_TOKEN": "expired"}, status=3).stderr
    assert "can see the repository" in comment(env={"GITHUB_REPOSITORY": "acme/other"}, status=3).stderr
    github.can_write = False
    assert "pull-requests: write" in comment(status=3).stderr
    assert [request.method for request in github.requests] == ["GET", "GET", "GET", "POST"]


def test_a_token_that_the_server_echoes_is_masked(comment, github):
    github.inject("GET", THREAD, refusal(400, f"Bad header: Bearer {github.token}"))
    assert "Bearer ***" in comment(status=3).stderr


def test_a_redirect_keeps_the_method_and_the_body(comment, github):
    github.inject("POST", THREAD, Reply(301, {}, {"Location": f"/repos/{github.repository}{THREAD}"}))
    comment([row("a")])
    assert "`a`" in only_body(github)


def test_the_token_goes_to_no_other_origin(comment, github):
    with GitHubStandIn() as other:
        github.inject("GET", THREAD, Reply(302, {}, {"Location": other.origin + "/x"}))
        github.inject("GET", THREAD, Reply(200, [], {"Link": f'<{other.origin}/x>; rel="next"'}))
        for _ in range(2):
            assert "another origin" in comment(status=3).stderr
        comment(env={"http_proxy": other.origin, "all_proxy": other.origin, "no_proxy": "", "NO_PROXY": ""})
        assert not other.requests


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(200, b"<html>Sign in</html>"), "does not answer as GitHub"),
        (Reply(200, {"message": "hello"}), "does not answer as GitHub"),
        (Reply(307, {}, {"Location": "?again"}), "redirects more than"),
        (Reply(200, b" " * (33 << 20)), "more than 32 MiB"),
    ],
)
def test_a_strange_server_is_the_environments_failure(comment, github, reply, message):
    github.inject("GET", THREAD, reply, times=100)
    assert message in comment(status=3).stderr
    assert not github.comments(PR)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_TOKEN", ""),
        ("GITHUB_TOKEN", "abc\r\nX-Other: 1"),
        ("GITHUB_REPOSITORY", ""),
        ("GITHUB_REPOSITORY", "kernels"),
        ("GITHUB_REPOSITORY", "acme/.."),
        ("GITHUB_REPOSITORY", "acme/kernels?x=1"),
        ("GITHUB_API_URL", "not a url"),
    ],
)
def test_a_bad_variable_is_named(comment, github, name, value):
    assert name in comment(env={name: value}, status=2).stderr
    assert not github.requests


def test_a_bad_verdict_is_not_posted(comment, github):
    assert "verdict.json:1: rows[0].verdict" in comment([row("a", verdict="slower")], status=2).stderr
    assert not github.requests
