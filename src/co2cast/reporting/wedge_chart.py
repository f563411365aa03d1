"""From the base path to a scenario, one wedge for each rule."""

from collections.abc import Hashable

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from co2cast.outlook.forecast import Forecast
from co2cast.reporting.outlook_figures import LAYERS, MOST_PANELS
from co2cast.reporting.scenario_text import rule_label
from co2cast.reporting.style import INK, by_year, canvas, legend_below, short
from co2cast.reporting.words import spelt_out

YEARS_BEFORE = 15


def wedge_chart(outlook: Forecast) -> Figure:
    """A panel for each scenario that states something. What raises the total lies above the base path."""
    roles = outlook.dataset.roles
    total = outlook.dataset.total
    history = outlook.history(total).tail(YEARS_BEFORE)
    on_trend = outlook.of_focus(outlook.on_trend.frame)
    base = pd.concat([history.tail(1), on_trend[on_trend["target"] == total].set_index("year")["predicted"]])

    rows = outlook.of_focus(outlook.contributions)
    largest = rows["change"].abs().groupby(rows["rule"]).max().nlargest(len(LAYERS) - 1).index
    labels = [rule_label(name, roles) if name in largest else "The other rules" for name in rows["rule"]]
    rows = rows.assign(rule=labels)
    colours = dict(zip(dict.fromkeys(labels), LAYERS, strict=False))

    scenarios = list(rows["scenario"].unique()[:MOST_PANELS])
    figure, panels = canvas(3.2 if len(scenarios) == 1 else 2.4, len(scenarios))
    keys: dict[Hashable, Artist] = {}
    for axes, scenario in zip(panels, scenarios, strict=True):
        wedges = rows[rows["scenario"] == scenario].pivot_table("change", "year", "rule", "sum")
        wedges = wedges.reindex(base.index, fill_value=0.0)
        for side in (wedges.clip(upper=0), wedges.clip(lower=0)):
            edge = base
            for rule, change in side.items():
                keys[rule] = axes.fill_between(base.index, edge, edge + change, color=colours[rule], alpha=0.7, lw=0)
                edge = edge + change
        axes.plot(history, color=INK)
        [keys["The base path"]] = axes.plot(base, color=INK, linestyle="--")
        [keys["The scenario"]] = axes.plot(base + wedges.sum(axis=1), color=INK)
        axes.set_ylim(bottom=min(0, axes.dataLim.ymin))
        by_year(axes, roles.unit(total))
        axes.set_xlabel("")
        axes.set_title(short(f"{outlook.focus}: {spelt_out(scenario)}", 26), fontsize=10)
    legend_below(figure, list(keys.values()), [str(label) for label in keys])
    return figure
