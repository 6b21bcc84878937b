"""Counts what a run spends and keeps, and refuses it past `limits.WORK` or `limits.MEMORY`.

It goes by a price list and never asks the operating system, so a script stops at the same step on every machine.
Memory is never given back, since a transcript outlives the rows that it shows. What a statement holds only while it
runs, such as the rows of a sort, is paid for in work.
"""

from collections.abc import Iterable

from lesson_engine import limits
from lesson_engine.model.events import Event, InnerBegan, LockRequest, Notified, RowRechecked, RowWritten, TextRow
from lesson_engine.sql.errors import Refusal

# Prices in bytes. Those of events and of output allow for a report's copies and escapes, in JSON or HTML.
_VERSION = 400
_VALUE = 48
_INDEX_ENTRY = 300
_EVENT = 1_000
_HOLDER = 100
_LINE = 200
_CELL = 300
_CHARACTER = 16


class Meter:
    def __init__(self) -> None:
        self.work = 0
        self.kept = 0

    def reset_meter(self) -> None:
        """For a caller that keeps no transcript, and stops by itself."""
        self.work = self.kept = 0

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > limits.WORK:
            raise Refusal(f"The script needs more than {limits.WORK:,} units of work, which is the limit.")

    def keep_versions(self, count: int, columns: int) -> None:
        self._keep(count * (_VERSION + _VALUE * columns))

    def keep_index_entries(self, count: int) -> None:
        self._keep(count * _INDEX_ENTRY)

    def keep_output(self, cells: Iterable[str | None]) -> None:
        """One line for the reader: a row of a result, a message, or a statement with its variables filled in."""
        self._keep(_LINE + sum([_CELL + _CHARACTER * len(cell or "") for cell in cells]))

    def keep_event(self, event: Event) -> None:
        match event:
            case LockRequest():
                details = _CHARACTER * len(event.target.key) + _HOLDER * len(event.holders)
            case RowWritten():
                details = _copy_of(event.before) + _copy_of(event.after)
            case RowRechecked():
                details = _copy_of(event.newest)
            case InnerBegan(sql=text) | Notified(payload=text):
                details = _CHARACTER * len(text)
            case _:
                details = 0
        self._keep(_EVENT + details)

    def _keep(self, size: int) -> None:
        self.kept += size
        if self.kept > limits.MEMORY:
            megabytes = limits.MEMORY // 1_000_000
            raise Refusal(f"The rows, locks and output come to more than {megabytes} MB, which is the limit.")


def _copy_of(row: TextRow | None) -> int:
    return sum([_VALUE + len(cell) for cell in row if cell]) if row else 0
