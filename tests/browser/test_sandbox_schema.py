"""The schema's pane. The frozen samples are in readers' browsers and messages: they must open for ever."""

from playwright.sync_api import expect

DUMP = """SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.customers (id integer NOT NULL, name text);
COPY public.customers (id, name) FROM stdin;
1\tAda
\\.
ALTER TABLE ONLY public.customers ADD CONSTRAINT customers_pkey PRIMARY KEY (id);
CREATE POLICY own ON public.customers USING (true);
"""
STEPS = "A: BEGIN;\nA: SELECT name FROM customers FOR UPDATE;\nB: DELETE FROM customers;\nA: COMMIT;"
FROZEN_LINK = (
    "#v2.eJyrVipOLsosKFGyUlBytFIIcXTycVVIK8qvSs2zVtJRUErJTMxJTQZLF-QXl6QXpRaDhHMS89JLE9NTQeLFhT"
    "kgoeLkjNTcRJCAc5CrY4grilkKGprWSrUALwog2g"
)
FROZEN_DRAFT = (
    "lessons.draft.456",
    '{"version":2,"script":"A: TABLE kept;","dialect":"postgres","language":"sql","schema":"CREATE TABLE kept ();",'
    '"title":"Mine","saved":1767258000000,'
    '"original":{"script":"A: TABLE first;","dialect":"postgres","language":"sql"}}',
)


def fold(page):
    return page.locator(".sb-fold")


def schema_editor(page):
    return page.get_by_role("textbox", name="Schema")


def open_schema(page, content):
    page.locator("input[name=schema]").set_input_files(
        {"name": "dump.sql", "mimeType": "text/plain", "buffer": content}
    )


def test_an_opened_dump_stays_folded_and_serves_every_view(sandbox, axe):
    page = sandbox.page
    sandbox.write(STEPS)
    open_schema(page, DUMP.replace("\n", "\r\n").encode())
    expect(fold(page)).to_contain_text("7 lines")
    expect(fold(page)).to_have_attribute("aria-expanded", "false")
    expect(sandbox.transcript).to_contain_text("Ada")
    expect(sandbox.transcript).to_contain_text("policy own on customers")
    sandbox.press("Locks")
    expect(page.get_by_role("region", name="Server state")).to_contain_text("customers")
    sandbox.press("Locks")
    for view, shown in (
        ("Try every order", "Outcome 2"),
        ("Isolation levels", "Ada"),
        ("Timeline", "Ada"),
    ):
        sandbox.press(view)
        expect(sandbox.transcript).to_contain_text(shown)
    fold(page).click()
    assert axe(page) == []
    sandbox.press("Remove")
    expect(sandbox.transcript).to_contain_text('relation "customers" does not exist')


def test_every_obstacle_of_a_pasted_schema_is_underlined(sandbox):
    page = sandbox.page
    sandbox.write("A: SELECT 1;")
    fold(page).click()
    page.keyboard.insert_text("CREATE TABLE a (id intt);\nCREATE TABLE b (id int REFERENCES nowhere);")
    fold(page).click()
    sandbox.press("Run")
    expect(sandbox.transcript).to_contain_text("Also at line 2 of the schema")
    expect(schema_editor(page).locator(".cm-lintRange-error")).to_have_count(2)
    expect(sandbox.editor.locator(".cm-lintRange-error")).to_have_count(0)
    open_schema(page, b"-" * 10_000_001)
    expect(page.locator(".sb-notice")).to_contain_text("larger than 10 MB")


def test_drafts_and_links_carry_the_schema(new_page, open_sandbox, site_url):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.context.route("**/worker-*.js", lambda route: route.fulfill(content_type="text/javascript", body=""))
    sandbox = open_sandbox(page)
    open_schema(page, DUMP.encode())
    expect(fold(page)).to_contain_text("7 lines")
    page.reload()
    expect(fold(page)).to_contain_text("7 lines")
    sandbox.button("Share").click()
    expect(page.get_by_text("Link copied")).to_be_visible()
    shared = page.evaluate("navigator.clipboard.readText()")
    assert shared.startswith(f"{site_url}sandbox/#v2.")
    sandbox.button("Reset").click()
    expect(fold(page)).to_contain_text("Paste or open")
    page.goto(shared)
    expect(fold(page)).to_contain_text("7 lines")

    open_sandbox(page, FROZEN_LINK)
    expect(sandbox.editor).to_have_text("A: TABLE frozen;")
    fold(page).click()
    expect(schema_editor(page)).to_have_text("CREATE TABLE frozen ();")
    page.evaluate("([key, value]) => { localStorage.clear(); localStorage.setItem(key, value) }", FROZEN_DRAFT)
    sandbox = open_sandbox(page.context.new_page())
    sandbox.button("Reset").click()
    expect(sandbox.editor).to_have_text("A: TABLE first;")
    fold(sandbox.page).click()
    expect(schema_editor(sandbox.page)).to_have_text("CREATE TABLE kept ();")
