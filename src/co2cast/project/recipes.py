"""The files of conf/source/: where a publisher's tables are, how to read them, and what their columns mean."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, Field, field_validator

from co2cast.data.loading import with_sums
from co2cast.data.reading import ReadOptions, Table, read_table
from co2cast.data.reading.countries import country_code, country_name
from co2cast.data.reading.regions import RegionIndex
from co2cast.data.roles import Roles
from co2cast.data.selections import Selection
from co2cast.data.strict import Strict
from co2cast.data.updates import KEYS, Mismatch, emptied, filled, month_columns, spelt_like
from co2cast.errors import UserError, about, counted, listing, unknown
from co2cast.migrations.retired_columns import RetiredColumns, upgraded_recipe
from co2cast.project import layers
from co2cast.project.workspace import Workspace

DEFAULT = "owid"
OPTIONS = [field.name for field in fields(ReadOptions) if field.name not in ("default_region", "as_listed")]


def _as_options(values: Any) -> Any:
    """In YAML, `where` and `rename` are mappings."""
    if not isinstance(values, Mapping):
        return values
    strangers = [key for key in values if key not in OPTIONS]
    if strangers:
        raise unknown("option", strangers[0], OPTIONS)
    return {key: list(value.items()) if isinstance(value, Mapping) else value for key, value in values.items()}


class File(Strict):
    url: str  # or a path, from the top of the workspace
    options: Annotated[ReadOptions, BeforeValidator(_as_options)] = ReadOptions()
    # Those to keep, each with the names that the file may have for it.
    columns: dict[str, tuple[str, ...]] = Field(default={})
    optional: bool = False  # if it fails, the rest is imported
    projection: str | None = None  # the source whose projection it is; it is then no part of the table
    growth: bool = False  # whether a projection's numbers are per cent on the year before

    @property
    def series(self) -> list[str]:
        """Those that it is known to bring."""
        return [*self.columns, *self.options.indicators]

    @field_validator("columns", mode="before")
    @classmethod
    def _with_names(cls, columns: Any) -> Any:
        if isinstance(columns, list):
            return {str(name): [name] for name in columns}
        if isinstance(columns, Mapping):
            return {column: names if isinstance(names, list) else [names] for column, names in columns.items()}
        return columns


class Plausible(Strict):
    """The range of a well-known figure, by which a table in another unit is told on its first fetch."""

    series: str
    region: str
    years: tuple[int, int]  # first and last
    between: tuple[float, float]


class Recipe(Strict):
    files: dict[str, File] = Field(min_length=1)
    plausible: tuple[Plausible, ...] = ()
    left_out: tuple[Selection, ...] = ()  # cells that mean something else than the rest of their series
    joined_regions: dict[str, str] = Field(default={})  # a region of the first file, and its name in the others
    formerly: dict[str, str | None] = Field(default={})  # a column, and the different one that it replaced, if any
    country_names: bool = False  # for the files' country codes
    advice: str = ""  # for when a download fails
    roles: dict[str, Any] = Field(default={})

    @field_validator("files")
    @classmethod
    def _starts_with_the_table(cls, files: dict[str, File]) -> dict[str, File]:
        first, *_ = files.values()
        if first.optional or first.projection:
            raise ValueError("the first file starts the table, so it cannot be optional or a projection")
        if any(file.growth and not file.projection for file in files.values()):
            raise ValueError("growth is for a projection; name its source with projection")
        return files

    @classmethod
    def named(cls, workspace: Workspace | None, name: str) -> "Recipe":
        """Without a workspace, one that comes with co2cast."""
        names = layers.options(workspace, "source")
        if name not in names:
            raise unknown("source", name, names)
        path = f"source/{name}.yaml"
        values = layers.parsed(layers.file_in_force(workspace, path))
        recipe = cls.parse(upgraded_recipe(name, values), f"conf/{path}")
        Roles.parse(recipe.roles | {"name": name, "path": ""}, f"The roles in conf/{path}")
        return recipe

    @property
    def meanings(self) -> Roles:
        return Roles.model_validate(self.roles | {"name": "", "path": ""})

    @property
    def retired(self) -> RetiredColumns:
        return RetiredColumns(self.formerly)

    def read(self, addresses: Mapping[str, str], place: str) -> tuple[Table, dict[str, str]]:
        """The table of these files, and why each optional one that failed did so.

        It has the regions that have emissions, spelt as in the first file. Of two values for a cell, the first stands.
        """
        first_key, *other_keys = addresses
        first = self.read_file(first_key, addresses[first_key], place)
        tables = [first]
        frame = first.frame
        frames = {first_key: first.frame}
        failures = {}
        for key in other_keys:
            try:
                table = self.read_file(key, addresses[key], place)
                own = spelt_like(self._with_joined_regions(table.frame, first.frame), frame)
                if self.files[key].optional:
                    _contribution(key, own, set(frame["region"]))
            except UserError as error:
                if not self.files[key].optional:
                    raise
                failures[key] = str(error)
                continue
            tables.append(table)
            frames[key] = own
            frame = filled(frame, own)
        indicators = list(dict.fromkeys(name for table in tables for name in table.indicators))
        for selection in self.left_out:
            frame = emptied(frame, selection.cells(frame, indicators), indicators)
        roles = self.meanings
        summed = with_sums(frame, roles)
        if roles.target in summed:
            with_emissions = summed.dropna(subset=roles.target)["region"]
            frame = frame[frame["region"].isin(with_emissions)].reset_index(drop=True)
        kept = set(frame["region"])
        notes = [_contribution(key, each, kept) for key, each in frames.items()]
        if self.country_names:
            frame = frame.assign(region=frame["region"].map({name: _spelt_out(name) for name in kept}))
        aggregates = list(dict.fromkeys(name for table in tables for name in table.aggregates if name in kept))
        return replace(first, frame=frame, aggregates=aggregates, notes=notes, indicators=indicators), failures

    def require_plausible(self, frame: pd.DataFrame) -> None:
        """A figure that the table lacks is not checked."""
        roles = self.meanings
        table = with_sums(frame, roles)
        index = RegionIndex(list(table["region"].unique()))
        for figure in self.plausible:
            if figure.series not in table:
                continue
            is_known = (table["region"] == index.find(figure.region)) & table["year"].between(*figure.years)
            values = table[is_known].set_index("year")[figure.series].dropna()
            outside = values[~values.between(*figure.between)]
            if len(outside):
                low, high = figure.between
                expected = f"{low:,.10g} and {high:,.10g} {roles.unit(figure.series)}".strip()
                raise Mismatch(
                    f"{figure.series!r} of {figure.region} should lie between {expected}, but does not in "
                    f"{listing(outside.index)}. In {outside.index[0]} it is {outside.iloc[0]:,.10g}, "
                    "as if in another unit."
                )

    def _with_joined_regions(self, frame: pd.DataFrame, first: pd.DataFrame) -> pd.DataFrame:
        """The rows of each country that stands for a joined region of the first file, under that region's name."""
        index = RegionIndex(list(frame["region"].unique()))
        present = set(first["region"])
        for joined, country in self.joined_regions.items():
            if joined in present and index.find(joined) is None:
                frame = frame.assign(region=frame["region"].mask(frame["region"] == index.find(country), joined))
        return frame

    def read_file(self, key: str, address: str, place: str) -> Table:
        file = self.files[key]
        with about(key):
            table = read_table(address, replace(file.options, default_region=place))
            frame = table.frame
            if file.columns:
                names = self._chosen(file, list(frame.columns[2:]))
                frame = frame[[*KEYS, *names, *month_columns(frame, table.indicators)]].rename(columns=names)
                frame = frame.dropna(subset=frame.columns[2:], how="all")
        return replace(table, frame=frame)

    def _chosen(self, file: File, present: list[str]) -> dict[str, str]:
        """The file's columns to keep, with their names in the dataset. A retired one keeps its own."""
        chosen = {}
        for column, names in file.columns.items():
            found = [name for name in names if name in present]
            if found:
                chosen[found[0]] = column
                continue
            stand_ins = self.retired.stand_ins(column, present)
            if stand_ins is None:
                raise unknown("series", names[0], present)
            chosen |= {name: name for name in stand_ins}
        return chosen


def _contribution(key: str, frame: pd.DataFrame, regions: set[str]) -> str:
    """In place of the reader's notes on the layout, which the recipe has settled."""
    used = frame[frame["region"].isin(regions)]
    if used.empty:
        raise UserError(f"{key}: none of its regions has emissions: {listing(frame['region'].unique(), 3)}.")
    span = f"{used['year'].min()}-{used['year'].max()}"
    return f"Read {key}: {span}, for {used['region'].nunique():,} of {counted(len(regions), 'region')}."


def _spelt_out(region: str) -> str:
    code = country_code(region)
    return (code and country_name(code)) or region
