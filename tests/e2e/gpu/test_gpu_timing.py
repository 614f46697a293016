"""Both SDKs' timing on a GPU, against a stand-in driver whose simulated clock makes the right time exact."""

import fcntl
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from python_support import TORCH_ENVIRONMENT, run_cases, use_python, value
from support import BUILD, SOURCE, data, row_of
from worker_support import asking_worker

STAND_IN = BUILD / "tests/driver_stand_in"
WORKERS = {"cpp": BUILD / "tests/gpu_worker", "python": SOURCE / "tests/gpu_timing/worker.py"}
LOCK = "pawl-gpu-00010203-0405-0607-0809-0a0b0c0d0eff.lock"
KERNEL, LAUNCH = 20_000, 30_000
ON_GPU = {"name": "kernel", "params": {"device": "cuda"}}

needs_toolkit = pytest.mark.skipif(not STAND_IN.exists(), reason="pawl was built without the CUDA Toolkit")
needs_triton = pytest.mark.skipif(
    not list(TORCH_ENVIRONMENT.glob("lib/*/site-packages/triton")),
    reason="needs PyTorch and Triton: set PAWL_TORCH_ENVIRONMENT to a virtual environment with them",
)


def toolkit_folder():
    cache = (BUILD / "CMakeCache.txt").read_text()
    return (
        Path(re.search("^CUDAToolkit_NVCC_EXECUTABLE:.*=(.*)$", cache, re.MULTILINE)[1]).resolve().parents[1]
    )


@pytest.fixture(params=WORKERS)
def worker(request, tmp_path, outside, environment):
    if not STAND_IN.exists():
        pytest.skip("pawl was built without the CUDA Toolkit, whose header the stand-in driver needs")
    use_python(environment)
    environment.update(
        LD_LIBRARY_PATH=str(STAND_IN), PAWL_GPU_LOCK_DIR=str(outside), KERNEL_NANOSECONDS=str(KERNEL)
    )
    path = WORKERS[request.param]
    (tmp_path / "pawl.yml").write_text(f"benchmarks:\n  - worker: {path}\n")
    return [sys.executable, "-m", "pawl", path] if request.param == "python" else [path]


@pytest.fixture
def start(worker, tmp_path, environment):
    """Starts the worker with these of the stand-in's settings."""
    return lambda **settings: asking_worker(
        worker, tmp_path, environment | {f"STAND_IN_{name.upper()}": str(x) for name, x in settings.items()}
    )


def play(ask, *batches, **params):
    """Each batch's time per iteration, and the reply that ended the case."""
    reply = ask("prepare", name="kernel", params={"device": "cuda", **params})
    times = []
    for iterations in batches:
        if "ns" in reply or "operators" in reply:
            reply = ask("sample", iterations=iterations)
            times += [reply["ns"] / iterations] if "ns" in reply else []
    return times, reply if {"failed", "skipped"} & reply.keys() else ask("finish")


@pytest.mark.parametrize(
    ("params", "iterations", "expected"),
    [
        ({}, 200, KERNEL),
        ({"hide_launch": "false"}, 5, KERNEL + LAUNCH),
        ({"prepare": "true"}, 5, KERNEL),
        ({"cold": "false"}, 2, KERNEL / 2),
        ({"cold": "false", "prepare": "true"}, 5, KERNEL / 2),
        # Past the held two, launching is the limit. Holding them all would overfill the queue.
        ({"cold": "false"}, 200, (198 * LAUNCH + KERNEL / 2) / 200),
        ({"trouble": "waits", "hide_launch": "false"}, 5, KERNEL + LAUNCH),
    ],
)
def test_what_is_in_the_time(start, params, iterations, expected):
    with start() as ask:
        times, summary = play(ask, iterations, iterations, **params)
    assert times == pytest.approx([expected, expected], rel=1e-5)
    assert "warning" not in summary


