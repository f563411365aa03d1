"""How much of a scenario's difference from the base path each of its rules makes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from co2cast.base_path.path import BasePath
from co2cast.data.dataset import Dataset
from co2cast.prediction.steps import FittedModel
from co2cast.scenarios.scenario import TREND, Scenario

COLUMNS = ["scenario", "region", "rule", "year", "change"]
HELD = "all else held"


def contributions(model: FittedModel, base: BasePath, scenario: Scenario, dataset: Dataset) -> pd.DataFrame:
    """Each rule's share of the change in the total. A rule is named by its column. The shares add up to the whole.

    Rules overlap, so a share is the mean of two: with the rules added in their order, and in the opposite one.
    """
    changes = {}
    without_rules = model.central_path(base, replace(scenario, rules=()))[:, 0]
    if scenario.otherwise != "trend":
        changes[HELD] = without_rules - model.central_path(base, TREND)[:, 0]
    forward = _in_turn(model, base, scenario, scenario.columns, without_rules)
    backward = _in_turn(model, base, scenario, scenario.columns[::-1], without_rules) if len(forward) > 1 else forward
    changes |= {column: (forward[column] + backward[column]) / 2 for column in forward}

    by_region = pd.DataFrame(changes | {"region": dataset.names(base.rows.region), "year": base.rows.year})
    tables = [by_region]
    for group in dataset.reported_groups:
        members = by_region[by_region["region"].isin(dataset.member_names(group))]
        tables.append(members.groupby("year", as_index=False)[list(changes)].sum().assign(region=group))
    long = pd.concat(tables).melt(["region", "year"], var_name="rule", value_name="change")
    return long.assign(scenario=scenario.name)[COLUMNS]


def _in_turn(
    model: FittedModel, base: BasePath, scenario: Scenario, columns: Sequence[str], before: np.ndarray
) -> dict[str, np.ndarray]:
    """What each column's rules add to the total, when those of the columns before it hold already."""
    added = {}
    for count, column in enumerate(columns, start=1):
        rules = tuple(rule for rule in scenario.rules if rule.column in columns[:count])
        after = model.central_path(base, replace(scenario, rules=rules))[:, 0]
        added[column] = after - before
        before = after
    return added
