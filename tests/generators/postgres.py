"""Random scripts of two to four PostgreSQL sessions. A theme is a schema and a table of statements to draw from.

Plans are kept out of the result by construction: tables are tiny, every result of several rows has an ORDER BY, and a
statement that locks several rows reads one table, in a way that the model's plan rule covers.
"""

import random
from dataclasses import dataclass

READ_COMMITTED = ("BEGIN",)
MIXED = ("BEGIN", "BEGIN", "BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ")
ANY_LEVEL = (*MIXED, "BEGIN ISOLATION LEVEL SERIALIZABLE")
SERIALIZABLE = (
    *["BEGIN ISOLATION LEVEL SERIALIZABLE"] * 9,
    "BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY",
    "BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY",
    "BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY DEFERRABLE",
    "BEGIN ISOLATION LEVEL REPEATABLE READ",
)
ACTIONS = ("NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT")
CHOICES = {
    "id": (1, 1, 1, 2, 2, 3, 4),
    "new": (3, 4, 4, 5),
    "n": (1, 2, 3, 5, 10, 20),
    "few": (1, 2),
    "code": ("'a'", "'A'", "'b'", "'c'", "'c'", "NULL"),
    "span": ("'[1,3)'", "'[2,5)'", "'[4,7)'", "'[6,9)'", "'[8,12)'", "'empty'"),
    "row_mode": ("UPDATE", "UPDATE", "NO KEY UPDATE", "SHARE", "KEY SHARE"),
    "policy": ("", "", "", " NOWAIT", " SKIP LOCKED"),
    "table_mode": (
        *("ACCESS SHARE", "ROW SHARE", "ROW EXCLUSIVE", "SHARE UPDATE EXCLUSIVE"),
        *("SHARE", "SHARE ROW EXCLUSIVE", "EXCLUSIVE", "ACCESS EXCLUSIVE"),
    ),
    "nowait": ("", "", "", " NOWAIT"),
    "table": ("stock", "stock", "notes"),
    "xact": ("", "_xact"),
    "shared": ("", "", "_shared"),
    "action": ACTIONS,
    "deferral": ("", "", " DEFERRABLE", " DEFERRABLE INITIALLY DEFERRED"),
    "when": ("IMMEDIATE", "DEFERRED"),
    "local": ("", "LOCAL "),
    "signal": ("cancel", "terminate"),
    "claim": (" SKIP LOCKED", " SKIP LOCKED", "", " NOWAIT"),
}


@dataclass(frozen=True)
class Theme:
    """`inside` and `outside` are drawn only in and out of a transaction block. `watch` is for a session of its own."""

    setup: tuple[str, ...]
    statements: tuple[str, ...]
    begins: tuple[str, ...] = MIXED
    inside: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()
    watch: tuple[str, ...] = ()
    opening: tuple[str, ...] = ()
    closing: tuple[str, ...] = ()
    tables: tuple[str, ...] = ("stock",)


