import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from processes import shell
from publishers import noise, workbook
from tables import panel
from workspaces import edit, files, written

from co2cast import configure


def test_roles_are_never_guessed_and_survive_a_new_version_which_can_be_undone(workspace, co2cast):
    co2cast("data add mine toy.csv")
    assert "has no target yet" in co2cast("train data=mine", 2).err
    co2cast("data add mine toy.csv target=total subtasks=coal,oil 'drivers=[*_use]'")
    config = workspace / "conf/data/mine.yaml"
    config.write_text(config.read_text() + "# my own note\n")
    first, revised = Path("data/mine.csv").read_bytes(), panel()
    revised.loc[5, "coal"] = 1234.5
    revised.to_csv("revised.csv", index=False, sep=";", decimal=",")
    printed = co2cast("data add mine revised.csv").out
    assert re.search(r"Revised 1 value.*coal, Norway, 2005, from .* to 1234.5", printed)
    assert configure("data=mine").data.drivers == ("coal_use", "oil_use") and "# my own note" in config.read_text()
    co2cast(re.search(r"co2cast (data restore mine \w+)", printed)[1])
    assert Path("data/mine.csv").read_bytes() == first
    assert re.search(r"mine +total +all +data/mine.csv, DVC version", co2cast("data list").out)


def test_a_total_can_be_derived_from_its_parts(workspace, co2cast):
    panel().drop(columns="total").to_csv("parts.csv", index=False)
    co2cast("data add parts parts.csv parts=coal,oil,land")
    co2cast("compare data=parts 'models=[last]' out=out")
    wide = pd.read_csv("out/predictions.csv").pivot(
        index=["region", "year", "horizon"], columns="target", values="actual"
    )
    assert set(wide.columns) == {"total", "coal", "oil", "land"}
    np.testing.assert_allclose(wide["total"], wide[["coal", "oil", "land"]].sum(axis=1))


def test_a_failed_import_changes_nothing(workspace, co2cast):
    before = files(workspace)
    panel().drop(columns="gdp").to_csv("short.csv", index=False)
    assert "'gdp'" in co2cast("data add toy short.csv replace=true", 2).err
    panel(seed=1).to_csv("other.csv", index=False)
    assert "Conflicting" in co2cast("data add toy toy.csv other.csv", 2).err
    Path(".dvc/config").write_text("[core]\n    nonsense = 1\n")
    assert "DVC" in co2cast("data add toy other.csv", 2).err
    assert files(workspace) == before


def test_a_clone_that_has_not_pulled_cannot_drop_a_table_from_data_dvc(workspace, co2cast):
    Path("data/toy.csv").unlink()
    assert "dvc pull" in co2cast("data add other toy.csv", 2).err


def test_show_counts_gaps_and_draws_the_heat_map(workspace, co2cast):
    frame = panel().assign(kt=lambda rows: 1000 * rows["total"])
    frame.loc[3, "gdp"] = np.nan
    frame.to_csv("gappy.csv", index=False)
    co2cast("data add gappy gappy.csv target=total drivers=gdp,kt")
    printed = co2cast("data show gappy").out
    assert "1 empty driver value filled" in printed and "in disguise: kt" in printed
    assert Path("results/data/gappy/correlations.png").exists()


def months(first, last, regions=("NOR", "CHL"), series=("coal_month", "oil_month")):
    rows = pd.MultiIndex.from_product([regions, pd.period_range(first, last, freq="M")], names=["country", "month"])
    return pd.DataFrame(noise(len(series), len(rows)).T, rows, series).reset_index()


