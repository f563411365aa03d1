"""One command at a time runs a study, wherever the commands are. The lock of one that dies is freed."""

import hashlib
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from sqlalchemy import Connection, NullPool, create_engine, text
from sqlalchemy.exc import SQLAlchemyError

from co2cast.errors import UserError, redacted
from co2cast.project.workspace import Workspace

PAUSE = 0.2  # seconds between tries; a query that blocked instead would run into the server's time limits
# The lock's connection is idle while trials run. The server must keep it, yet drop it within about two minutes
# if the machine that holds it loses its power or network. Older servers lack some of these settings.
POSTGRESQL_SESSION = {
    "idle_session_timeout": "0",
    "tcp_keepalives_idle": "60",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "6",
}


@contextmanager
def study_lock(workspace: Workspace, storage: str | None, name: str) -> Iterator[None]:
    """Wait for a turn at the study. `storage` is its database's address, or None for the workspace's own."""
    subject = f"study {name}"
    with ExitStack() as held:
        if storage:
            try:
                # Optuna makes its tables on first use, and two commands that do so at once crash.
                with _database_lock(storage, "the study database"):
                    RDBStorage(storage, skip_compatibility_check=True).engine.dispose()
                held.enter_context(_database_lock(storage, subject))
            except (SQLAlchemyError, StorageInternalError, ImportError, OSError, ValueError) as error:
                raise cannot_open(storage, error) from None
        else:
            held.enter_context(_file_lock(workspace.study_database, subject))  # another workspace may name the file
        # The study's runs are in this workspace's tracking store, whichever database has its trials.
        held.enter_context(workspace.lock(subject))
        yield


def cannot_open(address: str, error: Exception) -> UserError:
    cause = str(getattr(error, "orig", None) or error).splitlines()[0]
    return UserError(
        redacted(f"Cannot open the study database {address}: {cause}. Check search.storage, or move it away.")
    )


@contextmanager
def _database_lock(address: str, subject: str) -> Iterator[None]:
    """Without a pool, leaving closes the connection, and a server then frees that connection's locks."""
    engine = create_engine(address, poolclass=NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection, ExitStack() as held:
        if engine.name == "postgresql":
            _lock_postgresql(connection, subject)
        elif engine.name in ("mysql", "mariadb"):
            _lock_mysql(connection, subject)
        elif engine.name == "sqlite":
            held.enter_context(_sqlite_lock(connection, subject))
        else:
            raise ValueError("a study can be locked only in PostgreSQL, MySQL or SQLite")
        yield


def _lock_postgresql(connection: Connection, subject: str) -> None:
    configure = text("SELECT set_config(name, :value, false) FROM pg_settings WHERE name = :name")
    for name, value in POSTGRESQL_SESSION.items():
        connection.execute(configure, {"name": name, "value": value})
    attempt = text("SELECT pg_try_advisory_lock(:key)")
    _wait(subject, lambda: connection.scalar(attempt, {"key": _key(subject)}))


def _lock_mysql(connection: Connection, subject: str) -> None:
    connection.execute(text("SET SESSION wait_timeout = 604800"))  # it would drop an idle connection after 8 hours
    attempt = text("SELECT GET_LOCK(:key, 0)")
    # By default the server ignores letter case and accents, so names that differ only in those are one study.
    plain = unicodedata.normalize("NFKD", subject).encode("ascii", "ignore").decode().lower().rstrip()
    key = str(_key(f"{connection.engine.url.database} {plain}"))  # all of a server's databases share its locks
    _wait(subject, lambda: connection.scalar(attempt, {"key": key}))


def _sqlite_lock(connection: Connection, subject: str) -> AbstractContextManager[None]:
    file = connection.scalar(text("SELECT file FROM pragma_database_list WHERE name = 'main'"))
    if file:
        return _file_lock(Path(file), subject)
    raise ValueError("it names no file, so nothing would be kept")


@contextmanager
def _file_lock(database: Path, subject: str) -> Iterator[None]:
    """Beside the database, where every workspace and every user that shares it can take it."""
    lock = FileLock(f"{database.resolve()}.{_key(subject):x}.lock", timeout=0, mode=0o666)

    def attempt() -> bool:
        try:
            lock.acquire()
        except Timeout:
            return False
        return True

    _wait(subject, attempt)
    try:
        yield
    finally:
        lock.release()


def _wait(subject: str, attempt: Callable[[], bool]) -> None:
    if not attempt():
        print(f"Waiting for another co2cast command to finish with {subject}.", file=sys.stderr, flush=True)
        while not attempt():
            time.sleep(PAUSE)


def _key(subject: str) -> int:
    """A number that fits PostgreSQL's bigint."""
    return int(hashlib.sha256(f"co2cast {subject}".encode()).hexdigest()[:15], 16)
