"""Figures about a forecast, for the region in focus."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter

from co2cast.forecasters.reach import trend_only
from co2cast.outlook.forecast import Forecast
from co2cast.reporting import target_rows
from co2cast.reporting.model_figures import bars
from co2cast.reporting.nowcast_figures import draw_nowcast
from co2cast.reporting.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    RED,
    YELLOW,
    by_year,
    canvas,
    legend_below,
    line,
    short,
    unit_label,
)
from co2cast.reporting.tables import odds
from co2cast.reporting.words import spelt_out

MOST_SECTORS = 12
MOST_DRIVERS = 8
MOST_PANELS = 6
MARKERS = "Ds^vPX*o"
# Paul Tol's muted palette, in which neighbours differ for colour-blind readers too.
LAYERS = ("#332288", "#88CCEE", "#117733", "#DDCC77", "#CC6677", "#44AA99", "#882255", "#999933", "#BBBBBB")
SOURCE_COLOURS = (PINK, RED, GREEN)
SOURCE_MARKERS = "x+1"
SOURCE_NAMES = {"observed": "Known", "stated": "Set by the scenario", "following": "Follows"}
SOURCES: dict[str, Any] = {"observed": "-", "stated": "--", "following": ":"}


def fan_chart(outlook: Forecast) -> Figure:
    dataset = outlook.dataset
    figure, [axes] = canvas(3.3)
    focused = replace(
        outlook, dataset=dataset.reporting([outlook.focus]), scenarios=outlook.scenarios[:1], levels=[0.5]
    )
    inner = outlook.of_focus(focused.frame)
    _paths(axes, outlook, dataset.total, inner[inner["target"] == dataset.total])
    axes.set(title=short(f"{outlook.focus}: {dataset.roles.subject}", 52), xlabel="")
    legend_below(figure, *axes.get_legend_handles_labels())
    return figure


def stacked(outlook: Forecast) -> Figure:
    """The parts of the total, past and ahead, in a panel for each scenario. Removals lie below zero."""
    dataset = outlook.dataset
    roles = outlook.dataset.roles
    forecast = outlook.of_focus(outlook.frame)
    names = [dataset.series[part] for part in dataset.shown if part in dataset.parts]
    past = pd.DataFrame({name: outlook.history(name) for name in names}).reindex(outlook.history(dataset.total).index)
    largest = past.abs().tail(10).mean().sort_values(ascending=False).index
    scenarios = outlook.scenarios[:MOST_PANELS]
    figure, panels = canvas(3.2 if len(scenarios) == 1 else 2.4, len(scenarios))
    for axes, scenario in zip(panels, scenarios, strict=True):
        ahead = forecast[forecast["scenario"] == scenario.name].pivot(
            index="year", columns="target", values="predicted"
        )
        parts = pd.concat([past, ahead.reindex(columns=names)])[largest].interpolate(limit_area="inside").fillna(0)
        parts = parts.rename(columns=roles.label)
        if len(largest) > len(LAYERS):
            parts = parts.iloc[:, : len(LAYERS) - 1].assign(
                **{"The other sectors": parts.iloc[:, len(LAYERS) - 1 :].sum(axis=1)}
            )
        style: dict[str, Any] = {"colors": LAYERS[: parts.shape[1]], "edgecolor": "white", "linewidth": 0.3}
        layers = axes.stackplot(parts.index, parts.clip(lower=0).T, **style)
        axes.stackplot(parts.index, parts.clip(upper=0).T, **style)
        axes.axvspan(past.index[-1], outlook.until, color="white", alpha=0.3, linewidth=0)
        edge = axes.axvline(past.index[-1], color=INK, linewidth=0.8, linestyle=":")
        if axes is not panels[0]:
            axes.sharey(panels[0])
        by_year(axes, roles.unit(dataset.total))
        axes.set(xlabel="", xlim=(parts.index[0], outlook.until))
        axes.set_title(short(spelt_out(scenario.name), 26), fontsize=10)
    legend_below(figure, [*layers[::-1], edge], [*parts.columns[::-1], "The forecast starts"])
    return figure


def sectors(outlook: Forecast) -> Figure:
    dataset = outlook.dataset
    on_trend = trend_only(outlook.dataset)
    predicted = set(outlook.of_focus(outlook.frame)["target"])
    names = [name for name in (*dataset.roles.series[1:], dataset.roles.residual) if name in predicted][:MOST_SECTORS]
    figure, panels = canvas(1.9, len(names))
    for axes, name in zip(panels, names, strict=True):
        _paths(axes, outlook, name)
        axes.set_title(
            short(dataset.roles.label(name) + (" (trend only)" if name in on_trend else ""), 26), fontsize=10
        )
        axes.set_xlabel("")
    keys = {label: mark for axes in panels for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    legend_below(figure, list(keys.values()), list(keys))
    return figure


def drivers(outlook: Forecast) -> Figure:
    """Each driver's past and paths. Of many, the stated ones and then those that move the total most."""
    roles = outlook.dataset.roles
    rows = outlook.of_focus(outlook.drivers)
    stated = {name for each in outlook.scenarios for name in each.drivers}
    present = set(rows["driver"])
    names = [name for name in roles.drivers if name in present]
    if len(names) > MOST_DRIVERS:
        effect = outlook.of_focus(outlook.sensitivity).groupby("driver")["following"].first().abs()
        names = sorted(names, key=lambda name: (name not in stated, -effect.get(name, 0)))[:MOST_DRIVERS]
    figure, panels = canvas(1.7, max(len(names), 1))
    for axes, name in zip(panels, names, strict=False):
        # The first scenario is drawn last, so that it shows where they agree.
        for number, (_, path) in reversed(
            list(enumerate(rows[rows["driver"] == name].groupby("scenario", sort=False)))
        ):
            # Each run of years of one source is drawn from the year before it, so that the line is unbroken.
            for _, run in path.groupby((path["source"] != path["source"].shift()).cumsum()):
                source = run["source"].iloc[0]
                drawn = path.loc[: run.index[-1]].tail(len(run) + 1)
                colour = INK if source == "observed" else line(number)["color"]
                axes.plot(drawn["year"], drawn["value"], color=colour, linestyle=SOURCES[source])
        by_year(axes, roles.unit(name))
        axes.yaxis.set_major_formatter(
            EngFormatter(sep="") if axes.get_ylim()[1] > 1e5 else axes.yaxis.get_major_formatter()
        )
        axes.set(xlabel="", ylabel=short(roles.unit(name), 18))
        axes.set_title(short(roles.label(name), 26), fontsize=10)
    keys = {
        SOURCE_NAMES[source]: Line2D([], [], color=INK if source == "observed" else GREY, linestyle=dash)
        for source, dash in SOURCES.items()
        if source in set(rows["source"])
    }
    scenarios = {spelt_out(each.name): Patch(color=line(at)["color"]) for at, each in enumerate(outlook.scenarios)}
    legend_below(figure, [*keys.values(), *scenarios.values()], [*keys, *scenarios])
    return figure


