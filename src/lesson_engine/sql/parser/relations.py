"""CREATE TABLE with its partitions and parents, temporary relations, views and materialized views."""

from dataclasses import replace

from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.parser.tables import Tables
from lesson_engine.sql.syntax.definitions import (
    ColumnDefinition,
    Constraint,
    CreateTable,
    CreateTableAs,
    CreateView,
    ForValues,
    Like,
    OnCommit,
    Options,
    PartitionBy,
    Refresh,
)
from lesson_engine.sql.syntax.expressions import ColumnRef, Statement, TypeName
from lesson_engine.sql.syntax.queries import CommonTable, Name, Output, Query, Select, TableRef

_ON_COMMIT: dict[str, OnCommit] = {"preserve rows": "preserve rows", "delete rows": "delete rows", "drop": "drop"}


class Relations(Tables):
    def temporary(self) -> bool:
        if self.key in ("local", "global"):
            self.refuse({"global": "GLOBAL, which PostgreSQL ignores with a warning"})
            self.advance()
            return bool(self.one_of("temp", "temporary"))
        return self.accept("temp") or self.accept("temporary")

    def new_name(self, temporary: bool) -> Name:
        name = self.qualified_name()
        if temporary and name.schema not in (None, "pg_temp"):
            raise self.lacks("a temporary relation in another schema, which PostgreSQL rejects too")
        return replace(name, schema="pg_temp") if temporary else name

    def create_table(self, temporary: bool = False, unlogged: bool = False) -> Statement:
        if_not_exists = self.if_not_exists()
        table = CreateTable(self.new_name(temporary), (), if_not_exists, unlogged=unlogged)
        self.refuse({"of": "typed tables"})
        if self.phrase("partition", "of"):
            parent = self.qualified_name()
            elements = self.bracketed(self._partition_element) if self.key == "(" else ()
            table = replace(table, elements=elements, parents=(parent,), bounds=self.for_values())
        elif self._at_table_as():
            columns = self.optional_names()
            options, on_commit = self._table_options()
            tablespace = self.tablespace()
            query, with_data = self._as_query()
            filled = CreateTableAs(table.name, query, columns, if_not_exists, with_data, options, on_commit)
            return replace(filled, unlogged=unlogged, tablespace=tablespace)
        else:
            elements = () if self.accept("(", ")") else self.bracketed(self.table_element)
            parents = self.bracketed(self.qualified_name) if self.accept("inherits") else ()
            table = replace(table, elements=elements, parents=parents)
        if self.phrase("partition", "by"):
            table = replace(table, partition_by=self._partition_by())
        options, on_commit = self._table_options()
        return replace(table, options=options, on_commit=on_commit, tablespace=self.tablespace())

    def _at_table_as(self) -> bool:
        """Its list of columns, if it has one, gives no types."""
        return self.key != "(" or (
            self.peek(2) in (",", ")") and self.peek() != ")" and self.peek() not in self.not_names
        )

    def _table_options(self) -> tuple[Options, OnCommit | None]:
        self.accept("using", "heap")
        self.refuse({"using": "table access methods"})
        options = self.storage_options() if not self.phrase("without", "oids") and self.accept("with") else ()
        on_commit = self.choice(_ON_COMMIT) if self.phrase("on", "commit") else None
        return options, on_commit

    def _as_query(self) -> tuple[Query, bool]:
        self.expect("as")
        self.refuse({"execute": "CREATE TABLE AS EXECUTE"})
        return self.query(), self._with_data()

    def _with_data(self) -> bool:
        return self.choice({"data": True, "no data": False}) if self.accept("with") else True

    def _partition_element(self) -> ColumnDefinition | Constraint | Like:
        if self.at_constraint():
            return self.table_constraint()
        position = self.token.start
        column = ColumnDefinition(self.name(), TypeName(""), position=position)
        self.phrase("with", "options")
        return self.column_clauses(column)

    def _partition_by(self) -> PartitionBy:
        position = self.token.start
        strategy = self.name()
        keys = self.bracketed(self.index_key)
        if any(key.descending or key.nulls_first is not None for key in keys):
            raise self.unknown()
        if strategy not in ("list", "range", "hash"):
            raise SqlError("22023", f'unrecognized partitioning strategy "{strategy}"', position=position)
        return PartitionBy(strategy, keys)

    def for_values(self) -> ForValues:
        if self.key == "default":
            return ForValues("default", position=self.advance().start)
        self.expect("for", "values")
        position = self.token.start
        match self.one_of("in", "from", "with"):
            case "in":
                return ForValues("list", self.bracketed(self.expression), position=position)
            case "from":
                lower = self.bracketed(self.expression)
                self.expect("to")
                return ForValues("range", lower, self.bracketed(self.expression), position=position)
        given = self.bracketed(lambda: (self.name(), self.integer()))
        if sorted(name for name, _ in given) != ["modulus", "remainder"]:
            raise self.unknown()
        return ForValues("hash", modulus=dict(given)["modulus"], remainder=dict(given)["remainder"], position=position)

    def create_view(self, or_replace: bool, temporary: bool) -> Statement:
        recursive = self.accept("recursive")
        self.expect("view")
        name = self.new_name(temporary)
        columns = self.bracketed(self.name) if recursive else self.optional_names()
        options = self.storage_options() if self.accept("with") else ()
        self.expect("as")
        query = self.query()
        if self.accept("with"):
            reach = self.advance().key if self.key in ("local", "cascaded") else "cascaded"
            self.expect("check", "option")
            options += (("check_option", reach),)
        if recursive:
            whole = Select(tuple(Output(ColumnRef(column)) for column in columns), (TableRef(Name(name.name)),))
            query = Query(whole, (CommonTable(name.name, query, columns, recursive=True),))
        return CreateView(name, query, columns, or_replace, options)

    def create_materialized_view(self) -> Statement:
        self.expect("materialized", "view")
        if_not_exists = self.if_not_exists()
        name, columns = self.qualified_name(), self.optional_names()
        self.refuse({"using": "table access methods"})
        options = self.storage_options() if self.accept("with") else ()
        tablespace = self.tablespace()
        query, with_data = self._as_query()
        return CreateTableAs(
            name, query, columns, if_not_exists, with_data, options, kind="MATERIALIZED VIEW", tablespace=tablespace
        )

    def refresh(self) -> Statement:
        self.expect("refresh", "materialized", "view")
        concurrently = self.accept("concurrently")
        return Refresh(self.qualified_name(), concurrently, self._with_data())
