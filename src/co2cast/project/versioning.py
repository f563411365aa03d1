"""Versions of the tables in data/, kept by DVC."""

import hashlib
import json
import logging
from dataclasses import dataclass
from pathlib import Path

import yaml

from co2cast.errors import UserError, listing
from co2cast.project.workspace import Workspace

LOCK = "data/"


@dataclass(frozen=True)
class Version:
    path: str
    md5: str
    versioned: bool  # whether DVC holds these very bytes

    def __str__(self) -> str:
        return f"{self.path}, {'DVC version' if self.versioned else 'unversioned, md5'} {self.md5[:8]}"


def version_of(workspace: Workspace, path: Path) -> Version:
    """A file's version. A table in data/ that was edited in place is committed first, so that it has one."""
    md5 = md5_of(path)
    inside = path.is_relative_to(workspace.data.resolve())
    if inside and not _cached(workspace, md5).exists():
        with workspace.lock(LOCK):
            if not _absent(workspace):
                commit(workspace)
    name = f"data/{path.relative_to(workspace.data.resolve()).as_posix()}" if inside else workspace.portable(path)
    return Version(name, md5, inside and _cached(workspace, md5).exists())


def keep(workspace: Workspace, path: Path) -> Version:
    """Make sure that DVC holds a table that is about to be replaced. The caller holds LOCK."""
    md5 = md5_of(path)
    if not _cached(workspace, md5).exists():
        commit(workspace)
    return Version(workspace.portable(path), md5, versioned=True)


def require_complete(workspace: Workspace) -> None:
    """A commit from a clone that has not pulled would drop its colleagues' tables from data.dvc."""
    if absent := _absent(workspace):
        raise UserError(
            f"data.dvc lists {absent}, which data/ lacks. Get them with `dvc pull`, or, if they were removed "
            "on purpose, record that with `dvc add data`."
        )


def commit(workspace: Workspace) -> None:
    """`dvc add data`. The caller holds LOCK."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    logging.getLogger("dvc").setLevel(logging.ERROR)
    pointer = workspace.root / "data.dvc"
    if pointer.exists() and not pointer.stat().st_size:
        pointer.unlink()  # DVC rewrites it in place, so a kill can leave it empty
    try:
        with Repo(str(workspace.root), config={"core": {"no_scm": True}}, _wait_for_lock=True) as repo:
            repo.add(str(workspace.data))
    except DvcException as error:
        raise UserError(f"DVC could not record data/: {error}") from error


def stored_table(workspace: Workspace, version: str) -> bytes:
    """The table whose hash starts with `version`, from DVC's cache."""
    valid = len(version) >= 6 and all(character in "0123456789abcdef" for character in version)
    start = _cached(workspace, version)
    found = [path for path in start.parent.glob(f"{start.name}*") if not path.suffix] if valid else []
    if len(found) != 1:
        raise UserError(
            f"DVC's cache has no table of version {version!r}. Give at least 6 characters of a hash that "
            "`data add` printed or a run names."
        )
    return found[0].read_bytes()


def _absent(workspace: Workspace) -> str:
    """What data.dvc tracks and data/ lacks, in words; empty if nothing."""
    pointer = workspace.root / "data.dvc"
    tracked = yaml.safe_load(pointer.read_bytes()) if pointer.exists() else None
    if not tracked:
        return ""
    workspace.restore_starter()
    folder = tracked["outs"][0]
    if (index := _cached(workspace, folder["md5"])).exists():
        names = [entry["relpath"] for entry in json.loads(index.read_bytes())]
        return listing([name for name in names if not (workspace.data / name).exists()])
    missing = folder.get("nfiles", 0) - sum(path.is_file() for path in workspace.data.rglob("*"))
    return f"{missing} more file(s)" if missing > 0 else ""


def _cached(workspace: Workspace, md5: str) -> Path:
    return workspace.root / ".dvc" / "cache" / "files" / "md5" / md5[:2] / md5[2:]


def md5_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()
