"""What a lesson's exercises ask of the engine in the browser. JSON goes in and comes out."""

from collections.abc import Callable

from lesson_engine.explore.exercises import load_exercise
from lesson_engine.explore.grading import grade
from lesson_engine.report.html import transcript_html
from lesson_engine.script import run_script


def grade_answer(exercise: str, answer: str, root: str) -> dict[str, object]:
    """`exercise` is the text of its file. The schedule that decided the grade comes back as a timeline."""
    loaded = load_exercise(exercise)
    verdict = grade(loaded, answer)
    html = transcript_html(run_script(verdict.script, dialect=loaded.dialect), root) if verdict.script else ""
    return {"passed": verdict.passed, "message": verdict.message, "script": verdict.script, "html": html}


CALLS: dict[str, Callable[..., object]] = {"grade": grade_answer}
