"""Scores worded for people, as tables of text that the terminal and the pages both show."""

import math
from typing import Any

import pandas as pd

from co2cast.errors import counted

DIRECTIONS = {1: "higher", -1: "lower", 0: "none"}


def number(value: Any, digits: int = 3, sign: str = "") -> str:
    """About `digits` significant figures; empty if undefined."""
    if pd.isna(value):
        return ""
    if not math.isfinite(value) or (value and not 1e-3 <= abs(value) < 1e12):
        return f"{value:{sign}.{digits - 1}e}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:{sign},.{decimals}f}"


def amount(value: Any, unit: str) -> str:
    return f"{number(value)} {unit}".strip()


def per_cent(value: Any, sign: str = "") -> str:
    return "" if pd.isna(value) else f"{value:{sign}z,.0f} %"


def span(low: Any, high: Any) -> str:
    return f"{number(low)} to {number(high)}"


def is_numeric(column: pd.Series) -> bool:
    return bool(column.str.fullmatch(r"([-+]?[\d.,]+(e[-+]\d+)?( %)?)?").all())


def worded(table: pd.DataFrame, digits: int = 3) -> pd.DataFrame:
    """Any table as text, without the columns that would be empty."""

    def as_text(value: Any) -> str:
        return number(value, digits) if isinstance(value, float) or pd.isna(value) else str(value)

    text = table.astype(object).map(as_text)
    return text.loc[:, (text != "").any()]


def total_board(board: pd.DataFrame) -> pd.DataFrame:
    """The leaderboard's rows for the total."""
    rows = board[board["target"] == board["target"].iloc[0]]
    columns = {
        "Ahead": ahead(rows),
        "Model": rows["model"],
        "MAPE %": rows["mape"],
        "WAPE %": rows.get("wape", ""),
        "MAE": rows["mae"],
        "MSE (std)": rows["mse"],
        "Covered": rows["coverage"].map(per_cent),
        "Interval score": rows["interval_score"],
        "Skill (90 % range)": [_skill(row) for row in rows.itertuples()],
        "Verdict": rows["verdict"],
    }
    return worded(pd.DataFrame(columns))


def sector_board(board: pd.DataFrame, models: list[str]) -> pd.DataFrame:
    rows = board[(board["target"] != board["target"].iloc[0]) & board["model"].isin(models)]
    columns = {
        "Sector": rows["target"],
        "Ahead": ahead(rows),
        "Model": rows["model"] if len(models) > 1 else "",
        "MAE": rows["mae"],
        "Covered": rows["coverage"].map(per_cent),
        "Best baseline": rows["baseline"],
        "Skill (90 % range)": [_skill(row) for row in rows.itertuples()],
        "Verdict": rows["verdict"],
    }
    return worded(pd.DataFrame(columns))


def ahead(rows: pd.DataFrame) -> pd.Series:
    """Each row's horizon in words, such as "5 y", or "1 y, 9 months" for a nowcast."""
    years = (rows["horizon"].astype(int).astype(str) + " y").replace("0 y", "")
    if "months" not in rows:
        return years
    known = rows["months"].map(lambda months: counted(int(months), "month"))
    return years + ", " + known


def _skill(row: Any) -> str:
    if row.model == row.baseline:
        return ""
    interval = "" if pd.isna(row.skill_low) else f" ({row.skill_low:+,.0f} to {row.skill_high:+,.0f})"
    return per_cent(row.skill, "+") + interval


def importance(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Driver": table["driver"],
        "Importance": table["importance"],
        "Spread": table["spread"],
        "Goes with": table["direction"].map(DIRECTIONS),
        "Rank (80 % of fits)": table["rank_low"].astype(str) + " to " + table["rank_high"].astype(str),
        "Same sign": (100 * table["sign_agreement"])
        .map(per_cent)
        .mask(table.get("imposed", False) & (table["direction"] != 0), "imposed")
        .mask(table["direction"] == 0, ""),
    }
    return worded(pd.DataFrame(columns))


def effects(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row per driver and a column per series. A sign that the roles impose has a star."""
    starred = (table["imposed"] != 0) & (column == "held")

    def as_cell(value: float, has_star: bool) -> str:
        if pd.isna(value):
            return "?"
        if abs(value) < 1e-9:
            return "·"
        star = "*" if has_star else ""
        return f"{value:+.2f}{star}"

    cells = [as_cell(value, has_star) for value, has_star in zip(table[column], starred, strict=True)]
    grid = table.assign(cell=cells).pivot(index="driver", columns="series", values="cell")
    return grid.loc[table["driver"].unique(), table["series"].unique()].reset_index(names=" Driver")


def odds(probability: float) -> str:
    """A thousand paths cannot show that anything is certain."""
    if pd.isna(probability):
        return ""
    if probability < 0.01:
        return "under 1 %"
    if probability > 0.99:
        return "over 99 %"
    return per_cent(100 * probability)
