"""Months and quarters of fiscal years, moved to their calendar years."""

from dataclasses import replace

import numpy as np
import pandas as pd

from co2cast.data.reading.block import Block
from co2cast.data.reading.grid import Grid
from co2cast.data.reading.labels import combinations
from co2cast.data.reading.periods import MONTHS, PERIODS
from co2cast.data.reading.vocabulary import Header
from co2cast.data.reading.years import YearKind
from co2cast.errors import UserError

_YEARS_COMPARED = 20


def with_calendar_years(grid: Grid, block: Block) -> Block:
    """The order of the periods shows where a split year begins: after December, January is in the second year."""
    if block.year_kind is None or not any(block.periods.texts):
        return block
    dated = _without_whole_years(block)
    months = np.array([PERIODS.get(text, 0) for text in dated.periods.texts])[dated.periods.codes]
    order = _order_through_new_year(dated, months)
    if block.year_kind is YearKind.PLAIN:
        # A few rows may be in that order by chance.
        if len(order) == MONTHS or (order and months.shape[1] > 1):
            raise _refusal(
                grid, "Its years do not begin in January, and it does not say which calendar years they span"
            )
        return block
    if block.year_kind is YearKind.FISCAL:
        raise _refusal(grid, "It does not say which calendar years they span")
    if not order or ((order[-1] < months) & (months < order[0])).any():
        raise _refusal(grid, "The order of its periods does not show in which month a year begins")

    grid.notes.append("Moved the periods from January on to the second calendar year of each split year.")
    if len(dated.rows) < len(block.rows) or len(dated.columns) < len(block.columns):
        grid.notes.append("Left out the totals of split years, which are no calendar years.")
    return replace(dated, year=dated.year + (months < order[0]))


def _without_whole_years(block: Block) -> Block:
    is_period = np.array([bool(text) for text in block.periods.texts])[block.periods.codes]
    if is_period.all():
        return block
    return block.only_columns(is_period[0]) if is_period.shape[1] > 1 else block.only(is_period[:, 0])


def _order_through_new_year(block: Block, months: np.ndarray) -> list[int]:
    """The months of the fullest years, earliest first. Empty unless all run in step from December into January."""
    if months.shape[1] > 1:
        names = pd.factorize(np.array(block.names, object))[0]
        groups = combinations([np.broadcast_to(block.year[0], len(names)), names])
    else:
        labels = [label for label in block.labels if not (label.is_numeric or label.says(Header.REMARK))]
        groups = combinations(block.row_times[:1], labels)
    listed = np.broadcast_to(months.ravel(), len(groups))
    sizes = np.bincount(groups)
    fullest = np.flatnonzero(sizes == sizes.max())[:_YEARS_COMPARED]
    orders = {tuple(pd.unique(listed[groups == group])) for group in fullest}
    if len(orders) > 1:
        return []
    as_listed = list(orders.pop())
    for order in (as_listed, as_listed[::-1]):
        steps = np.diff(order)
        if set(steps % MONTHS) in ({1}, {3}) and steps.min() < 0:
            return order
    return []


def _refusal(grid: Grid, reason: str) -> UserError:
    return UserError(
        f"{grid.name} has months or quarters of fiscal years. {reason}. Write the years as 2021-22 and list a year's "
        "months in order, or write the periods with their calendar years, as in 2022-01."
    )
