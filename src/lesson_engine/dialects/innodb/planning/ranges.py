"""Which spans of an index can hold the rows that a condition accepts.

A condition is first reduced to ANDs and ORs of `column operator value`. Whatever else it says is left to the filter.
For one index that becomes a list of *boxes*, each with an interval for every column, and each box gives one span.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor

from lesson_engine.dialects.innodb.sql import collations, values
from lesson_engine.dialects.innodb.sql.semantics import MYSQL
from lesson_engine.dialects.innodb.sql.syntax import Assign
from lesson_engine.dialects.innodb.storage.keys import NULL, SUPREMUM, TOP, Key, Layout, Span, mirrored
from lesson_engine.executor.conditions import MIRRORED, bare, bind_side, is_volatile
from lesson_engine.executor.plan import Condition, Item
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.records import record
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import is_known
from lesson_engine.sql.comparisons import COMPARISONS
from lesson_engine.sql.errors import Refusal
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import Constant, Expression, Operator

MOST_BOXES = 5_000
"""Past this many pairings the rest of an AND is left to the filter. The server would go on, and so lock less."""
_OPPOSITE = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_LAST_INSERT_ID = syntax.Call("last_insert_id")
_ANYTHING = Span()
_ABOVE_NULL: Key = (NULL, TOP)


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    """The operator is one of the six, `like`, `is null` or `is not null`. `joined`: the value is another table's."""

    position: int
    operator: str
    value: Bound | None = None
    joined: bool = False


@record
class Junction:
    """An AND of nothing says nothing."""

    is_or: bool
    terms: tuple[Term, ...] = ()


Term = Comparison | Junction
Box = tuple[Span, ...]
SILENT = Junction(False)
NEVER = Junction(True)
"""What the optimizer knows to be false without reading a row, such as `a < a`."""


def whole_condition(parts: Sequence[Condition], item: Item) -> Junction:
    """The optimizer puts the value of `n = 1` into `n > 3`, and so may see that no row can match.

    It does not put one into a view's column. That comparison then only filters the row that the equality finds.
    """
    terms = [term(part.node, part.scope, item) for part in parts]
    fixed = equalities(Junction(False, tuple(terms)))
    for at, (part, one) in enumerate(zip(parts, terms, strict=True)):
        if isinstance(one, Comparison) and one.operator in _OPPOSITE and one.position in fixed:
            if part.through_view and one.operator != "=":
                terms[at] = SILENT
            elif _rules_out(fixed[one.position], one):
                terms[at] = NEVER
    return Junction(False, tuple(terms))


def _rules_out(equality: Comparison, other: Comparison) -> bool:
    sides = [one.value for one in (equality, other) if one.value and is_known(one.value)]
    numbers = [side.value for side in sides if values.is_integer(side.type) and side.value is not None]
    return len(numbers) == 2 and not COMPARISONS[other.operator](*numbers)


def term(node: Expression, scope: Scope, item: Item, negated: bool = False) -> Term:
    def join(is_or: bool, parts: Sequence[Expression], flip: bool = False) -> Term:
        is_or, terms = is_or != (negated != flip), [term(part, scope, item, negated != flip) for part in parts]
        if NEVER in terms and not is_or:
            return NEVER
        return Junction(is_or, tuple(one for one in terms if one != NEVER))

    if not isinstance(node, syntax.And | syntax.Or | syntax.Not) and _is_never(node, scope, negated):
        return NEVER
    match node:
        case syntax.Not(operand):
            return term(operand, scope, item, not negated)
        case syntax.And(operands) | syntax.Or(operands):
            return join(isinstance(node, syntax.Or), operands)
        case syntax.Between(operand, low, high, flip):
            return join(False, [Operator(">=", operand, low), Operator("<=", operand, high)], flip)
        case syntax.InList(operand, items, flip):
            return join(True, [Operator("=", operand, one) for one in items], flip)
        case Operator("=", syntax.Row(left), syntax.Row(right)) if not negated:
            return join(False, [Operator("=", one, other) for one, other in zip(left, right, strict=True)])
        case syntax.Is(FieldRef(field), "null", flip) if field.item is item and field.position is not None:
            return Comparison(field.position, "is not null" if flip != negated else "is null")
        case Operator("~~", left, pattern) if left and not negated:
            found = _compared(left, "like", pattern, scope, item)
            is_anchored = found and found.value and is_known(found.value) and (found.value.value or "")[:1] not in "%_"
            return found if found and is_anchored else SILENT
        case Operator(name, left, right) if name in _OPPOSITE and left is not None:
            name = _OPPOSITE[name] if negated else name
            if name in ("<", ">", "<>") and left == right and not _may_vary(left, scope):
                return NEVER
            found = _compared(left, name, right, scope, item)
            found = found or _compared(right, MIRRORED.get(name, name), left, scope, item)
            return NEVER if found and _is_out_of_range(found, item) else found or SILENT
        case syntax.IsDistinct(left, right, flip) if flip != negated:
            if right == Constant("null", "null"):
                return term(syntax.Is(left, "null"), scope, item)
            found = _compared(left, "=", right, scope, item)
            return (
                found if found and found.value and is_known(found.value) and found.value.value is not None else SILENT
            )
        case FieldRef(field) if values.is_integer(field.bound.type):
            return term(Operator("<>", node, Constant("integer", "0")), scope, item, negated)
    return SILENT


