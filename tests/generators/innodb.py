"""Random scripts of two to four MySQL sessions. A theme is a schema and a table of statements to draw from.

Two things that a real server decides for itself are kept out by construction. Purge: the session P holds a read view
from the first step on. Statistics: no statement leaves the optimizer a close choice between two indexes, or
between several values of a covering index and a scan of all of it.

The session W lists performance_schema.data_locks now and then, so every lock is compared, not only those that block.
The model runs alongside the drawing, only so that no step goes to a session that is waiting.
"""

import random
import re
from contextlib import suppress
from dataclasses import dataclass

from lesson_engine.dialects.innodb.locks.metadata import SNW
from lesson_engine.dialects.innodb.server import Server
from lesson_engine.model.server import Options
from lesson_engine.sql.errors import Refusal
from tests.generators import innodb_programs
from tests.generators.innodb_programs import SLOTS

LEVELS = ("REPEATABLE READ",) * 5 + ("READ COMMITTED",) * 3 + ("SERIALIZABLE", "READ UNCOMMITTED")
WATCH = (
    "SELECT OBJECT_NAME, INDEX_NAME, if(LOCK_DATA LIKE '0x%', 'a row id', LOCK_DATA) AS record, LOCK_MODE, LOCK_STATUS "
    "FROM performance_schema.data_locks ORDER BY 1, 2, 3, 4, 5"
)
CHOICES = {
    **innodb_programs.CHOICES,
    "id": (5, 10, 10, 15, 20, 20, 20, 25, 30, 30, 40, 45),
    "new": (5, 15, 15, 20, 25, 25, 45),
    "grp": (50, 100, 150, 200, 200, 300, 400, 500),
    "n": (1, 2, 3, 4, 5),
    "few": (1, 1, 2),
    "op": ("<", "<=", ">", ">="),
    "way": ("", "", " DESC"),
    "lock": ("{mode}{policy}",) * 6 + (" LOCK IN SHARE MODE", ""),
    "mode": (" FOR UPDATE", " FOR UPDATE", " FOR SHARE"),
    "policy": ("", "", "", "", " NOWAIT", " SKIP LOCKED"),
    "code": ("'a'", "'B'", "'b'", "'c'", "'d'", "'D'", "'e'", "'g'", "NULL"),
    "parent": (10, 20, 20, 25, 30, 40, "NULL"),
    "action": ("RESTRICT", "NO ACTION", "CASCADE", "CASCADE", "SET NULL"),
    "state": ("'new'", "'new'", "'done'", "'busy'"),
    "table": ("stock", "stock", "notes"),
    "name": ("'x#'", "'y#'"),
    "by_id": (
        *("id = {id}", "id = {id}", "id = {id} AND qty > {n}", "id {op} {id}", "id IN ({id}, {id})"),
        *("id BETWEEN {id} AND {id}", "id > {id} AND id < {id}", "id <> {id}", "id < {id} OR id > {id}"),
    ),
    "by_grp": (
        *("grp = {grp}", "grp = {grp}", "grp = {grp} AND qty > {n}", "grp {op} {grp}", "grp IN ({grp}, {grp})"),
        *("grp BETWEEN {grp} AND {grp}", "grp IS NULL", "grp {op} {grp} AND id % 20 = 0"),
    ),
    "one_range": ("grp = {grp}", "grp {op} {grp}", "grp BETWEEN {grp} AND {grp}", "grp IS NULL"),
    "by_qty": ("qty = {n}", "qty >= {n}", "qty % 2 = 0"),
    "number": (
        *(
            "0",
            "1",
            "-7",
            "3",
            "2.50",
            "-0.125",
            "1e2",
            "nullif(qty, 0)",
            "'4'",
            "qty",
            "price",
            "({number} {sum} {number})",
        ),
        *("({number} {division} nullif({number}, 0))", "(price {division} qty)"),
        *("round({number})", "round({number}, 1)", "abs({number})", "ifnull({number}, {number})", "({test})"),
        "if({test}, qty, 7)",
    ),
    "sum": ("+", "-", "*"),
    "division": ("/", "%", "DIV"),
    "text": ("'a'", "'Á'", "'a '", "''", "'b_'", "'B1'", "code", "NULL", "concat({text}, qty)", "upper({text})"),
    "time": ("due", "DATE '2024-01-31'", "({time} + INTERVAL {n} {unit})", "date_sub({time}, INTERVAL {n} {unit})"),
    "unit": ("SECOND", "HOUR", "DAY", "MONTH", "YEAR"),
    "test": (
        *("{number} {op} {number}", "price <=> {n}", "{text} = {text}", "{text} {op} {text}", "NOT qty"),
        *("{text} LIKE 'a%'", "{time} {op} '2024-02-01'", "qty IN (1, {n}, NULL)", "code IN ({text}, 'b')"),
    ),
}


