"""Which other plans a search tries. It learns them by running the statements, so it goes round until none is new."""

from collections import defaultdict
from collections.abc import Iterable

from lesson_engine.model.events import Event, LockRequest
from lesson_engine.model.plans import PlanChoice

_ROWS = ("row", "gap", "next-key")


class Plans:
    """All by the number of the step. Only the plans of a step that has been seen to lock a row are tried."""

    def __init__(self) -> None:
        self.tried: dict[int, tuple[str, ...]] = {}
        self._offered: defaultdict[int, dict[str, None]] = defaultdict(dict)
        self._locking: set[int] = set()

    def usual(self, step: int) -> PlanChoice:
        """Takes the usual plan, and collects the others."""
        return PlanChoice(None, self._offered[step])

    def note(self, events: Iterable[Event]) -> None:
        self._locking.update(one.step for one in events if isinstance(one, LockRequest) and one.target.kind in _ROWS)

    def widen(self) -> bool:
        """Take on the plans that have been offered. Returns whether any of them is new."""
        before = self.tried
        self.tried = {step: tuple(plans) for step, plans in self._offered.items() if plans and step in self._locking}
        return self.tried != before
