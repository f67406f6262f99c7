"""What every engine counts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Counts:
    """The RTL and the cycle model must agree on all of these.

    cycles: from the clock in which the first request is taken to that of the last response, inclusive.
    stalls: clocks in which a request was offered and not taken.
    """

    requests: int
    cycles: int
    stalls: int
    voxel_reads: int
    page_hits: int
    page_misses: int
    refresh_reopens: int
    activates: int
    conflicts: int

    @property
    def page_hit_rate(self) -> float | None:
        return self.page_hits / self.voxel_reads if self.voxel_reads else None
