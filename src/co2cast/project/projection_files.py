"""A table's outside projections on disk. They lie beside it, so DVC versions them and `dvc pull` brings them."""

from pathlib import Path

import pandas as pd

from co2cast.data.editions import no_points
from co2cast.data.projection_checks import sound_points
from co2cast.data.reading import ReadOptions
from co2cast.data.reading.delimited import read_delimited
from co2cast.data.reading.fetching import fetch
from co2cast.data.reading.points import read_points
from co2cast.data.spreadsheet import csv_text
from co2cast.errors import UserError, about
from co2cast.project.workspace import projections_path


def stored_points(table: Path) -> pd.DataFrame:
    """They are checked again, as the file may have been edited."""
    path = projections_path(table)
    if not path.exists():
        return no_points()
    points = read_points(read_delimited(*fetch(path), encoding=None), ReadOptions())
    with about(str(path)):
        if points["origin"].isna().any() or (points[["source", "region"]] == "").any(axis=None):
            raise UserError("Each row here needs a source, an origin and a region. Fill them in.")
        return sound_points(points.astype({"origin": int}))


def files_of(table: Path, points: pd.DataFrame) -> dict[Path, bytes | None]:
    """What to write beside the table. Without points, the file is removed."""
    return {projections_path(table): csv_text(points).encode() if len(points) else None}
