"""PostgreSQL's files import each other in no circle, even for types alone, except where the server itself recurses."""

from graphlib import TopologicalSorter

import grimp

PACKAGE = "lesson_engine.dialects.postgres."
RECURSION = {
    ("database", "backend"): "a database has its connections, and each of them has its database",
    ("backend", "locks.waits"): "a backend has its wait, and the wait has its backend",
    ("routines.calls", "routines.plpgsql.interpreter"): "a call runs a body, which has calls",
}
ROUTINES = "routines"
"""Statements run routines, and routines run statements. So any file may call into this package."""


def test_imports_go_one_way():
    graph = grimp.build_graph("lesson_engine", cache_dir=None)
    modules = {name.removeprefix(PACKAGE) for name in graph.modules if name.startswith(PACKAGE)}
    imports = {
        module: {name.removeprefix(PACKAGE) for name in graph.find_modules_directly_imported_by(PACKAGE + module)}
        for module in modules
    }
    for module in modules:
        if not module.startswith(ROUTINES):
            imports[module] = {name for name in imports[module] if not name.startswith(ROUTINES)}
    for importer, imported in RECURSION:
        imports[importer].remove(imported)
    assert modules <= set(TopologicalSorter(imports).static_order())  # A circle raises CycleError, which lists it.
