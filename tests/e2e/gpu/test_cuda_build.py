"""What the build says of the kernels with no GPU, and the driver of `./dev gpu-check`."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BUILD, SOURCE, data, row_of
from worker_support import NATIVE_WORKER, asking_worker, has_native_benchmarks

FIXTURES = BUILD / "tests/cuda"
CUDA_WORKER = BUILD / "bin/pawl-benchmarks-cuda"
has_toolkit = pytest.mark.skipif(not CUDA_WORKER.exists(), reason="pawl was built without the CUDA Toolkit")

# Answers as the built-in worker does, but one case has the fault that FAULT names.
FAULTY_WORKER = """#!/usr/bin/python3 -IS
import json, os, socket
channel = socket.socket(fileno=int(os.environ["PAWL_WORKER_FD"])).makefile("rw")
for line in channel:
    request = json.loads(line)
    if request["request"] == "prepare":
        fault = request["params"].get("dtype") == "fp32" and os.environ["FAULT"]
    error = dict(value={"wrong": 2, "nan": None}.get(request["request"] != "list" and fault, 0), bound=1)
    reply = dict(benchmarks=[dict(name="kernel", tags=["kernel"])], toolchain={}, ns=1e6, bytes=2e9)
    if request["request"] == "check":
        assert fault != "crash"
        reply = dict(skipped="no room") if fault == "skip" else dict(metrics=dict(error=error))
    print(json.dumps(reply), file=channel, flush=True)
"""

# Lists what listing.json has, notes each case, and skips the recipes that skips.json has a reason for.
NOTING_WORKER = """#!/usr/bin/python3 -IS
import json, os, socket
channel = socket.socket(fileno=int(os.environ["PAWL_WORKER_FD"])).makefile("rw")
skips, notes = json.load(open("skips.json")), open("cases.txt", "a")
for line in channel:
    request = json.loads(line)
    reply = dict(metrics=dict(error=dict(value=0, bound=1)), ns=1e6)
    if request["request"] == "list":
        reply = json.load(open("listing.json"))
    if request["request"] == "prepare":
        print(request["name"], *map("=".join, request["params"].items()), file=notes, flush=True)
        if reason := skips.get(request["params"].get("recipe")):
            reply = dict(skipped=reason)
    print(json.dumps(reply), file=channel, flush=True)
