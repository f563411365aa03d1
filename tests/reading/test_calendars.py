"""Fiscal years, quarters by other names, and time zones: each value lands in its calendar period, or is refused."""

import pandas as pd
import pytest

from co2cast.data.frames import read_frame
from co2cast.data.reading import ReadOptions
from co2cast.errors import UserError


def cells(table):
    """As {(2015, "coal M04"): 1}."""
    return table.frame.drop(columns="region").set_index("year").stack().dropna().to_dict()


def counting(periods):
    letter = "M%m" if periods.freqstr == "M" else "Q%q"
    return {(period.year, period.strftime(f"coal {letter}")): number for number, period in enumerate(periods, 1)}


def fiscal(start, freq="M", count=22):
    """A row for each period from 2015 on, with its split year and the name of its last month."""
    periods = pd.period_range(f"2015-{start:02}", periods=count, freq=freq)
    first_years = periods.year - (periods.month < start)
    years = [f"{year}-{year - 1999}" for year in first_years]
    return periods, pd.DataFrame({"year": years, "month": periods.strftime("%b"), "coal": range(1, count + 1)})


def wide(frame, index, columns):
    table = frame.pivot_table("coal", index, columns, sort=False)
    return "coal\n" + table.to_csv()


FISCAL_LAYOUTS = {
    "months across": lambda frame: wide(frame, "year", "month"),
    "months down": lambda frame: wide(frame, "month", "year"),
    "a row a month": lambda frame: frame.to_csv(index=False),
    "newest first": lambda frame: frame[::-1].to_csv(index=False),
    "two header rows": lambda frame: frame.set_index(["year", "month"]).T.rename_axis(columns=["fuel", ""]).to_csv(),
    "one header row": lambda frame: (
        frame.set_index(frame["month"] + " " + frame["year"])[["coal"]].T.rename_axis("fuel").to_csv()
    ),
}


@pytest.mark.parametrize("start", [4, 7, 10])
@pytest.mark.parametrize("layout", FISCAL_LAYOUTS.values(), ids=FISCAL_LAYOUTS)
def test_months_of_split_years(read, layout, start):
    periods, frame = fiscal(start)
    assert cells(read(layout(frame), indicators=("coal",))) == counting(periods)


@pytest.mark.parametrize(
    "names",
    ["Sep,Dec,Mar,Jun", "Jul-Sep,Oct-Dec,Jan-Mar,Apr-Jun", "Q1 (Jul-Sep),Q2 (Oct-Dec),Q3 (Jan-Mar),Q4 (Apr-Jun)"],
)
def test_quarters_of_split_years_without_their_totals(read, names):
    content = f"fuel,year,{names},Total\ncoal,2015/16,1,2,3,4,10\ncoal,2016/17,5,6,7,8,26\n"
    expected = counting(pd.period_range("2015Q3", periods=8, freq="Q"))
    assert cells(read(content, indicators=("coal",), annual="sum")) == expected | {(2016, "coal"): 18}


@pytest.mark.parametrize(("header", "form"), [("month", "%b-%y"), ("month", "%Y-%m"), ("date", "%Y-%m-01")])
def test_a_month_with_its_own_year_outranks_the_fiscal_year(read, header, form):
    periods = pd.period_range("2015-10", periods=15, freq="M")
    rows = [f"{period.year + (period.month > 9)},{period.strftime(form)},{n}" for n, period in enumerate(periods, 1)]
    assert cells(read("\n".join([f"year,{header},coal", *rows]), indicators=("coal",))) == counting(periods)


@pytest.mark.parametrize(
    "content",
    [
        "year,Nov,Dec,Jan,Feb\n2015,1,2,3,4\n",
        "year,Q1,Q2,Q3,Q4\n2015-16,1,2,3,4\n",
        "year,Q1,Q2,Q3,Q4\nFY2016,1,2,3,4\n",
        "fuel,2015-16 Q1,2015-16 Q2,2016-17 Q1\ncoal,1,2,3\n",
        "fiscal year,quarter,coal\n2016,1,1\n2016,2,2\n",
        "year,month,coal\n2015-16,Apr,1\n2015-16,May,2\n",
        "year,month,coal\n" + "".join(f"2015,{(n + 3) % 12 + 1},{n}\n" for n in range(12)),
    ],
    ids=range(7),
)
def test_fiscal_periods_that_could_be_in_either_year_are_refused(read, content):
    with pytest.raises(UserError, match="of fiscal years"):
        read(content, indicators=("*",))


QUARTERS = pd.period_range("2015Q1", periods=6, freq="Q")
ORDINALS = [f"{ordinal} quarter" for ordinal in ("1st", "2nd", "3rd", "4th", "1st", "2nd")]


