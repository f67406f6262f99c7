"""Brick order: cut each axis into brick interiors and seams, and visit the resulting boxes front to back.

Within a box every memory unit stays in one row. Along each axis a ray's cell only moves away from the eye, so
any order that keeps each axis's slabs in that sequence meets every ray's samples in turn.
"""

from typing import NamedTuple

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
    minimum,
    store,
)
from raycast.grid.packets import Fan, Triple, nearest_inside, pixels_of, position, rays_through
from raycast.grid.strips import BATCH, Strips
from raycast.settings import Casting, Mode

Whole = tuple[int, int, int]


class Boxes(NamedTuple):
    """One view's boxes. A box is named by its lowest cell, with y and z shifted left by `shift`.

    layers: seam layers at each brick face. ranks[axis, cell] add up to a box's place in the order.
    quads: a whole quad, two steps deep, goes where its window lies, which is its centre plus `to_window`.
    """

    brick: Whole
    layers: int
    shift: Whole
    ranks: NDArray[np.int64]
    quads: bool
    to_window: Triple


def plan_boxes(fan: Fan, extent: Whole, mode: Mode, casting: Casting) -> Boxes:
    quads = casting.lanes > 1 and mode is Mode.FAST
    # A window of four voxels crosses a face in three places, and one of two voxels in one.
    layers = 3 if quads or mode is Mode.QUALITY else 1
    to_window = np.zeros(3, np.float32)
    if quads:
        reach = np.abs([fan.stride, fan.right, fan.up]).sum(axis=0) / 2
        to_window[:] = 1 - (0.75 if fan.spread else np.minimum(reach, 1))

    # Parallel rays come from an eye at infinity.
    eye = np.add(fan.origin, to_window) if fan.spread else np.where(np.less(fan.stride, 0), np.inf, 0)
    bricks, parts = zip(
        *(_slab_ranks(extent[axis], casting.brick[axis], layers, eye[axis]) for axis in range(3)), strict=True
    )
    # Brick by brick and within each slab by slab, x fastest.
    ranks = np.zeros((3, max(extent)), np.int64)
    weight = 1
    for axis, digits in (*enumerate(parts), *enumerate(bricks)):
        ranks[axis, : extent[axis]] += digits * weight
        weight *= int(digits.max()) + 1

    x_bits, y_bits = (extent[0] - 1).bit_length(), (extent[1] - 1).bit_length()
    brick = int(casting.brick[0]), int(casting.brick[1]), int(casting.brick[2])
    return Boxes(
        brick, layers, (0, x_bits, x_bits + y_bits), ranks, quads, (to_window[0], to_window[1], to_window[2])
    )


def _slab_ranks(
    cells: int, side: int, layers: int, eye: float
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each cell of an axis: when its brick is visited, and when its slab is within that visit."""
    brick, within = np.divmod(np.arange(cells) + (layers + 1) // 2, side)
    period = layers + 1
    slab = brick * period + np.minimum(within, layers)
    # Outwards from the eye, up the axis and then down it. Either way a visit is a seam, then an interior.
    downwards = 2 * (brick[-1] + 1) * period + 2 * layers - slab
    turn = np.where(slab >= slab[int(np.clip(eye, 0, cells - 1))], slab, downwards)
    visits, parts = (np.unique(digit, return_inverse=True)[1] for digit in np.divmod(turn, period))
    return visits, parts


def by_box(fan: Fan, boxes: Boxes, strips: Strips) -> tuple[Strips, NDArray[np.int64]]:
    """Cut each strip into a piece for each box that it touches. Returns the pieces and their boxes' ranks."""
    stage, room = np.empty((BATCH, 2 * WIDTH), np.int32), 3 * len(strips)
    while True:
        pieces, ranks = np.empty((room, 3), np.uint32), np.empty(room, np.int64)
        count = _split(fan, boxes, strips, stage, pieces, ranks)
        if count <= room:
            return pieces[:count], ranks[:count]
        room = count


@kernel
def _split(
    fan: Fan, boxes: Boxes, strips: Strips, stage: NDArray[np.int32], pieces: Strips, ranks: NDArray[np.int64]
) -> int:
    """Returns the number of pieces, even past the room for them."""
    count = 0
    y_shift, z_shift = boxes.shift[1], boxes.shift[2]
    for start in range(0, len(strips), BATCH):
        batch = min(BATCH, len(strips) - start)
        # Two loops, so that the unpredictable branches of the second do not wait on the first's arithmetic.
        for index in range(batch):
            first, second = _boxes_of(
                fan, boxes, np.int64(strips[start + index, 0]), strips[start + index, 1]
            )
            store(stage, 2 * index * WIDTH, first)
            store(stage, (2 * index + 1) * WIDTH, second)
        for index in range(batch):
            first, second = load(stage, 2 * index * WIDTH), load(stage, (2 * index + 1) * WIDTH)
            packet, step = strips[start + index, 0], strips[start + index, 1]
            mask = np.int64(strips[start + index, 2])
            while mask:
                box = np.int64(stage[index, count_bits(~mask & (mask - 1))]) & 0xFFFFFFFF
                same = (bits(first == box) | bits(second == box) << WIDTH) & mask
                mask ^= same
                if count < len(pieces):
                    pieces[count, 0], pieces[count, 1], pieces[count, 2] = packet, step, same
                    ranks[count] = (
                        boxes.ranks[0, box & (1 << y_shift) - 1]
                        + boxes.ranks[1, (box & (1 << z_shift) - 1) >> y_shift]
                        + boxes.ranks[2, box >> z_shift]
                    )
                count += 1
    return count


@inlined
def _boxes_of(fan: Fan, boxes: Boxes, packet: int, step: int) -> tuple[Lanes, Lanes]:
    """The box of each lane, at both steps of a strip."""
    rows, columns = pixels_of(packet)
    if boxes.quads:
        origin, stride = rays_through(fan, floats(rows & -2) + 0.5, floats(columns & -2) + 0.5)
        x, y, z = position(origin, stride, floats(step + 0.5))
        window = x + boxes.to_window[0], y + boxes.to_window[1], z + boxes.to_window[2]
        box = _box_of(boxes, nearest_inside(fan, window))
        return box, box
    origin, stride = rays_through(fan, floats(rows), floats(columns))
    first, second = position(origin, stride, floats(step)), position(origin, stride, floats(step + 1))
    return _box_of(boxes, first), _box_of(boxes, second)


@inlined
def _box_of(boxes: Boxes, point: Lanes) -> Lanes:
    box = ints(0)
    for axis in range(3):
        cell = ints(point[axis])
        interior = ((cell + (boxes.layers + 1) // 2) & -boxes.brick[axis]) + boxes.layers // 2
        box = box | minimum(cell, interior) << boxes.shift[axis]
    return box
