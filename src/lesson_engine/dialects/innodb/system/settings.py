"""The system variables that bear on locks or results, under their own names."""

from dataclasses import dataclass

from lesson_engine.sql.bound import Value
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax.control import Isolation

A_YEAR = 31_536_000
DEFAULT_MODES = words("""
    ONLY_FULL_GROUP_BY STRICT_TRANS_TABLES NO_ZERO_IN_DATE NO_ZERO_DATE ERROR_FOR_DIVISION_BY_ZERO
    NO_ENGINE_SUBSTITUTION
""")


@dataclass(frozen=True, slots=True)
class Settings:
    autocommit: bool = True
    foreign_key_checks: bool = True
    transaction_isolation: Isolation = "repeatable read"
    transaction_read_only: bool = False
    innodb_lock_wait_timeout: int = 50
    lock_wait_timeout: int = A_YEAR
    max_execution_time: int = 0
    max_sp_recursion_depth: int = 0
    sql_mode: frozenset[str] = DEFAULT_MODES
    optimizer_switch: frozenset[str] = frozenset()
    """The switches that are off."""
    given: frozenset[tuple[str, Value]] = frozenset()
    """What the script has set that changes nothing in the model, and the row lock timeout if it has set that."""

    def was_given(self, name: str) -> bool:
        return any(name == other for other, _ in self.given)
