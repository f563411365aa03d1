"""`data fetch`, against a loopback server. No test may leave out both mirror= and a record that has one."""

import re
import shutil
from pathlib import Path

import pandas as pd
import publishers
import pytest
import yaml
from publishers import csv
from tables import panel
from workspaces import files

from co2cast import configure
from co2cast.data.dataset import Dataset
from co2cast.data.roles import Roles
from co2cast.outlook import policy
from co2cast.project.recipes import Recipe
from co2cast.project.sources import WITHHELD, recordable, refresh_advice
from co2cast.project.workspace import Workspace

pytestmark = pytest.mark.usefixtures("site")


def stored(name):
    return pd.read_csv(f"data/{name}.csv").set_index(["region", "year"])


def advice(name):
    return refresh_advice(Workspace.find(), configure(f"data={name}").data)


def test_owid_is_ready_to_forecast_and_is_fetched_again_with_the_users_roles(workspace, co2cast, site):
    shutil.rmtree("conf/source")  # as in a workspace of 0.2
    assert "`co2cast data fetch`" in advice("starter")
    printed = co2cast(f"data fetch mirror={site.url}").out
    assert site.asked[:2] == ["/emissions/owid_co2/owid_co2.csv", "/energy/owid_energy/owid_energy.csv"]
    assert "Left out the group 'Nordics', as the table lacks Denmark" in printed
    roles, (co2, energy) = configure("data=owid").data, publishers.owid_tables()
    assert roles.aggregates == ("World", "Europe (excl. EU-27)") and roles.label("coal_energy_twh") == "Coal use"
    assert {target.region for target in roles.policy} == {"Germany"}
    assert stored("owid")["gdp"].dropna().tolist() == pytest.approx(co2["gdp"].tolist())
    config = Path("conf/data/owid.yaml")
    config.write_text(edited := config.read_text().replace('region: "all"', "region: Germany  # mine"))
    site.replies["owid_energy.csv"] = csv(energy.assign(gas_energy_twh=energy["gas_energy_twh"] + 1))
    assert advice("owid") == "For newer data, run `co2cast data fetch owid`."
    assert "Most changed: gas_energy_twh" in co2cast("data fetch owid").out
    assert config.read_text() == edited


@pytest.mark.parametrize("fuel", ["Fuel Production", "Fuel Exploitation"])
def test_edgar_adds_up_its_gases_and_joins_the_world_banks_countries(workspace, co2cast, site, fuel):
    sheet = publishers.edgar_sheet(fuel)
    Path("mine.xlsx").write_bytes(publishers.workbook(GHG_by_sector_and_country=sheet))
    co2cast(f"data fetch source=edgar mirror={site.url} booklet_url=mine.xlsx")
    table, expected = stored("edgar"), sheet.query("Country == 'Germany' and Sector == @fuel")[2000]
    assert len(expected) == 2 and table.loc[("Germany", 2000), "fuel_production"] == pytest.approx(expected.sum())
    joined = table["population"].notna().groupby("region").all()
    assert set(joined.index[joined]) == {"France and Monaco", "Germany", "Serbia and Montenegro"}
    serbia = publishers.noise(6, len(publishers.YEARS))[-1]
    assert table.loc["Serbia and Montenegro", "gdp"].tolist() == pytest.approx(serbia.tolist())
    assert "`co2cast data fetch edgar source=edgar`" in advice("edgar")


def test_the_real_edgar_workbook_sums_to_its_own_totals(workspace, co2cast, site, shared):
    booklet = shared / "exports/edgar_booklet.xlsx"
    co2cast(f"data fetch edgar mirror={site.url} booklet_url={booklet}")
    roles = configure("data=edgar").data
    totals = pd.read_excel(booklet, "GHG_totals_by_country", engine="calamine").dropna(subset="Country")
    ours = stored("edgar")[list(roles.parts)].sum(axis=1).xs(2023, level="year")
    assert ours[totals["Country"]].tolist() == pytest.approx(totals[2023].tolist())
    assert (len(roles.groups), len(roles.policy)) == (2, 5)


