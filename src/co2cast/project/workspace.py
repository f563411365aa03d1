"""Every path and lock of a workspace."""

import hashlib
import importlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from co2cast.errors import UserError
from co2cast.packaged import STARTER, TEMPLATE

if TYPE_CHECKING:
    from co2cast.data.roles import Roles

SMALL_FILES = {
    ".gitignore": "/data/\n/results/\n/dvc_plots/\n/mlruns/\n",
    ".gitattributes": "# Line endings are part of a file's DVC hash.\n* -text\n",
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
}


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def nearest(cls) -> "Workspace | None":
        here = Path.cwd()
        for folder in (here, *here.parents):
            if (folder / "dvc.yaml").is_file() and (folder / "conf/config.yaml").is_file():
                return cls(folder)
        return None

    @classmethod
    def find(cls) -> "Workspace":
        workspace = cls.nearest()
        if workspace:
            return workspace
        raise UserError(f"There is no workspace in {Path.cwd()} or above it. Make one with: co2cast init")

    @property
    def conf(self) -> Path:
        return self.root / "conf"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def mlruns(self) -> Path:
        return self.root / "mlruns"

    @property
    def locks(self) -> Path:
        return self.mlruns / "locks"

    @property
    def tracking_database(self) -> Path:
        return self.mlruns / "mlflow.db"

    @property
    def study_database(self) -> Path:
        return self.mlruns / "optuna.db"

    @property
    def artifacts(self) -> Path:
        return self.mlruns / "artifacts"

    @property
    def receipts(self) -> Path:
        return self.mlruns / "receipts"

    @property
    def data_summaries(self) -> Path:
        return self.root / "results" / "data"

    def table(self, name: str) -> Path:
        return self.data / f"{name}.csv"

    def config(self, group: str, name: str) -> Path:
        return self.conf / group / f"{name}.yaml"

    def make_importable(self) -> None:
        """Let models name the user's own modules. They come last, so that none shadows an installed one."""
        if str(self.root) not in sys.path:
            sys.path.append(str(self.root))
        importlib.invalidate_caches()

    def locate(self, path: str) -> Path:
        """A path as typed, from the current folder, or else as configured, from the workspace's top."""
        typed = Path(path).expanduser()
        return self.resolve(typed if typed.exists() else self.root / typed)

    def resolve(self, path: Path) -> Path:
        """As `Path.resolve`, but a table in data/ keeps its place, even if it is a link into DVC's cache."""
        in_place = path.parent.resolve() / path.name
        return in_place if in_place.is_relative_to(self.data.resolve()) else path.resolve()

    def portable(self, path: Path) -> str:
        """A path that still holds after the workspace has moved."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def create(self) -> None:
        """Add whatever of a workspace is missing. Nothing that exists is changed."""
        sources = [*sorted((TEMPLATE / "conf").rglob("*.yaml")), TEMPLATE / "dvc.yaml"]
        files = {name: text.encode() for name, text in SMALL_FILES.items()}
        files |= {str(source.relative_to(TEMPLATE)): source.read_bytes() for source in sources}
        if not (self.root / ".git").exists():
            files[".dvc/config.local"] = b"[core]\n    no_scm = true\n"
        for name, content in files.items():
            if not (self.root / name).exists():
                self.write(self.root / name, content)
        self.restore_starter()

    def restore_starter(self) -> None:
        if not os.path.lexists(self.table("starter")):
            self.write(self.table("starter"), STARTER.read_bytes())

    def write(self, path: Path, content: bytes) -> None:
        """Replace a file whole or not at all."""
        with self.replacing(path) as draft:
            draft.write_bytes(content)

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """A draft that becomes `path` if all goes well. It lies outside data/, where DVC would track it."""
        draft = self.locks / f"draft-{os.getpid()}-{path.name}"
        beside = path.with_name(draft.name)
        for folder in (draft.parent, path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            # From another disk a move is a copy, which would write through a link into DVC's cache.
            shutil.move(draft, beside)
            beside.replace(path)
        finally:
            draft.unlink(missing_ok=True)
            beside.unlink(missing_ok=True)

    @contextmanager
    def lock(self, subject: str) -> Iterator[None]:
        """Wait for a turn at `subject`. The system frees the lock of a process that dies."""
        from filelock import FileLock, Timeout

        self.locks.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.locks / f"{hashlib.sha256(subject.encode()).hexdigest()[:16]}.lock")
        try:
            lock.acquire(timeout=10)
        except Timeout:
            print(f"Waiting for another co2cast command to finish with {subject}.", file=sys.stderr)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()


def table_path(workspace: Workspace, roles: "Roles") -> Path:
    if roles.path == "data/starter.csv":
        workspace.restore_starter()
    path = workspace.root / roles.path if roles.path == f"data/{roles.name}.csv" else workspace.locate(roles.path)
    if path.is_file():
        return workspace.resolve(path)
    if path.is_symlink():
        raise UserError(f"{roles.path} links to a DVC cache that has moved. Mend it with `dvc checkout data.dvc`.")
    if Path(roles.path).parent != Path("data"):
        raise UserError(f"There is no file {roles.path}. Check data.path.")
    raise UserError(
        f"{roles.path} is not in this workspace. Add it with `co2cast data add {Path(roles.path).stem} FILE`, get it "
        f"with `dvc pull`, or use data.path=FILE.{f' Its sources: {roles.source}' if roles.source else ''}"
    )


def projections_path(table: Path) -> Path:
    return table.with_suffix(".projections.csv")


def sqlite_address(database: Path) -> str:
    return f"sqlite:///{quote(str(database))}"
