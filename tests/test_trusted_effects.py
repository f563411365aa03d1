"""Population and GDP have their signs, and factors that a table cannot tell apart are neither shown nor used."""

import numpy as np
import pytest
from tables import FACTORS, energy, energy_data

from co2cast import Model
from co2cast.data.roles import Roles
from co2cast.errors import UserError
from co2cast.forecasters.factors import factors_table
from co2cast.forecasters.reach import directly, imposed_signs
from co2cast.forecasters.switches import require_known_factors
from co2cast.outlook.effects import effects
from co2cast.workflows.steps.given_roles import GivenRoles, economy_hints, role_changes


def test_population_and_gdp_raise_and_other_drivers_still_count():
    data = energy_data(influences=[], balances=[], activities=[])
    signs = dict(zip(data.driver_names, imposed_signs(data)[0], strict=True))
    assert {name: sign for name, sign in signs.items() if sign} == {"gdp": 1, "population": 1}
    assert directly(data).all()


def test_likely_columns_are_named_and_given_ones_become_drivers():
    roles = Roles(name="d", path="d.csv", target="co2")
    columns = ["co2", "inhabitants", "gdp_per_capita"]
    [hint] = economy_hints(roles, columns)
    assert "population=inhabitants" in hint
    changes = role_changes(GivenRoles(population="inhabitants"), roles, columns)
    assert changes == {"population": "inhabitants", "drivers": ["inhabitants"]}


def test_one_region_tells_its_factors_apart():
    data = energy_data(energy().query("region == 'r2'"))
    assert factors_table(data).set_index("driver")["factor"].to_dict() == pytest.approx(FACTORS, abs=0.12)


def test_fuels_in_a_fixed_mix_may_be_cut_but_not_switched():
    frame = energy().query("region == 'r2'")
    data = energy_data(frame.assign(gas_twh=frame["coal_twh"] / 2))
    assert factors_table(data).empty
    rows = data.rows(np.array([0]), np.array([data.last_year]))
    require_known_factors(data, rows, rows.drivers / 2)
    switched = rows.drivers * [{"coal_twh": 0.5, "gas_twh": 2}.get(name, 1) for name in data.driver_names]
    with pytest.raises(UserError, match="weights"):
        require_known_factors(data, rows, switched)


def test_an_effect_that_the_table_cannot_pin_down_is_not_shown():
    """Transport follows GDP. Population hardly varies, so its effect could be anything."""
    influences = [{"drivers": [name], "effect": "raises", "parts": ["transport"]} for name in ("gdp", "population")]
    model = Model("elasticity").fit(energy_data(energy(6), influences=influences))
    held = effects(model.fitted, model.data).query("series == 'transport'").set_index("driver")["held"]
    assert 0.1 < held["gdp"] < 0.6 and np.isnan(held["population"])
