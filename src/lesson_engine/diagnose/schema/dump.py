"""A schema file, cut down to the definitions that some statements can reach, each still in the reader's own words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lesson_engine.diagnose.sql.tokens import tokens
from lesson_engine.script.items import Statement
from lesson_engine.script.reader import read_schema
from lesson_engine.script.source import normalise
from lesson_engine.script.transcript import Dialect

NEIGHBOURS = 8
"""How many tables and routines are kept only because they could have locked a row of the statements' tables."""

NAME = r"""(?:(?:"[^"]+"|`[^`]+`|[\w$]+)\.)?("[^"]+"|`[^`]+`|[\w$]+)"""
_IF = r"(?:\s+if(?:\s+not)?\s+exists|\s+only|\s+concurrently)*"
_OBJECTS = "table|view|type|domain|function|procedure|sequence|schema|database|index"
_SUBJECTS = (
    rf"create\s[^(]*?\b(?:index|trigger|policy)\b[^(]*?\son{_IF}\s+{NAME}",
    rf"create\s[^(]*?\bpartition\s+of\s+{NAME}",
    rf"alter\s+table\s[^(]*?\srename\s+to\s+{NAME}",
    rf"(?:create|alter|drop)\s[^(]*?\b(?:{_OBJECTS}){_IF}\s+{NAME}",
    rf"use\s+{NAME}",
)
_ALWAYS_KEPT = re.compile(r"create\s+extension|do\s", re.IGNORECASE)
_CHANGES_NO_LOCK = re.compile(r"alter\s.*\s(owner\s+to\s+\S+|(dis|en)able\s+keys)$|alter\s+default", re.IGNORECASE)
_TABLE_START = re.compile(rf"CREATE\s+TABLE{_IF}\s+{NAME}\s*\(", re.IGNORECASE)
_TABLE_OPTIONS = re.compile(r"(?:[ \t]+(?:DEFAULT )?[A-Z_]+=\w+)*")
_CLIENT_FRAME = re.compile(r"Create Table[: ]|\|\s*CREATE TABLE")


@dataclass(frozen=True, slots=True)
class Definition:
    """`subject` is the name of what it defines, or of the table that it adds to. `words` are all the names in it."""

    sql: str
    subject: str
    words: frozenset[str]

    @property
    def table(self) -> str:
        """The table that it creates, if it does."""
        found = re.match(rf"(?i)create\s+(?:\w+\s+)?(?:table|view){_IF}\s+{NAME}", self.sql)
        return bare(found[1]) if found else ""


def bare(name: str) -> str:
    return name.strip('"`').lower()


def words(sql: str) -> frozenset[str]:
    return frozenset([*re.findall(r"[\w$]+", sql.lower()), *map(bare, re.findall(r'"[^"\n]+"|`[^`\n]+`', sql))])


def definition(sql: str) -> Definition:
    found = next(filter(None, (re.match(pattern, sql, re.IGNORECASE) for pattern in _SUBJECTS)), None)
    return Definition(sql, bare(found[1]) if found else "", words(sql))


def read_definitions(text: str, dialect: Dialect) -> list[Definition]:
    """Raises `Refusal`. Settings, owners, grants and data are left out."""
    if _CLIENT_FRAME.search(text):
        return tables_in(text, dialect)
    statements = read_schema(normalise(text, "schema"), dialect).setup
    kept: list[Definition] = []
    made: set[str] = set()
    for found in (definition(_tidied(one.text)) for one in statements if isinstance(one, Statement)):
        clears_the_way = found.subject not in made and re.match(r"(?i)drop\s|alter\s+table[^(]*\sdrop\s", found.sql)
        if (found.subject or _ALWAYS_KEPT.match(found.sql)) and not (
            clears_the_way or _CHANGES_NO_LOCK.match(found.sql)
        ):
            kept.append(found)
            made.add(found.subject)
    return kept


def tables_in(text: str, dialect: Dialect) -> list[Definition]:
    """Each CREATE TABLE in other text, such as the output of SHOW CREATE TABLE or a bug report."""
    found = {}
    for start in list(_TABLE_START.finditer(text))[:200]:
        rest = text[start.start() : start.start() + 20_000]
        closing = next((token for token in tokens(rest, dialect) if token.key == ")" and token.depth == 0), None)
        if closing and (options := _TABLE_OPTIONS.match(rest, closing.end)):
            found[bare(start[1])] = definition(_tidied(rest[: options.end()]))
    return list(found.values())


def reachable(definitions: Sequence[Definition], names: Iterable[str], neighbours: int = 0) -> list[Definition]:
    """Those that the names lead to. A neighbour leads to one of the names, as a child table or a trigger does."""
    needed = set(names)
    tables = needed & {one.table for one in definitions}
    near = (one.subject for one in definitions if one.subject not in needed and one.words & tables)
    triggered = {one.subject for one in definitions if re.match(r"(?i)create\s[^(]*\bfunction\b", one.sql)}
    needed.update(list(dict.fromkeys(near))[:neighbours])
    needed.update(one.subject for one in definitions if neighbours and one.words & needed & triggered)
    waiting = set(range(len(definitions)))
    while found := [at for at in waiting if definitions[at].subject in needed or not definitions[at].subject]:
        waiting.difference_update(found)
        needed.update(*(definitions[at].words for at in found))
    return [one for at, one in enumerate(definitions) if at not in waiting]


def parents_first(definitions: Sequence[Definition]) -> list[Definition]:
    """mysqldump writes tables in the order of their names, with foreign keys switched off meanwhile."""
    tables = {one.table: one for one in definitions if one.table}
    placed: dict[int, Definition] = {}
    entered: set[str] = set()

    def place(one: Definition) -> None:
        entered.add(one.table)
        for parent in parents(one):
            if parent in tables and parent not in entered:
                place(tables[parent])
        placed.setdefault(id(one), one)

    for one in definitions:
        place(one)
    return list(placed.values())


def parents(one: Definition) -> Iterator[str]:
    return map(bare, re.findall(rf"(?i)\breferences\s+{NAME}", one.sql))


def _tidied(sql: str) -> str:
    """Without mysqldump's version comments, the counter's value and the account that defined a routine."""
    if sql.startswith("/*!"):
        sql = re.sub(r"/\*!\d*\s*|\s*\*/(?=\s*/\*!|\s*$)", "", sql)
    return re.sub(r" AUTO_INCREMENT=\d+| DEFINER=`[^`]*`@`[^`]*`", "", sql)
