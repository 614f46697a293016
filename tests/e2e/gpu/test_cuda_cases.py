"""Cases on a GPU: their worker, their hardware key, and a machine that has none."""

import json
import shutil

import pytest
from support import BUILD, HELPERS, data, row_of
from worker_support import NATIVE_WORKER, has_native_benchmarks

FAKE_WORKER = "#!/usr/bin/python3 -IS\n" + (HELPERS / "fake_gpu_worker.py").read_text()
A100 = {"GPU_MODEL": "NVIDIA A100-SXM4-40GB"}
A100_KEY = "a100-sxm4-40gb-40gib"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
QUICKLY = ("--max-time", "1ms")


def write_program(path, text):
    path.write_text(text)
    path.chmod(0o755)


def run(pawl, *arguments, **options):
    return data(pawl("run", *arguments, *QUICKLY, "--no-store", "--format", "json", **options))


@pytest.fixture
def project(repository):
    write_program(repository.path / "worker", FAKE_WORKER)
    repository.commit({"pawl.yml": "project: gpu\nbenchmarks: [{worker: worker}]\n", "cost.txt": 1000})
    return repository


@pytest.fixture
def own_build(repository):
    """A project with its own build of the built-in worker, and so far no CUDA worker beside it."""
    shutil.copy(NATIVE_WORKER, repository.path)
    (repository.path / "pawl.yml").write_text("benchmarks: [{worker: pawl-benchmarks}]\n")
    return repository.path / "pawl-benchmarks-cuda"


def test_a_run_on_a_gpu_has_its_key_and_driver(pawl, project):
    header = run(pawl, "--device", "cuda", env=A100)["run"]
    assert (header["hardware"]["name"], header["toolchain"]["driver"]) == (A100_KEY, "550.54")
    sliced = {"GPU_MODEL": "NVIDIA A100-SXM4-80GB MIG 3g.40gb", "GPU_MIG": "3g.40gb"}
    hardware = run(pawl, "sum", "--device", "cuda", env=sliced)["run"]["hardware"]
    assert hardware["name"] == "a100-sxm4-80gb-40gib-mig-3g.40gb"
    on_cpu = run(pawl, "sum", "--device", "cpu", env=A100)["run"]
    assert (on_cpu["hardware"]["name"][-1], on_cpu["toolchain"]) == ("c", {"compiler": "one"})


def test_a_series_that_was_stored_under_a_drivers_own_size_goes_on(pawl, project):
    h200 = {"GPU_MODEL": "NVIDIA H200", "GPU_GIBIBYTES": "139.8"}
    selection = ("sum", "--device", "cuda", *QUICKLY)
    pawl("run", *selection, "--no-store", "--out", "old.json", env=h200)
    old = project.path / "old.json"
    old.write_text(old.read_text().replace("h200-141gib", "h200-140gib"))
    assert "h200-140gib" in old.read_text()
    pawl("record", "old.json")
    old.unlink()
    project.commit({"cost.txt": 2000})
    pawl("run", *selection, env=h200 | {"GPU_GIBIBYTES": "140.4"})
    row = row_of(data(pawl("check", "--format", "json", status=1)), "peak_memory")
    assert (row["hardware"], row["base"], row["verdict"]) == ("h200-141gib", 1000, "regressed")

    expectation = "expectations: [{hardware: h200-140gib, skip: true, reason: hangs}]"
    project.commit({"pawl.yml": "benchmarks: [{worker: worker}]\n" + expectation})
    assert [case["status"] for case in run(pawl, "sum", env=h200)["results"]] == ["ok", "skipped"]


