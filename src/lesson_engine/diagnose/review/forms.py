"""For one statement that works long under a strong lock, statements that reach the same end under weaker ones.

These are only proposals, made from the statement's words. `safer.py` runs them, and keeps those that the model takes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from lesson_engine.diagnose.review.changes import Change
from lesson_engine.diagnose.sql.parsing import identifier
from lesson_engine.diagnose.sql.tokens import Token, edited, tokens

BATCH = 1000
CONCURRENTLY = (
    "CONCURRENTLY cannot run in a transaction, so turn off your migration tool's own. It waits for older transactions "
    "with no timeout, since nothing queues behind it. If it fails, drop the invalid index before you try again."
)
BACKFILL = "Repeat each UPDATE with a LIMIT until it changes no row, and only then go on."
BY_HAND = {
    "type": "To change a column's type, add a new column, keep both up to date, fill it in batches, and switch over.",
    "computed": "Add a plain column instead, fill it in batches, and have a default or a trigger fill new rows.",
    "attach": "First add a CHECK that matches the bounds, NOT VALID, and validate it. ATTACH then skips its scan.",
    "other": "Do it when the table can be stalled, or build a new table beside it and switch over.",
}
_CLAUSES = frozenset({"constraint", "default", "check", "unique", "primary", "references", "generated", "collate"})
_SERIALS = frozenset({"serial", "bigserial", "smallserial", "serial2", "serial4", "serial8", "generated"})


@dataclass(slots=True)
class Form:
    """`by_hand` says what to do about a part for which no statements can be given."""

    statements: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    by_hand: str = ""


@dataclass(frozen=True, slots=True)
class _Words:
    """A stretch of a statement."""

    sql: str
    tokens: Sequence[Token]

    def __getitem__(self, part: slice) -> "_Words":
        return _Words(self.sql, self.tokens[part])

    def __str__(self) -> str:
        return self.sql[self.tokens[0].start : self.tokens[-1].end] if self.tokens else ""

    @property
    def keys(self) -> list[str]:
        return [token.key for token in self.tokens]

    def starts(self, *keys: str) -> bool:
        return self.keys[: len(keys)] == list(keys)

    def without(self, *keys: str) -> "_Words":
        return self[len(keys) :] if self.starts(*keys) else self

    def cut(self, places: Sequence[int]) -> list["_Words"]:
        return [self[start:end] for start, end in pairwise([0, *places, len(self.tokens)])]


def postgres_form(change: Change) -> Form:
    words = _Words(change.sql, tokens(change.sql, "postgres"))
    if words.starts("alter", "table"):
        return _AlterTable(words, bool(change.rewrites)).form
    for opening in (("create", "index"), ("create", "unique", "index"), ("reindex", "index"), ("reindex", "table")):
        if words.starts(*opening):
            return Form([_inserted(words, len(opening), "CONCURRENTLY")], [CONCURRENTLY])
    if words.starts("refresh"):
        return Form([_inserted(words, 3, "CONCURRENTLY")])
    return Form([change.sql], by_hand=BY_HAND["other"] if change.queues else "")


def mysql_form(change: Change) -> Form:
    keys = [token.key for token in tokens(change.sql, "mysql")]
    if "foreign" in keys and "add" in keys:
        caution = "With foreign_key_checks off, the old rows are not checked. Look for orphans yourself."
        return Form(["SET foreign_key_checks = 0", change.sql, "SET foreign_key_checks = 1"], [caution])
    by_hand = "Build a new table beside it and switch over, as online schema change tools do."
    return Form([change.sql], by_hand=by_hand if change.algorithm else "")


def _inserted(words: _Words, after: int, word: str) -> str:
    end = words.tokens[after - 1].end
    return edited(words.sql, [(end, end, f" {word}")])


class _AlterTable:
    """Each action becomes a statement of its own, or several."""

    def __init__(self, words: _Words, rewrites: bool) -> None:
        self.rewrites = rewrites
        self.form = Form()
        rest = words[2:].without("if", "exists").without("only")
        length = 3 if rest.keys[1:2] == ["."] else 1
        self.table, self.bare_name = str(rest[:length]), rest.tokens[length - 1].identifier("postgres")
        actions = rest[length:]
        self.head = words.sql[: actions.tokens[0].start].rstrip()
        commas = [at for at, token in enumerate(actions.tokens) if token.key == "," and token.depth == 0]
        for action in actions.cut(commas):
            self._action(action.without(","))

    def _alter(self, action: object) -> None:
        self.form.statements.append(f"{self.head} {action}")

    def _name(self, *parts: str) -> str:
        """As the server would make one up, but short enough that it is not cut."""
        return identifier("_".join([self.bare_name[:25], *(part[:25] for part in parts)]), "postgres")

    def _action(self, action: _Words) -> None:
        keys = action.keys
        if action.starts("alter") and keys[-3:] == ["set", "not", "null"]:
            self._not_null(action.tokens[-4])
        elif action.starts("add"):
            name, body = _named(action[1:])
            if body.keys[0] in ("check", "foreign", "unique", "primary", "exclude", "not"):
                self._constraint(name, body, action)
            else:
                self._column(action[1:].without("column").without("if", "not", "exists"), action)
        else:
            self._alter(action)
            if action.starts("attach"):
                self.form.by_hand = BY_HAND["attach"]
            elif action.starts("alter") and "type" in keys[2:6]:
                self.form.by_hand = BY_HAND["type"]

    def _constraint(self, name: str, body: _Words, action: _Words) -> None:
        first_column = next((token for token in body.tokens if token.depth and token.kind in ("word", "name")), None)
        column = first_column.identifier("postgres") if first_column else "rule"
        columns = body.without("unique").without("primary", "key")
        if body.keys[0] in ("check", "foreign", "not") and body.keys[-2:] != ["not", "valid"]:
            self._in_two_steps(name or self._name(column, "fkey" if body.starts("foreign") else "check"), str(body))
        elif columns.starts("(") and all(token.depth for token in columns.tokens[1:-1]):
            is_primary = body.starts("primary")
            name = name or (self._name("pkey") if is_primary else self._name(column, "key"))
            self._through_an_index(name, "PRIMARY KEY" if is_primary else "UNIQUE", str(columns))
        else:
            self._alter(action)

    def _in_two_steps(self, name: str, constraint: str) -> None:
        self._alter(f"ADD CONSTRAINT {name} {constraint} NOT VALID")
        self._alter(f"VALIDATE CONSTRAINT {name}")

    def _through_an_index(self, name: str, kind: str, columns: str) -> None:
        self.form.statements.append(f"CREATE UNIQUE INDEX CONCURRENTLY {name} ON {self.table} {columns}")
        self._alter(f"ADD CONSTRAINT {name} {kind} USING INDEX {name}")
        self.form.cautions.append(CONCURRENTLY)

    def _not_null(self, column: Token) -> None:
        """A valid CHECK lets SET NOT NULL skip its scan."""
        name = self._name(column.identifier("postgres"), "is_set")
        self._in_two_steps(name, f"CHECK ({column.text} IS NOT NULL)")
        self._alter(f"ALTER COLUMN {column.text} SET NOT NULL")
        self._alter(f"DROP CONSTRAINT {name}")

    def _column(self, definition: _Words, action: _Words) -> None:
        if _SERIALS & {token.key for token in definition.tokens[1:] if not token.depth}:
            self._alter(action)
            self.form.by_hand = BY_HAND["computed"]
            return
        column = definition.tokens[0]
        bare, *clauses = definition.cut(list(_clause_starts(definition)))
        # A default is a rewrite only if it is volatile, and so only if it calls something.
        default = next((one for one in clauses if self.rewrites and one.starts("default") and "(" in one.keys), None)
        moved = ("check", "references", "unique", *(("default", "not") if default else ()))
        kept = [str(clause) for clause in clauses if _named(clause)[1].keys[0] not in moved]
        opening = action.sql[action.tokens[0].start : column.start]
        self._alter(opening + " ".join([str(bare), *kept]))
        if default:
            self._backfill(column.text, default)
        for name, body in map(_named, clauses):
            word, stem = body.keys[0], column.identifier("postgres")
            if word == "check":
                self._in_two_steps(name or self._name(stem, "check"), str(body))
            elif word == "references":
                self._in_two_steps(name or self._name(stem, "fkey"), f"FOREIGN KEY ({column.text}) {body}")
            elif word == "unique":
                self._through_an_index(name or self._name(stem, "key"), "UNIQUE", f"({column.text}){_after(body)}")
            elif word == "not" and default:
                self._not_null(column)

    def _backfill(self, column: str, default: _Words) -> None:
        self._alter(f"ALTER COLUMN {column} SET {default}")
        batch = f"SELECT ctid FROM {self.table} WHERE {column} IS NULL LIMIT {BATCH}"
        self.form.statements.append(
            f"UPDATE {self.table} SET {column} = DEFAULT  -- Repeat until it changes no row.\n"
            f"  WHERE {column} IS NULL\n  AND ctid = ANY (ARRAY({batch}))"
        )
        self.form.cautions.append(BACKFILL)


def _after(unique: _Words) -> str:
    """NULLS NOT DISTINCT is said of an index in the same words. Anything else makes a form that the model rejects."""
    return f" {unique[1:]}".rstrip()


def _named(words: _Words) -> tuple[str, _Words]:
    return (words.tokens[1].text, words[2:]) if words.starts("constraint") else ("", words)


def _clause_starts(definition: _Words) -> Iterator[int]:
    keys = ["", "", *definition.keys, ""]
    for at, token in enumerate(definition.tokens[2:], 2):
        two_before, before, key, after = keys[at : at + 4]
        opens = key in _CLAUSES or (key, after) == ("not", "null")
        continues = two_before == "constraint" or before in ("set", "is", "constraint")
        if opens and not continues and token.depth == 0:
            yield at
