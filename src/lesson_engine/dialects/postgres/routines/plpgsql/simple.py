"""PL/pgSQL's statements that hold no others."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from lesson_engine.dialects.postgres.routines.embedded import Embedded, Namespace
from lesson_engine.dialects.postgres.routines.plpgsql import syntax as s
from lesson_engine.dialects.postgres.routines.plpgsql.conditions import codes_of
from lesson_engine.dialects.postgres.routines.plpgsql.reading import Reader, mistake
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.keywords import words
from lesson_engine.sql.parser.stored.cursors import DIRECTIONS, SHORTHANDS, Direction

_LEVELS = ("exception", "warning", "notice", "info", "log", "debug")
_RAISE_OPTIONS = ("errcode", "message", "detail", "hint", "column", "constraint", "datatype", "table", "schema")
_CURRENT_ITEMS = ("row_count", "pg_context", "pg_routine_oid")
_STACKED_ITEMS = words("""
    returned_sqlstate message_text pg_exception_detail pg_exception_hint pg_exception_context
    column_name constraint_name pg_datatype_name table_name schema_name
""")


class Outline(NamedTuple):
    """What reading a body needs to know of its routine. One that returns `outputs` has OUT parameters."""

    name: str
    parameters: tuple[str, ...]
    returns: Literal["value", "void", "outputs", "trigger", "nothing"]
    returns_set: bool = False


class SimpleSteps(Reader):
    def __init__(self, text: str, namespace: Namespace, variables: Sequence[s.Variable], outline: Outline) -> None:
        super().__init__(text, namespace, variables)
        self.outline = outline

    def simple_step(self) -> s.Step:
        if self.peek() in (":=", "=", "[", "."):
            return self._assignment()
        match self.key:
            case "exit" | "continue":
                return self._exit()
            case "return":
                return self._return()
            case "raise":
                return self._raise()
            case "assert":
                self.advance()
                condition = self.expression_until(",", ";")
                return s.Assert(condition, self.expression_until(";") if self.accept(",") else None)
            case "perform":
                line, text = self.line(), self.text_until(";")
                return s.Run(self.embed("SELECT" + text[len("perform") :], line, text), discards=True)
            case "execute":
                return self._execute()
            case "call" | "do":
                line, text = self.line(), self.text_until(";")
                return s.CallProcedure(self.embed(text, line, text))
            case "get":
                return self._diagnostics()
            case "open":
                return self._open()
            case "fetch" | "move":
                return self._fetch()
            case "close":
                self.advance()
                return s.Close(self.target().variable)
            case "commit" | "rollback":
                commit = self.advance().key == "commit"
                chain = not self.at_end() and self.choice({"and chain": True, "and no chain": False})
                return s.EndTransaction(commit, chain)
        return self._sql()

    def _assignment(self) -> s.Step:
        line, start, target = self.line(), self.index, self.assignable()
        self.one_of(":=", "=")
        text = self.text_until(";")
        return s.Assign(target, self.expression(text, line, self.since(start)))

    def _exit(self) -> s.Step:
        continues = self.advance().key == "continue"
        label = "" if self.key in (";", "when") else self.label()
        blocks = [block for block in self.namespace.chain() if (block.label == label if label else block.is_loop)]
        if label and not blocks:
            raise mistake(f'there is no label "{label}" attached to any block or loop enclosing this statement')
        if not blocks and continues:
            raise mistake("CONTINUE cannot be used outside a loop")
        if not blocks:
            raise mistake("EXIT cannot be used outside a loop, unless it has a label")
        if continues and not blocks[0].is_loop:
            raise mistake(f'block label "{label}" cannot be used in CONTINUE')
        return s.Exit(label, self.expression_until(";") if self.accept("when") else None, continues)

    def _return(self) -> s.Step:
        self.advance()
        returns, returns_set = self.outline.returns, self.outline.returns_set
        if self.key in ("next", "query") and not self.namespace.candidates([self.key]):
            if not returns_set:
                raise SqlError("42804", f"cannot use RETURN {self.key.upper()} in a non-SETOF function")
        elif self.key != ";" and returns_set and self.key not in ("next", "query"):
            hint = "Use RETURN NEXT or RETURN QUERY."
            raise SqlError("42804", "RETURN cannot have a parameter in function returning set", hint=hint)
        if returns_set and self.accept("query"):
            return s.ReturnQuery(self.source_until(";"))
        if returns_set and self.accept("next"):
            if returns == "outputs" and self.key != ";":
                raise SqlError("42804", "RETURN NEXT cannot have a parameter in function with OUT parameters")
            return s.ReturnNext(None if returns == "outputs" else self._required_value())
        if returns in ("value", "trigger") and not returns_set:
            return s.Return(self._required_value())
        if self.key != ";" and returns == "nothing":
            raise mistake("RETURN cannot have a parameter in a procedure")
        if self.key != ";":
            kind = "returning void" if returns == "void" else "with OUT parameters"
            raise SqlError("42804", f"RETURN cannot have a parameter in function {kind}")
        return s.Return(None)

    def _required_value(self) -> Embedded:
        if self.key == ";":
            raise mistake('missing expression at or near ";"')
        return self.expression_until(";")

    def sqlstate(self) -> str:
        self.expect("sqlstate")
        if not re.fullmatch("[0-9A-Z]{5}", self.token.value):
            raise self.unexpected()
        return self.string()

    def _raise(self) -> s.Step:
        self.advance()
        level = self.advance().key if self.key in _LEVELS else "exception"
        condition = format = None
        arguments: tuple[Embedded, ...] = ()
        if self.token.kind == "string":
            format = self.string()
            arguments = self.listed(lambda: self.expression_until(",", "using", ";")) if self.accept(",") else ()
            if (wanted := format.replace("%%", "").count("%")) != len(arguments):
                raise mistake(f"too {'few' if wanted > len(arguments) else 'many'} parameters specified for RAISE")
        elif self.key == "sqlstate":
            condition = self.sqlstate()
        elif self.key not in ("using", ";"):
            codes_of(condition := self.label())
        options = self.listed(self._raise_option) if self.accept("using") else ()
        return s.Raise(level, condition, format, arguments, options)

    def _raise_option(self) -> tuple[str, Embedded]:
        name = self.one_of(*_RAISE_OPTIONS)
        self.one_of("=", ":=")
        return name, self.expression_until(",", ";")

    def _into(self) -> tuple[tuple[s.Target, ...], bool]:
        self.expect("into")
        strict = self.accept("strict")
        return self.listed(self.assignable), strict

    def _execute(self) -> s.Step:
        self.advance()
        text = self.expression_until("into", "using", ";")
        using = self.using("into", ";")
        into, strict = self._into() if self.key == "into" else ((), False)
        return s.Run(s.Dynamic(text, using or self.using(";")), into, strict)

    def _sql(self) -> s.Step:
        """An INTO that does not belong to INSERT or MERGE is PL/pgSQL's, wherever it stands, and is blanked out."""
        line, start, offset = self.line(), self.index, self.token.start
        self.text_until("into", ";")
        while (self.key == "into" and self.peek(-1) in ("insert", "merge")) or self._in_atomic_body(start):
            self.advance()
            if self.key != ";":
                self.text_until("into", ";")
        if self.key == ";":
            return s.Run(self.embed(self.since(start), line, self.since(start)))
        before = self.text[offset : self.token.start]
        into, strict = self._into()
        before = before.ljust(self.token.start - offset)
        after = "" if self.key == ";" else self.text_until(";")
        return s.Run(self.embed((before + after).rstrip(), line, self.since(start)), into, strict)

    def _in_atomic_body(self, start: int) -> bool:
        keys = [token.key for token in self.tokens[start : self.index]]
        return keys[0] == "create" and "atomic" in keys and keys.count("case") >= keys.count("end")

    def _diagnostics(self) -> s.Step:
        self.advance()
        stacked = self.key != "diagnostics" and self.one_of("current", "stacked") == "stacked"
        self.expect("diagnostics")

        def item() -> tuple[s.Target, str]:
            target = self.assignable()
            self.one_of("=", ":=")
            return target, self.one_of(*(_STACKED_ITEMS if stacked else _CURRENT_ITEMS))

        return s.Diagnostics(self.listed(item), stacked)

    def _open(self) -> s.Step:
        self.advance()
        number = self.target().variable
        if (cursor := self.variables[number]).query is not None:
            return s.Open(number, None, self.cursor_arguments(cursor))
        scroll = self.scroll()
        self.expect("for")
        return s.Open(number, self.source_until(";"), scroll=scroll)

    def _fetch(self) -> s.Step:
        move = self.advance().key == "move"
        direction: Direction = "forward"
        count: Embedded | int | None = 1
        if self.key in SHORTHANDS:
            direction, count = SHORTHANDS[self.advance().key]
        elif self.peek() not in ("into", ";"):
            direction = DIRECTIONS[self.advance().key] if self.key in DIRECTIONS else "forward"
            if self.accept("all"):
                count = None
            elif self.key not in ("from", "in"):
                count = self.expression_until("from", "in")
        if self.key in ("from", "in"):
            self.advance()
        if not move and direction in ("forward", "backward") and count != 1:
            raise SqlError("0A000", "FETCH statement cannot return multiple rows")
        cursor = self.target().variable
        return s.Fetch(cursor, direction, count, () if move else self._into()[0])