def test_months_and_years_are_updated_apart_and_each_keeps_the_other(workspace, co2cast):
    months("2014-01", "2016-03").to_csv("months.csv", index=False)
    printed = co2cast("data add toy months.csv 'indicators=*_month'").out
    assert "Indicators (2): 'coal_month' to 2016-03, 'oil_month' to 2016-03" in printed and "co2cast nowcast" in printed
    assert "Added series: coal_month, oil_month." in printed and "Added years" not in printed
    latest = months("2016-03", "2016-05", ("Norway", "Peru"), ["coal_month", "rain"]).assign(coal_month=40.0)
    latest.to_csv("latest.csv", index=False)
    printed = co2cast("data add toy latest.csv").out
    assert "New in coal_month: 2016-04, 2016-05, for Norway." in printed and "Revised 1 value" in printed
    assert "lacks: Peru" in printed and "no indicators of toy: rain" in printed and "co2cast score" not in printed
    (workspace / "mlruns/artifacts/toy").mkdir(parents=True)
    (newer := panel(years=range(2000, 2017))).to_csv("toy.csv", index=False)
    assert "co2cast score data=toy" in co2cast("data add toy toy.csv").out
    table = pd.read_csv("data/toy.csv")
    pd.testing.assert_frame_equal(table[newer.columns], newer)
    norway = table.query("region == 'Norway'").filter(like="coal_month").to_numpy()
    assert np.isfinite(norway).sum() == 29 and norway[-1, 2:5].tolist() == [40, 40, 40]
    latest.assign(month="2016-06").drop_duplicates("country").to_csv("latest.csv", index=False)
    printed = co2cast("data fetch toy").out
    assert "New in coal_month: 2016-06, for" in printed and "Emptied" not in printed and "co2cast score" not in printed
    before = files(workspace)
    latest.assign(country=["Norway"] * 3 + ["Chile"] * 3, coal_month=40_000.0).to_csv("latest.csv", index=False)
    assert "in another unit" in co2cast("data add toy latest.csv", 2).err and files(workspace) == before


def test_an_import_names_a_month_that_a_nowcast_would_leave_out(workspace, co2cast):
    rows = months("2012-01", "2016-03", series=["coal_month"])
    rows.loc[rows.index[-1], "coal_month"] *= 1000
    rows.to_csv("months.csv", index=False)
    assert re.search("coal_month of Chile is .* in March 2016", co2cast("data add toy months.csv indicators=*").out)


def test_show_leads_with_the_roles_and_lists_an_indicator_once(workspace, co2cast):
    panel().assign(spare=1.0).iloc[:, ::-1].to_csv("wide.csv", index=False)
    months("2014-01", "2016-03").drop(5).to_csv("months.csv", index=False)
    co2cast("data add mine wide.csv months.csv target=total parts=coal,oil drivers=gdp indicators=oil_month")
    assert "M01" not in co2cast("data show mine").out
    coverage = pd.read_csv("results/data/mine/coverage.csv", index_col="series")
    assert list(coverage.index[:6]) == ["total", "coal", "oil", "gdp", "oil_month", "spare"]
    assert coverage.loc["oil_month"].tolist() == ["indicator", 2, "2014-01 to 2016-03", 53, 1]


@pytest.mark.parametrize(
    "links",
    [
        "activities=coal:coal_use,oil:0.5*coal_use+2*oil_use balances=coal_use+oil_use:gdp",
        "'activities=[{part: coal, drivers: [coal_use]}, {part: oil, drivers: [coal_use, oil_use], weights: [0.5, 2]}]'"
        " 'balances={supplies: [coal_use, oil_use], follows: [gdp]}'",
    ],
)
def test_activities_and_balances_need_no_yaml_file(workspace, co2cast, links):
    co2cast(f"data add mine toy.csv target=total parts=coal,oil,land {links}")
    roles = configure("data=mine").data
    assert [(each.part, each.drivers, each.weights) for each in roles.activities] == [
        ("coal", ("coal_use",), None),
        ("oil", ("coal_use", "oil_use"), (0.5, 2)),
    ]
    assert [(each.supplies, each.follows) for each in roles.balances] == [(("coal_use", "oil_use"), ("gdp",))]
    assert roles.drivers == ("coal_use", "oil_use", "gdp")


def test_options_that_cannot_be_meant_are_refused(workspace, co2cast):
    for options, cause in (
        ("activities=coal", "Write it as activities="),
        ("activities=gdp:coal_use", "Unknown part in activities= 'gdp'"),
        ("activities=coal:col_use", "Did you mean 'coal_use'"),
        ("activities=coal:2*coal_use+oil_use", "2 weights"),
        ("'balances=[{supplies: [a}]'", "not valid YAML"),
        ("toy.csv sheet=[A,B,C]", "3 sheets for 2 files"),
    ):
        assert cause in co2cast(f"data add toy toy.csv {options}", 2).err


