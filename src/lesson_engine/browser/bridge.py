"""What the page's worker calls: a name and JSON in, JSON out. Nothing is kept that could not be computed again."""

import gc
import json
from collections.abc import Callable
from importlib import import_module

from lesson_engine.garbage import collecting_seldom
from lesson_engine.sql.errors import Refusal

CALLS = {
    "run": "stepping.run",
    "state": "stepping.state",
    "export": "stepping.export",
    "move": "editing.move",
    "send": "editing.send",
    "setup": "editing.setup",
    "search": "searches.search",
    "contention": "lab.advance",
    "opening": "stage.scenes.opening",
    "scene": "stage.scenes.scene_after",
    "review": "reviewing.reviewed",
    "diagnose": "diagnosing.diagnose",
    "mask": "diagnosing.mask",
    "shrink": "diagnosing.shrink",
    "levels": "variants.levels",
    "databases": "variants.databases",
}
"""The sandbox's calls, by module and function. Each module is imported on first use, which keeps start-up short."""


def warm() -> None:
    """Import what a run needs, while the reader may still be reading. Collection is off until this is done."""
    _function("run")("SELECT 1", "postgres")
    gc.freeze()
    gc.enable()


@collecting_seldom()
def call(name: str, arguments: str, progress: Callable[[str], None] | None = None) -> str:
    """The answer as JSON, or `!` and a sentence for the reader."""
    keywords = json.loads(arguments)
    if progress:
        keywords["progress"] = lambda value: progress(json.dumps(value))
    try:
        return json.dumps(_function(name)(**keywords))
    except Refusal as refusal:
        return f"!{refusal.message}"


def _function(name: str) -> Callable[..., object]:
    if name not in CALLS:
        from lesson_engine.browser import lesson_calls

        return lesson_calls.CALLS[name]
    module, attribute = CALLS[name].rsplit(".", 1)
    function: Callable[..., object] = getattr(import_module(f"lesson_engine.browser.{module}"), attribute)
    return function
