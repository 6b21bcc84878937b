"""What a statement that the model cannot run could have done. When in doubt, it reaches further."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lesson_engine.dialects.postgres.opaque.kept import A_CAST, ANYTHING, EVERY_TABLE, Use, maker_of
from lesson_engine.dialects.postgres.opaque.outline import Outline, builds_statements, names_in
from lesson_engine.dialects.postgres.storage.catalog import Definition, Index, Schema, Sequence, Table, UserType, View
from lesson_engine.dialects.postgres.storage.names import Names
from lesson_engine.dialects.postgres.storage.routines import Routine, Trigger
from lesson_engine.sql.keywords import quote_name, words
from lesson_engine.sql.syntax.queries import Name

_HARMLESS_VERBS = words("grant revoke comment security reassign checkpoint listen unlisten notify")
_SERVER_WIDE = ("role", "user", "group", "database", "tablespace", "default privileges", "large object", "owned")
_ONLY_NAMED = (
    *("aggregate", "function", "procedure", "type", "domain", "collation", "operator", "operator class"),
    *("operator family", "language", "server", "foreign data wrapper", "user mapping", "subscription", "transform"),
    *("conversion", "default conversion", "access method", "text search configuration", "text search dictionary"),
    *("text search parser", "text search template", "view", "materialized view", "schema", "sequence"),
)
"""Nothing happens because of one of these until a statement names it."""
_ATTACHED = ("policy", "statistics", "publication", "rule")
_EVENTS: dict[str, Use] = {"insert": "insert", "update": "update", "delete": "delete"}


class Reach(NamedTuple):
    kind: str
    name: str
    uses: Iterable[tuple[int, Use]] = ()
    makes: Iterable[str] = ()


def is_harmless(statement: Outline) -> bool:
    """Every session is a superuser of the one database, so owners, privileges and comments decide nothing."""
    if statement.verb in ("set", "reset"):
        return statement.has("authorization") or "role" in statement.keys[1:3]
    if statement.kind in _SERVER_WIDE:
        return not statement.has("set")
    is_built_in = (statement.kind, statement.name.name) == ("language", "plpgsql")
    changes_owner = statement.verb == "alter" and statement.has("owner", "to") and not statement.has("add")
    return statement.verb in _HARMLESS_VERBS or is_built_in or changes_owner or _only_tunes(statement)


def _only_tunes(statement: Outline) -> bool:
    """How a table or an index is stored decides no lock, and no policy binds a superuser."""
    if statement.verb != "alter" or statement.has("rename"):
        return False
    if statement.kind == "index":
        return statement.has("set") or statement.has("reset")
    is_storage = any(statement.has("set", word) for word in ("without", "tablespace", "logged", "unlogged"))
    return statement.kind == "table" and not statement.has(",") and (is_storage or statement.has("row", "level"))


def reach_of(statement: Outline, names: Names) -> Reach:
    if statement.verb in ("set", "reset") or statement.kind in (*_SERVER_WIDE, "system"):
        at = statement.keys.index("set" if statement.has("set") else statement.verb)
        return Reach(
            "setting",
            next(token.value for token in statement.tokens[at + 1 :] if token.key not in ("local", "session")),
        )
    if statement.verb == "create":
        return _created(statement, names)
    if statement.kind:
        return _changed(statement, names)
    return _ran(statement, names)


def _created(statement: Outline, names: Names) -> Reach:
    kind, name = statement.kind, statement.name.name
    if kind == "extension":
        return Reach(kind, name, makes=[ANYTHING])
    if kind == "cast":
        return Reach(kind, "to " + statement.first_after("as").name, makes=[A_CAST])
    if kind == "event trigger":
        return Reach(kind, name, [(EVERY_TABLE, "define")])
    if kind == "rule":
        table, event = statement.first_after("to"), statement.first_after("on").name
        uses = _on(names, [table], _EVENTS.get(event, "lock"), "reshape")
        return Reach(kind, f"{name} on {table.name}", uses)
    if kind == "publication":
        return Reach(kind, name, _published(statement, names))
    if kind == "policy":
        table = statement.first_after("on")
        read = [*statement.after("from"), *statement.after("join"), *statement.after("from", "(")]
        uses = _on(names, [table], "own") + _on(names, [table, *read], "reshape")
        return Reach(kind, f"{name} on {table.name}", uses)
    if kind in ("statistics", "trigger", "index"):
        table = statement.first_after("from" if kind == "statistics" else "on")
        use: Use = "write" if kind == "trigger" else "lock" if kind == "index" else "reshape"
        return Reach(kind, f"{name} on {table.name}".removeprefix("on "), _on(names, [table], use, "reshape"), [name])
    if kind in _ONLY_NAMED:
        replaced = _on(names, [statement.name], "lock") if "view" in kind else []
        return Reach(kind, name, [*replaced, *_on(names, _mentioned(statement, kind), "reshape")], [name])
    return Reach(kind, name, _relatives(statement, names), [name])


def _mentioned(statement: Outline, kind: str) -> list[Name]:
    """A view stands in the way of dropping what it reads."""
    return [*statement.after("from"), *statement.after("join"), *statement.after("(")] if "view" in kind else []


def _relatives(statement: Outline, names: Names) -> Iterator[tuple[int, Use]]:
    """A table that the model lacks takes part in whatever changes the rows that it references, or reads its parent."""
    yield from _on(names, statement.after("references"), "update", "delete", "reshape")
    family = [*statement.after("partition", "of"), *statement.after("partition"), *statement.after("inherit")]
    if statement.has("inherits"):
        family += [*statement.after("inherits", "("), *statement.after(",")]
    yield from _on(names, family, "lock")


def _published(statement: Outline, names: Names) -> Iterator[tuple[int, Use]]:
    """A published table with no primary key rejects UPDATE and DELETE."""
    for table in names.catalog.every(Table):
        is_published = statement.has("tables") or table.name in statement.names
        if is_published and not any(index.primary for index in names.catalog.indexes(table.oid)):
            yield from ((table.oid, "update"), (table.oid, "delete"))


def _changed(statement: Outline, names: Names) -> Reach:
    kind, name = statement.kind, statement.name.name
    described, makes = f"{statement.verb} {kind}".upper(), [name, statement.first_after("rename", "to").name or name]
    if kind == "publication":
        return Reach(kind, name, _published(statement, names))
    if kind in (*_ATTACHED, "extension", "event trigger", "cast"):
        return Reach(described, name)
    changed = [statement.first_after("on")] if kind == "trigger" else [statement.name]
    changed += statement.after(",") if statement.verb == "drop" else ()
    uses = [*_on(names, changed, "lock"), *_relatives(statement, names)]
    for found in (found for name in changed for found in names.every(UserType, name)):
        uses += [(table, "lock") for table in _holding(found, names)]
    if kind == "schema":
        uses += [(table.oid, "lock") for table in names.catalog.every(Table) if table.schema == name]
    return Reach(described, name, uses, makes)


def _holding(found: UserType, names: Names) -> Iterator[int]:
    for table in names.catalog.every(Table):
        if any(found.type in (column.type, column.type.element) for column in table.columns):
            yield table.oid


def _ran(statement: Outline, names: Names) -> Reach:
    """A query, a write or a block of code. It reaches all that it names, and all that those run or cascade to."""
    catalog, verb = names.catalog, statement.verb
    schemas = [schema.name for schema in catalog.every(Schema)]
    seen, pending, tables = set(statement.names), list(statement.names), set[int]()
    is_dynamic, written = builds_statements(statement.text), ""
    if verb in ("insert", "copy"):
        written = statement.first_after("into" if verb == "insert" else verb).name
        seen = {written, *(name.name for name in _called(statement))}
        pending = list(seen)
    while pending:
        word = pending.pop()
        for found in (found for schema in schemas for found in catalog.named(schema, word)):
            if isinstance(found, Table | View | Sequence):
                tables.add(found.oid)
            elif isinstance(found, UserType) and "alter" in statement.names:
                tables.update(_holding(found, names))
            further = _leads_to(found, names, cascades=word != written)
            is_dynamic = is_dynamic or builds_statements(further)
            pending += names_in(further) - seen
            seen.update(pending)
    defines = is_dynamic or not seen.isdisjoint(("create", "rename"))
    makes = [*seen] if defines else []
    if is_dynamic or (maker_of(catalog, ANYTHING) and verb in ("select", "call")):
        makes.append(ANYTHING)
    kind = "DO block" if verb == "do" else f"{verb.upper()} statement"
    uses: list[tuple[int, Use]] = [(table, "lock") for table in ([*tables, EVERY_TABLE] if is_dynamic else tables)]
    return Reach(kind, f"for {written}" if written else "", uses, makes)


def _called(statement: Outline) -> Iterator[Name]:
    return (Name(statement.tokens[at - 1].value) for at, key in enumerate(statement.keys) if key == "(")


def _leads_to(definition: Definition, names: Names, *, cascades: bool) -> str:
    """Text that names whatever else a use of the definition could write."""
    catalog, further = names.catalog, list[Definition | None]()
    if isinstance(definition, Routine):
        return definition.body
    if isinstance(definition, View):
        further += map(catalog.definitions.get, definition.view.relations)
    if isinstance(definition, Table):
        further += catalog.children(definition)
        further += [catalog.table(key.table) for key in catalog.referencing(definition.oid) if cascades]
    for trigger in catalog.on(definition.oid, Trigger):
        further.append(catalog.definitions.get(trigger.function) if isinstance(trigger.function, int) else None)
    return " ".join(quote_name(found.name) for found in further if found)


def _on(names: Names, relations: Iterable[Name], *uses: Use) -> list[tuple[int, Use]]:
    found = filter(None, map(names.relation, relations))
    return [(one.table if isinstance(one, Index) else one.oid, use) for one in found for use in uses]
