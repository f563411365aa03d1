"""A rule: the path that a scenario gives one driver, or one part of the total."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from co2cast.data.reading.years import FIRST_YEAR, LAST_YEAR
from co2cast.data.strict import Strict
from co2cast.errors import UserError

Year = Annotated[int, Field(ge=FIRST_YEAR, le=LAST_YEAR)]
Then = Literal["trend", "hold"]


class Rule(Strict):
    driver: str | None = None
    series: str | None = None
    hold: bool | None = None
    grow: float | None = Field(None, gt=-100, le=100)  # per cent a year
    faster: float | None = Field(None, gt=-100, le=100)  # points a year above its trend
    reach: float | None = None  # a value, in a straight line
    change: float | None = None  # per cent of the starting value, in a straight line
    points: dict[Year, float] | None = Field(None, min_length=1)  # values by year, joined by straight lines
    from_year: Year | None = Field(None, alias="from")  # the last year on the base path
    by: Year | None = None
    then: Then = "trend"  # after its last year
    region: str | None = None  # or a group
    # For each unit by which a fuel lies below its base path, so many units more of other supplies.
    replaced_by: dict[str, Annotated[float, Field(ge=0)]] | None = None

    @model_validator(mode="after")
    def _one_path(self) -> Self:
        if (self.driver is None) == (self.series is None):
            raise ValueError("name either a driver or a series")
        paths = [self.hold or None, self.grow, self.faster, self.reach, self.change, self.points]
        if sum(path is not None for path in paths) != 1:
            raise ValueError("give one of hold, grow, faster, reach, change and points")
        if (self.reach is not None or self.change is not None) and self.by is None:
            raise ValueError("reach and change need a year, by")
        if (self.hold or self.points) and self.by is not None:
            raise ValueError("hold and points take no by")
        if self.from_year and self.last_year and self.from_year >= min(self.points or [self.last_year]):
            raise ValueError("from must be before by, and before all points")
        if self.series and self.replaced_by is not None:
            raise ValueError("replaced_by is for a driver, not a series")
        return self

    @property
    def column(self) -> str:
        return self.driver or self.series or ""

    @property
    def last_year(self) -> int | None:
        return max(self.points) if self.points else self.by

    @property
    def has_amounts(self) -> bool:
        """Whether it names an amount other than zero, which suits only one region or group."""
        return any([self.reach, *(self.points or {}).values()])

    def path(
        self, year: np.ndarray, start: np.ndarray, outset: np.ndarray, trend: np.ndarray, scale: np.ndarray
    ) -> np.ndarray:
        """The value in each `year` after `start`, in which it was `outset`. It stays level after its last year.

        `trend` is the value with no rule. Amounts are multiplied by `scale`.
        """
        if self.last_year and (start >= self.last_year).any():
            raise UserError(f"The path of {self.column} starts from {start.max()}, so {self.last_year} is too early.")
        years_on = np.minimum(year, self.last_year or year) - start
        if self.faster is not None:
            return trend * (1 + self.faster / 100) ** years_on
        if self.hold or self.grow is not None:
            return outset * (1 + (self.grow or 0) / 100) ** years_on
        if self.by is not None:
            goal = outset * (1 + (self.change or 0) / 100) if self.reach is None else self.reach * scale
            progress = years_on / (self.by - start)
            return outset * (1 - progress) + goal * progress

        years, values = (np.array(each) for each in zip(*sorted((self.points or {}).items()), strict=True))
        first = np.searchsorted(years, start, side="right")
        progress = (year - start) / (years[first] - start)
        toward_first = outset * (1 - progress) + values[first] * scale * progress
        return np.where(progress < 1, toward_first, np.interp(year, years, values) * scale)


class TableRule(Rule):
    """One column of a scenario's table, for one region."""

    rebase: bool = False  # whether only its changes count
