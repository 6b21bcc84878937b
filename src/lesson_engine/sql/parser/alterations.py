"""ALTER TABLE, and ALTER of the other objects that the model has."""

from lesson_engine.sql.parser.relations import Relations
from lesson_engine.sql.parser.tables import GENERATIONS, SEQUENCE_OPTIONS
from lesson_engine.sql.syntax.definitions import (
    AddColumn,
    AddConstraint,
    AddEnumLabel,
    Alteration,
    AlterConstraint,
    AlterDomain,
    AlterIdentity,
    AlterSequence,
    AlterTable,
    Attach,
    Constraint,
    Detach,
    DropColumn,
    DropConstraint,
    Enabling,
    Inherit,
    NotNull,
    ObjectKind,
    Options,
    Rename,
    RenameEnum,
    RenameEnumLabel,
    SetDefault,
    SetExpression,
    SetIdentity,
    SetLogged,
    SetNotNull,
    SetSchema,
    SetTablespace,
    SetType,
    SwitchTriggers,
    Tune,
    ValidateConstraint,
)
from lesson_engine.sql.syntax.expressions import Statement

_ENABLINGS: dict[str, Enabling] = {
    "enable trigger": "origin",
    "enable replica trigger": "replica",
    "enable always trigger": "always",
    "disable trigger": "disabled",
}
_LACKING_ACTIONS = {
    **dict.fromkeys(("enable", "disable"), "rules"),
    "force": "row security",
    **dict.fromkeys(("of", "not"), "typed tables"),
    "options": "foreign tables",
}


