"""What a real server cannot check: events, pictures, copies, pauses and refusals."""

import random
from itertools import permutations

import pytest

from lesson_engine.dialects.innodb.server import Server
from lesson_engine.explore import explore
from lesson_engine.model.events import DeadlockFound, LockReleased, RecordRemoved, SemiConsistentRead, Target
from lesson_engine.model.searchable import Sight
from lesson_engine.model.server import Options
from lesson_engine.script import run_script
from tests.generators import innodb as generator

SLOTS = """
CREATE TABLE slots (id int PRIMARY KEY, grp int, qty int NOT NULL, KEY by_grp (grp));
INSERT INTO slots VALUES (10, 100, 1), (20, 200, 2), (30, 200, 3);
"""


def run(steps, **options):
    transcript = run_script(SLOTS + steps, "mysql", **options)
    assert transcript.refused is None
    return transcript


def events(transcript, kind):
    return [event for event in transcript.timeline if isinstance(event, kind)]


def send(server, name, text):
    with pytest.raises(StopIteration) as stop:
        next(server.session(name).execute(text, 1))
    return stop.value.value


def started(*steps):
    server = Server(Options(record=False))
    send(server, "", SLOTS)
    for name, text in steps:
        send(server, name, text)
    return server


def test_a_blocked_insert_names_the_gap_and_who_locked_it():
    transcript = run(
        "A: BEGIN; SELECT * FROM slots WHERE grp = 150 FOR UPDATE; B: INSERT INTO slots VALUES (5, 120, 0);"
    )
    waiting, timeout = (lock for lock in transcript.steps[2].events if getattr(lock, "cause", "") == "insert")
    assert waiting.target == Target("gap", "slots", "grp=200, id=20", "by_grp")
    assert (waiting.mode, waiting.outcome, timeout.outcome) == ("X,GAP,INSERT_INTENTION", "waiting", "timeout")
    assert [(one.session, one.step, one.mode, one.cause) for one in waiting.holders] == [
        ("A", 2, "X,GAP", "locking clause")
    ]
    assert transcript.steps[2].error.code == "1205"


def test_a_deadlock_starts_with_its_victim_and_gives_the_weights():
    [found] = events(
        run("""
            A: BEGIN; SELECT * FROM slots WHERE id = 10 FOR UPDATE;
            B: BEGIN; UPDATE slots SET qty = 0 WHERE id = 20;
            A: DELETE FROM slots WHERE id = 20;
            B: DELETE FROM slots WHERE id = 10;
        """),
        DeadlockFound,
    )
    assert [(edge.waiter, edge.target.key, edge.blocker) for edge in found.cycle] == [
        ("A", "id=20", "B"),
        ("B", "id=10", "A"),
    ]
    assert (found.session, found.weights) == ("A", (("A", 3), ("B", 4)))


def test_read_committed_reports_what_it_lets_go_and_what_it_passes():
    transcript = run("""
        A: BEGIN; UPDATE slots SET qty = 3 WHERE id = 10;
        B: SET TRANSACTION ISOLATION LEVEL READ COMMITTED; UPDATE slots SET qty = 0 WHERE qty = 3;
    """)
    assert [(one.target.key, one.holder, one.matched) for one in events(transcript, SemiConsistentRead)] == [
        ("id=10", "A", False)
    ]
    assert [one.target.key for one in events(transcript, LockReleased)] == ["id=20"]


def test_the_picture_keeps_marked_records_and_old_versions_until_purge():
    transcript = run(
        "A: BEGIN; SELECT 1 FROM slots; B: UPDATE slots SET grp = 300 WHERE id = 10; A: COMMIT;", states=True
    )
    before, after = (frame.state.tables[0] for frame in transcript.frames[-2:])
    assert before.indexes[1].records[0] == ("grp=100, id=10", True)
    assert [(one.values, one.seen_by) for one in before.versions if one.key == "id=10"] == [
        (("10", "100", "1"), ("A",)),
        (("10", "300", "1"), ("B",)),
    ]
    assert [(one.step, one.target.key) for one in events(transcript, RecordRemoved)] == [(4, "grp=100, id=10")]
    assert (len(after.versions), len(after.indexes[1].records)) == (3, 3)


def test_the_picture_shows_an_implicit_lock():
    locks = started(("A", "BEGIN; INSERT INTO slots VALUES (15, 0, 0)")).inspect().locks
    assert {(lock.target.key, lock.mode) for lock in locks if lock.target.index == "PRIMARY"} == {
        ("id=15", "X,REC_NOT_GAP,IMPLICIT")
    }


def test_a_copy_goes_its_own_way():
    server = started(("A", "BEGIN; DELETE FROM slots WHERE grp = 200; SET @n = 1"))
    twin, before = server.copy(), server.fingerprint(Sight.ORDER)
    assert (twin.fingerprint(Sight.ORDER), twin.inspect()) == (before, server.inspect())
    send(twin, "A", "SET @n = 2; ROLLBACK")
    assert len(send(twin, "B", "SELECT * FROM slots FOR UPDATE NOWAIT")[0].rows) == 3
    assert server.fingerprint(Sight.ORDER) == before != twin.fingerprint(Sight.ORDER)
    assert send(server, "B", "SELECT * FROM slots FOR UPDATE NOWAIT")[0].error.code == "3572"


