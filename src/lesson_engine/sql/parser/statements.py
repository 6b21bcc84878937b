"""Which rule reads a statement, by its first word. Any other first word is a syntax error on the server too."""

from lesson_engine.sql.parser.definitions import Definitions
from lesson_engine.sql.syntax.expressions import Statement

_FIRST_WORDS = {
    "row_statement": "select values table with ( insert update delete merge",
    "begin": "begin start",
    "end": "commit end rollback abort",
    "savepoint": "savepoint release",
    "show_or_reset": "show reset",
    "vacuum": "vacuum analyze analyse",
    "grant": "grant revoke",
    "listen": "listen unlisten",
}
_SELF_NAMED = "set lock notify prepare execute deallocate discard create alter drop truncate reindex refresh comment"
_RULES = {word: word for word in _SELF_NAMED.split()} | {
    word: rule for rule, first_words in _FIRST_WORDS.items() for word in first_words.split()
}
_LACKING = {
    **{word: word.upper() for word in ("explain", "copy", "checkpoint", "cluster", "load")},
    **dict.fromkeys(("declare", "fetch", "move", "close"), "cursors (DECLARE, FETCH, MOVE and CLOSE)"),
    "do": "DO blocks or PL/pgSQL",
    "call": "CALL or procedures",
    "import": "foreign tables",
    "reassign": "roles",
    "security": "SECURITY LABEL",
}


class Parser(Definitions):
    def statements(self) -> tuple[Statement, ...]:
        statements = []
        while self.token.kind != "end":
            if self.accept(";"):
                continue
            statements.append(self.statement())
            if not self.at_end():
                raise self.unexpected()
            self.certain, self.parameters_allowed, self.sources = True, False, 0
        self.finish(*statements)
        return tuple(statements)

    def statement(self) -> Statement:
        self.refuse(_LACKING)
        if self.key not in _RULES:
            raise self.unexpected()
        statement: Statement = getattr(self, _RULES[self.key])()
        return statement
