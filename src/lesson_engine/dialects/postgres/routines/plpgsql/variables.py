"""The variables of one call: their types and values, assignment to them, and SQL that reads them."""

from collections.abc import Sequence

from lesson_engine.dialects.postgres.planning.access import Access, access_of
from lesson_engine.dialects.postgres.routines.bindings import Bindings, no_such_field, not_assigned
from lesson_engine.dialects.postgres.routines.declared import is_row, type_named, type_of
from lesson_engine.dialects.postgres.routines.embedded import Embedded, statements_of
from lesson_engine.dialects.postgres.routines.inner import Activation, Inner
from lesson_engine.dialects.postgres.routines.plpgsql.syntax import Dynamic, Program, Source, Target, Variable
from lesson_engine.dialects.postgres.routines.values import converted, fitted, settled
from lesson_engine.executor.plan import Columns, Row
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.routines import TypeOf
from lesson_engine.sql.types import BOOL, INT4, RECORD, TEXT, UNKNOWN, Type, array_of, record_of
from lesson_engine.sql.values.sizes import check_size


def declared_type(access: Access, variable: Variable, types: Sequence[Type]) -> Type:
    """`types` are those of the variables before it, which %TYPE may name."""
    if variable.type is None:
        return UNKNOWN
    if not isinstance(variable.type, TypeOf):
        return type_named(access, variable.type)
    assert variable.namespace is not None
    for number, fields in () if variable.type.row else variable.namespace.candidates(variable.type.parts):
        type = dict(types[number].fields).get(fields[0]) if fields else types[number]
        if type is not None:
            return array_of(type) if variable.type.array else type
    return type_of(access, variable.type)


class Variables:
    """A variable that is declared `record` has the type of the row that it holds."""

    def __init__(
        self, activation: Activation, program: Program, types: Sequence[Type], values: Sequence[Value]
    ) -> None:
        self.activation, self.backend, self.program = activation, activation.backend, program
        unset = len(program.variables) - len(types)
        self.declared = [*types, *[UNKNOWN] * unset]
        self.types = list(self.declared)
        self.values = [*values, *[None] * unset]
        self.put(program.found, False, BOOL)

    def put(self, number: int, value: Value, type: Type) -> None:
        self.values[number], self.types[number], self.declared[number] = value, type, type

    def declare(self, number: int) -> Task[None]:
        variable, access = self.program.variables[number], access_of(self.backend)
        if isinstance(variable.type, TypeOf):
            type = declared_type(access, variable, self.declared)
        else:
            key, known = (variable, access.names.search_path), access.catalog.derived
            type = known[key] = known.get(key) or declared_type(access, variable, ())
        self.put(number, None, type)
        if variable.default is not None:
            yield from self.assign(Target(number), *(yield from self.evaluate(variable.default)))

    # Reading.

    def inner(self, piece: Embedded) -> Inner:
        bindings = Bindings(piece, self.types, self.values, self.activation.tables)
        return Inner(piece.statement, bindings, piece.line, piece.shown_if_it_acts, piece.context)

    def statements(self, source: Source) -> Task[list[Inner]]:
        """The text of an EXECUTE may have several, or none."""
        if not isinstance(source, Dynamic):
            return [self.inner(source)]
        text = yield from self.value_as(source.text, TEXT)
        if text is None:
            raise SqlError("22004", "query string argument of EXECUTE is null")
        types, values = [], []
        for piece in source.using:
            value, type = yield from self.evaluate(piece)
            types.append(TEXT if type == UNKNOWN else type)
            values.append(value)
        self.backend.spend(len(text) // 4)
        bindings = Bindings(None, types, values, self.activation.tables)
        return [
            Inner(statement, bindings, source.text.line, shown, f'SQL statement "{text}"')
            for statement, _, shown in statements_of(text)
        ]

    def evaluate(self, piece: Embedded) -> Task[tuple[Value, Type]]:
        answer = yield from self.activation.run(self.inner(piece), 2)
        assert answer.columns is not None
        if len(answer.columns) != 1:
            raise SqlError("42601", f"query returned {len(answer.columns)} columns")
        if len(answer.rows) > 1:
            raise SqlError("21000", "query returned more than one row")
        return answer.rows[0][0] if answer.rows else None, answer.columns[0][1]

    def value_as(self, piece: Embedded, wanted: Type) -> Task[Value]:
        value, type = yield from self.evaluate(piece)
        return (yield from converted(self.backend, value, type, wanted))

    # Assigning.

    def assign(self, target: Target, value: Value, type: Type) -> Task[None]:
        number, variable = target.variable, self.program.variables[target.variable]
        if target.path:
            value = yield from self._with_part(
                variable.name, self.values[number], self.types[number], target.path, value, type
            )
        elif self.declared[number] == UNKNOWN:
            self.types[number] = TEXT if type == UNKNOWN else type
        elif self.declared[number] == RECORD:
            if value is not None and not is_row(type):
                raise SqlError("42804", "cannot assign non-composite value to a record variable")
            self.types[number] = RECORD if value is None else type
        else:
            value = yield from converted(self.backend, value, type, self.types[number])
        if value is None and variable.not_null:
            raise SqlError("22004", f'null value cannot be assigned to variable "{variable.name}" declared NOT NULL')
        self.values[number] = value

    def _with_part(
        self, name: str, whole: Value, type: Type, path: Sequence[str | Embedded], value: Value, given: Type
    ) -> Task[Value]:
        """`whole`, with the part at the end of the path replaced."""
        if not path:
            return (yield from converted(self.backend, value, given, type))
        if isinstance(path[0], str):
            names = [field for field, _ in type.fields]
            if path[0] not in names:
                raise not_assigned(name) if type == RECORD else no_such_field(name, path[0])
            at, parts = names.index(path[0]), list(whole or [None] * len(names))
            part_type = type.fields[at][1]
        else:
            if not type.is_array:
                raise not_modelled(f"assignment to a subscript of {type.display}")
            if (index := (yield from self.value_as(path[0], INT4))) is None:
                raise SqlError("22004", "array subscript in assignment must not be null")
            if index < 1 or (index > 1 and not whole):
                raise not_modelled("arrays that do not start at 1")
            check_size(index)
            self.backend.spend(max(index, len(whole or ())) // 16)
            at, parts, part_type = index - 1, list(whole or ()), type.item
            parts += [None] * (index - len(parts))
        parts[at] = yield from self._with_part(name, parts[at], part_type, path[1:], value, given)
        return tuple(parts)

    def assign_row(self, targets: Sequence[Target], row: Row | None, columns: Columns) -> Task[None]:
        """Into one variable that is a row, or a column into each. With no row, everything becomes null."""
        row = row or (None,) * len(columns)
        first = targets[0].variable
        if len(targets) == 1 and not targets[0].path and is_row(self.declared[first]):
            if self.declared[first] == RECORD:
                self.values[first], self.types[first] = row, record_of(settled(columns))
            else:
                self.values[first] = yield from fitted(self.backend, row, columns, self.types[first].fields)
            return
        for at, target in enumerate(targets):
            yield from self.assign(target, *((row[at], columns[at][1]) if at < len(row) else (None, UNKNOWN)))
