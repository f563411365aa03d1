"""Figures about a forecast, for the region in focus."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from co2cast.forecasters.change.terms import trend_only
from co2cast.prediction.outlook import Outlook
from co2cast.reporting.model_figures import bars
from co2cast.reporting.style import BLUE, GREY, INK, ORANGE, RED, by_year, canvas, line, short, unit_label

MOST_SECTORS = 12


def fan_chart(outlook: Outlook) -> Figure:
    dataset = outlook.dataset
    figure, [axes] = canvas(4.4)
    _paths(axes, outlook, dataset.total)
    marks = outlook.of_focus(outlook.marks)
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
    for target in targets[targets["series"] == series].itertuples():
        axes.plot(target.year, target.goal, "D", color=RED, label=short(target.name), clip_on=False)
    top = axes.get_ylim()[1]
    if history.min() >= 0 and highest > 0:  # a far, wide band must not flatten the history
        axes.set_ylim(0, min(top, 2.5 * highest))
    by_year(axes, outlook.dataset.roles.unit(series))