STOCK = (
    "CREATE TABLE stock (id int PRIMARY KEY, units int NOT NULL CHECK (units >= 0))",
    "INSERT INTO stock VALUES (1, 10), (2, 20), (3, 30)",
)
NOTES = ("CREATE TABLE notes (id int, item int)", "INSERT INTO notes VALUES (1, 1)")
READS = (
    "SELECT units FROM stock WHERE id = {id}",
    "SELECT units FROM stock WHERE id = {id}",
    "SELECT sum(units) FROM stock WHERE units > {n}",
    "SELECT * FROM stock WHERE id IN ({id}, {new}) ORDER BY units, id",
)
LOCKS = (
    "SELECT * FROM stock WHERE id = {id} FOR {row_mode}{policy}",
    "SELECT * FROM stock WHERE id = {id} FOR {row_mode}{policy}",
    "SELECT * FROM stock WHERE units >= {n} ORDER BY id FOR {row_mode}{policy}",
)
WRITES = (
    "UPDATE stock SET units = units + {n} WHERE id = {id} RETURNING units",
    "UPDATE stock SET units = units - {n} WHERE id = {id} AND units >= 10",
    "UPDATE stock SET units = {n} WHERE id = {id}",
    "DELETE FROM stock WHERE id = {id}",
    "INSERT INTO stock VALUES ({new}, {n})",
)
WIDE = (
    "UPDATE stock SET units = units + 1 WHERE units < 25",
    "UPDATE stock SET id = {new} WHERE id = {id}",
    "DELETE FROM stock WHERE units = {n}",
    "SELECT * FROM stock ORDER BY units DESC, id LIMIT {few} FOR {row_mode}{policy}",
    "UPDATE stock SET units = (SELECT max(units) FROM stock) + 1 WHERE id = {id} RETURNING units",
    "UPDATE stock s SET units = s.units + o.units FROM stock o WHERE s.id = {id} AND o.id = {id} RETURNING s.units",
    "WITH gone AS (DELETE FROM stock WHERE id = {id} RETURNING *) INSERT INTO stock SELECT {new}, units FROM gone",
)
MERGE = "MERGE INTO stock s USING (VALUES ({id}, {n})) v (id, units) ON s.id = v.id "
UPSERTS = (
    "INSERT INTO stock VALUES ({id}, {n}) ON CONFLICT DO NOTHING",
    "INSERT INTO stock VALUES ({new}, {n}) ON CONFLICT (id) DO UPDATE SET units = stock.units + 1 RETURNING *",
    "INSERT INTO stock VALUES ({id}, {n}) ON CONFLICT (id) DO UPDATE SET units = excluded.units WHERE stock.units > 15",
    "INSERT INTO stock VALUES ({id}, 1), ({new}, 2) ON CONFLICT (id) DO UPDATE SET units = excluded.units",
    MERGE + "WHEN MATCHED THEN UPDATE SET units = s.units + v.units WHEN NOT MATCHED THEN INSERT VALUES (v.id, 0)",
    MERGE + "WHEN MATCHED AND s.units < 15 THEN DELETE WHEN MATCHED THEN UPDATE SET units = v.units",
)
ADVISORY = (
    "SELECT pg_advisory{xact}_lock{shared}({few})",
    "SELECT pg_advisory{xact}_lock{shared}({few})",
    "SELECT pg_try_advisory{xact}_lock{shared}({few})",
    "SELECT pg_advisory_xact_lock({few}, {few})",
    "SELECT pg_advisory_unlock{shared}({few})",
    "SELECT pg_advisory_unlock_all()",
)
WATCH_LOCKS = (
    "SELECT relation::regclass::text, mode, granted FROM pg_locks "
    "WHERE locktype IN ('relation', 'tuple') AND relation = 'stock'::regclass ORDER BY 1, 2, 3",
    "SELECT locktype, mode, granted FROM pg_locks WHERE locktype IN ('transactionid', 'advisory') ORDER BY 1, 2, 3",
    "SELECT state, wait_event_type, wait_event, cardinality(pg_blocking_pids(pid)), backend_xid IS NULL "
    "FROM pg_stat_activity WHERE pid <> pg_backend_pid() ORDER BY 1, 2, 3, 4, 5",
)

