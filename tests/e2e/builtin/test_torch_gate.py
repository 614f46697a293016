"""pawl as the merge gate of a PyTorch library, with default settings."""

import pytest
from change_support import ci, notes_of, propose
from python_support import TORCH_ENVIRONMENT, needs_torch, run_cases, use_python, value, write
from support import data, row_of

pytestmark = needs_torch

LIBRARY = """import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, width=128):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.gate, self.up = (nn.Linear(width, 2 * width, bias=False) for _ in range(2))
        self.down = nn.Linear(2 * width, width, bias=False)

    def forward(self, x):
        h = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.weight
        return self.down(nn.functional.silu(self.gate(h)) * self.up(h))
"""
BENCH = """import torch, pawl.torch
import library

@pawl.torch.benchmark(grid={"backward": [False, True]})
def block(state):
    pawl.torch.measure(state, library.Block(), torch.randn(64, 128), backward=state.flag("backward"))
"""
PROJECT = {"library.py": LIBRARY, "bench.py": BENCH, ".gitignore": "__pycache__"}
# The tests of outputs depend on no time.
UNTIMED = "tolerances: [{metric: time, action: ignore}]\n"


@pytest.fixture(autouse=True)
def python(environment):
    use_python(environment, TORCH_ENVIRONMENT / "bin")
    # Or every process compiles PyTorch's source again.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)


def propose_edits(repository, edits, config=UNTIMED):
    library = LIBRARY
    for old, new in edits.items():
        assert old in library
        library = library.replace(old, new)
    project = PROJECT | {"pawl.yml": config + "benchmarks: [{worker: bench.py}]"}
    propose(repository, project, {"library.py": library})


def output_rows(verdict):
    return [row_of(verdict, "output_difference", backward=flag) for flag in ("false", "true")]


def test_a_wrong_epsilon_blocks(pawl, repository):
    propose_edits(repository, {"1e-6": "1e-5"})
    for row in output_rows(ci(pawl, status=1)):
        assert (row["verdict"], row["blocks"], "past the bound" in row["note"]) == ("regressed", True, True)


ODD_CALLS = """import torch, pawl.torch
from library import STEP

def asserting(x):
    assert x.dtype == torch.float32
    return STEP(x)

def in_place(x, out):
    out.copy_(STEP(x))

@pawl.torch.benchmark(grid={"call": ["asserting", "in_place"]})
def odd(state):
    more = [torch.zeros(9)] if state.text("call") == "in_place" else []
    pawl.torch.measure(state, globals()[state.text("call")], torch.randn(9), *more)
"""


def test_new_nans_fail_however_the_function_is_called(pawl, repository):
    config = UNTIMED + "benchmarks: [{worker: bench.py}]"
    project = PROJECT | {"pawl.yml": config, "bench.py": ODD_CALLS, "library.py": "STEP = abs"}
    propose(repository, project, {"library.py": "from torch import sqrt as STEP"})
    rows = [row for row in ci(pawl, status=1)["rows"] if row["metric"] == "output_difference"]
    assert [(row["verdict"], "are NaN or infinite" in row["note"]) for row in rows] == [("failed", True)] * 2


def test_a_wrong_gradient_blocks_although_the_output_is_right(pawl, repository):
    propose_edits(repository, {"self.up(h)": "self.up(h.detach())"})
    forward, backward = output_rows(ci(pawl, status=1))
    assert (forward["verdict"], backward["verdict"]) == ("unchanged", "regressed")
    assert backward["note"].startswith("weight.grad differs")


def test_a_harmless_refactoring_passes(pawl, repository):
    edits = {"x * torch.rsqrt(x.pow(2)": "x / torch.sqrt((x * x)", "self.weight": "self.scale"}
    propose_edits(repository, edits)
    assert [row["verdict"] for row in output_rows(ci(pawl))] == ["unchanged"] * 2


