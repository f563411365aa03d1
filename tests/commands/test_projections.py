"""Outside projections in a workspace: importing, versioning, fetching, and stored models."""

import hashlib
import re
from pathlib import Path

import pandas as pd
import publishers
import pytest
from publishers import csv
from tables import panel
from workspaces import files

from co2cast import configure
from co2cast.workflows.steps.job import Job
from co2cast.workflows.steps.previous_runs import open_chosen
from co2cast.workflows.steps.staleness import model_today

HEADER = "source,origin,country,column,year,value,growth\n"


def written(*rows):
    Path("paths.csv").write_text(HEADER + "\n".join(rows))
    return "paths.csv"


def points(name="toy"):
    stored = pd.read_csv(f"data/{name}.projections.csv")
    numbers = stored["value"].fillna(stored["growth"])
    return dict(zip(stored.iloc[:, :5].itertuples(index=False, name=None), numbers, strict=True))


def test_editions_are_added_replaced_kept_removed_and_restored(workspace, co2cast):
    table = Path("data/toy.csv").read_bytes()
    Path("saved.csv").write_text(
        "Our outlook\nSOURCE;Origin;Land;Column;Year;Growth (%);Note\n"
        "=Bank;2013;NO;gdp;2014;1,5;x\n=Bank;;NO;gdp;2016;2,5;\n=Bank;;CL;gdp;2016;3;\n=Bank;;Peru;gdp;2016;3;\n"
    )
    printed = co2cast("data add toy saved.csv").out
    assert "1 region that the table lacks" in printed and Path("data/toy.csv").read_bytes() == table
    without = re.search(r"data restore toy \S+", printed)[0]
    printed = co2cast(f"data add toy {written('=bank,2015,Norway,coal,2016,,-4')}").out
    expected = {("'=Bank", 2013, "Norway", "gdp", 2014): 1.5, ("'=Bank", 2015, "Norway", "coal", 2016): -4}
    assert points() == expected and "gdp of Chile" in printed

    panel(["Norway"]).to_csv("norway.csv", index=False)
    co2cast("data add toy norway.csv replace=true")
    assert points() == expected
    assert re.search(r"=Bank\W+2013", co2cast("validate data=toy").out)
    back = re.search(r"data restore toy \S+", co2cast("data empty toy projection==bank origin=2015").out)[0]
    assert list(points().values()) == [1.5]
    co2cast(without)
    assert not Path("data/toy.projections.csv").exists() and Path("data/toy.csv").read_bytes() == table
    co2cast(back)
    assert points() == expected


def test_any_file_is_read_as_a_projection_and_mistakes_change_nothing(workspace, co2cast):
    sheet = pd.DataFrame({"Sector": ["Coal", "Liquids"], 2015: [50, 30], 2020: [40, 28], 2025: [20, 25]})
    Path("plan.xlsx").write_bytes(publishers.workbook(about=pd.DataFrame({"Text": ["Ours"]}), paths=sheet))
    line = "data add toy plan.xlsx projection=Ministry"
    before = files(workspace)
    for wrong, cause in (
        (f"{line} rename=Liquids:oil", "names no region"),
        (f"{line} regions=Norway", "'Liquids'"),
        (f"{line} regions=Norway origin=15", "origin=2023"),
        (f"{line} regions=Norway replace=true", "data empty toy projection="),
        ("data add toy toy.csv origin=2010", "projection=SOURCE"),
        (f"data add toy {written('A,2015,NO,gdp,2016,,1')} projection=B", "its own sources"),
        ("data empty toy projection=A", "none yet"),
    ):
        assert cause in co2cast(wrong, 2).err and files(workspace) == before
    co2cast(f"{line} regions=NO rename=Liquids:oil origin=2014")
    Path("rates.csv").write_text("country,2016,2017\nChile,2,3\nNorway,1,-1\n")
    co2cast("data add toy rates.csv projection=Bank growth=true rename=rates:gdp")
    found = Job("train", configure("data=toy")).dataset.projections
    assert found.editions == [("Bank", 2015), ("Ministry", 2014)]
    assert found.column.tolist() == ["gdp", "gdp", "coal", "oil"]
    assert found.levels[0, :3].tolist() == pytest.approx([100, 102, 105.06]) and found.levels[2, 6] == 36


def test_projections_come_beside_a_new_table_and_follow_its_regions_name(workspace, co2cast):
    panel(["Chile"]).drop(columns="region").to_csv("own.csv", index=False)
    co2cast(f"data add mine own.csv {written('A,,,rain,2016,,1')} target=total", 2)
    assert not Path("data/mine.csv").exists()
    assert "of gdp are not used" in co2cast(f"data add mine own.csv {written('A,,,gdp,2016,,1')} target=total").out
    co2cast("data add mine own.csv regions=Chile drivers=gdp")
    assert points("mine") == {("A", 2015, "Chile", "gdp", 2016): 1}


