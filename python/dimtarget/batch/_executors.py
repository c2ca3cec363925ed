"""Where tasks run: processes on this machine, or a Dask cluster."""

import atexit
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any, Protocol, TypeAlias

_CONNECT_SECONDS = 10
_PARENTS_LEAD_SECONDS = 1  # a pool whose workers die before it is shut down reports them as a fault


class DaskClient(Protocol):
    def get_executor(self, **options: Any) -> Any: ...


Pool: TypeAlias = Executor | DaskClient


def as_executor(pool: Pool) -> Executor:
    if isinstance(pool, Executor):
        return pool
    if not hasattr(pool, "get_executor"):
        raise TypeError(f"executor must be a concurrent.futures executor or a Dask client, not {pool!r:.60}")
    executor: Executor = pool.get_executor(pure=False)  # a pure task could be answered from an older run
    return executor


@contextmanager
def workers(count: int) -> Iterator[Executor]:
    """A pool of `count` processes that end at once with the block, or with this process.

    As with any spawned process, a script that uses it needs the guard `if __name__ == "__main__":`.
    """
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, initializer=_exit_when_closed, initargs=(lifeline,))
    try:
        # The processes start here and inherit the mask, so that their parent deals with the group's signals.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
        try:
            for _ in range(count):
                pool.submit(int)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        # Python 3.11's pool trips over its cancelled tasks if it is collected before its thread wakes.
        atexit.register(pool.shutdown)
        held.close()
        lifeline.close()


def _exit_when_closed(lifeline: Connection) -> None:
    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    def terminate() -> None:
        signal.sigwait([signal.SIGTERM])
        time.sleep(_PARENTS_LEAD_SECONDS)
        os._exit(1)

    for target in watch, terminate:
        threading.Thread(target=target, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[DaskClient]:
    """A client of the Dask scheduler at `address`. Its workers need dimtarget, and the same file paths."""
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ModuleNotFoundError as error:
        raise ImportError('Dask needs an extra: in dimtarget\'s folder, run pip install ".[dask]"') from error
    try:
        get_address_host_port(address)  # the client would hang on a malformed one
    except ValueError as error:
        raise ValueError(f"a scheduler's address looks like tcp://host:8786, not {address!r}") from error
    connect: Any = Client
    with connect(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        yield client
