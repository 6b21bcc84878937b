"""A model of PostgreSQL 18 and InnoDB that runs the SQL of several sessions and shows every lock.

The names in `__all__` are the public API. Each is imported on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lesson_engine.explore.search import explore as explore_script
    from lesson_engine.report.assertion import assert_safe
    from lesson_engine.report.text import transcript_text
    from lesson_engine.script.lock_table import LockTable
    from lesson_engine.script.runner import run_script

__all__ = ["LockTable", "assert_safe", "explore_script", "run_script", "transcript_text"]

_HOMES = {
    "LockTable": ("script.lock_table", "LockTable"),
    "assert_safe": ("report.assertion", "assert_safe"),
    "explore_script": ("explore.search", "explore"),
    "run_script": ("script.runner", "run_script"),
    "transcript_text": ("report.text", "transcript_text"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, attribute = _HOMES[name]
    return getattr(import_module(f"{__name__}.{module}"), attribute)


def __dir__() -> list[str]:
    return __all__
