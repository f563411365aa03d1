import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from co2cast.data.frames import read_frame
from co2cast.data.reading import ReadOptions, read_tables
from co2cast.errors import UserError

MONTHS = pd.period_range("2011-01", "2012-03", freq="M")  # takes in 2011-12, which could be a split year
QUARTERS = pd.period_range("2011Q1", "2012Q1", freq="Q")
NAMES = ",".join(MONTHS[:12].strftime("%b"))


def down(times, header="time"):
    return f"{header},coal\n" + "".join(f"{time},{n}\n" for n, time in enumerate(times, 1))


def across(times):
    return f"fuel,{','.join(times)}\ncoal,{','.join(map(str, range(1, len(times) + 1)))}\n"


def assert_counts_up(table, letter):
    periods = [f"M{n:02}" for n in range(1, 13)] if letter == "M" else ["Q1", "Q2", "Q3", "Q4"]
    assert list(table.frame) == ["region", "year", *(f"coal {period}" for period in periods)]
    assert table.frame["year"].tolist() == [2011, 2012]
    known = len(MONTHS if letter == "M" else QUARTERS)
    expected = [*range(1, known + 1), *[np.nan] * (2 * len(periods) - known)]
    np.testing.assert_array_equal(table.frame.iloc[:, 2:].to_numpy().ravel(), expected)
    assert table.indicators == ["coal"]


DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y%m%d", "%d %b %Y"]
SPELLINGS = [
    *(("M", MONTHS.strftime(form)) for form in ("%Y-%m", "%YM%m", "%Y%m", "%b %Y", "%Y %B", "%m/%Y", "%b-%y")),
    *(("Q", QUARTERS.strftime(form)) for form in ("%Y-Q%q", "Q%q %Y", "%YK%q")),
    *(
        (letter, periods.to_timestamp(how=end).strftime(form))
        for letter, periods in (("M", MONTHS), ("Q", QUARTERS))
        for end in ("start", "end")
        for form in DATES
    ),
]


@pytest.mark.parametrize(("letter", "times"), SPELLINGS, ids=lambda value: value[-1])
def test_spellings_down_and_across(read, letter, times):
    for content in (down(times), down(times, "when"), across(times)):
        assert_counts_up(read(content, indicators=("coal",)), letter)


LAYOUTS = {
    "numbers": down(MONTHS.strftime("%Y,%m"), "year,month"),
    "names": down(MONTHS.strftime("%B,%Y"), "name,year"),
    "codes": down(MONTHS.strftime("%Y,M%m"), "year,period"),
    "our own keys": down(MONTHS.strftime("SE,%Y,%m"), "region,year,month"),
    "quarter too": down(MONTHS.strftime("%Y,%q,%m"), "year,quarter,month"),
    "date too": down(MONTHS.strftime("%Y,%Y-%m-01"), "year,date"),
    "year written once": down([f"{m.year if m.month == 1 else ''},{m.month}" for m in MONTHS], "year,month"),
    "long": down(MONTHS.strftime("coal,%Y-%m"), "fuel,month").replace("month,coal", "month,value"),
    "months across": f"fuel,year,{NAMES}\ncoal,2011,1,2,3,4,5,6,7,8,9,10,11,12\ncoal,2012,13,14,15,,,,,,,,,\n",
    "months down": "fuel,month,2011,2012\n"
    + "".join(f"coal,{m},{m},{m + 12 if m < 4 else ''}\n" for m in range(1, 13)),
    "months under years": f"fuel,2011{',' * 12}2012,,\n,{NAMES},Jan,Feb,Mar\n" + across(MONTHS.astype(str)).split()[1],
}


@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(read, content):
    assert_counts_up(read(content, indicators=("CO*",)), "M")
    with pytest.raises(UserError, match=r"indicators=.*annual=sum"):
        read(content)


def test_a_column_of_quarters(read):
    assert_counts_up(read(down(QUARTERS.strftime("%Y,%q"), "year,quarter"), indicators=("coal",)), "Q")


def test_labels_that_only_look_like_periods(read):
    assert list(read("class,2019\nM1,1\nM2,2\nM3,3\n").frame)[2:] == ["M1", "M2", "M3"]
    assert list(read("fifth,2019\nQ1,1\nQ2,2\nQ3,3\n", label_columns=("fifth",)).frame)[2:] == ["Q1", "Q2", "Q3"]


def test_split_years_stay_years(read):
    assert read(down(["2010-11", "2011-12", "2012-13"])).frame["year"].tolist() == [2010, 2011, 2012]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (down(pd.date_range("2011-01-01", periods=40).astype(str)), "daily, weekly"),
        (down(pd.date_range("2011-01-01", periods=9, freq="7D").astype(str)), "daily, weekly"),
        (down(["2011-W01", "2011-W02"]), "daily, weekly"),
        (down(["2011-01-01", "2011-07-01", "2012-01-01"]), "half-yearly"),
        (down(["2011,1,1", "2011,1,2"], "year,month,day"), "daily, weekly"),
        (down(MONTHS[:12].strftime("01/%m/%Y")), "day or the month first"),
        (down(["31/01/2011", "02/28/2011"]), "not all valid"),
        (down(["2011,1", "2011,14"], "year,month"), "row 3: '14' .* not a month"),
        (down(["2011-01", "2011-01"]), "Conflicting values of 'coal M01'"),
        (down(["2011-01", "2011-02"]).replace("coal", "coals"), "Did you mean 'coals'"),
        (down(["2011", "2012"]), "no monthly or quarterly series"),
    ],
    ids=range(11),
)
def test_refusals(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content, indicators=("coal",))


