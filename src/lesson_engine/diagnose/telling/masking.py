"""Replaces a diagnosis's real values, so that it can be shared. The script is run again, and each fix proved again."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from uuid import UUID

from lesson_engine.diagnose.fixes.proof import search_for_deadlock
from lesson_engine.diagnose.plan import REMARKS, cycle_of
from lesson_engine.diagnose.schema.values import PLENTY, rank
from lesson_engine.diagnose.sql.tokens import Token, edited, split, tokens, verb
from lesson_engine.diagnose.telling.result import Diagnosis, Fix, Guess, Member
from lesson_engine.script.lexical import LEXICONS
from lesson_engine.script.runner import run_script
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal

_NUMBER = re.compile(r"\d{1,30}(\.\d{1,30})?")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}")
_HEX = re.compile(r"(\\x|0x)?((?:[0-9a-fA-F]{2}){4,})")
_ARRAY_ITEM = re.compile(r'(?<=[{,])(?:"((?:[^"\\]|\\.)*)"|([^{},"]+))(?=[,}])')
_KEPT = re.compile(
    r"\d\d?(\.0+)?|.{0,3}|\d{4}-\d\d-\d\d.*|\d\d:\d\d.*|\d+ [a-z]+|\w* \d{1,2}|true|false|0{8}-.*", re.DOTALL
)
"""Small numbers, codes, times and intervals say little, and the locks often depend on them. The rest were invented."""
_DEFINING = ("create", "alter", "set", "use")


def stand_ins(found: Diagnosis) -> dict[str, str]:
    """A stand-in for each real value. They sort as the real ones do, so that an index keeps its order."""
    statements = [
        sql for script in (found.script, *(fix.script for fix in found.fixes)) for sql in split(script, found.dialect)
    ]
    defining = [sql for sql in statements if verb(sql, found.dialect) in _DEFINING or sql.startswith("SELECT setval")]
    sentences = [text for member in found.members for text in (member.waits, *member.holds)]
    texts = [*(sql for sql in statements if sql not in defining), *(member.statement for member in found.members)]
    texts += [*(lead.sql for guess in found.guesses for lead in guess.leads), *" ".join(sentences).split("`")[1::2]]
    declared = {value for sql in defining for value in _values(sql, found.dialect) if not _NUMBER.fullmatch(value)}
    real = {value for text in texts for value in _values(text, found.dialect)} - declared - {str(PLENTY)}
    chosen: dict[str, str] = {}
    for value in sorted(
        (one for one in real if not _KEPT.fullmatch(one) or (one.isdigit() and len(one) == 3)),
        key=lambda one: rank(one.lower()),
    ):
        chosen[value] = _stand_in(value, len(chosen) + 1)
    return chosen


def _stand_in(value: str, number: int) -> str:
    if _NUMBER.fullmatch(value):
        return "1.00" if "." in value else str(100 + number)
    if _UUID.fullmatch(value):
        return str(UUID(int=0xAAAA << 112 | number)) if "-" in value else f"aaaa{number:028x}"
    if found := _HEX.fullmatch(value):
        return f"{found[1] or ''}{number:0{len(found[2])}x}"
    return "{}" if value.startswith("{") else "[]" if value.startswith("[") else f"v{number:03}"


def masked(found: Diagnosis, replacements: Mapping[str, str]) -> Diagnosis:
    """Raises `Refusal` if the script then no longer deadlocks. Comments in the reader's statements go too."""
    mask = _Mask(found.dialect, replacements)
    script = mask.script(found.script)
    if script and not cycle_of(run := run_script(script, found.dialect)):
        reason = f" {run.refused.message}" if run.refused else ""
        raise Refusal(f"With these replacements the script no longer deadlocks, so they were not applied.{reason}")
    fixes = [
        fix
        for fix in map(mask.fix, found.fixes)
        if search_for_deadlock(fix.script, found.dialect, "", fix.grain == "row")
    ]
    lost = ["A fix could not be proved with the replaced values, and is left out."] * (len(fixes) < len(found.fixes))
    return replace(
        found,
        choices=tuple(replace(choice, summary="") for choice in found.choices),
        members=tuple(map(mask.member, found.members)),
        findings=tuple(map(mask.prose, found.findings)),
        guesses=tuple(map(mask.guess, found.guesses)),
        caveats=(
            *map(mask.prose, found.caveats),
            "Real values are replaced, but for names, times and short codes.",
            *lost,
        ),
        script=script,
        steps=tuple(replace(step, sql=mask.sql(step.sql)) for step in found.steps),
        fixes=tuple(fixes),
    )


