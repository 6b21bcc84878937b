"""Random PostgreSQL scripts whose locks are taken in stored code. The bodies are drawn afresh for each script too."""

import random

from tests.generators.postgres import ANY_LEVEL, CHOICES, LOCKS, READS, STOCK, UPSERTS, WIDE, WRITES, Theme, script_on

OWN_CHOICES = CHOICES | {
    "function": ("first", "second", "second"),
    "fetch": ("", "", "2 ", "ALL "),
    "switch": ("DISABLE", "DISABLE", "ENABLE"),
}
TOTALS = ("CREATE TABLE totals (id int PRIMARY KEY, n int NOT NULL)", "INSERT INTO totals VALUES (0, 0), (1, 0)")
PARTITIONED_STOCK = (
    f"{STOCK[0]} PARTITION BY RANGE (id)",
    "CREATE TABLE low PARTITION OF stock FOR VALUES FROM (0) TO (3)",
    "CREATE TABLE high PARTITION OF stock FOR VALUES FROM (3) TO (9)",
    STOCK[1],
)
CONDITIONS = ("others", "others", "lock_not_available", "unique_violation OR check_violation", "transaction_rollback")
IN_FUNCTIONS = (
    "UPDATE stock SET units = units + {n} WHERE id = k RETURNING units INTO r",
    "UPDATE stock SET units = units - {n} WHERE id = {id}",
    "UPDATE stock SET units = r + 1 WHERE id = {id}",
    "SELECT units INTO r FROM stock WHERE id = k",
    "SELECT units INTO r FROM stock WHERE id = k FOR {row_mode}{policy}",
    "SELECT id INTO k FROM stock WHERE units > {n} ORDER BY id FOR {row_mode}{claim}",
    "SELECT units INTO STRICT r FROM stock WHERE id = {id} FOR {row_mode}",
    "PERFORM FROM stock WHERE id >= k ORDER BY id FOR {row_mode}{policy}",
    "PERFORM pg_advisory_xact_lock{shared}({few})",
    "DELETE FROM stock WHERE id = {id}",
    "INSERT INTO stock VALUES ({new}, {n})",
    "INSERT INTO stock VALUES (k, 1) ON CONFLICT (id) DO UPDATE SET units = stock.units + 1",
    "EXECUTE 'UPDATE stock SET units = units + $2 WHERE id = $1' USING k, {n}",
    "LOCK stock IN {table_mode} MODE{nowait}",
    "r := (SELECT sum(units) FROM stock)",
    "r := steady() - fresh()",
    "RAISE NOTICE '% % %', k, r, found",
)
IN_TRIGGERS = (
    "UPDATE totals SET n = n + 1 WHERE id = k % 2",
    "UPDATE totals SET n = n + 1 WHERE id = k % 2",
    "UPDATE totals SET n = (SELECT count(*) FROM stock) WHERE id = 0",
    "PERFORM FROM totals WHERE id = k % 2 FOR {row_mode}{policy}",
    "INSERT INTO totals VALUES (k + 1, 1) ON CONFLICT (id) DO UPDATE SET n = totals.n + 1",
    "PERFORM FROM stock WHERE id = {id} FOR {row_mode}{policy}",
    "IF pg_trigger_depth() = 1 THEN UPDATE stock SET units = units + 1 WHERE id = {id}; END IF",
    "NEW.units := NEW.units + 1",
    "IF k = {id} THEN RETURN NULL; END IF",
    "IF (SELECT sum(units) FROM stock) < 50 THEN RAISE check_violation; END IF",
    "RAISE NOTICE '% % % %', TG_NAME, TG_OP, OLD, NEW",
    "RAISE NOTICE '% % % %', TG_NAME, TG_OP, OLD, NEW",
)
READERS = (
    "CREATE FUNCTION steady() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT sum(units) FROM stock'",
    "CREATE FUNCTION fresh() RETURNS bigint LANGUAGE sql AS 'SELECT sum(units) FROM stock'",
)