THEMES = {
    "rows": Theme(STOCK, READS[:2] + LOCKS * 2 + WRITES + WIDE, watch=WATCH_LOCKS),
    "one hot row": Theme(
        STOCK,
        (
            *["SELECT * FROM stock WHERE id = 1 FOR {row_mode}{nowait}"] * 3,
            *["SELECT * FROM stock WHERE id = 1 FOR KEY SHARE", "SELECT * FROM stock WHERE id = 1 FOR SHARE"] * 2,
            *["UPDATE stock SET units = units + {n} WHERE id = {few} RETURNING units"] * 3,
            "UPDATE stock SET id = {new} WHERE id = 1",
            "DELETE FROM stock WHERE id = 1",
            "SELECT * FROM stock WHERE id = 2 FOR {row_mode}",
        ),
    ),
    "upserts": Theme(
        STOCK,
        LOCKS[:1] + WRITES + UPSERTS * 2,
        ANY_LEVEL,
        # A session reports its counts only once its transaction is over, so they are read at the end.
        closing=("SELECT n_live_tup, n_dead_tup FROM pg_stat_user_tables WHERE relname = 'stock'",),
    ),
    "queue": Theme(
        (
            "CREATE TABLE jobs (id serial PRIMARY KEY, rank int NOT NULL, done boolean NOT NULL DEFAULT false)",
            "INSERT INTO jobs (rank) VALUES (2), (1), (2), (3)",
        ),
        (
            "SELECT id FROM jobs WHERE NOT done ORDER BY rank, id LIMIT {few} FOR {row_mode}{claim}",
            "UPDATE jobs SET done = true WHERE id = "
            "(SELECT id FROM jobs WHERE NOT done ORDER BY id LIMIT 1 FOR UPDATE{claim}) RETURNING id",
            "UPDATE jobs SET done = true WHERE id = (SELECT min(id) FROM jobs WHERE NOT done) RETURNING id",
            "WITH next AS (SELECT id FROM jobs WHERE NOT done ORDER BY rank, id LIMIT 1 FOR UPDATE{claim}) "
            "UPDATE jobs SET done = true FROM next WHERE jobs.id = next.id RETURNING jobs.id",
            "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs ORDER BY id LIMIT 1 FOR UPDATE{claim}) RETURNING id",
            "UPDATE jobs SET rank = {n}, done = false WHERE id = {id}",
            "INSERT INTO jobs (rank) VALUES ({few})",
        ),
        tables=("jobs",),
    ),
    "serializable": Theme(
        STOCK,
        READS * 3 + WRITES * 2 + WIDE[:3] + LOCKS[:1] + UPSERTS[:2],
        SERIALIZABLE,
        watch=(
            "SELECT locktype, relation::regclass::text, page, tuple FROM pg_locks "
            "WHERE mode = 'SIReadLock' ORDER BY 1, 2, 3, 4",
        ),
    ),
    "foreign keys": Theme(
        (
            *STOCK,
            "CREATE TABLE moves (id int PRIMARY KEY, units int, "
            "item int DEFAULT 3 REFERENCES stock ON DELETE {action} ON UPDATE {action}{deferral})",
            "INSERT INTO moves VALUES (1, 0, 1), (2, 0, 2)",
        ),
        (
            *LOCKS[:1],
            *WRITES[2:],
            "DELETE FROM stock WHERE id = {id}",
            "UPDATE stock SET id = {new} WHERE id = {id}",
            "INSERT INTO moves VALUES ({new}, {n}, {id})",
            "INSERT INTO moves VALUES ({new}, {n}, {id})",
            "UPDATE moves SET item = {id} WHERE id = {id}",
            "UPDATE moves SET units = {n} WHERE id = {few}",
            "DELETE FROM moves WHERE id = {id}",
            "SELECT m.id, s.units FROM moves m JOIN stock s ON s.id = m.item WHERE m.id = {few} FOR {row_mode} OF s",
        ),
        ANY_LEVEL,
        inside=("SET CONSTRAINTS ALL {when}",),
        tables=("stock", "moves"),
    ),
    "unique": Theme(
        (
            "CREATE TABLE tags (id int PRIMARY KEY, code text, live boolean NOT NULL, place int UNIQUE{deferral})",
            "CREATE UNIQUE INDEX live_code ON tags (lower(code)) WHERE live",
            "INSERT INTO tags VALUES (1, 'a', true, 1), (2, 'b', true, 2), (3, 'b', false, 3)",
        ),
        (
            "INSERT INTO tags VALUES ({new} + {few}, {code}, true, {n})",
            "INSERT INTO tags VALUES ({new} + {few}, {code}, true, NULL) "
            "ON CONFLICT (lower(code)) WHERE live DO NOTHING",
            "INSERT INTO tags VALUES ({new} + {few}, {code}, true, NULL) "
            "ON CONFLICT (lower(code)) WHERE live DO UPDATE SET place = {n} RETURNING *",
            "UPDATE tags SET code = {code} WHERE id = {id}",
            "UPDATE tags SET live = NOT live WHERE id = {id}",
            "UPDATE tags SET place = {n} WHERE id = {id}",
            "DELETE FROM tags WHERE id = {id}",
            "SELECT id FROM tags WHERE id = {id} FOR KEY SHARE{policy}",
        ),
        inside=("SET CONSTRAINTS ALL {when}",),
        tables=("tags",),
    ),
    "exclusion": Theme(
        (
            "CREATE TABLE stays (id int PRIMARY KEY, nights int4range, EXCLUDE USING gist (nights WITH &&){deferral})",
            "INSERT INTO stays VALUES (1, '[1,3)'), (2, '[10,11)')",
        ),
        (
            "INSERT INTO stays VALUES ({new} + {n}, {span})",
            "INSERT INTO stays VALUES ({new} + {n}, {span})",
            "INSERT INTO stays VALUES ({new} + {n}, {span}) ON CONFLICT DO NOTHING",
            "UPDATE stays SET nights = {span} WHERE id = {few}",
            "DELETE FROM stays WHERE id = {few}",
        ),
        inside=("SET CONSTRAINTS ALL {when}",),
        tables=("stays",),
    ),
    "table locks": Theme(
        STOCK + NOTES,
        ("SELECT count(*) FROM {table}", "INSERT INTO notes VALUES ({n}, 1)", LOCKS[0], WRITES[0], ADVISORY[0]),
        inside=("LOCK {table} IN {table_mode} MODE{nowait}",) * 7,
        watch=WATCH_LOCKS,
    ),
    "ddl": Theme(
        STOCK + NOTES,
        (
            *("SELECT * FROM {table} ORDER BY 1, 2", "INSERT INTO notes (id, item) VALUES ({n}, {id})") * 2,
            *(LOCKS[0], WRITES[0], WRITES[3]) * 2,
            "ALTER TABLE {table} ADD COLUMN IF NOT EXISTS extra int DEFAULT {n}",
            "ALTER TABLE {table} DROP COLUMN IF EXISTS extra",
            "ALTER TABLE notes ALTER item SET NOT NULL",
            "ALTER TABLE notes ALTER id TYPE bigint",
            "ALTER TABLE notes ADD CONSTRAINT known FOREIGN KEY (item) REFERENCES stock NOT VALID",
            "ALTER TABLE notes VALIDATE CONSTRAINT known",
            "ALTER TABLE stock ADD CONSTRAINT cap{n} CHECK (units < 35)",
            "CREATE INDEX IF NOT EXISTS by_item ON notes (item)",
            "DROP INDEX IF EXISTS by_item",
            "TRUNCATE notes",
            "DROP TABLE notes",
            "ANALYZE {table}",
        ),
        outside=("VACUUM {table}", "CREATE INDEX CONCURRENTLY IF NOT EXISTS by_item ON notes (item)"),
        watch=WATCH_LOCKS[:1],
        tables=("stock", "notes"),
    ),
    "advisory": Theme(STOCK, ADVISORY * 2 + WRITES[:1] * 2, READ_COMMITTED, watch=WATCH_LOCKS[1:]),
    "versions": Theme(
        STOCK,
        (*READS[:1], *WRITES * 2, WIDE[1], "SELECT ctid, xmin, * FROM stock ORDER BY id", LOCKS[0]),
        outside=("VACUUM stock",) * 5,
        watch=(
            "SELECT ctid, xmin, xmax = 0 AS free, * FROM stock ORDER BY id",
            "VACUUM stock",
        ),
    ),
    "timers": Theme(
        STOCK,
        (*WRITES[:1] * 4, LOCKS[0], "SELECT pg_advisory_xact_lock({few})"),
        READ_COMMITTED,
        inside=("LOCK stock IN {table_mode} MODE",),
        opening=(
            "SET lock_timeout = {timer}",
            "SET statement_timeout = {timer}",
            "SET deadlock_timeout = {timer}",
            "SET idle_in_transaction_session_timeout = {longer}",
            "SET transaction_timeout = {longer}",
            "RESET ALL",
        ),
        watch=("SELECT pg_sleep(0.2)",),
    ),
    "signals": Theme(
        STOCK,
        (*WRITES[:1] * 4, LOCKS[0], ADVISORY[0]),
        READ_COMMITTED,
        opening=("SET application_name = '{session}'",),
        watch=("SELECT pg_{signal}_backend(pid) FROM pg_stat_activity WHERE application_name = '{session}'",) * 2,
    ),
}
WEIGHTS = dict.fromkeys(THEMES, 4) | {
    "rows": 8,
    "serializable": 8,
    "one hot row": 6,
    "foreign keys": 6,
    "timers": 1,
    "signals": 2,
}
TIMERS = {"A": 200, "B": 400, "C": 600, "D": 800}
"""Milliseconds. A timer that spans several steps ends between two of these, so that real steps have time to run."""


