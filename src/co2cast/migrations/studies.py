"""Studies of format 1, whose identity was a digest of the table in the order of its file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.loading import residual_of
from co2cast.migrations.settings import with_first_paths


def first_ingredients(ingredients: dict[str, Any], dataset: Dataset, in_file: Sequence[str]) -> dict[str, Any]:
    """What format 1 would have made the same study's identity of. `in_file` are the regions as the file has them."""
    roles = dataset.roles
    numbers = {name: number for number, name in enumerate(dataset.regions)}
    order = [numbers[name] for name in in_file if name in numbers]

    def columns(grid: np.ndarray, names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
        return grid[order][..., [names.index(name) for name in wanted]]

    series = list(roles.series)
    emissions = columns(dataset.emissions, dataset.series, roles.series)
    if roles.parts:
        parts = columns(dataset.emissions, dataset.series, roles.parts)
        series = [*series, roles.residual]
        emissions = np.dstack([emissions, residual_of(emissions[..., 0], parts)])
    as_filed = replace(
        dataset,
        regions=tuple(dataset.names(np.array(order))),
        drivers=columns(dataset.drivers, dataset.driver_names, roles.drivers),
        emissions=emissions,
        reported=dataset.reported[order],
        pooled=dataset.pooled[order],
    )
    links = roles.model_dump(
        include={"sums", "activities", "influences"}, exclude={"activities": {"__all__": {"weights"}}}
    )
    return ingredients | {
        "data": [as_filed.fingerprint, series, roles.drivers, links],
        "model": with_first_paths(ingredients["model"]),
    }
