"""The outside projections among the files of an import."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from co2cast.data.editions import EDITION, in_terms_of, named_editions, with_editions
from co2cast.data.reading import ReadOptions, Source, read_tables
from co2cast.data.reading.grid import Grid
from co2cast.data.reading.opening import Opener
from co2cast.data.reading.points import FIRST_YEAR, grid_of_points, points_of_table, read_points, spellings
from co2cast.data.reading.regions import RegionIndex
from co2cast.data.reading.vocabulary import matching
from co2cast.data.reading.years import LAST_YEAR
from co2cast.data.roles import Roles
from co2cast.errors import UserError, counted, listing, unknown


@dataclass(frozen=True)
class AsProjection:
    """What `data add` is told of the projections in its files."""

    source: str | None = None  # with one, every file is a projection
    origin: int | None = None
    growth: bool = False  # whether the numbers are per cent on the year before

    def __post_init__(self) -> None:
        if self.source is not None and not self.source.strip():
            raise UserError("projection= names no source. Write it as projection=IMF.")
        if self.origin is not None and not FIRST_YEAR <= self.origin <= LAST_YEAR:
            raise UserError(f"origin={self.origin} is not a year from {FIRST_YEAR} to {LAST_YEAR}. Correct it.")


@dataclass(frozen=True)
class GivenPoints:
    """Points as they were read, before they are set against a table."""

    frames: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def joined(self, stored: pd.DataFrame, table: pd.DataFrame, roles: Roles) -> tuple[pd.DataFrame, list[str]]:
        """The stored points with these editions, and lines that say what has changed."""
        if not self.frames:
            return stored, self.notes
        given = pd.concat(self.frames, ignore_index=True)
        given, left_out = in_terms_of(table, roles, given, list(stored["source"].unique()))
        return with_editions(stored, given), [*self.notes, *left_out, *_changes(stored, given)]


def sorted_out(
    sources: Sequence[Source], options: ReadOptions, told: AsProjection, roles: Roles, opener: Opener
) -> tuple[list[Source], GivenPoints]:
    """The ordinary files, and the points of the others."""
    grids = [grid_of_points(source, options, opener) for source in sources]
    tables = [source for source, grid in zip(sources, grids, strict=True) if grid is None]
    ordinary = [] if told.source else tables
    if told.growth and not (told.source and tables):
        raise UserError("growth=true needs projection=SOURCE, and a file that has no column called value or growth.")
    if told.origin and len(ordinary) == len(sources):
        raise UserError("origin= is for projections. To read these files as one, add projection=SOURCE.")
    if told.source and options.indicators:
        raise UserError("A projection is by year, so indicators= does not apply. annual=sum makes years of months.")

    frames = []
    notes = []
    for source, grid in zip(sources, grids, strict=True):
        if grid is not None:
            frames.append(_points_in(grid, source.among(options), roles, is_alone=not ordinary))
            notes += grid.notes
    if told.source and tables:
        table = read_tables(tables, replace(options, default_region=_place(options) or "?"), opener)
        frame = table.frame if table.has_regions else table.frame.assign(region=_place(options))
        frames.append(points_of_table(frame, told.growth))
        notes += table.notes
    return ordinary, GivenPoints([_as_told(points, told) for points in frames], notes)


def without_editions(stored: pd.DataFrame, told: AsProjection) -> tuple[pd.DataFrame, list[str]]:
    """The stored points without a source's, or without one edition of it, and a line that says so."""
    if not told.source:
        raise UserError("origin= needs the source too. Add projection=SOURCE.")
    is_chosen = stored["source"].isin(spellings([told.source], stored["source"].unique(), "source of projections"))
    if told.origin:
        origins = stored.loc[is_chosen, "origin"].unique()
        if told.origin not in origins:
            raise UserError(f"{told.source!r} has no edition of {told.origin}. Its origins: {listing(origins, 40)}.")
        is_chosen &= stored["origin"] == told.origin
    return stored[~is_chosen], [f"Removed the projections of {editions_in(stored[is_chosen])}."]


def editions_in(points: pd.DataFrame) -> str:
    return named_editions(points[EDITION].drop_duplicates().itertuples(index=False))


def _place(options: ReadOptions) -> str:
    """What a file without regions is about; blank, for the table's only region."""
    return options.regions[0] if len(options.regions) == 1 else ""


def _points_in(grid: Grid, options: ReadOptions, roles: Roles, is_alone: bool) -> pd.DataFrame:
    """Beside ordinary files, the options that choose rows or series are for those."""
    if is_alone and (options.sum_over or options.annual or options.indicators or options.label_columns):
        raise UserError(
            f"{grid.name} is a table of projections, so sum_over=, annual=, indicators= and label_columns= do not "
            "apply. Leave them out."
        )
    region_column = options.region_column or roles.region_column
    points = read_points(grid, replace(options, region_column=region_column, where=options.where if is_alone else ()))
    present = list(points["column"].unique())
    renamed = {name: new for old, new in options.rename for name in matching(old, present)}
    points = points.assign(column=points["column"].replace(renamed))
    if not is_alone:
        return points

    spellings(dict(options.rename), present, "series")
    points = points.assign(region=points["region"].replace("", _place(options)))
    if options.series:
        points = points[points["column"].isin(spellings(options.series, points["column"].unique(), "series"))]
    if options.years:
        points = points[points["year"].between(*options.years)]
    if options.regions:
        regions = list(points["region"].unique())
        index = RegionIndex(regions)
        for name in options.regions:
            if index.find(name) is None:
                raise unknown("region", name, regions)
        points = points[points["region"].isin([index.find(name) for name in options.regions])]
    return points


def _as_told(points: pd.DataFrame, told: AsProjection) -> pd.DataFrame:
    """The options fill what a file leaves empty, and must agree with the rest."""
    if told.source:
        others = [name for name in points["source"].unique() if name and not matching(told.source, [name])]
        if others:
            raise UserError(f"The file names its own sources ({listing(others)}). Leave projection= out.")
        points = points.assign(source=told.source.strip())
    if told.origin:
        if (points["origin"].dropna() != told.origin).any():
            raise UserError("The file has origins of its own. Leave origin= out.")
        points = points.assign(origin=told.origin)
    return points


def _changes(stored: pd.DataFrame, given: pd.DataFrame) -> list[str]:
    regions = counted(given["region"].nunique(), "region")
    years = f"{given['year'].min()}-{given['year'].max()}"
    lines = [f"Projections of {listing(given['column'].unique())} for {regions}, {years}: {editions_in(given)}."]
    replaced = stored.merge(given[EDITION].drop_duplicates())
    if len(replaced):
        lines.append(f"They replace the stored editions of {editions_in(replaced)}, whole.")
        paths = [*EDITION, "region", "column"]
        is_given = pd.MultiIndex.from_frame(replaced[paths]).isin(pd.MultiIndex.from_frame(given[paths]))
        gone = replaced.loc[~is_given, ["column", "region"]].drop_duplicates().itertuples(index=False)
        names = listing((f"{column} of {region}" for column, region in gone), 5)
        if names:
            lines.append(f"Those had paths that are now gone: {names}. To keep them, give all in one import.")
    return lines
