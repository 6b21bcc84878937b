"""The optimizer's guesses at how many rows pass a condition, and at how many share a key."""

from collections.abc import Sequence
from math import prod

from lesson_engine.dialects.innodb.planning.costs import Path
from lesson_engine.dialects.innodb.planning.ranges import Junction, comparisons, spans, term
from lesson_engine.dialects.innodb.storage.keys import Span
from lesson_engine.dialects.innodb.storage.records import Table, Tree
from lesson_engine.executor.plan import Condition, Item
from lesson_engine.executor.scope import FieldRef
from lesson_engine.sql.closures import is_known
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import Expression, Operator

EQUAL, UNEQUAL, BETWEEN = 0.1, 0.3333, 0.1111
SMALL = 100


def rows_in(table: Table) -> int:
    """The server's count drops as soon as a row is marked deleted. That matters only in a small table."""
    records = table.clustered.records
    return max(len(records) if len(records) > SMALL else sum(not one.deleted for one in records.values()), 1)


def rows_per_key(table: Table, path: Path) -> float:
    """A new table's statistics know of no distinct keys. Until it is analysed, all its rows seem to share one."""
    if not table.analysed:
        return max(len(path.tree.keys), 1)
    return max(len(path.tree.keys), 1) / max(len({key[: path.key_parts] for key in path.tree.keys}), 1)


def share_kept(conditions: Sequence[Condition], item: Item, size: float, searched: Tree | None = None) -> float:
    """The columns of the index that is `searched` are accounted for. Those that another index can count are counted."""
    terms = [term(one.node, one.scope, item) for one in conditions] if item.table is not None else []
    whole, settled, share = Junction(False, tuple(terms)), set(searched.layout.declared if searched else ()), 1.0
    known = {one: one.value.value for one in comparisons(whole) if one.value is not None and is_known(one.value)}
    for tree in item.table.trees if item.table is not None else ():
        if settled.isdisjoint(tree.layout.declared) and (found := spans(whole, tree.layout, known)) != [Span()]:
            share *= min(sum(max(tree.count(span.low, span.high), 1) for span in found) / size, 1)
            settled |= set(tree.layout.declared[: max(len(found[0].low), 1)] if found else ())
    share *= prod(_guess(one.node, item, 1 / size, settled) for one in conditions)
    return max(share, 1 / size)


def _guess(node: Expression, item: Item, one_row: float, settled: set[int]) -> float:
    def is_open(side: Expression | None) -> bool:
        return isinstance(side, FieldRef) and side.field.item is item and side.field.position not in settled

    equal = max(EQUAL, one_row)
    match node:
        case syntax.And(operands):
            return prod(_guess(operand, item, one_row, settled) for operand in operands)
        case syntax.Or(operands):
            return 1 - prod(1 - _guess(operand, item, one_row, settled) for operand in operands)
        case Operator(name, left, right) if is_open(left) or is_open(right):
            return {"=": equal, "<>": 1 - equal, "~~": max(BETWEEN, one_row)}.get(name, max(UNEQUAL, one_row))
        case syntax.Is(operand, "null", negated) if is_open(operand):
            return 1 - equal if negated else equal
        case syntax.Between(operand, _, _, False) if is_open(operand):
            return max(BETWEEN, one_row)
        case syntax.InList(operand, items, negated) if is_open(operand):
            return 1 - min(len(items) * equal, 0.5) if negated else min(len(items) * equal, 0.5)
    return 1
