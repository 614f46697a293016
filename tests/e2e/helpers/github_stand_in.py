"""GitHub's comments, issues, pulls and statuses, and a sink for HUD records, as strict as the real ones."""

from __future__ import annotations

import itertools
import json
import re
from typing import Any
from urllib.parse import unquote

from fake_server import Reply, Request, StandIn

ACTIONS_BOT = "github-actions[bot]"
BODY_LIMIT = 65_536
NOT_FOR_APPS = "Resource not accessible by integration"

Item = dict[str, Any]


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Reply:
    return Reply(status, {"message": message}, headers or {})


def invalid(message: str, field: str = "") -> Reply:
    error = {"code": "unprocessable", "field": field, "message": message}
    return Reply(422, {"message": "Validation Failed", "errors": [error]})


def account(login: str | None) -> Item | None:
    """A `login` of None is a deleted account."""
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"} if login else None


def check_text(data: Item, key: str, limit: int, *, required: bool) -> Reply | None:
    if not isinstance(data.get(key, None if required else ""), str):
        return refusal(422, f'Invalid request. "{key}" was not supplied.')
    if len(data.get(key, "")) > limit:
        return invalid(f"{key.capitalize()} is too long (maximum is {limit} characters)", key)
    return None


class GitHubStandIn(StandIn):
    """`login` owns the token. One that ends in "[bot]" is an App, to which GET /user is refused."""

    def __init__(self, *, prefix: str = "", login: str = ACTIONS_BOT) -> None:
        super().__init__()
        self.prefix = prefix
        self.login = login
        self.repository = "acme/kernels"
        self.token = "stand-in-token-5f3a"
        # Each is "write", "read" or "none". A fork's token cannot write, whatever these say.
        self.permissions = {"issues": "write", "pull_requests": "write", "statuses": "write"}
        self.can_write = True
        self.unassignable: set[str] = set()
        self.issues: list[Item] = []  # Oldest first, without the pull requests.
        self.pulls: dict[int, Item] = {}
        self.statuses: list[Item] = []  # Oldest first, each with its `sha`.
        self.hud_posts: list[Any] = []  # The parsed body of each post.
        self.hud_url = f"{self.origin}/hud"
        self._comments: list[tuple[int, Item]] = []
        self._ids = itertools.count(2**32 + 1)
        self._cursors: list[tuple[list[Item], int, int]] = []

    def environment(self) -> dict[str, str]:
        return {
            "GITHUB_API_URL": self.origin + self.prefix,
            "GITHUB_REPOSITORY": self.repository,
            "GITHUB_TOKEN": self.token,
        }

    def comments(self, number: int) -> list[Item]:
        return [comment for thread, comment in self._comments if thread == number]

    def add_comment(self, number: int, body: str, login: str | None) -> Item:
        identity = next(self._ids)
        page = f"{self.origin}/{self.repository}/{'issues' if self._issue(number) else 'pull'}/{number}"
        comment = {
            "id": identity,
            "body": body,
            "user": account(login),
            "html_url": f"{page}#issuecomment-{identity}",
        }
        self._comments.append((number, comment))
        return comment

    def remove_comment(self, identity: int) -> None:
        self._comments = [entry for entry in self._comments if entry[1]["id"] != identity]

    def add_issue(self, title: str, body: str | None, login: str | None) -> Item:
        """Numbers start above those that tests give to pull requests."""
        number = max(1000, *self.pulls, 0, *(issue["number"] for issue in self.issues)) + 1
        issue = {
            "id": next(self._ids),
            "number": number,
            "title": title,
            "body": body,
            "user": account(login),
            "state": "open",
            "state_reason": None,
            "labels": [],
            "assignees": [],
            "html_url": f"{self.origin}/{self.repository}/issues/{number}",
        }
        self.issues.append(issue)
        return issue

    def add_pull(
        self,
        number: int,
        head_sha: str,
        head_ref: str = "topic",
        base_ref: str = "main",
        base_sha: str = "0" * 40,
        head_repository: str | None = "",
        state: str = "open",
        labels: tuple[str, ...] = (),
    ) -> Item:
        """Replaces one of that number. The head is in this repository by default; None is a deleted fork."""
        source = None if head_repository is None else {"full_name": head_repository or self.repository}
        self.pulls[number] = {
            "number": number,
            "state": state,
            "title": f"Pull request {number}",
            "body": None,
            "user": account("contributor"),
            "labels": [{"name": name} for name in labels],
            "head": {"sha": head_sha, "ref": head_ref, "repo": source},
            "base": {"sha": base_sha, "ref": base_ref, "repo": {"full_name": self.repository}},
            "html_url": f"{self.origin}/{self.repository}/pull/{number}",
        }
        return self.pulls[number]

    def _route(self, request: Request) -> Reply:
        try:
            data = json.loads(request.body) if request.body else None
        except ValueError:
            return refusal(400, "Problems parsing JSON")
        if request.body and request.headers.get("content-type") != "application/json":
            return refusal(415, "Unsupported media type")
        if (request.method, request.path) == ("POST", "/hud"):
            self.hud_posts.append(data)
            return Reply(200, {})
        if not request.headers.get("user-agent"):
            return Reply(403, b"Request forbidden by administrative rules: no User-Agent header.")
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return refusal(401, "Bad credentials")
        if request.headers.get("x-github-api-version", "2022-11-28") != "2022-11-28":
            return refusal(400, "Unsupported API version")
        if (request.method, request.path) == ("POST", self.prefix.removesuffix("/v3") + "/graphql"):
            return Reply(200, {"data": {"viewer": {"login": self.login}}})
        if not request.path.startswith(self.prefix + "/"):
            return refusal(404, "Not Found")
        return self._rest(request.method, request.path.removeprefix(self.prefix), request.query, data)

    def _rest(self, method: str, path: str, query: dict[str, str], data: Any) -> Reply:
        if (method, path) == ("GET", "/user"):
            is_app = self.login.endswith("[bot]")
            return refusal(403, NOT_FOR_APPS) if is_app else Reply(200, {"login": self.login})
        if (method, path) == ("GET", "/repositories/1/comments"):
            return self._page(*self._cursors[int(query["cursor"])])
        routes = [
            (r"GET /issues/(\d+)/comments", "", lambda number, _: self.comments(int(number))),
            (r"POST /issues/(\d+)/comments", "", self._create_comment),
            (r"PATCH /issues/comments/(\d+)", "", self._change_comment),
            (r"DELETE /issues/comments/(\d+)", "", lambda identity, _: self._change_comment(identity, None)),
            (r"GET /issues", "issues", self._list_issues),
            (r"POST /issues", "issues", self._create_issue),
            (r"PATCH /issues/(\d+)", "issues", self._change_issue),
            (r"GET /pulls", "pull_requests", self._list_pulls),
            (r"GET /pulls/(\d+)", "pull_requests", self._get_pull),
            (r"POST /statuses/([^/]+)", "statuses", self._create_status),
            (r"GET /commits/([^/]+)/statuses", "statuses", self._list_statuses),
        ]
        for pattern, permission, serve in routes:
            match = re.fullmatch(
                pattern.replace(" ", re.escape(f" /repos/{self.repository}")), f"{method} {path}"
            )
            if not match:
                continue
            given = query if method == "GET" else data if isinstance(data, dict) else {}
            found = self._forbid(method, permission, path) or serve(*map(unquote, match.groups()), given)
            if isinstance(found, Reply):
                return found
            return self._page(found, 0, min(int(query.get("per_page", 30)), 100))
        return refusal(404, "Not Found")

    def _forbid(self, method: str, permission: str, path: str) -> Reply | None:
        """With no `permission` it is a comment's: GitHub names both, and takes only its thread's."""
        level = "read" if method == "GET" else "write"
        accepted = f"{permission}={level}" if permission else f"issues={level}; pull_requests={level}"
        if not permission:
            number = int(re.findall(r"\d+", path.rpartition("/issues/")[2])[0])
            thread = next((thread for thread, comment in self._comments if comment["id"] == number), number)
            permission = "issues" if self._issue(thread) else "pull_requests"
        if self.permissions.get(permission) in ("write", level) and (self.can_write or level == "read"):
            return None
        return refusal(403, NOT_FOR_APPS, {"X-Accepted-GitHub-Permissions": accepted})

    def _create_comment(self, number: str, data: Item) -> Reply:
        return check_text(data, "body", BODY_LIMIT, required=True) or Reply(
            201, self.add_comment(int(number), data["body"], self.login)
        )

    def _change_comment(self, identity: str, data: Item | None) -> Reply:
        found = [comment for _, comment in self._comments if comment["id"] == int(identity)]
        if not found:
            return refusal(404, "Not Found")
        if data is None:
            self.remove_comment(int(identity))
            return Reply(204, b"")
        if problem := check_text(data, "body", BODY_LIMIT, required=True):
            return problem
        found[0]["body"] = data["body"]
        return Reply(200, found[0])

    def _issue(self, number: int) -> Item | None:
        return next((issue for issue in self.issues if issue["number"] == number), None)

    def _list_issues(self, query: dict[str, str]) -> list[Item]:
        pulls = [{**pull, "pull_request": {"html_url": pull["html_url"]}} for pull in self.pulls.values()]
        labels = set(filter(None, query.get("labels", "").split(",")))
        return [
            issue
            for issue in sorted(self.issues + pulls, key=lambda issue: -issue["number"])
            if query.get("state", "open") in ("all", issue["state"])
            and labels <= {label["name"] for label in issue["labels"]}
            and query.get("creator") in (None, (issue["user"] or {}).get("login"))
        ]

    def _check_issue(self, data: Item, *, is_new: bool) -> Reply | None:
        if not str(data.get("title", "kept")).strip():
            return invalid("title can't be blank", "title")
        if self.unassignable & set(data.get("assignees", [])):
            return invalid("cannot be assigned to this issue", "assignees")
        if data.get("state", "open") not in ("open", "closed"):
            return invalid("state is not included in the list", "state")
        if data.get("state_reason") not in (None, "completed", "not_planned", "duplicate", "reopened"):
            return invalid("state_reason is not included in the list", "state_reason")
        return check_text(data, "title", 256, required=is_new) or check_text(
            data, "body", BODY_LIMIT, required=False
        )

    def _create_issue(self, data: Item) -> Reply:
        return self._check_issue(data, is_new=True) or Reply(
            201, self._change_issue(self.add_issue(data["title"], None, self.login)["number"], data).body
        )

    def _change_issue(self, number: str, data: Item) -> Reply:
        issue = self._issue(int(number))
        if not issue:
            return refusal(404, "Not Found")
        if problem := self._check_issue(data, is_new=False):
            return problem
        issue.update({key: data[key] for key in ("title", "body", "state", "state_reason") if key in data})
        for key, inner in (("labels", "name"), ("assignees", "login")):
            if key in data:
                issue[key] = [{inner: name} for name in data[key]]
        return Reply(200, issue)

    def _list_pulls(self, query: dict[str, str]) -> list[Item]:
        def head_of(pull: Item) -> str | None:
            head = pull["head"]
            return head["repo"] and f"{head['repo']['full_name'].partition('/')[0]}:{head['ref']}"

        return [
            pull
            for _, pull in sorted(self.pulls.items(), reverse=True)
            if query.get("state", "open") in ("all", pull["state"])
            and ("head" not in query or query["head"] == head_of(pull))
        ]

    def _get_pull(self, number: str, _: dict[str, str]) -> Reply:
        pull = self.pulls.get(int(number))
        return Reply(200, pull) if pull else refusal(404, "Not Found")

    def _create_status(self, sha: str, data: Item) -> Reply:
        context = data.get("context", "default")
        if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", sha):
            return refusal(422, f"No commit found for SHA: {sha}")
        if data.get("state") not in ("error", "failure", "pending", "success"):
            return invalid("state is not included in the list", "state")
        if any(ord(character) > 0xFFFF for character in data.get("description") or ""):
            return invalid("description doesn't accept 4-byte Unicode", "description")
        if len(data.get("description") or "") > 140:
            return invalid("description is too long (maximum is 140 characters)", "description")
        if sum(status["context"].lower() == context.lower() for status in self._list_statuses(sha)) >= 1000:
            return invalid("This SHA and context has reached the maximum number of statuses.")
        status = {key: data.get(key) for key in ("state", "description", "target_url")}
        status.update(id=next(self._ids), sha=sha, context=context, creator=account(self.login))
        self.statuses.append(status)
        return Reply(201, status)

    def _list_statuses(self, ref: str, _: object = None) -> list[Item]:
        return [status for status in reversed(self.statuses) if status["sha"] == ref]

    def _page(self, items: list[Item], start: int, size: int) -> Reply:
        links = []
        for relation, position in (("prev", start - size), ("next", start + size)):
            if 0 <= position < len(items):
                url = f"{self.origin}{self.prefix}/repositories/1/comments?cursor={len(self._cursors)}&k=a,b"
                self._cursors.append((items, position, size))
                links.append(f'<{url}>; rel="{relation}"')
        return Reply(200, items[start : start + size], {"Link": ", ".join(links)} if links else {})