def _content(token: Token) -> str:
    inner = token.text.lstrip("eExX")[1:-1] if token.text[-1] in "'\"" else token.text
    return inner.replace("''", "'")


def _is_array(text: str) -> bool:
    return text.startswith("{") and not re.match(r'\{\s*"[^"]*"\s*:', text)


def _values(sql: str, dialect: Dialect) -> Iterator[str]:
    for token in tokens(sql, dialect):
        if token.kind in ("number", "string", "unclosed") and not token.text.startswith("$"):
            text = _content(token)
            yield from (quoted or bare for quoted, bare in _ARRAY_ITEM.findall(text)) if _is_array(text) else [text]


class _Mask:
    def __init__(self, dialect: Dialect, replacements: Mapping[str, str]) -> None:
        self.dialect, self.replacements = dialect, replacements
        self.in_prose = {
            **{
                real.replace("-", "").lower(): new.replace("-", "")
                for real, new in replacements.items()
                if _UUID.fullmatch(real)
            },
            **replacements,
        }

    def script(self, script: str) -> str:
        """The schema's own numbers, such as a column's length, are no values."""
        body = re.search(r"(?m)^(INSERT INTO|SELECT setval|\w+: )", script[(start := self._schema_end(script)) :])
        at = start + body.start() if body else len(script)
        return script[:at] + self.sql(script[at:])

    def _schema_end(self, script: str) -> int:
        defined = [sql for sql in split(script, self.dialect) if verb(sql, self.dialect) in ("create", "alter")]
        return script.rfind(defined[-1]) + len(defined[-1]) if defined else 0

    def sql(self, sql: str) -> str:
        found = tokens(sql, self.dialect, comments=True)
        return edited(sql, [(token.start, token.end, self._token(token)) for token in found])

    def _token(self, token: Token) -> str:
        if token.kind == "comment":
            return token.text if token.text.removeprefix("-- ") in REMARKS.values() else ""
        if token.kind not in ("number", "string", "unclosed"):
            return token.text
        text = _content(token)
        if _is_array(text):
            new = _ARRAY_ITEM.sub(lambda item: self.replacements.get(item[1] or item[2], item[0]), text)
        else:
            new = self.replacements.get(text, text)
        if new == text:
            return token.text
        is_bare = token.kind == "number" and (_NUMBER.fullmatch(new) or re.fullmatch("0x[0-9a-f]+", new))
        return new if is_bare else LEXICONS[self.dialect].quote_literal(new).strip()

    def prose(self, sentence: str) -> str:
        """A sentence may quote a statement that is cut short, or a key with no quotes around its values."""
        sentence = re.sub(r"/\*.*?(\*/|(?=`))", "", sentence)
        sentence = re.sub(r"'[^'`]*…(?=`)|\b\w+…(?=`)", "…", sentence)
        for real in sorted(self.in_prose, key=len, reverse=True):
            pattern = rf"(?i)(?:(?<=0x)|(?<=[^\w.])){re.escape(real)}(?![\w=]|\.\d)"
            sentence = re.sub(pattern, self.in_prose[real].replace("\\", "\\\\").replace("`", ""), sentence)
        return sentence

    def member(self, member: Member) -> Member:
        holds = tuple(map(self.prose, member.holds))
        return replace(
            member, statement=self.sql(member.statement).strip(), waits=self.prose(member.waits), holds=holds
        )

    def guess(self, guess: Guess) -> Guess:
        leads = tuple(replace(lead, sql=self.sql(lead.sql)) for lead in guess.leads)
        return replace(guess, claim=self.prose(guess.claim), leads=leads)

    def fix(self, fix: Fix) -> Fix:
        diff = tuple(replace(change, sql=self.sql(change.sql)) for change in fix.diff)
        return replace(fix, script=self.script(fix.script), diff=diff)
