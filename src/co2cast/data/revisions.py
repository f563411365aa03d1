"""What changed between two versions of a table."""

import numpy as np
import pandas as pd

from co2cast.errors import listing


def describe_changes(old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    lines = []
    for what, before, after in (
        ("series", old.columns[2:], new.columns[2:]),
        ("regions", pd.Index(old["region"].unique()), pd.Index(new["region"].unique())),
        ("years", pd.Index(old["year"].unique()), pd.Index(new["year"].unique())),
    ):
        for verb, names in (("Added", after.difference(before)), ("Removed", before.difference(after))):
            if len(names):
                lines.append(f"{verb} {what}: {listing(names)}.")
    was, now = old.set_index(["region", "year"]).align(new.set_index(["region", "year"]), join="inner")
    revised = was.notna() & now.notna() & (was != now)
    if count := int(revised.sum().sum()):
        relative = ((now - was).abs() / np.maximum(was.abs(), now.abs())).where(revised).to_numpy()
        row, column = np.unravel_index(np.nanargmax(relative), relative.shape)
        region, year = was.index[row]
        lines.append(
            f"Revised {count:,} value(s). Most changed: {was.columns[column]}, {region}, {year}, "
            f"from {was.iat[row, column]:.10g} to {now.iat[row, column]:.10g}."
        )
    for verb, cells in (("Filled", was.isna() & now.notna()), ("Emptied", was.notna() & now.isna())):
        if count := int(cells.sum().sum()):
            lines.append(f"{verb} {count:,} cell(s).")
    return lines or ["No value changed."]
