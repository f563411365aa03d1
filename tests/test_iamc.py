from dataclasses import replace

import numpy as np
import pytest
from tables import dataset_of, panel, ragged, series

from co2cast import Model, UserError
from co2cast.data.roles import Roles
from co2cast.reporting.iamc import iamc_table
from co2cast.reporting.iamc_names import unit_of, variables_of

KEYS = ["Model", "Scenario", "Region", "Variable", "Unit"]


def outlook_of(frame, **roles):
    return Model("drift").fit(dataset_of(frame, **roles)).forecast(2018, scenarios=["trend", "hold"])


def test_it_holds_the_past_and_the_forecast_and_its_parts_add_up_whatever_the_gaps():
    frame = ragged().round(2)
    outlook = outlook_of(
        frame,
        sums=[{"total": "total", "of": ["coal", "oil"]}],
        units=[{"unit": "Mt CO₂", "columns": ["total"]}],
        labels=[{"column": name, "label": "Coal|oil"} for name in ("coal", "oil")],
        groups=[{"name": "Andes", "regions": ["Chile", "Peru"]}],
    )
    table = iamc_table(outlook)
    assert list(table.columns) == [*KEYS, *range(2000, 2019)] and not table.duplicated(KEYS).any()
    assert dict(table[["Variable", "Unit"]].to_numpy()) == {
        "Emissions|CO2": "Mt CO2/yr",
        "Emissions|CO2|Coal/oil": "Mt CO2/yr",
        "Emissions|CO2|Coal/oil (oil)": "Mt CO2/yr",
        "Emissions|CO2|Everything else": "Mt CO2/yr",
        "Memo|Land": "unknown",
        "Uncertainty|Emissions|CO2|5th Percentile": "Mt CO2/yr",
        "Uncertainty|Emissions|CO2|95th Percentile": "Mt CO2/yr",
    }
    values = table.drop(columns=["Model", "Unit"]).set_index(["Variable", "Scenario", "Region"]).sort_index()
    parts = values[values.index.get_level_values("Variable").str.startswith("Emissions|CO2|")]
    np.testing.assert_allclose(parts.groupby(["Scenario", "Region"]).sum(min_count=1), values.loc["Emissions|CO2"])
    last = outlook.frame.query("scenario == 'hold' and region == 'Andes' and target == 'total'").iloc[-1]
    assert values.loc[("Emissions|CO2", "hold", "Andes"), 2018] == last["predicted"]
    assert values.loc[("Uncertainty|Emissions|CO2|95th Percentile", "hold", "Andes"), 2018] == last["upper"]
    past = frame.query("region in ['Chile', 'Peru'] and year == 2010")["total"].sum()
    assert values.loc[("Emissions|CO2", "trend", "Andes"), 2010] == pytest.approx(past)


BARE = series([5, 4, 3, 2])


@pytest.mark.parametrize(
    ("label", "unit", "variable", "yearly"),
    [
        ("Total", "Mt CO2e", "Kyoto Gases", "Mt CO2-equiv/yr"),
        ("Total", "kt CO2-eq", "Kyoto Gases", "kt CO2-equiv/yr"),
        ("Total", "MtCO₂e per annum", "Kyoto Gases", "Mt CO2-equiv/yr"),
        ("Total", "million tonnes of carbon dioxide equivalent a year", "Kyoto Gases", "Mt CO2-equiv/yr"),
        ("Total", "Gg CO2 eq. yr-1", "Kyoto Gases", "kt CO2-equiv/yr"),
        ("Total", "Mt CO2 p.a.", "CO2", "Mt CO2/yr"),
        ("Total", "t/a", "Total", "t/yr"),
        ("Total", "Mt C / year", "Total", "Mt C/yr"),
        ("Greenhouse gases", "Mt", "Kyoto Gases", "Mt CO2-equiv/yr"),
        ("Total CO2e", "thousand tonnes", "Kyoto Gases", "kt CO2-equiv/yr"),
        ("Fossil CO2", "Mt CO2e", "CO2", "Mt CO2/yr"),
        ("Fossil emissions", "Mt CO2e", "CO2", "Mt CO2/yr"),
        ("Carbon dioxide (MtCO2e)", "Mt CO2e", "CO2", "Mt CO2/yr"),
        ("GHG emissions, CO2 only", "Mt CO2e", "CO2", "Mt CO2/yr"),
        ("Methane", "Mt CO2e", "CH4", "Mt CO2-equiv/yr"),
        ("Non-CO2 gases", "Mt CO2e", "Kyoto Gases|Non-CO2 gases", "Mt CO2-equiv/yr"),
        ("Coal", "Mt CO2", "CO2|Coal", "Mt CO2/yr"),
        ("Oil", "Mt CO2e", "Kyoto Gases|Oil", "Mt CO2-equiv/yr"),
    ],
)
def test_the_total_has_the_formats_name_and_unit(label, unit, variable, yearly):
    described = {"labels": [{"column": "total", "label": label}], "units": [{"unit": unit, "columns": ["total"]}]}
    dataset = replace(BARE, roles=Roles.parse(BARE.roles.model_dump() | described, "The roles"))
    found = variables_of(dataset)["total"]
    assert (found, unit_of(dataset, "total", found)) == (f"Emissions|{variable}", yearly)


def test_a_role_names_the_variables_and_other_parts_follow_their_total():
    total, supply = "Emissions|CO2|Energy", "Emissions|CO2|Energy|Oil"
    named = [{"column": "total", "variable": total}, {"column": "coal", "variable": supply}]
    units = [{"unit": "Mt CO2e", "columns": ["total"]}]
    table = iamc_table(outlook_of(panel(), iamc_variables=named, units=units, region="Chile"))
    in_2010 = table[table["Scenario"] == "trend"].set_index("Variable")[2010]
    actual = panel().query("region == 'Chile' and year == 2010").iloc[0]
    assert in_2010[[total, supply, f"{supply} (oil)"]].tolist() == actual[["total", "coal", "oil"]].tolist()
    assert set(table["Unit"]) == {"Mt CO2/yr"}
    with pytest.raises(UserError, match="twice"):
        dataset_of(panel(), iamc_variables=[each | {"variable": total} for each in named])
