"""Python snippets: they print, they stop, and the browser keeps them to themselves."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect


@pytest.fixture
def snippet(sandbox):
    sandbox.menu("New Python snippet")
    return sandbox


def test_a_snippet_has_the_engine_and_cannot_change_a_later_run(snippet, axe):
    probe = "import lesson_engine\nprint(lesson_engine.LockTable().request('A', 1, 'FOR UPDATE', 'wait'))\n"
    damage = "import asyncio, builtins\nlesson_engine.LockTable = builtins.print = None\n"
    snippet.run(f"{probe}{damage}asyncio.run(asyncio.sleep(0))")
    expect(snippet.transcript.locator("pre")).to_contain_text("granted\nLine 5: asyncio cannot run here.")
    snippet.run(f"{probe}import numpy")
    expect(snippet.transcript.locator("pre")).to_contain_text("granted\nLine 3: ModuleNotFoundError")
    expect(snippet.transcript.locator("pre")).to_contain_text("cannot load a native module")
    expect(snippet.page.locator(".cm-lintRange-error").last).to_contain_text("numpy")
    assert axe(snippet.page) == []


def test_every_snippet_of_the_course_prints_what_cpython_prints(snippet, presets):
    scripts = sorted({preset["script"] for preset in presets if preset["language"] == "python"})
    assert scripts
    # Each run starts an interpreter, so one run takes them all, each with globals of its own.
    program = f"for script in {scripts!r}:\n    exec(script, {{'__name__': '__main__'}})\n    print('=' * 20)"
    snippet.open_file("snippets.py", program.encode())
    expect(snippet.transcript).to_contain_text("when you press Run")
    snippet.press("Run")
    expected = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert snippet.transcript.locator("pre").text_content() == expected


def test_an_endless_loop_can_be_stopped_and_endless_output_stops_itself(snippet):
    snippet.write("print('<b>started</b>\\n' * 2000)\nwhile True: pass")
    snippet.button("Run").click()
    expect(snippet.transcript).to_contain_text("<b>started</b>")
    expect(snippet.transcript).to_contain_text("Running. Press Stop to end it.")
    snippet.press("Stop")
    expect(snippet.transcript.get_by_text("Stopped.")).to_be_in_viewport()
    snippet.run("while True: print('again')")
    expect(snippet.transcript).to_contain_text("printed more than the page shows")


def test_the_browser_denies_the_network_and_stored_data(snippet, site_url):
    """The request is for this site itself, in the mode that needs no permission from the server."""
    snippet.page.expected_errors += ["Content Security Policy"]
    snippet.run(
        f"""import js
print(js.origin)
attempts = {{
    "request": "const r = new XMLHttpRequest(); r.open('GET', '{site_url}?snippet', false); r.send()",
    "database": "indexedDB.open('any')",
    "cache": "caches.keys()",
    "storage": "localStorage.length",
}}
for name, code in attempts.items():
    try:
        js.eval(code)
        print(name, "allowed")
    except Exception:
        print(name, "denied")
js.eval("fetch('{site_url}?snippet', {{mode: 'no-cors'}}).catch(() => null)")
import socket
socket.socket()"""
    )
    printed = snippet.transcript.locator("pre")
    expect(printed).to_contain_text("null\nrequest denied\ndatabase denied\ncache denied\nstorage denied")
    expect(printed).to_contain_text("Snippets have no network")
