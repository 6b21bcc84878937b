"""INSERT, UPDATE, DELETE and MERGE."""

from typing import Literal

from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.parser.queries import Queries
from lesson_engine.sql.syntax.definitions import IndexKey
from lesson_engine.sql.syntax.expressions import ColumnRef, CurrentOf, Expression, Row, Star, Statement, Subquery
from lesson_engine.sql.syntax.queries import (
    Assignment,
    CommonTable,
    Delete,
    Insert,
    Merge,
    MergeAction,
    OnConflict,
    Output,
    TableRef,
    Update,
)

_OVERRIDING: dict[str, Literal["system", "user"]] = {"system value": "system", "user value": "user"}
_MERGE_CASES: dict[str, Literal["matched", "not matched", "not matched by source"]] = {
    "matched": "matched",
    "not matched": "not matched",
    "not matched by target": "not matched",
    "not matched by source": "not matched by source",
}


class Changes(Queries):
    def row_statement(self) -> Statement:
        ctes = self.ctes()
        match self.key:
            case "insert":
                return self.insert(ctes)
            case "update":
                return self.update(ctes)
            case "delete":
                return self.delete(ctes)
            case "merge":
                return self._merge(ctes)
        return self.query(ctes=ctes)

    def insert(self, ctes: tuple[CommonTable, ...]) -> Statement:
        position = self.advance().start
        self.expect("into")
        name = self.qualified_name()
        table = TableRef(name, self.name() if self.accept("as") else None, position=name.position)
        query_follows = self.peek() in ("select", "with", "table", "(") or (self.peek(), self.peek(2)) == (
            "values",
            "(",
        )
        columns = self.bracketed(self._target_column) if self.key == "(" and not query_follows else ()
        overriding = self.choice(_OVERRIDING) if self.accept("overriding") else None
        query = None if not (columns or overriding) and self.phrase("default", "values") else self.query()
        return Insert(table, columns, query, self._on_conflict(), self.returning(), ctes, overriding, position=position)

    def _target_column(self) -> str:
        name = self.name()
        if self.key == "." and self.peek(2) == "=":
            raise self.lacks(f'assignment to a field of "{name}" (a column after SET takes no table name)')
        self.refuse(dict.fromkeys(".[", "assignment to a part of a column"))
        return name

    def _on_conflict(self) -> OnConflict | None:
        position = self.token.start
        if not self.phrase("on", "conflict"):
            return None
        keys = tuple(key.expression for key in self.bracketed(self.index_key)) if self.key == "(" else ()
        predicate = self.where() if keys else None
        constraint = self.name() if not keys and self.phrase("on", "constraint") else None
        self.expect("do")
        if self.accept("nothing"):
            return OnConflict(keys, predicate, constraint, position=position)
        self.expect("update")
        return OnConflict(keys, predicate, constraint, self.assignments(), self.where(), position=position)

    def index_key(self) -> IndexKey:
        position = self.token.start
        if self.key == "(":
            expression = self.enclosed(self.expression)
        elif self.at_function() or self.peek() in (".", "["):
            expression = self.plain_function()
        else:
            expression = ColumnRef(self.name(), position=position)
        collation = self.dotted()[-1] if self.accept("collate") else None
        operator_class = self.dotted()[-1] if self.at_name() else None
        if operator_class and self.key == "(":
            self.operator_class_options()
        return IndexKey(expression, *self.direction(), operator_class, collation, position=position)

    def operator_class_options(self) -> None:
        raise self.lacks("options of an operator class")

    def update(self, ctes: tuple[CommonTable, ...]) -> Statement:
        position = self.advance().start
        table, assignments = self.target(), self.assignments()
        sources = self.listed(self.source) if self.accept("from") else ()
        return Update(table, assignments, sources, self._rows_where(), self.returning(), ctes, position=position)

    def delete(self, ctes: tuple[CommonTable, ...]) -> Statement:
        position = self.advance().start
        self.expect("from")
        table = self.target()
        sources = self.listed(self.source) if self.accept("using") else ()
        return Delete(table, sources, self._rows_where(), self.returning(), ctes, position=position)

    def target(self) -> TableRef:
        name = self.relation()
        aliased = self.accept("as") or (self.at_name() and self.key != "set")
        return TableRef(name, self.name() if aliased else None, position=name.position)

    def _rows_where(self) -> Expression | None:
        return CurrentOf(self.name()) if self.accept("where", "current", "of") else self.where()

    def assignments(self) -> tuple[Assignment, ...]:
        self.expect("set")
        return tuple(assignment for group in self.listed(self.assignment) for assignment in group)

    def assignment(self) -> tuple[Assignment, ...]:
        position = self.token.start
        if self.peek() == "[":
            return (self._element_assignment(),)
        several = self.key == "("
        columns = self.bracketed(self._target_column) if several else (self._target_column(),)
        self.expect("=")
        value = self.expression()
        if not several or (isinstance(value, Subquery) and value.kind == "scalar"):
            return (Assignment(columns, value, position=position),)
        if not isinstance(value, Row):
            raise not_modelled("SET (…) = anything but a row or a subquery", position)
        if len(columns) > 1 and any(isinstance(item, Star) for item in value.items):
            return (Assignment(columns, value, position=position),)
        if len(value.items) != len(columns):
            raise SqlError("42601", "number of columns does not match number of values", position=value.position)
        pairs = zip(columns, value.items, strict=True)
        return tuple(Assignment((column,), item, position=position) for column, item in pairs)

    def _element_assignment(self) -> Assignment:
        position, column = self.token.start, self.name()
        self.expect("[")
        index = None if self.key == ":" else self.expression()
        self.refuse({":": "assignment to a slice of an array"})
        self.expect("]")
        self.refuse(dict.fromkeys(".[", "assignment to a part of an element"))
        self.expect("=")
        return Assignment((column,), self.expression(), index, position=position)

    def returning(self) -> tuple[Output, ...]:
        if not self.accept("returning"):
            return ()
        self.refuse({"with": "RETURNING WITH"})
        return self.outputs()

    def _merge(self, ctes: tuple[CommonTable, ...]) -> Merge:
        position = self.advance().start
        self.expect("into")
        table = self.target()
        self.expect("using")
        source = self.source()
        self.expect("on")
        on = self.expression()
        actions = [self._merge_action()]
        while self.key == "when":
            actions.append(self._merge_action())
        return Merge(table, source, on, tuple(actions), self.returning(), ctes, position=position)

    def _merge_action(self) -> MergeAction:
        position = self.token.start
        self.expect("when")
        when = self.choice(_MERGE_CASES)
        condition = self.expression() if self.accept("and") else None
        self.expect("then")
        if self.phrase("do", "nothing"):
            return MergeAction(when, "nothing", condition, position=position)
        if when != "not matched":
            if self.one_of("update", "delete") == "delete":
                return MergeAction(when, "delete", condition, position=position)
            return MergeAction(when, "update", condition, self.assignments(), position=position)
        self.expect("insert")
        if self.phrase("default", "values"):
            return MergeAction(when, "insert", condition, position=position)
        columns = self.bracketed(self._target_column) if self.key == "(" else ()
        self.refuse({"overriding": "OVERRIDING in MERGE"})
        self.expect("values")
        return MergeAction(when, "insert", condition, (), columns, self.bracketed(self.expression), position=position)
