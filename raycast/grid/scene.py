"""Everything that is prepared once for a volume, and the rays of each view of it."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raycast.camera import Camera, opacity_unit
from raycast.errors import InputError
from raycast.grid.lanes import WIDTH
from raycast.grid.march import MAX_STEP_NUMBER, Field
from raycast.grid.packets import SIDE, Fan, Tile
from raycast.grid.shading import FULL_COLOUR, Look, Source
from raycast.grid.skipping import cell_map, clearance_map, coarsen
from raycast.settings import Mode, Sampling, View
from raycast.transfer import TransferFunction
from raycast.volume import Volume

MAX_VOXELS = 1 << 30
MAX_EXTENT = 1 << 15
MAX_SAMPLES_A_RAY = 1 << 19
MIN_TABLE_ENTRIES = 4096


class Scene:
    """A volume, ready to be drawn from any side. It reaches from its first voxel's centre to its last's.

    spacing, step: the smallest voxel spacing and the distance between samples, in world units.
    low, high: the bounding box in world space, where voxel (0, 0, 0) is the origin.
    samples_a_ray: no ray has more.
    """

    def __init__(self, volume: Volume, transfer: TransferFunction, sampling: Sampling) -> None:
        _check(volume)
        self.volume, self.transfer, self.sampling = volume, transfer, sampling
        self.spacing = float(np.linalg.norm(volume.axes, axis=0).min())
        self.step = sampling.step * self.spacing
        self._to_voxels = np.linalg.inv(volume.axes)
        self._corners = (
            np.array(list(itertools.product(*((0, n - 1) for n in volume.extent)))) @ volume.axes.T
        )
        self.low, self.high = self._corners.min(axis=0), self._corners.max(axis=0)
        self.samples_a_ray = math.ceil(np.linalg.norm(self.high - self.low) / self.step) + 1
        if self.samples_a_ray > MAX_SAMPLES_A_RAY:
            raise InputError(
                f"a step of {sampling.step:g} makes {self.samples_a_ray:,} samples on one ray;"
                f" the limit is {MAX_SAMPLES_A_RAY:,}"
            )
        self.look = self._look()
        self.field = self._field()

    def camera(self, view: View) -> Camera:
        return Camera.facing(view, self.low, self.high, self.spacing)

    def fan(self, view: View) -> Fan:
        """The view's rays in voxel space."""
        camera = self.camera(view)
        origin, sideways, spread = camera.eye, np.array([camera.right, camera.up]) * camera.pitch, 0.0
        if camera.perspective:
            if np.linalg.norm(self._corners - camera.eye, axis=1).max() / self.step > MAX_STEP_NUMBER - 8:
                raise InputError(
                    f"the eye is more than {MAX_STEP_NUMBER:,} steps away:"
                    " use a wider perspective, a smaller pitch or a longer step"
                )
            spread = (camera.pitch / camera.distance) ** 2
            sideways *= self.step / camera.distance
        else:
            # From the nearest corner, so that along an axis each sample is in the middle of its step.
            origin = origin + camera.project(self._corners)[:, 2].min() * camera.forward
        vectors = np.array([origin, camera.forward * self.step, *sideways]) @ self._to_voxels.T
        last_voxel = np.subtract(self.volume.extent, 1)
        return Fan(int(view.size), np.float32(spread), *_triples([*vectors.round(12), last_voxel]))

    def outline(self, view: View) -> Tile:
        """The part of the picture in which the volume can appear."""
        camera = self.camera(view)
        projected = camera.project(self._corners)
        start, stop = np.zeros(2), np.full(2, view.size)
        if projected[:, 2].min() > 0:
            start = np.clip(projected[:, :2].min(axis=0) - 1, 0, view.size - 1)
            stop = np.clip(projected[:, :2].max(axis=0) + 2, 1, view.size)
        (top, left), (bottom, right) = np.floor(start / SIDE), np.ceil(stop / SIDE)
        return Tile(*(int(edge) * SIDE for edge in (top, left, bottom, right)))

    def _look(self) -> Look:
        volume, sampling = self.volume, self.sampling
        # The table covers the values at which both the volume and the transfer function vary, and has an
        # entry on each whole value.
        ends = (self.transfer.values[[0, -1]] - volume.offset) / volume.scale
        ends = np.clip(
            [np.floor(ends.min()) - 1, np.ceil(ends.max()) + 1], volume.voxels.min(), volume.voxels.max()
        )
        first, span = ends[0], int(ends[1] - ends[0])
        per_value = -(-MIN_TABLE_ENTRIES // max(span, 1))
        values = first + np.arange(span * per_value + 1) / per_value
        rgba = np.clip(self.transfer(values * volume.scale + volume.offset), 0, 1)

        units = self.step / opacity_unit(sampling.opacity_unit, self.low, self.high)
        opacity = (1 - (1 - rgba[:, 3]) ** units).astype(np.float32)
        colour = (np.rint(rgba[:, :3] * FULL_COLOUR) @ [1, 1 << 10, 1 << 20]).astype(np.int32)
        flags = bool(volume.has_blanks), bool(sampling.shade), sampling.mode is Mode.QUALITY
        normal = _triples(self._to_voxels.T * self.step)
        return Look(opacity, colour, np.float32(first), np.float32(per_value), normal, *flags)

    def _field(self) -> Field:
        padded = _padded(self.volume.voxels)
        row, plane = padded.shape[2], padded.shape[2] * padded.shape[1]

        def block(x: int, ys: tuple[int, int], zs: tuple[int, int]) -> list[int]:
            return [(z + 1) * plane + (y + 1) * row + x + 1 for z in zs for y in ys]

        inner, outer = (0, 1), (-1, 2)
        offsets = [block(x, inner, inner) for x in (0, -1, 1)] + [
            block(0, outer, inner),
            block(0, inner, outer),
        ]
        source = Source(padded.ravel(), np.ravel(offsets))

        nothing, skip = np.zeros(0, np.uint8), bool(self.sampling.skip)
        if not skip or (self.look.opacity.all() and not self.volume.has_blanks):
            return Field(source, row, plane, nothing, nothing, 0, 0, skip)
        cells = coarsen(cell_map(source, padded.shape, self.look), int(self.sampling.skip_block))
        clearance = clearance_map(cells, self.volume.extent)
        _, rows, columns = clearance.shape
        # The walk reads four bytes at a time.
        flat = np.pad(clearance.ravel(), (0, 3))
        return Field(source, row, plane, cells.ravel(), flat, columns, rows * columns, skip)


def _check(volume: Volume) -> None:
    if volume.voxels.ndim != 3 or volume.voxels.dtype != np.uint16:
        raise InputError(
            f"voxels must be uint16 in 3 dimensions, not {volume.voxels.dtype} in {volume.voxels.ndim}"
        )
    if min(volume.extent) < 2 or max(volume.extent) > MAX_EXTENT or volume.voxels.size > MAX_VOXELS:
        raise InputError(
            f"a volume to draw has 2 to {MAX_EXTENT:,} voxels an axis and at most {MAX_VOXELS:,} in all,"
            f" not {'x'.join(map(str, volume.extent))}"
        )
    if not np.isfinite(volume.axes).all() or np.linalg.matrix_rank(volume.axes) < 3:
        raise InputError(f"a volume's axes must be finite and span space, unlike {volume.axes.T.tolist()}")


def _padded(voxels: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """The voxels with their edges repeated, once below and twice or more above, which clamps all neighbours.

    A row is an odd number of vectors, so that rows do not crowd into a few cache sets.
    """
    depth, height, width = voxels.shape
    row = (-(-(width + 3) // WIDTH) | 1) * WIDTH
    if row * (height + 3) * (depth + 3) >= 1 << 31:
        raise InputError(f"a volume of {width}x{height}x{depth} is too thin for its size to be drawn")
    return np.pad(voxels, ((1, 2), (1, 2), (1, row - width - 1)), mode="edge")


def _triples(rows: ArrayLike) -> Any:
    return tuple(tuple(row) for row in np.asarray(rows, np.float32))
