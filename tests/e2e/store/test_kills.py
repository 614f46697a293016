"""A short version of tests/stress/faults.py."""

import contextlib

import pytest
from fault_lab import Fault, Pawl, enter_namespaces, mount
from fault_scenarios import SCENARIOS, crowd, kills
from fault_store import MIGRATIONS, Ledger, Session
from fault_support import confined

MOST_ROUNDS = 20


def keep_in_memory(folder):
    """Where that is allowed, as a new cluster takes seconds to reach a disk."""
    with contextlib.suppress(OSError):
        enter_namespaces()
        mount(folder)


@pytest.mark.parametrize("name", SCENARIOS)
@confined
def test_after_a_kill_runs_are_whole_or_absent_and_the_next_command_works(name, tmp_path):
    keep_in_memory(tmp_path)
    victims = SCENARIOS[name].victims
    kinds = len(victims) * (len(MIGRATIONS) - 1 if name == "migration" else 1)
    not_hit_at_work = set(range(kinds))
    # A kill's number decides its victim and its schema; each is tried until a kill lands inside the work.
    numbers = (number for number in range(MOST_ROUNDS * kinds) if number % kinds in not_hit_at_work)
    for kill in kills(name, tmp_path, 1, numbers):
        if kill.is_inside:
            not_hit_at_work.remove(kill.number % kinds)
    assert not not_hit_at_work


@pytest.mark.parametrize("is_external", [False, True], ids=["private", "external"])
@confined
def test_sixteen_processes_record_into_a_store_that_does_not_exist(tmp_path, is_external):
    keep_in_memory(tmp_path)
    crowd(tmp_path, is_external)


@confined
def test_the_audit_notices_a_part_of_a_run_and_a_lost_one(tmp_path):
    keep_in_memory(tmp_path)
    pawl, ledger = Pawl(tmp_path), Ledger(tmp_path)
    with Session(pawl, pawl("db", "start").stdout.strip()) as session:
        ledger.begin_old_store(session, 1)
        assert ledger.audit(session) == {1, 2, 3}
        for damage, complaint in (
            ("DELETE FROM pawl.measurements WHERE run_id = 2 AND position = 7", "not whole"),
            ("DELETE FROM pawl.results WHERE run_id = 2", "have results"),
            ("DELETE FROM pawl.runs WHERE id = 2", "are lost"),
        ):
            session(damage)
            with pytest.raises(Fault, match=complaint):
                ledger.audit(session)
    pawl("db", "stop")
