"""A worker that claims the GPU of GPU_MODEL, and whose cases take what cost.txt says on it."""

import json
import os
import socket
from pathlib import Path

MODEL = os.environ.get("GPU_MODEL", "")
GIBIBYTES = float(os.environ.get("GPU_GIBIBYTES", "39.4"))
GPU = {"model": MODEL, "memory": GIBIBYTES * 2**30, "mig": os.environ.get("GPU_MIG", "")}
REPORT = {"driver": os.environ.get("GPU_DRIVER", "550.54"), "devices": [GPU]}


def benchmark(name, **more):
    return {"name": name, "grids": [{"axes": [{"name": "device", "values": ["cpu", "cuda"]}]}], **more}


LISTING = {
    "pawl": 1,
    "toolchain": {"compiler": "one"},
    "cuda": REPORT if MODEL else {"problem": "the driver is not installed"},
    "benchmarks": [benchmark("scale"), benchmark("shift"), benchmark("sum")],
}
if Path(__file__).name == "pawl-benchmarks-cuda":
    axes = {"device": "cuda", "dtype": "bf16", "shape": "1x1"}
    grid = {"axes": [{"name": name, "values": [value]} for name, value in axes.items()]}
    kernel = {"grids": [grid], "bandwidth_limit": "copy_bandwidth", "choices": {"dtype": ["fp32", "bf16"]}}
    copy = {"name": "copy_bandwidth", "grids": [{"axes": grid["axes"][:1]}]}
    LISTING["benchmarks"] = [copy, {"name": "softmax_forward", **kernel}]


def reply_to(request, case):
    is_on_gpu = case.get("params", {}).get("device") == "cuda"
    cost = int(Path("cost.txt").read_text()) if is_on_gpu and Path("cost.txt").exists() else 1000
    if request["request"] == "list":
        return LISTING
    if is_on_gpu and (not MODEL or "GPU_IS_LOST" in os.environ):
        return {"skipped": "there is no CUDA device"}
    if request["request"] == "sample":
        return {"ns": 1000 * cost * request["iterations"]}
    if request["request"] == "finish":
        size = {"unit": "bytes", "value": cost, "exact": True}
        return {"bytes": 4e9 if case["name"] == "copy_bandwidth" else 3e9, "metrics": {"peak_memory": size}}
    return {}


with socket.socket(fileno=int(os.environ["PAWL_WORKER_FD"])).makefile("rw") as channel:
    prepared = {}
    while (asked := json.loads(channel.readline() or '{"request": "quit"}'))["request"] != "quit":
        prepared = asked if asked["request"] == "prepare" else prepared
        print(json.dumps(reply_to(asked, prepared)), file=channel, flush=True)
