"""A worker, a command or a build that misbehaves as its arguments say, in their order."""

import json
import os
import signal
import sys
import time
from pathlib import Path

CHANNEL = int(os.environ.get("PAWL_WORKER_FD", -1))
LISTING = {"pawl": 1, "benchmarks": [{"name": "work"}]}
METRICS = {"size": {"unit": "bytes", "value": 1}}


def start_child(*steps):
    """Returns once the child has taken its steps. It then keeps the inherited pipes open for ever."""
    ready, tell = os.pipe()
    if os.fork() == 0:
        for step in steps:
            step()
        os.write(tell, b".")
        hang()
    os.read(ready, 1)


def orphan():
    if os.fork() != 0:
        os._exit(0)


def ignore_signals():
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)


def leave_children():
    start_child()
    start_child(os.setpgrp)
    start_child(os.setsid, lambda: start_child(os.setsid))
    start_child(os.setsid, orphan, os.environ.clear)
    start_child(orphan, os.setsid, ignore_signals if "build" not in sys.argv else os.getpid)
    Path("started").touch()


def hang():
    while True:
        time.sleep(600)


def flood(descriptor, mebibytes, piece=b"x"):
    block = piece * (2**20 // len(piece))
    for _ in range(mebibytes):
        os.write(descriptor, block)


ACTS = {
    "children": leave_children,
    "stubborn": ignore_signals,
    "hang": hang,
    "gigabytes": lambda: flood(2, 2048),
    "endless": lambda: flood(1, 2**40),
    "endless-reply": lambda: flood(CHANNEL, 2**40),
    # Too uneven for sampling to end early.
    "deaf": lambda: flood(CHANNEL, 2**40, b'{"ns": 1e7}\n{"ns": 5e7}\n{"ns": 9e7}\n'),
}


def misbehave():
    for act in sys.argv[2:]:
        ACTS[act]()


if sys.argv[1] == "worker":
    with open(CHANNEL) as requests:
        while (request := json.loads(requests.readline() or "{}").get("request", "quit")) != "quit":
            if request == "prepare":
                misbehave()
            reply = LISTING if request == "list" else {"finished": True, "metrics": METRICS}
            os.write(CHANNEL, json.dumps(reply).encode() + b"\n")
else:
    misbehave()
    print(json.dumps({"pawl": 1, "results": [{"name": "work", "metrics": METRICS}]}))