def _is_never(node: Expression, scope: Scope, negated: bool) -> bool:
    """As the first half of an optional filter is, in a procedure that was given the value: `p IS NULL OR id = p`."""
    if any(isinstance(part, FieldRef | Assign) for part in syntax.walk(node)) or _may_vary(node, scope):
        return False
    test = MYSQL.condition(bind_side(node, scope)[0], "WHERE")
    return is_known(test) and (test.value is None or bool(test.value) == negated)


def _is_out_of_range(found: Comparison, item: Item) -> bool:
    kind, value = item.table.definition.columns[found.position].type, found.value
    if found.operator != "=" or not (values.is_integer(kind) and value and is_known(value)):
        return False
    return isinstance(value.value, int) and not kind.modifiers[0] <= value.value <= kind.modifiers[1]


def _may_vary(node: Expression, scope: Scope) -> bool:
    return is_volatile(node, scope) or any(isinstance(part, syntax.Subquery) for part in syntax.walk(node))


def _position(node: Expression, item: Item) -> int | None:
    """Of the item's column that this is, or of the generated column that is defined as this very expression."""
    if isinstance(node, FieldRef):
        return node.field.position if node.field.item is item else None
    generated = [(at, one.generated) for at, one in enumerate(item.table.definition.columns) if one.generated]
    if not generated or any(isinstance(part, FieldRef) and part.field.item is not item for part in syntax.walk(node)):
        return None
    return next((at for at, expression in generated if bare(expression) == bare(node)), None)


def _compared(column: Expression, operator: str, other: Expression, scope: Scope, item: Item) -> Comparison | None:
    if (position := _position(column, item)) is None:
        return None
    calls = (node for node in syntax.walk(other, subqueries=False) if isinstance(node, syntax.Call))
    if any(scope.planner.is_volatile(call.name) and call != _LAST_INSERT_ID for call in calls):
        return None  # It is computed anew for each row, so every row is read.
    bound, reads = bind_side(other, scope)
    kind = item.table.definition.columns[position].type
    value = None if item.slot in reads else MYSQL.search_value(bound, kind, operator)
    return Comparison(position, operator, value, bool(reads)) if value else None


def comparisons(whole: Term) -> Iterator[Comparison]:
    if isinstance(whole, Comparison):
        yield whole
    else:
        for part in whole.terms:
            yield from comparisons(part)


def equalities(whole: Term) -> dict[int, Comparison]:
    """The columns that every accepted row has one value in."""
    if isinstance(whole, Comparison):
        return {whole.position: whole} if whole.operator in ("=", "is null") else {}
    if whole.is_or and len(whole.terms) != 1:
        return {}
    return {position: found for part in whole.terms for position, found in equalities(part).items()}


