"""Figures about a search, a model's errors and what it leans on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from co2cast.data.roles import Roles
from co2cast.evaluation.metrics import LABELS
from co2cast.reporting.style import BLUE, GREY, INK, ORANGE, by_year, canvas, line, log_scale, short, unit_label

MOST_BARS = 15
DIRECTIONS = {1: ("goes with higher emissions", ORANGE), -1: ("goes with lower emissions", BLUE), 0: ("neither", GREY)}


def search_history(trials: pd.DataFrame, metric: str, kept: Sequence[int] = ()) -> Figure:
    figure, [axes] = canvas()
    value = trials["value"].astype(float)
    for state, label, marker, colour in (("COMPLETE", "finished", "o", BLUE), ("PRUNED", "stopped early", "x", GREY)):
        chosen = trials["state"] == state
        axes.scatter(trials["number"][chosen], value[chosen], s=22, marker=marker, color=colour, label=label)
    if kept:
        axes.scatter(kept, value[list(kept)], s=90, facecolors="none", edgecolors=INK, label="kept")
    best = value.where(trials["state"] == "COMPLETE")
    best = (best.cummax() if metric == "r2" else best.cummin()).ffill()
    axes.step(trials["number"], best, where="post", color=ORANGE, label="best so far")
    if value.min() > 0 and value.max() > 10 * value.min():
        log_scale(axes)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Trial", ylabel=f"Tuning score ({LABELS[metric]})", title="Search history")
    axes.legend(frameon=False)
    return figure


def bars(values: pd.Series, label: str, title: str = "", colours: Sequence[str] | str = BLUE) -> Figure:
    figure, [axes] = canvas(1.3 + 0.3 * len(values))
    axes.barh(range(len(values)), values, color=colours)
    axes.set_yticks(range(len(values)), [short(str(name)) for name in values.index])
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set(xlabel=label, title=title)
    return figure


def importance(table: pd.DataFrame, directed: bool = True) -> Figure:
    top = table.head(MOST_BARS)
    sizes = top.set_index("driver")["importance"]
    label = "Rise in standardised MSE when shuffled (± sd over fits)"
    if directed:
        sizes = sizes.clip(lower=0) * top["direction"].to_numpy()
    figure = bars(sizes, label, colours=[DIRECTIONS[sign][1] for sign in top["direction"]] if directed else BLUE)
    axes = figure.axes[0]
    axes.errorbar(sizes, range(len(top)), xerr=top["spread"], fmt="none", ecolor=INK, elinewidth=0.8, capsize=2)
    if directed:
        handles = [Patch(label=DIRECTIONS[sign][0], color=DIRECTIONS[sign][1]) for sign in (-1, 1)]
        figure.legend(handles=handles, frameon=False, loc="outside upper center", ncols=2)
        figure.set_figheight(figure.get_figheight() + 0.3)
    return figure


def partial_dependence(
    dependence: pd.DataFrame, drivers: Sequence[str], roles: Roles, series: str, many: bool
) -> Figure:
    """A panel for each driver's effect. With `many` regions, a driver is shown by its place in each region's range."""
    figure, panels = canvas(2.3, len(drivers))
    for axes, driver in zip(panels, drivers, strict=True):
        curve = dependence[dependence["driver"] == driver]
        axes.plot(100 * curve["quantile"] if many else curve["value"], curve["effect"], marker="o", color=BLUE)
        axes.set_title(short(driver), fontsize=10)
        axes.set_xlabel("percentile within the region" if many else unit_label(roles.unit(driver)))
    figure.supylabel(short(f"Change in {series} ({unit_label(roles.unit(series))})", 60), fontsize=10)
    return figure


def against_actual(predictions: pd.DataFrame, history: pd.Series, unit: str, title: str = "") -> Figure:
    """One region's total: each model's prediction of each year, over what happened."""
    figure, [axes] = canvas()
    axes.plot(history.index, history, color=INK, marker=".", label="actual")
    for number, (model, rows) in enumerate(predictions.groupby("model", sort=False)):
        path = rows.groupby("year")[["predicted", "lower", "upper"]].mean()
        axes.plot(path.index, path["predicted"], marker="o", markersize=3, label=model, **line(number))
        if number == 0 and path["lower"].notna().any():
            axes.fill_between(
                path.index, path["lower"], path["upper"], color=BLUE, alpha=0.15, linewidth=0, label="its 90 % interval"
            )
    by_year(axes, unit)
    axes.set_title(short(title, 70))
    axes.legend(frameon=False)
    return figure


def error_by_horizon(board: pd.DataFrame) -> Figure:
    figure, [axes] = canvas()
    lead = "horizon"
    label = "Years ahead"
    if "months" in board:
        board = board[board["horizon"] == board["horizon"].min()]
        lead = "months"
        label = "Months known"
    for number, (model, rows) in enumerate(board.groupby("model", sort=False)):
        axes.plot(rows[lead], rows["mape"], marker="o", label=model, **line(number))
    axes.set_xticks(board[lead].unique())
    if board["mape"].max() > 10 * board["mape"].min() > 0:
        log_scale(axes)
    else:
        axes.set_ylim(bottom=0)
    axes.set(xlabel=label, ylabel="Error of the total (MAPE, %)")
    axes.legend(frameon=False)
    return figure


def curves(panels: Mapping[str, Mapping[str, pd.Series]], x: str, y: str) -> Figure:
    """Losses on a log scale: a panel per title, a line per name."""
    figure, all_axes = canvas(3.8 if len(panels) == 1 else 2.3, len(panels), columns=1)
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        for number, (name, values) in enumerate(lines.items()):
            axes.plot(values.index, values, label=name, **line(number))
        axes.set(xlabel=x, ylabel=y, title=title)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        log_scale(axes)
        axes.legend(frameon=False)
    return figure


def heat_map(correlations: pd.DataFrame) -> Figure:
    count = len(correlations)
    figure, [axes] = canvas()
    figure.set_size_inches(max(6.6, 0.16 * count + 2), max(5.6, 0.16 * count + 1))
    image = axes.imshow(np.ma.masked_invalid(correlations), cmap="RdBu_r", vmin=-1, vmax=1)
    names = [name if len(name) < 33 else f"{name[:31]}…" for name in correlations.columns]
    size = 9 if count < 25 else 7
    axes.set_xticks(range(count), names, rotation=90, fontsize=size)
    axes.set_yticks(range(count), names, fontsize=size)
    axes.grid(visible=False)
    figure.colorbar(image, ax=axes, shrink=0.6, label="Correlation within a region")
    return figure
