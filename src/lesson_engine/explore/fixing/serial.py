"""The first test of a fix: with the sessions run one at a time, it does what the task's own script does."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import permutations

from lesson_engine.explore.exercises import filled
from lesson_engine.explore.fixing.trial import MISTAKE, Effect, Trial, effect_of
from lesson_engine.model.events import LockRequest, RowWritten, UnorderedLocks
from lesson_engine.script import commands, run_script
from lesson_engine.script.items import Item, Script, Statement, is_check, write_script
from lesson_engine.script.transcript import Ended, Transcript

Order = tuple[str, ...]
"""Sessions that run one after the other. Their names are in lower case, so that `a:` and `A:` are the same."""


class SerialRuns:
    """Its methods raise `Wrong`. `effects` holds what the task's script leaves after each order of some sessions."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.task, self.answer = trial.script(trial.exercise.script), trial.script(trial.answer.text)
        self.sessions = tuple(name.casefold() for name in self.task.sessions if not is_check(name))
        self.effects: dict[Order, Effect] = {}
        self.writes_in_autocommit = False
        """Whether the answer does. Such a statement can meet another only at row grain."""
        self._behaviours: dict[Order, Hashable] = {}

    def sample(self) -> Hashable:
        """Tries one order and its reverse, and gives what marks out this kind of data: who else is about, what each
        statement of the answer did and locked, and what each of the task's did, all less the values.

        The answer alone is no guide, since a CASE or a DO block behaves alike whether or not it has work to do.
        """
        given = filled(self.trial.exercise.given, self.trial.values)
        return given, *map(self._compare, (self.sessions, self.sessions[::-1]))

    def complete(self) -> None:
        for order in permutations(self.sessions):
            self._compare(order)

    def _compare(self, order: Order) -> Hashable:
        if order in self._behaviours:
            return self._behaviours[order]
        trial, own = self.trial, {name.casefold() for name in self.trial.answer.sessions}
        wanted = _run(trial, self.task, order, with_rules=not own.issuperset(order))
        found = _run(trial, self.answer, order, with_rules=False)
        _find_mistakes(trial, self.answer, order, found)
        for count, (needs, has) in enumerate(zip(_effects(trial, wanted), _effects(trial, found), strict=True), 1):
            # Where the task's script breaks the rule even so, it is no guide to what a given session should leave.
            if wanted.failed and not own.issuperset(order[:count]):
                break
            if has != needs:
                raise _other_work(trial, self.answer, order[:count], found, trial.difference(has, needs))
            self.effects[order[:count]] = needs
        if message := trial.split_work(found.timeline):
            raise trial.wrong(message, _serial_script(trial, self.answer, order))
        self.writes_in_autocommit |= _writes_in_autocommit(found, trial.answer.sessions)
        self._behaviours[order] = (
            _deeds(found),
            frozenset(_lock_kinds(found)),
            _lock_orders(found),
            _deeds(wanted),
            wanted.failed,
        )
        return self._behaviours[order]


def _serial_script(trial: Trial, script: Script, order: Order, with_rules: bool = False) -> str:
    """The tables are read after each session, so that one run tells of every beginning of the order too."""
    checks = [item for item in script.items if is_check(item.session)]
    rules, reads = checks[: -len(trial.tables)], checks[-len(trial.tables) :]
    items: list[Item] = []
    for session in order:
        items += [item for item in script.items if item.session.casefold() == session and not _only_schedules(item)]
        items += reads
    return write_script(script, items + rules if with_rules else items)


def _only_schedules(item: Item) -> bool:
    return not isinstance(item, Statement) and item.name in commands.SCHEDULING


def _run(trial: Trial, script: Script, order: Order, *, with_rules: bool) -> Transcript:
    return run_script(_serial_script(trial, script, order, with_rules), script.dialect, schema=trial.setup)


def _effects(trial: Trial, run: Transcript) -> list[Effect]:
    reads = [step for step in run.steps if is_check(step.session) and f"Check: {step.text};" in trial.reads]
    size = len(trial.tables)
    return [effect_of(reads[start : start + size]) for start in range(0, len(reads), size)]


def _deeds(run: Transcript) -> Hashable:
    steps = (step for step in run.steps if not is_check(step.session))
    return tuple((step.status, step.tag, step.error and step.error.code) for step in steps)


def _writes_in_autocommit(run: Transcript, sessions: Sequence[str]) -> bool:
    writing = {event.step for event in run.timeline if isinstance(event, RowWritten) and event.session in sessions}
    return any(
        isinstance(event, Ended) and event.step in writing and not event.in_transaction for event in run.timeline
    )


def _lock_orders(run: Transcript) -> Hashable:
    """For each step, whether it locked its rows in the order of their keys. A sort by another column may or may not."""
    orders = []
    for step in run.steps:
        requests = (event for event in step.events if isinstance(event, LockRequest) and event.target.kind == "row")
        keys = [(len(request.target.key), request.target.key) for request in requests]
        orders.append(keys == sorted(keys))
    return tuple(orders)


def _lock_kinds(run: Transcript) -> Iterator[Hashable]:
    """An advisory lock counts with its key, since two sessions may or may not come to the same one."""
    for event in run.timeline:
        if isinstance(event, LockRequest) and not is_check(event.session):
            target = event.target
            yield event.step, event.mode, target.kind, target.key if target.kind == "advisory" else target.table
        elif isinstance(event, UnorderedLocks):
            yield event.step, "unordered"


def _find_mistakes(trial: Trial, answer: Script, order: Order, run: Transcript) -> None:
    if run.refused:
        # The order has lines of its own. The answer as it was typed will be refused at the reader's.
        refused = run_script(answer.text, answer.dialect, schema=trial.setup).refused
        message = trial.at(refused.line, refused.message) if refused else run.refused.message
        raise trial.wrong(message, _serial_script(trial, answer, order))
    still_open = {event.session: event.in_transaction for event in run.timeline if isinstance(event, Ended)}
    for session in trial.answer.sessions:
        typed = [item for item in trial.answer.items if item.session == session and isinstance(item, Statement)]
        steps = [step for step in run.steps if step.session == session]
        for statement, step in zip(typed, steps, strict=True):
            if step.error and MISTAKE.fullmatch(step.error.code):
                raise trial.wrong(trial.at(statement.line, step.error.message))
        if still_open.get(session):
            message = f"{session} leaves its transaction open. End it with COMMIT or ROLLBACK."
            raise trial.wrong(message, _serial_script(trial, answer, order))


def _other_work(trial: Trial, answer: Script, order: Order, run: Transcript, difference: str) -> Exception:
    names = {name.casefold(): name for name in answer.sessions}
    who = f"{names[order[0]]} runs alone" if len(order) == 1 else f"{', then '.join(map(names.__getitem__, order))} run"
    message = f"After {who}, with no overlap at all, {difference}. The fix must still do the original job."
    for step in run.steps:
        if step.session.casefold() in order and step.error:
            message += f" {step.session} got the error {step.error.code}: {step.error.message}"
            break
        if step.session.casefold() in order and step.status == "waiting":
            message = f"{step.session} waits for ever, although the sessions before it have finished."
            break
    return trial.wrong(message, _serial_script(trial, answer, order))