def test_the_fingerprint_ignores_transaction_ids_but_not_what_a_view_sees():
    write, other = ("A", "UPDATE slots SET qty = 0 WHERE id = 10"), ("B", "UPDATE slots SET qty = 0 WHERE id = 20")
    read = ("B", "BEGIN; SELECT 1 FROM slots")

    def after(*steps):
        return started(("A", "SELECT 1"), ("B", "SELECT 1"), *steps).fingerprint(Sight.ORDER)

    assert after(write, other) == after(other, write)
    assert after(write, read) != after(read, write)


def outcome(steps):
    seen = [(step.session, step.error and step.error.code, step.rows) for step in steps]
    return tuple(sorted(seen, key=lambda step: step[0]))


@pytest.mark.parametrize("seed", range(6))
def test_the_search_finds_the_outcomes_of_brute_force(seed):
    drawing, theme = generator.Drawing(seed), generator.THEMES[("gaps", "secondary")[seed % 2]]
    sessions = {
        name: ["BEGIN", *(drawing.filled(drawing.random.choice(theme.statements)) for _ in range(2)), "COMMIT"]
        for name in "AB"
    }

    def script(order):
        left = {name: iter(steps) for name, steps in sessions.items()}
        return SLOTS + "".join(f"{name}: {next(left[name])};\n" for name in order) + "Check: SELECT * FROM slots;"

    runs = (run_script(script(order), "mysql").steps for order in set(permutations("AAAABBBB")))
    expected = {outcome(steps) for steps in runs if not any(step.error and step.error.code == "1205" for step in steps)}
    found = explore(script("AAAABBBB"), "mysql")
    assert found.complete
    assert {outcome(run_script(one.script, "mysql").steps) for one in found.outcomes} == expected


def test_only_the_finer_search_deadlocks_two_single_statements():
    script = (
        SLOTS + "A: UPDATE slots SET qty = 0 ORDER BY id LIMIT 3; B: SELECT * FROM slots ORDER BY id DESC FOR UPDATE;"
    )
    assert not any(found.deadlock for found in explore(script, "mysql").outcomes)
    assert any(found.deadlock for found in explore(script, "mysql", grain="row").outcomes)


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("SHOW ENGINE INNODB STATUS", "SHOW"),
        ("SET GLOBAL autocommit = 0", "global settings"),
        ("SET sql_mode = 'NO_BACKSLASH_ESCAPES'", "sql_mode"),
        ("SELECT /*+ NO_ICP(slots) */ 1", "optimizer hint NO_ICP"),
        ("SELECT soundex('a')", "SOUNDEX"),
        ("SELECT * FROM slots WHERE id = ?", "placeholder"),
        ("SELECT " + "(" * 5000 + "1" + ")" * 5000, "nests"),
        ("SELECT " + "1 + " * 5000 + "1", "chains"),
    ],
    ids=lambda value: value[:30],
)
def test_what_the_model_lacks_is_refused_by_name(statement, named):
    refused = run_script(f"{SLOTS}A: {statement};", "mysql").refused
    assert named in refused.message
    assert refused.line == 4


@pytest.mark.parametrize("ending", ["", "A: SELECT * FROM slots WHERE id = 20 FOR UPDATE;"])
def test_a_cascade_whose_error_the_server_loses_is_refused(ending):
    script = f"""{SLOTS}
        CREATE TABLE uses (id int PRIMARY KEY, slot int, FOREIGN KEY (slot) REFERENCES slots (id) ON DELETE SET NULL);
        INSERT INTO uses VALUES (1, 10), (2, 20);
        A: BEGIN; INSERT INTO slots (id, qty) VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0), (6, 0), (7, 0), (8, 0);
        A: SELECT * FROM uses WHERE slot = 5 FOR UPDATE;
        B: DELETE FROM slots WHERE id = 20;
        {ending}
    """
    assert "loses that error" in run_script(script, "mysql").refused.message


@pytest.mark.parametrize(("child", "is_lost"), [(1, False), (2, True)])
def test_only_the_wait_for_the_first_child_reports_its_timeout(child, is_lost):
    script = f"""{SLOTS}
        CREATE TABLE uses (id int PRIMARY KEY, slot int, FOREIGN KEY (slot) REFERENCES slots (id) ON DELETE CASCADE);
        INSERT INTO uses VALUES (1, 20), (2, 20);
        A: BEGIN; SELECT * FROM uses WHERE id = {child} FOR UPDATE;
        B: DELETE FROM slots WHERE id = 20;
    """
    transcript = run_script(script, "mysql")
    if is_lost:
        assert "loses that error" in transcript.refused.message
    else:
        assert transcript.steps[-1].error.code == "1205"


@pytest.mark.parametrize("seed", range(7))
def test_a_mangled_statement_gets_an_answer_or_a_refusal(seed):
    chance, theme = random.Random(seed), generator.THEMES[generator.theme_of(seed)]
    drawing = generator.Drawing(seed)
    setup = "".join(f"{drawing.filled(statement)};\n" for statement in theme.setup)
    for _ in range(40):
        words, spare = (
            drawing.filled(chance.choice(theme.statements + theme.setup))
            .replace("(", " ( ")
            .replace(")", " ) ")
            .split()
            for _ in range(2)
        )
        at = chance.randrange(len(words))
        words[at : at + chance.randint(0, 2)] = chance.sample(spare, chance.randint(0, 1))
        transcript = run_script(f"{setup}A: {' '.join(words)};", "mysql")
        assert transcript.refused or all(step.result for step in transcript.steps)
