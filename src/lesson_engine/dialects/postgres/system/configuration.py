"""Changing and showing one backend's settings. A rollback undoes a change, and a commit undoes a local one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.system.settings import TRANSACTION_MODES, setting
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.control import TransactionModes

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.backend import Backend


def change_setting(backend: Backend, name: str, text: str | None, *, local: bool) -> None:
    known = setting(name := name.lower())
    value = backend.database.settings.get(name, known.default) if text is None else known.read(name, text)
    if name in TRANSACTION_MODES:
        set_modes(backend, TransactionModes(**{TRANSACTION_MODES[name]: value}))
        return
    backend.settings = {**backend.settings, name: value}
    lifecycle.time_transaction(backend)
    if not local:
        backend.lasting_settings = {**backend.lasting_settings, name: value}
    elif name not in backend.lasting_settings:
        backend.lasting_settings = {**backend.lasting_settings, name: ""}


def shown_setting(backend: Backend, name: str) -> str:
    known = setting(name := name.lower())
    if name in TRANSACTION_MODES:
        return known.show(getattr(backend.current, TRANSACTION_MODES[name]))
    if name not in backend.settings:
        raise SqlError("42704", f'unrecognized configuration parameter "{name}"')
    return known.show(backend.settings[name])


def set_modes(backend: Backend, modes: TransactionModes) -> None:
    transaction = backend.current
    nested = len(transaction.levels) > 1
    if modes.isolation not in (None, transaction.isolation):
        if transaction.queried or nested:
            fault = "be called before any query" if transaction.queried else "not be called in a subtransaction"
            raise SqlError("25001", f"SET TRANSACTION ISOLATION LEVEL must {fault}")
        transaction.isolation = modes.isolation or transaction.isolation
    if modes.read_only is not None:
        if transaction.read_only and not modes.read_only:
            if nested:
                raise SqlError("25001", "cannot set transaction read-write mode inside a read-only transaction")
            if transaction.queried:
                raise SqlError("25001", "transaction read-write mode must be set before any query")
        transaction.read_only = modes.read_only
    if modes.deferrable is not None:
        if transaction.queried or nested:
            fault = "cannot be called within a subtransaction" if nested else "must be called before any query"
            raise SqlError("25001", f"SET TRANSACTION [NOT] DEFERRABLE {fault}")
        transaction.deferrable = modes.deferrable
