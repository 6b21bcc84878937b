"""Transactions, settings, LOCK and prepared statements."""

from dataclasses import replace

from lesson_engine.sql.keywords import RESERVED, TABLE_LOCK_MODES
from lesson_engine.sql.parser.changes import Changes
from lesson_engine.sql.syntax.control import (
    Begin,
    Commit,
    Deallocate,
    DiscardAll,
    DiscardTemporary,
    Execute,
    FinishPrepared,
    Isolation,
    Listen,
    Lock,
    Notify,
    Prepare,
    PrepareTransaction,
    Release,
    Reset,
    Rollback,
    RollbackTo,
    Savepoint,
    Set,
    SetConstraints,
    SetTransaction,
    Show,
    TransactionModes,
)
from lesson_engine.sql.syntax.expressions import Statement

LEVELS: dict[str, Isolation] = {
    "read uncommitted": "read uncommitted",
    "read committed": "read committed",
    "repeatable read": "repeatable read",
    "serializable": "serializable",
}
_LOCK_MODES = {f"{mode.lower()} mode": mode for mode in TABLE_LOCK_MODES}
_SPELT_SETTINGS = {
    ("time", "zone"): "timezone",
    ("transaction", "isolation", "level"): "transaction_isolation",
    ("session", "authorization"): "session_authorization",
}
_ASSIGNS = ("to", "=", ".", "from")


class Control(Changes):
    def begin(self) -> Statement:
        if self.phrase("start", "transaction"):
            return Begin(self.transaction_modes(), "START TRANSACTION")
        self._transaction_verb()
        return Begin(self.transaction_modes())

    def _transaction_verb(self) -> str:
        verb = self.advance().key
        if not self.accept("work"):
            self.accept("transaction")
        return verb

    def transaction_modes(self, *, required: bool = False) -> TransactionModes:
        modes = TransactionModes()
        while required or self.key in ("isolation", "read", "not", "deferrable"):
            if self.phrase("isolation", "level"):
                modes = replace(modes, isolation=self.choice(LEVELS))
            elif self.accept("read"):
                modes = replace(modes, read_only=self.one_of("only", "write") == "only")
            else:
                modes = replace(modes, deferrable=not self.accept("not"))
                self.expect("deferrable")
            required = self.accept(",")
        return modes

    def end(self) -> Statement:
        if self.accept("commit", "prepared"):
            return FinishPrepared("COMMIT PREPARED", self.string())
        if self.accept("rollback", "prepared"):
            return FinishPrepared("ROLLBACK PREPARED", self.string())
        verb = self._transaction_verb()
        if verb == "rollback" and self.accept("to"):
            return RollbackTo(self._savepoint_name())
        chain = False
        if self.accept("and"):
            chain = not self.accept("no")
            self.expect("chain")
        return Commit(chain) if verb in ("commit", "end") else Rollback(chain)

    def savepoint(self) -> Statement:
        return Savepoint(self.name()) if self.advance().key == "savepoint" else Release(self._savepoint_name())

    def _savepoint_name(self) -> str:
        return "savepoint" if self.accept("savepoint") and not self.at_name() else self.name()

    def set(self) -> Statement:
        self.advance()
        if self.key == "constraints" and self.peek() not in _ASSIGNS:
            self.advance()
            names = () if self.accept("all") else self.listed(self.qualified_name)
            return SetConstraints(names, self.one_of("deferred", "immediate") == "deferred")
        local = False
        spelt = (
            self.key == "session"
            and self.peek() in ("characteristics", "authorization")
            and self.peek(2) not in _ASSIGNS
        )
        if self.key in ("local", "session") and self.peek() not in _ASSIGNS and not spelt:
            local = self.advance().key == "local"
        if self.peek() not in _ASSIGNS and (special := self._special_set(local)):
            return special
        name = self._setting_name()
        self.refuse({"from": "SET … FROM CURRENT"})
        self.one_of("to", "=")
        return Set(name, None if self.accept("default") else self.listed(self.setting_value), local)

    def _special_set(self, local: bool) -> Statement | None:
        if self.accept("transaction"):
            self.refuse({"snapshot": "exported snapshots"})
            return SetTransaction(self.transaction_modes(required=True))
        if self.accept("session", "characteristics"):
            self.expect("as", "transaction")
            return SetTransaction(self.transaction_modes(required=True), session=True)
        if self.phrase("time", "zone"):
            self.refuse({"interval": "a time zone given as an interval"})
            self.certain = False
            return Set("timezone", None if self.accept("default") or self.accept("local") else self._one_value(), local)
        if self.accept("names"):
            return Set("client_encoding", None if self.at_end() or self.accept("default") else (self.string(),), local)
        if self.accept("schema"):
            return Set("search_path", (self.string(),), local)
        self.refuse({"role": "roles", "session": "roles", "xml": "XML", "catalog": "SET CATALOG"})
        return None

    def _one_value(self) -> tuple[str]:
        if self.token.kind == "word" and self.key not in ("utc", "gmt"):
            raise self.unexpected()
        return (self.setting_value(),)

    def _setting_name(self) -> str:
        parts = [self.name()]
        while self.accept("."):
            parts.append(self.name())
        return ".".join(parts).lower()

    def setting_value(self) -> str:
        if self.token.kind in ("string", "quoted", "word") and (
            self.key not in RESERVED or self.key in ("true", "false", "on")
        ):
            return self.advance().value
        return self.signed_number()

    def show_or_reset(self) -> Statement:
        show = self.advance().key == "show"
        if self.accept("all"):
            return Show("all") if show else Reset(None)
        for keys, name in _SPELT_SETTINGS.items():
            if self.accept(*keys[:2]):
                self.expect(*keys[2:])
                return Show(name) if show else Reset(name)
        return Show(self._setting_name()) if show else Reset(self._setting_name())

    def lock(self) -> Statement:
        self.advance()
        self.accept("table")
        tables = self.listed(self.relation)
        mode = self.choice(_LOCK_MODES) if self.accept("in") else "ACCESS EXCLUSIVE"
        return Lock(tables, mode, self.accept("nowait"))

    def notify(self) -> Statement:
        self.advance()
        return Notify(self.name(), self.string() if self.accept(",") else "")

    def listen(self) -> Statement:
        listens = self.advance().key == "listen"
        return Listen(None if not listens and self.accept("*") else self.name(), listens)

    def prepare(self) -> Statement:
        self.advance()
        if self.key == "transaction" and self.peek() not in ("as", "("):
            self.advance()
            return PrepareTransaction(self.string())
        name = self.name()
        types = self.bracketed(self.type_name) if self.key == "(" else ()
        self.expect("as")
        self.parameters_allowed = True
        return Prepare(name, types, self.row_statement())

    def execute(self) -> Statement:
        self.advance()
        return Execute(self.name(), self.bracketed(self.expression) if self.key == "(" else ())

    def deallocate(self) -> Statement:
        self.advance()
        if self.accept("prepare") and self.at_end():
            return Deallocate("prepare")
        return Deallocate(None if self.accept("all") else self.name())

    def discard(self) -> Statement:
        self.advance()
        if self.accept("temp") or self.accept("temporary"):
            return DiscardTemporary()
        self.refuse({word: f"DISCARD {word.upper()}" for word in ("plans", "sequences")})
        self.expect("all")
        return DiscardAll()
