"""The lower half of PL/pgSQL's parser: pieces of SQL, declarations, and the variables that a statement assigns.

As in the server, it does not parse SQL. It only finds where a piece ends, by the first of some words outside brackets.
"""

from collections.abc import Container, Sequence

from lesson_engine.dialects.postgres.routines.embedded import Embedded, Namespace
from lesson_engine.dialects.postgres.routines.plpgsql.syntax import Assign, Dynamic, Source, Target, Variable
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.parser.stored.routines import declared_type
from lesson_engine.sql.parser.type_names import TypeNames
from lesson_engine.sql.syntax.expressions import TypeName

REFCURSOR = TypeName("refcursor")


def mistake(message: str) -> SqlError:
    return SqlError("42601", message)


class Reader(TypeNames):
    def __init__(self, text: str, namespace: Namespace, variables: Sequence[Variable]) -> None:
        super().__init__(text)
        self.certain = False
        self.namespace, self.variables = namespace, list(variables)
        self.pieces: list[Embedded] = []

    def line(self) -> int:
        return self.text.count("\n", 0, self.token.start) + 1

    # Pieces of SQL.

    def text_until(self, *ends: str) -> str:
        start, depth = self.index, 0
        while depth or self.key not in ends:
            if self.at_end() or self.token.kind == "error":
                raise self.unexpected()
            depth += (self.key in ("(", "[")) - (self.key in (")", "]"))
            self.advance()
        if start == self.index:
            raise self.unexpected()
        return self.since(start)

    def since(self, start: int) -> str:
        return self.text[self.tokens[start].start : self.tokens[self.index - 1].end]

    def embed(self, text: str, line: int, shown: str) -> Embedded:
        self.pieces.append(Embedded(text, self.namespace, line, shown))
        return self.pieces[-1]

    def expression(self, text: str, line: int, shown: str) -> Embedded:
        self.pieces.append(Embedded(f"SELECT {text}", self.namespace, line, shown, is_expression=True))
        return self.pieces[-1]

    def expression_until(self, *ends: str) -> Embedded:
        line, text = self.line(), self.text_until(*ends)
        return self.expression(text, line, text)

    def source_until(self, end: str) -> Source:
        if self.accept("execute"):
            return Dynamic(self.expression_until("using", end), self.using(end))
        line, text = self.line(), self.text_until(end)
        return self.embed(text, line, text)

    def using(self, *ends: str) -> tuple[Embedded, ...]:
        return self.listed(lambda: self.expression_until(",", *ends)) if self.accept("using") else ()

    # Variables.

    def declare(self, variable: Variable) -> int:
        self.variables.append(variable)
        self.namespace = self.namespace.declaring(variable.name, len(self.variables) - 1)
        return len(self.variables) - 1

    def leave(self) -> None:
        assert self.namespace.outer is not None
        self.namespace = self.namespace.outer

    def variable_name(self) -> str:
        return f"${self.advance().value}" if self.token.kind == "parameter" else self.label()

    def target(self) -> Target:
        parts = [self.variable_name()]
        while self.accept("."):
            parts.append(self.label())
        if not (found := self.namespace.candidates(parts)):
            raise mistake(f'"{".".join(parts)}" is not a known variable')
        number, fields = found[0]
        path: list[str | Embedded] = list(fields)
        while self.key in ("[", "."):
            if self.advance().key == ".":
                path.append(self.label())
            else:
                path.append(self.expression_until("]"))
                self.advance()
        return Target(number, tuple(path))

    def assignable(self) -> Target:
        target = self.target()
        if (variable := self.variables[target.variable]).constant:
            raise SqlError("22005", f'variable "{variable.name}" is declared CONSTANT')
        return target

    def declarations(self) -> tuple[int, ...]:
        numbers = []
        while self.key != "begin":
            if self.accept("declare"):
                continue
            if self.token.value in self.namespace.numbers:
                raise mistake(f'duplicate declaration at or near "{self.text[self.token.start : self.token.end]}"')
            name = self.label()
            if self.accept("alias", "for"):
                self.namespace = self.namespace.declaring(name, self.target().variable)
            else:
                is_cursor = self.key in ("cursor", "scroll", "no")
                numbers.append(self.declare(self._cursor(name) if is_cursor else self._variable(name)))
            self.expect(";")
        return tuple(numbers)

    def _variable(self, name: str) -> Variable:
        constant = self.accept("constant")
        variable = Variable(name, declared_type(self), self.namespace, constant=constant)
        if self.accept("collate") and self.dotted()[-1] not in ("C", "default"):
            raise self.lacks('collations other than "C"')
        variable.not_null = self.accept("not", "null")
        if self.key in (":=", "=", "default"):
            self.advance()
            variable.default = self.expression_until(";")
        elif variable.not_null:
            raise SqlError("22004", f'variable "{name}" must have a default value, since it\'s declared NOT NULL')
        return variable

    def scroll(self) -> bool | None:
        return self.choice({"scroll": True, "no scroll": False}) if self.key in ("scroll", "no") else None

    def _cursor(self, name: str) -> Variable:
        variable = Variable(name, REFCURSOR, self.namespace, scroll=self.scroll())
        self.expect("cursor")
        self.namespace = self.namespace.inner(name)
        if self.key == "(":
            variable.arguments = self.bracketed(
                lambda: self.declare(Variable(self.label(), declared_type(self), self.namespace))
            )
        self.one_of("for", "is")
        line, text = self.line(), self.text_until(";")
        variable.query = self.embed(text, line, text)
        self.leave()
        return variable

    def cursor_arguments(self, cursor: Variable) -> tuple[Assign, ...]:
        if (self.key == "(") != bool(cursor.arguments):
            raise mistake(f'cursor "{cursor.name}" has {"" if cursor.arguments else "no "}arguments')
        given: dict[int, Embedded] = {}
        while self.accept("," if given else "("):
            number = self._cursor_argument(cursor, given)
            given[number] = self.expression_until(",", ")")
        if len(given) != len(cursor.arguments) or (given and not self.accept(")")):
            raise self.unexpected()
        return tuple(Assign(Target(number), value) for number, value in given.items())

    def _cursor_argument(self, cursor: Variable, given: Container[int]) -> int:
        left = [number for number in cursor.arguments if number not in given]
        if self.peek() in (":=", "=>"):
            name = self.label()
            self.advance()
            left = [number for number in left if self.variables[number].name == name]
        if not left:
            raise self.unexpected()
        return left[0]
