"""Figures about the open years."""

import calendar
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from co2cast.outlook.open_years import OpenYears
from co2cast.outlook.policy import known_values
from co2cast.reporting.style import INK, NOWCAST, by_year, canvas, line, short

YEARS_BEFORE = 12


def nowcast_chart(nowcast: OpenYears, place: str) -> Figure:
    dataset = nowcast.outlook.dataset
    roles = dataset.roles
    ours = {"region": place, "target": dataset.total}

    def of_the_total(table: pd.DataFrame) -> pd.DataFrame:
        return table[table[list(ours)].eq(ours).all(axis=1)]

    rows = of_the_total(nowcast.frame)
    moves = of_the_total(nowcast.history)
    figure, [axes, *below] = canvas(2.7, 2 if len(moves) else 1, columns=1)
    history = known_values(dataset, place, dataset.total).tail(YEARS_BEFORE)
    axes.plot(history, color=INK, marker=".", label="Inventory")
    draw_nowcast(axes, history, rows)
    by_year(axes, roles.unit(dataset.total))
    axes.set(title=short(f"{place}: {roles.subject}", 52), xlabel="")
    axes.legend(frameon=False)
    for panel in below:
        for number, (year, path) in enumerate(moves.groupby("year")):
            style = line(number)
            panel.plot(path["months"], path["predicted"], marker="o", markersize=3, label=str(year), **style)
            panel.fill_between(path["months"], path["lower"], path["upper"], color=style["color"], alpha=0.15, lw=0)
        by_year(panel, roles.unit(dataset.total))
        panel.set_xticks(range(13), ["None", *calendar.month_abbr[1:]])
        panel.set(xlabel="Months known", title="How the estimate has moved, with its 90 % range")
        panel.legend(frameon=False)
    return figure


def draw_nowcast(axes: Axes, history: pd.Series, rows: pd.DataFrame) -> None:
    """Hollow points with their 90 % ranges, joined to the last known value."""
    years = [*history.index[-1:], *rows["year"]]
    values = [*history.iloc[-1:], *rows["predicted"]]
    axes.plot(years, values, color=NOWCAST, linewidth=1.2, zorder=3)
    axes.vlines(rows["year"], rows["lower"], rows["upper"], color=NOWCAST, linewidth=1.2, zorder=3)
    point: dict[str, Any] = {
        "marker": "o",
        "markersize": 4.5,
        "markerfacecolor": "white",
        "linestyle": "none",
        "zorder": 4,
    }
    axes.plot(rows["year"], rows["predicted"], color=NOWCAST, label="Early estimate (nowcast)", **point)
