"""Running, stepping, inspecting, searching and comparing, in Chromium."""

import html
import json
import re

import pytest
from playwright.sync_api import expect

from lesson_engine import limits
from lesson_engine.dialects import VERSIONS
from lesson_engine.report.exports import EXPORTS
from lesson_engine.report.html import transcript_html
from lesson_engine.script import run_script

ACCOUNTS = """CREATE TABLE accounts (id int PRIMARY KEY, balance int);
INSERT INTO accounts VALUES (1, 100), (2, 100);
"""
HOLDS = f"{ACCOUNTS}A: BEGIN;\nA: SELECT id FROM accounts WHERE id = 1 FOR UPDATE;\n"
DEADLOCK = f"""{ACCOUNTS}A: BEGIN;
A: UPDATE accounts SET balance = 90 WHERE id = 1;
B: BEGIN;
B: UPDATE accounts SET balance = 80 WHERE id = 2;
A: UPDATE accounts SET balance = 110 WHERE id = 2;
B: UPDATE accounts SET balance = 120 WHERE id = 1;
A: COMMIT;
B: ROLLBACK;"""
DEBIT = """BEGIN;
SELECT balance FROM accounts WHERE id = 1 \\gset
UPDATE accounts SET balance = :balance - 10 WHERE id = 1;
COMMIT;
"""
TWO_DEBITS = f"{ACCOUNTS}A: {DEBIT}B: {DEBIT}Check: SELECT balance = 80 FROM accounts WHERE id = 1;"
MISSING_ROW = """CREATE TABLE t (id int PRIMARY KEY);
INSERT INTO t VALUES (10), (20);
A: BEGIN;
A: SELECT id FROM t WHERE id = 15 FOR UPDATE;
B: INSERT INTO t VALUES (16);
A: COMMIT;"""


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        (f"{HOLDS}B: SELECT id FROM accounts WHERE id = 2 FOR UPDATE;", "granted"),
        (f"{HOLDS}B: SELECT id FROM accounts WHERE id = 1 FOR UPDATE SKIP LOCKED;", "skipped"),
        (f"{HOLDS}B: SELECT id FROM accounts WHERE id = 1 FOR UPDATE NOWAIT;", "nowait-error"),
        (DEADLOCK, "deadlock"),
    ],
    ids=["granted", "skipped", "nowait", "deadlock"],
)
def test_an_edited_script_gives_each_outcome(sandbox, script, outcome):
    sandbox.write(script)
    sandbox.page.keyboard.press("Control+Enter")
    expect(sandbox.transcript.locator("[data-session=B] .tl-lock").last).to_have_attribute("data-outcome", outcome)
    assert sandbox.text() == script


def test_every_example_gives_the_transcript_that_cpython_gives(sandbox, presets, site_url):
    """The page's own worker is driven directly, as typing some hundreds of scripts would take minutes."""
    examples = sorted({(each["script"], each["dialect"]) for each in presets if each["language"] == "sql"})
    assert {dialect for _, dialect in examples} == {"postgres", "mysql"}

    sandbox.run("SELECT 1;")
    (worker,) = (worker for worker in sandbox.page.workers if "/assets/app/" in worker.url)
    shown = worker.evaluate(
        """async (calls) => {
            const answers = [], post = postMessage;
            for (const call of calls) {
                const data = { type: "call", name: "run", json: JSON.stringify(call) };
                answers.push(await new Promise((resolve) => {
                    self.postMessage = resolve;
                    dispatchEvent(new MessageEvent("message", { data }));
                }));
            }
            self.postMessage = post;
            return answers;
        }""",
        [{"script": script, "dialect": dialect, "root": site_url} for script, dialect in examples],
    )
    for (script, dialect), answer in zip(examples, shown, strict=True):
        assert answer["type"] == "done", (script, answer)
        assert json.loads(answer["json"])["html"] == transcript_html(run_script(script, dialect), site_url), script


