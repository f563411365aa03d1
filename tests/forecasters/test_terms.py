"""Each term and statistic alone, against its equation in the manual, worked out here with plain loops."""

import math

import numpy as np
import pytest
from tables import dataset_of, energy, energy_data, panel, ragged, rows_of

from co2cast.forecasters import factors
from co2cast.forecasters.change import history, terms, trend_features
from co2cast.forecasters.change.step import Step

FRAME = panel(("Norway", "Chile", "Peru"), range(2000, 2014))
FRAME["coal"] *= np.exp(np.random.default_rng(0).normal(0, 0.06, len(FRAME)))  # badly measured
FRAME["total"] = FRAME[["coal", "oil", "land"]].sum(axis=1)
DATA, ORIGIN, AHEAD = dataset_of(FRAME), 2010, 3
OWN = FRAME.query("region == 'Norway'").set_index("year")
STEP = Step(DATA.as_of(ORIGIN), rows_of(DATA, "Norway", ORIGIN + AHEAD))
COAL, FADED = DATA.series.index("coal"), 1 + 0.9 + 0.81
YEARS = range(2001, ORIGIN + 1)
GROWTH = {year: math.log(OWN["coal"][year] / OWN["coal"][year - 1]) for year in YEARS}
SURPRISE = {year: GROWTH[year] - math.log(OWN["coal_use"][year] / OWN["coal_use"][year - 1]) for year in YEARS}
ACTIVITY = math.log(OWN["coal_use"][ORIGIN + AHEAD] / OWN["coal_use"][ORIGIN])


def recent(values, half_life, prior=0.0, prior_years=0.0, at=ORIGIN):
    weights = {year: 0.5 ** ((at - year) / half_life) for year in values if year <= at}
    return (sum(weights[year] * values[year] for year in weights) + prior * prior_years) / (
        sum(weights.values()) + prior_years
    )


def size(values, at=ORIGIN):
    return recent({year: abs(value) for year, value in values.items()}, 5, 0.04, 1, at)


def trimmed(values):
    return {year: np.clip(value, -2.5 * size(values, year), 2.5 * size(values, year)) for year, value in values.items()}


INTENSITIES = np.log(FRAME.query("year == @ORIGIN").set_index("region").eval("coal / coal_use"))
GAP = INTENSITIES["Norway"] - INTENSITIES.median()
DOUBT = 4 * (size(SURPRISE) - 0.02) * math.sqrt(AHEAD)
DOUBTFUL = DOUBT * math.tanh(ACTIVITY / DOUBT)
LOG_INTENSITY = {year: math.log(OWN["coal"][year] / OWN["coal_use"][year]) for year in range(2000, ORIGIN + 1)}
EXPECTED = {
    "doubtful_activity": DOUBTFUL,
    "unusual_doubtful_activity": DOUBTFUL - DOUBT / 3 * math.tanh(3 * ACTIVITY / DOUBT),
    "doubtful_activity_by_gap": DOUBTFUL * GAP,
    "time": 0.01 * FADED,
    "trend": FADED * recent(trimmed(GROWTH), 5, prior_years=1),
    "intensity_trend": FADED * recent(trimmed(SURPRISE), 6, prior_years=1),
    "convergence": 0.05 * FADED * GAP,
    "last_surprise": SURPRISE[ORIGIN],
    "excess_intensity": LOG_INTENSITY[ORIGIN] - recent(LOG_INTENSITY, 2),
    "influence of ['gdp']": math.log(OWN["gdp"][ORIGIN + AHEAD] / OWN["gdp"][ORIGIN]),
}
BY_NAME = {term.name: term for term in terms.terms_of(DATA)}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_term_is_its_equation(name):
    assert abs(EXPECTED[name]) > 1e-4
    assert BY_NAME[name].values(STEP)[0, COAL] == pytest.approx(EXPECTED[name], rel=0.01, abs=3e-5)


def test_a_parts_activity_is_a_term_of_the_total_alone():
    [[total, *others]] = BY_NAME["activity of coal"].values(STEP)
    assert total == pytest.approx(OWN["coal"][ORIGIN] / OWN["total"][ORIGIN] * math.expm1(ACTIVITY), rel=0.01)
    assert not any(others) and BY_NAME.keys() - EXPECTED.keys() == {
        "activity of coal",
        "activity of oil",
        "catching_up",
    }


def test_catching_up_is_emissions_per_head_against_the_median_regions():
    frame = energy()
    data = energy_data(frame, kaya={"population": "population", "gdp": "gdp", "energy": ["coal_twh"]})
    per_head = np.log(frame.query("year == 2020").set_index("region").eval("total / population"))
    found = terms.catching_up(Step(data, rows_of(data, "r3", 2023)))
    assert found[0, 0] == pytest.approx(0.01 * FADED * (per_head["r3"] - per_head.median()))


def test_a_series_own_trend_is_the_mean_of_two_recent_means():
    clipped = {year: np.clip(value, -0.12, 0.12) for year, value in GROWTH.items()}
    expected = (recent(clipped, 4, prior_years=0.5) + recent(clipped, 10, prior_years=0.5)) / 2
    assert STEP.past(trend_features.own_trend)[0, COAL] == pytest.approx(expected, rel=0.01)


STATISTICS = [
    each for module in (history, trend_features, factors) for each in vars(module).values()
    if hasattr(each, "__wrapped__") and each.__module__ == module.__name__
]  # fmt: skip


@pytest.mark.parametrize("statistic", STATISTICS, ids=lambda each: each.__name__)
def test_no_statistic_sees_a_later_year(statistic):
    """Views share their table's statistics, which is sound only if a table that ends sooner gives the same."""
    kaya = {"population": "population", "gdp": "gdp", "energy": ["coal_twh"]}
    for frame, make in (
        (ragged().query("region != 'Fiji'"), dataset_of),
        (energy(), lambda rows: energy_data(rows, kaya=kaya)),
    ):
        np.testing.assert_allclose(
            statistic(make(frame).as_of(2011)), statistic(make(frame.query("year <= 2011"))), atol=1e-12
        )


def test_a_blend_works_out_each_statistic_once(monkeypatch):
    from co2cast import Model

    calls, original = [], history.recent_mean
    monkeypatch.setattr(
        history,
        "recent_mean",
        lambda values, *rest, **more: calls.append(values.shape) or original(values, *rest, **more),
    )
    data = dataset_of(FRAME)
    Model("auto").fit(data)
    assert 0 < calls.count(data.emissions.shape) <= 10
