"""The three kinds of exercise and the contention lab, on the engine in the browser."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lesson_engine.explore.contention.figures import simulate
from lesson_engine.explore.contention.simulation import Settings
from lesson_engine.explore.exercises import load_exercise
from lesson_engine.explore.grading import right_choice

EXERCISES = Path(__file__).parents[2] / "docs/row-locks/exercises"
KEY = "lesson-engine.progress"


def press(box, name):
    box.get_by_role("button", name=name).first.press("Enter")


def opened(page, site_url, name):
    page.goto(f"{site_url}row-locks/#exercise-{name}")
    box = page.locator(f"lesson-exercise:has(#exercise-{name})")
    return box, load_exercise((EXERCISES / f"{name}.toml").read_text(encoding="utf-8"))


def test_a_prediction_is_graded_kept_exported_and_cleared(page, site_url):
    box, exercise = opened(page, site_url, "second-check")
    right = right_choice(exercise)
    for choice, verdict in ((right - 1, "Not yet."), (right, "Right.")):
        box.get_by_role("radio").nth(choice).press("Space")
        press(box, "Check my answer")
        expect(box.locator(".exercise-verdict")).to_contain_text(verdict)
    expect(box.locator(".tl")).to_be_visible()
    page.reload()
    progress = page.locator("lesson-progress").first
    expect(progress).to_contain_text(re.compile(r"^1 of \d+ solved"))
    with page.expect_download() as download:
        press(progress, "Export progress")
    saved = {"row-locks/second-check": {"answer": str(right), "solved": True}}
    assert json.loads(download.value.path().read_text()) == {"version": 1, "exercises": saved}
    page.once("dialog", lambda dialog: dialog.accept())
    press(progress, "Clear progress")
    expect(progress).to_contain_text(re.compile("^0 of"))
    expect(box.get_by_role("radio", checked=True)).to_have_count(0)


@pytest.mark.parametrize(("stored", "is_kept"), [('{"version":2}', True), ("{damaged", False)])
def test_progress_of_a_later_version_is_left_alone(page, site_url, stored, is_kept):
    page.add_init_script(f"localStorage.setItem({KEY!r}, {stored!r})")
    box, exercise = opened(page, site_url, "second-check")
    box.get_by_role("radio").nth(right_choice(exercise)).check()
    press(box, "Check my answer")
    expect(box.get_by_text("Solved")).to_be_visible()
    assert (page.evaluate(f"localStorage.getItem({KEY!r})") == stored) == is_kept


def test_steps_are_ordered_by_keyboard_until_the_rule_breaks(lasting_page, site_url):
    box, exercise = opened(lasting_page, site_url, "build-the-deadlock")
    press(box, "Check my answer")
    expect(box.locator(".exercise-verdict")).to_contain_text("Not yet.")
    steps = box.locator(".exercise-step")
    for place, session in enumerate(exercise.solution.split()):
        now = steps.evaluate_all("(all) => all.map((step) => step.dataset.session)").index(session, place)
        steps.nth(now).get_by_role("button", name="Move earlier").focus()
        for _ in range(now - place):
            lasting_page.keyboard.press("Enter")
    press(box, "Check my answer")
    expect(box.locator(".exercise-verdict")).to_contain_text("Right.")
    expect(box.locator(".exercise-evidence")).to_contain_text("deadlock detected")


def test_a_fix_fails_with_its_schedule_and_then_passes(lasting_page, site_url, axe):
    box, exercise = opened(lasting_page, site_url, "stop-the-overdraft")
    press(box, "Check my answer")
    expect(box.locator(".exercise-verdict")).to_contain_text("Not yet.")
    expect(box.locator(".exercise-evidence")).to_contain_text("Check failed")
    press(box, "Edit")
    box.get_by_role("textbox", name="Your steps").press("ControlOrMeta+a")
    lasting_page.keyboard.insert_text(exercise.solution)
    lasting_page.keyboard.press("ControlOrMeta+Enter")
    expect(box.locator(".exercise-verdict")).to_contain_text("Right.")
    assert axe(lasting_page) == []
    lasting_page.reload()
    expect(box.locator(".exercise-yours")).to_contain_text(exercise.solution.strip())


def test_a_slider_runs_the_simulation_again(page, site_url):
    page.goto(f"{site_url}contention/")
    page.get_by_role("slider", name="Workers").press("ArrowLeft")
    expected = simulate("for-update", Settings(workers=5)).throughput
    figure = page.locator("[data-measure=throughput] [data-strategy=for-update] .lab-figure")
    expect(figure).to_have_text(f"{expected.value:,.0f} {expected.low:,.0f} to {expected.high:,.0f}")
    expect(page.locator(".lab-status")).to_contain_text("queues aside: Conditional UPDATE.")
