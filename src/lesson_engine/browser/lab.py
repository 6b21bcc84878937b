"""The contention lab as the page shows it. Each call does a little more work, so a slider never waits for long."""

from functools import lru_cache
from typing import TypedDict

from lesson_engine.explore.contention.figures import TURN, Estimate, Figures, figures_of, is_finished, leaders
from lesson_engine.explore.contention.simulation import Settings, Simulation
from lesson_engine.explore.contention.strategies import STRATEGIES

FORMATS = {"throughput": ",.0f", "waiting": ".0%", "retries": ".2f", "lost_updates": ".0%"}


class Bar(TypedDict):
    value: float
    low: float
    high: float
    text: str
    spread: str


class Lab(TypedDict):
    bars: dict[str, dict[str, Bar]]
    """By strategy and measure, for the strategies that have begun."""
    verdict: str | None
    """None until every run has finished."""


@lru_cache(maxsize=1)
def _runs(settings: Settings) -> dict[str, Simulation]:
    return {name: Simulation(strategy, settings) for name, strategy in STRATEGIES.items()}


def advance(**settings: int) -> Lab:
    """Give a turn to the run that is furthest behind."""
    runs = _runs(Settings(**settings))
    if unfinished := [run for run in runs.values() if not is_finished(run)]:
        min(unfinished, key=lambda run: run.sent).run(TURN)
    figures = {name: figures_of(run) for name, run in runs.items() if run.sent}
    bars = {
        name: {measure: _bar(getattr(each, measure), form) for measure, form in FORMATS.items()}
        for name, each in figures.items()
    }
    return {"bars": bars, "verdict": _verdict(figures) if all(map(is_finished, runs.values())) else None}


def _bar(estimate: Estimate, form: str) -> Bar:
    text, low, high = (format(number, form) for number in (estimate.value, estimate.low, estimate.high))
    spread = "" if low == high else f"{low} to {high}"
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high, "text": text, "spread": spread}


def _verdict(figures: dict[str, Figures]) -> str:
    best = leaders(figures)
    verdict = f"Most correct commits, queues aside: {_labels(best)}."
    if len(best) > 1:
        verdict = f"No winner: the spreads of {_labels(best)} overlap."
    if unsettled := [name for name, each in figures.items() if not each.settled]:
        verdict += f" Even a long run leaves a wide spread for {_labels(unsettled)}."
    return verdict


def _labels(names: list[str]) -> str:
    *others, last = (STRATEGIES[name].label for name in names)
    return f"{', '.join(others)} and {last}" if others else last
