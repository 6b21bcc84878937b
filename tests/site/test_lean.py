"""The browser's engine is compiled from stripped source, which must do what the real source does."""

import dataclasses
import sys
from types import ModuleType
from typing import get_type_hints

from lesson_engine.site.lean import lean_source

SOURCE = b'''"""A module."""
from __future__ import annotations
from dataclasses import dataclass
from typing import ClassVar

@dataclass
class Lock:
    """A class."""
    mode: str
    """A field."""
    made: ClassVar[int] = 0

    def named(self, prefix: Missing, *rest: Missing, end: str = "!") -> Missing:
        """A method."""
        return prefix + self.mode + end

def nothing() -> None:
    """Only this."""
'''


def test_only_what_people_read_is_taken_out(monkeypatch):
    lean, module = lean_source(SOURCE), ModuleType("lean")
    monkeypatch.setitem(sys.modules, "lean", module)
    exec(lean, vars(module))
    assert not [word for word in ("A module", "A class", "A field", "A method", "Only", "Missing") if word in lean]
    assert [field.name for field in dataclasses.fields(module.Lock)] == ["mode"]
    assert get_type_hints(module.Lock)["mode"] is str
    assert (module.Lock("SHARE").named("FOR "), module.nothing()) == ("FOR SHARE!", None)
