"""Reads a statement's tree for its touches. It need not be exact, since whatever is built on it is then run."""

import csv
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from lesson_engine.diagnose.sql.parsing import tree
from lesson_engine.diagnose.sql.tokens import tokens
from lesson_engine.diagnose.sql.touches import Action, Bound, Given, Touch
from lesson_engine.dialects.innodb.sql import syntax as mysql
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.syntax import expressions as e
from lesson_engine.sql.syntax import queries as q

Scope = dict[str, Touch]
_CLOCKS = {"now", "current_timestamp", "current_date", "localtimestamp", "clock_timestamp", "utc_timestamp", "curdate"}
_SOME_TEXT = Given("string", "text", is_operand=True)
"""It shows only that a column holds text."""
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}


class Analysis:
    """`columns_of` gives a table's columns in order, if they are known. `variables` are those of stored code."""

    def __init__(
        self, sql: str, dialect: Dialect, columns_of: Callable[[str], Sequence[str]], variables: Mapping[str, Given]
    ) -> None:
        self.touches: list[Touch] = []
        self._columns_of = columns_of
        self._variables = variables
        self._holes = {token.start: token.text for token in tokens(sql, dialect) if token.kind == "hole"}
        self._common: Scope = {}
        self.tree = tree(sql, dialect)
        self._statement(self.tree, {})
        self.touches.sort(key=lambda touch: not touch.writes)

    def value(self, node: e.Node | None) -> Given | None:
        match node:
            case e.Constant(position=int(at)) if at in self._holes:
                return self._variables.get(self._holes[at], Given("hole", at=at))
            case e.Constant(kind, text):
                return Given(kind, text, node.position or -1)
            case e.Cast(operand, type) if inner := self.value(operand):
                return replace(inner, cast=inner.cast or type.name)
            case e.ColumnRef(name, table):
                return self._variables.get(f"{table}.{name}".lower() if table else name)
            case e.Call("uuid_to_bin" | "unhex", (argument,)) if (inner := self.value(argument)) and inner.known:
                return Given("binary", inner.text.replace("-", "").lower())
            case e.Call("lower" | "upper", (argument,)):
                return self.value(argument)
            case e.Call(name) if name in _CLOCKS:
                return Given("now")
            case e.Operator("+" | "-", left) if (inner := self.value(left)) and inner.kind == "now":
                return inner
        return None

    def _statement(self, node: e.Node, outer: Scope) -> Touch:
        """Returns the statement's result, as a touch with no table."""
        for common in getattr(node, "ctes", ()):
            self._common[common.name] = self._renamed(self._statement(common.query, outer), common.columns)
        scope = dict(outer)
        match node:
            case q.Query():
                return self._query(node, scope)
            case q.Insert(table, columns, query, conflict):
                target = self._insert(table, columns, query, "upsert" if conflict else "insert", scope)
                if conflict:
                    target.conflict = tuple(key.name for key in conflict.keys if isinstance(key, e.ColumnRef))
                    self._assign(target, conflict.assignments or (), {**scope, "excluded": target})
            case mysql.Insert(table, columns, rows, query, mode):
                action: Action = "insert" if mode == "insert" and not node.on_duplicate else "upsert"
                target = self._insert(table, columns or (), query or q.Query(q.Values(rows)), action, scope)
                self._set(target, node.on_duplicate, scope)
            case q.Update(table, assignments, sources, where):
                target = self._table(table, "update", scope)
                self._filter(sources, where, "read", scope)
                self._assign(target, assignments, scope)
            case q.Delete(table, sources, where):
                self._table(table, "delete", scope)
                self._filter(sources, where, "read", scope)
            case mysql.Change(sources, settings, deleted, where, order_by):
                self._filter(sources, where, "lock", scope)
                target = scope.get(deleted[0] if deleted else "") or next(iter(scope.values()))
                self._set(target, settings, scope)
                if not settings:
                    target.action = "delete"
                self._order(order_by, scope)
            case q.Merge(table, source, on, actions):
                target = self._table(table, "update", scope)
                self._filter([source], on, "read", scope)
                self._assign(target, [one for action in actions for one in action.assignments], scope)
                for column in (column for action in actions for column in action.columns):
                    target.mention(column)
        return self._result(getattr(node, "returning", ()), scope)

    def _query(self, query: q.Query, scope: Scope) -> Touch:
        match query.body:
            case q.Values(rows):
                values = [[self.value(item) for item in row] for row in rows]
                return self._constant_rows(values)
            case q.SetOperation(_, left, right):
                self._statement(right, scope)
                return self._statement(left, scope)
        own: Scope = {}
        self._filter(query.body.sources, query.body.where, "lock" if query.locking else "read", own, scope)
        scope = {**own, **{name: touch for name, touch in scope.items() if name not in own}}
        aliases = {output.alias for output in query.body.outputs}
        self._order([key for key in query.order_by if getattr(key.expression, "name", "") not in aliases], scope)
        self._mention([*query.body.group_by, query.body.having], scope)
        return self._result(query.body.outputs, scope)

    def _constant_rows(self, rows: Sequence[Sequence[Given | None]]) -> Touch:
        names = [f"column{number + 1}" for number in range(len(rows[0]) if rows else 0)]
        named = [{name: value for name, value in zip(names, row, strict=False) if value} for row in rows]
        return Touch("", "read", rows=named or [{}], columns={name: [] for name in names})

    def _result(self, outputs: Sequence[q.Output], scope: Scope) -> Touch:
        self._mention([output.expression for output in outputs], scope)
        if scope and [type(output.expression) for output in outputs] == [e.Star]:
            return next(iter(scope.values()))
        result = Touch("", "read")
        for number, output in enumerate(outputs):
            source = self._column(output.expression, scope)
            name = output.alias or (source[1] if source else f"column{number + 1}")
            result.mention(name)
            if source:
                result.joins.append((name, *source))
            elif value := self.value(output.expression):
                result.rows[0][name] = value
        if sources := dict.fromkeys(source for _, source, _ in result.joins):
            first = next(iter(sources))
            taken = [(name, column) for name, source, column in result.joins if source is first]
            result.narrow([{name: row[column] for name, column in taken if column in row} for row in first.rows])
        return result

    def _renamed(self, result: Touch, names: Sequence[str]) -> Touch:
        if not names:
            return result
        new = dict(zip(result.columns, names, strict=False))
        rows = [{new[name]: value for name, value in row.items() if name in new} for row in result.rows]
        joins = [(new[name], source, column) for name, source, column in result.joins if name in new]
        return Touch("", "read", rows=rows, columns={name: [] for name in names}, joins=joins)

    def _insert(
        self, table: q.TableRef, columns: Sequence[str], query: q.Query | None, action: Action, scope: Scope
    ) -> Touch:
        result = self._statement(query, scope) if query else Touch("", "read")
        target = self._table(table, action, scope)
        target.is_positional = not columns
        columns = columns or self._columns_of(target.table) or list(result.columns)
        target.listed = tuple(columns)
        target.rows = self._renamed(result, columns).rows
        for column in columns:
            target.columns[column] = [row[column] for row in target.rows if column in row]
        return target

    def _table(self, table: q.TableRef, action: Action, scope: Scope) -> Touch:
        name = table.name.name
        touch = self._common.get(name) or Touch(name, action, table.name.schema or "")
        if name not in self._common:
            self.touches.append(touch)
        scope[table.alias or name] = touch
        return touch

    def _filter(
        self,
        sources: Sequence[q.Source],
        where: e.Node | None,
        action: Action,
        scope: Scope,
        outer: Scope | None = None,
    ) -> None:
        conditions = [condition for source in sources for condition in self._source(source, action, scope)]
        visible = {**scope, **{name: touch for name, touch in (outer or {}).items() if name not in scope}}
        self._mention([where, *conditions], visible)
        for condition in [where, *conditions]:
            self._condition(condition, visible)

    def _source(self, source: q.Source, action: Action, scope: Scope) -> Iterator[e.Node]:
        """Adds its tables to the scope, and yields its join conditions."""
        match source:
            case q.TableRef():
                self._table(source, action, scope)
            case q.Derived(query, alias, columns):
                scope[alias or ""] = self._renamed(self._statement(query, scope), columns)
            case q.FunctionRef(call, alias, columns):
                arrays = [self._items(argument) for argument in call.arguments] if call.name == "unnest" else []
                scope[alias or call.name] = self._renamed(self._constant_rows([*zip(*arrays, strict=False)]), columns)
            case q.Join(_, left, right, on, using):
                yield from self._source(left, action, scope)
                before = list(scope)[-1]
                yield from self._source(right, action, scope)
                yield from [on] if on else []
                for name in using:
                    yield e.Operator("=", e.ColumnRef(name, before), e.ColumnRef(name, list(scope)[-1]))

    def _items(self, array: e.Node) -> list[Given | None]:
        while isinstance(array, e.Cast) and isinstance(array.operand, e.Cast | e.Array):
            array = array.operand
        if isinstance(array, e.Array):
            return [self.value(item) for item in array.items]
        value = self.value(array)
        if value and value.kind == "hole":
            return [replace(value, kind="holes")]
        if not value or not re.fullmatch(r"\{[^\n\r]{1,100000}\}", value.text):
            return []
        items = next(csv.reader([value.text[1:-1]], escapechar="\\", skipinitialspace=True))
        return [Given("integer" if item.isdigit() else "string", item, cast=value.cast) for item in items]

    def _condition(self, node: e.Node | None, scope: Scope) -> None:
        match node:
            case e.And(operands):
                for operand in operands:
                    self._condition(operand, scope)
            case e.Or(operands):
                self._either(operands, scope)
            case e.InList(left, items, False):
                self._either([e.Operator("=", left, item) for item in items], scope)
            case e.Quantified("=", left, "any", array) if column := self._column(left, scope):
                values = [value for value in self._items(array) if value]
                column[0].narrow([{column[1]: value} for value in values])
                column[0].columns[column[1]] += values
            case e.Operator("=", e.Row(lefts), e.Row(rights)):
                self._condition(e.And(tuple(map(e.Operator, "=" * len(lefts), lefts, rights))), scope)
            case e.Subquery("any", query, left, "=") | e.Operator("=", left, e.Subquery("scalar", query)):
                result, column = self._subquery(query, scope), self._column(left, scope)
                if column and result.joins:
                    self._join(column, result.joins[0][1:])
            case e.Operator(name, left, right):
                self._compare("=" if name in ("~", "~*") else name, left, right, scope)
            case e.Between(operand, low, _, False):
                self._compare(">=", operand, low, scope)
                self._compare("<=", operand, node.high, scope)
            case e.Is(operand, "null", negated):
                self._compare("is not" if negated else "=", operand, e.Constant("null", ""), scope)
            case e.ColumnRef() | e.Is(_, "true", False):
                self._compare("=", getattr(node, "operand", node), e.Constant("boolean", "true"), scope)
            case e.Not(operand) | e.Is(operand, "false", False):
                self._compare("=", operand, e.Constant("boolean", "false"), scope)

    def _either(self, alternatives: Sequence[e.Node], scope: Scope) -> None:
        before = {touch: touch.rows for touch in scope.values()}
        after: dict[Touch, list[dict[str, Given]]] = {touch: [] for touch in before}
        for alternative in alternatives:
            for touch in before:
                touch.rows = [{}]
            self._condition(alternative, scope)
            for touch in before:
                after[touch] += [row for row in touch.rows if row]
        for touch, rows in before.items():
            touch.rows = rows
            touch.narrow(after[touch])

    def _compare(self, operator: str, left: e.Node | None, right: e.Node | None, scope: Scope) -> None:
        column, other = self._column(left, scope), self._column(right, scope)
        if column and other and operator == "=":
            self._join(column, other)
            self._join(other, column)
        elif other and not column and operator in _MIRRORED:
            self._compare(_MIRRORED[operator], right, left, scope)
        elif column and (value := self.value(right)):
            column[0].mention(column[1], value)
            if operator == "=":
                column[0].narrow([{column[1]: value}])
            else:
                column[0].bounds.append(Bound(column[1], operator, value))

    def _join(self, column: tuple[Touch, str], other: tuple[Touch, str]) -> None:
        (touch, name), (source, source_name) = column, other
        if source.table:
            touch.joins.append((name, source, source_name))
            return
        touch.joins += [(name, table, origin) for output, table, origin in source.joins if output == source_name]
        values = [row.get(source_name) for row in source.rows]
        touch.columns.setdefault(name, []).extend(value for value in values if value)
        rows = touch.rows if len(touch.rows) == len(values) else [touch.rows[0]] * len(values)
        touch.rows = [{**row, name: value} if value else row for row, value in zip(rows, values, strict=True)]

    def _assign(self, target: Touch, assignments: Iterable[q.Assignment], scope: Scope) -> None:
        for assignment in assignments:
            for column in assignment.columns:
                # One element does not tell what the whole array becomes.
                value = assignment.value if assignment.index is None else e.ColumnRef(column)
                self._write(target, column, value, scope)

    def _set(self, target: Touch, settings: Iterable[mysql.Setting], scope: Scope) -> None:
        for setting in settings:
            touch = target if target.adds else (self._column(setting.column, scope) or [target])[0]
            touch.action = touch.action if touch.adds else "update"
            self._write(touch, setting.column.name, setting.value, scope)

    def _write(self, target: Touch, column: str, value: e.Expression, scope: Scope) -> None:
        target.sets[column] = self.value(value)
        results = [when.result for node in e.walk(value) if isinstance(node, e.Case) for when in node.whens]
        for result in [value, *results]:
            target.mention(column, self.value(result))
        self._mention([value], scope)

    def _order(self, keys: Sequence[e.SortKey], scope: Scope) -> None:
        self._mention(keys, scope)
        for touch, column in filter(None, (self._column(key.expression, scope) for key in keys)):
            touch.order += (column,)

    def _subquery(self, query: e.Statement, scope: Scope) -> Touch:
        name = f"subquery at {id(query)}"
        if name not in self._common:
            self._common[name] = self._statement(query, scope)
        return self._common[name]

    def _mention(self, nodes: Iterable[e.Node | None], scope: Scope) -> None:
        for node in (inner for root in nodes if root for inner in e.walk(root, subqueries=False)):
            if column := self._column(node, scope):
                column[0].mention(column[1])
                if isinstance(node, e.Call):
                    column[0].mention(column[1], _SOME_TEXT)
            elif isinstance(node, e.Subquery):
                self._subquery(node.query, scope)
            elif isinstance(node, e.Operator) and (column := self._column(node.left, scope)):
                operand = self.value(node.right)
                if node.name in ("~", "~*", "~~", "~~*", "||"):
                    column[0].mention(column[1], _SOME_TEXT)
                if operand and node.name in ("+", "-", "*", "/"):
                    operand = Given("now") if operand.cast == "interval" else replace(operand, is_operand=True)
                column[0].mention(column[1], operand)

    def _column(self, node: e.Node | None, scope: Scope) -> tuple[Touch, str] | None:
        match node:
            case e.Call("lower" | "upper", (inner,)) | e.Cast(inner):
                node = inner
        if not isinstance(node, e.ColumnRef) or self.value(node) or not scope:
            return None
        if node.table:
            return (scope[node.table], node.name) if node.table in scope else None
        owners = (touch for touch in scope.values() if node.name in self._names(touch))
        return next(owners, next(iter(scope.values()))), node.name

    def _names(self, touch: Touch) -> Container[str]:
        return self._columns_of(touch.table) if touch.table else touch.columns
