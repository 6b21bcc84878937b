"""Drafts and share links. The frozen samples are in readers' browsers and messages: they must open for ever."""

import base64
import json
import zlib

import pytest
from playwright.sync_api import expect

FROZEN_LINK = (
    "#v1.eJyrVipOLsosKFGyUnK0Ugh29XF1DlFQTyvKr0rNUzi8Ut1aSUcpJTMxJzUZpKQgv7gkvSi1GCiYk5iXXpqYngoULS7MUaoFAG-pGDE"
)
FROZEN_DRAFT = (
    "lessons.draft.123",
    '{"version":1,"script":"SELECT \'kept\';","dialect":"mysql","language":"sql","title":"Mine","saved":1767258000000,'
    '"original":{"script":"SELECT \'first\';","dialect":"postgres","language":"sql"}}',
)


def link(**source):
    return "#v1." + base64.urlsafe_b64encode(zlib.compress(json.dumps(source).encode())).decode().rstrip("=")


@pytest.fixture
def page(new_page):
    """Keeping text needs no Python, so the engine's worker is left waiting for its code."""
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.context.route("**/worker-*.js", lambda route: route.fulfill(content_type="text/javascript", body=""))
    return page


def test_a_draft_survives_a_reload_a_preset_and_reset(page, open_sandbox):
    sandbox = open_sandbox(page)
    sandbox.write("SELECT 'mine';")
    page.reload()
    expect(sandbox.editor).to_have_text("SELECT 'mine';")
    for leave in (lambda: sandbox.picker.select_option("1"), sandbox.button("Reset").click):
        leave()
        expect(sandbox.editor).to_contain_text("CREATE TABLE")
        sandbox.picker.select_option(index=0)
        expect(sandbox.editor).to_have_text("SELECT 'mine';")


def test_two_tabs_never_write_over_each_other(page, open_sandbox):
    first = open_sandbox(page)
    first.write("SELECT 'both';")
    second = open_sandbox(page.context.new_page())
    expect(second.editor).to_have_text("SELECT 'both';")
    second.write("SELECT 'second';")
    first.write("SELECT 'first';")
    for sandbox, text in ((first, "SELECT 'first';"), (second, "SELECT 'second';")):
        sandbox.page.reload()
        expect(sandbox.editor).to_have_text(text)
    first.write("SELECT 'second'; ")
    expect(first.picker.locator("optgroup").first.locator("option")).to_contain_text(["(copy)", "'second';"])


def test_a_reload_and_back_show_what_was_open_and_no_other_draft(page, open_sandbox):
    sandbox = open_sandbox(page)
    sandbox.write("SELECT 'unrelated';")
    sandbox.menu("New SQL script")
    page.reload()
    expect(sandbox.picker.locator(":checked")).to_have_text("New script")
    sandbox.picker.select_option(label="A lost update, hiding in another order")
    sandbox.button("MySQL").click()
    page.reload()
    expect(sandbox.button("MySQL")).to_have_attribute("aria-pressed", "true")
    open_sandbox(page, FROZEN_LINK)
    expect(sandbox.editor).to_have_text("A: SELECT 'frozen é';")
    page.go_back()
    expect(sandbox.editor).to_contain_text("A lost update")
    expect(sandbox.button("MySQL")).to_have_attribute("aria-pressed", "true")


def test_a_shared_link_opens_its_script_and_spares_the_draft(page, open_sandbox, site_url):
    sandbox = open_sandbox(page)
    sandbox.write("SELECT 'é 🔒 <b>';")
    sandbox.button("MySQL").click()
    sandbox.button("Share").click()
    expect(page.get_by_text("Link copied")).to_be_visible()
    shared = page.evaluate("navigator.clipboard.readText()")
    assert shared.startswith(f"{site_url}sandbox/#v1.")
    sandbox.write("SELECT 'later';")
    sandbox.button("PostgreSQL").click()

    page.goto(shared)
    expect(sandbox.editor).to_have_text("SELECT 'é 🔒 <b>';")
    expect(sandbox.button("MySQL")).to_have_attribute("aria-pressed", "true")
    sandbox.write("SELECT 'changed';")
    expect(page).to_have_url(f"{site_url}sandbox/")
    page.reload()
    expect(sandbox.editor).to_have_text("SELECT 'changed';")
    sandbox.picker.select_option(index=1)
    expect(sandbox.editor).to_have_text("SELECT 'later';")


def test_the_first_forms_of_links_and_drafts_still_open(page, open_sandbox):
    sandbox = open_sandbox(page, FROZEN_LINK)
    expect(sandbox.editor).to_have_text("A: SELECT 'frozen é';")
    page.evaluate("([key, value]) => localStorage.setItem(key, value)", FROZEN_DRAFT)
    page.evaluate("localStorage.setItem('lessons.draft.damaged', '{')")
    sandbox = open_sandbox(page.context.new_page())
    expect(sandbox.editor).to_have_text("SELECT 'kept';")
    sandbox.button("Reset").click()
    expect(sandbox.editor).to_have_text("SELECT 'first';")


def test_a_bad_link_says_so_and_changes_nothing(page, open_sandbox):
    open_sandbox(page).write("SELECT 'mine';")
    for fragment, complaint in (
        (FROZEN_LINK[:-9], "damaged"),
        ("#v1.!!!", "damaged"),
        (link(script=1, dialect="postgres", language="sql"), "damaged"),
        (link(script=" " * 7_000_000, dialect="postgres", language="sql"), "damaged"),
        (FROZEN_LINK.replace("#v1.", "#v3."), "format that this page does not know"),
    ):
        sandbox = open_sandbox(page, fragment)
        expect(page.locator(".sb-notice")).to_contain_text(complaint)
        expect(sandbox.editor).to_have_text("SELECT 'mine';")
        sandbox.button("Dismiss").click()


def test_a_link_never_runs_python_unasked(page, open_sandbox):
    sandbox = open_sandbox(page, link(script="print(6 * 7)", dialect="postgres", language="python"))
    expect(sandbox.editor).to_have_text("print(6 * 7)")
    expect(sandbox.transcript).to_contain_text("when you press Run")
    expect(sandbox.button("Stop")).to_be_disabled()


def test_full_storage_is_reported_and_the_text_stays(page, open_sandbox):
    sandbox = open_sandbox(page)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') } }")
    sandbox.write("SELECT 'mine';")
    expect(page.get_by_text("not keeping your draft")).to_be_visible()
    expect(sandbox.editor).to_have_text("SELECT 'mine';")
