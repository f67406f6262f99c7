"""A single-scattering Monte Carlo renderer, whose frames are unbiased and so can be averaged.

Each path finds its first collision by delta tracking, and from there looks for one light: a lamp above
the viewer's left shoulder, or a random part of the sky. The transfer function's colour is the albedo.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raycast.camera import Camera, opacity_unit
from raycast.chance import next_chance
from raycast.errors import InputError
from raycast.jit import compiled
from raycast.settings import Sampling, View
from raycast.transfer import TransferFunction
from raycast.volume import Volume

MAX_ITERATIONS = 100_000
BLOCK = 8  # Cells a side that share one bound on the extinction.
BANDS = 256  # Bands of values that those bounds are looked up in.
LAMP_SHARE = 0.6
BRIGHTNESS = 2.2

Floats = NDArray[np.float64]
Triple = tuple[float, float, float]


class Medium(NamedTuple):
    """`table` has rows of albedo and extinction, `per_value` of them for each voxel value from 0."""

    voxels: NDArray[np.uint16]
    has_blanks: bool
    table: Floats
    per_value: int
    bounds: Floats


class MonteCarlo:
    """Has the ray caster's camera and opacity law. Of `sampling`, only the opacity unit counts."""

    def __init__(self, volume: Volume, transfer: TransferFunction, sampling: Sampling = Sampling()) -> None:
        if min(volume.extent) < 2:
            raise InputError(f"a volume to draw has at least 2 voxels along each axis, not {volume.extent}")
        edges = volume.axes * np.subtract(volume.extent, 1)
        self._box = edges.clip(max=0).sum(axis=1), edges.clip(min=0).sum(axis=1)
        self._spacing = float(np.linalg.norm(volume.axes, axis=0).min())
        self._to_voxels = np.linalg.inv(volume.axes)

        top = int(volume.voxels.max()) + 1
        per_value = -(-4096 // top)
        band = -(-top * per_value // BANDS)
        table = transfer(np.arange(band * BANDS) / per_value * volume.scale + volume.offset)
        table[:, 3] = -np.log1p(-table[:, 3].clip(0, 1 - 1e-6)) / opacity_unit(
            sampling.opacity_unit, *self._box
        )
        peaks = table[:, 3].reshape(BANDS, band).max(axis=1)
        peak_between = np.maximum.accumulate(np.triu(np.tile(peaks, (BANDS, 1))), axis=1)
        lowest, highest = (
            _over_blocks(volume.voxels, extreme).astype(np.int64) * per_value // band
            for extreme in (np.minimum, np.maximum)
        )
        self._medium = Medium(
            volume.voxels, volume.has_blanks, table, per_value, peak_between[lowest, highest]
        )

    def render(self, view: View, iterations: int = 1, seed: int = 0) -> NDArray[np.float32]:
        """Rows x columns x premultiplied RGBA: the mean of `iterations` paths a pixel."""
        check_iterations(iterations)
        camera = Camera.facing(view, *self._box, self._spacing)
        lamp = 0.6 * camera.up - 0.48 * camera.right - 0.64 * camera.forward
        image = np.zeros((view.size, view.size, 4), np.float32)
        for row, row_seed in enumerate(np.random.default_rng(seed).integers(2**63, size=view.size).tolist()):
            origins, directions = (
                rays @ self._to_voxels.T for rays in camera.rays(row, np.arange(view.size))
            )
            _trace(self._medium, origins, directions, lamp, self._to_voxels, iterations, row_seed, image[row])
        return image


def check_iterations(iterations: int) -> None:
    if not 1 <= iterations <= MAX_ITERATIONS:
        raise InputError(f"--iterations must be from 1 to {MAX_ITERATIONS:,}, not {iterations}")


def _over_blocks(voxels: NDArray[np.uint16], extreme: np.ufunc) -> NDArray[np.uint16]:
    """The extreme of the voxels that each block's cells touch, far faces included."""
    for axis in range(3):
        layers = np.moveaxis(voxels, axis, 0)
        blocks = [
            extreme.reduce(layers[start : start + BLOCK + 1]) for start in range(0, len(layers) - 1, BLOCK)
        ]
        voxels = np.stack(blocks, axis)
    return voxels


@compiled()
def _trace(
    medium: Medium,
    origins: Floats,
    directions: Floats,
    lamp: Floats,
    to_voxels: Floats,
    iterations: int,
    seed: int,
    pixels: NDArray[np.float32],
) -> None:
    state = np.uint64(seed)
    for pixel in range(len(pixels)):
        origin = origins[pixel, 0], origins[pixel, 1], origins[pixel, 2]
        direction = directions[pixel, 0], directions[pixel, 1], directions[pixel, 2]
        # The empty space in front is crossed once for all of the pixel's paths.
        state, origin, entry = _collide(medium, origin, direction, state, True)
        for _ in range(iterations if entry == 0 else 0):
            state, point, entry = _collide(medium, origin, direction, state, False)
            if entry < 0:
                continue
            pixels[pixel, 3] += 1
            state, choice = next_chance(state)
            x, y, z = lamp[0], lamp[1], lamp[2]
            if choice >= LAMP_SHARE:
                state, turn = next_chance(state)
                z = 2 * (choice - LAMP_SHARE) / (1 - LAMP_SHARE) - 1
                ring = np.sqrt(max(1 - z * z, 0.0))
                x, y = ring * np.cos(2 * np.pi * turn), ring * np.sin(2 * np.pi * turn)
            to_light = _dot(to_voxels[0], x, y, z), _dot(to_voxels[1], x, y, z), _dot(to_voxels[2], x, y, z)
            state, _, blocker = _collide(medium, point, to_light, state, False)
            if blocker < 0:
                for channel in range(3):
                    pixels[pixel, channel] += BRIGHTNESS * medium.table[entry, channel]
        for channel in range(4):
            pixels[pixel, channel] /= iterations


@compiled()
def _along(origin: Triple, direction: Triple, t: float) -> Triple:
    return origin[0] + t * direction[0], origin[1] + t * direction[1], origin[2] + t * direction[2]


@compiled()
def _dot(row: Floats, x: float, y: float, z: float) -> float:
    return row[0] * x + row[1] * y + row[2] * z


@compiled(error_model="numpy")
def _collide(
    medium: Medium, origin: Triple, direction: Triple, state: np.uint64, probe: bool
) -> tuple[np.uint64, Triple, int]:
    """The first collision along a ray, in voxel space, and its row of the table; -1 for none.

    A `probe` stops, with row 0, at the first block that is not empty.
    """
    voxels, has_blanks, table, per_value, bounds = medium
    near, far, fastest = 0.0, np.inf, 0.0
    for axis in range(3):
        last = voxels.shape[2 - axis] - 1
        if direction[axis]:
            one, other = -origin[axis] / direction[axis], (last - origin[axis]) / direction[axis]
            near, far = max(near, min(one, other)), min(far, max(one, other))
            fastest = max(fastest, abs(direction[axis]))
        elif not -1e-9 <= origin[axis] <= last + 1e-9:
            far = 0.0
    nudge = 1e-6 / fastest
    while near + nudge < far:
        leave, block = far, 0
        for axis in (2, 1, 0):
            count = bounds.shape[2 - axis]
            index = min(max(int((origin[axis] + (near + nudge) * direction[axis]) / BLOCK), 0), count - 1)
            block = block * count + index
            if direction[axis]:
                leave = min(leave, ((index + (direction[axis] > 0)) * BLOCK - origin[axis]) / direction[axis])
        bound, t = bounds.flat[block], near
        if probe and bound > 0:
            return state, _along(origin, direction, t), 0
        while bound > 0:
            state, chance = next_chance(state)
            t -= np.log1p(-chance) / bound
            if t >= leave:
                break
            point = _along(origin, direction, t)
            value = _value(voxels, has_blanks, point)
            entry = int(value * per_value + 0.5)
            state, chance = next_chance(state)
            if value >= 0 and chance * bound < table[entry, 3]:
                return state, point, entry
        near = max(leave, near + nudge)
    return state, origin, -1


@compiled(inline="always")
def _value(voxels: NDArray[np.uint16], has_blanks: bool, point: Triple) -> float:
    """Trilinear, or -1 in a cell that touches a blank."""
    depth, height, width = voxels.shape
    x, y, z = min(int(point[0]), width - 2), min(int(point[1]), height - 2), min(int(point[2]), depth - 2)
    value = 0.0
    for corner in range(8):
        dx, dy, dz = corner & 1, corner >> 1 & 1, corner >> 2
        voxel = voxels[z + dz, y + dy, x + dx]
        if has_blanks and voxel == 0:
            return -1.0
        value += voxel * abs((x + 1 - dx - point[0]) * (y + 1 - dy - point[1]) * (z + 1 - dz - point[2]))
    return value