class Alterations(Relations):
    def cascade(self) -> bool:
        return self.key in ("cascade", "restrict") and self.advance().key == "cascade"

    def alter_table(self, kind: ObjectKind = "TABLE") -> Statement:
        self.refuse({"all": "tablespaces"})
        self.certain = kind == "TABLE"
        if_exists = self.accept("if", "exists")
        name = self.relation()
        if self.accept("rename"):
            return AlterTable(name, (self._rename(),), if_exists, kind)
        if self.accept("set", "schema"):
            return AlterTable(name, (SetSchema(self.name()),), if_exists, kind)
        if kind == "TABLE" and self.key in ("attach", "detach"):
            return AlterTable(name, (self._partition_action(),), if_exists)
        return AlterTable(name, self.listed(self.alteration), if_exists, kind)

    def _partition_action(self) -> Alteration:
        if self.phrase("attach", "partition"):
            return Attach(self.qualified_name(), self.for_values())
        self.expect("detach", "partition")
        partition = self.qualified_name()
        if self.accept("concurrently"):
            return Detach(partition, "concurrently")
        return Detach(partition, "finalize" if self.accept("finalize") else "at once")

    def alter_other(self, kind: ObjectKind) -> Statement:
        self.certain = False
        if_exists = kind in ("INDEX", "SEQUENCE") and self.accept("if", "exists")
        name = self.qualified_name()
        if self.key == "owner":
            return AlterTable(name, (self.alteration(),), if_exists, kind)
        if kind in ("INDEX", "SEQUENCE") and self.phrase("rename", "to"):
            return AlterTable(name, (Rename("relation", None, self.name()),), if_exists, kind)
        if kind == "SEQUENCE" and self.accept("set", "schema"):
            return AlterTable(name, (SetSchema(self.name()),), if_exists, kind)
        if kind == "INDEX" and self.phrase("attach", "partition"):
            return AlterTable(name, (Attach(self.qualified_name(), None),), if_exists, kind)
        if kind == "TYPE" and self.accept("rename"):
            if self.accept("value"):
                label = self.string()
                self.expect("to")
                return RenameEnumLabel(name, label, self.string())
            self.expect("to")
            return RenameEnum(name, self.name())
        if kind == "TYPE" and self.phrase("add", "value"):
            if_not_exists = self.if_not_exists()
            label = self.string()
            side = self.advance().key if self.key in ("before", "after") else None
            return AddEnumLabel(name, label, self.string() if side else None, side == "before", if_not_exists)
        if kind == "DOMAIN":
            return AlterDomain(name, self._of_domain())
        if kind != "SEQUENCE" or self.at_end():
            raise self.unexpected()
        return AlterSequence(name, *self.sequence_options(), if_exists)

    def _of_domain(self) -> Alteration:
        if self.phrase("validate", "constraint"):
            return ValidateConstraint(self.name())
        if self.accept("add"):
            if (self.peek(2) if self.key == "constraint" else self.key) != "not":
                return AddConstraint(self.table_constraint())
            name = self.name() if self.accept("constraint") else None
            self.expect("not", "null")
            return AddConstraint(NotNull("value", name=name))
        sets = self.one_of("set", "drop") == "set"
        if self.accept("default"):
            return SetDefault("value", self.expression() if sets else None)
        if self.phrase("not", "null"):
            return SetNotNull("value", sets)
        if sets:
            raise self.unexpected()
        self.expect("constraint")
        if_exists = self.accept("if", "exists")
        return DropConstraint(self.name(), if_exists, self.cascade())

    def sequence_options(self) -> tuple[Options, tuple[str, ...] | None]:
        options, owner = [], None
        while not self.at_end():
            if self.phrase("owned", "by"):
                owner = self.dotted()
            else:
                options.append(self.sequence_option())
        return tuple(options), owner

    def role(self) -> str:
        return self.label() if self.key in ("current_user", "current_role", "session_user") else self.name()

    def _rename(self) -> Rename:
        if self.accept("to"):
            return Rename("relation", None, self.name())
        is_constraint = self.accept("constraint")
        if not is_constraint:
            self.accept("column")
        old = self.name()
        self.expect("to")
        return Rename("constraint" if is_constraint else "column", old, self.name())

    def alteration(self) -> Alteration:
        if self.key in ("enable", "disable", "force") and self.peek() == "row":
            self.advance()
            self.expect("row", "level", "security")
            return Tune("security")
        if self.accept("no", "force"):
            self.expect("row", "level", "security")
            return Tune("security")
        if self.key in ("inherit", "no"):
            inherits = not self.accept("no")
            self.expect("inherit")
            return Inherit(self.qualified_name(), inherits)
        if self.key in ("enable", "disable") and "trigger" in (self.peek(), self.peek(2)):
            to = self.choice(_ENABLINGS)
            if self.key in ("all", "user"):
                return SwitchTriggers(to, None, self.advance().key == "all")
            return SwitchTriggers(to, self.name())
        self.refuse(_LACKING_ACTIONS)
        match self.one_of("add", "drop", "alter", "validate", "owner", "set", "reset", "cluster", "replica"):
            case "add":
                if self.at_constraint():
                    return AddConstraint(self.table_constraint())
                self.accept("column")
                if_not_exists = self.if_not_exists()
                return AddColumn(self.column_definition(), if_not_exists)
            case "drop":
                is_constraint = self.accept("constraint")
                if not is_constraint:
                    self.accept("column")
                if_exists = self.accept("if", "exists")
                return (DropConstraint if is_constraint else DropColumn)(self.name(), if_exists, self.cascade())
            case "alter":
                return self._alter_constraint() if self.accept("constraint") else self._alter_column()
            case "validate":
                self.expect("constraint")
                return ValidateConstraint(self.name())
            case "owner":
                self.expect("to")
                self.certain = False
                self.role()
                return Tune("owner")
            case "cluster":
                self.expect("on")
                return Tune("cluster", index=self.name())
            case "replica":
                self.expect("identity")
                named = self.choice({"default": False, "full": False, "nothing": False, "using index": True})
                return Tune("replica identity", index=self.name() if named else None)
            case "set":
                return self._set()
            case _:
                return Tune("options", options=self.storage_options())

    def _set(self) -> Alteration:
        if self.key in ("logged", "unlogged"):
            return SetLogged(self.advance().key == "logged")
        if tablespace := self.tablespace():
            return SetTablespace(tablespace)
        if self.accept("without", "cluster"):
            return Tune("cluster")
        self.refuse({"without": "ALTER TABLE … SET WITHOUT OIDS", "access": "table access methods"})
        return Tune("options", options=self.storage_options())

    def _alter_constraint(self) -> Alteration:
        self.certain = False
        name = self.name()
        if self.key == "enforced" or (self.key, self.peek()) == ("not", "enforced"):
            return AlterConstraint(name, None, False, self.choice({"enforced": True, "not enforced": False}))
        if self.key not in ("deferrable", "not", "initially") or self.peek() == "valid":
            raise self.unknown()
        timing = self.attributes(Constraint())
        return AlterConstraint(name, timing.deferrable, timing.deferred, None if timing.enforced else False)

    def _alter_column(self) -> Alteration:
        self.accept("column")
        if self.token.kind == "integer":
            raise self.unknown()
        column = self.name()
        self.refuse({"options": "foreign tables"})
        if self.accept("type") or (self.peek() == "data" and self.phrase("set", "data", "type")):
            type = self.type_name()
            collation = self.dotted()[-1] if self.accept("collate") else None
            return SetType(column, type, self.expression() if self.accept("using") else None, collation)
        if self.phrase("add", "generated"):
            generation = self.choice(GENERATIONS)
            self.expect("as")
            return SetIdentity(column, self.identity(generation))
        if self.key == "restart" or (self.key == "set" and self.peek() in ("generated", *SEQUENCE_OPTIONS)):
            return self._alter_identity(column)
        verb = self.one_of("set", "drop", "reset")
        if verb == "reset" or (verb == "set" and self.key == "("):
            return Tune("column options", column, self.storage_options())
        if self.accept("expression"):
            if verb == "drop":
                return SetExpression(column, None, self.phrase("if", "exists"))
            self.expect("as")
            return SetExpression(column, self.enclosed(self.expression))
        if self.accept("default"):
            return SetDefault(column, self.expression() if verb == "set" else None)
        if self.phrase("not", "null"):
            return SetNotNull(column, verb == "set")
        if verb == "drop":
            self.expect("identity")
            return SetIdentity(column, None, self.phrase("if", "exists"))
        self.certain = False
        word = self.one_of("statistics", "storage", "compression")
        if not self.accept("default"):
            _ = self.signed_number() if word == "statistics" else self.name()
        return Tune("statistics" if word == "statistics" else "storage", column)

    def _alter_identity(self, column: str) -> Alteration:
        self.certain = False
        generation, options = None, []
        while self.key == "restart" or self.accept("set"):
            if self.accept("generated"):
                generation = self.choice(GENERATIONS)
            else:
                options.append(self.sequence_option())
        return AlterIdentity(column, generation, tuple(options))
