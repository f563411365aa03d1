"""Where a dataset's values came from: its record, and what each source said when it was last read.

The readings lie beside the table, in data/NAME.sources.parquet. So DVC versions them, and `dvc pull` brings them.
"""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from co2cast.data.source_changes import Reading
from co2cast.data.updates import KEYS, month_columns
from co2cast.errors import UserError
from co2cast.project import versioning
from co2cast.project.sources import Added, Record, record_path
from co2cast.project.workspace import Workspace

Files = dict[Path, bytes | None]  # to write, or to remove


@dataclass(frozen=True)
class Provenance:
    record: Record = field(default_factory=Record)
    readings: Mapping[str, Reading] = field(default_factory=dict)  # by the keys of `Record.sources`

    @classmethod
    def of(cls, workspace: Workspace, name: str, stored: pd.DataFrame | None) -> "Provenance":
        """Without a stored table, every source is new."""
        record = Record.of(workspace, name) or Record()
        if stored is None:
            return cls(record)
        return cls(record, _assumed_readings(record, stored) | _readings_in(_load(workspace, name)))

    def with_import(self, added: Added, given: pd.DataFrame) -> "Provenance":
        """After `data add` has read these files. The same files, read in the same way, stay one source."""
        imports = list(self.record.imports)
        readings = dict(self.readings)
        for position, earlier in enumerate(imports):
            if self._is_repeated(earlier, added, given):
                added = added.in_place_of(earlier)
                imports[position] = added
                break
        else:
            imports.append(added)
        for other in imports:
            # Its next fetch must not take what has now been read of their common file for a change.
            if other.key in readings and added.shares_a_file(self.record.redirected_files(other)):
                last = readings[other.key]
                readings[other.key] = replace(last, reread_by=tuple(dict.fromkeys([*last.reread_by, added.key])))
        readings[added.key] = Reading(given)
        urls = {key: url for key, url in self.record.urls.items() if key not in added.files}
        return Provenance(self.record.model_copy(update={"imports": tuple(imports), "urls": urls}), readings)

    def with_region_named(self, name: str) -> "Provenance":
        """After the dataset's only region has been given this name."""
        readings = {key: replace(each, frame=each.frame.assign(region=name)) for key, each in self.readings.items()}
        return replace(self, readings=readings)

    def for_table(self, table: pd.DataFrame) -> "Provenance":
        """Without the added files of which the table has no series left, or no region."""

        def is_in_use(added: Added) -> bool:
            if added.key not in self.readings:
                return True
            frame = self.readings[added.key].frame
            return frame.columns[2:].isin(table.columns).any() and frame["region"].isin(table["region"]).any()

        return replace(self, record=self.record.with_imports(list(filter(is_in_use, self.record.imports))))

    def files(self, workspace: Workspace, name: str, table: bytes) -> Files:
        """What to write with this table, before anything is written."""
        readings = {key: self.readings[key] for key in self.record.sources if key in self.readings}
        record = self.record.written(name) if self.record.sources else ""
        frames = [reading.frame for reading in readings.values()] or [pd.DataFrame(columns=KEYS)]
        stacked = pd.concat(frames, ignore_index=True)
        stacked.attrs = {
            "record": record,
            "sources": {key: _described(reading) for key, reading in readings.items()},
            "versions": _versions(workspace, name, table),
        }
        return {record_path(workspace, name): record.encode() or None, _path(workspace, name): stacked.to_parquet()}

    def _is_repeated(self, earlier: Added, added: Added, given: pd.DataFrame) -> bool:
        if not added.repeats(self.record.redirected_files(earlier)):
            return False
        if not added.is_withheld:
            return True
        # Without the addresses, only the cells can show that the new file takes the place of the old.
        if earlier.key not in self.readings:
            return False
        before = self.readings[earlier.key].frame.set_index(KEYS)
        return not (before.notna() & given.set_index(KEYS).reindex_like(before).isna()).any(axis=None)


def restored_files(workspace: Workspace, name: str, table: bytes) -> Files:
    """What to write with an earlier version of the table, so that a fetch goes on from there."""
    versions = _versions(workspace, name, table)
    then = versions.get(_md5(table))
    if then is None:
        return {}
    if "readings" in then:
        try:
            stacked = pd.read_parquet(io.BytesIO(versioning.stored_table(workspace, then["readings"])))
        except UserError:  # DVC's cache no longer has them, which must not keep the table from being restored
            return {}
    else:
        stacked = pd.DataFrame(columns=KEYS)
        stacked.attrs = {"record": then["record"], "sources": {}}
    stacked.attrs["versions"] = versions
    record = stacked.attrs["record"].encode() or None
    return {record_path(workspace, name): record, _path(workspace, name): stacked.to_parquet()}


def _versions(workspace: Workspace, name: str, table: bytes) -> dict[str, dict[str, str]]:
    """For the hash of each earlier table, the hash of its readings; or its record, if it had none. The stored table
    is among them if this one takes its place."""
    versions = dict(_load(workspace, name).attrs["versions"])
    stored = workspace.table(name)
    if not stored.exists():
        return versions
    md5 = versioning.md5_of(stored)
    record = record_path(workspace, name)
    if md5 == _md5(table):
        versions.pop(md5, None)
    elif _path(workspace, name).exists():
        versions[md5] = {"readings": versioning.md5_of(_path(workspace, name))}
    else:
        versions[md5] = {"record": record.read_text("utf-8") if record.exists() else ""}
    return versions


def _assumed_readings(record: Record, stored: pd.DataFrame) -> dict[str, Reading]:
    """For sources whose readings were not kept. Each is taken to have said what the table has, but where a later
    import may have revised that."""
    readings = {}
    revised: list[str] = []
    for added in reversed(record.imports):
        readings[added.key] = Reading(stored, is_assumed=True, unknown=tuple(revised))
        columns = month_columns(stored, added.indicators) if added.indicators else list(stored.columns[2:])
        revised = list(dict.fromkeys([*revised, *columns]))
    if record.source:
        readings[record.sources[0]] = Reading(stored, is_assumed=True, unknown=tuple(revised))
    return readings


def _described(reading: Reading) -> dict[str, Any]:
    shape = {"rows": len(reading.frame), "columns": list(reading.frame.columns)}
    return shape | {"reread_by": reading.reread_by, "is_assumed": reading.is_assumed, "unknown": reading.unknown}


def _readings_in(stacked: pd.DataFrame) -> dict[str, Reading]:
    sources = stacked.attrs["sources"]
    stacked.attrs = {}  # or pandas would copy them at every step
    readings = {}
    start = 0
    for key, source in sources.items():
        frame = stacked.iloc[start : start + source["rows"]][source["columns"]]
        frame = frame.reset_index(drop=True)
        readings[key] = Reading(frame, tuple(source["reread_by"]), source["is_assumed"], tuple(source["unknown"]))
        start += source["rows"]
    return readings


def _load(workspace: Workspace, name: str) -> pd.DataFrame:
    path = _path(workspace, name)
    if not path.exists():
        stacked = pd.DataFrame(columns=KEYS)
        stacked.attrs = {"sources": {}, "versions": {}}
        return stacked
    try:
        return pd.read_parquet(io.BytesIO(path.read_bytes()))
    except ValueError:
        place = workspace.portable(path)
        raise UserError(f"{place} is damaged. Get it back with `dvc checkout --force {place}`.") from None


def _path(workspace: Workspace, name: str) -> Path:
    return workspace.table(name).with_suffix(".sources.parquet")


def _md5(content: bytes) -> str:
    return hashlib.md5(content).hexdigest()
