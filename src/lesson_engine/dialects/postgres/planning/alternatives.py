"""The other ways in which a real planner could read a table, given other statistics."""

from lesson_engine.dialects.postgres.planning.paths import Path, direction, usable_searches
from lesson_engine.dialects.postgres.statements.shapes import TableShape
from lesson_engine.executor.plan import ScanRequest
from lesson_engine.model.plans import PlanChoice


def other_path(request: ScanRequest, shape: TableShape, usual: Path, choice: PlanChoice) -> Path:
    """A backward scan stands for a table whose rows have come to lie in another order."""
    searches, name = usable_searches(request, shape), request.item.alias
    if choice.may_start_from(name) and choice.takes("first", name, "backward"):
        return Path(backward=True)  # As a hash join would give the rows: in this table's order, not in the other's.
    if usual.places or any(search.single for search in searches):
        return usual  # No planner does anything else for one row.
    paths: dict[tuple[str, ...], Path] = {("scan", name): Path(), ("scan", name, "backward"): Path(backward=True)}
    for search in searches:
        backward = direction(search, request.order) if request.order else None
        if search.restricted or search.shape.predicate or backward is not None:
            path = Path((search,), ordered=backward is not None, backward=bool(backward))
            paths["index", name, search.shape.index.name] = path
    taken = [path for words, path in paths.items() if path != usual and choice.takes(*words)]
    return taken[0] if taken else usual
