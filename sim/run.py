"""The main job: cast on the Cell model, drive the memory with the trace, and check the picture."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cellmodel.grid.cast import Chunk, cast_frame
from hdl.config import Config
from raycast.grid.render import render
from raycast.grid.replay import Replay
from raycast.grid.scene import Scene
from raycast.images import Frame, check_image_path, save_frames
from raycast.settings import View
from raycast.trace import Points, Trace
from raycast.transfer import TransferFunction
from raycast.volume import Volume
from sim.backlog import Backlog
from sim.engines import Drive, Engine
from sim.progress import Progress, silent
from sim.results import Check, MemoryResult
from sim.shots import Shot
from sim.simulate import Served, Simulation


@dataclass(frozen=True, eq=False)
class RunResult:
    """`image` and `miss_map` (page misses per pixel) are the first frame's.

    frame_seconds, frame_hit_rates: the memory's, for each frame, from the cycle model.
    spe_seconds: the modelled time that the SPEs need for all frames, if the memory never held them up.
    wrong_pixels: where pictures made from the RTL's voxels differ in any bit from the software renderer's.
    """

    scene: Scene
    shot: Shot
    memory: MemoryResult
    image: Frame
    miss_map: NDArray[np.int64]
    frame_seconds: list[float]
    frame_hit_rates: list[float | None]
    spe_seconds: float
    wrong_pixels: int | None

    @property
    def spe_fps(self) -> float | None:
        return self.shot.frames / self.spe_seconds if self.spe_seconds else None

    def checks(self, min_hit_rate: float | None = None) -> list[Check]:
        checks = self.memory.checks(min_hit_rate)
        if self.wrong_pixels is not None:
            detail = f"{self.wrong_pixels:,} pixels differ from the software renderer's"
            checks.append(Check("Picture", not self.wrong_pixels, detail))
        return checks

    def rows(self) -> list[tuple[str, str]]:
        """The figures for people to read."""
        cores = (
            f"{self.shot.spes} SPEs allow"
            if self.shot.spes > 1
            else "1 SPE allows"
            if self.shot.spes
            else "The PPE allows"
        )
        return self.memory.rows() + (
            [(cores, f"{self.spe_fps:,.1f} frames/s (modelled)")] if self.spe_fps else []
        )

    def summary(self) -> dict[str, object]:
        own = {"shot": self.shot.describe(), "spe_fps": self.spe_fps, "wrong_pixels": self.wrong_pixels}
        return self.memory.summary() | own


class _Turn:
    """Casts frame after frame into one simulation. Answers lag, so a picture may end during a later frame."""

    def __init__(self, scene: Scene, shot: Shot, simulation: Simulation, threads: int | None) -> None:
        self._scene, self._shot, self._simulation, self._threads = scene, shot, simulation, threads
        self._misses, self._voxels = Backlog(), Backlog()
        self._finished: list[Frame] = []
        self._miss_map = np.zeros(shot.view.size**2, np.int64)
        self._frame_ends, self._spe_seconds, self._wrong_pixels = [(0, 0, 0)], 0.0, 0

    def pictures(self, progress: Progress) -> Iterator[Frame]:
        simulation, frames = self._simulation, self._shot.frames
        stage = f"Casting, and driving the memory on {simulation.engine}"
        for number, view in enumerate(self._shot.views()):
            progress(stage, number / frames)
            cast = cast_frame(self._scene, view, self._shot.casting(simulation.config), self._threads)
            replay = None if simulation.engine == Engine.MODEL else Replay(self._scene, view)
            for chunk in cast.chunks():
                self._misses.claim(len(chunk.points), partial(self._map_misses, None if number else chunk))
                if replay:
                    self._voxels.claim(len(chunk.points), partial(replay.feed, chunk))
                self._supply(simulation.feed(chunk.points))
                progress(stage, (number + chunk.progress) / frames)
            if replay:
                self._voxels.claim(0, partial(self._end_replay, replay, view))
            else:
                self._finished.append(cast.image)
            if number == frames - 1:
                self._supply(simulation.drain())
            counts = simulation.model.counts()
            self._frame_ends.append((counts.cycles, counts.page_hits, counts.voxel_reads))
            self._spe_seconds += cast.timing.seconds
            yield from self._finished
            self._finished.clear()

    def result(self, first: Frame) -> RunResult:
        memory = self._simulation.result(self._shot.frames)
        frames = np.diff(self._frame_ends, axis=0).tolist()
        return RunResult(
            scene=self._scene,
            shot=self._shot,
            memory=memory,
            image=first,
            miss_map=self._miss_map.reshape(first.shape[:2]),
            frame_seconds=[cycles / (memory.config.clock_mhz * 1e6) for cycles, _, _ in frames],
            frame_hit_rates=[hits / reads if reads else None for _, hits, reads in frames],
            spe_seconds=self._spe_seconds,
            wrong_pixels=self._wrong_pixels if memory.rtl else None,
        )

    def _supply(self, served: Served) -> None:
        self._misses.supply([served.misses])
        self._voxels.supply(served.voxels)

    def _map_misses(self, chunk: Chunk | None, misses: NDArray[np.uint8]) -> None:
        if chunk is not None:
            missed = np.flatnonzero(misses)
            np.add.at(self._miss_map, chunk.pixels[missed], misses[missed])

    def _end_replay(self, replay: Replay, view: View, _: object) -> None:
        picture, reference = replay.image, render(self._scene, view, self._threads)
        self._wrong_pixels += int((picture.view(np.uint32) != reference.view(np.uint32)).any(axis=-1).sum())
        self._finished.append(picture)


def run_volume(
    volume: Volume,
    transfer: TransferFunction,
    shot: Shot = Shot(),
    config: Config = Config(),
    drive: Drive = Drive(),
    *,
    image: Path | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> RunResult:
    """Frames follow one another through the same memory without a pause. All are saved to `image`.

    Under an RTL engine the pictures are composited from the voxels that the RTL returned.
    """
    if image:
        check_image_path(image, shot.frames, shot.view.size)
    config.check_extent(volume.extent)
    scene = Scene(volume, transfer, shot.sampling)
    with ExitStack() as stack:
        simulation = Simulation(
            stack, config, drive, volume.extent, shot.sampling.mode, volume.voxels, progress
        )
        turn = _Turn(scene, shot, simulation, threads)
        pictures = turn.pictures(progress)
        first = next(pictures)
        if image:
            save_frames(image, chain([first], pictures))
        for _ in pictures:
            pass
        return turn.result(first)


def cast_trace(
    volume: Volume,
    transfer: TransferFunction,
    shot: Shot = Shot(),
    config: Config = Config(),
    progress: Progress = silent,
) -> Trace:
    """The trace that `run_volume` would serve. It is cast anew each time that it is read."""
    config.check_extent(volume.extent)
    scene, casting = Scene(volume, transfer, shot.sampling), shot.casting(config)

    def chunks() -> Iterator[Points]:
        for number, view in enumerate(shot.views()):
            for chunk in cast_frame(scene, view, casting).chunks():
                progress("Casting", (number + chunk.progress) / shot.frames)
                yield chunk.points

    made_by = shot.describe() | {"brick": list(casting.brick), "lanes": casting.lanes}
    return Trace(volume.extent, shot.sampling.mode, chunks, made_by)
