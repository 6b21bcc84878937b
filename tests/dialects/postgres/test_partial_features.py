"""Where the model has only a part of a feature, the rest is refused by name. The goldens hold the part."""

import pytest

from lesson_engine.script.runner import run_script

SETUP = """
CREATE EXTENSION hstore;
CREATE TABLE t (cells int[], doc jsonb, pairs hstore);
INSERT INTO t VALUES (NULL, '{}', 'a=>1');
"""


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("SELECT name FROM pg_settings", "without WHERE name"),
        ("SELECT name FROM pg_settings WHERE name = 'jit' OR name LIKE 'lock%'", "without WHERE name"),
        ("SELECT setting FROM pg_settings WHERE name = 'max_connections'", "max_connections"),
        ("UPDATE t SET cells[2] = 1", "do not start at 1"),
        ("UPDATE t SET cells[1:2] = '{1,2}'", "slice"),
        ("UPDATE t SET doc['a'] = '1'", "subscript of jsonb"),
        ("SELECT pairs - 'a' FROM t", "an hstore written as"),
        ("SELECT 'a=>1, a=>2'::hstore", "one key two values"),
        ("SELECT pairs ?& ARRAY['a'] FROM t", "?&"),
    ],
)
def test_the_rest_is_refused(statement, named):
    assert named in run_script(f"{SETUP}A: {statement};").refused.message
