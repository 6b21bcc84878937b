"""A part's tabs, maps, readout and search, worked by keyboard."""

import json
import re

from playwright.sync_api import expect

VOICE = """
window.spoken = [];
Object.defineProperty(window, "speechSynthesis", { value: { speak: (each) => spoken.push(each), cancel() {} } });
"""


def press(control, key="Enter"):
    control.focus()
    control.page.keyboard.press(key)


def test_each_tab_has_an_address_and_the_arrow_keys_move_between_them(page, site_url):
    page.goto(f"{site_url}row-locks/")
    expect(page.get_by_text("Part 4 of 6")).to_be_visible()
    press(page.get_by_role("tab", name="Gist"), "ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tab", name="Q&A")).to_be_focused()
    expect(page.get_by_role("tabpanel")).to_have_accessible_name("Q&A")
    assert page.url.endswith("#qa")
    page.reload()
    expect(page.get_by_role("tabpanel")).to_have_accessible_name("Q&A")
    page.go_back()
    expect(page.get_by_role("tabpanel")).to_have_accessible_name("Maps")
    page.go_back()
    expect(page.get_by_role("tabpanel")).to_have_accessible_name("Gist")


def test_the_sequence_steps_along_either_branch(page, site_url, axe):
    page.goto(f"{site_url}row-locks/#maps")
    diagram = page.locator("lesson-sequence").first
    caption = diagram.get_by_role("status")
    press(diagram.get_by_role("button", name="Next"))
    expect(caption).to_contain_text("BEGIN")
    endings = []
    for branch in diagram.get_by_role("group", name="Branch").get_by_role("button").all():
        press(branch)
        for _ in range(20):
            page.keyboard.press("ArrowRight")
        expect(diagram.get_by_role("button", name="Next")).to_be_disabled()
        expect(diagram.locator(".is-current:visible")).to_have_count(1)
        endings.append(caption.inner_text())
    assert len(set(endings)) == 2
    assert axe(page) == []


def test_the_map_explains_nodes_and_edges_and_exports(page, site_url):
    page.goto(f"{site_url}row-locks/#maps")
    figure = page.locator("figure:has(lesson-map)")
    panel = figure.locator("lesson-map").get_by_role("status")
    node = figure.locator(".wide .node").first
    press(node)
    expect(panel).to_contain_text(node.get_attribute("aria-label"))
    press(figure.locator(".wide .edge").first, "Space")
    expect(panel.locator("dt")).to_have_text(["Protocol", "Direction", "Effect", "Consequence"])
    press(figure.get_by_text("Export as Mermaid"))
    with page.expect_download() as download:
        press(figure.get_by_role("button", name="Save"))
    text = download.value.path().read_text()
    assert download.value.suggested_filename not in ("diagram.mmd", ".mmd", "null.mmd")
    assert text.startswith("flowchart TD\n")
    assert text.count("-->") == figure.locator(".wide .edge").count()


def test_the_readout_speaks_prose_only_when_asked(page, site_url):
    page.add_init_script(VOICE)
    page.goto(f"{site_url}row-locks/")
    assert page.evaluate("spoken.length") == 0
    press(page.get_by_role("button", name="Read aloud"))
    first = page.evaluate("spoken[0].text")
    expect(page.locator(".being-read")).to_contain_text(first)
    press(page.get_by_role("button", name="Pause"))
    page.evaluate("spoken[0].onend()")
    page.get_by_role("combobox", name="Speed").select_option("1.5")
    assert page.evaluate("spoken.length") == 1
    press(page.get_by_role("button", name="Resume"))
    assert page.evaluate("[spoken[1].text, spoken[1].rate]") == [first, 1.5]
    said = page.evaluate(
        "() => { for (let i = 1; i < spoken.length; i++) spoken[i].onend(); return spoken.map((each) => each.text); }"
    )
    assert len(said) > 15
    assert not [text for text in said if "CREATE TABLE" in text or "A: BEGIN" in text]
    expect(page.get_by_role("button", name="Read aloud")).to_be_visible()
    expect(page.locator(".being-read")).to_have_count(0)


def test_the_readout_starts_where_a_jump_landed(page, site_url):
    page.add_init_script(VOICE)
    page.goto(f"{site_url}row-locks/#check-then-act")
    page.get_by_role("button", name="Read aloud").dispatch_event("click")
    expect(page.locator("#check-then-act")).to_contain_text(page.evaluate("spoken[0].text"))


