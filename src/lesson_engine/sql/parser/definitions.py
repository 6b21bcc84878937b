"""CREATE, ALTER and DROP by the kind of object, and the statements that maintain tables."""

from typing import Literal

from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.keywords import RESERVED, words
from lesson_engine.sql.parser.alterations import Alterations
from lesson_engine.sql.syntax.definitions import (
    ChangePolicy,
    Cluster,
    ColumnDefinition,
    Comment,
    CreateComposite,
    CreateDomain,
    CreateEnum,
    CreateExtension,
    CreateSchema,
    CreateSequence,
    CreateStatistics,
    Drop,
    Grant,
    ObjectKind,
    Reindex,
    Truncate,
    Vacuum,
)
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, Statement
from lesson_engine.sql.syntax.queries import Name

_KINDS: dict[str, ObjectKind] = {
    "table": "TABLE",
    "index": "INDEX",
    "sequence": "SEQUENCE",
    "type": "TYPE",
    "domain": "DOMAIN",
    "schema": "SCHEMA",
    "extension": "EXTENSION",
}
_LACKING_OBJECTS = {
    "event": "event triggers",
    **dict.fromkeys(("role", "user", "group"), "roles"),
    "policy": "row security",
    "foreign": "foreign tables",
    "rule": "rules",
}
_OTHER_OBJECTS = words("""
    access aggregate assertion cast collation conversion database default language large operator owned procedural
    publication server statistics subscription system tablespace text transform trusted
""")
_PRIVILEGES = words("all select insert update delete truncate references trigger maintain usage create")


