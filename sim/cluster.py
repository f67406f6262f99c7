"""Spreads tasks over this machine's cores or the workers of a Dask cluster."""

import itertools
import time
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from contextlib import contextmanager
from types import ModuleType
from typing import Any, TypeVar

from raycast.errors import InputError
from sim.errors import ToolError

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
IDLE_SECONDS = 120


def dask() -> ModuleType:
    """The `distributed` package, which is an extra."""
    try:
        import distributed
    except ImportError:
        raise ToolError('a cluster needs Dask: run `pip install ".[cluster]"` in the checkout') from None
    return distributed


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    try:
        # A client that is given a malformed address hangs as it closes.
        dask().comm.get_address_host_port(address)
        client = dask().Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client


def on_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int
) -> Generator[Result, None, None]:
    """Results as they finish. Threads share one copy of the data, and our kernels release the GIL."""
    pool, waiting = futures.ThreadPoolExecutor(workers), iter(tasks)
    try:
        running = {pool.submit(work, task) for task in itertools.islice(waiting, 2 * workers)}
        while running:
            done, running = futures.wait(running, return_when=futures.FIRST_COMPLETED)
            running |= {pool.submit(work, task) for task in itertools.islice(waiting, len(done))}
            yield from (future.result() for future in done)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def on_cluster(
    work: Callable[[Task], Result], tasks: Iterable[Task], client: Any
) -> Generator[Result, None, None]:
    """Results as they finish. `work` travels once to each worker, latecomers included.

    The scheduler runs a lost worker's tasks again elsewhere.
    """
    distributed, name = dask(), f"voxmem-{uuid.uuid4()}"
    # A plugin, because scattered data is gone for good when the workers that hold it are.
    plugin = distributed.WorkerPlugin()
    plugin.work = work
    running: list[Any] = []
    try:
        client.register_plugin(plugin, name=name)
    except ImportError as error:
        raise ToolError(f"every worker needs voxmem installed: {error}") from None
    try:
        running += client.map(_call_plugin, list(tasks), plugin=name, pure=False)
        finishing, last_staffed = distributed.as_completed(running, loop=client.loop), time.monotonic()
        while not finishing.is_empty():
            if batch := finishing.next_batch(block=False):
                yield from (future.result() for future in batch)
                continue
            time.sleep(0.1)
            if client.nthreads():
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > IDLE_SECONDS:
                raise ToolError(f"the cluster has had no workers for {IDLE_SECONDS} s")
    except (distributed.KilledWorker, futures.CancelledError, OSError) as error:
        raise ToolError(f"the cluster gave up: {error}") from None
    finally:
        if client.status == "running":
            client.cancel(running)
            client.unregister_worker_plugin(name)


def _call_plugin(task: object, plugin: str) -> object:
    return dask().get_worker().plugins[plugin].work(task)
