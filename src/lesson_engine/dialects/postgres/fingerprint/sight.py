"""How deep functions, columns and commands look. Whatever is not shown here to see less is taken to see the most."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from lesson_engine.model.searchable import Sight
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax.definitions import AlterTable, Cluster, Detach, Vacuum
from lesson_engine.sql.syntax.expressions import Statement

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.backend import Backend

R = TypeVar("R")

_SEE_CONTENT = words(
    """nextval setval currval lastval pg_sleep pg_sleep_for set_config current_setting pg_notify to_regclass regclassin
    regclassout pg_get_serial_sequence current_database current_schema current_user session_user version
    pg_is_in_recovery pg_trigger_depth pg_stat_force_next_flush
    pg_advisory_lock pg_advisory_lock_shared pg_advisory_xact_lock pg_advisory_xact_lock_shared
    pg_try_advisory_lock pg_try_advisory_lock_shared pg_try_advisory_xact_lock pg_try_advisory_xact_lock_shared
    pg_advisory_unlock pg_advisory_unlock_shared pg_advisory_unlock_all"""
)
_SEE_IDS = words(
    """age pg_current_xact_id txid_current pg_current_xact_id_if_assigned txid_current_if_assigned pg_current_snapshot
    txid_current_snapshot"""
)


def watched_function(name: str, function: Callable[..., R]) -> Callable[..., R]:
    """For a function that is given the backend. The others compute from their arguments alone."""
    if name in _SEE_CONTENT:
        return function

    def watching(backend: Backend, *arguments: object) -> R:
        backend.database.lookout.saw(Sight.IDS if name in _SEE_IDS else Sight.EVERYTHING)
        return function(backend, *arguments)

    return watching


def of_system_column(name: str) -> Sight:
    return {"tableoid": Sight.CONTENT, "ctid": Sight.ORDER}.get(name, Sight.IDS)


def of_definition(statement: Statement) -> Sight:
    """Any may read a whole table. VACUUM, CLUSTER and concurrent builds also compare snapshots by their ids."""
    detaches = isinstance(statement, AlterTable) and isinstance(statement.actions[0], Detach)
    compares = isinstance(statement, Vacuum | Cluster) or detaches or getattr(statement, "concurrently", False)
    return Sight.IDS if compares else Sight.ORDER
