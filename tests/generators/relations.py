"""Random scripts over views, partitions, inheritance, temporary tables and two-phase commit.

They keep plans out of the result as `postgres` does, whose way of making sessions they share.
"""

import random

from tests.generators import postgres
from tests.generators.postgres import ANY_LEVEL, SERIALIZABLE, Theme

CHOICES = postgres.CHOICES | {
    "zone": (1, 1, 2, 2, 3, 5, 9),
    "part": ("north", "north", "south", "rest"),
    "any": ("sales", "sales", "sales", "north", "south"),
    "compare": ("=", "=", "=", "<", "<=", ">", ">=", "<>"),
    "view": ("low", "low", "lower", "named"),
    "option": ("", "", " WITH LOCAL CHECK OPTION", " WITH CASCADED CHECK OPTION"),
    "kin": ("animals", "animals", "animals", "ONLY animals", "cats", "dogs"),
    "concurrently": ("", " CONCURRENTLY"),
    "gid": ("'g1'", "'g2'"),
    "finish": ("COMMIT", "COMMIT", "ROLLBACK"),
    "on_commit": ("", " ON COMMIT DROP", " ON COMMIT DELETE ROWS"),
}
LOCKS_HELD = (
    "SELECT c.relname, l.mode, l.granted FROM pg_locks l JOIN pg_class c ON c.oid = l.relation "
    "WHERE c.relkind IN ('r', 'p', 'v', 'm') AND c.relname !~ '^pg_' AND l.locktype = 'relation' "
    "AND l.mode <> 'SIReadLock' GROUP BY 1, 2, 3 ORDER BY 1, 2, 3",
)


def _sales(strategy, north, south, rest):
    """`south` has its columns in another order, and `spare` is waiting to be attached."""
    return (
        f"CREATE TABLE sales (id int, zone int, units int CHECK (units >= 0), PRIMARY KEY (id, zone)) "
        f"PARTITION BY {strategy}",
        f"CREATE TABLE north PARTITION OF sales {north}",
        "CREATE TABLE south (units int CONSTRAINT sales_units_check CHECK (units >= 0), "
        "zone int NOT NULL, id int NOT NULL)",
        f"ALTER TABLE sales ATTACH PARTITION south {south}",
        *rest,
        "CREATE TABLE spare (LIKE sales INCLUDING CONSTRAINTS)",
        "INSERT INTO spare VALUES (4, 5, 40)",
        "INSERT INTO sales VALUES (1, 1, 10), (2, 1, 20), (2, 2, 5), (3, 3, 30)",
    )


