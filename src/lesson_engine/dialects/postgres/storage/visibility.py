"""The visibility rule: which version of a row a statement sees.

A row is a chain of versions. Each is stamped with the transaction that made it, `xmin`, and with the one that replaced
or deleted it, `xmax`. A statement asks one question of both stamps, "had that happened, for me?", and sees the version
whose making had and whose replacing had not. That is true of one version in a chain at most. No step of the rule takes
a lock or waits, which is why readers and writers never block each other.

Three sessions and one row. Transaction 100 made it long ago.

    A: BEGIN; UPDATE …    A is transaction 101.            (0,1)  qty=5  xmin=100  xmax=101
    B: SELECT …           B's snapshot has 101 running.    (0,2)  qty=4  xmin=101
    A: COMMIT
    C: SELECT …           C's snapshot has 101 ended.

A sees its own update at once. C sees it too, so both pass over (0,1) and read 4. For B's snapshot the update has not
happened, and never will have, so B reads 5 for as long as it uses that snapshot.

The rule is the same at every isolation level. READ COMMITTED takes a new snapshot for each statement, and the stricter
levels keep the first one.
"""

from collections.abc import Container
from typing import NamedTuple

from lesson_engine.dialects.postgres.storage.heap import Xmax
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.dialects.postgres.storage.version import Version


class Viewpoint(NamedTuple):
    """What one command sees. `own` holds the ids of its transaction, and `command` counts that one's commands."""

    snapshot: Snapshot
    own: Container[int]
    command: int
    aborted: Container[int]

    # --8<-- [start:rule]
    def sees(self, version: Version, xmax: Xmax) -> bool:
        if not self.includes(version.xmin, version.cmin):
            return False  # It has not been made yet.
        if xmax.writer is None:
            return True  # Nobody has replaced it. A mark that only locks hides nothing.
        return not self.includes(xmax.writer.xid, xmax.cmax)

    def includes(self, xid: int, command: int) -> bool:
        """Whether what that transaction wrote in that command has happened, for me."""
        if xid in self.own:
            # Not this very command's writes, or an UPDATE would meet its new versions and update them again.
            return command < self.command
        # A rollback erases nothing. It only puts the id among the aborted.
        return self.snapshot.had_ended(xid) and xid not in self.aborted

    # --8<-- [end:rule]
