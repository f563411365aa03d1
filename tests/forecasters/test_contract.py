"""What must hold for every model in conf/model/."""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import dataset_of, panel, ragged, rows_of, wide

from co2cast import Model, backtest, configure, load
from co2cast.evaluation.evaluation import Evaluation, fit_for_all
from co2cast.evaluation.splits import Backtest, Holdout, Shuffled
from co2cast.forecasters import catalog
from co2cast.forecasters.building import build, replaced
from co2cast.search.sampling import propose
from co2cast.search.space import Space
from co2cast.search.trial import Objective
from co2cast.tracking.packaging import _load_pyfunc

QUICK = {"epochs": 2, "evaluations": 200, "restarts": 0, "ensemble": 1, "max_iter": 3, "min_samples_leaf": 5}
LIKE_HCSNN = ("abcnn", "apsonn", "csnn", "gann", "psonn")  # but for their optimisers, which have their own tests
EMISSIONS = ["total", "coal", "oil", "land"]
DRIVERS = ["coal_use", "oil_use", "gdp"]
OUTPUTS = ["predicted", "lower", "upper"]


@pytest.fixture(scope="module", params=catalog.names("model"))
def settings(request, template):
    with contextlib.chdir(template):
        return configure(f"model={request.param}")


@pytest.fixture(scope="module", params=[name for name in catalog.names("model") if name not in LIKE_HCSNN])
def model(request):
    quick = Model(request.param).settings
    for key, value in QUICK.items():
        quick = replaced(quick, key, value)
    return Model(quick | ({"widths": [8] * len(quick["widths"])} if "widths" in quick else {}))


def predictions(model, frame, split):
    return Evaluation(dataset_of(frame), split).run(model)


def test_the_library_and_the_commands_mean_the_same_by_a_name(settings):
    name = settings.model["name"]
    assert Model(name).settings == settings.model
    assert (catalog.entry("space", name) if name in catalog.names("space") else {}) == settings.space


def test_the_backtest_the_forecast_predict_and_the_served_model_give_one_number(model, tmp_path):
    frame = panel(("Norway", "Chile"), range(2000, 2012))
    frame.loc[frame["year"] == 2011, "coal_use"] *= 0.8  # far from an ordinary year's change
    later = frame[frame["year"] > 2008]
    tested = backtest(dataset_of(frame), model, horizons=[1, 2, 3], first_year=2009).predictions.query("fold == 2008")
    expected = {key: wide(tested.assign(scenario=""), key).droplevel(0) for key in OUTPUTS}

    unpublished = frame.copy()
    unpublished.loc[later.index, EMISSIONS] = np.nan
    nowcast = Model(model.settings).fit(dataset_of(unpublished)).forecast(2011).frame
    fitted = Model(model.settings).fit(dataset_of(frame.drop(later.index)))
    fitted.save(tmp_path)
    answers = [each.predict(later[["region", "year", *DRIVERS]]) for each in (fitted, _load_pyfunc(str(tmp_path)))]

    for key, suffix in zip(OUTPUTS, ("", "_lower", "_upper"), strict=True):
        found = [wide(nowcast, key).droplevel(0)]
        for each in answers:
            columns = each[[name + suffix for name in expected[key].columns]]
            found.append(columns.set_index(pd.MultiIndex.from_frame(later[["region", "year"]])).sort_index())
        for each in found:
            np.testing.assert_allclose(each, expected[key], rtol=1e-6, atol=1e-6)


def test_the_order_of_rows_and_columns_changes_nothing(model):
    frame = panel(("Norway", "Chile"), range(2000, 2008))
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    backwards = {
        "drivers": DRIVERS[::-1],
        "subtasks": EMISSIONS[:0:-1],
        "sums": [{"total": "total", "of": EMISSIONS[:0:-1]}],
    }
    one, other = (
        Model(model.settings).fit(dataset).forecast(2020).frame.set_index(["region", "target", "year"]).sort_index()
        for dataset in (dataset_of(frame), dataset_of(shuffled, **backwards))
    )
    pd.testing.assert_frame_equal(one, other, check_exact=True)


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
    evaluation = Evaluation(dataset, split)
    [fits], final = fit_for_all(model, [evaluation], refit=True)
    assert set(evaluation.predictions(fits)["region"]) == {"Norway", "Chile", "Namibia", "Peru"}
    assert "With no earlier value to start from, 2 rows went untested: Fiji." in evaluation.untested()

    answers = final.predict(frame)
    assert answers["total"].notna().all()
    np.testing.assert_allclose(answers[["coal", "oil", "land", "residual"]].sum(axis=1), answers["total"], atol=1e-9)
    assert (answers[["total_lower", "coal_lower", "oil_lower"]] >= 0).all().all()
    assert (answers["total_lower"] <= answers["total"] + 1e-9).all()
    assert (answers["total"] <= answers["total_upper"] + 1e-9).all()
    assert (answers.loc[frame["region"] == "Namibia", "coal"] == 0).all()
    assert (answers.loc[frame["region"] == "Norway", "land"] < 0).mean() > 0.8
    final.save(tmp_path)
    pd.testing.assert_frame_equal(load(tmp_path).predict(frame), answers, check_exact=True)


def test_its_space_holds_its_own_settings_and_builds(settings):
    if not settings.space:
        assert settings.model["name"] in ("last", "ratio", "ytd", "ytd_flat", "ols", "ridge")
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
        return model.predict(model.fit([view])[0], view, rows_of(view, "Norway", 2015))

    frame = panel()
    altered = frame.assign(total=frame["total"].where(frame["region"] != "Chile", frame["total"] * frame["gdp"]))
    assert not np.allclose(norway(frame), norway(altered))
    np.testing.assert_array_equal(norway(frame, aggregates=["Chile"]), norway(altered, aggregates=["Chile"]))
    pooled, model = norway(frame), replace(model, pooled=False)
    assert norway(frame) == pytest.approx(pooled, rel=0.1) and not np.allclose(norway(frame), pooled)
