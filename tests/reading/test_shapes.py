import pytest

from co2cast.data.reading import ReadOptions, read_table
from co2cast.errors import UserError


def as_text(table):
    return table.frame.to_csv(index=False, float_format="%g", lineterminator="\n").strip().replace("\n", " ")


PANEL = "Sweden,2018,1 Sweden,2019,2 Norway,2018,3 Norway,2019,4"
TWO = "Sweden,2018,1,3 Sweden,2019,2,4"

SHAPES = {
    "down, unsorted": (
        "co2,Year,Entity\n2,2019,Sweden\n4,2019,Norway\n1,2018,Sweden\n3,2018,Norway\n",
        f"region,year,co2 {PANEL}",
    ),
    "down, unknown headers": (
        "Kraj,Évszám,co2\nSweden,2018,1\nSweden,2019,2\nNorway,2018,3\nNorway,2019,4\n",
        f"region,year,co2 {PANEL}",
    ),
    "down, regions written once": (
        "country,year,co2\nSweden,2018,1\n,2019,2\nNorway,2018,3\n,2019,4\n",
        f"region,year,co2 {PANEL}",
    ),
    "down, titles, units and a total": (
        "Report 2020\nYear,2020\n\ncountry,year,a,b\n,,kt,t\nSweden,2018,1,3\nSweden,2019,2,4\nTotal,,3,7\nSource: x\n",
        f"region,year,a,b {TWO}",
    ),
    "down, groups above": (
        ",,CO2,,CH4\ncountry,year,coal,oil,coal\nSweden,2018,1,2,3\n",
        "region,year,CO2 - coal,CO2 - oil,CH4 - coal Sweden,2018,1,2,3",
    ),
    "down, groups in the header": (
        "country,year,CO2,\n,,coal,oil\nSweden,2018,1,3\nSweden,2019,2,4\n",
        f"region,year,CO2 - coal,CO2 - oil {TWO}",
    ),
    "down, an index column and a repeated header": (
        ",country,year,a,b\n0,Sweden,2018,1,3\n,country,year,a,b\n1,Sweden,2019,2,4\n",
        f"region,year,a,b {TWO}",
    ),
    "down, numbered regions": ("year,region,area\n2018,1,5\n2018,2,6\n", "region,year,area 1,2018,5 2,2018,6"),
    "down, regions spelt like missing marks": (
        "geo,year,a\nNA,2018,1\nNO,2018,2\n",
        "region,year,a NA,2018,1 NO,2018,2",
    ),
    "down, years in series names": (
        "year,gdp_usd2011,gdp_usd2015,2019,2020\n2018,1,2,3,4\n",
        "region,year,gdp_usd2011,gdp_usd2015,2019,2020 all,2018,1,2,3,4",
    ),
    "down, values that look like years": (
        "a,year,b\n2001,2018,1999\n2002,2019,2000\n",
        "region,year,a,b all,2018,2001,1999 all,2019,2002,2000",
    ),
    "only keys": ("year,country\n2200,Sweden\n", "region,year Sweden,2200"),
    "only years": ("year\n2030\n2031\n", "region,year all,2030 all,2031"),
    "countries across": (
        "Territorial emissions\nAll values in MtC\n\n,SWEDEN,NORWAY\n,Sweden,Norway\n2018,1,3\n2019,2,4\n",
        f"region,year,Territorial emissions {PANEL}",
    ),
    "across, EDGAR": (
        "IPCC_annex,C_group,Country_code_A3,Name,Substance,Y_2018,Y_2019\n"
        "Annex_I,OECD Europe,SWE,Sweden,CO2,1,2\nOther,Nordic,NOR,Norway,CO2,3,4\n",
        f"region,year,CO2 {PANEL}",
    ),
    "across, FAO": (
        "Area Code,Area Code (M49),Area,Item Code,Item,Unit,Y2018,Y2018F,Y2019,Y2019F\n"
        "210,'752,Sweden,1,Rice,kt,1,E,2,A\n210,'752,Sweden,2,Soils,kt,3,E,4,X\n",
        f"region,year,Rice,Soils {TWO}",
    ),
    "across, packed keys": (
        "freq,unit,geo\\TIME_PERIOD\t2018 \t2019 \nA,KT,SE\t1 b\t: \nA,PC,SE\t3 \t4 ep\n",
        "region,year,table (KT),table (PC) SE,2018,1,3 SE,2019,,4",
    ),
    "across, names beside years": (
        "Brutto 2018;Brutto 2019;Netto 2018;Netto 2019;land\n1;2;3;4;Sweden\n",
        f"region,year,Brutto,Netto {TWO}",
    ),
    "across, groups above": (
        ",Gross,,Net,\ncountry,2018,2019,2018,2019\nSweden,1,2,3,4\n",
        f"region,year,Gross,Net {TWO}",
    ),
    "across, groups below": (
        "country,2018,,2019,\n,Gross,Net,Gross,Net\nSweden,1,3,2,4\n",
        f"region,year,Gross,Net {TWO}",
    ),
    "across, growth and share columns": (
        "CO2 from energy\n,,,Growth rate,,Share\nMt,2018,2019,2019,2009-19,2019\n\n"
        "Sweden,1,2,0.1,0.2,0.3\nNorway,3,4,0.1,0.2,0.3\nNotes: none\n",
        f"region,year,CO2 from energy {PANEL}",
    ),
    "across, flags in columns of their own": (
        "Emissions\n\nTIME,2018,,2019,\nGEO (Labels),,,,\n"
        "Sweden,1,b,2,\nNorway,3,,4,p\n\nSpecial value\n:,not available\n",
        f"region,year,Emissions {PANEL}",
    ),
    "across, one year": ("Updated,2021\n\nsector,2017\na,1\nb,2\n", "region,year,a,b all,2017,1,2"),
    "across, descending": ("Party,2019*,2018 [YR2018]\nSweden,2,1\nNorway,4,3\n", f"region,year,table {PANEL}"),
    "long, FAO": (
        "Domain Code,Domain,Area Code (M49),Area,Item Code,Item,Year Code,Year,Unit,Value,Flag,Note\n"
        "GT,Totals,752,Sweden,1,Rice,2018,2018,kt,1,E,\nGT,Totals,752,Sweden,1,Rice,2019,2019,kt,2,A,\n"
        "GT,Totals,752,Sweden,2,Soils,2018,2018,kt,3,E,\nGT,Totals,752,Sweden,2,Soils,2019,2019,kt,4,E,\n",
        f"region,year,Rice,Soils {TWO}",
    ),
    "long, SDMX with codes and labels": (
        "REF_AREA,Reference area,POLLUTANT,Pollutant,TIME_PERIOD,Time period,"
        "OBS_VALUE,Observation value,DECIMALS\n"
        "SWE,Sweden,CO2,Carbon dioxide,2018,,1,,2\nSWE,Sweden,CO2,Carbon dioxide,2019,,2,,2\n"
        "SWE,Sweden,CH4,Methane,2018,,3,,2\nSWE,Sweden,CH4,Methane,2019,,4,,2\n",
        f"region,year,Carbon dioxide,Methane {TWO}",
    ),
    "long, nothing varies": (
        "geo,MEASURE,Measure,Unit,year,value\nSE,EM,Emissions,kt,2018,1\n",
        "region,year,Emissions (kt) SE,2018,1",
    ),
    "long, a series for each region": (
        "country,indicator,year,value\nSweden,CO2,2018,1\nNorway,GDP,2018,2\n",
        "region,year,CO2,GDP Sweden,2018,1, Norway,2018,,2",
    ),
    "long, two value columns": (
        "year,fuel,use,co2\n2018,coal,1,2\n2018,oil,3,4\n",
        "region,year,coal - use,coal - co2,oil - use,oil - co2 all,2018,1,2,3,4",
    ),
    "across, a stray spelling and a row of sums": (
        "country,fuel,2018,2019\n,,-,-\nSweden,Coal,1,\nSweden,COAL,,2\nSweden,Oil,3,4\nTotal,,4,6\n",
        f"region,year,Coal,Oil {TWO}",
    ),
    "long, units that differ in case": (
        "year,unit,value\n2018,kt,1\n2019,KT,2\n2018,Mg,3\n2018,mg,4\n",
        "region,year,value (kt),value (Mg),value (mg) all,2018,1,3,4 all,2019,2,,",
    ),
    "across, numbered categories under a scheme's year": (
        "area (ISO3),entity,category (IPCC2006),2018,2019\nSWE,CO2,0,1,2\nSWE,CO2,1,3,4\nSWE,CH4,1,5,6\n",
        "region,year,CO2 - 0,CO2 - 1,CH4 - 1 SWE,2018,1,3,5 SWE,2019,2,4,6",
    ),
    "across, an outline": (
        "Category,2018,2019\n1. Energy,,\nA. Fuels,1,1\n1. Other,2,2\nB. Other,3,\n2. Farms,4,4\nB. Other,,5\n",
        "region,year,A. Fuels,1. Other,1. Energy - B. Other,2. Farms,2. Farms - B. Other "
        "all,2018,1,2,3,4, all,2019,1,2,,4,5",
    ),
    "across, headings": (
        "fuel,2018,2019\nUse,,\nCoal,1,2\nOil,3,4\nCO2,,\nCoal,5,6\n",
        "region,year,Use - Coal,Oil,CO2 - Coal all,2018,1,3,5 all,2019,2,4,6",
    ),
    "across, a second block": (
        "Mt,2018,2019\nSweden,1,2\nCountry,2018.0,2019.0\n,Mt,Mt\nNorway,3,4\nSweden,1,2\n",
        f"region,year,table {PANEL}",
    ),
    "across, a second block of the same regions": (
        "Mt,2018,2019\nSweden,1,2\n\nPer head,2018,2019\nSweden,3,4\n",
        f"region,year,table,Per head {TWO}",
    ),
    "across, labels written once, and totals": (
        "Group,Fuel,Gas,2019\nCoal,,CO2,1\nOil,Petrol,CO2,2\n,Diesel,CH4,3\nPeat,,CO2,4\nGrand total,,,10\n",
        "region,year,Coal - CO2,Oil - Petrol - CO2,Oil - Diesel - CH4,Peat - CO2,Grand total all,2019,1,2,3,4,10",
    ),
    "across, subjects in different units, with remarks": (
        "Country,Topic,Units,2019\nSweden,Growth,%,1\nSweden,People,m,2\n",
        "region,year,Growth (%),People (m) Sweden,2019,1,2",
    ),
    "across, remarks on one region's series": (
        "Country,Indicator,Method,2019\nSweden,a,old,1\nSweden,b,new,2\nNorway,a,new,3\nNorway,b,new,4\n",
        "region,year,a,b Sweden,2019,1,2 Norway,2019,3,4",
    ),
    "long, two series in different years": (
        "year,kind,value\n2018,measured,1\n2019,planned,2\n",
        "region,year,measured,planned all,2018,1, all,2019,,2",
    ),
    "across, headings with values": (
        "flow,2018,2019\nBought,9,8\nCoal,5,5\nOil,4,3\nSold,3,4\nCoal,1,2\nOil,2,2\n",
        "region,year,Bought,Bought - Coal,Bought - Oil,Sold,Sold - Coal,Sold - Oil "
        "all,2018,9,5,4,3,1,2 all,2019,8,5,3,4,2,2",
    ),
    "across, headings with values and other parts": (
        "flow;2019\nMade;9,5\nPeat;5,5\nOil;4\nSold;3\nWood;1\nOil;2\n",
        "region,year,Made,Peat,Made - Oil,Sold,Wood,Sold - Oil all,2019,9.5,5.5,4,3,1,2",
    ),
    "across, totals under their parts": (
        "flow,2019\nStock,50\nCoal,5\nOil,4\nBought,9\nCoal,1\nOil,2\nSold,3\n",
        "region,year,Stock,Bought - Coal,Bought - Oil,Bought,Sold - Coal,Sold - Oil,Sold all,2019,50,5,4,9,1,2,3",
    ),
    "across, of which": (
        "flow,2019\nBought,9\nof which coal,5\nSold,3\nof which coal,1\n",
        "region,year,Bought,Bought - of which coal,Sold,Sold - of which coal all,2019,9,5,3,1",
    ),
    "across, headings over the values": (
        "fuel,2018,2019\n,Use,\nCoal,1,2\n,Price,\nCoal,3,4\nOil,5,6\n",
        "region,year,Use - Coal,Price - Coal,Oil all,2018,1,3,5 all,2019,2,4,6",
    ),
    "down, headings with values": (
        "year,Bought,Coal,Oil,Sold,Coal,Oil\n2019,9,5,4,3,1,2\n",
        "region,year,Bought,Bought - Coal,Bought - Oil,Sold,Sold - Coal,Sold - Oil all,2019,9,5,4,3,1,2",
    ),
    "long, notation keys and dates in columns of their own": (
        "country,sector,year,co2,Notation key,Submission date\n"
        "Chile,Peat,2018,7,,20230415\nChile,Peat,2019,,NO,20230415\n"
        "Chile,Cars,2018,,NE,20230415\nChile,Cars,2019,3,,20230508\n",
        "region,year,Peat,Cars Chile,2018,7, Chile,2019,0,3",
    ),
    "long, notation keys under any header": (
        "country,year,co2,why\nChile,2018,7,\nChile,2019,,IE\n",
        "region,year,co2 Chile,2018,7 Chile,2019,0",
    ),
    "long, a flag that says no": (
        "year,value,revision flag\n2018,7,NO\n2019,,NO\n",
        "region,year,value all,2018,7 all,2019,",
    ),
    "down, byte-order marks on any row": (
        '\ufeffgeo,year,a\nSE,2018,1\n\ufeffgeo,year,a\n\ufeff"SE",2019,2\nSE\u200b,2020,3\n',
        "region,year,a SE,2018,1 SE,2019,2 SE,2020,3",
    ),
    "equal duplicates": ("year,a\n2018,1\n2018,1.0\n2018,\n", "region,year,a all,2018,1"),
}


