"""Tables of what waits for what. Each cell is a run: A takes something in a transaction, and B asks for something."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from lesson_engine.report.explain import explain
from lesson_engine.report.highlight import highlighted
from lesson_engine.script.transcript import Dialect
from lesson_engine.site.blocks import AuthorError, Block, fields
from lesson_engine.site.library import Context
from lesson_engine.site.markup import data_script
from lesson_engine.site.scripts import Example, page_of, with_setup
from lesson_engine.sql.keywords import TABLE_LOCK_MODES


@dataclass(frozen=True, slots=True)
class Action:
    """One that is not `first` cannot be held in a transaction. One that is `alone` is sent outside any."""

    label: str
    sql: str
    first: bool = True
    alone: bool = False


@dataclass(frozen=True, slots=True)
class Grid:
    name: str
    setup: str
    actions: Sequence[Action]
    dialect: Dialect = "postgres"

    @property
    def held(self) -> list[Action]:
        return [action for action in self.actions if action.first]

    def script(self, held: Action, asked: Action, page: str) -> Example:
        """B's request is always the step before A's ROLLBACK."""
        begin = "" if asked.alone else "B: BEGIN;\n"
        source = f"{self.setup}\n\nA: BEGIN;\nA: {held.sql};\n{begin}B: {asked.sql};\nA: ROLLBACK;\n"
        name = f"{self.name}-{self.actions.index(held)}-{self.actions.index(asked)}"
        return Example(name, f"{held.label}, then {asked.label}", source, page, self.dialect, computed=True)


_SETUP = "CREATE TABLE t (id int PRIMARY KEY);\nINSERT INTO t VALUES (10), (20);"
_ROW_MODES = ("FOR KEY SHARE", "FOR SHARE", "FOR NO KEY UPDATE", "FOR UPDATE")
_INNODB = (
    Action("FOR SHARE on the record", "SELECT id FROM t WHERE id = 20 FOR SHARE"),
    Action("FOR UPDATE on the record", "SELECT id FROM t WHERE id = 20 FOR UPDATE"),
    Action("FOR SHARE on the gap", "SELECT id FROM t WHERE id = 15 FOR SHARE"),
    Action("FOR UPDATE on the gap", "SELECT id FROM t WHERE id = 15 FOR UPDATE"),
    Action("INSERT into the gap", "INSERT INTO t VALUES (12)", first=False),
)
_GRIDS = {
    "row": Grid("row-modes", _SETUP, [Action(mode, f"SELECT id FROM t WHERE id = 10 {mode}") for mode in _ROW_MODES]),
    "table": Grid("table-modes", _SETUP, [Action(mode, f"LOCK TABLE t IN {mode} MODE") for mode in TABLE_LOCK_MODES]),
    "innodb": Grid("innodb-modes", _SETUP, _INNODB, "mysql"),
}


def read_grid(block: Block, docs: Path) -> Grid:
    if block.kind == "conflicts":
        if (locks := fields(block.header, "locks")["locks"]) not in _GRIDS:
            raise AuthorError(f"locks must be one of {', '.join(_GRIDS)}")
        return _GRIDS[locks]
    header = fields(block.header, "setup statements")
    statements = [fields(each, "label sql", "first") for each in header["statements"]]
    actions = [
        Action(each["label"], each["sql"].strip().rstrip(";"), each.get("first", True), alone=True)
        for each in statements
    ]
    return Grid("blocks", with_setup(docs, header["setup"], "").strip(), actions)


def grid_scripts(block: Block, docs: Path) -> Iterator[Example]:
    grid = read_grid(block, docs)
    return (grid.script(held, asked, page_of(block.file)) for held in grid.held for asked in grid.actions)


def _verdict(example: Example) -> tuple[bool, str]:
    """Whether B waits, and why."""
    transcript = example.run()
    held, asked = transcript.steps[1], transcript.steps[-2]
    if error := held.error or asked.error:
        raise AuthorError(f"{example.title} gives an error: {error.message}")
    reasons = explain(transcript)[asked.number]
    return bool(asked.blocked_by), reasons[0].text if asked.blocked_by and reasons else ""


def _table(grid: Grid, page: str) -> str:
    head = "".join(f'<th scope="col"><span>{escape(action.label)}</span></th>' for action in grid.actions)
    rows = []
    for held in grid.held:
        verdicts = [_verdict(grid.script(held, asked, page)) for asked in grid.actions]
        cells = "".join(
            f'<td class="waits" data-why="{escape(why)}"><span>waits</span></td>'
            if waits
            else "<td><span>goes</span></td>"
            for waits, why in verdicts
        )
        rows.append(f'<tr><th scope="row">{escape(held.label)}</th>{cells}</tr>')
    dense = " dense" if len(grid.actions) > len(_INNODB) else ""
    return (
        f'<div class="computed" tabindex="0"><table class="grid-table{dense}" data-search-exclude>'
        "<caption>A holds what is on the left, and B asks for what is on top. "
        "Each cell was found by running the pair.</caption>"
        f"<thead><tr><td></td>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def conflicts_block(block: Block, context: Context) -> str:
    return _table(read_grid(block, context.library.docs), context.page)


def blocks_block(block: Block, context: Context) -> str:
    grid = read_grid(block, context.library.docs)
    data = {
        "setup": grid.setup,
        "actions": [
            {"label": action.label, "sql": action.sql, "html": highlighted(action.sql), "first": action.first}
            for action in grid.actions
        ],
    }
    return f"<lesson-blocks>{data_script(data)}{_table(grid, context.page)}</lesson-blocks>"
