"""Operators and functions on json and jsonb."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from lesson_engine.sql.bound import Context, Value
from lesson_engine.sql.closures import Function
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.library.table import Definitions, InSession, Typed
from lesson_engine.sql.resolution import Resolved
from lesson_engine.sql.types import Type
from lesson_engine.sql.values import forms, moments
from lesson_engine.sql.values.documents import Document, dump, kind, load, members, quote, validate
from lesson_engine.sql.values.sizes import check_size

Path = Sequence[str | None]
_MISSING = object()


def to_json(value: Value, type: Type) -> str:
    if value is None or type.name == "bool":
        return json.dumps(value)
    if type.is_opaque and type.name in ("hstore", "geometry"):
        raise not_modelled(f"the cast from {type.display} to json")
    if type.is_array:
        return "[" + ",".join(to_json(item, type.item) for item in value) + "]"
    if type.name == "record":
        pairs = zip(type.fields, value, strict=True)
        return "{" + ",".join(f"{quote(name)}:{to_json(item, field)}" for (name, field), item in pairs) + "}"
    if type.name in ("timestamp", "timestamptz"):
        return quote(moments.format_timestamp(value, "+00:00" if type.name == "timestamptz" else "", "T"))
    text = forms.to_text(value, type)
    is_number = type.name.startswith(("int", "float", "numeric")) and type.category == "N" and "Inf" not in text
    return text if is_number or type.name in ("json", "jsonb") else quote(text)


def to_key(value: Value, type: Type) -> str:
    if type.is_array or type.name in ("record", "json", "jsonb"):
        raise SqlError("22023", "key value must be scalar, not array, composite, or json")
    text = to_json(value, type)
    return text if text.startswith('"') else quote(text)


def finished(text: str, call: Resolved) -> str:
    """JSON text as a value of the call's result type."""
    check_size(len(text))
    return dump(load(text)) if call.result.name == "jsonb" else validate(text)


def as_text(document: Document) -> str | None:
    return document if document is None or isinstance(document, str) else dump(document)


def _build_object(call: Resolved) -> Function:
    def build(*values: Value) -> str:
        if len(values) % 2:
            hint = f"The arguments of {call.name}() must consist of alternating keys and values."
            raise SqlError("22023", "argument list must have even number of elements", hint=hint)
        pairs = []
        for index in range(0, len(values), 2):
            if values[index] is None and call.result.name == "jsonb":
                raise SqlError("22023", f"argument {index + 1}: key must not be null")
            if values[index] is None:
                raise SqlError("22004", "null value not allowed for object key")
            key = to_key(values[index], call.parameters[index])
            pairs.append(f"{key} : {to_json(values[index + 1], call.parameters[index + 1])}")
        return finished("{" + ", ".join(pairs) + "}", call)

    return build


def _build_array(call: Resolved) -> Function:
    return lambda *values: finished("[" + ", ".join(map(to_json, values, call.parameters)) + "]", call)


def _index(step: str) -> int | None:
    return int(step) if re.fullmatch(r"\s*[+-]?[0-9]{1,9}", step) else None


def _child(document: Document, step: str | int) -> Document:
    if isinstance(step, str):
        return document.get(step, _MISSING) if isinstance(document, dict) else _MISSING
    items = [] if isinstance(document, dict) else document if isinstance(document, list) else [document]
    return items[step] if -len(items) <= step < len(items) else _MISSING


def _descend(document: Document, path: Path) -> Document:
    for step in path:
        where = _index(step) if isinstance(document, list) and step is not None else step
        document = _MISSING if where is None else _child(document, where)
    return document


def _written_child(text: str, step: str | int) -> str | None:
    if text.lstrip()[0] != ("{" if isinstance(step, str) else "["):
        return None
    found = members(text)
    if isinstance(step, str):
        return dict(found).get(step)
    return found[step][1] if -len(found) <= step < len(found) else None


