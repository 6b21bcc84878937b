"""Checks some pages as the build would, without building anything: their blocks, their length and their old anchors."""

import argparse
import sys
from pathlib import Path

from markdown import Markdown
from mkdocs.config import load_config
from mkdocs.utils import meta

from lesson_engine.report.text import transcript_text
from lesson_engine.site.blocks import AuthorError
from lesson_engine.site.course.addresses import Addresses, released
from lesson_engine.site.library import address_of
from lesson_engine.site.pages import Pages, without_front_matter
from lesson_engine.site.scripts import Example, page_of


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lesson_engine.site", description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path, help="Markdown files or folders under docs/")
    parser.add_argument("--show", nargs="?", const="", metavar="ID", help="print the transcripts, or just one")
    arguments = parser.parse_args()
    paths = [path.resolve() for path in arguments.pages]
    docs = next((folder for folder in (paths[0], *paths[0].parents) if folder.name == "docs"), None)
    if docs is None or not all(path.exists() for path in paths):
        parser.error("each page must exist, under a folder named docs")
    problems: list[str] = []
    pages = Pages(docs, problems.append)
    library, config = pages.library, load_config(docs_dir=str(docs))
    chosen = {page_of(file) for file in library.sources if any((docs / file).is_relative_to(path) for path in paths)}
    for page in sorted(chosen & library.sources.keys()):
        text = (docs / page).read_text(encoding="utf-8-sig")
        converter = Markdown(extensions=config.markdown_extensions, extension_configs=config.mdx_configs)
        pages.html(page, converter.convert(pages.markdown(page, without_front_matter(text, meta.get_data(text)[0]))))
    for example in library.examples.values():
        if example.page in chosen and arguments.show in ("", example.id):
            _show(example)
    problems += _lost(pages, chosen)
    print(*(f"{count:6,} words  {name}" for name, count in pages.words.items()), sep="\n")
    print(*(f"docs/{problem}" for problem in problems), f"{len(chosen)} pages, {len(problems)} problems", sep="\n")
    return int(bool(problems))


def _lost(pages: Pages, chosen: set[str]) -> list[str]:
    """A part's old anchors can be judged only with all its lessons."""
    library = pages.library
    partial = {part.gist.page for part in library.course.parts if {each.page for each in part.sources} - chosen}
    judged = {address_of(page): page for page in chosen - partial}
    addresses = Addresses(library, pages.anchors)
    return [
        f"{judged[page]}: nothing has the released anchor #{anchor}"
        for page, _, anchor in (address.partition("#") for address in released(library.docs))
        if page in judged and not addresses.find(f"{page}#{anchor}")
    ]


def _show(example: Example) -> None:
    try:
        text = example.output() if example.language == "python" else transcript_text(example.run(), sys.stdout.isatty())
    except AuthorError:
        return  # It is among the problems.
    print(f"== {example.id}: {example.title}\n\n{text}\n")


if __name__ == "__main__":
    sys.exit(main())
