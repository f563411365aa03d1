"""What makes the points of outside projections unfit to use. Their regions and columns are spelt as the table's."""

import pandas as pd

from co2cast.data.projections import KEYS
from co2cast.data.reading.cells import differ
from co2cast.data.reading.limits import check_size
from co2cast.errors import UserError

# Growth is taken for shares if nearly all of it is tiny, in a column that has moved at least ten times as much.
TINY_GROWTH = 0.1  # per cent
USUAL_GROWTH = 1.0
FEWEST_RATES = 3
RECENT_YEARS = 10


def sound_points(points: pd.DataFrame) -> pd.DataFrame:
    """The points in the order of their keys, each once."""
    remedy = "Give fewer editions, regions or years."
    check_size("The table of projections", len(points), "points", remedy)
    points = points.sort_values([*KEYS, "year"], ignore_index=True)
    paths = points.groupby(KEYS)
    counts = paths[["value", "growth"]].transform("count")
    _refuse(points, (counts > 0).all(axis=1), "has both values and growth. Give a path in one way only.")

    numbers = points["value"].fillna(points["growth"])
    is_repeat = points.duplicated([*KEYS, "year"])
    disagrees = is_repeat & differ(numbers.to_numpy(), numbers.shift().to_numpy())
    _refuse(points, disagrees, "has two different numbers for {year}. Remove one, or give it another source's name.")
    _refuse(points, points["growth"] <= -100, "has a growth of {growth:g} % in {year}. To end at zero, give values.")

    years = paths["year"].transform("max") - paths["year"].transform("min")
    _refuse(
        points,
        (years == 0) & points["value"].notna(),
        "has a value for {year} alone. Only a projection's changes are used, so add the year that it starts from.",
    )
    _refuse(
        points,
        points.groupby(["source", "origin"])["year"].transform("max") < points["origin"],
        "ends before its origin. The origin is the table's last year when the projection came out: give that year.",
    )
    if len(points):
        check_size("The table of projections", paths.ngroups * int(years.max() + 2), "cells", remedy)
    return points[~is_repeat].reset_index(drop=True)


def require_per_cent(points: pd.DataFrame, table: pd.DataFrame) -> None:
    """Refuse growth that is written as 0.02 for 2 %, as a spreadsheet stores a cell that it shows in per cent."""
    rates = points[points["growth"].abs() > 0]
    for _, edition in rates.groupby(["source", "origin", "column"]):
        if len(edition) < FEWEST_RATES or edition["growth"].abs().quantile(0.9) >= TINY_GROWTH:
            continue
        column = edition["column"].iloc[0]
        history = table[table["region"].isin(edition["region"])].dropna(subset=column).sort_values("year")
        recent = history.groupby("region").tail(RECENT_YEARS + 1)
        usual = 100 * recent.groupby("region")[column].pct_change().abs().median()
        if usual >= USUAL_GROWTH:
            _refuse(
                edition,
                edition["growth"].notna(),
                f"has a growth of {{growth:g}} in {{year}}, where the table moves by {usual:.1f} % a year. Growth is "
                "in per cent: write 2, not 0.02. If the path really is so flat, give it as values.",
            )


def _refuse(points: pd.DataFrame, is_wrong: pd.Series, problem: str) -> None:
    """`problem` may name the fields of the first wrong point, in braces."""
    if is_wrong.any():
        point = points[is_wrong].iloc[0]
        path = f"The projection of {point['column']!r} for {point['region']} by {point['source']!r}"
        raise UserError(f"{path} (origin {point['origin']}) {problem.format(**point.to_dict())}")
