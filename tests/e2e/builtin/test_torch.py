"""The PyTorch extra, against real PyTorch on the CPU. evaluation/torch_sweep.py runs every case."""

import itertools

import pytest
from python_support import TORCH_ENVIRONMENT, needs_torch, run_cases, use_python, value, write
from worker_support import has_native_benchmarks, is_accurate, running_worker

pytestmark = needs_torch

LAYERS = ["cross_entropy", "softmax", "rmsnorm", "layernorm"]
KERNELS = [f"{layer}_{direction}" for layer in LAYERS for direction in ("forward", "backward")]
OPERATORS = ["mm", "addmm", "matmul", "bmm"]

# Every kernel and operator is wrong by 5% in its result, and so in its gradients.
SPOILED = """from pawl_benchmarks import catalog, kernels, operators
for table in (kernels.LAYERS, operators.OPERATORS):
    for name, function in table.items():
        table[name] = lambda *operands, function=function: function(*operands) * 1.05
catalog.declare_all()
"""

MODULES = """import torch, pawl.torch

class Model(torch.nn.Module):
    def __init__(self, fault=""):
        super().__init__()
        self.linear, self.fault = torch.nn.Linear(32, 16, bias=False), fault
        self.dropout = torch.nn.Dropout(0.5 if fault == "random" else 0)

    def forward(self, x):
        y = self.dropout(self.linear(x))
        if self.fault == "wrong" and torch.jit.is_tracing():
            y = y * 1.001
        return y.t()

@pawl.torch.benchmark(grid={"fault": [""], "backward": [False]})
def model(state):
    pawl.torch.measure(state, Model(state.text("fault")), torch.randn(8, 32), backward=state.flag("backward"))
"""


@pytest.fixture(autouse=True)
def python(environment, tmp_path_factory):
    use_python(environment, TORCH_ENVIRONMENT / "bin")
    # Or every process compiles PyTorch's source again.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    environment["TORCHINDUCTOR_CACHE_DIR"] = str(tmp_path_factory.getbasetemp() / "inductor")


@pytest.fixture
def checked(environment, tmp_path):
    """Checks many cases in one worker, as starting PyTorch takes far longer than any of them."""

    def check(target, cases):
        with running_worker(["python", "-m", "pawl", *target], tmp_path, environment) as check_case:
            results = [{**check_case(name, params), "name": name, **params} for name, params in cases]
        assert [result for result in results if {"failed", "skipped"} & result.keys()] == []
        return results

    return check


def small_cases(dtypes, modes):
    for dtype, mode in itertools.product(dtypes, modes):
        common = {"dtype": dtype, "mode": mode}
        yield from ((kernel, common | {"shape": "12x100"}) for kernel in KERNELS)
        for operator, direction in itertools.product(OPERATORS, ("forward", "backward")):
            shape = "9x5x7x100" if operator == "bmm" else "5x7x100"
            yield operator, common | {"shape": shape, "pass": direction, "trans_a": "true", "trans_b": "true"}


def test_every_kernel_and_operator_agrees_with_fp64_eagerly_and_traced(checked):
    results = checked(["-m", "pawl_benchmarks"], small_cases(["fp32", "bf16", "fp16"], ["eager", "jit"]))
    assert len(results) == 96
    assert [result for result in results if not is_accurate(result)] == []
    first = {result["name"]: result for result in reversed(results)}
    matrix = 4 * 12 * 100
    assert [first[kernel]["bytes"] for kernel in KERNELS] == [
        matrix + 12 * 12,
        2 * matrix + 12 * 12,
        2 * matrix,
        3 * matrix,
        *[2 * matrix + 400, 3 * matrix + 800] * 2,
    ]
    assert (first["mm"]["flops"], first["bmm"]["flops"]) == (2 * 5 * 7 * 100, 2 * 9 * 5 * 7 * 100)
    assert first["softmax_forward"]["peak_memory"] == {
        "unit": "bytes",
        "better": "lower",
        "value": 2 * matrix,
        "exact": True,
    }


def test_every_check_rejects_a_wrong_result(checked, tmp_path):
    write(tmp_path, {"spoiled.py": SPOILED})
    results = checked(["spoiled.py"], small_cases(["fp32", "fp16"], ["eager"]))
    assert len(results) == 32
    assert [result for result in results if is_accurate(result)] == []