def test_eurostat_brings_months_and_says_which_are_new(workspace, co2cast, site):
    printed = co2cast(f"data fetch source=eurostat mirror={site.url}").out
    assert "'oil_shale' to 2006-05, 'peat' to 2006-05, 'oil' to 2006-05, 'gas' to 2006-07" in printed
    editions = pd.read_csv("data/eurostat.projections.csv").groupby(["source", "origin", "column"])["region"].agg(set)
    both = {"Germany", "Sweden"}
    assert editions.to_dict() == {("IMF", 2005, "gdp"): both, ("UN", 2005, "population"): both}
    assert "CRF4" in site.asked[0] and "S2000+P1100" in site.asked[3]
    table = stored("eurostat")
    assert set(table["oil_shale M01"].dropna().index.unique("region")) == {"Greece"}
    assert table["population"].xs(1990, level="year").isna().pipe(lambda lacks: set(lacks.index[lacks])) == {"Germany"}
    assert "co2cast nowcast data=eurostat" in printed and "M01" not in printed
    inventory = publishers.eurostat_inventory().query("geo == 'EL' and src_crf == 'CRF1A3'")
    assert stored("eurostat").loc["Greece", "transport"].dropna().tolist() == pytest.approx(
        list(inventory["OBS_VALUE"])
    )
    assert [group.name for group in configure("data=eurostat").data.groups] == ["Nordics"]
    site.replies["nrg_cb_oilm"] = csv(publishers.eurostat_fuel("GID_OBS", ["O4600"], "THS_T", "2006-06"))
    site.replies["env_air_gge"] = csv(publishers.eurostat_inventory().query("geo != 'IS'"))
    printed = co2cast("data fetch eurostat").out
    assert "New in oil: 2006-06, for Denmark" in printed and "New in gas" not in printed
    assert "Left out the group 'Nordics', as the table lacks Iceland" in printed


def test_a_failed_or_changed_download_loses_nothing_and_says_what_to_do(workspace, co2cast, site):
    co2cast(f"data fetch source=eurostat mirror={site.url}")
    before, inventory = files(workspace), publishers.eurostat_inventory()
    in_kilotonnes = inventory.assign(OBS_VALUE=1000 * inventory["OBS_VALUE"])
    for reply, cause in (
        ((400, publishers.FAULT), "HTTP 400"),
        (publishers.QUEUED, "HTML or XML"),
        (csv(inventory.replace("CRF5", "CRT5")), "Unknown series 'CRF5'"),
        (csv(in_kilotonnes.assign(unit="THS_T")), "MIO_T"),
        (csv(in_kilotonnes), "'ghg' of Germany should lie between"),
        (csv(in_kilotonnes.where(inventory["geo"] == "SE", inventory)), "for Sweden in 1990 to 2005"),
        (csv(in_kilotonnes.where(inventory.eval("TIME_PERIOD < 1998 and geo != 'DE'"), inventory)), "1990 to 1997"),
        (csv(inventory.query("TIME_PERIOD > 1999")), "6 of its 16 years"),
        (csv(inventory.query("geo in ['DE', 'SE']")), "2 of its 8 regions"),
    ):
        site.replies["env_air_gge"] = reply
        said = co2cast("data fetch eurostat", 2).err
        assert cause in said and files(workspace) == before
        assert re.search(r"inventory: https://ec.europa.eu/\S+/env_air_gge/\S+\?format=SDMX-CSV\n", said)
    Path("saved.csv").write_bytes(csv(inventory.query("geo in ['DE', 'SE']")))
    by_hand = re.search(r"co2cast (data fetch eurostat source=eurostat inventory_url=)FILE", said)[1]
    assert "Removed regions" in co2cast(f"{by_hand}saved.csv mirror={site.url} force=true").out


def test_mistakes_are_refused_before_any_download(workspace, co2cast, site):
    for line, cause in (
        ("source=edgr", "Did you mean 'edgar'"),
        ("enrgy_url=x", "Did you mean 'energy_url'"),
        ("starter", "NEW_NAME source=owid"),
        ("force=maybe", "force=true"),
    ):
        assert cause in co2cast(f"data fetch {line} mirror={site.url}", 2).err
    assert "mirror=http" in co2cast("data fetch mirror=somewhere", 2).err and not site.asked


def test_a_users_own_recipe(workspace, co2cast, site):
    site.replies["ours.csv"] = csv(panel().rename(columns={"total": "CO2 ${x}"}))
    file = {"url": f"{site.url}/ours.csv", "options": {"regions": ["NO"], "rename": {"gdp": "income"}}}
    recipe = {"files": {"all": file}, "roles": {"target": "CO2 ${x}", "drivers": ["income"]}}
    Path("conf/source/office.yaml").write_text(yaml.safe_dump(recipe))
    co2cast("data fetch office")
    assert configure("data=office").data.target == "CO2 ${x}" and stored("office").index.unique("region") == ["Norway"]
    file["options"]["shet"] = "A"
    Path("conf/source/office.yaml").write_text(yaml.safe_dump(recipe))
    assert "conf/source/office.yaml, at files.all.options: Unknown option 'shet'" in co2cast("data fetch office", 2).err


