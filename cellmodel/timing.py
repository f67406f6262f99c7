"""What the task manager reports. Every time is modelled, in seconds from the start of the run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Schedule:
    """Where and when each task of a batch ran.

    place: the SPE's number, or PPE. order: the tasks in the order in which their reads were issued.
    issued, loaded: the read. started, ended: the run. written: the write. finished: the PPE knows.
    """

    name: str | Sequence[str]
    place: NDArray[np.int64]
    order: NDArray[np.int64]
    issued: NDArray[np.float64]
    loaded: NDArray[np.float64]
    started: NDArray[np.float64]
    ended: NDArray[np.float64]
    written: NDArray[np.float64]
    finished: NDArray[np.float64]

    def first(self, count: int) -> "Schedule":
        """A copy that holds only the first `count` tasks."""
        times = (self.issued, self.loaded, self.started, self.ended, self.written, self.finished)
        order = self.order[self.order < count]
        return Schedule(self.name, self.place[:count].copy(), order, *(each[:count].copy() for each in times))


@dataclass(frozen=True)
class Timing:
    """Totals of a run.

    stall_fraction: the share of the SPEs' time not spent computing. `dma_stall_fraction` is the part
    spent on DMA; the rest is waiting for the PPE or for other tasks.
    """

    seconds: float
    local_store_peak_bytes: int
    dma_transfers: int
    dma_bytes: int
    stall_fraction: float
    dma_stall_fraction: float
    ppe_busy_fraction: float
    spes: int
    tasks: int
    cache_hits: int
    cache_misses: int
    timeline: tuple[Schedule, ...] = field(default=(), repr=False, compare=False)

    @property
    def cache_hit_rate(self) -> float | None:
        uses = self.cache_hits + self.cache_misses
        return self.cache_hits / uses if uses else None

    def then(self, later: "Timing") -> "Timing":
        """The totals of this run followed by another. The timeline stays this one's."""
        seconds = self.seconds + later.seconds
        counts = ("dma_transfers", "dma_bytes", "tasks", "cache_hits", "cache_misses")
        fractions = ("stall_fraction", "dma_stall_fraction", "ppe_busy_fraction")
        totals = {name: getattr(self, name) + getattr(later, name) for name in counts}
        for name in fractions:
            totals[name] = sum(getattr(run, name) * run.seconds for run in (self, later)) / (seconds or 1)
        peak = max(self.local_store_peak_bytes, later.local_store_peak_bytes)
        return replace(self, seconds=seconds, local_store_peak_bytes=peak, **totals)

    def summary(self) -> dict[str, float | None]:
        """Everything but the timeline, ready for JSON."""
        totals = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.compare}
        return totals | {"cache_hit_rate": self.cache_hit_rate}