def test_sheets_of_one_workbook_are_joined_and_labels_are_chosen_and_summed(workspace, co2cast):
    rows = [("Chile", gas, unit, 2000, value) for gas, value in (("CO2", 5), ("CH4", 2)) for unit in ("Mt", "kt")]
    gases = pd.DataFrame(rows, columns=["country", "gas", "unit", "year", "value"]).assign(sector="Farms")
    Path("book.xlsx").write_bytes(workbook(Gases=gases, Drivers=panel()[["region", "year", "gdp"]]))
    co2cast(
        "data add mine book.xlsx sheet=[Gases,Drivers] where=unit:Mt sum_over=gas label_columns=sector rename=Farms:f"
    )
    table = pd.read_csv("data/mine.csv").set_index(["region", "year"])
    assert list(table) == ["f", "gdp"] and table.loc[("Chile", 2000), "f"] == 7
    assert "No value changed" in co2cast("data fetch mine").out


def stored(name="toy"):
    return pd.read_csv(f"data/{name}.csv").set_index(["region", "year"])


def one_cell(value, name, column="total"):
    return written(pd.DataFrame({"region": ["CHL"], "year": 2015, column: value}), name)


LAST = "Chile", 2015


def test_an_import_keeps_what_it_lacks_and_says_so_unless_told_to_replace_it(workspace, co2cast):
    before = stored()
    assert re.search(
        r"Kept 315 stored values .* regions Norway, Namibia; the years 2000",
        co2cast("data add toy toy.csv regions=CL years=2013-2015").out,
    )
    pd.testing.assert_frame_equal(stored(), before)
    rebased = panel().query("year > 2009")[["region", "year", "gdp"]].assign(gdp=lambda rows: 1.2 * rows["gdp"])
    assert "replace=true" in co2cast(f"data add toy {written(rebased)}", 2).err
    co2cast("data add toy new.csv replace=gdp")
    assert stored()["gdp"].dropna().tolist() == pytest.approx(rebased["gdp"].tolist())
    pd.testing.assert_series_equal(stored()["total"], before["total"])
    co2cast("data add toy toy.csv regions=CL years=2005-2015 replace=true")
    pd.testing.assert_frame_equal(stored(), before.query("region == 'Chile' and year > 2004"))


def test_an_import_that_would_go_to_the_wrong_place_is_refused(workspace, co2cast):
    before = files(workspace)
    written(panel().rename(columns={"total": "All gases"}), "renamed.csv")
    written(panel(["Chile"]).drop(columns="region"), "nowhere.csv")
    for line, cause in (
        ("add toy nowhere.csv", "regions="),
        ("add toy toy.csv replace=gpd", "Did you mean 'gdp'"),
        ("add toy years=2015", "no file"),
        ("add toy emission_factors=coal:2", "Unknown indicator"),
        ("empty toy", "Name the cells"),
        ("empty toy series=coal regions=", "names nothing"),
        ("empty toy regions=Chle", "Did you mean 'Chile'"),
        ("empty toy periods=1990", "no values"),
        ("empty toy periods=July", "2025-07"),
        ("empty toy series=gdp", "Unknown column 'gdp'"),
        ("add toy renamed.csv", "seems to be 'total'"),
    ):
        said = co2cast(f"data {line}", 2).err
        assert cause in said and files(workspace) == before
    option = re.search(r"add ('rename=.*?')", said)[1]
    assert "No value changed" in co2cast(f"data add toy renamed.csv {option}").out
    Path("data/toy.csv").write_text("region,year,total\nChile,2000,1\nChile,2000,2\n")
    assert "cannot be updated" in co2cast("data add toy toy.csv", 2).err


def test_a_region_that_is_named_later_is_the_same_region(workspace, co2cast):
    co2cast(f"data add one {written(panel(['Chile']).drop(columns='region'))}")
    co2cast("data add one new.csv regions=Peru")
    co2cast("data add one toy.csv regions=NO")
    co2cast("data fetch one")
    assert stored("one").groupby("region").size().to_dict() == {"Norway": 16, "Peru": 16}


def test_roles_alone_change_no_cell_and_a_factor_goes_with_its_indicator(workspace, co2cast):
    co2cast(f"data add toy {written(months('2014-01', '2016-03'))} indicators=* emission_factors=coal_month:0.0024")
    before = Path("data/toy.csv").read_bytes()
    co2cast("data add toy emission_factors=oil_month:0.0000505")
    factors = {entry.indicator: entry.factor for entry in configure("data=toy").data.emission_factors}
    assert factors == {"coal_month": 0.0024, "oil_month": 0.0000505} and Path("data/toy.csv").read_bytes() == before
    co2cast("data empty toy series=coal_month")
    roles = configure("data=toy").data
    assert roles.indicators == ("oil_month",) and [entry.factor for entry in roles.emission_factors] == [0.0000505]