class _Draw(dict):
    """Fills each placeholder of a template afresh."""

    def __init__(self, chance, choices, **fixed):
        super().__init__(fixed)
        self.chance, self.choices = chance, choices

    def __missing__(self, name):
        return self.chance.choice(self.choices[name])


def theme_of(seed):
    return random.Random(seed).choices(list(WEIGHTS), list(WEIGHTS.values()))[0]


def script(seed):
    name = theme_of(seed)
    return script_on(name, THEMES[name], seed)


def script_on(name, theme, seed, choices=CHOICES):
    chance = random.Random(f"steps {seed}")
    sessions = "ABCD"[: chance.choice((2, 2, 3, 3, 3, 4))]

    def fill(template, session="A"):
        return template.format_map(
            _Draw(chance, choices, session=session, timer=TIMERS[session], longer=TIMERS[session] + 350)
        )

    lines = [f"-- {name}", *(f"{fill(statement)};" for statement in theme.setup)]
    if theme.opening:
        lines += [f"{session}: {fill(chance.choice(theme.opening), session)};" for session in sessions]
    pending = {session: _work(theme, chance) for session in sessions}
    while pending:
        session = chance.choices(list(pending), [len(steps) ** 2 for steps in pending.values()])[0]
        lines.append(f"{session}: {fill(pending[session].pop(0))};")
        if not pending[session]:
            del pending[session]
        if theme.watch and chance.random() < 0.1:
            lines.append(f"W: {fill(chance.choice(theme.watch), chance.choice(sessions))};")
    lines += [f"Z: {statement};" for statement in theme.closing]
    lines += [f"Z: SELECT * FROM {table} ORDER BY 1, 2;" for table in theme.tables]
    return "\n".join(lines) + "\n"


def _work(theme, chance):
    """One session's statements: a transaction or two, with some that autocommit around them."""
    steps = []
    for _ in range(chance.choice((1, 1, 2))):
        if chance.random() < (0.5 if theme.outside else 0.2):
            steps.append(chance.choice(theme.statements + theme.outside))
        body = chance.choices(theme.statements + theme.inside, k=chance.randint(1, 4))
        if chance.random() < 0.2:
            start = chance.randrange(len(body))
            body.insert(chance.randint(start + 1, len(body)), chance.choice(("ROLLBACK TO s",) * 2 + ("RELEASE s",)))
            body.insert(start, "SAVEPOINT s")
        begin = chance.choice(theme.begins)
        if steps:
            # pg_safe_snapshot_blocking_pids finds a session's older transaction first, and then names no one.
            begin = begin.removesuffix(" DEFERRABLE")
        steps += [begin, *body, chance.choice(("COMMIT",) * 4 + ("ROLLBACK",))]
    return steps
