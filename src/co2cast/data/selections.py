"""Some cells of a table, named by their series, regions and periods."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from co2cast.data.reading.regions import RegionIndex
from co2cast.data.reading.vocabulary import matching
from co2cast.data.strict import Strict
from co2cast.data.updates import KEYS, series_of
from co2cast.errors import UserError, unknown

_YEARS = re.compile(r"(\d{4})(?:-(\d{4}))?")
_PART_OF_A_YEAR = re.compile(r"(\d{4})-(?:(0[1-9]|1[0-2])|(Q[1-4]))")


class Selection(Strict):
    """What is left out stands for all. A year includes its months."""

    series: tuple[str, ...] = ()  # * stands for any characters
    regions: tuple[str, ...] = ()
    periods: tuple[str, ...] = ()  # as 2024, 1990-1995, 2025-07 or 2025-Q3

    def cells(self, frame: pd.DataFrame, indicators: Collection[str]) -> pd.DataFrame:
        """True for each of its cells, indexed by region and year."""
        values = frame.set_index(KEYS)
        series = series_of(values.columns, indicators)
        names = [name for name, _ in series]
        wanted = {name for pattern in self.series or ["*"] for name in matching(pattern, names, wildcards=True)}
        in_series = values.columns.isin([column for name, columns in series if name in wanted for column in columns])

        in_regions = np.ones(len(frame), bool)
        if self.regions:
            index = RegionIndex(list(frame["region"].unique()))
            in_regions = frame["region"].isin([index.find(name) for name in self.regions]).to_numpy()

        in_periods = np.full(values.shape, not self.periods)
        for period in self.periods:
            first, last, part = _parsed(period)
            in_years = frame["year"].between(first, last).to_numpy()
            in_part = values.columns.isin([f"{name} {part}" for name in indicators]) | (not part)
            in_periods |= in_years[:, None] & in_part
        return pd.DataFrame(in_periods & in_regions[:, None] & in_series, values.index, values.columns)

    def require_known(self, frame: pd.DataFrame, indicators: Collection[str]) -> None:
        names = [name for name, _ in series_of(frame.columns, indicators)]
        for pattern in self.series:
            if not matching(pattern, names, wildcards=True):
                raise unknown("series", pattern, names)
        regions = list(frame["region"].unique())
        index = RegionIndex(regions)
        for name in self.regions:
            if index.find(name) is None:
                raise unknown("region", name, regions)


def _parsed(period: str) -> tuple[int, int, str]:
    """A period's first year, its last year, and its month or quarter if it has one."""
    if found := _YEARS.fullmatch(period):
        return int(found[1]), int(found[2] or found[1]), ""
    if found := _PART_OF_A_YEAR.fullmatch(period):
        return int(found[1]), int(found[1]), found[3] or f"M{found[2]}"
    raise UserError(f"The period {period!r} is not understood. Write it as 2024, 1990-1995, 2025-07 or 2025-Q3.")
