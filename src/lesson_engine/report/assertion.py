"""The strict verdict as an assertion, for a test suite."""

from collections.abc import Iterable

from lesson_engine.dialects import Dialect
from lesson_engine.explore.outcomes import DEFAULT_BUDGET, Exploration
from lesson_engine.explore.search import explore
from lesson_engine.report.declarations import warnings_as_written
from lesson_engine.report.text import transcript_text
from lesson_engine.report.verdict import Strictness, coverage, verdict
from lesson_engine.script.runner import run_script


def assert_safe(
    text: str,
    dialect: Dialect = "postgres",
    *,
    allow: str | Iterable[str] = (),
    retries: int = 0,
    plans: bool = False,
    budget: int = DEFAULT_BUDGET,
    schema: str = "",
) -> Exploration:
    """Raise `AssertionError` unless `lesson-engine explore --strict` would pass.

    Its message has the simplest bad order. `allow` names the error codes that the application handles, such as "23505".
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    found = explore(text, dialect, grain="row", retries=retries, plans=plans, budget=budget, schema=schema)
    allowed = {str(code).upper() for code in ([allow] if isinstance(allow, str | int) else allow)}
    warnings = [] if found.refused else warnings_as_written(text, dialect, schema)
    judged = verdict(found, Strictness(allowed, warnings))
    if judged.exit_status == 0:
        return found
    parts = ["\n".join([judged.headline, *warnings, *judged.details, *([] if found.refused else [coverage(found)])])]
    if worst := judged.worst:
        transcript = transcript_text(run_script(worst.script, dialect, schema=schema))
        parts += ["The simplest order that shows it:", worst.script.strip(), transcript]
    raise AssertionError("\n\n".join(parts))
