"""Versions of the tables in data/, kept by DVC."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from co2cast.errors import UserError, counted, listing
from co2cast.project.workspace import Workspace, projections_path

if TYPE_CHECKING:
    from dvc.repo import Repo

LOCK = "data/"
JOINER = "+"  # between the hashes of a table and of its projections
_RETRIES = 20  # DVC waits three seconds for its own lock; it has no public way to wait longer


@dataclass(frozen=True)
class Version:
    path: str
    md5: str  # of the table and, if it has projections, JOINER and theirs
    versioned: bool  # whether DVC holds these very bytes

    def __str__(self) -> str:
        return f"{self.path}, {'DVC version' if self.versioned else 'unversioned, md5'} {self.short}"

    @property
    def short(self) -> str:
        return JOINER.join(md5[:8] for md5 in self.md5.split(JOINER))

    @property
    def table_md5(self) -> str:
        return self.md5.partition(JOINER)[0]


def version_of(workspace: Workspace, path: Path) -> Version:
    """The version of a table with its projections. One in data/ that was edited in place is committed first.

    `path` must not have been through `Path.resolve`, which follows a linked table into DVC's cache.
    """
    md5 = joint_md5(path)
    path = workspace.resolve(path)
    if not path.is_relative_to(workspace.data.resolve()):
        return Version(workspace.portable(path), md5, versioned=False)
    name = f"data/{path.relative_to(workspace.data.resolve()).as_posix()}"
    if _are_cached(workspace, md5):
        return Version(name, md5, versioned=True)
    with workspace.lock(LOCK):
        if not _absent(workspace):
            commit(workspace)
    return Version(name, md5, versioned=_are_cached(workspace, md5))


def keep(workspace: Workspace, path: Path) -> Version:
    """Make sure that DVC holds a table that is about to be replaced. The caller holds LOCK."""
    name = workspace.portable(path)
    md5 = joint_md5(path)
    if not _are_cached(workspace, md5):
        commit(workspace)
    if not _are_cached(workspace, md5):
        raise UserError(f"DVC does not keep {name}, so replacing it would lose it. Take it out of .dvcignore.")
    return Version(name, md5, versioned=True)


def require_complete(workspace: Workspace, besides: Path | None = None) -> None:
    """A commit from a clone that has not pulled would drop its colleagues' tables from data.dvc."""
    absent = _absent(workspace, besides)
    if absent:
        raise UserError(
            f"data.dvc lists {absent}, which data/ lacks. Get them with `dvc pull`, or, if they were removed "
            "on purpose, record that with `dvc add data`."
        )


def commit(workspace: Workspace) -> None:
    """`dvc add data`. The caller holds LOCK."""
    from dvc.lock import LockError

    pointer = workspace.root / "data.dvc"
    if pointer.exists() and not pointer.stat().st_size:
        pointer.unlink()  # DVC rewrites it in place, so a kill can leave it empty
    with _repository(workspace) as repo:
        for _ in range(_RETRIES):
            with suppress(LockError):
                repo.add(str(workspace.data))
                return
        repo.add(str(workspace.data))


def stored_table(workspace: Workspace, version: str) -> bytes:
    """The table of a version, whose hash may be cut short, from DVC's cache."""
    return _stored_file(workspace, version.partition(JOINER)[0])


def stored_projections(workspace: Workspace, version: str) -> bytes | None:
    """The projections of a version, if it had any."""
    _, joiner, md5 = version.partition(JOINER)
    return _stored_file(workspace, md5) if joiner else None


def _stored_file(workspace: Workspace, version: str) -> bytes:
    valid = len(version) >= 6 and all(character in "0123456789abcdef" for character in version)
    found = {
        version[:2] + path.name: path
        for cache in (_caches(workspace) if valid else ())
        for path in cache.glob(f"{version[:2]}/{version[2:]}*")
        if not path.suffix
    }
    if len(found) != 1:
        raise UserError(
            f"DVC's cache has no table of version {version!r}. Give at least 6 characters of a hash that "
            "`data add` printed or a run names."
        )
    [(md5, path)] = found.items()
    if md5_of(path) != md5:
        raise UserError(
            f"Version {version} was altered in DVC's cache, as happens when a linked table is edited in place. "
            f"Delete {path}, and get it again with `dvc fetch --all-commits`."
        )
    return path.read_bytes()


def joint_md5(table: Path) -> str:
    """As `Version.md5`."""
    projections = projections_path(table)
    files = [table, projections] if projections.exists() else [table]
    return JOINER.join(map(md5_of, files))


def md5_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()


def _absent(workspace: Workspace, besides: Path | None = None) -> str:
    """What data.dvc tracks and data/ lacks, in words; empty if nothing."""
    pointer = workspace.root / "data.dvc"
    tracked = yaml.safe_load(pointer.read_bytes()) if pointer.exists() else None
    if not tracked:
        return ""
    workspace.restore_starter()
    folder = tracked["outs"][0]
    present = {path for path in workspace.data.rglob("*") if path.is_file()} | (
        {besides, projections_path(besides)} if besides else set()
    )
    index = _cached(workspace, folder["md5"])
    if index:
        names = [entry["relpath"] for entry in json.loads(index.read_bytes())]
        return listing([name for name in names if workspace.data / name not in present])
    missing = folder.get("nfiles", 0) - len(present)
    return counted(missing, "more file") if missing > 0 else ""


def _are_cached(workspace: Workspace, joint: str) -> bool:
    return all(_cached(workspace, md5) for md5 in joint.split(JOINER))


def _cached(workspace: Workspace, md5: str) -> Path | None:
    paths = (cache / md5[:2] / md5[2:] for cache in _caches(workspace))
    return next((path for path in paths if path.exists()), None)


def _caches(workspace: Workspace) -> Iterator[Path]:
    """The default cache, where `dvc cache dir` leaves earlier versions; only then, as DVC loads slowly, its own."""
    yield workspace.root / ".dvc/cache/files/md5"
    with _repository(workspace) as repo:
        folder = Path(repo.cache.local_cache_dir)
    yield folder / "files/md5"


@contextmanager
def _repository(workspace: Workspace) -> Iterator["Repo"]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with Repo(str(workspace.root), config={"core": {"no_scm": True}}) as repo:
            yield repo
    except DvcException as error:
        raise UserError(f"DVC could not record data/: {error}") from error
