"""A target for emissions, as a dataset's `policy` states it."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from co2cast.data.strict import Strict

YEARS_AFTER_PEAK = 20  # in which no year may be higher


class PolicyTarget(Strict):
    """A cut or a rise from a base year, a value, a budget from `from_year` to `year`, a peak, or yearly ceilings.

    Whether its goal makes sense is checked when it is forecast, so that a model which holds a bad one still opens.
    """

    name: str
    series: str
    year: int  # a peak and ceilings have theirs filled in
    base_year: int | None = None
    cut: float | None = None  # per cent below the base year; over 100 is a net removal
    rise: float | None = None  # per cent above the base year, at most
    value: float | None = None
    budget: float | None = None
    from_year: int | None = None
    peak_by: int | None = None
    ceilings: Annotated[dict[int, float], Field(min_length=1)] | None = None  # all must hold
    per: str | None = None  # the driver that the series is divided by
    source: str = ""
    region: str | None = None  # or a group; every region, if left out
    scope: str = ""  # how the series differs from what the target covers

    def __hash__(self) -> int:
        return hash((self.name, self.series, self.year, self.region))  # a dict of ceilings has no hash

    @model_validator(mode="before")
    @classmethod
    def _implied_year(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.get("year") is not None:
            return values
        if values.get("peak_by") is not None:
            return values | {"year": values["peak_by"]}
        if isinstance(values.get("ceilings"), dict):
            return values | {"year": max(values["ceilings"], key=str, default=0)}
        return values

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if [self.cut, self.rise, self.value, self.budget, self.peak_by, self.ceilings].count(None) != 5:
            raise ValueError("give one of cut, rise, value, budget, peak_by and ceilings")
        if self.peak_by not in (None, self.year) or max(self.ceilings or [self.year]) != self.year:
            raise ValueError("peak_by and ceilings name their own years, so leave year out")
        if self.budget is not None and self.per is not None:
            raise ValueError("a budget is an amount, so it takes no per")
        if (self.cut is None and self.rise is None) != (self.base_year is None):
            raise ValueError("a cut or a rise needs a base_year; the others take none")
        if (self.budget is None) != (self.from_year is None):
            raise ValueError("a budget needs a from_year; the others take none")
        if max(self.from_year or 0, self.base_year or 0) > self.year:
            raise ValueError("its year comes before the one that it starts from")
        return self

    @property
    def counted_years(self) -> list[int]:
        """The years whose emissions are set against the goal."""
        if self.ceilings:
            return sorted(self.ceilings)
        if self.peak_by is not None:
            return list(range(self.peak_by + 1, self.peak_by + YEARS_AFTER_PEAK + 1))
        first = self.year if self.from_year is None else self.from_year
        return list(range(first, self.year + 1))

    @property
    def measure(self) -> str:
        """What it limits, by the names of the columns."""
        return self.series if self.per is None else f"{self.series} per {self.per}"

    @property
    def last_year(self) -> int:
        """The year in which it is known whether the target was met."""
        return self.counted_years[-1]

    @property
    def wording(self) -> str:
        if self.peak_by is not None:
            return f"at its peak by {self.peak_by}, with no higher year up to {self.last_year}"
        if self.ceilings:
            ends = sorted({min(self.ceilings), self.year})
            return "under yearly ceilings: " + " to ".join(f"{self.ceilings[year]:,g} in {year}" for year in ends)
        if self.budget is not None:
            return f"at most {self.budget:,g} in all from {self.from_year} to {self.year}"
        if self.cut is not None:
            return f"{self.cut:g} % below {self.base_year} by {self.year}"
        if self.rise is not None:
            return f"at most {self.rise:g} % above {self.base_year} by {self.year}"
        return f"at most {self.value:,g} by {self.year}"
