"""A part's exercises as HTML. The task, the hints and the solution are all there without JavaScript.

A prediction is graded here, by running it, and a break-it by the state that its stage reaches. A fix-it carries its
file's text, to be graded in the browser.
"""

import posixpath
import re
from dataclasses import asdict
from pathlib import PurePosixPath

import markdown

from lesson_engine.dialects import PRODUCTS
from lesson_engine.explore.exercises import Break, Fix, Predict, arrange, load_exercise, rule_in_words
from lesson_engine.explore.grading import right_choice
from lesson_engine.report.highlight import highlighted
from lesson_engine.report.html import transcript_html
from lesson_engine.script import run_script
from lesson_engine.script.items import Statement
from lesson_engine.script.reader import read_script
from lesson_engine.site.blocks import AuthorError, Block
from lesson_engine.site.library import Context, address_of, exercise_key
from lesson_engine.site.markup import data_script, inline
from lesson_engine.site.stages import stage_html

_KINDS = {Predict: ("predict", "Predict"), Break: ("break", "Break it"), Fix: ("fix", "Fix it")}


def exercise_block(block: Block, context: Context) -> str:
    key = exercise_key(block)
    places = [source.page for source in context.library.sources.values() for each in source.exercises if each == key]
    if len(places) > 1:
        raise AuthorError(f"the exercise {key} is placed in {' and '.join(places)}")
    try:
        return _exercise(_text(key, context), key, context)
    except ValueError as error:
        raise AuthorError(f"exercise {key}: {error}") from None


def exercises_block(block: Block, context: Context) -> str:
    """Links to the exercises of the part's lessons."""
    part = context.library.course.part_of(context.page)
    if part is None:
        raise AuthorError("only a part has a list of exercises")
    folder = PurePosixPath(context.page).parent
    pages = {key: source.page for source in part.sources for key in source.exercises}
    files = (context.library.docs / folder).glob("exercises/*.toml")
    if unplaced := sorted(path.stem for path in files if f"{folder}/{path.stem}" not in pages):
        raise AuthorError(f"no lesson has the exercises {', '.join(unplaced)}")
    links = []
    for key, page in pages.items():
        exercise = load_exercise(_text(key, context))
        links.append(
            f'<li><a class="stop" href="{context.link(address_of(page))}#{_anchor(key)}" data-exercises="{key}">'
            f"<span>{inline(exercise.title)}</span> <small>{_KINDS[type(exercise)][1]}</small></a></li>"
        )
    return f'<div class="exercise-list" data-search-exclude><ol class="route">{"".join(links)}</ol></div>'


def _anchor(key: str) -> str:
    return f"exercise-{key.rpartition('/')[2]}"


def _text(key: str, context: Context) -> str:
    part, _, name = key.rpartition("/")
    try:
        return (context.library.docs / part / f"exercises/{name}.toml").read_text(encoding="utf-8")
    except OSError:
        raise AuthorError(f"there is no {part}/exercises/{name}.toml") from None


