"""Workers, commands and builds that print without end, or leave processes behind."""

import json
import os
import resource
import signal
import subprocess
import sys

import pytest
from fault_lab import PATIENCE, PAWL, Pawl, descendants, require_no_process, send, wait_for
from fault_support import confined
from support import HELPERS, write_results

MISBEHAVING = HELPERS / "misbehaving.py"
KINDS = ["worker", "command", "build"]
RUN = ("run", "--no-store", "--format", "json")
MIB = 2**20


def project_with(folder, kind, acts, timeout="10m"):
    program = folder / "unruly"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{MISBEHAVING}" "$@"\n')
    program.chmod(0o755)
    write_results(folder / "given.json", {"work": 1})
    line = f"./unruly {kind} {acts}"
    config = (
        {"build": line, "benchmarks": [{"command": "cat given.json"}]}
        if kind == "build"
        else {"benchmarks": [{kind: line, "timeout": timeout}]}
    )
    (folder / "pawl.yml").write_text(json.dumps(config))
    return Pawl(folder)


def outcome(result):
    (case,) = json.loads(result.stdout)["results"]
    return case["status"], case.get("reason", "")


def most_memory():
    """Of any process that has ended below this one, in bytes."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024


@pytest.mark.parametrize("kind", KINDS)
@confined
def test_no_child_outlives_a_run(tmp_path, kind):
    assert outcome(project_with(tmp_path, kind, "children")(*RUN)) == ("ok", "")
    assert (tmp_path / "started").exists()


@pytest.mark.parametrize("kind", ["worker", "command"])
@confined
def test_no_child_outlives_a_timeout(tmp_path, kind):
    pawl = project_with(tmp_path, kind, "children stubborn hang", timeout="2s")
    assert outcome(pawl(*RUN, status=1))[0] == "timeout"
    assert (tmp_path / "started").exists()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda sent: sent.name)
@pytest.mark.parametrize("kind", KINDS)
@confined
def test_no_child_outlives_a_signal_to_pawls_group(tmp_path, kind, sent):
    process = project_with(tmp_path, kind, "children hang").start(*RUN)
    wait_for((tmp_path / "started").exists, "the children never start")
    assert len(descendants()) >= 8
    os.killpg(process.pid, sent)
    process.communicate(timeout=PATIENCE)
    assert process.returncode == (-sent if sent == signal.SIGKILL else 130)
    require_no_process(PATIENCE if sent == signal.SIGKILL else 0)


@confined
def test_a_commands_children_end_before_the_next_and_a_builds_daemon_serves_both(tmp_path):
    write_results(tmp_path / "given.json", {"work": 1})
    daemon = "setsid sh -c 'echo $$ > {0}; exec sleep 600' & while ! test -s {0}; do sleep 0.01; done"
    config = {
        "build": daemon.format("server"),
        "benchmarks": [
            {"name": "first", "command": daemon.format("stray") + "; cat given.json"},
            {
                "name": "second",
                "command": "kill -0 $(cat server) && ! kill -0 $(cat stray) && sed s/work/more/ given.json",
            },
        ],
    }
    (tmp_path / "pawl.yml").write_text(json.dumps(config))
    results = json.loads(Pawl(tmp_path)(*RUN).stdout)["results"]
    assert [(case["name"], case["status"]) for case in results] == [("work", "ok"), ("more", "ok")]


@pytest.mark.parametrize(("trap", "is_left"), [("rm half.o; exit", False), ("", True)], ids=["tidy", "deaf"])
@confined
def test_an_interrupted_build_may_tidy_up_but_not_refuse(tmp_path, trap, is_left):
    build = f"trap '{trap}' TERM; touch half.o; sleep 600 & wait"
    (tmp_path / "pawl.yml").write_text(json.dumps({"build": build, "benchmarks": [{"command": "true"}]}))
    process = Pawl(tmp_path).start(*RUN)
    wait_for(lambda: "sleep" in descendants().values(), "the build never starts")
    send([process.pid], signal.SIGINT)
    process.communicate(timeout=PATIENCE)
    assert (process.returncode, (tmp_path / "half.o").exists()) == (130, is_left)


@pytest.mark.parametrize("kind", ["worker", "command"])
@confined
def test_gigabytes_of_messages_cost_no_memory(tmp_path, kind):
    pawl = project_with(tmp_path, kind, "gigabytes")
    inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    result = pawl(*RUN)
    assert outcome(result) == ("ok", "")
    assert len(result.stderr) < 4096
    assert most_memory() < inherited + 64 * MIB


@pytest.mark.parametrize(
    ("kind", "act", "timeout", "status", "reason"),
    [
        ("worker", "endless", "1s", "timeout", "no result within the timeout"),
        ("worker", "endless-reply", "10m", "failed", "longer than 64 MiB"),
        ("command", "endless", "10m", "failed", "the command printed more than 256 MiB"),
    ],
)
@confined
def test_endless_output_ends_the_case(tmp_path, kind, act, timeout, status, reason):
    pawl = project_with(tmp_path, kind, act, timeout)
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
    found, why = outcome(pawl(*RUN, status=1))
    assert found == status
    assert reason in why
    assert len(why) < 1024


@confined
def test_a_worker_that_replies_without_reading_cannot_block_pawl(tmp_path):
    status, reason = outcome(project_with(tmp_path, "worker", "deaf", timeout="2s")(*RUN, status=1))
    assert status == "timeout"
    assert "read no request" in reason


@confined
def test_a_build_that_prints_without_end_is_stopped(tmp_path):
    pawl = project_with(tmp_path, "build", "endless")
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
    with subprocess.Popen(
        [PAWL, *RUN], cwd=tmp_path, env=pawl.environment, stderr=subprocess.PIPE
    ) as process:
        size, tail = 0, b""
        while size < 512 * MIB and (block := process.stderr.read(MIB)):
            size, tail = size + len(block), (tail + block[-500:])[-500:]
    assert 256 * MIB < size < 257 * MIB
    assert process.returncode == 3
    assert b"\nerror: the build printed more than 256 MiB" in tail