@pytest.mark.parametrize(
    ("settings", "params", "expected", "warning"),
    [
        ({}, {}, KERNEL, "throttled to 700 of 1400 MHz; samples discarded: 2"),
        ({"mig": 1}, {}, KERNEL, "samples discarded: 2"),
        ({"reasons": -1}, {}, KERNEL, "samples discarded: 2"),
        ({"reasons": 2}, {}, 2 * KERNEL, None),  # Its owner has set the clock.
        ({}, {"threshold": "0.5"}, 2 * KERNEL, None),
        ({"no_nvml": 1}, {}, 2 * KERNEL, "NVML cannot read the GPU's clock, so throttled samples are kept"),
        ({"no_nvml": 1}, {"threshold": "0"}, 2 * KERNEL, None),
        ({"throttled_readings": 99}, {}, 2 * KERNEL, "discarded: 5, kept as it did not recover: 2"),
    ],
)
def test_throttled_samples_are_taken_again(start, settings, params, expected, warning):
    with start(**{"throttled_readings": 2, **settings}) as ask:
        times, summary = play(ask, 3, 3, **params)
    assert times == pytest.approx([expected, expected], rel=1e-5)
    assert summary["warning"].endswith(warning) if warning else "warning" not in summary


@pytest.mark.parametrize(
    ("settings", "params", "ending", "reason"),
    [
        ({}, {"trouble": "fault"}, "failed", "a kernel faulted: an illegal memory access was encountered"),
        ({}, {"trouble": "waits"}, "failed", "turn hide_launch off"),
        ({}, {"trouble": "many"}, "failed", "launches more than the driver can queue"),
        ({}, {"trouble": "throws"}, "failed", "the third one fails"),
        ({"full": 1}, {}, "failed", "the GPU is out of memory"),
        ({}, {"threshold": "75"}, "failed", "must be from 0 to 1"),
        ({}, {"device": "cpu"}, "failed", "it must be cuda or cuda:N"),
        ({}, {"device": "cuda:"}, "failed", "it must be cuda or cuda:N"),
        ({}, {"device": "cuda:1"}, "skipped", "no CUDA device: the last GPU is cuda:0, not cuda:1"),
        ({"init": 100}, {}, "skipped", "no CUDA device: the NVIDIA driver finds no GPU"),
        ({"init": 803}, {}, "skipped", "does not start: mismatched drivers"),
        ({}, {"gibibytes": "40"}, "skipped", "needs 40.0 GiB of GPU memory, and 39.9 GiB is free"),
        ({}, {"capability": "89"}, "skipped", "capability 8.9, and the NVIDIA A100-SXM4-80GB has 8.0"),
    ],
)
def test_trouble_ends_the_case_and_leaves_nothing_held(start, outside, settings, params, ending, reason):
    leaks = outside / "leaks"
    leaks.touch()
    with start(leaks=leaks, **settings) as ask:
        assert reason in play(ask, 3, **params)[1][ending]
        assert not is_locked(outside)
    assert leaks.read_text() == ("" if "device" in params or "init" in settings else "0\n")


@pytest.mark.parametrize("worker", ["cpp"], indirect=True)
@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ("refused", "an iteration: invalid configuration"),
        ("failed_set_up", "set-up: the GPU is out of memory"),
    ],
)
def test_an_error_that_only_the_runtime_knows_fails_the_case(start, trouble, reason):
    with start() as ask:
        assert reason in play(ask, 3, trouble=trouble)[1]["failed"]


@pytest.mark.parametrize("worker", ["python"], indirect=True)
def test_what_a_python_iteration_raises_passes_through_the_library(start):
    with start() as ask:
        failure = play(ask, 3, trouble="throws")[1]["failed"]
        assert re.fullmatch(r"RuntimeError: the third one fails \(worker\.py:\d+\)", failure)
        assert play(ask, 3, trouble="skips")[1]["skipped"] == "the third one skips"