def test_compiled_cases_agree_with_fp64(pawl):
    forced = ["--use-compile", "--param", "dtype=bf16"]
    (kernel,) = run_cases(pawl, "torch", "rmsnorm_backward", *forced, "--param", "shape=12x100").values()
    tuned = ["--compile-mode", "max-autotune-no-cudagraphs", "--param", "shape=5x7x9"]
    (operator,) = run_cases(pawl, "torch", "addmm", *forced, *tuned).values()
    for case in kernel, operator:
        assert (case["status"], case["params"]["mode"]) == ("ok", "compiled")
        assert 0 < value(case, "error") <= case["metrics"]["error"]["bound"]
    assert value(kernel, "bandwidth_share") > 0
    assert [case["metrics"]["peak_memory"]["exact"] for case in (kernel, operator)] == [True, False]


# It notes the mode that each case asks for, and how a GPU would add up its products, and compiles nothing.
NOTING = """import torch
from pawl_benchmarks import catalog, support
def compile(function, mode=None, **_):
    mm = torch.backends.cuda.matmul
    narrow = mm.allow_fp16_reduced_precision_reduction or mm.allow_bf16_reduced_precision_reduction
    print(mode, narrow, file=open("notes.txt", "a"), flush=True)
    return function
torch.compile, support.require_vector_code = compile, lambda state: None
catalog.declare_all()
"""


def test_a_backward_pass_alone_takes_no_cuda_graph_and_products_sum_in_fp32(checked, tmp_path):
    write(tmp_path, {"noting.py": NOTING})
    common = {"dtype": "fp16", "mode": "compiled", "compile_mode": "max-autotune", "shape": "16x16x16"}
    model = common | {"device": "cpu", "model": "linear", "recipe": "baseline"}
    cases = [("mm", common | {"pass": each}) for each in ("forward", "backward")]
    checked(
        ["noting.py"], cases + [("model_training", model | {"pass": each}) for each in ("step", "backward")]
    )
    notes = [
        line for line in (tmp_path / "notes.txt").read_text().splitlines() if not line.startswith("None")
    ]
    assert notes == ["max-autotune False", "max-autotune-no-cudagraphs False"] * 2


@has_native_benchmarks
def test_it_stands_in_one_table_with_the_native_back_ends(pawl):
    forced = ["--param", "shape=12x100", "--param", "mode=eager"]
    cases = run_cases(pawl, "torch-vs-native", "softmax_forward", *forced)
    by_backend = {case["params"].get("backend", "simd"): case for case in cases.values()}
    assert by_backend.keys() == {"simd", "naive", "torch"}
    ours, theirs = by_backend["simd"], by_backend["torch"]
    assert theirs["params"] == ours["params"] | {"backend": "torch"}
    assert theirs["metrics"].keys() == ours["metrics"].keys()
    assert value(theirs, "speedup") == pytest.approx(
        value(by_backend["naive"], "time") / value(theirs, "time")
    )
    limits = [value(case, "bandwidth") / value(case, "bandwidth_share") for case in (ours, theirs)]
    assert limits[0] == pytest.approx(limits[1])


def test_inductors_overhead_is_counted(pawl):
    (case,) = run_cases(pawl, "torch-overhead", "runtime_overhead_inductor_inference_mode").values()
    assert case["status"] == "ok"
    # One warm call: compiling takes billions.
    assert 20_000 < value(case, "instructions") < 2_000_000


def test_the_overhead_of_a_backward_pass_does_what_it_says(pawl):
    name = "runtime_overhead_inductor_requires_grad_backward_dynamic"
    case = run_cases(pawl, "torch-overhead", name, "--measure", "time")[name]
    assert (case["status"], value(case, "error")) == ("ok", 0)


def test_a_traced_module_is_checked_and_its_memory_counted(checked, tmp_path):
    write(tmp_path, {"bench.py": MODULES})
    cases = [("", "false"), ("", "true"), ("wrong", "false"), ("wrong", "true"), ("random", "true")]
    plain, training, wrong, wrong_gradient, random = checked(
        ["bench.py"], [("model", {"mode": "jit", "fault": fault, "backward": flag}) for fault, flag in cases]
    )
    assert [is_accurate(each) for each in (plain, training, wrong, wrong_gradient)] == [
        True,
        True,
        False,
        False,
    ]
    assert "error" not in random
    weight, operand, output = 4 * 32 * 16, 4 * 8 * 32, 4 * 8 * 16
    assert plain["peak_memory"]["value"] == weight + operand + output
    assert training["peak_memory"]["value"] > 2 * weight + operand


def test_without_a_gpu_its_cases_are_skipped_unless_one_is_demanded(pawl):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    label = "mm[backend=torch,device=cuda,dtype=fp32,mode=jit,pass=forward,shape=64x64x64]"
    (case,) = run_cases(pawl, label, env=hidden).values()
    assert (case["status"], "no CUDA device" in case["reason"]) == ("skipped", True)
    demanded = pawl("run", "torch", "mm", "--use-jit", "--device", "cuda", env=hidden, status=3)
    assert "--device cuda needs a GPU" in demanded.stderr
