"""Where the work runs. Threads and Dask are both an `Executor`, so one loop feeds either."""

import logging
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from rlm.batch.work import FATAL, Row, Work
from rlm.errors import RLMError, UsageError

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60


class Pool(NamedTuple):
    """`width` files are submitted at once. `cancel` stops the running ones; only threads have it."""

    executor: Executor
    width: int
    cancel: threading.Event | None = None


@contextmanager
def threads(jobs: int) -> Iterator[Pool]:
    cancel = threading.Event()
    with ThreadPoolExecutor(jobs, thread_name_prefix="rlm-batch") as executor:
        try:
            yield Pool(executor, jobs, cancel)
        finally:
            cancel.set()


@contextmanager
def cluster(address: str, jobs: int | None) -> Iterator[Pool]:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise UsageError('--scheduler needs Dask: run pip install ".[dask]" in the clone.') from None
    try:
        get_address_host_port(address)
    except ValueError:
        raise UsageError(f"--scheduler must be an address like tcp://HOST:8786, not {address}.") from None
    # Dask would log a traceback for what is reported here in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError) as error:
        raise RLMError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise RLMError(f"The scheduler has no workers: start one with `dask worker {address}`.") from None
        # Twice the threads, so that a worker's next file is already there.
        yield Pool(client.get_executor(pure=False), jobs or 2 * sum(client.nthreads().values()))


def rows(work: Work, files: Iterable[str], pool: Pool) -> Iterator[Row]:
    """A row for each file, as it ends. Only `pool.width` are submitted at once, so memory stays flat."""
    waiting = iter(files)
    running: dict[Future[Row], str] = {}
    while True:
        for file in islice(waiting, pool.width - len(running)):
            running[pool.executor.submit(work.answer, file, pool.cancel)] = file
        if not running:
            return
        fatal: BaseException | None = None
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            file = running.pop(future)
            if future.cancelled():
                fatal = RLMError("The scheduler was lost, or cancelled the work.")
            elif isinstance(error := future.exception(), FATAL):
                fatal = error
            else:
                yield work.failure(file, error) if error else future.result()
        if fatal:
            raise fatal
