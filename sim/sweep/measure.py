"""Measures points. Those that need the same samples in the same order share one cast."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import Any

from cellmodel.grid.cast import cast_frame
from raycast.grid.scene import Scene
from raycast.settings import Sampling
from raycast.transfer import TransferFunction
from raycast.volume import Volume
from sim.engines import Drive
from sim.errors import ToolError
from sim.simulate import Simulation
from sim.sweep.plan import Setup
from sim.sweep.results import Point
from sim.sweep.store import code_digest

Job = list[tuple[str, Setup]]


def make_jobs(setups: Mapping[str, Setup], most: int) -> list[Job]:
    """Groups of up to `most` points that share a cast, in an order that needs each scene only once."""
    scenes: dict[Sampling, dict[object, Job]] = {}
    for key, setup in setups.items():
        shot = setup.shot
        casts = scenes.setdefault(shot.sampling, {})
        casts.setdefault((shot.view, shot.casting(setup.config)), []).append((key, setup))
    groups = (group for casts in scenes.values() for group in casts.values())
    return [group[start : start + most] for group in groups for start in range(0, len(group), most)]


class Measurer:
    """Several threads may call one at once, and share its scene. `stop` makes them give up."""

    def __init__(
        self,
        volume: Volume,
        transfer: TransferFunction,
        drive: Drive,
        threads: int = 1,
        code: str | None = None,
    ) -> None:
        self._volume, self._transfer, self._drive, self._threads = volume, transfer, drive, threads
        self._code = code or code_digest()
        self._scene: Scene | None = None
        self._lock, self.stop = threading.Lock(), threading.Event()

    def __reduce__(self) -> tuple[Any, ...]:
        return Measurer, (self._volume, self._transfer, self._drive, self._threads, self._code)

    def __call__(self, job: Job) -> list[tuple[str, Point]]:
        if self._code != code_digest():
            raise ToolError("a worker runs another version of voxmem; install the same one on all of them")
        volume, (shot, config) = self._volume, job[0][1]
        cast = cast_frame(self._scene_for(shot.sampling), shot.view, shot.casting(config), self._threads)
        with ExitStack() as stack:
            simulations = [
                Simulation(stack, setup.config, self._drive, volume.extent, shot.sampling.mode, volume.voxels)
                for _, setup in job
            ]
            for chunk in cast.chunks():
                if self.stop.is_set():
                    return []
                for simulation in simulations:
                    simulation.feed(chunk.points)
            return list(_points(job, simulations, cast.timing.seconds))

    def _scene_for(self, sampling: Sampling) -> Scene:
        with self._lock:
            if self._scene is None or self._scene.sampling != sampling:
                # Let go of the last first: a scene is as large as the volume.
                self._scene = None
                self._scene = Scene(self._volume, self._transfer, sampling)
            return self._scene


def _points(job: Job, simulations: list[Simulation], spe_seconds: float) -> Iterable[tuple[str, Point]]:
    for (key, setup), simulation in zip(job, simulations, strict=True):
        simulation.drain()
        result, view = simulation.result(1), setup.shot.view
        point = Point(
            settings=setup.describe(),
            azimuth=view.azimuth,
            elevation=view.elevation,
            basis=result.basis,
            samples=result.samples,
            counts=result.counts,
            spe_seconds=spe_seconds,
            clocks=result.profile.clocks,
            checks=result.checks(),
        )
        yield key, point