def test_each_case_of_a_mixed_run_is_stored_and_judged_on_its_own_hardware(pawl, project):
    pawl("ci", "sum", *QUICKLY, env=A100)
    project.branch("topic")
    project.commit({"cost.txt": 2000})
    job = pawl("ci", "sum", *QUICKLY, "--format", "json", env=A100, status=1)
    for verdict in (data(job), data(pawl("check", "--format", "json", status=1))):
        on_gpu, on_cpu = (row_of(verdict, "peak_memory", device=device) for device in ("cuda", "cpu"))
        assert (on_gpu["hardware"], on_gpu["verdict"], on_cpu["verdict"]) == (
            A100_KEY,
            "regressed",
            "unchanged",
        )
        assert on_cpu["hardware"] != A100_KEY
    assert row_of(data(job), "time", device="cuda")["evidence"] == "paired"
    records = json.loads(next((project.path / ".pawl/out").glob("hud/*.json")).read_text())
    devices = {(one["runners"][0]["name"], one["runners"][0]["type"] == A100_KEY) for one in records}
    assert devices == {("cuda", True), ("cpu", False)}

    # The same processor with another GPU is judged on that GPU.
    job = pawl("ci", "sum", *QUICKLY, "--format", "json", env={"GPU_MODEL": "NVIDIA H100"}, status=1)
    assert row_of(data(job), "peak_memory", device="cuda")["hardware"] == "h100-40gib"


def test_another_gpu_or_driver_leaves_the_processors_cases_comparable(pawl, project):
    pawl("run", "sum", *QUICKLY, "--no-store", "--out", "base.json", env=A100)
    project.commit({"cost.txt": 2000})
    for machine in ({"GPU_MODEL": "NVIDIA H100"}, A100 | {"GPU_DRIVER": "580.1"}):
        pawl("run", "sum", *QUICKLY, "--no-store", "--out", "head.json", env=machine)
        verdict = data(pawl("compare", "base.json", "head.json", "--format", "json", status=4))
        assert row_of(verdict, "peak_memory", device="cpu")["verdict"] == "unchanged"
        assert not row_of(verdict, "peak_memory", device="cuda")["blocks"]


def test_aliases_expectations_and_the_hardware_flag_reach_a_gpu(pawl, project):
    config = f"""benchmarks: [{{worker: worker}}]
hardware_aliases: {{ampere: [{A100_KEY}]}}
expectations: [{{match: shift, hardware: ampere, skip: true, reason: hangs}}]
"""
    project.commit({"pawl.yml": config})
    results = run(pawl, "shift", env=A100)["results"]
    assert {case["params"]["device"]: case["status"] for case in results} == {"cpu": "ok", "cuda": "skipped"}
    verdict = data(pawl("ci", "sum", *QUICKLY, "--format", "json", env=A100))
    assert row_of(verdict, "time", device="cuda")["hardware"] == "ampere"
    verdict = data(pawl("ci", "sum", *QUICKLY, "--hardware", "box", "--format", "json", env=A100))
    assert {row["hardware"] for row in verdict["rows"]} == {"box"}


def test_shards_with_and_without_gpu_cases_make_one_whole(pawl, project):
    for shard in ("1/4", "2/4", "3/4"):
        pawl("run", *QUICKLY, "--shard", shard, env=A100)
    absent = [row for row in data(pawl("check", "--format", "json", status=1))["rows"] if row["blocks"]]
    assert [row["name"] for row in absent] == ["shard 4/4"]
    pawl("run", *QUICKLY, "--shard", "4/4", env=A100)
    assert (
        len([row for row in data(pawl("check", "--format", "json"))["rows"] if row["metric"] == "time"]) == 6
    )


def test_ab_pairs_two_builds_on_the_gpu(pawl, project):
    project.commit({"cost.txt": 1100})
    verdict = data(pawl("ab", "HEAD~", "HEAD", "sum", "--format", "json", env=A100, status=1))
    row = row_of(verdict, "time", device="cuda")
    assert (row["hardware"], row["evidence"], row["change"]) == (A100_KEY, "paired", pytest.approx(0.1))


@pytest.mark.parametrize(("base", "head", "status"), [(1000, 1019, 1), (1000, 1009, 0), (100, 102, 1)])
def test_two_percent_more_time_on_a_gpu_blocks(pawl, project, base, head, status):
    project.commit({"cost.txt": base, "unread.txt": ""})
    project.commit({"cost.txt": head})
    verdict = data(pawl("ab", "HEAD~", "HEAD", "sum", "--format", "json", env=A100, status=status))
    assert [row_of(verdict, "time", device=each)["tolerance"] for each in ("cuda", "cpu")] == [0.01, 0.02]
    assert row_of(verdict, "time", device="cuda")["blocks"] == bool(status)


