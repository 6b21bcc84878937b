"""Old addresses land on their content, and the reader's place and focus stay in view."""

import re
from pathlib import Path
from urllib.parse import urljoin

from playwright.sync_api import expect

from lesson_engine.site.course.addresses import released
from lesson_engine.site.markup import ids_in

DOCS = Path(__file__).parents[2] / "docs"
TOP = "document.querySelector('.md-content').getBoundingClientRect().top"


def place(page):
    return page.evaluate(f"document.fonts.ready.then(() => {TOP})")


def expect_place(page, top):
    page.wait_for_function(f"(top) => Math.abs({TOP} - top) < 3", arg=top)


def test_every_released_address_lands(site_dir):
    def html(address):
        return (site_dir / address / "index.html").read_text(encoding="utf-8")

    def lands(address):
        page, _, anchor = address.partition("#")
        if forward := re.search(f'<p class="moved" id="{anchor}"><a href="([^"]*)"', html(page)):
            return lands(urljoin(f"/{page}", forward[1])[1:])
        return not anchor or anchor in ids_in(html(page))

    assert len(released(DOCS)) > 700
    assert [address for address in released(DOCS) if not lands(address)] == []


def test_an_old_address_forwards_and_leaves_no_step_in_the_history(page, site_url):
    page.goto(f"{site_url}glossary/")
    page.goto(f"{site_url}row-locks/#example-first-waiter-is-victim")
    expect(page.locator("#example-first-waiter-is-victim .tl-row").first).to_be_in_viewport()
    assert "/row-locks/deadlocks/" in page.url
    page.go_back()
    expect(page).to_have_url(f"{site_url}glossary/")


def test_back_and_reload_return_to_the_place_and_its_open_folds(page, site_url):
    page.goto(f"{site_url}row-locks/deadlocks/#who-gives-way")
    page.locator("summary", has_text="Which session is the victim").click()
    page.locator("#example-first-waiter-is-victim summary").first.click()
    link = page.locator(".up-next")
    link.scroll_into_view_if_needed()
    top = place(page)
    link.click()
    page.wait_for_url("**/lock-order/")
    page.go_back()
    expect_place(page, top)
    page.reload()
    expect_place(page, top)
    expect(page.locator("#example-first-waiter-is-victim .tl")).to_be_visible()


def test_a_tab_keeps_its_place(page, site_url):
    page.goto(f"{site_url}row-locks/#check-then-act")
    page.locator(".lesson-list").evaluate("(list) => list.scrollIntoView()")
    top = place(page)
    for way_back in (page.go_back, lambda: page.get_by_role("tab", name="Gist").dispatch_event("click")):
        page.get_by_role("tab", name="Q&A").dispatch_event("click")
        expect(page.get_by_role("tabpanel")).to_have_accessible_name("Q&A")
        way_back()
        expect_place(page, top)


def test_shift_tab_keeps_the_focus_below_the_bars(page, site_url):
    page.goto(f"{site_url}row-locks/")
    page.locator(".up-next").focus()
    for _ in range(30):
        page.keyboard.press("Shift+Tab")
        page.wait_for_function("(bars) => document.activeElement.getBoundingClientRect().top >= bars", arg=48 + 46)