def _descend_written(text: str | None, path: Path) -> str | None:
    for step in path:
        where = _index(step) if text and text.lstrip()[0] == "[" and step is not None else step
        text = None if text is None or where is None else _written_child(text, where)
    return text and text.strip()


def _extraction(call: Resolved) -> Function:
    """`->`, `#>`, their text forms, and the functions that take the path as separate arguments."""
    by_step, binary, wants_text = call.name[0] == "-", call.parameters[0].name == "jsonb", call.result.name == "text"

    def extract(text: str, *steps: Value) -> str | None:
        where: Value = steps if call.name[0] == "j" else steps[0]
        if binary:
            found = (_child if by_step else _descend)(load(text), where)
            return None if found is _MISSING else as_text(found) if wants_text else dump(found)
        piece = _written_child(text, where) if by_step else _descend_written(text, where)
        return as_text(load(piece)) if wants_text and piece and piece[0] in 'n"' else piece

    return extract


def _contains(context: Context, whole: Document, part: Document) -> bool:
    if type(whole) is not type(part):
        return False
    if isinstance(whole, dict):
        return all(key in whole and _contains(context, whole[key], value) for key, value in part.items())
    if isinstance(whole, list):
        context.spend(len(whole) * len(part) // 4)
        return all(any(_contains(context, item, wanted) for item in whole) for wanted in part)
    return bool(whole == part)


def _document_contains(context: Context, whole: str, part: str) -> bool:
    scalar_in_array = whole[0] == "[" and part[0] not in "[{"
    return _contains(context, load(whole), [load(part)] if scalar_in_array else load(part))


def _strings(text: str) -> set[str]:
    """What `?` looks among: an object's keys, an array's strings, or a lone string."""
    document = load(text)
    return {item for item in (document if isinstance(document, (dict, list)) else [document]) if isinstance(item, str)}


def _concatenate(left: str, right: str) -> str:
    if left[0] == right[0] == "{":
        return dump(load(left) | load(right))
    return dump([item for text in (left, right) for item in (load(text) if text[0] == "[" else [load(text)])])


def _container(text: str, complaint: str) -> Document:
    if text[0] not in "[{":
        raise SqlError("22023", complaint)
    return load(text)


def _without_keys(text: str, keys: Path) -> str:
    document, unwanted = _container(text, "cannot delete from scalar"), set(keys)
    if isinstance(document, dict):
        return dump({key: value for key, value in document.items() if key not in unwanted})
    return dump([item for item in document if not (isinstance(item, str) and item in unwanted)])


def _without_index(text: str, index: int) -> str:
    document = _container(text, "cannot delete from scalar")
    if isinstance(document, dict):
        raise SqlError("22023", "cannot delete from object using integer index")
    return dump(_with(document, [str(index)], 0, _MISSING, False))


def _with(document: Document, path: Path, level: int, value: Document, create: bool) -> Document:
    """A copy with the value at the path. A missing value deletes what is there."""
    step, last = path[level], level == len(path) - 1
    if step is None:
        raise SqlError("22004", f"path element at position {level + 1} is null")
    if not isinstance(document, (dict, list)):
        return document
    where: Value = step if isinstance(document, dict) else _index(step)
    if where is None:
        raise SqlError("22P02", f'path element at position {level + 1} is not an integer: "{step}"')
    copy, child = document.copy(), _child(document, where)
    if child is _MISSING and not (last and create):
        return document
    if child is _MISSING and isinstance(copy, list):
        return [value, *copy] if where < 0 else [*copy, value]
    copy[where] = value if last else _with(child, path, level + 1, value, create)
    if copy[where] is _MISSING:
        del copy[where]
    return copy


def _set(text: str, path: Path, value: str, create: bool = True) -> str:
    document = _container(text, "cannot set path in scalar")
    return dump(_with(document, path, 0, load(value), create)) if path and (document or create) else text


def _without_path(text: str, path: Path) -> str:
    document = _container(text, "cannot delete path in scalar")
    return dump(_with(document, path, 0, _MISSING, False)) if path and document else text


def _array_length(text: str) -> int:
    document = load(text)
    if not isinstance(document, list):
        what = "a non-array" if isinstance(document, dict) else "a scalar"
        raise SqlError("22023", f"cannot get array length of {what}")
    return len(document)


def _without_nulls(document: Document) -> Document:
    if isinstance(document, dict):
        return {key: _without_nulls(value) for key, value in document.items() if value is not None}
    return [_without_nulls(item) for item in document] if isinstance(document, list) else document


def _strip_nulls(text: str, in_arrays: bool = False) -> str:
    if in_arrays:
        raise not_modelled("jsonb_strip_nulls in arrays")
    return dump(_without_nulls(load(text)))


def _insert(text: str, path: Path, value: str, after: bool = False) -> str:
    document = _container(text, "cannot set path in scalar")
    parent, step = _descend(document, path[:-1]), path[-1] if path else None
    if isinstance(parent, dict) and step in parent:
        hint = "Try using the function jsonb_set to replace key value."
        raise SqlError("22023", "cannot replace existing key", hint=hint)
    at = _index(step) if isinstance(parent, list) and step is not None else None
    if at is None or _child(parent, at) is _MISSING:
        return _set(text, path, value)
    at = at % len(parent) + after
    longer = dump([*parent[:at], load(value), *parent[at:]])
    return _set(text, path[:-1], longer) if path[:-1] else longer


def _from_texts(keys: Path, values: Path | None = None) -> str:
    keys, values = (keys[::2], keys[1::2]) if values is None else (keys, values)
    if len(keys) != len(values) or None in keys:
        raise not_modelled("jsonb_object with a null key or an odd value, which PostgreSQL rejects too")
    return dump(dict(zip(keys, values, strict=True)))


def _pretty(document: Document, margin: str = "") -> str:
    inner = margin + "    "
    if isinstance(document, dict):
        lines = [f"{inner}{quote(key)}: {_pretty(value, inner)}" for key, value in document.items()]
    elif isinstance(document, list):
        lines = [inner + _pretty(item, inner) for item in document]
    else:
        return dump(document)
    opener, closer = "{}" if isinstance(document, dict) else "[]"
    return "\n".join(filter(None, [opener, ",\n".join(lines), margin + closer]))


DEFINITIONS: Definitions = {
    "->|->>|#>|#>> json|jsonb _": Typed(_extraction),
    "jsonb_extract_path|jsonb_extract_path_text|json_extract_path|json_extract_path_text ...": Typed(_extraction),
    "@>|jsonb_contains jsonb jsonb": InSession(_document_contains),
    "<@ jsonb jsonb": InSession(lambda context, part, whole: _document_contains(context, whole, part)),
    "?|jsonb_exists jsonb text": lambda text, key: key in _strings(text),
    "?| jsonb _text": lambda text, keys: not _strings(text).isdisjoint(keys),
    "?&|jsonb_exists_all jsonb _text": lambda text, keys: set(keys) - {None} <= _strings(text),
    "|| jsonb jsonb": _concatenate,
    "- jsonb text": lambda text, key: _without_keys(text, [key]),
    "- jsonb _text": _without_keys,
    "- jsonb int4": _without_index,
    "#- jsonb _text": _without_path,
    "jsonb_set ...": _set,
    "jsonb_insert ...": _insert,
    "jsonb_concat _ _": _concatenate,
    "jsonb_object ...": _from_texts,
    "jsonb_pretty _": lambda text: _pretty(load(text)),
    "jsonb_build_object|json_build_object ...": Typed(_build_object),
    "jsonb_build_array|json_build_array ...": Typed(_build_array),
    "to_jsonb|to_json|row_to_json|array_to_json _": Typed(
        lambda call: lambda value: finished(to_json(value, call.parameters[0]), call)
    ),
    "jsonb_typeof|json_typeof _": lambda text: kind(load(text)),
    "jsonb_array_length|json_array_length _": _array_length,
    "jsonb_strip_nulls ...": _strip_nulls,
}
