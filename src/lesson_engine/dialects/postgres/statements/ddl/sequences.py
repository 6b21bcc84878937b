"""CREATE and ALTER SEQUENCE, and the sequences behind serial and identity columns."""

from dataclasses import replace
from functools import partial

from lesson_engine.dialects.postgres.locks.tables import use_sequence
from lesson_engine.dialects.postgres.statements.ddl import names
from lesson_engine.dialects.postgres.statements.ddl.expressions import column_of, drawn_on
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Sequence, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.definitions import AlterSequence, CreateSequence, Options
from lesson_engine.sql.syntax.expressions import walk
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import BY_NAME, Type

_LARGEST = {"int2": 2**15 - 1, "int4": 2**31 - 1, "int8": 2**63 - 1}


def create_sequence(work: Work, statement: CreateSequence) -> Task[str]:
    schema = work.creation_schema(statement.name)
    if (yield from work.claim(schema, statement.name.name, statement.if_not_exists)):
        sequence = yield from _new(work, schema, statement.name.name, statement.options)
        if statement.owner:
            work.put(replace(sequence, owner=(yield from _owner(work, sequence, statement.owner))))
    return "CREATE SEQUENCE"


def check_identity_type(type: Type) -> None:
    if type.name not in _LARGEST:
        raise SqlError("22023", "identity column type must be smallint, integer, or bigint")


def for_column(work: Work, table: Table, column: str, type: Type, options: Options = ()) -> Task[int]:
    check_identity_type(type)
    name = dict(options).get("name")
    name = name or names.made_up(table.name, [column], "seq", partial(work.has_relation, table.schema))
    yield from work.claim(table.schema, name)
    sequence = yield from _new(work, table.schema, name, (("as", type.name), *options))
    work.put(replace(sequence, owner=(table.oid, column)))
    if table.oid:
        yield from work.lock(table, "ACCESS SHARE")
    return sequence.oid


def in_default(work: Work, column: Column) -> list[Sequence]:
    """The sequences that a column's default, or its identity, draws on."""
    named = (drawn_on(work, part) for part in walk(column.default)) if column.default else ()
    own = [work.sequence(column.sequence)] if column.sequence else []
    return own + [found for found in named if found]


def hold_for_default(work: Work, column: Column) -> Task[None]:
    """Keeps the sequences that a new default names from being dropped under it."""
    for sequence in () if column.identity else in_default(work, column):
        yield from work.depend_on(sequence)


def _new(work: Work, schema: str, name: str, options: Options) -> Task[Sequence]:
    oid = work.new_oid()
    sequence, restart = _configured(Sequence(oid, schema, name), options, is_new=True)
    sequence = work.restart(sequence, sequence.start if restart is None else restart)
    yield from work.lock(sequence, "ACCESS EXCLUSIVE")
    return sequence


def alter_sequence(work: Work, statement: AlterSequence) -> Task[str]:
    sequence = yield from work.open(statement.name, "SHARE ROW EXCLUSIVE", skip_missing=statement.if_exists)
    if sequence is None:
        return "ALTER SEQUENCE"
    if not isinstance(sequence, Sequence):
        raise SqlError("42809", f'"{sequence.name}" is not a sequence')
    yield from use_sequence(work.backend, sequence)
    if statement.owner:
        sequence = replace(sequence, owner=(yield from _owner(work, sequence, statement.owner)))
    yield from reconfigure(work, sequence, statement.options)
    return "ALTER SEQUENCE"


def reconfigure(work: Work, sequence: Sequence, options: Options) -> Task[None]:
    """A new option gives the sequence a new counter, so a rollback also undoes each nextval since."""
    yield from work.lock(sequence, "SHARE ROW EXCLUSIVE")
    yield from use_sequence(work.backend, sequence)
    sequence, restart = _configured(sequence, options, is_new=False)
    value, used = work.database.sequence(sequence.file) if restart is None else (restart, False)
    _check_bounds("RESTART", value, sequence)
    if options:
        work.restart(sequence, value, used)
    else:
        work.put(sequence)


def _configured(old: Sequence, options: Options, *, is_new: bool) -> tuple[Sequence, int | None]:
    """The sequence with these options, and the value that it is to restart from."""
    given = dict(options)
    if len(given) < len(options):
        raise SqlError("42601", "conflicting or redundant options")

    def number(option: str, default: int) -> int:
        text = given.get(option)
        if text is not None and not (text.lstrip("-").isdigit() and -(2**63) <= int(text) < 2**63):
            raise not_modelled(f"a sequence whose {option.upper()} is not a bigint")
        return default if text is None else int(text)

    type = given.get("as") or old.type
    if type not in _LARGEST:
        raise SqlError("22023", "sequence type must be smallint, integer, or bigint")
    largest, old_largest = _LARGEST[type], _LARGEST[old.type]
    increment = number("increment", old.increment)
    if not increment:
        raise SqlError("22023", "INCREMENT must not be zero")
    maximum = largest if old.maximum == old_largest else old.maximum
    minimum = -largest - 1 if old.minimum == -old_largest - 1 else old.minimum
    if is_new or "maxvalue" in given:
        maximum = number("maxvalue", largest if increment > 0 else -1)
    if is_new or "minvalue" in given:
        minimum = number("minvalue", 1 if increment > 0 else -largest - 1)
    for word, bound in (("MAXVALUE", maximum), ("MINVALUE", minimum)):
        if not -largest - 1 <= bound <= largest:
            raise SqlError("22023", f"{word} ({bound}) is out of range for sequence data type {BY_NAME[type].display}")
    if minimum >= maximum:
        raise SqlError("22023", f"MINVALUE ({minimum}) must be less than MAXVALUE ({maximum})")
    if (cache := number("cache", old.cache)) < 1:
        raise SqlError("22023", f"CACHE ({cache}) must be greater than zero")
    start = number("start", (minimum if increment > 0 else maximum) if is_new else old.start)
    cycle = given["cycle"] == "true" if "cycle" in given else old.cycle
    new = replace(
        old, type=type, start=start, increment=increment, minimum=minimum, maximum=maximum, cycle=cycle, cache=cache
    )
    _check_bounds("START", start, new)
    if "restart" not in given:
        return new, None
    _check_bounds("RESTART", number("restart", start), new)
    return new, number("restart", start)


def _check_bounds(word: str, value: int, sequence: Sequence) -> None:
    if value < sequence.minimum:
        raise SqlError("22023", f"{word} value ({value}) cannot be less than MINVALUE ({sequence.minimum})")
    if value > sequence.maximum:
        raise SqlError("22023", f"{word} value ({value}) cannot be greater than MAXVALUE ({sequence.maximum})")


def _owner(work: Work, sequence: Sequence, parts: tuple[str, ...]) -> Task[tuple[int, str] | None]:
    if parts == ("none",):
        return None
    if len(parts) == 1:
        raise SqlError("42601", "invalid OWNED BY option", hint="Specify OWNED BY table.column or OWNED BY NONE.")
    table = yield from work.open_table(Name(*parts[-2:-4:-1]), "ACCESS SHARE")
    if table.schema != sequence.schema:
        raise SqlError("55000", "sequence must be in same schema as table it is linked to")
    return table.oid, column_of(table, parts[-1]).name