@pytest.mark.parametrize(
    "times",
    [
        *(
            QUARTERS.strftime(form)
            for form in ("%b-%y", "%Y-%m", "%B quarter %Y", "%Y Quarter %q", "%q. Quartal %Y", "%Y T%q")
        ),
        QUARTERS.to_timestamp().strftime("%b %Y"),
        QUARTERS.to_timestamp().strftime("%b-") + QUARTERS.strftime("%b %Y"),
        [f"{period.year} \n{name}" for period, name in zip(QUARTERS, ORDINALS, strict=True)],
        [f"{name} {period.year}\n[provisional] [note 2]" for period, name in zip(QUARTERS, ORDINALS, strict=True)],
    ],
    ids=lambda times: times[0],
)
def test_quarters_by_other_names(read, times):
    frame = pd.DataFrame({"coal": range(1, 7)}, times)
    for content in (frame.to_csv(index_label="period"), frame.T.to_csv(index_label="fuel")):
        assert cells(read(content, indicators=("coal",))) == counting(QUARTERS)


def test_the_header_or_the_spacing_tells_each_series_frequency(read):
    assert cells(read("quarter,coal\nJun-15,1\n", indicators=("*",))) == {(2015, "coal Q2"): 1}
    assert cells(read("month,coal\n2015-06-01,1\n", indicators=("*",))) == {(2015, "coal M06"): 1}
    assert set(cells(read("time,coal\n2015-03,1\n2015-06,2\n", indicators=("*",)))) == {
        (2015, "coal M03"),
        (2015, "coal M06"),
    }
    rows = [f"2015-{month:02},1,{'' if month % 3 else 5}" for month in range(1, 13)]
    assert cells(read("\n".join(["time,coal,gdp", *rows]), annual="sum")) == {(2015, "coal"): 12, (2015, "gdp"): 20}


@pytest.mark.parametrize("form", ["{name} {time}", "{time} - {name}", "{name}_{time}", "{name} ({time})"])
@pytest.mark.parametrize(
    ("times", "places"),
    [
        (("2010-11", "2011-12"), [(2010, ""), (2011, "")]),
        (("2010/2011", "2011/2012"), [(2010, ""), (2011, "")]),
        (("2011-12", "2012-01"), [(2011, " M12"), (2012, " M01")]),
        (("2011 Q4", "2012 Q1"), [(2011, " Q4"), (2012, " Q1")]),
    ],
)
def test_a_name_and_a_time_in_one_header(read, form, times, places):
    header = [form.format(name=name, time=time) for time in times for name in ("coal", "jet fuel")]
    table = read(f"state,{','.join(header)}\nGoa,1,2,3,4\n", indicators=("*",))
    keys = [(year, name + period) for year, period in places for name in ("coal", "jet fuel")]
    assert cells(table) == dict(zip(keys, (1, 2, 3, 4), strict=True))


@pytest.mark.parametrize(
    "zone", ["Europe/Berlin", "Europe/London", "Asia/Kolkata", "Pacific/Auckland", "America/Denver"]
)
@pytest.mark.parametrize("freq", ["M", "Q"])
def test_first_and_last_moments_converted_to_utc(read, zone, freq):
    periods = pd.period_range("2015-01", periods=14, freq=freq)
    for moments in (periods.start_time, periods.end_time.floor("s"), periods.end_time.floor("D")):
        frame = pd.DataFrame({"date": moments.tz_localize(zone).tz_convert("UTC"), "coal": range(1, 15)})
        assert cells(read_frame(frame, ReadOptions(indicators=("coal",)))) == counting(periods)
        text = frame.to_csv(index=False, date_format="%Y-%m-%dT%H:%MZ")
        assert cells(read(text, indicators=("coal",))) == counting(periods)


def test_summer_time_shows_that_times_without_a_zone_were_converted():
    periods = pd.period_range("2015-01", periods=5, freq="M")
    for here, there in (("Europe/Berlin", None), ("Europe/London", None), ("UTC", "America/Denver")):
        frame = pd.DataFrame({"coal": range(1, 6)}, periods.start_time.tz_localize(here).tz_convert(there))
        assert cells(read_frame(frame, ReadOptions(indicators=("coal",)))) == counting(periods)


def test_starts_of_years_converted_to_utc(read):
    content = "date,coal\n2014-12-31T23:00Z,1\n2015-12-31T23:00Z,2\n"
    assert cells(read(content)) == {(2015, "coal"): 1, (2016, "coal"): 2}
    with pytest.raises(UserError, match="another time zone"):
        read(content.replace("Z", ""))
