"""Takes a page from its author's Markdown to the reader's HTML, on either side of the Markdown converter.

Whatever is wrong with a page is reported and the work goes on, so that one run finds every problem.
"""

import re
from collections.abc import Callable
from html import escape
from pathlib import Path, PurePosixPath

from lesson_engine.site import glossary
from lesson_engine.site.blocks import AuthorError, Block, replace_blocks, replace_in_prose
from lesson_engine.site.course import frames, words
from lesson_engine.site.course.navigation import lesson_list
from lesson_engine.site.figures import part_sandbox
from lesson_engine.site.library import Context, Library, address_of
from lesson_engine.site.markup import ids_in
from lesson_engine.site.rendering import RENDERERS

_EXAMPLE_LINK = re.compile(r"\]\(example:([^)\s]+)\)")
_PLACEHOLDER = re.compile(r"(?:<p>)?LESSONBLOCK(\d+)END(?:</p>)?")


def without_front_matter(text: str, markdown: str) -> str:
    """The Markdown of the file's text, with blank lines in front so that a block knows its line."""
    return "\n" * (text.count("\n") - markdown.count("\n")) + markdown


class Pages:
    def __init__(self, docs: Path, report: Callable[[str], None]) -> None:
        self.library, self.glossary, self.report = Library(docs), glossary.Glossary(docs), report
        self.drawn: list[str] = []
        self.anchors: dict[str, set[str]] = {}
        """The ids of each finished page, by its address."""
        self.words: dict[str, int] = {}
        """How many words each finished lesson or tab shows at first."""
        for problem in self.library.course.problems:
            report(problem)

    def markdown(self, page: str, markdown: str) -> str:
        context = Context(self.library, page)
        markdown = self._expanded(markdown, page, context)
        part = self.library.course.part_of(page)
        if part is None or part.gist.page != page:
            return markdown
        if part.lessons:
            markdown += f"\n\n## The lessons {{#lessons}}\n\n{self._placeholder(lesson_list(part, context))}"
        tabs = {"sandbox": self._placeholder(part_sandbox(part, self.library))}
        for tab, name in frames.TAB_FILES.items():
            file = str(PurePosixPath(page).with_name(name))
            if not (path := self.library.docs / file).exists():
                self.report(f"{page}: a part needs {file}")
            tabs[tab] = self._expanded(path.read_text(encoding="utf-8-sig") if path.exists() else "", file, context)
        return frames.joined(markdown, tabs)

    def html(self, page: str, html: str) -> str:
        context, meta = Context(self.library, page), self.library.sources[page].meta
        if page != glossary.PAGE and meta.get("glossary", True) and not meta.get("sheet"):
            html = self.glossary.marked(html, context.root)
        html = _PLACEHOLDER.sub(lambda found: self.drawn[int(found[1])], frames.with_landings(html))
        part = self.library.course.part_of(page)
        if part and part.gist.page == page:
            for tab, panel in frames.tabs_of(html).items():
                self._weigh(f"{page}#{tab}", panel)
            html = frames.framed_part(html, part, context)
        elif part:
            html = frames.framed_lesson(html, part, context)
            self._weigh(page, html)
        elif meta.get("essay"):
            html = f'<div class="essay">{html}</div>'
        elif meta.get("sheet"):
            html = f'<div class="sheet">{html}</div>'
        self.anchors[address_of(page)] = ids_in(html)
        return html

    def _weigh(self, name: str, html: str) -> None:
        count = self.words[name] = words.words_shown(html)
        if count > words.LIMIT:
            self.report(f"{name}: it shows {count:,} words at first, and the limit is {words.LIMIT:,}")

    def _expanded(self, markdown: str, file: str, context: Context) -> str:
        def draw(block: Block) -> str:
            try:
                return self._placeholder(RENDERERS[block.kind](block, context))
            except AuthorError as error:
                self.report(f"{block.place}: {error}")
                return self._placeholder(f'<div class="tl-refusal">{escape(str(error))}</div>')

        def link(found: re.Match[str]) -> str:
            try:
                return f"]({context.source_link(found[1])})"
            except AuthorError as error:
                self.report(f"{file}: {error}")
                return found[0]

        return replace_in_prose(_EXAMPLE_LINK, link, replace_blocks(markdown, file, draw))

    def _placeholder(self, html: str) -> str:
        """A word that stands for finished HTML until Markdown has done its work."""
        self.drawn.append(html)
        return f"LESSONBLOCK{len(self.drawn) - 1}END"