BY_LIST = _sales(
    "LIST (zone)", "FOR VALUES IN (1)", "FOR VALUES IN (2, 3)", ["CREATE TABLE rest PARTITION OF sales DEFAULT"]
)
BY_RANGE = _sales(
    "RANGE (zone)",
    "FOR VALUES FROM (MINVALUE) TO (2)",
    "FOR VALUES FROM (2) TO (4)",
    ["CREATE TABLE rest PARTITION OF sales FOR VALUES FROM (7) TO (10)"],
)
BY_HASH = _sales(
    "HASH (zone)",
    "FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
    "FOR VALUES WITH (MODULUS 4, REMAINDER 1)",
    ["CREATE TABLE rest PARTITION OF sales FOR VALUES WITH (MODULUS 4, REMAINDER 3)"],
)
IN_LEVELS = _sales(
    "RANGE (zone, id)",
    "FOR VALUES FROM (0, 0) TO (2, 2)",
    "FOR VALUES FROM (2, 2) TO (3, MAXVALUE)",
    [
        "CREATE TABLE rest PARTITION OF sales DEFAULT PARTITION BY LIST (id)",
        "CREATE TABLE rest_few PARTITION OF rest FOR VALUES IN (1, 2)",
        "CREATE TABLE rest_many PARTITION OF rest DEFAULT",
    ],
)
SALES = (
    "SELECT id, zone, units FROM {any} WHERE zone {compare} {zone} ORDER BY 1, 2",
    "SELECT tableoid::regclass, * FROM sales WHERE zone IN ({zone}, {zone}) OR zone IS NULL ORDER BY 2, 3",
    "SELECT sum(units) FROM sales",
    "SELECT units FROM sales WHERE id = {id} AND zone = {zone} FOR {row_mode}{policy}",
    "SELECT * FROM sales WHERE units >= {n} ORDER BY id, zone FOR {row_mode}{policy}",
    "INSERT INTO {any} (id, zone, units) VALUES ({new}, {zone}, {n})",
    "INSERT INTO sales VALUES ({id}, {zone}, {n}) ON CONFLICT (id, zone) "
    "DO UPDATE SET units = sales.units + excluded.units RETURNING *",
    "INSERT INTO sales VALUES ({id}, {zone}, {n}) ON CONFLICT DO NOTHING",
    "UPDATE {any} SET units = units - {n} WHERE id = {id} AND zone = {zone} RETURNING units",
    "UPDATE sales SET units = units + 1 WHERE units = {n} RETURNING tableoid::regclass, *",
    "UPDATE {any} SET zone = {zone} WHERE units = {n} RETURNING id, zone",
    "UPDATE sales SET zone = {zone} WHERE units = 10",
    "DELETE FROM {any} WHERE units = {n}",
    "DELETE FROM sales WHERE id = {id} AND zone = {zone}",
    "MERGE INTO sales s USING (VALUES ({n})) v (units) ON s.units = v.units "
    "WHEN MATCHED THEN UPDATE SET zone = {zone} WHEN NOT MATCHED THEN INSERT VALUES ({new}, {zone}, 0)",
)
UPKEEP = (
    "ALTER TABLE sales DETACH PARTITION {part}",
    "DROP TABLE {part}",
    "TRUNCATE {any}",
    "ANALYZE {any}",
    "CREATE INDEX ON {any} (units)",
    "ALTER TABLE sales ADD COLUMN note text",
    "ALTER TABLE {any} ADD CHECK (units < 35)",
    "ALTER TABLE {any} ALTER units SET NOT NULL",
    "ALTER TABLE {any} ALTER units SET DEFAULT 1",
)
LIST_UPKEEP = (
    "ALTER TABLE sales ATTACH PARTITION spare FOR VALUES IN (5)",
    "CREATE TABLE west PARTITION OF sales FOR VALUES IN ({zone})",
)
RANGE_UPKEEP = (
    "ALTER TABLE sales ATTACH PARTITION spare FOR VALUES FROM (4) TO (7)",
    "CREATE TABLE west PARTITION OF sales FOR VALUES FROM ({zone}) TO (6)",
)
DETACH = ("ALTER TABLE sales DETACH PARTITION {part} CONCURRENTLY",) * 4 + ("VACUUM {any}",)
LOCK_SALES = ("LOCK {any} IN {table_mode} MODE{nowait}", "LOCK ONLY sales IN {table_mode} MODE")
REFUNDS = (
    "CREATE TABLE shops (id int PRIMARY KEY)",
    "INSERT INTO shops VALUES (1), (2), (3), (4)",
    "ALTER TABLE sales ADD FOREIGN KEY (id) REFERENCES shops ON DELETE CASCADE",
    "CREATE TABLE refunds (id int, zone int, FOREIGN KEY (id, zone) REFERENCES sales "
    "ON DELETE {action} ON UPDATE {action}{deferral})",
    "INSERT INTO refunds VALUES (1, 1)",
)
KEYS = (
    "INSERT INTO refunds VALUES ({id}, {zone})",
    "INSERT INTO refunds VALUES (2, {few})",
    "DELETE FROM refunds WHERE id = {id}",
    "DELETE FROM shops WHERE id = {id}",
    "SELECT * FROM shops WHERE id = {id} FOR {row_mode}",
)
STOCK_VIEWS = (
    *postgres.STOCK,
    *postgres.NOTES,
    "CREATE VIEW low AS SELECT * FROM stock WHERE units < 25{option}",
    "CREATE VIEW lower AS SELECT id, units FROM low WHERE units < 15{option}",
    "CREATE VIEW named AS SELECT units AS id, id AS units, units * 2 AS twice FROM stock",
    "CREATE VIEW noted AS SELECT s.id, s.units, n.id AS note FROM stock s JOIN notes n ON n.item = s.id",
    "CREATE VIEW totals AS SELECT count(*) AS items, sum(units) AS units FROM stock",
    "CREATE MATERIALIZED VIEW kept AS SELECT id, units FROM low",
    "CREATE UNIQUE INDEX ON kept (id)",
)
VIEWS = (
    "SELECT * FROM {view} ORDER BY 1, 2",
    "SELECT * FROM {view} WHERE id = {id} ORDER BY 1, 2 FOR {row_mode}{policy}",
    "SELECT * FROM noted FOR {row_mode}{policy}",
    "SELECT * FROM totals",
    "SELECT * FROM kept ORDER BY id",
    "UPDATE low SET units = units + {n} WHERE id = {id} RETURNING *",
    "UPDATE lower SET units = units + {n} WHERE id = {id} RETURNING old.units, new.units",
    "UPDATE named SET id = twice WHERE units = {id} RETURNING *",
    "INSERT INTO {view} VALUES ({new}, {n})",
    "INSERT INTO low VALUES ({id}, {n}) ON CONFLICT (id) DO UPDATE SET units = low.units + excluded.units",
    "DELETE FROM {view} WHERE id = {id}",
    "UPDATE totals SET units = 0",
    "MERGE INTO low s USING (VALUES ({id}, {n})) v (id, units) ON s.id = v.id "
    "WHEN MATCHED THEN UPDATE SET units = s.units + v.units WHEN NOT MATCHED THEN INSERT VALUES (v.id, v.units)",
    *postgres.WRITES,
)
VIEW_UPKEEP = (
    "REFRESH MATERIALIZED VIEW{concurrently} kept",
    "REFRESH MATERIALIZED VIEW{concurrently} kept",
    "REFRESH MATERIALIZED VIEW{concurrently} kept",
    "CREATE OR REPLACE VIEW low AS SELECT id, units FROM stock WHERE units < {n}",
    "DROP VIEW {view}",
    "DROP VIEW lower, named CASCADE",
    "ALTER TABLE stock ADD COLUMN note text",
    "ALTER TABLE notes RENAME item TO thing",
    "ALTER TABLE stock ALTER units TYPE bigint",
)
ANIMALS = (
    "CREATE TABLE animals (id int, units int CHECK (units >= 0))",
    "CREATE TABLE cats (lives int DEFAULT 9, PRIMARY KEY (id)) INHERITS (animals)",
    "CREATE TABLE dogs (tail text, units int CONSTRAINT animals_units_check CHECK (units >= 0), id int)",
    "ALTER TABLE dogs INHERIT animals",
    "INSERT INTO animals VALUES (1, 10)",
    "INSERT INTO cats VALUES (1, 5), (2, 20)",
    "INSERT INTO dogs VALUES ('long', 20, 3)",
)
KIN = (
    "SELECT tableoid::regclass::text, id, units FROM {kin} ORDER BY 1, 2, 3",
    "SELECT id, units FROM {kin} WHERE id = {id} ORDER BY units FOR {row_mode}{policy}",
    "UPDATE {kin} SET units = units - {n} WHERE id = {id} RETURNING units",
    "UPDATE animals SET id = id + 1 WHERE units = {n}",
    "DELETE FROM {kin} WHERE units = {n}",
    "INSERT INTO cats VALUES ({new}, {n})",
    "ALTER TABLE dogs NO INHERIT animals",
    "ALTER TABLE dogs INHERIT animals",
    "ALTER TABLE {kin} ADD COLUMN note text DEFAULT 'x'",
    "ALTER TABLE {kin} ADD CHECK (units < 15)",
    "TRUNCATE {kin}",
    "DROP TABLE dogs",
)
TEMPORARY = (
    "CREATE TEMP TABLE stock (id int, units int){on_commit}",
    "CREATE TEMP TABLE mine{on_commit} AS SELECT * FROM public.stock",
    "INSERT INTO mine VALUES ({id}, {n})",
    "SELECT * FROM mine ORDER BY 1, 2",
    "SELECT * FROM stock ORDER BY 1, 2",
    "DISCARD TEMP",
)


