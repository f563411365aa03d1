"""Outside projections: someone else's paths for drivers, sectors or the total."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

KEYS = ["source", "origin", "region", "column"]
INDEX_BASE = 100.0


@dataclass(frozen=True, eq=False)
class Projections:
    """Each path is one edition's, for one column of one region. They are in the order of their keys."""

    source: np.ndarray = field(default_factory=partial(np.empty, 0, str))
    origin: np.ndarray = field(default_factory=partial(np.empty, 0, int))  # the table's last year when it came out
    region: np.ndarray = field(default_factory=partial(np.empty, 0, int))
    column: np.ndarray = field(default_factory=partial(np.empty, 0, str))
    first_year: np.ndarray = field(default_factory=partial(np.empty, 0, int))
    # (paths, years from each one's first): interpolated, and NaN after its last. Growth is chained into an index.
    levels: np.ndarray = field(default_factory=partial(np.empty, (0, 1)))

    @classmethod
    def of(cls, points: pd.DataFrame, regions: Sequence[str], columns: Sequence[str]) -> Self:
        """From checked points: source, origin, region, column, year, value, growth. Each path has values or growth.

        Points of other regions and columns are left out.
        """
        points = points[points["region"].isin(regions) & points["column"].isin(columns)]
        if points.empty:
            return cls()
        points = points.assign(region=pd.Index(regions).get_indexer(pd.Index(points["region"])))
        is_growth = points["value"].isna()
        paths = points.assign(first_year=points["year"] - is_growth, is_growth=is_growth).groupby(KEYS)
        keys = paths.agg(first_year=("first_year", "min"), is_growth=("is_growth", "all")).reset_index()

        path = paths.ngroup().to_numpy()
        position = points["year"].to_numpy() - keys["first_year"].to_numpy()[path]
        grid = np.full((len(keys), position.max() + 1), np.nan)
        grid[path, position] = points["value"].fillna(points["growth"])
        levels = _interpolated(grid)

        factors = 1 + levels / 100
        factors[:, 0] = INDEX_BASE
        levels = np.where(keys[["is_growth"]], factors.cumprod(axis=1), levels)
        return cls(
            source=keys["source"].to_numpy(str),
            origin=keys["origin"].to_numpy(int),
            region=keys["region"].to_numpy(int),
            column=keys["column"].to_numpy(str),
            first_year=keys["first_year"].to_numpy(int),
            levels=levels,
        )

    def __len__(self) -> int:
        return len(self.source)

    def only(self, chosen: np.ndarray) -> Self:
        return replace(self, **{name: values[chosen] for name, values in self.arrays.items()})

    def as_of(self, origin: int) -> Self:
        return self.only(self.origin <= origin)

    @property
    def editions(self) -> list[tuple[str, int]]:
        """The source and origin of each."""
        return list(dict.fromkeys(zip(self.source.tolist(), self.origin.tolist(), strict=True)))

    def edition(self, source: str, origin: int) -> Self:
        return self.only((self.source == source) & (self.origin == origin))

    def with_editions_of(self, other: Self) -> Self:
        """The other's editions whole, and its own of other sources or origins."""
        is_replaced = pd.MultiIndex.from_arrays([self.source, self.origin]).isin(other.editions)
        width = max(self.levels.shape[1], other.levels.shape[1])
        both = [self.only(~is_replaced)._padded(width), other._padded(width)]
        joined = replace(self, **{name: np.concatenate([each.arrays[name] for each in both]) for name in self.arrays})
        return joined.only(np.lexsort([joined.arrays[key] for key in reversed(KEYS)]))

    def _padded(self, width: int) -> Self:
        added = width - self.levels.shape[1]
        return replace(self, levels=np.pad(self.levels, ((0, 0), (0, added)), constant_values=np.nan))

    @cached_property
    def fingerprint(self) -> str:
        """Equal for the same paths, however wide the arrays are that they were cut from."""
        keys = [self.arrays[key].tolist() for key in (*KEYS, "first_year")]
        digest = hashlib.sha256(repr([*keys, self.last_year.tolist()]).encode())
        digest.update(self.levels[np.isfinite(self.levels)].tobytes())
        return digest.hexdigest()

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """Its fields by name, as a model stores them."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def last_year(self) -> np.ndarray:
        return self.first_year + np.isfinite(self.levels).sum(axis=1) - 1

    @cached_property
    def newest(self) -> Self:
        """Of each source, the newest edition that has each region."""
        origins = pd.Series(self.origin).groupby([self.source, self.region]).transform("max")
        return self.only(self.origin == origins.to_numpy())

    def level(self, path: np.ndarray, year: np.ndarray) -> np.ndarray:
        """The level of each of these paths in its `year`. Outside a path's years, it is the nearest one's."""
        inside = np.clip(year, self.first_year[path], self.last_year[path])
        return self.levels[path, inside - self.first_year[path]]


def _interpolated(grid: np.ndarray) -> np.ndarray:
    """Each row's gaps, filled by straight lines."""
    is_known = np.isfinite(grid)
    has_begun = np.logical_or.accumulate(is_known, axis=1)
    goes_on = np.logical_or.accumulate(is_known[:, ::-1], axis=1)[:, ::-1]
    cells = np.arange(grid.size)
    filled = np.interp(cells, cells[is_known.ravel()], grid[is_known]).reshape(grid.shape)
    return np.where(has_begun & goes_on, filled, np.nan)
