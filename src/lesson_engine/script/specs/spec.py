"""Reads the .spec format of PostgreSQL's isolation tests."""

import math
import re
from collections.abc import Iterator

from lesson_engine import limits
from lesson_engine.records import record
from lesson_engine.script.source import Source
from lesson_engine.sql.errors import Refusal

PERMUTED_STEPS = 5_000_000
"""The most steps that the permutations of a spec that lists none may come to."""

_KEYWORDS = frozenset({"notices", "permutation", "session", "setup", "step", "teardown"})
_TOKEN = re.compile(
    r"""(?P<space>\s+|\#[^\n]*)|(?P<name>[^\W\d][\w$]*)|"(?P<quoted>(?:[^"\n]|"")*+)"|\{(?P<block>[^}]*+)\}"""
    r"|(?P<number>[0-9]{1,9})|(?P<mark>[(),*])"
)


@record
class Block:
    """SQL in braces, and the line on which it starts."""

    sql: str
    line: int


@record
class SpecStep:
    name: str
    session: str
    block: Block


@record
class SpecSession:
    name: str
    setup: Block | None
    steps: tuple[SpecStep, ...]
    teardown: Block | None


@record
class Marker:
    """Delays the report of a step's end: until `step` has ended, or until its session has sent so many `notices`."""

    step: SpecStep
    notices: int | None


@record
class Entry:
    """A step in a permutation. If `starred`, it is reported as waiting whether it waits or not."""

    step: SpecStep
    starred: bool = False
    markers: tuple[Marker, ...] = ()


@record
class Spec:
    setups: tuple[Block, ...]
    teardown: Block | None
    sessions: tuple[SpecSession, ...]
    listed: tuple[tuple[Entry, ...], ...]

    def blocks(self) -> Iterator[Block]:
        yield from filter(None, (*self.setups, self.teardown))
        for session in self.sessions:
            yield from filter(None, (session.setup, *(step.block for step in session.steps), session.teardown))

    def unused_steps(self) -> list[str]:
        """Those that no listed permutation has, in order of name."""
        used = {entry.step.name for entries in self.listed for entry in entries}
        names = {step.name for session in self.sessions for step in session.steps}
        return sorted(names - used) if self.listed else []

    def permutations(self) -> Iterator[tuple[Entry, ...]]:
        """Those that are listed, or else every interleaving, with earlier sessions first."""
        if self.listed:
            yield from self.listed
            return
        entries = [[Entry(step) for step in session.steps] for session in self.sessions]
        order = [index for index, pile in enumerate(entries) for _ in pile]
        while True:
            piles = [iter(pile) for pile in entries]
            yield tuple(next(piles[index]) for index in order)
            if not _next_order(order):
                return


def _next_order(order: list[int]) -> bool:
    """Rearrange into the next permutation in dictionary order, if there is one."""
    pivot = next((i for i in reversed(range(len(order) - 1)) if order[i] < order[i + 1]), None)
    if pivot is None:
        return False
    larger = next(i for i in reversed(range(len(order))) if order[i] > order[pivot])
    order[pivot], order[larger] = order[larger], order[pivot]
    order[pivot + 1 :] = reversed(order[pivot + 1 :])
    return True


def read_spec(text: str) -> Spec:
    return _SpecReader(Source(text)).read()


@record
class _Token:
    kind: str
    text: str
    start: int


def _tokens(source: Source) -> Iterator[_Token]:
    at = 0
    while at < len(source.text):
        found = _TOKEN.match(source.text, at)
        if not found or not (kind := found.lastgroup):
            character = source.text[at]
            problem = "is never closed" if character in '{"' else "has no meaning in a .spec file"
            raise source.refusal(f"The {character} here {problem}.", at)
        if kind == "mark" or (kind == "name" and found[0] in _KEYWORDS):
            yield _Token(found[0], found[0], at)
        elif kind == "quoted":
            yield _Token("name", found[kind].replace('""', '"'), at)
        elif kind != "space":
            yield _Token(kind, found[kind], at)
        at = found.end()
    while True:
        yield _Token("end", "", max(at - 1, 0))


