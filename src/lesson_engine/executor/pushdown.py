"""Moving a condition on a subquery's result into the subquery, as PostgreSQL does wherever the rows stay the same.

It matters because the condition can then use an index, and is tested before the subquery sorts or locks anything.
"""

from collections.abc import Mapping

from lesson_engine.executor.plan import Item
from lesson_engine.executor.scope import FieldRef
from lesson_engine.sql.syntax.expressions import Expression, Node, Star, Subquery, rewrite, walk

MOST_ROUNDS = 4
"""How many outer levels may hand one subquery their conditions. Each time, its joins are planned again."""
MOST_GROWTH = 50
"""Nodes that a condition may gain at one level. Without a bound, `x + x AS x` would double it at each."""


def moved(condition: Expression, item: Item, outputs: Mapping[int, Expression]) -> Expression | None:
    """The condition with the columns of `item` replaced by the `outputs` that give them, if it can be."""
    nodes = list(walk(condition))
    fields = [node.field for node in nodes if isinstance(node, FieldRef) and node.field.item is item]
    if any(isinstance(node, Subquery | Star) for node in nodes) or any(one.position not in outputs for one in fields):
        return None

    def substituted(node: Node) -> Node | None:
        if isinstance(node, FieldRef) and node.field.item is item and node.field.position is not None:
            return outputs[node.field.position]
        return None

    result: Expression = rewrite(condition, substituted)
    return result if sum(1 for _ in walk(result)) <= len(nodes) + MOST_GROWTH else None
