"""Splits a script into labels, statements and backslash commands, in one pass and without parsing any SQL.

A label counts only where a statement could begin, so text in quotes, comments or brackets is never taken for one.
"""

import re
from dataclasses import replace

from lesson_engine import limits
from lesson_engine.script import commands, pasted
from lesson_engine.script.items import Command, Item, Reference, Script, Statement, write_script
from lesson_engine.script.lexical import FORMS, LEXICONS
from lesson_engine.script.source import Part, Source
from lesson_engine.script.stored_programs import DELIMITER, AtomicBody, Blocks
from lesson_engine.script.transcript import Claim, Dialect

__all__ = ["read_script", "write_script"]

ONLY_SESSION = "A"
"""The name of the session of a script that has no label."""

# `SELECT :x` and `SELECT:x` use a variable, while `A:BEGIN` and `A : BEGIN` have a label.
_LABEL = re.compile(r"(?!(?i:select):\S)(\w[\w-]*+)(?::(?![:=])|[ \t]+:(?!\S))")
_SPACED_LABEL = re.compile(r"\w++[ \t]++\w++:(?!\S)")
_LABEL_ON_NEXT_LINE = re.compile(r"\w[\w-]*+:(?![:='\"{])")
_COMMAND = re.compile(r"""\\(\w*)((?:'(?:[^'\\\n]|\\.)*+'|"[^"\n]*+"|(?!(?<=\s)--)[^\\\n'"`])*+)""")
_END_OF_DATA = re.compile(r"\n\\\.(?=[ \t]*(?:\n|\Z))")
_PLAIN_STATEMENT = re.compile(
    r"""(?!(?i:create\s+(?:or|rule|function|procedure)\b))(?:[\w\s,.()=<>*+]++|::|'[^'\\]*+'|"[^"]*+")*+;"""
)
"""Most of a dump is statements with no comment, variable, label or body in them, which need no closer look."""
_RULE = re.compile(r"create\s+(?:or\s+replace\s+)?rule\b", re.IGNORECASE)
"""Its actions stand in brackets, with semicolons between them."""
_EXTENSION_GUARD = re.compile(r"\\echo Use .{0,200}EXTENSION.{0,200}\\quit")
"""The line with which an extension's install script turns psql away."""
_COPY_FROM_STDIN = re.compile(r"copy\b.*\bfrom\s+stdin\b", re.IGNORECASE | re.DOTALL)


def read_script(text: str, dialect: Dialect = "postgres", *, finished: bool = True, schema: str = "") -> Script:
    """Raises a `Refusal` whose position, if it has one, is an offset into the normalised text."""
    script = _Reader(text, dialect).read()
    commands.check_branches(script.setup + script.items, finished)
    return replace(script, schema=schema)


def read_schema(text: str, dialect: Dialect) -> Script:
    """A script that is all set-up, and may be empty."""
    schema = _Reader(text, dialect, "schema").read()
    commands.check_branches(schema.setup, finished=True)
    return schema


