"""What stands in place of a number, and names that a spreadsheet would take for formulas."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from co2cast.data.frames import read_frame
from co2cast.data.loading import read_with_roles
from co2cast.data.reading import ReadOptions, read_table
from co2cast.data.roles import Roles
from co2cast.data.spreadsheet import csv_text
from co2cast.errors import UserError
from co2cast.reporting.results import Results

NAN = np.nan


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[(key, 0) for key in ("NO", "IE", "NO,IE", "IE, NO", "NO/IE", " NO ")],
        *[(key, NAN) for key in ("NE", "NA", "C", "FX", "NO,NE", "NA,NO", "IE,NO,C", "FX, NO")],
    ],
)
def test_notation_keys(read, cell, value):
    for content in (f'year,coal\n2019,7\n2020,"{cell}"\n', f'fuel,2019,2020\ncoal,7,"{cell}"\noil,1,2\n'):
        table = read(content)
        np.testing.assert_array_equal(table.frame["coal"], [7, value])
        assert f"Read 1 cell as {'zero' if value == 0 else 'missing'}: {cell.strip()!r}." in table.notes


@pytest.mark.parametrize(
    "content",
    [
        "country,year,coal,oil\nNO,2019,NO,1\nNO,2020,NO,2\n",
        "region,year,coal,oil\nNO,2019,NO,1\nNO,2020,IE,2\n",
        "geo,fuel,2019,2020\nNO,coal,NO,NO\nNO,oil,1,2\n",
        "geo,coal 2019,coal 2020,oil 2019,oil 2020\nNO,NO,NO,1,2\n",
        "iso,fuel,year,value,revised\nNO,coal,2019,NO,NO\nNO,coal,2020,NO,NO\nNO,oil,2019,1,NO\nNO,oil,2020,2,NO\n",
    ],
)
def test_a_fuel_that_never_occurs_is_zero_and_norway_is_norway(read, content):
    expected = {"region": ["NO", "NO"], "year": [2019, 2020], "coal": [0, 0], "oil": [1, 2]}
    assert read(content).frame.to_dict("list") == expected


def test_norway_and_ireland_are_not_said_to_be_zero(read):
    table = read("geo,year,co2\nNO,2019,1\nIE,2019,2\n")
    assert table.frame["region"].tolist() == ["NO", "IE"]
    assert not [note for note in table.notes if "zero" in note]


def test_stated_zeros_are_listed_under_their_final_names(join):
    first = "country,year,gdp\nSweden,2019,0\n"
    second = "geo,fuel,2019,2020,2021\nSE,peat,0,NO,NE\nSE,oil,IE,1,NO\nDK,oil,NO,1,1\n"
    table = join(first, (second, {"rename": (("oil", "petrol"),)}), regions=("SE",), years=(2019, 2020))
    assert table.stated_zeros == {("Sweden", "peat", 2020), ("Sweden", "petrol", 2019)}


def test_a_sum_is_a_stated_zero_only_if_nothing_is_left(read):
    table = read("geo,fuel,2019,2020\nSE,peat,NO,NO\nSE,oil,1,NO\n", sum_over=("fuel",))
    assert table.stated_zeros == {("SE", "table", 2020)}


def test_a_frame_has_stated_zeros_too():
    frame = pd.DataFrame({"country": "Peru", "year": [2019, 2020, 2021], "peat": [1.5, 0, "NO"]})
    assert read_frame(frame, ReadOptions()).stated_zeros == {("Peru", "peat", 2021)}


def test_a_workbook_has_the_same_keys(workbook):
    path = workbook(Data=[["fuel", 2019, 2020, 2021], ["coal", 1.5, "NO", "NE"], ["oil", 1, 2, 3]])
    np.testing.assert_array_equal(read_table(path).frame["coal"], [1.5, 0, NAN])


def test_false_is_missing_and_true_is_no_number(read, write, workbook, tmp_path):
    for path in (write("year,coal\n2019,7\n2020,false\n"), workbook(A=[["year", "coal"], [2019, 7], [2020, False]])):
        np.testing.assert_array_equal(read_table(path).frame["coal"], [7, np.nan])
    with pytest.raises(UserError, match=r"row 3, column 'coal'.* is not a number"):
        read("year,coal\n2019,7\n2020,true\n")
    pd.DataFrame({"year": [2019, 2020], "coal": True, "oil": 1.0}).to_parquet(tmp_path / "table.parquet")
    assert list(read_table(tmp_path / "table.parquet").frame) == ["region", "year", "oil"]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        *[(name, f"'{name}") for name in ("=1+1", "+46", "-5", "-", "@SUM(A1)", "\t=1", "\r=1", "'=1+1", "''-x")],
        *[(name, name) for name in ("'s-Hertogenbosch", "'", "a=b", "a\r=1+1", "Côte d'Ivoire")],
    ],
)
def test_a_name_is_text_in_a_spreadsheet_and_the_same_when_read_back(read, tmp_path, name, written):
    frame = pd.DataFrame({"region": name, "year": [2019, 2020], name: [-1.5, NAN]})
    text = csv_text(frame)
    rows = list(csv.reader(io.StringIO(text, newline="")))
    assert rows == [["region", "year", written], [written, "2019", "-1.5"], [written, "2020", ""]]
    pd.testing.assert_frame_equal(read(text).frame, frame)
    results, frame = Results(tmp_path), frame.assign(remark=[f"{name} x", None])
    results.write_table("forecast", frame)
    pd.testing.assert_frame_equal(results.table("forecast"), frame)


def test_numbers_among_text_stay_numbers():
    frame = pd.DataFrame({"mixed": [-1, "-x", None], "kind": pd.Categorical(["=a", "b", "=a"]), -2: [-1e-9, 0, 1]})
    assert csv_text(frame) == "mixed,kind,-2\n-1,'=a,-1e-09\n'-x,b,0.0\n,'=a,1.0\n"


def test_a_table_with_unguarded_names_keeps_them(read):
    frame = read("region,year,=1+1,'a\n@home,2019,-1.0,2.0\n").frame
    assert frame.to_dict("records") == [{"region": "@home", "year": 2019, "=1+1": -1, "'a": 2}]


def test_a_header_that_only_looks_guarded_is_spelt_as_in_the_roles(write):
    roles = Roles(name="old", path="data/old.csv", target="'=a")
    assert list(read_with_roles(write("region,year,'=a\nSE,2019,1.0\n"), roles).frame) == ["region", "year", "'=a"]
