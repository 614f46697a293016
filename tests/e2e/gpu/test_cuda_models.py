"""The GPU's model benchmarks, with their kernels run on the CPU, beside the CPU's own."""

import pytest
from support import BUILD
from worker_support import NATIVE_WORKER, is_accurate, running_worker

SIMULATED = BUILD / "tests/simulated_models"
DEFAULTS = {
    "model": "linear",
    "shape": "16x128x64",  # So few rows that neither device rounds decoded weights.
    "dtype": "bf16",
    "recipe": "baseline",
    "mode": "eager",
    "compile_mode": "default",
    "sparsity": "none",
}
TRAINING = {
    "scaling_granularity": "tensorwise",
    "scaling_type_input": "dynamic",
    "scaling_type_weight": "dynamic",
    "scaling_type_grad_output": "dynamic",
    "use_fast_accum": "true",
}
BLOCK = {"model": "transformer_block", "shape": "1x32x32"}

pytestmark = pytest.mark.skipif(not SIMULATED.exists(), reason="pawl was built without the CUDA Toolkit")


@pytest.fixture
def run(tmp_path, outside, environment):
    """Gives a case's result on a device. With a `pass`, the case is one of training."""
    stand_in = {"LD_LIBRARY_PATH": str(BUILD / "tests/driver_stand_in"), "PAWL_GPU_LOCK_DIR": str(outside)}
    with (
        running_worker([SIMULATED], tmp_path, environment | stand_in) as on_gpu,
        running_worker([NATIVE_WORKER], tmp_path, environment) as on_cpu,
    ):

        def run_case(device, params):
            name, more = ("model_training", TRAINING) if "pass" in params else ("model_inference", {})
            return (on_cpu if device == "cpu" else on_gpu)(
                name, DEFAULTS | more | params | {"device": device}
            )

        yield run_case


def test_a_case_reports_what_it_does_on_the_cpu(run):
    for params in [
        {},
        {"recipe": "int8wo", "mode": "compiled"},
        {"recipe": "float8wo", "shape": "80x128x64"},
        {"recipe": "int4wo-64", "model": "ln_linear_gelu", "mode": "compiled"},
        {"recipe": "int8dq", "mode": "compiled", "compile_mode": "max-autotune-no-cudagraphs"},
        {"recipe": "float8dq-tensor", "mode": "compiled", **BLOCK},
        {"recipe": "baseline", "pass": "step", "mode": "compiled"},
        {"recipe": "tensorwise", "pass": "forward", "use_fast_accum": "false"},
        {"recipe": "float8", "pass": "backward", "mode": "compiled", "compile_mode": "max-autotune"},
        {"recipe": "tensorwise", "pass": "step", "mode": "compiled", **BLOCK},
    ]:
        gpu, cpu = run("cuda", params), run("cpu", params)
        assert gpu.keys() == cpu.keys(), (params, gpu)
        assert is_accurate(gpu), params
        assert gpu["error"]["bound"] == cpu["error"]["bound"]
        assert gpu["flops"] == cpu["flops"]
        assert gpu["sqnr"]["value"] == pytest.approx(cpu["sqnr"]["value"], abs=0.5), params
        assert gpu["weight_bytes"]["value"] == pytest.approx(cpu["weight_bytes"]["value"], rel=0.1)


def test_what_cannot_run_is_skipped_with_the_reason(run):
    for params, reason in [
        ({"sparsity": "2:4"}, "no GPU kernel for the sparsity 'semi-sparse'"),
        ({"recipe": "marlin"}, "has no native kernel"),
        ({"model": "hf:owner/name"}, "needs PyTorch"),
        ({"model": "swiglu"}, "no model 'swiglu' for this device"),
        ({"recipe": "float8dq", "shape": "4x24x16"}, "K to be a multiple of 16, and it is 24"),
        ({"recipe": "int8wo", "pass": "step"}, "cannot train"),
        ({"recipe": "tensorwise", "pass": "step", "shape": "8x16x16"}, "M to be a multiple of 16"),
        ({"shape": "1x1000000x1000000"}, "memory"),
    ]:
        assert reason in run("cuda", params).get("skipped", ""), params
