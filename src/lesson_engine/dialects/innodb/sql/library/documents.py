"""The functions on JSON. A path may name keys and positions, and has no wildcards."""

import re
from collections.abc import Callable

from lesson_engine.dialects.innodb.sql.conversions import as_string, document
from lesson_engine.dialects.innodb.sql.library.functions import MANY, Library
from lesson_engine.dialects.innodb.sql.values import BIGINT, JSON, read_json, to_text, write_json
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import lenient, strict
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.types import BOOL, Type
from lesson_engine.sql.values.sizes import check_size

_TEXT = Type("bin", "text", "S")
_STEP = re.compile(r'\.([^\W\d]\w*)|\."([^"\\]*)"|\[(\d{1,9})\]')
_MISSING = object()
_TYPES = {dict: "OBJECT", list: "ARRAY", str: "STRING", bool: "BOOLEAN", int: "INTEGER", float: "DOUBLE"}


def _steps(path: str) -> list[str | int]:
    if not re.fullmatch(rf"\$(?:{_STEP.pattern})*", path):
        raise not_modelled(f"the JSON path {path[:40]}")
    return [int(position) if position else key or quoted for key, quoted, position in _STEP.findall(path)]


def _follow(found: Value, steps: list[str | int]) -> Value:
    for step in steps:
        if isinstance(step, str):
            found = found.get(step, _MISSING) if isinstance(found, dict) else _MISSING
        else:
            items = found if isinstance(found, list) else [found]
            found = items[step] if step < len(items) else _MISSING
    return found


def _text(value: Value) -> str:
    check_size(len(text := write_json(value)))
    return text


def _reader(type: Type, function: Callable[..., Value]) -> Callable[..., Bound]:
    """A function of a document and of strings."""

    def build(source: Bound, *rest: Bound) -> Bound:
        def read(value: Value, *texts: str) -> Value:
            return function(document(value, source.type, parse=True), *texts)

        return strict(type, read, [source, *map(as_string, rest)])

    return build


def _at_path(type: Type, function: Callable[[Value], Value]) -> Callable[..., Bound]:
    def read(whole: Value, path: str = "$") -> Value:
        return None if (found := _follow(whole, _steps(path))) is _MISSING else function(found)

    return _reader(type, read)


def _unquote(source: Bound) -> Bound:
    def unquoted(text: str) -> Value:
        return document(text, JSON) if len(text) > 1 and text[0] == text[-1] == '"' else text

    return strict(_TEXT, unquoted, [as_string(source)])


def _array(*items: Bound) -> Bound:
    types = [item.type for item in items]
    return lenient(JSON, lambda *found: _text(list(map(document, found, types))), items)


def _object(*parts: Bound) -> Bound:
    def build(*found: Value) -> str:
        if len(found) % 2 or None in found[::2]:
            raise not_modelled("JSON_OBJECT with a key that is null or has no value")
        keys = map(to_text, found[::2], types[::2])
        return _text(dict(zip(keys, map(document, found[1::2], types[1::2]), strict=True)))

    types = [part.type for part in parts]
    return lenient(JSON, build, parts)


def _setter(*, adds: bool, replaces: bool) -> Callable[..., Bound]:
    def put(whole: Value, path: str, value: Value) -> None:
        steps = _steps(path)
        parent, last = _follow(whole, steps[:-1]), steps[-1] if steps else None
        if isinstance(last, str) and isinstance(parent, dict):
            if replaces if last in parent else adds:
                parent[last] = value
        elif isinstance(last, int) and isinstance(parent, list):
            if replaces if last < len(parent) else adds:
                parent[last : last + 1] = [value]
        elif not isinstance(last, str) and parent is not _MISSING:
            raise not_modelled("setting a whole JSON document, or a position in anything but an array")

    def build(source: Bound, *pairs: Bound) -> Bound:
        def changed(text: Value, *found: Value) -> str | None:
            if text is None or None in found[::2]:
                return None
            whole = document(text, source.type, parse=True)
            for path, value, bound in zip(found[::2], found[1::2], pairs[1::2], strict=False):
                put(whole, str(path), document(value, bound.type))
            return _text(whole)

        if len(pairs) % 2:
            raise not_modelled("a JSON path with no value to set")
        return lenient(JSON, changed, [source, *pairs])

    return build


def _remove(whole: Value, *paths: str) -> str:
    for steps in map(_steps, paths):
        parent: Value = _follow(whole, steps[:-1])
        fits = steps and type(parent) is (dict if isinstance(steps[-1], str) else list)
        if fits and _follow(parent, steps[-1:]) is not _MISSING:
            del parent[steps[-1]]
    return _text(whole)


def _holds(outer: Value, inner: Value) -> bool:
    if isinstance(outer, list):
        return all(any(_holds(one, part) for one in outer) for part in (inner if isinstance(inner, list) else [inner]))
    if isinstance(outer, dict):
        return isinstance(inner, dict) and all(key in outer and _holds(outer[key], inner[key]) for key in inner)
    return isinstance(outer, bool) == isinstance(inner, bool) and bool(outer == inner)


def _contains(whole: Value, part: str, path: str = "$") -> bool | None:
    found = _follow(whole, _steps(path))
    return None if found is _MISSING else _holds(found, document(part, JSON))


def _contains_path(whole: Value, how_many: str, *paths: str) -> bool:
    return (all if how_many.lower() == "all" else any)(_follow(whole, _steps(path)) is not _MISSING for path in paths)


def _is_valid(text: Value) -> bool:
    try:
        read_json(text if isinstance(text, str) else "")
    except ValueError:
        return False
    return True


FUNCTIONS: Library = {
    "json_extract": (2, 2, _at_path(JSON, _text)),
    "json_unquote": (1, 1, _unquote),
    "json_quote": (1, 1, lambda text: strict(_TEXT, _text, [as_string(text)])),
    "json_array": (0, MANY, _array),
    "json_object": (0, MANY, _object),
    "json_set": (3, MANY, _setter(adds=True, replaces=True)),
    "json_insert": (3, MANY, _setter(adds=True, replaces=False)),
    "json_replace": (3, MANY, _setter(adds=False, replaces=True)),
    "json_remove": (2, MANY, _reader(JSON, _remove)),
    "json_contains": (2, 3, _reader(BOOL, _contains)),
    "json_contains_path": (3, MANY, _reader(BOOL, _contains_path)),
    "json_length": (1, 2, _at_path(BIGINT, lambda found: len(found) if isinstance(found, dict | list) else 1)),
    "json_type": (1, 1, _at_path(_TEXT, lambda found: _TYPES.get(type(found), "NULL"))),
    "json_valid": (1, 1, lambda text: strict(BOOL, _is_valid, [text])),
}
