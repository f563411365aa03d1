"""A nowcast in words and tables, which the terminal and the report both show."""

import calendar

import pandas as pd

from co2cast.errors import counted
from co2cast.outlook.open_years import OpenYears
from co2cast.reporting.tables import amount, number, per_cent, span, worded


def by_series(nowcast: OpenYears) -> pd.DataFrame:
    """The region in focus, every year's total first."""
    rows = nowcast.outlook.of_focus(nowcast.changes)
    total = nowcast.outlook.dataset.total
    rows = rows.assign(is_part=rows["target"] != total).sort_values(["is_part", "year"], kind="stable")
    scores = rows.merge(nowcast.scores, how="left", on=["region", "target", "year"]).set_axis(rows.index)
    record = {
        "Past miss": scores["wape"].map(_miss),
        "Of last value": scores["wape_of_last"].map(_miss),
        "Verdict": scores["beats_last"].map({True: "", False: "no better"}).fillna(""),
    }
    return _estimates(rows, {"Year": rows["year"], "Series": rows["target"]}).join(worded(pd.DataFrame(record)))


def by_region(nowcast: OpenYears) -> pd.DataFrame:
    """Every place's total, largest first."""
    rows = nowcast.changes[nowcast.changes["target"] == nowcast.outlook.dataset.total].merge(nowcast.basis)
    rows = rows.iloc[(-rows.groupby("region")["predicted"].transform("first")).argsort(kind="stable")]
    return _estimates(rows, {"Region": rows["region"], "Year": rows["year"]}).assign(**{"Rests on": rows["rests_on"]})


def known(nowcast: OpenYears) -> pd.DataFrame:
    rows = nowcast.outlook.of_members(nowcast.known)
    columns = {
        "Series": rows["column"],
        "Region": rows["region"] if nowcast.outlook.focus in nowcast.outlook.dataset.groups else "",
        "Year": rows["year"],
        "Known": [_extent(months, last) for months, last in zip(rows["months"], rows["last_month"], strict=True)],
        "Share of the year": (100 * rows["share"]).map(per_cent).where(rows["months"] > 0, ""),
        "On the year before": rows["change"].map(_change),
    }
    return worded(pd.DataFrame(columns))


def moves(nowcast: OpenYears) -> pd.DataFrame:
    """The total of the region in focus, month by month."""
    rows = nowcast.outlook.of_focus(nowcast.history)
    rows = rows[rows["target"] == nowcast.outlook.dataset.total]
    columns = {
        "Year": rows["year"],
        "Months known": [f"to {calendar.month_name[months]}" if months else "none" for months in rows["months"]],
        "Estimate": [number(value, 4) for value in rows["predicted"]],
        "90 % range": list(map(span, rows["lower"], rows["upper"])),
    }
    return worded(pd.DataFrame(columns))


def finding(nowcast: OpenYears) -> str:
    outlook = nowcast.outlook
    row = nowcast.latest
    unit = outlook.dataset.roles.unit(outlook.dataset.total)
    sentence = (
        f"Emissions in {outlook.focus} in {row['year']} are estimated at {amount(row.predicted, unit)} "
        f"(90 % range {span(row.lower, row.upper)})"
    )
    if pd.notna(row.change):
        sentence += f", {abs(row.change):.1f} % {'above' if row.change > 0 else 'below'} {row['year'] - 1}"
    return f"{sentence}."


def _estimates(rows: pd.DataFrame, labels: dict[str, pd.Series]) -> pd.DataFrame:
    columns = {
        "Estimate": rows["predicted"],
        "90 % range": list(map(span, rows["lower"], rows["upper"])),
        "Year before": rows["before"],
        "Change": rows["change"].map(_change),
    }
    return worded(pd.DataFrame(labels | columns))


def _extent(months: int, last: int) -> str:
    if not months:
        return "a forecast"
    if months == 12:
        return "the whole year"
    return f"to {calendar.month_name[last]}" + (
        "" if months == last else f", with {counted(last - months, 'month')} missing"
    )


def _miss(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.1f} %"


def _change(value: float) -> str:
    return "" if pd.isna(value) else f"{value:+.1f} %"
