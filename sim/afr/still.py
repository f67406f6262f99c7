"""A still camera: workers split the screen (2DR) or render Monte Carlo frames to be averaged (MFR)."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from raycast.errors import InputError
from raycast.grid.packets import blank_canvas, picture_of
from raycast.grid.render import TILE_SIDE, draw
from raycast.grid.scene import Scene
from raycast.images import Frame
from raycast.montecarlo import MonteCarlo
from raycast.settings import MAX_FRAMES, View
from sim.afr.crew import Crew, Delivery
from sim.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class StillResult:
    """`variance` is that of a colour channel of the average, estimated from the spread of its frames."""

    image: Frame
    parts_by_worker: list[int]
    seconds: float
    variance: float | None = None

    def summary(self) -> dict[str, object]:
        return {
            "parts_by_worker": self.parts_by_worker,
            "wall_seconds": self.seconds,
            "variance": self.variance,
        }

    def rows(self) -> list[tuple[str, str]]:
        rows = [
            ("Parts by worker", ", ".join(map(str, self.parts_by_worker))),
            ("Time", f"{self.seconds:.3g} s"),
        ]
        return rows + ([] if self.variance is None else [("Noise left (rms)", f"{self.variance**0.5:.3g}")])


@dataclass(frozen=True)
class _Band:
    view: View
    top: int


@dataclass(frozen=True)
class _Paths:
    view: View
    iterations: int
    seed: int


def split_screen(client: Any, scene: Scene, view: View = View(), progress: Progress = silent) -> StillResult:
    """The ray caster's picture, bit for bit, from bands that workers take as they come free."""
    bands = [_Band(view, top) for top in range(0, view.size, TILE_SIDE)]
    image, shares = np.zeros((view.size, view.size, 4), np.float32), _Shares(bands, progress)
    _draw_band(scene, _Band(replace(view, size=1), 0))
    for delivery in shares.run(client, Scene, scene, _draw_band):
        image[delivery.task.top :][:TILE_SIDE] = delivery.result
    return StillResult(image, shares.by_worker(), shares.seconds)


def average_frames(
    client: Any,
    scene: Scene,
    view: View = View(),
    frames: int | None = None,
    iterations: int = 16,
    seed: int = 0,
    progress: Progress = silent,
) -> StillResult:
    """The mean of `frames` Monte Carlo frames of `iterations` paths a pixel, each with a seed of its own.

    Without `frames`, there is one for each worker.
    """
    frames = max(len(client.nthreads()), 1) if frames is None else frames
    if not 1 <= frames <= MAX_FRAMES:
        raise InputError(f"1 to {MAX_FRAMES:,} frames can be averaged, not {frames}")
    MonteCarlo(scene.volume, scene.transfer, scene.sampling).render(replace(view, size=1), iterations)
    shares = _Shares([_Paths(view, iterations, seed * frames + frame) for frame in range(frames)], progress)
    total, squares = np.zeros((2, view.size, view.size, 4))
    for delivery in shares.run(client, MonteCarlo, scene, _draw_paths):
        total += delivery.result
        squares += np.square(delivery.result, dtype=np.float64)
    spread = float((squares - total**2 / frames)[..., :3].clip(0).mean())
    variance = spread / (frames - 1) / frames if frames > 1 else None
    return StillResult((total / frames).astype(np.float32), shares.by_worker(), shares.seconds, variance)


class _Shares:
    """Deals parts round and round until each is done, so that a lost or late part is simply drawn again."""

    def __init__(self, parts: Sequence[Any], progress: Progress) -> None:
        self._parts, self._open, self._progress = parts, deque(parts), progress
        self._lock = threading.Lock()
        self._counts: Counter[int] = Counter()
        self.seconds = 0.0

    def run(
        self, client: Any, make: Callable[..., Any], scene: Scene, work: Callable[[Any, Any], Any]
    ) -> Iterator[Delivery]:
        with Crew(client, make, (scene.volume, scene.transfer, scene.sampling), work) as crew:
            self._progress("Preparing the workers", None)
            trial = replace(self._parts[0], view=replace(self._parts[0].view, size=1))
            self._counts.update(dict.fromkeys(range(len(crew.muster(trial))), 0))
            start = time.monotonic()
            for delivery in crew.deliveries(lambda worker: self._next(trial)):
                with self._lock:
                    if delivery.task not in self._open:
                        continue
                    self._open.remove(delivery.task)
                self._counts[delivery.worker] += 1
                self._progress("Rendering", 1 - len(self._open) / len(self._parts))
                self.seconds = time.monotonic() - start
                yield delivery
                if not self._open:
                    return

    def by_worker(self) -> list[int]:
        return [count for _, count in sorted(self._counts.items())]

    def _next(self, idle: Any) -> Any:
        with self._lock:
            self._open.rotate(-1)
            return self._open[-1] if self._open else idle


def _draw_band(scene: Scene, band: _Band) -> Frame:
    view, outline = band.view, scene.outline(band.view)
    fan, canvas = scene.fan(view), blank_canvas(view.size)
    top, bottom = max(outline.top, band.top), min(outline.bottom, band.top + TILE_SIDE)
    for tile in replace(outline, top=top, bottom=bottom).cut(TILE_SIDE) if top < bottom else []:
        draw(scene, fan, tile, canvas)
    return picture_of(canvas, view.size)[band.top :][:TILE_SIDE].copy()


def _draw_paths(renderer: MonteCarlo, paths: _Paths) -> Frame:
    return renderer.render(paths.view, paths.iterations, paths.seed)
