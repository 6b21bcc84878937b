"""Text to tokens by MySQL's rules: backticks quote names, either quote makes a string, and backslashes escape."""

import re

from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.syntax import Spelt
from lesson_engine.sql import lexer
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.lexer import Token

RESERVED = words("""
    accessible add all alter analyze and as asc asensitive before between bigint binary blob both by call cascade case
    change char character check collate column condition constraint continue convert create cross cume_dist
    current_date current_time current_timestamp current_user cursor database databases day_hour day_microsecond
    day_minute day_second dec decimal declare default delayed delete dense_rank desc describe deterministic distinct
    distinctrow div double drop dual each else elseif empty enclosed escaped except exists exit explain false fetch
    first_value float float4 float8 for force foreign from fulltext function generated get grant group grouping groups
    having high_priority hour_microsecond hour_minute hour_second if ignore in index infile inner inout insensitive
    insert int int1 int2 int3 int4 int8 integer intersect interval into io_after_gtids io_before_gtids is iterate join
    json_table key keys kill lag last_value lateral lead leading leave left library like limit linear lines load
    localtime localtimestamp lock long longblob longtext loop low_priority match maxvalue mediumblob mediumint
    mediumtext middleint minute_microsecond minute_second mod modifies natural no_write_to_binlog not nth_value ntile
    null numeric of on optimize optimizer_costs option optionally or order out outer outfile over partition
    percent_rank precision primary procedure purge range rank read read_write reads real recursive references regexp
    release rename repeat replace require resignal restrict return revoke right rlike row row_number rows schema
    schemas second_microsecond select sensitive separator set show signal smallint spatial specific sql sql_big_result
    sql_calc_found_rows sql_small_result sqlexception sqlstate sqlwarning ssl starting stored straight_join system
    table terminated then tinyblob tinyint tinytext to trailing trigger true undo union unique unlock unsigned update
    usage use using utc_date utc_time utc_timestamp values varbinary varchar varcharacter varying virtual when where
    while window with write xor year_month zerofill
""")

RELEASE = 90600
BYTES, HINT, NATIONAL = "0x", "/*+", "N'"
"""The keys of a hexadecimal or bit literal, of a comment with optimizer hints, and of the N before a string."""

_VERSIONED = re.compile(r"!(\d{6}(?=[\s\\])|\d{5})?")
_NAME_CHARACTER = r"[^\x00-#%-/:-@\[-^`{-\x7f]"
_TOKEN = re.compile(
    rf"""(?:[ \t\n\r\f\v]++|(?:\#|--(?![^\x00-\x20]))[^\n]*+)*+(?:
      (?P<bytes>[xX]'(?:[0-9a-fA-F]{{2}})*'|[bB]'[01]*'|(?:0x[0-9a-fA-F]++|0b[01]++)(?!{_NAME_CHARACTER}))
    | (?P<national>[nN](?='))
    | (?P<number>(?>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?!{_NAME_CHARACTER}))
    | (?P<word>{_NAME_CHARACTER}+)
    | (?P<string>['"])
    | (?P<quoted>`)
    | (?P<hint>/\*\+.*?\*/)
    | (?P<comment>/\*)
    | (?P<close>\*/)
    | (?P<symbol><=>|<=|>=|<>|!=|:=|::|\|\||&&|@@|<<|>>|->>?|.)
    | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_BODIES = {quote: re.compile(rf"((?:[^{quote}\\]++|{quote}{quote}|\\.)*+){quote}", re.DOTALL) for quote in "'\""}
_QUOTED_BODY = re.compile(r"((?:[^`]++|``)*+)`")
_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}


def syntax_error(text: str, start: int) -> MysqlError:
    return ER.PARSE_ERROR(text[start:].rstrip().rstrip(";"), text.count("\n", 0, start) + 1, position=start)


class Lexer(lexer.Lexer):
    pattern = _TOKEN
    in_versioned_comment = False

    def broken(self, problem: str, start: int, end: int | None = None) -> MysqlError:
        return syntax_error(self.text, start)

    def read_symbol(self, start: int, end: int) -> Token:
        token = super().read_symbol(start, end)
        token.key = token.value = "<>" if token.key == "!=" else token.key
        return token

    def read_word(self, start: int, end: int) -> Token:
        name = self._name(self.text[start:end], start)
        return Token("word", name, start, end, str(name))

    def read_quoted(self, start: int, end: int) -> Token:
        if not (body := _QUOTED_BODY.match(self.text, end)):
            raise self.broken("unterminated name", start)
        return Token("quoted", self._name(body[1].replace("``", "`"), start), start, body.end())

    def _name(self, text: str, start: int) -> Spelt:
        if not 0 < len(text) <= 256:
            raise not_modelled("names that are empty or longer than 256 characters", start)
        return Spelt(text)

    def read_number(self, start: int, end: int) -> Token:
        digits = self.text[start:end]
        if len(digits) > 65:
            raise not_modelled("numbers of more than 65 digits", start)
        return Token("integer" if digits.isdigit() else "decimal", digits, start, end)

    def read_string(self, start: int, end: int) -> Token:
        quote = self.text[start]
        if not (body := _BODIES[quote].match(self.text, end)):
            raise self.broken("unterminated string", start)
        value = re.sub(rf"(?s)\\(.)|{quote}({quote})", lambda at: at[2] or _ESCAPES.get(at[1], at[1]), body[1])
        return Token("string", value, start, body.end())

    def read_bytes(self, start: int, end: int) -> Token:
        prefix, digits = self.text[start : start + 2].lower(), self.text[start + 2 : end].rstrip("'")
        bits = 4 if "x" in prefix else 1
        data = int(digits or "0", 2**bits).to_bytes((len(digits) * bits + 7) // 8)
        return Token("symbol", data.decode("latin-1"), start, end, BYTES)

    def read_national(self, start: int, end: int) -> Token:
        return Token("word", Spelt("n"), start, end, NATIONAL)

    def read_hint(self, start: int, end: int) -> Token:
        return Token("symbol", self.text[start + 3 : end - 2], start, end, HINT)

    def read_comment(self, start: int, end: int) -> int:
        """What stands in /*!80000 … */ is read as SQL by every release from that one on."""
        versioned = _VERSIONED.match(self.text, end)
        if versioned and int(versioned[1] or 0) <= RELEASE:
            self.in_versioned_comment = True
            return versioned.end()
        if (close := self.text.find("*/", end)) < 0:
            raise self.broken("unterminated comment", start)
        return close + 2

    def read_close(self, start: int, end: int) -> Token | int:
        if not self.in_versioned_comment:
            return self.read_symbol(start, start + 1)
        self.in_versioned_comment = False
        return end


class AnsiLexer(Lexer):
    """Under ANSI_QUOTES, double quotes make a name."""

    def read_string(self, start: int, end: int) -> Token:
        token = super().read_string(start, end)
        if self.text[start] != '"':
            return token
        return Token("quoted", self._name(token.value, start), start, token.end)