def test_dropout_and_other_weights_are_not_comparable(pawl, repository):
    edits = {
        "torch.ones(width)": "torch.full([width], 2.0)",
        "self.up(h)": "self.up(torch.dropout(h, 0.5, self.training))",
    }
    propose_edits(repository, edits, UNTIMED.replace("[", "[{metric: peak_memory, action: ignore}, "))
    notes = notes_of(ci(pawl))
    assert "block[backward=false] are not comparable: the sides' weights or inputs differ" in notes
    assert "block[backward=true] are not comparable: at the head, they vary from one call" in notes


def test_more_work_and_more_memory_block(pawl, repository):
    propose_edits(
        repository, {"return self": "spare = [self.up(h) for _ in range(3)]\n        return self"}, ""
    )
    verdict = ci(pawl, "block[backward=false]", status=1)
    assert [row_of(verdict, metric)["blocks"] for metric in ("time", "peak_memory")] == [True, True]


def test_a_branch_on_a_tensor_is_a_new_graph_break_with_its_place(pawl, repository):
    # The break moves compile_time too, and each round that would confirm that compiles both sides again.
    config = "tolerances: [{metric: time, action: ignore}, {metric: compile_time, action: ignore}]\n"
    branch = {"return self": "if h.sum() > 1e9:\n            h = -h\n        return self"}
    propose_edits(repository, branch, config)
    verdict = ci(pawl, "block[backward=false*", "--use-compile", status=1)
    assert "compile_time" in {
        name for row in verdict["rows"] for name in (row["metric"], *row.get("beside", ()))
    }
    row = row_of(verdict, "graph_breaks")
    assert (row["base"], row["head"], row["blocks"]) == (0, 1, True)
    assert row["note"] == "a new break at library.py:14: a branch on a tensor's value"


HUGGING_FACE = """import torch, transformers, pawl.torch

def branch(module, inputs, output):
    return output if output.sum() < 1e9 else -output

@pawl.torch.benchmark(grid={"mode": "compiled"})
def llama(state):
    config = transformers.LlamaConfig(
        hidden_size=16, intermediate_size=16, num_hidden_layers=2, num_attention_heads=2, vocab_size=16
    )
    model = transformers.LlamaModel(config).eval()
    model.norm.register_forward_hook(branch)
    model.embed_tokens.register_forward_hook(branch)
    tokens = torch.randint(16, (1, 8))
    with torch.no_grad():
        state.metric("explained", torch._dynamo.explain(model)(tokens).graph_break_count, exact=True)
    pawl.torch.measure(state, model, tokens, compile_options={"backend": "eager"})
"""


def test_a_hugging_face_model_has_the_breaks_that_explain_counts(pawl, tmp_path):
    write(tmp_path, {"bench.py": HUGGING_FACE, "pawl.yml": "benchmarks: [{worker: bench.py}]"})
    (case,) = run_cases(pawl).values()
    assert value(case, "graph_breaks") == value(case, "explained") > 0
    places = {(each["file"], each["line"]) for each in case["metrics"]["graph_breaks"]["functions"]}
    assert ("bench.py", 4) in places


# glibc maps a block of this size afresh on every call, however its threshold has moved.
FAULTING = """import resource, torch, pawl

@pawl.benchmark
def large(state):
    faults = []
    def iteration():
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        torch.ones(10 << 20)
        faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
    state.measure(iteration)
    state.metric("at_check", faults[0])
    state.metric("in_samples", min(faults[1:]))
"""


@pytest.mark.parametrize(
    ("config", "variables", "word"),
    [
        ("", {}, "steady"),
        ("steady_allocator: false", {}, "default"),
        ("", {"MALLOC_TOP_PAD_": "1"}, "the user's"),
    ],
)
def test_samples_have_a_steady_allocator_unless_the_user_objects(pawl, tmp_path, config, variables, word):
    write(tmp_path, {"bench.py": FAULTING, "pawl.yml": f"benchmarks: [{{worker: bench.py}}]\n{config}"})
    results = data(pawl("run", "--no-store", "--format", "json", env=variables))
    (case,) = results["results"]
    assert results["run"]["toolchain"]["allocator"] == word
    assert value(case, "at_check") > 10
    assert (value(case, "in_samples") < 10) == (word == "steady")
