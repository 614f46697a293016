"""pawl's times beside the times that PyTorch's profiler, which is CUPTI, gives the same kernels."""

import statistics

from trials import Record, print_row

from gpu_check.cases import Case, by_label, grid_points
from gpu_check.stage import Stage, python_worker

LEAST_JUDGED_NS = 20e3
TOLERANCE = 0.02


def compare(stage: Stage) -> bool:
    def run(benchmarks: str) -> Record:
        worker = stage.worker("profiled", python_worker(benchmarks))
        listed = worker.ask("list")["benchmarks"]
        cases = by_label(
            Case(each["name"], params) for each in listed for params in grid_points(each, "short")
        )
        times = {}
        for label, case in cases.items():
            worker.ask("prepare", name=case.name, params=case.params | {"device": stage.options.device})
            own = statistics.median(worker.time(10) for _ in range(11))
            times[label] = [own, worker.ask("finish")["metrics"]["profiled_time"]["value"]]
        return times

    met = True
    print_row("case", "pawl, µs", "profiler, µs", "difference")
    for times in stage.run({"all": "profiled.py"}, run).values():
        for label, (own, profiled) in times.items():
            agrees = profiled < LEAST_JUDGED_NS or abs(own / profiled - 1) <= TOLERANCE
            difference = f"{own / profiled - 1:+.1%}" + ("" if agrees else ": missed")
            print_row(label, f"{own / 1e3:.2f}", f"{profiled / 1e3:.2f}", difference)
            met &= agrees
    return met