@pytest.mark.parametrize("worker", ["python"], indirect=True)
def test_a_package_from_pip_is_told_where_the_library_is(start, pawl, tmp_path, environment):
    # `python -m pawl` prefers this copy in its working folder to the one that pawl carries.
    shutil.copytree(SOURCE / "sdk/python/pawl", tmp_path / "pawl")
    assert value(run_cases(pawl, "kernel")["kernel device=cuda"], "time") == pytest.approx(KERNEL)
    with start() as ask:
        assert re.search("has no GPU library; .* set PAWL_GPU_LIBRARY", play(ask)[1]["skipped"])
    environment["PAWL_GPU_LIBRARY"] = str(tmp_path / "gone.so")
    with start() as ask:
        assert re.search("does not load .*gone.so.* set PAWL_GPU_LIBRARY", ask("list")["cuda"]["problem"])


def is_locked(folder):
    if not (folder / LOCK).exists():
        return False
    with (folder / LOCK).open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_the_gpu_is_free_between_requests(start, outside):
    """The stand-in aborts if it is used without the lock."""
    with start(leaks=outside / "leaks") as ask:
        for request, fields in (
            ("prepare", ON_GPU),
            ("check", {}),
            ("sample", {"iterations": 2}),
            ("finish", {}),
        ):
            assert not {"failed", "skipped"} & ask(request, **fields).keys()
            assert not is_locked(outside)
    assert (outside / "leaks").read_text() == "0\n"
    assert stat.S_IMODE((outside / LOCK).stat().st_mode) == 0o444


def test_a_case_waits_for_the_gpu_and_says_so(worker, pawl, outside):
    with (outside / LOCK).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        (case,) = run_cases(pawl, "kernel", "--timeout", "2s", status=1).values()
    assert case["status"] == "timeout"
    assert f"waiting for the GPU: another measurement holds {outside / LOCK}" in case["reason"]


def test_a_lock_folder_that_is_missing_is_named(start, environment, outside):
    environment["PAWL_GPU_LOCK_DIR"] = str(outside / "gone")
    with start() as ask:
        assert re.search("gone/pawl-gpu-.*No such file.*set PAWL_GPU_LOCK_DIR", play(ask)[1]["failed"])


@pytest.mark.parametrize(
    ("settings", "gibibytes", "has_room"), [({}, 25, False), ({"exclusive": 1}, 1, False), ({}, 1, True)]
)
def test_room_for_the_other_side_of_a_pair(start, settings, gibibytes, has_room):
    with start(**settings) as ask:
        ask("prepare", name="kernel", params={"device": "cuda", "gibibytes": str(gibibytes)})
        memory = ask("memory")
        ask("finish")
    assert (memory["available"] > memory["resident"]) == has_room


def test_the_listing_names_the_gpu(start):
    gpu = {"model": "NVIDIA A100-SXM4-80GB", "memory": 40 << 30}
    for settings, expected in (
        ({}, {"driver": "580.65.06", "devices": [gpu]}),
        ({"mig": 1, "no_nvml": 1}, {"driver": "for CUDA 13.0", "devices": [gpu | {"mig": "3g.40gb"}]}),
    ):
        with start(**settings) as ask:
            assert ask("list")["cuda"] == expected
    with start(init=100) as ask:
        assert ask("list")["cuda"]["problem"].startswith("the NVIDIA driver finds no GPU")


def test_a_run_goes_on_after_a_fault_and_warns_of_throttling(worker, pawl):
    arguments = ["--no-store", "--format", "json", "--max-time", "20ms"]
    result = pawl("run", *arguments, env={"STAND_IN_THROTTLED_READINGS": "1"}, status=1)
    cases = {case["name"]: case for case in data(result)["results"]}
    assert "a kernel faulted" in cases["faulting"]["reason"]
    assert "needs the parameter device" in cases["no_device_parameter"]["reason"]
    assert value(cases["kernel"], "time") == pytest.approx(KERNEL)
    assert value(cases["kernel"], "peak_memory") == 1 << 30
    assert "warning: kernel[device=cuda]: the GPU throttled to 700 of 1400 MHz" in result.stderr


