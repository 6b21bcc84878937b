"""One long run of one strategy, which can be carried on for as long as its figures need."""

import heapq
import random
import re
from collections.abc import Generator
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import NamedTuple

from lesson_engine import dialects
from lesson_engine.explore.contention.strategies import WORK, Strategy, schema
from lesson_engine.model.searchable import Searchable
from lesson_engine.model.server import Options, Result
from lesson_engine.script.scheduler import Scheduler

ROUND_TRIP = 200
"""Microseconds."""
RANGES = {"workers": (1, 32), "hot_rows": (1, 1000), "hold_ms": (0, 100), "rows_each": (1, 2)}
COST_MODEL = (
    f"Each statement costs one round trip of {ROUND_TRIP / 1000} ms, and the server runs it in no time.",
    "The application's work takes between half and one and a half times the time that you set.",
    "A deadlock costs its full deadlock_timeout of 1 s before anyone is aborted.",
    "A failed attempt is tried again at once, on the same rows, and does the same work again.",
    "Processors, connections and disks never run short, so a retry slows only the worker that makes it.",
    "Throughput counts only the commits whose update was not lost.",
    "The two queues always have jobs to hand out, so the number of hot rows does not affect them.",
)
TALLY_EVERY = 50
"""Statements."""


@dataclass(frozen=True, slots=True)
class Settings:
    """With `rows_each` at 2, a worker takes two rows in no fixed order, which is how deadlocks come about."""

    workers: int = 8
    hot_rows: int = 4
    hold_ms: float = 5
    rows_each: int = 1

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            low, high = RANGES[name]
            if not low <= value <= high:
                raise ValueError(f"{name} must be from {low} to {high}.")


class Tally(NamedTuple):
    """Totals since the run began. `kept` counts the commits whose update was not lost."""

    seconds: float = 0
    seconds_waited: float = 0
    commits: float = 0
    kept: float = 0
    retries: float = 0


@lru_cache(maxsize=4)
def _loaded(setup: str) -> Searchable:
    server = dialects.start("postgres", Options(record=False, typed_by_hand=False))
    Scheduler(server).send("", setup, 0)
    return server


Worker = Generator[str | int, Result, None]
"""Yields a statement and is sent its result, or yields microseconds to spend by itself."""


class Simulation:
    def __init__(self, strategy: Strategy, settings: Settings, seed: int = 0) -> None:
        self.strategy = strategy
        self.settings = settings
        self.rows_each = min(settings.rows_each, settings.hot_rows)
        self.hold = settings.hold_ms * 1000
        self.program = strategy.program(self.rows_each)
        self.jobs = 2 * settings.workers
        self.server = _loaded(schema(strategy.queue, self.jobs if strategy.queue else settings.hot_rows)).copy()
        self.scheduler = Scheduler(self.server)
        self.start = self.server.now
        self.due: list[tuple[int, str, str]] = []
        """Statements on their way to the server: when each arrives, and from whom."""
        self.sent_at: dict[str, int] = {}
        self.sent = self.commits = self.retries = self.deadlocks = self.waited = 0
        self.tallies = [Tally()]
        chances = (random.Random(f"{seed} {number}") for number in range(settings.workers))
        self.workers = {f"w{number}": self._worker(chance) for number, chance in enumerate(chances)}
        for name, worker in self.workers.items():
            self._schedule(name, next(worker))

    @property
    def may_deadlock(self) -> bool:
        unordered = self.rows_each > 1 and not self.strategy.queue and not self.strategy.one_at_a_time
        return unordered and len(self.workers) > 1

    def run(self, statements: int) -> None:
        """Carry on for that many more."""
        for _ in range(statements // TALLY_EVERY):
            until = self.sent + TALLY_EVERY
            while self.sent < until:
                self._next_event()
            self.tallies.append(self._tally())
            # The limit on a script's work is no limit on the lab, which stops by itself.
            self.server.reset_meter()

    def _next_event(self) -> None:
        if not self.scheduler.fire_timer(before=self.due[0][0] if self.due else None):
            self.server.now, name, text = heapq.heappop(self.due)
            self.sent += 1
            self.sent_at[name] = self.server.now
            self.scheduler.send(name, text, self.sent)
        while self.scheduler.ended:
            call = self.scheduler.ended.popleft()
            if call.session in self.workers:
                assert call.results
                self.waited += self.server.now - self.sent_at.pop(call.session)
                self._schedule(call.session, self.workers[call.session].send(call.results[0]))

    def _schedule(self, name: str, action: str | int) -> None:
        arrival = self.server.now + ROUND_TRIP
        while isinstance(action, int):
            arrival += action
            action = self.workers[name].send(Result())
        heapq.heappush(self.due, (arrival, name, action))

    def _worker(self, chance: random.Random) -> Worker:
        yield round(chance.uniform(0, self.hold + ROUND_TRIP * len(self.program)))
        while True:
            rows = [str(row + 1) for row in chance.sample(range(self.settings.hot_rows), self.rows_each)]
            work = round(self.hold * chance.uniform(0.5, 1.5))
            while not (yield from self._attempt({"id": rows[0], "id1": rows[0], "id2": rows[-1]}, work)):
                self.retries += 1
            self._commit()

    def _attempt(self, variables: dict[str, str], work: int) -> Generator[str | int, Result, bool]:
        in_transaction = False
        for line in self.program:
            if line == WORK:
                yield work
                continue
            result = yield re.sub(r":(\w+)", lambda use: variables[use[1]], line)
            in_transaction = line.startswith("BEGIN") or (in_transaction and line != "COMMIT")
            if result.error or result.tag == "UPDATE 0":
                self.deadlocks += bool(result.error and result.error.code == "40P01")
                if in_transaction:
                    yield "ROLLBACK"
                return False
            if result.columns and result.rows:
                variables.update(zip(result.columns, map(str, result.rows[0]), strict=True))
        return True

    def _commit(self) -> None:
        self.commits += 1
        if self.strategy.queue:
            self.jobs += 1
            self.scheduler.send("", f"INSERT INTO jobs VALUES ({self.jobs})", 0)

    def _tally(self) -> Tally:
        now = self.server.now
        waited = self.waited + sum(now - since for since in self.sent_at.values())
        kept = self.commits if self.strategy.queue else self._sold() / self.rows_each
        return Tally((now - self.start) / 1e6, waited / 1e6, self.commits, kept, self.retries)

    def _sold(self) -> int:
        results = self.scheduler.send("", "SELECT sum(sold) FROM items", 0).results
        assert results and results[0].rows
        return int(results[0].rows[0][0] or 0)