@dataclass(frozen=True)
class Theme:
    setup: tuple[str, ...]
    statements: tuple[str, ...]
    last: tuple[str, ...]


THEMES = {
    "gaps": Theme(
        SLOTS,
        (
            *["SELECT * FROM slots WHERE {by_id} ORDER BY id{way}{lock}"] * 3,
            "SELECT * FROM slots WHERE {by_qty} ORDER BY id{way} LIMIT {few}{lock}",
            "SELECT * FROM slots WHERE {by_qty} ORDER BY qty, id LIMIT {few}{lock}",
            *["INSERT INTO slots VALUES ({new}, {grp}, {n})"] * 3,
            "INSERT INTO slots VALUES ({new}, {grp}, {n}), ({id}, NULL, {n})",
            "INSERT INTO slots VALUES ({id}, {grp}, {n}) ON DUPLICATE KEY UPDATE qty = qty + 1",
            *["UPDATE slots SET qty = qty + {n} WHERE {by_id}", "UPDATE slots SET qty = {n} WHERE {by_qty}"] * 2,
            "UPDATE slots SET qty = qty + 1 WHERE {by_qty} ORDER BY id{way} LIMIT {few}",
            "UPDATE slots SET id = {new} WHERE id = {id}",
            "DELETE FROM slots WHERE {by_id}",
            "DELETE FROM slots WHERE {by_qty} LIMIT {few}",
        ),
        ("slots",),
    ),
    "secondary": Theme(
        SLOTS,
        (
            *["SELECT * FROM slots FORCE INDEX (by_grp) WHERE {by_grp}{lock}"] * 2,
            "SELECT * FROM slots WHERE grp = {grp}{lock}",
            "SELECT * FROM slots FORCE INDEX (by_grp) WHERE {by_grp} ORDER BY grp{way} LIMIT {n}{lock}",
            "SELECT * FROM slots FORCE INDEX (by_grp) WHERE grp = {grp} ORDER BY id{way} LIMIT {few}{lock}",
            "SELECT id FROM slots FORCE INDEX (by_grp) WHERE {one_range}{lock}",
            "SELECT count(*) FROM slots WHERE grp = {grp}{lock}",
            "SELECT * FROM slots WHERE id = {id}{lock}",
            *["INSERT INTO slots VALUES ({new}, {grp}, {n})"] * 3,
            "UPDATE slots FORCE INDEX (by_grp) SET qty = qty + 1 WHERE {by_grp}",
            "UPDATE slots SET grp = {grp} WHERE grp = {grp}",
            *["UPDATE slots SET grp = {grp} WHERE id = {id}"] * 2,
            "DELETE FROM slots WHERE grp = {grp}",
            "DELETE FROM slots WHERE id = {id}",
        ),
        ("slots",),
    ),
    "unique": Theme(
        (
            "CREATE TABLE users (id int AUTO_INCREMENT PRIMARY KEY, code varchar(5), qty int NOT NULL DEFAULT 0, "
            "UNIQUE KEY by_code (code), CHECK (qty < 9))",
            "INSERT INTO users VALUES (10, 'b', 1), (20, 'd', 2), (30, 'f', 3)",
        ),
        (
            *["INSERT INTO users (code) VALUES ({code})"] * 2,
            "INSERT INTO users VALUES ({id}, {code}, {n})",
            "INSERT INTO users (code) VALUES ({code}), ({code})",
            "INSERT IGNORE INTO users (code, qty) VALUES ({code}, {n}), ({code}, {id})",
            "INSERT INTO users (code) VALUES ({code}) ON DUPLICATE KEY UPDATE qty = qty + {n}",
            "INSERT INTO users VALUES ({id}, {code}, {n}) AS new ON DUPLICATE KEY UPDATE code = new.code",
            "REPLACE INTO users VALUES ({id}, {code}, {n})",
            "SELECT * FROM users WHERE code = {code}{lock}",
            "SELECT * FROM users FORCE INDEX (by_code) WHERE code {op} {code}{lock}",
            "UPDATE users SET code = {code} WHERE id = {id}",
            "UPDATE users SET qty = qty + {n} WHERE code = {code}",
            *["DELETE FROM users WHERE code = {code}", "DELETE FROM users WHERE id = {id}"],
            "SELECT last_insert_id()",
        ),
        ("users",),
    ),
    "foreign keys": Theme(
        (
            "CREATE TABLE shops (id int PRIMARY KEY, qty int NOT NULL)",
            "CREATE TABLE orders (id int PRIMARY KEY, shop int, qty int, "
            "FOREIGN KEY (shop) REFERENCES shops (id) ON DELETE {action} ON UPDATE {action})",
            "CREATE TABLE items (id int PRIMARY KEY, ord int, "
            "FOREIGN KEY (ord) REFERENCES orders (id) ON DELETE {action})",
            "INSERT INTO shops VALUES (10, 1), (20, 2), (30, 3), (40, 4)",
            "INSERT INTO orders VALUES (10, 10, 1), (20, 20, 2), (30, 20, 3)",
            "INSERT INTO items VALUES (10, 10), (20, 30)",
        ),
        (
            *["INSERT INTO orders VALUES ({new}, {parent}, {n})"] * 3,
            "INSERT INTO items VALUES ({new}, {parent})",
            "INSERT INTO shops VALUES ({new}, {n})",
            "UPDATE orders SET shop = {parent} WHERE id = {id}",
            "UPDATE orders SET qty = {n} WHERE id = {id}",
            *["UPDATE shops SET qty = qty + 1 WHERE id = {id}", "DELETE FROM shops WHERE id = {id}"] * 2,
            "UPDATE shops SET id = {new} WHERE id = {id}",
            "DELETE FROM orders WHERE id = {id}",
            "SELECT * FROM shops WHERE id = {id}{lock}",
            "SELECT * FROM orders o JOIN shops s ON s.id = o.shop WHERE o.id = {id}{lock}",
        ),
        ("shops", "orders", "items"),
    ),
    "queue": Theme(
        (
            "CREATE TABLE jobs (id int AUTO_INCREMENT PRIMARY KEY, state enum('new', 'busy', 'done') NOT NULL, "
            "qty int NOT NULL, owner int, KEY claim (state, qty))",
            "CREATE TABLE log (job int, qty int)",
            "INSERT INTO jobs (state, qty) VALUES ('new', 2), ('new', 1), ('done', 1), ('new', 3), ('busy', 2)",
        ),
        (
            *["SELECT * FROM jobs FORCE INDEX (claim) WHERE state = {state} ORDER BY qty{way} LIMIT {few}{lock}"] * 2,
            "SELECT id FROM jobs WHERE state = {state} ORDER BY qty, id LIMIT 1{lock}",
            "SELECT * FROM jobs FORCE INDEX (claim) WHERE state = {state} AND qty {op} {n}{lock}",
            "SELECT * FROM jobs WHERE owner IS NULL ORDER BY id LIMIT {few}{lock}",
            "SELECT max(id) FROM jobs{mode}",
            "UPDATE jobs SET state = {state}, owner = {n} WHERE id = {n}",
            "UPDATE jobs SET state = 'busy' WHERE state = 'new' ORDER BY qty LIMIT 1",
            "UPDATE jobs SET owner = {n} WHERE owner IS NULL LIMIT 1",
            "UPDATE jobs SET owner = {n} WHERE id = "
            "(SELECT id FROM (SELECT * FROM jobs WHERE owner IS NULL ORDER BY id LIMIT 1{lock}) AS next)",
            "UPDATE jobs JOIN (SELECT * FROM jobs WHERE owner IS NULL ORDER BY id LIMIT 1{mode} SKIP LOCKED) AS next "
            "USING (id) SET jobs.owner = {n}",
            "INSERT INTO jobs (state, qty) VALUES ({state}, {n})",
            "INSERT INTO log SELECT id, owner FROM jobs WHERE id {op} {n}",
            "DELETE FROM jobs WHERE state = {state} ORDER BY qty LIMIT 1",
            "DELETE FROM log WHERE job = {n}",
        ),
        ("jobs", "log"),
    ),
    "metadata": Theme(
        (
            "CREATE TABLE stock (id int PRIMARY KEY, qty int NOT NULL, grp int)",
            "CREATE TABLE notes (id int PRIMARY KEY, qty int NOT NULL, grp int)",
            "INSERT INTO stock VALUES (10, 1, 1), (20, 2, 2)",
            "INSERT INTO notes VALUES (10, 1, 1)",
        ),
        (
            *["SELECT * FROM {table} ORDER BY id", "UPDATE {table} SET qty = qty + 1 WHERE id = {id}"] * 3,
            "SELECT * FROM {table} WHERE id = {id}{lock}",
            "INSERT INTO {table} (id, qty) VALUES ({new}, {n})",
            "ALTER TABLE {table} ADD COLUMN extra{few} int NOT NULL DEFAULT {n}",
            "ALTER TABLE {table} DROP COLUMN extra{few}",
            "ALTER TABLE {table} ADD INDEX by_grp (grp)",
            "ALTER TABLE {table} MODIFY qty bigint NOT NULL",
            "TRUNCATE TABLE notes",
            *["LOCK TABLES {table} READ", "LOCK TABLES {table} WRITE", "UNLOCK TABLES"],
            *["SELECT get_lock({name}, -1)", "SELECT get_lock({name}, 0)", "SELECT release_lock({name})"],
        ),
        ("stock", "notes"),
    ),
    "values": Theme(
        (
            "CREATE TABLE goods (id int PRIMARY KEY, qty int, price decimal(8, 2), code varchar(4), due datetime)",
            "INSERT INTO goods VALUES (10, 3, 1.25, 'A', '2024-01-31 10:00:00'), (20, 0, -7, 'b', NULL)",
        ),
        (
            *["SELECT {number} AS n, {test} AS t, {text} AS s, {time} AS d FROM goods ORDER BY id"] * 3,
            "SELECT sum({number}) AS s, avg(qty), avg(price), min({text}) AS m, count(due) FROM goods",
            "UPDATE goods SET qty = {number}, price = {number} WHERE id = {id}",
            "UPDATE goods SET code = {text}, due = {time} WHERE {test}",
        ),
        ("goods",),
    ),
    **{name: Theme(*parts) for name, parts in innodb_programs.THEMES.items()},
}