def test_a_missing_gpu_skips_its_cases_unless_it_was_asked_for(pawl, project):
    assert [case["status"] for case in run(pawl, "sum")["results"]] == ["ok", "skipped"]
    assert "device=cuda" in pawl("list", "--device", "cuda").stdout
    for command in (["run"], ["ci"], ["ab", "HEAD", "HEAD"]):
        assert "the driver is not installed" in pawl(*command, "--device", "cuda", status=3).stderr
    assert (
        "no CUDA device" in pawl("run", "--device", "cuda", env=A100 | {"GPU_IS_LOST": "1"}, status=3).stderr
    )


@has_native_benchmarks
def test_built_in_cases_go_to_the_cuda_worker_beside_the_projects_own(pawl, own_build):
    write_program(own_build, FAKE_WORKER)
    selection = ("softmax_*", "--param", "shape=64x64", "--device", "cuda")
    made = run(pawl, *selection, env=A100)
    cases = {(case["name"], case["params"]["dtype"]): case for case in made["results"]}
    assert (len(made["results"]), made["run"]["hardware"]["name"]) == (6, A100_KEY)
    assert cases["softmax_forward", "bf16"]["metrics"]["bandwidth_share"]["value"] == pytest.approx(0.75)
    assert cases["softmax_forward", "fp16"]["reason"] == "softmax_forward on CUDA has no dtype 'fp16'"
    assert (
        cases["softmax_backward", "bf16"]["reason"] == "the CUDA worker has no benchmark 'softmax_backward'"
    )
    (by_glob,) = run(pawl, "softmax_forward[device=cuda,dtype=bf16,shape=256x1000]", env=A100)["results"]
    assert by_glob["status"] == "ok"
    assert "shows 1 GPU" in pawl("run", "mm", "--device", "cuda:1", env=A100, status=3).stderr


@has_native_benchmarks
def test_without_a_usable_cuda_worker_cases_are_listed_and_skipped(pawl, own_build):
    listed = data(pawl("list", "cuda", "--format", "json"))
    results = run(pawl, "cuda")["results"]
    assert len(results) == len(listed) > 100
    assert all(case["status"] == "skipped" and "not built" in case["reason"] for case in results)
    assert "not built" in pawl("run", "mm", "--device", "cuda", status=3).stderr

    complaint = "error while loading shared libraries: libcublasLt.so.13"
    write_program(own_build, f"#!/bin/sh\necho '{complaint}' >&2\nexit 127\n")
    assert complaint in run(pawl, "cuda", "bmm")["results"][0]["reason"]
    write_program(own_build, "#!/bin/sh\nexit 1\n")
    pawl("run", "cuda", "bmm", "--no-store", status=3)


@pytest.mark.skipif(not (BUILD / "bin/pawl-benchmarks-cuda").exists(), reason="no CUDA Toolkit")
def test_the_real_worker_skips_with_the_reason_where_no_gpu_shows(pawl, tmp_path):
    (tmp_path / "models.yml").write_text(
        "benchmark_mode: inference\nquantization_config_recipe_names: [int8wo]\n"
        "model_params: [{name: layer, model_type: linear, device: cuda,"
        " matrix_shapes: [{name: custom, shapes: [[16, 64, 64]]}]}]\n"
    )
    results = run(pawl, "cuda", "models.yml", "--tag", "!resources", env=NO_GPU)["results"]
    assert {"layer", "mm", "softmax_forward"} <= {case["name"] for case in results}
    assert all(case["status"] == "skipped" and "no CUDA device" in case["reason"] for case in results)
    for selection in ([], ["cuda"], ["models.yml"], ["runtime_overhead_compiled"]):
        assert "no CUDA device" in pawl("run", *selection, "--device", "cuda", env=NO_GPU, status=3).stderr
