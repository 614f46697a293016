"""Runs iterations under the probe, which pawl has preloaded to record call stacks and allocations."""

import ctypes
import functools
import gc
import os
import types
from typing import Any

from pawl._counting import WARM_UP_CALLS
from pawl._state import Action, Body

# These flags are those of preload/probe.h.
SAMPLE_TIME, COUNT_HEAP, TRACE_HEAP = 1, 2, 4
SDK_FOLDER = os.path.dirname(__file__) + os.sep


def probe(body: Body, iterations: int, with_heap: bool) -> dict[str, Any]:
    """The reply names the Python functions of the stacks, each by the address of its code."""
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_int, ctypes.py_object, ctypes.py_object)
    run_region = prototype(("pawl_probe_python", ctypes.pythonapi))
    codes: list[types.CodeType] = []

    def once(work: int, iteration: Action) -> None:
        if body.prepare:
            body.prepare()
        run_region(work, iteration, codes)

    body.time(1)
    if iterations > 0:
        run_region(SAMPLE_TIME, functools.partial(body.time, iterations), codes)
    if with_heap:
        # A collection would come at a moment that depends on all earlier allocations.
        gc.disable()
        for _ in range(WARM_UP_CALLS if iterations == 0 else 1):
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
