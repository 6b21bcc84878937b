"""The database between the sessions: its rows, or its versions, its index lines or its horizon."""

import re
from collections.abc import Iterator, Sequence

from lesson_engine.browser.stage import values
from lesson_engine.browser.stage.locks import CLUSTERED, Locks
from lesson_engine.browser.stage.narration import label
from lesson_engine.browser.stage.position import Position
from lesson_engine.browser.stage.production import Json
from lesson_engine.model.state import Horizon, IndexState, TableState, VersionState

_MOST_TABLES = 4
_MOST_ROWS = 10
_MOST_COLUMNS = 4
_MOST_RECORDS = 9
_MOST_VERSIONS = 6

Chain = list[VersionState]


def picture(position: Position) -> Json:
    return _Painter(position).paint()


class _Painter:
    def __init__(self, position: Position) -> None:
        self.position, self.state, self.production = position, position.state, position.play.production
        self.locks = Locks(self.state, self.production)
        self.kind = self.production.staging.picture
        if self.kind == "horizon" and self.state.horizon is None:
            self.kind = "versions"
        pinned = ("repeatable read", "serializable")
        sessions = [one for one in self.state.sessions if one.name in self.production.sessions]
        self.pinned = [one.name for one in sessions if one.snapshot_step is not None and one.isolation in pinned]
        self.shows_ids = self._mentions("xmin") or self._mentions("xmax")

    def paint(self) -> Json:
        tables = [self._table(table) for table in self._chosen_tables()]
        edges: dict[tuple[str, str], str] = {}
        for edge in self.position.dependencies if self.kind == "dependencies" else ():
            edges.setdefault((edge.reader, edge.writer), label(edge.written))
        return {
            "kind": self.kind,
            "tables": tables,
            "others": self.locks.others(),
            "waits": sorted([edge.waiter, edge.blocker, label(edge.target)] for edge in self.state.waits),
            "dependencies": sorted([*pair, text] for pair, text in edges.items()),
            "pivot": self.position.pivot if edges else "",
        }

    def _mentions(self, name: str) -> bool:
        return bool(re.search(rf"\b{re.escape(name.lower())}\b", self.production.sql))

    def _chosen_tables(self) -> list[TableState]:
        tables = self.state.tables
        if named := self.production.staging.tables:
            return [table for name in named for table in tables if table.name == name]
        locked = {lock.target.table for lock in self.locks.left}
        return [table for table in tables if self._mentions(table.name) or table.name in locked][:_MOST_TABLES]

    def _columns(self, table: TableState, chains: Sequence[Chain]) -> list[str]:
        """Of a wide table: the first column, those that change, and those that the steps name."""
        rows = [[values.table_row(table, version.values) for version in chain] for chain in chains]
        changed = {name for chain in rows for row in chain for name in row if row[name] != chain[0][name]}
        wanted = [name for name in table.columns[1:] if name in changed or self._mentions(name)]
        if len(table.columns) <= _MOST_COLUMNS:
            return list(table.columns)
        return [table.columns[0], *(wanted or table.columns[1:3])][: _MOST_COLUMNS + 1]

    def _table(self, table: TableState) -> Json:
        chains = _chains(table)
        columns = self._columns(table, chains)
        drawn: Json = {"name": table.name, "columns": columns, "locks": self.locks.on_table(table.name)}
        if self.kind == "index":
            drawn["indexes"] = [line for index in table.indexes if (line := self._index(table, index))]
        if self.kind == "horizon" and self.state.horizon:
            self.locks.take(lambda target: target.kind == "row" and target.table == table.name and not self.state.waits)
            return drawn | {"heap": self._heap(table, columns, self.state.horizon), "more": table.omitted}
        busy = {lock.target.key for lock in self.locks.left if lock.target.table == table.name}
        telling = sorted(chains, key=lambda chain: not any(one.key in busy or one.made.step for one in chain))
        chosen = [chain for chain in chains if chain in telling[:_MOST_ROWS]]
        draw = self._versions if self.kind == "versions" else self._rows
        rows = [row for chain in chosen for row in draw(table, columns, chain)]
        return drawn | {
            "chains" if self.kind == "versions" else "rows": rows,
            "more": len(chains) - len(chosen) + table.omitted,
        }

    def _rows(self, table: TableState, columns: Sequence[str], chain: Chain) -> Iterator[Json]:
        """The committed row with what its writer has made of it, and then any rows that are only being inserted."""
        current = next((one for one in chain if one.made.status == "committed" and _ender(one) != "committed"), None)
        drafts = {one.made.session: one for one in chain if one.made.status == "in progress" and not _ender(one)}
        keys = [one.key for one in chain]
        writer = current.ended.session if current and current.ended and _ender(current) else ""
        views = {name: next((one for one in chain if name in one.seen_by), None) for name in self.pinned}
        older = [
            {"session": name, "cells": _cells(table, columns, seen)}
            for name, seen in views.items()
            if seen is not current and name not in (writer, *drafts)
        ]
        pairs = [(current, writer, drafts.pop(writer, None))] if current or older else []
        pairs += [(None, name, draft) for name, draft in sorted(drafts.items())]
        for place, (committed, session, draft) in enumerate(pairs):
            yield {
                "keys": [one.key for one in (committed, draft) if one],
                "cells": _cells(table, columns, committed),
                "draft": {"session": session, "cells": _cells(table, columns, draft)} if session else None,
                "older": [] if place else older,
                "locks": self.locks.on_row(table.name, keys),
            }

    def _versions(self, table: TableState, columns: Sequence[str], chain: Chain) -> Iterator[Json]:
        key = "" if chain[0].key.startswith("ctid=") else chain[0].key
        in_key = re.findall(r"(\w+)=", key)
        shown = [name for name in columns if name not in in_key] or list(columns)
        yield {
            "key": key,
            "columns": shown,
            "versions": [self._version(table, shown, one) for one in chain[-_MOST_VERSIONS:]],
            "earlier": max(len(chain) - _MOST_VERSIONS, 0),
            "locks": self.locks.on_row(table.name, [one.key for one in chain]),
        }

    def _version(self, table: TableState, columns: Sequence[str], version: VersionState) -> Json:
        made, ended = version.made, version.ended
        seers = [name for name in self.production.sessions if name in version.seen_by]
        return {
            "cells": _cells(table, columns, version),
            "made": [made.session, made.status],
            "ended": ended and [ended.session, ended.status],
            "ids": [made.xid, version.xmax] if self.shows_ids and version.xmax is not None else None,
            "seers": [[name, name in self.pinned] for name in seers],
        }

    def _heap(self, table: TableState, columns: Sequence[str], horizon: Horizon) -> Json:
        groups: dict[str, list[Json]] = {"removable": [], "kept": [], "live": []}
        for one in table.versions:
            died = one.ended.xid if one.ended and _ender(one) == "committed" else None
            is_removable = one.made.status == "aborted" or (died is not None and died < horizon.xid)
            group = "removable" if is_removable else "live" if died is None else "kept"
            groups[group].append(self._version(table, columns, one))
        return groups | {"holders": [name for name in self.production.sessions if name in horizon.held_by]}

    def _index(self, table: TableState, index: IndexState) -> Json | None:
        """Along the line, place 2n is the gap before record n, and place 2n + 1 is the record."""
        keys = [key for key, _ in index.records]
        is_clustered = index.name in CLUSTERED
        locks = [
            lock
            for lock in self.locks.left
            if (lock.target.table, lock.target.index) == (table.name, index.name)
            and lock.target.key in (*keys, "supremum")
        ]
        on_gaps = any(lock.target.kind != "row" for lock in locks)
        if len(keys) > _MOST_RECORDS or (is_clustered and len(table.indexes) > 1 and not on_gaps):
            return None
        targets = {lock.target for lock in locks if not is_clustered or lock.target.kind == "gap"}
        self.locks.take(targets.__contains__)
        spans = set()
        for lock in locks:
            gap = 2 * [*keys, "supremum"].index(lock.target.key)
            first, last = gap + (lock.target.kind == "row"), gap + (lock.target.kind != "gap")
            spans.add((lock.session, first, last, lock.granted, "INSERT_INTENTION" in lock.mode))
        return {
            "name": index.name,
            "column": keys[0].partition("=")[0] if keys and "=" in keys[0] else "",
            "records": [[key.partition(", ")[0].rpartition("=")[2], deleted] for key, deleted in index.records],
            "spans": [
                {"session": session, "first": first, "last": last, "granted": granted, "inserts": inserts}
                for session, first, last, granted, inserts in sorted(spans)
                if not (inserts and granted)
            ],
        }


