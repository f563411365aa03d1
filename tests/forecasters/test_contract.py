"""What must hold for every model in conf/model/."""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import dataset_of, panel, ragged

from co2cast import configure
from co2cast.evaluation.splits import Backtest, Holdout, Shuffled
from co2cast.evaluation.validation import untested, validate, validate_and_refit
from co2cast.forecasters.building import build, replaced
from co2cast.packaged import TEMPLATE
from co2cast.prediction.model import Predictor
from co2cast.project.workspace import Workspace
from co2cast.search.sampling import propose
from co2cast.search.space import Space
from co2cast.search.trial import Objective

QUICK = {"epochs": 2, "evaluations": 200, "restarts": 0, "ensemble": 1}
EMISSIONS = ["total", "coal", "oil", "land"]
OUTPUTS = ["predicted", "lower", "upper"]


@pytest.fixture(scope="module", params=Workspace(TEMPLATE).options("model"))
def settings(request, template):
    with contextlib.chdir(template):
        return configure(f"model={request.param}")


@pytest.fixture(scope="module")
def model(settings):
    quick = settings.model
    for key, value in QUICK.items():
        quick = replaced(quick, key, value)
    return quick | ({"widths": [8] * len(quick["widths"])} if "widths" in quick else {})


def predictions(model, frame, split):
    dataset = dataset_of(frame)
    return validate(model, dataset, split, split.folds(dataset, 0)).predictions


def test_nothing_after_the_origin_reaches_a_prediction_or_interval(model):
    split, frame = Backtest(first_year=2008, horizons=(1, 2)), panel(("Norway", "Chile"), range(2000, 2011))
    altered, later = frame.copy(), frame["year"] > 2007
    altered.loc[later, EMISSIONS] *= np.random.default_rng(1).uniform(-3, 3, (later.sum(), 4))
    altered.loc[frame["year"] > 2009, ["coal_use", "gdp"]] *= 7  # drivers are known only through the test year
    before, after = predictions(model, frame, split), predictions(model, altered, split)
    early = before["fold"] <= 2007
    assert before.loc[early, OUTPUTS].notna().all().all()
    pd.testing.assert_frame_equal(after.loc[early, OUTPUTS], before.loc[early, OUTPUTS], check_exact=True)


def test_a_held_out_year_does_not_reach_its_own_prediction_in_shuffled_folds(model):
    frame = panel(("Norway", "Chile"), range(2000, 2009))
    frame.loc[frame["year"] == 2005, "gdp"] = np.nan  # a gap that must not be filled from a held-out year
    altered = frame.copy()
    altered.loc[frame["year"] == 2004, EMISSIONS] *= 5
    before, after = (predictions(model, table, Shuffled(folds=3)).query("year == 2004") for table in (frame, altered))
    assert len(before) == 2 * 5
    np.testing.assert_array_equal(after["predicted"], before["predicted"])


def test_on_a_ragged_table_it_is_coherent_accounted_for_and_saved_exactly(model, tmp_path):
    frame, split = ragged(), Holdout(first_year=2013)
    dataset = dataset_of(frame)
    folds = split.folds(dataset, 0)
    validation = validate_and_refit(model, dataset, split, folds)
    assert set(validation.predictions["region"]) == {"Norway", "Chile", "Namibia", "Peru"}
    assert "2 row(s) have no earlier value to be tested from: Fiji." in untested(dataset, split, folds)

    answers = validation.refit.predict_frame(frame)
    assert answers["total"].notna().all()
    np.testing.assert_allclose(answers[["coal", "oil", "land", "residual"]].sum(axis=1), answers["total"], atol=1e-9)
    assert (answers[["total_lower", "coal_lower", "oil_lower"]] >= 0).all().all()
    assert (answers["total_lower"] <= answers["total"] + 1e-9).all()
    assert (answers["total"] <= answers["total_upper"] + 1e-9).all()
    assert (answers.loc[frame["region"] == "Namibia", "coal"] == 0).all()
    assert (answers.loc[frame["region"] == "Norway", "land"] < 0).mean() > 0.8
    validation.refit.save(tmp_path)
    pd.testing.assert_frame_equal(Predictor.load(tmp_path).predict_frame(frame), answers, check_exact=True)


def test_its_space_holds_its_own_settings_and_builds(settings):
    if not settings.space:
        assert settings.model["name"] in ("last", "ratio", "ols", "ridge")
        return
    space = Space(settings.space, settings.model)
    proposals = propose(Objective(dataset_of(panel()), Backtest(), 0, space), "random", [])
    first, second = space.settings(next(proposals)), space.settings(next(proposals))
    if settings.model["name"] != "basic":  # the paper's own width of 16 is outside its Table 1
        assert first == settings.model
    assert type(build(second)) is type(build(settings.model))


def test_a_pooled_model_learns_from_other_regions_but_not_from_aggregates(template):
    with contextlib.chdir(template):
        model = build(configure("model.epochs=3").model)

    def norway(frame, **roles):
        view = dataset_of(frame, region="Norway", **roles).as_of(2014)
        return model.predict(model.fit([view])[0], view, view.rows(np.array([0]), np.array([2015])))

    frame = panel()
    altered = frame.assign(total=frame["total"].where(frame["region"] != "Chile", frame["total"] * frame["gdp"]))
    assert not np.allclose(norway(frame), norway(altered))
    np.testing.assert_array_equal(norway(frame, aggregates=["Chile"]), norway(altered, aggregates=["Chile"]))
    model = replace(model, pooled=False, ensemble=1)
    assert np.isfinite(norway(frame)).all()
