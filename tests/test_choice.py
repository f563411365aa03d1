"""What a search ends in, and the blend of its best trials as a model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import dataset_of, panel

from co2cast import Model, UserError, backtest, load, tune
from co2cast.evaluation.splits import Backtest, Shuffled
from co2cast.forecasters.building import members_of
from co2cast.search.choice import LEAST_GAIN, choose, fair_gain
from co2cast.search.space import Space
from co2cast.search.trial import Objective, Outcome, run_trial

DATA = dataset_of(panel(years=range(1990, 2016)))
SHORT = dataset_of(panel(years=range(2005, 2016)))
WINDOWS = {"years": {"low": 1, "high": 20}}
YEARS = 10


def objective(start):
    return Objective.before_test(Model("drift", years=start), WINDOWS, DATA, Backtest(), 0)


def made_up(*losses):
    """Trials of windows 1, 2, ... with these yearly losses. The first is the start."""
    by_year = [np.broadcast_to(each, YEARS) for each in losses]
    return [
        Outcome({"years": number}, "COMPLETE", each.mean(), by_year=each.tolist())
        for number, each in enumerate(by_year, start=1)
    ]


def blend_of(model, key, *values, **settings):
    space = Space({key: {"choices": values}}, Model(model, **settings).settings)
    return space.blend([{key: value} for value in values])


def test_the_luck_of_the_best_among_equals_is_not_taken_for_a_gain():
    random, apparent, fair = np.random.default_rng(0), [], []
    for _ in range(300):
        start, *trials = random.gamma(20, size=(41, YEARS))
        apparent.append(100 * (1 - np.sort(np.sum(trials, axis=1))[:6].mean() / start.sum()))
        fair.append(fair_gain(start, np.array(trials), 6))
    gain, noise = np.transpose(fair)
    assert np.mean(apparent) > 9 and abs(gain.mean()) < 1.5
    assert np.mean(gain > noise) < 0.2


@given(st.integers(0, 1000), st.floats(0.01, 0.9), st.floats(1e-6, 1e6))
def test_a_steady_gain_is_found_whole_in_any_unit(seed, share, unit):
    start = unit * np.random.default_rng(seed).uniform(1, 2, YEARS)
    gain, noise = fair_gain(start, np.array([2 * start, (1 - share) * start]), 1)
    assert gain == pytest.approx(100 * share) and noise < gain


@pytest.mark.parametrize(
    ("losses", "kept"),
    [
        ((1, 0.8, 0.7, 0.75, 0.72), (2, 4, 3)),  # the best three, best first
        ((1, 0.95, 0.5, 1.2), (2,)),  # not one that is nearer the start than the best
        ((1, 1.1, 1.2), ()),
        ((1, 1 - 0.9 * LEAST_GAIN / 100), ()),  # steady, but small
        ((1, [0.1, 1.7] * 5), ()),  # large, but chance could give it
        (([1] * 9 + [50], 1), (1,)),  # the start went wild once
    ],
)
def test_trials_are_kept_only_if_they_clearly_beat_the_start(losses, kept):
    choice = choose(objective(1), made_up(*losses), keep=3)
    assert choice.kept == kept
    assert [each["years"] for each in members_of(choice.model.settings)] == ([number + 1 for number in kept] or [1])
    assert choice.model.tuned_through == 2007


def test_keeping_one_takes_the_best_trial_however_little_it_gained():
    choice = choose(objective(1), made_up(1, 0.999), keep=1)
    assert (choice.kept, choice.model.settings) == ((1,), Model("drift", years=2).settings)


def test_a_study_without_yearly_losses_ends_in_the_same_choice():
    search = objective(1)
    outcomes = [run_trial(search, {"years": years}, None) for years in (1, 8, 12, 16)]
    assert sum(outcomes[0].by_year) / (3 * 5 * 2) == pytest.approx(outcomes[0].value / 100)
    now, old = (choose(search, each, 6) for each in (outcomes, [replace(one, by_year=[]) for one in outcomes]))
    assert len(now.kept) == 3 and (old.kept, old.gain) == (now.kept, now.gain)


def test_a_start_outside_the_space_is_itself_the_one_to_beat():
    tuned = tune(DATA, Model("drift", years=15), trials=2, space={"years": {"choices": [1, 2]}}, horizons=5)
    assert (tuned.kept, tuned.model.settings["years"], tuned.gain["gain"].item()) == ((), 15, 0)


def test_a_start_that_cannot_be_trained_gives_way():
    start = Model("basic", widths=[4], activations=["linear"], epochs=3, learning_rate=1e30)
    rates = {"learning_rate": {"choices": [1e30, 0.01]}}
    search = Objective.of(start, rates, dataset_of(panel(), region="Norway"), Shuffled(folds=2), 0)
    outcomes = [run_trial(search, {"learning_rate": rate}, None) for rate in (1e30, 0.01)]
    assert choose(search, outcomes, 6).kept == (1,)


def test_from_poor_settings_tuning_pays_on_held_out_years_which_it_never_sees():
    poor = Model("drift", years=1)
    tuned = tune(DATA, poor, trials=5, keep=3, space=WINDOWS, horizons=5)
    poor.tuned_through = tuned.model.tuned_through
    before, after = (
        each.leaderboard.query("target == 'total' and model == 'drift'")["mape"].item()
        for each in (backtest(DATA, poor, horizons=5, baselines=["last"]), tuned.tested)
    )
    assert len(tuned.kept) == 3 and after < 0.7 * before
    assert tuned.gain.loc[5, ["mape", "gain"]].tolist() == pytest.approx([before, 100 * (1 - after / before)])

    altered = panel(years=range(1990, 2016))
    altered.loc[altered["year"] > 2007, ["total", "coal", "oil", "land"]] *= 1.1
    again = tune(dataset_of(altered), Model("drift", years=1), trials=5, keep=3, space=WINDOWS, horizons=5)
    assert again.model.settings == tuned.model.settings


@pytest.mark.parametrize(
    ("model", "key", "values", "settings"),
    [
        ("wmtl", "learning_rate", (0.01, 0.003), {"widths": [4], "activations": ["tanh"], "epochs": 2}),
        ("elasticity", "penalty", (0.01, 100.0), {}),
    ],
)
def test_a_blend_predicts_the_mean_of_its_trials_and_is_stored(model, key, values, settings, tmp_path):
    blend = blend_of(model, key, *values, **settings)
    fitted = Model(blend).fit(SHORT)
    rows = panel().query("region in @SHORT.regions and year == 2015")
    one, other = (Model(each).fit(SHORT).predict(rows)["total"] for each in members_of(blend))
    together = fitted.predict(rows)
    assert (together["total"] - (one + other) / 2).abs().sum() < 0.1 * (one - other).abs().sum()
    fitted.save(tmp_path)
    pd.testing.assert_frame_equal(load(tmp_path).predict(rows), together)


def test_members_divide_the_nets_and_differ_in_their_seeds():
    members = members_of(blend_of("auto", "caution", 2.0, 4.0, 8.0))
    nets = [each["members"]["wmtl_growth"] for each in members]
    assert [(each["ensemble"], each["random_state"]) for each in nets] == [(1, 0), (1, 1), (1, 2)]


def test_a_change_to_a_blend_is_never_ignored():
    blend = blend_of("elasticity", "penalty", 1.0, 2.0)
    assert [each["half_life"] for each in members_of(Model(blend, half_life=3).settings)] == [3, 3]
    assert [each["penalty"] for each in members_of(Model(blend, penalty=9).settings)] == [9]
    with pytest.raises(UserError, match="blend_of must be a list"):
        Model(blend, blend_of="all")
