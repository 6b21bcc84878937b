"""Every script that the site shows, for the tests that run them on a real server and in the browser."""

from pathlib import Path

from lesson_engine.site.computed.anomalies import anomaly_scripts
from lesson_engine.site.computed.conflicts import grid_scripts
from lesson_engine.site.figures import starters
from lesson_engine.site.library import Library
from lesson_engine.site.scripts import Example


def all_examples(docs: Path) -> list[Example]:
    """The SQL scripts, among them the cells of computed tables. None is run."""
    return [example for example in _everything(docs) if example.language == "sql"]


def all_snippets(docs: Path) -> list[Example]:
    return [example for example in _everything(docs) if example.language == "python"]


def _everything(docs: Path) -> list[Example]:
    library = Library(docs)
    examples = list(library.examples.values())
    for block in library.blocks:
        match block.kind:
            case "conflicts" | "blocks":
                examples += grid_scripts(block, docs)
            case "anomalies":
                examples += anomaly_scripts(block, docs)
            case "sandbox":
                examples += starters(docs, block.file)
    return list({example.id: example for example in examples}.values())
