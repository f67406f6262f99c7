"""A live farm: Dask workers draw a turning volume by the best-effort rule."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.grid.render import render
from raycast.grid.scene import Scene
from raycast.images import check_image_path, save_frames
from raycast.settings import MAX_FRAMES, View
from sim.afr.crew import Crew
from sim.afr.estimate import Estimate
from sim.afr.events import Log, learn
from sim.afr.settings import Compensation, Farm, check_times
from sim.afr.simulation import FRAMES, integrate, simulate
from sim.progress import Progress, silent

LONGEST_PERIOD = 60


@dataclass(frozen=True)
class LiveResult:
    """`cameras` are the seconds from the start that the shown frames depict, in order of showing.

    `predicted` is the simulated loss of independent workers with the frame times that were measured.
    """

    frames_by_worker: list[int]
    cameras: list[float]
    turn_seconds: float
    predicted: Estimate
    seconds: float
    frame_seconds: float
    latency: float

    @property
    def loss(self) -> float:
        return 1 - len(self.cameras) / sum(self.frames_by_worker)

    def summary(self) -> dict[str, object]:
        return {
            "nodes": len(self.frames_by_worker),
            "rendered": sum(self.frames_by_worker),
            "shown": len(self.cameras),
            "loss_measured": self.loss,
            "loss_predicted": self.predicted.mean,
            "shown_fps": len(self.cameras) / self.seconds,
            "frame_seconds": self.frame_seconds,
            "latency_seconds": self.latency,
            "frames_by_worker": self.frames_by_worker,
            "shown_cameras": self.cameras,
        }

    def rows(self) -> list[tuple[str, str]]:
        return [
            ("Frames by worker", ", ".join(map(str, self.frames_by_worker))),
            ("Shown", f"{len(self.cameras)} of {sum(self.frames_by_worker)}"),
            ("Loss, measured", f"{self.loss:.1%}"),
            ("Loss, modelled from the measured frame times", f"{self.predicted.mean:.1%}"),
            ("Mean frame time", f"{self.frame_seconds:.3g} s"),
            ("Shown frames a second", f"{len(self.cameras) / self.seconds:.1f}"),
            ("Latency", f"{self.latency:.3g} s"),
        ]


@dataclass(frozen=True)
class _Task:
    camera: float
    view: View


class _Manager:
    """Hands a free worker the newest camera, or the one predicted for the worker's finishing time."""

    def __init__(self, view: View, turn_seconds: float, frame_seconds: float, predict: bool) -> None:
        self._view, self._predict = view, predict
        self._turn_seconds, self._frame_seconds = turn_seconds, frame_seconds
        self._history: dict[int, tuple[float, float, int]] = {}
        self.start = time.monotonic()

    def next_task(self, worker: int) -> _Task:
        if worker not in self._history:
            # Workers that start together stay in step for long, whereas the models have independent phases.
            time.sleep(random.random() * self._frame_seconds)
        now = time.monotonic() - self.start
        asked, expected, seen = self._history.get(worker, (now, self._frame_seconds, 0))
        if seen:
            expected = learn.py_func(expected, now - asked, seen)  # type: ignore[attr-defined]
        self._history[worker] = now, expected, seen + 1
        camera = now + expected * self._predict
        azimuth = (self._view.azimuth + 360 * camera / self._turn_seconds) % 360
        return _Task(camera, replace(self._view, azimuth=azimuth))


