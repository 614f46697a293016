"""Runs to record, and the audit of a store against what pawl has acknowledged."""

import hashlib
import json
import subprocess
from pathlib import Path
from typing import Any

from fault_lab import Pawl, require

MIGRATIONS = sorted((Path(__file__).resolve().parents[2] / "regress/store/migrations").glob("*.sql"))
PROJECT, HARDWARE = "faults", "bench"
CASES = 1000

# Run N as the first schema held it. Its values are those of `results_of`.
FIRST_SCHEMA_RUN = """
INSERT INTO pawl.runs VALUES (DEFAULT, '{digest}', 1, 1, 'run-{number}', '{commit}', 'main', now(), now(),
                              NULL, false, false, NULL, NULL, '{{}}', '{{}}', '[]', '[]', '[]', '{{}}');
INSERT INTO pawl.results
  SELECT (SELECT max(id) FROM pawl.runs), id - 1, id, 'ok', '', '', '[]' FROM pawl.cases;
INSERT INTO pawl.measurements
  SELECT {number} + id, (SELECT max(id) FROM pawl.runs), id - 1, id, true, NULL, 'ns', NULL, NULL,
         ARRAY[{number}, id] FROM pawl.cases;
"""


def commit_of(number: int) -> str:
    return hashlib.sha1(str(number).encode()).hexdigest()


def results_of(number: int) -> list[dict[str, Any]]:
    return [
        {
            "name": f"case_{case}",
            "status": "ok",
            "metrics": {"time": {"unit": "ns", "value": number + case, "samples": [number, case]}},
        }
        for case in range(1, CASES + 1)
    ]


def digest(*names: str | bytes) -> bytes:
    """As regress/store/queries/identity.cpp has it, where it may never change."""
    encoded = (name.encode() if isinstance(name, str) else name for name in names)
    return hashlib.sha256(b"".join(b"%d:%b" % (len(name), name) for name in encoded)).digest()[:16]


class Session:
    """One psql that stays connected, so that a question takes well under a millisecond."""

    def __init__(self, pawl: Pawl, url: str) -> None:
        self.process = subprocess.Popen(
            ["psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "-v", "ON_ERROR_STOP=1", url],
            env=pawl.environment | {"PGOPTIONS": "-c client_min_messages=error"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def __call__(self, sql: str) -> list[str]:
        assert self.process.stdin
        assert self.process.stdout
        print(f"{sql};\n\\echo <end>", file=self.process.stdin, flush=True)
        rows: list[str] = []
        while (line := self.process.stdout.readline()) != "<end>\n":
            require(line != "", f"psql ended: {rows}")
            rows.append(line.rstrip("\n"))
        return rows

    def writer(self) -> int | None:
        """The server's process whose open transaction has written something."""
        rows = self("SELECT pid FROM pg_stat_activity WHERE backend_xid IS NOT NULL")
        return int(rows[0]) if rows else None

    def schema_version(self) -> int:
        return int(self("SELECT version FROM pawl.schema_version")[0])


class Ledger:
    """Numbers the runs, and knows which of them the store must hold."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.issued = 0
        self.promised: set[int] = set()

    def new_run(self) -> int:
        self.issued += 1
        run = {
            "id": f"run-{self.issued}",
            "project": PROJECT,
            "commit": commit_of(self.issued),
            "branch": "main",
            "hardware": {"name": HARDWARE},
        }
        document = {"pawl": 1, "run": run, "results": results_of(self.issued)}
        self.file(self.issued).write_text(json.dumps(document))
        return self.issued

    def file(self, number: int) -> Path:
        return self.folder / f"run-{number}.json"

    def record(self, pawl: Pawl, number: int) -> None:
        pawl("record", self.file(number))
        self.promised.add(number)

    def audit(self, session: Session) -> set[int]:
        """The stored runs. Each is whole and there once; and having been seen, must stay."""
        stored = set()
        triangle = CASES * (CASES + 1) // 2
        for row in session(
            "SELECT run, count(*), count(DISTINCT name), sum(value), sum(samples[1] + samples[2])"
            " FROM pawl.flat GROUP BY run"
        ):
            number = int(row.split("|")[0].removeprefix("run-"))
            total = number * CASES + triangle
            require(row == f"run-{number}|{CASES}|{CASES}|{total}|{total}", f"a run is not whole: {row}")
            stored.add(number)
        headers = session("SELECT name FROM pawl.runs")
        require(len(headers) == len(stored), f"the runs are {headers}, but only {stored} have results")
        require(self.promised <= stored, f"acknowledged runs are lost: {self.promised - stored}")
        self.promised = stored.copy()
        return stored

    def read_back(self, pawl: Pawl, number: int) -> None:
        exported = json.loads(pawl("export", commit_of(number), "--project", PROJECT).stdout)
        found, given = (
            [(case["name"], *map(case["metrics"]["time"].get, ("value", "samples"))) for case in results]
            for results in (exported["results"], results_of(number))
        )
        require(found == given, f"run {number} does not come back as it went in")

    def begin_old_store(self, session: Session, version: int) -> None:
        """Replaces the store by one of an older schema, with three runs in it."""
        session("BEGIN; DROP SCHEMA IF EXISTS pawl CASCADE")
        session(MIGRATIONS[0].read_text())
        session(f"INSERT INTO pawl.projects VALUES (DEFAULT, '{digest(PROJECT).hex()}', '{PROJECT}')")
        of_hardware = digest(PROJECT, HARDWARE).hex()
        session(f"INSERT INTO pawl.hardware VALUES (DEFAULT, '{of_hardware}', 1, '{HARDWARE}')")
        cases, series = [], []
        for case in range(1, CASES + 1):
            of_case = digest(PROJECT, f"case_{case}", "1")
            cases.append(f"(DEFAULT, '{of_case.hex()}', 1, 'case_{case}', '{{}}', 1, 'case_{case}')")
            series.append(f"(DEFAULT, '{digest(of_case, HARDWARE, 'time').hex()}', {case}, 1, 'time')")
        session(f"INSERT INTO pawl.cases VALUES {', '.join(cases)}")
        session(f"INSERT INTO pawl.series VALUES {', '.join(series)}")
        self.promised = {self.new_run() for _ in range(3)}
        for number in sorted(self.promised):
            of_run = digest(PROJECT, f"run-{number}").hex()
            session(FIRST_SCHEMA_RUN.format(number=number, digest=of_run, commit=commit_of(number)))
        for migration in MIGRATIONS[1:version]:
            session(migration.read_text())
        session(f"UPDATE pawl.schema_version SET version = {version}; COMMIT")
