"""How far off a model's true forecasts of one region or group have been, beside a rule of thumb."""

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.evaluation.rules import TREND_RULES, rule_of_thumb


def own_record(predictions: pd.DataFrame, dataset: Dataset, place: str) -> pd.DataFrame:
    """A row for each horizon, from one model's predictions. It is empty if the place was not tested.

    The columns are the number of `years` tested, the model's `mape` of the total, the `coverage` of its bands, and
    the `rule_mape` of the one `rule` that did best over all horizons.
    """
    members = dataset.member_names(place)
    rows = predictions[(predictions["target"] == dataset.total) & predictions["region"].isin(members)]
    region = pd.Index(dataset.regions).get_indexer(pd.Index(rows["region"]))
    asked = dataset.rows(region, rows["year"].to_numpy(), rows["fold"].to_numpy())
    rows = rows.assign(**{name: rule_of_thumb(name).predict({}, dataset, asked)[:, 0] for name in TREND_RULES})
    grouped = rows.groupby(["horizon", "year"])
    sums = grouped[["actual", "predicted", "lower", "upper", *TREND_RULES]].sum()
    has_all_members = grouped.size() == len(members)
    sums = sums[has_all_members]
    sums = sums[sums["actual"] != 0]
    differences = sums[["predicted", *TREND_RULES]].sub(sums["actual"], axis=0)
    misses = 100 * differences.div(sums["actual"], axis=0).abs()
    errors = misses.groupby("horizon").mean()
    rule = min(TREND_RULES, key=lambda name: errors[name].mean())
    # The members' bands do not add up to a group's.
    is_inside = sums["actual"].between(sums["lower"], sums["upper"])
    covered = is_inside * (100 if len(members) == 1 else np.nan)
    columns = {"years": misses.groupby("horizon").size(), "mape": errors["predicted"], "rule_mape": errors[rule]}
    coverage = covered.groupby("horizon").mean()
    return pd.DataFrame(columns).assign(rule=rule, coverage=coverage).reset_index()
