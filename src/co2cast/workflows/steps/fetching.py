"""The steps of `data fetch`: which sources a dataset has, reading them again, and the table that follows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path

import pandas as pd

from co2cast.data.loading import respelt
from co2cast.data.reading import Source, Table
from co2cast.data.revisions import describe_kept
from co2cast.data.roles import Roles
from co2cast.data.source_changes import Reading, rebuilt, refreshed, same_values, with_series_replaced
from co2cast.data.updates import KEYS, Mismatch, filled, only_series, overlaid, series_of, spelt_like, without_series
from co2cast.errors import UserError, counted, listing, redacted, unknown
from co2cast.migrations.retired_columns import unrecorded_source
from co2cast.project import layers, recipes
from co2cast.project.recipes import Recipe
from co2cast.project.sources import WITHHELD, Added, Record, portable, recordable
from co2cast.project.workspace import Workspace
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.fetched_projections import fetched_points
from co2cast.workflows.steps.given_files import in_regions_of, read_files_again
from co2cast.workflows.steps.given_projections import GivenPoints


@dataclass(frozen=True)
class Fetch:
    """The sources of one fetch."""

    workspace: Workspace
    roles: Roles
    recipe: Recipe | None
    live: Record  # with the addresses as they were typed
    recorded: Record  # with those that may be written down
    missing: dict[str, str] = field(default_factory=dict)  # why each optional file of the recipe was not read

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        roles: Roles,
        record: Record,
        mirror: str | None,
        urls: Mapping[str, str],
        remember: bool,
    ) -> "Fetch":
        """`urls` are by option, as `co2_url`."""
        recipe = Recipe.named(workspace, record.source) if record.source else None
        files = record.files(recipe)
        keys = {f"{key}_url": key for key in files}
        strangers = sorted(urls.keys() - keys.keys())
        if strangers:
            raise unknown("option", strangers[0], ["source", "mirror", "replace", "force", "remember", *keys])
        if mirror is not None and not mirror.lower().startswith(("http://", "https://")):
            raise UserError("mirror= takes a server's address, as in mirror=http://127.0.0.1:8000.")
        typed = {keys[option]: portable(workspace, url) for option, url in urls.items()}
        public = {record.mirror, *record.urls.values(), *(file.url for file in files.values())}
        written = {key: recordable(url, remember or url in public) for key, url in typed.items()}
        recorded = record.redirected(mirror and recordable(mirror, remember or mirror in public), written)

        remembered = {f"{key}_url": url for key, url in recorded.urls.items() if key not in typed}
        if record.mirror and not mirror:
            remembered["mirror"] = record.mirror
        options = [f"{option}={redacted(url)}" for option, url in remembered.items() if url != WITHHELD]
        if record.source and options:
            own = f"For the publisher's own addresses, add source={record.source}."
            terminal.note(f"As last time: {' '.join(options)}. {own}")
        return cls(workspace, roles, recipe, record.redirected(mirror, typed), recorded)

    def read(self, stored: pd.DataFrame | None, last: Mapping[str, Reading], force: bool) -> dict[str, Table]:
        """What each source says today, by its key. Added files that are out of reach are passed over."""
        tables = {}
        known = stored
        if self.recipe:
            table = self._read_recipe(self.recipe, force)
            if known is not None:
                table = replace(table, frame=spelt_like(table.frame, known))
            tables[self.live.sources[0]] = table
            known = _with_regions(known, table)
        problems = []
        for added in self.live.imports:
            try:
                sources = self._reachable(added)
            except UserError as error:
                problems.append(str(error))
                continue
            # A file without regions is about the one that it was about before.
            own = last[added.key].frame if added.key in last else known
            table = read_files_again(sources, added.shared, self.roles, own)
            if known is not None:
                table = in_regions_of(known, table, added.shared)
            tables[added.key] = table
            known = _with_regions(known, table)
        if not tables:
            raise UserError(problems[0])
        terminal.note(*(f"A source was not read, and its values stay. {problem}" for problem in problems))
        return tables

    def without_misfits(
        self, tables: dict[str, Table], stored: pd.DataFrame, last: Mapping[str, Reading]
    ) -> dict[str, Table]:
        """Without the recipe's optional files that have shrunk or changed their unit, which would stop the fetch."""
        source = self.live.sources[0]
        for key, file in self.live.files(self.recipe).items():
            if not file.optional or file.projection or key in self.missing:
                continue
            table = tables[source]
            own = {name: replace(each, frame=only_series(each.frame, file.series)) for name, each in last.items()}
            today = {source: only_series(table.frame, file.series)}
            try:
                refreshed(only_series(stored, file.series), own, today, table.indicators)
            except Mismatch as error:
                names = ",".join(error.series or file.series)
                self.missing[key] = f"{error} If the file is right, add replace={names}."
                tables = tables | {source: replace(table, frame=without_series(table.frame, file.series))}
        return tables

    def read_projections(self, table: pd.DataFrame, roles: Roles, stored: pd.DataFrame) -> GivenPoints:
        """The recipe's new or revised editions, for the table as it will be."""
        addresses = self._addresses(self.recipe, of_projections=True) if self.recipe else {}
        if not (self.recipe and addresses):
            return GivenPoints()
        given, failures = fetched_points(self.recipe, addresses, table, roles, stored)
        self.missing.update(failures)
        return given

    def readings(
        self, today: Mapping[str, pd.DataFrame], last: Mapping[str, Reading], table: pd.DataFrame
    ) -> dict[str, Reading]:
        """What each source has last said. For an optional file that was not read, and whose series the new table still
        has, that is what it said before."""
        readings = {**last, **{key: Reading(frame) for key, frame in today.items()}}
        key = self.live.sources[0]
        if self.recipe and self.missing and key in last and not last[key].is_assumed:
            files = [self.recipe.files[name] for name in self.missing]
            names = [name for file in files if not file.projection for name in file.series]
            names = [name for name, _ in series_of(table.columns, names) if name in names]
            unread = only_series(last[key].frame, names).set_index(KEYS).dropna(how="all")
            readings[key] = Reading(filled(today[key], unread.reset_index()))
        return readings

    def missing_lines(self) -> list[str]:
        lines = []
        files = self.live.files(self.recipe)
        for key, reason in self.missing.items():
            kind = f"{files[key].projection}'s projection" if files[key].projection else "today's values"
            what = f"{kind} of {listing(files[key].series) or key}"
            lines.append(f"Missing: {what}. {reason} To give the file yourself, add {key}_url=FILE.")
        return lines

    def by_hand(self) -> str:
        """Advice for when it has failed. It shows whole addresses only if they came with co2cast."""
        files = self.recorded.files(self.recipe)
        source = self.recorded.source
        packaged = Recipe.named(None, source).files if source and source in layers.options(None, "source") else {}
        public = {file.url for file in packaged.values()}
        command = f"co2cast data fetch {self.roles.name}{f' source={source}' if source else ''}"
        return "\n".join(
            [
                *([self.recipe.advice] if self.recipe and self.recipe.advice else []),
                "To import by hand, save these:",
                *(f"  {key}: {file.url if file.url in public else redacted(file.url)}" for key, file in files.items()),
                "Then give the paths of some or all of them:",
                f"  {command} {' '.join(f'{key}_url=FILE' for key in files)}",
            ]
        )

    def _addresses(self, recipe: Recipe, of_projections: bool) -> dict[str, str]:
        """Whoever gives every needed file by hand may be offline, so the optional ones are then not looked for."""
        needed = {key for key, file in recipe.files.items() if not file.optional}
        is_by_hand = needed <= self.live.urls.keys() and not self.live.mirror
        addresses = {}
        for key, file in recipe.files.items():
            if bool(file.projection) != of_projections:
                continue
            if is_by_hand and key not in self.live.urls:
                self.missing[key] = "It was not downloaded, as the other files were given by hand."
                continue
            try:
                addresses[key] = self.live.address(self.workspace, key, file)
            except UserError as error:
                if not file.optional:
                    raise
                self.missing[key] = str(error)
        return addresses

    def _read_recipe(self, recipe: Recipe, force: bool) -> Table:
        addresses = self._addresses(recipe, of_projections=False)
        table, failures = recipe.read(addresses, self.roles.place or self.roles.name)
        self.missing.update(failures)
        if not force:
            recipe.require_plausible(table.frame)
        return respelt(table, self.roles)

    def _reachable(self, added: Added) -> list[Source]:
        """Users delete a month's file once it is imported, and a colleague's clone may never have had it."""
        sources = []
        for key, file in added.files.items():
            address = self.live.address(self.workspace, key, file)
            if "://" not in address and not Path(address).exists():
                path = self.workspace.portable(Path(address))
                raise UserError(f"There is no file {path}. If it has moved, add {key}_url=FILE.")
            sources.append(Source(address, file.options))
        return sources


