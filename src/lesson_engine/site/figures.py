"""Examples, snippets and the sandbox as HTML. Each is whole as it stands, and the page's script makes it editable."""

from collections.abc import Iterable
from dataclasses import replace
from html import escape
from pathlib import Path

from markdown.extensions.codehilite import CodeHilite

from lesson_engine.browser import stepping
from lesson_engine.dialects import PRODUCTS
from lesson_engine.report.html import transcript_html
from lesson_engine.site.blocks import AuthorError, Block, fields
from lesson_engine.site.course.outline import Part
from lesson_engine.site.library import Context, Library
from lesson_engine.site.markup import data_script, inline
from lesson_engine.site.scripts import Example, read_example
from lesson_engine.site.stages import stage_html


def example_block(block: Block, context: Context) -> str:
    library = context.library
    if isinstance(block.header, dict) and "use" in block.header:
        header = fields(block.header, "use", "folded")
        example = replace(library.example(header["use"]), folded=bool(header.get("folded")))
        if library.course.part_of(context.page) is None:
            example = replace(example, stage={})  # Whoever looks up an error wants the answer, and no puzzle.
        return figure(example, context, anchor=f"{example.anchor}-again-{block.line}")
    example = read_example(block, library.docs)
    if len(definitions := library.definitions.get(example.id, [])) > 1:
        raise AuthorError(f"the id {example.id} is used at {' and '.join(each.place for each in definitions)}")
    example.check()
    return figure(example, context)


def figure(example: Example, context: Context, *, anchor: str = "", classes: str = "") -> str:
    if example.language == "python":
        code = CodeHilite(example.source, lang="python", nowrap=True).hilite(shebang=False)
        badge = "Python"
        content = (
            f'<div class="example-source highlight"><div class="example-code" tabindex="0">{code}</div></div>'
            '<div class="example-output">'
            f'<div class="example-printed" tabindex="0">{escape(example.output())}</div></div>'
        )
    else:
        badge = PRODUCTS[example.dialect]
        content = f'<div class="example-output">{transcript_html(example.run(), context.root)}</div>'
    if example.stage:
        content = _staged(example, content, context)
    runnable = (
        f'<lesson-example dialect="{example.dialect}" language="{example.language}" script="{escape(example.source)}"'
        f" data-search-exclude>{content}</lesson-example>"
    )
    if "ask" in example.stage:
        runnable = f'<p class="stage-ask">{inline(example.stage["ask"])}</p>{runnable}'
    classes += " staged" * bool(example.stage)
    caption = f'<span class="example-title">{inline(example.title)}</span> <span class="example-badge">{badge}</span>'
    opening = f'<figure class="{" ".join(["example", *classes.split()])}" id="{anchor or example.anchor}">'
    if example.folded:
        return (
            f"{opening}<figcaption hidden data-search-exclude><span>{inline(example.title)}</span></figcaption>"
            f'<details class="example-fold"><summary>{caption}</summary>{runnable}</details></figure>'
        )
    return f"{opening}<figcaption>{caption}</figcaption>{runnable}</figure>"


def _staged(example: Example, transcript: str, context: Context) -> str:
    then = f"<p>{inline(example.stage['then'])}</p>" if "then" in example.stage else ""
    return (
        f"{stage_html(example.source, example.dialect, example.stage, then, context)}"
        f'<details class="diagram-more stage-transcript"><summary>Transcript</summary>{transcript}{then}</details>'
    )


def sandbox_block(block: Block, context: Context) -> str:
    """The sandbox page: its own presets, then those of each part in order."""
    library = context.library
    presets = [_starter(example, context) for example in starters(library.docs, context.page)]
    for part in library.course.parts:
        presets += [_preset(example, f"{part.number}. {part.gist.title}") for example, _ in _examples(part, library)]
    return _sandbox(presets, " page")


def part_sandbox(part: Part, library: Library) -> str:
    return _sandbox([_preset(example, title.replace("`", "")) for example, title in _examples(part, library)], "")


def _examples(part: Part, library: Library) -> list[tuple[Example, str]]:
    """In the order of the course, each with the title of its page."""
    examples = library.examples.values()
    return [(example, source.title) for source in part.sources for example in examples if example.page == source.page]


def starters(docs: Path, page: str) -> Iterable[Example]:
    """The scripts that lie beside the sandbox's page. The first line of each is a comment that gives its title."""
    for path in sorted((docs / page).parent.iterdir()):
        if path.suffix in (".sql", ".py"):
            source = path.read_text(encoding="utf-8")
            example = Example(f"sandbox-{path.stem}", source.partition("\n")[0].lstrip("-# "), source, page)
            if path.suffix == ".py":
                example = replace(example, language="python")
            yield replace(example, dialect="mysql") if "mysql" in path.stem else example


def _starter(example: Example, context: Context) -> dict[str, object]:
    """It comes with the engine's answer, which the page shows while the engine itself is on its way."""
    preset = _preset(example, "Start here")
    if example.language == "sql":
        preset["run"] = stepping.run(example.source, example.dialect, context.root)
    return preset


def _preset(example: Example, group: str) -> dict[str, object]:
    return {
        "title": example.title.replace("`", ""),
        "group": group,
        "script": example.source,
        "dialect": example.dialect,
        "language": example.language,
    }


def _sandbox(presets: list[dict[str, object]], attributes: str) -> str:
    return (
        f"<lesson-sandbox{attributes} data-search-exclude>{data_script(presets)}<noscript><p>The sandbox needs "
        "JavaScript. Every example in the lessons shows its result without it.</p></noscript></lesson-sandbox>"
    )
