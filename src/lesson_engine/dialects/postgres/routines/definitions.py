"""CREATE, ALTER and DROP of functions and procedures. None of them locks the routine against its callers."""

from dataclasses import replace

from lesson_engine.dialects.postgres.planning.access import Access, access_of
from lesson_engine.dialects.postgres.routines import validation
from lesson_engine.dialects.postgres.routines.declared import declare, name_of, shown_routine, shown_type, type_of
from lesson_engine.dialects.postgres.statements.ddl import dependencies
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Definition
from lesson_engine.dialects.postgres.storage.routines import DeclaredType, Routine, RoutineParameter, with_schemas
from lesson_engine.dialects.postgres.system.configuration import shown_setting
from lesson_engine.model.events import Target
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.syntax import routines as syntax
from lesson_engine.sql.syntax.control import Set
from lesson_engine.sql.syntax.expressions import TypeName
from lesson_engine.sql.syntax.queries import Name

_TYPE_OIDS: dict[str, tuple[int | str, int | str]] = {
    **{"bool": (16, 1000), "int8": (20, 1016), "int2": (21, 1005), "int4": (23, 1007), "text": (25, 1009)},
    **{"json": (114, 199), "varchar": (1043, 1015), "date": (1082, 1182), "timestamp": (1114, 1115)},
    **{"timestamptz": (1184, 1185), "numeric": (1700, 1231), "uuid": (2950, 2951), "jsonb": (3802, 3807)},
}


def _invalid(message: str, hint: str | None = None, detail: str | None = None) -> SqlError:
    return SqlError("42P13", message, hint=hint, detail=detail)


def create(work: Work, statement: syntax.CreateRoutine) -> Task[str]:
    access, traits = access_of(work.backend), statement.traits
    schema = work.creation_schema(statement.name)
    if traits.language is None and not traits.standard:
        raise _invalid("no language specified")
    parameters = tuple(_parameter(work, access, one) for one in statement.parameters)
    _check_parameters(parameters)
    returns = _result(work, access, statement, parameters)
    if traits.body is None:
        raise _invalid("no function body specified")
    language = traits.language or "sql"
    routine = Routine(
        0,
        schema,
        statement.name.name,
        statement.kind,
        parameters,
        returns,
        statement.returns_set,
        language,
        traits.body,
        standard=traits.standard,
    )
    if traits.standard:  # The server resolves the names in such a body now.
        traits = replace(traits, captured=(*traits.captured, "search_path"))
    routine = _with_traits(work, routine, traits)
    if old := _twin(work, routine):
        _check_replacement(access, old, routine, statement.replace)
    yield from _store(work, replace(routine, oid=old.oid if old else work.new_oid()))
    if work.backend.settings["check_function_bodies"]:
        yield from validation.check_body(work.backend, routine)
    return f"CREATE {statement.kind.upper()}"


def _declared(work: Work, access: Access, type: TypeName | syntax.TypeOf) -> DeclaredType:
    if isinstance(type, TypeName):
        return declare(access, type)
    found = type_of(access, type)
    work.notice(f"type reference {'.'.join(type.parts)}%TYPE converted to {found.display}")
    return declare(access, name_of(access, found))


def _parameter(work: Work, access: Access, typed: syntax.RoutineParameter) -> RoutineParameter:
    try:
        return RoutineParameter(
            typed.mode, typed.name, _declared(work, access, typed.type), with_schemas(access.names, typed.default)
        )
    except SqlError as error:
        if error.code != "42704":
            raise
        raise SqlError(error.code, error.message.replace('"', ""), position=error.position) from None


def _check_parameters(parameters: tuple[RoutineParameter, ...]) -> None:
    for at, one in enumerate(parameters):
        earlier = parameters[:at]
        if one.is_input and any(other.mode == "variadic" for other in earlier):
            raise _invalid("VARIADIC parameter must be the last input parameter")
        if one.mode == "variadic" and not one.type.name.array and not one.type.name.name.startswith("any"):
            raise _invalid("VARIADIC parameter must be an array")
        namesakes = [other for other in earlier if one.name and other.name == one.name]
        if any((one.is_input and other.is_input) or (one.is_output and other.is_output) for other in namesakes):
            raise _invalid(f'parameter name "{one.name}" used more than once')
        if one.default is not None and not one.is_input:
            raise _invalid("only input parameters can have default values")
        if one.is_input and one.default is None and any(other.default for other in earlier):
            raise _invalid("input parameters after one with a default value must also have defaults")