def test_stepping_by_keys_moves_the_editor_and_the_state(sandbox, axe):
    page = sandbox.page
    sandbox.run(DEADLOCK)
    sandbox.button("Step forward").focus()
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    expect(page.locator(".sb-current-line")).to_have_text("A: UPDATE accounts SET balance = 110 WHERE id = 2;")
    expect(sandbox.transcript.get_by_text("deadlock detected")).to_be_hidden()

    sandbox.press("Locks")
    expect(page.get_by_role("row").filter(has_text="queued")).to_contain_text("A queued")
    assert axe(page) == []
    sandbox.press("Row versions")
    versions = page.get_by_role("region", name="Row versions").locator("tbody tr")
    expect(versions).to_have_text(["1100set-upAstep 2, in progressB", "190Astep 2, in progressA",
                                   "2100set-upBstep 4, in progressA", "280Bstep 4, in progressB"])  # fmt: skip
    assert axe(page) == []
    sandbox.press("Wait graph")
    graph = page.get_by_role("region", name="Wait graph")
    expect(graph).to_contain_text("A waits for B to get FOR NO KEY UPDATE on accounts id=2")
    sandbox.press("Step forward")
    expect(graph.locator(".is-cycle")).to_have_count(2)
    expect(graph).to_contain_text("Aborting B")
    assert axe(page) == []
    sandbox.press("Wait graph")


def test_moving_a_step_changes_the_script_and_the_result(sandbox):
    sandbox.run(f"{HOLDS}B: SELECT id FROM accounts FOR UPDATE NOWAIT; -- mine\nA: COMMIT;")
    sandbox.transcript.locator("[data-step='3'] .tl-sql").click()
    expect(sandbox.transcript).to_contain_text("55P03")
    sandbox.page.keyboard.press("Alt+ArrowDown")
    expect(sandbox.transcript).to_contain_text("Step 4 of 4")
    expect(sandbox.transcript).not_to_contain_text("55P03")
    assert sandbox.text() == f"{HOLDS}A: COMMIT;\nB: SELECT id FROM accounts FOR UPDATE NOWAIT; -- mine"


def test_live_sessions_block_wake_and_become_the_script(sandbox, axe):
    def send(session, text):
        prompt = sandbox.page.get_by_role("textbox", name=f"Statement for {session}")
        prompt.fill(text)
        prompt.press("Enter")
        return prompt

    sandbox.write(ACCOUNTS)
    sandbox.press("Live sessions")
    states = sandbox.page.locator(".sb-prompt output")
    send("A", "begin")
    send("A", "delete from accounts")
    expect(sandbox.transcript).to_contain_text("DELETE 2")
    send("B", "update accounts set balance = 0")
    expect(states).to_have_text(["idle in transaction", "waiting for A"])
    assert axe(sandbox.page) == []
    expect(send("A", "select 'open")).to_have_value("select 'open")
    expect(sandbox.transcript.get_by_role("alert")).to_contain_text("never closed")
    send("A", "rollback;")
    expect(states).to_have_text(["idle", "idle"])
    expect(sandbox.transcript).to_contain_text("UPDATE 2")
    typed = "A: begin;\nA: delete from accounts;\nB: update accounts set balance = 0;\nA: rollback;\n"
    assert sandbox.text() == f"{ACCOUNTS}\n{typed}"


def test_every_order_finds_the_lost_update_and_opens_it(sandbox, axe):
    sandbox.write(TWO_DEBITS)
    sandbox.press("Try every order")
    expect(sandbox.transcript).to_contain_text("Some orders break a Check")
    assert axe(sandbox.page) == []
    sandbox.press("Open in the timeline: outcome 1")
    expect(sandbox.transcript.locator(".tl-verdict")).to_have_text("Check failed")
    sandbox.press("Back to the outcomes")
    assert sandbox.text() == TWO_DEBITS

    sandbox.run(TWO_DEBITS.replace("BEGIN", "BEGIN ISOLATION LEVEL SERIALIZABLE"))
    expect(sandbox.transcript).to_contain_text("serialization failure")
    sandbox.page.get_by_label("Retry a failed transaction").select_option("twice")
    expect(sandbox.transcript.locator(".sb-verdict strong")).to_have_text("No order breaks a Check.")
    sandbox.page.get_by_label("Retry a failed transaction").select_option("never")


