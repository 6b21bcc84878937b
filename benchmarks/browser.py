"""The sandbox's speed in Chromium, with PGlite's time to its first query as the peer.

    uv run python benchmarks/browser.py [--site BUILT_SITE] [--runs 5]

Both are served from loopback. Each cold start has a new browser, and is timed from the start of navigation: the
sandbox's to its first painted transcript, with the theme and the editor, and PGlite's to the answer of SELECT 1 on an
otherwise empty page.
"""

import argparse
import gzip
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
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
until(() => document.querySelector(".sb-root .tl-row")).then(painted).then((time) => { window.answered = time; });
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


class QuietHandler(SimpleHTTPRequestHandler):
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
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=name)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/", folder
            server.shutdown()


@contextmanager
def started(playwright: Playwright, url: str) -> Iterator[tuple[Page, list[str]]]:
    """A page in a new browser, once it has its first answer, and the addresses that it asked for."""
    with playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser:
        context = browser.new_context(viewport={"width": 1400, "height": 900}, service_workers="block")
        context.set_default_timeout(120_000)
        requested: list[str] = []
        context.on("request", lambda request: requested.append(request.url))
        page = context.new_page()
        page.add_init_script(TIMING)
        page.wait_for_timeout(1000)  # The browser's own start is not the page's.
        page.goto(url)
        page.wait_for_function("window.answered", polling=250)
        yield page, requested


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
    write(page, LONG_SCRIPT)
    yield "Run, 1,000 steps", [click(page, "Run")]
    yield "A step, 1,000 steps", [click(page, "Step back", ".is-current") for _ in range(10)]
    yield "Opening Row versions, 1,000 steps", [click(page, "Row versions", ".sb-panel table")]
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
    arguments = parser.parse_args()

    with served(arguments.site) as (base, folder), sync_playwright() as playwright:
        pages = {"sandbox": f"{base}site/sandbox/", "PGlite": f"{base}pglite.html"}
        cold: dict[str, list[float]] = {name: [] for name in pages}
        downloads = {}
        for _ in range(arguments.runs):
            for name, url in pages.items():
                with started(playwright, url) as (page, requested):
                    cold[name].append(page.evaluate("answered"))
                    downloads[name] = {folder / address.removeprefix(base) for address in requested}
        print(f"Engine: {next(folder.glob('site/assets/app/engine-*')).name}")
        for name, times in cold.items():
            size = sum(len(gzip.compress(path.read_bytes(), 6)) for path in downloads[name] if path.is_file())
            report(f"Cold start, {name} ({size / 1e6:.1f} MB with gzip)", times)
        print(f"{'Sandbox as a share of PGlite':<50} {median(cold['sandbox']) / median(cold['PGlite']):>7.2f}")
        with started(playwright, pages["sandbox"]) as (page, _):
            for label, times in interactions(page, arguments.runs):
                report(label, times)


if __name__ == "__main__":
    main()