def kaya(outlook: Forecast) -> Figure:
    table = outlook.of_focus(outlook.kaya)
    dataset = outlook.dataset
    change = table.set_index("factor")["change"]
    change["All together"] = change.sum()
    colours = [ORANGE if value > 0 else BLUE for value in change.iloc[:-1]] + [GREY]
    unit = unit_label(dataset.roles.unit(dataset.total))
    return bars(change, f"Change from {table['from'].iloc[0]} to {table['to'].iloc[0]} ({unit})", colours=colours)


def _paths(axes: Axes, outlook: Forecast, series: str, inner: pd.DataFrame | None = None) -> None:
    """The past, any nowcast, each scenario's path with the first one's band, and targets. `inner` has a 50 % band."""
    history = outlook.history(series)
    forecast = outlook.of_focus(outlook.frame)
    forecast = forecast[forecast["target"] == series]
    known_until = outlook.open_through(outlook.focus)
    axes.plot(history.index, history, color=INK, label="Inventory")
    early = forecast[(forecast["scenario"] == outlook.scenarios[0].name) & (forecast["year"] <= known_until)]
    if len(early):
        draw_nowcast(axes, history, early)

    def from_the_start(rows: pd.DataFrame, column: str) -> pd.Series:
        return pd.concat([history.tail(1), rows.set_index("year")[column]])

    for number, (scenario, rows) in enumerate(forecast.groupby("scenario", sort=False)):
        path = from_the_start(rows, "predicted").loc[min(known_until, outlook.until) :]
        axes.plot(path, label=spelt_out(str(scenario)), **line(number))
    first = forecast[forecast["scenario"] == outlook.scenarios[0].name]
    whose = f" of {spelt_out(outlook.scenarios[0].name)}" if len(outlook.scenarios) > 1 else ""
    for rows, suffix, label in ((first, "", f"90 % range{whose}"), (inner, "_50", None)):
        if rows is not None:
            lower = from_the_start(rows, "lower" + suffix)
            upper = from_the_start(rows, "upper" + suffix)
            axes.fill_between(lower.index, lower, upper, color=BLUE, alpha=0.14, linewidth=0, label=label)
    _sources(axes, outlook, series, with_odds=inner is not None)
    _targets(axes, outlook, series, first.set_index("year")["predicted"])
    highest = max(history.max(), forecast["predicted"].max())
    if history.min() >= 0 and highest > 0:  # a far, wide band must not flatten the history
        axes.set_ylim(min(0, axes.dataLim.ymin), min(axes.get_ylim()[1], 2.5 * highest))
    by_year(axes, outlook.dataset.roles.unit(series))