@pytest.mark.parametrize("database", ["PostgreSQL", "MySQL"])
def test_from_a_lost_update_to_a_fix_that_passes_everywhere(sandbox, database):
    verdict = sandbox.transcript.locator(".sb-verdict strong")
    checks = sandbox.transcript.locator(".sb-cell .tl-verdict")
    sandbox.picker.select_option(label="A lost update, hiding in another order")
    sandbox.press(database)
    expect(sandbox.transcript.locator(".tl-verdict")).to_have_text("Check passed")
    sandbox.press("Try every order")
    expect(verdict).to_contain_text("Some orders break a Check")
    sandbox.press("Open in the timeline: outcome 1")
    expect(sandbox.transcript.locator(".tl-verdict")).to_have_text("Check failed")
    expect(sandbox.transcript).to_contain_text("Showing outcome 1")
    sandbox.press("Both databases")
    expect(checks).to_have_text(["Check failed"] * 2)

    sandbox.press("Timeline")
    sandbox.run(sandbox.text().replace(" \\gset", " FOR UPDATE \\gset"))
    expect(sandbox.transcript).not_to_contain_text("Showing outcome")
    expect(sandbox.transcript).to_contain_text("waits for A")
    expect(sandbox.transcript.locator(".tl-verdict")).to_have_text("Check passed")
    sandbox.press("Try every order")
    expect(verdict).to_have_text("No order breaks a Check.")
    sandbox.press("Both databases")
    expect(checks).to_have_text(["Check passed"] * 2)
    sandbox.press("Isolation levels")
    # Above READ COMMITTED, PostgreSQL refuses the second debit, which its client would have to send again.
    passes = ["Check passed"] * 4 if database == "MySQL" else ["Check passed", "Check failed", "Check failed"]
    expect(checks).to_have_text(passes)
    expect(sandbox.transcript.get_by_text("40001")).to_have_count(passes.count("Check failed"))
    expect(sandbox.button(database)).to_have_attribute("aria-pressed", "true")


def test_a_table_made_at_a_prompt_is_there_on_starting_again(sandbox):
    sandbox.press("Live sessions")
    prompt = sandbox.page.get_by_role("textbox", name="Statement for A")
    for text, shown in (("create table t (n int)", "Set-up"), ("select count(*) + 41 as n from t", "1 step")):
        prompt.fill(text)
        prompt.press("Enter")
        expect(sandbox.transcript).to_contain_text(shown)
    sandbox.press("Start again from the set-up")
    expect(sandbox.editor).not_to_contain_text("select")
    expect(sandbox.editor).to_contain_text("create table t (n int);")


def test_the_search_goes_on_unasked_to_the_deadlock_of_two_statements(sandbox):
    lock = "SELECT id FROM accounts ORDER BY id"
    sandbox.write(f"{ACCOUNTS}A: {lock} FOR UPDATE;\nB: {lock} DESC FOR UPDATE;")
    sandbox.press("Try every order")
    expect(sandbox.transcript.locator(".sb-verdict")).to_contain_text(re.compile("deadlock.*at each row lock"))
    expect(sandbox.transcript.locator(".sb-details")).to_contain_text("it takes a race inside one")


def test_a_stopped_search_is_not_called_safe(sandbox):
    step = "UPDATE accounts SET balance = (balance * 7 + {}) % 1000003 WHERE id = 1;\n"
    sandbox.write(ACCOUNTS + "".join(f"S{n}: {step.format(n) * 6}" for n in range(6)) + "Check: SELECT true;")
    sandbox.button("Try every order").click()
    expect(sandbox.transcript.get_by_role("progressbar", name="Budget spent")).to_be_visible()
    sandbox.press("Stop")
    expect(sandbox.transcript).to_contain_text("does not show that the script is safe")
    sandbox.write("SELECT 6 * 7;")
    sandbox.press("Timeline")
    expect(sandbox.transcript.get_by_role("cell")).to_have_text("42")


