"""The rule for updates, on tables in memory."""

import numpy as np
import pandas as pd
import pytest
from tables import monthly, monthly_data, panel

from co2cast.data.months import with_months
from co2cast.data.selections import Selection
from co2cast.data.source_changes import Reading, rebuilt, refreshed
from co2cast.data.updates import KEYS, Mismatch, emptied, updated
from co2cast.errors import UserError

YEARS = panel()[[*KEYS, "total", "coal", "gdp"]]
FUELS = ["coal", "gas"]
INVENTORY, LONG_MONTHS = monthly(regions=3, last=(2024, 7))


def by_month(query="year > 0", **factors):
    """Those of LONG_MONTHS, as a stored table has them."""
    rows = LONG_MONTHS.query(query).assign(**{name: LONG_MONTHS[name] * factor for name, factor in factors.items()})
    wide = rows.pivot(index=KEYS, columns="month")
    wide = wide.reindex(columns=pd.MultiIndex.from_product([FUELS, range(1, 13)]))
    wide.columns = [f"{name} M{month:02}" for name, month in wide.columns]
    return wide.reset_index()


def times(factor, query="year > 0", columns=("total",), frame=YEARS):
    chosen = frame.eval(query)
    return frame.assign(**{name: frame[name].mask(chosen, factor * frame[name]) for name in columns})


def cell(frame, region, year, column="total"):
    return frame.set_index(KEYS)[column].get((region, year), np.nan)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True), check_dtype=False)


JULY = "year == 2024 and month == 7"
TO_JUNE = by_month(f"not ({JULY})")


def test_one_year_is_revised_and_the_rest_stays():
    revised = times(1.03, "year == 2015")
    assert_same(updated(YEARS, revised.query("year == 2015")[[*KEYS, "total"]], ()), revised)


def test_an_empty_cell_erases_nothing():
    ragged = YEARS.assign(gdp=np.nan, total=YEARS["total"].mask(YEARS["year"] > 2010))
    assert_same(updated(YEARS, ragged, ()), YEARS)


def test_a_month_is_added_to_the_earlier_ones():
    assert_same(updated(TO_JUNE, by_month(JULY), FUELS), by_month())


@pytest.mark.parametrize("force", [False, True])
def test_quarters_do_not_join_months(force):
    quarter = pd.DataFrame({"region": ["r0"], "year": 2024, "gas Q3": 21.0})
    with pytest.raises(Mismatch, match="'gas' is known by month"):
        updated(TO_JUNE, quarter, FUELS, force=force)
    with pytest.raises(Mismatch, match="'gas' is known by quarter"):
        updated(quarter, TO_JUNE, FUELS, force=force)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        (times(1000, "year < 2008"), "1,000 times .* Norway, Chile, Namibia in 2000 to 2007,"),
        (times(1000, "year > 2001"), "1,000 times .* in 2002 to 2015,"),
        (times(1000, "region == 'Chile'"), "1,000 times .* for Chile in 2000 to 2015,"),
        (times(1000, "region != 'Chile'"), "for Norway, Namibia in"),
        (times(1.04e-6, "region == 'Chile' and year > 2013"), "0.000001 times .* for Chile in 2014 to 2015,"),
        (times(44 / 12, "region == 'Chile'"), "3.67 times .* for Chile in"),
        (times(3.6, "year > 2010", ["coal"]), "'coal' is 3.6 times .* in 2011 to 2015,"),
        (times(1000, "region == 'Chile' and year == 2015", ["total", "coal"]), "for Chile in 2015,.* 'coal'"),
        (times(1000).query("year > 2013"), "1,000 times .* in 2014 to 2015,"),
        (times(1000).query("region == 'Chile'"), "for Chile in"),
    ],
)
def test_some_years_or_regions_in_another_unit_are_refused_by_name(given, named):
    with pytest.raises(Mismatch, match=named):
        updated(YEARS, given, ())
    assert cell(updated(YEARS, given, (), force=True), "Chile", 2015) == cell(given, "Chile", 2015)


