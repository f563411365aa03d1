"""Whether events happen as often as their odds say. It also draws docs/calibration.png."""

from functools import partial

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
    """By region and event: the share of paths below the outcome, which is the probability given to a target there.

    The base path and its bands need no net, so the quickest model stands for all.
    """
    paths = Model("elasticity").fit(data).forecast(data.last_year + YEARS, regions="all").paths(PATHS)
    paths = paths[(paths["target"] == data.total) & (paths["year"] > data.last_year)]
    found = {}
    for region, rows in paths.groupby("region", observed=True):
        drawn = rows.pivot(index="path", columns="year", values="value")
        actual = totals[region].reindex(drawn.columns)
        below = (drawn < actual).mean().where(actual.notna())
        within_budget = (drawn.sum(axis=1) < actual.sum()).mean() if actual.notna().all() else np.nan
        found[region] = [*below.iloc[[0, 4, 9]], within_budget]
    return pd.DataFrame.from_dict(found, "index", columns=EVENTS)


def calibration() -> pd.DataFrame:
    """The per cent of targets that were met, of those given each probability, from every origin in a range."""
    world_long = partial(tasks.shipped, "world_fuel")
    tests = [
        ("world_long", world_long, "co2_mt", range(1985, 2015)),
        ("inventories", tasks.inventories, "ghg_mt", range(2000, 2015)),
        ("world_long", world_long, "co2_mt", range(2015, 2024)),
        ("inventories", tasks.inventories, "ghg_mt", range(2015, 2024)),
    ]
    figure, panels = canvas(3.1, len(tests))
    met = {}
    for axes, (name, dataset, total, origins) in zip(panels, tests, strict=True):
        frame = tasks.read(name)
        totals = frame.set_index(["country", "year"])[total]
        found = pd.concat(ranks(dataset(frame[frame["year"] <= origin]), totals) for origin in origins)
        found = found.dropna(axis="columns", how="all")
        title = f"{name}, {origins[0]}-{origins[-1]}"
        met[title] = pd.DataFrame({level: 100 * (found < level / 100).sum() / found.count() for level in LEVELS})
        axes.plot([0, 100], [0, 100], color=GREY, linewidth=0.8)
        for number, event in enumerate(found):
            axes.plot(LEVELS, met[title].loc[event], label=event, **line(number))
        axes.set(xlabel="Odds given to a target, %", ylabel="Targets met, %", aspect=1)
        axes.set_title(title, fontsize=10)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(ROOT / "docs" / "calibration.png", dpi=140)
    return pd.concat(met)[[10, 50, 90]].round()
