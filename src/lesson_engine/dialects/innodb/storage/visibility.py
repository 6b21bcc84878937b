"""Which version of a row a plain SELECT sees.

A record holds the newest version of its row, committed or not, and the older ones hang behind it. A read view is a
note of which transactions had not yet ended when it was made. A reader walks back from the record to the first version
whose author is not among those.

Nothing that locks looks at a read view. UPDATE, DELETE and FOR UPDATE wait for the author and take the newest version,
which is why they can act on a row that the same transaction's SELECT does not show.
"""

from collections.abc import Callable
from dataclasses import dataclass

from lesson_engine.dialects.innodb.storage.catalog import Row
from lesson_engine.dialects.innodb.storage.keys import Key
from lesson_engine.dialects.innodb.storage.records import Table, Tree

Sight = Callable[[int], bool]
"""Whether the writes of the transaction with this id are seen."""


# --8<-- [start:rule]
@dataclass(frozen=True, slots=True)
class ReadView:
    """`limit` is the first id not yet given out. `active` leaves out the view's owner, who sees its own writes."""

    limit: int
    active: frozenset[int]
    step: int

    def sees(self, transaction: int) -> bool:
        return transaction < self.limit and transaction not in self.active


def visible_row(table: Table, index: Tree, key: Key, sees: Sight) -> Row | None:
    """The row that a reader finds through one record of an index."""
    primary = table.clustered
    record = primary.records.get(key if index is primary else primary.layout.key(index.records[key].row))
    version = record.newest(sees) if record else None
    if version is None or version.deleted:
        return None
    # A secondary index has no versions. It keeps a record for each value that the row has had, until purge.
    if index is not primary and index.layout.key(version.row) != key:
        return None
    return version.row
    # --8<-- [end:rule]


def sees_all(transaction: int) -> bool:
    """READ UNCOMMITTED has no read view."""
    return True
