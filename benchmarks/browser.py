"""The sandbox's speed in Chromium, with PGlite's time to its first query as the peer.

    uv run python benchmarks/browser.py [--site BUILT_SITE] [--runs 5] [--cold]

Both are served with gzip, over a link of 10 Mbit/s with 40 ms of latency and then over plain loopback. Each cold start
has a new browser, and is timed from the start of navigation: the sandbox's to the first painted answer of its engine,
with the theme and the editor, and PGlite's to the answer of SELECT 1 on an otherwise empty page. The bytes are all that
the server has sent by then.
"""

import argparse
import gzip
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, Playwright, sync_playwright

ROOT = Path(__file__).parents[1]
ACCOUNTS = "CREATE TABLE accounts (id int PRIMARY KEY, balance int); INSERT INTO accounts VALUES (1, 100), (2, 100);\n"
LONG_SCRIPT = ACCOUNTS + "".join(
    f"{'AB'[number % 2]}: UPDATE accounts SET balance = {number} WHERE id = 1;\n" for number in range(1000)
)
DEBIT = """BEGIN; SELECT balance FROM accounts WHERE id = 1;
UPDATE accounts SET balance = balance - 1 WHERE id = {}; COMMIT;
"""
THREE_SESSIONS = (
    ACCOUNTS
    + "INSERT INTO accounts VALUES (3, 100);\n"
    + "".join(f"{name}: {DEBIT.format(row)}" for row, name in enumerate("ABC", 1))
)

PGLITE_PAGE = """<script type="module">
import { PGlite } from "./pglite/index.js";
await new PGlite().query("SELECT 1");
window.answered = performance.now();
</script>"""

TIMING = """
window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
window.until = (holds) => new Promise((done) => {
  const watcher = new MutationObserver(() => holds() && (watcher.disconnect(), done()));
  watcher.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
});
const note = (name, selector) => until(() => document.querySelector(selector)).then(painted).then((time) => {
  window[name] = time;
});
note("shown", ".sb-root .tl-row");
note("answered", "[aria-busy=false] .tl-row");
"""

PASTE = """(editor, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""

TIME_CLICK = """async (button, awaited) => {
  const started = performance.now();
  const done = until(() => document.querySelector(awaited));
  button.click();
  await done;
  return (await painted()) - started;
}"""


class Link:
    """What all connections share. It sends one packet at a time, so the downloads divide its speed."""

    PACKET = 16_384

    def __init__(self) -> None:
        self.bytes_per_second, self.latency = float("inf"), 0.0
        self.sent: list[tuple[float, int]] = []
        self.free_at = 0.0
        self.lock = threading.Lock()

    def carry(self, size: int) -> None:
        with self.lock:
            self.free_at = arrival = max(self.free_at, time.time() - 0.005) + size / self.bytes_per_second
        time.sleep(max(0, arrival - time.time()))
        self.sent.append((time.time(), size))

    def bytes_between(self, start: float, end: float) -> int:
        return sum(size for moment, size in self.sent if start <= moment <= end)


LINK = Link()
LINKS = {"loopback": (float("inf"), 0.0), "10 Mbit/s": (10e6 / 8, 0.04)}


@cache
def gzipped(path: Path) -> bytes:
    return gzip.compress(path.read_bytes(), 6)


class Host(SimpleHTTPRequestHandler):
    """Serves as a static host does: with gzip, and lets the browser keep a file for ten minutes."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        path = Path(self.translate_path(self.path))
        path = path / "index.html" if path.is_dir() else path
        if not path.is_file():
            return self.send_error(404)
        body = gzipped(path)
        time.sleep(LINK.latency)
        self.send_response(200)
        self.send_header("Content-Type", self.guess_type(path))
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "max-age=600")
        self.end_headers()
        for start in range(0, len(body), LINK.PACKET):
            packet = body[start : start + LINK.PACKET]
            LINK.carry(len(packet))
            self.wfile.write(packet)

    def handle(self) -> None:
        with suppress(ConnectionError):  # A browser was closed in the middle of a download.
            super().handle()

    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def served(site: Path | None) -> Iterator[tuple[str, Path]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if site:
            shutil.copytree(site, folder / "site")
        else:
            subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q", "-d", folder / "site"], cwd=ROOT, check=True)
        shutil.copytree(ROOT / "node_modules/@electric-sql/pglite/dist", folder / "pglite")
        (folder / "pglite.html").write_text(PGLITE_PAGE)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=name)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/", folder
            server.shutdown()


