import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from co2cast.data.reading import ReadOptions, read_table
from co2cast.errors import UserError


def column(cells, separator):
    return f"year{separator}a\n" + "".join(f'{2000 + i}{separator}"{cell}"\n' for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1.234"], ",", [1.234]),
        (["1.234", "5 p"], ",", [1.234, 5]),
        (["1,234", "1,234,567"], ",", [1234, 1234567]),
        (["1,234", "2.5"], ",", [1234, 2.5]),
        (["1,234", "2,5"], ";", [1.234, 2.5]),
        (["1.234", "2,5"], ";", [1234, 2.5]),
        (["1.234", "0.500"], ";", [1.234, 0.5]),
        (["1\u00a0234,5", "−2"], "|", [1234.5, -2]),
        (["1'234.5", "+1e3", "12%", "$5", "7*", "12,34,567"], "\t", [1234.5, 1000, 12, 5, 7, 1234567]),
        (["1", "..", ": c", "n/a", "NO,NE", "#DIV/0!", "—", "inf"], ",", [1] + [np.nan] * 7),
    ],
)
def test_spellings(read, cells, separator, expected):
    np.testing.assert_array_equal(read(column(cells, separator)).frame["a"], expected)


@pytest.mark.parametrize(
    ("cell", "separator", "dot", "comma"), [("1.234", ";", 1.234, 1234), ("1,234", ",", 1234, 1.234)]
)
def test_ambiguous_numbers_need_the_option(read, cell, separator, dot, comma):
    content = column(["7", cell], separator)
    with pytest.raises(UserError, match=r"table.csv, row 3, column 'a'.*decimal="):
        read(content)
    assert [read(content, decimal=mark).frame["a"][1] for mark in ".,"] == [dot, comma]


def test_another_column_settles_the_mark(read):
    assert read("year;a;b\n2000;1.234;0,5\n").frame["a"][0] == 1234


@pytest.mark.parametrize("cell", ["about 5", "5 bn", "5k", "(5)", "<0.1", "1,5", "1e999", "1.2.3"])
def test_a_bad_cell_is_named(read, cell):
    with pytest.raises(UserError, match="row 3, column 'a'"):
        read(column(["1.5", cell, "2"], ","))


def test_a_bad_cell_in_an_unwanted_series_does_no_harm(read):
    assert read("year,a,b\n2000,1,2\n2001,oops,3\n", series=("b",)).frame["b"].tolist() == [2, 3]


def test_stored_numbers_are_never_ambiguous(workbook):
    path = workbook(Data=[["year", "a"], [2000, 1.234], [2001, "2,5"]])
    assert read_table(path).frame["a"].tolist() == [1.234, 2.5]


@pytest.mark.parametrize("options", [{"decimal": ";"}, {"years": (2020, 1990)}])
def test_impossible_options(options):
    with pytest.raises(UserError, match=next(iter(options))):
        ReadOptions(**options)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_local_format(read, cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert read(column(cells, ";")).frame["a"].tolist() == [amount / 100 for amount in cents]
