"""The backslash commands that a script may use, and what can be said of them before it runs."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import get_args

from lesson_engine import limits
from lesson_engine.model.server import StopKind
from lesson_engine.script.items import Command, Item
from lesson_engine.sql.errors import Refusal

Stop = tuple[StopKind, int]
"""A place inside a statement: before its row lock of that number, or as its wait of that number ends."""

_NOTHING = ("", "nothing after it")
_ANYTHING = (".*", "")
_CONDITION = (".+", "a condition, such as \\if :found")
ARGUMENTS = {
    "set": (r"\w+(\s.*)?", "a variable's name and then its value"),
    "unset": (r"\w+", "a variable's name"),
    "echo": _ANYTHING,
    "if": _CONDITION,
    "elif": _CONDITION,
    "else": _NOTHING,
    "endif": _NOTHING,
    "pause": (
        rf"(({'|'.join(get_args(StopKind))})\s+[1-9][0-9]{{0,8}}\s*)+",
        "places to stop at, such as \\pause lock 2 or \\pause wake 1",
    ),
    "plan": (r"(?i:scan|index|first)\s+\w[\w\s]*", "a plan such as \\plan scan accounts or \\plan first orders"),
    "resume": _NOTHING,
    "wait": _NOTHING,
    "retry": _NOTHING,
    "connect": _ANYTHING,
    "c": _ANYTHING,
}
"""For each command, the pattern of its arguments and the same in words."""

TERMINATORS = frozenset({"gset", "g", "gx"})
LACKED_TERMINATORS = frozenset({"gexec", "gdesc", "crosstabview", "watch", "bind"})
IGNORED = frozenset({"restrict", "unrestrict", "timing", "x", "pset"})
"""These guard a dump or change how psql prints. No result depends on them."""

SETUP_ONLY = frozenset({"connect", "c"})
"""The model has one database, so to connect to another is only to connect again."""
SCHEDULING = frozenset({"pause", "resume", "wait", "retry"})


def stops(command: Command) -> frozenset[Stop]:
    places = re.findall(r"([a-z]+)\s+([0-9]+)", command.arguments)
    return frozenset((at, int(count)) for at, count in places)


def refusal(command: Command, message: str) -> Refusal:
    return Refusal(message, position=command.start, line=command.line)


def check_command(command: Command) -> None:
    if command.name not in ARGUMENTS:
        raise refusal(command, f"The model does not have the psql command \\{command.name[:40]}.")
    pattern, wanted = ARGUMENTS[command.name]
    if not re.fullmatch(pattern, command.arguments):
        raise refusal(command, f"\\{command.name} takes {wanted}.")


def check_branches(items: Iterable[Item], finished: bool) -> None:
    """Refuse an \\if that is not closed, and its kin out of place. After \\retry only a run can tell."""
    open_ifs: defaultdict[str, list[list[Command]]] = defaultdict(list)
    retrying = set()
    for item in items:
        if not isinstance(item, Command) or item.session in retrying:
            continue
        stack = open_ifs[item.session]
        match item.name:
            case "retry":
                retrying.add(item.session)
                stack.clear()
            case "if":
                stack.append([item])
                if len(stack) > limits.NESTING:
                    raise refusal(item, f"\\if is nested deeper than the limit of {limits.NESTING}.")
            case "elif" | "else" | "endif" if not stack:
                raise unopened(item)
            case "endif":
                stack.pop()
            case "elif" | "else":
                if stack[-1][-1].name == "else":
                    raise refusal(item, f"\\{item.name} cannot follow the \\else on line {stack[-1][-1].line}.")
                stack[-1].append(item)
    for stack in open_ifs.values():
        if stack and finished:
            raise refusal(stack[-1][0], "This \\if has no \\endif in the same session.")


def unopened(command: Command) -> Refusal:
    return refusal(command, f"This \\{command.name} has no \\if before it in the same session.")