def test_isolation_levels_side_by_side(sandbox, axe):
    read = "A: SELECT balance FROM accounts WHERE id = 1;\n"
    sandbox.write(f"{ACCOUNTS}A: BEGIN;\n{read}B: UPDATE accounts SET balance = 5;\n{read}")
    sandbox.press("Isolation levels")
    expect(sandbox.transcript).to_contain_text("The first difference is at step 4")
    expect(sandbox.transcript.locator(".is-first .tl-table td")).to_have_text(["5", "100", "100"])
    assert axe(sandbox.page) == []


def test_the_switch_shows_the_release_that_is_modelled(sandbox):
    expect(sandbox.button("PostgreSQL")).to_contain_text(VERSIONS["postgres"])
    sandbox.button("MySQL").click()
    expect(sandbox.button("MySQL")).to_contain_text(VERSIONS["mysql"])


def test_both_databases_and_the_locked_gap(sandbox, axe):
    sandbox.write(MISSING_ROW)
    sandbox.press("Both databases")
    expect(sandbox.transcript).to_contain_text("The first difference is at step 3")
    sandbox.transcript.get_by_role("button", name="MySQL").click()
    sandbox.settle()
    sandbox.press("Indexes")
    lanes = sandbox.page.locator(".sb-lane")
    expect(lanes).to_have_text([re.compile("A .*X gap.*gap before t id=20"), re.compile("B waits to insert")])
    gap = lanes.first.locator(".is-gap").bounding_box()
    ten, twenty = (sandbox.page.locator(".sb-record", has_text=key).bounding_box() for key in ("id=10", "id=20"))
    assert (gap["x"], gap["x"] + gap["width"]) == pytest.approx((ten["x"] + ten["width"], twenty["x"]), abs=1)
    assert axe(sandbox.page) == []
    sandbox.press("Indexes")


@pytest.mark.parametrize(
    ("step", "marked", "cause"),
    [
        ("SELECT '🔒', balanse FROM accounts", "balanse", 'column "balanse" does not exist'),
        ("SELECT id FROM accounts FOR UPDATE ORDER BY id", "ORDER", "syntax error"),
        ("SELECT 'open", "'", "never closed"),
    ],
)
def test_a_mistake_is_underlined_with_its_cause(sandbox, step, marked, cause):
    sandbox.run(f"{ACCOUNTS}A: {step};")
    mark = sandbox.page.locator(".cm-lintRange-error")
    expect(mark).to_have_text(marked)
    mark.hover()
    expect(sandbox.page.locator(".cm-tooltip-lint")).to_contain_text(cause)


def test_markup_stays_text_in_every_view(sandbox):
    markup = "<img src=x>"
    sandbox.write(
        f"""CREATE TABLE "{markup}" ("{markup}" text PRIMARY KEY);
        INSERT INTO "{markup}" VALUES ('{markup}');
        A: BEGIN; SELECT * FROM "{markup}" FOR UPDATE; -- {markup}
        B: DELETE FROM "{markup}" RETURNING *;
        A: SELECT '{markup}'::int;"""
    )
    for view in ("Try every order", "Isolation levels", "Both databases", "Live sessions", "Timeline"):
        sandbox.press(view)
        if view != "Both databases":
            expect(sandbox.transcript).to_contain_text(markup)
        assert sandbox.page.locator(".sb-root img:not(.cm-widgetBuffer)").count() == 0
    for panel in ("Row versions", "Locks", "Wait graph"):
        sandbox.press(panel)
        expect(sandbox.page.get_by_role("region", name=panel)).to_contain_text(markup)
    sandbox.press("Wait graph")


