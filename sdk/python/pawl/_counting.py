"""Counting iterations under callgrind.

Valgrind's client requests are a fixed sequence of instructions, which Python cannot issue. The few bytes
of machine code here do, so that the package needs no compiler and the count holds nothing of ctypes.
"""

import ctypes
import gc
import mmap
import os

from pawl._state import Action, Body, Skipped, nothing

# From <valgrind/callgrind.h>.
TOOL_BASE = ord("C") << 24 | ord("T") << 16
ZERO_STATS, TOGGLE_COLLECT, DUMP_STATS_AT, START_INSTRUMENTATION, STOP_INSTRUMENTATION = range(
    TOOL_BASE + 1, TOOL_BASE + 6
)

# The interpreter specialises a function after 8 calls.
WARM_UP_CALLS = 10

X86_REQUEST = "48c1c703 48c1c70d 48c1c73d 48c1c733 4887db"  # Reads rax, and overwrites rdx.
ARM_REQUEST = "8c0dcc93 8c35cc93 8ccdcc93 8cf5cc93 4a010aaa"  # Reads x4, and overwrites x3.

# between(first_request, function, argument, second_request) returns function(argument).
BETWEEN = {
    "x86_64": [
        "51",  # push rcx
        "4889d1",  # mov rcx, rdx
        "4889f8",  # mov rax, rdi
        X86_REQUEST,
        "4889cf",  # mov rdi, rcx
        "ffd6",  # call rsi
        "4889c1",  # mov rcx, rax
        "58",  # pop rax
        X86_REQUEST,
        "4889c8",  # mov rax, rcx
        "c3",  # ret
    ],
    "aarch64": [
        "fd7bbea9",  # stp x29, x30, [sp, #-32]!
        "e30b00f9",  # str x3, [sp, #16]
        "e40300aa",  # mov x4, x0
        ARM_REQUEST,
        "e00302aa",  # mov x0, x2
        "20003fd6",  # blr x1
        "e40b40f9",  # ldr x4, [sp, #16]
        ARM_REQUEST,
        "fd7bc2a8",  # ldp x29, x30, [sp], #32
        "c0035fd6",  # ret
    ],
}


class Callgrind:
    def __init__(self) -> None:
        machine = os.uname().machine
        if machine not in BETWEEN or ctypes.sizeof(ctypes.c_void_p) != 8 or not hasattr(ctypes, "pythonapi"):
            raise Skipped("counting Python needs a 64-bit CPython on x86-64 or Arm")
        self._page = mmap.mmap(
            -1, mmap.PAGESIZE, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
        )
        self._page.write(bytes.fromhex(" ".join(BETWEEN[machine])))
        pointer, value = ctypes.c_void_p, ctypes.py_object
        # PYFUNCTYPE keeps the interpreter's lock, and passes an exception on.
        prototype = ctypes.PYFUNCTYPE(value, pointer, pointer, value, pointer)
        self._between = prototype(ctypes.addressof(ctypes.c_char.from_buffer(self._page)))
        self._call = ctypes.cast(ctypes.pythonapi.PyObject_CallNoArgs, pointer)
        self._label = ctypes.create_string_buffer(b"iteration")

    def between(self, first: int, action: Action, second: int) -> None:
        request = ctypes.c_uint64 * 6
        label = ctypes.addressof(self._label)
        self._between(request(first, label), self._call, action, request(second, label))


def count_iterations(body: Body, iterations: int) -> None:
    callgrind = Callgrind()

    def once(request: int) -> None:
        if body.prepare:
            body.prepare()
        body.synchronize()
        callgrind.between(request, body.iteration, request)

    # One allocation more would otherwise move a whole collection into the count.
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        # The same path as the counted call, with a request that does nothing yet.
        for _ in range(WARM_UP_CALLS):
            once(STOP_INSTRUMENTATION)
        # Every thread collects from the start. This one does so only inside an iteration.
        callgrind.between(START_INSTRUMENTATION, nothing, TOGGLE_COLLECT)
        callgrind.between(ZERO_STATS, nothing, ZERO_STATS)
        for _ in range(iterations):
            once(TOGGLE_COLLECT)
        callgrind.between(DUMP_STATS_AT, nothing, STOP_INSTRUMENTATION)
    finally:
        if was_enabled:
            gc.enable()
