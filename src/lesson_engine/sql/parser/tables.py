"""Columns, constraints and options, as CREATE TABLE and ALTER TABLE have them, and CREATE INDEX."""

from dataclasses import replace

from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.keywords import COLUMN_NAMES_ONLY, words
from lesson_engine.sql.parser.control import Control
from lesson_engine.sql.syntax.definitions import (
    Action,
    Check,
    ColumnDefinition,
    Constraint,
    CreateIndex,
    Exclusion,
    ForeignKey,
    Generation,
    Identity,
    IndexKey,
    Key,
    Like,
    NotNull,
    Options,
)
from lesson_engine.sql.syntax.expressions import Statement

GENERATIONS: dict[str, Generation] = {"always": "always", "by default": "by default"}
SEQUENCE_OPTIONS = ("as", "increment", "minvalue", "maxvalue", "start", "restart", "cache", "cycle", "no", "sequence")
_ACTIONS: dict[str, Action] = {
    "no action": "no action",
    "restrict": "restrict",
    "cascade": "cascade",
    "set null": "set null",
    "set default": "set default",
}
_TIMINGS = ("deferrable", "not deferrable", "initially deferred", "initially immediate")
_ATTRIBUTES = (*_TIMINGS, "not valid", "no inherit", "enforced", "not enforced")
_LIKE_PARTS = words("comments compression constraints defaults generated identity indexes statistics storage")


