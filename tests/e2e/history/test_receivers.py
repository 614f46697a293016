"""The receivers of alerts, through `pawl notify`."""

import html
import json
import re

import pytest
from github_stand_in import ACTIONS_BOT, GitHubStandIn, Reply, refusal
from mail_server import PASSWORD, USER, MailServer
from markdown_page import Page
from webhook_stand_in import SECRET, WebhookStandIn

CONFIG = """receivers:
  - {type: github, labels: [performance], assignees: ["@owner"]}
  - {type: slack}
  - {type: webhook}
  - {type: mail, from: pawl@example.org, to: [a@example.org, b@example.org], ca_file: certificate.pem}
"""
AWKWARD = "<!channel> @here #12 *a* `b` & [c](https://example.org) --> é\r\nBcc: x@example.org"
ON_ONE_LINE = AWKWARD.replace("\r\n", "  ")

# aiosmtpd warns of an attribute that it sets itself.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


@pytest.fixture
def hooks():
    with WebhookStandIn() as server:
        yield server


@pytest.fixture
def mail(tmp_path):
    with MailServer(tmp_path) as server:
        yield server


@pytest.fixture
def notify(pawl, tmp_path, github, hooks, mail):
    (tmp_path / "pawl.yml").write_text(CONFIG)

    def run(*arguments, env=None, status=0):
        variables = {**github.environment(), **hooks.environment(), "PAWL_SMTP_URL": mail.url()}
        done = pawl("notify", *arguments, env={**variables, **(env or {})}, status=status)
        for secret in (github.token, SECRET[-11:], PASSWORD[-9:], hooks.origin + "/"):
            assert secret not in done.stdout + done.stderr
        return done

    return run


def test_every_receiver_gets_the_notice(notify, github, hooks, mail):
    notify("--message", "It works")
    (issue,) = github.issues
    assert (issue["title"], issue["state"], issue["state_reason"]) == ("It works", "closed", "completed")
    assert (issue["labels"], issue["assignees"]) == ([{"name": "performance"}], [{"login": "owner"}])
    assert Page(issue["body"]).rows(0)[0]["change"] == "+10.0%"
    assert "The test is over." in github.comments(issue["number"])[0]["body"]
    assert [post["text"] for post in hooks.slack_posts] == ["It works"]
    (post,) = hooks.webhook_posts
    assert (post["pawl"], post["event"], post["series"][0]["metric"]) == (1, "opened", "time")
    (message,) = mail.messages()
    assert (message["Subject"], message["To"]) == ("It works", "a@example.org, b@example.org")
    assert message["Date"].datetime.year >= 2024
    assert "+10.0%" in message.get_content()
    assert mail.envelopes[0].rcpt_tos == ["a@example.org", "b@example.org"]


def test_a_dry_run_needs_no_secret_and_sends_nothing(pawl, notify, github, hooks, mail):
    for done in (
        notify("--dry-run", "--message", "Hello"),
        pawl("notify", "--dry-run", "--message", "Hello"),
    ):
        for expected in ("Title: Hello", '{"text":"Hello"', "POST $PAWL_WEBHOOK_URL", "Subject: Hello"):
            assert expected in done.stdout
    assert not github.requests + hooks.requests + mail.logins
    forged = notify("--dry-run", "--message", "::error::a ##[error]b").stdout
    assert not re.search(r"^\s*::|##\[", forged, re.MULTILINE)


def test_users_text_stays_text(notify, github, hooks, mail):
    notify("--message", AWKWARD, "--project", "```<@U1>|")
    (issue,) = github.issues
    assert not re.search(r"[@#]\w|\n", issue["title"])
    for body in (issue["body"], github.comments(issue["number"])[0]["body"]):
        page = Page(body)
        assert page.tags <= {"p", "code", "table", "thead", "tbody", "tr", "th", "td"}
        assert not re.search("[@#*<]|https", page.prose)
        assert "<!channel> @here #12 *a* `b` & [c](https://example.org) --> é" in page.code

    (post,) = hooks.slack_posts
    _, lines, table = (block["text"] for block in post["blocks"])
    assert not re.search("[<>]", json.dumps(post))
    assert (post["mrkdwn"], lines["type"], table["verbatim"]) == (False, "plain_text", True)
    assert html.unescape(post["text"]) == ON_ONE_LINE
    assert table["text"].count("`") == 6

    assert hooks.webhook_posts[0]["title"] == AWKWARD
    (message,) = mail.messages()
    assert (message["Subject"], message["Bcc"]) == (ON_ONE_LINE, None)


