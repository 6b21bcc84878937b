"""Checks a site that is already published. It can break with no commit, so a scheduled workflow runs this.

python -m tests.published deployment URL    every file is the build's, and the sandbox runs on both databases
python -m tests.published links URL         every link to another site still leads to its page and anchor
"""

import argparse
import base64
import hashlib
import json
import re
import shutil
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import unquote, urldefrag, urlsplit
from urllib.request import Request, urlopen

from playwright.sync_api import Error, expect, sync_playwright

PAUSES = (2, 10)
"""Seconds before each further attempt at an address that may be down only for now."""
TURNS_PROGRAMS_AWAY = (401, 403, 429)
"""These say nothing of what a person's browser would get."""
MAKES_ANCHORS_BY_SCRIPT = ("github.com",)


class Unreachable(Exception):
    def __init__(self, url, reason, status=None):
        super().__init__(f"{url}: {reason}")
        self.status = status


def download(url):
    for pause in (*PAUSES, None):
        try:
            with urlopen(Request(url, headers={"User-Agent": "lesson-engine link check"}), timeout=30) as response:
                return response.read()
        except HTTPError as error:
            failure = Unreachable(url, f"status {error.code}", error.code)
            if error.code < 500 and error.code != 429:
                break
        except (OSError, HTTPException) as error:
            failure = Unreachable(url, error)
        if pause is not None:
            time.sleep(pause)
    raise failure


def build_of(site):
    """The service worker lists the deployment's files."""
    return json.loads(download(f"{site}service-worker.js").decode().partition(";\n")[0].partition("=")[2])


def file_faults(site):
    build = build_of(site)

    def fault(name):
        try:
            digest = hashlib.sha256(download(site + name))
        except Unreachable as error:
            return str(error)
        wanted = build["lessons"].get(name)  # The engine's files are named by their content instead.
        is_same = wanted in (None, f"sha256-{base64.b64encode(digest.digest()).decode()}")
        return None if is_same else f"{site}{name}: not the file that was built"

    with ThreadPoolExecutor(4) as pool:
        return [*filter(None, pool.map(fault, [*build["lessons"], *build["engine"]]))]


def sandbox_faults(page, site):
    """A preset's transcript comes with the page, so only a script of our own shows that the engine runs."""
    try:
        page.goto(f"{site}sandbox/")
        page.get_by_role("textbox", name="Script").fill("A: SELECT 6 * 7 AS answer, nonsense;")
        for database, code in (("MySQL", "1054"), ("PostgreSQL", "42703")):
            page.get_by_role("button", name=database, exact=True).click()
            expect(page.get_by_role("region", name="Transcript")).to_contain_text(code, timeout=90_000)
    except (Error, AssertionError) as error:
        return [f"{site}sandbox/ does not run a script: {error}"]
    return []


def outside_links(site):
    """For each page of another site, its anchors that we link to, each with one of our pages that does."""
    links = defaultdict(dict)
    for name in build_of(site)["lessons"]:
        if name == "" or name.endswith("/"):
            for link in map(unescape, re.findall(r'<a [^>]*?href="(https?://[^"]*)"', download(site + name).decode())):
                if not link.startswith(site):
                    url, anchor = urldefrag(link)
                    links[url].setdefault(unquote(anchor), site + name)
    return links


def link_faults(site):
    faults = []
    for url, anchors in sorted(outside_links(site).items()):
        try:
            text = download(url).decode(errors="replace")
        except Unreachable as error:
            if error.status in TURNS_PROGRAMS_AWAY:
                print(f"Not checked: {error}")
            else:
                faults.append(f"{error}, linked from {min(anchors.values())}")
            continue
        if urlsplit(url).hostname not in MAKES_ANCHORS_BY_SCRIPT:
            present = {"", *re.findall(r"""\b(?:id|name)=["']?([^"'\s>]+)""", text)}
            faults += [
                f"{url}: no #{name}, linked from {ours}" for name, ours in anchors.items() if name not in present
            ]
    return faults


def deployment_faults(site):
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        return file_faults(site) + sandbox_faults(browser.new_page(), site)


def main(arguments=None):
    checks = {"deployment": deployment_faults, "links": link_faults}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=checks)
    parser.add_argument("site", help="the address of the home page")
    options = parser.parse_args(arguments)
    try:
        faults = checks[options.check](options.site.rstrip("/") + "/")
    except Unreachable as error:
        faults = [str(error)]
    print("\n".join(faults) or "No faults.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
