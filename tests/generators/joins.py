"""Seeded joins and subqueries on MySQL: python -m tests.generators.joins --seeds 0:100

The optimizer is left to choose, so the records that a statement locks may differ from the model's. Where they do, the
transcript should have said that the choice is close.
"""

import argparse
import random
from collections import Counter
from itertools import pairwise

from lesson_engine.model.events import CloseChoice
from lesson_engine.script import run_script
from lesson_engine.verify.command import compare, scratch_database
from tests.servers import real_server

STATEMENTS = 12
SET_UP = """\
CREATE TABLE shops (id int PRIMARY KEY, name varchar(9), qty int NOT NULL);
CREATE TABLE orders (id int PRIMARY KEY, shop int, qty int NOT NULL, KEY (shop));
CREATE TABLE items (id int PRIMARY KEY, ord int NOT NULL, qty int NOT NULL, KEY (ord));
INSERT INTO shops VALUES {};
INSERT INTO orders VALUES {};
INSERT INTO items VALUES {};
"""
LOCKS = (
    "SELECT OBJECT_NAME, INDEX_NAME, LOCK_DATA, LOCK_MODE FROM performance_schema.data_locks "
    "WHERE LOCK_TYPE = 'RECORD' ORDER BY 1, 2, 3, 4"
)
CHAINS = (("shops", "orders"), ("orders", "items"), ("shops", "orders", "items"))
LINKS = {
    frozenset(["shops", "orders"]): {"shops": "shops.id", "orders": "orders.shop"},
    frozenset(["orders", "items"]): {"orders": "orders.id", "items": "items.ord"},
}
OWN_CONDITIONS = {"shops": "name = 'n1'", "orders": "shop = 1", "items": "ord = 2"}


def _set_up(draw):
    shops, orders, items = (range(1, draw.choice(sizes) + 1) for sizes in ((2, 3, 5), (3, 5, 9), (2, 6, 12)))
    return SET_UP.format(
        ", ".join(f"({n}, 'n{n}', {n % 3})" for n in shops),
        ", ".join(f"({n}, {draw.choice(shops)}, {n % 3})" for n in orders),
        ", ".join(f"({n}, {draw.choice(orders)}, {n % 3})" for n in items),
    )


def _condition(draw, table):
    n = draw.randint(0, 2)
    forms = [*[f"id = {n + 1}"] * 3, f"qty = {n}", f"id > {n}", "id IN (1, 2)", OWN_CONDITIONS[table]]
    return f"{table}.{draw.choice(forms)}"


def _with_subquery(draw, outer, inner):
    link = LINKS[frozenset([outer, inner])]
    test = draw.choice(
        [
            f"{link[outer]} IN (SELECT {link[inner]} FROM {inner} WHERE {_condition(draw, inner)})",
            f"EXISTS (SELECT 1 FROM {inner} WHERE {link[outer]} = {link[inner]} AND {_condition(draw, inner)})",
            f"NOT EXISTS (SELECT 1 FROM {inner} WHERE {link[outer]} = {link[inner]})",
        ]
    )
    return f"UPDATE {outer} SET qty = 7 WHERE {test}" + draw.choice(["", f" AND {_condition(draw, outer)}"])


def _statement(draw):
    tables = draw.choice(CHAINS)[:: draw.choice((1, -1))]
    joined, one = tables[0], draw.choice(tables)
    for pair in pairwise(tables):
        kind = draw.choice([*["JOIN"] * 4, "LEFT JOIN", "STRAIGHT_JOIN"])
        joined += f" {kind} {pair[1]} ON {' = '.join(LINKS[frozenset(pair)].values())}"
    where = " AND ".join(_condition(draw, table) for table in draw.sample(tables, draw.choice((1, 1, 2))))
    outputs = draw.choice(["*", f"{one}.id", f"{one}.*"])
    order = draw.choice(["", "", f" ORDER BY {one}.id", f" ORDER BY {one}.id LIMIT 1"])
    return draw.choice(
        [
            *[f"SELECT {outputs} FROM {joined} WHERE {where}{order} FOR UPDATE"] * 5,
            *[f"UPDATE {joined} SET {one}.qty = 7 WHERE {where}"] * 2,
            f"DELETE {one} FROM {joined} WHERE {where}",
            *[_with_subquery(draw, *tables[:2])] * 2,
        ]
    )


def verdicts(database, seed):
    """For each statement: its text, whether it locks what the server does, and whether the choice was called close."""
    draw = random.Random(seed)
    set_up, statements = _set_up(draw), [_statement(draw) for _ in range(STATEMENTS)]
    steps = "".join(f"A: BEGIN;\nA: {statement};\nA: {LOCKS};\nA: ROLLBACK;\n" for statement in statements)
    model = run_script(set_up + steps, "mysql")
    differing = {difference.line for difference in compare(database, model, attempts=1).differences}
    close = {event.step for event in model.timeline if isinstance(event, CloseChoice)}
    for text, step, look in zip(statements, model.steps[1::4], model.steps[2::4], strict=True):
        yield text, look.line not in differing, step.number in close


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.generators.joins", description=__doc__.partition(":")[0])
    parser.add_argument("--seeds", default="0:100", help="FIRST:END")
    counts = Counter()
    with real_server("mysql") as dsn, scratch_database(dsn) as database:
        for seed in range(*map(int, parser.parse_args().seeds.split(":"))):
            for text, agrees, is_close in verdicts(database, seed):
                counts["called close" if is_close else "not called close", "agrees" if agrees else "differs"] += 1
                if not (agrees or is_close):
                    print(f"== seed {seed}: {text}", flush=True)
    print(*(f"{', '.join(kind)}: {count}" for kind, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main()
