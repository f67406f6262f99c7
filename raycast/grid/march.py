"""Walks packets through the volume: finds their samples, composites them, and can note which they were."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raycast.grid.lanes import (
    Lanes,
    bits,
    floats,
    gather,
    inlined,
    ints,
    kernel,
    least,
    maximum,
    minimum,
    prefetch,
    where,
)
from raycast.grid.packets import (
    Canvas,
    Fan,
    load_colours,
    nearest_inside,
    pixels_of,
    position,
    rays_of,
    store_colours,
)
from raycast.grid.shading import Look, Source, composite
from raycast.grid.skipping import MACROCELL, MACROCELL_BITS

MAX_STEP_NUMBER = 1 << 22
OPAQUE = 1 - 1 / 256
# A caster asks for samples before it has composited earlier ones, so a ray ends only between runs of steps.
RUN = 8
# All packets cross one layer of steps before any enters the next, while its voxels are in the cache.
LAYER = 32
PREFETCH_STEPS = 8


class Field(NamedTuple):
    """The volume as the walk reads it.

    row, plane: distances in `source.voxels` along y and z. cells: a bit for each, numbered likewise.
    clearance: flat, with its own row and plane. Both maps are empty when there is no space to skip.
    """

    source: Source
    row: int
    plane: int
    cells: NDArray[np.uint8]
    clearance: NDArray[np.uint8]
    clearance_row: int
    clearance_plane: int
    end_opaque_rays: bool


@kernel
def march(
    field: Field,
    look: Look,
    fan: Fan,
    packets: NDArray[np.int32],
    spans: NDArray[np.int64],
    canvas: Canvas,
    strips: NDArray[np.uint32],
) -> tuple[int, int]:
    """Draw the packets, and return the number of strips noted and of steps that packets took.

    `spans` is scratch space, two for each packet. `strips` has room for all, or no rows if none are wanted.
    """
    start, stop = MAX_STEP_NUMBER, 0
    for index in range(len(packets)):
        first, last = _span(fan, np.int64(packets[index]))
        spans[index, 0], spans[index, 1] = first, last
        start, stop = min(start, first), max(stop, last)

    noted = steps = 0
    for layer in range(start // LAYER * LAYER, stop, LAYER):
        for index in range(len(packets)):
            step, last = spans[index, 0], min(spans[index, 1], layer + LAYER)
            if step < last:
                packet = np.int64(packets[index])
                spans[index, 0], noted, taken = _walk(
                    field, look, fan, packet, step, last, canvas, strips, noted
                )
                steps += taken
    return noted, steps


@inlined
def _walk(
    field: Field,
    look: Look,
    fan: Fan,
    packet: int,
    step: int,
    last: int,
    canvas: Canvas,
    strips: NDArray[np.uint32],
    noted: int,
) -> tuple[int, int, int]:
    """Take a packet from `step` up to `last`. Returns its next step, the strips noted and the steps taken."""
    origin, stride = rays_of(fan, packet)
    rows, columns = pixels_of(packet)
    alive = maximum(rows, columns) < fan.size
    fastest = maximum(maximum(_size(stride[0]), _size(stride[1])), _size(stride[2]))
    # A little short, so that rounding cannot carry a leap past a sample.
    steps_per_macrocell = 0.98 * MACROCELL / fastest
    colour = load_colours(canvas, packet)
    run_end = open_strip = -2
    taken = 0
    ahead = field.source.offsets[0]
    for axis, distance in enumerate((1, field.row, field.plane)):
        ahead += least(ints(stride[axis] * PREFETCH_STEPS)) * distance
    while step < last:
        if field.end_opaque_rays and step >= run_end:
            run_end = step - step % RUN + RUN
            alive = alive & (colour[3] < OPAQUE)
            if bits(alive) == 0:
                step = MAX_STEP_NUMBER
                break
        taken += 1
        exact = position(origin, stride, floats(step))
        point = nearest_inside(fan, exact)
        active = alive & (point[0] == exact[0]) & (point[1] == exact[1]) & (point[2] == exact[2])
        x, y, z = ints(point[0]), ints(point[1]), ints(point[2])
        base = z * field.plane + y * field.row + x

        if field.clearance.size:
            macrocell = (y >> MACROCELL_BITS) * field.clearance_row + (x >> MACROCELL_BITS)
            macrocell = (z >> MACROCELL_BITS) * field.clearance_plane + macrocell
            clearance = where(alive, gather(field.clearance, 0, macrocell) & 255, 255)
            if bits(clearance < 2) == 0:
                leap = minimum(floats(clearance - 1) * steps_per_macrocell, MAX_STEP_NUMBER)
                step += 1 + least(ints(leap))
                continue
            active = active & (clearance == 0)
            if bits(active):
                active = active & ((gather(field.cells, 0, base >> 3) >> (base & 7) & 1) == 1)

        if bits(active):
            prefetch(field.source.voxels, ahead, base)
            colour = composite(look, field.source, base, point, stride, active, colour)
            if len(strips):
                if step - 1 == open_strip:
                    strips[noted - 1, 2] |= bits(active) << 16
                else:
                    open_strip = step & ~1
                    strips[noted, 0], strips[noted, 1] = packet, open_strip
                    strips[noted, 2] = bits(active) << 16 * (step & 1)
                    noted += 1
        step += 1
    store_colours(canvas, packet, colour)
    return step, noted, taken


@inlined
def _span(fan: Fan, packet: int) -> tuple[int, int]:
    """Steps before and after which no ray of the packet is in the volume."""
    origin, stride = rays_of(fan, packet)
    enter, leave = floats(0), floats(MAX_STEP_NUMBER - 2)
    for axis in range(3):
        speed = where(stride[axis] == 0, 1e-20, stride[axis])
        one, other = (-0.1 - origin[axis]) / speed, (fan.last_voxel[axis] + 0.1 - origin[axis]) / speed
        enter, leave = maximum(enter, minimum(one, other)), minimum(leave, maximum(one, other))
    hit = enter < leave
    first, last = least(ints(where(hit, enter, MAX_STEP_NUMBER))), -least(0 - ints(where(hit, leave, -2)))
    return max(first - 1, 0), last + 2


@inlined
def _size(value: Lanes) -> Lanes:
    return maximum(value, 0 - value)
