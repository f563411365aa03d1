import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import minimize
from sklearn.ensemble import HistGradientBoostingRegressor
from tables import by_name, dataset_of, panel, series

from co2cast import Model, OLSRegressor, backtest
from co2cast.base_path.driver_trends import driver_trends, learn_growth
from co2cast.forecasters.baselines import Damped, Drift, Last, Ratio
from co2cast.forecasters.blend import Blend
from co2cast.forecasters.change.elasticity import Elasticity
from co2cast.forecasters.change.growth import GrowthWMTL
from co2cast.forecasters.change.regressor import binned
from co2cast.forecasters.change.scale import change, changed
from co2cast.forecasters.levels import Levels
from co2cast.forecasters.sums import from_the_top
from co2cast.models.median import median_regression
from co2cast.uncertainty.calibration import conformal_quantile

HERE = np.array([0])
TOY = dataset_of(panel())


def predict(model, dataset, origin, year):
    view = dataset.as_of(origin)
    return model.predict(model.fit([view])[0], view, dataset.rows(HERE, np.array([year])))[0]


def test_last_skips_gaps():
    assert predict(Last(), series([1, 2, np.nan, 9]), 2002, 2003) == [2]


def test_the_damped_trend_fades_from_the_first_year_and_is_limited():
    assert predict(Damped(2), series([7, 100, 5, 121, 0, 0]), 2003, 2005) == pytest.approx([121 * 1.1 ** (0.9 + 0.81)])
    assert predict(Damped(), series([1, 10, 100, 0]), 2002, 2003) == pytest.approx([100 * np.exp(0.15 * 0.9)])


def test_drift_compounds_growth_and_is_straight_below_zero():
    assert predict(Drift(2), series([7, 100, 5, 121, 0, 0]), 2003, 2005) == pytest.approx([121 * 1.1**2])
    assert predict(Drift(), series([-10, -12, -14, 0]), 2002, 2003) == pytest.approx([-16])


def test_ratio_scales_each_part_by_its_own_fuel():
    frame = panel(("Norway",), range(2000, 2002))
    frame[["total", "coal", "oil", "land"]] = [[95, 60, 40, -10], [1, 1, 1, 1]]
    frame[["coal_use", "oil_use"]] = [[10, 1], [5, 2.5]]
    dataset = dataset_of(frame)
    expected = {"total": 125, "coal": 30, "oil": 100, "land": -10, "residual": 5}
    assert by_name(dataset, predict(Ratio(), dataset, 2000, 2001)) == pytest.approx(expected)


def test_gaps_in_drivers_take_the_last_earlier_value():
    dataset = series([1, 1, 1, 1], {"x": [np.nan, 3, np.nan, 9]})
    np.testing.assert_array_equal(dataset.filled_drivers.ravel(), [np.nan, 3, 3, 9])


@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6), st.floats(0.01, 1e4))
def test_change_is_undone_by_changed(then, now, soft):
    assert changed(then, change(then, now, soft), soft) == pytest.approx(now, abs=1e-6 * soft)


def test_change_is_the_log_ratio_for_ordinary_values():
    assert change(100, 200, 2) == pytest.approx(np.log(2), abs=1e-3)


@given(arrays(float, (4, 5), elements=st.floats(-1e3, 1e3, allow_subnormal=False)))
def test_any_predictions_are_made_from_the_top(raw):
    made = from_the_top(raw, TOY, TOY.rows(np.array([0, 1, 2, 0]), np.full(4, 2016)))
    np.testing.assert_allclose(made[:, 1:].sum(axis=1), made[:, 0], atol=1e-6)
    assert (np.delete(made, [0, TOY.series.index("land")], axis=1) >= -1e-9).all()  # land is a sink


def test_coherence_keeps_the_total_and_what_is_coherent_already():
    rows, fine = TOY.rows(HERE, np.array([2016])), np.array([[95.0, 60, -10, 40, 5]])
    np.testing.assert_allclose(from_the_top(fine, TOY, rows), fine)
    raised = from_the_top(fine + np.array([20, 0, 0, 0, 0]), TOY, rows)
    assert raised[0, 0] == pytest.approx(115)
    assert (raised[0, 1:] > fine[0, 1:]).all()


def test_the_conformal_quantile_has_the_finite_sample_rank():
    assert conformal_quantile(np.arange(1.0, 20), np.ones(19)) == 18  # ceil(20 x 0.9)
    assert conformal_quantile(np.arange(1.0, 10), np.ones(9)) == 9
    assert conformal_quantile(np.array([0.1, 0.2]), np.ones(2)) == 3
    assert conformal_quantile(np.arange(1.0, 20), np.array([1.9] * 10 + [0] * 9)) == 10