def run_farm(
    client: Any,
    scene: Scene,
    view: View = View(),
    frames: int = 200,
    compensation: Compensation = Compensation(),
    *,
    periods: Sequence[float] | None = None,
    animation: Path | None = None,
    progress: Progress = silent,
) -> LiveResult:
    """Render `frames` frames over about one turn, on the workers of a Dask `client`.

    `periods` slow the workers, in turn, to at least so many seconds a frame.
    """
    check_farm(view, frames, periods, animation)

    def least_seconds(worker: int) -> float:
        return periods[worker % len(periods)] if periods else 0.0

    # Compiled here first, so that local workers find the kernels on disk.
    render(scene, replace(view, size=1), threads=1)
    with Crew(client, Scene, (scene.volume, scene.transfer, scene.sampling), _draw) as crew:
        progress("Preparing the workers", None)
        trials = crew.muster(_Task(0.0, view))
        rate = sum(1 / max(seconds, least_seconds(worker)) for worker, seconds in enumerate(trials))
        manager = _Manager(view, frames / rate, len(trials) / rate, compensation.predict)
        deliveries = []
        for delivery in islice(crew.deliveries(manager.next_task, least_seconds), frames):
            deliveries.append(delivery)
            progress("Rendering", len(deliveries) / frames)

    deliveries.sort(key=lambda delivery: delivery.arrival)
    times = [
        (each.sent - manager.start, each.task.camera, each.arrival - manager.start) for each in deliveries
    ]
    log, shown = Log(*np.array(times).T.copy()), np.empty(frames)
    workers = np.array([each.worker for each in deliveries])
    frame_seconds = float((log.arrival - log.sent).mean())
    integrate(log, compensation, frame_seconds, shown)
    # A buffer shows several frames at one moment, oldest first.
    order = [frame for frame in np.lexsort((log.camera, shown)).tolist() if not math.isnan(shown[frame])]
    if animation:
        progress("Writing the animation", None)
        save_frames(animation, (deliveries[frame].result / np.float32(255) for frame in order))
    return LiveResult(
        frames_by_worker=np.bincount(workers, minlength=len(trials)).tolist(),
        turn_seconds=frames / rate,
        cameras=log.camera[order].tolist(),
        predicted=simulate(measured_farm(workers, log), compensation, FRAMES // 16).loss,
        seconds=float(log.arrival[-1]),
        frame_seconds=frame_seconds,
        latency=float((shown - log.sent)[order].mean()),
    )


def check_farm(view: View, frames: int, periods: Sequence[float] | None, animation: Path | None) -> None:
    """Refuse what `run_farm` would, before a cluster is started for it."""
    if not 1 <= frames <= MAX_FRAMES or frames * view.size**2 > 2**30:
        most = min(MAX_FRAMES, 2**30 // view.size**2)
        raise InputError(f"a live farm renders 1 to {most:,} frames of {view.size}x{view.size}, not {frames}")
    if periods is not None:
        check_times("period", periods)
        if max(periods) > LONGEST_PERIOD:
            raise InputError(
                f"a live worker's period is at most {LONGEST_PERIOD} seconds, not {max(periods):g}"
            )
    if animation:
        check_image_path(animation, frames, view.size)


def _draw(scene: Scene, task: _Task) -> NDArray[np.uint8]:
    return np.rint(render(scene, task.view, threads=1).clip(0, 1) * 255).astype(np.uint8)


def measured_farm(workers: NDArray[np.int64], log: Log) -> Farm:
    """Each worker's mean as its period, and every frame's time over that mean as the factors to draw from.

    A change that all workers share, from the view or the host's load, puts no frame out of order. So the
    slow part is taken out, and the rest is scaled to the differences between frames that started in turn.
    """
    order = np.argsort(log.sent)
    seconds = (log.arrival - log.sent)[order]
    _, workers = np.unique(workers[order], return_inverse=True)
    periods = np.bincount(workers, seconds) / np.bincount(workers)
    whole, reach = np.log(seconds / periods[workers]), 2 * len(periods)
    own = whole - sliding_window_view(np.pad(whole, reach, "symmetric"), 2 * reach + 1).mean(axis=1)
    # The mean distance between two independent draws.
    apart = np.abs(own - np.random.default_rng(0).choice(own, (16, len(own)))).mean()
    factors = np.exp(own * (np.abs(np.diff(whole)).mean() / apart if apart > 1e-9 else 0.0))
    return Farm(periods=tuple(periods.tolist()), times=tuple((factors / factors.mean()).tolist()))
