import pytest

from co2cast.data.reading import match_region
from co2cast.errors import UserError

NAMES = "country,year,co2\nSweden,2018,1\nSweden,2019,2\nNamibia,2019,3\nWorld,2019,9\n"
CODES = "geo,series,2019,2020\nNA,gdp,4,5\nSWE,gdp,6,7\n"


def rows(table):
    return table.frame.to_csv(index=False, float_format="%g").split()


def test_files_join_under_the_first_spelling(join):
    table = join(NAMES, CODES)
    expected = "Sweden,2018,1, Sweden,2019,2,6 Sweden,2020,,7 Namibia,2019,3,4 Namibia,2020,,5 World,2019,9,"
    assert rows(table) == ["region,year,co2,gdp", *expected.split()]
    assert table.aggregates == ["World"]


def test_options_apply_to_the_union(join):
    table = join(NAMES, CODES, series=("gdp",), regions=("SE",), years=(2000, 2019))
    assert rows(table) == ["region,year,gdp", "Sweden,2019,6"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"series": ("gpd", "gdpp")}, "Unknown series"),
        ({"regions": ("Swedn",)}, "Did you mean 'Sweden'"),
        ({"years": (1990, 1991)}, "2018 to 2020"),
    ],
)
def test_options_that_match_nothing(join, options, message):
    with pytest.raises(UserError, match=message):
        join(NAMES, CODES, **options)


def test_a_file_without_regions_joins_only_one(join):
    national = "year,gdp\n2019,5\n"
    assert rows(join(national, NAMES, regions=("NAM",))) == ["region,year,gdp,co2", "Namibia,2019,5,3"]
    with pytest.raises(UserError, match=r"0\.csv has no region column"):
        join(national, NAMES)


def test_files_may_repeat_but_not_contradict_each_other(join):
    assert rows(join(NAMES, "geo,year,co2\nSE,2019,2\n")) == rows(join(NAMES))
    with pytest.raises(UserError, match=r"0\.csv, row 3, column 'co2'.*1\.csv, row 2, column 'co2'"):
        join(NAMES, "geo,year,co2\nSE,2019,2.1\n")


CODED = (
    "Country code,Country,2019\nSWE,Konungariket Sverige m.m.,1\nFRA,France and Monaco,2\nSDN,Sudan and South Sudan,3\n"
)


def test_codes_identify_countries_that_names_do_not(join):
    table = join(CODED, "country,year,gdp\nSweden,2019,4\nFrance,2019,5\nSouth Sudan,2019,6\n")
    regions = table.frame["region"].tolist()
    assert regions == ["Sweden", "France and Monaco", "Sudan and South Sudan", "South Sudan"]
    assert table.frame["gdp"].fillna(0).tolist() == [4, 5, 0, 6]
    assert match_region("France", regions) == match_region("FRA", regions) == "France and Monaco"
    for name in ("SWE", "Sweden", "Konungariket Sverige m.m."):
        assert rows(join(CODED, regions=(name,)))[1:] == ["Sweden,2019,1"]


@pytest.mark.parametrize("name", ["SPAIN (INCLUDING ANDORRA)", "Spain incl. Canary Islands", "Spain (From 1986)"])
def test_what_a_country_includes_makes_no_other_country(join, name):
    assert rows(join("geo,year,a\nSpain,2019,1\n", f"geo,year,b\n{name},2019,2\n"))[1:] == ["Spain,2019,1,2"]


TYPED = """Location,Kind,2019
Least developed,Development group,40
Micronesia,Subregion,6
"Micronesia, Federated States of",Country,2
Peru,Country,30
Guam,Territory,3
"""


def test_a_column_of_types_marks_the_groups_and_names_no_series(read, join):
    table = read(TYPED)
    assert table.frame["table"].tolist() == [40, 6, 2, 30, 3]
    assert table.aggregates == ["Least developed", "Micronesia"]
    assert read(TYPED, regions=("FSM",)).frame["table"].tolist() == [2]
    joined = join("country,year,co2\nMicronesia,2019,9\n", TYPED).frame
    assert joined.iloc[0].tolist() == ["Micronesia", 2019, 9, 2]


def test_a_label_that_every_country_has_twice_is_no_type(read):
    table = read("geo,scope,2019\nPeru,Country,1\nPeru,Other,2\n")
    assert rows(table) == ["region,year,Country,Other", "Peru,2019,1,2"]


def test_a_plant_is_not_the_country_whose_code_it_has(read):
    table = read("plant,iso3,year,co2\nKiruna,SWE,2019,1\nMongstad,NOR,2019,2\n")
    assert table.frame["region"].tolist() == ["Kiruna", "Mongstad"]


def test_stray_spellings_in_one_file_are_one_region(read):
    table = read("country,year,a\nSWEDEN,2017,1\nSweden,2018,1\nSweden,2019,1\n")
    assert set(table.frame["region"]) == {"Sweden"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SE", "Sweden"),
        ("Sverige", "Sweden"),
        ("south korea", "Korea, Rep."),
        ("EL", "GRC"),
        ("Turkey", "Türkiye"),
        ("plant a", "Plant  A"),
        ("XK", "Kosovo*"),
        ("North Korea", None),
        ("New Mexico", None),
        ("Congo, Dem. Rep.", None),
        ("Plant B", None),
    ],
)
def test_match_region(name, expected):
    regions = ["Sweden", "Korea, Rep.", "GRC", "Türkiye", "Plant  A", "Kosovo*", "Mexico", "Congo"]
    assert match_region(name, regions) == expected


@pytest.mark.parametrize(
    ("members", "aggregates"),
    [
        ("Sweden|South Africa|Kosovo|United States of America|Somaliland", "World|EU27|High income|Africa (GCP)"),
        ("SWE|NOR|DNK|FIN|XKX|DEU", "WLD|HIC"),
        ("SWE|NOR|DNK|FIN", "EARTH|ANNEXI|LDC"),
        ("australia|new zealand|trinidad and tobago", "australia and new zealand|western hemisphere (region)"),
        ("Georgia|Texas|New Mexico|Pacific|Ohio", "Total"),
        ("Europe plant|Asia plant|Kiruna|ABC", "Grand total"),
    ],
)
def test_aggregates(read, members, aggregates):
    lines = [f"{region},2019,1" for region in f"{members}|{aggregates}".split("|")]
    assert read("\n".join(["region,year,a", *lines])).aggregates == aggregates.split("|")
