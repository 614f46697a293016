"""The torch engine, on real PyTorch and torchao on the CPU, and the native engine's parity with it."""

import json
import math
import os

import pytest
from python_support import TORCH_ENVIRONMENT, needs_torch, run_cases, use_python, value, write
from support import SOURCE
from worker_support import NATIVE_WORKER, has_native_benchmarks, is_accurate, running_worker

pytestmark = needs_torch

M, K, N = 32, 256, 128
USUAL = {"model": "linear", "recipe": "baseline", "shape": f"{M}x{K}x{N}", "dtype": "bf16", "device": "cpu"}
EXAMPLES = SOURCE / "examples/torch-models"
LANGUAGE_MODEL = "hf:distilbert/distilgpt2"
TEXT = "The sun rises in the east and sets in the west.\nWater boils at one hundred degrees Celsius.\n"

# Many cases share this process, and collecting PyTorch's objects would take longer than any of them.
WORKER = """import gc
from pawl_benchmarks import catalog
catalog.declare_models()
gc.collect = lambda *_: 0
"""

MODELS = """import torch
from torch import nn

class Pair(nn.Module):
    def __init__(self, K):
        super().__init__()
        self.left, self.right = nn.Linear(K, 32), nn.Linear(24, 32)

    def forward(self, x, *, y):
        return {"sum": self.left(x) + self.right(y), "count": torch.tensor(1)}

def pair(m, k):
    return Pair(k), {"x": torch.randn(m, k), "y": torch.randn(m, 24)}

def layer(k, n):
    return nn.Linear(k, n, bias=False)

def decoding(m, k, n):
    return layer(k, n), torch.randn(m, 1, k)

def attention(k):
    return nn.TransformerEncoderLayer(k, 2, 32)

def no_layers():
    return nn.ReLU()

def vast():
    return nn.Linear(1 << 24, 1 << 24)

def greedy(depth):
    pass

def nothing():
    pass
"""

