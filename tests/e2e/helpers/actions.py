"""A job as GitHub Actions sets it up: one detached commit, an event file, and the runner's files."""

import json
import tempfile
from pathlib import Path

from support import Repository

RUN_URL = "https://git.example.invalid/acme/kernels/actions/runs/41"


class Job:
    def __init__(self, folder, origin, github, name, ref, commit, payload):
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.checkout = Repository(self.folder / "workspace", origin.environment)
        self.checkout.path.mkdir()
        self.checkout.git("init", "--quiet")
        self.checkout.git("remote", "add", "origin", f"file://{origin.path}")
        self.checkout.git("fetch", "--quiet", "--no-tags", "--depth=1", "origin", commit)
        self.checkout.git("checkout", "--quiet", "--detach", commit)
        self.output = self.checkout.path / ".pawl" / "out"
        repository = {"full_name": github.repository, "default_branch": "main"}
        (self.folder / "event.json").write_text(json.dumps({"repository": repository, **payload}))
        self.variables = github.environment() | {
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_REF": ref,
            "GITHUB_SHA": commit,
            "GITHUB_RUN_ID": "41",
            "GITHUB_SERVER_URL": "https://git.example.invalid",
            "GITHUB_OUTPUT": str(self.folder / "outputs"),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "RUNNER_ENVIRONMENT": "github-hosted",
        }

    def run(self, pawl, *arguments, env=None, status=0):
        return pawl(*arguments, cwd=self.checkout.path, env=self.variables | (env or {}), status=status)

    def outputs(self):
        return dict(line.split("=", 1) for line in (self.folder / "outputs").read_text().splitlines())

    def summary(self):
        return (self.folder / "summary").read_text()

    def verdict(self):
        return json.loads((self.output / "verdict.json").read_text())


class Events:
    """Makes the job of each event, for the repository `origin`."""

    def __init__(self, folder, origin, github):
        self.folder, self.origin, self.github = folder, origin, github

    def job(self, name, ref, revision, **payload):
        return Job(self.folder, self.origin, self.github, name, ref, self.commit(revision), payload)

    def commit(self, revision):
        return self.origin.git("rev-parse", revision)

    def test_merge(self, number, branch, base):
        self.origin.git("checkout", "--quiet", "--detach", base)
        self.origin.git("merge", "--quiet", "--no-ff", "--no-edit", branch)
        self.origin.git("update-ref", f"refs/pull/{number}/merge", "HEAD")
        self.origin.switch(branch)
        return f"refs/pull/{number}/merge"

    def pull_request(self, number, branch="topic", base="main", fork="", label="ciflow/benchmark"):
        # The event's base commit lags behind the base branch, as GitHub's can.
        stale_base = self.origin.git("merge-base", base, branch)
        pull = self.github.add_pull(number, self.commit(branch), branch, base, stale_base, fork)
        ref = self.test_merge(number, branch, base)
        payload = {"action": "labeled", "label": {"name": label}, "number": number, "pull_request": pull}
        return self.job("pull_request", ref, ref, **payload)

    def push(self, ref="refs/heads/main", revision="main", **payload):
        return self.job("push", ref, revision, **payload)

    def dispatch(self, branch, **inputs):
        return self.job("workflow_dispatch", f"refs/heads/{branch}", branch, inputs=inputs or None)

    def schedule(self):
        return self.job("schedule", "refs/heads/main", "main", schedule="0 3 * * *")

    def workflow_run(self, commit, branch="topic", repository="", event="pull_request", conclusion="failure"):
        run = {
            "event": event,
            "conclusion": conclusion,
            "head_sha": commit,
            "head_branch": branch,
            "head_repository": {"full_name": repository or self.github.repository},
            "pull_requests": [],
            "html_url": RUN_URL,
        }
        return self.job("workflow_run", "refs/heads/main", "main", action="completed", workflow_run=run)
