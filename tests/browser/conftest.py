"""The built site, served under a sub-path as GitHub Pages serves it, and Chromium to open it in."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
SUB_PATH = "/course/"
SEARCHES = "searches"
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
TOOLBAR = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton"
)
"""Chromium renders these parts of its own window as pages, for every new profile, even with no screen."""
DESKTOP = {"width": 1400, "height": 900}
PATIENCE = 90_000
"""Milliseconds. No test here measures speed, and Python starts slowly on a busy machine."""
AUDIT = """async () => {
  const slight = axe._audit.rules.filter(({ impact }) => impact === "minor" || impact === "moderate");
  const rules = Object.fromEntries(slight.map(({ id }) => [id, { enabled: false }]));
  return (await axe.run({ rules, resultTypes: ["violations"], iframes: false })).violations;
}"""

expect.set_options(timeout=PATIENCE)


@cache
def emptied(search_index):
    return json.dumps(json.loads(Path(search_index).read_bytes()) | {"docs": []}).encode()


class SubPathHandler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # A connection, and its thread, serves many files.
    disable_nagle_algorithm = True

    def do_GET(self):
        # The theme indexes the whole site on every page load, which would be much of these tests' time.
        if self.path.endswith("/search_index.json") and SEARCHES not in self.headers.get("Cookie", ""):
            body = emptied(self.translate_path(self.path))
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        else:
            super().do_GET()

    def translate_path(self, path):
        return super().translate_path(path[len(SUB_PATH) - 1 :] if path.startswith(SUB_PATH) else "/outside-the-site")

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # A page was closed in the middle of a download.

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def chromium():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    return path


@pytest.fixture(scope="session")
def site_dir(chromium, tmp_path_factory):
    """Built once, however many processes run the tests. SITE_DIR names a site that is already built."""
    if built := os.environ.get("SITE_DIR"):
        return Path(built)
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(shared / "site.lock"):
        if not (shared / "site.built").exists():
            command = [sys.executable, "-m", "mkdocs", "build", "--strict", "-d", shared / "site"]
            build = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
            assert build.returncode == 0, build.stderr
            (shared / "site.built").touch()
    return shared / "site"


@pytest.fixture(scope="session")
def site_url(site_dir):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SubPathHandler, directory=site_dir)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


@pytest.fixture(scope="package")
def browser(chromium):
    """Playwright runs an event loop in this thread, so it must be gone before tests that mind one."""
    flags = ["--disable-gpu", f"--disable-features={TOOLBAR}"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=flags) as launched:
        yield launched


class WatchedContext:
    """A browser profile that notes every console error, and every request that leaves the site."""

    def __init__(self, browser, site_url, **options):
        self.context = browser.new_context(**{"service_workers": "block", **options})
        self.context.set_default_timeout(PATIENCE)
        self.errors, self.requests, self.expected = [], [], []
        self.allowed = (site_url, "data:", "blob:")
        self.context.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.context.on("weberror", lambda failure: self.errors.append(str(failure.error)))
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page = self.context.new_page()
        self.page.expected_errors = self.expected

    def faults(self):
        """Those since it was last asked."""
        faults = [error for error in self.errors if not any(part in error for part in self.expected)]
        faults += [f"a request to {url}" for url in self.requests if not url.startswith(self.allowed)]
        for noted in (self.errors, self.requests, self.expected):
            noted.clear()
        return faults


@pytest.fixture
def new_page(browser, site_url):
    """Opens a page in a fresh profile. To allow a console error, add part of it to `page.expected_errors`."""
    opened = []

    def open_page(**options):
        opened.append(WatchedContext(browser, site_url, **options))
        return opened[-1].page

    yield open_page
    faults = [fault for watched in opened for fault in watched.faults()]
    for watched in opened:
        watched.context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def searching_page(page, site_url):
    """A page that gets the site's search index. All others get an empty one."""
    page.context.add_cookies([{"name": SEARCHES, "value": "yes", "url": site_url}])
    return page


@pytest.fixture(scope="module")
def lasting_page(browser, site_url):
    """One page for a whole module, which is checked as the module ends."""
    watched = WatchedContext(browser, site_url, viewport=DESKTOP)
    yield watched.page
    faults = watched.faults()
    watched.context.close()
    assert faults == []


@pytest.fixture(scope="session")
def axe(site_dir):
    """Lists the serious and critical violations on a page as it stands."""
    source = (ROOT / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8")

    def violations(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(source)
        found = page.evaluate(AUDIT)
        return [
            f"{violation['id']} at {node['target']}: {node['failureSummary']}"
            for violation in found
            for node in violation["nodes"][:3]
        ]

    return violations


@pytest.fixture(scope="session")
def presets(site_dir):
    """Every script and snippet that the built site offers to run."""
    pages = [path.read_text(encoding="utf-8") for path in site_dir.rglob("index.html")]
    lists = [found for page in pages for found in re.findall(r"<lesson-sandbox.*?json\">(.*?)</script>", page, re.S)]
    presets = [preset for found in lists for preset in json.loads(found)]
    for tag in (tag for page in pages for tag in re.findall(r"<lesson-example [^>]*>", page)):
        presets.append({name: html.unescape(value) for name, value in re.findall(r'(\w+)="([^"]*)"', tag)})
    return presets


class Sandbox:
    """The sandbox as a reader works it: by the names of its controls."""

    def __init__(self, page):
        self.page = page
        self.editor = page.get_by_role("textbox", name="Script")
        self.transcript = page.get_by_role("region", name="Transcript")
        self.picker = page.get_by_role("combobox", name="Examples and drafts")

    def button(self, name):
        return self.page.locator(".sb-root").get_by_role("button", name=name, exact=True)

    def settle(self):
        expect(self.transcript).to_have_attribute("aria-busy", "false")

    def press(self, name):
        self.button(name).click()
        self.settle()

    def menu(self, name):
        self.page.locator(".sb-root summary", has_text="File").click()
        self.button(name).click()

    def write(self, script):
        self.editor.focus()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(script)

    def run(self, script):
        self.write(script)
        self.press("Run")

    def open_file(self, name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        self.page.locator(".sb-menu input[type=file]").set_input_files(file)

    def text(self):
        """The lines that the editor has drawn, which is all of a short script."""
        return "\n".join(self.editor.locator(".cm-line").all_text_contents())


@pytest.fixture
def open_sandbox(site_url):
    def open_in(page, fragment=""):
        page.goto(f"{site_url}sandbox/{fragment}")
        return Sandbox(page)

    return open_in


@pytest.fixture(scope="package")
def running_sandbox(browser, site_url):
    """One page for all the tests of the sandbox, so that Python starts once."""
    watched = WatchedContext(browser, site_url, viewport=DESKTOP, permissions=["clipboard-read", "clipboard-write"])
    watched.page.goto(f"{site_url}sandbox/")
    yield watched
    watched.context.close()


@pytest.fixture
def sandbox(running_sandbox):
    """That page, with a new, empty PostgreSQL script."""
    box = Sandbox(running_sandbox.page)
    box.menu("New SQL script")
    box.press("PostgreSQL")
    yield box
    box.page.set_viewport_size(DESKTOP)
    box.page.evaluate("localStorage.clear()")
    assert running_sandbox.faults() == []
