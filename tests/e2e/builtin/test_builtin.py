"""The built-in suites, from a folder that is not pawl's."""

import json
import subprocess
import sys

import pytest
from support import data

KERNELS = [
    f"{kernel}_{direction}"
    for kernel in ("cross_entropy", "softmax", "rmsnorm", "layernorm")
    for direction in ("forward", "backward")
]
OPERATORS = ["mm", "matmul", "bmm", "addmm"]
COUNTS = [
    f"runtime_overhead_compiled{variant}{shapes}"
    for variant in ("", "_inference_mode", "_requires_grad", "_requires_grad_backward")
    for shapes in ("", "_dynamic")
]


def listed(pawl, *arguments):
    return data(pawl("list", *arguments, "--format", "json"))


def values_of(cases, parameter):
    return {case["params"].get(parameter) for case in cases}


def test_the_quick_suite_measures_everything_once(pawl, tmp_path):
    run = data(
        pawl(
            "run",
            "--no-store",
            "--format",
            "json",
            "--benchmark-name",
            "mine",
            "--output-json-for-dashboard",
            "quick",
        )
    )
    metrics = {result["name"]: set(result["metrics"]) for result in run["results"]}
    assert sorted(result["name"] for result in run["results"]) == sorted(KERNELS + OPERATORS + COUNTS)
    assert {result["status"] for result in run["results"]} == {"ok"}
    for name in KERNELS:
        assert metrics[name] == {"time", "bandwidth", "bandwidth_share", "peak_memory", "error"}
    for name in OPERATORS:
        assert metrics[name] == {"time", "flops", "peak_memory", "error"}
    assert {"compiler", "libc", "valgrind", "onednn"} <= run["run"]["toolchain"].keys()
    records = json.loads((tmp_path / "benchmark-results.json").read_text())
    assert {record["benchmark"]["name"] for record in records} == {"mine"}


def test_counts_are_identical_whatever_the_directory_environment_or_load(pawl, tmp_path):
    def counts(**options):
        run = data(pawl("run", "--tag", "overhead", "--no-store", "--format", "json", **options))
        return {result["name"]: result["metrics"]["instructions"]["value"] for result in run["results"]}

    quiet = counts()
    deep = tmp_path / ("a folder with a long name " * 5)
    deep.mkdir()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as load:
        try:
            disturbed = counts(cwd=deep, env={"PADDING": "x" * 3001, "OMP_NUM_THREADS": "2"})
        finally:
            load.kill()
    assert sorted(quiet) == sorted(COUNTS)
    assert disturbed == quiet


@pytest.mark.parametrize("suite", ["pr", "nightly"])
def test_the_larger_suites_cover_every_dtype_pass_and_mode(pawl, suite):
    cases = listed(pawl, suite)
    models = [case for case in cases if "model" in case["tags"]]
    assert {"baseline", "int8wo", "int4wo-128"} <= values_of(models, "recipe")
    cases = [case for case in cases if case not in models]
    assert {case["name"] for case in cases} == {*KERNELS, *OPERATORS, *COUNTS, "kernel_resources"}
    for name in KERNELS + OPERATORS:
        assert values_of([case for case in cases if case["name"] == name], "dtype") == {
            "fp32",
            "bf16",
            "fp16",
        }
    assert values_of(cases, "mode") == {None, "eager", "compiled"}
    assert values_of(cases, "pass") == {None, "forward", "backward"}
    assert values_of(cases, "backend") == {None, "naive"}


def test_long_cases_run_only_when_asked_for(pawl):
    short, long, every = (listed(pawl, "mm", *flags) for flags in ([], ["--tag", "long"], ["--all"]))
    assert all("short" in case["tags"] for case in short)
    assert all("long" in case["tags"] for case in long)
    assert len(every) == len(short) + len(long)
    assert data(pawl("run", "mm", "--list", "--format", "json")) == short
    assert values_of(listed(pawl, "mm[*shape=3000x512x512]"), "shape") == {"3000x512x512"}


@pytest.mark.parametrize(
    ("flags", "mode", "compile_mode"),
    [
        (["--use-jit"], "jit", None),
        (["--use-compile"], "compiled", None),
        (["--use-compile", "--compile-mode", "max-autotune"], "compiled", "max-autotune"),
    ],
)
def test_the_mode_flags_choose_how_operators_run(pawl, flags, mode, compile_mode):
    run = data(
        pawl("run", "addmm[*bf16*64x64x64]", *flags, "--max-time", "10ms", "--no-store", "--format", "json")
    )
    assert values_of(run["results"], "pass") == {"forward", "backward"}
    assert (values_of(run["results"], "mode"), values_of(run["results"], "compile_mode")) == (
        {mode},
        {compile_mode},
    )


def test_a_kernel_can_be_held_to_a_simd_target(pawl):
    case = ["run", "softmax_forward", "--param=dtype=fp32", "--param=shape=8x100", "--param=backend=simd"]
    case += ["--no-store", "--format", "json", "--max-time", "20ms"]
    (refused,) = json.loads(pawl(*case, "--param=isa=MMX", status=1).stdout)["results"]
    assert "the SIMD target 'MMX' cannot run here; use one of " in refused["reason"]
    portable = refused["reason"].split()[-1]
    (result,) = data(pawl(*case, f"--param=isa={portable}"))["results"]
    assert (result["status"], result["params"]["isa"]) == ("ok", portable)


def test_a_kernel_fails_a_bound_that_its_dtype_cannot_meet(pawl):
    pawl(
        "run",
        "rmsnorm_forward[device=cpu,dtype=bf16,shape=256x1000]",
        "--tolerance",
        "1e-6",
        "--no-store",
        status=1,
    )


@pytest.mark.parametrize("shape", ["1x1x1", "700x33x50"])
def test_addmm_takes_a_bias_row(pawl, shape):
    params = ["--param", "addend=row", "--param", f"shape={shape}"]
    run = data(pawl("run", "addmm", *params, "--max-time", "1ms", "--no-store", "--format", "json"))
    assert len(run["results"]) == 12  # Each dtype, pass and mode.
    assert values_of(run["results"], "addend") == {"row"}
    assert {result["status"] for result in run["results"]} == {"ok"}
