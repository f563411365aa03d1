"""Outside projections in sentences and tables."""

import pandas as pd

from co2cast.outlook.forecast import Forecast
from co2cast.outlook.sources import driver_editions
from co2cast.reporting.outlook_tables import milestones
from co2cast.reporting.tables import number, odds, per_cent
from co2cast.reporting.words import joined


def beside_the_forecast(outlook: Forecast) -> pd.DataFrame:
    """Each source's figures for the place in focus: the total in the milestone years, or else its sectors."""
    rows = outlook.of_focus(outlook.projections)
    if rows.empty:
        return pd.DataFrame()
    is_total = rows["target"] == outlook.dataset.total
    rows = rows[is_total | ~is_total.groupby(rows["source"]).transform("any")]
    is_last = rows["year"] == rows.groupby(["source", "target"])["year"].transform("max")
    rows = rows[is_last | rows["year"].isin(milestones(outlook))]
    keys = ["region", "target", "year"]
    alone = rows.merge(outlook.history_alone.frame, "left", keys)["predicted"]
    blended = rows.merge(outlook.on_trend.frame, "left", keys)["predicted"]
    table = {
        "Source": rows["source"],
        "Series": rows["target"],
        "Year": rows["year"].astype(str),
        "Its figure": rows["value"].map(number),
        "History alone": [number(value) for value in alone],
        "Forecast": [number(value) for value in blended],
        "Its weight": (100 * rows["weight"]).map(per_cent),
        "Odds that it holds": rows["probability"].map(odds),
    }
    return pd.DataFrame(table)


def notes(outlook: Forecast) -> list[str]:
    """What the forecast of the place in focus takes from others."""
    dataset = outlook.dataset
    if not outlook.model.outside:
        return ["This model follows no outside projection."] if len(dataset.projections) else []
    sentences = []
    if editions := driver_editions(dataset, dataset.members(outlook.focus)):
        projected = joined([f"{dataset.roles.label(driver)} ({source})" for source, driver in editions])
        sentences.append(f"Others' projections set the path of {projected}. Emissions follow them only in part.")
    weights = outlook.of_members(outlook.projections).groupby("source")["weight"].max()
    if len(weights):
        shares = joined([f"{source} ({per_cent(100 * weight)})" for source, weight in weights.items()])
        sentences.append(
            f"The path from history is blended with the projected emissions of {shares}. A source's weight follows "
            "its record, and its path is corrected for its usual bias."
        )
    return sentences
