"""What the build says of the kernels with no GPU."""

import re
import shutil
import subprocess

import pytest
from support import BUILD, data, row_of
from worker_support import NATIVE_WORKER

FIXTURES = BUILD / "tests/cuda"
CUDA_WORKER = BUILD / "bin/pawl-benchmarks-cuda"
has_toolkit = pytest.mark.skipif(not CUDA_WORKER.exists(), reason="pawl was built without the CUDA Toolkit")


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
