"""The parts and their lessons in order, as each part's front matter lists them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any


@dataclass(frozen=True, slots=True)
class Source:
    """What a Markdown file says of itself. `exercises` are the progress keys of those that it places."""

    page: str
    title: str
    meta: Mapping[str, Any]
    exercises: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return str(self.meta.get("summary", ""))


@dataclass(frozen=True, slots=True)
class Part:
    """A part with a plain list of lessons has one chapter, whose name is empty."""

    number: int
    gist: Source
    chapters: Mapping[str, tuple[Source, ...]]

    @property
    def lessons(self) -> list[Source]:
        return [lesson for lessons in self.chapters.values() for lesson in lessons]

    @property
    def sources(self) -> list[Source]:
        return [self.gist, *self.lessons]


class Course:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.problems: list[str] = []
        gists = sorted((each for each in sources.values() if "part" in each.meta), key=lambda each: each.meta["part"])
        self.parts = [Part(gist.meta["part"], gist, self._chapters(gist, sources)) for gist in gists]
        self.sources = [source for part in self.parts for source in part.sources]

    def part_of(self, page: str) -> Part | None:
        return next((part for part in self.parts if any(source.page == page for source in part.sources)), None)

    def _chapters(self, gist: Source, sources: Mapping[str, Source]) -> dict[str, tuple[Source, ...]]:
        chapters: dict[str, tuple[Source, ...]] = {}
        for chapter, name in _listed(gist.meta.get("lessons", [])):
            page = str(PurePosixPath(gist.page).with_name(f"{name}.md"))
            if page not in sources:
                self.problems.append(f"{gist.page}: it lists the lesson {name}, but there is no {page}")
                continue
            if not sources[page].summary:
                self.problems.append(f"{page}: a lesson needs a summary in its front matter")
            chapters[chapter] = (*chapters.get(chapter, ()), sources[page])
        return chapters


def _listed(entries: list[Any]) -> Iterator[tuple[str, str]]:
    for entry in entries:
        if isinstance(entry, dict):
            yield from ((chapter, name) for chapter, names in entry.items() for name in names)
        else:
            yield "", entry
