"""GitHub's side of a workflow: the events, and which jobs each starts, with what rights."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml
from actions_expressions import expand, holds
from support import SOURCE

REPOSITORY = "acme/kernels"
FORK = "stranger/kernels"
ACTION_REPOSITORY = "acme/pawl"
LABEL = "ciflow/benchmark"
DEPENDABOT = "dependabot[bot]"
SOME_COMMIT = "c0" * 20
RUN_IDS = itertools.count(9001)


@dataclass
class Event:
    name: str
    ref: str
    payload: dict[str, Any]
    sha: str = SOME_COMMIT
    actor: str = "maintainer"
    run_id: int = field(default_factory=lambda: next(RUN_IDS))
    attempt: int = 1

    def context(self) -> dict[str, Any]:
        return {
            "event_name": self.name,
            "event": {"repository": {"full_name": REPOSITORY, "default_branch": "main"}, **self.payload},
            "ref": self.ref,
            "ref_type": "tag" if self.ref.startswith("refs/tags/") else "branch",
            "sha": self.sha,
            "actor": self.actor,
            "repository": REPOSITORY,
            "run_id": self.run_id,
            "run_attempt": self.attempt,
        }


def pull_request(
    action: str,
    added: str | None = None,
    *,
    labels: tuple[str, ...] = (LABEL,),
    source: str | None = REPOSITORY,
    number: int = 7,
    branch: str = "topic",
    author: str = "contributor",
    head: str = SOME_COMMIT,
    base: str = SOME_COMMIT,
    **event: Any,
) -> Event:
    """A `source` of None is a deleted fork."""
    pull = {
        "number": number,
        "user": {"login": author},
        "labels": [{"name": name} for name in labels],
        "head": {"sha": head, "ref": branch, "repo": source and {"full_name": source}},
        "base": {"sha": base, "ref": "main", "repo": {"full_name": REPOSITORY}},
    }
    payload = {"action": action, "number": number, "pull_request": pull}
    if added:
        payload["label"] = {"name": added}
    return Event("pull_request", f"refs/pull/{number}/merge", payload, **event)


def push(ref: str, *, deleted: bool = False, **event: Any) -> Event:
    return Event("push", ref, {"ref": ref, "deleted": deleted}, **event)


def dispatch(ref: str, inputs: dict[str, str] | None = None, **event: Any) -> Event:
    return Event("workflow_dispatch", ref, {"ref": ref, "inputs": inputs}, **event)


def schedule(**event: Any) -> Event:
    return Event("schedule", "refs/heads/main", {"schedule": "17 3 * * *"}, **event)


def merge_group(head: str = SOME_COMMIT, base: str = SOME_COMMIT) -> Event:
    ref = f"refs/heads/gh-readonly-queue/main/pr-7-{base}"
    group = {"head_sha": head, "head_ref": ref, "base_sha": base, "base_ref": "refs/heads/main"}
    return Event("merge_group", ref, {"action": "checks_requested", "merge_group": group}, head)


def completion(workflow: Workflow, of: Event, conclusion: str, **event: Any) -> Event:
    """The `workflow_run` event at the end of a run."""
    own = {"sha": of.sha, "ref": of.ref.split("/", 2)[2], "repo": {"full_name": REPOSITORY}}
    head = of.payload.get("pull_request", {}).get("head", own)
    run = {
        "id": of.run_id,
        "name": workflow.name,
        "event": of.name,
        "conclusion": conclusion,
        "actor": {"login": of.actor},
        "head_sha": head["sha"],
        "head_branch": head["ref"],
        "head_repository": head["repo"],
        "pull_requests": [],
    }
    return Event("workflow_run", "refs/heads/main", {"action": "completed", "workflow_run": run}, **event)


@dataclass(frozen=True)
class Caller:
    """What the jobs that call a reusable workflow hand down to its jobs."""

    path: tuple[str, ...] = ()
    inputs: dict[str, Any] = field(default_factory=dict)
    permissions: dict[str, str] | None = None
    secrets: dict[str, str] | None = None  # The repository's name of each. None is all of them.
    groups: tuple[str, ...] = ()

    def secrets_in(self, text: str) -> set[str]:
        names = set(re.findall(r"\bsecrets\W(\w+)", text))
        return names if self.secrets is None else {self.secrets[name] for name in names & self.secrets.keys()}


@dataclass
class Job:
    id: str
    event: Event
    definition: dict[str, Any]
    context: dict[str, Any]
    permissions: dict[str, str]  # As asked for: GitHub lowers them for a fork, but not for its tag.
    caller: Caller  # It includes this job's own name and group.
    result: str = "success"
    steps: dict[str, Any] = field(default_factory=dict)
    log: str = ""
    summary: str = ""

    @property
    def runs_on(self) -> list[str]:
        labels = expand(self.definition["runs-on"], self.context)
        return labels if isinstance(labels, list) else [labels]

    @property
    def is_untrusted(self) -> bool:
        return "untrusted" in self.caller.path

    @property
    def measures(self) -> bool:
        return self.context["inputs"].get("command") == "ci"

    @property
    def writes(self) -> set[str]:
        return {scope for scope, level in self.permissions.items() if level == "write"}

    @property
    def secrets(self) -> set[str]:
        """Every one that the job names goes to its runner, whatever the condition around it."""
        return self.caller.secrets_in(json.dumps(self.definition))

    def cancels(self, earlier: Job) -> bool:
        return bool(set(self.caller.groups) & set(earlier.caller.groups))


def pretend(job: Job) -> None:
    """In place of running a job's steps."""
    inputs = job.context["inputs"]
    if inputs.get("command") == "plan":
        count = json.loads(inputs["settings"])["shards"]
        job.steps["pawl"] = {"outputs": {"shards": json.dumps([f"{i + 1}/{count}" for i in range(count)])}}


