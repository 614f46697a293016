"""Where things are, and small builders for test data."""

import json
import os
import subprocess
import time
import uuid
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
HELPERS = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("PAWL_BUILD_DIR", SOURCE / "build"))
PAWL = BUILD / "bin" / "pawl"
MISBEHAVING_WORKER = BUILD / "tests" / "misbehaving_worker"
PAIRED_WORKER = BUILD / "tests" / "paired_worker"
NO_DATABASE = {"PAWL_DATABASE_URL": "postgresql://pawl:hush@127.0.0.1:1/pawl"}

# Prints a result file whose instruction count is the number in cost.txt.
COUNTING_SCRIPT = """printf '{"pawl": 1, "run": {"toolchain": {"compiler": "%s"}}, "results": [
  {"name": "work", "metrics": {"instructions": {"unit": "count", "value": %s}}}]}' \\
  "${COMPILER:-one}" "$(cat cost.txt)"
"""


def clean_environment(folder, cache):
    """This process's environment, without anything that would point pawl or git elsewhere."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PAWL_", "GITHUB_", "GIT_", "PG"))
    }
    identity = {"NAME": "pawl tests", "EMAIL": "tests@example.invalid"}
    return {
        **kept,
        **{
            f"GIT_{role}_{field}": text
            for role in ("AUTHOR", "COMMITTER")
            for field, text in identity.items()
        },
        "XDG_CACHE_HOME": str(cache),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CEILING_DIRECTORIES": str(folder.parent),
    }


class Repository:
    """A git repository for a test to build a history in."""

    def __init__(self, path, environment):
        self.path = path
        self.environment = environment

    def git(self, *arguments):
        command = ["git", *map(str, arguments)]
        return subprocess.check_output(command, cwd=self.path, env=self.environment, text=True).strip()

    def commit(self, files=None):
        for name, text in (files or {}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(str(text))
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", f"Change {uuid.uuid4()}")
        return self.git("rev-parse", "HEAD")

    def branch(self, name, start="main"):
        self.git("checkout", "--quiet", "-b", name, start)

    def switch(self, name):
        self.git("checkout", "--quiet", name)


def write_results(path, values, metric="time", unit="ns", **run):
    """Writes a result file with one metric for each name in `values`."""
    results = [
        {"name": name, "status": "ok", "metrics": {metric: {"unit": unit, "value": value}}}
        for name, value in values.items()
    ]
    path.write_text(json.dumps({"pawl": 1, "run": run, "results": results}))
    return path


def pull_request_event(folder, number, head, base, base_branch="main"):
    """The variables by which GitHub Actions announces a pull request."""
    payload = {
        "number": number,
        "pull_request": {
            "number": number,
            "head": {"sha": head, "ref": "topic"},
            "base": {"sha": base, "ref": base_branch},
        },
    }
    (folder / "event.json").write_text(json.dumps(payload))
    return {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(folder / "event.json")}


def data(result):
    return json.loads(result.stdout)


def row_of(verdict, metric, name=None, **params):
    (row,) = (
        row
        for row in verdict["rows"]
        if row["metric"] == metric and name in (None, row["name"]) and params.items() <= row["params"].items()
    )
    return row


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
