"""A runner for a workflow's steps. pawl's action really runs; GitHub's own actions are imitated."""

from __future__ import annotations

import fnmatch
import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import yaml
from actions_expressions import as_text, expand, holds
from actions_workflow import ACTION_REPOSITORY, SOME_COMMIT, Job
from support import SOURCE

ACTION = f"{ACTION_REPOSITORY}@v1"


class Runner:
    """Each job gets a new workspace. Jobs share only the artifacts, the cache and the home folder."""

    def __init__(self, folder: Path, origin: Path, environment: dict[str, str], github: Any) -> None:
        self.folder = folder
        self.origin = origin
        self.github = github
        self.environment = {
            **{
                name: text
                for name, text in environment.items()
                if not name.startswith(("RUNNER_", "XDG_DATA"))
            },
            "HOME": str(folder),
            "RUNNER_ENVIRONMENT": "github-hosted",
            "GITHUB_SERVER_URL": github.origin,
        }
        self.secrets: dict[str, str] = {}
        self.variables: dict[str, str] = {}  # As if in the workflow's `env`.
        self.action_path = SOURCE
        self.cache = folder / "cache"

    def artifacts(self, run_id: int | str) -> Path:
        return self.folder / "artifacts" / str(run_id)

    def __call__(self, job: Job) -> None:
        self.github.can_write = bool(job.writes)
        RunningJob(self, job).run()


