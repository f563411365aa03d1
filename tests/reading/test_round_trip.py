import subprocess
import sys
from contextlib import suppress
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from co2cast.data.reading import read_table
from co2cast.errors import UserError

reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
NAMES = ["CO₂ (kt)", "Utsläpp, totalt", "${oops}", "=1+1", "2019", "2020", "Value", "code", "Unit", "Year", "month"]
NAMES += ["country", "Sweden", "Norway", 'a;b|"c"', "two\r\nlines", "gdp_usd2011", "gdp_usd2015", "Time", "2019Q1"]
REGIONS = ["NA", "1", "01", "=1+1", "all", "Korea, Rep.", "nan", "-", "2019", "region", "Total", "Åland"]


@st.composite
def tidy_tables(draw):
    regions = draw(st.lists(st.sampled_from(REGIONS), min_size=1, max_size=3, unique=True))
    years = sorted(draw(st.sets(st.integers(1750, 2200), min_size=1, max_size=3)))
    frame = pd.DataFrame([(region, year) for region in regions for year in years], columns=["region", "year"])
    for name in draw(st.lists(st.sampled_from(NAMES), max_size=4, unique=True)):
        values = st.floats(allow_infinity=False) | st.just(np.nan)
        frame[name] = draw(st.lists(values, min_size=len(frame), max_size=len(frame)))
    return frame


@settings(reusing_files, max_examples=100)
@given(tidy_tables())
def test_tidy_tables_come_back_exactly(read, frame):
    pd.testing.assert_frame_equal(read(frame.to_csv(index=False)).frame, frame, check_exact=True)


@st.composite
def downloads(draw):
    """A table that must be read, in one of the three shapes, and the values that it holds."""
    keys = st.tuples(
        st.sampled_from(["Peru", "Korea, Rep.", "NO"]), st.integers(2016, 2019), st.sampled_from(["a", "b c"])
    )
    values = draw(st.dictionaries(keys, st.integers(-999, 999).map(lambda n: n / 4), max_size=8))
    values |= {("Chile", year, name): 0.5 for year in (2016, 2017) for name in ("a", "b c")}
    long = pd.Series(values, name="value").rename_axis(["country", "year", "series"])
    table = draw(st.sampled_from([long, long.unstack("series"), long.unstack("year")]))
    separator = draw(st.sampled_from(",;\t|"))
    decimal = draw(st.sampled_from("." if separator == "," else ".,"))
    text = table.to_csv(sep=separator, decimal=decimal, na_rep=draw(st.sampled_from(["", ".."])))
    return draw(st.sampled_from(["", "Use of fuels, by country\n\n"])) + text, values


@settings(reusing_files, max_examples=40)
@given(downloads())
def test_a_download_gives_its_values_and_is_stored_unchanged(read, download):
    text, values = download
    frame = read(text).frame
    assert frame.set_index(["region", "year"]).stack().dropna().to_dict() == values
    assert_is_tidy(read, frame)


def assert_is_tidy(read, frame):
    assert frame.columns.is_unique
    assert not frame.duplicated(["region", "year"]).any()
    pd.testing.assert_frame_equal(read(frame.to_csv(index=False)).frame, frame)


CELLS = ["", "year", "country", "2018", "2019", "a 2018", "a 2019", "SE", "1.5", "1,234", "..", "x y", "value", '"']
TABLES = [
    [["country", "year", "a", "b"], ["SE", "2018", "1.5", "2"], ["SE", "2019", "3", "4"], ["DK", "2019", "5", "6"]],
    [["country", "fuel", "2018", "2019"], ["SE", "a", "1.5", "2"], ["SE", "b", "3", "4"], ["DK", "a", "5", "6"]],
]


def test_a_damaged_table_is_refused_or_tidy(read):
    random = Random(0)
    frames = []
    for _ in range(100):
        rows = [list(row) for row in random.choice(TABLES)]
        for _ in range(random.randint(1, 4)):
            random.choice(rows)[random.randrange(4)] = random.choice(CELLS)
        with suppress(UserError):
            frames.append(read("\n".join(map(random.choice(",;\t").join, rows))).frame)
    assert 25 <= len(frames) <= 90
    for frame in frames:
        assert_is_tidy(read, frame)


def test_series_called_region_and_year_are_renamed(read):
    frame = read("region,year,region,year\nSE,2019,1,2\n").frame
    assert frame.to_dict("records") == [{"region": "SE", "year": 2019, "region (series)": 1, "year (series)": 2}]


def test_a_tidy_table_loads_no_slow_library(write):
    path = write("region,year,a;b\nSweden,2019,1\nSouth Africa,2019,2\n")
    code = (
        "import sys; from co2cast.data.reading import read_table; read_table(sys.argv[1]);"
        "print({'pycountry', 'clevercsv', 'requests', 'python_calamine'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "set()"


@pytest.mark.parametrize("name", ["starter", "sweden", "opec", "china", "world_fuel", "world"])
def test_real_tables_agree_with_pandas(shared, name):
    path = shared / "data" / f"{name}.csv"
    expected = pd.read_csv(path, engine="pyarrow").select_dtypes("number")
    pd.testing.assert_frame_equal(read_table(path).frame.iloc[:, 1:], expected, check_dtype=False, check_exact=True)
