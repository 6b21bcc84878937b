"""What the search asks of a server, beyond running statements: a copy, a fingerprint, and what a statement has seen.

Most of a server's state records the order in which things happened, and most statements cannot tell. So a fingerprint
has layers, from what any query can see to what only a few can, and the server reports how deep each statement looked.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, fields, is_dataclass
from enum import IntEnum
from typing import Literal, NamedTuple, Protocol, Self

from lesson_engine.model.server import Server, StopKind
from lesson_engine.sql.errors import Refusal, SqlError
from lesson_engine.sql.syntax.control import Begin, SetTransaction
from lesson_engine.sql.syntax.expressions import Statement


# --8<-- [start:sight]
class Sight(IntEnum):
    """How deep a statement looked. Each depth takes in those before it, and all but the last have a layer."""

    CONTENT = 0
    """Rows, locks and settings."""
    ORDER = 1
    """Where rows lie, and who came first. A scan of several rows sees this."""
    IDS = 2
    """Transaction ids and dead rows. VACUUM sees these, and so does the column xmin."""
    EVERYTHING = 3
    """A system view, or a function that is not known to see less. No two states are the same to it."""


# --8<-- [end:sight]

Undivided = Literal["definition", "dirty read"]
"""Work that the model does in one go, though on a real server another session could get in and be noticed."""

Layers = tuple[Hashable, ...]
"""One part for each depth of sight, shallowest first."""


class Outlook(NamedTuple):
    """The session's own state and the server's counters; the committed rows; and where those lie."""

    own: Hashable
    rows: Hashable
    places: Hashable = None


class Searchable(Server, Protocol):
    lookout: "Lookout"

    def shelve(self) -> None:
        """Take the tables as they are for the start from which copies and fingerprints record only the changes."""

    def size(self) -> int:
        """About how many rows a copy or a fingerprint has to go through."""

    def at_rest(self) -> bool:
        """False while the server itself keeps a suspended statement, which rules out a copy and a fingerprint."""

    def copy(self) -> Self:
        """An independent server in the same state. No statement may be suspended."""

    def fingerprint(self, depth: Sight) -> Layers:
        """Servers with equal layers give equal results to any statements that see no deeper than those layers.

        What a suspended statement keeps in its own variables is not included.
        """

    def outlook(self, session: str) -> Outlook:
        """All that the session's statement could learn if it ran now, but for what events and the lookout report."""

    def only_row(self, session: str) -> Hashable | None:
        """If the session's suspended statement has read one row and no more, the history of that row."""

    def take_sight(self) -> Sight:
        """How deep statements have looked since this was last called."""

    def only_opens(self, text: str) -> bool:
        """Whether the statement only begins a transaction or sets its modes, which no other session can notice."""

    def has_next_modes(self, session: str) -> bool:
        """Whether the session has asked for modes that will hold for its next transaction alone."""


def only_opens(parse: Callable[[str], Sequence[Statement]], text: str) -> bool:
    """`Searchable.only_opens`, given a dialect's parser. A kind of BEGIN that does more has a class of its own."""
    try:
        return [type(statement) for statement in parse(text)] in ([Begin], [SetTransaction])
    except (SqlError, Refusal):
        return False


@dataclass(slots=True)
class Lookout:
    """Notes how deep statements look. A scan that may yet prove blind to order is `doubtful` until it has."""

    sight: Sight = Sight.CONTENT
    doubtful: set[object] = field(default_factory=set)
    neglected: object = None
    """A snapshot of which the content says too little. A scan that uses it sees order."""
    read: list[object] = field(default_factory=list)
    """What was read that neither the outlook nor an event tells: rows noted one by one, or a rival in an index."""
    matter: set[StopKind] = field(default_factory=set)
    """The kinds of place at which a switch of sessions could show, of those that a search leaves out until then."""
    undivided: set[Undivided] = field(default_factory=set)
    drew: bool = False
    """Whether the running statement has used a sequence since it last stopped."""

    def saw_impatience(self) -> None:
        """Whoever waits for a lock cannot tell that its holder had yet to commit. One that may give up can."""
        self.matter.add("commit")

    def saw_late_read(self) -> None:
        """A statement may read afresh after its last write, as a trigger does. Two can then both read, then commit."""
        self.matter.add("commit")

    def saw_definition(self) -> None:
        """IF NOT EXISTS and OR REPLACE do not see what is yet to be committed."""
        self.matter.add("commit")
        self.undivided.add("definition")

    def saw_strong_table_lock(self) -> None:
        """The table locks of queries and writes never conflict with each other, so until now their order was moot."""
        self.matter.add("table")

    def saw_sequence(self, *, after_a_scan: bool) -> None:
        """One call is as good as made when the statement last stopped, unless it has learnt something else since."""
        if self.drew or after_a_scan:
            self.matter.add("sequence")
        self.drew = True

    def saw_scan(self) -> None:
        if self.drew:
            self.matter.add("sequence")

    def saw(self, sight: Sight) -> None:
        self.sight = max(self.sight, sight)

    def take(self) -> Sight:
        sight = max(self.sight, Sight.ORDER) if self.doubtful else self.sight
        self.sight, self.neglected, self.drew = Sight.CONTENT, None, False
        self.doubtful.clear()
        self.read.clear()
        return sight


class Account:
    """What a fingerprint does with each field of one class: it is `covered`, or exempt for the reason given.

    A test holds every class of a server's state to its account.
    """

    def __init__(self, covered: str, **exempt: str) -> None:
        self.covered, self.exempt = frozenset(covered.split()), exempt
        self._unlisted: tuple[str, ...] | None = None

    def unlisted(self, thing: object) -> Hashable:
        """The fields that the account does not know and that hold something, as they are. Safe, if wasteful."""
        if self._unlisted is None:
            self._unlisted = tuple(name for name in field_names(thing) if name not in self.covered | self.exempt.keys())
        return self._unlisted and tuple(
            (name, frozen(held)) for name in self._unlisted if (held := getattr(thing, name))
        )


def field_names(thing: object) -> Iterable[str]:
    if is_dataclass(thing):
        return [one.name for one in fields(thing)]
    return getattr(thing, "_fields", None) or getattr(thing, "__slots__", None) or vars(thing)


def frozen(value: object) -> Hashable:
    """A value that can be hashed, and that no later change to this one alters."""
    if isinstance(value, Mapping):
        return tuple([(key, frozen(item)) for key, item in value.items()])
    if isinstance(value, Set):
        return frozenset(value)
    if isinstance(value, list | tuple):
        return tuple(map(frozen, value))
    if is_dataclass(value) and not isinstance(value, Hashable):
        return tuple([frozen(getattr(value, name)) for name in field_names(value)])
    return value
