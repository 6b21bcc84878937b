"""What set-up does with a statement that the model cannot run, in place of refusing it."""

from collections.abc import Mapping
from dataclasses import replace

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.opaque.kept import Kept
from lesson_engine.dialects.postgres.opaque.outline import Outline
from lesson_engine.dialects.postgres.opaque.reach import is_harmless, reach_of
from lesson_engine.dialects.postgres.storage.catalog import Definition, Schema, UserType
from lesson_engine.dialects.postgres.storage.routines import Routine
from lesson_engine.dialects.postgres.system.settings import setting
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql import parser
from lesson_engine.sql.errors import NotModelled, SqlError
from lesson_engine.sql.keywords import quote_name, words
from lesson_engine.sql.syntax.control import Set
from lesson_engine.sql.types import opaque_type

Changes = Mapping[int, Definition | None]
_SHAPE_LATER_VALUES = words("timezone time datestyle intervalstyle array_nulls transform_null_equals")
_TRANSACTION_CONTROL = words("begin start commit end rollback abort savepoint release prepare")
_BOUND_BY_POLICIES = "Every session is a superuser, whom no policy binds."


def keep_instead(backend: Backend, text: str, refusal: NotModelled, before: tuple[int, Changes] | None) -> None:
    """`before` is the depth and the changes of the block that was open as the statement began, if one was.

    Rows that it wrote in that block stay, but no step can reach them: their tables are among those that it bears on.
    """
    if before:
        lifecycle.release_levels(backend, before[0])
        backend.current.changes = before[1]
        keep(backend, text, refusal)
        return
    if backend.transaction:
        lifecycle.undo(backend, 0, "error")
    lifecycle.begin(backend)
    keep(backend, text, refusal)
    lifecycle.commit(backend)


def keep(backend: Backend, text: str, refusal: NotModelled) -> None:
    statement = Outline(text.partition(";\n")[0] if text[:4].lower() == "copy" else text)
    if not _can_be_kept(statement):
        raise refusal
    if is_harmless(statement) or _sets_default(backend, statement):
        return
    reach = reach_of(statement, backend.names)
    if reach.kind == "setting" and statement.verb == "set" and reach.name in _SHAPE_LATER_VALUES:
        raise refusal
    if statement.verb in ("alter", "drop") and _is_about_opaque(backend, statement):
        return
    _disown(backend, statement)
    reason = refusal.message.rpartition("as an opaque object. ")[2]  # If it rests on another, that one's own reason.
    reason = f"{reason} {_BOUND_BY_POLICIES}" if reach.kind == "policy" else reason
    oid, opaque = backend.database.new_oid(), Opaque(reach.kind, reach.name, reason)
    mentions = frozenset(statement.names) if reach.kind == "policy" else None
    backend.define({oid: Kept(oid, "", opaque.name, opaque, frozenset(reach.uses), frozenset(reach.makes), mentions)})


def _disown(backend: Backend, statement: Outline) -> None:
    """A type or a routine that the statement would have changed must not go on as it was."""
    if statement.kind in ("type", "domain") and statement.verb != "create":
        for found in backend.names.every(UserType, statement.name):
            backend.define({found.oid: UserType(found.oid, found.schema, found.name, opaque_type(found.name))})
    elif statement.kind in ("function", "procedure", "routine") and (
        statement.verb != "create" or statement.has("replace")
    ):
        for routine in backend.names.every(Routine, statement.name):
            backend.define({routine.oid: replace(routine, language="an opaque definition")})


def _can_be_kept(statement: Outline) -> bool:
    is_several = ";" in statement.keys[:-2] and statement.kind not in ("rule", "function", "procedure")
    return statement.verb not in _TRANSACTION_CONTROL and not is_several


def _is_about_opaque(backend: Backend, statement: Outline) -> bool:
    """Whether it only alters what is opaque already, or drops what is opaque or was never there."""
    kind, name = statement.kind, statement.name.name
    if kind in ("rule", "policy", "trigger"):
        name = f"{name} on {statement.first_after('on').name}"
    known = backend.catalog.filed(("opaque", kind, name))
    if statement.verb == "alter":
        return bool(known) and kind not in ("table", "foreign table", "publication") and not statement.has("rename")
    schemas = ["", *(schema.name for schema in backend.catalog.every(Schema))]
    if (statement.has("cascade") and known) or any(
        backend.catalog.named(schema, statement.name.name) for schema in schemas
    ):
        return False
    backend.define(dict.fromkeys(found.oid for found in known))
    return True


def _sets_default(backend: Backend, statement: Outline) -> bool:
    """ALTER DATABASE … SET holds for every later connection. The one database stands for any that it names."""
    if (statement.verb, statement.kind) != ("alter", "database"):
        return False
    try:
        [change] = parser.parse(statement.text[statement.tokens[statement.keys.index("set")].start :])
        if not isinstance(change, Set) or change.values is None:
            return False
        value = setting(change.name).read(
            change.name, ", ".join(map(quote_name, change.values) if change.name == "search_path" else change.values)
        )
    except (NotModelled, SqlError):
        return False
    backend.database.settings = {**backend.database.settings, change.name: value}
    return True
