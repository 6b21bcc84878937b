"""The contention lab: its sliders, and a plot for each measure, filled in with a first run made at build time."""

from html import escape

from lesson_engine.browser.lab import Bar, Lab, advance
from lesson_engine.explore.contention.simulation import COST_MODEL, RANGES
from lesson_engine.explore.contention.strategies import STRATEGIES
from lesson_engine.report.highlight import highlighted
from lesson_engine.site.blocks import Block
from lesson_engine.site.cache import kept
from lesson_engine.site.library import Context
from lesson_engine.site.markup import inline

_SLIDERS = {
    "workers": ("Workers", 8),
    "hot_rows": ("Hot rows", 4),
    "hold_ms": ("Milliseconds inside the transaction", 5),
    "rows_each": ("Rows in each transaction", 1),
}
_STOPS = (0, 1, 2, 3, 4, 5, 8, 12, 16, 24, 32, 50, 100, 250, 500, 1000)
"""The interesting changes come at small numbers, so a slider moves along these."""
_PLOTS = {
    "throughput": ("Throughput", "correct commits a second; more is better"),
    "waiting": ("Waiting", "share of the workers' time spent in lock waits"),
    "retries": ("Retries", "for each commit"),
    "lost_updates": ("Lost updates", "share of commits that were overwritten"),
}


def lab_block(block: Block, context: Context) -> str:
    sliders = "".join(_slider(name, label, start) for name, (label, start) in _SLIDERS.items())
    plots = "".join(_plot(measure) for measure in _PLOTS)
    strategies = "".join(
        f"<p><b>{escape(strategy.label)}.</b> {inline(strategy.about)}</p>"
        f'<div class="tl-sql">{highlighted(chr(10).join(strategy.statements))}</div>'
        for strategy in STRATEGIES.values()
    )
    costs = "".join(f"<li>{inline(sentence)}</li>" for sentence in COST_MODEL)
    return (
        '<figure class="diagram"><figcaption>Contention lab <span class="example-badge">Simulation</span></figcaption>'
        f'<lesson-lab data-search-exclude><div class="lab-sliders">{sliders}</div>'
        f'<div class="lab-status" role="status">{escape(_first_run()["verdict"] or "")}</div>'
        f'<div class="lab-plots">{plots}</div></lesson-lab>'
        f'<details class="diagram-more"><summary>What each strategy sends</summary>{strategies}</details>'
        f'<details class="diagram-more"><summary>The cost model</summary><ul>{costs}</ul></details></figure>'
    )


def _slider(name: str, label: str, start: int) -> str:
    low, high = RANGES[name]
    stops = [stop for stop in _STOPS if low <= stop <= high]
    return (
        f'<label><span>{label}</span> <b aria-hidden="true">{start}</b><input type="range" name="{name}" min="0" '
        f'max="{len(stops) - 1}" value="{stops.index(start)}" aria-valuetext="{start}" autocomplete="off" '
        f'data-stops="{" ".join(map(str, stops))}" disabled></label>'
    )


@kept
def _first_run() -> Lab:
    while True:
        lab = advance(**{name: start for name, (_, start) in _SLIDERS.items()})
        if lab["verdict"]:
            return lab


def _plot(measure: str) -> str:
    title, unit = _PLOTS[measure]
    bars = {key: figures[measure] for key, figures in _first_run()["bars"].items()}
    most = max(1, *(bar["high"] for bar in bars.values()))
    rows = "".join(_row(key, bar) for key, bar in bars.items())
    return (
        f'<table class="lab-plot" data-measure="{measure}" style="--most:{most:.4f}">'
        f"<caption><b>{title}</b> {unit}</caption><tbody>{rows}</tbody></table>"
    )


def _row(key: str, bar: Bar) -> str:
    sizes = f"--value:{bar['value']:.4f};--low:{bar['low']:.4f};--high:{bar['high']:.4f}"
    return (
        f'<tr data-strategy="{key}" style="{sizes}"><th scope="row">{escape(STRATEGIES[key].label)}</th>'
        f'<td class="lab-bar"><i></i><u></u></td>'
        f'<td class="lab-figure"><span>{bar["text"]}</span> <small>{bar["spread"]}</small></td></tr>'
    )
