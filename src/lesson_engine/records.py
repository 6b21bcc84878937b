"""`@record` is `@dataclass(frozen=True, slots=True)`, but it writes each method only when that is first needed.

The engine has hundreds of kinds of syntax node and event, and a script uses few of them. Compiling the methods of all
would take longer than the rest of start-up together.
"""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, TypeVar, cast, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or else `dataclass` would work one out from the signature.
    made: Any = dataclass(frozen=True, slots=True, init=False, repr=False, eq=False)(cls)
    if hasattr(made, "__post_init__") or any(one.default_factory is not MISSING for one in fields(made)):
        raise TypeError(f"{cls.__name__} computes a field, so it has to be a plain dataclass.")
    for name, source in (("__init__", _init), ("__eq__", _eq), ("__hash__", _hash), ("__repr__", _repr)):
        if vars(made).get(name) is None:
            setattr(made, name, _Unwritten(made, name, source))
    return cast(type[T], made)


@dataclass
class _Unwritten:
    """Stands in for a method, and replaces itself with it."""

    cls: Any
    name: str
    source: Callable[[Any], str]

    def __get__(self, instance: object, owner: type) -> Any:
        names: dict[str, Any] = {}
        for one in fields(self.cls):
            names[f"_set_{one.name}"] = getattr(self.cls, one.name).__set__
            names[f"_default_{one.name}"] = one.default
        exec(self.source(self.cls), names)
        method = names[self.name]
        method.__qualname__ = f"{self.cls.__name__}.{self.name}"
        setattr(self.cls, self.name, method)
        return method.__get__(instance, owner)


def _init(cls: Any) -> str:
    positional, named = ["self"], list[str]()
    for one in fields(cls):
        default = "" if one.default is MISSING else f"=_default_{one.name}"
        (named if one.kw_only else positional).append(one.name + default)
    parameters = ", ".join([*positional, "*", *named] if named else positional)
    body = "; ".join(f"_set_{one.name}(self, {one.name})" for one in fields(cls))
    return f"def __init__({parameters}): {body or 'pass'}"


def _compared(cls: Any, whose: str) -> str:
    return "(" + "".join(f"{whose}.{one.name}, " for one in fields(cls) if one.compare) + ")"


def _eq(cls: Any) -> str:
    same = f"{_compared(cls, 'self')} == {_compared(cls, 'other')}"
    return f"def __eq__(self, other): return {same} if type(other) is type(self) else NotImplemented"


def _hash(cls: Any) -> str:
    return f"def __hash__(self): return hash({_compared(cls, 'self')})"


def _repr(cls: Any) -> str:
    shown = ", ".join(f"{one.name}={{self.{one.name}!r}}" for one in fields(cls) if one.repr)
    return f"def __repr__(self): return f'{cls.__qualname__}({shown})'"
