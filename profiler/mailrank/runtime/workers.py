"""Running jobs on every core, in order and in bounded memory."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from importlib.machinery import ModuleSpec
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import TypeAlias, TypeVar

from mailrank.runtime.allocator import keep_freed_pages
from mailrank.runtime.process import RARE_COLLECTION

Tag = TypeVar("Tag")
Result = TypeVar("Result")

MOST_WORKERS = 6  # the one process that stores their results keeps up with no more
JOBS_AHEAD = 3  # for each worker, so that none runs dry while results are being stored

Job: TypeAlias = tuple[Tag, Callable[[], Result]]


def in_parallel(jobs: Iterable[Job[Tag, Result]]) -> Generator[Job[Tag, Result], None, None]:
    """Give back each job as a call that returns its result, having run it in another process."""
    return _in_order(jobs, start_pool)


def in_threads(jobs: Iterable[Job[Tag, Result]]) -> Generator[Job[Tag, Result], None, None]:
    """Do as `in_parallel` does, in threads. It is for work on large arrays, during which other threads can run."""
    return _in_order(jobs, ThreadPoolExecutor)


def _in_order(
    jobs: Iterable[Job[Tag, Result]], start: Callable[[int], Executor]
) -> Generator[Job[Tag, Result], None, None]:
    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    running: deque[tuple[Tag, Future[Result]]] = deque()

    def oldest() -> Job[Tag, Result]:
        tag, future = running.popleft()
        return tag, future.result

    pool = start(workers)
    try:
        for tag, job in jobs:
            running.append((tag, pool.submit(job)))
            # Jobs may come slowly, as from a server. What is finished does not wait for them.
            if len(running) > JOBS_AHEAD * workers or running[0][1].done():
                yield oldest()
        while running:
            yield oldest()
    finally:
        pool.shutdown(cancel_futures=True)


def start_pool(workers: int) -> ProcessPoolExecutor:
    # Forking is unsafe beside the threads of the service and of the progress bar.
    return ProcessPoolExecutor(workers, _WorkerContext(), initializer=_serve_parent)


class _Worker(SpawnProcess):
    """A new interpreter that does not run the caller's main script, which may have no `__main__` guard."""

    _starting = threading.Lock()

    def start(self) -> None:
        # multiprocessing runs the main module again in the child, unless its spec is named "__main__".
        main = sys.modules["__main__"]
        with self._starting:
            spec, main.__spec__ = main.__spec__, ModuleSpec("__main__", None)
            try:
                super().start()
            finally:
                main.__spec__ = spec


class _WorkerContext(SpawnContext):
    Process = _Worker


def _serve_parent() -> None:
    """A worker leaves interrupts to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(RARE_COLLECTION)
    keep_freed_pages()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
