"""The rules of thumb that a nowcast has to beat."""

import numpy as np

from co2cast.base_path.months.model import open_steps, scales_alone
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.baselines import Last
from co2cast.models.base import State
from co2cast.models.settings import require_flag


class YearToDate(Last):
    """The last value times the indicators' change over the year to date, as early official estimates have it.

    Without `lasts`, the months still unknown are taken to be as they were the year before.
    """

    def __init__(self, lasts: bool = True) -> None:
        require_flag("lasts", lasts)
        self.lasts = lasts

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        values = super().predict(state, view, rows)
        if not view.indicators:
            return values
        for reaches, step in open_steps(view, scales_alone(view), rows):
            months = step.months
            moved = step.shares * months.seen
            base = step.shares * (months.covered if self.lasts else 1.0)
            growth = moved.sum(axis=1) / np.maximum(base.sum(axis=1), 1e-300)
            values[reaches] *= 1 + growth[:, None]
        return values
