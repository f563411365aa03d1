"""What the reader is asked, and what it answers."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from co2cast.errors import UserError


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None  # a workbook's sheet or a zip's file
    series: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    years: tuple[int, int] | None = None  # first and last, both kept
    region_column: str | None = None  # a file without this column is searched as usual
    year_column: str | None = None  # likewise
    decimal: str | None = None  # settles numbers that the file itself leaves ambiguous
    default_region: str = "all"  # for a file with no region column
    as_listed: bool = False  # where years run down, keep the file's rows in their order, repeats and all
    indicators: tuple[str, ...] = ()  # monthly or quarterly series to keep by period; * is a wildcard
    annual: Literal["sum", "mean"] | None = None  # makes years of months or quarters
    sum_over: tuple[str, ...] = ()  # label columns to add series across
    label_columns: tuple[str, ...] = ()  # the columns that name a series
    encoding: str | None = None
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a label column, and the values whose rows are kept
    rename: tuple[tuple[str, str], ...] = ()  # a series as read, and its new name

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise UserError(f"decimal={self.decimal} is not a decimal mark. Use decimal=. or decimal=','.")
        if self.years and self.years[0] > self.years[1]:
            first, last = self.years
            raise UserError(f"years={first}-{last} runs backwards. Use years={last}-{first}.")
        if self.annual not in (None, "sum", "mean"):
            raise UserError(f"annual={self.annual} is not a way to make years. Use annual=sum or annual=mean.")
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise UserError(f"encoding={self.encoding} is not known. Use a name such as utf-8 or cp1250.") from None

    @property
    def label_names(self) -> list[str]:
        """The columns that some option takes for labels."""
        return [*self.label_columns, *self.sum_over, *dict(self.where)]


_OF_ONE_FILE = (
    *("sheet", "encoding", "decimal", "region_column", "year_column", "label_columns"),
    *("where", "sum_over", "rename", "annual", "series"),
)


@dataclass(frozen=True)
class Source:
    """A path or URL with options of its own."""

    address: str | Path
    options: ReadOptions = field(default_factory=ReadOptions)

    def among(self, shared: ReadOptions) -> ReadOptions:
        """The shared options, with those that this file sets for itself."""
        return replace(shared, **{key: value for key in _OF_ONE_FILE if (value := getattr(self.options, key))})


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # region, year, then a float column per series; one row per region and year
    aggregates: list[str]  # the regions that are sums of others
    notes: list[str]  # what was understood and what was left out
    has_regions: bool
    region_column: str = ""  # its header in the first file, if it had one
    indicators: list[str] = field(default_factory=list)  # the series that have a column for each month or quarter
    stated_zeros: frozenset[tuple[str, str, int]] = frozenset()  # region, series and year of the cells marked NO or IE