class _SpecReader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = _tokens(source)
        self.next = next(self.tokens)
        self.steps: dict[str, SpecStep] = {}

    def read(self) -> Spec:
        if self.next.kind == "end":
            raise self.source.refusal("The spec is empty: it has no session.", 0)
        setups = []
        while block := self._block_after("setup"):
            setups.append(block)
        teardown = self._block_after("teardown")
        sessions: dict[str, SpecSession] = {}
        while not sessions or self.next.kind == "session":
            start = self._expect("session", "a session").start
            session = self._session()
            if session.name in sessions or not session.name:
                raise self.source.refusal("Each session needs a name of its own.", start)
            sessions[session.name] = session
            if len(sessions) > limits.SESSIONS:
                raise self.source.refusal(f"The spec has more than the limit of {limits.SESSIONS} sessions.", start)
        listed = []
        while self._accept("permutation"):
            listed.append(self._permutation())
        self._expect("end", "a permutation" if listed else "a step, a session or a permutation")
        if not listed:
            _limit_permutations([len(session.steps) for session in sessions.values()])
        return Spec(tuple(setups), teardown, tuple(sessions.values()), tuple(listed))

    def _session(self) -> SpecSession:
        name = self._expect("name", "the session's name").text
        setup = self._block_after("setup")
        steps: list[SpecStep] = []
        while not steps or self.next.kind == "step":
            self._expect("step", "a step")
            named = self._expect("name", "the step's name")
            if named.text in self.steps:
                raise self.source.refusal(f"Two steps are named {named.text}.", named.start)
            steps.append(SpecStep(named.text, name, self._block()))
            self.steps[named.text] = steps[-1]
        return SpecSession(name, setup, tuple(steps), self._block_after("teardown"))

    def _permutation(self) -> tuple[Entry, ...]:
        start = self.next.start
        entries = [self._entry()]
        while self.next.kind == "name":
            entries.append(self._entry())
        present = {entry.step.name for entry in entries}
        for marker in (marker for entry in entries for marker in entry.markers):
            if marker.step.name not in present:
                raise self.source.refusal(f"A marker names {marker.step.name}, which this permutation lacks.", start)
        return tuple(entries)

    def _entry(self) -> Entry:
        step, starred, markers = self._step(), False, []
        if self._accept("("):
            while True:
                start = self.next.start
                if self._accept("*"):
                    starred = True
                elif (other := self._step()).session == step.session:
                    raise self.source.refusal(f"The step {step.name} cannot wait for its own session.", start)
                else:
                    count = int(self._expect("number", "a number").text) if self._accept("notices") else None
                    markers.append(Marker(other, count))
                if not self._accept(","):
                    break
            self._expect(")", "a closing bracket")
        return Entry(step, starred, tuple(markers))

    def _step(self) -> SpecStep:
        named = self._expect("name", "a step's name")
        if named.text not in self.steps:
            raise self.source.refusal(f"No step is named {named.text}.", named.start)
        return self.steps[named.text]

    def _block_after(self, keyword: str) -> Block | None:
        return self._block() if self._accept(keyword) else None

    def _block(self) -> Block:
        token = self._expect("block", "SQL in braces")
        return Block(token.text.strip(" \t\f"), self.source.line(token.start))

    def _accept(self, kind: str) -> bool:
        if self.next.kind != kind:
            return False
        self.next = next(self.tokens)
        return True

    def _expect(self, kind: str, wanted: str) -> _Token:
        token = self.next
        if not self._accept(kind):
            raise self.source.refusal(f"The spec should have {wanted} here.", token.start)
        return token


def _limit_permutations(sizes: list[int]) -> None:
    total = sum(sizes)
    log_of_count = math.lgamma(total + 1) - sum(math.lgamma(size + 1) for size in sizes)
    if log_of_count + math.log(total) > math.log(PERMUTED_STEPS):
        message = f"Every permutation together is more than the limit of {PERMUTED_STEPS:,} steps; list those to run."
        raise Refusal(message, line=1)
