"""The parts of a definition that set-up keeps as opaque, so that the rest of it can still be made."""

from collections.abc import Iterator
from contextlib import contextmanager

from lesson_engine.dialects.postgres.opaque import kept
from lesson_engine.dialects.postgres.opaque.kept import Kept
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import UserType
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql import signatures
from lesson_engine.sql.errors import NotModelled, SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Statement, TypeName, walk
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import BY_NAME, opaque_type


def note(work: Work, kind: str, name: str, refusal: NotModelled, makes: tuple[str, ...] = ()) -> None:
    """Lists an opaque object, once. Outside set-up it is refused instead."""
    if work.backend.name:
        raise refusal
    if not work.catalog.filed(("opaque", kind, name)):
        work.put(Kept(work.new_oid(), "", name, Opaque(kind, name, refusal.message), makes=frozenset(makes)))


@contextmanager
def putting_off(work: Work, kind: str, name: str) -> Iterator[None]:
    """For a check that each use of the definition makes again, and that is where the refusal then comes."""
    try:
        yield
    except NotModelled as refusal:
        note(work, kind, name, refusal)
    except SqlError as error:
        if isinstance(refusal_or_error := kept.explained(work.catalog, error), SqlError):
            raise
        note(work, kind, name, refusal_or_error)


def declare_types(work: Work, statement: Statement) -> None:
    """Each type that the statement names and the model lacks becomes one that stores its text and gives it back."""
    for node in walk(statement):
        if not isinstance(node, TypeName) or node.name in BY_NAME or "serial" in node.name:
            continue
        if not node.name or work.planner().access.user_type(node):
            continue
        if signatures.has_type(node.name) and node.schema in (None, "pg_catalog"):
            if signatures.category(node.name)[0] in "PA" or node.name == "regconfig":
                continue
            schema = "pg_catalog"
        elif kept.maker_of(work.catalog, node.name) or kept.maker_of(work.catalog, kept.ANYTHING):
            schema = work.backend.names.home(Name(node.name, node.schema)) or node.schema or "public"
        else:
            continue
        work.put(UserType(work.new_oid(), schema, node.name, opaque_type(node.name)))
        note(work, "type", node.name, not_modelled(f"the type {node.name}, and only stores its values as text"))
