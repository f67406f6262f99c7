"""VF-Ray's kernels: find the external faces on each ray, then walk from cell to cell.

Each ray shears space so that it runs along z through the origin, and rounds x and y to single precision. A
product of two such numbers is exact in double precision, so "on which side of this edge?" has an exact answer,
and a tie is broken as if the ray had moved aside a little. Every cell is then crossed through exactly two faces
or none, whatever its volume or orientation, and a walk from one external face always ends at another.

A vertex is (x, y, z, value): x along columns and y along rows in pixels from the picture's centre, z away from
the eye in pixels from the plane through that centre, and the value in the bins of `Optics`.
"""

import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from raycast.mesh.cells import face_vertices
from raycast.mesh.optics import Light, integrate

# Stands in for a zero whose sign the tie-break has chosen.
TINY = 1e-150


class Frame(NamedTuple):
    """What every ray of one picture needs."""

    cells: NDArray[np.int32]
    vertices: NDArray[np.float32]
    cell_values: NDArray[np.float32]  # empty unless the field is per cell
    external: NDArray[np.int32]
    table: NDArray[np.float64]
    size: int
    spread: float  # 1 / the eye's distance, or 0 in parallel projection
    near: float  # the eye's z
    units_per_pixel: float  # opacity units
    cutoff: float  # a ray stops when less light than this gets through


kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
inlined = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)
Ray = tuple[np.float32, np.float32, np.float32, np.float32]


@inlined
def _ray(size: int, spread: float, row: int, column: int) -> Ray:
    u, v = column - (size - 1) / 2, row - (size - 1) / 2
    return np.float32(u), np.float32(v), np.float32(u * spread), np.float32(v * spread)


@inlined
def _shear(vertices: NDArray[np.float32], vertex: int, ray: Ray) -> tuple[float, float]:
    at = np.uint32(vertex)
    z = vertices[at, 2]
    return np.float64(vertices[at, 0] - ray[0] - ray[2] * z), np.float64(
        vertices[at, 1] - ray[1] - ray[3] * z
    )


@inlined
def _side(px: float, py: float, qx: float, qy: float) -> float:
    """Twice the area of the triangle (ray, p, q), which is never zero unless p is q."""
    area = px * qy - py * qx
    if area == 0:
        area = (py - qy if py != qy else qx - px) * TINY
    return area


@inlined
def _mix(vertices: NDArray[np.float32], column: int, at: tuple[int, int, int], weights: Light) -> float:
    """Interpolate on a face; weights[3] is the inverse of the others' sum."""
    a, b, c = vertices[np.uint32(at[0])], vertices[np.uint32(at[1])], vertices[np.uint32(at[2])]
    return (a[column] * weights[0] + b[column] * weights[1] + c[column] * weights[2]) * weights[3]


@kernel
def march(
    frame: Frame, entry: int, row: int, column: int, light: Light, reached: float, path: NDArray[np.int64]
) -> tuple[Light, float, int, int]:
    """Follow one ray from external face `entry`, adding what lies beyond z = `reached` to `light`.

    Returns the light, the z reached, the external face of the exit (negative if the ray stopped) and the
    number of cells. As many of those as fit are written to `path`.
    """
    cells, vertices, table, cell_values = frame.cells, frame.vertices, frame.table, frame.cell_values
    ray = _ray(frame.size, frame.spread, row, column)
    units = frame.units_per_pixel * math.sqrt(1.0 + ray[2] * ray[2] + ray[3] * ray[3])
    face = np.int64(frame.external[entry])
    a, b, c = face_vertices(cells, face)
    (ax, ay), (bx, by), (cx, cy) = (
        _shear(vertices, a, ray),
        _shear(vertices, b, ray),
        _shear(vertices, c, ray),
    )
    if _side(ax, ay, bx, by) < 0:
        a, ax, ay, b, bx, by = b, bx, by, a, ax, ay
    wa, wb, wc = _side(bx, by, cx, cy), _side(cx, cy, ax, ay), _side(ax, ay, bx, by)
    weights = wa, wb, wc, 1 / (wa + wb + wc)
    z, value = _mix(vertices, 2, (a, b, c), weights), _mix(vertices, 3, (a, b, c), weights)

    count = 0
    while face >= 0 and light[3] >= frame.cutoff:
        cell = np.uint32(face >> 2)
        if count < len(path):
            path[count] = cell
        count += 1
        # The cell's fourth vertex d replaces one of a, b and c, which stay anticlockwise around the ray.
        d = cells[cell, np.uint32(face & 3)]
        dx, dy = _shear(vertices, d, ray)
        da, db, dc = _side(dx, dy, ax, ay), _side(dx, dy, bx, by), _side(dx, dy, cx, cy)
        if (da > 0) & (db < 0):
            dropped, c, cx, cy, wa, wb = c, d, dx, dy, -db, da
        elif (db > 0) & (dc < 0):
            dropped, a, ax, ay, wb, wc = a, d, dx, dy, -dc, db
        else:
            dropped, b, bx, by, wc, wa = b, d, dx, dy, -da, dc
        corner = (
            (cells[cell, 1] == dropped) + 2 * (cells[cell, 2] == dropped) + 3 * (cells[cell, 3] == dropped)
        )
        face = cells[cell, np.uint32(4 + corner)]

        weights = wa, wb, wc, 1 / (wa + wb + wc)
        front_z, front = z, value
        z, value = _mix(vertices, 2, (a, b, c), weights), _mix(vertices, 3, (a, b, c), weights)
        if len(cell_values):
            front = value = cell_values[cell]
        # Where cells are folded over or pieces overlap, each stretch of the ray counts once.
        if z > reached:
            if front_z < reached:
                front += (value - front) * (reached - front_z) / (z - front_z)
                front_z = reached
            light = integrate(light, table, front, value, (z - front_z) * units)
            reached = z
    return light, reached, -1 - face, count


