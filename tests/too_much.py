"""Scripts that would need far more time or memory than the limits allow. A test and a benchmark run them."""

from collections.abc import Callable

from lesson_engine import limits


def numbers(count: int, template: str = "{}", between: str = ", ") -> str:
    return between.join(template.format(number) for number in range(count))


def rows(count: int) -> str:
    """A table that both databases can make."""
    return f"CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES {numbers(count, '({})')};\n"


def wide(columns: int) -> str:
    return f"CREATE TABLE w ({numbers(columns, 'c{} int')});\n"


LONG_VARIABLE = f"A: \\set v {'x' * 900}\n\\set v {':v' * 1000}\n"
IN_LIST = f"IN ({numbers(300)})"

ON_EITHER: dict[str, Callable[[], str]] = {
    "a file of 100 MB": lambda: "SELECT 1;\n" * 10_000_000,
    "10,000 brackets": lambda: f"SELECT {'(' * 10_000}1{')' * 10_000};",
    "1,000 columns by 99,000 rows": lambda: (
        rows(330) + wide(1000) + "INSERT INTO w (c0) SELECT a.n FROM t a, t b WHERE b.n < 300;"
    ),
    "a result of 1,000 columns": lambda: rows(300) + f"SELECT {numbers(1000, 'a.n + {}')} FROM t a, t b;",
    "200 selects of 30,000 rows": lambda: rows(175) + "A: SELECT a.n FROM t a, t b;\n" * 200,
    "200 locking reads of 20,000 rows": lambda: rows(limits.WORK // 150) + "A: SELECT n FROM t FOR UPDATE;\n" * 200,
    "a cross join": lambda: rows(1000) + "SELECT * FROM t a, t b, t c;",
    "a cross join that keeps nothing": lambda: rows(1000) + "SELECT 1 FROM t a, t b, t c WHERE a.n + b.n + c.n < 0;",
    "a hash join of a million rows": lambda: (
        rows(1000) + "SELECT count(*) FROM (SELECT 1 AS k LIMIT 1) x"
        " JOIN (SELECT a.n * 1000 + b.n AS k FROM t a, t b LIMIT 1000000) y ON x.k = y.k;"
    ),
    "many long strings": lambda: rows(1000) + "SELECT 1 FROM t ORDER BY concat(repeat('x', 900000), n);",
    "a million groups": lambda: rows(1000) + "SELECT count(*) FROM t a, t b GROUP BY a.n, b.n;",
    "100 sums": lambda: rows(300) + f"SELECT {numbers(100, 'sum(a.n + {})')} FROM t a, t b;",
    "300 conditions on each row": lambda: (
        rows(1000) + f"SELECT 1 FROM t a, t b WHERE {numbers(300, 'a.n + b.n < -{}', ' OR ')};"
    ),
    "a long value shown 3,000 times": lambda: "A: SELECT repeat('x', 900000);\n" * 3000,
    "3,000 echoes of 900 KB": lambda: LONG_VARIABLE + "\\echo :v\n" * 3000 + "SELECT 1;",
    "3,000 statements of 900 KB": lambda: LONG_VARIABLE + "SELECT 1 /* pad */ WHERE :'v' IS NULL;\n" * 3000,
}
ON_POSTGRES: dict[str, Callable[[], str]] = {
    "10,000 subqueries": lambda: f"SELECT {'(SELECT ' * 10_000}1{')' * 10_000};",
    "a chain of 10,000 additions": lambda: f"SELECT 1{' + 1' * 10_000};",
    "too many sessions": lambda: numbers(limits.SESSIONS + 1, "S{}: SELECT 1;\n", ""),
    "too many steps": lambda: "A: SELECT 1;\n" * (limits.STEPS + 1),
    "a series of a billion": lambda: "SELECT * FROM generate_series(1, 1e9);",
    "a count of a billion": lambda: "SELECT count(*) FROM generate_series(1, 1000000000);",
    "an insert of a billion": lambda: rows(1) + "INSERT INTO t SELECT generate_series(1, 1e9);",
    "a huge string": lambda: "SELECT repeat('x', 1000000000);",
    "200 cursors of 90,000 rows": lambda: (
        rows(300) + "A: BEGIN;" + numbers(200, "DECLARE c{0} CURSOR FOR SELECT a.n FROM t a, t b; MOVE ALL c{0};", "")
    ),
    "a string that doubles": lambda: (
        "CREATE TABLE t (s text); INSERT INTO t VALUES ('x');\n" + "UPDATE t SET s = s || s;\n" * 40
    ),
    "a variable that doubles": lambda: "\\set v x\n" + "\\set v :v:v\n" * 40 + "SELECT 1;",
    "3,000 variables of 900 KB": lambda: LONG_VARIABLE + numbers(3000, "\\set v{0} :v {0}\n", "") + "SELECT 1;",
    "3,000 errors that quote 900 KB": lambda: (
        "CREATE TABLE s AS SELECT repeat('x', 900000) AS x;\n" + "A: SELECT x::int FROM s;\n" * 3000
    ),
    "100 indexes on 90,000 rows": lambda: (
        "CREATE TABLE t (n int);" + "CREATE INDEX ON t (n);" * 100 + "INSERT INTO t SELECT generate_series(1, 90000);"
    ),
    "100 copies of a table": lambda: rows(limits.WORK // 60) + numbers(100, "CREATE TABLE t{} AS TABLE t;\n", ""),
    "100 stored subqueries": lambda: (
        f"WITH {numbers(100, 'q{} AS MATERIALIZED (SELECT n * 1.5 FROM generate_series(1, 99000) n)')}"
        f" SELECT {numbers(100, '(SELECT count(*) FROM q{})')};"
    ),
    "a recursive query without end": lambda: "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) TABLE r;",
    "a function that calls itself": lambda: (
        "CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN f(); END $$; SELECT f();"
    ),
    "an empty loop without end": lambda: "DO $$ BEGIN LOOP END LOOP; END $$;",
    "a loop of updates without end": lambda: rows(1) + "A: DO $$ BEGIN LOOP UPDATE t SET n = n; END LOOP; END $$;",
    "a loop of notices without end": lambda: "A: DO $$ BEGIN LOOP RAISE NOTICE 'again'; END LOOP; END $$;",
    "a loop that catches every error": lambda: (
        "A: DO $$ BEGIN LOOP BEGIN PERFORM 1 / 0; EXCEPTION WHEN OTHERS THEN END; END LOOP; END $$;"
    ),
    "a loop of sleeps without end": lambda: "A: DO $$ BEGIN LOOP PERFORM pg_sleep(1); END LOOP; END $$;",
    "a loop that makes tables": lambda: (
        "A: DO $$ BEGIN FOR n IN 1..1e9 LOOP EXECUTE format('CREATE TABLE t%s (n int)', n); END LOOP; END $$;"
    ),
    "one advisory lock a million times": lambda: (
        rows(1000) + "A: SELECT count(pg_advisory_lock(1)) FROM t a, t b GROUP BY a.n;"
    ),
    "a million advisory locks": lambda: (
        rows(1000) + "A: SELECT count(pg_advisory_lock(a.n, b.n)) FROM t a, t b GROUP BY a.n;"
    ),
}
ON_MYSQL: dict[str, Callable[[], str]] = {
    "three IN lists of 300 on one key": lambda: (
        "CREATE TABLE k (a int, b int, c int, PRIMARY KEY (a, b, c)); INSERT INTO k VALUES (1, 1, 1);\n"
        f"A: SELECT * FROM k WHERE a {IN_LIST} AND b {IN_LIST} AND c {IN_LIST} FOR UPDATE;"
    ),
    "an insert of a million": lambda: (
        rows(1000) + "CREATE TABLE u (n int, KEY (n)); INSERT INTO u SELECT a.n FROM t a, t b;"
    ),
    "an empty loop without end": lambda: "CREATE PROCEDURE p() BEGIN l: LOOP ITERATE l; END LOOP; END;\nA: CALL p();",
    "a loop of updates without end": lambda: (
        rows(1) + "CREATE PROCEDURE p() BEGIN LOOP UPDATE t SET n = 1 - n; END LOOP; END;\nA: CALL p();"
    ),
    "3,000 variables of 900 KB": lambda: numbers(3000, "SET @v{0} = concat(repeat('x', 900000), {0});\n", ""),
    "100,000 named locks": lambda: rows(316) + "A: SELECT sum(GET_LOCK(concat(a.n, ' ', b.n), 0)) FROM t a, t b;",
}
TOO_MUCH = {
    **{("postgres", name): script for name, script in (ON_EITHER | ON_POSTGRES).items()},
    **{("mysql", name): script for name, script in (ON_EITHER | ON_MYSQL).items()},
}
