"""model_training on the native engine."""

import json

import pytest
from support import data

FLOAT8 = ["tensorwise", "axiswise", "rowwise", "rowwise_with_gw_hp"]
PRODUCTS = {"forward": 1, "backward": 2, "step": 3}


def trained(pawl, tmp_path, *entries):
    common = {"model": "linear", "shape": "48x64x32", "mode": "compiled", "pass": "step"}
    benchmarks = [{"name": "model_training", "params": {**common, **entry}} for entry in entries]
    suite = tmp_path / "training.yml"
    suite.write_text(json.dumps({"max_time": "2ms", "benchmarks": benchmarks}))
    return data(pawl("run", str(suite), "--no-store", "--format", "json"))["results"]


def value(result, metric):
    return result["metrics"][metric]["value"]


def test_each_pass_of_each_recipe_is_timed_and_checked(pawl, tmp_path):
    results = trained(pawl, tmp_path, {"recipe": ["baseline", *FLOAT8], "pass": list(PRODUCTS)})
    assert [result["status"] for result in results] == ["ok"] * 15
    cases = {(result["params"]["recipe"], result["params"]["pass"]): result for result in results}
    for (recipe, name), result in cases.items():
        operations = value(result, "flops") * value(result, "time")
        assert operations == pytest.approx(PRODUCTS[name] * 2 * 48 * 64 * 32)
        assert value(result, "compile_time") > 0
        assert result["metrics"]["peak_memory"]["exact"]
        if recipe == "baseline":
            assert value(result, "sqnr") > 50
        else:
            assert 22 < value(result, "sqnr") < 32
            speedup = value(cases["baseline", name], "time") / value(result, "time")
            assert value(result, "speedup") == pytest.approx(speedup)
    # An e4m3 gradient has one bit more than an e5m2 one.
    assert value(cases["rowwise", "step"], "sqnr") > value(cases["axiswise", "step"], "sqnr") + 2


def test_deeper_models_stay_above_the_floor(pawl, tmp_path):
    models = ["ln_linear_relu", "transformer_block"]
    entry = {"model": models, "recipe": ["baseline", "float8"], "mode": ["eager", "compiled"]}
    assert [result["status"] for result in trained(pawl, tmp_path, entry)] == ["ok"] * 8


def test_the_scaling_keys_choose_the_casts(pawl, tmp_path):
    disabled = {f"scaling_type_{tensor}": "disabled" for tensor in ("input", "weight", "grad_output")}
    results = trained(
        pawl,
        tmp_path,
        {"recipe": "float8dq-tensor"},
        {"recipe": "float8dq-tensor", "scaling_granularity": "rowwise"},
        {"recipe": "float8dq-row"},
        {"recipe": "float8dq-tensor", **disabled},
    )
    tensorwise, by_key, by_name, uncast = (value(result, "sqnr") for result in results)
    assert tensorwise != by_key == by_name
    assert uncast > 50


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"recipe": "int8wo"}, "'int8wo' cannot train"),
        ({"recipe": "float8", "sparsity": "block"}, "no sparse recipes"),
        ({"recipe": "float8", "scaling_type_weight": "disabled"}, "give all three types one value"),
        ({"recipe": "float8", "shape": "1000000x1000000x16"}, "of memory"),
    ],
)
def test_what_cannot_train_is_skipped_with_the_reason(pawl, tmp_path, params, reason):
    skipped, ran = trained(pawl, tmp_path, params, {"recipe": "baseline"})
    assert (skipped["status"], ran["status"]) == ("skipped", "ok")
    assert reason in skipped["reason"]
