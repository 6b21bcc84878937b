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
    page.goto(f"{site_url}row-locks/#exercise-{name}", wait_until="commit")
    page.wait_for_url(f"**/row-locks/*/#exercise-{name}")
    box = page.locator(f"lesson-exercise:has(#exercise-{name})")
    return box, load_exercise((EXERCISES / f"{name}.toml").read_text(encoding="utf-8"))


def answer(box, choice):
    box.get_by_role("radio").nth(choice).press("Space")
    press(box, "Check my answer")
    return box.locator(".exercise-verdict")


def test_a_wrong_prediction_is_answered_and_comes_back_until_it_is_known(page, site_url, axe):
    box, exercise = opened(page, site_url, "second-check")
    right = right_choice(exercise)
    verdict = answer(box, 0)
    expect(verdict).to_contain_text(f"Not quite. What happens: {exercise.choices[right].text}")
    expect(verdict).to_contain_text(" ".join(exercise.choices[0].tempting.split()))
    expect(answer(box, right)).to_contain_text("Right.")
    assert axe(page) == []
    box.get_by_role("radio").nth(0).check()
    expect(verdict).to_be_empty()

    page.goto(f"{site_url}missed/")
    expect(box.locator(".st-line[data-asked]")).to_be_visible()
    expect(box.get_by_role("radio", checked=True)).to_have_count(0)
    expect(answer(box, right)).to_contain_text("Right.")
    page.reload()
    expect(page.locator("lesson-review")).to_contain_text("Nothing to review")


def test_progress_is_shown_exported_cleared_in_every_tab_and_imported(page, site_url):
    box, exercise = opened(page, site_url, "second-check")
    right = right_choice(exercise)
    answer(box, right)
    course = page.context.new_page()
    course.goto(f"{site_url}course/")
    progress = course.locator("lesson-progress")
    expect(progress).to_contain_text(re.compile(r"^1 of \d+ exercises solved"))
    expect(course.get_by_role("link", name="Continue")).to_have_attribute("href", re.compile("/row-locks/."))
    with course.expect_download() as download:
        press(progress, "Export progress")
    saved = {"row-locks/second-check": {"answer": str(right), "solved": True}}
    assert json.loads(download.value.path().read_text())["exercises"] == saved
    course.once("dialog", lambda dialog: dialog.accept())
    press(progress, "Clear progress")
    expect(box.get_by_role("radio", checked=True)).to_have_count(0)
    chooser = progress.locator("input[type=file]")
    chooser.set_input_files({"name": "x.json", "mimeType": "application/json", "buffer": b"[1"})
    expect(progress.get_by_role("status")).to_contain_text("not a file of exported progress")
    chooser.set_input_files(download.value.path())
    expect(progress).to_contain_text(re.compile("^1 of"))
    expect(box.get_by_role("radio").nth(right)).to_be_checked()


def test_progress_of_the_first_release_still_counts(page, site_url):
    exercises = {"row-locks/build-the-deadlock": {"answer": "B B A A B A A B", "solved": True}}
    page.add_init_script(f"localStorage.setItem({KEY!r}, {json.dumps({'version': 1, 'exercises': exercises})!r})")
    box, _ = opened(page, site_url, "build-the-deadlock")
    expect(box.get_by_role("group", name="Session A")).to_contain_text("deadlock detected")
    expect(page.locator(".side [aria-current]")).to_contain_text("(done)")


@pytest.mark.parametrize(("stored", "is_kept"), [('{"version":2}', True), ("{damaged", False)])
def test_progress_of_a_later_version_is_left_alone(page, site_url, stored, is_kept):
    page.add_init_script(f"localStorage.setItem({KEY!r}, {stored!r})")
    box, exercise = opened(page, site_url, "second-check")
    box.get_by_role("radio").nth(right_choice(exercise)).check()
    press(box, "Check my answer")
    expect(box.get_by_text("Solved")).to_be_visible()
    assert (page.evaluate(f"localStorage.getItem({KEY!r})") == stored) == is_kept


def test_a_break_it_is_solved_by_playing_and_not_by_being_shown(page, site_url):
    box, _ = opened(page, site_url, "build-the-deadlock")

    def play(order):
        press(box, "Restart")
        for name in order:
            box.get_by_role("group", name=f"Session {name}").get_by_role("button").press("Enter")

    play("AAAABBBB")
    expect(box.locator(".st-moral")).to_contain_text("No deadlock in that order.")
    press(box, "Show me")
    expect(box.locator(".st-moral")).to_contain_text("There it is.")
    expect(box.get_by_text("Solved")).to_be_hidden()
    play("BBAABA")
    expect(box.get_by_text("Solved")).to_be_visible()
    page.reload()
    expect(box.locator(".st-moral")).to_contain_text("You did it.")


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
    expect(box.get_by_role("textbox", name="Your steps")).to_be_in_viewport()
    lasting_page.keyboard.insert_text(" ")
    expect(box.locator(".exercise-verdict")).to_be_empty()
    lasting_page.reload()
    expect(box.locator(".exercise-yours")).to_contain_text(exercise.solution.strip())


def test_a_slider_runs_the_simulation_again(page, site_url):
    page.goto(f"{site_url}contention/")
    page.get_by_role("slider", name="Workers").press("ArrowLeft")
    expected = simulate("for-update", Settings(workers=5)).throughput
    figure = page.locator("[data-measure=throughput] [data-strategy=for-update] .lab-figure")
    expect(figure).to_have_text(f"{expected.value:,.0f} {expected.low:,.0f} to {expected.high:,.0f}")
    expect(page.locator(".lab-status")).to_contain_text("queues aside: Conditional UPDATE.")