@pytest.mark.parametrize(("annual", "expected"), [("sum", 78), ("mean", 6.5)])
def test_only_whole_years_are_made(read, annual, expected):
    table = read(down(MONTHS), annual=annual)
    assert list(table.frame) == ["region", "year", "coal"]
    np.testing.assert_array_equal(table.frame["coal"], [expected, np.nan])
    assert "lack a month or quarter: all 2012." in table.notes[-1]
    both = read(down(MONTHS), annual=annual, indicators=("coal",)).frame
    assert both.iloc[0, 2:].tolist() == [expected, *range(1, 13)]


@pytest.mark.parametrize(("form", "whole"), [("%Y%m", "201113"), ("%Y-%m", "2011"), ("%Y %b", "2011")])
def test_yearly_rows_among_months_are_the_yearly_series(read, form, whole):
    content = down(MONTHS.strftime(form)) + f"{whole},80\n"
    assert read(content).frame.iloc[0].tolist() == ["all", 2011, 80]
    assert read(content, annual="sum", indicators=("coal",)).frame.loc[0, ["coal", "coal M12"]].tolist() == [80, 12]


def test_yearly_sums_are_not_mixed_with_means_that_were_asked_for(read):
    assert read(down(MONTHS) + "2011,78\n", annual="mean").frame.loc[0, "coal"] == 6.5


def test_a_running_total_is_no_year(read):
    frame = read("year,Q1,Q2,Q3,Q4,Total\n2011,1,2,3,4,10\n2012,5,6,,,11\n").frame
    np.testing.assert_array_equal(frame["table"], [10, np.nan])


def test_months_beside_years(join):
    yearly, monthly = "geo,year,co2,coal\nSE,2011,9,8\n", "country,date,coal,oil\nSweden,2012-02,1,2\n"
    table = join(yearly, monthly, indicators=("Coal",), series=("co2", "coal"))
    assert table.frame.dropna(axis=1, how="all").to_csv(index=False).split("\n")[:3] == [
        "region,year,co2,coal,coal M02",
        "SE,2011,9.0,8.0,",
        "SE,2012,,,1.0",
    ]
    assert any("Left out the months or quarters of oil" in note for note in table.notes)
    with pytest.raises(UserError, match=r"1\.csv holds monthly or quarterly series \(oil\)"):
        join(yearly, monthly, indicators=("coal",), series=("co2", "oil"))
    with pytest.raises(UserError, match="monthly in one file and quarterly in another"):
        join(monthly, "geo,time,coal\nSE,2012Q1,1\n", indicators=("coal",))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.dictionaries(st.tuples(st.sampled_from("AB"), st.sampled_from(list(MONTHS))), st.integers(-9, 9), min_size=1))
def test_every_month_lands_in_its_cell_and_is_stored_unchanged(read, values):
    values |= {("C", month): 1 for month in MONTHS[:12]}  # a whole year, so that the series is plainly monthly
    lines = [f"{plant},{month.year},{month.month},{value}" for (plant, month), value in values.items()]
    frame = read("\n".join(["plant,year,month,coal", *lines]), indicators=("coal",), annual="sum").frame
    cells = frame.set_index(["region", "year"]).drop(columns="coal").stack().dropna().to_dict()
    assert cells == {(plant, month.year, f"coal M{month.month:02}"): value for (plant, month), value in values.items()}
    for options in ({}, {"indicators": ("coal",)}):
        pd.testing.assert_frame_equal(read(frame.to_csv(index=False), **options).frame, frame)


def test_stored_periods_are_completed_and_keep_their_rows(read):
    table = read("region,year,coal M02\nB,2012,1\nA,2012,2\nB,2012,3\n", indicators=("coal",), as_listed=True)
    assert table.frame.shape == (3, 14)
    assert table.frame["coal M02"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("index", [MONTHS, MONTHS.to_timestamp(), MONTHS.to_timestamp().rename("date")])
def test_monthly_frames(index):
    frame = pd.DataFrame({"coal": range(1, 16)}, index)
    assert_counts_up(read_frame(frame, ReadOptions(indicators=("coal",))), "M")


def test_real_months_beside_inventories(shared):
    paths = [shared / "data" / name for name in ("inventories.csv", "monthly_fuel.csv")]
    table = read_tables(paths, ReadOptions(indicators=("*",)))
    assert table.indicators == ["coal_mt", "oil_mt", "gas_mt"]
    expected = pd.read_csv(paths[1]).set_index(["country", "year", "month"])["gas_mt"].unstack().dropna(how="all")
    np.testing.assert_allclose(
        table.frame.set_index(["region", "year"]).loc[expected.index].filter(like="gas_mt M"), expected
    )
