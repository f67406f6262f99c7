"""Draws a frame from the voxels that a memory returned for its trace, without looking at the volume."""

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.grid.lanes import WIDTH, count_bits, floats, kernel, load, where
from raycast.grid.packets import (
    Canvas,
    Fan,
    blank_canvas,
    load_colours,
    picture_of,
    position,
    rays_of,
    store_colours,
)
from raycast.grid.scene import Scene
from raycast.grid.shading import Look, Source, composite
from raycast.grid.strips import TRACE_BITS, Samples, Strips
from raycast.settings import View

# An answer holds S, VX, VY and VZ in blocks of eight, x fastest. One VX pair has both U-1 and U+2.
_OFFSETS = np.array([block + pair for block in (0, 8, 8, 16, 24) for pair in (0, 2, 4, 6)])
_BITS = np.arange(2 * WIDTH, dtype=np.int32)
# For each bit of a strip's mask, the bits that come before it in the trace.
_PLACES = np.argsort(TRACE_BITS)
_EARLIER = ((_PLACES[:, None] > _PLACES) << _BITS).sum(axis=1, dtype=np.int32)


class Replay:
    """Feed it a frame's chunks in order, each with the memory's answers; then `image` is the frame."""

    def __init__(self, scene: Scene, view: View) -> None:
        self._look, self._voxels = scene.look, scene.sampling.mode.voxels
        self._fan, self._canvas = scene.fan(view), blank_canvas(view.size)

    def feed(self, chunk: Samples, voxels: NDArray[np.uint16]) -> None:
        """`voxels` has a row for each of the chunk's points: S at dx + 2*dy + 4*dz, then VX, VY and VZ."""
        if chunk.fan != self._fan:
            raise InputError("this chunk was cast for another view or volume")
        shape = (len(chunk.points), self._voxels)
        if voxels.shape != shape or voxels.dtype != np.uint16:
            raise InputError(
                f"this chunk needs uint16 voxels of shape {shape}, not {voxels.dtype} {voxels.shape}"
            )
        source = Source(np.require(voxels, requirements=["C", "W"]).ravel(), _OFFSETS)
        _replay(self._look, self._fan, chunk.strips, source, self._voxels, self._canvas)

    @property
    def image(self) -> NDArray[np.float32]:
        return picture_of(self._canvas, self._fan.size)


@kernel
def _replay(look: Look, fan: Fan, strips: Strips, source: Source, voxels: int, canvas: Canvas) -> None:
    done = 0
    for index in range(len(strips)):
        packet, mask = np.int64(strips[index, 0]), strips[index, 2]
        origin, stride = rays_of(fan, packet)
        colour = load_colours(canvas, packet)
        for second in range(2):
            active = (mask >> load(_BITS, second * WIDTH) & 1) == 1
            base = where(active, count_bits(load(_EARLIER, second * WIDTH) & mask) + done, 0) * voxels
            point = position(origin, stride, floats(strips[index, 1] + second))
            point = where(active, point[0], 0), where(active, point[1], 0), where(active, point[2], 0)
            colour = composite(look, source, base, point, stride, active, colour)
        store_colours(canvas, packet, colour)
        done += count_bits(mask)
