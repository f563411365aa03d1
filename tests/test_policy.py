"""Goals are what their authors meant, and rest on sound years."""

from dataclasses import replace

import numpy as np
import pytest
from tables import dataset_of, monthly, monthly_data, panel, series

from co2cast import Model, UserError, load
from co2cast.data.roles import Roles
from co2cast.outlook import policy

PAIR = [{"name": "Pair", "regions": ["Chile", "Norway"]}]
ACT = {"name": "Act", "series": "total", "year": 2030, "region": "Norway"}
HALF = ACT | {"base_year": 2000, "cut": 50}
FRAME = panel()
NORWAY = FRAME[FRAME["region"] == "Norway"].set_index("year")
NOW = NORWAY["total"][2015]


@pytest.fixture(scope="module")
def model():
    return Model("drift").fit(dataset_of(FRAME, groups=PAIR))


def with_targets(model, *targets):
    roles = Roles.parse(model.data.roles.model_dump() | {"policy": targets}, "The roles")
    return model.holding(model.fitted.with_data(replace(model.data, roles=roles)))


def check(frame, target, **roles):
    policy.require_sound_targets(dataset_of(frame, policy=[target], groups=PAIR, **roles))


def altered(year, factor, *columns, region="Norway"):
    frame = FRAME.copy()
    frame.loc[(frame["region"] == region) & (frame["year"] == year), list(columns)] *= factor
    return frame


@pytest.mark.parametrize(
    ("goal", "remedy"),
    [
        ({"base_year": 2000, "cut": -55}, r"write cut: 55\..*write rise: 55 "),
        ({"base_year": 2000, "cut": 0.55}, r"write cut: 55\."),
        ({"base_year": 2000, "cut": -0.55}, r"write cut: 55\."),
        ({"base_year": 2000, "cut": 1}, r"write cut: 100\."),
        ({"base_year": 2000, "cut": 438}, "as value:"),
        ({"base_year": 2000, "rise": -10}, "write cut: 10 "),
        ({"base_year": 2000, "rise": 0.1}, r"write rise: 10\."),
        ({"base_year": 2020, "cut": 55}, "not in the past"),
        ({"base_year": 2010, "cut": 55, "year": 2010}, "both 2010"),
        ({"base_year": 90, "cut": 55}, "four digits"),
        ({"value": 0, "year": 10**30}, "four digits"),
        ({"value": 0, "year": 30}, "four digits"),
        ({"budget": 900, "from_year": -(10**30)}, "four digits"),
        ({"value": 100 * NOW}, "another unit"),
        ({"value": 0.0008 * NOW}, "another unit"),
        ({"budget": 10_000 * NOW, "from_year": 2016}, "another unit"),
        ({"budget": 0.01 * NOW, "from_year": 2016}, "another unit"),
    ],
)
def test_a_goal_that_nobody_can_mean_is_refused_with_its_remedy(model, goal, remedy):
    with pytest.raises(UserError, match=f"Policy target 'Act'.*{remedy}"):
        with_targets(model, ACT | goal).forecast(2017)


def test_real_goals_have_their_values(model):
    base, sink = NORWAY.loc[2000, ["total", "land"]]
    goals = {
        1.1 * base: {"base_year": 2000, "rise": 10},
        base: {"base_year": 2000, "cut": 0},
        -0.1 * base: {"base_year": 2000, "cut": 110},
        1.15 * sink: {"base_year": 2000, "cut": 15, "series": "land"},
        0: {"value": 0},
        4 * NOW: {"value": 4 * NOW},
        0.01 * NOW: {"value": 0.01 * NOW},
    }
    outlook = with_targets(model, *(ACT | goal for goal in goals.values())).forecast(2017, regions="Norway")
    assert outlook.targets["goal"].tolist() == pytest.approx(list(goals))
    assert outlook.policy()[0].wording == "at most 10 % above 2000 by 2030"


def test_a_bad_target_stops_only_the_forecasts_that_it_binds(tmp_path):
    target = {"name": "Act", "series": "total", "base_year": 2010, "cut": -55, "year": 2030, "region": "r0"}
    Model("elasticity").fit(monthly_data(*monthly(regions=2), policy=[target])).save(tmp_path)
    stored = load(tmp_path)
    assert set(stored.nowcast().frame["region"]) == {"r0", "r1"}
    assert stored.forecast(2025, regions="r1").targets.empty
    with pytest.raises(UserError, match="cut: 55"):
        stored.forecast(2025)


