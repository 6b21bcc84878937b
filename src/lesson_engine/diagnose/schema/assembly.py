"""Puts together the schemas to try: the reader's definitions that matter, and inferred tables for the rest."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lesson_engine.diagnose.reading.deadlock import Deadlock
from lesson_engine.diagnose.schema import dump
from lesson_engine.diagnose.schema.catalogs import load, schema_text
from lesson_engine.diagnose.schema.dump import Definition
from lesson_engine.diagnose.schema.inferred import Inference
from lesson_engine.diagnose.schema.tables import Schema
from lesson_engine.report.wording import one_line
from lesson_engine.script.steps import Stopped
from lesson_engine.sql.errors import Refusal

_MOST_LEFT_OUT = 12


def relations(deadlock: Deadlock) -> list[str]:
    """The tables and indexes that the report itself names."""
    locks = [lock for waiter in deadlock.waiters for lock in (waiter.wants, *waiter.holds) if lock]
    names = [*(lock.table for lock in locks), *(waiter.context.relation for waiter in deadlock.waiters)]
    return list(dict.fromkeys(filter(None, names)))


def relevant(deadlock: Deadlock, given: Sequence[Definition], statements: Sequence[str]) -> list[Definition]:
    names = {*dump.words(" ".join(statements)), *map(str.lower, relations(deadlock))}
    named = set(map(str.lower, relations(deadlock)))
    # A report can name an index or a partition, which leads to its table.
    names.update(one.subject for one in given if one.words & named and not named & set(dump.parents(one)))
    return dump.reachable(given, names, dump.NEIGHBOURS)


def schemas(
    deadlock: Deadlock, given: Sequence[Definition], waiting: Sequence[str], others: Sequence[str], notes: list[str]
) -> list[Schema]:
    """The likeliest first. Raises `Refusal`. A definition that the model cannot load is left out, with a note."""
    found: dict[tuple[str, ...], Schema] = {}
    given = list(given)
    for doubted in (False, True):
        for _ in range(_MOST_LEFT_OUT):
            inference = Inference(deadlock, given, doubted)
            inferred = list(map(dump.definition, inference.definitions(waiting, others)))
            statements = _in_order(given, inferred, deadlock)
            try:
                schema = found.get(statements) or load(statements, deadlock.dialect, relations(deadlock))
            except Stopped as stopped:
                failed = _statement_at(statements, stopped.refused.line)
                if not any(one.sql == failed for one in given):
                    if found:
                        break
                    raise Refusal(f"No schema could be inferred. {stopped.refused.message}") from None
                notes.append(f"`{one_line(failed, 60)}` was left out of the schema. {stopped.refused.message}")
                given = [one for one in given if one.sql != failed]
            else:
                parents = {**inference.parents, **schema.parents}
                found[statements] = replace(schema, parents=parents, inferred=tuple(inference.sketches))
                break
    if not found:
        raise Refusal("Too much of the schema cannot be loaded into the model.")
    return list(found.values())


def _in_order(given: list[Definition], inferred: list[Definition], deadlock: Deadlock) -> tuple[str, ...]:
    ordered = dump.parents_first([*inferred, *given])
    statements = [one.sql for one in ordered]
    places = {one.table: at for at, one in enumerate(ordered)}
    if any(places.get(parent, 0) > at for at, one in enumerate(ordered) for parent in dump.parents(one)):
        statements = ["SET foreign_key_checks = 0", *statements, "SET foreign_key_checks = 1"]
    if deadlock.dialect == "postgres" and any(re.search(r"(?i)\blanguage\s+'?sql", sql) for sql in statements):
        statements.insert(0, "SET check_function_bodies = false")
    return tuple(statements)


def _statement_at(statements: Sequence[str], line: int) -> str:
    for statement in statements:
        line -= schema_text([statement]).count("\n")
        if line <= 0:
            return statement
    return ""
