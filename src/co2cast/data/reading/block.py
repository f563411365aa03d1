"""The rectangle of a table that holds its values, and the checks that both orientations share."""

from dataclasses import dataclass

import numpy as np

from co2cast.data.reading.grid import Grid, Kind
from co2cast.data.reading.labels import Label
from co2cast.data.reading.vocabulary import Header, named, words


@dataclass(frozen=True)
class Block:
    rows: np.ndarray
    columns: np.ndarray
    names: list[str]  # what each of `columns` says about its series; may be blank
    year: np.ndarray  # (rows, 1) or (1, columns)
    years_run_down: bool
    labels: list[Label]
    headers: list[str]  # of every column of the grid, for messages
    first_header_row: int


def body_rows(grid: Grid, header: int) -> np.ndarray:
    """The filled rows under the header, less its repeats in files that were pasted together."""
    rows = header + 1 + np.flatnonzero(grid.filled[header + 1 :].any(axis=1))
    lookalikes = rows[(grid.kinds[rows] == grid.kinds[header]).all(axis=1)]
    for column, cell in enumerate(grid.row(header)):
        if not len(lookalikes):
            return rows
        lookalikes = lookalikes[grid.at(lookalikes, column).to_numpy(zero_copy_only=False) == cell]
    grid.leave_out_rows("repeats of the header", lookalikes)
    return np.setdiff1d(rows, lookalikes)


def label_columns(
    grid: Grid, rows: np.ndarray, headers: list[str], columns: list[int], region_column: str | None
) -> list[int]:
    """Those of `columns` that hold mostly text, or whose header says that their numbers are codes."""
    kinds = grid.kinds[rows]
    texts, numbers = (kinds == Kind.TEXT).sum(axis=0), (kinds >= Kind.DECORATED).sum(axis=0)
    chosen = named(headers, region_column)
    labels = [
        column
        for column in columns
        if texts[column] > 2 * numbers[column]
        or column in chosen
        or any(meaning.fits(headers[column]) for meaning in _NEVER_VALUES)
        or (Header.REGION.fits(headers[column]) and not numbers[column])
        or (Header.BREAKDOWN.fits(headers[column]) and texts[column] > numbers[column])
    ]
    if not chosen and not any(Header.REGION.fits(headers[column]) for column in labels):
        # Regions may be numbered, but a column of numbers called `area` or `land` is a series.
        numbered = [c for c in columns if words(headers[c]) in ("region", "country", "plant", "site", "kommun")]
        labels = sorted(labels + numbered[:1])
    return labels


_NEVER_VALUES = (Header.CODE, Header.REGION_CODE, Header.REMARK, Header.UNIT, Header.YEAR)


def refuse_ragged_rows(grid: Grid, header_rows: list[int], rows: np.ndarray, columns: list[int]) -> None:
    """A field too many or too few moves every later value under the wrong header."""
    if grid.lengths is None:
        return
    width = int(np.flatnonzero(grid.filled[header_rows].any(axis=0))[-1]) + 1
    long = grid.filled[rows, grid.lengths[header_rows].max() :].any(axis=1)
    short = (grid.lengths[rows] < width) & grid.numeric[rows][:, columns].any(axis=1)
    for row in rows[long | short][:1]:
        raise grid.refusal(
            row,
            f"it has {grid.lengths[row]} fields and the header has {width}. Give every row a field for each "
            f"column, and put quotes around cells that contain {grid.separator!r}.",
        )
