"""Sorting, of whole joined rows and of plain tuples."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from lesson_engine.executor.plan import Node, Row, Run, keep, restore
from lesson_engine.executor.scope import Scope
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Task, evaluate_all
from lesson_engine.sql.syntax.expressions import SortKey

Entry = tuple[Row, Any]
"""The values to sort by, and whatever goes with them."""


class Sorter:
    def __init__(self, keys: Sequence[SortKey], bounds: Sequence[Bound], scope: Scope) -> None:
        self.bounds = bounds
        self._passes = [self._pass(at, key, bounds[at], scope) for at, key in enumerate(keys)][::-1]

    @staticmethod
    def _pass(at: int, key: SortKey, bound: Bound, scope: Scope) -> tuple[Callable[[Entry], Any], bool]:
        normal = scope.semantics.sort_key(bound.type)
        nulls_least = scope.planner.access.nulls_sort_first
        if key.nulls_first is not None:
            nulls_least = key.nulls_first != key.descending
        null = (0,) if nulls_least else (2,)

        def place(entry: Entry) -> Any:
            value = entry[0][at]
            return null if value is None else (1, normal(value) if normal else value)

        return place, key.descending

    def sort(self, entries: list[Entry]) -> None:
        for place, descending in self._passes:
            entries.sort(key=place, reverse=descending)

    def collect(self, node: Node, slots: Sequence[int], run: Run) -> Task[list[Entry]]:
        """Every row of the node in order, each with what its slots held."""
        entries: list[Entry] = []
        for wait in node(run):
            if wait is not None:
                yield wait
            else:
                run.context.spend((len(self.bounds) + len(slots)) // 8)
                keep(entries, ((yield from evaluate_all(self.bounds, run)), [run.rows[slot] for slot in slots]))
        self.sort(entries)
        return entries

    def node(self, source: Node, slots: Sequence[int], key_slot: int) -> Node:
        def rows(run: Run) -> Iterator[Wait | None]:
            for key, saved in (yield from self.collect(source, slots, run)):
                restore(run, slots, saved)
                run.rows[key_slot] = key
                yield None

        return rows
