"""Goes into the small archive that the engine starts from, and imports whatever that lacks from the two whole ones."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder

from later_names import LIBRARY


class LaterFinder:
    """`path_of` is the worker's. It gives the place of "engine" or "library", and downloads it first if it must."""

    def __init__(self, path_of: Callable[[str], str]) -> None:
        self.path_of = path_of

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        *packages, _last = parts = name.split(".")
        if parts[0] != "lesson_engine" and parts[0] not in LIBRARY:
            return None
        archive = self.path_of("engine" if parts[0] == "lesson_engine" else "library")
        return PathFinder.find_spec(name, ["/".join([archive, *packages])])


def install(path_of: Callable[[str], str]) -> None:
    sys.meta_path.append(LaterFinder(path_of))
