"""What must hold on every page of the site."""

import os
import re
from html import unescape
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest

from lesson_engine.site.course.words import LIMIT
from lesson_engine.site.library import address_of

DOCS = Path(__file__).parents[2] / "docs"
PAGES = sorted(address_of(path.relative_to(DOCS).as_posix()) for path in DOCS.rglob("[!_]*.md"))
OUTER = [address for address in PAGES if address.count("/") <= 1]
AUDITED = PAGES if os.environ.get("EVERY_PAGE") else sorted({*OUTER, *PAGES[::10]})
"""Axe takes seconds for a page, and the inner pages are made of the same few components."""
PHONE = {"width": 360, "height": 740}
WORDS_SHOWN = r"""[...document.querySelectorAll("lesson-page, .part-panel:not([hidden])")].map(
    (page) => page.innerText.split(/\s+/).filter((word) => /\w/.test(word)).length)"""
OVERFLOWING_LABELS = """[...document.querySelectorAll("lesson-map .node text")].filter(
    (text) => text.getBBox().width > text.parentElement.querySelector("rect").getBBox().width
).map((text) => text.textContent)"""


def test_no_link_is_dead_and_no_id_is_used_twice(site_dir):
    pages = {f"/course/{address}": (site_dir / address / "index.html").read_text(encoding="utf-8") for address in PAGES}
    ids = {address: re.findall(r'<[^<>]* id="([^"]*)"', html) for address, html in pages.items()}
    faults = [(address, name) for address, names in ids.items() for name in set(names) if names.count(name) > 1]
    for address, html in pages.items():
        for link in set(re.findall(r'<[^<>]* (?:href|src)="([^"]*)"', html)):
            target = urlsplit(urljoin(address, unescape(link)))
            if target.scheme or (target.path in pages and target.fragment in ("", *ids[target.path])):
                continue
            if not (target.path.startswith("/course/") and (site_dir / target.path.removeprefix("/course/")).is_file()):
                faults.append((address, link))
    assert faults == []


def show_every_tab(page):
    """All but the sandbox, which has tests of its own."""
    page.locator(".part-panel:not(#panel-sandbox)").evaluate_all("(all) => all.map((each) => (each.hidden = false))")


@pytest.mark.parametrize("address", AUDITED)
def test_the_page_passes_axe_and_fits_a_phone(lasting_page, site_url, axe, address):
    lasting_page.set_viewport_size({"width": 1280, "height": 800})
    lasting_page.goto(site_url + address)
    show_every_tab(lasting_page)
    violations = axe(lasting_page)
    assert max(lasting_page.evaluate(WORDS_SHOWN), default=0) <= LIMIT
    lasting_page.set_viewport_size(PHONE)
    assert lasting_page.evaluate(OVERFLOWING_LABELS) == []
    assert (violations, lasting_page.evaluate("document.documentElement.scrollWidth")) == ([], PHONE["width"])


@pytest.mark.parametrize("address", ["", "course/", "isolation-levels/", "contention/"])
def test_a_phone_in_the_dark_passes_axe(new_page, site_url, axe, address):
    page = new_page(color_scheme="dark", reduced_motion="reduce", viewport=PHONE)
    page.goto(site_url + address)
    show_every_tab(page)
    assert axe(page) == []
