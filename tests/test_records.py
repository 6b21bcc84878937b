"""A record behaves as the frozen dataclass that it stands for."""

import copy
import dataclasses
import inspect
import pickle
from dataclasses import dataclass, field

import pytest

from lesson_engine.model.events import Target
from lesson_engine.records import record


def observed(decorate):
    @decorate
    class Base:
        place: int | None = field(default=None, compare=False, repr=False, kw_only=True)

    @decorate
    class Pair(Base):
        left: int
        right: str = "r"

    @decorate
    class Other(Pair):
        pass

    pair = Pair(1, place=7)
    with pytest.raises(dataclasses.FrozenInstanceError):
        pair.left = 2
    return (
        [(one.name, one.kind, one.default) for one in inspect.signature(Pair).parameters.values()],
        [pair == other for other in (Pair(1), Pair(1, "s"), Other(1), (1, "r"))],
        (hash(pair), Base() == Base(place=1), Pair.__match_args__, hasattr(pair, "__dict__")),
        (repr(pair), dataclasses.asdict(dataclasses.replace(pair, right="s")), copy.copy(pair).place),
    )


def test_a_record_is_a_frozen_dataclass():
    assert observed(record) == observed(dataclass(frozen=True, slots=True))
    assert pickle.loads(pickle.dumps(Target("row", "t"))) == Target("row", "t")


def test_a_computed_field_is_turned_away():
    with pytest.raises(TypeError, match="plain dataclass"):

        @record
        class Bag:
            items: list[int] = field(default_factory=list)