def test_a_stored_model_takes_todays_editions_and_is_not_stale(workspace, co2cast, client):
    co2cast(f"data add toy {written('A,2014,NO,gdp,2016,,1', 'B,2015,NO,gdp,2016,,1')}")
    co2cast("train data=toy model=last until=2016")
    hashes = [hashlib.md5(Path(f"data/toy{end}.csv").read_bytes()).hexdigest() for end in ("", ".projections")]
    assert client.search_model_versions()[0].tags["data.md5"] == "+".join(hashes)
    co2cast(f"data add toy {written('A,2015,NO,gdp,2016,,3')}")
    co2cast("data empty toy projection=B")
    co2cast("promote data=toy")
    job = Job("serve", configure("data=toy"))
    with open_chosen(job, fall_back=False) as previous:
        assert previous.model([]).data.projections.editions == [("A", 2014), ("B", 2015)]
        today = model_today(job, previous, later_drivers=False).data.projections
    assert today.editions == [("A", 2014), ("A", 2015)] and today.levels[1, 1] == 103
    assert [line.rpartition(": ")[2] for line in job.cautions] == ["A (origin 2015).", "B (origin 2015)."]


def test_one_fetch_brings_all_that_a_nowcast_needs(workspace, co2cast, site):
    co2, energy = publishers.owid_tables()
    emissions = ["co2", "coal_co2", "oil_co2", "cement_co2"]
    of_countries = co2[co2["iso_code"].notna()].groupby("year")[emissions].sum()
    co2 = co2.astype(dict.fromkeys(emissions, float))
    co2.loc[co2["country"] == "World", emissions] = 1.04 * of_countries.to_numpy()
    site.replies["owid_co2.csv"] = csv(co2.assign(gdp=co2["gdp"].where(co2["year"] < 2003)))
    site.replies["owid_energy.csv"] = csv(energy[energy["year"] < 2005])
    co2cast(f"data fetch source=owid mirror={site.url}")
    dataset = Job("train", configure("data=owid")).dataset
    assert (dataset.roles.population, dataset.roles.gdp) == ("population", "gdp")
    assert dataset.projections.editions == [("IMF", 2004), ("UN", 2004)]
    found = points("owid")
    assert found["IMF", 2004, "World", "gdp", 2005] == 3.2 and found["IMF", 2004, "Germany", "gdp", 2003] == 1.5
    assert found["UN", 2004, "Namibia", "population", 2005] == pytest.approx(1.01e7)
    months = publishers.ember().query("Area == 'Germany' and `Electricity source` == 'Total generation'")
    power = dataset.months[dataset.regions.index("Germany"), -1, :8, 0]
    assert power.tolist() == pytest.approx(months["Emissions (MtCO2e)"].tail(8).tolist())

    co2cast("train data=owid model=elasticity until=2006")
    co2cast("nowcast data=owid out=now")
    totals = pd.read_csv("now/nowcast.csv").query("target == 'co2' and year == 2005").set_index("region")
    last = co2.query("year == 2004").set_index("country")["co2"]
    for country in ("Germany", "Namibia", "World"):
        assert totals.loc[country, "predicted"] == pytest.approx(last[country], rel=0.3)
    assert totals["predicted"]["World"] == pytest.approx(
        1.04 * totals["predicted"][["Germany", "Namibia"]].sum(), rel=0.02
    )


def test_extra_files_may_fail_and_editions_do_not_pile_up(workspace, co2cast, site):
    ember, imf = "release_generation_monthly_global.csv", "datamapper/api/v1/NGDP_RPCH"
    site.replies |= {ember: (503, b""), imf: publishers.imf_growth()[:99]}
    printed = co2cast(f"data fetch mirror={site.url}").out
    assert printed.count("Missing: ") == 2 and "ember_url=" in printed and "imf_url=" in printed
    assert {key[:2] for key in points("owid")} == {("UN", 2004)}

    site.replies = dict(site.usual)
    co2cast("data fetch owid")
    co2cast("data empty owid series=power regions=Germany periods=2005-01")
    table = Path("data/owid.csv").read_bytes()
    site.replies |= {ember: (404, b""), imf: publishers.imf_growth(germany=0.7)}
    co2cast("data fetch owid")
    assert Path("data/owid.csv").read_bytes() == table
    site.replies[ember] = csv(publishers.ember().query("Area == 'Germany'"))
    assert "replace=power" in co2cast("data fetch owid").out and Path("data/owid.csv").read_bytes() == table

    co2, _ = publishers.owid_tables()
    longer = pd.concat([co2, co2.query("year == 2004").assign(year=2005)])
    site.replies = site.usual | {"owid_co2.csv": csv(longer), imf: publishers.imf_growth(germany=-2)}
    co2cast("data fetch owid")
    found = points("owid")
    assert {key[:2] for key in found} == {("UN", 2004), ("IMF", 2004), ("IMF", 2005)}
    assert [found["IMF", origin, "Germany", "gdp", 2006] for origin in (2004, 2005)] == [0.7, -2]
    germany = pd.read_csv("data/owid.csv").query("region == 'Germany' and year == 2005")
    assert germany[["power M01", "power M02"]].isna().to_numpy().tolist() == [[True, False]]


def test_compare_says_that_learned_models_share_their_base_path(workspace, co2cast):
    co2cast("compare data=toy 'models=[elasticity,ridge]' eval=forecast 'eval.horizons=[1]' out=compared")
    errors = pd.read_csv("compared/leaderboard.csv").query("target == 'total'").set_index("model")["mape"]
    assert errors["elasticity"] == errors["ridge"] != errors["last"]
    assert "elasticity and ridge forecast from the same base path" in Path("compared/cautions.txt").read_text()
