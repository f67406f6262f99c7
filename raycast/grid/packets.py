"""Packets of four by four rays, in voxel space: where their samples lie and where their colours are kept.

A packet's number is its top row shifted left by 16, plus its left column. Its lanes go row by row.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raycast.grid.lanes import (
    WIDTH,
    Lanes,
    floats,
    fma,
    inlined,
    load,
    maximum,
    minimum,
    sqrt,
    store,
    unzip_lanes,
    zip_lanes,
)

SIDE = 4
LANE_ROWS, LANE_COLUMNS = np.divmod(np.arange(WIDTH, dtype=np.int32), SIDE)

Triple = tuple[np.float32, np.float32, np.float32]
Canvas = NDArray[np.float32]
"""A picture whose side is rounded up to whole packets."""


class Fan(NamedTuple):
    """A frame's rays. The one `a` pixels right of the middle and `b` above it has its sample k at

        origin + a * right + b * up + (k + 1/2) * stride

    if `spread` is 0, and otherwise, in perspective, at

        origin + (k + 1/2) * (stride + a * right + b * up) / sqrt(1 + spread * (a * a + b * b))
    """

    size: int
    spread: np.float32
    origin: Triple
    stride: Triple
    right: Triple
    up: Triple
    last_voxel: Triple


@dataclass(frozen=True)
class Tile:
    """A rectangle of whole packets, in pixels."""

    top: int
    left: int
    bottom: int
    right: int

    def cut(self, side: int) -> list["Tile"]:
        """The fewest tiles of at most `side` pixels each way that cover this one, as equal as can be."""

        def spans(start: int, stop: int) -> list[tuple[int, int]]:
            packets = (stop - start) // SIDE
            pieces = -(-packets // (side // SIDE))
            edges = [start + packets * piece // pieces * SIDE for piece in range(pieces)]
            return list(zip(edges, [*edges[1:], stop], strict=False))

        columns = spans(self.left, self.right)
        return [
            Tile(top, left, bottom, right)
            for top, bottom in spans(self.top, self.bottom)
            for left, right in columns
        ]

    def packets(self) -> NDArray[np.int32]:
        rows = np.arange(self.top, self.bottom, SIDE, dtype=np.int32)
        return (rows[:, None] << 16 | np.arange(self.left, self.right, SIDE, dtype=np.int32)).ravel()


def blank_canvas(size: int) -> Canvas:
    side = -(-size // SIDE) * SIDE
    return np.zeros((side, side, 4), np.float32)


def picture_of(canvas: Canvas, size: int) -> NDArray[np.float32]:
    return np.ascontiguousarray(canvas[:size, :size])


@inlined
def pixels_of(packet: int) -> tuple[Lanes, Lanes]:
    """The row and column of each lane."""
    return load(LANE_ROWS, 0) + (packet >> 16), load(LANE_COLUMNS, 0) + (packet & 0xFFFF)


@inlined
def rays_through(fan: Fan, rows: Lanes, columns: Lanes) -> tuple[Lanes, Lanes]:
    """Origins, and strides from one sample to the next, each as (x, y, z)."""
    middle = (fan.size - 1) / 2
    a, b = columns - middle, middle - rows
    if fan.spread == 0:
        origin = _affine(fan.origin, a, fan.right, b, fan.up)
        return origin, (floats(fan.stride[0]), floats(fan.stride[1]), floats(fan.stride[2]))
    x, y, z = _affine(fan.stride, a, fan.right, b, fan.up)
    shrink = 1 / sqrt(fma(fma(a, a, b * b), fan.spread, 1))
    origin = floats(fan.origin[0]), floats(fan.origin[1]), floats(fan.origin[2])
    return origin, (x * shrink, y * shrink, z * shrink)


@inlined
def _affine(base: Triple, a: Lanes, right: Triple, b: Lanes, up: Triple) -> Lanes:
    return (
        fma(a, right[0], fma(b, up[0], base[0])),
        fma(a, right[1], fma(b, up[1], base[1])),
        fma(a, right[2], fma(b, up[2], base[2])),
    )


@inlined
def rays_of(fan: Fan, packet: int) -> tuple[Lanes, Lanes]:
    rows, columns = pixels_of(packet)
    return rays_through(fan, floats(rows), floats(columns))


@inlined
def position(origin: Lanes, stride: Lanes, steps: Lanes) -> Lanes:
    """Where the samples numbered `steps` lie. Each coordinate is monotonic in that, rounding and all."""
    along = steps + 0.5
    return (
        fma(along, stride[0], origin[0]),
        fma(along, stride[1], origin[1]),
        fma(along, stride[2], origin[2]),
    )


@inlined
def nearest_inside(fan: Fan, point: Lanes) -> Lanes:
    return (
        minimum(maximum(point[0], 0), fan.last_voxel[0]),
        minimum(maximum(point[1], 0), fan.last_voxel[1]),
        minimum(maximum(point[2], 0), fan.last_voxel[2]),
    )


@inlined
def load_colours(canvas: Canvas, packet: int) -> Lanes:
    """The packet's (red, green, blue, alpha)."""
    row = canvas.shape[1] * 4
    at = (packet >> 16) * row + (packet & 0xFFFF) * 4
    upper_rb, upper_ga = unzip_lanes(load(canvas, at), load(canvas, at + row))
    lower_rb, lower_ga = unzip_lanes(load(canvas, at + 2 * row), load(canvas, at + 3 * row))
    red, blue = unzip_lanes(upper_rb, lower_rb)
    green, alpha = unzip_lanes(upper_ga, lower_ga)
    return red, green, blue, alpha


@inlined
def store_colours(canvas: Canvas, packet: int, colour: Lanes) -> None:
    row = canvas.shape[1] * 4
    at = (packet >> 16) * row + (packet & 0xFFFF) * 4
    upper_rb, lower_rb = zip_lanes(colour[0], colour[2])
    upper_ga, lower_ga = zip_lanes(colour[1], colour[3])
    first, second = zip_lanes(upper_rb, upper_ga)
    third, fourth = zip_lanes(lower_rb, lower_ga)
    store(canvas, at, first)
    store(canvas, at + row, second)
    store(canvas, at + 2 * row, third)
    store(canvas, at + 3 * row, fourth)
