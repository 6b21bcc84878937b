"""The stage as a reader plays it."""

import json
import re

import pytest
from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}


def step(stage, *names):
    for name in names:
        stage.get_by_role("group", name=f"Session {name}", exact=True).get_by_role("button").press("Enter")


@pytest.mark.parametrize(
    ("lesson", "drawn"),
    [
        ("mvcc/versions/", ".st-chain li + li"),
        ("isolation-levels/", ".st-draft"),
        ("ssi/pivot/", ".st-arrow"),
        ("row-locks/deadlocks/", ".st-arrows.is-closed"),
        ("phantoms/gap-locks/", ".st-span.is-gap"),
        ("vacuum/horizon/", ".st-zone.is-kept li"),
    ],
)
def test_each_part_draws_its_idea_on_a_phone_with_no_engine(new_page, site_url, axe, lesson, drawn):
    page, requested = new_page(viewport=PHONE, color_scheme="dark", reduced_motion="reduce"), []
    page.context.on("request", lambda request: requested.append(request.url))
    page.goto(site_url + lesson)
    stage = page.locator(".staged lesson-stage").first
    opening = json.loads(stage.locator("script").text_content())["opening"]
    stage.evaluate("(stage) => stage.player.director.load()")
    violations = None
    for name in opening["written"][len(opening["scenes"]) - 1 :]:
        step(stage, name)
        if violations is None and stage.locator(drawn).count():
            violations = axe(page)
    assert violations == []
    expect(stage.locator(".st-moral:not(.is-missed)")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert not [url for url in requested if re.search(r"worker-|\.wasm$", url)]


@pytest.mark.parametrize("viewport", [{"width": 1366, "height": 768}, PHONE])
def test_taking_turns_on_the_first_screen_gives_a_deadlock(new_page, site_url, viewport):
    page = new_page(viewport=viewport)
    page.goto(site_url)
    for name in "ABAB":
        button = page.get_by_role("button", name=f"Step {name}")
        expect(button).to_be_in_viewport()
        button.click()
    expect(page.locator(".st-news")).to_contain_text("deadlock detected")
    expect(page.locator(".st-news")).to_be_in_viewport()


def test_a_waiting_session_cannot_move_and_moves_can_be_taken_back(page, site_url):
    page.clock.install()
    page.goto(site_url)
    stage = page.locator("lesson-stage")
    step(stage, *"ABAA")
    expect(stage.get_by_role("button", name="A must wait")).to_be_disabled()
    expect(stage.get_by_role("button", name="A must wait")).to_be_focused()
    expect(stage.get_by_role("status")).to_have_text("A has to wait: B has locked accounts row owner=Ben.")
    stage.get_by_role("button", name="Undo").click()
    expect(stage.locator(".st-draft")).to_have_count(2)
    expect(stage.get_by_role("button", name="Step A")).to_be_enabled()
    stage.get_by_role("button", name="Restart").click()
    expect(stage.locator(".st-draft")).to_have_count(0)
    stage.get_by_role("button", name="Show me").click()
    for drafts in (1, 2):
        expect(stage.locator(".st-draft")).to_have_count(drafts)
        page.clock.fast_forward(5000)
    expect(stage.locator(".st-moral")).to_contain_text("There it is.")


def test_edited_sql_plays_on_the_same_stage_and_the_editor_closes(page, site_url, axe):
    page.goto(f"{site_url}row-locks/#example-overdraft")
    figure = page.locator("#example-overdraft")
    expect(figure.locator("lesson-stage .st")).not_to_contain_text("\\gset")
    figure.get_by_role("button", name="Edit and run").click()
    editor = figure.get_by_role("textbox", name="Script")
    expect(editor).to_contain_text("\\gset")
    editor.press("ControlOrMeta+a")
    page.keyboard.insert_text("CREATE TABLE t (n int); INSERT INTO t VALUES (6);\nA: BEGIN; UPDATE t SET n = n * 7;")
    page.keyboard.press("ControlOrMeta+Enter")
    live = figure.locator(".st-host")
    expect(live).to_contain_text("n * 7")
    step(live, "A", "A")
    expect(live.locator(".st-draft")).to_contain_text("42")
    live.get_by_role("combobox", name="Picture").select_option("Versions")
    expect(live.locator(".st-version")).to_have_count(2)
    assert axe(page) == []
    figure.get_by_role("button", name="Close the editor").click()
    expect(editor).to_be_hidden()
    expect(figure.locator("lesson-stage")).to_be_visible()


def test_the_sandbox_has_the_stage_as_a_view(sandbox):
    sandbox.write("A: SELECT '<b>bold</b>' AS text, 1 < 2 AS less;\nB: SELECT 2;")
    sandbox.press("Stage")
    step(sandbox.transcript, "A")
    expect(sandbox.transcript.locator(".st-news")).to_have_text("A reads text = <b>bold</b>, less = true.")


def test_without_javascript_the_transcript_is_there(new_page, site_url):
    page = new_page(java_script_enabled=False)
    page.goto(site_url)
    expect(page.locator(".tl-error")).to_be_visible()
    expect(page.locator("lesson-stage")).to_be_hidden()


def test_a_moral_waits_for_an_order_that_shows_it(page, site_url):
    page.goto(site_url + "row-locks/shared-locks/")
    stage = page.locator(".staged lesson-stage").first
    step(stage, *"CAAABBB")
    expect(stage.locator(".st-moral")).to_contain_text("another way")
    stage.get_by_role("button", name="Restart").click()
    step(stage, *"BBAACBA")
    expect(stage.locator(".st-moral")).to_contain_text("A writer waits")
    expect(stage.locator(".st-moral")).not_to_contain_text("You did it")


def test_a_prediction_hides_the_locks_that_would_answer_it(page, site_url):
    page.goto(site_url + "row-locks/indexes/")
    box = page.locator("lesson-exercise")
    expect(box.locator(".st-news")).to_contain_text("hidden until you answer")
    expect(box.locator(".st-lock")).to_have_count(0)
    box.get_by_label("Only job 3").check()
    box.get_by_role("button", name="Check my answer").click()
    expect(box.locator(".st-lock").first).to_be_visible()


def test_the_sidebar_shows_a_late_lesson(page, site_url):
    page.goto(site_url + "row-locks/dialects/")
    expect(page.locator(".side [data-lesson][aria-current]")).to_be_in_viewport()


def test_a_table_lock_keeps_its_name_when_its_holder_writes(page, site_url):
    page.goto(site_url + "row-locks/four-answers/")
    stage = page.locator(".staged lesson-stage").first
    step(stage, *"AABA")
    expect(stage.locator(".st-caption .st-lock small")).to_have_text(["EXCLUSIVE", "ROW EXCLUSIVE"])
