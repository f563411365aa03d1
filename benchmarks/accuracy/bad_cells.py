"""What one bad month does to a nowcast of `inventories`, and how many real months are taken for bad ones."""

import numpy as np
import pandas as pd

from benchmarks.accuracy import tasks
from co2cast import Dataset, Model, UserError

FAULTS = {"negative": -1.0, "tenfold": 10.0, "a fifth": 0.2, "zero": 0.0}
FUELS = ["coal_mt", "oil_mt", "gas_mt"]
DRAWS = 200
HARMLESS = 2.5  # per cent


def bad_cells() -> pd.DataFrame:
    """Each draw spoils one cell of a country's open year, or of the year before."""
    months = tasks.read("monthly_fuel")
    roles = tasks.inventories(tasks.read("inventories")).roles.model_dump()
    model = Model("auto").fit(Dataset.from_frame(tasks.read("inventories"), months=months, **roles))
    sound = model.nowcast().frame.query("target == 'ghg_mt'").groupby("region").last()
    open_year = months["country"].map(sound["year"])
    cells = months[months["year"] >= open_year - 1].melt(["country", "year", "month"], FUELS).dropna()

    records = []
    random = np.random.default_rng(0)
    for cell in cells.sample(DRAWS, random_state=random).itertuples():
        fault = random.choice(list(FAULTS))
        row = {"country": [cell.country], "year": cell.year, "month": cell.month}
        row[cell.variable] = cell.value * FAULTS[fault]
        try:
            spoilt = model.nowcast(pd.DataFrame(row), regions=cell.country).latest["predicted"]
            moved = 100 * abs(spoilt / sound.loc[cell.country, "predicted"] - 1)
        except UserError:
            moved = np.nan
        records.append({"fault": fault, "refused": np.isnan(moved), "harmful": moved >= HARMLESS, "moved": moved})

    draws = pd.DataFrame(records)
    lost = model.fitted.doubts.doubtful.any(axis=(2, 3)).sum()
    print(f"Real country-years that lose a cell: {lost} of {model.data.with_any_month.sum()}")
    by_fault = pd.concat([draws, draws.assign(fault="all")]).groupby("fault", sort=False)
    summary = {"draws": ("moved", "size"), "refused": ("refused", "sum"), "harmful": ("harmful", "sum")}
    return by_fault.agg(**summary, largest_move=("moved", "max")).round(1)
