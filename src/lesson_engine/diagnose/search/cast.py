"""Who took part: each waiter's statements, from the report and from its transaction in a log."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lesson_engine.diagnose.plan import Line, ends_transaction
from lesson_engine.diagnose.reading.deadlock import Deadlock, Logged, Waiter, session_name
from lesson_engine.diagnose.schema.dump import Definition, words
from lesson_engine.diagnose.search.transactions import Transaction, as_one, transactions
from lesson_engine.diagnose.sql import parsing
from lesson_engine.diagnose.sql.tokens import shape, split, tokens, verb
from lesson_engine.report.wording import one_line
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal

MOST_STATEMENTS = 60
"""Of a longer transaction, only the statements that name a table of the cycle are kept, and the latest of those."""
_PARTNERS = 4
_BYSTANDERS = 2
_NEVER = 10**12
_TAKES_LOCKS = re.compile(
    r"(?i)\b(insert|update|delete|replace|merge|call|lock|share|alter|create|truncate|\w+_lock\w*)\b"
)
_VARIABLE = re.compile(r"(?i)=\s*(new\.|old\.|[pv]_\w+\b(?![.(]))")


@dataclass(frozen=True, slots=True)
class Party:
    """One session. `waiting` has no text if nothing shows it, and `is_sure` unless a log's timing alone picked it."""

    name: str
    opening: tuple[Line, ...]
    before: tuple[Line, ...]
    waiting: Line
    after: tuple[Line, ...]
    is_logged: bool = False
    is_sure: bool = True
    inner: str = ""
    """The statement of stored code that MySQL reported in place of the one that the client sent."""

    @property
    def lines(self) -> tuple[Line, ...]:
        return *self.opening, *self.before, self.waiting, *self.after


@dataclass(frozen=True, slots=True)
class Cast:
    """`bystanders` are other transactions of the log, which were open at the time and could have held up a party."""

    parties: tuple[Party, ...]
    bystanders: tuple[Line, ...] = ()
    notes: tuple[str, ...] = ()


def casts(deadlock: Deadlock, logs: Sequence[Sequence[Logged]], given: Sequence[Definition]) -> list[Cast]:
    """One, unless the report leaves open which transaction of the log was the other party."""
    return list(_Casting(deadlock, logs, given).casts())


