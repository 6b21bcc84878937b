"""SELECT, VALUES and set operations, with their WITH, ORDER BY, LIMIT and locking clauses."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal

from lesson_engine.sql.errors import Refusal, SqlError
from lesson_engine.sql.parser.expressions import AFTER_OUTPUT
from lesson_engine.sql.parser.sources import QUERY_CONTINUATIONS, Sources
from lesson_engine.sql.syntax.expressions import (
    Constant,
    Expression,
    Node,
    Operator,
    Star,
    Statement,
    Subquery,
    Window,
    rewrite,
)
from lesson_engine.sql.syntax.queries import (
    CommonTable,
    Locking,
    Output,
    Policy,
    Query,
    Select,
    SetOperation,
    Strength,
    TableRef,
    Values,
)

MOST_OUTPUTS = 1664
_STRENGTHS: dict[str, Strength] = {
    "update": "FOR UPDATE",
    "no key update": "FOR NO KEY UPDATE",
    "share": "FOR SHARE",
    "key share": "FOR KEY SHARE",
}
_SET_OPERATIONS: dict[str, tuple[Literal["UNION", "INTERSECT", "EXCEPT"], int]] = {
    "union": ("UNION", 1),
    "except": ("EXCEPT", 1),
    "intersect": ("INTERSECT", 2),
}


class Queries(Sources):
    @abstractmethod
    def row_statement(self) -> Statement:
        """A query, or a statement that changes rows."""

    def query_or_expression(self) -> Query | Expression:
        if self.at_query():
            return self.query()
        expression = self.expression()
        match expression:
            case Subquery("scalar", Query() as query) if self.key == ")" or self.key in QUERY_CONTINUATIONS:
                return self.query(query)
        return expression

    def query(self, first: Query | None = None, ctes: tuple[CommonTable, ...] = ()) -> Query:
        self.descend()
        if first is None and not ctes:
            ctes = self.ctes()
        inner = self._set_operations(first or self._query_term(), 0)
        order_by = self.order_by()
        locking = self.locking()
        limit, offset = self.limits()
        if locking is None and (limit or offset):
            locking = self.locking()
        self.depth -= 1
        if not (ctes or order_by or locking or limit or offset):
            return inner
        for clause, outer, within in (
            ("ORDER BY", order_by and order_by[0], inner.order_by),
            ("OFFSET", offset, inner.offset),
            ("LIMIT", limit, inner.limit),
            ("WITH", ctes and ctes[0], inner.ctes),
        ):
            if outer and within:
                raise SqlError("42601", f"multiple {clause} clauses not allowed", position=outer.position)
        return Query(
            inner.body,
            ctes or inner.ctes,
            order_by or inner.order_by,
            limit or inner.limit,
            offset or inner.offset,
            inner.locking + (locking or ()),
            position=inner.position,
        )

    def _set_operations(self, left: Query, above: int) -> Query:
        chain = 0
        while self.key in _SET_OPERATIONS and _SET_OPERATIONS[self.key][1] > above:
            kind, power = _SET_OPERATIONS[self.advance().key]
            chain = self.lengthen(chain)
            keep_all = self.key in ("all", "distinct") and self.advance().key == "all"
            right = self._set_operations(self._query_term(), power)
            left = Query(SetOperation(kind, left, right, keep_all, position=left.position), position=left.position)
        return left

    def _query_term(self) -> Query:
        position = self.token.start
        if self.key == "(":
            return self.enclosed(self.query)
        if self.accept("values"):
            rows = self.listed(lambda: self.bracketed(self.expression))
            return Query(Values(rows, position=position), position=position)
        if self.accept("table"):
            name = self.relation()
            return Query(Select((Output(Star()),), (TableRef(name, position=name.position),)), position=position)
        return Query(self.select(), position=position)

    def select(self) -> Select:
        position = self.token.start
        self.expect("select")
        distinct = None
        if self.accept("distinct"):
            distinct = self.bracketed(self.expression) if self.accept("on") else ()
        else:
            self.accept("all")
        empty = distinct is None and (self.at_end() or self.key in AFTER_OUTPUT)
        outputs = () if empty else self.outputs()
        self.refuse({"into": "SELECT INTO"})
        sources = self.listed(self.source) if self.accept("from") else ()
        where = self.where()
        group_by: tuple[Expression, ...] = ()
        if self.phrase("group", "by"):
            if not self.accept("all"):
                self.accept("distinct")
            group_by = self.listed(self._group_key)
        having = self.expression() if self.accept("having") else None
        return Select(self.with_windows(outputs), sources, where, group_by, having, distinct, position=position)

    def with_windows(self, outputs: tuple[Output, ...]) -> tuple[Output, ...]:
        """Reads any WINDOW clause, and puts its windows in the place of their names."""
        named: dict[str, Window] = {}

        def spelt_out(node: Node) -> Window | None:
            if not isinstance(node, Window) or (base := named.get(node.name)) is None:
                return None
            if node.partition_by or (node.order_by and base.order_by) or (base.frame and (node.order_by or node.frame)):
                return None  # The server rejects it, and the executor refuses a window that still has a name.
            return replace(base, order_by=node.order_by or base.order_by, frame=node.frame or base.frame)

        def define() -> None:
            name = self.name()
            self.expect("as")
            if self.key != "(" or name in named:
                raise self.unknown()
            window = self.window()
            named[name] = spelt_out(window) or window

        if not self.accept("window"):
            return outputs
        self.listed(define)
        result: tuple[Output, ...] = rewrite(outputs, spelt_out)
        return result

    def outputs(self) -> tuple[Output, ...]:
        position, outputs = self.token.start, [self.output()]
        while self.accept(","):
            if len(outputs) == MOST_OUTPUTS:
                message = f"The query has more than {MOST_OUTPUTS:,} columns, which is the limit."
                raise Refusal(message, position=position)
            outputs.append(self.output())
        return tuple(outputs)

    def output(self) -> Output:
        position = self.token.start
        if self.accept("*"):
            return Output(Star(position=position), position=position)
        expression = self.expression(output=True)
        bare = self.token.kind in ("word", "quoted") and self.key not in self.not_labels
        return Output(expression, self.label() if bare or self.accept("as") else None, position=position)

    def _group_key(self) -> Expression:
        if (self.key, self.peek()) in (("(", ")"), ("rollup", "("), ("cube", "("), ("grouping", "sets")):
            raise self.lacks("grouping sets, ROLLUP or CUBE")
        return self.expression()

    def locking(self) -> tuple[Locking, ...] | None:
        if self.key != "for":
            return None
        if self.accept("for", "read"):
            self.expect("only")
            return ()
        clauses = []
        while self.key == "for":
            position = self.advance().start
            strength = self.choice(_STRENGTHS)
            tables = self.listed(self.qualified_name) if self.accept("of") else ()
            policy: Policy = "wait"
            if self.accept("nowait"):
                policy = "nowait"
            elif self.phrase("skip", "locked"):
                policy = "skip locked"
            clauses.append(Locking(strength, tables, policy, position=position))
        return tuple(clauses)

    def limits(self) -> tuple[Expression | None, Expression | None]:
        """The limit and the offset, which may come in either order."""
        limit = self._limit()
        offset = None
        if self.accept("offset"):
            start = self.index
            offset = self.expression()
            if self.key in ("row", "rows"):
                if isinstance(offset, Operator) and self.tokens[start].key != "(":
                    raise self.unknown()
                self.advance()
        return limit or self._limit(), offset

    def _limit(self) -> Expression | None:
        position = self.token.start
        if self.accept("limit"):
            limit = Constant("null", "null", position=self.advance().start) if self.key == "all" else self.expression()
            if self.accept(","):
                self.expression()
                hint = "Use separate LIMIT and OFFSET clauses."
                raise SqlError("42601", "LIMIT #,# syntax is not supported", hint=hint, position=position)
            return limit
        if not self.accept("fetch"):
            return None
        self.one_of("first", "next")
        if self.key in ("row", "rows") and self.peek() in ("only", "with"):
            limit = Constant("integer", "1", position=position)
        elif self.key in ("+", "-"):
            number = self.signed_number()
            limit = Constant("integer" if number.lstrip("-").isdigit() else "decimal", number, position=position)
        else:
            limit = self.primary()
        self.one_of("row", "rows")
        self.refuse({"with": "FETCH … WITH TIES"})
        self.expect("only")
        return limit

    def ctes(self) -> tuple[CommonTable, ...]:
        if not self.accept("with"):
            return ()
        recursive = self.peek() not in ("as", "(") and self.accept("recursive")
        tables = [self._common_table(recursive)]
        while self.accept(","):
            self.lengthen(len(tables))
            tables.append(self._common_table(recursive))
        return tuple(tables)

    def _common_table(self, recursive: bool) -> CommonTable:
        position = self.token.start
        name, columns = self.name(), self.optional_names()
        self.expect("as")
        materialized = False if self.phrase("not", "materialized") else self.accept("materialized") or None
        self.descend()
        statement = self.enclosed(self.row_statement)
        self.depth -= 1
        self.refuse({"search": "SEARCH in a recursive query", "cycle": "CYCLE in a recursive query"})
        return CommonTable(name, statement, columns, materialized, recursive, position=position)