@pytest.mark.parametrize("text", ["=?UTF-8?B?QQ==?=", ".", "遅" * 60, "&" * 5000], ids=range(4))
def test_awkward_titles_fit_every_receiver(notify, mail, text):
    notify("--message", text)
    (message,) = mail.messages()
    assert message["Subject"] == (text if len(text) < 200 else text[:197] + "…")
    assert message.get_content().startswith(message["Subject"] + "\r\n")
    assert max(map(len, mail.envelopes[0].content.split(b"\r\n"))) <= (998 if text[0] == "&" else 76)


def test_one_failure_does_not_stop_the_others(notify, hooks, mail):
    errors = notify(env={"PAWL_SLACK_URL": ""}, status=2).stderr
    assert "receiver 'slack': PAWL_SLACK_URL is not set" in errors
    assert (len(hooks.webhook_posts), len(mail.envelopes)) == (1, 1)


@pytest.mark.parametrize("takes_effect", [False, True])
@pytest.mark.parametrize("reply", [None, Reply(502, b"<html>Bad Gateway</html>")], ids=["drop", "502"])
def test_a_retried_create_doubles_no_issue_and_no_comment(notify, github, reply, takes_effect):
    github.inject("POST", "/issues", reply, takes_effect=takes_effect)
    github.inject("POST", "/comments", reply, takes_effect=takes_effect)
    notify("github")
    (issue,) = github.issues
    assert (issue["state"], len(github.comments(issue["number"]))) == ("closed", 1)


def test_an_issue_that_the_list_shows_late_has_its_twin_closed(notify, github):
    github.inject("GET", "/issues", Reply(200, []), times=2)
    github.inject("POST", "/issues", None, takes_effect=True)
    notify("github")
    first, twin = github.issues
    assert (twin["state"], twin["body"]) == ("closed", f"Duplicate of #{first['number']}")
    assert len(github.comments(first["number"])) == 1


def test_the_issue_is_found_on_a_later_page_past_a_forgery(notify, github):
    def crowd():
        ours = github.issues[0]
        github.add_issue("Forged", ours["body"], "stranger")
        for _ in range(120):
            github.add_issue("Other", None, ACTIONS_BOT)

    github.inject("POST", "/issues", None, takes_effect=True, then=crowd)
    notify("github")
    assert [issue["state"] for issue in github.issues] == ["closed"] + ["open"] * 121


def test_a_missing_permission_is_named(notify, github):
    github.permissions["issues"] = "read"
    assert "permissions: {issues: write}" in notify("github", status=3).stderr
    assert "`issues: write`" in notify("github", env={"GITHUB_TOKEN": "expired"}, status=3).stderr
    github.inject("POST", "/issues", refusal(410, "Issues are disabled for this repo"))
    assert "turn them on" in notify("github", status=3).stderr


def test_an_assignee_who_left_does_not_lose_the_alert(notify, github):
    github.unassignable = {"owner"}
    assert "warning: pawl.yml:2" in notify("github").stderr
    assert [issue["assignees"] for issue in github.issues] == [[]]


def test_a_webhook_is_retried_under_one_key(notify, hooks):
    hooks.inject("POST", "/hook", None)
    hooks.inject("POST", "/hook", Reply(429, b"", {"Retry-After": "0"}))
    notify("webhook")
    (post,) = hooks.webhook_posts
    assert [request.headers["idempotency-key"] for request in hooks.requests] == [post["id"]] * 3


def test_a_webhooks_retries_end(notify, hooks):
    hooks.inject("POST", "/services", Reply(500, b"rollup_error", {"Retry-After": "0"}), times=100)
    assert "after 4 retries" in notify("slack", status=3).stderr
    assert len(hooks.requests) == 5


def test_a_refusal_is_final_and_echoes_no_secret(notify, hooks):
    hooks.inject("POST", "/services", Reply(410, b"channel_is_archived"))
    hooks.inject("POST", "/hook", Reply(403, f"Cannot POST {hooks.webhook_url}".encode()))
    errors = notify("slack", "webhook", status=3).stderr
    assert "status 410 (channel_is_archived)" in errors
    assert "status 403; the URL lacks permission" in errors
    assert len(hooks.requests) == 2


def test_a_webhook_follows_no_redirect_to_another_origin(notify, hooks):
    with GitHubStandIn() as other:
        hooks.inject("POST", "/services", Reply(307, b"", {"Location": f"{other.origin}/services/{SECRET}"}))
        errors = notify("slack", status=3).stderr
        assert not other.requests
    assert "another origin" in errors
    assert "127.0.0.1" not in errors


