"""The review of a migration, as the page asks for it."""

from collections.abc import Callable

from lesson_engine.diagnose.review import review
from lesson_engine.diagnose.review.html import review_html
from lesson_engine.script.transcript import Dialect


def reviewed(
    *,
    schema: str,
    migration: str,
    application: str,
    dialect: Dialect,
    single_transaction: bool,
    root: str,
    progress: Callable[[int], None] | None = None,
) -> str:
    found = review(
        migration,
        schema,
        dialect,
        application=application,
        single_transaction=single_transaction,
        progress=(lambda so_far: progress(so_far.states)) if progress else None,
    )
    return review_html(found, root)
