"""Kills `pawl record` or its server at seeded moments, and checks the store after each kill.

A scenario runs through `fault_lab.in_own_process`, as it kills among that process's descendants.
"""

import contextlib
import random
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fault_lab import PATIENCE, Pawl, descendants, kill_all, require, require_no_process, send, wait_for
from fault_store import MIGRATIONS, Ledger, Session

# A command may end before its moment comes, and another moment is then drawn.
MOST_DRAWS = 30
# On a small store a migration is over in milliseconds, before a kill can be aimed at it. The table
# tells afterwards which command's changes were committed.
SLOW_SCHEMA_CHANGES = """
DROP EVENT TRIGGER IF EXISTS dawdle;
DROP TABLE IF EXISTS public.changes;
CREATE TABLE public.changes (begun timestamptz);
CREATE OR REPLACE FUNCTION public.dawdle() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
  IF current_setting('application_name') <> 'psql' THEN
    INSERT INTO public.changes VALUES (now());
    PERFORM pg_sleep(0.01);
  END IF;
END $$;
CREATE EVENT TRIGGER dawdle ON ddl_command_end EXECUTE FUNCTION public.dawdle()"""


@dataclass
class Kill:
    scenario: str
    number: int
    victim: str
    phase: str  # What was going on, as seen from outside pawl.
    is_inside: bool  # Work had begun, and the kill left it unfinished.


class Scenario:
    """One command after another on one store. A subclass says what is killed, and when."""

    victims: tuple[str, ...]

    def __init__(self, folder: Path) -> None:
        self.pawl = self.host = Pawl(folder)
        self.ledger = Ledger(folder)
        # By workload, of an undisturbed command: to each sign of work, and to its end.
        self.durations: dict[int, list[float]] = {}

    def attempt(self, number: int, chance: random.Random | None) -> tuple[str, bool] | None:
        """The phase, and whether it was inside; None without a kill. With no `chance` it only measures."""
        raise NotImplementedError

    def victim(self, number: int) -> str:
        return self.victims[number % len(self.victims)]

    def workload(self, number: int) -> int:
        """Commands with the same one take about the same time."""
        return 0

    def connect(self) -> Session:
        return Session(self.pawl, self.host("db", "start").stdout.strip())

    def wait_for_moment(
        self,
        number: int,
        process: "subprocess.Popen[str]",
        signs: list[Callable[[], object]],
        chance: random.Random | None,
    ) -> bool:
        """Draws one of the stretches between the signs, and a moment in it, so that short ones get their
        share of kills. False if the command has ended."""

        def reach(sign: Callable[[], object]) -> float:
            start = time.monotonic()
            wait_for(lambda: process.poll() is not None or sign(), "the command hangs")
            return time.monotonic() - start

        if chance is None:
            self.durations[self.workload(number)] = [reach(sign) for sign in [*signs, lambda: False]]
            return False
        # Before the first sign and after the last, there is little to break.
        (stretch,) = chance.choices(range(len(signs) + 1), [1, *[6] * (len(signs) - 1), 1])
        for sign in signs[:stretch]:
            reach(sign)
        time.sleep(chance.uniform(0, self.durations[self.workload(number)][stretch]))
        return process.poll() is None

    def settle(self, process: "subprocess.Popen[str]", run: int, allowed: tuple[int, ...]) -> None:
        said = process.communicate(timeout=PATIENCE)[1]
        require(process.returncode in (0, *allowed), f"record exited with {process.returncode}: {said}")
        require(process.returncode != 3 or said.startswith("error: cannot "), f"the error is unclear: {said}")
        if process.returncode == 0 or "recorded 1 run" in said:
            self.ledger.promised.add(run)

    def carry_on(self, run: int) -> bool:
        """Whether `run` had been stored. The next command works, and so does repeating the killed one."""
        self.ledger.record(self.pawl, self.ledger.new_run())
        with self.connect() as session:
            was_stored = run in self.ledger.audit(session)
            self.ledger.record(self.pawl, run)
            self.ledger.audit(session)
        self.ledger.read_back(self.pawl, run)
        self.ledger.read_back(self.pawl, min(self.ledger.promised))
        return was_stored


class Record(Scenario):
    """On a private server that is already up."""

    victims: tuple[str, ...] = ("pawl", "everything")

    def attempt(self, number: int, chance: random.Random | None) -> tuple[str, bool] | None:
        with self.connect() as session:
            self.prepare(session, number)
            run = self.ledger.new_run()
            process = self.pawl.start("record", self.ledger.file(run))
            is_live = self.wait_for_moment(number, process, self.signs(session), chance)
            writer = session.writer()
            is_killed = is_live and self.kill(self.victim(number), process, writer)
        self.settle(process, run, (-signal.SIGKILL, 3) if is_killed else ())
        is_undone = self.is_undone(run)
        if not is_killed:
            return None
        if writer is not None and is_undone:
            return "in the transaction", True
        return "before the transaction" if is_undone else "after the commit", False

    def prepare(self, session: Session, number: int) -> None:
        if not self.ledger.promised:
            self.ledger.record(self.pawl, self.ledger.new_run())

    def signs(self, session: Session) -> list[Callable[[], object]]:
        return [session.writer, lambda: session.writer() is None]

    def is_undone(self, run: int) -> bool:
        return not self.carry_on(run)

    def kill(self, victim: str, process: "subprocess.Popen[str]", writer: int | None) -> bool:
        if victim == "pawl":
            process.kill()
        elif victim == "everything":
            # Listing the processes takes longer than some transactions.
            send([process.pid, *filter(None, [writer])], signal.SIGSTOP)
            kill_all()
        elif victim == "postmaster":
            pid = int((self.host.store / "server/data/postmaster.pid").read_text().split()[0])
            send({pid} & descendants().keys(), signal.SIGKILL)
        elif writer is None:
            return False
        elif victim == "backend":
            send([writer], signal.SIGKILL)
        else:
            send([writer], signal.SIGSTOP)
            kill_all(spared=[pid for pid, name in descendants().items() if name != "postgres"])
        return True


