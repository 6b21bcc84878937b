"""How long a diagnosis takes, as a whole process and in Chromium, beside one plain run of the script that it finds.

    uv run python -m benchmarks.diagnose [--site BUILT_SITE] [--runs 3]

The incidents are those of tests/diagnose/incidents, each with its schema and log and then alone. The last has 50 MB of
other sessions' statements before its log. In the browser the engine has loaded, and the time runs from the paste.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.browser import served
from tests.diagnose.provoking import SCRIPTS, Incident, recorded

ENGINE = Path(sys.executable).with_name("lesson-engine")
NOISE = "2026-01-01 09:00:00.000 UTC [1] LOG:  statement: SELECT holder FROM purses WHERE id = 1\n"


def cases() -> Iterator[tuple[str, Incident]]:
    for name in SCRIPTS:
        yield name, recorded(name)
        yield f"{name}, alone", Incident(recorded(name).report, "", "")
    small = recorded("transfer")
    yield "transfer, in 50 MB", Incident(NOISE * (49_900_000 // len(NOISE)) + small.log, "", small.schema)


def timed(*arguments: object) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run([ENGINE, *map(str, arguments)], capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def in_a_terminal(folder: Path, runs: int) -> None:
    report, log, schema, script = (folder / name for name in ("report", "log", "schema", "script"))
    for name, incident in cases():
        for path, text in ((report, incident.report), (log, incident.log), (schema, incident.schema)):
            path.write_text(text, encoding="utf-8")
        given = ["--schema", schema] * bool(incident.schema)
        results = [timed("diagnose", "--json", *given, report, log) for _ in range(runs)]
        answer = json.loads(results[0][1])
        script.write_text(answer["script"], encoding="utf-8")
        peer, _ = timed("run", "--dialect", answer["dialect"], script)
        print(f"{name}: {median(seconds for seconds, _ in results):.1f} s, where run takes {peer:.1f} s", flush=True)


def in_chromium(site: Path) -> None:
    with served(site) as (base, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{base}site/deadlock-report/")
        page.get_by_role("button", name="Diagnose", exact=True).wait_for()
        for name, incident in [("loading the engine", recorded("transfer")), *cases()]:
            for at, text in reversed(list(enumerate((incident.report, incident.schema, incident.log)))):
                started = time.perf_counter()
                file = {"name": "text", "mimeType": "text/plain", "buffer": text.encode()}
                page.locator(".dg-source input").nth(at).set_input_files(file)
            page.locator('.dg-result[aria-busy="false"]').wait_for()
            print(f"{name}, in Chromium: {time.perf_counter() - started:.1f} s", flush=True)
            page.locator("#diagnose").get_by_role("button", name="Clear").click()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--site", type=Path, help="a built site, to time the page too")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        in_a_terminal(Path(folder), options.runs)
    if options.site:
        in_chromium(options.site)


if __name__ == "__main__":
    main()