class _Reader:
    def __init__(self, text: str, dialect: Dialect, part: Part = "script") -> None:
        self.part = part
        self.source = Source(text, part)
        self.text = self.source.text
        self.dialect = dialect
        self.lexicon = LEXICONS[dialect]
        self.at = 0
        self.names: dict[str, str] = {}
        self.session = ""
        self.steps = 0
        self.claims: list[Claim] = []
        self.delimiter = ""
        """What DELIMITER has made the end of a statement, besides a semicolon outside any block."""

    def read(self) -> Script:
        found: list[Item] = []
        body = label_start = None
        while self.at < len(self.text):
            start = self.at
            if self.lexicon.has_delimiter and (line := DELIMITER.match(self.text, start)):
                self.delimiter, self.at = line[1] if line[1] != ";" else "", line.end()
            elif label := _LABEL.match(self.text, start):
                self._enter(label[1])
                self.at, label_start = label.end(), start
                body = start if body is None else body
            elif (kind := self._token()[0]) not in ("space", "semicolon", "delimiter"):
                self.at = start
                read = self._command if kind == "backslash" else self._statement
                if item := read(start if label_start is None else label_start):
                    found.append(item)
                label_start = None
        if self.part == "script" and not any(isinstance(item, Statement) for item in found):
            raise self.source.refusal("The script is empty: it has no statement to run.", 0)
        if self.part == "script" and body is None:
            self.session = self.names[ONLY_SESSION] = ONLY_SESSION
            found = [self._adopt(item) for item in found]
        setup = tuple(item for item in found if not item.session)
        for item in found[len(setup) :]:
            if isinstance(item, Command) and item.name in commands.SETUP_ONLY:
                raise commands.refusal(item, f"The model has \\{item.name} only in a schema or in set-up.")
        for item in setup:
            if isinstance(item, Command) and item.name in (*commands.SCHEDULING, "plan"):
                raise commands.refusal(item, f"\\{item.name} needs a session; put a label such as A: before it.")
        sessions = tuple(self.names.values())
        items, labelled = tuple(found[len(setup) :]), body is not None
        return Script(self.text, self.dialect, setup, items, sessions, labelled, body or 0, tuple(self.claims))

    def _enter(self, name: str) -> None:
        if self.part == "schema":
            raise self.source.refusal(f"A schema has no sessions; put the label {name[:40]}: in the script.", self.at)
        self.session = self.names.setdefault(name.casefold(), name)
        if len(self.names) > limits.SESSIONS:
            raise self.source.refusal(f"The script has more than the limit of {limits.SESSIONS} sessions.", self.at)

    def _adopt(self, item: Item) -> Item:
        if isinstance(item, Command):
            return replace(item, session=self.session)
        return replace(item, session=self.session, number=self._number(item.start))

    def _number(self, start: int) -> int:
        if not self.session:
            return 0
        self.steps += 1
        if self.steps > limits.STEPS:
            raise self.source.refusal(f"The script has more than the limit of {limits.STEPS:,} steps.", start)
        return self.steps

    def _token(self) -> tuple[str, re.Match[str]]:
        """Move past one token. A comment of either kind counts as space."""
        token = self.lexicon.token.match(self.text, self.at)
        assert token and token.lastgroup
        kind, end = token.lastgroup, token.end()
        if self.delimiter and self.text.startswith(self.delimiter, self.at):
            kind, end = "delimiter", self.at + len(self.delimiter)
        elif self.delimiter and kind == "word" and self.delimiter in token[0]:
            end = self.at + token[0].index(self.delimiter)  # As in END$$.
        if kind == "unclosed":
            raise self.source.refusal(f"The quote {token[0][-1]} that opens here is never closed.", end - 1)
        if kind == "comment":
            kind, end = "space", self.lexicon.comment_end(self.text, self.at) or 0
            if not end:
                raise self.source.refusal("The comment that opens here is never closed with */.", self.at)
        elif kind == "dollar":
            closing = self.text.find(token[0], end)
            if closing < 0:
                raise self.source.refusal(f"The quote {token[0][:40]} that opens here is never closed.", self.at)
            end = closing + len(token[0])
        elif kind == "space" and token[0].startswith("-->"):
            self._declare(token[0].removeprefix("-->"))
        self.at = end
        return kind, token

    def _declare(self, declarations: str) -> None:
        line = self.source.line(self.at)
        self.claims += [Claim(line, text.strip()) for text in declarations.split(";") if text.strip()]

    def _statement(self, label_start: int) -> Statement:
        start = text_end = self.at
        if _SPACED_LABEL.match(self.text, start):
            raise self.source.refusal("A session's name is one word, such as A or worker_1.", start)
        if prompt := pasted.PROMPT.match(self.text, start):
            advice = "Take it out." if self.part == "schema" else "Put a label such as A: in its place."
            raise self.source.refusal(f"{prompt[0].strip()[:40]} is a terminal's prompt. {advice}", start)
        references, arrows = [], []
        depth, terminator, prefix, end = 0, ";", None, None
        blocks = Blocks() if self.lexicon.has_delimiter else AtomicBody()
        if not self.lexicon.has_delimiter and (plain := _PLAIN_STATEMENT.match(self.text, start)):
            text_end, end = start + len(plain[0][:-1].rstrip()), plain.end()
            self.at = end
        while end is None and self.at < len(self.text):
            before = self.at
            kind, token = self._token()
            if kind == "word" or (self.lexicon.has_delimiter and kind != "space"):
                blocks.read(self.text[before : self.at].lower().lstrip(":") or ":")
            is_inside = blocks.are_open or (depth > 0 and _RULE.match(self.text, start))
            if kind == "delimiter" or (kind == "semicolon" and not is_inside):
                end = self.at
            elif blocks.in_program and kind not in ("space", "backslash"):
                text_end = self.at  # A colon here ends the label of a block.
            elif kind == "backslash":
                self.at = before
                ending = self._terminator(start)
                terminator, prefix, end = ending.text, ending.arguments if ending.name == "gset" else None, ending.end
            elif kind == "space":
                arrows += [before - start] if token[0].startswith("-->") else []
            else:
                if kind == "word" and depth <= 0 and before > start:
                    self._refuse_label(start, text_end, before)
                elif kind in FORMS:
                    references.append(Reference(before - start, self.at - start, FORMS[kind], token[kind]))
                depth += (kind == "open") - (kind == "close")
                text_end = self.at
        if end is None and blocks.are_open:
            blocks.read(";")
            if blocks.are_open:
                raise self.source.refusal("A block of the stored program that starts here has no END.", start)
        text, end = _without_arrows(self.text[start:text_end], arrows), end or text_end
        if _COPY_FROM_STDIN.match(text):
            text, terminator, end = f"{text};{self._copy_data(start)}", "", self.at
        lines = self.source.line(start), self.source.line(end - 1)
        number = self._number(start)
        return Statement(
            self.session, number, text, terminator, label_start, start, end, *lines, tuple(references), prefix
        )

    def _copy_data(self, start: int) -> str:
        """The lines after the statement's own, up to one that holds only a backslash and a dot."""
        first = self.text.find("\n", self.at)
        last = _END_OF_DATA.search(self.text, first) if first >= 0 else None
        if last is None:
            raise self.source.refusal("The rows of this COPY must end with a line that holds only \\.", start)
        self.at = last.end()
        return self.text[first : self.at]

    def _refuse_label(self, start: int, previous_end: int, word: int) -> None:
        """A line that starts with a label, inside a statement, means that a semicolon was left out."""
        if self.text.find("\n", previous_end, word) >= 0 and (label := _LABEL_ON_NEXT_LINE.match(self.text, word)):
            where = f"before the label {label[0][:40]} on line {self.source.line(word)}"
            raise self.source.refusal(f"This statement needs a semicolon {where}.", start)

    def _terminator(self, statement_start: int) -> Command:
        command = self._backslash(self.at)
        if command.name in commands.LACKED_TERMINATORS:
            raise commands.refusal(command, f"The model does not have the psql command \\{command.name}.")
        if command.name not in commands.TERMINATORS:
            where = f"before the backslash on line {command.line}"
            raise self.source.refusal(f"This statement needs a semicolon {where}.", statement_start)
        if command.name != "gset" and command.arguments:
            raise commands.refusal(command, f"The model does not have \\{command.name} with a file or options.")
        if not re.fullmatch(r"\w*", command.arguments):
            raise commands.refusal(command, "\\gset takes at most a prefix for the names; start a new line after it.")
        return command

    def _command(self, label_start: int) -> Command | None:
        command = self._backslash(label_start)
        if command.name in commands.IGNORED or _EXTENSION_GUARD.match(self.text, self._line_start(command)):
            return None
        if command.name in commands.TERMINATORS:
            raise commands.refusal(command, f"\\{command.name} ends a statement in place of its semicolon.")
        commands.check_command(command)
        return command

    def _line_start(self, command: Command) -> int:
        return self.text.rfind("\n", 0, command.start) + 1

    def _backslash(self, label_start: int) -> Command:
        """A command runs to the end of its line, a comment or the next backslash."""
        start = self.at
        found = _COMMAND.match(self.text, start)
        assert found
        self.at = found.end()
        following = self.text[self.at : self.at + 1]
        if following == "`":
            raise self.source.refusal("The model does not have psql's backquotes, which run a shell command.", self.at)
        if following in ("'", '"'):
            raise self.source.refusal(f"The quote {following} that opens here is not closed on its line.", self.at)
        if self.text.startswith("\\\\", self.at):
            self.at += 2
        name, arguments = found[1].lower(), found[2].strip()
        if name not in ("set", "echo"):
            arguments = arguments.rstrip("; \t")
        end = start + len(found[0].rstrip())
        return Command(self.session, name, arguments, label_start, start, end, self.source.line(start))


def _without_arrows(text: str, arrows: list[int]) -> str:
    """MySQL takes `--` for a comment only before a space, so a declaration inside a statement is sent with one."""
    if not arrows:
        return text
    heads = {arrow + len("--") for arrow in arrows}
    return "".join(" " if at in heads else character for at, character in enumerate(text))
