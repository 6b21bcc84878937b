"""SELECT, where MySQL spells it differently."""

from dataclasses import replace
from functools import reduce
from typing import Literal

from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.parser.expressions import Expressions
from lesson_engine.dialects.innodb.sql.parser.lexer import HINT
from lesson_engine.dialects.innodb.sql.syntax import (
    Assignable,
    HintedSelect,
    Local,
    Spelt,
    StraightJoin,
    typed,
)
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.parser.sources import QUERY_CONTINUATIONS
from lesson_engine.sql.syntax.expressions import (
    Call,
    ColumnRef,
    Constant,
    Expression,
    Node,
    Star,
    rewrite,
)
from lesson_engine.sql.syntax.queries import (
    CommonTable,
    Derived,
    IndexHint,
    Join,
    Locking,
    Output,
    Policy,
    Query,
    Select,
    SetOperation,
    Source,
    TableRef,
)

_NOT_AFTER_LOCKING = words("limit order group offset nowait skip wait")
_HINTS: dict[str, Literal["force", "use", "ignore"]] = {"force": "force", "use": "use", "ignore": "ignore"}
_SELECT_OPTIONS = words("all distinct distinctrow straight_join sql_no_cache sql_calc_found_rows high_priority")


class Queries(Expressions):
    into: tuple[Assignable, ...] = ()
    """The variables after the current statement's INTO."""
    into_depth = 1

    def output(self) -> Output:
        """A column with no alias is called by its own text."""
        start, first = self.token.start, self.index
        if self.accept("*"):
            return Output(Star(position=start), position=start)
        node = self.expression()
        text = self.text[start : self.tokens[self.index - 1].end]
        if self.accept("as") or self.at_name() or self.token.kind == "string":
            return Output(node, Spelt(self.string()) if self.token.kind == "string" else self.name(), position=start)
        match node:
            case ColumnRef() | Star():
                return Output(node, position=start)
            case Local(name):
                text = typed(name)
            case Constant("null"):
                text = "NULL"
            case Constant("string"):
                text = next((token.value for token in self.tokens[first : self.index] if token.kind == "string"), "")
            case Constant("integer" | "decimal"):
                text = node.text
        return Output(node, Spelt(text[:255]), position=start)

    def select(self) -> Select:
        position = self.token.start
        self.expect("select")
        time_limit, options = self._optimizer_hints()
        while self.key in _SELECT_OPTIONS:
            self.refuse({"sql_calc_found_rows": "SQL_CALC_FOUND_ROWS"})
            options.add(self.advance().key)
        self.warnings += (ER.DEPRECATED_NO_CACHE(),) if "sql_no_cache" in options else ()
        distinct: tuple[()] | None = () if options & {"distinct", "distinctrow"} else None
        if self.key == "on":
            raise self.rejected()
        outputs = self.listed(self.output)
        self._into()
        sources = self.listed(self.source) if not self.accept("from", "dual") and self.accept("from") else ()
        where = self.where()
        group_by = self.listed(self.expression) if self.phrase("group", "by") else ()
        aliases = {output.alias: output.expression for output in outputs if output.alias}

        def by_alias(node: Node) -> Node | None:
            if isinstance(node, ColumnRef) and node.table is None and node not in group_by:
                return aliases.get(node.name)
            return node if isinstance(node, Call) and node.name in ("count", "sum", "min", "max", "avg") else None

        having = rewrite(self.expression(), by_alias) if self.accept("having") else None
        clauses = self.with_windows(outputs), sources, where, group_by, having, distinct
        return HintedSelect(*clauses, "straight_join" in options, time_limit, position=position)

    def _optimizer_hints(self) -> tuple[int, set[str]]:
        if self.key != HINT:
            return 0, set()
        from lesson_engine.dialects.innodb.sql.parser.hints import read_hints

        return read_hints(self.advance())

    def _into(self) -> None:
        if self.depth == self.into_depth and not self.into and self.accept("into"):
            self.refuse(dict.fromkeys(("outfile", "dumpfile"), "files"))
            self.into = self.listed(self.assignable)

    def query(self, first: Query | None = None, ctes: tuple[CommonTable, ...] = ()) -> Query:
        self.refuse({"values": "the VALUES statement"})
        query = super().query(first, ctes)
        if not query.locking or isinstance(query.body, Select):
            return query
        if not isinstance(query.body, SetOperation) or query.order_by or query.limit:
            raise not_modelled("a locking clause after the ORDER BY or LIMIT of a UNION", query.locking[0].position)
        if not isinstance((last := query.body.right).body, Select) or last.locking:
            raise not_modelled("this locking clause after UNION", query.locking[0].position)
        # It belongs to the last SELECT alone.
        return replace(query, body=replace(query.body, right=replace(last, locking=query.locking)), locking=())

    def inner_query(self) -> Query:
        """One that is part of another kind of statement, and so has no INTO."""
        self.descend()
        query = self.query()
        self.depth -= 1
        return query

    def _common_table(self, recursive: bool) -> CommonTable:
        table = super()._common_table(recursive)
        if not isinstance(table.query, Query) or table.materialized is not None:
            raise not_modelled("anything but a plain query inside WITH", table.position)
        return replace(table, name=typed(table.name))

    def limits(self) -> tuple[Expression | None, Expression | None]:
        if not self.accept("limit"):
            return None, None
        first = self.count()
        if self.accept(","):
            return self.count(), first
        return first, self.count() if self.accept("offset") else None

    def count(self) -> Expression:
        if variable := self.local():
            return variable
        if self.token.kind != "integer":
            raise self.unexpected() if self.at_name() or self.key in ("?", "%", ":") else self.rejected()
        return Constant("integer", self.advance().value)

    def locking(self) -> tuple[Locking, ...] | None:
        """These come last: LIMIT after them is an error."""
        self._into()
        clauses = []
        while self.key in ("for", "lock"):
            position = self.token.start
            if self.phrase("lock", "in", "share", "mode"):
                clauses.append(Locking("FOR SHARE", position=position))
                continue
            self.advance()
            if self.key not in ("update", "share"):
                raise self.rejected()
            exclusive = self.advance().key == "update"
            tables = self.listed(self.qualified_name) if self.accept("of") else ()
            policy: Policy = "nowait" if self.accept("nowait") else "wait"
            policy = "skip locked" if policy == "wait" and self.phrase("skip", "locked") else policy
            clauses.append(Locking("FOR UPDATE" if exclusive else "FOR SHARE", tables, policy, position=position))
        if clauses and self.key in _NOT_AFTER_LOCKING:
            raise self.rejected()
        if len(clauses) > 1 and not all(clause.of for clause in clauses):
            raise not_modelled("two locking clauses for one table", clauses[1].position)
        self._into()
        return tuple(clauses) or None

    def at_function(self) -> bool:
        return False

    def _single_source(self) -> Source:
        if self.key == "(" and not self._at_bracketed_query():
            position, (first, *rest) = self.token.start, self.bracketed(self.source)
            return reduce(lambda left, right: Join("inner", left, right, position=position), rest, first)
        self.refuse({"json_table": "JSON_TABLE"})
        source = super()._single_source()
        if isinstance(source, Derived) and source.alias is None:
            raise ER.DERIVED_MUST_HAVE_ALIAS(position=source.position)
        return source

    def _at_bracketed_query(self) -> bool:
        """Whether the bracket holds a query, and not a join that starts with one."""
        if self.peek() != "(":
            return self.peek() in ("select", "with", "table", "values")
        depth = 0
        for distance in range(1, len(self.tokens) - self.index - 1):
            depth += (self.peek(distance) == "(") - (self.peek(distance) == ")")
            if not depth:
                return self.peek(distance + 1) in QUERY_CONTINUATIONS
        return True

    def source(self) -> Source:
        source = super().source()
        while self.key == "straight_join":
            position, right = self.advance().start, self._single_source()
            source = StraightJoin(
                "inner", source, right, self.expression() if self.accept("on") else None, position=position
            )
            while self.key in ("join", "inner", "cross", "left", "right", "natural"):
                source = self.join(source)
        return source

    def join(self, left: Source) -> Source:
        """An inner join needs no condition."""
        position = self.token.start
        if not (self.accept("join") or self.phrase("inner", "join") or self.phrase("cross", "join")):
            self.refuse({"full": "FULL JOIN, and neither does MySQL"})
            return super().join(left)
        right = self._single_source()
        using = self.bracketed(self.name) if self.accept("using") else ()
        on = self.expression() if not using and self.accept("on") else None
        return Join("inner", left, right, on, using, position=position)

    def alias(self) -> tuple[str | None, tuple[str, ...]]:
        alias, columns = super().alias()
        return alias and typed(alias), columns

    def table_ref(self) -> TableRef:
        name = self.qualified_name()
        self.refuse({"partition": "partitions"})
        alias = typed(self.name()) if self.accept("as") or self.at_name() else None
        hints = []
        while self.key in _HINTS:
            kind = _HINTS[self.advance().key]
            self.one_of("index", "key")
            self.accept("for", "join")
            self.refuse({"for": "an index hint with FOR ORDER BY or FOR GROUP BY"})
            hints.append(IndexHint(kind, () if kind == "use" and self.accept("(", ")") else self.bracketed(self.label)))
        return TableRef(name, alias, hints=tuple(hints), position=name.position)
