"""The sandbox's main paths in Firefox. Playwright drives only its own build of it, so Selenium drives the stock one."""

import os
import re
import shutil
from contextlib import suppress

import pytest

from lesson_engine import limits
from tests.browser.conftest import PATIENCE
from tests.browser.test_sandbox import DEADLOCK, MISSING_ROW, nested

TRANSCRIPT = "[aria-label=Transcript]"
ENTER = "\ue007"
NOTE_ERRORS = """window.errors = [];
addEventListener("error", ({ message }) => errors.push(message));
addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));"""


class Reader:
    def __init__(self, driver):
        self.driver = driver

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, PATIENCE / 1000, poll_frequency=0.05).until(lambda _: condition())

    def find(self, query, by="css selector"):
        return self.wait(lambda: self.driver.find_element(by, query))

    def text(self, selector):
        return self.driver.execute_script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def sees(self, words, selector=TRANSCRIPT):
        self.find(f"{TRANSCRIPT}[aria-busy=false]")
        from selenium.common import TimeoutException

        with suppress(TimeoutException):  # The assertion says what is there instead.
            self.wait(lambda: words in self.text(selector))
        assert words in self.text(selector)

    def press(self, name):
        named = f'[@aria-label="{name}" or normalize-space(text())="{name}"]'
        self.find(f'//*[contains(@class, "sb-root")]//*[self::button or self::summary]{named}', "xpath").click()

    def new(self, kind, text):
        self.press("File")
        self.press(f"New {kind}")
        self.find(".sb-sources [aria-label=Script]").click()
        self.driver.execute_script("document.execCommand('insertText', false, arguments[0])", text)

    def open_anew(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.driver.execute_script(NOTE_ERRORS)


@pytest.fixture(scope="module")
def firefox(site_url):
    webdriver = pytest.importorskip("selenium.webdriver")
    binary, geckodriver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (binary and geckodriver):
        pytest.skip("Firefox and geckodriver are not both on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = os.path.realpath(binary)
    for argument in ("--headless", "--width=1400", "--height=1000"):
        options.add_argument(argument)
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        reader = Reader(driver)
        reader.open_anew(f"{site_url}sandbox/")
        yield reader


@pytest.fixture
def reader(firefox):
    yield firefox
    assert firefox.driver.execute_script("return errors.splice(0)") == []


def test_a_typed_deadlock_runs_and_is_stepped_through(reader):
    reader.new("SQL script", DEADLOCK)
    reader.press("Run")
    reader.sees("deadlock detected")
    for _ in range(5):
        reader.press("Step forward")
    reader.sees("balance = 110", ".sb-current-line")
    reader.press("Wait graph")
    reader.sees("to get FOR NO KEY UPDATE on accounts id=2", ".sb-panel")
    reader.press("Wait graph")


def test_the_search_finds_the_lost_update_and_opens_it(reader):
    reader.find("//option[starts-with(., 'A lost update, hiding')]", "xpath").click()
    reader.press("Try every order")
    reader.sees("Some orders break a Check")
    reader.press("Open in the timeline: outcome 1")
    reader.sees("Check failed", ".tl-verdict")


def test_live_sessions_block_and_both_databases_differ(reader):
    reader.new("SQL script", "CREATE TABLE t (n int);")
    reader.press("Live sessions")
    reader.find("[aria-label='Statement for A']").send_keys("BEGIN; LOCK t;", ENTER)
    reader.sees("ACCESS EXCLUSIVE")
    reader.find("[aria-label='Statement for B']").send_keys("TABLE t;", ENTER)
    reader.sees("waiting for A")
    reader.new("SQL script", MISSING_ROW)
    reader.press("Both databases")
    reader.sees("The first difference is at step 3")


def test_deep_nesting_is_answered_or_refused(reader):
    """Each browser has a stack of its own size."""
    for script, words in (
        (nested("(SELECT ", ")", limits.NESTING // 2 - 3), "1 step"),
        (nested("(", ")", 300), "nests more than"),
    ):
        reader.new("SQL script", script)
        reader.press("Run")
        reader.sees(words)


def test_a_snippet_has_the_engine_and_no_storage(reader):
    probe = "print(lesson_engine.LockTable().request('A', 1, 'FOR UPDATE', 'wait'))"
    reader.new("Python snippet", f"import js, lesson_engine; {probe}; js.indexedDB.open('any')")
    reader.press("Run")
    reader.sees("granted\n\nLine 1: pyodide.ffi.JsException: SecurityError")


def test_a_link_and_a_draft_outlast_the_page(reader):
    reader.new("SQL script", "SELECT 6 * 7 AS 🔒;")
    reader.press("File")
    reader.press("Embed")
    embedded = re.search('src="([^"]*)"', reader.find(".sb-notice input").get_property("value"))[1]
    reader.new("SQL script", "SELECT 'later';")
    reader.open_anew(embedded.replace("embed/#", "sandbox/#"))
    reader.sees("🔒\n42", ".tl-table")
    assert "SELECT 'later';" in reader.find(".sb-picker").get_property("textContent")