def theme_of(seed):
    return list(THEMES)[seed % len(THEMES)]


class Drawing:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(seed)
        self.server = Server(Options(record=False))
        self.lines = []
        self.waiting = {}

    def filled(self, template, depth=0):
        def choose(place):
            choices = [choice for choice in map(str, CHOICES[place[1]]) if depth < 3 or "{" not in choice]
            choices = choices or [choice for choice in CHOICES[place[1]] if place[0] not in choice]
            return self.filled(self.random.choice(choices), depth + 1)

        return re.sub(r"\{(\w+)\}", choose, template)

    def send(self, name, template):
        """The names of GET_LOCK belong to the whole server, so each seed has its own."""
        text = self.filled(template).replace("#", str(self.seed))
        text = text.replace("ROW.", "OLD." if " DELETE ON " in text else "NEW.")
        self.lines.append(f"{name}: {text};\n" if name else f"{text};\n")
        self.advance(name, self.server.session(name).execute(text, len(self.lines)))
        while woken := next((other for other, (_, wait) in self.waiting.items() if wait.over()), None):
            self.advance(woken, self.waiting.pop(woken)[0])

    def advance(self, name, statement):
        if wait := next(statement, None):
            self.waiting[name] = statement, wait

    def step(self, name, theme):
        session, roll = self.server.session(name), self.random.random()
        if self.server.connections[name].locked_tables and roll < 0.7:
            self.send(name, "UNLOCK TABLES")
        elif self.server.connections[name].locked_tables:
            self.send(name, self.random.choice(theme.statements[:2]))
        elif not session.in_transaction() and roll < 0.75:
            self.send(name, "BEGIN")
        elif session.in_transaction() and roll < 0.16:
            self.send(name, self.random.choice(("COMMIT", "COMMIT", "ROLLBACK")))
        elif session.in_transaction() and roll < 0.24:
            self.send(name, "ROLLBACK TO s" if self.server.connections[name].savepoints else "SAVEPOINT s")
        else:
            self.send(name, self.random.choice(theme.statements))

    def watch(self):
        """Not while an ALTER copies a table, which it does under a name made up by the server."""
        if all(ticket.mode != SNW for ticket in self.server.metadata.tickets):
            self.send("W", WATCH)

    def draw(self, theme):
        names = "ABCD"[: self.random.randint(2, 4)]
        for statement in theme.setup:
            self.send("", statement)
        self.send("P", "START TRANSACTION WITH CONSISTENT SNAPSHOT")
        for name in names:
            if (level := self.random.choice(LEVELS)) != "REPEATABLE READ":
                self.send(name, f"SET SESSION TRANSACTION ISOLATION LEVEL {level}")
            if self.random.random() < 0.1:
                self.send(name, "SET autocommit = 0")
        for _ in range(self.random.randint(10, 26)):
            if free := [name for name in names if name not in self.waiting]:
                self.step(self.random.choice(free), theme)
            if self.random.random() < 0.15:
                self.watch()
        self.watch()
        unfinished = list(names)
        while free := [name for name in unfinished if name not in self.waiting]:
            unfinished.remove(name := self.random.choice(free))
            self.send(name, self.random.choice(("COMMIT", "COMMIT", "ROLLBACK")))
            if self.server.metadata.held(name):
                self.send(name, "UNLOCK TABLES")
                self.send(name, "DO release_all_locks()")
        for table in () if self.waiting else theme.last:
            self.send("Z", f"SELECT * FROM {table} ORDER BY 1, 2")


def script(seed):
    """A statement that the model refuses ends the script, so that the campaign reports it."""
    drawing = Drawing(seed)
    with suppress(Refusal):
        drawing.draw(THEMES[theme_of(seed)])
    return "".join(drawing.lines)
