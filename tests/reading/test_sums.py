"""`sum_over=` and `annual=` give the right sum, or none."""

import numpy as np
import pandas as pd
import pytest

from co2cast.errors import UserError

NAN = np.nan


def terms(*lines, header="kind"):
    """A table of Chile's lines, with as many years as the first has values."""
    years = range(2015, 2015 + lines[0].count(",") - header.count(","))
    return f"country,{header},{','.join(map(str, years))}\n" + "".join(f"Chile,{line}\n" for line in lines)


def values(table):
    return table.frame.iloc[:, 2].to_numpy()


SUBTOTALS = {
    "nested codes": (terms("3 Farms,70,71", "3.A Cattle,40,42", "5 Waste,9,8"), "3 Farms"),
    "bare codes": (terms("CRF1A3B,40,42", "CRF2,9,8", "CRF1A3,70,71"), "CRF1A3"),
    "codes beside names": (terms("3,Farms,70,71", "3.A,Cattle,40,42", "5,Waste,9,8", header="code,kind"), "Farms"),
    "an outline": (terms("3. Farms,70,71", "A. Cattle,40,42", "5. Waste,9,8"), "3. Farms"),
    "nested names": (terms("Energy,70,71", "Energy|Supply,40,42", "Waste,9,8"), "Energy"),
    "of which": (terms("Waste,9,8", "Homes,70,71", "- of which: heating,40,42"), "Homes"),
    "davon": (terms("Verkehr,70,71", "darunter Straße,40,42"), "Verkehr"),
    "equivalents among gases": (terms("CO2,70,71", "N2O,1,1", "CO2-eq,75,77"), "CO2-eq"),
    "the lines below": (terms("Homes,70,71,75", "Heat,40,42,44", "Light,30,29,31", "Waste,9,8,3"), "Homes"),
    "two years": (terms("Homes,70,71", "Heat,40,42", "Light,30,29", "Waste,9,8"), "Homes"),
    "the lines above": (terms("Waste,9,8,3", "Heat,40,42,44", "Light,30,29,31", "Homes,70,71,75"), "Homes"),
    "lines far apart": (
        terms(
            "Coal,9,7,8,4,3,1", "Fossil,14,13,17,11,16,12", "Hydro,3,4,3,5,4,4", "Oil,5,6,9,7,13,11", "Sun,0,1,1,2,4,9"
        ),
        "Fossil",
    ),
}


@pytest.mark.parametrize(("content", "subtotal"), SUBTOTALS.values(), ids=SUBTOTALS)
def test_a_subtotal_is_refused_by_name(read, content, subtotal):
    with pytest.raises(UserError, match=f"'{subtotal}' is a total"):
        read(content, sum_over=("kind",))


def test_the_lines_of_one_level_add_up(read):
    content = terms("1 Fuel,70,71", "1.A Burnt,40,42", "1.B Leaked,7,6", "10 Other,9,8")
    for kept, expected in ((("1 Fuel", "10 Other"), [79, 79]), (("1.A Burnt", "1.B Leaked", "10 Other"), [56, 56])):
        assert values(read(content, sum_over=("kind",), where=(("kind", kept),))).tolist() == expected


@pytest.mark.parametrize(
    "names",
    [
        ("HFC-134", "HFC-134a"),
        ("of which road", "of which rail"),
        ("CO2 (kt)", "CH4 (kt CO2e)"),
        ("Mt Isa", "Cars (petrol)"),
        ("1.1 Coal", "1.10 Peat"),
    ],
)
def test_terms_that_only_look_nested_or_unlike_add_up(read, names):
    assert values(read(terms(f"{names[0]},7,8", f"{names[1]},1,3"), sum_over=("kind",))).tolist() == [8, 11]


def test_many_unrelated_terms_add_up(read):
    random = np.random.default_rng(0)
    plants = (random.lognormal(3, 1.5, (50, 1)) * random.normal(1, 0.03, (50, 8))).round(2)
    content = terms(*(f"works {number}," + ",".join(map(str, own)) for number, own in enumerate(plants)))
    np.testing.assert_allclose(values(read(content, sum_over=("kind",))), plants.sum(axis=0))


@pytest.mark.parametrize(
    "names",
    [
        ("CO2 [Gt]", "N2O [Mt]"),
        ("coal_mt", "oil_kt"),
        ("Coal in PJ", "Wind in TWh"),
        ("Coal (tonnes)", "Oil (thousand tonnes)"),
        ("CO2 (kt CO2)", "CH4 (kt CH4)"),
        ("Coal (kt)", "Share (%)"),
    ],
)
def test_unlike_units_in_labels_are_refused(read, names):
    with pytest.raises(UserError, match="unlike units"):
        read(terms(f"{names[0]},7,8", f"{names[1]},1,3"), sum_over=("kind",))


def test_gases_add_up_in_equivalents_and_not_by_mass(read):
    content = terms("CO2,Gg,70", "CH4,Gg,1", "CO2,Gg CO2 eq,70", "CH4,Gg CO2 eq,28", header="gas,unit")
    assert values(read(content, sum_over=("gas",), where=(("unit", ("Gg CO2 eq",)),))).tolist() == [98]
    with pytest.raises(UserError, match="Gg of each gas"):
        read(content, sum_over=("gas",), where=(("unit", ("Gg",)),))