def spans(
    whole: Term, layout: Layout, known: Mapping[Comparison, Value], is_lookup: bool = False, locks: bool = False
) -> list[Span]:
    """In index order, and apart. A comparison whose value is not `known` says nothing.

    Only a lookup cuts a value down to the prefix that the index holds. A range gives up on one that is longer.
    """
    if not is_lookup and any(part.prefix for part in layout.parts):
        room = {at: part.prefix for at, part in zip(layout.fields, layout.parts, strict=True) if part.prefix}
        known = {
            one: value
            for one, value in known.items()
            if one.operator == "like" or one.position not in room or len(value or "") <= room[one.position]
        }
    merged: list[Span] = []
    for span in sorted(map(_span, _boxes(whole, layout, known, locks))):
        if merged and span.low <= merged[-1].high:
            merged[-1] = Span(merged[-1].low, max(span.high, merged[-1].high))
        else:
            merged.append(span)
    return merged


def _boxes(whole: Term, layout: Layout, known: Mapping[Comparison, Value], locks: bool) -> list[Box]:
    fields = layout.searchable
    everything = (_ANYTHING,) * len(fields)
    if isinstance(whole, Comparison):
        if whole.position not in fields or (whole.value is not None and whole not in known):
            return [everything]
        place = fields.index(whole.position)
        intervals = _intervals(whole.operator, known.get(whole), layout, place)
        intervals = list(map(_mirrored, intervals)) if layout.parts[place].descending else intervals
        return [(*everything[:place], interval, *everything[place + 1 :]) for interval in intervals]
    if whole.is_or:
        return list(dict.fromkeys(box for part in whole.terms for box in _boxes(part, layout, known, locks)))
    boxes, work = [everything], 0
    for part in whole.terms:
        others = _boxes(part, layout, known, locks)
        work += (len(boxes) - 1) * (len(others) - 1)
        if work > MOST_BOXES and locks:
            raise Refusal(f"The statement locks more than {MOST_BOXES:,} combinations of values, which is the limit.")
        if work > MOST_BOXES:
            break
        if others != [everything]:
            met = (tuple(map(_common, one, other)) for one in boxes for other in others)
            boxes = [box for box in met if all(interval.low < interval.high for interval in box)]
    return boxes


def _common(one: Span, other: Span) -> Span:
    return Span(max(one.low, other.low), min(one.high, other.high))


def _intervals(operator: str, value: Value, layout: Layout, place: int) -> list[Span]:
    column = layout.table.columns[layout.fields[place]]
    bottom = _ABOVE_NULL if column.nullable else ()
    if operator in ("is null", "is not null"):
        return [Span(bottom)] if operator == "is not null" else [Span.of((NULL,))] * column.nullable
    if value is None:
        return []
    if operator == "like":
        start, whole = collations.like_prefix(value)
        low = layout.ascending(place, start)
        letters = low[1].partition("\0")[0] if column.type.name.startswith("0900_as") else low[1]
        return [Span.of((low,)) if whole else Span(((1, letters),), ((1, letters + collations.LAST_CHARACTER),))]
    if layout.parts[place].prefix:
        if operator == "<>":
            return [Span(bottom)]
        operator = {"<": "<=", ">": ">="}.get(operator, operator)  # Other values may share its prefix.
    if values.is_integer(column.type) and value != floor(value):
        rounded = {"=": [], "<>": [Span(bottom)]}
        if operator in rounded:
            return rounded[operator]
        operator, value = (">=", ceil(value)) if ">" in operator else ("<=", floor(value))
    at: Key = (layout.ascending(place, value),)
    below, above = Span(bottom, at), Span((*at, TOP))
    return {
        "=": [Span.of(at)],
        "<>": [below, above],
        "<": [below],
        "<=": [Span(bottom, above.low)],
        ">": [above],
        ">=": [Span(at)],
    }[operator]


def _mirrored(interval: Span) -> Span:
    """The same values in a descending index. An end that came just before a value comes just after it."""

    def end(key: Key) -> Key:
        if key in ((), SUPREMUM):
            return () if key else SUPREMUM
        return (mirrored(key[0]),) if len(key) == 2 else (mirrored(key[0]), TOP)

    return Span(end(interval.high), end(interval.low))


def _span(box: Box) -> Span:
    """Each end takes in the next column for as long as it includes its own value."""
    low: Key = ()
    for interval in box:
        low += interval.low
        if len(interval.low) != 1:
            break
    high: Key = ()
    for interval in box:
        if len(interval.high) == 1:
            return Span(low, high + interval.high)
        high += interval.high[:1]
    return Span(low, (*high, TOP))