def matches_filter(patterns: list[str], name: str) -> bool:
    def translated(part: re.Match[str]) -> str:
        return "[^/]*" if part[0] == "*" else part[0] if part[0] in "+?" else re.escape(part[0][-1])

    return any(re.fullmatch(re.sub(r"\\.|.", translated, pattern), name) for pattern in patterns)


def conclusion_of(jobs: list[Job]) -> str:
    results = {job.result for job in jobs}
    return next((result for result in ("failure", "cancelled", "success") if result in results), "skipped")


class Workflow:
    def __init__(self, file: Path) -> None:
        self.definition = yaml.safe_load(file.read_text())
        self.name = self.definition["name"]
        self.variables: dict[str, str] = {}
        # Either would apply to every job, skipped ones too.
        assert "concurrency" not in self.definition
        assert "secrets" not in json.dumps(self.definition.get("env"))

    def is_triggered(self, event: Event) -> bool:
        triggers = self.definition[True]  # PyYAML reads `on` as a boolean.
        if event.name not in triggers:
            return False
        filters = triggers[event.name] or {}
        if event.name == "pull_request":
            return event.payload["action"] in filters.get("types", ["opened", "synchronize", "reopened"])
        if event.name == "push":
            _, kind, name = event.ref.split("/", 2)
            return matches_filter(filters.get("tags" if kind == "tags" else "branches", []), name)
        if event.name == "workflow_run":
            is_named = event.payload["workflow_run"]["name"] in filters["workflows"]
            return is_named and event.payload["action"] in filters["types"]
        return True

    def play(
        self, event: Event, run: Callable[[Job], None] = pretend, *, cancelled: bool = False
    ) -> list[Job]:
        """The jobs that start, each after it has been through `run`."""
        return self._play(event, run, cancelled, Caller())[0] if self.is_triggered(event) else []

    def _play(
        self, event: Event, run: Callable[[Job], None], cancelled: bool, caller: Caller
    ) -> tuple[list[Job], dict[str, Any]]:
        """Also returns each job's result and outputs."""
        started: list[Job] = []
        finished: dict[str, Any] = {}
        for name in dict.fromkeys(self._after_needs(list(self.definition["jobs"]))):
            definition = self.definition["jobs"][name]
            needs = {need: finished[need] for need in self._needs(name)}
            context = {
                "github": event.context(),
                "job": {"workflow_repository": ACTION_REPOSITORY, "workflow_sha": SOME_COMMIT},
                "inputs": caller.inputs,
                "needs": needs,
                "vars": self.variables,
                "env": self.definition.get("env", {}),
                # A job is skipped if any job before it was, however far back.
                "success": all(
                    finished[need]["result"] == "success" for need in self._after_needs(list(needs))
                ),
                "cancelled": cancelled,
            }
            permissions = definition.get(
                "permissions", self.definition.get("permissions", caller.permissions)
            )
            # GitHub refuses the whole workflow for this, even if the job would be skipped.
            for scope, level in permissions.items():
                assert caller.permissions is None or caller.permissions.get(scope) in (level, "write"), name
            jobs: list[Job] = []
            outputs: dict[str, Any] = {}
            strategy = definition.get("strategy", {})
            matrix = (
                expand(strategy.get("matrix", {}), context)
                if (runs := holds(definition.get("if"), context))
                else {}
            )
            for values in itertools.product(*matrix.values()) if runs else ():
                own = context | {"matrix": dict(zip(matrix, values, strict=True))}
                group = expand(definition.get("concurrency"), own)
                groups = [group["group"] if isinstance(group, dict) else group] if group else []
                inner = replace(
                    caller,
                    path=(*caller.path, name),
                    permissions=permissions,
                    groups=(*caller.groups, *groups),
                )
                if "uses" in definition:
                    more, given = self._call(definition, own, inner, event, run, cancelled)
                else:
                    # pawl's job.yml has one job, which goes by its caller's name.
                    more = [
                        Job(
                            caller.path[-1] if name == "job" and caller.path else name,
                            event,
                            definition,
                            own,
                            permissions,
                            inner,
                        )
                    ]
                    run(more[0])
                    given = expand(definition.get("outputs", {}), {"steps": more[0].steps})
                jobs, outputs = jobs + more, outputs | given
                if conclusion_of(more) == "failure" and strategy.get("fail-fast", True):
                    break
            finished[name] = {"result": conclusion_of(jobs), "outputs": outputs}
            started += jobs
        return started, finished

    def _call(
        self, definition: dict[str, Any], context: dict[str, Any], caller: Caller, *playing: Any
    ) -> tuple[list[Job], dict[str, Any]]:
        path = re.fullmatch(rf"\./(.+)|{ACTION_REPOSITORY}/(.+)@v1", definition["uses"])
        called = Workflow(SOURCE / (path[1] or path[2]))
        declared = called.definition[True]["workflow_call"]
        inputs = {name: each.get("default") for name, each in declared["inputs"].items()}
        given = expand(definition.get("with", {}), context)
        assert given.keys() <= inputs.keys()
        assert definition.get("secrets", {}).keys() <= declared.get("secrets", {}).keys()
        secrets = {
            name: own
            for name, text in definition.get("secrets", {}).items()
            for own in caller.secrets_in(text)
        }
        jobs, finished = called._play(*playing, replace(caller, inputs=inputs | given, secrets=secrets))
        outputs = {name: each["value"] for name, each in declared.get("outputs", {}).items()}
        return jobs, expand(outputs, {"jobs": finished})

    def _needs(self, name: str) -> list[str]:
        needs = self.definition["jobs"][name].get("needs", [])
        return [needs] if isinstance(needs, str) else needs

    def _after_needs(self, names: list[str]) -> list[str]:
        return [job for name in names for job in (*self._after_needs(self._needs(name)), name)]
