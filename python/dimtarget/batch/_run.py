"""Running named tasks on an executor, with a journal."""

import queue
from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import closing
from typing import Any, TypeVar

from dimtarget.batch._executors import Pool, as_executor
from dimtarget.batch._journal import open_journal
from dimtarget.io import StrPath

T = TypeVar("T")
_Tasks = Mapping[str, Callable[[], Any]]

_MAX_AHEAD = 2048  # tasks submitted beyond the oldest unfinished one, which bounds the results in memory


def run(
    tasks: Mapping[str, Callable[[], T]], *, executor: Pool | None = None, journal: StrPath | None = None
) -> dict[str, T]:
    """Call each task, and return the results by name, in the tasks' order.

    Parameters
    ----------
    tasks
        Functions without arguments, such as `functools.partial(function, ...)`.
    executor
        A `concurrent.futures` executor or a Dask client. Without one, the tasks run here, one by one.
    journal
        A file that keeps each result as it arrives, so that the same call resumes. A result is reused only
        if the task's name, function and arguments are unchanged, and so are the size and time of each file
        or folder among them that is a `pathlib.Path`, and the build of dimtarget. The file stays until you
        delete it.

    An error in a task, or Ctrl-C, cancels the tasks that have not started and is raised at once.
    """
    return dict(stream(tasks, executor=executor, journal=journal))


def stream(
    tasks: Mapping[str, Callable[[], T]], *, executor: Pool | None = None, journal: StrPath | None = None
) -> Generator[tuple[str, T], None, None]:
    """`run`, but yield each name and result in order as soon as it is there. Close it to stop early."""
    with closing(outcomes(tasks, executor, journal, tolerate=())) as results:
        yield from results


def outcomes(
    tasks: _Tasks, executor: Pool | None, journal: StrPath | None, tolerate: tuple[type[Exception], ...]
) -> Generator[tuple[str, Any], None, None]:
    """`stream`, in which a tolerated error stands for its task's result. It is not kept, so it is retried."""
    with open_journal(journal) as kept:
        todo = kept.unfinished(tasks)

        def settle(name: str, result_of: Callable[[], Any]) -> Any:
            try:
                result = result_of()
            except tolerate as error:
                return error
            kept.write(name, result)
            return result

        fresh = (
            (settle(name, task) for name, task in todo.items())
            if executor is None
            else _in_order(todo, as_executor(executor), settle)
        )
        with closing(fresh):
            for name in tasks:
                yield name, next(fresh) if name in todo else kept.read(name)


def _in_order(
    tasks: _Tasks, executor: Executor, settle: Callable[[str, Callable[[], Any]], Any]
) -> Generator[Any, None, None]:
    """Settle the tasks as they finish, and yield them in their own order."""
    waiting = deque(tasks)
    running: dict[Future[Any], str] = {}
    finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
    settled: dict[str, Any] = {}
    try:
        for name in tasks:
            while name not in settled:
                if waiting and finished.empty() and len(running) + len(settled) < _MAX_AHEAD:
                    future = executor.submit(tasks[waiting[0]])
                    running[future] = waiting.popleft()
                    future.add_done_callback(finished.put)
                else:
                    future = finished.get()
                    done = running.pop(future)
                    settled[done] = settle(done, future.result)
            yield settled.pop(name)
    except BrokenExecutor as error:
        raise ChildProcessError("a worker died, perhaps for lack of memory") from error
    finally:
        for future in running:
            future.cancel()
