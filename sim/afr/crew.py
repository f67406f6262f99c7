"""Keeps every Dask worker busy, each at its own pace, so that none can hold up another."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from sim.cluster import IDLE_SECONDS, dask
from sim.errors import ToolError

ROLL_CALL_SECONDS = 0.5
# How long the first worker that is ready waits for the others before work starts without them.
MUSTER_SECONDS = 5.0


@dataclass(frozen=True)
class Delivery:
    """Workers are numbered from 0 as they join. The times are on this machine's monotonic clock."""

    worker: int
    task: Any
    result: Any
    sent: float
    arrival: float


class Crew:
    """Each worker builds `make(*recipe)` once, and runs `work(built, task)` for one task after another.

    A thread here waits on each worker. A dead worker's thread ends, and a stalled one's just keeps waiting.
    Nothing is broadcast, since a broadcast waits for every worker.
    """

    def __init__(
        self, client: Any, make: Callable[..., Any], recipe: tuple[Any, ...], work: Callable[[Any, Any], Any]
    ) -> None:
        self._client, self._make, self._recipe, self._work = client, make, recipe, work
        self._threads: dict[str, threading.Thread] = {}
        self._futures: dict[str, Any] = {}
        self._failures: dict[str, BaseException] = {}
        self._deliveries: queue.SimpleQueue[Delivery] = queue.SimpleQueue()
        self._go, self._stop = threading.Event(), threading.Event()
        self._last_roll_call = 0.0
        self._trial: Any = None
        self._next_task: Callable[[int], Any] = lambda worker: None
        self._least_seconds: Callable[[int], float] = lambda worker: 0.0

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._go.set()
        if self._client.status == "running":
            self._client.cancel(list(self._futures.values()))

    def muster(self, trial: Any) -> list[float]:
        """Have the workers load their code on `trial`. Returns the seconds that it then takes each."""
        self._trial = trial
        ready = [self._receive(IDLE_SECONDS) or self._give_up()]
        while len(ready) < sum(thread.is_alive() for thread in self._threads.values()):
            if not (delivery := self._receive(MUSTER_SECONDS)):
                break
            ready.append(delivery)
        return [delivery.arrival - delivery.sent for delivery in ready]

    def deliveries(
        self, next_task: Callable[[int], Any], least_seconds: Callable[[int], float] = lambda worker: 0.0
    ) -> Iterator[Delivery]:
        """Results without end. A worker is given `next_task(worker)` the moment that it is free."""
        self._next_task, self._least_seconds = next_task, least_seconds
        self._go.set()
        while True:
            delivery = self._receive(IDLE_SECONDS) or self._give_up()
            if delivery.task is not self._trial:
                yield delivery

    def _receive(self, seconds: float) -> Delivery | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if time.monotonic() > self._last_roll_call + ROLL_CALL_SECONDS:
                self._roll_call()
            try:
                return self._deliveries.get(timeout=ROLL_CALL_SECONDS)
            except queue.Empty:
                continue
        return None

    def _roll_call(self) -> None:
        self._last_roll_call = time.monotonic()
        try:
            present = sorted(self._client.nthreads())
        except (OSError, RuntimeError) as error:
            raise ToolError(f"the Dask scheduler has gone: {error}") from None
        for address in present:
            if address not in self._threads:
                thread = threading.Thread(target=self._drive, args=(len(self._threads), address), daemon=True)
                self._threads[address] = thread
                thread.start()
        if present and all(address in self._failures for address in present):
            raise ToolError(f"every worker failed; the first said: {self._failures[present[0]]!r}")

    def _give_up(self) -> Delivery:
        raise ToolError(f"no worker has delivered anything for {IDLE_SECONDS} s")

    def _drive(self, worker: int, address: str) -> None:
        pinned = {"workers": [address], "pure": False}

        def run(task: Any, least_seconds: float) -> Delivery:
            sent = time.monotonic()
            future = self._futures[address] = self._client.submit(self._work, built, task, **pinned)
            result = future.result()
            self._stop.wait(sent + least_seconds - time.monotonic())
            return Delivery(worker, task, result, sent, time.monotonic())

        try:
            recipe = self._client.scatter(list(self._recipe), workers=[address], hash=False, direct=False)
            built = self._client.submit(self._make, *recipe, **pinned)
            run(self._trial, 0)
            self._deliveries.put(run(self._trial, 0))
            self._go.wait()
            while not self._stop.is_set():
                self._deliveries.put(run(self._next_task(worker), self._least_seconds(worker)))
        except (CancelledError, dask().KilledWorker):
            pass  # The worker has died, or the job is over.
        except Exception as error:
            self._failures[address] = error
