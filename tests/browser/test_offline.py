"""What the service worker keeps. Each test has a host of its own, to change the site or take it away."""

import json
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from lesson_engine.site.published.offline import write_service_worker
from tests.published import sandbox_faults

CONTROLLED = "navigator.serviceWorker.controller?.state === 'activated'"
UPDATED = """async () => {
  const registration = await (await navigator.serviceWorker.ready).update();
  const worker = registration.installing ?? registration.waiting ?? registration.active;
  while (!["activated", "redundant"].includes(worker.state)) await new Promise((go) => (worker.onstatechange = go));
}"""
ENGINE_KEPT = """async (names) => {
  for (const name of names) while (!(await caches.match(name))) await new Promise((go) => setTimeout(go, 100));
}"""


class Host(SimpleHTTPRequestHandler):
    def do_GET(self):
        match self.server.state:
            case "up":
                super().do_GET()
            case "failing":
                self.send_error(503)
            case "hanging":
                self.server.closing.wait()

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def visited(browser, site):
    """The site's host, and a reader who has been to the home page once."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=site.parent)) as host:
        host.state, host.closing = "up", threading.Event()
        host.url = f"http://127.0.0.1:{host.server_port}/{site.name}/"
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            with browser.new_context() as context:
                reader = context.new_page()
                reader.goto(host.url)
                reader.wait_for_function(CONTROLLED)
                yield host, reader
        finally:
            host.closing.set()
            host.shutdown()


@pytest.fixture
def whole_site(browser, site_dir):
    with visited(browser, site_dir) as both:
        yield both


@pytest.fixture
def small_site(browser, site_dir, tmp_path):
    """Three of the pages, as each deployment is downloaded whole."""
    site = tmp_path / "course"
    shutil.copytree(site_dir / "assets", site / "assets", ignore=shutil.ignore_patterns("stages"))
    for name in ("index.html", "mvcc/index.html", "ssi/index.html", "service-worker.js"):
        (site / name).parent.mkdir(exist_ok=True)
        shutil.copy(site_dir / name, site / name)
    rewrite_worker(site)
    with visited(browser, site) as both:
        yield site, *both


def rewrite_worker(site):
    build, _, code = (site / "service-worker.js").read_text(encoding="utf-8").partition(";\n")
    write_service_worker(site, json.loads(build.partition("=")[2])["engine"], code)


def test_the_lessons_work_offline_after_one_visit_and_the_sandbox_after_its_first_run(whole_site, site_dir):
    host, reader = whole_site
    (python,) = (site_dir / "assets/app").glob("*.wasm")
    assert not reader.evaluate("(url) => caches.match(url).then(Boolean)", f"{host.url}assets/app/{python.name}")
    for host.state, address in (("down", "row-locks/#maps"), ("failing", "mvcc/#maps"), ("hanging", "ssi#maps")):
        reader.goto(host.url + address)
        expect(reader.get_by_role("tabpanel")).to_have_accessible_name("Maps")

    host.state = "up"
    reader.goto(f"{host.url}sandbox/")
    files = [
        f"{host.url}assets/app/{path.name}" for path in (site_dir / "assets/app").iterdir() if path.suffix != ".txt"
    ]
    reader.evaluate(ENGINE_KEPT, files)
    host.state = "down"
    assert sandbox_faults(reader, host.url) == []


def test_a_deployment_is_kept_whole_or_not_at_all(small_site):
    site, host, reader = small_site

    def deploy(edition):
        for part in ("mvcc", "ssi"):
            path = site / part / "index.html"
            path.write_bytes(path.read_bytes().replace(b"<body ", f'<body data-edition="{edition}" '.encode()))

    def editions_offline():
        reader.evaluate(UPDATED)
        host.state = "down"
        found = []
        for part in ("mvcc", "ssi"):
            reader.goto(f"{host.url}{part}/")
            found.append(reader.locator("body").get_attribute("data-edition"))
        host.state = "up"
        return found

    deploy("second")
    rewrite_worker(site)
    deploy("third")
    assert editions_offline() == [None, None], "the second deployment's worker met the third one's pages"
    rewrite_worker(site)
    assert editions_offline() == ["third", "third"]
    assert reader.evaluate("async () => (await caches.keys()).length") == 1
