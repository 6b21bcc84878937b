"""A diagnosis as one document: Markdown for a postmortem, which also reads well in a terminal, and JSON."""

import re
from collections.abc import Iterator
from dataclasses import asdict

from lesson_engine.diagnose.telling.result import Diagnosis, Fix, Guess
from lesson_engine.dialects import DIALECTS

_MARKUP = re.compile(r"[<\[\]*]")


def as_json(diagnosis: Diagnosis) -> dict[str, object]:
    return {
        "refused": None,
        "dialect": diagnosis.dialect,
        "cause": diagnosis.cause,
        "script": diagnosis.script or None,
        "inferred": diagnosis.inferred,
        "fixes": [{"title": fix.title, "script": fix.script, "grain": fix.grain} for fix in diagnosis.fixes],
        "guesses": [asdict(guess) for guess in diagnosis.guesses],
        "deadlocks": [asdict(choice) for choice in diagnosis.choices],
    }


def markdown(diagnosis: Diagnosis, site: str = "") -> str:
    """`site` is the course's address, for the link to the lesson."""
    return "\n\n".join(_blocks(diagnosis, site)) + "\n"


def _blocks(found: Diagnosis, site: str) -> Iterator[str]:
    choice = found.choices[found.picked]
    yield f"# Deadlock on {DIALECTS[found.dialect].product}{f' at {choice.time}' * bool(choice.time)}"
    yield "## What the report says"
    yield found.headline + f" The text has {choice.count:,} like it." * (choice.count > 1)
    for member in found.members:
        yield _prose(
            " ".join(
                [
                    member.waits.replace(
                        member.name, f"{member.name} ({member.called})" if member.called else member.name, 1
                    ),
                    *member.holds,
                ]
            )
        )
        yield from [_fenced(member.statement, "sql")] * bool(member.statement)
    yield (
        f"Lesson: [{found.lesson_title}]({site}{found.lesson_path})"
        if site
        else f"Lesson: {found.lesson_title} ({found.lesson_path})"
    )
    if found.findings:
        yield "## What the log shows"
        yield _listed(found.findings)
    if found.guesses:
        yield "## Guesses"
        yield "No input shows these. Each gives the report's own locks, so check which one your code does."
        yield from (block for guess in found.guesses for block in _guess(guess))
    if found.script:
        yield "## Reproduction"
        yield _fenced(found.script, "sql")
    yield from [_listed(found.caveats)] * bool(found.caveats)
    yield "## Fixes"
    if found.fixes and found.guesses:
        yield "These are proved for the script, and so they rest on its guesses."
    yield from (block for fix in found.fixes for block in _fix(fix))
    yield found.retry or "The search for fixes was stopped."
    if found.missing:
        yield "## What to fetch"
    for advice in found.missing:
        yield from (advice.text, _fenced(advice.code, ""))


def _guess(guess: Guess) -> Iterator[str]:
    yield _prose(guess.claim)
    for number, lead in enumerate(guess.leads):
        yield f"{'Or look' if number else 'Look'} for {lead.look_for}."
        yield from [_fenced(lead.sql, "sql")] * bool(lead.sql)


def _fix(fix: Fix) -> Iterator[str]:
    yield f"### {_prose(fix.title)}"
    yield fix.why
    lines = (
        f"{one.sign} {one.session}{one.session and ': '}{one.sql};".replace("\n", f"\n{one.sign}   ")
        for one in fix.diff
    )
    yield _fenced("\n".join(lines), "diff")
    yield fix.proof


def _listed(sentences: tuple[str, ...]) -> str:
    return "\n".join(f"- {_prose(sentence)}" for sentence in sentences)


def _prose(sentence: str) -> str:
    """A name from the report stays text outside code too."""
    parts = " ".join(sentence.split()).split("`")
    return "`".join(part if at % 2 else _MARKUP.sub(r"\\\g<0>", part) for at, part in enumerate(parts))


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip(chr(10))}\n{fence}"
