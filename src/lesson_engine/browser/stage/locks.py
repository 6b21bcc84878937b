"""Who holds each lock and who waits for it, sorted by where a picture can draw them."""

from collections.abc import Callable, Iterable

from lesson_engine.browser.stage.production import Json, Production
from lesson_engine.model.events import Target
from lesson_engine.model.state import LockState, State
from lesson_engine.report import wording
from lesson_engine.sql.keywords import TABLE_LOCK_MODES

CLUSTERED = ("", "PRIMARY", "GEN_CLUST_INDEX")
_SHARED = ("FOR SHARE", "FOR KEY SHARE", "S", "S,REC_NOT_GAP", "SHARE")


class Locks:
    """Each lock is handed out once, so that `others` has just those that no picture found a place for."""

    def __init__(self, state: State, production: Production) -> None:
        self.state, self.production = state, production
        waited = {edge.target for edge in state.waits}
        newsworthy = (
            lock
            for lock in state.locks
            if lock.mode not in wording.ROUTINE_MODES or lock.cause == "explicit" or lock.target in waited
        )
        # Holders come first, and then the queue in its order.
        self.left = sorted(newsworthy, key=lambda lock: (not lock.granted, 0 if lock.granted else lock.step))
        if production.staging.picture != "dependencies":
            self.left = [lock for lock in self.left if lock.mode != "SIREAD"]

    def take(self, wanted: Callable[[Target], bool]) -> list[LockState]:
        taken = [lock for lock in self.left if wanted(lock.target)]
        self.left = [lock for lock in self.left if not wanted(lock.target)]
        return taken

    def on_row(self, table: str, keys: Iterable[str]) -> list[Json]:
        def is_here(target: Target) -> bool:
            return target.kind in ("row", "next-key") and target.index in CLUSTERED and target.table == table

        names = set(keys)
        return self.badges(self.take(lambda target: is_here(target) and target.key in names))

    def on_table(self, table: str) -> list[Json]:
        kinds = ("table", "page", "index")
        return self.badges(self.take(lambda target: target.kind in kinds and target.table == table))

    def others(self) -> list[Json]:
        """A key or a transaction that is waited for has no lock of its own, so whoever is in the way stands for one."""
        found = []
        for target in sorted(dict.fromkeys(lock.target for lock in self.left), key=str)[:8]:
            badges = self.badges([lock for lock in self.left if lock.target == target])
            if all(badge["kind"] == "waits" for badge in badges):
                blockers = dict.fromkeys(edge.blocker for edge in self.state.waits if edge.target == target)
                badges = [{"session": name, "kind": "holds", "mode": "", "named": False} for name in blockers] + badges
            found.append({"place": wording.places([target]), "locks": badges})
        return found

    def badges(self, locks: Iterable[LockState]) -> list[Json]:
        """One for each session and kind, with its strongest mode, which is `named` once the lesson has a use for it."""
        strongest = {(lock.session, _kind(lock)): lock for lock in sorted(locks, key=_strength)}
        order = sorted(
            strongest, key=lambda pair: (True, strongest[pair].step, "") if pair[1] == "waits" else (False, 0, pair[0])
        )
        return [
            {
                "session": name,
                "kind": kind,
                "mode": _mode(strongest[name, kind]),
                "named": self._is_named(strongest[name, kind]),
            }
            for name, kind in order
        ]

    def _is_named(self, lock: LockState) -> bool:
        if lock.mode == "SIREAD" or lock.target.kind in ("key", "transaction", "snapshot", "advisory"):
            return lock.target.kind in ("page", "index")
        is_postgres = self.production.script.dialect == "postgres"
        was_asked = lock.cause in ("locking clause", "foreign key") or (lock.mode, lock.cause) == (
            "FOR UPDATE",
            "update",
        )
        return self.production.staging.modes or lock.target.kind == "table" or (is_postgres and was_asked)


def _strength(lock: LockState) -> tuple[int, int]:
    """A session takes a table in each mode that it needs, but locks a row again only to get a stronger lock."""
    return TABLE_LOCK_MODES.index(lock.mode) if lock.mode in TABLE_LOCK_MODES else 0, lock.step


def _kind(lock: LockState) -> str:
    if not lock.granted:
        return "waits"
    return "reads" if lock.mode == "SIREAD" else "shares" if lock.mode in _SHARED else "holds"


def _mode(lock: LockState) -> str:
    return (
        f"{lock.target.kind} of {lock.target.index or lock.target.table}"
        if lock.target.kind in ("page", "index")
        else lock.mode.removesuffix(",IMPLICIT")
    )
