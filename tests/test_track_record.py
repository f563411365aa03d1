"""Forecasts on record against what came in, worked out by hand."""

import numpy as np
import pytest
from tables import dataset_of, panel, series

from co2cast.evaluation.track_record import KEYS, as_it_stood, summary, track_record
from co2cast.reporting import track_text
from co2cast.reporting.track_figures import track_chart
from co2cast.workflows.score import track_metrics
from co2cast.workflows.steps.on_record import ModelNames

THEN = series([121, 110, 100])  # to 2002


def published(dataset, predicted, made="2003-06-01", scenario="trend", model="auto"):
    stood = as_it_stood(dataset, dataset.last_year + len(predicted))
    values = {"predicted": predicted, "lower": np.array(predicted) - 5, "upper": np.array(predicted) + 5}
    return stood.assign(scenario=scenario, model=model, run=made, made=made, **values)


def test_a_revision_of_the_starting_year_is_kept_apart_from_the_error():
    today = series([121, 110, 110, 100, 80])  # 2002 is now a tenth higher
    record = track_record([published(THEN, [95, 90, 85])], today)
    assert record[["year", "horizon", "actual", "error"]].to_numpy().tolist() == [[2003, 1, 100, -5], [2004, 2, 80, 10]]
    assert record["own_error"].tolist() == pytest.approx([104.5 - 100, 99 - 80])
    assert record["from_revision"].tolist() == pytest.approx([-9.5, -9])
    assert record["last"].tolist() == [100, 100] and record["drift"].tolist() == pytest.approx(
        [1000 / 11, 10_000 / 121]
    )
    scores = summary(record, "total")
    expected = [[5, 9.5, 4.5, 10, 0, 100], [12.5, 11.25, 23.75, 37.5, 1500 / 110, 0]]
    assert scores[["mape", "revision", "own_mape", "last", "drift", "coverage"]].to_numpy() == pytest.approx(
        np.array(expected)
    )
    assert "off by 14.1 % on average" in track_text.finding(record, "total") and "Revision" in track_text.by_horizon(
        scores
    )


def test_a_forecast_that_was_made_again_counts_once_and_scenarios_stay_apart():
    made = [published(THEN, [95], "2003-09-01"), published(THEN, [95]), published(THEN, [60], scenario="cut")]
    record = track_record(made, series([121, 110, 100, 100]))
    assert sorted(zip(record["scenario"], record["made"], strict=True)) == [
        ("cut", "2003-06-01"),
        ("trend", "2003-06-01"),
    ]
    assert "(1 outcome) were off by 5.0 %" in track_text.finding(record, "total")
    assert "assumptions" in track_text.cautions(record, "total")[0]


def test_each_model_has_a_record_of_its_own():
    often = [published(THEN, [90 - day], f"2003-07-0{day}", model="gp") for day in range(1, 8)]
    same = published(THEN, [89], "2003-06-02", model="ridge")
    today = series([121, 110, 100, 100])
    record = track_record([published(THEN, [95]), same, *often], today)
    scores = summary(record, "total")
    assert scores[["model", "n", "mape"]].to_numpy().tolist() == [["auto", 1, 5], ["gp", 7, 14], ["ridge", 1, 11]]
    assert track_text.by_horizon(scores)["Model"].tolist() == ["auto", "gp", "ridge"]
    assert "of gp on record (7 outcomes) were off by 14.0 %" in track_text.finding(record, "total")
    metrics = track_metrics(scores, record)
    assert [metrics[f"{model}forecast_mape_h1"] for model in ("auto.", "gp.", "ridge.", "")] == [5, 14, 11, 14]
    drawn = {line.get_label().split(",")[0] for line in track_chart(record, today).axes[0].lines}
    assert drawn == {"What happened", "auto", "gp", "ridge"}


def test_a_model_is_its_name_settings_and_drivers():
    def config(drivers=("gdp",), **settings):
        return {"model": {"name": "ridge", "alpha": 1, "random_state": 0} | settings, "data": {"drivers": drivers}}

    configs = [config(), config(random_state=7), config(alpha=2), config(name="gp"), config(()), config(alpha=2)]
    names = ModelNames()
    assert [names.of(each) for each in configs] == ["ridge", "ridge", "ridge (2)", "gp", "ridge (3)", "ridge (2)"]


def test_a_groups_sector_starts_from_the_members_that_report_it():
    frame = panel()
    frame.loc[frame["region"] == "Chile", "oil"] = np.nan
    stood = as_it_stood(dataset_of(frame, groups=[{"name": "Pair", "regions": ["Chile", "Norway"]}]), 2016)
    row = stood.set_index(KEYS).loc["Pair", "oil", 2016]
    last = frame.query("region == 'Norway'")["oil"].iloc[-1]
    assert row[["origin", "start", "last"]].tolist() == pytest.approx([2015, last, last])


def test_a_new_unit_is_no_error_of_the_forecasts_own():
    record = track_record([published(THEN, [95])], series([121e3, 110e3, 100e3, 100e3]))
    assert summary(record, "total")["own_mape"].item() == pytest.approx(5)
    assert "another unit" in track_text.cautions(record, "total")[0]


def test_groups_sum_and_what_was_known_is_not_scored():
    frame, roles = panel(), {"groups": [{"name": "Pair", "regions": ["Chile", "Norway"]}]}
    then = frame[frame["year"] <= 2014].copy()
    then.loc[then["year"] == 2014, ["total", "coal", "land"]] = np.nan  # oil and the drivers came early
    stood = as_it_stood(dataset_of(then, **roles), 2015)
    record = track_record([stood.assign(predicted=1.0, scenario="trend", made="x")], dataset_of(frame, **roles))
    rows = record.set_index(KEYS)
    assert ("Chile", "oil", 2014) not in rows.index and rows.loc[("Chile", "oil", 2015), "horizon"] == 1
    assert rows.loc[("Chile", "total"), "kind"].tolist() == ["nowcast", "forecast"]
    both = frame[frame["region"] != "Namibia"].groupby("year")["coal"].sum()
    assert rows.loc[("Pair", "coal", 2015), ["actual", "start"]].tolist() == pytest.approx([both[2015], both[2013]])
    assert rows.loc[("Pair", "coal", 2015), "last"] == pytest.approx(both[2013])
