"""What becomes of a statement of set-up that the model cannot run: the tables that it could change become unknown."""

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql import syntax
from lesson_engine.dialects.innodb.sql.parser.lexer import Lexer
from lesson_engine.dialects.innodb.statements.opening import written_by
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql.errors import NotModelled
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.queries import Name

_BEAR_ON_EVERYTHING = ("source", "xa", "set", "start", "begin", "commit", "rollback", "prepare", "execute")
_ROUTINES = ("procedure", "function")


def keep(run: Execution, text: str, statement: Statement | None, refusal: NotModelled) -> None:
    """Raises the refusal after all if there is no telling what the statement bears on."""
    tokens = Lexer(text).tokens()
    if tokens[0].key in _BEAR_ON_EVERYTHING or tokens[-1].kind == "error" or run.schema is None:
        raise refusal
    if isinstance(statement, syntax.LockTables):
        return
    if isinstance(statement, syntax.Insert | syntax.Change):
        affected = written_by(run, statement)
    else:
        affected = set() if tokens[0].key == "select" else _named(run, text, set())
    dictionary = run.database.changed_dictionary()
    for name in sorted(affected - dictionary.unknown.keys()):
        dictionary.unknown[name] = run.keep(Opaque("table", name, refusal.message))
    if not affected:
        run.keep(Opaque("statement", " ".join(text.split())[:40].rstrip(";"), refusal.message))


def _named(run: Execution, text: str, seen: set[str]) -> set[str]:
    """Every table that the text creates or names, itself or through the stored programs that it names."""
    dictionary, found = run.database.changed_dictionary(), set()
    tokens = [token for token in Lexer(text).tokens() if token.key not in ("if", "not", "exists")]
    for at, token in enumerate(tokens):
        if token.kind not in ("word", "quoted") or tokens[at + 1].key == ".":
            continue
        qualified = tokens[at - 1].key == "."
        name = Name(syntax.typed(token.value), syntax.typed(tokens[at - 2].value) if qualified else None)
        before = tokens[at - (3 if qualified else 1)].key
        if before == "references":
            continue
        if before == "table" or run.resolve(name) in dictionary.tables:
            found.add(dictionary.claim(run.database_of(name), name.name))
        routines = (dictionary.programs.get((kind, run.database_of(name), token.value)) for kind in _ROUTINES)
        for program in filter(None, (*routines, *dictionary.triggers.get(run.resolve(name), ()))):
            if program.text not in seen:
                seen.add(program.text)
                found |= _named(run, program.text, seen)
    return found
