"""What is fetched and when, and what happens if it does not come."""

import gzip
import re

from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}
SCRIPT_BUDGET = 50_000
PGLITE_BYTES = 5_500_000


def test_a_lesson_loads_little_until_an_example_is_edited(page, site_url, site_dir):
    requested = []
    page.context.on("request", lambda request: requested.append(request.url.removeprefix(site_url)))
    page.goto(f"{site_url}row-locks/", wait_until="networkidle")
    ours = [path for path in requested if path.startswith("assets/app/")]
    assert not [path for path in ours if re.search(r"worker-|\.(wasm|zip|pack)$", path)]
    sizes = [len(gzip.compress((site_dir / path).read_bytes())) for path in ours if path.endswith(".js")]
    assert 0 < sum(sizes) < SCRIPT_BUDGET

    page.get_by_role("button", name="Edit and run").first.click()
    expect(page.get_by_role("textbox", name="Script")).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text("SELECT 6 * 7;")
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("button", name="Timeline").click()
    expect(page.get_by_role("region", name="Transcript").get_by_role("cell")).to_have_text("42")


def test_a_tab_from_before_a_deployment_is_told_to_reload(page, site_url):
    page.expected_errors += ["Failed to load resource"]
    page.context.route("**/worker-*.js", lambda route: route.fulfill(content_type="text/javascript", body=""))
    page.goto(f"{site_url}row-locks/")
    page.context.route("**/mount-*.js", lambda route: route.fulfill(status=404), times=1)
    page.get_by_role("button", name="Edit and run").first.click()
    expect(page.get_by_role("alert").filter(has_text="editor")).to_contain_text("the site has been updated")
    with page.expect_event("load"):
        page.get_by_role("button", name="Reload the page").click()
    page.get_by_role("button", name="Edit and run").first.click()
    expect(page.get_by_role("textbox", name="Script")).to_be_visible()


def test_a_failed_load_can_be_retried_on_a_dark_phone(new_page, open_sandbox, axe):
    page = new_page(viewport=PHONE, color_scheme="dark", reduced_motion="reduce")
    page.expected_errors += ["Failed to load resource"]
    page.context.route("**/*.wasm", lambda route: route.abort())
    sandbox = open_sandbox(page)
    expect(sandbox.transcript.get_by_role("alert")).to_contain_text("could not be loaded")
    page.context.unroute("**/*.wasm")
    sandbox.press("Retry")
    expect(sandbox.transcript).to_contain_text("deadlock detected")
    for name in ("Row versions", "Live sessions", "Try every order", "Isolation levels"):
        sandbox.press(name)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
        assert axe(page) == [], name


def test_a_preset_shows_before_the_engine_which_then_comes_in_few_bytes(
    searching_page, open_sandbox, site_url, site_dir
):
    page, requested, held = searching_page, [], []
    page.context.on("request", lambda request: requested.append(request.url.removeprefix(site_url)))
    page.context.route("**/*.wasm", lambda route: held.append(route), times=1)
    with page.context.expect_event("request", lambda request: request.url.endswith(".wasm")):
        sandbox = open_sandbox(page)
    expect(sandbox.transcript).to_contain_text("deadlock detected")
    sandbox.button("Step forward").click()
    expect(sandbox.transcript).to_contain_text("Step 1 of")
    sandbox.button("Locks").click()
    expect(page.get_by_role("region", name="Locks")).to_contain_text("Loading the engine")

    # With no later pack to be had, the engine must answer from what has been asked for so far.
    paths = {site_dir / (path + "index.html" * path.endswith("/")) for path in requested}
    page.expected_errors += ["Failed to load resource"]
    page.context.route("**/*.pack", lambda route: route.abort())
    held.pop().continue_()
    sandbox.settle()
    expect(sandbox.transcript).to_contain_text("Step 1 of")
    expect(page.get_by_role("region", name="Locks")).to_have_attribute("aria-busy", "false")
    assert {path.suffix for path in paths} >= {".wasm", ".zip", ".pack"}
    assert sum(len(gzip.compress(path.read_bytes(), 6)) for path in paths) < PGLITE_BYTES
    sandbox.run("SELECT 6 * 7;")
    expect(sandbox.transcript.get_by_role("cell")).to_have_text("42")

    sandbox.press("MySQL")
    expect(sandbox.transcript.get_by_role("alert")).to_contain_text("could not be loaded")
    page.context.unroute("**/*.pack")
    sandbox.press("Retry")
    expect(sandbox.transcript.get_by_role("cell")).to_have_text("42")

    assert not [path for path in requested if "search_index" in path]
    page.get_by_role("textbox", name="Search").press_sequentially("wraparound")
    expect(page.locator(".md-search-result__item").first).to_be_visible()


def test_the_notices_hold_the_licence_of_what_is_bundled(site_dir):
    (notices,) = site_dir.glob("assets/app/notices-*.txt")
    sections = set(re.findall(r"^==== (.*) ====$", notices.read_text(encoding="utf-8"), re.MULTILINE))
    assert {"pyodide", "cpython", "@codemirror/view", "preact", "mkdocs-material"} <= sections