@pytest.mark.parametrize(
    ("frame", "target"),
    [
        (altered(2000, 10, "total"), HALF),
        (altered(2000, 0.1, "total"), HALF),
        (altered(2005, 1.5, "total"), HALF | {"base_year": 2005}),
        (altered(2000, 1000, "total", "coal", "oil", "land"), HALF),
        (altered(2000, 10, "oil"), HALF | {"series": "oil"}),
        (altered(2000, 0, "oil"), HALF | {"series": "oil"}),
        (altered(2000, 10, "total", region="Chile"), HALF | {"region": "Pair"}),
        (altered(2000, 10, "total", region="Chile"), HALF | {"region": None}),
        (altered(2009, 10, "total"), ACT | {"budget": 20 * NOW, "from_year": 2008}),
        (altered(2010, 10, "total"), ACT | {"value": NOW, "year": 2010}),
    ],
)
def test_a_goal_does_not_rest_on_a_wrong_year(frame, target):
    check(FRAME, target)
    with pytest.raises(UserError, match="rests on"):
        check(frame, target)


def test_a_wrong_part_is_found_in_the_total_that_is_derived_from_it():
    frame = FRAME.assign(land=0.1 * FRAME["oil"]).drop(columns="total")
    frame.loc[(frame["region"] == "Norway") & (frame["year"] == 2000), "land"] *= 10
    with pytest.raises(UserError, match="rests on land"):
        check(frame, HALF)


def test_a_sound_or_confirmed_base_year_stands():
    def goal(data):
        return Model("last").fit(data).forecast().targets["goal"].item()

    assert goal(dataset_of(altered(2000, 10, "oil"), policy=[HALF])) == pytest.approx(NORWAY["total"][2000] / 2)
    confirmed = [{"region": "Norway", "column": "total", "year": 2000}]
    data = dataset_of(altered(2000, 10, "total"), policy=[HALF], breaks=confirmed)
    assert goal(data) == pytest.approx(5 * NORWAY["total"][2000])
    collapse = [100, 92, 55, 44, 42, 40, 41, 40, 39, 40]
    assert goal(series(collapse, policy=[HALF | {"region": None}])) == 50


def test_a_groups_sector_target_counts_the_members_that_have_the_sector():
    frame = FRAME.copy()
    frame.loc[frame["region"] == "Chile", "oil"] = np.nan
    goals = [{"base_year": 2005, "cut": 10}, {"budget": 21 * NORWAY["oil"][2015], "from_year": 2010}]
    targets = [ACT | goal | {"series": "oil", "region": place} for place in ("Pair", "Norway") for goal in goals]
    found = Model("drift").fit(dataset_of(frame, groups=PAIR, policy=targets)).forecast(2017).targets
    columns = ["goal", "predicted", "probability", "yearly_cut_needed"]
    pair, alone = (found.loc[found["region"] == place, columns].to_numpy(float) for place in ("Pair", "Norway"))
    assert pair == pytest.approx(alone)
    assert pair[0, 0] == pytest.approx(0.9 * NORWAY["oil"][2005])
    assert 0.01 < pair[0, 2] < 0.99


def test_a_member_that_stopped_reporting_a_sector_does_not_meet_its_groups_target():
    frame = FRAME.copy()
    frame.loc[(frame["region"] == "Chile") & (frame["year"] > 2005), "oil"] = np.nan
    with pytest.raises(UserError, match="oil of Chile is not reported after 2005"):
        check(frame, HALF | {"series": "oil", "region": "Pair"})


@pytest.mark.parametrize("year", [10**30, -(10**30), 20350])
def test_a_rules_absurd_year_is_refused(model, year):
    with pytest.raises(UserError, match=r"rules\.0\.by"):
        model.forecast(2017, scenarios={"rules": [{"driver": "gdp", "change": -10, "by": year}]})


@pytest.mark.parametrize(("regions", "count", "most"), [("all", 500_000, "125,000"), ("Norway", 400_000, "150,000")])
def test_more_paths_than_fit_in_memory_are_refused(model, regions, count, most):
    with pytest.raises(UserError, match=f"Lower count to {most},"):
        model.forecast(regions=regions).paths(count)
