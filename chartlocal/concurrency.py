"""Thread and process pools."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor

from chartlocal.errors import ChartlocalError

WORKER_IDLE_TIMEOUT_SECONDS = 8
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
MAX_WORKER_GROWTH_BYTES = 2_000_000_000
"""loky restarts a worker that grows by more. Its default is less than the networks' buffers."""


def count_usable_cores() -> int:
    return os.process_cpu_count() or 1


def limit_openmp_spin_count() -> None:
    """Set `GOMP_SPINCOUNT=3000` unless it is already set. Call before importing torch.

    With the default spin count, OpenMP threads busy-wait at barriers and starve each other on an
    oversubscribed CPU.
    """
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")


def get_process_pool(worker_count: int) -> Executor:
    """Return the shared pool. Unlike multiprocessing, loky doesn't import the caller's script.

    Workers are reused, so they may have another working directory than the caller.
    """
    import loky

    warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while")  # it is replaced
    pool: Executor = loky.get_reusable_executor(
        worker_count,
        timeout=WORKER_IDLE_TIMEOUT_SECONDS,
        initializer=_initialize_worker,
        initargs=(os.getpid(),),
        env=SINGLE_THREAD_ENVIRONMENT | {"LOKY_MAX_MEMORY_LEAK_SIZE": str(MAX_WORKER_GROWTH_BYTES)},
    )
    return pool


def get_task_result[Result](future: Future[Result]) -> Result:
    try:
        return future.result()
    except BrokenExecutor as error:
        raise ChartlocalError(
            "a worker process was killed, possibly for lack of memory; run the command again"
        ) from error


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], worker_count: int
) -> Iterator[Result]:
    with ThreadPoolExecutor(worker_count) as pool:
        yield from _map_in_order(pool, function, items, worker_count)


def map_in_processes[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], worker_count: int
) -> Iterator[Result]:
    return _map_in_order(get_process_pool(worker_count), function, items, worker_count)


def _initialize_worker(parent_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()


def _exit_with_parent(parent_pid: int) -> None:
    """A worker whose parent is killed while sending a task would otherwise block forever."""
    while os.getppid() == parent_pid:
        time.sleep(1)
    os._exit(1)


def _map_in_order[Item, Result](
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], worker_count: int
) -> Iterator[Result]:
    """Unlike `Executor.map`, yield a finished result without first consuming more `items`."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while pending and (pending[0].done() or len(pending) > 2 * worker_count):
                yield get_task_result(pending.popleft())
        while pending:
            yield get_task_result(pending.popleft())
    finally:
        for future in pending:
            future.cancel()
