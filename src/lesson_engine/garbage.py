"""Python looks for cycles every few hundred allocations. Nearly all that a run makes stays, so that is wasted."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 50_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], _ALLOCATIONS))  # 0 means never.
    try:
        yield
    finally:
        gc.set_threshold(*before)