def _steps(chance, simple, depth=0):
    def step():
        form = chance.random() if depth < 2 else 1
        if form < 0.2:
            handler = chance.choice(("RAISE NOTICE 'caught %', SQLSTATE;",) * 2 + (_steps(chance, simple, 2), "RAISE;"))
            body = _steps(chance, simple, depth + 1)
            return f"BEGIN {body} EXCEPTION WHEN {chance.choice(CONDITIONS)} THEN {handler} END"
        if form < 0.3:
            return (
                f"IF {chance.choice(('found', 'NOT found', 'k = 1'))} THEN {_steps(chance, simple, depth + 1)} END IF"
            )
        if form < 0.37:
            query = "SELECT id FROM stock WHERE id > 1 ORDER BY id" + chance.choice(("", " FOR {row_mode}{policy}"))
            return f"FOR k IN {query} LOOP {_steps(chance, simple, 2)} END LOOP"
        return chance.choice(simple)

    return " ".join(f"{step()};" for _ in range(chance.randint(1, 3 - min(depth, 1))))


def _function(name, body):
    block = f"DECLARE r int := 0; BEGIN {body} RETURN r; END"
    return f"CREATE FUNCTION {name}(k int) RETURNS int LANGUAGE plpgsql AS $$ {block} $$"


def functions(chance):
    first, second = _steps(chance, IN_FUNCTIONS), _steps(chance, (*IN_FUNCTIONS, "r := first({id})"))
    calls = (
        *["SELECT {function}({id})"] * 6,
        "SELECT {function}({id}), steady(), fresh()",
        "SELECT id, units, {function}(id) FROM stock WHERE id = {id}",
        "UPDATE stock SET units = coalesce({function}({id}), 0) WHERE id = {id}",
        "UPDATE stock SET units = units + 1 WHERE id = {id} RETURNING steady(), fresh()",
    )
    setup = (*STOCK, *READERS, _function("first", first), _function("second", second))
    return Theme(setup, (*calls, *WRITES[:2], *LOCKS[:1]), ANY_LEVEL)


def procedures(chance):
    simple = (*IN_FUNCTIONS, *["COMMIT"] * 5, "ROLLBACK", "ROLLBACK")
    body = f"{_steps(chance, simple)} {_steps(chance, simple)}"
    procedure = f"CREATE PROCEDURE job(k int, INOUT r int) LANGUAGE plpgsql AS $$ BEGIN {body} END $$"
    calls = ("CALL job({id}, 0)",) * 20 + ("DO $$ DECLARE r int := 1; BEGIN CALL job({id}, r); COMMIT; END $$",) * 5
    return Theme((*STOCK, *READERS, procedure), (*WRITES, *LOCKS, calls[0]), outside=calls)


def _trigger(chance, name):
    operations = chance.sample(("INSERT", "UPDATE", "UPDATE", "DELETE"), chance.randint(1, 2))
    events, body = " OR ".join(sorted(set(operations))), _steps(chance, IN_TRIGGERS, 1)
    when = " WHEN (NEW.units > 12)" if "DELETE" not in events and chance.random() < 0.3 else ""
    listed = events.replace("UPDATE", chance.choice(("UPDATE", "UPDATE", "UPDATE OF units", "UPDATE OF id")))
    form = chance.choice(("BEFORE",) * 4 + ("AFTER",) * 2 + ("constraint", "statement", "tables"))
    if form == "constraint":
        head = f"CONSTRAINT TRIGGER {name} AFTER {listed} ON stock{{deferral}} FOR EACH ROW{when}"
    elif form == "statement":
        head = f"TRIGGER {name} {chance.choice(('BEFORE', 'AFTER'))} {listed} ON stock"
    elif form == "tables":
        side = "OLD" if operations[0] == "DELETE" else "NEW"
        head = f"TRIGGER {name} AFTER {operations[0]} ON stock REFERENCING {side} TABLE changed"
        body = f"SELECT count(*) INTO k FROM changed; RAISE NOTICE 'changed %', k; {body}"
    else:
        head = f"TRIGGER {name} {form} {listed} ON stock FOR EACH ROW{when}"
    return _trigger_function(name, body), f"CREATE {head} EXECUTE FUNCTION {name}()"


