"""The form that reviews a migration, filled in with the block's example and with that example's review."""

from html import escape

from lesson_engine.browser.reviewing import reviewed
from lesson_engine.dialects import PRODUCTS
from lesson_engine.site.blocks import Block, fields
from lesson_engine.site.library import Context

_BOXES = {
    "migration": ("Your migration", "Plain SQL, such as Django's sqlmigrate prints."),
    "schema": ("The schema before it", "A dump, or just the tables that it touches."),
    "application": ("Your application's transactions", "Optional. Label each, and put any rows that they need first."),
}


def migration_block(block: Block, context: Context) -> str:
    example = fields(block.header, " ".join(_BOXES))
    boxes = "".join(
        f'<label class="review-{name}"><b>{label}</b> <span>{hint}</span><textarea class="paste-box" name="{name}" '
        f'rows="7" spellcheck="false" autocomplete="off">{escape(example[name])}</textarea></label>'
        for name, (label, hint) in _BOXES.items()
    )
    databases = "".join(f'<option value="{dialect}">{product}</option>' for dialect, product in PRODUCTS.items())
    result = reviewed(**example, dialect="postgres", single_transaction=False, root=context.root)
    return (
        f'<lesson-migration data-search-exclude><form autocomplete="off"><fieldset disabled>{boxes}'
        '<div class="review-controls"><button class="le-button primary" type="submit">Review</button>'
        f'<select class="le-button" name="dialect" aria-label="Database">{databases}</select>'
        '<label><input type="checkbox" name="single_transaction"> My tool wraps it in a transaction</label></div>'
        f'</fieldset></form><p class="review-status" role="status"></p><div class="review-result">{result}</div>'
        "</lesson-migration>"
    )
