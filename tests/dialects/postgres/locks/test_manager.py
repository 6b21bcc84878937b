import random

import pytest

from lesson_engine.dialects.postgres.locks.deadlocks import check_deadlock
from lesson_engine.dialects.postgres.locks.manager import Grant, LockManager, Tag
from lesson_engine.dialects.postgres.locks.modes import (
    ACCESS_EXCLUSIVE,
    ACCESS_SHARE,
    SHARE,
    TUPLE_LOCK_MODES,
    LockMode,
    RowMode,
)


def ask(locks, session, table, mode, level=1):
    return locks.request(session, Tag("relation", (table,)), Grant(mode, level, 0, "explicit"))


@pytest.mark.parametrize("family", [LockMode, RowMode])
def test_conflicts_are_symmetric(family):
    assert all(mode in other.conflicts for mode in family for other in mode.conflicts)


def test_tuple_locks_conflict_as_their_row_modes_do():
    for mode, queued in TUPLE_LOCK_MODES.items():
        assert {other for other, theirs in TUPLE_LOCK_MODES.items() if theirs in queued.conflicts} == mode.conflicts


def test_no_row_mode_equals_a_table_mode():
    assert not any(row == table for row in RowMode for table in LockMode)


def test_a_reader_queues_behind_a_waiting_writer_until_that_gives_up():
    locks = LockManager()
    assert ask(locks, "A", 1, ACCESS_SHARE) is None
    writer, reader = ask(locks, "B", 1, ACCESS_EXCLUSIVE), ask(locks, "C", 1, ACCESS_SHARE)
    assert (locks.blockers("B"), locks.blockers("C")) == (["A"], ["B"])
    locks.withdraw(writer)
    assert reader.granted


def test_two_upgrades_are_caught_on_joining_the_queue():
    locks = LockManager()
    for session in "AB":
        ask(locks, session, 1, SHARE)
    assert ask(locks, "A", 1, ACCESS_EXCLUSIVE).rival is None
    assert ask(locks, "B", 1, ACCESS_EXCLUSIVE).rival == "A"


def test_rolling_back_a_savepoint_frees_only_its_locks():
    locks = LockManager()
    ask(locks, "A", 1, SHARE, level=1)
    ask(locks, "A", 2, SHARE, level=2)
    first, second = ask(locks, "B", 1, ACCESS_EXCLUSIVE), ask(locks, "C", 2, ACCESS_EXCLUSIVE)
    locks.release_from("A", 2)
    assert (first.granted, second.granted) == (False, True)


@pytest.mark.parametrize("seed", range(200))
def test_no_conflicting_locks_are_held_and_no_deadlock_survives_the_check(seed):
    rng, locks, sessions = random.Random(seed), LockManager(), "ABCDE"
    for _ in range(30):
        session = rng.choice([name for name in sessions if name not in locks.waiting])
        request = ask(locks, session, rng.randrange(3), rng.choice(list(LockMode)))
        if request and (request.rival or check_deadlock(locks, session).cycle):
            locks.withdraw(request)
            locks.release_from(session, 1)
        for holders in locks.holders.values():
            held = [(name, grant.mode) for name, grants in holders.items() for grant in grants]
            assert not any(one != other and mode in theirs.conflicts for one, mode in held for other, theirs in held)
    for _ in sessions:
        for session in [name for name in sessions if name not in locks.waiting]:
            locks.release_from(session, 1)
    assert not locks.waiting