def record_for(workspace: Workspace, roles: Roles, record: Record, source: str | None, replaces_all: bool) -> Record:
    """The sources to read. To name one is to start again from its own addresses."""
    name = roles.name
    if not source and not record.sources:
        source = _default_source(workspace, roles)
    if source:
        if record.source not in (None, source) and not replaces_all:
            raise UserError(
                f"{name!r} comes from the source {record.source!r}, whose series would be mixed with those of "
                f"{source!r}. Fetch that under a new name, or add replace=true."
            )
        urls = {key: url for key, url in record.urls.items() if key in record.files(None)}
        record = Record(source=source, imports=record.imports, urls=urls)
    return record.with_imports([]) if record.source and replaces_all else record


def fetched_table(
    stored: pd.DataFrame | None,
    last: Mapping[str, Reading],
    today: Mapping[str, pd.DataFrame],
    indicators: Collection[str],
    replaced: bool | Collection[str],
    force: bool,
) -> pd.DataFrame:
    frames = list(today.values())
    if stored is None:
        return reduce(overlaid, frames)
    if replaced is True:
        return rebuilt(stored, frames, indicators)
    if replaced:
        return with_series_replaced(stored, last, today, indicators, replaced, force)
    return refreshed(stored, last, today, indicators, force)


def kept_lines(table: pd.DataFrame, today: Collection[pd.DataFrame], indicators: Collection[str]) -> list[str]:
    """What the table has that no source gives today."""
    given = reduce(overlaid, today)
    values = table.set_index(KEYS)
    is_own = values.notna() & given.set_index(KEYS).reindex_like(values).notna()
    for frame in today:
        is_own &= ~same_values(values, frame.set_index(KEYS))
    lines = describe_kept(table, given, indicators)
    count = int(is_own.to_numpy().sum())
    if count:
        series = listing(values.columns[is_own.any()], 3)
        lines.append(
            f"Kept {counted(count, 'value')} of {series} in place of the source's, which is not known to have "
            "changed there. To take a file's values as they are, import it with `co2cast data add`."
        )
    return lines


def _default_source(workspace: Workspace, roles: Roles) -> str:
    """For a dataset with no record."""
    name = roles.name
    if name in layers.options(workspace, "source"):
        return name
    source = unrecorded_source(roles)
    if source:
        return source
    if workspace.table(name).exists():
        raise UserError(
            f"How {name!r} was imported is not on record. Import a newer file with `co2cast data add {name} FILE`, "
            "or fetch a dataset beside it with `co2cast data fetch NEW_NAME source=owid`."
        )
    return recipes.DEFAULT


def _with_regions(known: pd.DataFrame | None, table: Table) -> pd.DataFrame:
    """The regions that the next source may name."""
    return pd.concat([known, table.frame[["region"]]])[["region"]].drop_duplicates()