@pytest.mark.parametrize(("content", "expected"), SHAPES.values(), ids=SHAPES)
def test_shape(read, content, expected):
    assert as_text(read(content)) == expected


@pytest.mark.parametrize(
    "year", ["2019.0", "YR2019", "2019*", "2019 (p)", "2019/20", "2019-12-31", "31.12.2019", "Dec 31, 2019"]
)
def test_year_spellings(read, year):
    assert as_text(read(f'year,a\n"{year}",1\n')) == "region,year,a all,2019,1"


REFUSALS = {
    "year,a\n2019-01,1\n2019-02,2\n": "monthly",
    "date,a\n2019-01-01,1\n2019-02-01,2\n": "monthly",
    "when,a\nJan 2019,1\nFeb 2019,2\n": "monthly",
    "geo,2019Q1,2019Q2\nSE,1,2\n": "quarterly",
    "year,month,a\n2019,1,1\n2019,2,2\n": "monthly",
    "year,Jan,Feb,Mar,Apr\n2019,1,2,3,4\n": "monthly",
    "year,a\n2018,1\n2018,2\n": "1.0 in .*table.csv, row 2, column 'a', and 2.0 in .*row 3",
    "year,a,a\n2018,1,2\n": "Conflicting",
    "year,a\n2018,1\n219,2\n2020,3\n": "row 3: '219' .* not a year",
    "year,a,b\n2018,1,1\n2019,2,1\n2020,2,1\n,3,1\n": "row 5: '' .* not a year",
    "country,year,a\n,2018,1\nSweden,2019,2\n": "row 2: .*no region",
    "year,a\n2018,1\n2019,2,5\n": "row 3: it has 3 fields",
    "year,a,b\n2018,1,2\n2019,2": "row 3: it has 2 fields",
    'year,a\n2018,1\n2019,"2\n2020,3\n': "quote",
    "geo,2018,2019\nSE,1,2\n\nland,2019,2020\nNO,3,4\n": "row 4: a second table",
    "year,a,b\n2018,1,2\nyear,b,a\n2019,2,1\n": "row 3: a second table",
    "fuel,2018,2019\nOther,1,\nCoal,2,2\nOther,,3\n": "row 4: it has the same labels as row 2",
    "item,2018,2019\ngdp,90,91\nco2,5,6\npeople,10,11\nco2,6,7\n": "Conflicting values of 'co2'",
    "country,year,a\n": "no rows of yearly data",
    "a,b\n1,2\n": "year_column=",
    "": "empty",
    '{"year": 2019}': "JSON",
}


