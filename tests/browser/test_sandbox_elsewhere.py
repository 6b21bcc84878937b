"""Scripts that come from other people's pages, and timelines that go to them."""

import html
import re

from playwright.sync_api import expect

PROMPTS = "T1> SELECT pg_advisory_lock(1);\n" * 6 + "T2> SELECT pg_advisory_lock(1), '<img src=x>';"


def test_pasted_prompts_are_converted_and_the_timeline_is_embedded(sandbox, new_page):
    page = sandbox.page
    sandbox.run(PROMPTS)
    sandbox.press("Convert it")
    expect(sandbox.transcript).to_contain_text("waits for T1")
    with page.expect_download() as download:
        sandbox.menu("Timeline as one page (HTML)")
    saved = download.value.path().read_text(encoding="utf-8")
    assert "waits for T1" in saved and "<script" not in saved and "<img" not in saved

    sandbox.menu("Embed")
    address = html.unescape(re.search(r'src="([^"]*)"', page.get_by_label("Link", exact=True).input_value())[1])
    page = new_page(viewport={"width": 700, "height": 500}, color_scheme="dark")
    page.goto(address)
    expect(page.locator(".tl-standing", has_text="waits for T1")).to_be_in_viewport()
    expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [700, 500]
    expect(page.get_by_role("link", name="Open in the sandbox")).to_have_attribute("href", re.compile("sandbox/#v1"))


def test_a_reload_keeps_an_unedited_file_and_its_database(sandbox):
    sandbox.open_file("mine.sql", b"A: SELECT @@autocommit AS mine;\n\n-- database: mysql\n")
    answer = sandbox.transcript.get_by_role("cell", name="1", exact=True)  # Only MySQL takes this statement.
    expect(answer).to_be_visible()
    sandbox.page.reload()
    expect(sandbox.transcript).to_contain_text("AS mine")
    expect(answer).to_be_visible()
