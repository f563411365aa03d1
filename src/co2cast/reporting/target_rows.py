"""Policy targets in the units and words that readers see."""

import numpy as np
import pandas as pd

from co2cast.data.policy_target import PolicyTarget
from co2cast.data.roles import Roles
from co2cast.outlook.forecast import Forecast

AMOUNTS = ["goal", "predicted", "lower", "upper", "gap", "yearly_amount_needed"]
MULTIPLES = ("unit", "thousand", "million", "billion", "trillion")


def readable(outlook: Forecast) -> pd.DataFrame:
    """`targets`, with a `unit`. An intensity is per thousand, million or more, so that it is no tiny number."""
    roles = outlook.dataset.roles
    rows = outlook.targets.astype(dict.fromkeys(AMOUNTS, float))
    rows["unit"] = [roles.unit(series) for series in rows["series"]]
    for _, alike in rows.groupby(["region", "series", "per"]):
        size = alike[["goal", "predicted"]].abs().max().max()
        thousands = int(np.clip(np.ceil(-np.log10(size) / 3), 0, len(MULTIPLES) - 1)) if size > 0 else 0
        driver = roles.driver_called(alike["per"].iloc[0])
        divisor = f"{MULTIPLES[thousands]} of {roles.label(driver)}"
        rows.loc[alike.index, AMOUNTS] *= 1000.0**thousands
        rows.loc[alike.index, "unit"] = f"{alike['unit'].iloc[0]} per {divisor}".strip()
    return rows


def of_focus(outlook: Forecast) -> list[tuple[PolicyTarget, pd.DataFrame]]:
    """Each target of the place in focus, with its `readable` row in each scenario. Targets may share a name."""
    rows = outlook.of_focus(readable(outlook))
    number = rows.groupby("scenario").cumcount()
    return [(target, rows[number == at]) for at, target in enumerate(outlook.policy(outlook.focus))]


def subject(target: PolicyTarget, roles: Roles) -> str:
    """What the target limits, in words."""
    series = roles.label(target.series)
    if target.per is None:
        return series
    driver = roles.driver_called(target.per)
    return f"{series} per head" if driver == roles.population else f"{series} per unit of {roles.label(driver)}"
