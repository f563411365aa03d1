import numpy as np
import pytest
from sklearn import metrics as reference
from tables import dataset_of, panel

from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.leaderboard import paired_skill
from co2cast.evaluation.metrics import errors, interval_quality
from co2cast.evaluation.splits import Backtest, Holdout, Shuffled

TOY = dataset_of(panel())  # 2000 to 2015


def test_errors_agree_with_scikit_learn():
    actual, predicted = np.random.default_rng(0).normal(5, 1, (2, 20))
    assert errors(actual, predicted, variance=4) == pytest.approx(
        {
            "mse": reference.mean_squared_error(actual, predicted) / 4,
            "rmse": reference.root_mean_squared_error(actual, predicted),
            "mae": reference.mean_absolute_error(actual, predicted),
            "mape": 100 * reference.mean_absolute_percentage_error(actual, predicted),
            "wape": 100 * reference.mean_absolute_error(actual, predicted) / actual.mean(),
            "r2": reference.r2_score(actual, predicted),
        }
    )


def test_mape_leaves_out_zeros():
    assert errors(np.array([0.0, -10]), np.array([5.0, -11]), 1)["mape"] == pytest.approx(10)


def test_the_interval_score_charges_twenty_times_a_miss():
    quality = interval_quality(np.array([5.0, 12]), np.array([0.0, 0]), np.array([10.0, 10]))
    assert quality == pytest.approx({"coverage": 50, "interval_score": 10 + 20 * 2 / 2})


def test_a_backtest_predicts_each_year_from_each_horizon():
    folds = Backtest(first_year=2012, horizons=(1, 5)).folds(TOY, 0)
    assert {(fold.label, year) for fold in folds for year in fold.rows.year} == {
        (year - horizon, year) for year in range(2012, 2016) for horizon in (1, 5)
    }
    assert all(fold.view.last_year == fold.label for fold in folds)


def test_a_holdout_has_one_origin():
    [fold] = Holdout(first_year=2013).folds(TOY, 0)
    assert (fold.label, set(fold.horizon)) == (2012, {1, 2, 3})


def test_shuffled_folds_hold_each_year_out_once_per_repeat_in_every_region():
    folds = Shuffled(folds=4, repeats=2).folds(TOY, 0)
    assert sorted(np.concatenate([fold.rows.year for fold in folds])) == sorted([*range(2000, 2016)] * 3 * 2)
    for fold in folds:
        held = TOY.position(fold.rows.year)
        assert np.isnan(fold.view.emissions[:, held]).all() and np.isnan(fold.view.drivers[:, held]).all()


def test_after_tuning_no_forecast_starts_inside_the_tuning_years():
    _, tuning = Backtest().for_tuning(TOY)
    evaluation = Evaluation(TOY, Backtest(), tuned_through=tuning.last_year)
    assert evaluation.held_out and min(fold.label for fold in evaluation.folds) == tuning.last_year == 2010
    assert not Evaluation(TOY, Backtest(), tuned_through=2015).held_out
    assert not Evaluation(TOY, Shuffled(), tuned_through=2010).held_out


def test_skill_says_whether_a_difference_is_real():
    baseline, noise = np.random.default_rng(0).uniform(1, 2, (2, 12))
    assert paired_skill(baseline / 2, baseline, 1) == pytest.approx(
        {"skill": 50, "skill_low": 50, "skill_high": 50, "verdict": "better"}
    )
    assert paired_skill(baseline + noise, baseline, 1)["verdict"] == "worse"
    assert paired_skill(baseline[::-1], baseline, 1)["verdict"] == "no clear difference"
    assert paired_skill(baseline / 2, baseline, 5)["verdict"] == "too few years to tell"
    assert paired_skill(np.tile(baseline, 3) / 2, np.tile(baseline, 3), 10)["verdict"] == "better"


def test_chance_seldom_earns_a_verdict_from_three_blocks_of_years():
    shocks = np.random.default_rng(0).normal(size=(200, 2, 40))
    losses = np.abs(np.lib.stride_tricks.sliding_window_view(shocks, 10, axis=-1).sum(axis=-1))[..., :30]
    verdicts = [paired_skill(one, other, 10)["verdict"] for one, other in losses]
    assert verdicts.count("no clear difference") > 0.85 * len(verdicts)
