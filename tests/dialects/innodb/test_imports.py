"""InnoDB's files import each other in no circle, even for types alone, except where the server itself recurses."""

from graphlib import TopologicalSorter

import grimp

PACKAGE = "lesson_engine.dialects.innodb."
RECURSION = {("routines.entry", "routines.calls"): "a statement runs stored code, and that runs statements"}


def test_imports_go_one_way():
    graph = grimp.build_graph("lesson_engine", cache_dir=None)
    modules = {name.removeprefix(PACKAGE) for name in graph.modules if name.startswith(PACKAGE)}
    imports = {
        module: {name.removeprefix(PACKAGE) for name in graph.find_modules_directly_imported_by(PACKAGE + module)}
        for module in modules
    }
    for importer, imported in RECURSION:
        imports[importer].remove(imported)
    assert modules <= set(TopologicalSorter(imports).static_order())  # A circle raises CycleError, which lists it.