def _targets(axes: Axes, outlook: Forecast, series: str, path: pd.Series) -> None:
    """A mark for each goal or ceiling, and a line at the year of a peak. `path` is the first scenario's."""
    style: dict[str, Any] = {"markerfacecolor": YELLOW, "markeredgecolor": INK, "clip_on": False, "zorder": 5}
    for (target, rows), marker in zip(target_rows.of_focus(outlook), cycle(MARKERS)):
        row = rows.iloc[0]
        if target.series != series or target.budget is not None or pd.isna(row["goal"]):
            continue
        if target.peak_by is not None:
            axes.axvline(target.peak_by, color=GREY, linestyle="--", linewidth=0.9, label=target.name)
        elif target.per is None:
            goals = target.ceilings or {target.year: row["goal"]}
            size = 4 if target.ceilings else 7
            axes.plot(list(goals), list(goals.values()), marker, label=target.name, markersize=size, **style)
        elif not target.ceilings and target.year in path.index and row["predicted"]:
            allowed = path[target.year] * row["goal"] / row["predicted"]
            axes.plot(target.year, allowed, marker, label=f"{target.name}, as emissions", markersize=7, **style)


def _sources(axes: Axes, outlook: Forecast, series: str, with_odds: bool) -> None:
    """Each outside projection of a series, and the path that history alone gives."""
    if not len(outlook.dataset.projections):
        return
    alone, blended = (each.of_focus(each.frame) for each in (outlook.history_alone, outlook.on_trend))
    alone, blended = (each[each["target"] == series].set_index("year")["predicted"] for each in (alone, blended))
    if not alone.equals(blended):
        path = pd.concat([outlook.history(series).tail(1), alone])
        axes.plot(path, color=GREY, linestyle=":", label="History alone")

    projections = outlook.of_focus(outlook.projections)
    styles = dict(zip(projections["source"].unique(), cycle(zip(SOURCE_COLOURS, SOURCE_MARKERS, strict=True))))
    for source, rows in projections[projections["target"] == series].groupby("source"):
        last = rows.iloc[-1]
        label = f"{source} (odds {odds(last['probability'])} in {last['year']})" if with_odds else str(source)
        colour, marker = styles[source]
        axes.plot(rows["year"], rows["value"], color=colour, marker=marker, markersize=3, linewidth=0.9, label=label)
