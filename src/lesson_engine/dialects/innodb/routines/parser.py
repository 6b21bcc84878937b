"""CREATE TRIGGER, PROCEDURE and FUNCTION. Each variable is given its slot as it is read."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from lesson_engine.dialects.innodb.routines import syntax
from lesson_engine.dialects.innodb.routines.syntax import Body, Header, Kind, Piece, Program
from lesson_engine.dialects.innodb.sql import collations
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.parser.statements import Parser
from lesson_engine.dialects.innodb.sql.syntax import Assignable, Lacking, Local, TriggerField
from lesson_engine.sql.errors import NotModelled
from lesson_engine.sql.syntax.expressions import Expression, Node, Statement
from lesson_engine.sql.types import Type

_CHARACTERISTICS = {
    **dict.fromkeys(("deterministic", "no sql", "reads sql data"), True),
    **dict.fromkeys(("not deterministic", "contains sql", "modifies sql data", "language sql"), False),
    **dict.fromkeys(("sql security definer", "sql security invoker"), False),
}
"""Whether each makes a function fit for the binary log."""
_KINDS: dict[str, Kind] = {"trigger": "trigger", "procedure": "procedure", "function": "function"}
_CLASSES = {name: name for name in ("sqlwarning", "sqlexception", "not found")}
_ENDS_OF_BODY = ("end", "else", "elseif", "when", "until")


@dataclass(slots=True)
class _Names:
    """What one block declares."""

    variables: dict[str, Local] = field(default_factory=dict)
    conditions: dict[str, str] = field(default_factory=dict)
    cursors: dict[str, tuple[int, Statement | Expression]] = field(default_factory=dict)


class ProgramParser(Parser):
    def __init__(self, text: str, modes: frozenset[str], database: str, collation: str) -> None:
        super().__init__(text, modes)
        self.program, self.default_collation = Program("procedure", database, "", text, modes), collation
        self.blocks, self.types = [_Names()], list[Type]()
        self.labels: list[tuple[str | None, bool]] = []
        """Those of the blocks and loops around the present statement, and whether each is a loop."""
        self.nodes: list[Node] = []
        self.fields: list[TriggerField] = []
        self.lacking: list[str] = []
        self.has_return = False
        self._line, self._counted_to = 1, 0

    def header(self) -> Header | None:
        """None for an event, which the model never runs."""
        self.expect("create")
        self.definer()
        kind = self.advance().key
        if_not_exists = self.phrase("if", "not", "exists")
        header = Header(self.qualified_name(), if_not_exists)
        self.program = replace(self.program, kind=_KINDS.get(kind, "procedure"), name=header.name.name)
        if kind == "event":
            return None
        return self._trigger(header) if kind == "trigger" else self._routine(header)

    def _trigger(self, header: Header) -> Header:
        timing, event = self.one_of("before", "after"), self.one_of("insert", "update", "delete")
        self.program = replace(self.program, timing=timing, event=event)
        self.expect("on")
        header = replace(header, table=self.qualified_name())
        self.expect("for", "each", "row")
        if self.key in ("follows", "precedes"):
            header = replace(header, precedes=self.advance().key == "precedes", neighbour=self.option_value())
        return header

    def _routine(self, header: Header) -> Header:
        def parameter() -> syntax.Parameter:
            mode = self.advance().key if self.key in ("in", "out", "inout") else "in"
            return syntax.Parameter(mode, self._declared(self.name(), self._variable_type()))

        self.program = replace(self.program, parameters=() if self.accept("(", ")") else self.bracketed(parameter))
        if self.program.kind == "function":
            self.expect("returns")
            self.program = replace(self.program, returns=self._variable_type())
        while self.peek() != ":" and (
            self.key == "comment" or any(one.split()[0] == self.key for one in _CHARACTERISTICS)
        ):
            if self.accept("comment"):
                self.string()
                continue
            if self.key == "deterministic":
                self.program = replace(self.program, deterministic=True)
            if self.choice(_CHARACTERISTICS):
                header = replace(header, is_safe_to_log=True)
        return header

    def _variable_type(self) -> Type:
        column = self.typed_column("")
        implied = collations.default_of(column.charset) if column.charset else self.default_collation
        return collations.collated(column.type, column.collation or implied)

    def _declared(self, name: str, type: Type) -> Local:
        self.types.append(type)
        self.blocks[-1].variables[name] = variable = Local(name, len(self.types) - 1)
        return variable

    def whole_program(self) -> Program:
        self._counted_to = self.token.start
        body = self._statement()
        self.accept(";")
        self.finish(*self.nodes)
        return replace(self.program, types=tuple(self.types), body=body, statements=tuple(self.nodes))

    def local(self) -> Assignable | None:
        if self.program.kind == "trigger" and self.peek() == "." and self.token.value in ("old", "new"):
            is_old, _ = self.advance().value == "old", self.advance()
            self.fields.append(TriggerField("OLD" if is_old else "NEW", self.label()))
            return self.fields[-1]
        if self.at_name() and self.peek() != ".":
            for names in reversed(self.blocks):
                if self.token.value in names.variables:
                    name = self.name()
                    return replace(names.variables[name], name=name)
        return None

    def sqlstate(self) -> str:
        named = self._named_condition()
        return super().sqlstate() if named is None else named.strip("'")

    def _named_condition(self) -> str | None:
        for names in reversed(self.blocks) if self.at_name() else ():
            if self.token.value in names.conditions:
                return names.conditions[self.name()]
        return None

    def _piece(self, rule: Callable[[], Statement | Expression], *ends: str) -> Piece:
        """What the model cannot read is passed over, up to a semicolon or one of the `ends`, and refused if reached."""
        start, node = self.token.start, self.attempt(rule)
        self._line, self._counted_to = self._line + self.text.count("\n", self._counted_to, start), start
        if isinstance(node, NotModelled):
            self.lacking.append(node.message)
            node, cases = Lacking(node.message), 0
            while not self.at_end() and (cases or self.key not in ends):
                cases += (self.key == "case") - (self.key == "end")
                self.skip_one()
        self.nodes.append(node)
        return Piece(node, self._line, self.text[start : self.tokens[self.index - 1].end])

    def _guard(self, *then: str) -> Piece:
        test = self._piece(self.expression, *then[:1])
        self.expect(*then)
        return test

    def _body(self) -> Body:
        statements = []
        while self.key not in _ENDS_OF_BODY:
            statements.append(self._statement())
            self.expect(";")
        return tuple(statements)

    def _statement(self) -> Node:
        label = None
        if self.at_name() and self.peek() == ":":
            label, _ = self.name(), self.advance()
        self.descend()
        if self.key in ("begin", "loop", "while", "repeat"):
            self.labels.append((label, self.key != "begin"))
            statement = self._block(label) if self.key == "begin" else self._loop(label)
            self.labels.pop()
            _ = label and self.at_name() and self.name()
        else:
            statement = self._unlabelled()
        self.depth -= 1
        return statement

    def _unlabelled(self) -> Node:
        if self.key in ("if", "case"):
            return self._choice()
        if self.key in ("leave", "iterate"):
            word, label = self.advance().key, self.name()
            if (label, True) not in self.labels and (word == "iterate" or (label, False) not in self.labels):
                raise ER.SP_LILABEL_MISMATCH(word.upper(), label)
            return syntax.Jump(label, word == "iterate")
        if self.accept("return"):
            if self.program.kind != "function":
                raise ER.SP_BADRETURN()
            self.has_return = True
            return syntax.Return(self._piece(self._last_expression))
        return self._piece(self._cursor_statement if self.key in ("open", "fetch", "close") else self.statement)

    def _last_expression(self) -> Expression:
        expression = self.expression()
        if not self.at_end():
            raise self.unexpected()
        return expression

    def _block(self, label: str | None) -> Node:
        self.expect("begin")
        self.blocks.append(names := _Names())
        declarations, handlers = [], list[syntax.Handler]()
        while self.accept("declare"):
            if self.peek() == "handler":
                handlers.append(self._handler())
            elif self.peek() == "cursor":
                if handlers:
                    raise ER.SP_CURSOR_AFTER_HANDLER()
                self._cursor(names)
            elif handlers or names.cursors:
                raise ER.SP_VARCOND_AFTER_CURSHNDLR()
            elif self.peek() == "condition":
                name = self.name()
                self.expect("condition", "for")
                names.conditions[name] = self._condition()
            else:
                declarations.append(self._variables())
            self.expect(";")
        body = self._body()
        self.expect("end")
        cursors = tuple(number for number, _ in self.blocks.pop().cursors.values())
        return syntax.Block(label, tuple(declarations), cursors, tuple(handlers), body)

    def _variables(self) -> syntax.Declare:
        names, type = self.listed(self.name), self._variable_type()
        default = self._piece(self._last_expression) if self.accept("default") else None
        return syntax.Declare(tuple(self._declared(name, type) for name in names), default)

    def _cursor(self, names: _Names) -> None:
        name = self.name()
        self.expect("cursor", "for")
        query = self._piece(self.inner_query).node
        self.nodes.pop()  # It counts where the cursor is opened.
        names.cursors[name] = self.index, query

    def _cursor_statement(self) -> Statement:
        action = self.advance().key
        _ = action == "fetch" and (self.accept("next", "from") or self.accept("from"))
        name = self.name()
        found = next((names.cursors[name] for names in reversed(self.blocks) if name in names.cursors), None)
        if found is None:
            raise ER.SP_CURSOR_MISMATCH(name)
        if action != "fetch":
            return syntax.UseCursor("open" if action == "open" else "close", *found)
        self.expect("into")
        return syntax.UseCursor("fetch", *found, self.listed(self.assignable))

    def _condition(self) -> str:
        if self.token.kind == "integer":
            return str(self.integer())
        if self.key in ("sqlwarning", "sqlexception", "not"):
            return self.choice(_CLASSES)
        return self._named_condition() or f"'{self.sqlstate()}'"

    def _handler(self) -> syntax.Handler:
        exits = self.one_of("continue", "exit") == "exit"
        self.expect("handler", "for")
        conditions, outside, self.labels = self.listed(self._condition), self.labels, []
        handler = syntax.Handler(conditions, exits, self._statement())
        self.labels = outside
        return handler

    def _choice(self) -> Node:
        kind = self.advance().key
        subject = self._piece(self.expression, "when") if kind == "case" and self.key != "when" else None
        branches: list[tuple[Piece, Body]] = []
        while (kind == "if" and not branches) or self.accept("elseif" if kind == "if" else "when"):
            branches.append((self._guard("then"), self._body()))
        otherwise = self._body() if self.accept("else") else () if kind == "if" else None
        self.expect("end", kind)
        return syntax.Choice(subject, tuple(branches), otherwise)

    def _loop(self, label: str | None) -> Node:
        kind = self.advance().key
        only_while = self._guard("do") if kind == "while" else None
        body = self._body()
        until = self._piece(self.expression, "end") if kind == "repeat" and self.phrase("until") else None
        self.expect("end", kind)
        return syntax.Loop(label, body, only_while, until)
