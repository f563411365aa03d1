"""The trend of formats 2 and 3: a weighted sum of seven rates, which fades."""

from typing import Any

import numpy as np

from co2cast.base_path.trend import FittedTrend
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.building import members_of
from co2cast.models.base import State

MAIN_WEIGHT = 0.8


class ThirdTrend(FittedTrend):
    def predict(self, view: Dataset, rows: Rows) -> np.ndarray:
        return np.mean([FittedTrend(each).predict(view, rows) for each in self.state["members"].values()], axis=0)


def third_trend_state(stored: State, settings: dict[str, Any]) -> State:
    """The weight of the total was one of the settings."""
    if not stored:
        return {}
    trials = members_of(settings)
    fits = [stored] if "weights" in stored else [stored[str(number)] for number in range(len(trials))]
    members = {
        str(number): fit | {"main_weight": np.array(trial.get("trend", {}).get("main_weight", MAIN_WEIGHT))}
        for number, (fit, trial) in enumerate(zip(fits, trials, strict=False))
    }
    return {"members": members, "borrowed": stored["borrowed"]}


def stand_in_for_population(dataset: Dataset) -> dict[str, str]:
    """Without `kaya`, the steadiest of the drivers that demand follows was taken for population."""
    jolts = {}
    for name in dataset.roles.followed:
        values = dataset.filled_drivers[dataset.pooled, : dataset.position(dataset.last_year) + 1]
        logs = np.ma.log(np.ma.masked_invalid(values[..., dataset.driver_names.index(name)]))
        jolts[name] = np.ma.filled(np.abs(np.ma.diff(logs, 2)).mean(), np.inf)
    return {"population": min(sorted(jolts), key=lambda name: jolts[name])} if jolts else {}
