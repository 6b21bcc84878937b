"""The scheduled checks of a published site, on a small site and a small neighbour that are both on loopback."""

import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lesson_engine.site.published.offline import write_service_worker
from tests import published


class Host(SimpleHTTPRequestHandler):
    def do_GET(self):
        statuses = self.server.statuses.get(self.path)
        self.send_error(statuses.pop()) if statuses else super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.setattr(published, "PAUSES", (0, 0))

    def start(name, files, statuses=()):
        (folder := tmp_path / name).mkdir()
        for path, text in files.items():
            (folder / path).write_text(text)
        write_service_worker(folder, [path for path in files if path.endswith(".wasm")], "")
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=folder)))
        server.statuses = dict(statuses)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}/"

    with ExitStack() as stack:
        yield start


def test_a_dead_page_or_anchor_fails_and_a_passing_error_does_not(serve, capsys):
    pages = dict.fromkeys(("locks.html", "busy.html", "down.html"), '<h2 id="ROW-LOCKS">')
    manual = serve("manual", pages, {"/busy.html": [503, 503], "/down.html": [503] * 3, "/guarded": [403]})
    paths = ("locks.html#ROW-LOCKS", "locks.html#GONE", "moved.html", "busy.html", "down.html", "guarded")
    site = serve("site", {"index.html": "".join(f'<a class="x" href="{manual}{path}">' for path in paths)})
    assert published.main(["links", site]) == 1
    assert capsys.readouterr().out.splitlines() == [
        f"Not checked: {manual}guarded: status 403",
        f"{manual}down.html: status 503, linked from {site}",
        f"{manual}locks.html: no #GONE, linked from {site}",
        f"{manual}moved.html: status 404, linked from {site}",
    ]
    assert published.main(["links", manual]) == 0


def test_a_changed_or_missing_file_is_found(serve, tmp_path):
    site = serve("site", {"index.html": "Home", "python.wasm": ""})
    assert published.file_faults(site) == []
    (tmp_path / "site/index.html").write_text("Another deployment's")
    (tmp_path / "site/python.wasm").unlink()
    assert published.file_faults(site) == [f"{site}: not the file that was built", f"{site}python.wasm: status 404"]


def test_a_site_that_is_gone_is_a_fault(serve, capsys):
    assert published.main(["links", serve("site", {}) + "elsewhere"]) == 1
    assert "service-worker.js: status 404" in capsys.readouterr().out
