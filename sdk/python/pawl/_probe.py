"""Runs iterations under the probe, which pawl has preloaded to record call stacks and allocations."""

import ctypes
import functools
import gc
import os
import time
import types
from typing import Any

from pawl._counting import WARM_UP_CALLS
from pawl._state import Action, Body

# These flags are those of preload/probe.h.
SAMPLE_TIME, COUNT_HEAP, TRACE_HEAP = 1, 2, 4
BATCH_NANOSECONDS = 1_000_000
SDK_FOLDER = os.path.dirname(__file__) + os.sep


def probe(body: Body, seconds: float, with_heap: bool) -> dict[str, Any]:
    """The reply names the Python functions of the stacks, each by the address of its code."""
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_int, ctypes.py_object, ctypes.py_object)
    run_region = prototype(("pawl_probe_python", ctypes.pythonapi))
    codes: list[types.CodeType] = []

    def once(work: int, iteration: Action) -> None:
        if body.prepare:
            body.prepare()
        run_region(work, iteration, codes)

    # An iteration that needs preparing is a region by itself, so that the preparing is not sampled.
    batch = 1 if body.prepare else 1 + BATCH_NANOSECONDS // max(1, body.time(1))
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        once(SAMPLE_TIME, functools.partial(body.time_batch, batch))
    if with_heap:
        # A collection would come at a moment that depends on all earlier allocations.
        gc.disable()
        for _ in range(WARM_UP_CALLS if seconds == 0 else 1):
            body.time(1)
        once(COUNT_HEAP, body.iteration)
        once(TRACE_HEAP, lambda: body.iteration())
        gc.enable()
    return {
        "functions": [
            {
                "address": id(code),
                "name": getattr(code, "co_qualname", code.co_name),
                "file": code.co_filename,
                "line": code.co_firstlineno,
            }
            for code in codes
            if not code.co_filename.startswith(SDK_FOLDER)
        ]
    }
