"""A bad month decides no nowcast, and a real shock still counts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlflow.exceptions import MlflowException
from tables import monthly, monthly_data

import co2cast
from co2cast import Caution, Model, UserError
from co2cast.data.unusual import Allowance, judge
from co2cast.tracking.packaging import _load_pyfunc

TABLE, MONTHS = monthly(last=(2024, 6))
FUELS = ["coal", "gas"]
OWN = MONTHS.query("region == 'r0'")
THIS_YEAR = OWN.query("year == 2024")


def fitted(months=MONTHS, **roles):
    return Model("elasticity").fit(monthly_data(TABLE, months, **roles))


@pytest.fixture(scope="module")
def model():
    return fitted()


def estimate(model, months=None, region="r0"):
    return model.nowcast(months, regions=region).latest["predicted"]


def times(rows, **factors):
    return rows.assign(**{name: rows[name] * factor for name, factor in factors.items()})


def test_the_rule_by_hand():
    allowance = Allowance(reference_years=1, scatter_years=5, real_fall=0.36, real_rise=0.69, fewest_changes=5)

    def is_unusual(history, value):
        return judge(np.array([*history, value], float).reshape(1, -1, 1, 1), allowance).unusual.ravel()[-1]

    # With no scatter, the square root may fall by 0.2 and rise by 0.3.
    steady = [100] * 6
    assert [is_unusual(steady, value) for value in (63, 65, 168, 170)] == [True, False, False, True]
    # These roots change by +5, -5, 0, +5 and -5 %, so the scatter is 0.05, and the fall allowed is hypot(0.2, 0.15).
    swinging = np.cumprod([10, 1.05, 0.95, 1, 1.05, 0.95]) ** 2
    assert [is_unusual(swinging, share * swinging[-1]) for share in (0.74**2, 0.76**2)] == [True, False]


SINGLE_FAULTS = {
    "negative": ("year == 2024 and month == 2", {"gas": -1}),
    "a code for missing": ("year == 2024 and month == 6", {"gas": -999}),
    "ten times, in the year before": ("year == 2023 and month == 10", {"coal": 10}),
    "zeros last winter": ("year == 2023 and month >= 11", {"coal": 0, "gas": 0}),
    "a month only partly reported": ("year == 2024 and month == 6", {"coal": 0.1, "gas": 0.1}),
}


@pytest.mark.parametrize(("cells", "factors"), SINGLE_FAULTS.values(), ids=SINGLE_FAULTS)
def test_a_bad_cell_is_left_out_and_named(cells, factors, model):
    with pytest.warns(Caution) as cautions:
        found = estimate(model, times(OWN.query(cells), **factors))
    without = MONTHS.copy()
    without.loc[OWN.query(cells).index, list(factors)] = np.nan
    assert found == pytest.approx(estimate(model.holding(model.fitted.with_data(monthly_data(TABLE, without)))))
    assert found == pytest.approx(estimate(model), rel=0.025)
    assert all(any(f"{fuel} of r0" in str(each.message) for each in cautions) for fuel in factors)


SPOILT_YEARS = {
    "negative": times(THIS_YEAR, gas=-1),
    "times 2.9": times(THIS_YEAR, coal=2.9),
    "the year so far": THIS_YEAR.assign(**THIS_YEAR[FUELS].cumsum()),
    "a fuel that ends": times(THIS_YEAR, coal=0),
}


@pytest.mark.parametrize("months", SPOILT_YEARS.values(), ids=SPOILT_YEARS)
def test_a_year_of_bad_months_is_refused(months, model):
    with pytest.raises(UserError, match=r"(coal|gas).* r0"):
        estimate(model, months)


def test_the_served_model_leaves_out_a_bad_month_and_refuses_a_bad_year(model, tmp_path):
    model.save(tmp_path)
    served = _load_pyfunc(str(tmp_path))
    with pytest.warns(Caution, match="gas of r0"):
        answer = served.predict(THIS_YEAR.tail(1).assign(month=7, gas=-999.0))
    assert answer["total"].item() == pytest.approx(estimate(model), rel=0.025)
    with pytest.raises(MlflowException, match="gas of r0"):
        served.predict(SPOILT_YEARS["negative"])


def test_zeros_for_the_months_to_come_are_no_months(model):
    to_come = pd.DataFrame({"region": "r0", "year": 2024, "month": range(7, 13), "coal": 0.0, "gas": 0.0})
    assert estimate(model, to_come) == estimate(model)


def test_a_real_shock_counts(model):
    lockdown = times(THIS_YEAR, coal=np.array([1, 1, 0.8, 0.52, 0.65, 0.85]))
    assert model.with_months(lockdown).fitted.months_left_out == []
    assert estimate(model) - estimate(model, lockdown) > (THIS_YEAR["coal"] - lockdown["coal"]).sum()


def test_a_confirmed_coal_exit_takes_all_of_coal_off_the_total_and_covers_no_later_typo(model):
    confirmed = fitted(breaks=[{"region": "r0", "column": "coal", "year": 2024}]).with_months(times(THIS_YEAR, coal=0))
    power = model.nowcast(regions="r0").frame.set_index("target").loc["power", "predicted"]
    assert estimate(model) - estimate(confirmed) == pytest.approx(power, rel=0.1)
    july = THIS_YEAR.tail(1).assign(month=7)
    assert confirmed.with_months(times(july, coal=0)).fitted.months_left_out == []
    assert [each.months for each in confirmed.with_months(times(july, coal=10)).fitted.months_left_out] == [(7,)]


def test_a_spoilt_year_stops_a_group_only_if_it_matters_to_the_group():
    table = TABLE.copy()
    table.loc[table["region"] == "r0", ["total", "power", "heating", "farms"]] /= 1000
    months = MONTHS.copy()
    months.loc[OWN.index, FUELS] /= 1000
    months.loc[THIS_YEAR.index, "coal"] *= 5
    model = Model("elasticity").fit(monthly_data(table, months, groups=[{"name": "Union", "regions": ["r0", "r1"]}]))
    assert estimate(model, region="Union") == pytest.approx(estimate(model, region="r1"), rel=0.005)
    with pytest.raises(UserError, match="coal of r0"):
        estimate(model)


@given(st.integers(0, 17), st.sampled_from(FUELS), st.sampled_from([-1, 10, 0.2, 0]))
def test_one_bad_cell_moves_a_nowcast_little(model, place, fuel, factor):
    cell = OWN.query("year >= 2023").iloc[[place]]
    assert estimate(model, times(cell, **{fuel: factor})) == pytest.approx(estimate(model), rel=0.025)


def test_the_european_union_is_nowcast_from_its_physical_months(shared):
    table, months = (pd.read_csv(shared / "data" / name) for name in ("inventories.csv", "monthly_physical.csv"))
    members = sorted(set(months["country"]) & set(table["country"]))
    roles = {"target": "ghg_mt", "groups": [{"name": "Union", "regions": members}], "region": "Union"}
    data = co2cast.Dataset.from_frame(table.query("year <= 2023"), months=months, **roles)
    found = Model("elasticity").fit(data).nowcast().frame.query("region == 'Union' and year == 2024")
    actual = table.query("country in @members and year == 2024")["ghg_mt"].sum()
    assert found["predicted"].item() == pytest.approx(actual, rel=0.02)
