"""Editions of outside projections, as frames of points, and how they join a table.

An edition is all that one source published at one origin.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

import pandas as pd

from co2cast.data.loading import with_sums
from co2cast.data.panel import AnyPanel, Panel
from co2cast.data.projection_checks import require_per_cent, sound_points
from co2cast.data.projections import Projections
from co2cast.data.reading.points import COLUMNS
from co2cast.data.reading.regions import RegionIndex
from co2cast.data.reading.vocabulary import matching
from co2cast.data.roles import Roles
from co2cast.data.updates import KEYS, month_columns
from co2cast.errors import UserError, counted, listing, unknown

EDITION = ["source", "origin"]


def no_points() -> pd.DataFrame:
    kinds = ("str", int, "str", "str", int, float, float)
    return pd.DataFrame(columns=COLUMNS).astype(dict(zip(COLUMNS, kinds, strict=True)))


def last_emission_year(table: pd.DataFrame, roles: Roles) -> int:
    """The origin of an edition that comes out today."""
    if not roles.target:
        raise UserError("The table's last year is not known, as it has no target yet. Add target=, or give an origin.")
    emissions = with_sums(table, roles).reindex(columns=list(roles.series))
    return int(table.loc[emissions.notna().any(axis=1), "year"].max())


def in_terms_of(
    table: pd.DataFrame, roles: Roles, given: pd.DataFrame, sources: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Given points with the table's regions and columns, checked; and a note on any that are left out.

    Args:
        sources: Those that the table has already, whose spelling stands.
    """
    if given.empty:
        raise UserError("The projections hold no numbers. Give each row a value or a growth.")
    if (given["source"] == "").any():
        raise UserError("A projection names no source. Give each row one, such as IMF; data add has projection=SOURCE.")
    if given["origin"].isna().any():
        given = given.fillna({"origin": last_emission_year(table, roles)})
    table = with_sums(table.drop(columns=month_columns(table, roles.indicators)), roles)
    regions = list(table["region"].unique())
    if (given["region"] == "").any():
        if len(regions) > 1:
            raise UserError("A projection names no region, and the table has several. Give each row a country.")
        given = given.assign(region=given["region"].replace("", regions[0]))

    found = _found_regions(given, regions)
    strangers = given.loc[found.isna(), "region"].unique()
    if found.isna().all():
        raise UserError(f"The table has none of the projections' regions. {unknown('region', strangers[0], regions)}")
    points = given.assign(region=found).dropna(subset="region")
    columns = list(table.columns.drop(KEYS))
    points = points.assign(
        source=points["source"].map(_source_spellings(points["source"].unique(), sources)),
        origin=points["origin"].astype(int),
        column=points["column"].map({name: _column(name, columns, roles) for name in points["column"].unique()}),
    )
    points = sound_points(points)
    require_per_cent(points, table)
    return points, _note_on_strangers(strangers)


def with_editions(stored: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    """The given editions whole, and the stored ones of other sources or origins."""
    is_replaced = pd.MultiIndex.from_frame(stored[EDITION]).isin(pd.MultiIndex.from_frame(given[EDITION]))
    return sound_points(pd.concat([stored[~is_replaced], given]))


def with_points(data: AnyPanel, points: pd.DataFrame) -> AnyPanel:
    """The table with these projections in place of its own. Those that it cannot use are left out."""
    points = points.assign(region=_found_regions(points, data.regions))
    return replace(data, projections=Projections.of(points, data.regions, _usable_columns(data)))


def unused_notes(data: Panel, points: pd.DataFrame) -> list[str]:
    """A sentence on each kind of point that the table cannot use."""
    notes = _note_on_strangers(points.loc[_found_regions(points, data.regions).isna(), "region"].unique())
    unused = points.loc[~points["column"].isin(_usable_columns(data)), "column"].unique()
    sums = [name for name in unused if name in {rule.total for rule in data.roles.sums}]
    others = [name for name in unused if name not in sums]
    if sums:
        notes.append(f"The projections of {listing(sums)} are not used, as such a sum only follows from its terms.")
    if others:
        notes.append(f"The projections of {listing(others)} are not used, as only drivers and emissions can have one.")
    later = points.loc[points["origin"] > data.last_year, EDITION].drop_duplicates()
    if len(later):
        notes.append(
            f"The table ends in {data.last_year}, so editions with a later origin are not used yet: "
            f"{named_editions(later.itertuples(index=False))}. An origin is the table's last year when the edition "
            "came out."
        )
    return notes


def named_editions(editions: Iterable[tuple[str, int]]) -> str:
    """As in "IMF (origin 2024), UN (3 origins, 2019 to 2024)"."""
    by_source: dict[str, list[int]] = {}
    for source, origin in editions:
        by_source.setdefault(source, []).append(origin)
    names = []
    for source, origins in by_source.items():
        several = f"{len(origins)} origins, {min(origins)} to {max(origins)}"
        names.append(f"{source} ({several if origins[1:] else f'origin {origins[0]}'})")
    return listing(names, 20)


def overview(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each edition, the newest first."""
    editions = points.groupby(EDITION).agg(
        regions=("region", "nunique"),
        first_year=("year", "min"),
        last_year=("year", "max"),
        columns=("column", lambda names: listing(names.unique(), 4)),
    )
    return editions.reset_index().sort_values("origin", ascending=False, kind="stable", ignore_index=True)


def _usable_columns(data: Panel) -> list[str]:
    series = [name for number, name in enumerate(data.series) if number not in data.outer_sums]
    return [*series, *data.driver_names]


def _found_regions(points: pd.DataFrame, regions: Collection[str]) -> pd.Series:
    """The table's spelling of each point's region, or NaN."""
    index = RegionIndex(list(regions))
    return points["region"].map({name: index.find(name) for name in points["region"].unique()}).astype("str")


def _note_on_strangers(names: Collection[str]) -> list[str]:
    count = counted(len(names), "region")
    return [f"Left out the projections of {count} that the table lacks: {listing(names, 5)}."] if len(names) else []


def _source_spellings(given: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """`imf` and `IMF` are one source, or it would count twice."""
    spellings: dict[str, str] = {}
    for name in given:
        alike = matching(name, [*known, *spellings.values()])
        spellings[name] = alike[0] if alike else name
    return spellings


def _column(name: str, columns: list[str], roles: Roles) -> str:
    """The column with this header, or else with this label."""
    found = matching(name, columns)
    if not found and roles.target:
        found = [column for column in columns if matching(name, [roles.label(column)])]
    if len(found) != 1:
        raise UserError(
            f"{unknown('column in the projections:', name, columns)} Rename it or leave it out "
            "(data add has rename=OLD:NEW and series=)."
        )
    return found[0]
