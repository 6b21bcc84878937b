"""Runs inside Pyodide: starts the engine as the page does, and sorts its modules into packs by when they are needed."""

import json
import marshal
import sys
from importlib import import_module

from sitecustomize import INDEX, METHODS, methods, packs

LATER = {
    "diagnose": ("lesson_engine/diagnose/", "lesson_engine/verify/", "lesson_engine/cli/"),
    "routines": ("lesson_engine/dialects/postgres/routines/", "lesson_engine/dialects/innodb/routines/"),
    "mysql": ("lesson_engine/dialects/innodb/",),
    "more": ("",),
}
"""A path that the first run did not need goes to the first of these that has its prefix."""
NOT_FOR_THE_PAGE = ("lesson_engine/verify/", "lesson_engine/cli/", "lesson_engine/__main__")
HEADER_BYTES = 16
"""Of a .pyc file, before its code."""


def add_engine(wheel: str) -> list[str]:
    """Makes the wheel importable, and leaves no trace of the modules that it took to read it."""
    before = set(sys.modules)
    with import_module("zipfile").ZipFile(wheel) as archive:
        engine = {path: archive.read(path) for path in archive.namelist() if path.startswith("lesson_engine/")}
    for name in sys.modules.keys() - before:
        del sys.modules[name]
    for path, content in engine.items():
        packs.files[path] = content[HEADER_BYTES:] if path.endswith(".pyc") else content
        packs.index[path] = "library"
    return sorted(engine)


def later_pack(path: str) -> str:
    return next(name for name, prefixes in LATER.items() if path.startswith(prefixes))


def imported() -> set[str]:
    specs = [vars(module).get("__spec__") for module in sys.modules.values() if isinstance(module, type(sys))]
    return {spec.origin for spec in specs if spec and spec.loader is packs}


def sorted_into_packs(engine: list[str], scripts: list[str]) -> dict[str, dict]:
    contents = {name: {METHODS: {}} for name in ("first", *LATER)}

    def keep(paths, name):
        """Puts those that have no pack yet into this one, with the methods that were compiled meanwhile."""
        for path in sorted(paths):
            if packs.index[path] == "library":
                packs.index[path] = name
                contents[name][path] = packs.files[path]
        contents[name][METHODS] |= methods
        methods.clear()

    def run_presets(dialect):
        for script in scripts:
            bridge.call("run", json.dumps({"script": script, "dialect": dialect}))

    bridge = import_module("lesson_engine.browser.bridge")
    bridge.warm()
    run_presets("postgres")
    keep(imported() | {path for path in engine if not path.endswith(".pyc")}, "first")
    run_presets("mysql")
    keep(imported(), "mysql")
    for name in reversed(LATER):
        own = [path for path in engine if later_pack(path) == name]
        for path in own:
            if path.endswith(".pyc") and not path.startswith(NOT_FOR_THE_PAGE):
                import_module(path.removesuffix(".pyc").removesuffix("/__init__").replace("/", "."))
        keep(own, name)
    keep(imported(), "more")
    contents["first"][INDEX] = packs.index
    return contents


def write_packs(folder: str, wheel: str, scripts: str) -> None:
    contents = sorted_into_packs(add_engine(wheel), json.loads(scripts))
    for name, files in contents.items():
        # The best compression takes seconds, and pays only where a reader is waiting.
        level = 19 if name in ("first", "mysql") else 9
        with open(f"{folder}/{name}.pack", "wb") as pack:
            pack.write(import_module("compression.zstd").compress(marshal.dumps(files), level))
