import pytest

from lesson_engine.explore.contention.figures import SETTLED, TURN, Estimate, Figures, figures_of, leaders, simulate
from lesson_engine.explore.contention.simulation import RANGES, ROUND_TRIP, Settings, Simulation
from lesson_engine.explore.contention.strategies import STRATEGIES

HOT = Settings(workers=8, hot_rows=1, hold_ms=5)
COLD = Settings(workers=8, hot_rows=1000, hold_ms=1)


def brief(strategy, settings, turns=1, seed=0):
    run = Simulation(STRATEGIES[strategy], settings, seed)
    run.run(turns * TURN)
    return figures_of(run)


def test_a_seed_gives_one_result():
    assert brief("version", HOT, seed=1) == brief("version", HOT, seed=1) != brief("version", HOT, seed=2)


def test_a_lone_worker_pays_exactly_for_its_round_trips():
    figures = brief("for-update", Settings(workers=1, hold_ms=0))
    assert figures.throughput.value == pytest.approx(1e6 / (4 * ROUND_TRIP))
    assert (figures.waiting.high, figures.retries.high, figures.lost_updates.high) == (0, 0, 0)


@pytest.mark.parametrize("rows_each", [1, 2])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_only_the_strategy_with_no_lock_loses_updates(strategy, rows_each):
    lost = brief(strategy, Settings(workers=4, hot_rows=3, rows_each=rows_each)).lost_updates
    assert lost.value > 0.2 if strategy == "none" else lost.high == 0


def test_on_a_hot_row_locks_wait_and_versions_retry():
    locked, versioned = brief("for-update", HOT), brief("version", HOT)
    assert locked.waiting.low > 0.7 and locked.retries.high == 0
    assert versioned.waiting.high == 0 and versioned.retries.low > 2


def test_when_conflicts_are_rare_a_version_beats_a_row_lock_which_beats_a_table_lock():
    version, row, table = (brief(name, COLD).throughput for name in ("version", "for-update", "table-lock"))
    assert version.low > row.high and row.low > 5 * table.high


def test_serializable_seldom_retries_on_cold_rows():
    assert brief("serializable", COLD).retries.high < 0.05


def test_skip_locked_lets_a_queue_scale():
    assert brief("queue-skip-locked", HOT).throughput.low > 6 * brief("queue", HOT).throughput.high


def test_a_run_goes_on_until_its_spread_is_narrow():
    throughput = simulate("for-update", Settings()).throughput
    assert 0 < throughput.high - throughput.low <= 2 * SETTLED * throughput.value


def test_deadlocks_are_not_left_to_the_luck_of_a_short_run():
    """The first sixty commits of this run meet no deadlock, and go at over 1,000 a second."""
    assert brief("conditional", Settings(rows_each=2), turns=6).throughput.high < 60


def test_a_run_that_could_deadlock_and_did_not_has_not_settled():
    figures = brief("conditional", Settings(hot_rows=250, rows_each=2), turns=2)
    assert figures.retries.high == 0
    assert not figures.settled and figures.throughput.low < figures.throughput.value / 2


def test_no_winner_is_named_within_the_spread():
    def race(**spreads):
        none = Estimate(0, 0, 0)
        return leaders({name: Figures(Estimate(*each), none, none, none, True) for name, each in spreads.items()})

    assert race(version=(100, 90, 110), conditional=(120, 111, 130), queue=(500, 500, 500)) == ["conditional"]
    assert race(version=(100, 90, 110), conditional=(120, 109, 130)) == ["version", "conditional"]


@pytest.mark.parametrize("name", RANGES)
def test_a_value_out_of_range_is_named(name):
    with pytest.raises(ValueError, match=name):
        Settings(**{name: RANGES[name][1] + 1})
