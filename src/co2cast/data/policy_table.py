"""Policy targets from a CSV file or a DataFrame: a row for each target, and a column for each key."""

import csv
from pathlib import Path
from typing import Any

import pandas as pd

from co2cast.data.policy_target import PolicyTarget
from co2cast.data.spreadsheet import unguarded
from co2cast.errors import UserError, about


def read_targets(path: Path) -> list[PolicyTarget]:
    try:
        # The header is read as a row, so that a row with too many cells is an error.
        cells = pd.read_csv(
            path, sep=None, engine="python", header=None, dtype=str, keep_default_na=False, encoding="utf-8-sig"
        )
    except (OSError, ValueError, csv.Error) as error:
        raise UserError(
            f"The policy file {path} cannot be read: {error}. It must be a CSV file in UTF-8, with a row for each "
            "target, and columns such as name, series, value and year."
        ) from None
    return frame_targets(cells.iloc[1:].set_axis(list(cells.iloc[0]), axis=1), path.name)


def frame_targets(frame: pd.DataFrame, name: str = "The policy frame") -> list[PolicyTarget]:
    """An empty cell leaves its key out."""
    keys = [str(header).strip().casefold() for header in frame.columns]
    if repeated := [key for key in keys if key and keys.count(key) > 1]:
        raise UserError(f"{name} has two columns named {repeated[0]!r}. Keep one.")
    targets = []
    for number, row in enumerate(frame.astype(object).itertuples(index=False), start=1):
        cells = [unguarded(cell.strip()) if isinstance(cell, str) else cell for cell in row]
        values = {key: cell for key, cell in zip(keys, cells, strict=True) if not _is_empty(cell)}
        if not values:
            continue
        where = f"{name}, target {number}"
        if isinstance(values.get("ceilings"), str):
            with about(where):
                values["ceilings"] = _ceilings(values["ceilings"])
        targets.append(PolicyTarget.parse(values, where))
    return targets


def _is_empty(cell: Any) -> bool:
    return pd.api.types.is_scalar(cell) and (pd.isna(cell) or cell == "")


def _ceilings(text: str) -> dict[str, str]:
    """From a cell such as "2026: 600; 2027: 570", or "{2026: 600, 2027: 570}"."""
    entries = [entry.partition(":") for entry in text.strip("{}").replace(";", ",").split(",")]
    ceilings = {year.strip(): amount.strip() for year, _, amount in entries}
    if len(ceilings) < len(entries) or not all(ceilings.values()):
        raise UserError(f"Cannot read the ceilings {text!r}. Give each year once, as in 2026: 600; 2027: 570.")
    return ceilings