class _Casting:
    def __init__(self, deadlock: Deadlock, logs: Sequence[Sequence[Logged]], given: Sequence[Definition]) -> None:
        self.deadlock, self.dialect = deadlock, deadlock.dialect
        self.code = [
            " ".join(one.sql.split())
            for one in given
            if re.match(r"(?i)create\s[^(]*(trigger|procedure|function)", one.sql)
        ]
        self.notes: list[str] = []
        self.found: list[Transaction] = []
        for number, log in enumerate(logs):
            sent = [entry for entry in log if not self._is_inner(entry.sql)]
            self.found += transactions(sent, self.dialect, number * _NEVER // 100)

    def casts(self) -> Iterator[Cast]:
        waiters = list(self.deadlock.waiters)
        if len(waiters) == 1:
            waiters.append(Waiter(""))
        victim = self.deadlock.victim or 0
        chosen: dict[int, tuple[Transaction, int]] = {}
        moment = _NEVER
        for place in sorted(range(len(waiters)), key=lambda place: place != victim):
            taken = [one for one, _ in chosen.values()]
            if match := self._transaction(waiters[place], place == victim, moment, taken):
                chosen[place] = match
                if place == victim:
                    moment = max(match[0].failed_at or 0, match[0].end or 0) or _NEVER
        unknown = [place for place, waiter in enumerate(waiters) if place not in chosen and not waiter.statement]
        partners = self._overlapping(chosen, moment) if len(unknown) == 1 and victim in chosen else []
        for extra in [{unknown[0]: (one, _last_before(one, moment))} for one in partners[:_PARTNERS]] or [{}]:
            yield self._cast(waiters, chosen | extra, moment)

    def _cast(self, waiters: list[Waiter], chosen: dict[int, tuple[Transaction, int]], moment: int) -> Cast:
        self.notes = []
        parties = [self._party(place, waiter, chosen.get(place)) for place, waiter in enumerate(waiters)]
        others = [one for one in self._overlapping(chosen, moment) if one.begin and (one.end or _NEVER) <= moment]
        bystanders = [
            line
            for number, other in enumerate(others[:_BYSTANDERS])
            for line in self._whole(session_name(len(parties) + number), other)
        ]
        return Cast(tuple(parties), tuple(bystanders), tuple(self.notes))

    def _transaction(
        self, waiter: Waiter, is_victim: bool, moment: int, taken: list[Transaction]
    ) -> tuple[Transaction, int] | None:
        """The waiter's transaction, and the place in the log of the statement that waited."""
        own = [one for one in self.found if waiter.id and one.session == waiter.id]
        is_shown = bool(waiter.statement) and not self._is_inner(waiter.statement)
        ranked = []
        for one in (one for one in own or self.found if one not in taken and one.statements):
            places = [at for at, sql in one.statements if is_shown and _is_run_of(sql, waiter.statement, self.dialect)]
            if one.failed_at is not None and is_victim and not places and not own and is_shown:
                places = [one.failed_at]  # Django does not log the text of a statement that MySQL failed.
            elif not is_shown and (own or (is_victim and (one.rolled_back or one.failed_at))):
                places = [_last_before(one, moment)]
            if places:
                at = max((at for at in places if at < moment), default=places[0])
                ranked.append(
                    ((is_victim and one.failed_at is not None, is_victim and one.rolled_back, at < moment, at), one, at)
                )
        if not ranked:
            return None
        _, one, at = max(ranked, key=lambda found: found[0])
        is_unframed = not own and not any(other.begin for other in self.found)
        return as_one(self.found, one) if is_unframed else one, at

    def _overlapping(self, chosen: dict[int, tuple[Transaction, int]], moment: int) -> list[Transaction]:
        """Other transactions that took locks while a party waited, those with the most names in common first."""
        if not chosen:
            return []
        since, sessions = min(at for _, at in chosen.values()), {one.session for one, _ in chosen.values()}
        names = words(" ".join(sql for one, _ in chosen.values() for _, sql in one.statements))
        open_then = [
            one for one in self.found if one.start < moment and (one.end or one.start) >= since - 3 * (not one.begin)
        ]
        texts = {one: " ".join(sql for _, sql in one.statements) for one in open_then if one.session not in sessions}
        return sorted(
            (one for one in texts if _TAKES_LOCKS.search(texts[one])),
            key=lambda one: (not one.begin, -len(names & words(texts[one]))),
        )

    def _party(self, place: int, waiter: Waiter, logged: tuple[Transaction, int] | None) -> Party:
        name = session_name(place)
        inner = waiter.statement if self._is_inner(waiter.statement) else ""
        if not logged:
            return replace(self._reported(name, "" if inner else waiter.statement), inner=inner)
        transaction, at = logged
        lines = self._whole(name, transaction, at)
        waiting = (
            next((line for line in lines if line.at == at), None) or self._reported(name, waiter.statement).waiting
        )
        waiting = replace(waiting, at=at, waits=True)
        opening = [line for line in lines if line.at < transaction.start or line.sql == transaction.begin]
        before = [line for line in lines if line not in opening and line.at < at]
        after = [line for line in lines if line.at > at and place != self.deadlock.victim]
        if transaction.begin and not any(ends_transaction(line.sql, self.dialect) for line in [waiting, *after]):
            after.append(Line(name, "COMMIT", "log", at=transaction.end or _NEVER))
        return Party(name, tuple(opening), tuple(before), waiting, tuple(after), True, bool(waiter.statement), inner)

    def _whole(self, name: str, transaction: Transaction, waiting: int = -1) -> list[Line]:
        entries = transaction.statements
        if len(entries) > MOST_STATEMENTS:
            names = words(" ".join(waiter.statement for waiter in self.deadlock.waiters))
            entries = [(at, sql) for at, sql in entries if at <= waiting or waiting < 0]
            entries = [
                (at, sql) for at, sql in entries if at == waiting or (_TAKES_LOCKS.search(sql) and _tables(sql) & names)
            ][-MOST_STATEMENTS:]
            self.notes.append(
                f"Only {len(entries)} of the {len(transaction.statements):,} statements of {name} were used."
            )
        lines = [Line(name, sql, "log", at=transaction.start - 1) for sql in transaction.settings]
        lines += [Line(name, transaction.begin, "log", at=transaction.start)] * bool(transaction.begin)
        for at, sql in entries:
            try:
                parsing.tree(sql, self.dialect)
            except Refusal as refusal:
                if at != waiting and _TAKES_LOCKS.search(sql):
                    self.notes.append(f"{name}'s `{one_line(sql, 60)}` was left out. {refusal.message}")
            else:
                lines.append(Line(name, sql, "log", at=at))
        if transaction.rolled_back and waiting < 0:
            lines.append(Line(name, "ROLLBACK", "log", at=transaction.end or _NEVER))
        return lines

    def _reported(self, name: str, text: str) -> Party:
        """A client may send a whole transaction as one string, and then the report has it all."""
        statements = [sql for sql in split(text, self.dialect) if verb(sql, self.dialect) not in ("begin", "start")]
        while len(statements) > 1 and ends_transaction(statements[-1], self.dialect):
            statements.pop()
        *earlier, last = statements or [""]
        if last and not parsing.parses(last, self.dialect) and (whole := self._completed(last)):
            self.notes.append(f"The report cuts {name}'s statement short, so its end is a guess.")
            last = whole
        waiting = Line(name, parsing.with_few_rows(last, self.dialect), "report", waits=True)
        before = tuple(Line(name, sql, "report") for sql in earlier if parsing.parses(sql, self.dialect))
        after = () if ends_transaction(last, self.dialect) else (Line(name, "COMMIT", "frame"),)
        return Party(name, (Line(name, "BEGIN", "frame"),), before, waiting, after)

    def _completed(self, cut: str) -> str | None:
        """The victim's statement is logged whole, and another that starts like it probably ends like it."""
        start = shape(cut, self.dialect).rpartition(" ")[0]
        closed = parsing.completed(cut, self.dialect) if parsing.seems_cut(cut, self.dialect) else None
        for waiter in self.deadlock.waiters:
            whole = waiter.statement
            if whole.startswith(cut) and parsing.parses(whole, self.dialect):
                return whole
            ending = re.search(r"(?is)\)\s+(ON\s.*)", whole) if shape(whole, self.dialect).startswith(start) else None
            if ending and closed and parsing.parses(f"{closed} {ending[1]}", self.dialect):
                return f"{closed} {ending[1]}"
        return closed

    def _is_inner(self, sql: str) -> bool:
        """MySQL reports and logs the statements inside a trigger or a routine as if a client had sent them."""
        if self.dialect != "mysql" or len(sql) < 12:
            return False
        if self.code:
            text = " ".join(sql.split())
            return (
                any(text in code for code in self.code)
                and not ends_transaction(sql, "mysql")
                and verb(sql, "mysql") != "start"
            )
        return bool(_VARIABLE.search(re.sub("'[^']*'", "", sql))) and not re.search(r"(?i)\bas\s+new\b", sql)


def _tables(sql: str) -> frozenset[str]:
    return words(" ".join(re.findall(r"(?i)\b(?:from|into|update|join|table)\s+(\S+)", sql)))


def _last_before(transaction: Transaction, moment: int) -> int:
    places = [at for at, sql in transaction.statements if at < moment and not re.match("(?i)rollback|release", sql)]
    return places[-1] if places else transaction.statements[0][0]


def _is_run_of(logged: str, reported: str, dialect: Dialect) -> bool:
    """Whether the logged statement is the reported one, which may be cut short or have placeholders."""
    wanted, sent = shape(reported, dialect), shape(logged, dialect)
    is_cut = not parsing.parses(reported, dialect)
    if not (sent.startswith(wanted.rpartition(" ")[0]) if is_cut else sent == wanted):
        return False
    ours, theirs = ([token for token in tokens(sql, dialect) if token.is_value] for sql in (reported, logged))
    texts = {token.text.strip("'") for token in theirs}
    return all(token.kind == "hole" or token.text.strip("'") in texts for token in (ours[:-1] if is_cut else ours))
