"""What a real server cannot show: refusals, limits, and the marks that a bound expression carries."""

import itertools
import uuid

import pytest

from lesson_engine import limits
from lesson_engine.sql.binder import bind
from lesson_engine.sql.bound import Bound, Frame, evaluate
from lesson_engine.sql.errors import Refusal, SqlError
from lesson_engine.sql.parser import parse_expression
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import ColumnRef
from lesson_engine.sql.types import INT4


class Surroundings:
    """A scope and a context, in which every column is the integer 1."""

    semantics = POSTGRES

    def __init__(self):
        self.work = self.reads = self.draws = 0

    def resolve(self, node):
        return Bound(INT4, self.read) if isinstance(node, ColumnRef) else None

    def read(self, frame):
        self.reads += 1
        return 1

    def server_function(self, call, arguments):
        return None

    def spread(self, nodes):
        return nodes

    def user_type(self, name):
        return None

    def transaction_time(self):
        return 36 * 3600 * 10**6

    clock_time = transaction_time

    def random_bits(self):
        self.draws += 1
        return self.draws * 0x9E3779B97F4A7C15 % 2**64

    def spend(self, work):
        self.work += work
        if self.work > limits.WORK:
            raise Refusal("The work is past the limit.")


def bound(text):
    return bind(parse_expression(text), Surroundings())


def value(text, surroundings=None):
    surroundings = surroundings or Surroundings()
    expression = bind(parse_expression(text), surroundings)
    with pytest.raises(StopIteration) as done:
        next(evaluate(expression, Frame(surroundings)))
    return POSTGRES.to_text(done.value.value, expression.type)


@pytest.mark.parametrize(
    ("text", "constant", "has_effects"),
    [
        ("1 + length('abc')", True, False),
        ("x + 1", False, False),
        ("now() - interval '1 day'", False, False),
        ("'now'::timestamptz", False, False),
        ("random() < 2", False, True),
        ("gen_random_uuid()::text", False, True),
        ("coalesce(x, length(clock_timestamp()::text))", False, True),
        ("CASE WHEN false THEN random() END", True, False),
        ("x IN (2, random())", False, True),
    ],
)
def test_marks(text, constant, has_effects):
    expression = bound(text)
    assert (expression.constant, expression.has_effects) == (constant, has_effects)


def test_a_volatile_call_runs_once_however_often_its_expression_restarts():
    surroundings = Surroundings()
    assert value("random() + random() + random(1, random(2, 9)) < 12", surroundings) == "t"
    assert surroundings.draws == 4


@pytest.mark.parametrize(("function", "version"), [("gen_random_uuid", 4), ("uuidv7", 7)])
def test_uuids_have_their_version(function, version):
    assert uuid.UUID(value(f"{function}()")).version == version


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("current_timestamp", "2000-01-02 12:00:00+00"),
        ("current_date", "2000-01-02"),
        ("localtime(0)", "12:00:00"),
        ("'tomorrow'::timestamp", "2000-01-03 00:00:00"),
        ("age(timestamp '1999-01-01')", "1 year 1 day"),
    ],
)
def test_the_clock_is_the_sessions(text, expected):
    assert value(text) == expected


def test_a_failing_constant_is_reported_before_any_row_unless_its_branch_is_cut():
    with pytest.raises(SqlError, match="division by zero"):
        bound("CASE WHEN x = 2 THEN 1 / 0 END")
    assert value("CASE WHEN false THEN 1 / 0 ELSE x END") == "1"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("to_tsvector('a')", "to_tsvector"),
        ("'(1,2)'::point", "point"),
        ("'::1'::inet", "inet"),
        ("'a'::citext", "citext"),
        ("uuid_generate_v4()", "uuid_generate_v4"),
        ("'NaN'::numeric", "NaN"),
        ("ARRAY[[1]]", "dimension"),
        ("'Jan 8 1999'::date", "Jan 8 1999"),
        ("now() AT TIME ZONE 'Europe/Paris'", "Europe/Paris"),
        ("'a' COLLATE \"en_US\"", "en_US"),
        (r"'aa' ~ '(a)\1'", "regular expression"),
    ],
)
def test_what_the_model_lacks_is_refused_by_name(text, named):
    with pytest.raises(Refusal, match=named):
        value(text)


@pytest.mark.parametrize(("text", "code"), [("no_such(1)", "42883"), ("1::no_such", "42704"), ("'1' + '2'", "42725")])
def test_what_the_server_lacks_is_its_error(text, code):
    with pytest.raises(SqlError) as error:
        bound(text)
    assert error.value.code == code


@pytest.mark.parametrize(
    "text",
    [
        "repeat('x', 2000000000)",
        "lpad('x', 2000000000)",
        "'x'::char(10000000)",
        "replace(repeat('x', 900000), 'x', repeat('y', 900000))",
        "regexp_replace(repeat('x', 9000), 'x', repeat('y', 900000), 'g')",
        "array_to_string(string_to_array(repeat('x', 90000), NULL), repeat('y', 900000))",
        "repeat('x', 900000) || repeat('x', 900000)",
        "repeat('a', 900000) LIKE '%' || repeat('a', 90000) || 'b%'",
        "1e999999999999",
        "1e900 * 1e900",
        "9.0 ^ 2000000000",
        "round(1.0, 2000000000)",
        "repeat('9', 900000)::numeric",
        "repeat('9', 900000)::int",
        "repeat('[', 90000)::jsonb",
    ],
)
def test_a_huge_value_is_refused(text):
    with pytest.raises(Refusal, match="limit"):
        value(text)


@pytest.mark.parametrize("test", ["~ '^(a*)*(a|aa)+b$'", "LIKE '%a%a%a%a%a%a%a%a%a%b'"])
def test_patterns_that_make_other_engines_backtrack_cost_little(test):
    surroundings = Surroundings()
    assert value(f"repeat('a', 1000) {test}", surroundings) == "f"
    assert surroundings.work < 50_000


@pytest.mark.parametrize(
    "form",
    [
        "({}) BETWEEN false AND true",
        "({}) IN (x = 2, x = 1)",
        "({}, 1) <= (true, 1)",
        "({}, 1) IN ((false, 1), (true, 1))",
    ],
)
def test_nesting_does_not_multiply_the_work(form):
    text, surroundings = "x = 1", Surroundings()
    for _ in range(12):
        text = form.format(text)
    assert value(text, surroundings) == "t"
    assert surroundings.reads <= 25


def test_a_series_is_lazy():
    series = POSTGRES.set_function("generate_series", [bound("1"), bound("1e18")])
    rows = series.rows(*(argument.run(None) for argument in series.arguments))
    assert list(itertools.islice(rows, 2)) == [(1,), (2,)]
