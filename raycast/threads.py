"""Runs kernels that release the GIL on all cores."""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """`threads`, or without it all cores, or as many as NUMBA_NUM_THREADS allows."""
    return threads or numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None, spare: int = 0
) -> Iterator[Result]:
    """`map`, holding one result for each thread and `spare` more. Without `threads`, all cores are used."""
    threads = thread_count(threads)
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads + spare:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def as_finished(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Results as they finish. Closing it does not wait for work that has started."""
    pool, waiting = ThreadPoolExecutor(threads), iter(items)
    try:
        running = {pool.submit(work, item) for item in itertools.islice(waiting, 2 * threads)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(work, item) for item in itertools.islice(waiting, len(done))}
            yield from (future.result() for future in done)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