@pytest.mark.parametrize("factor", [1000, 0.001])
@pytest.mark.parametrize("new", ["year == 2015", "year > 2007", "year < 2006", "year > 2013 and region == 'Chile'"])
def test_new_years_in_another_unit_are_refused(factor, new):
    stored = YEARS.query(f"not ({new})")
    for given in (times(factor, new), times(factor, new).query(new)):
        with pytest.raises(Mismatch, match=f"'total' is {factor:,} times"):
            updated(stored, given, ())


@pytest.mark.parametrize(
    "given", [by_month(JULY, gas=1000), by_month(f"{JULY} and region == 'r1'", coal=0.001, gas=0.001)]
)
def test_a_new_month_in_another_unit_is_refused(given):
    with pytest.raises(Mismatch, match="in 2024-07, as if in another unit"):
        updated(TO_JUNE, given, FUELS)


@pytest.mark.parametrize("factor", [10, 1000, 0.001, 0, -1])
def test_one_cell_is_never_a_change_of_unit(factor):
    one = f"{JULY} and region == 'r1'"
    for stored in (TO_JUNE, by_month()):
        with_typo = updated(stored, by_month(one, gas=factor), FUELS)
        assert cell(with_typo, "r1", 2024, "gas M07") == factor * cell(by_month(), "r1", 2024, "gas M07")
        corrected = updated(with_typo, by_month(one).filter(regex="region|year|gas"), FUELS)
        assert cell(corrected, "r1", 2024, "gas M07") == cell(by_month(), "r1", 2024, "gas M07")


@pytest.mark.parametrize("factor", [1000, 10, 0.1, 1.6])
@pytest.mark.parametrize("wrong", ["year == 2015", "year > 2002"])
def test_many_wrong_cells_can_be_corrected(factor, wrong):
    for given in (YEARS, YEARS.query(wrong)):
        assert_same(updated(times(factor, wrong), given, ()), YEARS)


def test_a_whole_series_may_change_its_unit_only_as_far_as_the_caller_allows():
    assert_same(updated(YEARS, times(1000), ()), times(1000))
    with pytest.raises(Mismatch, match="1,000 times"):
        updated(YEARS, times(1000), (), largest_conversion=2)


NOISE = np.random.default_rng(3).normal(1, 0.002, len(YEARS))
DEFLATORS = YEARS["region"].map({"Norway": 1.31, "Chile": 1.02, "Namibia": 0.88})


@pytest.mark.parametrize(
    ("factor", "given"),
    [
        (1.09, "year > 2009"),
        (1.2 * NOISE, "year > 2009"),
        (DEFLATORS, "year > 2009"),
        (0.9, "year > 2013"),
        (1.3, "year == 2015"),
        (1.12, "year > 2009 and region == 'Chile'"),
        (np.where(YEARS["region"] == "Chile", 1.12, 1), "year > 2009"),
    ],
)
def test_a_new_base_year_is_not_joined_to_the_years_that_it_lacks(factor, given):
    rebased = YEARS.assign(gdp=factor * YEARS["gdp"])
    with pytest.raises(Mismatch, match="another base year, and would be joined to 2000 to") as refusal:
        updated(YEARS, rebased.query(given), ())
    assert refusal.value.series == ["gdp"]
    assert_same(updated(YEARS, rebased, ()), rebased)


@pytest.mark.parametrize(
    ("factor", "given"),
    [
        (1.03, "year > 2009"),
        (1.1, "year == 2015"),
        (np.random.default_rng(4).normal(1.02, 0.04, len(YEARS)), "year > 2012"),
        (np.random.default_rng(5).lognormal(0, 1, len(YEARS)), "year > 2005"),  # as land use is revised
        (np.where(YEARS["year"] > 2012, 1.15, 1), "year > 2005"),
    ],
)
def test_ordinary_revisions_pass(factor, given):
    revised = YEARS.assign(gdp=factor * YEARS["gdp"])
    expected = revised["gdp"].where(revised.eval(given), YEARS["gdp"])
    assert updated(YEARS, revised.query(given), ())["gdp"].tolist() == expected.tolist()


def test_each_edition_of_a_real_table_revises_the_one_before(shared):
    table = pd.read_csv(shared / "data/gcb_editions.csv").rename(columns={"country": "region"})
    stored, *editions = (edition.drop(columns="edition") for _, edition in table.groupby("edition"))
    for edition in editions:
        latest = edition[edition["year"] > edition["year"].max() - 5]
        stored = updated(updated(stored, latest, ()), edition, (), largest_conversion=2)
    assert cell(stored, "Sweden", 2020, "co2_mt") == cell(editions[-1], "Sweden", 2020, "co2_mt")