def test_on_a_phone_the_caption_leaves_its_step_in_view(new_page, site_url):
    page = new_page(viewport={"width": 360, "height": 740})
    page.goto(f"{site_url}row-locks/#maps")
    diagram = page.locator("lesson-sequence").first
    for _ in range(5):
        press(diagram.get_by_role("button", name="Next"))
        step, panel = (diagram.locator(each).bounding_box() for each in (".is-current:visible", ".sequence-panel"))
        assert step["y"] + step["height"] <= panel["y"]


def test_a_browser_without_speech_gets_a_sentence(page, site_url):
    page.add_init_script("Object.defineProperty(window, 'speechSynthesis', { value: undefined })")
    page.goto(f"{site_url}row-locks/")
    expect(page.get_by_role("group", name="Voice readout")).to_have_text("This browser cannot read aloud.")


def test_search_finds_a_folded_answer_and_its_link_opens_it(searching_page, site_url):
    page = searching_page
    page.goto(f"{site_url}row-locks/#qa")
    question = page.locator("details.question").nth(3)
    expect(question.locator("p").first).to_be_hidden()
    anchor = question.locator(".landing").first.get_attribute("id")
    words = " ".join(re.findall(r"[a-z]{5,}", question.text_content())[:12])
    page.goto(site_url)
    page.get_by_role("textbox", name="Search").press_sequentially(words)
    page.locator(f".md-search-result a[href$='#{anchor}']").evaluate("(link) => link.click()")
    expect(question.locator("p").first).to_be_in_viewport()


def test_search_leads_into_a_code_tab(searching_page, site_url, site_dir):
    page = searching_page
    page.goto(f"{site_url}recipes/")
    block = page.locator(".tabbed-block").nth(2)
    expect(block).to_be_hidden()
    address = f"recipes/#{block.locator('.landing').first.get_attribute('id')}"
    assert address in {
        entry["location"] for entry in json.loads((site_dir / "search/search_index.json").read_bytes())["docs"]
    }
    page.goto(site_url + address)
    expect(block).to_be_in_viewport()


def test_a_cell_of_the_matrix_opens_its_script(page, site_url):
    page.goto(f"{site_url}isolation-levels/matrix/")
    expect(page.locator(".cell-script:visible")).to_have_count(0)
    press(page.locator(".matrix a", has_text="40001").first)
    expect(page.locator(".cell-script:visible")).to_contain_text("ERROR 40001")


def test_what_blocks_what_follows_the_pickers(page, site_url):
    page.goto(f"{site_url}what-blocks-what/")
    verdict = page.locator("lesson-blocks").get_by_role("status")
    expect(verdict).to_contain_text(re.compile("B waits. A's .* in step 2"))
    for picker in page.locator("lesson-blocks select").all():
        press(picker, "Home")
    expect(verdict).to_contain_text("B does not wait")
    page.goto(f"{site_url}glossary/")
    page.go_back()
    page.wait_for_url("**/what-blocks-what/")
    expect(verdict).to_be_visible()
    # The browser may bring the reader's pair back or not. Either way the verdict must be that of the pair on show.
    held, asked = page.locator("lesson-blocks select").evaluate_all("(all) => all.map((each) => each.selectedIndex)")
    expect(page.locator("lesson-blocks tbody tr").nth(held).locator("td").nth(asked)).to_contain_class("is-current")


def test_a_glossary_term_shows_its_meaning(page, site_url):
    page.goto(f"{site_url}row-locks/")
    term = page.locator("a.term").first
    meaning = term.get_attribute("title")
    term.hover()
    expect(page.get_by_role("tooltip").filter(has_text=meaning)).to_be_visible()


def test_pythons_tuples_get_no_tooltip(site_dir):
    assert 'class="term"' not in (site_dir / "reference/python/index.html").read_text(encoding="utf-8")


def test_the_cheat_sheet_prints_on_one_page(page, site_url):
    page.goto(f"{site_url}cheat-sheet/")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1, paper


def test_a_lesson_is_whole_without_javascript(new_page, site_url):
    page = new_page(java_script_enabled=False)
    page.goto(f"{site_url}row-locks/")
    for selector in (".tl-row", "lesson-map svg.wide", ".branch >> nth=1"):
        expect(page.locator(selector).first).to_be_visible()
    page.goto(f"{site_url}row-locks/#exercise-second-check")
    page.locator(".moved:visible a").click()
    expect(page.locator(".exercise .without-script").first).to_be_visible()
    press(page.locator(".exercise-solution > summary").first)
    expect(page.locator(".exercise-solution .tl-sql:visible").first).to_be_visible()
