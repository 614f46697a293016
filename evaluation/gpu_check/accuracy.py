"""Every kernel, product, recipe and training step against its reference, and under compute-sanitizer."""

import re
import shutil

from interleaved import CaseEnded, Worker
from trials import Record

from gpu_check.cases import Case, by_label, checked_cases
from gpu_check.stage import Stage

# Any other skip, such as cuBLASLt having no algorithm for a product, leaves a kernel unchecked.
NEEDS_NEWER_GPU = re.compile("compute capability|need CUDA")
# The races of NVIDIA's own kernels are not pawl's to mend, and looking for them takes minutes.
SANITIZER_OPTIONS = {"memcheck": [], "racecheck": ["--kernel-name", "kns=pawl"]}
CASES_IN_BATCH = 24


def check_case(stage: Stage, worker: Worker, case: Case, is_sampled: bool) -> Record:
    try:
        error_share = worker.prepare(case.name, case.params | {"device": stage.options.device})
    except CaseEnded as ending:
        if not (ending.is_skip and "recipe" in case.params and NEEDS_NEWER_GPU.search(str(ending))):
            raise
        print(f"skipped {ending}")
        return {"skipped": str(ending)}
    if is_sampled:
        worker.time(3)
    worker.ask("finish")
    return {"error_share": error_share}


def check(stage: Stage) -> bool:
    def run(case: Case) -> Record:
        worker = stage.worker("pawl", [str(stage.options.worker)], takes_turns=False)
        return check_case(stage, worker, case, is_sampled=True)

    records = stage.run(by_label(checked_cases(stage.listing)), run)
    shares = {label: record["error_share"] for label, record in records.items() if "error_share" in record}
    if shares:
        worst = max(shares, key=shares.__getitem__)
        print(f"The largest error is {shares[worst]:.0%} of its bound, in {worst}")
    return bool(shares)


def sanitize(stage: Stage, tool: str) -> bool:
    """The sanitizer gives its verdict when the worker ends, so each batch has a worker of its own."""

    def run(batch: list[Case]) -> Record:
        sanitizer = shutil.which("compute-sanitizer")
        if sanitizer is None:
            raise CaseEnded("compute-sanitizer is not on the PATH; it comes with the CUDA Toolkit")
        options = ["--tool", tool, *SANITIZER_OPTIONS[tool], "--error-exitcode", "1", "--print-limit", "3"]
        command = [sanitizer, "--quiet", *options, str(stage.options.worker)]
        with Worker(command, stage.environment(takes_turns=False)) as worker:
            # The sanitizer runs one kernel at a time, so the one that holds a stream would never be released.
            records = [check_case(stage, worker, case, is_sampled=False) for case in batch]
            if worker.quit() != 0:
                raise CaseEnded(f"{tool} found the faults that it has printed")
        return {"cases": sum("skipped" not in record for record in records)}

    cases = [case for case in checked_cases(stage.listing) if "compile_mode" not in case.params]
    batches = [cases[start : start + CASES_IN_BATCH] for start in range(0, len(cases), CASES_IN_BATCH)]
    records = stage.run({f"{batch[0].label} to {batch[-1].label}": batch for batch in batches}, run)
    print(f"{sum(record['cases'] for record in records.values())} cases are clean")
    return True
