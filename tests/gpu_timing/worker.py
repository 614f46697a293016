"""Runs on driver_stand_in.cpp. worker.cpp is its twin, and the tests expect the same of both."""

import ctypes
import os
from types import SimpleNamespace

import pawl.cuda

STREAM = 0x7F00_0000_1000
OPTIONS = {
    "trouble": "none",
    "gibibytes": 1,
    "capability": 80,
    "cold": True,
    "hide_launch": True,
    "prepare": False,
    "threshold": 0.75,
}


@pawl.benchmark(grid={"device": ["cuda"]})
def faulting(state):
    pawl.cuda.Device(state).measure(lambda: ctypes.CDLL("libcuda.so.1").stand_in_kernel(None, -1))


@pawl.benchmark(grid={"device": ["cuda"]}, options=OPTIONS)
def kernel(state):
    trouble = state.text("trouble")
    nanoseconds = -1 if trouble == "fault" else int(os.environ["KERNEL_NANOSECONDS"])
    size = state.integer("gibibytes") << 30
    iterations = 0

    # A helper may make one of its own, which must not wait for the lock that this process holds.
    pawl.cuda.Device(state).require_memory(size)
    gpu = pawl.cuda.Device(state)
    gpu.require_compute_capability(state.integer("capability"))
    driver, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64()
    driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size))

    def iteration():
        nonlocal iterations
        iterations += 1
        for _ in range(100 if trouble == "many" else 1):
            driver.stand_in_kernel(ctypes.c_void_p(STREAM), nanoseconds)
        if trouble == "waits":
            driver.cuCtxSynchronize()
        if trouble == "throws" and iterations == 3:
            raise RuntimeError("the third one fails")
        if trouble == "skips" and iterations == 3:
            state.skip("the third one skips")

    state.check(lambda: abs(iterations - 1), 0)
    try:
        gpu.measure(
            iteration,
            stream=SimpleNamespace(cuda_stream=STREAM),
            prepare=(lambda: driver.stand_in_kernel(None, 900_000)) if state.flag("prepare") else None,
            cold=state.flag("cold"),
            hide_launch=state.flag("hide_launch"),
            throttle_threshold=state.number("threshold"),
        )
    finally:
        driver.cuMemFree_v2(address)


@pawl.benchmark
def no_device_parameter(state):
    pawl.cuda.Device(state)
