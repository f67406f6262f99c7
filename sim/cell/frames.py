"""One frame of a volume, a mesh or a scene, drawn and timed on the Cell model."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cellmodel.machine import Machine
from cellmodel.timing import Timing
from raycast.settings import Casting, View

if TYPE_CHECKING:
    from raycast.grid.scene import Scene as VolumeScene
    from raycast.mesh.render import MeshRenderer
    from raycast.spans.scene import Scene


@dataclass(frozen=True, eq=False)
class CellRun:
    """ppe_seconds: the same work on the PPE alone. work: what was done, counted.

    baseline: for a volume, the same SPEs reading main memory through a brick cache instead of VOXMEM.
    """

    workload: str
    image: NDArray[np.float32]
    timing: Timing
    ppe_seconds: float
    work: dict[str, int]
    baseline: Timing | None = None

    @property
    def speedup(self) -> float | None:
        return self.ppe_seconds / self.timing.seconds if self.timing.seconds else None

    def then(self, later: "CellRun") -> "CellRun":
        """Totals over this frame and another."""
        return replace(
            self,
            timing=self.timing.then(later.timing),
            ppe_seconds=self.ppe_seconds + later.ppe_seconds,
            work={name: count + later.work[name] for name, count in self.work.items()},
            baseline=self.baseline and later.baseline and self.baseline.then(later.baseline),
        )

    def summary(self) -> dict[str, object]:
        return {
            "workload": self.workload,
            **self.timing.summary(),
            "ppe_seconds": self.ppe_seconds,
            "speedup": self.speedup,
            **self.work,
            "baseline": self.baseline and self.baseline.summary(),
        }


def run_volume(scene: "VolumeScene", view: View, casting: Casting | None = None, keep: int = 0) -> CellRun:
    """The first `keep` tasks go into the timeline, here and below."""
    from cellmodel.bricks import time_bricks
    from cellmodel.grid.cast import cast_frame

    casting = casting or Casting()
    cast = alone = cast_frame(scene, view, casting, keep=keep)
    baseline = None
    if casting.spes:
        baseline = time_bricks(cast)
        alone = cast_frame(scene, view, replace(casting, spes=0))
    timing = cast.timing
    return CellRun(
        "ray casting", cast.image, timing, alone.timing.seconds, {"samples": cast.samples or 0}, baseline
    )


def run_mesh(
    renderer: "MeshRenderer", view: View, spes: int = 6, face_buffer: bool = False, keep: int = 0
) -> CellRun:
    from cellmodel.vfray import time_mesh

    machine, picture = Machine(spes), renderer.cast(view)
    (timing,), (alone,) = (
        time_mesh(picture, [machine], face_buffer, keep=keep),
        time_mesh(picture, [Machine(0)]),
    )
    work = {"ray_segments": len(picture.segments), "cells_crossed": picture.cells_crossed}
    return CellRun(
        "Cell-VF-Ray-FB" if face_buffer else "Cell-VF-Ray", picture.image, timing, alone.seconds, work
    )


def run_scene(
    scene: "Scene",
    spes: int = 6,
    tile_cache: bool = True,
    reduced_textures: bool = True,
    direct: bool = True,
    keep: int = 0,
) -> CellRun:
    from cellmodel.cerium import CACHE_TILES, time_spans
    from raycast.spans.render import draw

    machine, picture = Machine(spes), draw(scene, reduced_textures)
    timing = time_spans(picture, machine, CACHE_TILES * tile_cache, direct, keep=keep)
    alone = time_spans(picture, Machine(0), direct=direct)
    work = {"polygons": picture.polygons, "spans": int(picture.spans.sum()), "texels": len(picture.tiles)}
    return CellRun("Cerium", picture.image, timing, alone.seconds, work)