def test_a_colleague_who_lacks_the_file_of_a_correction_keeps_it(workspace, co2cast, tmp_path, monkeypatch):
    co2cast(f"data add toy {one_cell(123.5, 'fix.csv')}")
    shell(f"dvc remote add --default shelf {tmp_path / 'shelf'}")
    shell("dvc push data.dvc")
    left_out = shutil.ignore_patterns("cache", "tmp", "mlruns", "fix.csv")
    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "clone", ignore=left_out))
    shutil.rmtree("data")
    shell("dvc pull data.dvc")
    source = panel().set_index(["region", "year"])
    source.loc[("Norway", 2003), "gdp"] = 77.0
    source.loc[("Norway", 2004), "gdp"] = np.nan
    source.to_csv("toy.csv")
    assert "no file fix.csv" in co2cast("data fetch toy").err
    source.loc[LAST, "total"] = 123.5
    pd.testing.assert_frame_equal(stored(), source)


def test_a_restored_table_is_fetched_as_it_would_have_been(workspace, co2cast):
    first = stored()
    back = re.search(r"co2cast (data restore toy \w+)", co2cast(f"data add toy {one_cell(5.0, 'wrong.csv')}").out)[1]
    written(panel(years=range(2000, 2016)).assign(oil_use=lambda rows: rows["oil_use"] + 1), "toy.csv")
    co2cast("data fetch toy")
    co2cast(back)
    pd.testing.assert_frame_equal(stored(), first)
    assert "wrong.csv" not in Path("conf/imported/toy.yaml").read_text()
    co2cast("data fetch toy")
    pd.testing.assert_frame_equal(stored(), first.assign(oil_use=first["oil_use"] + 1))


def test_a_record_of_version_0_3_loses_no_revision(workspace, co2cast):
    """It named only the latest file of months, and nothing kept what the files had said."""
    history = months("2014-01", "2016-03")
    co2cast(f"data add toy toy.csv {written(history, 'history.csv')} indicators=*")
    table = stored()
    table.loc[LAST, "oil_month M06"] = 33.0
    table.loc[("Chile", 2016), "oil_month M04"] = 31.0
    table.to_csv("data/toy.csv")
    written(pd.DataFrame({"country": ["Chile"], "month": "2016-04", "oil_month": 32.0}), "april.csv")
    Path("conf/imported/toy.yaml").write_text(
        "added: {files: {file1: {url: toy.csv}, file2: {url: history.csv}}}\n"
        "months: [{files: {months1: {url: april.csv}}, indicators: [oil_month]}]\n"
    )
    Path("data/toy.sources.parquet").unlink()
    shell("dvc add data")
    co2cast(f"data add toy {one_cell(123.5, 'fix.csv')}")
    written(panel().assign(gdp=lambda rows: rows["gdp"].mask(rows["year"] == 2001, 77.0)), "toy.csv")
    co2cast("data fetch toy")
    table.loc[LAST, "total"] = 123.5
    table.loc[(slice(None), 2001), "gdp"] = 77.0
    table.loc[("Chile", 2016), "oil_month M04"] = 32.0
    pd.testing.assert_frame_equal(stored(), table)


def test_an_import_keeps_a_confirmation_to_its_values_and_confirms_a_fuel_marked_as_ended(workspace, co2cast):
    def last_row(**cells):
        panel().query("region == 'Chile' and year == 2015").assign(**cells).to_csv("last.csv", index=False)
        return "data add toy last.csv"

    chile = panel().query("region == 'Chile'").iloc[-1]
    co2cast(last_row(gdp=chile["gdp"] / 3))
    edit(breaks=[{"region": "Chile", "column": "gdp", "year": 2015}])
    co2cast("validate data=toy data.region=Chile")
    co2cast(last_row(gdp=chile["gdp"] * 10))
    assert "gdp of Chile" in co2cast("validate data=toy data.region=Chile", 2).err

    co2cast(last_row(coal="NO", coal_use="NO", total=chile["total"] - chile["coal"]))
    co2cast("validate data=toy data.region=Chile")
