import contextlib
import subprocess
import sys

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


CELLS = ["", "year", "country", "2018", "2019", "a 2018", "a 2019", "SE", "1.5", "1,234", "..", "x y", "value", '"']


@settings(reusing_files, max_examples=200)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5), st.sampled_from(",;\t"))
def test_any_jumble_is_refused_or_tidy(read, rows, separator):
    with contextlib.suppress(UserError):
        frame = read("\n".join(map(separator.join, rows))).frame
        assert frame.columns.is_unique
        assert not frame.duplicated(["region", "year"]).any()
        pd.testing.assert_frame_equal(read(frame.to_csv(index=False)).frame, frame)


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
