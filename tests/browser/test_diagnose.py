"""The deadlock page, along the paths of someone on call."""

import json

from playwright.sync_api import expect

from tests.diagnose.provoking import SCRIPTS, recorded

PASTE = """(field, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""
MARKUP = "<img src=x onerror=alert(1)>"


def test_from_a_paste_to_a_fix_in_the_sandbox_and_back(new_page, site_url):
    incident, page = recorded("transfer"), new_page()
    report, log = (text.replace("ada@example.org", MARKUP) for text in (incident.report, incident.log))
    page.goto(f"{site_url}deadlock-report/")
    page.get_by_label("The deadlock", exact=True).evaluate(PASTE, "no such thing")
    expect(page.locator(".dg-problem")).to_contain_text("No deadlock was found")
    page.locator("#diagnose").get_by_role("button", name="Clear").click()

    page.get_by_label("The deadlock", exact=True).evaluate(PASTE, report)
    expect(page.get_by_role("img", name="A waits for B, B waits for A")).to_be_visible()
    expect(page.locator(".dg-fix").first).to_contain_text("Proved, if the guess is right")
    expect(page.locator(".dg-steps .dg-badge.is-guess")).to_have_count(2)
    expect(page.locator(".dg-members")).to_contain_text(MARKUP)
    assert page.locator(".dg-result img").count() == 0

    page.get_by_role("button", name="Add a schema or a log").click()
    page.get_by_label("Statement log", exact=True).evaluate(PASTE, log)
    expect(page.locator(".dg-verdict")).to_contain_text("Cause found")
    expect(page.locator(".dg-result .is-guess")).to_have_count(0)

    page.get_by_label("Replace real values").check()
    expect(page.locator(".dg-steps")).not_to_contain_text("4711")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save for a postmortem").click()
    postmortem = saved.value.path().read_text(encoding="utf-8")
    assert "```diff" in postmortem and "4711" not in postmortem

    page.get_by_role("link", name="Open the fix in the sandbox").first.click()
    expect(page.locator(".cm-content")).to_contain_text("purses")
    page.go_back()
    expect(page.locator(".dg-verdict")).to_contain_text("Cause found")


def test_the_sandbox_shrinks_a_script_and_leads_a_report_to_its_page(new_page, site_url):
    page = new_page()
    page.goto(f"{site_url}sandbox/")
    editor = page.get_by_role("textbox", name="Script")

    def replace(text):
        editor.press("ControlOrMeta+a")
        editor.evaluate(PASTE, text)

    replace(SCRIPTS["trigger"].read_text(encoding="utf-8"))
    editor.press("ControlOrMeta+Enter")
    page.get_by_role("button", name="Shrink").click()
    expect(page.locator(".sb-notice")).to_contain_text("Shrunk to 8 steps of 9")

    replace(recorded("gap").report)
    page.get_by_role("link", name="Diagnose it").click()
    expect(page.locator(".dg-members")).to_contain_text("insert into the gap before")
    page.locator("#diagnose").get_by_role("button", name="Clear").click()
    assert not any(json.loads(page.evaluate("sessionStorage.getItem('lessons.report.v1')")).values())


def test_the_texts_of_version_1_open_and_stop_keeps_them(new_page, site_url):
    page, kept = new_page(), {"report": recorded("parent").report, "schema": recorded("parent").schema, "log": ""}
    page.add_init_script(f"sessionStorage.setItem('lessons.report.v1', {json.dumps(json.dumps(kept))})")
    page.context.route("**/*.wasm", lambda route: None)  # The engine never arrives, so there is something to stop.
    page.goto(f"{site_url}deadlock-report/")
    page.get_by_role("button", name="Stop", exact=True).first.click()
    expect(page.locator(".dg-standing")).to_have_text("Stopped.")
    expect(page.get_by_label("Schema", exact=True)).to_have_value(kept["schema"])
