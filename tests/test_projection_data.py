"""Outside projections as data: reading, checking and keeping them."""

import io

import numpy as np
import pandas as pd
import pytest
from tables import ROLES, dataset_of, panel

import co2cast
from co2cast.data.reading import limits
from co2cast.errors import Caution, UserError

HEADER = "source,origin,country,column,year,value,growth\n"
TABLE = panel(("Norway", "Türkiye"))


def frame_of(*rows):
    return pd.read_csv(io.StringIO(HEADER + "\n".join(rows)), keep_default_na=False, na_values=[""])


def paths(data):
    """The levels of each path by year."""
    found = data.projections
    result = {}
    for at in range(len(found)):
        key = (found.source[at], found.origin[at], data.regions[found.region[at]], found.column[at])
        years = range(found.first_year[at], found.last_year[at] + 1)
        result[key] = dict(zip(years, found.levels[at].round(6), strict=False))
    return result


def test_values_and_growth_become_paths_in_the_tables_own_terms():
    given = frame_of(
        "NA,2012,Turkey,TOTAL,2012,100,",
        "NA,2012,TR,total,2014,80,",
        "NA,2012,TR,total,2014,80,",
        "imf,,NO,gdp,2016,,2",
        "IMF,,Norway,gdp,2017,,-10",
        "IMF,,Norway,gdp,2018,,",
        "IMF,,Peru,gdp,2017,,3",
    )
    with pytest.warns(Caution, match="1 region that the table lacks: Peru"):
        data = dataset_of(TABLE, projections=given)
    assert paths(data) == {
        ("NA", 2012, "Türkiye", "total"): {2012: 100, 2013: 90, 2014: 80},
        ("imf", 2015, "Norway", "gdp"): {2015: 100, 2016: 102, 2017: 91.8},
    }


def test_one_region_needs_no_column_and_the_origin_is_the_last_year_of_emissions():
    table = panel(["Chile"])
    table.loc[table["year"] == 2015, ["total", "coal", "oil", "land"]] = np.nan
    given = pd.DataFrame({"Source": "Bank", "Column": "gdp", "Year": [2016], "Growth (%)": 0.05})
    assert paths(dataset_of(table, projections=given)) == {("Bank", 2014, "Chile", "gdp"): {2015: 100, 2016: 100.05}}
    with pytest.raises(UserError, match="names no region"):
        dataset_of(TABLE, projections=given)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["A,2015,NO,totl,2016,,1"], "Did you mean 'total'"),
        (["A,2015,NO,total,2016,5,1"], "both a value and a growth"),
        (["A,2015,NO,total,2016,5,", "A,2015,NO,total,2017,,1"], "both values and growth"),
        (["A,2015,NO,total,2016,,1", "A,2015,Norway,total,2016,,2"], "two different numbers for 2016"),
        (["A,2015,NO,total,2016,,-100"], "growth of -100 %"),
        (["A,2015,NO,total,2030,5,", "A,2015,NO,total,2030,5,"], "2030 alone"),
        (["A,2015,NO,total,20300,,1"], "year '20300'"),
        (["A,15,NO,total,2030,,1"], "origin '15'"),
        (["A,2015.5,NO,total,2030,,1"], "origin '2015.5'"),
        (["A,2105,NO,total,2030,,1"], "ends before its origin"),
        (["A,2015,NO,total,,,1"], "no year"),
        ([",2015,NO,total,2016,,1"], "names no source"),
        (["A,2015,Norwy,total,2016,,1"], "Did you mean 'Norway'"),
        (["A,2015,NO,total,2016,,much"], "not a number"),
        (["A,2015,NO,total,2016,,inf"], "infinite"),
        ([f"A,2015,NO,gdp,{year},,0.02" for year in (2016, 2017, 2018)], "write 2, not 0.02"),
    ],
)
def test_unsound_projections_are_refused(rows, cause):
    with pytest.raises(UserError, match=cause):
        dataset_of(TABLE, projections=frame_of(*rows))


def test_slow_growth_of_a_slow_column_is_taken_and_too_many_points_are_not(monkeypatch):
    slow = TABLE.assign(gdp=1.002 ** (TABLE["year"] - 2000))
    given = frame_of(*(f"A,2015,NO,gdp,{year},,0.02" for year in (2016, 2017, 2018)))
    assert dataset_of(slow, projections=given).projections.levels[0, 1] == pytest.approx(100.02)
    monkeypatch.setitem(limits.LIMITS, "points", 2)
    with pytest.raises(UserError, match="limit of 2 points"):
        dataset_of(slow, projections=given)


def test_what_the_model_cannot_use_is_named():
    roles = {"sums": [*ROLES["sums"], {"total": "net", "of": ["total", "sea"]}], "subtasks": ["net"]}
    given = frame_of(*(f"A,2015,NO,{column},2016,,1" for column in ("net", "rain", "sea", "coal")))
    with pytest.warns(Caution) as caught:
        data = dataset_of(TABLE.assign(sea=-1.0, rain=2.0), projections=given, **roles)
    assert data.projections.column.tolist() == ["coal", "sea"]
    assert [str(each.message).split()[3] for each in caught] == ["net", "rain"]


def test_a_later_edition_leaves_the_fingerprint_of_an_earlier_view_alone():
    early = "A,2010,NO,gdp,2011,,1"
    one = dataset_of(TABLE, projections=frame_of(early))
    two = dataset_of(
        TABLE,
        projections=frame_of(early, "Longer name,2014,NO,coal_use,2015,1,", "Longer name,2014,NO,coal_use,2050,2,"),
    )
    assert one.fingerprint != two.fingerprint
    assert one.as_of(2012).fingerprint == two.as_of(2012).fingerprint
    assert one.as_of(2009).fingerprint == dataset_of(TABLE).as_of(2009).fingerprint


def test_a_model_keeps_its_editions_and_takes_new_ones(tmp_path):
    stays = "=B,2014,NO,gdp,2015,,1"
    first = frame_of(stays, "A,2015,NO,gdp,2016,,1", "A,2015,NO,coal,2016,,1")
    model = co2cast.Model("last").fit(dataset_of(TABLE, projections=first))
    model.save(tmp_path)
    loaded = co2cast.load(tmp_path)
    assert paths(loaded.data) == paths(model.data)
    later = ["A,2015,Turkey,total,2015,10,", "A,2015,Turkey,total,2025,5,"]
    updated = loaded.with_projections(frame_of(*later).assign(source="a", origin=None))
    assert updated.data.fingerprint == dataset_of(TABLE, projections=frame_of(stays, *later)).fingerprint
    assert paths(loaded.data) == paths(model.data)
