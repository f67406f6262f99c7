"""Drives the memory with a trace."""

from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hdl.config import Config
from raycast.errors import InputError
from raycast.settings import Mode
from raycast.trace import Points, Trace
from sim.contents import NO_VOLUME, Voxels
from sim.engines import Drive, Engine, choose_engine, wave_suffix
from sim.model.memory import MemoryModel
from sim.progress import Progress, silent
from sim.requests import Packer, Requests, packs
from sim.results import MemoryResult

# A whole frame's waveform would run to many gigabytes.
WAVE_REQUESTS = 1000


class Served(NamedTuple):
    """Both run on from where the last call ended, and may lag behind the samples fed.

    misses: page misses for each sample; a packet's are charged to its first.
    voxels: each sample's voxels, as the RTL returned them. Empty on the model.
    """

    misses: NDArray[np.uint8]
    voxels: list[Voxels]


class Simulation:
    """One memory, fed samples in order. The cycle model always runs, and RTL beside it unless told not to.

    `stack` closes the simulators. Without `voxels`, memory holds a hash of each position.
    """

    def __init__(
        self,
        stack: ExitStack,
        config: Config,
        drive: Drive,
        extent: tuple[int, int, int],
        mode: Mode,
        voxels: Voxels = NO_VOLUME,
        progress: Progress = silent,
    ) -> None:
        self.config, self._extent, self._mode, self._samples = config, extent, mode, 0
        self.model = MemoryModel(config, extent, mode)
        self._packer = Packer(packs(config, mode))
        self.engine, limit, self._notes = choose_engine(drive.engine, drive.limit)
        self._rtl = self._recording = None
        self._waves = drive.waves and drive.waves.with_suffix(wave_suffix(self.engine))
        if self.engine != Engine.MODEL:
            from sim.rtl.prefix import RtlPrefix

            progress(f"Building the design for {self.engine} (kept for next time)", None)
            self._rtl = RtlPrefix(stack, config, Drive(self.engine, limit), extent, voxels, mode)
            if self._waves:
                short = Drive(
                    self.engine, drive.limit or min(limit or WAVE_REQUESTS, WAVE_REQUESTS), self._waves
                )
                self._recording = RtlPrefix(stack, config, short, extent, voxels, mode)

    def feed(self, samples: Points) -> Served:
        if samples.dtype != np.uint16 or samples.shape[1:] != (3,):
            raise InputError(
                f"a trace's chunks are uint16 rows of x, y, z, not {samples.dtype} {samples.shape}"
            )
        self._samples += len(samples)
        return self._serve(self._packer.feed(np.ascontiguousarray(samples)))

    def drain(self) -> Served:
        """End the trace."""
        misses, voxels = self._serve(self._packer.flush())
        if self._recording:
            self._recording.drain()
        return Served(misses, voxels + (self._rtl.drain() if self._rtl else []))

    def _serve(self, requests: Requests) -> Served:
        misses = requests.per_sample(self.model.feed(requests))
        if self._recording:
            self._recording.feed(requests)
        return Served(misses, self._rtl.feed(requests) if self._rtl else [])

    def result(self, frames: int) -> MemoryResult:
        counts, notes = self.model.counts(), list(self._notes)
        rtl = self._rtl.bench.outcome() if self._rtl else None
        if rtl and rtl.counts.requests == counts.requests:
            counts = rtl.counts
        elif rtl:
            notes.insert(
                0,
                f"The first {rtl.counts.requests:,} of {counts.requests:,} requests ran on {self.engine}; "
                "the figures are the cycle model's for all of them.",
            )
        if not self._samples:
            notes.append("No sample was fetched: the view misses the volume, or all of it is transparent.")
        return MemoryResult(
            config=self.config,
            engine=self.engine,
            mode=self._mode,
            extent=self._extent,
            frames=frames,
            samples=self._samples,
            counts=counts,
            profile=self.model.profile(),
            rtl=rtl,
            model_counts=(self._rtl.model or self.model).counts() if self._rtl else None,
            notes=notes,
            waves=self._waves,
        )


def simulate_trace(
    trace: Trace, config: Config = Config(), drive: Drive = Drive(), progress: Progress = silent
) -> MemoryResult:
    """Serve `trace` from a memory that holds a hash of each position."""
    with ExitStack() as stack:
        simulation = Simulation(stack, config, drive, trace.extent, trace.mode, progress=progress)
        done = 0
        for chunk in trace.chunks():
            progress(
                f"Driving the memory on {simulation.engine}", done / trace.samples if trace.samples else None
            )
            simulation.feed(chunk)
            done += len(chunk)
        simulation.drain()
        frames = trace.made_by.get("frames")
        return simulation.result(frames if isinstance(frames, int) else 1)