def _result(
    work: Work, access: Access, statement: syntax.CreateRoutine, parameters: tuple[RoutineParameter, ...]
) -> DeclaredType:
    outputs = [one.type for one in parameters if one.is_output]
    if statement.kind == "procedure":
        return DeclaredType(TypeName("record" if outputs else "void"))
    implied = DeclaredType(TypeName("record")) if len(outputs) > 1 else outputs[0] if outputs else None
    typed = statement.returns and _declared(work, access, statement.returns)
    if typed and implied and typed.identity != implied.identity:
        raise _invalid(f"function result type must be {shown_type(access, implied)} because of OUT parameters")
    if (result := typed or implied) is None:
        raise _invalid("function result type must be specified")
    return result


def _with_traits(work: Work, routine: Routine, traits: syntax.Traits) -> Routine:
    settings = dict(routine.settings)
    for change in traits.settings:
        if isinstance(change, Set) and change.values is not None:
            values = map(quote_name, change.values) if change.name == "search_path" else change.values
            settings[change.name] = ", ".join(values)
        else:
            settings = {name: text for name, text in settings.items() if change.name not in (None, name)}
    settings |= {name: shown_setting(work.backend, name) for name in traits.captured}
    said = {name: getattr(traits, name) for name in ("volatility", "strict", "security_definer", "cost")}
    return replace(
        routine, settings=tuple(settings.items()), **{name: to for name, to in said.items() if to is not None}
    )


def _twin(work: Work, routine: Routine) -> Routine | None:
    namesakes = work.backend.names.every(Routine, Name(routine.name, routine.schema))
    return next((one for one in namesakes if one.identity == routine.identity), None)


def _check_replacement(access: Access, old: Routine, new: Routine, allowed: bool) -> None:
    if not allowed:
        raise SqlError("42723", f'function "{new.name}" already exists with same argument types')
    if old.kind != new.kind:
        raise SqlError("42809", "cannot change routine kind", detail=f'"{old.name}" is a {old.kind}.')
    hint = f"Use DROP {old.kind.upper()} {shown_routine(access, old)} first."
    if (old.returns.identity, old.returns_set) != (new.returns.identity, new.returns_set):
        if old.kind == "procedure":
            raise _invalid("cannot change whether a procedure has output parameters", hint)
        raise _invalid("cannot change return type of existing function", hint)
    outputs = [[(one.name, one.type.identity) for one in routine.parameters if one.is_output] for routine in (old, new)]
    if old.returns.name.name == "record" and outputs[0] != outputs[1]:
        raise _invalid(
            "cannot change return type of existing function", hint, "Row type defined by OUT parameters is different."
        )
    inputs = [[one for one in routine.parameters if one.is_input] for routine in (old, new)]
    for before, after in zip(*inputs, strict=True):
        if before.name not in ("", after.name):
            raise _invalid(f'cannot change name of input parameter "{before.name}"', hint)
        if before.default is not None and after.default is None:
            raise _invalid("cannot remove parameter defaults from existing function", hint)


def _store(work: Work, routine: Routine) -> Task[None]:
    """A routine is a row of pg_proc, with no lock of its own. So of two that write it at once, the second waits for
    the first, and fails if that commits: on the unique index if the row is new, and on the row itself if not."""

    def is_same(other: Definition | None) -> bool:
        return isinstance(other, Routine) and (other.oid == routine.oid or other.identity == routine.identity)

    before = work.catalog.definitions.get(routine.oid)
    while (yield from work.await_definer(is_same, Target("key", "pg_proc", f"proname={routine.name}"))):
        if work.catalog.definitions.get(routine.oid) is not before:
            raise SqlError("XX000", "tuple concurrently updated")
        if (twin := _twin(work, routine)) and twin.oid != routine.oid:
            [schema] = work.catalog.named("", routine.schema)
            types = " ".join(
                str(one.type.oid or _type_oid(one.type.name)) for one in routine.parameters if one.is_input
            )
            detail = f"Key (proname, proargtypes, pronamespace)=({routine.name}, {types}, {schema.oid}) already exists."
            message = 'duplicate key value violates unique constraint "pg_proc_proname_args_nsp_index"'
            raise SqlError("23505", message, detail=detail)
    work.put(routine)


