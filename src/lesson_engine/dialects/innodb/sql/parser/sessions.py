"""The statements that steer a session or its transaction."""

from lesson_engine.dialects.innodb.sql import syntax
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.parser.definitions import Definitions
from lesson_engine.dialects.innodb.sql.syntax import Assignable, Variable, typed
from lesson_engine.sql.syntax import control
from lesson_engine.sql.syntax.expressions import Constant, Expression, Statement
from lesson_engine.sql.syntax.queries import TableRef

_LEVELS: dict[str, control.Isolation] = {
    "read uncommitted": "read uncommitted",
    "read committed": "read committed",
    "repeatable read": "repeatable read",
    "serializable": "serializable",
}


class Sessions(Definitions):
    def begin(self) -> Statement:
        if self.advance().key == "begin":
            self.accept("work")
            if not self.at_end():
                raise self.rejected()
            return control.Begin(control.TransactionModes())
        if not self.accept("transaction"):
            raise self.unknown()
        phrases = {phrase: phrase for phrase in ("with consistent snapshot", "read only", "read write")}
        chosen = () if self.at_end() else self.listed(lambda: self.choice(phrases))
        read_only = "read only" in chosen if {"read only", "read write"} & set(chosen) else None
        kind = syntax.BeginWithSnapshot if "with consistent snapshot" in chosen else control.Begin
        return kind(control.TransactionModes(read_only=read_only))

    def end(self) -> Statement:
        commits = self.advance().key == "commit"
        self.accept("work")
        if not commits and self.accept("to"):
            self.accept("savepoint")
            return control.RollbackTo(self.name())
        chain = not self.accept("and", "no", "chain") and self.phrase("and", "chain")
        return control.Commit(chain) if commits else control.Rollback(chain)

    def savepoint(self) -> Statement:
        if self.advance().key == "savepoint":
            return control.Savepoint(self.name())
        if not self.accept("savepoint"):
            raise self.rejected()
        return control.Release(self.name())

    def lock(self) -> Statement:
        def table() -> tuple[TableRef, bool]:
            ref = self.table_ref()
            if self.key not in ("read", "write"):
                raise self.rejected()
            writes = self.advance().key == "write"
            self.accept("local")
            return ref, writes

        locking = self.advance().key == "lock"
        self.one_of("tables", "table")
        return syntax.LockTables(self.listed(table) if locking else ())

    def set(self) -> Statement:
        self.advance()
        if self.key in ("password", "role") or (self.key, self.peek()) == ("default", "role"):
            return self.administer(f"SET {self.key.upper()}")
        if self.accept("global", "transaction"):
            return self._global_modes(self._modes())
        session = self.accept("session", "transaction") or self.accept("local", "transaction")
        if not session and not self.accept("transaction"):
            return syntax.SetVariables(self.listed(self._assignment))
        return control.SetTransaction(self._modes(), session)

    def _global_modes(self, modes: control.TransactionModes) -> Statement:
        if modes.isolation is None or modes.read_only is not None:
            raise self.lacks("SET GLOBAL TRANSACTION with anything but an isolation level")
        level = Constant("string", modes.isolation.replace(" ", "-"))
        return syntax.SetVariables(((Variable("transaction_isolation", True, True, True), level),))

    def _modes(self) -> control.TransactionModes:
        isolation = read_only = None
        while (isolation, read_only) == (None, None) or self.accept(","):
            if self.phrase("isolation", "level"):
                isolation = self.choice(_LEVELS)
            else:
                read_only = self.choice({"read only": True, "read write": False})
        return control.TransactionModes(isolation, read_only)

    def _assignment(self) -> tuple[Assignable, Expression]:
        position = self.token.start
        if self.peek() != "=" and (self.accept("names") or self.accept("charset") or self.accept("character", "set")):
            charset = self.charset()
            _ = self.accept("collate") and self.collation()
            return Variable("character_set_client", True, True, position=position), Constant("string", charset)
        variable = self.variable() if self.key in ("@", "@@") else self.local()
        if variable is None:
            scope = self.advance().key if self.key in ("session", "local", "global", "persist") else ""
            variable = Variable(self.name(), True, True, scope in ("global", "persist"), position=position)
        self.one_of("=", ":=")
        bare_word = self.key in ("on", "binary") or (self.at_name() and self.peek() != "(")
        if isinstance(variable, Variable) and variable.system and bare_word:
            return variable, self.local() or Constant("string", typed(self.advance().value))
        return variable, self.expression()

    def use(self) -> Statement:
        self.advance()
        return syntax.Use(typed(self.name()))

    def kill(self) -> Statement:
        self.advance()
        query_only = not self.accept("connection") and self.accept("query")
        return syntax.Kill(self.expression(), query_only)

    def show(self) -> Statement:
        position = self.advance().start
        self.accept("full")
        is_global = self.key == "global"
        if self.key in ("global", "session") and self.peek() == "variables":
            self.advance()
        statement = syntax.Show(self.key, position=position)
        if self.accept("variables", "like"):
            name = self.string().lower().replace("\\_", "_")
            if "%" in name:
                raise self.lacks("SHOW VARIABLES with % in its pattern")
            return syntax.Show("variables", syntax.Variable(name, system=True, is_global=is_global), position=position)
        if not (self.accept("processlist") or self.accept("warnings")):
            self.skip_rest()
        return statement

    def procedure_call(self) -> Statement:
        self.advance()
        name = self.qualified_name()
        bare = self.at_end() or self.accept("(", ")")
        return syntax.CallProcedure(name, () if bare else self.bracketed(self.expression))

    def prepared(self) -> Statement:
        word = self.advance().key
        if word == "prepare":
            name = self.name()
            self.expect("from")
            return syntax.Prepare(name, self.variable() if self.key == "@" else Constant("string", self.strings()))
        if word == "execute":
            return control.Execute(self.name(), self.listed(self.assignable) if self.accept("using") else ())
        self.expect("prepare")
        return control.Deallocate(self.name())

    def sqlstate(self) -> str:
        """A stored program can also give a name to one."""
        if not self.accept("sqlstate"):
            raise ER.SP_COND_MISMATCH(self.name())
        self.accept("value")
        return self.string()

    def signal(self) -> Statement:
        def item() -> tuple[str, Expression]:
            name = self.label()
            self.expect("=")
            return name, self.primary()

        again = self.advance().key == "resignal"
        sqlstate = None if again and (self.at_end() or self.key == "set") else self.sqlstate()
        return syntax.Signal(sqlstate, self.listed(item) if self.accept("set") else (), again)

    def diagnostics(self) -> Statement:
        def item() -> tuple[Assignable, str]:
            variable = self.assignable()
            self.expect("=")
            return variable, self.one_of("number", "row_count", "returned_sqlstate", "mysql_errno", "message_text")

        self.advance()
        stacked = not self.accept("current") and self.accept("stacked")
        self.expect("diagnostics")
        condition = self.primary() if self.accept("condition") else None
        return syntax.GetDiagnostics(self.listed(item), condition, stacked)
