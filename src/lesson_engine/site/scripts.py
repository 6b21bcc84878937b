"""One runnable script or snippet of the course, and the check that it still shows what it is there to show."""

import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from lesson_engine.explore import explore
from lesson_engine.report.declarations import broken_claims, surprises
from lesson_engine.script import run_script
from lesson_engine.script.claims import split_claims
from lesson_engine.script.transcript import Claim, Dialect, Transcript
from lesson_engine.site.blocks import AuthorError, Block, fields
from lesson_engine.site.cache import kept

SNIPPET_SECONDS = 60
STAGE_KEYS = "stage ask goal when rule then names tables modes start"


@dataclass(frozen=True, slots=True)
class Example:
    """`source` is whole, with its set-up and without its claims. A `computed` one is a cell of a table."""

    id: str
    title: str
    source: str
    page: str
    dialect: Dialect = "postgres"
    language: Literal["sql", "python"] = "sql"
    claims: tuple[Claim, ...] = ()
    prints: tuple[str, ...] = ()
    explore: str | None = None
    verify: bool = True
    folded: bool = False
    computed: bool = False
    stage: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Its keys for the stage, if it is played there."""

    @property
    def anchor(self) -> str:
        return f"example-{self.id}"

    def run(self) -> Transcript:
        transcript = _run(self.source, self.dialect)
        if refused := transcript.refused:
            line = "".join(self.source.split("\n")[refused.line - 1 : refused.line])
            raise AuthorError(f"{self.id} is refused at `{line.strip()}`: {refused.message}")
        return transcript

    def output(self) -> str:
        return _printed(self.id, self.source)

    def check(self) -> None:
        if problems := list(self._problems()):
            raise AuthorError(f"{self.id}: " + "\n    ".join(problems))

    def _problems(self) -> Iterator[str]:
        if self.language == "python":
            output = self.output()
            yield from (f"it does not print {text!r}" for text in self.prints if text not in output)
            return
        yield from broken_claims(self.claims, self.run())
        yield from surprises(self.claims, self.run())
        if self.explore and self.explore not in (verdicts := _verdicts(self.source, self.dialect)):
            yield f"declared `explore: {self.explore}`, but the search gives: {', '.join(verdicts) or 'no verdict'}"


@cache
def _run(source: str, dialect: Dialect) -> Transcript:
    return run_script(source, dialect=dialect)


@kept
def _printed(name: str, source: str) -> str:
    command = [sys.executable, "-I", "-X", "utf8", "-c", source]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=SNIPPET_SECONDS)
    if done.returncode:
        raise AuthorError(f"{name} failed:\n{done.stderr}")
    return done.stdout


@kept
def _verdicts(source: str, dialect: Dialect) -> list[str]:
    found = explore(source, dialect=dialect)
    deadlocks = any(outcome.deadlock for outcome in found.outcomes)
    verdicts = {"safe": found.safe and not deadlocks, "breaks": found.failed, "deadlocks": deadlocks}
    return [verdict for verdict, holds in verdicts.items() if holds]


def page_of(file: str) -> str:
    """A part's `_maps.md` and `_qa.md` are tabs of its index page."""
    path = PurePosixPath(file)
    return str(path.with_name("index.md")) if path.name.startswith("_") else file


def with_setup(docs: Path, names: Any, script: str) -> str:
    setups = []
    for name in [names] if isinstance(names, str) else names or []:
        path = docs / "_setup" / f"{name}.sql"
        if not path.is_file():
            raise AuthorError(f"there is no set-up _setup/{name}.sql")
        setups.append(path.read_text(encoding="utf-8").strip())
    return "\n\n".join([*setups, script.strip()]) + "\n"


def read_example(block: Block, docs: Path) -> Example:
    is_snippet = block.kind == "snippet"
    keys = "prints folded" if is_snippet else f"dialect setup explore verify folded {STAGE_KEYS}"
    header = fields(block.header, "id title", keys)
    name, title, page = str(header["id"]), str(header["title"]), page_of(block.file)
    if not re.fullmatch(r"[a-z0-9-]+", name):
        raise AuthorError(f"the id {name!r} may hold only small letters, digits and hyphens")
    if not block.body.strip():
        raise AuthorError(f"{name} has no script after a line of three dashes")
    folded = bool(header.get("folded"))
    if is_snippet:
        prints = tuple(map(str, header.get("prints", ())))
        return Example(name, title, block.body, page, language="python", prints=prints, folded=folded)
    dialect = header.get("dialect", "postgres")
    if dialect not in ("postgres", "mysql"):
        raise AuthorError(f"the dialect of {name} must be postgres or mysql")
    source, claims = split_claims(with_setup(docs, header.get("setup"), block.body))
    search, verify = header.get("explore"), header.get("verify", True)
    stage = {key: header[key] for key in STAGE_KEYS.split() if key in header}
    if stage and "stage" not in stage:
        raise AuthorError(f"{name} has {', '.join(stage)}, which mean nothing without `stage`")
    return Example(
        name, title, source, page, dialect, claims=claims, explore=search, verify=verify, folded=folded, stage=stage
    )