class Definitions(Alterations):
    def _other_object(self, verb: str) -> SqlError | Refusal:
        if self.key in _LACKING_OBJECTS:
            return self.lacks(_LACKING_OBJECTS[self.key])
        return self.lacks(f"{verb} {self.key.upper()}") if self.key in _OTHER_OBJECTS else self.unexpected()

    def _view_kind(self) -> ObjectKind | None:
        return "MATERIALIZED VIEW" if self.phrase("materialized", "view") else "VIEW" if self.accept("view") else None

    def _kind(self, verb: str) -> ObjectKind:
        if self.key not in _KINDS:
            raise self._other_object(verb)
        return _KINDS[self.advance().key]

    def create(self) -> Statement:
        self.advance()
        or_replace, temporary = self.phrase("or", "replace"), self.temporary()
        if self.key in ("view", "recursive"):
            return self.create_view(or_replace, temporary)
        if or_replace or (temporary and self.key not in ("table", "sequence")):
            raise self._other_object("CREATE")
        if self.key == "materialized":
            return self.create_materialized_view()
        if self.accept("statistics"):
            return self._create_statistics()
        if self.key == "policy":
            return self._policy("CREATE")
        unlogged = self.accept("unlogged")
        if unlogged and self.key not in ("table", "sequence"):
            raise self._other_object("CREATE")
        if self.phrase("unique", "index"):
            return self.create_index(unique=True)
        if self.key not in _KINDS:
            raise self._other_object("CREATE")
        match self.advance().key:
            case "table":
                return self.create_table(temporary, unlogged)
            case "index":
                return self.create_index(unique=False)
            case "sequence":
                if_not_exists = self.if_not_exists()
                return CreateSequence(self.new_name(temporary), *self.sequence_options(), if_not_exists)
            case "type":
                return self._create_type()
            case "domain":
                self.certain, domain = False, self.qualified_name()
                self.accept("as")
                return CreateDomain(domain, self.column_clauses(ColumnDefinition("value", self.type_name())))
            case "schema":
                self.certain = False
                if_not_exists = self.if_not_exists()
                name = self.role() if self.accept("authorization") else self.name()
                if self.accept("authorization"):
                    self.role()
                return CreateSchema(name, if_not_exists)
        self.certain = False
        if_not_exists = self.if_not_exists()
        name = self.name()
        self.accept("with")
        while self.key in ("schema", "version", "cascade"):
            if self.advance().key != "cascade":
                self.setting_value()
        return CreateExtension(name, if_not_exists)

    def _create_statistics(self) -> Statement:
        self.certain = False
        if_not_exists = self.if_not_exists()
        name = self.qualified_name() if if_not_exists or self.key not in ("(", "on") else None
        kinds = self.optional_names()
        self.expect("on")
        keys = self.listed(self._statistics_key)
        self.expect("from")
        return CreateStatistics(name, kinds, keys, self.qualified_name(), if_not_exists)

    def _statistics_key(self) -> Expression:
        if self.key == "(":
            return self.enclosed(self.expression)
        return self.plain_function() if self.at_function() else ColumnRef(self.name())

    def _policy(self, verb: Literal["CREATE", "ALTER", "DROP"]) -> Statement:
        self.certain, start = False, self.tokens[self.index - 1].start
        self.advance()
        if_exists = verb == "DROP" and self.accept("if", "exists")
        name = self.name()
        self.expect("on")
        table, conditions = self.qualified_name(), []
        if verb == "CREATE" and self.accept("as"):
            self.one_of("permissive", "restrictive")
        command = "all"
        if verb == "CREATE" and self.accept("for"):
            command = self.one_of("all", "select", "insert", "update", "delete")
        if verb == "DROP":
            self.cascade()
        elif self.accept("to"):
            self.listed(self.role)
        if verb != "DROP" and command != "insert" and self.accept("using"):
            conditions.append(self.enclosed(self.expression))
        if verb != "DROP" and command not in ("select", "delete") and self.accept("with", "check"):
            conditions.append(self.enclosed(self.expression))
        text, reason = self.text[start : self.token.start], not_modelled("row security").message
        return ChangePolicy(text, reason, verb, name, table, tuple(conditions), if_exists)

    def _create_type(self) -> Statement:
        name = self.qualified_name()
        if self.at_end() or self.key == "(" or (self.accept("as") and self.key == "range"):
            raise self.lacks("user-defined base types or range types")
        if self.tokens[self.index - 1].key != "as":
            raise self.unexpected()
        if self.key == "(":
            self.certain = False
            return CreateComposite(name, self.bracketed(self._field))
        self.expect("enum")
        return CreateEnum(name, () if self.accept("(", ")") else self.bracketed(self.string))

    def _field(self) -> ColumnDefinition:
        position, name, type = self.token.start, self.name(), self.type_name()
        return ColumnDefinition(
            name, type, collation=self.dotted()[-1] if self.accept("collate") else None, position=position
        )

    def alter(self) -> Statement:
        self.advance()
        if self.accept("table"):
            return self.alter_table()
        if self.key == "policy":
            return self._policy("ALTER")
        if view := self._view_kind():
            return self.alter_table(view)
        if self.phrase("default", "privileges"):
            return self._default_privileges()
        if self.key not in _KINDS:
            raise self._other_object("ALTER")
        self.refuse({"extension": "ALTER EXTENSION"})
        return self.alter_other(_KINDS[self.advance().key])

    def drop(self) -> Statement:
        self.advance()
        if self.key == "policy":
            return self._policy("DROP")
        kind: ObjectKind = "STATISTICS" if self.accept("statistics") else self._view_kind() or self._kind("DROP")
        self.certain = kind in ("TABLE", "INDEX", "SEQUENCE")
        concurrently = kind == "INDEX" and self.accept("concurrently")
        if_exists = self.accept("if", "exists")
        return Drop(kind, self.listed(self.qualified_name), if_exists, self.cascade(), concurrently)

    def truncate(self) -> Statement:
        self.advance()
        self.accept("table")
        tables = self.listed(self.relation)
        restart = not self.phrase("continue", "identity") and self.phrase("restart", "identity")
        return Truncate(tables, restart, self.cascade())

    def reindex(self) -> Statement:
        self.advance()
        as_option = self.accept("(", "concurrently", ")")
        self.refuse({"(": "options of REINDEX"} | {w: f"REINDEX {w.upper()}" for w in ("schema", "database", "system")})
        is_table = self.one_of("table", "index") == "table"
        concurrently = self.accept("concurrently") or as_option
        return Reindex("TABLE" if is_table else "INDEX", self.qualified_name(), concurrently)

    def cluster(self) -> Statement:
        self.advance()
        self.certain = False
        self.refuse({"(": "options of CLUSTER", "verbose": "CLUSTER VERBOSE"})
        if self.at_end():
            raise self.lacks("CLUSTER without a table")
        name = self.qualified_name()
        if name.schema is None and self.accept("on"):  # The older spelling has the index first.
            return Cluster(self.qualified_name(), name.name)
        return Cluster(name, self.name() if self.accept("using") else None)

    def comment(self) -> Statement:
        self.expect("comment", "on")
        position = self.token.start
        if self.accept("column"):
            *table, column = self.dotted()
            if not table:
                raise self.unknown()
            comment = Comment("COLUMN", self.name_from(tuple(table), position), column)
        elif self.accept("constraint"):
            self.certain = False
            constraint = self.name()
            self.expect("on")
            comment = Comment("CONSTRAINT", self.qualified_name(), constraint)
        else:
            self.certain = self.key == "table"
            comment = Comment(self._view_kind() or self._kind("COMMENT ON"), self.qualified_name())
        self.expect("is")
        if not self.accept("null"):
            self.string()
        return comment

    def vacuum(self) -> Statement:
        is_vacuum = self.advance().key == "vacuum"
        options: list[tuple[str, str | None]] = []
        if self.key == "(":
            options += self.bracketed(self._vacuum_option)
        else:
            options += [
                (w, None) for w in (("full", "freeze", "verbose") if is_vacuum else ("verbose",)) if self.accept(w)
            ]
            if is_vacuum and (self.accept("analyze") or self.accept("analyse")):
                options.append(("analyze", None))
        targets = () if self.at_end() else self.listed(lambda: (self.relation(), self.optional_names()))
        tables, columns = tuple(name for name, _ in targets), tuple(names for _, names in targets)
        return Vacuum("VACUUM" if is_vacuum else "ANALYZE", tables, tuple(options), columns)

    def _vacuum_option(self) -> tuple[str, str | None]:
        if self.key in RESERVED and self.key not in ("analyze", "analyse"):
            raise self.unexpected()
        name = self.label().replace("analyse", "analyze")
        return name, None if self.key in (",", ")") else self.setting_value()

    def _default_privileges(self) -> Statement:
        self.certain = False
        if self.phrase("for", "role"):
            self.listed(self.role)
        if self.phrase("in", "schema"):
            self.listed(self.name)
        verb = self._privileges()
        self.one_of("tables", "sequences", "functions", "types", "schemas")
        self._grantees(verb)
        return Grant("ALTER DEFAULT PRIVILEGES")

    def grant(self) -> Statement:
        self.certain = False
        verb = self._privileges()
        relations: tuple[Name, ...] = ()
        if self.accept("all"):
            self.one_of("tables", "sequences")
            self.expect("in", "schema")
            self.listed(self.name)
        elif self.accept("schema"):
            self.listed(self.name)
        elif self.accept("type"):
            self.listed(self.qualified_name)
        else:
            if not self.accept("table"):
                self.accept("sequence")
            relations = self.listed(self.qualified_name)
        self._grantees(verb)
        return Grant("GRANT" if verb == "grant" else "REVOKE", relations)

    def _privileges(self) -> str:
        verb = self.one_of("grant", "revoke")
        if self.accept("all"):
            self.accept("privileges")
            self.optional_names()
        else:
            self.listed(lambda: (self.one_of(*_PRIVILEGES - {"all"}), self.optional_names()))
        self.expect("on")
        return verb

    def _grantees(self, verb: str) -> None:
        self.expect("to" if verb == "grant" else "from")
        self.listed(self.role)
        _ = self.phrase("with", "grant", "option") if verb == "grant" else self.cascade()
