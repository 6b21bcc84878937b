"""MySQL's statements that read and write rows, and the way in to its parser."""

from dataclasses import replace
from functools import lru_cache
from typing import Literal

from lesson_engine.dialects.innodb.sql import syntax
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.parser.lexer import AnsiLexer
from lesson_engine.dialects.innodb.sql.parser.sessions import Sessions
from lesson_engine.dialects.innodb.sql.syntax import Change, Setting, typed
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, Statement
from lesson_engine.sql.syntax.queries import Name, Output, Query, Select, Source, TableRef

_RULES = {
    **dict.fromkeys(("select", "with", "table", "(", "values"), "reading"),
    **dict.fromkeys(("insert", "replace"), "inserting"),
    **dict.fromkeys(("begin", "start"), "begin"),
    **dict.fromkeys(("commit", "rollback"), "end"),
    **dict.fromkeys(("savepoint", "release"), "savepoint"),
    **dict.fromkeys(("lock", "unlock"), "lock"),
    **{word: word for word in ("set", "do", "create", "alter", "drop", "truncate", "rename", "use", "kill", "show")},
    **dict.fromkeys(("prepare", "execute", "deallocate"), "prepared"),
    **dict.fromkeys(("signal", "resignal"), "signal"),
    **dict.fromkeys(("analyze", "optimize"), "maintain"),
    **dict.fromkeys(("grant", "revoke", "flush"), "administer"),
    "call": "procedure_call",
    "get": "diagnostics",
    "update": "updating",
    "delete": "deleting",
}
_LACKING = words("""
    binlog cache change check checksum clone desc describe explain handler help import install load purge repair reset
    restart shutdown source stop uninstall xa
""")


@lru_cache(maxsize=4096)
def read(text: str, modes: frozenset[str] = frozenset()) -> tuple[tuple[Statement, ...], tuple[MysqlError, ...]]:
    """The statements, and the warnings that reading them gives. `modes` are those of sql_mode."""
    parser = Parser(text, modes)
    return parser.statements(), parser.warnings


def parse(text: str) -> tuple[Statement, ...]:
    return read(text)[0]


class Parser(Sessions):
    def __init__(self, text: str, modes: frozenset[str]) -> None:
        if "ANSI_QUOTES" in modes:
            self.lexer = AnsiLexer  # type: ignore[misc]
        self.pipes_concatenate = "PIPES_AS_CONCAT" in modes
        super().__init__(text)

    def statements(self) -> tuple[Statement, ...]:
        statements: list[Statement] = []
        while self.token.kind != "end":
            if not self.accept(";"):
                statements.append(self.statement())
        self.finish(*statements)
        return tuple(statements)

    def statement(self) -> Statement:
        if self.key in _LACKING:
            raise self.lacks(f"MySQL's {self.key.upper()} statement")
        if self.key not in _RULES:
            raise self.rejected() if self.token.kind == "word" else self.unexpected()
        rule = "prepared" if (self.key, self.peek()) == ("drop", "prepare") else _RULES[self.key]
        statement: Statement = getattr(self, rule)()
        if not self.at_end():
            raise self.rejected() if self.token.kind != "error" and self._cannot_follow() else self.unexpected()
        return statement

    def _cannot_follow(self) -> bool:
        """After a name that was taken as an alias, such as a misspelt keyword, no other name or number can come."""
        before = self.tokens[self.index - 1].key
        return before in ("returning", "offset", "ilike") and self.key not in self.not_names

    def reading(self) -> Statement:
        self.into, self.into_depth = (), self.depth + 1
        ctes = self.ctes()
        if self.key in ("update", "delete"):
            return replace(self.updating() if self.key == "update" else self.deleting(), ctes=ctes)
        query = self.query(ctes=ctes)
        return syntax.SelectInto(query, self.into) if self.into else query

    def do(self) -> Statement:
        self.advance()
        return syntax.Do(Query(Select(tuple(Output(node, "") for node in self.listed(self.expression)))))

    def inserting(self) -> Statement:
        word = self.advance()
        mode: Literal["insert", "ignore", "replace"] = "replace" if word.key == "replace" else "insert"
        _ = self.accept("low_priority") or self.accept("high_priority")
        mode = "ignore" if mode == "insert" and self.accept("ignore") else mode
        self.accept("into")
        name = self.qualified_name()
        columns: tuple[str, ...] | None = None
        if self.key == "(" and self.peek() not in ("select", "with", "("):
            columns = () if self.accept("(", ")") else tuple(one.name for one in self.bracketed(self._column))
        rows: tuple[tuple[Expression, ...], ...] = ()
        query = None
        if self.accept("values") or self.accept("value"):
            rows = self.listed(self._values)
        elif columns is None and self.accept("set"):
            settings = self.listed(self._setting)
            columns, rows = tuple(one.column.name for one in settings), (tuple(one.value for one in settings),)
        elif self.key == "default":
            raise self.rejected()
        else:
            query = self.inner_query()
        alias = typed(self.name()) if rows and self.accept("as") else None
        renamed = self.optional_names() if alias else ()
        updates = mode != "replace" and self.phrase("on", "duplicate", "key", "update")
        on_duplicate = self.listed(self._setting) if updates else ()
        return syntax.Insert(
            TableRef(name), columns, rows, query, mode, alias, on_duplicate, renamed, position=word.start
        )

    def _values(self) -> tuple[Expression, ...]:
        self.accept("row")
        return () if self.accept("(", ")") else self.bracketed(self.expression)

    def _column(self) -> ColumnRef:
        column = self.column()
        assert isinstance(column, ColumnRef)
        return column

    def _setting(self) -> Setting:
        column = self._column()
        self.one_of("=", ":=")
        return Setting(column, self.expression())

    def _ignores(self) -> bool:
        self.advance()
        self.accept("low_priority")
        self.accept("quick")
        return self.accept("ignore")

    def updating(self) -> Change:
        ignore, sources = self._ignores(), self.listed(self.source)
        self.expect("set")
        return self._change(sources, self.listed(self._setting), (), ignore)

    def deleting(self) -> Change:
        def target() -> Name:
            position, parts = self.token.start, [self.name()]
            while not self.accept(".", "*") and self.accept("."):
                parts.append(self.label())
            return self.name_from(tuple(parts), position)

        ignore, has_from, names = self._ignores(), self.accept("from"), self.listed(target)
        if not has_from or len(names) > 1 or self.key == "using":
            self.expect("using" if has_from else "from")
            return self._change(self.listed(self.source), (), tuple(name.name for name in names), ignore)
        table = TableRef(names[0], typed(self.name()) if self.accept("as") or self.at_name() else None)
        if self.key in ("force", "use", "ignore"):
            raise self.rejected()
        return self._change((table,), (), (), ignore)

    def _change(
        self, sources: tuple[Source, ...], settings: tuple[Setting, ...], targets: tuple[str, ...], ignore: bool
    ) -> Change:
        where = self.where()
        if targets and self.key in ("order", "limit"):
            raise self.rejected()
        order_by = self.order_by()
        limit = self.count() if self.accept("limit") else None
        if self.key in ("for", "offset", ","):
            raise self.rejected()
        if (len(sources) > 1 or not isinstance(sources[0], TableRef)) and (order_by or limit is not None):
            raise ER.WRONG_USAGE("UPDATE", "ORDER BY" if order_by else "LIMIT")
        return Change(sources, settings, targets, where, order_by, limit, ignore)
