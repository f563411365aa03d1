"""The ways to hold years out: the settings in conf/eval/."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt

from co2cast.data.dataset import Dataset
from co2cast.data.panel import FEWEST_YEARS
from co2cast.data.rows import Rows
from co2cast.data.strict import Strict
from co2cast.errors import UserError, counted, unknown

Metric = Literal["mse", "rmse", "mae", "mape", "wape", "r2"]
TEST_YEARS = 10  # by default, or a third of a shorter table


@dataclass(frozen=True)
class Fold:
    label: int  # the origin, or the fold's number
    view: Dataset  # all that the model may see
    rows: Rows  # with the table's own drivers
    horizon: np.ndarray  # NaN where the rows are not ahead of an origin


class Forward(Strict):
    """Splits that predict later years from earlier ones."""

    metric: Metric = "mape"
    first_year: int | None = None
    drivers: Literal["known", "projected"] | tuple[str, ...] = "known"  # or the only ones known after the origin
    months: tuple[Annotated[int, Field(ge=1, le=12)], ...] = ()  # of the test year that are known, in turn

    @property
    def given(self) -> tuple[str, ...]:
        """The drivers that are known while the others are projected."""
        return () if isinstance(self.drivers, str) else self.drivers

    def test_start(self, dataset: Dataset) -> int:
        years = dataset.reported_years
        if len(years) <= FEWEST_YEARS:
            raise UserError(
                f"{dataset.total!r} has {counted(len(years), 'year')} in {_subject(dataset)}; a backtest needs "
                f"{FEWEST_YEARS + 1}, and a sweep {FEWEST_YEARS + 2}. Add years, or use region=all on a panel."
            )
        if self.first_year is None:
            a_third = max(1, (len(years) - 1) // 3)
            test_years = min(TEST_YEARS, a_third)
            return int(years[-test_years])
        if not years[FEWEST_YEARS] <= self.first_year <= years[-1]:
            raise UserError(
                f"first_year={self.first_year} leaves nothing to train or test on. "
                f"Choose {years[FEWEST_YEARS]} to {years[-1]}."
            )
        return self.first_year

    def for_tuning(self, dataset: Dataset) -> tuple[Self, Dataset]:
        """The same kind of split, inside the years before the test years."""
        return self.inner(), dataset.as_of(self.test_start(dataset) - 1)

    def inner(self) -> Self:
        if self.months:
            raise UserError("A nowcast from months has no settings to search. Test it with train or compare.")
        return self.model_copy(update={"first_year": None})

    def folds(self, dataset: Dataset, seed: int, earliest_origin: int | None = None) -> list[Fold]:
        """One fold for each origin. `earliest_origin` is the last year that the model's settings were tuned on."""
        for name in self.given:
            if name not in dataset.driver_names:
                raise unknown("driver to know:", name, dataset.roles.drivers)
        if self.months and not dataset.has_months[dataset.reported].any():
            remedy = "Choose another region=." if dataset.indicators else "Import some with data add ... indicators=."
            raise UserError(f"months= tests nowcasts, but there are no months in {_subject(dataset)}. {remedy}")
        if self.months and self.drivers == "known" and dataset.driver_names:
            raise UserError(
                "months= tests a year from its first months, when its drivers are not yet known. "
                "Add drivers=projected, or list those that would be."
            )
        first = self.test_start(dataset)
        region, year = dataset.observed(dataset.reported)
        region = region[year >= first]
        year = year[year >= first]
        earliest = max(dataset.reported_years[FEWEST_YEARS - 1], earliest_origin or 0)
        folds = []
        for origin in range(earliest, year.max()):
            chosen = self.tests(origin, year, max(first, earliest + 1))
            if chosen.any():
                view = dataset.as_of(origin)
                chosen &= view.has_total[region]
                rows = dataset.rows(region[chosen], year[chosen], origin)
                if len(rows):
                    horizon = (rows.year - origin).astype(float)
                    folds.append(Fold(origin, view, rows, horizon))
        if not folds:
            raise UserError(
                f"No year of {_subject(dataset)} from {first} on lies that far after an origin. Shorten horizons=."
            )
        return folds

    @abstractmethod
    def tests(self, origin: int, year: np.ndarray, first: int) -> np.ndarray:
        """Which of the test years are predicted from this origin."""


class Backtest(Forward):
    """Rolling origin: each test year is predicted from each of `horizons` years before."""

    name: Literal["backtest"] = "backtest"
    horizons: tuple[PositiveInt, ...] = Field((1, 5), min_length=1)

    def tests(self, origin: int, year: np.ndarray, first: int) -> np.ndarray:
        return np.isin(year - origin, self.horizons)


class Holdout(Forward):
    """One origin: every test year is predicted from the year before the first."""

    name: Literal["holdout"] = "holdout"

    def tests(self, origin: int, year: np.ndarray, first: int) -> np.ndarray:
        return np.full(len(year), origin == first - 1)


class Shuffled(Strict):
    """The paper's k-fold. Whole years are held out, in every region, so the task is interpolation."""

    name: Literal["kfold"] = "kfold"
    metric: Metric = "mse"
    count: int = Field(6, ge=2, alias="folds")
    repeats: PositiveInt = Field(1, le=100)

    def for_tuning(self, dataset: Dataset) -> tuple[Self, Dataset]:
        return self, dataset

    def inner(self) -> Self:
        return self

    def folds(self, dataset: Dataset, seed: int, earliest_origin: int | None = None) -> list[Fold]:
        from sklearn.model_selection import RepeatedKFold

        years = dataset.reported_years
        if self.count > len(years):
            raise UserError(f"folds={self.count} is more than the {len(years)} years of {_subject(dataset)}.")
        region, year = dataset.observed(dataset.reported)
        splits = RepeatedKFold(n_splits=self.count, n_repeats=self.repeats, random_state=seed).split(years)
        folds = []
        for number, (_, held) in enumerate(splits, start=1):
            view = dataset.without(years[held])
            chosen = np.isin(year, years[held]) & view.has_total[region]
            rows = dataset.rows(region[chosen], year[chosen])
            no_horizon = np.full(chosen.sum(), np.nan)
            folds.append(Fold(number, view, rows, no_horizon))
        return folds


Split = Backtest | Holdout | Shuffled


def _subject(dataset: Dataset) -> str:
    return dataset.only_region or "the table"