def _type_oid(type: TypeName) -> int | str:
    """Only the detail of one error shows these, so a rarer type goes by its name there."""
    return _TYPE_OIDS.get(type.name, (type.name, f"{type.name}[]"))[type.array]


def find(work: Work, target: syntax.RoutineName) -> Routine | None:
    access = access_of(work.backend)
    found = list(access.names.every(Routine, target.name))
    if target.parameters is None:
        found = [one for one in found if target.kind in ("routine", one.kind)]
        if len({one.identity[1:] for one in found}) > 1:
            hint = f"Specify the argument list to select the {target.kind} unambiguously."
            raise SqlError("42725", f'{target.kind} name "{target.name}" is not unique', hint=hint)
    else:
        wanted = tuple(type.identity for type in _inputs(work, target))
        found = [
            one
            for one in found
            if one.identity[2:] == wanted
            or (one.kind == "procedure" and tuple(each.type.identity for each in one.parameters) == wanted)
        ]
    if found and target.kind not in ("routine", found[0].kind):
        raise SqlError("42809", f"{_as_typed(work, target)} is not a {target.kind}")
    return found[0] if found else None


def _inputs(work: Work, target: syntax.RoutineName) -> list[DeclaredType]:
    return [_declared(work, access_of(work.backend), one.type) for one in target.parameters or () if one.mode != "out"]


def _as_typed(work: Work, target: syntax.RoutineName) -> str:
    return f"{target.name}({', '.join(shown_type(access_of(work.backend), type) for type in _inputs(work, target))})"


def require(work: Work, target: syntax.RoutineName) -> Routine:
    if found := find(work, target):
        return found
    kind = "procedure" if target.kind == "procedure" else "function"
    if target.parameters is None:
        raise SqlError("42883", f'could not find a {kind} named "{target.name}"')
    raise SqlError("42883", f"{kind} {_as_typed(work, target)} does not exist")


def alter(work: Work, statement: syntax.AlterRoutine) -> Task[str]:
    routine = require(work, statement.target)
    if statement.traits:
        yield from _store(work, _with_traits(work, routine, statement.traits))
    elif statement.new_name or statement.new_schema:
        name = Name(statement.new_name or routine.name, statement.new_schema or routine.schema)
        moved = replace(routine, name=name.name, schema=work.creation_schema(name))
        if _twin(work, moved) or dependencies.is_called_by_a_table(work.catalog, routine):
            raise not_modelled("renaming a routine that a table or a view calls, or to a name that is taken")
        yield from _store(work, moved)
    return f"ALTER {statement.target.kind.upper()}"


def drop(work: Work, statement: syntax.DropRoutines) -> Task[str]:
    doomed: list[dependencies.Thing] = []
    for target in statement.targets:
        if not statement.if_exists:
            doomed.append(require(work, target))
        elif found := _find_or_say(work, target):
            doomed.append(found)
    yield from dependencies.drop(work, doomed, statement.cascade)
    return f"DROP {statement.targets[0].kind.upper()}"


def _find_or_say(work: Work, target: syntax.RoutineName) -> Routine | None:
    try:
        if found := find(work, target):
            return found
        types = (one.type for one in target.parameters or () if one.mode != "out" and isinstance(one.type, TypeName))
        missing = f"{target.kind} {target.name}({','.join(map(_spelt, types))}) does not exist"
    except SqlError as error:
        if error.code != "42704":
            raise
        missing = error.message
    if target.name.schema and not work.has_schema(target.name.schema):
        missing = f'schema "{target.name.schema}" does not exist'
    work.notice(f"{missing}, skipping")
    return None


def _spelt(type: TypeName) -> str:
    schema = "pg_catalog" if type.is_keyword else type.schema
    return str(Name(type.name, schema)) + "[]" * type.array
