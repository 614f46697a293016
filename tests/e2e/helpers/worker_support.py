"""Checks many cases in one worker, where pawl would start one for each."""

import contextlib
import json
import socket
import subprocess

import pytest
from support import BUILD

NATIVE_WORKER = BUILD / "bin/pawl-benchmarks"
has_native_benchmarks = pytest.mark.skipif(
    not NATIVE_WORKER.exists(), reason="pawl was built without its native benchmarks"
)


@contextlib.contextmanager
def asking_worker(command, folder, environment):
    """Gives a function that sends a request and returns the reply."""
    ours, theirs = socket.socketpair()
    variables = {"PAWL_WORKER_FD": str(theirs.fileno()), "PYTHONPATH": str(BUILD / "share/pawl/python")}
    with theirs:
        worker = subprocess.Popen(
            command, cwd=folder, env=environment | variables, pass_fds=[theirs.fileno()]
        )
    ours.settimeout(300)
    with worker, ours, ours.makefile("rw") as channel:

        def ask(request, **fields):
            print(json.dumps({"pawl": 1, "request": request, **fields}), file=channel, flush=True)
            return json.loads(channel.readline())

        yield ask
        # Between cases it then exits in order, which an end of input would cut short.
        print(json.dumps({"pawl": 1, "request": "quit"}), file=channel, flush=True)


@contextlib.contextmanager
def running_worker(command, folder, environment):
    """Gives a function from a case to its work and metrics, or else to `skipped` or `failed`."""
    with asking_worker(command, folder, environment) as ask:

        def check_case(name, params):
            replies = {}
            for request, fields in (
                ("prepare", {"name": name, "params": params}),
                ("check", {}),
                ("finish", {}),
            ):
                reply = ask(request, **fields)
                if {"failed", "skipped"} & reply.keys():
                    return reply
                replies |= reply.pop("metrics", {}) | reply
            replies.pop("imports", None)
            return replies

        yield check_case


def is_accurate(result):
    return result["error"]["value"] <= result["error"]["bound"]