def test_a_bad_url_is_named_but_not_shown(notify, hooks, mail):
    quoted = {"PAWL_SLACK_URL": f'"{hooks.slack_url}"', "PAWL_SMTP_URL": mail.url().removeprefix("smtp://")}
    errors = notify("slack", "mail", env=quoted, status=2).stderr
    assert "PAWL_SLACK_URL is not a URL" in errors
    assert "PAWL_SMTP_URL is not a mail server's URL" in errors


def test_a_login_needs_no_encoding(notify, mail):
    notify("mail", env={"PAWL_SMTP_URL": mail.url(f"{USER}:{PASSWORD}") + "\n"})
    assert (mail.logins, len(mail.envelopes)) == ([(USER, PASSWORD)], 1)


def test_a_wrong_password_is_final(notify, mail):
    errors = notify("mail", env={"PAWL_SMTP_URL": mail.url(f"me:{PASSWORD}")}, status=3).stderr
    assert "refused the login (535)" in errors
    assert len(mail.logins) == 1


def test_mail_is_never_sent_in_the_clear_or_to_an_unverified_server(notify, tmp_path, outside):
    for tls, message in ((None, "does not offer STARTTLS"), ("starttls", "not trusted")):
        with MailServer(outside, tls) as server:
            assert message in notify("mail", env={"PAWL_SMTP_URL": server.url()}, status=3).stderr
            assert not server.logins + server.envelopes
    with MailServer(tmp_path, "implicit") as server:
        notify("mail", env={"PAWL_SMTP_URL": server.url()})
        assert len(server.envelopes) == 1


def test_only_passing_mail_failures_are_retried(notify, mail):
    mail.answers = ["451 4.7.1 Try later", None]
    notify("mail")
    assert (len(mail.logins), len(mail.envelopes)) == (3, 1)
    mail.answers = [f"554 5.7.1 Spam from {PASSWORD}"]
    assert "refused the mail (554 5.7.1 Spam from ***)" in notify("mail", status=3).stderr
    assert len(mail.logins) == 4


def test_a_closed_mailbox_does_not_silence_the_others(notify, mail):
    mail.closed_mailboxes = {"a@example.org"}
    assert "a@example.org has no mailbox" in notify("mail").stderr
    mail.closed_mailboxes.add("b@example.org")
    notify("mail", status=3)
    assert [envelope.rcpt_tos for envelope in mail.envelopes] == [["b@example.org"]]


def test_children_inherit_no_receivers_secret(pawl, tmp_path):
    (tmp_path / "pawl.yml").write_text("build: env > seen.txt; false\nbenchmarks: [{command: 'true'}]")
    names = ("PAWL_SLACK_URL", "PAWL_WEBHOOK_URL", "PAWL_SMTP_URL", "PAWL_SLACK_TEAM_URL")
    secrets = {**dict.fromkeys(names, SECRET), "RELAY": f"smtp://me:{SECRET}@localhost", "KEPT": "yes"}
    pawl("run", "--no-store", env=secrets, status=3)
    seen = (tmp_path / "seen.txt").read_text()
    assert "KEPT=yes" in seen
    assert SECRET not in seen


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("slack", "start each entry"),
        ("{type: slak}", "did you mean 'slack'"),
        (f"{{type: slack, url: 'https://example.org/{SECRET}'}}", "is a secret"),
        ("{type: webhook, url_variable: PAWL_DATABASE_URL}", "PAWL_WEBHOOK_TEAM_URL"),
        ("{type: mail, from: a@example.org}", "add 'from' and 'to'"),
        ('{type: mail, from: a@example.org, to: "b@example.org\\r\\nBcc: c"}', "not a mail address"),
        ("{type: github}", "its own 'name'"),
    ],
)
def test_a_bad_receiver_is_named_by_its_line(pawl, tmp_path, entry, message):
    (tmp_path / "pawl.yml").write_text(f"receivers:\n  - {{type: github}}\n  - {entry}\n")
    errors = pawl("notify", "--dry-run", status=2).stderr
    assert "pawl.yml:3" in errors
    assert message in errors
    assert SECRET not in errors


def test_an_issue_that_a_person_closed_is_updated_but_not_reopened(notify, github):
    def intervene():
        github.issues[0].update(title="Mine", state="closed", state_reason="not_planned")

    github.inject("POST", "/issues", None, takes_effect=True, then=intervene)
    notify("github", "--message", "Slower")
    (issue,) = github.issues
    assert (issue["title"], issue["state"], issue["state_reason"]) == ("Slower", "closed", "not_planned")
