"""Whether events happen as often as their odds say. It also draws docs/calibration.png."""

import numpy as np
import pandas as pd

from benchmarks.accuracy import tasks
from benchmarks.ground import ROOT
from co2cast import Dataset, Model
from co2cast.reporting.style import GREY, canvas, line

YEARS, PATHS = 10, 400
LEVELS = np.arange(5, 100, 5)
EVENTS = ("1 year ahead", "5 years ahead", "10 years ahead", "ten-year budget")


def ranks(data: Dataset, totals: pd.Series) -> pd.DataFrame:
    """By region and event: the share of paths below the outcome, which is the probability given to a target there."""
    paths = Model("auto").fit(data).forecast(data.last_year + YEARS, regions="all").paths(PATHS)
    paths = paths[(paths["target"] == data.total) & (paths["year"] > data.last_year)]
    found = {}
    for region, rows in paths.groupby("region", observed=True):
        drawn = rows.pivot(index="path", columns="year", values="value")
        actual = totals[region].reindex(drawn.columns)
        if actual.notna().all():
            below = (drawn < actual).mean().iloc[[0, 4, 9]]
            found[region] = [*below, (drawn.sum(axis=1) < actual.sum()).mean()]
    return pd.DataFrame.from_dict(found, "index", columns=EVENTS)


def calibration() -> pd.DataFrame:
    """The per cent of targets that were met, of those given each probability, from every origin in a range."""
    tables = {
        "world_long": (lambda frame: tasks.shipped("world_fuel", frame), "co2_mt", range(1985, 2015)),
        "inventories": (tasks.inventories, "ghg_mt", range(2000, 2015)),
    }
    figure, panels = canvas(3.9, len(tables))
    met = {}
    for axes, (name, (dataset, total, origins)) in zip(panels, tables.items(), strict=True):
        frame = tasks.read(name)
        totals = frame.set_index(["country", "year"])[total]
        found = pd.concat(ranks(dataset(frame[frame["year"] <= origin]), totals) for origin in origins)
        met[name] = pd.DataFrame({level: 100 * (found < level / 100).mean() for level in LEVELS})
        axes.plot([0, 100], [0, 100], color=GREY, linewidth=0.8)
        for number, event in enumerate(EVENTS):
            axes.plot(LEVELS, met[name].loc[event], label=event, **line(number))
        title = f"{name}, from {origins[0]}-{origins[-1]}"
        axes.set(title=title, xlabel="Odds given to a target, %", ylabel="Targets met, %", aspect=1)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(ROOT / "docs" / "calibration.png", dpi=140)
    return pd.concat(met)[[10, 50, 90]].round()
