"""CREATE, ALTER, DROP and their kin, as dumps, install scripts and migrations write them."""

from dataclasses import replace
from typing import Literal

from lesson_engine.dialects.innodb.sql import syntax
from lesson_engine.dialects.innodb.sql.parser.columns import Columns
from lesson_engine.dialects.innodb.sql.syntax import DropPart, PutColumn, RenamePart, Switch, TableOption, typed
from lesson_engine.sql.errors import NotModelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax.definitions import Alteration, SetDefault
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.queries import Name

PROGRAMS = ("trigger", "procedure", "function", "event")
_ADMINISTERED = ("user", "role", "tablespace", "server")
_OPTIONS = words("""
    engine auto_increment charset collate comment row_format algorithm lock avg_row_length checksum compression
    connection delay_key_write encryption insert_method key_block_size max_rows min_rows pack_keys stats_auto_recalc
    stats_persistent stats_sample_pages tablespace autoextend_size storage engine_attribute secondary_engine
""")
_PARTITION_CHANGES = words("partition partitioning")


class Definitions(Columns):
    def skip_rest(self) -> None:
        while not self.at_end():
            self.skip_one()

    def administer(self, what: str | None = None) -> Statement:
        statement = syntax.Administer(what or self.key.upper(), position=self.token.start)
        self.skip_rest()
        return statement

    def definer(self) -> None:
        """The model has one account, which may do anything."""
        if not self.phrase("definer", "="):
            return
        if self.accept("current_user"):
            self.accept("(", ")")
            return
        self.option_value()
        if self.accept("@"):
            self.option_value()

    def create(self) -> Statement:
        first = self.index == 0
        self.advance()
        replaces = self.phrase("or", "replace")
        algorithm = self.option_value() if self.phrase("algorithm", "=") else ""
        self.definer()
        if self.key in PROGRAMS:
            if not first or replaces:
                raise self.rejected() if replaces else self.lacks(f"CREATE {self.key.upper()} in this place")
            while self.token.kind != "end":
                self.skip_one()
            return syntax.CreateProgram(self.text)
        if self.key in ("sql", "view"):
            return self._view(replaces, algorithm)
        if self.key in ("database", "schema"):
            self.advance()
            if_not_exists, name = self.phrase("if", "not", "exists"), typed(self.name())
            return syntax.DefineDatabase(name, tuple(self._options()), True, if_not_exists)
        if self.key in _ADMINISTERED:
            return self.administer(f"CREATE {self.key.upper()}")
        if self.key in ("temporary", "table"):
            return self._table()
        kind = self.index_kind()
        if not self.accept("index"):
            raise self.lacks(f"CREATE {self.key.upper()} on MySQL")
        index = self.name()
        self.index_options()
        self.expect("on")
        return syntax.AlterTable(self.qualified_name(), (self.key_definition(index, kind), *self._options()))

    def _table(self) -> Statement:
        temporary = self.accept("temporary")
        self.expect("table")
        if_not_exists = self.phrase("if", "not", "exists")
        table = syntax.CreateTable(self.qualified_name(), (), if_not_exists, temporary)
        if self.accept("like"):
            return replace(table, like=self.qualified_name())
        if self.accept("(", "like"):
            table = replace(table, like=self.qualified_name())
            self.expect(")")
            return table
        listed = self.key == "(" and self.peek() not in ("select", "with", "(")
        actions = [action for element in self.bracketed(self.element) for action in element] if listed else []
        actions += self._options()
        while self.accept(","):
            actions += self._options(at_least_one=True)
        table = replace(table, actions=tuple(actions))
        if self.at_end():
            return table
        if self.key in ("ignore", "replace"):
            table = replace(table, mode="ignore" if self.advance().key == "ignore" else "replace")
        self.accept("as")
        return replace(table, query=self.inner_query())

    def _view(self, replaces: bool, algorithm: str) -> Statement:
        _ = self.phrase("sql", "security") and self.one_of("definer", "invoker")
        self.expect("view")
        view = syntax.CreateView(self.qualified_name(), self.optional_names(), None, replaces, algorithm == "temptable")
        self.expect("as")
        query = self.attempt(self.inner_query)
        if isinstance(query, NotModelled):
            self.skip_rest()
            return replace(view, lacking=query.message)
        if checked := self.peek() in ("cascaded", "local", "check") and self.accept("with"):
            _ = self.accept("cascaded") or self.accept("local")
            self.expect("check", "option")
        if not self.at_end():
            view = replace(view, lacking=self.unknown().message)
            self.skip_rest()
            return view
        return replace(view, query=query, checked=checked)

    def alter(self) -> Statement:
        self.advance()
        if self.key in ("database", "schema"):
            self.advance()
            name = typed(self.name()) if self.at_name() and self.key not in _OPTIONS else None
            return syntax.DefineDatabase(name, tuple(self._options(at_least_one=True)), False)
        if self.key in _ADMINISTERED:
            return self.administer(f"ALTER {self.key.upper()}")
        if self.key in ("algorithm", "definer", "sql", "view"):
            algorithm = self.option_value() if self.phrase("algorithm", "=") else ""
            self.definer()
            return self._view(True, algorithm)
        if not self.accept("table"):
            raise self.lacks(f"ALTER {self.key.upper()} on MySQL")
        table = syntax.AlterTable(self.qualified_name(), ())
        while not (table.actions or table.new_name) or self.accept(","):
            if self.key == "rename" and self.peek() not in ("column", "index", "key"):
                self.advance()
                _ = self.accept("to") or self.accept("as")
                table = replace(table, new_name=self.qualified_name())
            else:
                table = replace(table, actions=(*table.actions, *self._alteration()))
        return table

    def drop(self) -> Statement:
        self.advance()
        if self.accept("index"):
            index = self.label()
            self.expect("on")
            return syntax.AlterTable(self.qualified_name(), (DropPart("index", index), *self._options()))
        if self.key in _ADMINISTERED:
            return self.administer(f"DROP {self.key.upper()}")
        temporary = self.accept("temporary")
        kind = {"tables": "table", "schema": "database"}.get(self.key, self.key)
        if kind not in ("table", "view", "database", *PROGRAMS):
            raise self.lacks(f"DROP {self.key.upper()} on MySQL")
        self.advance()
        if_exists, names = self.phrase("if", "exists"), self.listed(self.qualified_name)
        _ = self.accept("cascade") or self.accept("restrict")
        return syntax.Drop(kind, names, if_exists, temporary)

    def truncate(self) -> Statement:
        self.advance()
        self.accept("table")
        return syntax.Maintain("truncate", (self.qualified_name(),))

    def maintain(self) -> Statement:
        command: Literal["analyze", "optimize"] = "analyze" if self.advance().key == "analyze" else "optimize"
        _ = self.accept("no_write_to_binlog") or self.accept("local")
        self.one_of("table", "tables")
        return syntax.Maintain(command, self.listed(self.qualified_name))

    def rename(self) -> Statement:
        def pair() -> tuple[Name, Name]:
            old = self.qualified_name()
            self.expect("to")
            return old, self.qualified_name()

        self.advance()
        self.one_of("table", "tables")
        return syntax.RenameTables(self.listed(pair))

    def _alteration(self) -> list[Alteration]:
        if self.peek() in _PARTITION_CHANGES:
            raise self.lacks("changes to partitions")
        if self.accept("add"):
            self.accept("column")
            elements = self.bracketed(self.element) if self.key == "(" else (self.element(),)
            return [action for element in elements for action in element]
        if self.key in ("modify", "change"):
            renames = self.advance().key == "change"
            self.accept("column")
            old = self.name() if renames else self.token.value
            column, *keys = self.column_definition()
            assert isinstance(column, PutColumn)
            return [replace(column, replaces=old), *keys]
        if self.accept("alter"):
            return [self._altered()]
        if self.accept("drop"):
            return [self._dropped()]
        if self.accept("rename"):
            is_column, old = self.advance().key == "column", self.name()
            self.expect("to")
            return [RenamePart("column" if is_column else "index", old, self.name())]
        if self.accept("disable", "keys") or self.accept("enable", "keys"):
            return [TableOption("keys", "")]
        if self.phrase("convert", "to"):
            return [TableOption("convert", ""), *self._options(at_least_one=True)]
        return [TableOption("force", "")] if self.accept("force") else self._options(at_least_one=True)

    def _altered(self) -> Alteration:
        if self.accept("index"):
            return Switch("index", self.name(), self.one_of("visible", "invisible") == "visible")
        if self.accept("check") or self.accept("constraint"):
            return Switch("check", self.name(), self.choice({"enforced": True, "not enforced": False}))
        self.accept("column")
        name = self.name()
        if self.phrase("drop", "default"):
            return SetDefault(name, None)
        self.expect("set")
        if self.accept("default"):
            return SetDefault(name, self.default())
        return Switch("column", name, self.one_of("visible", "invisible") == "visible")

    def _dropped(self) -> Alteration:
        if self.phrase("primary", "key"):
            return DropPart("index", "primary")
        if self.accept("index") or self.accept("key"):
            return DropPart("index", self.label())
        if self.phrase("foreign", "key"):
            return DropPart("foreign key", self.name())
        if self.key in ("check", "constraint"):
            return DropPart("check" if self.advance().key == "check" else "constraint", self.name())
        self.accept("column")
        return DropPart("column", self.name())

    def _options(self, *, at_least_one: bool = False) -> list[Alteration]:
        options: list[Alteration] = []
        while self.key in _OPTIONS or self.key in ("default", "character") or (at_least_one and not options):
            if self.key == "partition":
                break
            self.accept("default")
            name = "charset" if self.phrase("character", "set") else self.one_of(*_OPTIONS)
            self.accept("=")
            read = {"charset": self.charset, "collate": self.collation}.get(name, self.option_value)
            options.append(TableOption(name, read()))
        if self.accept("partition", "by"):
            self.skip_rest()
            options.append(TableOption("partition", ""))
        return options
