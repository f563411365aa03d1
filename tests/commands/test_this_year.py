"""A dataset through two publications: nowcast and forecast, new months, a new inventory, and the score."""

import contextlib
import html
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from tables import monthly

from co2cast.cli import main

TABLE, MONTHS = monthly(regions=4, last=(2024, 9), inventory_to=2023)
ROLES = {
    "name": "fuel",
    "path": "data/fuel.csv",
    "region": "r1",
    "target": "total",
    "drivers": ["gdp"],
    "sums": [{"total": "total", "of": ["power", "heating", "farms"]}],
}
KEYS = ["region", "target", "year"]


def until(year, month):
    return MONTHS[MONTHS["year"] * 12 + MONTHS["month"] <= year * 12 + month]


@pytest.fixture(scope="module")
def published(template, tmp_path_factory):
    """The inventory ends in 2021, and the months in June 2023."""
    root = shutil.copytree(template, tmp_path_factory.mktemp("published") / "work")
    with contextlib.chdir(root):
        Path("conf/data/fuel.yaml").write_text(yaml.safe_dump(ROLES))
        TABLE.query("year <= 2021").to_csv("years.csv", index=False)
        until(2023, 6).to_csv("months.csv", index=False)
        for line in (
            "data add fuel years.csv months.csv indicators=coal,gas",
            "train data=fuel model=elasticity until=2026",
            "nowcast data=fuel out=now",
            "forecast data=fuel until=2026 out=ahead",
        ):
            assert main(shlex.split(line)) == 0
    return root


@pytest.fixture
def workspace(published, tmp_path, monkeypatch):
    monkeypatch.chdir(root := shutil.copytree(published, tmp_path / "work"))
    return root


def total(path):
    return pd.read_csv(path).query("target == 'total'").set_index("year")


def test_new_months_move_the_nowcast_without_retraining(workspace, co2cast):
    now, ahead = pd.read_csv("now/nowcast.csv"), pd.read_csv("ahead/forecast.csv")
    pd.testing.assert_frame_equal(now, ahead.query("year <= 2023").reset_index(drop=True))
    assert "nothing to score yet" in co2cast("score data=fuel").out
    until(2023, 11).to_csv("months.csv", index=False)
    co2cast("data add fuel months.csv")
    said = co2cast("nowcast data=fuel out=later")
    assert "to November" in said.out and "the whole year" in said.out and "has changed" not in said.err
    assert "months of coal, gas in 2023" in said.err
    before, after = total("now/nowcast.csv").loc[2023], total("later/nowcast.csv").loc[2023]
    assert after["upper"] - after["lower"] < before["upper"] - before["lower"]
    assert after["predicted"] == pytest.approx(TABLE.query("region == 'r1'")["total"].iloc[-1], rel=0.02)
    moves = total("later/nowcast_history.csv").loc[2023].set_index("months")["predicted"]
    assert moves[[6, 11]].tolist() == pytest.approx([before["predicted"], after["predicted"]])

    until(2023, 11).assign(gas=lambda rows: 1000 * rows["gas"]).to_csv("months.csv", index=False)
    co2cast("data add fuel months.csv")
    assert "new months of gas are not used" in co2cast("nowcast data=fuel").err


def test_predict_takes_a_file_of_months(workspace, co2cast):
    rows = until(2023, 6).query("region == 'r1' and year == 2023")
    rows.assign(year="2023M0" + rows["month"].astype(str)).drop(columns="month").to_csv("asked.csv", index=False)
    header, answer = co2cast("predict asked.csv data=fuel version=1").out.splitlines()
    assert header.startswith("region,year,total,total_lower")
    assert float(answer.split(",")[2]) == pytest.approx(total("now/nowcast.csv").loc[2023, "predicted"])


