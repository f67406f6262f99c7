"""The one result type that every engine gives."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hdl.config import Config
from raycast.settings import Mode
from sim.counts import Counts
from sim.engines import Engine

if TYPE_CHECKING:
    from sim.model.memory import Profile
    from sim.rtl.bench import RtlOutcome


@dataclass(frozen=True)
class Check:
    name: str
    holds: bool
    detail: str


@dataclass(frozen=True, eq=False)
class MemoryResult:
    """How the memory served a trace.

    counts: of the whole trace; the RTL's own where it ran all of it, otherwise the cycle model's.
    profile: always from the cycle model.
    rtl, model_counts: the RTL's outcome and the model's counts over the requests that went through RTL.
    """

    config: Config
    engine: Engine
    mode: Mode
    extent: tuple[int, int, int]
    frames: int
    samples: int
    counts: Counts
    profile: Profile
    rtl: RtlOutcome | None
    model_counts: Counts | None
    notes: list[str]
    waves: Path | None

    @property
    def rtl_requests(self) -> int:
        return self.rtl.counts.requests if self.rtl else 0

    @property
    def basis(self) -> str:
        """Where `counts` come from."""
        return "RTL-simulated" if self.rtl and self.rtl_requests == self.counts.requests else "modelled"

    @property
    def seconds(self) -> float:
        return self.counts.cycles / (self.config.clock_mhz * 1e6)

    @property
    def clocks_per_sample(self) -> float | None:
        return self.counts.cycles / self.samples if self.samples else None

    @property
    def ns_per_sample(self) -> float | None:
        return self.seconds * 1e9 / self.samples if self.samples else None

    @property
    def memory_fps(self) -> float | None:
        return self.frames / self.seconds if self.samples else None

    def checks(self, min_hit_rate: float | None = None) -> list[Check]:
        """Those that this engine can make. The model alone has nothing that could fail but the hit rate."""
        checks = []
        if self.rtl and self.model_counts:
            counted, modelled = asdict(self.rtl.counts), asdict(self.model_counts)
            unequal = [
                f"{key} {counted[key]:,}, model {modelled[key]:,}"
                for key in counted
                if counted[key] != modelled[key]
            ]
            conflicts, violations, wrong = (
                self.rtl.counts.conflicts,
                self.rtl.violations,
                self.rtl.data_mismatches,
            )
            checks += [
                Check("No conflicts", not conflicts, f"{conflicts:,} in {self.rtl_requests:,} requests"),
                Check("SDRAM timing", not violations, "; ".join(map(str, violations)) or "0 violations"),
                Check("Returned voxels", not wrong, f"{wrong:,} wrong"),
                Check(
                    "RTL equals model", not unequal, "; ".join(unequal) or "every counter and the clock count"
                ),
            ]
        if min_hit_rate is not None:
            rate = self.counts.page_hit_rate
            measured = "no reads" if rate is None else f"{rate:.4%}"
            checks.append(
                Check(
                    "Hit rate",
                    (rate or 0) >= min_hit_rate,
                    f"{measured}, against at least {min_hit_rate:.4%}",
                )
            )
        return checks

    def rows(self) -> list[tuple[str, str]]:
        """The figures for people to read."""
        config, counts = self.config, self.counts
        lanes = ", 8 lanes" * (config.lanes > 1)
        rows = [
            (
                "Memory",
                f"{config.arch}, {config.chips} x {config.part.name}, {config.clock_mhz:g} MHz{lanes}",
            ),
            ("Engine", f"{self.engine}; figures are {self.basis}"),
            ("Samples", f"{self.samples:,} in {self.mode} mode, as {counts.requests:,} requests"),
        ]
        if self.samples:
            frames = f"{self.frames} frames" if self.frames > 1 else "the frame"
            reads, misses = counts.voxel_reads, counts.page_misses
            rows += [
                (
                    "Page hits",
                    f"{counts.page_hit_rate:.3%} of {reads:,} reads; {misses:,} misses",
                ),
                ("Time a sample", f"{self.ns_per_sample:.2f} ns, or {self.clocks_per_sample:.3f} clocks"),
                ("Memory allows", f"{self.memory_fps:,.1f} frames/s; {counts.cycles:,} clocks for {frames}"),
            ]
        return rows

    def summary(self) -> dict[str, object]:
        """Plain data for JSON. Rates are None where there was nothing to fetch."""
        return {
            "engine": self.engine.value,
            "basis": self.basis,
            "config": self.config.describe(),
            "mode": self.mode.value,
            "extent": list(self.extent),
            "frames": self.frames,
            "samples": self.samples,
            "rtl_requests": self.rtl_requests,
            **asdict(self.counts),
            "conflicts": self.rtl.counts.conflicts if self.rtl else self.counts.conflicts,
            "page_hit_rate": self.counts.page_hit_rate,
            "clocks_per_sample": self.clocks_per_sample,
            "ns_per_sample": self.ns_per_sample,
            "memory_fps": self.memory_fps,
            "timing_violations": sum(violation.count for violation in self.rtl.violations)
            if self.rtl
            else None,
            "data_mismatches": self.rtl.data_mismatches if self.rtl else None,
            "notes": self.notes,
        }
