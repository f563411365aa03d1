"""Which entries of a result folder are as co2cast wrote them.

The workspace keeps a receipt for each folder: the name and checksum of every entry. It lies outside the folder,
since `dvc repro` deletes files there. Whatever has no receipt is the user's.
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
    """Complete run.json with the names of the run's files."""
    names = {RUN, *(path.name for path in results.folder.iterdir())}
    results.write_json("run", results.json("run") | {"files": sorted(names)})


def checksums(paths: Iterable[Path]) -> dict[str, str]:
    """By name, for those that exist. A folder has one checksum for all that it holds."""
    return {path.name: _checksum(path) for path in paths if path.is_file() or path.is_dir()}


class Ownership:
    """A folder as it is now."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self._workspace = workspace
        self._folder = folder
        key = hashlib.sha256(os.fsencode(workspace.portable(folder.resolve()))).hexdigest()[:16]
        self._receipt = workspace.receipts / f"{key}.json"
        self._run = _run_in(folder)

    def holds(self, run_id: str | None) -> bool:
        return bool(self._run) and self._run["id"] == run_id

    @property
    def of_run(self) -> set[str]:
        """The names of the files that the folder's run made."""
        return set(self._run.get("files", ()))

    @cached_property
    def ours(self) -> dict[str, str]:
        """The checksum of each entry that co2cast may replace. The user's other files are not even read."""
        received = json.loads(self._receipt.read_bytes()) if self._receipt.exists() else []
        present = checksums({self._folder / name for name, _ in received})
        return {name: checksum for name, checksum in present.items() if [name, checksum] in received}

    def record(self, entries: Iterable[tuple[str, str]]) -> None:
        """Keep these names and checksums as the folder's receipt."""
        self._workspace.write(self._receipt, json.dumps(sorted(set(entries))).encode())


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
