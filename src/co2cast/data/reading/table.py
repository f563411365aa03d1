"""What the reader is asked, and what it answers."""

from dataclasses import dataclass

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

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise UserError(f"decimal={self.decimal} is not a decimal mark. Use decimal=. or decimal=','.")
        if self.years and self.years[0] > self.years[1]:
            first, last = self.years
            raise UserError(f"years={first}-{last} runs backwards. Use years={last}-{first}.")


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # region, year, then a float column per series; one row per region and year
    aggregates: list[str]  # the regions that are sums of others
    notes: list[str]  # what was understood and what was left out
    has_regions: bool
    region_column: str = ""  # its header in the first file, if it had one