def test_what_was_added_is_fetched_again_from_any_folder_and_no_secret_is_kept(workspace, co2cast, site, monkeypatch):
    longer = panel(years=range(2000, 2018)).drop(columns="gdp")
    longer.query("year < 2016").to_csv("own.csv", index=False)
    site.replies["gdp.csv"] = csv(panel()[["region", "year", "gdp"]])
    address = f"{site.url}/hunter2/gdp.csv"
    co2cast(f"data add mine own.csv {address} regions=Chile years=2003-2020 target=total drivers=gdp")
    assert not any(b"hunter" in content for content in files(workspace).values())
    assert advice("mine") == "For newer data, update own.csv and run `co2cast data fetch mine`."
    longer.to_csv("own.csv", index=False)
    monkeypatch.chdir("conf")
    assert "Give it again: file2_url=" in co2cast("data fetch mine", 2).err
    assert "Added years: 2016, 2017" in co2cast(f"data fetch mine file2_url={address}").out
    assert not any(b"hunter" in content for content in files(workspace).values())
    assert len(pd.read_csv(workspace / "data/mine.csv")) == 15
    co2cast(f"data fetch mine file2_url={address} remember=true")
    assert "No value changed" in co2cast("data fetch mine").out


@pytest.mark.parametrize("ending", ["a.example", "a.example/S/t.csv", "127.0.0.1:80/S", "S@localhost", "localhost?S"])
def test_only_local_places_are_recorded_unasked(ending):
    assert recordable(f"https://{ending}", is_public=False) == WITHHELD
    assert recordable("downloads/t.csv", is_public=False) == "downloads/t.csv"


def test_a_first_fetch_in_tonnes_is_refused_and_a_mirrors_token_is_not_kept(workspace, co2cast, site):
    before, (co2, _) = files(workspace), publishers.owid_tables()
    site.replies["owid_co2.csv"] = csv(co2.assign(**1e6 * co2.filter(like="co2")))
    assert "between 10 and 10,000 Mt CO2" in co2cast(f"data fetch mirror={site.url}", 2).err
    assert files(workspace) == before
    site.replies["owid_co2.csv"] = csv(co2)
    co2cast(f"data fetch mirror={site.url}/hunter2")
    assert not any(b"hunter" in content for content in files(workspace).values())
    assert "Give it again: mirror=" in co2cast("data fetch owid", 2).err


@pytest.mark.parametrize(("source", "series"), [("owid", "co2"), ("edgar", "ghg"), ("eurostat", "ghg")])
def test_every_recipe_knows_its_unit_and_the_eus_targets(source, series):
    recipe = Recipe.named(None, source)
    germany = pd.DataFrame({"region": ["DE"], "year": 2000, series: 950.0})
    recipe.require_plausible(germany)
    for factor in (1e-3, 1e3, 1e6):
        with pytest.raises(ValueError, match="another unit"):
            recipe.require_plausible(germany.assign(**{series: factor * 950}))
    targets = [each for each in recipe.meanings.policy if each.region == "European Union"]
    assert [(each.year, each.cut, each.base_year) for each in targets] == [(2030, 55, 1990), (2040, 90, 1990)]


def test_eurostat_judges_the_eus_targets_net_of_land_use_and_has_a_factor_for_each_fuel(site):
    recipe = Recipe.named(None, "eurostat")
    needed = {key: file.url for key, file in recipe.files.items() if not file.optional}
    addresses = {key: url.replace("https://ec.europa.eu", site.url) for key, url in needed.items()}
    union = {"groups": [{"name": "European Union", "regions": ["Germany", "Sweden"]}]}
    roles = Roles.model_validate(recipe.meanings.model_dump() | union)
    dataset = Dataset.from_table(recipe.read(addresses, "all")[0], roles)
    assert {each.series for each, place in policy.applicable(dataset) if place == "European Union"} == {"net"}
    terms = publishers.eurostat_inventory().query("geo in ['DE', 'SE'] and src_crf in ['TOTX4_MEMO', 'CRF4']")
    expected = terms.groupby("TIME_PERIOD")["OBS_VALUE"].sum()
    assert policy.known_values(dataset, "European Union", "net").tolist() == pytest.approx(expected.tolist())
    tonnes = {entry.indicator: 1000 * entry.factor for entry in roles.emission_factors}  # for each tonne, or each GJ
    fuels = {"hard_coal": 2.4, "brown_coal": 11.9 * 0.101, "oil_shale": 8.9 * 0.107, "peat": 9.76 * 0.106}
    assert tonnes == pytest.approx(fuels | {"oil": 3.1, "gas": 0.0505}, rel=0.005)


