"""Strips: the compact form in which samples are noted, sorted and replayed.

A strip is a row (packet, even step, mask). Bit i of the mask is lane i at that step, and bit 16 + i is
lane i at the next. A trace lists a strip's samples quad by quad: two by two rays, two steps deep.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from raycast.grid.lanes import (
    WIDTH,
    Lanes,
    bits,
    count_bits,
    floats,
    inlined,
    ints,
    kernel,
    load,
    store_flagged,
    store_triples,
)
from raycast.grid.packets import LANE_COLUMNS, LANE_ROWS, Fan, position, rays_through
from raycast.trace import Points

Strips = NDArray[np.uint32]

LANE_QUADS = LANE_ROWS // 2 * 2 + LANE_COLUMNS // 2
TRACE_BITS = np.argsort(np.tile(LANE_QUADS, 2), kind="stable").astype(np.int32)
"""The mask's bits in the order of the trace."""
_STEPS, _LANES = np.divmod(TRACE_BITS, WIDTH)
_ROWS, _COLUMNS = LANE_ROWS[_LANES], LANE_COLUMNS[_LANES]
# Strips whose intermediate results fit the first-level cache.
BATCH = 64


@dataclass(frozen=True, eq=False)
class Samples:
    """A stretch of a frame's samples, in the order of the trace."""

    fan: Fan
    strips: Strips
    points: Points

    @cached_property
    def pixels(self) -> NDArray[np.int32]:
        """Each sample's row * size + column."""
        pixels = np.empty(len(self.points), np.int32)
        _list_pixels(self.strips, self.fan.size, pixels)
        return pixels


def points_of(fan: Fan, strips: Strips, count: int) -> Points:
    """The reference points of the strips, whose masks have `count` bits in all."""
    points = np.empty((count + WIDTH, 3), np.uint16)
    _list_points(fan, strips, np.empty((2, (2 * BATCH + 1) * WIDTH), np.int32), points)
    return points[:count]


@kernel
def _list_points(fan: Fan, strips: Strips, stage: NDArray[np.int32], points: Points) -> None:
    done, second = 0, stage.shape[1]
    for start in range(0, len(strips), BATCH):
        staged = 0
        for index in range(start, min(start + BATCH, len(strips))):
            for half in range(0, 2 * WIDTH, WIDTH):
                rows, columns, present = _half(strips, index, half)
                origin, stride = rays_through(fan, floats(rows), floats(columns))
                x, y, z = position(origin, stride, floats(load(_STEPS, half) + strips[index, 1]))
                store_flagged(stage, staged, ints(x) | ints(y) << 16, present)
                store_flagged(stage, second + staged, ints(z), present)
                staged += count_bits(bits(present))
        for at in range(0, staged, WIDTH):
            xy = load(stage, at)
            store_triples(points, 3 * (done + at), xy, xy >> 16, load(stage, second + at))
        done += staged


@kernel
def _list_pixels(strips: Strips, size: int, pixels: NDArray[np.int32]) -> None:
    done = 0
    for index in range(len(strips)):
        for half in range(0, 2 * WIDTH, WIDTH):
            rows, columns, present = _half(strips, index, half)
            store_flagged(pixels, done, rows * size + columns, present)
            done += count_bits(bits(present))


@inlined
def _half(strips: Strips, index: int, half: int) -> tuple[Lanes, Lanes, Lanes]:
    """Row, column and presence of sixteen of a strip's samples, from place `half` in the trace's order."""
    packet = strips[index, 0]
    present = (strips[index, 2] >> load(TRACE_BITS, half) & 1) == 1
    return load(_ROWS, half) + (packet >> 16), load(_COLUMNS, half) + (packet & 0xFFFF), present
