"""`pawl ci --device cuda` on the examples, after an innocent change and after one that adds 2% of work."""

import json
import shutil
import statistics
import time
from dataclasses import dataclass

from interleaved import CaseEnded, meets
from trials import ROOT, Pawl, Record, timed_rows

from gpu_check.stage import Stage

TRIALS = 10


@dataclass(frozen=True)
class Edit:
    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Example:
    # An innocent edit changes code that the benchmark runs, so that only timing can clear it.
    innocent: Edit
    more_work: Edit
    options: tuple[str, ...] = ()


SIZE = 'state.integer("n")'
EXAMPLES = {
    "cuda": Example(
        Edit("benchmarks.cu", "y[i] += a * x[i]", "y[i] = x[i] * a + y[i]"),
        Edit("benchmarks.cu", SIZE, f"{SIZE} / 50 * 51"),
    ),
    "triton": Example(
        Edit("swiglu.py", "gate.numel(), BLOCK)\n", "up.numel(), BLOCK)\n"),
        Edit("bench_swiglu.py", SIZE, f"{SIZE} // 800 * 816"),
    ),
    # At the example's own size, a GPU is done before the next kernel is launched, whatever the work.
    "pytorch": Example(
        Edit("src/tinyformer/__init__.py", "x + self.down(hidden)", "self.down(hidden) + x"),
        Edit("benchmarks/bench_model.py", 'state.integer("tokens")', 'state.integer("tokens") // 50 * 51'),
        ("--param", "tokens=64000"),
    ),
}


def run_trial(stage: Stage, name: str, change: str, number: int) -> Record:
    example = EXAMPLES[name]
    folder = stage.folder / "job" / f"{name}-{change}-{number}"
    shutil.rmtree(folder, ignore_errors=True)
    pawl = Pawl(stage.options.pawl, folder / "checkout")
    # The machine may have no network, so pip builds with the setuptools that is installed.
    pawl.environment |= {
        "PAWL_HOME": str(folder / "home"),
        "PIP_NO_BUILD_ISOLATION": "0",
        "PIP_NO_INDEX": "1",
    }
    pawl.environment["CMAKE_PREFIX_PATH"] = str(pawl.program.parents[1])
    pawl.environment.pop("PYTHONPATH", None)
    pawl.start_repository()
    shutil.copytree(ROOT / "examples" / name, pawl.checkout, dirs_exist_ok=True)
    try:
        if not (pawl.checkout / "pawl.yml").exists():
            pawl.run("init", "--no-try")
        pawl.commit({})
        edit: Edit = getattr(example, change)
        text = (pawl.checkout / edit.file).read_text()
        if edit.old not in text:
            raise CaseEnded(f"{edit.file} no longer has '{edit.old}'")
        pawl.commit({edit.file: text.replace(edit.old, edit.new)})
        start = time.monotonic()
        done = pawl.run("ci", "--device", stage.options.device, *example.options, "--format", "json")
    except SystemExit as ending:
        raise CaseEnded(str(ending)) from None
    verdict = json.loads(done.stdout)
    shutil.rmtree(folder)
    seconds = time.monotonic() - start
    return {
        "seconds": seconds,
        "outcome": verdict["outcome"],
        "rows": timed_rows(verdict),
        "log": done.stderr,
    }


def is_right(change: str, trial: Record) -> bool:
    if change == "innocent":
        return trial["outcome"] == "passed" and any(row["evidence"] == "paired" for row in trial["rows"])
    # More work needs more memory too, so only a timed row counts as catching it.
    return any(row["verdict"] == "regressed" for row in trial["rows"])


def run_trials(stage: Stage) -> bool:
    kinds = [(name, change) for name in EXAMPLES for change in ("innocent", "more_work")]
    trials = {f"{name} {change} {n}": (name, change, n) for n in range(TRIALS) for name, change in kinds}
    records = stage.run(trials, lambda trial: run_trial(stage, *trial))
    met = True
    for name, change in kinds:
        if own := [record for label, record in records.items() if trials[label][:2] == (name, change)]:
            right = sum(is_right(change, trial) for trial in own)
            seconds = statistics.median(trial["seconds"] for trial in own)
            met &= meets(
                f"{name}, {change}: right in {right} of {len(own)}, in {seconds:.0f} s", right == len(own)
            )
    return met