@pytest.mark.parametrize(("content", "message"), REFUSALS.items())
def test_refusal(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


@pytest.mark.parametrize(
    "options", [{"where": (("unit", ("TJ",)),)}, {"series": ("Peat (TJ)",)}, {"regions": ("Chile",)}], ids=str
)
def test_labels_may_repeat_outside_the_selection(read, options):
    rows = ["Chile,Peat,TJ,7,8", "Peru,Peat,%,1,", "Peru,Oil,%,2,2", "Peru,Peat,%,,3"]
    content = "\n".join(["country,fuel,unit,2018,2019", *rows])
    assert read(content, **options).frame.iloc[:, 2].tolist() == [7, 8]
    with pytest.raises(UserError, match="same labels"):
        read(content)


def test_a_selection_needs_no_headings_in_its_names(read):
    content = "fuel,unit,2019\nUse,,\nPeat,TJ,7\nOil,TJ,8\nShare,,\nPeat,%,1\nGrowth,,\nPeat,%,2\n"
    assert as_text(read(content, where=(("unit", ("TJ",)),))) == "region,year,Peat,Oil all,2019,7,8"


def test_columns_can_be_named(read):
    content = "works,built,year,a\nKiruna,2001,2018,1\nLuleå,2002,2018,2\n"
    table = read(content, region_column="works", year_column="built", series=("a",))
    assert as_text(table) == "region,year,a Kiruna,2001,1 Luleå,2002,2"


def test_names_of_absent_columns_are_ignored(read):
    table = read("year,a\n2018,1\n", region_column="country", year_column="när", default_region="Sweden")
    assert as_text(table) == "region,year,a Sweden,2018,1"
    assert not table.has_regions


def test_notes_name_all_that_was_left_out(read):
    notes = " ".join(read("A title\ncountry,iso,year,a\nSweden,SWE,2018,1 p\nSweden,SWE,2019,..\nA footer\n").notes)
    for part in ("A title", "A footer", "iso", "'1 p'", "'..'", "'country'", "'year'"):
        assert part in notes


EXPORTS = [
    ("worldbank_indicator.csv", "Sweden", 2019, "Carbon dioxide", 39.1398),
    ("worldbank_databank.csv", "Thailand", 2000, "Population, total", 63007815),
    ("worldbank_databank.xlsx", "Germany", 1997, "Population, total", 82034771),
    ("owid_grapher.csv", "Sweden", 2019, "CO₂", 40772480),
    ("climatewatch.csv", "Sweden", 2019, "All GHG", 49.3),
    ("eurostat_bulk.tsv", "BE", 2011, "TOTX4_MEMONIA (T_HAB)", 11.6),
    ("eurostat_sdmx.csv", "Sweden", 2019, "Renewable", 55.785),
    ("unfccc_time_series.xlsx", "Sweden", 2021, "GHG total", 47816.70),
    ("scb_semicolon.csv", "all", 1996, "vattenkraft - Brutto", 51740),
    ("scb_long.txt", "all", 1990, "ARBETSMASKINER, TOTALT", 3166.2),
    ("scb_latin1.csv", "all", 2017, "Totala Växthusgaser", 52715.0),
]


@pytest.mark.parametrize(("file", "region", "year", "series", "value"), EXPORTS)
def test_real_download(shared, file, region, year, series, value):
    frame = read_table(shared / "exports" / file, ReadOptions()).frame.set_index(["region", "year"])
    assert frame.filter(like=series).loc[region, year].iloc[0] == pytest.approx(value, rel=2e-7)


AWKWARD = [
    ("01", "SWE", 2018, "1", 350),
    ("02", "SWE", 2018, "CH4 (kt CH4)", 18),
    ("02b", "NOR", 2018, "CO2 (kt CO2)", 440),
    ("03", "all", 2019, "4. Land use - H. Other", 2),
    ("03b", "all", 2020, "2. Industry - H. Other", 0),
    ("04", "Sweden", 2020, "table", 33),
    ("05", "all", 2018, "Oil - Petrol - CH4", 0.09),
    ("06", "all", 2020, "Grand total", 111),
    ("08", "Chile", 2020, "People out of work (Percent of workforce)", 10.8),
    ("09", "all", 2019, "Energy CO2", 492),
    ("16", "Nauru", 1992, "table (MtCO2e)", 0.1),
    ("16b", "MT", 2019, "table (MIO_T)", 0),
]


@pytest.mark.parametrize(("number", "region", "year", "series", "value"), AWKWARD)
def test_awkward_download_in_any_letter_case(shared, write, number, region, year, series, value):
    text = next((shared / "faults" / "imports").glob(f"{number}_*")).read_text()
    for case in (str, str.upper, str.lower):
        frame = read_table(write(case(text), encoding="utf-16")).frame.set_index(["region", "year"])
        assert (
            frame.rename(index=lambda key: str(key).lower(), columns=str.lower).at[
                (region.lower(), str(year)), series.lower()
            ]
            == value
        )
