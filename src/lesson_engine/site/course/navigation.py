"""The ways through the course: the sidebar, the map, a part's list of lessons, and what follows a lesson.

Each link to a lesson names its exercises, from which the page's script works out the reader's progress.
"""

from collections.abc import Iterable
from html import escape
from typing import Any

from mkdocs.structure.nav import Link, Section
from mkdocs.structure.pages import Page

from lesson_engine.site.blocks import Block
from lesson_engine.site.course.outline import Course, Part, Source
from lesson_engine.site.library import Context, address_of
from lesson_engine.site.markup import inline


def with_lessons(nav: list[Any], course: Course) -> list[Any]:
    """The `nav` of mkdocs.yml, with each part's lessons after it."""
    lessons = {part.gist.page: [lesson.page for lesson in part.lessons] for part in course.parts}
    entries: list[Any] = []
    for entry in nav:
        title, target = next(iter(entry.items())) if isinstance(entry, dict) else (None, entry)
        if isinstance(target, list):
            entries.append({title: with_lessons(target, course)})
        else:
            entries += [entry, *lessons.get(target, ())]
    return entries


def _keys(sources: Iterable[Source]) -> str:
    return f'data-exercises="{" ".join(key for source in sources for key in source.exercises)}"'


def _stop(source: Source, root: str, current: str = "", *, label: str = "", summary: bool = False) -> str:
    address = address_of(source.page)
    here = ' aria-current="page"' if source.page == current else ""
    more = f"<small>{inline(source.summary)}</small>" if summary else ""
    return (
        f'<li><a class="stop" href="{root}{address}" data-lesson="{address}" {_keys([source])}{here}>'
        f"<span>{label or inline(source.title)}</span> {more}</a></li>"
    )


def _stops(part: Part, root: str, current: str = "", *, gist: bool = True, summary: bool = False) -> str:
    items = [_stop(part.gist, root, current, label="The gist")] if gist else []
    for chapter, lessons in part.chapters.items():
        items += [f'<li class="chapter">{inline(chapter)}</li>'] if chapter else []
        items += [_stop(lesson, root, current, summary=summary) for lesson in lessons]
    return f'<ol class="route">{"".join(items)}</ol>'


def _ring(part: Part) -> str:
    return f'<span class="ring" {_keys(part.sources)}>{part.number}</span>'


def lesson_list(part: Part, context: Context) -> str:
    return f'<div class="lesson-list" data-search-exclude>{_stops(part, context.root, gist=False, summary=True)}</div>'


def _length(part: Part) -> str:
    optional = sum(len(lessons) for chapter, lessons in part.chapters.items() if chapter.startswith("Optional"))
    return f"{len(part.lessons) - optional} lessons" + (f", and {optional} optional" if optional else "")


def course_block(block: Block, context: Context) -> str:
    """The map. A `brief` one has the parts alone."""
    brief = block.header == {"brief": True}
    parts = "".join(
        f'<section class="course-part"><a class="course-title" href="{context.link(address_of(part.gist.page))}">'
        f"{_ring(part)} <span>{inline(part.gist.title)}</span></a><p>{inline(part.gist.summary)}</p>"
        f'<p class="tally" {_keys(part.sources)}>{_length(part)}</p>'
        f"{'' if brief else _stops(part, context.root)}</section>"
        for part in context.library.course.parts
    )
    return f'<div class="course{" brief" * brief}" data-search-exclude>{parts}</div>'


def up_next(context: Context) -> str:
    """What comes after this page of the course, if anything does."""
    course = context.library.course
    pages = [source.page for source in course.sources]
    for source in course.sources[pages.index(context.page) + 1 :][:1]:
        label = f"Next: part {source.meta['part']}" if "part" in source.meta else "Next lesson"
        return (
            f'<a class="up-next" href="{context.link(address_of(source.page))}" rel="next" data-search-exclude>'
            f"<small>{label}</small> <b>{inline(source.title)}</b> <span>{inline(source.summary)}</span></a>"
        )
    return ""


def sidebar(items: Iterable[Any], course: Course, root: str, current: str) -> str:
    """The course is spread out, with only the reader's part open. Every other section of `nav` is one fold."""
    in_course = {source.page for source in course.sources}

    def entry(item: Any) -> str:
        if isinstance(item, Section):
            inside = "".join(map(entry, item.children))
            if any(isinstance(child, Page) and child.file.src_uri in in_course for child in item.children):
                return f'<div class="side-course">{inside}</div>'
            return (
                f'<details class="side-group"{" open" * item.active}><summary>{item.title}</summary>{inside}</details>'
            )
        if isinstance(item, Link):
            return f'<a class="side-link" href="{escape(item.url)}">{item.title}</a>'
        page = item.file.src_uri
        if page not in in_course:
            here = ' aria-current="page"' if page == current else ""
            link = f'<a class="side-link" href="{root}{address_of(page) or "./"}"{here}>{escape(item.title)}</a>'
            return link + (_contents(item) if here and "toc" not in item.meta.get("hide", ()) else "")
        part = course.part_of(page)
        if part is None or part.gist.page != page:
            return ""
        return (
            f'<details class="side-part"{" open" * (part == course.part_of(current))}><summary>{_ring(part)} '
            f"<span>{inline(part.gist.title)}</span></summary>{_stops(part, root, current)}</details>"
        )

    entries = "".join(map(entry, items))
    return f'<nav class="side" aria-label="The course">{entries}</nav>'


def _contents(page: Page) -> str:
    """A phone has no room for the table of contents beside the page."""
    links = (f'<a class="side-link" href="{each.url}">{each.title}</a>' for top in page.toc for each in top.children)
    return f'<div class="side-contents">{"".join(links)}</div>'
