"""All that a forecast says: scenarios side by side, against targets, with what drove the past."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from co2cast.analysis import kaya, policy
from co2cast.data.dataset import Dataset
from co2cast.drivers.scenarios import Scenario, ScenarioFile
from co2cast.forecasters.baselines import Drift
from co2cast.prediction.coherence import coherent
from co2cast.prediction.forecast import forecast, known_values, reach, sensitivity, starts
from co2cast.prediction.model import Predictor

TREND = Scenario("trend", ScenarioFile(title="Every driver follows its damped trend"))


@dataclass(frozen=True)
class Outlook:
    dataset: Dataset
    until: int
    scenarios: Sequence[Scenario]
    tables: dict[str, pd.DataFrame]  # by the name of their result file

    @cached_property
    def focus(self) -> str:
        """The region to show in full: the only one, or the largest emitter."""
        last = starts(self.dataset)
        sizes = self.dataset.emissions[last.index, self.dataset.position(last.to_numpy()), 0]
        return self.dataset.regions[last.index[sizes.argmax()]]

    @property
    def continued(self) -> float:
        """The focus region's total in the last year, by the drift baseline."""
        rows = self.dataset.rows(np.array([self.dataset.regions.index(self.focus)]), np.array([self.until]))
        return coherent(Drift().predict({}, self.dataset, rows), self.dataset, rows)[0, 0]

    def of_focus(self, name: str) -> pd.DataFrame:
        return self.tables[name][self.tables[name]["region"] == self.focus]

    def history(self, task: str) -> pd.Series:
        return known_values(self.dataset, self.dataset.regions.index(self.focus), task)


def outlook(predictor: Predictor, scenarios: Sequence[Scenario], until: int) -> Outlook:
    dataset = predictor.dataset
    forecasts = [forecast(predictor, scenario, until) for scenario in scenarios]
    values = pd.concat([each.values for each in forecasts], ignore_index=True)
    # Targets are assessed in their own year, even if the forecast asked for is shorter.
    needed = max([until, *(target.year for target, _ in policy.applicable(dataset))])
    needed = min(needed, reach(dataset)[-1])
    far = values if needed == until else pd.concat([forecast(predictor, each, needed).values for each in scenarios])
    on_trend = forecasts[scenarios.index(TREND)] if TREND in scenarios else forecast(predictor, TREND, until)
    reference = on_trend.values.query("year == @until").set_index(["region", "target"])
    final = values.query("year == @until")
    trend = final.join(reference["predicted"].rename("trend"), on=["region", "target"])["trend"]
    tables = {
        "forecast": values,
        "forecast_marks": pd.concat([each.marks for each in forecasts], ignore_index=True),
        "differences": final.assign(against_trend=final["predicted"] - trend),
        "sensitivity": pd.concat([sensitivity(predictor, scenario, until) for scenario in scenarios]),
        "targets": policy.assess(dataset, far),
        "kaya": kaya.decompose(dataset),
    }
    return Outlook(dataset, until, scenarios, tables)