"""


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=280, **options)


def compile_fixture(values, strict=True):
    command = (FIXTURES / f"weights-{values}.o.command").read_text()
    return call(*(command if strict else command.replace("SPILL=ON", "SPILL=OFF")).split("\n"))


@has_toolkit
def test_a_spill_fails_the_build_and_names_the_kernel():
    done = compile_fixture(96)
    assert done.returncode != 0
    for architecture in ("sm_80", "sm_90"):
        assert re.search(rf"hold\S+ spills \d+ bytes on {architecture}", " ".join(done.stderr.split()))
    assert not (FIXTURES / "weights-96.o").exists()


@has_toolkit
def test_a_kernel_that_gets_heavier_blocks_with_no_gpu(pawl, tmp_path):
    reports = tmp_path / "share/pawl/cuda"
    reports.mkdir(parents=True)
    (tmp_path / "bin").mkdir()
    shutil.copy(NATIVE_WORKER, tmp_path / "bin")
    (tmp_path / "pawl.yml").write_text("benchmarks: [{suite: pr, worker: bin/pawl-benchmarks}]")
    for side, values in (("base", 4), ("head", 96)):
        assert compile_fixture(values, strict=values == 4).returncode == 0
        # Both sides are then one kernel, as after an edit of its body.
        report = (FIXTURES / f"weights-{values}.o.ptxas").read_text().replace("ILi96E", "ILi4E")
        (reports / "weights.cu.ptxas").write_text(report)
        pawl("run", "pr", "kernel_resources", "--no-store", "--out", f"{side}.json")
    verdict = data(pawl("compare", "base.json", "head.json", "--format", "json", status=1))
    assert len(verdict["rows"]) == 6
    for architecture in ("sm_80", "sm_90"):
        registers, shared, local = (
            row_of(verdict, metric, kernel="weights.cu/hold<4>", architecture=architecture)
            for metric in ("registers", "shared_memory", "local_memory")
        )
        assert (registers["head"], shared["base"], shared["head"], local["base"]) == (32, 128, 3072, 0)
        for row in (registers, shared, local):
            assert (row["verdict"], row["evidence"]) == ("regressed", "exact")


@has_toolkit
def test_every_built_kernel_has_a_case_on_both_architectures(pawl):
    compiled = sum(
        report.read_text().count("Compiling entry function")
        for report in (BUILD / "share/pawl/cuda").glob("*.ptxas")
    )
    cases = data(pawl("list", "pr", "kernel_resources", "--format", "json"))
    assert len(cases) == compiled > 0
    assert {case["params"]["architecture"] for case in cases} == {"sm_80", "sm_90"}


def gpu_check(*arguments, **options):
    return call(BUILD / "bin/pawl-gpu-check", *arguments, **options)


def table_of(done):
    lines = done.stdout.split("\n\n")[1].splitlines()[1:]
    return {cells[0]: cells[1:] for cells in map(str.split, lines) if cells[0] != "PyTorch"}


@has_native_benchmarks
def test_the_check_covers_every_kernel_and_product_of_a_worker():
    done = gpu_check("--device", "cpu", "--small", NATIVE_WORKER)
    assert (done.returncode, " 0 failed, 0 skipped" in done.stdout) == (0, True), done.stdout
    table = table_of(done)
    assert len({label.split("[")[0] for label in table}) == 1 + 8 + 4
    microseconds, bandwidth, share, *_ = table["softmax_forward[dtype=fp32,shape=517x250]"]
    assert float(bandwidth) == pytest.approx(
        2 * 4 * 517 * 250 / float(microseconds) / 1e3, rel=0.02, abs=0.06
    )
    assert float(share[:-1]) == pytest.approx(
        100 * float(bandwidth) / float(table["copy_bandwidth"][1]), 0.1, 2
    )


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("wrong", "past its bound"), ("nan", "not a finite"), ("crash", "exited"), ("skip", "no room")],
)
def test_a_fault_fails_the_check_and_costs_only_its_case(tmp_path, environment, fault, reason):
    worker = tmp_path / "worker"
    worker.write_text(FAULTY_WORKER)
    worker.chmod(0o755)
    done = gpu_check(
        "--device", "cpu", "--small", "--python", worker, worker, env=environment | {"FAULT": fault}
    )
    assert (done.returncode, "4 cases: 3 passed, 1 failed" in done.stdout) == (1, True), done.stdout
    assert re.search(rf"FAILED kernel\[dtype=fp32,shape=517x250\]: .*{reason}", done.stdout)
    assert table_of(done)["kernel[dtype=bf16,shape=517x250]"][-1] == "1.00x"


@pytest.fixture
def check_with_skips(tmp_path, environment):
    """Runs the whole check on the CUDA worker's own listing."""
    with asking_worker([CUDA_WORKER], tmp_path, environment) as ask:
        listing = ask("list") | {"cuda": {"devices": [{"model": "A100", "memory": 80 << 30}]}}
    (tmp_path / "listing.json").write_text(json.dumps(listing))
    worker = tmp_path / "worker"
    worker.write_text(NOTING_WORKER)
    worker.chmod(0o755)

    def check(skips):
        (tmp_path / "skips.json").write_text(json.dumps(skips))
        return gpu_check(worker, cwd=tmp_path)

    return check


@has_toolkit
def test_the_check_reaches_what_the_default_parameters_do_not(check_with_skips, tmp_path):
    assert check_with_skips({}).returncode == 0
    cases = [set(line.split()) for line in (tmp_path / "cases.txt").read_text().splitlines()]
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
def test_a_recipe_is_excused_only_by_an_older_gpu_or_toolkit(check_with_skips, reason, status):
    done = check_with_skips({"float8dq-row": reason})
    assert (done.returncode, reason in done.stdout) == (status, True)


@has_toolkit
def test_the_check_fails_where_no_gpu_shows(environment):
    done = gpu_check(CUDA_WORKER, env=environment | {"CUDA_VISIBLE_DEVICES": ""})
    assert (done.returncode, "no GPU to check" in done.stderr) == (3, True)


@pytest.mark.skipif(
    any(Path("/dev", name).exists() for name in ("nvidiactl", "dxg")), reason="there is a GPU"
)
def test_dev_says_that_there_is_no_gpu_before_it_builds(tmp_path):
    shutil.copy(SOURCE / "dev", tmp_path)
    shutil.copytree(SOURCE / "scripts", tmp_path / "scripts")
    done = call(tmp_path / "dev", "gpu-check")
    assert (done.returncode, "no GPU to check" in done.stderr) == (3, True)
