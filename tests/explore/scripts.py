"""Seeded random scripts for the search, a family for each kind of state that a reduction could get wrong."""

import random

TABLES = {
    "postgres": """CREATE TABLE t (id serial PRIMARY KEY, n int NOT NULL CHECK (n >= 0));
CREATE TABLE child (id int PRIMARY KEY, t_id int REFERENCES t);
CREATE TABLE late (id int UNIQUE DEFERRABLE INITIALLY DEFERRED, t_id int REFERENCES t DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE bag (n int);
INSERT INTO t (n) VALUES (10), (20);
""",
    "mysql": """CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int NOT NULL, KEY (n));
CREATE TABLE child (id int PRIMARY KEY, t_id int, FOREIGN KEY (t_id) REFERENCES t (id));
CREATE TABLE bag (n int);
INSERT INTO t (n) VALUES (10), (20);
""",
}
MORE_SETUP = {
    ("postgres", "routines"): """CREATE FUNCTION take(k int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE other int := (SELECT n FROM t WHERE id = 3 - k);
BEGIN UPDATE t SET n = n + other WHERE id = k; RETURN other + (SELECT sum(n) FROM t); END $$;
CREATE FUNCTION peek(k int) RETURNS int STABLE LANGUAGE sql AS 'SELECT n FROM t WHERE id = k';
CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN UPDATE t SET n = n + (SELECT count(*) FROM child) WHERE id = NEW.t_id; RETURN NEW; END $$;
CREATE TRIGGER tally AFTER INSERT ON child FOR EACH ROW EXECUTE FUNCTION tally();
""",
    ("postgres", "relations"): """CREATE TABLE p (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF p FOR VALUES FROM (1) TO (2); CREATE TABLE high PARTITION OF p DEFAULT;
INSERT INTO p VALUES (1, 0), (2, 0); CREATE VIEW v AS SELECT * FROM t;
""",
    ("mysql", "routines"): """CREATE PROCEDURE take(k int)
BEGIN DECLARE other int; SELECT n INTO other FROM t WHERE id = 3 - k; UPDATE t SET n = n + other WHERE id = k; END;
CREATE TRIGGER tally AFTER INSERT ON child FOR EACH ROW UPDATE t SET n = n + 1 WHERE id = NEW.t_id;
""",
}
BY_KEY = [
    "SELECT n FROM t WHERE id = {k}",
    "SELECT n FROM t WHERE id = {k} FOR UPDATE",
    "SELECT n FROM t WHERE id = {k} FOR SHARE",
    "UPDATE t SET n = n - 7 WHERE id = {k}",
    "UPDATE t SET n = n * 2 WHERE id = {k}",
    "UPDATE t SET n = (SELECT sum(n) FROM (SELECT n FROM t LIMIT 9) AS seen) WHERE id = {k}",
    "SELECT sum(n) FROM t",
]
ROWS = [
    *BY_KEY,
    "SELECT * FROM t",
    "SELECT id FROM t LIMIT 1 FOR UPDATE SKIP LOCKED",
    "SELECT id FROM t ORDER BY id DESC FOR UPDATE",
    "UPDATE t SET n = n + 1 WHERE n > 10",
    "UPDATE t SET n = n + 1",
    "DELETE FROM t WHERE id = {k}",
    "INSERT INTO t (n) VALUES ({k})",
    "INSERT INTO t VALUES (3, {k})",
    "INSERT INTO child VALUES ({k}, {k})",
    "INSERT INTO bag SELECT count(*) FROM bag",
    "SELECT * FROM bag LIMIT 1",
]
SAVEPOINTS = [f"SAVEPOINT s; {sql}; {end} s" for sql in BY_KEY[1:5] for end in ("ROLLBACK TO", "RELEASE SAVEPOINT")]
READS = ["SELECT n FROM t WHERE id = {k} FOR UPDATE NOWAIT \\gset\nUPDATE t SET n = :n + 1 WHERE id = {j}"]
FAMILIES = {
    "postgres": {
        "keys": BY_KEY,
        "rows": [*ROWS, "INSERT INTO t VALUES (3, {k}) ON CONFLICT (id) DO UPDATE SET n = t.n + 1 RETURNING n", *READS],
        "savepoints": [*BY_KEY[:5], *SAVEPOINTS],
        "tables": [
            *BY_KEY[:5],
            "ALTER TABLE t ADD c{k} int DEFAULT {j}",
            "CREATE INDEX ON t (n)",
            "TRUNCATE t CASCADE",
            "LOCK t IN SHARE MODE",
            "LOCK bag",
            "SELECT * FROM bag",
            "SELECT pg_advisory_xact_lock({k})",
            "SELECT pg_advisory_xact_lock_shared({k})",
        ],
        "advisory": [
            "SELECT id, n FROM t WHERE pg_try_advisory_xact_lock(id) LIMIT 1",
            "UPDATE t SET n = n + 1 WHERE id = (SELECT id FROM t WHERE pg_try_advisory_xact_lock(id) LIMIT 1)",
            "SELECT n, pg_try_advisory_lock({j}), pg_advisory_unlock({j}) FROM t WHERE id = {k}",
            "SELECT pg_advisory_xact_lock({k}), pg_try_advisory_xact_lock_shared({j})",
            "UPDATE t SET n = n * 2 WHERE id = {k} AND pg_try_advisory_xact_lock({j})",
            "UPDATE t SET n = n - 7 WHERE id = {k}",
        ],
        "deferred": [
            "INSERT INTO late VALUES ({k}, {j})",
            "INSERT INTO late VALUES ({k}, 3)",
            "INSERT INTO t VALUES (3, 1)",
            "UPDATE late SET id = {k}",
            "DELETE FROM t WHERE id = {k}",
            "SET CONSTRAINTS ALL IMMEDIATE",
        ],
        "timers": [
            *BY_KEY[1:5],
            "SET lock_timeout = '{k}00ms'; UPDATE t SET n = n + 1 WHERE id = {j}",
            "SET deadlock_timeout = '{k}s'; UPDATE t SET n = n + 1 WHERE id = {j}",
            "SELECT pg_sleep(0.15)",
            "SELECT now()",
        ],
        "routines": [
            *BY_KEY[2:5],
            "SELECT take({k})",
            "UPDATE t SET n = n + peek({j}) WHERE id = {k}",
            "UPDATE t SET n = n + (SELECT n FROM t AS o WHERE o.id = 3 - t.id) WHERE id = {k}",
            "INSERT INTO child VALUES ({k}, {j})",
            "DECLARE c CURSOR FOR SELECT n FROM t FOR UPDATE; FETCH c",
        ],
        "relations": [
            "UPDATE p SET n = n * 2 + {j} WHERE id = {k} RETURNING n",
            "UPDATE p SET id = id + 2 WHERE id = {k}",
            "SELECT * FROM p",
            "UPDATE v SET n = n * 2 WHERE id = {k} RETURNING n",
            "LISTEN news",
            "NOTIFY news, '{k}'",
            "CREATE TEMP TABLE mine AS SELECT * FROM p; SELECT * FROM mine",
            "UPDATE t SET n = {j} WHERE id = {k}; PREPARE TRANSACTION '{k}'",
            "COMMIT PREPARED '{k}'",
        ],
        "ids": [
            *BY_KEY[1:5],
            "SELECT xmin, xmax FROM t WHERE id = {k}",
            "SELECT ctid FROM t WHERE id = {k}",
            "SELECT txid_current()",
            "SELECT count(*) FROM pg_locks",
            "SELECT nextval('t_id_seq') FROM t WHERE id = {k} FOR UPDATE",
        ],
    },
    "mysql": {
        "keys": BY_KEY,
        "rows": [
            *ROWS,
            "INSERT INTO t VALUES (3, {k}) ON DUPLICATE KEY UPDATE n = n + 1",
            "SELECT id FROM t WHERE n = 15 FOR UPDATE",
            *READS,
        ],
        "savepoints": [*BY_KEY[:5], *SAVEPOINTS],
        "tables": [
            *BY_KEY[:5],
            "ALTER TABLE t ADD c{k} int",
            "TRUNCATE bag",
            "SELECT * FROM bag",
            "LOCK TABLES t READ",
        ],
        "timers": [
            *BY_KEY[1:5],
            "SET innodb_lock_wait_timeout = {k}; UPDATE t SET n = n + 1 WHERE id = {j}",
            "SELECT GET_LOCK('k', {k})",
            "SELECT SLEEP(1)",
        ],
        "advisory": [
            "SELECT id, n FROM t WHERE GET_LOCK(id, 0) LIMIT 1",
            "SELECT IS_FREE_LOCK({k}), GET_LOCK({j}, 0)",
            "SELECT GET_LOCK({k}, 0), RELEASE_LOCK({k})",
            "SELECT RELEASE_LOCK({k}), n FROM t WHERE id = {j} FOR UPDATE",
            "UPDATE t SET n = n * 2 + IS_FREE_LOCK({j}) WHERE id = {k}",
        ],
        "purge": [
            "UPDATE t SET n = n * 2 WHERE id = {k}; DELETE FROM t WHERE id = {j}",
            "UPDATE t SET n = n + 1 WHERE id = {k}",
            "DELETE FROM t WHERE id = {k}; INSERT INTO t VALUES ({j}, 5)",
            "INSERT INTO bag VALUES ({k}); UPDATE bag SET n = n * 2",
            "SELECT id FROM t WHERE id <= {k} FOR UPDATE",
            "UPDATE bag SET n = (SELECT max(n) FROM t)",
        ],
        "routines": [*BY_KEY[2:5], "CALL take({k})", "INSERT INTO child VALUES ({k}, {j})"],
    },
}
KINDS = [(dialect, family) for dialect, families in FAMILIES.items() for family in families]
BEGINS = {
    "postgres": ["BEGIN", "BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ", "BEGIN ISOLATION LEVEL SERIALIZABLE"],
    "mysql": [
        "BEGIN",
        "BEGIN",
        *(f"SET TRANSACTION ISOLATION LEVEL {level}; BEGIN" for level in ("READ COMMITTED", "SERIALIZABLE")),
        "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; BEGIN",
    ],
}
CHECKS = ["Check: SELECT * FROM t ORDER BY id;\n", "Check: SELECT sum(n) FROM t;\n", "Check: SELECT * FROM t;\n"]


def random_script(dialect, family, seed, sizes):
    """Each session is a transaction of so many draws or, for a size of 0, one draw with no BEGIN."""
    rng = random.Random(f"{dialect} {family} {seed}")
    begin, lines = rng.choice(BEGINS[dialect]), []
    for name, size in zip("ABCDE", sizes, strict=False):
        pool = FAMILIES[dialect][family]
        draws = [rng.choice(pool).format(k=rng.randint(1, 2), j=rng.randint(1, 2)) for _ in range(size or 1)]
        statements = [begin, *draws, rng.choice(["COMMIT"] * 5 + ["ROLLBACK"])] if size else draws
        lines += [f"{name}: {sql};\n" for sql in statements]
    return TABLES[dialect] + MORE_SETUP.get((dialect, family), "") + "".join(lines) + rng.choice(CHECKS)