def _exercise(text: str, key: str, context: Context) -> str:
    exercise = load_exercise(text)
    anchor = _anchor(key)
    kind, label = _KINDS[type(exercise)]
    data: dict[str, object] = {"key": key, "kind": kind, "dialect": exercise.dialect}
    match exercise:
        case Predict():
            right = data["right"] = right_choice(exercise)
            work = _stage(exercise.script, exercise, context) + _code("Script", exercise.script, "without-script")
            work += _choices(exercise, right, anchor, context)
            solution = f"<p><b>{inline(exercise.choices[right].text)}</b></p>"
            solution += _timeline(exercise.script, exercise, context)
        case Break():
            solved = arrange(exercise, exercise.solution)
            work = _stage(solved, exercise, context) + _code("Script", exercise.script, "without-script")
            solution = _timeline(solved, exercise, context)
        case Fix():
            data |= {"file": text, "start": exercise.script.strip() + "\n"}
            shown = exercise.as_shown()
            work = _code("Set-up", shown.setup) + _code("Other sessions, which you cannot change", shown.given)
            work += _code("Your steps", exercise.script, "exercise-yours") + _rules(shown)
            solution = _code("One solution", exercise.solution)
    database = f'<span class="example-badge">{PRODUCTS["mysql"]}</span>' if exercise.dialect == "mysql" else ""
    hints = "".join(
        f'<details class="diagram-more"><summary>{"Another hint" if place else "A hint"}</summary>'
        f"{_prose(hint, context)}</details>"
        for place, hint in enumerate(exercise.hints)
    )
    return (
        f'<lesson-exercise class="exercise {kind}">{data_script(data)}<header class="exercise-head">'
        f'<span class="exercise-kind">{label}</span> <h2 id="{anchor}">{inline(exercise.title)}</h2> '
        f"{database}</header>"
        f'<div class="exercise-task">{_prose(exercise.task, context)}</div>'
        f'<lesson-work class="exercise-work" data-search-exclude>{work}</lesson-work>{hints}'
        f'<details class="diagram-more exercise-solution"><summary>Solution</summary>'
        f'<div class="exercise-why">{_prose(exercise.explanation, context)}</div>'
        f"<lesson-work data-search-exclude>{solution}</lesson-work></details>"
        "</lesson-exercise>"
    )


def _prose(text: str, context: Context) -> str:
    """Markdown, with links written as they would be on the part's page."""

    def address(link: re.Match[str]) -> str:
        target = context.source_link(link["example"]) if link["example"] else link["file"]
        file, mark, anchor = target.partition("#")
        page = posixpath.normpath(posixpath.join(posixpath.dirname(context.page), file))
        return f'href="{context.link(address_of(page))}{mark}{anchor}"'

    html = markdown.markdown(text, extensions=["fenced_code"])
    return re.sub(r'href="(?:example:(?P<example>[^"]+)|(?P<file>[^":]+\.md(?:#[^"]*)?))"', address, html)


def _code(label: str, sql: str, classes: str = "") -> str:
    if not sql.strip():
        return ""
    return (
        f'<div class="exercise-code {classes}"><div class="exercise-label">{label}</div>'
        f'<div class="tl-sql">{highlighted(sql.strip())}</div></div>'
    )


def _rules(exercise: Fix) -> str:
    script = read_script(exercise.checks, exercise.dialect)
    checks = [item for item in script.items if isinstance(item, Statement)]
    words = "".join(f"<li>{inline(rule_in_words(script, check))}</li>" for check in checks)
    sql = highlighted("\n".join(f"{check.text};" for check in checks))
    return (
        f'<div class="exercise-code exercise-rules"><div class="exercise-label">The rules</div><ul>{words}</ul>'
        f'<details class="diagram-more"><summary>As SQL</summary><div class="tl-sql">{sql}</div></details></div>'
    )


def _timeline(script: str, exercise: Predict | Break, context: Context) -> str:
    return transcript_html(run_script(script, dialect=exercise.dialect), context.root)


def _stage(script: str, exercise: Predict | Break, context: Context) -> str:
    moral = _prose(exercise.explanation, context) if isinstance(exercise, Break) else ""
    return stage_html(script, exercise.dialect, asdict(exercise), moral, context)


def _choices(exercise: Predict, right: int, name: str, context: Context) -> str:
    labels = []
    for place, choice in enumerate(exercise.choices):
        if place != right and not choice.tempting:
            raise ValueError(f"the wrong choice {choice.text!r} does not say why it is `tempting`")
        labels.append(
            f'<label><input type="radio" name="{name}" value="{place}"><span>{inline(choice.text)}</span>'
            f"<template>{_prose(choice.tempting, context)}</template></label>"
        )
    legend = f"<legend>Your prediction for step {exercise.step}</legend>"
    return f'<fieldset class="exercise-choices">{legend}{"".join(labels)}</fieldset>'
