import pytest

from lesson_engine import limits
from lesson_engine.sql.errors import Refusal, SqlError
from lesson_engine.sql.parser import notices, parse, parse_expression
from lesson_engine.sql.syntax.expressions import Constant, TypeName


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a OR b AND NOT c = d", "a OR (b AND (NOT (c = d)))"),
        ("a + b * c ^ d - e", "(a + (b * (c ^ d))) - e"),
        ("a || b + c = d IS NULL", "((a || (b + c)) = d) IS NULL"),
        ("- a::int", "-(a::int4)"),
        ("a BETWEEN b AND c AND d", "(a BETWEEN b AND c) AND d"),
        ("a<-1", "a < (-1)"),
        ("a NOT IN ((SELECT 1))", "NOT (a = ANY (SELECT 1))"),
        ("a AT TIME ZONE b + c", "timezone(b, a) + c"),
        ("trim(LEADING 'x' FROM a)", "ltrim(a, 'x')"),
        ("INTERVAL '5' MINUTE", "'5 minute'::interval"),
        ("A /* x /* y */ */ -- z\r\n\t+ 0x10", '"a" + 16'),
        ("a %s", "a % s"),
    ],
)
def test_meaning(typed, meant):
    assert parse_expression(typed) == parse_expression(meant)


@pytest.mark.parametrize(
    ("typed", "value"),
    [("'a''b'", "a'b"), ("'a'\n'b'", "ab"), (r"E'\t\x41\101\u00e9\''", "\tAAé'"), ("$x$'$$$x$", "'$$")],
)
def test_strings(typed, value):
    assert parse_expression(typed) == Constant("string", value)


@pytest.mark.parametrize(
    ("typed", "type"),
    [
        ("char", TypeName("bpchar", (1,))),
        ("bpchar", TypeName("bpchar")),
        ("float(24)", TypeName("float4")),
        ("timestamp(3) with time zone[]", TypeName("timestamptz", (3,), array=True)),
    ],
)
def test_type_names(typed, type):
    assert parse_expression(f"a::{typed}").type == type


@pytest.mark.parametrize(
    ("text", "message", "rest"),
    [
        ("SELCT 1", 'syntax error at or near "SELCT"', "SELCT 1"),
        ("SELECT 1 FROM t FOR UPDATE ORDER BY a", 'syntax error at or near "ORDER"', "ORDER BY a"),
        ("SELECT a, FROM t", 'syntax error at or near "FROM"', "FROM t"),
        ("CREATE TABLE t (a int b int)", 'syntax error at or near "b"', "b int)"),
        ("CREATE TABLE order (a int)", 'syntax error at or near "order"', "order (a int)"),
        ("UPDATE t SET a = 1 LIMIT 1", 'syntax error at or near "LIMIT"', "LIMIT 1"),
        ("SELECT (1", "syntax error at end of input", ""),
        ("SELECT 'a", 'unterminated quoted string at or near "\'a"', "'a"),
    ],
)
def test_common_mistakes(text, message, rest):
    with pytest.raises(SqlError) as caught:
        parse(text)
    assert (caught.value.code, caught.value.message, text[caught.value.position :]) == ("42601", message, rest)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("EXPLAIN SELECT 1", "EXPLAIN"),
        ("CREATE TABLE t OF pair", "typed tables"),
        ("ALTER INDEX i SET TABLESPACE x", 'at "SET"'),
        *[
            (form.format(placeholder), f"placeholder {placeholder} has no value")
            for placeholder in ("$1", "%s", "%(id)s", "?", ":id")
            for form in ("SELECT 1 WHERE a = {}", "SELECT 1 WHERE a={}", "SELECT 1 LIMIT {}", "VALUES ({}, 1)")
        ],
    ],
)
def test_refusals_name_what_is_lacking(text, named):
    with pytest.raises(Refusal) as caught:
        parse(text)
    assert named in caught.value.message
    assert caught.value.position is not None


@pytest.mark.parametrize(
    ("start", "opening", "middle", "closing"),
    [
        ("SELECT ", "(", "1", ")"),
        ("SELECT ", "(SELECT ", "1", ")"),
        ("SELECT ", "f(", "1", ")"),
        ("SELECT ", "substring(", "1", ")"),
        ("SELECT ", "f() OVER (ORDER BY ", "1", ")"),
        ("SELECT ", "1 IN (", "1", ")"),
        ("SELECT ", "NOT ", "a", ""),
        ("SELECT ARRAY", "[", "1", "]"),
        ("SELECT 1", "", "", " + 1"),
        ("SELECT 1", "", "", "::int"),
        ("SELECT 1", "", "", " UNION SELECT 1"),
        ("SELECT 1 FROM t", "", "", " CROSS JOIN t"),
        ("SELECT 1 FROM t", "", "", ", t"),
        ("SELECT 1", "", "", ", 1"),
        ("WITH ", "c AS (SELECT 1), ", "d AS (SELECT 1) SELECT 1", ""),
        ("SELECT 1 FROM ", "(", "SELECT 1", ")"),
        ("", "WITH c AS (", "SELECT 1", ") SELECT 1"),
    ],
)
def test_depth_has_a_limit(start, opening, middle, closing):
    assert parse(start + opening * 25 + middle + closing * 25)
    with pytest.raises(Refusal, match="limit"):
        parse(start + opening * 2000 + middle + closing * 2000)


def test_width_has_none():
    assert len(parse_expression(" OR ".join(["a = 1"] * 2000)).operands) == 2000
    assert parse("SELECT " + "(" * limits.NESTING + "1" + ")" * limits.NESTING)


def test_long_names_are_cut_between_characters():
    assert parse_expression("é" * 40).name == "é" * 31
    assert notices("é" * 40) == (f'identifier "{"é" * 40}" will be truncated to "{"é" * 31}"',)
