"""Arrays as the long tables of the result files."""

from collections.abc import Mapping, Sequence

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows


def long_columns(
    dataset: Dataset, rows: Rows, kind: str, names: Sequence[str], chosen: list[int], values: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """region, `kind`, year and the values, which are (rows, names): each row, for each chosen name in turn."""
    labels = {
        "region": np.tile(dataset.names(rows.region), len(chosen)),
        kind: np.array(names, object)[chosen].repeat(len(rows)),
        "year": np.tile(rows.year, len(chosen)),
    }
    return labels | {key: each[:, chosen].T.ravel() for key, each in values.items()}