def _trigger_function(name, body):
    start = "DECLARE k int := coalesce(NEW.id, OLD.id, 0);"
    result = "IF TG_OP = 'DELETE' THEN RETURN OLD; END IF; RETURN NEW;"
    return f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ {start} BEGIN {body} {result} END $$"


def triggers(chance):
    made = [part for name in ("one", "two", "three")[: chance.randint(1, 3)] for part in _trigger(chance, name)]
    child = (
        "CREATE TABLE lines (id int PRIMARY KEY, item int REFERENCES stock ON DELETE CASCADE ON UPDATE CASCADE)",
        "INSERT INTO lines VALUES (1, 1), (2, 2)",
    )
    others = (
        "INSERT INTO lines VALUES ({new}, {id})",
        "UPDATE totals SET n = n + 10 WHERE id = {few} - 1",
        "UPDATE stock SET id = id, units = {n} WHERE id = {id}",
        "ALTER TABLE stock {switch} TRIGGER one",
    )
    return Theme(
        (*chance.choice((STOCK, STOCK, PARTITIONED_STOCK)), *TOTALS, *child, *made),
        (*WRITES, *WRITES, *WIDE[:3], *UPSERTS, *LOCKS[:1], *others),
        ANY_LEVEL,
        inside=("SET CONSTRAINTS ALL {when}",),
        tables=("stock", "totals"),
    )


def views(chance):
    """A write through a view with an INSTEAD OF trigger locks only what the trigger does."""
    write = (
        "IF TG_OP = 'INSERT' THEN INSERT INTO stock VALUES (NEW.*); ELSIF TG_OP = 'DELETE' THEN DELETE FROM stock "
        "WHERE id = k; ELSE UPDATE stock SET id = NEW.id, units = NEW.units WHERE id = OLD.id; END IF; "
        "IF NOT found THEN RETURN NULL; END IF;"
    )
    events = " OR ".join(chance.sample(("INSERT", "UPDATE", "DELETE"), chance.randint(2, 3)))
    setup = (
        "CREATE VIEW shelf AS SELECT id, units FROM stock WHERE units > 5",
        _trigger_function("one", f"{_steps(chance, IN_TRIGGERS, 1)} {write}"),
        _trigger_function("two", "RAISE NOTICE '% %', TG_WHEN, TG_OP;"),
        f"CREATE TRIGGER one INSTEAD OF {events} ON shelf FOR EACH ROW EXECUTE FUNCTION one()",
        f"CREATE TRIGGER two {chance.choice(('BEFORE', 'AFTER'))} UPDATE OR DELETE ON shelf EXECUTE FUNCTION two()",
    )
    through = tuple(statement.replace("stock", "shelf") for statement in (*WRITES, *WIDE[:3], *LOCKS[:1]))
    return Theme((*STOCK, *TOTALS, *setup), (*through, *WRITES[:2]), ANY_LEVEL, tables=("stock", "totals"))


def cursors(chance):
    query = "SELECT * FROM stock WHERE units > {n}" + chance.choice(("", *[" ORDER BY id FOR {row_mode}{policy}"] * 3))
    working = (
        *["FETCH {fetch}FROM c"] * 5,
        "MOVE c",
        "UPDATE stock SET units = units + 1 WHERE CURRENT OF c RETURNING *",
        "DELETE FROM stock WHERE CURRENT OF c RETURNING *",
    )
    begins = tuple(f"{begin}; DECLARE c CURSOR FOR {query}; FETCH c" for begin in ANY_LEVEL)
    return Theme(STOCK, (*WRITES, *READS[:1], *LOCKS[:1]), begins, inside=working)


THEMES = {"functions": functions, "procedures": procedures, "triggers": triggers, "views": views, "cursors": cursors}
WEIGHTS = (3, 1, 4, 1, 1)


def theme_of(seed):
    return random.Random(seed).choices(list(THEMES), WEIGHTS)[0]


def script(seed):
    name = theme_of(seed)
    return script_on(name, THEMES[name](random.Random(f"bodies {seed}")), seed, OWN_CHOICES)
