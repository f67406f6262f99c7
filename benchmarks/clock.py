"""The stopwatch that the benchmarks share."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Timed(NamedTuple):
    """Seconds. `cpu` counts all of this process's threads."""

    result: Any
    cpu: float
    wall: float


def timed(job: Callable[..., object], *arguments: object, **options: object) -> Timed:
    cpu, wall = time.process_time(), time.perf_counter()
    result = job(*arguments, **options)
    return Timed(result, time.process_time() - cpu, time.perf_counter() - wall)