@contextmanager
def started(playwright: Playwright, url: str) -> Iterator[Page]:
    """A page in a new browser, once it has its first answer."""
    with playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(120_000)
        page.add_init_script(TIMING)
        page.wait_for_timeout(1000)  # The browser's own start is not the page's.
        page.goto(url)
        page.wait_for_function("window.answered", polling=250)
        yield page


def cold_starts(playwright: Playwright, pages: dict[str, str], runs: int) -> None:
    answered: dict[str, list[float]] = {name: [] for name in pages}
    sizes: dict[str, list[int]] = {name: [] for name in pages}
    shown = []
    for _ in range(runs):
        for name, url in pages.items():
            with started(playwright, url) as page:
                origin, taken = page.evaluate("[performance.timeOrigin, answered]")
                answered[name].append(taken)
                sizes[name].append(LINK.bytes_between(origin / 1000, (origin + taken) / 1000))
                shown += [page.evaluate("shown")] if name == "sandbox" else []
    report("  The preset's transcript on the screen", shown)
    for name, times in answered.items():
        report(f"  First SQL result, {name} ({median(sizes[name]) / 1e6:.2f} MB)", times)
    print(f"{'  Sandbox as a share of PGlite':<50} {median(answered['sandbox']) / median(answered['PGlite']):>7.2f}")


def click(page: Page, name: str, awaited: str = "[aria-label=Transcript][aria-busy=false]") -> float:
    """Milliseconds from a click to the paint that follows a change after which `awaited` matches."""
    button = page.locator(f'.sb-root button:is([aria-label="{name}"], :has-text("{name}"))').first
    return float(button.evaluate(TIME_CLICK, awaited))


def write(page: Page, script: str) -> None:
    page.locator(".cm-content").focus()
    page.keyboard.press("ControlOrMeta+a")
    page.locator(".cm-content").evaluate(PASTE, script)


def interactions(page: Page, runs: int) -> Iterator[tuple[str, list[float]]]:
    script = (ROOT / "docs/sandbox/1-deadlock.sql").read_text()

    def edited_run(number: int) -> float:
        write(page, script.replace("10", str(number + 30)))
        return click(page, "Run")

    yield "Run to painted result, an edited lesson script", [edited_run(number) for number in range(runs)]
    yield "A step", [click(page, "Step forward", ".is-current") for _ in range(6)]
    running, opening = [], []
    for number in range(runs):
        # The engine remembers a text that it has run, and the page does not draw the same result again.
        write(page, LONG_SCRIPT.replace("(2, 100)", f"(2, {number})"))
        running.append(click(page, "Run"))
        opening.append(click(page, "Row versions", ".sb-panel[aria-busy=false] table"))
        click(page, "Row versions", ".sb-inspector:not(.is-open)")
    yield "Run, 1,000 steps", running
    yield "Opening Row versions, 1,000 steps", opening
    yield "A step, 1,000 steps", [click(page, "Step back", ".is-current") for _ in range(10)]
    click(page, "Row versions", ".sb-panel[aria-busy=false] table")
    yield "A step with Row versions open", [click(page, "Step back", ".sb-panel[aria-busy=false]") for _ in range(10)]
    write(page, THREE_SESSIONS)
    searching = click(page, "Try every order")
    yield f"Search: {page.locator('.sb-verdict p').nth(1).inner_text().partition(', ')[0]}", [searching]


def report(label: str, times: list[float]) -> None:
    print(f"{label:<50} {median(times):>7.0f} ms   ({min(times):.0f} to {max(times):.0f}, n = {len(times)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--site", type=Path, help="a site that is already built")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--cold", action="store_true", help="time only the cold starts")
    arguments = parser.parse_args()

    with served(arguments.site) as (base, _), sync_playwright() as playwright:
        pages = {"sandbox": f"{base}site/sandbox/", "PGlite": f"{base}pglite.html"}
        for url in pages.values():
            with started(playwright, url):
                pass  # The server compresses each file when it is first asked for.
        for name, (LINK.bytes_per_second, LINK.latency) in reversed(LINKS.items()):
            print(f"Cold start, {name}")
            cold_starts(playwright, pages, arguments.runs)
        if arguments.cold:
            return
        with started(playwright, pages["sandbox"]) as page:
            for label, times in interactions(page, arguments.runs):
                report(label, times)


if __name__ == "__main__":
    main()
