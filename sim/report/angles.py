"""Hit rate against view angle for a run, at a bounded cost."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cellmodel.grid.cast import cast_frame
from raycast.settings import View, turn
from raycast.threads import in_order
from sim.model.memory import MemoryModel
from sim.report.charts import Series
from sim.requests import Packer
from sim.run import RunResult

VIEWS = 12
# Fewer frames than this show too little of a turn.
ENOUGH_FRAMES = 6
# In samples plus pixels: what a view may always cost, and the share of a larger run that all may add.
CHEAP_VIEW = 1_000_000
SHARE_OF_RUN = 1 / 8


class Angles(NamedTuple):
    series: list[Series]
    caption: str


def hit_rates_by_angle(result: RunResult) -> Angles:
    shot = result.shot
    azimuths = (view.azimuth % 360 for view in shot.views())
    own = Series("This run", dict(zip(azimuths, result.frame_hit_rates, strict=True)))
    elevation = f"at an elevation of {shot.view.elevation:g} degrees"
    if shot.frames >= ENOUGH_FRAMES:
        return Angles([own], f"Each of the run's {shot.frames:,} frames, {elevation}.")

    probe = _affordable(result)
    views = turn(probe, VIEWS)
    rates = in_order(lambda view: _hit_rate(result, view), views, None)
    whole = probe == shot.view
    label = "Extra views" if whole else f"Extra views: central {probe.size}x{probe.size} pixels"
    caption = f"The run beside {VIEWS} extra views {elevation}, each on a memory just after power-up."
    if not whole:
        caption += (
            " To keep them quick, they cast only the middle of the picture. Its edges cut through bricks, so"
            " their level differs from a whole frame's; voxmem sweep measures whole frames."
        )
    extra = Series(label, {view.azimuth % 360: rate for view, rate in zip(views, rates, strict=True)})
    return Angles([extra, own], caption)


def _affordable(result: RunResult) -> View:
    """The run's view, or if that costs too much, the same rays through the middle of its picture."""
    view, scene = result.shot.view, result.scene
    samples = result.memory.samples / result.shot.frames
    cost = samples + view.size**2
    budget = max(CHEAP_VIEW, cost * SHARE_OF_RUN / VIEWS)
    if cost <= budget:
        return view
    a_ray: float = scene.samples_a_ray
    if scene.sampling.skip:
        a_ray = min(a_ray, samples / max(int(np.count_nonzero(result.image[..., 3])), 1))
    size = min(max(math.isqrt(int(budget / (a_ray + 1))), 1), view.size)
    pitch = min(max(scene.camera(view).pitch / scene.spacing, 0.001), 1000)
    half = math.atan(math.tan(math.radians(view.perspective or 0) / 2) * size / view.size)
    # Under a degree, rays are as good as parallel.
    perspective = 2 * math.degrees(half) if math.degrees(half) >= 0.5 else None
    return replace(view, size=size, pitch=pitch, perspective=perspective)


def _hit_rate(result: RunResult, view: View) -> float | None:
    memory, casting = result.memory, result.shot.casting(result.memory.config)
    model, packer = MemoryModel(memory.config, memory.extent, memory.mode), Packer(casting.lanes > 1)
    for chunk in cast_frame(result.scene, view, casting, threads=1).chunks():
        model.feed(packer.feed(chunk.points))
    model.feed(packer.flush())
    return model.counts().page_hit_rate
