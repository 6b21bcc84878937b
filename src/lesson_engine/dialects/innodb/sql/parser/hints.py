"""The optimizer hints of a SELECT. Most can change the plan, and so the locks: those are refused by name."""

import re

from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.lexer import Token

_HINT = re.compile(r"(\w+)\s*\(([^()]*)\)\s*")
_MILLISECONDS = re.compile(r"[0-9]{1,9}")
_SORT_BUFFER = re.compile(r"(?i)sort_buffer_size\s*=\s*[1-9][0-9]{0,2}M")


def read_hints(comment: Token) -> tuple[int, set[str]]:
    """The time limit, or 0, and the options of SELECT that the other hints stand for."""
    time_limit, options, seen = 0, set[str](), set[str]()
    rest = comment.value.lstrip()
    while rest:
        if not (hint := _HINT.match(rest)):
            raise not_modelled("optimizer hints of this form", comment.start)
        name, argument, rest = hint[1].upper(), hint[2].strip(), rest[hint.end() :]
        if name in seen:
            raise not_modelled(f"a second {name} among optimizer hints", comment.start)
        seen.add(name)
        if name == "MAX_EXECUTION_TIME" and _MILLISECONDS.fullmatch(argument):
            time_limit = int(argument)
        elif name == "JOIN_FIXED_ORDER" and not argument:
            options.add("straight_join")
        elif name == "SET_VAR" and _SORT_BUFFER.fullmatch(argument):
            pass  # A sort reads the same rows whatever its memory.
        else:
            raise not_modelled(f"the optimizer hint {name}({argument})", comment.start)
    return time_limit, options
