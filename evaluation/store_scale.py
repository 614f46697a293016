#!/usr/bin/env python3
"""What `record`, `check` and `nightly` cost with a long history, and with a tenth of it."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from history import PAWL
from long_history import LongHistory, series_of

# Well inside the commits that a nightly reads.
NIGHTLY_REACH = 140
TABLES = ("results", "measurements")

# Seconds, by what was timed and the length of the history.
Timings = defaultdict[tuple[str, int], list[float]]


def require(is_true: bool, complaint: str) -> None:
    if not is_true:
        sys.exit(f"wrong: {complaint}")


def seconds_of(history: LongHistory, *command: str | Path, statuses: tuple[int, ...] = (0,)) -> float:
    start = time.perf_counter()
    history.run(*command, statuses=statuses)
    return time.perf_counter() - start


def remove_trials(history: LongHistory, vacuum: bool = False) -> None:
    last = history.sql("SELECT max(id) FROM pawl.runs WHERE starts_with(name, 'run-')")
    history.sql(
        "".join(f"DELETE FROM pawl.{table} WHERE run_id > {last};" for table in TABLES)
        + f"DELETE FROM pawl.runs WHERE id > {last};"
        + ("VACUUM; CHECKPOINT" if vacuum else "")
    )


def time_record(history: LongHistory, before: str = "") -> float:
    file = history.write_run(f"trial-{uuid.uuid4()}", 0)
    if before:
        history.sql(before)
    return seconds_of(history, PAWL, "record", file)


def time_copy(history: LongHistory, before: str = "") -> float:
    """The newest run's rows once more, from files in PostgreSQL's binary format, with every id in place."""
    run = history.sql("SELECT nextval(pg_get_serial_sequence('pawl.runs', 'id'))")
    commands = []
    for table in TABLES:
        history.sql(f"""
            CREATE TEMPORARY TABLE rows AS SELECT * FROM pawl.{table}
              WHERE run_id = (SELECT id FROM pawl.runs WHERE name = 'run-0');
            UPDATE rows SET run_id = {run};
            \\copy (SELECT * FROM rows ORDER BY position) TO {table}.copy (FORMAT binary)""")
        commands += ["-c", f"\\copy pawl.{table} FROM {table}.copy (FORMAT binary)"]
    if before:
        history.sql(before)
    return seconds_of(history, *history.psql(), "--single-transaction", *commands)


def time_check(history: LongHistory) -> float:
    return seconds_of(history, PAWL, "check", statuses=(1,))


def take_turns(
    histories: list[LongHistory],
    rounds: int,
    trials: dict[str, Callable[[LongHistory], float]],
    timings: Timings,
) -> None:
    """The first round only fills the caches."""
    for is_kept in [False] + [True] * rounds:
        for history in histories:
            for name, trial in trials.items():
                seconds = trial(history)
                if is_kept:
                    timings[name, len(history.commits)].append(seconds)


@contextmanager
def all_running(histories: list[LongHistory]) -> Iterator[None]:
    with ExitStack() as stack:
        for history in histories:
            stack.enter_context(history.running())
            remove_trials(history)
        yield


def report_timings(timings: Timings, long: int, short: int) -> None:
    medians = {key: statistics.median(seconds) for key, seconds in timings.items()}
    for name in dict.fromkeys(name for name, _ in timings):
        cells = [
            f"{1000 * medians[name, commits]:.0f} ms ({1000 * min(timings[name, commits]):.0f} to "
            f"{1000 * max(timings[name, commits]):.0f}) with {commits} commits"
            for commits in (long, short)
        ]
        line = f"{name}: {', '.join(cells)}: {medians[name, long] / medians[name, short]:.2f}x"
        peer = name.replace("record", "COPY")
        if peer != name and (peer, long) in medians:
            line += f"; {medians[name, long] / medians[peer, long]:.2f} times the COPY"
        print(line, flush=True)


def measure_record(histories: list[LongHistory], rounds: int, timings: Timings) -> None:
    trials: dict[str, Callable[[LongHistory], float]] = {
        "record": time_record,
        "COPY": time_copy,
        # Each page that is then touched goes into the log whole, as it does where runs are minutes apart.
        "record after a checkpoint": lambda history: time_record(history, "CHECKPOINT"),
        "COPY after a checkpoint": lambda history: time_copy(history, "CHECKPOINT"),
    }
    with all_running(histories):
        take_turns(histories, rounds, trials, timings)
    take_turns(histories, rounds, {"record, starting the server": time_record}, timings)


def verify_verdict(history: LongHistory) -> None:
    rows = json.loads(history.run(PAWL, "check", "--format", "json", statuses=(1,)))["rows"]
    require(len(rows) == len(history.series), f"check judged {len(rows)} rows")
    for row in rows:
        series = series_of(row)
        planted = "regressed" if series.last_step > 1 else "improved" if series.last_step < 1 else None
        verdicts = (planted,) if planted else ("unchanged", "inconclusive")
        require(row["verdict"] in verdicts, f"check says {row}")
        require(row["evidence"] == ("exact" if series.is_count else "history"), f"check says {row}")
    planted_rows = sum(series.last_step != 1 for series in history.series)
    print(f"check flags the {planted_rows} planted rows of {len(rows)}, and no other", flush=True)


def measure_check(histories: list[LongHistory], rounds: int, timings: Timings) -> None:
    with all_running(histories):
        verify_verdict(histories[0])
        take_turns(histories, rounds, {"check": time_check}, timings)
    take_turns(histories, rounds, {"check, starting the server": time_check}, timings)


def peak_of_server(history: LongHistory) -> float:
    """In MB, of its largest process, with the shared buffers that it has touched."""
    server = (history.data_folder / "postmaster.pid").read_text().split()[0]
    peak = 0
    for child in Path(f"/proc/{server}/task/{server}/children").read_text().split():
        # It may have ended.
        with suppress(OSError, IndexError):
            peak = max(peak, int(Path(f"/proc/{child}/status").read_text().split("VmHWM:")[1].split()[0]))
    return peak * 1024 / 1e6


def verify_report(history: LongHistory, file: Path) -> None:
    (report,) = json.loads(file.read_text())["reports"]
    ages = {commit: age for age, (commit, _) in enumerate(history.commits)}
    moves = [move for alert in report["new"] for move in alert["series"]]
    # Of the newest commit's regressions, only a count is proved by one run.
    planted = {s: s.step_age for s in history.series if s.step > 1 and s.step_age < NIGHTLY_REACH}
    planted |= {s: 0 for s in history.series if s.last_step > 1 and s.is_count}
    for move in moves:
        age = planted.get(series_of(move), -1)
        require(ages[move["good"]] > age >= ages[move["bad"]], f"nightly raises {move}")
    require(len(moves) == len(planted), f"nightly raises {len(moves)} of {len(planted)} planted regressions")
    print(f"nightly raises the {len(planted)} planted regressions, each in its range, and no other")


def measure_nightly(history: LongHistory, rounds: int) -> None:
    """Each round is a first night, which opens every alert."""
    seconds, own, server = [], 0.0, 0.0
    report = history.folder / "nightly.json"
    for _ in range(rounds):
        with all_running([history]), report.open("w") as output:
            history.sql("DELETE FROM pawl.alerts; UPDATE pawl.hardware SET last_reported_run = NULL")
            start = time.perf_counter()
            with subprocess.Popen(
                [PAWL, "nightly", "--format", "json"],
                cwd=history.folder,
                env=history.environment,
                stdout=output,
                stderr=subprocess.DEVNULL,
            ) as process:
                while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
                    server = max(server, peak_of_server(history))
                    time.sleep(0.02)
            seconds.append(time.perf_counter() - start)
            require(ended[1] == 0, f"nightly failed in {history.folder}")
            own = max(own, ended[2].ru_maxrss * 1024 / 1e6)
    verify_report(history, report)
    print(
        f"nightly: {statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f}); "
        f"{own:.0f} MB in pawl, {server:.0f} MB in the server",
        flush=True,
    )


def report_size(history: LongHistory) -> None:
    with all_running([history]):
        count = int(history.sql("SELECT count(*) FROM pawl.measurements"))
        require(count == len(history.series) * len(history.commits), f"{count} measurements are stored")
        sizes = history.sql("""
            SELECT relname, CASE relkind WHEN 'r' THEN pg_table_size(oid) ELSE pg_relation_size(oid) END
            FROM pg_class WHERE relnamespace = 'pawl'::regnamespace AND relkind IN ('r', 'i')
            ORDER BY 2 DESC""")
    shares = {name: int(size) / count for name, size in (line.split("|") for line in sizes.splitlines())}
    parts = ", ".join(f"{name} {share:.0f}" for name, share in shares.items() if share >= 1)
    print(f"{count} measurements, {sum(shares.values()):.0f} bytes each: {parts}", flush=True)


def fill(history: LongHistory) -> None:
    with history.running():
        while history.add_runs():
            pass
        # If pawl knows a run that SQL made as one of its own, that run is in pawl's form.
        file = history.folder / "run.json"
        file.write_text(history.run(PAWL, "export", "HEAD~1", "--format", "json"))
        runs = history.sql("SELECT count(*) FROM pawl.runs")
        history.run(PAWL, "record", file)
        require(history.sql("SELECT count(*) FROM pawl.runs") == runs, "pawl stored a generated run again")


def main() -> None:
    parts = ("record", "check", "nightly", "size")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--series", type=int, default=5000)
    parser.add_argument("--commits", type=int, default=2000, help="at least 1500")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--folder", type=Path, help="keeps the two stores, to resume from (5 GB)")
    options = parser.parse_args()
    if options.commits < 1500:
        parser.error("a tenth of fewer than 1500 commits is less than pawl reads")
    folder = (options.folder or PAWL.parents[1] / "evaluation" / "store-scale").resolve()
    lengths = (options.commits, options.commits // 10)
    histories = [LongHistory(folder / f"{options.series}x{n}", options.series, n) for n in lengths]
    for history in histories:
        fill(history)
    timings: Timings = defaultdict(list)
    if "record" in options.only:
        measure_record(histories, options.rounds, timings)
    if "check" in options.only:
        measure_check(histories, options.rounds, timings)
    report_timings(timings, *lengths)
    if "nightly" in options.only:
        measure_nightly(histories[0], min(options.rounds, 3))
    if "size" in options.only:
        report_size(histories[0])


if __name__ == "__main__":
    main()
