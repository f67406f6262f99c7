"""A mesh's field on a regular grid, which is what VOXMEM holds."""

import math

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.jit import compiled
from raycast.mesh.cells import bounds, shown_part
from raycast.mesh.mesh import Mesh
from raycast.mesh.transfer import LEVELS, to_levels
from raycast.volume import Volume

DEFAULT_SIDE = 256
MAX_SIDE = 1024
# In barycentric coordinates: a voxel on a face belongs to both cells rather than, by rounding, to neither.
TOLERANCE = 1e-6


def resample(mesh: Mesh, field: str | None = None, side: int = DEFAULT_SIDE) -> Volume:
    """Sample the field at `side` voxels along the longest edge of the bounding box, from face to face.

    The other edges get about the same spacing. Voxels outside every cell are blank.
    """
    if side not in range(2, MAX_SIDE + 1):
        raise InputError(f"a resampled mesh has 2 to {MAX_SIDE} voxels on its longest side, not {side}")
    points, tetrahedra, scalar = shown_part(mesh, field)
    low, high = bounds(points)
    if not (high > low).all():
        raise InputError("there are no volume cells: the mesh is flat")
    steps = np.maximum(np.rint((high - low) / (high - low).max() * (side - 1)), 1).astype(int)
    spacing = (high - low) / steps
    levels, scale, offset = to_levels(scalar.values)
    voxels = np.zeros(steps[::-1] + 1, np.uint16)
    positions = np.ascontiguousarray((points - low) / spacing)
    _fill(voxels, positions, tetrahedra, levels, scalar.per_cell)
    return Volume(voxels, np.diag(spacing), scale, offset, has_blanks=True)


@compiled(error_model="numpy")
def _barycentric_planes(
    points: NDArray[np.float64], cell: NDArray[np.int32], planes: NDArray[np.float64]
) -> bool:
    """Row k becomes the weight of corner k, as factors of x, y, z and 1. False for a cell of no volume."""
    for corner in range(4):
        own, a = points[cell[corner]], points[cell[(corner + 1) & 3]]
        b, c = points[cell[(corner + 2) & 3]], points[cell[(corner + 3) & 3]]
        height = offset = 0.0
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            normal = planes[corner, axis] = (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u])
            height += normal * (own[axis] - a[axis])
            offset -= normal * a[axis]
        if abs(height) < 1e-12:
            return False
        planes[corner, 3] = offset
        for axis in range(4):
            planes[corner, axis] /= height
    return True


@compiled(error_model="numpy")
def _voxel_range(points: NDArray[np.float64], cell: NDArray[np.int32], axis: int) -> tuple[int, int]:
    low, high = np.inf, -np.inf
    for vertex in cell:
        low, high = min(low, points[vertex, axis]), max(high, points[vertex, axis])
    return math.ceil(low - TOLERANCE), math.floor(high + TOLERANCE)


@compiled(error_model="numpy")
def _fill(
    voxels: NDArray[np.uint16],
    points: NDArray[np.float64],
    cells: NDArray[np.int32],
    levels: NDArray[np.float64],
    per_cell: bool,
) -> None:
    planes = np.empty((4, 4))
    for index in range(len(cells)):
        cell = cells[index]
        (x0, x1), (y0, y1) = _voxel_range(points, cell, 0), _voxel_range(points, cell, 1)
        z0, z1 = _voxel_range(points, cell, 2)
        if x0 > x1 or y0 > y1 or z0 > z1 or not _barycentric_planes(points, cell, planes):
            continue
        for z in range(z0, z1 + 1):
            for y in range(y0, y1 + 1):
                left, right, level, slope = float(x0), float(x1), 0.0, 0.0
                for corner in range(4):
                    rise = planes[corner, 0]
                    weight = planes[corner, 1] * y + planes[corner, 2] * z + planes[corner, 3]
                    if rise > 0:
                        left = max(left, -(weight + TOLERANCE) / rise)
                    elif rise < 0:
                        right = min(right, -(weight + TOLERANCE) / rise)
                    elif weight < -TOLERANCE:
                        right = -1.0
                    value = levels[index if per_cell else cell[corner]]
                    level, slope = level + weight * value, slope + rise * value
                if left <= right:
                    for x in range(math.ceil(left), math.floor(right) + 1):
                        voxels[z, y, x] = min(max(level + slope * x + 0.5, 1.0), LEVELS + 1.0)