def test_two_equal_rows_are_not_counted_as_one(read):
    content = "kind,year,value\npeat,2015,7\noil,2015,2\npeat,2015,7\noil,2016,3\npeat,2016,1\n"
    with pytest.raises(UserError, match=r"row 4: it repeats .* row 2"):
        read(content, sum_over=("kind",))
    assert values(read(content, sum_over=("kind",), years=(2016, 2016))).tolist() == [4]


@pytest.mark.parametrize(
    ("coal", "expected"),
    [
        ("70,71,72,73,", [72, 73, 74, 75, NAN]),
        ("70,71,72,,", [72, 73, 74, NAN, NAN]),
        ("70,71,,73,74", [72, 73, NAN, 75, 76]),
        (",71,72,73,74", [NAN, 73, 74, 75, 76]),
        ("70,71,,,", [72, 73, 2, 2, 2]),  # it ended years ago
        (",1,1,1,1", [2, 3, 3, 3, 3]),  # it began
        ("70,71,72,73,NO", [72, 73, 74, 75, 2]),
    ],
)
def test_a_sum_lacks_the_years_that_a_term_is_late_for(read, coal, expected):
    content = terms(f"coal,{coal}", "oil,2,2,2,2,2") + "Peru,coal,5,5,5,5,5\n"
    np.testing.assert_array_equal(values(read(content, sum_over=("kind",))), [*expected, 5, 5, 5, 5, 5])


def test_a_term_is_late_also_when_its_earlier_years_are_not_chosen(read):
    content = terms("coal,70,71,", "oil,2,2,2") + "Peru,coal,5,5,5\n"
    np.testing.assert_array_equal(values(read(content, sum_over=("kind",), years=(2017, 2017))), [NAN, 5])


def test_a_term_that_is_a_month_late(read):
    rows = ["Chile,coal,2015-01,7", "Chile,oil,2015-01,1", "Chile,oil,2015-02,1", "Peru,coal,2015-02,5"]
    frame = read("\n".join(["country,kind,month,co2", *rows]), sum_over=("kind",), indicators=("co2",)).frame
    np.testing.assert_array_equal(frame.loc[0, ["co2 M01", "co2 M02"]].to_numpy(float), [8, NAN])


def test_where_blanks_are_the_custom_only_an_unbroken_term_is_late(read):
    blanks = [f"Land {number},oil,1,,,," for number in range(130)]
    content = terms("coal,70,,72,73,", "oil,2,2,2,2,2") + "Peru,coal,5,5,5,5,\nPeru,oil,1,1,1,1,1\n"
    table = read(content + "\n".join(["Cuba,coal,1,1,1,1,1", *blanks]), sum_over=("kind",), regions=("Chile", "Peru"))
    np.testing.assert_array_equal(values(table), [72, 2, 74, 75, 2, 6, 6, 6, 6, NAN])


def monthly(cells, header="fuel"):
    months = pd.period_range("2015-01", periods=len(cells), freq="M")
    return f"month,{header}\n" + "".join(f"{month},{cell}\n" for month, cell in zip(months, cells, strict=True))


HEATING = [3] * 5 + [0] * 4 + [3] * 3
HARVEST = [0] * 6 + [3] * 3 + [0] * 3


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([3] * 19 + [0] * 5, [36, NAN]),
        ([3] * 23 + [0], [36, NAN]),
        ([3] * 7 + [0] * 3 + [3] * 7 + [0] * 7, [27, NAN]),
        ([3] * 12 + [0] * 12, [36, NAN]),
        ([3] * 22 + [0] * 5, [36, NAN, NAN]),
        (HEATING + [3] * 5 + [0] * 7, [24, NAN]),
        (HEATING * 2, [24, 24]),
        (HARVEST * 2, [9, 9]),
        ([3] * 7 + [0] * 29, [21, 0, 0]),
        ([3] * 19 + ["NO"] * 5, [36, 21]),
        ([0] * 24, [0, 0]),
    ],
    ids=range(11),
)
def test_placeholder_zeros_make_no_year_and_real_zeros_do(read, cells, expected):
    np.testing.assert_array_equal(values(read(monthly(cells), annual="sum")), expected)


def test_a_year_of_zeros_is_real_beside_other_figures(read):
    assert values(read(monthly(["3,1"] * 12 + ["0,1"] * 12, "coal,oil"), annual="sum")).tolist() == [36, 0]


def test_zeros_at_the_end_of_the_chosen_years_are_real_if_the_file_goes_on(read):
    assert values(read(monthly([3] * 7 + [0] * 29), annual="sum", years=(2015, 2015))).tolist() == [21]


def test_an_import_of_which_nothing_is_left_is_refused(read):
    with pytest.raises(UserError, match=r"no value would be left.*lack a month"):
        read(monthly([3] * 11), annual="sum")
    with pytest.raises(UserError, match="no value would be left"):
        read("country,year,co2\nChile,2015,\nPeru,2015,1\n", regions=("Chile",))


def test_annual_needs_months_or_quarters_in_some_file(read, join):
    yearly = "year,co2\n2015,1\n"
    with pytest.raises(UserError, match="no months or quarters for annual="):
        read(yearly, annual="sum")
    assert join(yearly, monthly([3] * 12), annual="sum").frame.loc[0, "fuel"] == 36
