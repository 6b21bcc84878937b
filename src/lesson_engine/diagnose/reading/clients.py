"""The failed statement, where a driver or an ORM quotes it in its error."""

import re

from lesson_engine.diagnose.reading import parameters

_SQL = r"(?P<sql>(?i:SELECT|INSERT|UPDATE|DELETE|REPLACE|MERGE|WITH|CALL|ALTER|/\*)\s.{1,20000}?)"
_QUOTATIONS = {
    "SQLAlchemy": rf"\[SQL: u?['\"]?{_SQL}(?:['\"](?=\] \[))?\]"
    r"(?:\s*\[parameters: (?P<values>.{1,20000}?)\]\s*(?:\n|$|\(Back)|\s*(?:\n|$))",
    "Laravel": rf"\((?:Connection: \w+, )?SQL: {_SQL}\)(?:\s*\n|\s*$| at | in )",
    "Doctrine": rf"while executing '{_SQL}'(?: with params (?P<values>\[[^\n]*\]))?:",
    "Hibernate and Spring": rf"(?:SQL |\] )\[{_SQL}\](?:;|\s*(?:\n|$))",
    "Node": rf"\b(?:sql|query): (?P<quote>['\"`]){_SQL}(?P=quote),?\s*(?:\n|$|}})",
    "Perl": rf'\[for Statement "{_SQL}"(?: with ParamValues|\])',
    "Rails": rf"(?:restarting transaction|\n): {_SQL}\)?(?:\n|$)",
}


def statement(text: str) -> str:
    for pattern in _QUOTATIONS.values():
        if found := re.search(pattern, text, re.DOTALL):
            return parameters.from_python(found["sql"].strip(), found.groupdict().get("values") or "")[0]
    return ""