@kernel
def _row_span(corners: NDArray[np.float64], y: float, margin: float) -> tuple[float, float]:
    """The x range of a projected triangle within `margin` of row y."""
    left, right = np.inf, -np.inf
    for edge in range(3):
        other = (edge + 1) % 3
        x0, y0, x1, y1 = corners[edge, 0], corners[edge, 1], corners[other, 0], corners[other, 1]
        if min(y0, y1) <= y + margin and max(y0, y1) >= y - margin:
            if y0 != y1:
                slope = (x1 - x0) / (y1 - y0)
                top, bottom = max(y - margin, min(y0, y1)), min(y + margin, max(y0, y1))
                x0, x1 = x0 + (top - y0) * slope, x0 + (bottom - y0) * slope
            left, right = min(left, min(x0, x1)), max(right, max(x0, x1))
    return left - margin, right + margin


@kernel
def find_hits(
    frame: Frame,
    faces: NDArray[np.intp],
    outlines: NDArray[np.float64],
    margins: NDArray[np.float64],
    first_row: int,
    heads: NDArray[np.int32],
    hits: NDArray[np.int32],
    depths: NDArray[np.float32],
) -> int:
    """List, nearest first, those of these external faces that each ray of a band of rows passes through.

    `outlines` are the faces' corners in pixels, right to within `margins`. A pixel's list starts at `heads`, and
    a row of `hits` is (external face, next hit). Returns the number of hits, which may be more than fit.
    """
    rows, size = heads.shape
    vertices = frame.vertices
    count = 0
    for entry in faces:
        corners, margin = outlines[entry], margins[entry]
        at = face_vertices(frame.cells, np.int64(frame.external[entry]))
        top = min(corners[0, 1], min(corners[1, 1], corners[2, 1])) - margin
        bottom = max(corners[0, 1], max(corners[1, 1], corners[2, 1])) + margin
        for row in range(math.ceil(max(top, first_row)), math.floor(min(bottom, first_row + rows - 1)) + 1):
            left, right = _row_span(corners, row, margin)
            if left > size or right < 0:
                continue
            for column in range(math.ceil(max(left, 0)), math.floor(min(right, size - 1)) + 1):
                ray = _ray(size, frame.spread, row, column)
                (ax, ay), (bx, by) = _shear(vertices, at[0], ray), _shear(vertices, at[1], ray)
                cx, cy = _shear(vertices, at[2], ray)
                wa, wb, wc = _side(bx, by, cx, cy), _side(cx, cy, ax, ay), _side(ax, ay, bx, by)
                if not (min(wa, min(wb, wc)) > 0 or max(wa, max(wb, wc)) < 0):
                    continue
                if count < len(hits):
                    depths[count] = _mix(vertices, 2, at, (wa, wb, wc, 1 / (wa + wb + wc)))
                    before, after = -1, heads[row - first_row, column]
                    while after >= 0 and depths[after] < depths[count]:
                        before, after = after, hits[after, 1]
                    hits[count, 0], hits[count, 1] = entry, after
                    if before < 0:
                        heads[row - first_row, column] = count
                    else:
                        hits[before, 1] = count
                count += 1
    return count


@kernel
def cast_band(
    frame: Frame,
    first_row: int,
    heads: NDArray[np.int32],
    hits: NDArray[np.int32],
    image: NDArray[np.float32],
    segments: NDArray[np.int32],
    no_path: NDArray[np.int64],
) -> int:
    """Composite a band's rays. Each walk becomes a row (entry face, pixel, cells) of `segments`; returns how many."""
    count = 0
    for band_row in range(heads.shape[0]):
        row = first_row + band_row
        for column in range(frame.size):
            hit = heads[band_row, column]
            if hit < 0:
                continue
            light, reached = (0.0, 0.0, 0.0, 1.0), frame.near
            while hit >= 0 and light[3] >= frame.cutoff:
                entry, hit = np.int64(hits[hit, 0]), hits[hit, 1]
                if entry < 0:
                    continue
                light, reached, way_out, cells = march(frame, entry, row, column, light, reached, no_path)
                segments[count, 0], segments[count, 1] = entry, row * frame.size + column
                segments[count, 2] = cells
                count += 1
                later = hit
                while later >= 0 and hits[later, 0] != way_out:
                    later = hits[later, 1]
                if later >= 0:
                    hits[later, 0] = -1
            image[row, column, 0], image[row, column, 1], image[row, column, 2] = light[:3]
            image[row, column, 3] = 1 - light[3]
    return count
