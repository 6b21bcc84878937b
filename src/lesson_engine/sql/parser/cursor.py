"""The parser's place in the tokens, names, lists, and the ways to fail.

The server reports a syntax error at the first token that no statement could go on with. So a rule consumes a token
as soon as it could belong, and names whatever valid SQL it does not read before it calls anything `unexpected`.
"""

from collections.abc import Callable, Mapping
from typing import ClassVar, TypeVar

from lesson_engine import limits
from lesson_engine.sql import keywords
from lesson_engine.sql.errors import NotModelled, Refusal, SqlError, not_modelled
from lesson_engine.sql.lexer import PLACEHOLDER, Lexer, Token, unbound
from lesson_engine.sql.syntax.expressions import Node, children
from lesson_engine.sql.syntax.queries import Name

T = TypeVar("T")

TREE_HEIGHT = 200
"""Later stages recurse over the tree, and a chain such as 1 + 1 + … makes it tall without any bracket."""

_TOO_TALL = f"The statement chains operators, joins, unions or CTEs past the model's limit of {TREE_HEIGHT} levels."
_PAIRS = {
    "nulls": ("first", "last"),
    "with": ("time", "ordinality"),
    "without": ("time",),
    "format": ("json",),
    "not": ("between", "in", "like", "ilike", "similar"),
}
"""The server looks ahead for these, and then takes the first word for no other use of it."""