# torchao's quantize_ refuses float8dq on a CPU, though its tensors run there.
RECIPES = """import dataclasses, torch
from pawl_benchmarks.models import recipes
from torchao.core.config import AOBaseConfig
from torchao.float8.inference import Float8MMConfig
from torchao.quantization import *
from torchao.quantization.quantize_.workflows import QuantizeTensorToFloat8Kwargs
from torchao.quantization.transform_module import register_quantize_module_handler

@dataclasses.dataclass
class Mapped(AOBaseConfig):
    convert: object

@register_quantize_module_handler(Mapped)
def _(layer, config):
    layer.weight = torch.nn.Parameter(config.convert(layer.weight), requires_grad=False)
    return layer

def float8(name, sparsity, device):
    config = recipes.find(name, sparsity).configure(recipes.Layer(sparsity, device, []))
    activations, scaling = config.activation_dtype, config.granularity[0]
    return Mapped(lambda weight: Float8Tensor.from_hp(
        weight, granularity=scaling, mm_config=Float8MMConfig(),
        act_quant_kwargs=QuantizeTensorToFloat8Kwargs(activations, scaling)))

float8dq = lambda sparsity, device: float8("float8dq", sparsity, device)
float8dq_tensor = lambda sparsity, device: float8("float8dq-tensor", sparsity, device)
float8dq_row = lambda sparsity, device: float8("float8dq-row", sparsity, device)
int8dq = lambda: Int8DynamicActivationInt8WeightConfig()
int8wo = lambda: Int8WeightOnlyConfig()
idle = lambda: Mapped(lambda weight: weight)
spoiled = lambda: Mapped(lambda weight: weight * 1.25)
not_a_number = lambda: Mapped(lambda weight: weight * torch.nan)
spoiled_in_one = lambda: Mapped(lambda weight: weight * (1.25 if len(weight) == weight.shape[1] else 1.02))
broken = lambda: Mapped(lambda weight: weight.view(7))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("models")
    write(made, {"worker.py": WORKER, "models.py": MODELS, "recipes.py": RECIPES})
    return made


def use_torch(environment, folder):
    use_python(environment, TORCH_ENVIRONMENT / "bin")
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    environment["TORCHINDUCTOR_CACHE_DIR"] = str(folder.parent / "inductor")
    environment["CUDA_VISIBLE_DEVICES"] = ""
    # Threads that wait for each other are slow beside other tests.
    environment["OMP_NUM_THREADS"] = "1"
    return environment


def by_case(check_case):
    def run(benchmark="model_inference", **params):
        params = {key.rstrip("_"): text for key, text in params.items()}
        return check_case(benchmark, USUAL | {"mode": "eager"} | params)

    return run


@pytest.fixture(scope="module")
def on_torch(folder):
    command = ["python", "-m", "pawl", "worker.py"]
    with running_worker(command, folder, use_torch(dict(os.environ), folder)) as check_case:
        yield by_case(check_case)


@pytest.fixture(scope="module")
def natively(folder):
    with running_worker([NATIVE_WORKER], folder, dict(os.environ)) as check_case:
        yield by_case(check_case)


def figure(result, metric="sqnr"):
    assert metric in result, result
    return result[metric]["value"]


@pytest.mark.parametrize(
    ("recipe", "decibels", "bits"),
    [
        ("baseline", 55.5, 16),
        ("int8wo", 46.5, 8),
        ("int8dq", 41, 8),
        ("int8dq_prefill_wo_decode", 41, 8),
        ("int4wo-32", 24, 5),
        ("int4wo-128-hqq", 24, 4.25),
        ("float8wo", 32, 8),
        ("int8_dynamic_activation_intx_weight-4-32-False", 24, 8.75),
        ("int8_dynamic_activation_intx_weight-3--1-", 17, 8),
        (f"{EXAMPLES}/int6.py", 36, 8.75),
    ],
)
def test_each_recipe_has_its_own_accuracy_and_size(on_torch, recipe, decibels, bits):
    result = on_torch(recipe=recipe)
    assert figure(result) == pytest.approx(decibels, abs=1)
    assert is_accurate(result)
    assert figure(result, "weight_bytes") == pytest.approx(K * N * bits / 8, rel=0.025)
    assert figure(result, "peak_memory") >= figure(result, "weight_bytes") + 2 * M * (K + N)
    assert result["flops"] == 2 * M * K * N


def test_decoding_leaves_the_activations_alone(on_torch):
    weights_only, both, either = (
        figure(on_torch(model="models.py:decoding", recipe=recipe))
        for recipe in ("int8wo", "int8dq", "int8dq_prefill_wo_decode")
    )
    assert either == weights_only > both


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        (
            {"recipe": "float8dq-row"},
            "cannot run float8dq-row on cpu: Float8 dynamic quantization requires CUDA",
        ),
        ({"recipe": "float8dq", "sparsity": "2:4"}, "cannot run float8dq on cpu"),
        ({"recipe": "int4wo-256"}, "cannot run int4wo-256 on cpu"),
        ({"recipe": "gemlitewo-4-64"}, "gemlite is required"),
        *[
            ({"recipe": recipe}, f"torchao no longer has the kernels of {recipe};")
            for recipe in ("marlin", "marlin-qqq", "fp6", "uintx-4-32-hqq", "int8adq-int4w-symm")
        ],
        ({"recipe": "float8dq-column"}, "there is no recipe 'float8dq-column'; use baseline, int8wo,"),
        ({"sparsity": "semi-sparse"}, "semi-sparse kernels need a CUDA device"),
        ({"sparsity": "block"}, "block kernels need a CUDA device"),
        ({"sparsity": "block", "shape": "1x96x64"}, "does not divide into the groups of 64 by 64"),
        ({"sparsity": "block", "recipe": "int8wo"}, "no kernel for int8wo with block"),
        ({"sparsity": "random"}, "there is no sparsity 'random'"),
        (
            {"recipe": "int4wo-64", "shape": "1x96x64"},
            "leave the layer 'linear' (K = 96, N = 64) unquantized",
        ),
        ({"recipe": "int4wo-32", "model": "models.py:pair"}, "leave the layer 'right' (K = 24, N = 32)"),
        ({"recipe": "recipes.py:idle"}, "would leave the layer 'linear'"),
        ({"recipe": "int8wo", "model": "models.py:attention"}, "leave 'self_attn' (MultiheadAttention)"),
        ({"recipe": "int8wo", "model": "models.py:no_layers"}, "has no torch.nn.Linear layer"),
        ({"model": "ln_linear_tanh"}, "there is no model 'ln_linear_tanh'"),
        ({"model": "transformer_block", "shape": "1x12x1"}, "8 heads"),
        ({"model": "models.py:vast"}, "too large for this machine"),
        ({"shape": "1x99999999999x99999999999"}, "GiB of memory"),
        ({"text": "text.txt"}, "linear reads no text"),
        ({"device": "cuda"}, "PyTorch finds no CUDA device"),
        ({"device": "mps"}, "runs on cpu and cuda, not on 'mps'"),
    ],
)
def test_what_cannot_run_is_skipped_with_the_reason(on_torch, params, reason):
    result = on_torch(**params)
    assert reason in result.get("skipped", ""), result


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"model": "absent.py"}, "there is no file absent.py; give its path from /"),
        (
            {"model": "models.py:par"},
            "has no function 'par'; define it, or write models.py:NAME with one of Pair,",
        ),
        ({"model": "models.py:greedy"}, "needs the argument 'depth'; give it a default"),
        ({"model": "models.py:nothing"}, "gave a NoneType; return a torch.nn.Module"),
        ({"recipe": "models.py:nothing"}, "gave a NoneType; return a torchao configuration"),
        ({"recipe": "recipes.py:broken"}, "(recipes.py:"),
    ],
)
def test_a_fault_in_the_users_file_fails_the_case(on_torch, params, reason):
    result = on_torch(**params)
    assert reason in result.get("failed", ""), result


def test_a_wrong_result_is_inaccurate(on_torch):
    wrong = on_torch(recipe="recipes.py:spoiled")
    assert (figure(wrong), is_accurate(wrong)) == (pytest.approx(20 * math.log10(4), abs=0.1), False)
    lost = on_torch(recipe="recipes.py:not_a_number")
    assert ("sqnr" in lost, is_accurate(lost)) == (False, False)
    hidden = on_torch(recipe="recipes.py:spoiled_in_one", model="transformer_block", shape="2x64x1")
    assert (figure(hidden) > 25, is_accurate(hidden)) == (True, False)


def test_a_users_model_is_measured(on_torch, folder):
    example = on_torch(model=f"{EXAMPLES}/mlp.py", recipe="int8wo")
    assert is_accurate(example)
    assert figure(example, "weight_bytes") == pytest.approx(3 * K * N, rel=0.05)
    assert example["error"]["bound"] == pytest.approx(math.sqrt(3) * 10 ** (-38 / 20))
    assert figure(on_torch(model="models.py:layer", recipe="float8wo")) == pytest.approx(32, abs=1)
    assert is_accurate(on_torch("model_training", model=f"{EXAMPLES}/mlp.py", recipe="float8", pass_="step"))

    chosen = "from models import pair\nSQNR_FLOOR = 20\nfilter_fn = lambda module, name: name == 'left'\n"
    write(folder, {"chosen.py": chosen})
    result = on_torch(model="chosen.py:pair", recipe="int4wo-32")
    assert (is_accurate(result), result["error"]["bound"]) == (True, pytest.approx(0.1))
    assert figure(result, "weight_bytes") == K * 32 * 5 / 8 + 2 * (24 * 32 + 2 * 32)


def test_each_pass_of_training_does_its_own_work(on_torch):
    passes = [on_torch("model_training", pass_=name) for name in ("forward", "backward", "step")]
    assert [each["flops"] / (M * K * N) for each in passes] == [2, 4, 6]
    forward, backward, step = (figure(each, "peak_memory") for each in passes)
    assert min(backward, step) >= 2 * 2 * (M * K + K * N)
    assert step > forward
    assert all(map(is_accurate, passes))


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"recipe": "int8wo"}, "cannot train"),
        ({"scaling_type_weight": "disabled"}, "give all three types one value"),
        ({"scaling_type_input": "static"}, "use dynamic or disabled"),
        ({"scaling_granularity": "columnwise"}, "use tensorwise, rowwise or axiswise"),
        ({"recipe": "tensorwise", "scaling_granularity": "rowwise"}, "has its own scaling"),
        ({"sparsity": "block"}, "training has no sparse recipes"),
    ],
)
def test_training_that_cannot_run_is_skipped(on_torch, params, reason):
    result = on_torch("model_training", **{"recipe": "float8", "pass": "step", **params})
    assert reason in result.get("skipped", ""), result


def language_model(on_torch, **params):
    result = on_torch(model=LANGUAGE_MODEL, shape="8x1x1", **params)
    if any(words in result.get("skipped", "") for words in ("cannot be reached", "refuses access")):
        pytest.skip(result["skipped"])
    return result


def test_a_language_model_has_tokens_a_second_and_perplexity(on_torch, folder):
    write(folder, {"text.txt": TEXT})
    (folder / "notepad.txt").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-16"))
    dense = language_model(on_torch, text="text.txt")
    small = language_model(on_torch, text="notepad.txt", recipe="int8wo")
    assert is_accurate(dense)
    assert is_accurate(small)
    assert figure(small, "tokens_per_second") > 0
    # From Transformers' own loss, in fp32.
    assert figure(dense, "perplexity") == pytest.approx(43.5, rel=0.05)
    assert figure(dense, "perplexity_change") == 0
    change = 100 * (figure(small, "perplexity") / figure(dense, "perplexity") - 1)
    assert figure(small, "perplexity_change") == pytest.approx(change)
    assert 0 < abs(change) < 5
    # Six blocks of Conv1D layers lose a byte a weight.
    saved = figure(dense, "weight_bytes") - figure(small, "weight_bytes")
    assert saved == pytest.approx(6 * 12 * 768 * 768, rel=0.01)


def test_a_model_too_large_is_skipped_before_its_weights_are_read(on_torch, folder):
    config = {"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"], "n_embd": 12 << 16, "n_layer": 2}
    write(folder, {"vast/config.json": json.dumps(config)})
    assert "GiB of memory" in on_torch(model="hf:vast")["skipped"]


@pytest.mark.parametrize("compile_mode", ["default", "max-autotune"])
def test_pawl_runs_a_compiled_recipe(pawl, environment, folder, compile_mode):
    use_torch(environment, folder)
    forced = [
        f"--param={each}" for each in ("recipe=int8wo", f"shape={M}x{K}x{N}", f"compile_mode={compile_mode}")
    ]
    (case,) = run_cases(pawl, "model_inference", "--tag=torch", "--use-compile", *forced).values()
    assert (case["status"], case["params"]["mode"]) == ("ok", "compiled")
    assert value(case, "sqnr") > 45
    assert min(value(case, each) for each in ("time", "flops", "compile_time")) > 0
    # The tensors' memory, and not the process's.
    assert K * N < value(case, "peak_memory") < 16 * K * N
    assert case["metrics"]["peak_memory"]["exact"] == (compile_mode == "default")


def assert_parity(label, ours, theirs, metric="sqnr"):
    """`pytest -k parity -rP` shows the figures."""
    print(
        f"{label}: {metric} {figure(ours, metric):.2f} dB natively, {figure(theirs, metric):.2f} on torchao"
    )
    assert figure(ours, metric) == pytest.approx(figure(theirs, metric), abs=1)


DENSE = ["baseline", "int8wo", "int8dq", "float8wo", "int4wo-32", "int4wo-64", "int4wo-128"]


@has_native_benchmarks
@pytest.mark.parametrize(
    ("model", "shape"),
    [("linear", "32x1024x512"), ("ln_linear_gelu", "1x512x1024"), ("transformer_block", "2x128x1")],
)
@pytest.mark.parametrize("recipe", DENSE)
def test_parity_of_inference(natively, on_torch, recipe, model, shape):
    ours, theirs = (engine(recipe=recipe, model=model, shape=shape) for engine in (natively, on_torch))
    assert_parity(f"{model} {recipe}", ours, theirs)
    assert ours["error"]["bound"] == pytest.approx(theirs["error"]["bound"])
    assert ours["flops"] == theirs["flops"]


@has_native_benchmarks
@pytest.mark.parametrize("sparsity", ["none", "semi-sparse"])
@pytest.mark.parametrize("recipe", ["int8dq", "float8dq", "float8dq-tensor", "float8dq-row"])
def test_parity_with_torchaos_tensors_where_it_has_no_kernel(natively, on_torch, recipe, sparsity):
    ours = natively(recipe=recipe, sparsity=sparsity, shape="32x1024x512")
    theirs = on_torch(recipe=f"recipes.py:{recipe.replace('-', '_')}", sparsity=sparsity, shape="32x1024x512")
    assert_parity(f"{recipe} {sparsity}", ours, theirs)


@has_native_benchmarks
@pytest.mark.parametrize(("sparsity", "scaling"), [("none", "tensor"), ("semi-sparse", "row")])
def test_plain_float8dq_has_torchaos_scaling_on_both_engines(natively, on_torch, sparsity, scaling):
    for run, spelling in ((natively, "float8dq-{}"), (on_torch, "recipes.py:float8dq_{}")):
        plain = figure(run(recipe=spelling[:-3], sparsity=sparsity))
        named = {
            each: figure(run(recipe=spelling.format(each), sparsity=sparsity)) for each in ("tensor", "row")
        }
        assert [each for each in named if named[each] == plain] == [scaling]


@has_native_benchmarks
@pytest.mark.parametrize("sparsity", ["semi-sparse", "block"])
def test_both_engines_prune_the_same_weights_and_read_the_same_input(natively, on_torch, sparsity):
    # With one row and few outputs, other numbers would give another figure.
    ours = natively(sparsity=sparsity, shape="1x256x64")
    theirs = on_torch(sparsity=sparsity, shape="1x256x64", recipe="recipes.py:int8wo")
    assert figure(ours, "sqnr_dense") == pytest.approx(figure(theirs, "sqnr_dense"), abs=0.03)
    assert figure(theirs) > 40


DISABLED = {f"scaling_type_{tensor}": "disabled" for tensor in ("input", "weight", "grad_output")}


@has_native_benchmarks
@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    "params",
    [
        *({"recipe": name} for name in ("baseline", "float8dq-tensor", "rowwise", "rowwise_with_gw_hp")),
        {"recipe": "float8", "scaling_granularity": "rowwise"},
        {"recipe": "float8dq-row", "use_fast_accum": "false"},
        {"recipe": "float8", **DISABLED},
    ],
    ids=lambda params: " ".join(params.values()),
)
def test_parity_of_training(natively, on_torch, params, direction):
    ours, theirs = (engine("model_training", pass_=direction, **params) for engine in (natively, on_torch))
    assert_parity(f"{' '.join(params.values())} {direction}", ours, theirs)
    assert ours["error"]["bound"] == pytest.approx(theirs["error"]["bound"])
