"""A model's answers to a request: `Model.predict`, the `predict` command and the served model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from co2cast.data.breaks import require_unbroken
from co2cast.data.rows import Rows
from co2cast.errors import counted, listing
from co2cast.outlook.effects import unknown_share
from co2cast.prediction.requests import months_in, rows_of, without_drivers
from co2cast.scenarios.plausible import far_outside
from co2cast.scenarios.scenario import TREND
from co2cast.scenarios.stated import path_of
from co2cast.uncertainty.bands import Spread
from co2cast.uncertainty.calibration import LEVEL

if TYPE_CHECKING:
    from co2cast.prediction.model import Model


def answers(model: "Model", frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The answers, and the cautions that go with them."""
    regions = model.regions
    if (months := months_in(frame, model.data, regions)) is not None:
        model = model.with_months(months)
    data = model.data
    rows, given = rows_of(frame, data, regions)
    ahead = data.names(rows.region[rows.year > data.last_total_years[rows.region]])
    require_unbroken([*model.breaks, *model.month_breaks(ahead)], ahead)
    values = np.empty((len(rows), len(data.series), 3))
    bare = without_drivers(frame, data)
    for chosen, spread in _spreads(model, rows, bare):
        values[chosen] = np.stack([spread.central, *spread.band(LEVEL)], axis=-1)
    table = pd.DataFrame(values[:, data.shown].reshape(len(rows), -1), index=frame.index, columns=model.output_columns)

    cautions = [each.left_out_note for each in model.months_left_out if each.region in ahead]
    if gaps := int(np.count_nonzero(~given[~bare])):
        cautions.append(f"For {counted(gaps, 'empty driver value')}, the last one known to the model is used.")
    if strange := far_outside(data, rows):
        cautions.append(f"Far outside the range seen in training, so check the units: {listing(strange)}.")
    return table, cautions


def _spreads(model: "Model", rows: Rows, bare: np.ndarray) -> Iterator[tuple[np.ndarray, Spread]]:
    """Masks of the rows, each with its answers. The `bare` ones came with no drivers."""
    data, known = model.data, np.zeros((len(rows), len(model.data.series)))
    joined = data.constants.joined_requests
    is_open = ~bare & model.start.covers(rows) if model.start else np.zeros_like(bare)
    if (plain := ~bare & ~is_open).any():
        yield plain, model.spread(rows[plain], known[plain], joined)
    if is_open.any():
        yield is_open, model.spread_from_months(data, rows[is_open], known[is_open], joined)
    if bare.any():
        path = path_of(TREND, data, model.links, rows.region[bare], rows.year[bare])
        yield bare, model.spread(path.rows, unknown_share(model, path))