def test_a_model_takes_months_by_the_same_rule():
    data = monthly_data(INVENTORY, LONG_MONTHS.query(f"not ({JULY})"))
    july = LONG_MONTHS.query(JULY)
    typo = july.head(1).assign(gas=10 * july["gas"], coal=np.nan)
    corrected = with_months(with_months(data, typo), july)
    np.testing.assert_array_equal(corrected.months, monthly_data(INVENTORY, LONG_MONTHS).months)
    for months, named in (
        (july.assign(gas=1000 * july["gas"]), "in 2024-07"),
        (times(1000, "region == 'r2'", ["gas"], LONG_MONTHS), "for r2 in"),
        (times(1.4, columns=["gas"], frame=LONG_MONTHS), "1.4 times"),
    ):
        with pytest.raises(UserError, match=named):
            with_months(data, months)


@pytest.mark.parametrize(
    ("selection", "count", "columns", "rows"),
    [
        ({"series": ["gas"], "regions": ["r1"], "periods": ["2024-03"]}, 1, 0, 0),
        ({"series": ["g*"], "periods": ["2020-2021", "2024-01"]}, 75, 0, 0),
        ({"regions": ["R1"], "periods": [2024]}, 12, 0, 1),
        ({"series": ["coal"]}, 3 * 198, 12, 0),
    ],
)
def test_cells_are_emptied_by_name(selection, count, columns, rows):
    left = emptied(TO_JUNE, Selection(**selection).cells(TO_JUNE, FUELS), FUELS)
    assert TO_JUNE.iloc[:, 2:].count().sum() - left.iloc[:, 2:].count().sum() == count
    assert left.shape == (len(TO_JUNE) - rows, len(TO_JUNE.columns) - columns)


def again(stored, last, today, **options):
    return refreshed(stored, {"source": Reading(last)}, {"source": today}, FUELS, **options)


def test_a_revision_stands_until_the_source_changes_that_cell():
    own = "region == 'Chile' and year == 2014"
    stored = times(1.04, own)
    assert_same(again(stored, YEARS, times(1.01, "year == 2003")), times(1.01, "year == 2003", frame=stored))
    assert_same(again(stored, YEARS, times(0.99, own)), times(0.99, own))
    assert_same(again(stored, YEARS, times(np.nan, own)), stored)
    assert_same(again(YEARS, YEARS, times(np.nan, own)), times(np.nan, own))
    assert_same(again(times(np.nan, own), YEARS, YEARS), times(np.nan, own))


def test_a_source_that_revises_some_years_alike_has_no_new_base_year():
    assert_same(again(YEARS, YEARS, times(1.15, "year > 2012")), times(1.15, "year > 2012"))


def test_a_source_withdraws_its_latest_periods_but_not_those_that_it_has_moved_on_from():
    assert_same(again(YEARS, YEARS, YEARS.query("2009 < year < 2015")), YEARS.query("year < 2015"))
    assert_same(again(TO_JUNE, TO_JUNE, by_month(JULY)), by_month())
    assert_same(again(by_month(), by_month(), TO_JUNE), TO_JUNE)


def test_a_download_that_was_cut_short_empties_nothing_unasked():
    short = YEARS.query("region == 'Norway'")
    with pytest.raises(Mismatch, match="only 1 of its 3 regions"):
        again(YEARS, YEARS, short)
    assert_same(again(YEARS, YEARS, short, force=True), short)


def test_a_source_with_a_new_base_year_is_not_joined_to_another_source():
    first, second = YEARS.query("year < 2015"), YEARS.query("year == 2015")
    rebased = times(1.2, columns=["gdp"], frame=first)
    with pytest.raises(Mismatch, match="joined to 2015"):
        refreshed(YEARS, {"a": Reading(first), "b": Reading(second)}, {"a": rebased, "b": second}, ())
    table = rebuilt(YEARS, [rebased, second], ())
    assert_same(table, times(np.nan, "year == 2015", ["gdp"], times(1.2, columns=["gdp"])))
