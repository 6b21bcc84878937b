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
_SELF_NAMED = """
    set lock notify prepare execute deallocate discard
    create alter drop truncate reindex cluster refresh comment
"""
_RULES = {word: word for word in _SELF_NAMED.split()} | {
    word: rule for rule, first_words in _FIRST_WORDS.items() for word in first_words.split()
}
_RUN_STORED_CODE = ("do", "call", "declare", "fetch", "move", "close")
_STORED_CODE = ("function", "procedure", "routine", "trigger")
_LACKING = {
    **{word: word.upper() for word in ("explain", "copy", "checkpoint", "load")},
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

    def _defines_stored_code(self) -> bool:
        if self.key not in ("create", "alter", "drop", "comment"):
            return False
        at = 2 if self.key == "comment" else 3 if (self.key, self.peek()) == ("create", "or") else 1
        return self.peek(at) in _STORED_CODE or (self.key, self.peek(at)) == ("create", "constraint")

    def statement(self) -> Statement:
        if self.key in _RUN_STORED_CODE or self._defines_stored_code():
            from lesson_engine.sql.parser import stored

            return stored.statement(self) if self.key in _RUN_STORED_CODE else stored.definition(self)
        self.refuse(_LACKING)
        if self.key not in _RULES:
            raise self.unexpected()
        statement: Statement = getattr(self, _RULES[self.key])()
        return statement