def test_two_sides_take_turns_on_one_gpu(worker, pawl, repository, environment):
    command = " ".join(map(str, worker))
    script = f"#!/bin/sh\nKERNEL_NANOSECONDS=$(cat cost.txt) exec {command}\n"
    environment["PYTHONPATH"] = str(BUILD / "share/pawl/python")
    (repository.path / "worker").touch(0o755)
    repository.commit(
        {"worker": script, "pawl.yml": "benchmarks:\n  - worker: ./worker\n", "cost.txt": KERNEL}
    )
    repository.commit({"cost.txt": KERNEL * 11 // 10})
    row = row_of(data(pawl("ab", "HEAD~", "HEAD", "kernel", "--format", "json", status=1)), "time")
    assert (row["verdict"], row["evidence"]) == ("regressed", "paired")
    assert row["change"] == pytest.approx(0.1, abs=1e-3)


@needs_toolkit
@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_the_kernel_that_holds_the_stream_assembles(start, outside, architecture):
    with start(ptx=outside / "hold.ptx") as ask:
        play(ask, 1)
    ptxas = [toolkit_folder() / "bin/ptxas", "--warning-as-error", f"--gpu-name={architecture}"]
    subprocess.run([*ptxas, "hold.ptx"], cwd=outside, check=True)


def copy_example(name, folder):
    leftovers = shutil.ignore_patterns("build", ".pawl")
    shutil.copytree(SOURCE / "examples" / name, folder, dirs_exist_ok=True, ignore=leftovers)


def assert_all_skipped(cases, count):
    assert [case["status"] for case in cases.values()] == ["skipped"] * count
    assert all(case["reason"].startswith("no CUDA device: ") for case in cases.values())


@needs_toolkit
def test_the_cuda_example_builds_and_is_skipped(pawl, tmp_path, outside, environment):
    copy_example("cuda", tmp_path)
    environment.update(
        CUDACXX=str(toolkit_folder() / "bin/nvcc"), pawl_DIR=str(BUILD), CUDA_VISIBLE_DEVICES=""
    )
    assert_all_skipped(run_cases(pawl), 2)

    def listing(**variables):
        with asking_worker([tmp_path / "build/benchmarks"], tmp_path, environment | variables) as ask:
            return ask("list")

    old = listing(LD_LIBRARY_PATH=str(STAND_IN), STAND_IN_VERSION="11080")
    assert re.fullmatch(r"1[23]\.\d", old["toolchain"]["cuda"])
    assert (
        f"built with CUDA {old['toolchain']['cuda']}, and the driver supports 11.8" in old["cuda"]["problem"]
    )
    # The toolkit's stub has every function of a real driver, and starts none.
    for stub in toolkit_folder().glob("lib*/stubs/libcuda.so"):
        shutil.copy(stub, outside / "libcuda.so.1")
        assert "does not start" in listing(LD_LIBRARY_PATH=str(outside))["cuda"]["problem"]


@needs_triton
def test_the_triton_example_is_right_and_is_skipped(pawl, tmp_path, environment):
    copy_example("triton", tmp_path)
    use_python(environment, TORCH_ENVIRONMENT / "bin")
    assert_all_skipped(run_cases(pawl, "swiglu[*n=65536,way=triton]", env={"CUDA_VISIBLE_DEVICES": ""}), 1)
    check = (
        "import torch, swiglu\n"
        "gate, up = torch.randn(2, 2500)\n"
        "torch.testing.assert_close(swiglu.swiglu(gate, up), torch.nn.functional.silu(gate) * up)"
    )
    python = TORCH_ENVIRONMENT / "bin/python"
    subprocess.run(
        [python, "-c", check], cwd=tmp_path, env=environment | {"TRITON_INTERPRET": "1"}, check=True
    )
