"""The trend of formats 2 and 3: a weighted sum of seven rates, which fades."""

from typing import Any

import numpy as np

from co2cast.base_path.named_paths import CONVERGING_RATES, at_start
from co2cast.base_path.trend import FittedTrend, levels_after
from co2cast.data.dataset import Dataset
from co2cast.data.memo import yearly
from co2cast.data.rows import Rows
from co2cast.forecasters.building import members_of
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import years_worth
from co2cast.forecasters.change.trend_features import own_trend, relative_income, safe_log
from co2cast.models.base import State

MAIN_WEIGHT = 0.8


class ThirdTrend(FittedTrend):
    """It is a mix of one path. A blend of trials has the mean of their trends."""

    @property
    def weights(self) -> dict[str, float]:
        return {"fading": 1.0}

    def predict(self, view: Dataset, rows: Rows) -> np.ndarray:
        return np.mean([_predict(member, view, rows) for member in self.state["members"].values()], axis=0)

    def eras(self, view: Dataset, rows: Rows) -> np.ndarray:
        return np.zeros((len(rows), len(view.series), 2))


def _predict(member: State, view: Dataset, rows: Rows) -> np.ndarray:
    rates = [at_start(FEATURES[name](view), view, rows) for name in member["features"]]
    rate = np.stack(rates, axis=-1) @ member["weights"]
    years = years_worth(view.horizons(rows), float(member["persistence"]))
    return levels_after(view, rows, rate * years, float(member["main_weight"]))


@yearly
def income(view: Dataset) -> np.ndarray:
    return 0.002 * np.nan_to_num(relative_income(view))


@yearly
def below_peak(view: Dataset) -> np.ndarray:
    """How far the total has fallen from its highest."""
    fall = safe_log(history.total(view)) - safe_log(history.peak(view)[..., :1])
    return 0.003 * np.nan_to_num(fall).clip(-0.5, 0)


@yearly
def peers(view: Dataset) -> np.ndarray:
    """How much faster the totals of regions of like income have grown."""
    level = np.nan_to_num(relative_income(view))
    trend = own_trend(view)[..., :1]
    steps = np.linspace(-2, 2, 9)
    closeness = np.exp(-((level - steps) ** 2) / (2 * 0.5**2)) * (level != 0)  # (regions, years, steps)
    counted = closeness[view.pooled] * view.known[view.pooled, :, :1]
    typical = (counted * trend[view.pooled]).sum(axis=0) / np.maximum(counted.sum(axis=0), 1e-9)
    gap = (closeness * (typical - trend)).sum(axis=-1, keepdims=True)
    return 0.1 * gap / np.maximum(closeness.sum(axis=-1, keepdims=True), 1e-9)


FEATURES = {each.__name__: each for each in (*CONVERGING_RATES, income, below_peak, peers)}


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