def _ender(version: VersionState) -> str:
    """How the transaction that replaced or deleted the version stands. Empty if none did, or it rolled back."""
    return version.ended.status if version.ended and version.ended.status != "aborted" else ""


def _cells(table: TableState, columns: Sequence[str], version: VersionState | None) -> list[str] | None:
    row = version and values.table_row(table, version.values)
    return [row.get(name, "NULL") for name in columns] if row else None


def _chains(table: TableState) -> list[Chain]:
    """Each row's versions, oldest first. Rows are in the order of their keys, or without a key in that of the heap."""
    chains: dict[str, Chain] = {}
    rows: dict[str, str] = {}
    for version in sorted(table.versions, key=lambda one: one.made.step):
        row = rows.get(version.place, version.key) if version.key.startswith("ctid=") else version.key
        rows[version.successor] = row
        chains.setdefault(row, []).append(version)
    drafts = {one.place: one for one in table.versions if one.made.status == "in progress"}
    for old in table.versions:
        new = drafts.get(old.successor)
        if new is None or new.key == old.key:
            continue
        # An uncommitted change of key is drawn on its row, unless another row is being given either key.
        if old.key in chains and chains[old.key][-1] is old and chains.get(new.key) == [new]:
            chains[old.key] += chains.pop(new.key)
    natural = sorted(chains, key=lambda key: re.sub(r"\d+", lambda number: number[0].zfill(20), key))
    return [chains[key] for key in natural]
