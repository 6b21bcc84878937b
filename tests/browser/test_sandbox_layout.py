"""What a reader came to see is on the screen, also with a script of real size, and on a phone."""

import pytest
from playwright.sync_api import expect

TABLE = "subscription_invoices"
LONG = (
    f"-- Two billing runs each take an invoice, and then ask for the other's\n"
    f"CREATE TABLE plans (id int PRIMARY KEY); CREATE TABLE {TABLE} (id int PRIMARY KEY, total int);\n"
    f"INSERT INTO {TABLE} VALUES (1, 100), (2, 100);\n"
    + f"B: SELECT * FROM {TABLE};\n" * 15
    + f"""B: BEGIN; UPDATE {TABLE} SET total = 1 WHERE id = 2;
A: BEGIN; UPDATE {TABLE} SET total = 2 WHERE id = 1;
A: UPDATE {TABLE} SET total = 3 WHERE id = 2;
B: UPDATE {TABLE} SET total = 4 WHERE id = 1;
B: ROLLBACK; BEGIN; SELECT * FROM {TABLE}; A: COMMIT; B: SELECT * FROM {TABLE};"""
)


@pytest.fixture
def phone(sandbox):
    sandbox.page.set_viewport_size({"width": 360, "height": 740})
    return sandbox


def overflows(locator):
    return locator.evaluate("(pane) => pane.scrollWidth > pane.clientWidth")


def test_one_click_leads_to_the_deadlock_and_a_panel_does_not_hide_it(sandbox, axe):
    page = sandbox.page
    sandbox.run(LONG)
    error = sandbox.transcript.get_by_text("deadlock detected")
    expect(error).not_to_be_in_viewport()
    jumps = page.get_by_role("group", name="Go to").get_by_role("button")
    expect(jumps).to_have_text(["Step 20 A waits", "Step 21 B: deadlock", "Shrink"])
    sandbox.press("Step 21 B: deadlock")
    expect(error).to_be_in_viewport()
    assert axe(page) == []

    page.locator(".cm-scroller").evaluate("(pane) => { pane.scrollTop = 0; }")
    sandbox.press("Row versions")
    expect(page.locator(".sb-current-line")).to_be_in_viewport()
    expect(page.get_by_role("region", name="Row versions").locator("caption").first).to_have_text(TABLE)
    sandbox.press("Row versions")


def test_a_laptop_shows_every_shortcut_whole_and_the_graph_tells_long_names_apart(sandbox):
    sandbox.page.set_viewport_size({"width": 1280, "height": 720})
    sandbox.run(LONG.replace("A:", "checkout_service:").replace("B:", "checkout_worker:"))
    for jump in sandbox.page.get_by_role("group", name="Go to").get_by_role("button").all():
        expect(jump).to_be_in_viewport(ratio=1)
    sandbox.press("Step 21 checkout_worker: deadlock")
    sandbox.press("Wait graph")
    expect(sandbox.page.locator(".sb-graph circle + text")).to_have_text(["…_worker", "…service"])
    sandbox.press("Wait graph")


def test_a_session_has_one_colour_in_the_editor_and_the_timeline(sandbox):
    sandbox.run("B: SELECT 1;\nA: SELECT 2;")
    for name, colour in (("A", "s0"), ("B", "s1")):
        expect(sandbox.editor.locator(f".sb-label.{colour}")).to_have_text(f"{name}:")
        expect(sandbox.transcript.locator(f".tl-name.{colour}")).to_have_text(name)


def test_a_long_title_is_cut_between_words(sandbox):
    sandbox.write(LONG)
    expect(sandbox.picker).to_contain_text("Two billing runs each take an invoice, and then…")


def test_a_phone_shows_the_result_and_needs_no_sideways_scrolling(phone, axe):
    page = phone.page
    phone.run(LONG)
    expect(phone.button("Step forward")).to_be_in_viewport()

    phone.press("Step 20 A waits")
    phone.press("Locks")
    locks = page.get_by_role("region", name="Locks")
    expect(locks).to_contain_text("queued")
    expect(phone.transcript.locator(".is-current .tl-sql")).to_be_in_viewport()
    assert not overflows(locks)
    assert axe(page) == []
    phone.press("Row versions")
    seen_by = page.get_by_role("columnheader", name="Seen by").first.bounding_box()
    assert seen_by["x"] + seen_by["width"] <= 360
    phone.press("Row versions")

    phone.press("Isolation levels")
    expect(phone.transcript.locator(".is-first [data-column]:visible")).to_have_count(3)
    assert not overflows(page.get_by_role("group", name="Result"))
    assert axe(page) == []