@pytest.mark.parametrize("mode", ["known", "projected"])
def test_intervals_cover_nine_in_ten_and_widen(mode):
    dataset = dataset_of(panel([f"r{n}" for n in range(100)], range(1985, 2016)))
    total = backtest(dataset, "ratio", drivers=mode).predictions.query("target == 'total'")
    covered = total["actual"].between(total["lower"], total["upper"]).groupby(total["horizon"]).mean()
    widths = ((total["upper"] - total["lower"]) / total["actual"]).groupby(total["horizon"]).mean()
    assert covered.between(0.85, 0.95).all() and widths[5] > 1.8 * widths[1]


def test_a_blend_moves_its_weight_to_the_member_that_was_right():
    [state] = Blend({"ratio": Ratio(), "last": Last()}).fit([TOY])
    assert state["weights"][0, 0] > 0.85
    [no_evidence] = Blend({"ratio": Ratio(), "last": Last()}, {"last": 3}).fit([TOY.as_of(2001)])
    np.testing.assert_allclose(no_evidence["weights"][0], [0.25, 0.75])


@pytest.mark.parametrize("model", [Elasticity(), GrowthWMTL(ensemble=1)], ids=["elasticity", "wmtl_growth"])
def test_change_models_learn_an_elasticity_that_the_ratio_misses(model):
    frame = panel([f"r{n}" for n in range(30)])
    frame["total"] = 10 * frame["oil_use"] ** 0.5
    dataset = dataset_of(frame, subtasks=[], sums=[], activities=[])
    view, rows = dataset.as_of(2012), dataset.rows(np.arange(30), np.full(30, 2015))
    learned, ratio = (
        np.abs(each.predict(each.fit([view])[0], view, rows) / dataset.actual(rows) - 1).mean()
        for each in (model, Ratio())
    )
    assert learned < 0.25 * ratio


def test_median_regression_finds_the_bounded_minimum():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 3))
    y = X @ [1.0, -2, 0.5] + random.standard_t(2, 200)
    prior, bounds = np.array([0, 0, 0.3]), [(None, None), (0, None), (None, None)]
    best = minimize(
        lambda c: np.abs(y - X @ c).sum() + ((c - prior) ** 2).sum() / 2, prior, method="Powell", bounds=bounds
    )
    found = median_regression(X, y, np.ones(200), prior, np.array([0, 1, 0]), rounds=60)
    np.testing.assert_allclose(found, best.x, atol=0.05)


def test_a_damped_trend_keeps_nine_tenths_of_each_years_growth():
    dataset = series([1] * 11, {"x": 100 * 1.05 ** np.arange(11)})
    [[projected]] = driver_trends(dataset, learn_growth(dataset), HERE, np.array([2010]), np.array([2012]))
    assert projected == pytest.approx(100 * 1.05 ** (10 + 0.9 + 0.81))


def test_a_band_stays_on_the_scale_of_a_series_that_crosses_zero():
    last = Model("last").fit(series(np.linspace(20, -13.5, 24))).forecast(2045).frame.iloc[-1]
    assert -70 < last["lower"] < -30 and 0 < last["upper"] < 50


def test_a_driver_that_barely_moved_does_not_blow_a_level_model_up():
    dataset = series([1, 2, 3, 4, 5], {"x": [1e-30, 2e-30, 3e-30, 4e-30, 1]})
    assert predict(Levels(OLSRegressor()), dataset, 2003, 2004) < 50


def test_bins_follow_the_weights_and_trees_treat_a_value_as_its_bin():
    values, weights = np.array([1.0, 2, 4, 8, 16]), np.array([1, 1, 1, 2, 5])
    assert binned(values, weights, 2).tolist() == [4, 4, 4, 4, 16]  # the quartiles of 1 2 4 8 8 16 16 16 16 16
    assert binned(values, weights, 5).tolist() == values.tolist()

    values, weights = np.random.default_rng(0).lognormal(size=(2, 300))
    rounded = binned(values, weights, 15)[:, None]
    trees = HistGradientBoostingRegressor(max_bins=15, max_iter=5, min_samples_leaf=2).fit(rounded, values, weights)
    assert len(set(trees.predict(rounded))) > 10
    np.testing.assert_array_equal(trees.predict(values[:, None]), trees.predict(rounded))
