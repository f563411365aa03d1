import numpy as np
import pytest

from co2cast.data.reading import ReadOptions, Source, opening, read_table, read_tables
from co2cast.errors import UserError

GASES = """country,sector,gas code,gas,unit,2018,2019,2020
Sweden,Power,1,CO2,kt,10,20,30
Sweden,Power,2,CH4,kt,1,2,
Sweden,Farms,2,CH4,kt,5,6,7
Norway,Power,1,CO2,kt,40,50,60
Norway,Power,2,CH4,kt,,..,
Chile,Power,1,CO2,kt,70,80,90
"""


def test_sums_count_blanks_as_nothing_unless_a_term_is_missing_or_not_yet_out(read):
    table = read(GASES, sum_over=("Gas",))
    assert list(table.frame) == ["region", "year", "Power", "Farms"]
    np.testing.assert_array_equal(table.frame["Power"], [11, 22, np.nan, 40, np.nan, np.nan, 70, 80, np.nan])
    assert "Left out sums with a missing term: Sweden 2020, Norway 2020, Chile 2020, Norway 2019." in table.notes
    alone = read(GASES, sum_over=("gas",), regions=("Norway",)).frame
    np.testing.assert_array_equal(alone["Power"], [40, np.nan, np.nan])


def test_sums_over_two_columns_and_by_month(read):
    lines = [f"{fuel},{use},2019-0{month},{month}" for fuel in ("coal", "oil") for use in "ab" for month in (1, 2)]
    frame = read("\n".join(["fuel,use,time,co2", *lines]), sum_over=("fuel", "use"), indicators=("co2",)).frame
    assert frame.loc[0, ["co2 M01", "co2 M02"]].tolist() == [4, 8]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (GASES + "Chile,Power,3,All GHG,kt,75,85,95\n", {"sum_over": ("gas",)}, "'All GHG' is a total"),
        ("fuel,2018,2019,2020\na,1,2,3\nb,2,3,4\nc,3,5,7\n", {"sum_over": ("fuel",)}, "'c' is a total"),
        (GASES.replace("CH4,kt", "CH4,t"), {"sum_over": ("gas",)}, r"unlike units \(kt, t\)"),
        (GASES + "Sweden,Power,1,CO2,kt,11,20,30\n", {"sum_over": ("gas",)}, "Conflicting"),
        (GASES, {"sum_over": ("country",)}, "holds the regions"),
        (GASES, {"sum_over": ("gass",)}, "Did you mean 'gas'"),
        (GASES, {"label_columns": ("sector",)}, "Conflicting values of 'Power'"),
        (GASES, {"where": (("sector", ("Powr",)),)}, "Did you mean 'Power'"),
        (GASES, {"where": (("sector", ("Farms",)), ("gas", ("CO2",)))}, "no row has all"),
        (GASES, {"rename": (("Power - C02", "x"),)}, "Did you mean 'Power - CO2'"),
        (GASES, {"annual": "total"}, "annual=sum"),
        (GASES, {"encoding": "zip"}, "not known"),
        ("year,Växt\n2019,1\n", {"encoding": "ascii"}, "not valid ascii"),
    ],
    ids=range(13),
)
def test_refusals(read, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, **options)


def test_rows_are_kept_before_series_are_named_and_renamed(read):
    table = read(GASES, where=(("GAS", ("ch4",)),), rename=(("farms", "farms_kt"),), series=("farms_kt",))
    assert table.frame.to_dict("list") == {"region": ["Sweden"] * 3, "year": [2018, 2019, 2020], "farms_kt": [5, 6, 7]}


def test_label_columns_name_the_series_even_if_they_are_numbers(read):
    assert list(read(GASES, label_columns=("gas code", "sector")).frame)[2:] == ["1 - Power", "2 - Power", "2 - Farms"]
    assert list(read("year,class,t\n2019,1,5\n2019,2,6\n", label_columns=("class",)).frame)[2:] == ["1", "2"]


@pytest.mark.parametrize(("name", "saved", "told"), [("Выбросы", "cp1251", "cp1251"), ("Łódź", "utf-8-sig", "utf-8")])
def test_a_named_encoding(write, name, saved, told):
    path = write(f"{name};year\n1;2019\n", encoding=saved)
    assert list(read_table(path, ReadOptions(encoding=told)).frame) == ["region", "year", name]


def test_each_file_has_its_own_options(join):
    first, second = "year,co2,population\n2019,1,2\n", "year;gdp;population\n2019;3,000;4\n"
    table = join((first, {"series": ("co2",)}), (second, {"decimal": ",", "rename": (("gdp", "income"),)}))
    assert table.frame.to_dict("records") == [{"region": "all", "year": 2019, "co2": 1, "income": 3, "population": 4}]
    with pytest.raises(UserError, match=r"0\.csv: Unknown series 'gdp'"):
        join((first, {"series": ("gdp",)}), second)


def test_sheets_of_one_workbook_are_joined_from_one_fetch(workbook, monkeypatch):
    path = workbook(A=[["year", "co2"], [2019, 1]], B=[["year", "gdp"], [2019, 2]])
    fetched, fetch = [], opening.fetch
    monkeypatch.setattr(opening, "fetch", lambda address: fetched.append(address) or fetch(address))
    table = read_tables([Source(path, ReadOptions(sheet=sheet)) for sheet in "AB"], ReadOptions(series=("gdp", "co2")))
    assert table.frame.iloc[0].tolist() == ["all", 2019, 1, 2]
    assert fetched == [str(path)]
    with pytest.raises(UserError, match=r"Unknown series 'gdp'.* also holds B: choose one with sheet="):
        read_table(path, ReadOptions(series=("gdp",)))


def test_real_gases_add_up_to_the_published_totals(shared):
    path = shared / "exports" / "edgar_booklet.xlsx"
    sectors = Source(path, ReadOptions(sheet="GHG_by_sector_and_country", sum_over=("Substance",)))
    frame = read_tables([path, sectors]).frame.set_index(["region", "year"])
    assert frame.loc["France and Monaco", 2010].iloc[0] == pytest.approx(510.830351)
    np.testing.assert_allclose(frame.iloc[:, 1:].sum(axis=1, min_count=1), frame.iloc[:, 0])