def test_a_correction_outlasts_a_fetch_but_not_one_that_replaces(workspace, co2cast, site):
    co2cast(f"data fetch mirror={site.url}")
    published = stored("owid")
    Path("fix.csv").write_text("country,year,gdp\nGermany,2003,99.5\n")
    co2cast("data add owid fix.csv")
    Path("conf/data/owid.yaml").unlink()  # to get the recipe's roles again
    co2cast("data fetch owid")
    assert stored("owid").loc[("Germany", 2003), "gdp"] == 99.5 and configure("data=owid").data.target == "co2"
    co2cast("data fetch owid replace=true")
    pd.testing.assert_frame_equal(stored("owid"), published)
    assert "would be mixed" in co2cast(f"data fetch owid source=edgar mirror={site.url}", 2).err


def test_a_model_of_the_retired_energy_series_is_never_given_the_new_one(workspace, co2cast, site):
    config = Path(shutil.copy(Path(__file__).parents[1] / "stored/format1/owid.yaml", "conf/data"))  # as 0.1 wrote it
    legacy = publishers.legacy_energy()
    Path("legacy.csv").write_bytes(csv(legacy[legacy["year"] < publishers.YEARS[-1]]))
    assert advice("owid") == "For newer data, run `co2cast data fetch owid`."
    co2cast(f"data fetch mirror={site.url} energy_url=legacy.csv")
    assert stored("owid").filter(like="consumption").columns.tolist() == list(configure("data=owid").data.drivers[2:])
    co2cast("train data=owid data.region=Germany model=elasticity 'baselines=[last]' until=2006 out=before")
    printed = co2cast(f"data fetch source=owid mirror={site.url}").out
    assert "replaced primary_energy_consumption with total_energy_supply_twh" in printed
    assert "primary_energy_consumption" not in stored("owid")
    assert configure("data=owid").data.kaya.energy == ("total_energy_supply_twh",)
    assert b"primary_energy_consumption" not in config.read_bytes()
    assert b"primary_energy_consumption" in Path(re.search(r"kept as (\S+)\.", printed)[1]).read_bytes()
    assert "Today's no longer fits it" in co2cast("forecast data=owid data.region=Germany until=2006 out=after").err
    assert Path("after/forecast.csv").read_text() == Path("before/forecast.csv").read_text()


def test_a_copy_of_the_retired_energy_table_keeps_its_own_names(workspace, co2cast, site):
    site.replies["legacy.csv"] = csv(publishers.legacy_energy())
    printed = co2cast(f"data fetch co2_url={site.url}/owid_co2.csv energy_url={site.url}/legacy.csv").out
    assert "layout that the publisher has retired" in printed
    assert configure("data=owid").data.balances[0].supplies == (
        "coal_consumption",
        "oil_consumption",
        "gas_consumption",
    )


def test_a_users_recipe_can_retire_a_column(workspace, co2cast):
    recipe = {
        "files": {"all": {"url": "mine.csv", "columns": ["total", "output", "coal_use"]}},
        "formerly": {"output": "gdp", "coal_use": None},
        "roles": {"target": "total", "drivers": ["output", "coal_use"]},
    }
    Path("conf/source/mine.yaml").write_text(yaml.safe_dump(recipe))
    panel().drop(columns="coal_use").to_csv("mine.csv", index=False)
    co2cast("data fetch source=mine")
    assert configure("data=mine").data.drivers == ("gdp",)
    panel().rename(columns={"gdp": "output"}).to_csv("mine.csv", index=False)
    co2cast("data fetch mine")
    assert configure("data=mine").data.drivers == ("output",)
    assert set(stored("mine")) == {"total", "output", "coal_use"}
    panel().drop(columns="gdp").to_csv("mine.csv", index=False)
    assert "Unknown series 'output'" in co2cast("data fetch mine", 2).err


def test_a_table_of_unknown_origin_is_not_replaced_by_the_default_source(workspace, co2cast, site):
    Path("conf/imported/toy.yaml").unlink()
    assert "not on record" in co2cast(f"data fetch toy mirror={site.url}", 2).err and not site.asked
