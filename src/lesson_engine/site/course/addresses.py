"""Finds where the content of an old address is now. Links are pointed there, and the old page forwards a visitor."""

import re
from collections.abc import Iterable, Mapping
from html import escape, unescape
from pathlib import Path
from urllib.parse import urljoin

from lesson_engine.site.library import Context, Library, address_of

RELEASED = "_released.txt"
_LINK = re.compile(r'(?<=<a )([^<>]*?href=")([^":]*#[^"]+)"')
_REPEATED_EXAMPLE = re.compile(r"-again-\d+$")


def released(docs: Path) -> list[str]:
    """Each line of the file is a page's address, with a slash in front, and then its anchors."""
    path = docs / RELEASED
    lines = (line.split() for line in path.read_text(encoding="utf-8").splitlines()) if path.exists() else ()
    return [f"{page[1:]}#{anchor}" for page, *anchors in lines for anchor in anchors]


class Addresses:
    """`anchors` holds the ids of each page, by its address."""

    def __init__(self, library: Library, anchors: Mapping[str, set[str]]) -> None:
        self.library, self.anchors = library, anchors
        self.lessons = {
            address_of(part.gist.page): [address_of(lesson.page) for lesson in part.lessons]
            for part in library.course.parts
        }
        self.declared: dict[str, str] = {}
        for page, source in library.sources.items():
            part = library.course.part_of(page)
            for old in source.meta.get("was", ()):
                origin = old if "#" in old else f"{address_of(part.gist.page if part else page)}#{old}"
                self.declared[origin] = address_of(page)

    def find(self, address: str) -> str | None:
        page, _, anchor = address.partition("#")
        if page in self.anchors and anchor in ("", *self.anchors[page]):
            return address
        if address in self.declared:
            return self.declared[address]
        for lesson in self.lessons.get(page, ()):
            if anchor in self.anchors.get(lesson, ()):
                return f"{lesson}#{anchor}"
        if f"{page}{anchor}/" in self.lessons.get(page, ()):
            return f"{page}{anchor}/"
        if example := self.library.examples.get(_REPEATED_EXAMPLE.sub("", anchor).removeprefix("example-")):
            return f"{address_of(example.page)}#{example.anchor}" if anchor.startswith("example-") else None
        return None

    def relinked(self, html: str, context: Context) -> tuple[str, list[str]]:
        """The page with its links following what has moved, and the links that lead nowhere."""
        dead = []

        def follow(link: re.Match[str]) -> str:
            old = urljoin(f"/{address_of(context.page)}", unescape(link[2]))[1:]
            if old.partition("#")[0] not in self.anchors or (new := self.find(old)) == old:
                return link[0]
            if new is None:
                dead.append(old)
            return f'{link[1]}{escape(context.link(new or old))}"'

        return _LINK.sub(follow, html), dead

    def forwards(self, promised: Iterable[str], context: Context) -> str:
        """A note for each address of this page that has moved. It shows only as the target, and a script follows it."""
        notes = []
        for old in promised:
            page, _, anchor = old.partition("#")
            if page == address_of(context.page) and (new := self.find(old)) not in (old, None):
                link = f'<a href="{escape(context.link(str(new)))}">This has moved.</a>'
                notes.append(f'<p class="moved" id="{anchor}">{link}</p>')
        return f"<aside data-search-exclude>{''.join(notes)}</aside>" if notes else ""
