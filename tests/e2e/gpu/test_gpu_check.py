"""`./dev gpu-check` and its pack, as far as they go with no GPU."""

import json
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import BUILD, SOURCE
from worker_support import NATIVE_WORKER, asking_worker, has_native_benchmarks

CUDA_WORKER = BUILD / "bin/pawl-benchmarks-cuda"
has_toolkit = pytest.mark.skipif(not CUDA_WORKER.exists(), reason="pawl was built without the CUDA Toolkit")

# Lists what listing.json has, notes each case, and gives the cases that faults.json names their fault.
WORKER = """#!/usr/bin/python3 -IS
import json, os, socket
channel = socket.socket(fileno=int(os.environ["PAWL_WORKER_FD"])).makefile("rw")
faults, notes, fault = json.load(open("FOLDER/faults.json")), open("FOLDER/cases.txt", "a"), None
for request in map(json.loads, channel):
    if request["request"] == "quit":
        break
    if request["request"] == "prepare":
        words = [request["name"], *map("=".join, request["params"].items())]
        print(*words, file=notes, flush=True)
        fault = next((faults[each] for each in faults if set(each.split()) <= set(words)), None)
    assert fault != "crash"
    reply = dict(metrics=dict(error=dict(value={"wrong": 2, "nan": None}.get(fault, 0), bound=1)), ns=1e6)
    if request["request"] == "list":
        reply = json.load(open("FOLDER/listing.json"))
    if fault not in (None, "wrong", "nan"):
        reply = dict(skipped=fault)
    print(json.dumps(reply), file=channel, flush=True)
"""
ONE_KERNEL = {"benchmarks": [{"name": "kernel", "tags": ["kernel"]}], "toolchain": {}}


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=280, **options)


@pytest.fixture
def gpu_check(tmp_path, environment):
    return lambda *arguments, **variables: call(
        SOURCE / "dev", "gpu-check", "--folder", tmp_path / "results", *arguments, env=environment | variables
    )


@pytest.fixture
def check_with_faults(gpu_check, tmp_path):
    worker = tmp_path / "worker"
    worker.write_text(WORKER.replace("FOLDER", str(tmp_path)))
    worker.chmod(0o755)

    def check(listing, faults, *arguments, **variables):
        gpus = {"cuda": {"devices": [{"model": "A100", "memory": 80 << 30}]}}
        (tmp_path / "listing.json").write_text(json.dumps(listing | gpus))
        (tmp_path / "faults.json").write_text(json.dumps(faults))
        (tmp_path / "cases.txt").write_text("")
        done = gpu_check("--worker", worker, "--lanes", "2", *(arguments or ["accuracy"]), **variables)
        return done, [set(line.split()) for line in (tmp_path / "cases.txt").read_text().splitlines()]

    return check


@pytest.fixture
def cuda_listing(tmp_path, environment):
    with asking_worker([CUDA_WORKER], tmp_path, environment) as ask:
        return ask("list")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("wrong", "2 exceeds"), ("nan", "None exceeds"), ("crash", "ended"), ("full", "full")],
)
def test_a_fault_costs_only_its_case_and_a_second_run_takes_only_that(check_with_faults, fault, reason):
    done, cases = check_with_faults(ONE_KERNEL, {"dtype=fp32 shape=517x250": fault})
    assert (done.returncode, f"{len(cases) - 1} done, 1 failed" in done.stdout) == (1, True), done.stdout
    assert re.search(rf"FAILED kernel\[dtype=fp32,shape=517x250\]: .*{reason}", done.stdout)
    done, cases = check_with_faults(ONE_KERNEL, {})
    assert (done.returncode, cases) == (0, [{"kernel", "dtype=fp32", "shape=517x250", "device=cuda"}])


def test_a_stage_that_runs_out_of_time_or_has_no_case_fails(check_with_faults):
    for arguments in (["--seconds", "0"], ["--only", "no such case"]):
        done, cases = check_with_faults(ONE_KERNEL, {}, "accuracy", *arguments)
        assert (done.returncode, cases) == (1, [])


