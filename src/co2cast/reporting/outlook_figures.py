"""Figures about a forecast, for the region in focus."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter

from co2cast.drivers.reach import trend_only
from co2cast.prediction.outlook import Outlook
from co2cast.reporting.model_figures import bars
from co2cast.reporting.style import BLUE, GREY, INK, ORANGE, RED, by_year, canvas, line, short, unit_label

MOST_SECTORS = 12
MOST_DRIVERS = 60
SOURCES: dict[str, Any] = {"observed": "-", "stated": "--", "following": ":"}


def fan_chart(outlook: Outlook) -> Figure:
    dataset = outlook.dataset
    figure, [axes] = canvas(4.4)
    _paths(axes, outlook, dataset.total)
    marks = outlook.marks[outlook.marks["region"] == dataset.regions[dataset.members(outlook.focus)[0]]]
    if marks["beyond_backtest"].any():
        edge = marks.loc[marks["beyond_backtest"], "year"].min() - 0.5
        axes.axvline(edge, color=GREY, linestyle=":", label="end of the backtested horizon")
    axes.set_title(short(f"{outlook.focus}: {dataset.roles.title or dataset.total}", 70))
    figure.legend(frameon=False, loc="outside lower center", ncols=2)
    return figure


def sectors(outlook: Outlook) -> Figure:
    dataset, on_trend = outlook.dataset, trend_only(outlook.dataset)
    predicted = set(outlook.of_focus(outlook.frame)["target"])
    names = [name for name in (*dataset.roles.series[1:], dataset.roles.residual) if name in predicted][:MOST_SECTORS]
    figure, panels = canvas(2.1, len(names))
    for axes, name in zip(panels, names, strict=True):
        _paths(axes, outlook, name)
        axes.set_title(short(name + " (trend only)" * (name in on_trend), 28), fontsize=10)
        axes.set_xlabel("Year" if axes in panels[-2:] else "")
    return figure


def drivers(outlook: Outlook) -> Figure:
    """Each driver's past and paths. Stated ones come first, since a table may have more than fit."""
    roles, rows = outlook.dataset.roles, outlook.of_focus(outlook.drivers)
    stated, present = {name for each in outlook.scenarios for name in each.drivers}, set(rows["driver"])
    names = sorted((name for name in roles.drivers if name in present), key=lambda name: name not in stated)[
        :MOST_DRIVERS
    ]
    figure, panels = canvas(1.9, max(len(names), 1), columns=2 if len(names) < 9 else 3)
    for axes, name in zip(panels, names, strict=False):
        for number, (_, path) in enumerate(rows[rows["driver"] == name].groupby("scenario", sort=False)):
            # Each run of years of one source is drawn from the year before it, so that the line is unbroken.
            for _, run in path.groupby((path["source"] != path["source"].shift()).cumsum()):
                source, drawn = run["source"].iloc[0], path.loc[: run.index[-1]].tail(len(run) + 1)
                colour = INK if source == "observed" else line(number)["color"]
                axes.plot(drawn["year"], drawn["value"], color=colour, linestyle=SOURCES[source])
        by_year(axes, roles.unit(name))
        axes.yaxis.set_major_formatter(
            EngFormatter(sep="") if axes.get_ylim()[1] > 1e5 else axes.yaxis.get_major_formatter()
        )
        axes.set(xlabel="", ylabel=short(roles.unit(name), 22))
        axes.set_title(short(name, 28), fontsize=10)
    kinds = [
        Line2D([], [], color=INK if source == "observed" else GREY, linestyle=dash, label=source)
        for source, dash in SOURCES.items()
    ]
    scenarios = [Patch(color=line(number)["color"], label=each.name) for number, each in enumerate(outlook.scenarios)]
    figure.legend(handles=[*kinds, *scenarios], frameon=False, loc="outside lower center", ncols=3)
    figure.set_figheight(figure.get_figheight() + 0.6)
    return figure


def kaya(outlook: Outlook) -> Figure:
    table, dataset = outlook.of_focus(outlook.kaya), outlook.dataset
    change = table.set_index("factor")["change"]
    change["All together"] = change.sum()
    colours = [ORANGE if value > 0 else BLUE for value in change.iloc[:-1]] + [GREY]
    unit = unit_label(dataset.roles.unit(dataset.total))
    return bars(change, f"Change from {table['from'].iloc[0]} to {table['to'].iloc[0]} ({unit})", colours=colours)


def _paths(axes: Axes, outlook: Outlook, series: str) -> None:
    history, forecast = outlook.history(series), outlook.of_focus(outlook.frame)
    axes.plot(history.index, history, color=INK, label="observed")
    start = pd.DataFrame(dict.fromkeys(("predicted", "lower", "upper"), history.tail(1)))
    highest = history.max()
    for number, (scenario, rows) in enumerate(forecast[forecast["target"] == series].groupby("scenario", sort=False)):
        path = pd.concat([start, rows.set_index("year")[start.columns]])
        axes.plot(path.index, path["predicted"], label=f"scenario {scenario}", **line(number))
        highest = max(highest, path["predicted"].max())
        if number == 0:
            axes.fill_between(
                path.index, path["lower"], path["upper"], color=BLUE, alpha=0.15, linewidth=0, label="its 90 % interval"
            )
    targets = outlook.of_focus(outlook.targets).drop_duplicates("name")
    for target in targets[(targets["series"] == series) & targets["from_year"].isna()].itertuples():
        axes.plot(target.year, target.goal, "D", color=RED, label=short(target.name), clip_on=False)
    top = axes.get_ylim()[1]
    if history.min() >= 0 and highest > 0:  # a far, wide band must not flatten the history
        axes.set_ylim(0, min(top, 2.5 * highest))
    by_year(axes, outlook.dataset.roles.unit(series))