def _partitioned(setup, statements, begins=ANY_LEVEL, **more):
    return Theme(setup, statements, begins, watch=LOCKS_HELD, closing=LOCKS_HELD, tables=("sales",), **more)


THEMES = {
    "list partitions": _partitioned(BY_LIST, SALES),
    "range partitions": _partitioned(BY_RANGE, SALES),
    "hash partitions": _partitioned(BY_HASH, SALES, inside=LOCK_SALES),
    "two levels": _partitioned(IN_LEVELS, SALES, inside=LOCK_SALES),
    "serializable partitions": _partitioned(BY_LIST, SALES, SERIALIZABLE),
    "attach": _partitioned(BY_LIST, SALES + UPKEEP + LIST_UPKEEP * 2, inside=LOCK_SALES),
    "detach": _partitioned(BY_RANGE, SALES + UPKEEP[:3] + RANGE_UPKEEP, outside=DETACH * 4),
    "partitions and keys": _partitioned(BY_LIST + REFUNDS, SALES[3:] + KEYS * 2),
    "upkeep and keys": _partitioned(BY_RANGE + REFUNDS, SALES[3:9] + KEYS + UPKEEP[:3] + RANGE_UPKEEP, outside=DETACH),
    "views": Theme(STOCK_VIEWS, VIEWS, ANY_LEVEL, watch=LOCKS_HELD),
    "changing views": Theme(
        STOCK_VIEWS, VIEWS + VIEW_UPKEEP, ANY_LEVEL, ("LOCK {view} IN {table_mode} MODE",), watch=LOCKS_HELD
    ),
    "inheritance": Theme(
        ANIMALS, KIN, ANY_LEVEL, ("LOCK {kin} IN {table_mode} MODE",), watch=LOCKS_HELD, tables=("animals",)
    ),
    "temporary tables": Theme(postgres.STOCK, TEMPORARY + postgres.WRITES, ANY_LEVEL),
    "two-phase commit": Theme(
        postgres.STOCK,
        postgres.READS + postgres.WRITES,
        SERIALIZABLE[:4] + ANY_LEVEL[:2],
        inside=("PREPARE TRANSACTION {gid}",) * 3,
        outside=("{finish} PREPARED {gid}",) * 4,
        closing=("SELECT gid FROM pg_prepared_xacts ORDER BY 1", "COMMIT PREPARED 'g1'", "ROLLBACK PREPARED 'g2'"),
    ),
}


def theme_of(seed):
    return random.Random(seed).choice(list(THEMES))


def script(seed):
    name = theme_of(seed)
    return postgres.script_on(name, THEMES[name], seed, CHOICES)
