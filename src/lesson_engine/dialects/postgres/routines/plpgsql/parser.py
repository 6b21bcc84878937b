"""PL/pgSQL's blocks, branches and loops."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from lesson_engine.dialects.postgres.routines.embedded import Embedded, Namespace
from lesson_engine.dialects.postgres.routines.plpgsql import syntax as s
from lesson_engine.dialects.postgres.routines.plpgsql.conditions import codes_of
from lesson_engine.dialects.postgres.routines.plpgsql.reading import mistake
from lesson_engine.dialects.postgres.routines.plpgsql.simple import Outline, SimpleSteps
from lesson_engine.executor.plan import Precedence
from lesson_engine.sql.errors import Refusal
from lesson_engine.sql.syntax.expressions import TypeName

TRIGGER_VARIABLES = (
    *("new", "old", "tg_name", "tg_when", "tg_level", "tg_op", "tg_relid"),
    *("tg_relname", "tg_table_name", "tg_table_schema", "tg_nargs", "tg_argv"),
)
_PRECEDENCES: dict[str, Precedence] = {"error": "error", "use_variable": "variable", "use_column": "column"}
_LOOPS = ("loop", "while", "for", "foreach")


@lru_cache(maxsize=1024)
def parse(body: str, outline: Outline) -> tuple[s.Program, Sequence[Embedded]]:
    """The program, and every piece of SQL in it."""
    names = TRIGGER_VARIABLES if outline.returns == "trigger" else outline.parameters
    numbers = {name: at for at, name in enumerate(names) if name}
    numbers |= {f"${at + 1}": at for at in range(len(outline.parameters))}
    parser = _Parser(body, Namespace(outline.name, numbers), [s.Variable(name) for name in names], outline)
    try:
        return parser.program(), parser.pieces
    except Refusal as refusal:
        refusal.line = parser.line()
        raise


class _Parser(SimpleSteps):
    def program(self) -> s.Program:
        found = self.declare(s.Variable("found", TypeName("bool")))
        while self.accept("#"):
            if self.accept("variable_conflict"):
                self.namespace = replace(self.namespace, precedence=self.choice(_PRECEDENCES))
            else:
                self.expect("print_strict_params", "off")
        block = self._block(self._label())
        self.accept(";")
        self.finish()
        return s.Program(tuple(self.variables), block, found)

    def _label(self) -> str:
        if not self.accept("<<"):
            return ""
        label = self.label()
        self.expect(">>")
        return label

    def _end_label(self, label: str) -> None:
        if not self.at_end() and (typed := self.label()) != label:
            if label:
                raise mistake(f'end label "{typed}" differs from block\'s label "{label}"')
            raise mistake(f'end label "{typed}" specified for unlabeled block')

    def _steps(self, *ends: str) -> s.Steps:
        self.descend()
        steps = []
        while self.key not in ends:
            label, line = self._label(), self.line()
            if not self.accept("null"):
                steps.append(replace(self._step(label), line=line))
            self.expect(";")
        self.depth -= 1
        return tuple(steps)

    def _step(self, label: str) -> s.Step:
        if self.key in ("declare", "begin"):
            return self._block(label)
        if self.key in _LOOPS:
            return self._loop(label)
        if label:
            raise self.unexpected()
        if self.key == "if":
            return self._if()
        return self._case() if self.key == "case" else self.simple_step()

    def _block(self, label: str) -> s.Block:
        self.namespace = self.namespace.inner(label)
        variables = self.declarations() if self.key == "declare" else ()
        self.expect("begin")
        block = s.Block(label, variables, self._steps("exception", "end"))
        if self.accept("exception"):
            sqlstate = self.declare(s.Variable("sqlstate", TypeName("text"), constant=True))
            self.declare(s.Variable("sqlerrm", TypeName("text"), constant=True))
            handlers = [self._handler()]
            while self.key == "when":
                handlers.append(self._handler())
            block = replace(block, handlers=tuple(handlers), sqlstate=sqlstate)
        self.expect("end")
        self._end_label(label)
        self.leave()
        return block

    def _handler(self) -> s.Handler:
        self.expect("when")
        conditions: list[str] = []
        while not conditions or self.accept("or"):
            if self.accept("others"):
                conditions.append("others")
            else:
                conditions += [self.sqlstate()] if self.key == "sqlstate" else codes_of(self.label())
        self.expect("then")
        return s.Handler(tuple(conditions), self._steps("when", "end"))

    def _if(self) -> s.Choose:
        branches: list[tuple[Embedded, s.Steps]] = []
        while not branches or self.key in ("elsif", "elseif"):
            self.advance()
            condition = self.expression_until("then")
            self.advance()
            branches.append((condition, self._steps("elsif", "elseif", "else", "end")))
        otherwise = self._steps("end") if self.accept("else") else ()
        self.expect("end", "if")
        return s.Choose(tuple(branches), otherwise)

    def _case(self) -> s.Choose:
        self.advance()
        subject, name = None, f"case {len(self.variables)}"
        if self.key != "when":
            value = self.expression_until("when")
            subject = s.Assign(s.Target(self.declare(s.Variable(name))), value)
        branches: list[tuple[Embedded, s.Steps]] = []
        while not branches or self.key == "when":
            self.expect("when")
            line, text = self.line(), self.text_until("then")
            condition = self.expression(f'"{name}" IN ({text})' if subject else text, line, text)
            self.advance()
            branches.append((condition, self._steps("when", "else", "end")))
        otherwise = self._steps("end") if self.accept("else") else None
        self.expect("end", "case")
        return s.Choose(tuple(branches), otherwise, subject)

    def _loop(self, label: str) -> s.Loop:
        self.namespace = self.namespace.inner(label, is_loop=True)
        if self.accept("while"):
            loop: s.Loop = s.While(label, (), self.expression_until("loop"))
        elif self.accept("foreach"):
            targets = self.listed(self.assignable)
            self.refuse({"slice": "FOREACH … SLICE, or arrays of several dimensions"})
            self.expect("in", "array")
            loop = s.ForEach(label, (), targets, array := self.expression_until("loop"))
            array.reads_elements = True
        else:
            loop = self._for(label) if self.accept("for") else s.Loop(label, ())
        self.expect("loop")
        body = self._steps("end")
        self.expect("end", "loop")
        self._end_label(label)
        self.leave()
        return replace(loop, body=body)

    def _for(self, label: str) -> s.Loop:
        """What follows IN decides whether the name before it is a new variable or one that was declared."""
        start, name = self.index, self.token.value
        self.text_until("in")
        self.advance()
        if self._at_bound_cursor():
            cursor = self.target().variable
            opening = s.Open(cursor, None, self.cursor_arguments(self.variables[cursor]))
            return s.ForCursor(label, (), self.declare(s.Variable(name, TypeName("record"))), opening)
        source = self.index
        self.text_until("..", "loop")
        if self.key == "..":
            self.rewind(source)
            return self._range(label, name)
        self.rewind(start)
        if not self.namespace.candidates([name]) and self.peek() == "in":
            raise mistake("loop variable of loop over rows must be a record variable or list of scalar variables")
        targets = self.listed(self.assignable)
        self.expect("in")
        return s.ForQuery(label, (), targets, self.source_until("loop"))

    def _at_bound_cursor(self) -> bool:
        found = self.namespace.candidates([self.token.value]) if self.token.kind in ("word", "quoted") else []
        return bool(found) and self.variables[found[0][0]].query is not None

    def _range(self, label: str, name: str) -> s.Loop:
        reverse = self.accept("reverse")
        first = self.expression_until("..")
        self.advance()
        last = self.expression_until("by", "loop")
        by = self.expression_until("loop") if self.accept("by") else None
        return s.ForRange(label, (), self.declare(s.Variable(name, TypeName("int4"))), first, last, by, reverse)
