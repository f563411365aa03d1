"""A model's answers to a request: `Model.predict`, the `predict` command and the served model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from co2cast.base_path.path import years_up_to
from co2cast.data.breaks import require_unbroken
from co2cast.data.checks import BOUNDS
from co2cast.data.confirmations import with_confirmed_values
from co2cast.data.dataset import Dataset
from co2cast.data.months import with_months
from co2cast.data.rows import Rows
from co2cast.errors import counted, listing
from co2cast.prediction.requests import months_in, rows_of, without_drivers
from co2cast.prediction.steps import FittedModel
from co2cast.scenarios.plausible import far_outside
from co2cast.scenarios.scenario import TREND
from co2cast.uncertainty.bands import Spread
from co2cast.uncertainty.calibration import LEVEL


def output_columns(data: Dataset) -> list[str]:
    return [data.series[series] + suffix for series in data.shown for suffix in ("", *BOUNDS)]


def with_added_months(model: FittedModel, months: pd.DataFrame) -> FittedModel:
    return model.with_data(with_months(with_confirmed_values(model.data), months))


def answers(model: FittedModel, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The answers, and the cautions that go with them."""
    regions = model.regions
    if (months := months_in(frame, model.data, regions)) is not None:
        model = with_added_months(model, months)
    data = model.data
    rows, given = rows_of(frame, data, regions)
    ahead = data.names(rows.region[rows.year > data.last_total_years[rows.region]])
    require_unbroken([*model.breaks, *model.month_breaks(ahead)], ahead)
    values = np.empty((len(rows), len(data.series), 3))
    bare = without_drivers(frame, data)
    for chosen, spread in _spreads(model, rows, bare):
        values[chosen] = np.stack([spread.central, *spread.band(LEVEL)], axis=-1)
    table = pd.DataFrame(values[:, data.shown].reshape(len(rows), -1), index=frame.index, columns=output_columns(data))

    cautions = [each.left_out_note for each in model.months_left_out if each.region in ahead]
    if gaps := int(np.count_nonzero(~given[~bare])):
        cautions.append(f"For {counted(gaps, 'empty driver value')}, the last one known to the model is used.")
    if strange := far_outside(data, rows):
        cautions.append(f"Far outside the range seen in training, so check the units: {listing(strange)}.")
    return table, cautions


def _spreads(model: FittedModel, rows: Rows, bare: np.ndarray) -> Iterator[tuple[np.ndarray, Spread]]:
    """Masks of the rows, each with its answers. The `bare` ones came with no drivers."""
    data = model.data
    is_forecast = bare & (rows.year > data.last_total_years[rows.region])
    if is_forecast.any():
        leading_rows, numbers = years_up_to(data, rows[is_forecast])
        yield is_forecast, model.scenario_path(model.base_path(leading_rows), TREND).spread.only(numbers)

    has_months = ~is_forecast & model.start.has_months(rows) if model.months else np.zeros(len(rows), bool)
    if has_months.any():
        yield (
            has_months,
            model.with_months_of(data, model.from_drivers(rows[has_months], data.constants.joined_requests)),
        )

    others = ~is_forecast & ~has_months
    if others.any():
        spread = model.from_drivers(rows[others], data.constants.joined_requests)
        yield others, model.start.carried_on(spread) if model.months else spread