class Tables(Control):
    def if_not_exists(self) -> bool:
        return self.peek() == "not" and self.phrase("if", "not", "exists")

    def storage_options(self) -> Options:
        return self.bracketed(self._storage_option)

    def _storage_option(self) -> tuple[str, str | None]:
        name = self.label()
        if self.accept("."):
            name += "." + self.label()
        if not self.accept("="):
            return name, None
        certain, self.certain = self.certain, False
        if self.key in COLUMN_NAMES_ONLY:
            raise self.unknown()
        value = self.setting_value()
        if self.key not in (",", ")"):
            raise self.unexpected()
        self.certain = certain
        return name, value

    def at_constraint(self) -> bool:
        if self.key == "exclude":
            return self.peek() in ("(", "using")
        return self.key in ("constraint", "check", "unique", "primary", "foreign", "not")

    def table_element(self) -> ColumnDefinition | Constraint | Like:
        if self.accept("like"):
            return self._like()
        return self.table_constraint() if self.at_constraint() else self.column_definition()

    def _like(self) -> Like:
        name, including = self.qualified_name(), frozenset[str]()
        while self.key in ("including", "excluding"):
            includes = self.advance().key == "including"
            parts = _LIKE_PARTS if self.accept("all") else {self.one_of(*_LIKE_PARTS)}
            including = including | parts if includes else including - parts
        return Like(name, including, position=name.position)

    def column_definition(self) -> ColumnDefinition:
        position = self.token.start
        column = ColumnDefinition(self.name(), self.type_name(), position=position)
        for word in ("storage", "compression"):
            if self.accept(word):
                self.certain = False
                self.label()
        self.refuse({"options": "foreign tables"})
        return self.column_clauses(column)

    def column_clauses(self, column: ColumnDefinition) -> ColumnDefinition:
        while (longer := self._column_clause(column)) is not None:
            column = longer
        return column

    def _column_clause(self, column: ColumnDefinition) -> ColumnDefinition | None:
        if self.accept("collate"):
            if column.collation:
                raise self.unknown()
            return replace(column, collation=self.dotted()[-1])
        position = self.token.start
        name = self.name() if self.accept("constraint") else None
        if self.key in ("default", "generated") and (column.default or column.identity or column.generated):
            raise self.lacks("columns with more than one default, identity or generation clause")
        if self.accept("null"):
            return replace(column, nullable=True)
        if self.accept("default"):
            return replace(column, default=self.expression(simple=True))
        if self.accept("generated"):
            return self._generated(column)
        constraint: Constraint
        if self.key == "not" and (name or self.peek() not in ("deferrable", "enforced")):
            self.expect("not", "null")
            constraint = NotNull(column.name)
        elif self.key in ("primary", "unique"):
            primary, nulls_distinct = self._key_kind()
            constraint = Key((column.name,), primary, nulls_distinct=nulls_distinct)
            self._index_options()
        elif self.accept("check"):
            constraint = Check(self.enclosed(self.expression))
        elif self.key == "references":
            constraint = self._references((column.name,))
        elif name:
            raise self.unexpected()
        elif self.key in ("not", "deferrable", "initially", "enforced"):
            raise self.unknown()
        else:
            return None
        if isinstance(constraint, Check | NotNull):
            constraint = replace(constraint, no_inherit=self.phrase("no", "inherit"))
        if not isinstance(constraint, NotNull):
            constraint = self.attributes(constraint, on_column=True)
        return replace(column, constraints=(*column.constraints, replace(constraint, name=name, position=position)))

    def _generated(self, column: ColumnDefinition) -> ColumnDefinition:
        generation = self.choice(GENERATIONS)
        self.expect("as")
        if self.key != "(":
            return replace(column, identity=self.identity(generation))
        if generation != "always":
            raise self.unknown()
        expression = self.enclosed(self.expression)
        virtual = self.accept("virtual") or not self.accept("stored")
        return replace(column, generated=expression, virtual=virtual)

    def identity(self, generation: Generation) -> Identity:
        self.expect("identity")
        options = []
        if self.accept("("):
            options.append(self.sequence_option())
            while not self.accept(")"):
                options.append(self.sequence_option())
        return Identity(generation, tuple(options))

    def sequence_option(self) -> tuple[str, str | None]:
        self.refuse({"logged": "LOGGED here", "unlogged": "UNLOGGED here", "owned": "OWNED BY here"})
        word = self.one_of(*SEQUENCE_OPTIONS)
        match word:
            case "as":
                return word, self.element_type().name
            case "cycle":
                return word, "true"
            case "no":
                word = self.one_of("cycle", "minvalue", "maxvalue")
                return word, "false" if word == "cycle" else None
            case "sequence":
                self.expect("name")
                return "name", self.dotted()[-1]
            case "restart" if self.key not in ("with", "+", "-") and self.token.kind not in ("integer", "decimal"):
                return word, None
            case "start" | "restart":
                self.accept("with")
            case "increment":
                self.accept("by")
        return word, self.signed_number()

    def table_constraint(self) -> Constraint:
        position = self.token.start
        name = self.name() if self.accept("constraint") else None
        constraint: Constraint
        if self.accept("check"):
            constraint = Check(self.enclosed(self.expression))
        elif self.phrase("not", "null"):
            constraint = NotNull(self.name())
        elif self.phrase("foreign", "key"):
            constraint = self._references(self.bracketed(self._key_column))
        elif self.accept("exclude"):
            method = self.name() if self.accept("using") else "btree"
            keys = self.bracketed(self._exclusion_key)
            self.refuse({"include": "INCLUDE in an exclusion constraint"})
            self._index_options()
            constraint = Exclusion(keys, method, self.enclosed(self.expression) if self.accept("where") else None)
        else:
            constraint = self._table_key()
        return replace(self.attributes(constraint), name=name, position=position)

    def _table_key(self) -> Key:
        primary, nulls_distinct = self._key_kind()
        if self.tokens[self.index - 1].key != "distinct" and self.phrase("using", "index"):
            return Key((), primary, index=self.name())
        columns = self.bracketed(self._key_column)
        include = self.bracketed(self.name) if self.accept("include") else ()
        self._index_options()
        return Key(columns, primary, include, nulls_distinct)

    def _key_column(self) -> str:
        name = self.name()
        if self.key == "without" or (name == "period" and self.at_name()):
            raise self.lacks("temporal keys")
        return name

    def _key_kind(self) -> tuple[bool, bool]:
        """Whether the key is primary, and whether its nulls are distinct."""
        if self.phrase("primary", "key"):
            return True, True
        self.expect("unique")
        return False, self._nulls_distinct()

    def _nulls_distinct(self) -> bool:
        return self.choice({"distinct": True, "not distinct": False}) if self.accept("nulls") else True

    def _index_options(self) -> None:
        if self.accept("with"):
            self.storage_options()
        if self.phrase("using", "index") and not self.tablespace():
            raise self.unexpected()

    def tablespace(self) -> str | None:
        """Where a relation is stored changes no lock, so any name will do."""
        return self.name() if self.accept("tablespace") else None

    def _exclusion_key(self) -> IndexKey:
        key = self.index_key()
        self.expect("with")
        if self.at_name() and (self.key, self.peek()) != ("operator", "("):
            raise self.unknown()
        return replace(key, operator=self.operator_name())

    def _references(self, columns: tuple[str, ...]) -> ForeignKey:
        self.expect("references")
        key = ForeignKey(columns, self.qualified_name(), self.bracketed(self._key_column) if self.key == "(" else ())
        if self.accept("match"):
            self.refuse({"partial": "MATCH PARTIAL"})
            key = replace(key, match_full=self.one_of("full", "simple") == "full")
        events = ["delete", "update"]
        while events and self.accept("on"):
            event = self.one_of(*events)
            events.remove(event)
            action = self.choice(_ACTIONS)
            if event == "delete":
                key = replace(key, on_delete=action, cleared=self.optional_names() if action.startswith("set") else ())
            elif self.key == "(":
                raise self.unknown()
            else:
                key = replace(key, on_update=action)
        return key

    def attributes(self, constraint: Constraint, *, on_column: bool = False) -> Constraint:
        """When the constraint is checked. On a column, NOT may also start the next constraint."""
        position = self.token.start
        typed = set()
        while self.key in ("deferrable", "initially", "not", "enforced", "no"):
            if on_column and (
                self.key == "no" or (self.key == "not" and self.peek() not in ("deferrable", "enforced"))
            ):
                break
            position = self.token.start
            typed.add(self.choice({attribute: attribute for attribute in _ATTRIBUTES}))
            if {"not deferrable", "initially deferred"} <= typed:
                raise SqlError("42601", "constraint declared INITIALLY DEFERRED must be DEFERRABLE", position=position)
        deferred = "initially deferred" in typed
        deferrable = deferred or "deferrable" in typed
        is_check = isinstance(constraint, Check | NotNull)
        enforced = "not enforced" not in typed
        if (
            (deferrable and (is_check or "not deferrable" in typed))
            or (deferred and "initially immediate" in typed)
            or (isinstance(constraint, Key | Exclusion) and typed & {"not valid", "enforced", "not enforced"})
            or (not enforced and ("enforced" in typed or isinstance(constraint, NotNull)))
            or (is_check and on_column and typed & {*_TIMINGS})
            or ("no inherit" in typed and not is_check)
        ):
            raise self.lacks("that mix of constraint attributes, which PostgreSQL rejects too")
        valid, no_inherit = enforced and "not valid" not in typed, constraint.no_inherit or "no inherit" in typed
        return replace(
            constraint, deferrable=deferrable, deferred=deferred, valid=valid, enforced=enforced, no_inherit=no_inherit
        )

    def create_index(self, unique: bool) -> Statement:
        concurrently = self.accept("concurrently")
        if_not_exists = self.if_not_exists()
        name = self.name() if if_not_exists or self.key != "on" else None
        self.expect("on")
        table = self.relation()
        method = self.name() if self.accept("using") else "btree"
        keys = self.bracketed(self.index_key)
        include: tuple[str, ...] = ()
        if self.accept("include"):
            self.certain = False
            include = self.bracketed(self.name)
            self.certain = True
        nulls_distinct = self._nulls_distinct()
        if self.accept("with"):
            self.storage_options()
        self.tablespace()
        where = self.where()
        return CreateIndex(
            name, table, keys, unique, where, method, include, nulls_distinct, concurrently, if_not_exists
        )
