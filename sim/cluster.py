"""Starts or reaches a Dask cluster, and spreads tasks over its workers."""

import logging
import signal
import time
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from types import ModuleType
from typing import Any, TypeVar

from raycast.errors import InputError
from sim.errors import ToolError

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
IDLE_SECONDS = 120
MAX_LOCAL_WORKERS = 64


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


@contextmanager
def open_cluster(scheduler: str | None, workers: int) -> Iterator[Any]:
    """A client of `scheduler`, or else of `workers` new local processes that listen on loopback only."""
    if scheduler is not None:
        with connect(scheduler) as client:
            yield client
        return
    if not 1 <= workers <= MAX_LOCAL_WORKERS:
        raise InputError(f"a local farm has 1 to {MAX_LOCAL_WORKERS} workers, not {workers}")
    with ExitStack() as stack:
        with _deaf_to_ctrl_c():
            cluster = dask().LocalCluster(
                n_workers=0,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                memory_limit=None,
                silence_logs=logging.CRITICAL + 1,
            )
            stack.enter_context(cluster)
        # Workers start only once their cluster is sure to be closed.
        client = stack.enter_context(connect(cluster.scheduler_address))
        cluster.scale(workers)
        client.wait_for_workers(workers, timeout=IDLE_SECONDS)
        yield client


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Threads started here, and the processes that they start, never hear Ctrl-C; this thread hears it after.

    Otherwise each worker would die with a traceback, and be restarted while the cluster closes.
    """
    resource_tracker.ensure_running()  # Starting it later would unblock the signal.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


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
