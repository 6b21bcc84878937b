"""Every example of the course by its id, so that any page can link to one, show it again or draw it."""

import contextlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mkdocs.utils import get_relative_url, meta

from lesson_engine.site.blocks import AuthorError, Block, find_blocks
from lesson_engine.site.course.outline import Course, Source
from lesson_engine.site.scripts import Example, read_example


def address_of(page: str) -> str:
    """The address of a Markdown file, from the site's root."""
    path = PurePosixPath(page)
    folder = path.parent if path.name == "index.md" else path.with_suffix("")
    return f"{folder}/".removeprefix("./")


def exercise_key(block: Block) -> str:
    """What readers keep an exercise's progress under."""
    return f"{PurePosixPath(block.file).parent}/{block.text.strip()}"


class Library:
    """A block that cannot be read is left out here. Its own page reports it."""

    def __init__(self, docs: Path) -> None:
        self.docs = docs
        self.blocks: list[Block] = []
        self.sources: dict[str, Source] = {}
        self.files: dict[str, str] = {}
        """What drawing the blocks adds to the site, by address."""
        self.examples: dict[str, Example] = {}
        self.definitions: dict[str, list[Block]] = {}
        for path in sorted(docs.rglob("*.md"), key=lambda path: (path.parent, path.name != "index.md", path.name)):
            self._read(path.relative_to(docs).as_posix(), path.read_text(encoding="utf-8-sig"))
        self.course = Course(self.sources)

    def _read(self, file: str, text: str) -> None:
        prose, front_matter = meta.get_data(text)
        title = next((line[2:].partition(" {")[0] for line in prose.split("\n") if line.startswith("# ")), file)
        blocks = find_blocks(text, file)
        exercises = tuple(exercise_key(block) for block in blocks if block.kind == "exercise")
        self.sources[file] = Source(file, title, front_matter, exercises)
        for block in blocks:
            self.blocks.append(block)
            if block.kind in ("example", "snippet"):
                with contextlib.suppress(AuthorError):
                    example = read_example(block, self.docs)
                    self.examples.setdefault(example.id, example)
                    self.definitions.setdefault(example.id, []).append(block)

    def example(self, name: str) -> Example:
        if name not in self.examples:
            raise AuthorError(f"no example has the id {name!r}")
        return self.examples[name]


@dataclass(frozen=True, slots=True)
class Context:
    """The page that a block is drawn on."""

    library: Library
    page: str

    @property
    def root(self) -> str:
        return "../" * address_of(self.page).count("/")

    def link(self, address: str) -> str:
        """An address from the site's root, or an anchor of this page, as this page must write it."""
        return address if address.startswith("#") else self.root + address

    def source_link(self, name: str) -> str:
        """A link to an example as Markdown writes it, which MkDocs then checks."""
        example = self.library.example(name)
        return f"{get_relative_url(example.page, self.page)}#{example.anchor}"
