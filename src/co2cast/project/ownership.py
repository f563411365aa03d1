"""Which entries of a result folder are as co2cast wrote them.

The workspace keeps a receipt for each folder, since `dvc repro` deletes run.json and some commands write none.
Without a receipt, an entry is known by the folder's run.json, or by being identical to a run's artifact.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from co2cast.project.versioning import md5_of
from co2cast.project.workspace import Workspace
from co2cast.reporting.results import Results

RUN = "run.json"
_LITTER = {"__pycache__", "registered_model_meta", ".DS_Store"}  # left in a model's folder by opening it


def list_files(results: Results) -> None:
    """Complete run.json with the names of the run's files, and the checksums that tell if one is edited later."""
    others = checksums(path for path in sorted(results.folder.iterdir()) if path.name != RUN)
    results.write_json("run", results.json("run") | {"files": sorted([*others, RUN]), "checksums": others})


def checksums(paths: Iterable[Path]) -> dict[str, str]:
    """By name, for those that exist. A folder has one checksum for all that it holds."""
    return {path.name: _checksum(path) for path in paths if path.is_file() or path.is_dir()}


class Ownership:
    """A folder as it is now. `presumed` are names that count as co2cast's while the folder has no receipt."""

    def __init__(self, workspace: Workspace, folder: Path, presumed: set[str]) -> None:
        self._workspace, self._folder, self._presumed = workspace, folder, presumed
        key = hashlib.sha256(os.fsencode(workspace.portable(folder.resolve()))).hexdigest()[:16]
        self._receipt = workspace.receipts / f"{key}.json"
        self._received = json.loads(self._receipt.read_bytes()) if self._receipt.exists() else []
        self._run = _run_in(folder)

    def holds(self, run_id: str | None) -> bool:
        return bool(self._run) and self._run["id"] == run_id

    @cached_property
    def ours(self) -> dict[str, str]:
        """The checksum of each entry that co2cast may replace."""
        return {
            name: checksum
            for name, checksum in self._candidates.items()
            if [name, checksum] in self._received
            or name in self.of_run
            or (not self._received and self._is_known(name, checksum))
        }

    @cached_property
    def of_run(self) -> set[str]:
        """The entries that are as the folder's run made them."""
        if not self._run:
            return set()
        made = checksums(path for path in self._artifacts if path.parts[-3] == self._run["id"])
        made |= self._run.get("checksums", {})
        # A run of version 0.1 whose artifacts are elsewhere has only its list of names.
        listed = {name: checksum for name, checksum in self._candidates.items() if name in self._run["files"]}
        return {name for name, checksum in listed.items() if made.get(name, checksum) == checksum}

    def record(self, entries: Iterable[tuple[str, str]]) -> None:
        """Keep these names and checksums as the folder's receipt."""
        self._workspace.write(self._receipt, json.dumps(sorted(set(entries))).encode())

    def _is_known(self, name: str, checksum: str) -> bool:
        return name in self._presumed or any(_checksum(p) == checksum for p in self._artifacts if p.name == name)

    @cached_property
    def _candidates(self) -> dict[str, str]:
        """Only names that co2cast has used: the user's other files are not even read."""
        names = {name for name, _ in self._received} | {path.name for path in self._artifacts}
        names |= {*self._run.get("files", ()), *self._presumed}
        return checksums(path for path in self._folder.iterdir() if path.name in names)

    @cached_property
    def _artifacts(self) -> list[Path]:
        return list(self._workspace.artifacts.glob("*/*/artifacts/*"))


def _checksum(path: Path) -> str:
    if not path.is_dir():
        return md5_of(path)
    files = {file.relative_to(path): file for file in sorted(path.rglob("*")) if file.is_file()}
    lines = [f"{name.as_posix()} {md5_of(file)}" for name, file in files.items() if _LITTER.isdisjoint(name.parts)]
    return hashlib.md5(os.fsencode("\n".join(lines))).hexdigest()


def _run_in(folder: Path) -> dict[str, Any]:
    """The folder's run.json; empty if it has none, or one of the user's own."""
    try:
        run = Results(folder).json("run")
    except (ValueError, IsADirectoryError):
        return {}
    return run if isinstance(run, dict) and {"co2cast", "id", "files"} <= run.keys() else {}
