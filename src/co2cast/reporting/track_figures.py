"""The forecasts on record, over what happened."""

import pandas as pd
from matplotlib.figure import Figure

from co2cast.data.dataset import Dataset
from co2cast.outlook.policy import known_values
from co2cast.reporting.style import INK, by_year, canvas, legend_below, line, short

MOST_FORECASTS = 6
YEARS_BEFORE = 8


def track_chart(record: pd.DataFrame, dataset: Dataset) -> Figure:
    """A chart of past forecasts of the reported region, or else of the largest. Each starts from its own base."""
    rows = record[record["target"] == dataset.total]
    roles = dataset.roles
    is_scored = roles.region in set(rows["region"])
    region = roles.region if is_scored else rows["region"].iloc[rows["actual"].argmax()]
    rows = rows[rows["region"] == region]
    history = known_values(dataset, region, dataset.total)
    figure, [axes] = canvas(3.4)
    axes.plot(history.loc[rows["origin"].min() - YEARS_BEFORE :], color=INK, marker=".", label="What happened")
    paths = _latest_forecasts(rows)
    for number, path in enumerate(paths):
        first = path.iloc[0]
        style = line(number)
        label = _label(first)
        years = [first["origin"], *path["year"]]
        start = [first["start"]]
        axes.plot(years, [*start, *path["predicted"]], marker="o", markersize=3, label=label, **style)
        if number == len(paths) - 1:
            lower = [*start, *path["lower"]]
            upper = [*start, *path["upper"]]
            axes.fill_between(
                years, lower, upper, color=style["color"], alpha=0.15, linewidth=0, label="Its 90 % range"
            )
    by_year(axes, roles.unit(dataset.total))
    axes.set_title(short(f"{region}: {roles.subject}", 52))
    legend_below(figure, *axes.get_legend_handles_labels())
    return figure


def _latest_forecasts(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Oldest first. The models take turns, so that one which is run often does not crowd the others out."""
    keys = ["made", "run", "scenario", "model", "origin"]
    newest_first = rows.drop_duplicates(keys).sort_values(keys, ascending=False)
    turn = newest_first.groupby("model").cumcount()
    shown = newest_first.loc[turn.sort_values(kind="stable").index[:MOST_FORECASTS], keys]
    return [path for _, path in rows.merge(shown).groupby(keys)]


def _label(row: pd.Series) -> str:
    start = f"{short(row['model'], 24)}, from" if row["model"] else "From"
    scenario = "" if row["scenario"] == "trend" else f", {row['scenario']}"
    made = f", made {str(row['made'])[:10]}" if row["made"] else ""
    return f"{start} {row['origin']}{made}{scenario}"
