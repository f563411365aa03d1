"""Emissions along a scenario's path, with intervals and with marks on the years that go beyond the evidence."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.drivers.scenarios import Path, Scenario
from co2cast.drivers.trends import driver_sums, with_sums
from co2cast.errors import UserError, listing
from co2cast.forecasters.change.terms import bears_on
from co2cast.prediction.model import FURTHEST_YEARS, Predictor

NUDGE = 0.1
BASES = ("observed", "partly observed", "projected")  # of a year's drivers; otherwise a scenario stated them


@dataclass(frozen=True)
class Forecast:
    values: pd.DataFrame  # scenario, region, target, year, predicted, lower, upper
    marks: pd.DataFrame  # scenario, region, year, drivers, outside_range, beyond_backtest


def forecast(predictor: Predictor, scenario: Scenario, until: int) -> Forecast:
    """Every reported region, from the year after its last known total."""
    dataset = predictor.dataset
    path = _path(predictor, scenario, until)
    rows = path.rows
    predicted = predictor.predict(rows, joined=True)
    # A scenario's own values are assumptions, not estimates, and add no error.
    projected = ~(path.observed | path.stated).all(axis=1)
    lower, upper = np.where(
        projected[:, None],
        predictor.interval(rows, predicted, "projected"),
        predictor.interval(rows, predicted, "known"),
    )
    labels = pd.DataFrame(
        {"scenario": scenario.name, "region": np.array(dataset.regions, object)[rows.region], "year": rows.year}
    )
    values = pd.concat(
        labels.assign(target=dataset.tasks[k], predicted=predicted[:, k], lower=lower[:, k], upper=upper[:, k])
        for k in dataset.shown
    )
    low, high = (bound[rows.region] for bound in dataset.driver_range)
    outside, names = (rows.drivers < low) | (rows.drivers > high), np.array(dataset.roles.drivers, object)
    fresh = path.observed & np.isfinite(rows.drivers)
    marks = labels.assign(
        drivers=np.select([path.observed.all(axis=1), fresh.any(axis=1), projected], BASES, "stated"),
        outside_range=[listing(names[row], 5) for row in outside],
        beyond_backtest=dataset.horizons(rows)[:, 0] > predictor.backtested_horizon,
    )
    columns = ["scenario", "region", "target", "year", "predicted", "lower", "upper"]
    return Forecast(values[columns].dropna(subset="predicted", ignore_index=True), marks)


def sensitivity(predictor: Predictor, scenario: Scenario, until: int) -> pd.DataFrame:
    """How the total in the last year moves if one driver is a tenth higher then."""
    dataset = predictor.dataset
    rows = _path(predictor, scenario, until).rows
    rows = rows[rows.year == until]
    base, frames = predictor.predict(rows, joined=True)[:, 0], []
    sums = [rule.total for rule in driver_sums(dataset)]
    for column, name in enumerate(dataset.roles.drivers):
        if name in sums:
            continue
        nudged = rows.drivers.copy()
        nudged[:, column] += NUDGE * np.abs(nudged[:, column])
        moved = replace(rows, drivers=with_sums(dataset, nudged, rows.drivers))
        change = predictor.predict(moved, joined=True)[:, 0] - base
        labels = {"scenario": scenario.name, "region": np.array(dataset.regions, object)[rows.region], "driver": name}
        frames.append(
            pd.DataFrame(labels | {"change": change, "per_cent": 100 * change / np.where(base, np.abs(base), np.nan)})
        )
    return pd.concat(frames) if frames else pd.DataFrame(columns=["scenario", "region", "driver", "change", "per_cent"])


def trend_only(dataset: Dataset) -> list[str]:
    """The sectors that no driver is declared to bear on."""
    driven = {activity.part for activity in dataset.roles.activities}
    bears = bears_on(dataset)
    return [dataset.tasks[k] for k in dataset.shown if dataset.tasks[k] not in driven and not bears[k].any()]


def starts(dataset: Dataset) -> pd.Series:
    """Each reported region's last year with a known total."""
    region = np.flatnonzero(dataset.reported & dataset.known[..., 0].any(axis=1))
    return pd.Series(dataset.last_total_years[region], index=region)


def known_values(dataset: Dataset, region: int, task: str) -> pd.Series:
    """One series' past, by year."""
    return pd.Series(dataset.emissions[region, :, dataset.tasks.index(task)], dataset.years).dropna()


def reach(dataset: Dataset) -> range:
    """The years that a forecast may end in."""
    last = int(dataset.reported_years[-1])
    return range(last + 1, last + 1 + FURTHEST_YEARS)


def require_in_reach(dataset: Dataset, until: int) -> None:
    if until not in (years := reach(dataset)):
        raise UserError(f"until={until} is out of range. Choose {years[0]} to {years[-1]}.")


def _path(predictor: Predictor, scenario: Scenario, until: int) -> Path:
    dataset = predictor.dataset
    last = starts(dataset)
    require_in_reach(dataset, until)
    region = last.index.to_numpy().repeat(until - last.to_numpy())
    return scenario.path(dataset, region, np.concatenate([np.arange(year + 1, until + 1) for year in last]))