class Cursor:
    lexer: ClassVar[type[Lexer]] = Lexer
    not_names: ClassVar[frozenset[str]] = keywords.RESERVED | keywords.FUNCTION_NAMES_ONLY
    not_labels: ClassVar[frozenset[str]] = keywords.LABELS_NEEDING_AS
    not_functions: ClassVar[frozenset[str]] = keywords.RESERVED | keywords.COLUMN_NAMES_ONLY

    def __init__(self, text: str) -> None:
        self.text = text
        lexer = self.lexer(text)
        self.tokens = lexer.tokens()
        self.lexer_error = lexer.error
        self.tokens += [self.tokens[-1]] * 4
        self.index = 0
        self.token = self.tokens[0]
        self.key = self.token.key
        self.depth = 0
        self.links = 0
        self.certain = True
        """Whether the current statement's grammar is known in full, so that a failure is a syntax error."""
        self.parameters_allowed = False

    def advance(self) -> Token:
        passed = self.token
        self.index += 1
        self.token = self.tokens[self.index]
        self.key = self.token.key
        return passed

    def rewind(self, index: int) -> None:
        self.index = index - 1
        self.advance()

    def peek(self, distance: int = 1) -> str:
        return self.tokens[self.index + distance].key

    def accept(self, key: str, *more: str) -> bool:
        """Consume the keys if all of them come next."""
        if self.key != key or (more and any(self.peek(distance) != next for distance, next in enumerate(more, 1))):
            return False
        self.index += len(more)
        self.advance()
        return True

    def phrase(self, key: str, *more: str) -> bool:
        """Consume the first key if it comes next, and then insist on the others."""
        if self.key != key:
            return False
        self.expect(key, *more)
        return True

    def expect(self, *keys: str) -> None:
        for key in keys:
            if self.key != key:
                raise self.unexpected()
            self.advance()

    def one_of(self, *keys: str) -> str:
        if self.key not in keys:
            raise self.unexpected()
        return self.advance().key

    def choice(self, phrases: Mapping[str, T]) -> T:
        """Read the longest of several phrases, a word at a time."""
        typed = ""
        while self.key and any(f"{phrase} ".startswith(f"{typed}{self.key} ") for phrase in phrases):
            typed += self.advance().key + " "
        if typed[:-1] not in phrases:
            raise self.unexpected()
        return phrases[typed[:-1]]

    def at_end(self) -> bool:
        return self.key == ";" or self.token.kind == "end"

    def at_name(self) -> bool:
        kind = self.token.kind
        return kind == "quoted" or (kind == "word" and self.key not in self.not_names and not self._at_pair())

    def _at_pair(self) -> bool:
        return self.key in _PAIRS and self.peek() in _PAIRS[self.key]

    def at_nulls_order(self) -> bool:
        return self.key == "nulls" and self.peek() in ("first", "last")

    def name(self) -> str:
        if not self.at_name():
            raise self.unexpected()
        return self.advance().value

    def label(self) -> str:
        """A name in a place where even a reserved word will do."""
        if self.token.kind not in ("word", "quoted") or self._at_pair():
            raise self.unexpected()
        return self.advance().value

    def dotted(self) -> tuple[str, ...]:
        parts = [self.name()]
        while self.accept("."):
            if self.key == "*":
                raise self.unknown()
            parts.append(self.label())
        return tuple(parts)

    def qualified_name(self) -> Name:
        position = self.token.start
        parts = self.dotted()
        if self.key == "[":
            raise self.unknown()
        return self.name_from(parts, position)

    def name_from(self, parts: tuple[str, ...], position: int) -> Name:
        if len(parts) > 2:
            raise not_modelled("names that include a database", position)
        return Name(parts[-1], parts[0] if len(parts) == 2 else None, position=position)

    def string(self) -> str:
        if self.token.kind != "string":
            raise self.unexpected()
        return self.advance().value

    def integer(self) -> int:
        if self.token.kind != "integer" or int(self.token.value) >= 2**31:
            raise self.unexpected()
        return int(self.advance().value)

    def signed_number(self) -> str:
        sign = self.advance().key.strip("+") if self.key in ("+", "-") else ""
        if self.token.kind not in ("integer", "decimal"):
            raise self.unexpected()
        return sign + self.advance().value

    def listed(self, rule: Callable[[], T]) -> tuple[T, ...]:
        items = [rule()]
        while self.key == ",":
            self.advance()
            items.append(rule())
        return tuple(items)

    def bracketed(self, rule: Callable[[], T]) -> tuple[T, ...]:
        self.expect("(")
        items = self.listed(rule)
        self.expect(")")
        return items

    def enclosed(self, rule: Callable[[], T]) -> T:
        self.expect("(")
        item = rule()
        self.expect(")")
        return item

    def optional_names(self) -> tuple[str, ...]:
        return self.bracketed(self.name) if self.key == "(" else ()

    def descend(self) -> None:
        """Every cycle of rules passes through here, and takes one off `depth` on its way out."""
        self.depth += 1
        self.links += 1 if self.depth > 3 else 0
        if self.depth > limits.NESTING + 2:
            message = f"The statement nests more than {limits.NESTING} levels deep, which is the model's limit."
            raise Refusal(message, position=self.token.start)

    def finish(self, *trees: Node) -> None:
        """Insist on the end of the text, and on trees that later stages can recurse over."""
        if self.token.kind != "end":
            raise self.unexpected()
        level = list(trees) if self.links > TREE_HEIGHT // 8 else []
        for _ in range(TREE_HEIGHT):
            if not level:
                return
            level = list({id(child): child for node in level for child in children(node)}.values())
        if level:
            raise Refusal(_TOO_TALL, position=level[0].position)

    def lengthen(self, chain: int) -> int:
        """Counts one more link of a chain. Stopping early matters: in a browser, even freeing a tall tree overflows."""
        self.links += 1
        if chain >= TREE_HEIGHT:
            raise Refusal(_TOO_TALL, position=self.token.start)
        return chain + 1

    def refuse(self, lacking: Mapping[str, str]) -> None:
        """Refuse by name if the next token starts one of these."""
        if self.key in lacking:
            raise self.lacks(lacking[self.key])

    def lacks(self, what: str) -> Refusal:
        return not_modelled(what, self.token.start)

    # --8<-- [start:unexpected]
    def unexpected(self) -> SqlError | Refusal:
        if self.token.kind == "error" and self.lexer_error:
            return self.lexer_error if self.certain or isinstance(self.lexer_error, Refusal) else self.unknown()
        placeholder = PLACEHOLDER.match(self.text, self.token.start)
        if placeholder and not (self.parameters_allowed and self.token.kind == "parameter"):
            return unbound(placeholder[0], self.token.start)
        splits_pair = self.key in _PAIRS.get(self.peek(-1), ())
        return self.syntax_error() if self.certain and not splits_pair else self.unknown()

    # --8<-- [end:unexpected]

    def syntax_error(self) -> SqlError | Refusal:
        token = self.token
        place = "at end of input" if token.kind == "end" else f'at or near "{self.text[token.start : token.end]}"'
        return SqlError("42601", f"syntax error {place}", position=token.start)

    def unknown(self) -> Refusal:
        token = self.token
        typed = self.text[token.start : token.end or None][:40].partition("\n")[0]
        place = f'at "{typed}"' if typed else "at its end"
        message = f"The model cannot read the statement {place}: that is a mistake, or SQL that the model lacks."
        return NotModelled(message, position=token.start)