class ExternalRecord(Record):
    victims = ("pawl",)

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.pawl = Pawl(folder / "client", PAWL_DATABASE_URL=self.host("db", "start").stdout.strip())


class Server(Record):
    victims = ("whole server", "backend", "postmaster")
    is_stopped_next = True

    def is_undone(self, run: int) -> bool:
        # By turns, the server is stopped and used while it may still be recovering.
        self.is_stopped_next = not self.is_stopped_next
        if self.is_stopped_next:
            self.host("db", "stop")
        return super().is_undone(run)


class Migration(Record):
    """From each older schema in turn."""

    def version(self, number: int) -> int:
        return 1 + number // len(self.victims) % (len(MIGRATIONS) - 1)

    def workload(self, number: int) -> int:
        return self.version(number)

    def prepare(self, session: Session, number: int) -> None:
        self.ledger.begin_old_store(session, self.version(number))
        session(SLOW_SCHEMA_CHANGES)

    def is_undone(self, run: int) -> bool:
        ended = time.time()
        self.carry_on(run)
        with self.connect() as session:
            require(session.schema_version() == len(MIGRATIONS), "the next command did not migrate")
            is_later = session(f"SELECT DISTINCT begun > to_timestamp({ended}) FROM public.changes")
        require(len(is_later) == 1, "a part of the migration was committed")
        return is_later == ["t"]


class FirstStart(Scenario):
    """The command creates the store, starts the server, makes the tables, records, and stops the server."""

    victims = ("pawl", "everything")

    def attempt(self, number: int, chance: random.Random | None) -> tuple[str, bool] | None:
        self.host("db", "stop")
        shutil.rmtree(self.pawl.store.parent, ignore_errors=True)
        self.ledger.promised.clear()
        server = self.pawl.store / "server"
        signs = {
            "in initdb": (server / "unfinished").exists,
            "starting the server": (server / "data").exists,
            "with the server up": self.is_up,
        }
        run = self.ledger.new_run()
        process = self.pawl.start("record", self.ledger.file(run))
        is_killed = self.wait_for_moment(number, process, [*signs.values(), lambda: not self.is_up()], chance)
        phase = next((name for name, sign in reversed(signs.items()) if sign()), "before initdb")
        if is_killed and self.victim(number) == "pawl":
            process.kill()
        elif is_killed:
            process.send_signal(signal.SIGSTOP)
            kill_all()
        self.settle(process, run, (-signal.SIGKILL,) if is_killed else ())
        # Either the remains end by themselves, or the next command meets them.
        if chance is not None and chance.random() < 0.5:
            require_no_process()
        was_stored = self.carry_on(run)
        require((self.pawl.store.parent / ".gitignore").exists(), "the home does not hide itself from git")
        if not is_killed:
            return None
        return ("after the commit", False) if was_stored else (phase, phase in signs)

    def is_up(self) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return "ready" in (self.pawl.store / "server/data/postmaster.pid").read_text()
        return False


SCENARIOS: dict[str, type[Scenario]] = {
    "record": Record,
    "record-external": ExternalRecord,
    "migration": Migration,
    "first-start": FirstStart,
    "server": Server,
}


def kills(name: str, folder: Path, seed: int, numbers: Iterable[int]) -> Iterator[Kill]:
    """Raises Fault at the first broken promise."""
    scenario = SCENARIOS[name](folder)
    for number in numbers:
        if scenario.workload(number) not in scenario.durations:
            scenario.attempt(number, None)
        chance = random.Random(f"{seed} {name} {number}")
        outcome = next(filter(None, (scenario.attempt(number, chance) for _ in range(MOST_DRAWS))), None)
        if outcome is None:
            raise RuntimeError(f"{MOST_DRAWS} commands in a row ended before their moment")
        yield Kill(name, number, scenario.victim(number), *outcome)
    scenario.host("db", "stop")
    require_no_process()


def crowd(folder: Path, is_external: bool) -> None:
    """16 processes record at once where there is no store yet: each its own run, and one that all share."""
    pawl = host = Pawl(folder)
    if is_external:
        url = host("db", "start").stdout.strip()
        with Session(host, url) as session:
            session("DROP SCHEMA IF EXISTS pawl CASCADE")
        pawl = Pawl(folder / "client", PAWL_DATABASE_URL=url)
    ledger = Ledger(folder)
    shared, *own = (ledger.new_run() for _ in range(17))
    processes = [pawl.start("record", ledger.file(run), ledger.file(shared)) for run in own]
    said = [process.communicate(timeout=5 * PATIENCE)[1] for process in processes]
    require(all(process.returncode == 0 for process in processes), f"not all succeeded: {said}")
    require(sum("recorded 2 runs" in text for text in said) == 1, f"not one stored the shared run: {said}")
    if not is_external:
        require_no_process()
    ledger.promised = {shared, *own}
    with Session(pawl, host("db", "start").stdout.strip()) as session:
        ledger.audit(session)
    host("db", "stop")
    require_no_process()
