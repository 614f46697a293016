"""model_inference on the native engine."""

import json
import math

import pytest
from support import data

DEFAULTS = {
    "model": "linear",
    "shape": "8x256x512",
    "recipe": "baseline",
    "sparsity": "none",
    "mode": "eager",
}
WEIGHTS = 256 * 512


@pytest.fixture
def run(pawl, tmp_path):
    """Runs a grid of cases, and gives their results."""

    def run_grid(*flags, status=0, **params):
        suite = {"benchmarks": [{"name": "model_inference", "params": {**DEFAULTS, **params}}]}
        (tmp_path / "suite.yml").write_text(json.dumps(suite))
        arguments = ["suite.yml", "--max-time", "1ms", "--no-store", "--format", "json", *flags]
        return data(pawl("run", *arguments, status=status))["results"]

    return run_grid


def value(result, metric):
    return result["metrics"][metric]["value"]


def by(results, parameter):
    return {result["params"][parameter]: result for result in results}


@pytest.mark.parametrize("mode", ["eager", "compiled"])
def test_a_recipe_is_measured_against_the_dense_layer(run, mode):
    dense, int8 = map(by(run(recipe=["baseline", "int8wo"], mode=mode), "recipe").get, ["baseline", "int8wo"])
    expected = {"time", "flops", "peak_memory", "weight_bytes", "sqnr", "error"}
    assert set(dense["metrics"]) == expected | ({"compile_time"} if mode == "compiled" else set())
    assert set(int8["metrics"]) == set(dense["metrics"]) | {"speedup"}
    assert value(int8, "speedup") == pytest.approx(value(dense, "time") / value(int8, "time"))
    assert value(int8, "flops") * value(int8, "time") == pytest.approx(2 * 8 * WEIGHTS)
    assert value(dense, "weight_bytes") == 2 * WEIGHTS
    assert WEIGHTS < value(int8, "weight_bytes") <= WEIGHTS + 4 * 512
    # Rounding to bf16's 8 bits, and 255 even steps across uniform weights on top of that.
    assert value(dense, "sqnr") == pytest.approx(55.6, abs=0.5)
    assert value(int8, "sqnr") == pytest.approx(47.4, abs=0.7)
    assert value(int8, "error") == pytest.approx(10 ** (-value(int8, "sqnr") / 20))


def test_peak_memory_holds_the_packed_weights_and_no_others(run):
    grid = {
        "shape": "1x1024x2048",
        "recipe": ["baseline", "int8wo", "int4wo-128"],
        "mode": ["eager", "compiled"],
    }
    for result in run(**grid):
        assert result["metrics"]["peak_memory"]["exact"]
        assert 2 * (1024 + 2048) <= value(result, "peak_memory") - value(result, "weight_bytes") < 256 << 10


@pytest.mark.parametrize("compile_mode", ["default", "max-autotune"])
def test_repacked_dense_weights_count_once(run, compile_mode):
    (result,) = run(shape="64x512x2048", dtype="fp32", mode="compiled", compile_mode=compile_mode)
    assert result["metrics"]["peak_memory"]["exact"] == (compile_mode == "default")
    assert 1 < value(result, "peak_memory") / value(result, "weight_bytes") < 1.9


def test_every_recipe_meets_its_floor_on_the_deepest_models(pawl, run):
    cases = data(pawl("list", "model_inference", "--format", "json"))
    for sparsity in {case["params"].get("sparsity", "none") for case in cases}:
        recipes = {
            case["params"]["recipe"] for case in cases if case["params"].get("sparsity", "none") == sparsity
        }
        grid = {"model": ["ln_linear_gelu", "transformer_block"], "shape": "2x256x256", "mode": "compiled"}
        for result in run(**grid, recipe=sorted(recipes), sparsity=sparsity):
            assert result["status"] == "ok", result
            assert ("sqnr_dense" in result["metrics"]) == (sparsity != "none")
            if sparsity != "none":
                assert 0 < value(result, "sqnr_dense") < value(result, "sqnr")


def test_a_large_batch_is_sampled_to_the_same_sqnr(run):
    results = by(run(shape=["512x64x64", "9001x64x64"], recipe="int8wo"), "shape")
    assert value(results["9001x64x64"], "sqnr") == pytest.approx(value(results["512x64x64"], "sqnr"), abs=0.2)


def test_a_layer_below_the_floor_fails_although_the_residual_hides_it(run):
    (result,) = run(
        "--tolerance", "0.04", model="transformer_block", shape="1x256x256", recipe="int4wo-128", status=1
    )
    assert value(result, "sqnr") > 30
    layer = -20 * math.log10(value(result, "error"))
    assert result["status"] == "inaccurate"
    assert result["reason"] == f"an SQNR of {layer:.1f} dB is below the floor of 28.0 dB"


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"device": "xpu"}, "cannot run on the device 'xpu'"),
        ({"model": "hf:distilbert/distilgpt2"}, "use the torch engine"),
        ({"model": "transformer_block", "shape": "1x12x1"}, "K is 12, but must be a multiple of its 8 heads"),
        ({"recipe": "fp6"}, "has no native kernel"),
        ({"recipe": "int8dq", "shape": "1x262144x16"}, "could overflow int8dq's 32-bit sums"),
        ({"shape": "1x4194304x4194304"}, "GiB of memory"),
        ({"shape": "1x9000000000000x9000000000000"}, "too many elements"),
    ],
)
def test_what_cannot_run_is_skipped_with_the_reason(run, params, reason):
    (result,) = run(**params, status=None)
    assert result["status"] == "skipped"
    assert reason in result["reason"]
