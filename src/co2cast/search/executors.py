"""Where pure functions run: here, in local processes, or on a Dask cluster. The results are the same."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Protocol

from co2cast.errors import UserError, redacted

RETRIES = 3
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Executor(Protocol):
    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """The results in order. Items are sent off as they are produced."""


@contextmanager
def open_executor(workers: int | str, useful: int) -> Iterator[Executor]:
    """`workers` is a count, "auto", or a Dask scheduler's address. More than `useful` would stand idle."""
    if isinstance(workers, str) and workers != "auto":
        with _connect(workers) as client:
            yield _Cluster(client)
        return
    from joblib import cpu_count

    count = min(useful, cpu_count() if workers == "auto" else int(workers))
    if count <= 1:
        yield _Here()
        return
    processes = _Processes(count)
    try:
        yield processes
    finally:
        processes.pool.shutdown(kill_workers=True)


class _Here:
    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return (_on_one_thread(function, item) for item in items)


class _Processes:
    def __init__(self, count: int) -> None:
        self.count = count
        self._start()

    def _start(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self.pool = ProcessPoolExecutor(
            self.count, initializer=_prepare_worker, initargs=(os.getpid(),), env=ONE_THREAD
        )
        self.pool.submit(int)  # starts the workers, so that they import while the first job is prepared

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        pending = [(item, self._submit(function, item)) for item in items]
        losses = 0
        while pending:
            try:
                result = pending[0][1].result()
            except BrokenExecutor:
                if (losses := losses + 1) > RETRIES:
                    raise RuntimeError("Workers keep dying, probably for lack of memory. Lower workers=.") from None
                self._start()
                pending = [(item, self._submit(function, item)) for item, _ in pending]
            else:
                pending.pop(0)
                yield result

    def _submit(self, function: Callable[[Any], Any], item: Any) -> Future:
        try:
            return self.pool.submit(function, item)
        except BrokenExecutor:
            self._start()
            return self.pool.submit(function, item)


class _Cluster:
    """Dask itself reruns the tasks of a worker that is lost."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        futures = [self.client.submit(_on_one_thread, function, item, pure=False) for item in items]
        return (future.result() for future in futures)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UserError("A Dask cluster needs co2cast's cluster extra: pip install '.[cluster]'") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(redacted(f"No Dask scheduler answers at workers={address}.")) from None


def _on_one_thread(function: Callable[[Any], Any], item: Any) -> Any:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return function(item)


def _prepare_worker(driver: int) -> None:
    """Leave Ctrl-C to the driver, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    _allow_growth()
    import_module("co2cast.search.trial")


def _allow_growth() -> None:
    """loky takes a worker that has grown by 300 MB since its first job to be leaking, and replaces it with a warning.
    The first network to be trained adds that much, as it loads torch. loky has no public setting for this."""
    from joblib.externals.loky import process_executor

    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
