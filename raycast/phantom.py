"""A procedural angiogram: a seeded vessel tree in a faintly noisy background."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.jit import compiled
from raycast.volume import Volume

SIDES = range(2, 1025)
TIPS = 600
TRUNK_RADIUS = 0.03
PIECES = 6  # Straight pieces in each curved branch.
NOISE_MASK = 31

Vector = NDArray[np.float64]


def vessel_phantom(side: int = 256, seed: int = 1) -> Volume:
    """The same tree at every `side`. Wider vessels are brighter, up to 3000; the noise stays under 32."""
    if side not in SIDES:
        raise InputError(f"--phantom takes a side from {SIDES[0]} to {SIDES[-1]}, got {side}")
    rng = np.random.default_rng(seed)
    directions = rng.normal(size=(TIPS, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    directions[:, 2] = np.where(directions[:, 2] < -0.5, -directions[:, 2], directions[:, 2])
    tips = (0.5, 0.5, 0.48) + directions * rng.uniform(0.3, 1, (TIPS, 1)) ** (1 / 3) * (0.47, 0.47, 0.49)
    root, up = np.array([0.5, 0.5, 0.0]), np.array([0.0, 0.0, 1.0])
    pieces = np.concatenate(list(_grow(root, up, TRUNK_RADIUS, tips, rng)))
    # An aneurysm: one piece of no length, beside the end of the first branch.
    sac = pieces[2 * PIECES - 1, 4:7] + (0.03, 0.0, -0.025)
    pieces = np.vstack([pieces, [*sac, 0.042, *sac, 0.042]])

    voxels = np.empty((side, side, side), np.uint16)
    _fill_noise(voxels.reshape(-1), seed)
    _draw(voxels, pieces)
    return Volume(voxels)


def _grow(
    start: Vector, heading: Vector, radius: float, tips: Vector, rng: np.random.Generator
) -> Iterator[Vector]:
    """Grow towards the middle of `tips`, then fork to feed each side of their longest axis.

    Yields rows of (x, y, z, radius) for both ends of each piece, in a unit cube.
    """
    middle = tips.mean(axis=0)
    end = start + (middle - start) * (0.52 if len(tips) > 1 else 1.0)
    length = np.linalg.norm(end - start)
    bend = end - (end - start) / 3 + rng.normal(size=3) * 0.16 * length
    t = np.linspace(0, 1, PIECES + 1)[:, None]
    bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    curve = bezier @ np.array([start, start + heading * length / 3, bend, end])
    # Murray's law: a vessel's flow, here its number of tips, goes with the cube of its radius.
    own_radius = TRUNK_RADIUS * (len(tips) / TIPS) ** (1 / 3)
    knots = np.hstack([curve, own_radius + (radius - own_radius) * (1 - t) ** 3 * 0.6])
    yield np.hstack([knots[:-1], knots[1:]])
    if len(tips) > 1:
        spread = tips - middle
        axis = spread[np.argmax((spread**2).sum(axis=1))]
        order = np.argsort(spread @ axis)
        cut = min(max(round(len(tips) * rng.uniform(0.3, 0.7)), 1), len(tips) - 1)
        for share in (order[:cut], order[cut:]):
            yield from _grow(end, (end - bend) / np.linalg.norm(end - bend), own_radius, tips[share], rng)


@compiled()
def _fill_noise(voxels: NDArray[np.uint16], seed: int) -> None:
    """Neighbours differ even in empty space, so that a read from the wrong address shows."""
    for index in range(voxels.size):
        mixed = np.uint32(np.uint32(index + seed) * np.uint32(0x9E3779B1))
        mixed = np.uint32((mixed ^ (mixed >> np.uint32(15))) * np.uint32(0x85EBCA77))
        voxels[index] = (mixed >> np.uint32(24)) & np.uint32(NOISE_MASK)


@compiled(fastmath=True)
def _draw(voxels: NDArray[np.uint16], pieces: Vector) -> None:
    side = voxels.shape[0]
    # The wall is blurred as a scanner would blur it, and never over less than a voxel or so.
    blur = max(0.9, 0.0035 * side)
    for row in range(len(pieces)):
        x0, y0, z0, r0, x1, y1, z1, r1 = pieces[row] * side
        dx, dy, dz = x1 - x0, y1 - y0, z1 - z0
        inverse = 1 / max(dx * dx + dy * dy + dz * dz, 1e-9)
        reach = max(r0, r1) + blur + 1
        for z in range(max(int(min(z0, z1) - reach), 0), min(int(max(z0, z1) + reach), side)):
            for y in range(max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach), side)):
                for x in range(max(int(min(x0, x1) - reach), 0), min(int(max(x0, x1) + reach), side)):
                    px, py, pz = x + 0.5 - x0, y + 0.5 - y0, z + 0.5 - z0
                    t = min(max((px * dx + py * dy + pz * dz) * inverse, 0.0), 1.0)
                    radius = r0 + (r1 - r0) * t
                    distance = np.sqrt((px - t * dx) ** 2 + (py - t * dy) ** 2 + (pz - t * dz) ** 2)
                    inside = min(max(0.5 + (radius - distance) / (2 * blur), 0.0), 1.0)
                    peak = 1500 + 1500 * min(radius / (side * TRUNK_RADIUS), 1.0)
                    voxels[z, y, x] = max(voxels[z, y, x], int(peak * inside * inside * (3 - 2 * inside)))