@pytest.mark.parametrize(
    ("label", "export"),
    [
        ("Markdown for a bug report", "markdown"),
        ("Mermaid sequence diagram", "mermaid"),
        ("Steps for real terminals", "psql"),
        ("isolationtester spec", "spec"),
    ],
)
def test_exports_are_the_engines(sandbox, label, export):
    sandbox.write(DEADLOCK)
    with sandbox.page.expect_download() as download:
        sandbox.menu(label)
    assert download.value.path().read_text(encoding="utf-8") == EXPORTS[export](run_script(DEADLOCK))


def test_a_file_is_opened_as_people_save_it_and_saved_again(sandbox):
    sandbox.open_file("My case.sql", b"\xef\xbb\xbf" + DEADLOCK.replace("\n", "\r\n").encode())
    expect(sandbox.transcript).to_contain_text("deadlock detected")
    with sandbox.page.expect_download() as download:
        sandbox.menu("Save as .sql")
    saved = f"{DEADLOCK}\n-- database: postgres\n"
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("my-case.sql", saved)

    for content, complaint in ((b"\xff\xfeA\0", "not UTF-8"), (b" " * (limits.SCRIPT_BYTES + 1), "larger than 1 MB")):
        sandbox.open_file("bad.sql", content)
        expect(sandbox.page.locator(".sb-notice")).to_contain_text(complaint)
        assert sandbox.text() == DEADLOCK


def nested(opening, closing, depth):
    return f"SELECT {opening * depth}1{closing * depth};"


@pytest.mark.parametrize(
    "script",
    [
        nested("(", ")", limits.NESTING - 5),
        nested("(SELECT ", ")", limits.NESTING // 2 - 3),
        nested("(SELECT ", ")", limits.NESTING - 3),
        nested("(\n", ")\n", 5000),
        "SELECT 1" + "\n+ 1" * 5000,
        "SELECT repeat('x', 2000000000)",
        "SELECT 3000000000 + 1, 9223372036854775807 + 1",
        "".join(f"S{number}: SELECT 1;" for number in range(limits.SESSIONS + 1)),
    ],
    ids=["brackets", "subqueries", "deep subqueries", "too deep", "long chain", "huge value", "64 bits", "sessions"],
)
def test_limits_are_the_same_as_in_cpython(sandbox, script):
    sandbox.open_file("limit.sql", script.encode())
    expect(sandbox.picker).to_contain_text("limit")
    sandbox.settle()
    expected = html.unescape(re.sub("<[^>]*>", "", transcript_html(run_script(script))))
    assert sandbox.transcript.locator(".tl").text_content() == expected


def test_a_thousand_steps_can_be_stepped_through(sandbox):
    steps = "".join(f"{'AB'[n % 2]}: UPDATE accounts SET balance = {n} WHERE id = 1;\n" for n in range(1000))
    sandbox.open_file("long.sql", (ACCOUNTS + steps).encode())
    expect(sandbox.transcript.locator(".tl-summary")).to_have_text("1,000 steps")
    sandbox.page.get_by_label("Step back").click()
    sandbox.page.keyboard.press("ArrowLeft")
    expect(sandbox.transcript.locator(".is-current")).to_be_in_viewport()
    expect(sandbox.page.locator(".sb-current-line")).to_contain_text("balance = 998")
    sandbox.page.get_by_role("slider", name="Step").fill("500")
    expect(sandbox.transcript.locator(".is-current .tl-status")).to_be_in_viewport()


def test_more_steps_than_a_page_can_lay_out_are_refused(sandbox):
    sandbox.open_file("longer.sql", b"A: SELECT 1;\n" * 3001)
    expect(sandbox.transcript.get_by_role("alert")).to_contain_text("up to 3,000 steps")


def test_the_editor_is_no_trap_for_the_keyboard(sandbox):
    sandbox.editor.focus()
    sandbox.page.keyboard.press("Tab")
    expect(sandbox.button("Timeline")).to_be_focused()
