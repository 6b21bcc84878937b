"""The pages for somebody with a problem today: finding an error, and reviewing a migration."""

import re
from pathlib import Path

from playwright.sync_api import expect

SEARCHES = {
    'duplicate key value violates unique constraint "users_email_key"': "errors/duplicate-key/",
    "SQLSTATE[40P01]": "errors/deadlock-detected/",
    "ER_LOCK_DEADLOCK": "errors/mysql-deadlock-found/",
    "SerializationFailure": "errors/concurrent-update/",
    "select_for_update": "recipes/#debit",
    "MySQL error 1213": "errors/mysql-deadlock-found/",
    "[40001]: Serialization failure: 1213 Deadlock found when trying to get lock": "errors/mysql-deadlock-found/",
    "could not serialize access due to read": "errors/read-write-dependencies/",
}
TRACEBACK = """File "/app/shop/views.py", line 1213, in checkout
psycopg.errors.InFailedSqlTransaction: current transaction is aborted, commands ignored until end of transaction block
django.db.utils.IntegrityError: duplicate key value violates unique constraint "<img src=x>"
"""


def test_search_puts_an_errors_page_first(searching_page, site_url):
    page = searching_page
    page.goto(f"{site_url}myths/")
    box, results = page.locator(".md-search__input"), page.locator(".md-search-result__link")
    for query, address in SEARCHES.items():
        box.fill(query)
        box.press("End")
        expect(results.first).to_have_attribute("href", site_url + address)
    box.fill("serialization failure")
    box.press("End")
    for place, name in enumerate(("concurrent update", "read/write dependencies", "concurrent delete")):
        expect(results.nth(place)).to_contain_text(name)


def test_a_traceback_leads_to_its_first_error(page, site_url):
    page.goto(f"{site_url}errors/")
    box = page.locator("lesson-error-finder textarea")
    box.fill(TRACEBACK)
    expect(page.locator(".finder-page")).to_have_text([re.compile("duplicate key"), re.compile("is aborted")])
    box.fill("the printer is on fire")
    expect(page.locator(".finder-answer")).to_contain_text("None of the errors")


def test_every_page_that_the_finder_names_exists(site_dir):
    source = (Path(__file__).parents[2] / "sandbox/src/finder/pages.ts").read_text(encoding="utf-8")
    addresses = re.findall(r'address: "([^"#]*)#?([^"]*)"', source)
    assert addresses
    for path, anchor in addresses:
        assert not anchor or f'id="{anchor}"' in (site_dir / path / "index.html").read_text(encoding="utf-8")
        assert (site_dir / path / "index.html").exists()


def test_a_pasted_migration_is_reviewed_and_survives_a_reload(page, site_url):
    page.goto(f"{site_url}migrations/")
    result = page.locator(".review-result")
    expect(result).to_contain_text("It can deadlock with the application")
    page.get_by_label("Your migration").fill("ALTER TABLE customers ALTER email SET NOT NULL;")
    expect(result).to_be_empty()
    page.get_by_role("button", name="Review", exact=True).click()
    expect(result).to_contain_text("It scans customers")
    page.reload()
    expect(result.locator(".review-safer")).to_contain_text("VALIDATE CONSTRAINT")