class RunningJob:
    def __init__(self, runner: Runner, job: Job) -> None:
        self.runner = runner
        self.job = job
        self.temp = Path(tempfile.mkdtemp(prefix="job ", dir=runner.folder))
        self.workspace = self.temp / "workspace"
        self.workspace.mkdir()
        github = job.context["github"]
        (self.temp / "event.json").write_text(json.dumps(github["event"]))
        self.environment = {
            **runner.environment,
            **{f"GITHUB_{name.upper()}": str(value) for name, value in github.items() if name != "event"},
            "GITHUB_API_URL": runner.github.environment()["GITHUB_API_URL"],
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "RUNNER_TEMP": str(self.temp),
        }

    def run(self) -> None:
        context = self.job.context | {
            "github": self.job.context["github"] | {"token": self.runner.github.token},
            "secrets": {name: text for name, text in self.runner.secrets.items() if name in self.job.secrets},
            "workspace": self.workspace,
            "env": self.job.context["env"] | self.runner.variables,
            "steps": self.job.steps,
        }
        self.job.result = "success" if self.run_steps(self.job.definition["steps"], context) else "failure"

    def run_steps(self, steps: list[dict[str, Any]], context: dict[str, Any]) -> bool:
        success = True
        for step in steps:
            outputs: dict[str, str] = {}
            outcome = "skipped"
            if holds(step.get("if"), context | {"success": success}):
                own = context | {"env": context["env"] | expand(step.get("env", {}), context)}
                outcome = "success" if self.run_step(step, own, outputs) else "failure"
            success = success and outcome != "failure"
            context["steps"][step.get("id", "last without an id")] = {"outcome": outcome, "outputs": outputs}
        return success

    def run_step(self, step: dict[str, Any], context: dict[str, Any], outputs: dict[str, str]) -> bool:
        if "run" in step:
            return self.run_script(expand(step["run"], context), context["env"], outputs)
        inputs = {name: as_text(value) for name, value in expand(step.get("with", {}), context).items()}
        if step["uses"] == ACTION:
            return self.run_action(self.runner.action_path, ACTION_REPOSITORY, inputs, context, outputs)
        if step["uses"].startswith("./"):
            return self.run_action(self.workspace / step["uses"], "", inputs, context, outputs)
        imitation = {
            "actions/checkout": self.check_out,
            "actions/cache/restore": self.restore_cache,
            "actions/cache/save": self.save_cache,
            "actions/upload-artifact": self.upload,
            "actions/download-artifact": self.download,
        }[step["uses"].partition("@")[0]]
        outputs |= imitation(inputs) or {}
        return True

    def run_script(self, script: str, variables: dict[str, Any], outputs: dict[str, str]) -> bool:
        files = {name: self.temp / name for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        result = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.workspace,
            env=self.environment | {name: as_text(value) for name, value in (variables | files).items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        self.job.log += result.stdout
        self.job.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        outputs.update(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        for folder in files["GITHUB_PATH"].read_text().splitlines():
            self.environment["PATH"] = f"{folder}:{self.environment['PATH']}"
        return result.returncode == 0

    def run_action(
        self,
        folder: Path,
        repository: str,
        given: dict[str, str],
        context: dict[str, Any],
        outputs: dict[str, str],
    ) -> bool:
        action = {"inputs": {}, "outputs": {}} | yaml.safe_load((folder / "action.yml").read_text())
        defaults = {name: expand(declared["default"], context) for name, declared in action["inputs"].items()}
        assert given.keys() <= defaults.keys()
        inner = {
            "github": context["github"] | {"action_repository": repository},
            "env": context["env"] | {"GITHUB_ACTION_PATH": folder},
            "inputs": defaults | given,
            "steps": {},
        }
        success = self.run_steps(action["runs"]["steps"], inner)
        for name, declared in action["outputs"].items():
            outputs[name] = as_text(expand(declared["value"], inner))
        return success

    def check_out(self, inputs: dict[str, str]) -> None:
        """The event's one commit: detached, unless the event is a branch's."""
        assert inputs["persist-credentials"] == "false"
        if "repository" in inputs:
            assert (inputs["repository"], inputs["ref"]) == (ACTION_REPOSITORY, SOME_COMMIT)
            (self.workspace / inputs["path"]).symlink_to(self.runner.action_path)
            return
        assert not inputs.get("ref")
        event = self.job.event
        branch = event.ref.removeprefix("refs/heads/") if event.ref.startswith("refs/heads/") else None
        tracking = f"refs/remotes/origin/{branch}" if branch else "refs/remotes/event"
        for arguments in (
            ["init"],
            ["remote", "add", "origin", self.runner.origin.as_uri()],
            ["fetch", "--no-tags", "--depth=1", "origin", f"+{event.sha}:{tracking}"],
            ["checkout", *(["-B", branch] if branch else ["--detach"]), tracking],
        ):
            command = ["git", *arguments]
            subprocess.run(command, cwd=self.workspace, env=self.environment, capture_output=True, check=True)

    def restore_cache(self, inputs: dict[str, str]) -> dict[str, str]:
        entry = self.runner.cache / inputs["key"]
        if not entry.exists():
            return {}
        shutil.copytree(entry, inputs["path"])
        return {"cache-hit": "true"}

    def save_cache(self, inputs: dict[str, str]) -> None:
        shutil.copytree(inputs["path"], self.runner.cache / inputs["key"])

    def upload(self, inputs: dict[str, str]) -> None:
        assert not set(inputs["name"]) & set('":<>|*?\r\n\\/')
        if not any(Path(inputs["path"]).glob("[!.]*")):
            return
        artifact = self.runner.artifacts(self.job.event.run_id) / inputs["name"]
        if inputs.get("overwrite") == "true":
            shutil.rmtree(artifact, ignore_errors=True)
        shutil.copytree(inputs["path"], artifact, ignore=shutil.ignore_patterns(".*"))

    def download(self, inputs: dict[str, str]) -> None:
        run_id = self.job.event.run_id
        if inputs["github-token"]:
            assert self.job.permissions.get("actions") == "read"
            run_id = inputs["run-id"]
        found = [
            artifact
            for artifact in self.runner.artifacts(run_id).glob("*")
            if fnmatch.fnmatch(artifact.name, inputs["pattern"])
        ]
        for artifact in found:
            is_flat = inputs["merge-multiple"] == "true" or len(found) == 1
            shutil.copytree(
                artifact, Path(inputs["path"], "" if is_flat else artifact.name), dirs_exist_ok=True
            )