@pytest.mark.draws
def test_the_record_is_scored_when_the_inventory_comes_in(workspace, co2cast, client):
    revised = TABLE.assign(**{name: TABLE[name] * 1.02 for name in ("total", "power", "heating", "farms")})
    revised.to_csv("years.csv", index=False)
    MONTHS.to_csv("months.csv", index=False)
    assert "co2cast score data=fuel" in co2cast("data add fuel years.csv months.csv").out
    said = co2cast("score data=fuel out=scored").out
    record, actual = total("scored/track_record.csv"), revised.query("region == 'r1'").set_index("year")["total"]
    predicted = total("now/nowcast.csv")["predicted"]
    assert record[["horizon", "months"]].to_numpy().tolist() == [[1, 12], [2, 6]] and set(record["kind"]) == {"nowcast"}
    assert record["error"].tolist() == pytest.approx((predicted - actual[[2022, 2023]]).tolist())
    assert record["from_revision"].tolist() == pytest.approx((-0.02 * predicted).tolist())
    assert (
        record["last"].tolist() == pytest.approx([actual[2021] / 1.02] * 2) and "2 years ahead, 6 months known" in said
    )
    [run] = client.search_runs([client.get_experiment_by_name("fuel").experiment_id], "tags.`co2cast.kind` = 'score'")
    assert run.data.metrics["nowcast_own_mape_h2_m6"] == pytest.approx(
        100 * abs(1.02 * predicted[2023] / actual[2023] - 1)
    )

    for kept in Path("mlruns").rglob("baselines.csv"):  # as in the runs of earlier releases
        kept.unlink()
    co2cast("score data=fuel out=rebuilt")
    pd.testing.assert_frame_equal(total("rebuilt/track_record.csv"), record)
    co2cast("report data=fuel until=2026 out=page")
    page = html.unescape(Path("page/report.html").read_text())
    assert "How earlier forecasts turned out" in page and "The early estimate for 2024" in page
    co2cast("score data=fuel out=again")  # that report came after the outcomes, so it is no forecast of them
    pd.testing.assert_frame_equal(total("again/track_record.csv"), record)


def test_compare_tests_nowcasts_beside_both_rules(workspace, co2cast):
    options = "data=fuel eval.drivers=projected eval.first_year=2020 'eval.horizons=[1]' 'eval.months=[3,12]'"
    said = co2cast(f"compare {options} models=[elasticity] out=out").out
    assert set(pd.read_csv("out/predictions.csv")["months"]) == {3, 12} and "ytd_flat" in said and "12 months" in said
    assert "no settings to search" in co2cast(f"sweep {options}", 2).err
    co2cast("promote data=fuel")
    co2cast("train data=fuel model=last until=2026")
    assert "was not promoted" in co2cast(f"promote {options}", 2).err
    assert "on record" in co2cast("score data=toy", 2).err


def test_each_file_of_months_is_fetched_again(workspace, co2cast):
    def write(last):
        for fuel in ("coal", "gas"):
            until(2023, last)[["region", "year", "month", fuel]].to_csv(f"{fuel}.csv", index=False)

    write(7)
    for fuel in ("coal", "gas", "gas"):
        co2cast(f"data add fuel {fuel}.csv")
    write(8)
    said = co2cast("data fetch fuel").out
    assert "New in coal: 2023-08" in said and "New in gas: 2023-08" in said
    assert len(yaml.safe_load(Path("conf/imported/fuel.yaml").read_text())["imports"]) == 3


def test_a_new_inventory_replaces_the_nowcast_of_its_year_without_retraining(workspace, co2cast):
    revised = TABLE.query("year <= 2022").assign(gdp=lambda rows: 1000 * rows["gdp"])
    revised[["total", "power", "heating", "farms"]] *= 1.02
    revised.to_csv("years.csv", index=False)
    co2cast("data add fuel years.csv")
    co2cast("nowcast data=fuel out=later")
    later = total("later/nowcast.csv")["predicted"]
    actual = TABLE.query("region == 'r1' and year == 2023")["total"].item()
    assert later.index.tolist() == [2023] and later[2023] == pytest.approx(1.02 * actual, rel=0.03)