@pytest.mark.parametrize("status", [0, 1])
def test_the_sanitizers_status_decides(check_with_faults, outside, environment, status):
    sanitizer = outside / "compute-sanitizer"
    sanitizer.write_text(f'#!/bin/bash\n"${{@: -1}}"\nexit {status}\n')
    sanitizer.chmod(0o755)
    done, cases = check_with_faults(ONE_KERNEL, {}, "racecheck", PATH=f"{outside}:{environment['PATH']}")
    assert (done.returncode, len(cases) > 30) == (status, True), done.stdout


@has_native_benchmarks
def test_the_check_speaks_to_a_real_worker(gpu_check):
    only = ("--only", "shape=(517x250|67x129x35|3x17x35x9)")
    done = gpu_check("accuracy", "--device", "cpu", "--worker", NATIVE_WORKER, "--lanes", "2", *only)
    assert done.returncode == 0, done.stdout
    assert 0 < int(re.search(r"largest error is (\d+)% of its bound", done.stdout)[1]) <= 100


@has_toolkit
def test_the_check_reaches_what_the_default_parameters_do_not(check_with_faults, cuda_listing):
    done, cases = check_with_faults(cuda_listing, {})
    assert done.returncode == 0
    for wanted in (
        "addmm addend=row pass=forward dtype=fp16",
        "addmm addend=row pass=backward mode=compiled",
        "bmm tf32=true dtype=fp32",
        "model_inference model=ln_linear_gelu",
        "model_training model=transformer_block pass=backward",
        *(
            f"model_inference recipe={recipe} dtype={dtype} shape={rows}x1024x272"
            for recipe in ("int8wo", "float8wo", "int4wo-32")
            for dtype in ("bf16", "fp16")
            for rows in (3, 40, 80)
        ),
    ):
        assert any(set(wanted.split()) <= case for case in cases), wanted


@has_toolkit
@pytest.mark.parametrize(
    ("reason", "status"),
    [
        ("float8 needs compute capability 8.9, and this GPU has 8.0", 0),
        ("scales per row need CUDA 12.9, and this is 12.4", 0),
        ("cuBLASLt has no algorithm on this GPU for this 16x1024x1024 product in e4m3", 1),
        ("needs 0.1 GiB of GPU memory, and 0.0 GiB is free", 1),
    ],
)
def test_a_recipe_is_excused_only_by_an_older_gpu_or_toolkit(check_with_faults, cuda_listing, reason, status):
    done, _ = check_with_faults(cuda_listing, {"recipe=float8dq-row": reason})
    assert (done.returncode, reason in done.stdout) == (status, True)


@has_toolkit
def test_the_check_fails_where_no_gpu_shows(gpu_check):
    done = gpu_check("--worker", CUDA_WORKER, CUDA_VISIBLE_DEVICES="")
    assert (done.returncode, "no GPU to check" in done.stderr) == (3, True)


@pytest.mark.skipif(
    any(Path("/dev", name).exists() for name in ("nvidiactl", "dxg")), reason="there is a GPU"
)
def test_the_pack_is_small_and_has_the_trackers_libraries(tmp_path):
    archive = tmp_path / "pack.tar.gz"
    assert call(SOURCE / "scripts/gpu_pack.sh", archive).returncode == 0
    assert archive.stat().st_size < 60e6
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path)
    root = tmp_path / "pawl-gpu"
    libraries = re.findall(r"lib(\S+?)\.so\S* => (\S+)", call("ldd", root / "packed/bin/pawl").stdout)
    of_system = {name for name, path in libraries if not path.startswith(str(root))}
    assert {"c"} <= of_system <= {"c", "m", "resolv", "stdc++", "gcc_s"}
    assert call(root / "packed/bin/pawl", "--version").returncode == 0
    if CUDA_WORKER.exists():
        # The worker's own sources, and the headers, must all be there.
        headers = f"-DCMAKE_INCLUDE_PATH={root}/packed/headers"
        configured = call("cmake", "--preset", "gpu-check", headers, cwd=root)
        assert configured.returncode == 0, configured.stderr
    done = call(root / "dev", "gpu-check")
    assert (done.returncode, "no GPU to check" in done.stderr) == (3, True)
