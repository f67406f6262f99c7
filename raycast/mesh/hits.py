"""Exact tests of a ray against faces, and the external faces on each ray.

Each ray shears space so that it runs along z through the origin, and rounds x and y to single precision. A
product of two such numbers is exact in double precision, so "on which side of this edge?" has an exact
answer, and a tie is broken as if the ray had moved aside a little. Every cell is then crossed through exactly
two faces or none, whatever its volume or orientation, and a walk from one external face ends at another.

A vertex is (x, y, z, value): x along columns and y along rows in pixels from the picture's centre, z away
from the eye in pixels from the plane through that centre, and the value in the bins of `Optics`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raycast.jit import compiled
from raycast.mesh.cells import face_vertices

# Stands in for a zero whose sign the tie-break has chosen.
TINY = 1e-150
# A hit: an external face, its pixel, the cells that the ray crosses from there, and the ray's next hit.
FACE, PIXEL, CELLS, NEXT = range(4)


class MeshFrame(NamedTuple):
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


kernel = compiled(error_model="numpy")
inlined = compiled(error_model="numpy", forceinline=True)
Ray = tuple[np.float32, np.float32, np.float32, np.float32]


@inlined
def pixel_ray(size: int, spread: float, row: int, column: int) -> Ray:
    u, v = column - (size - 1) / 2, row - (size - 1) / 2
    return np.float32(u), np.float32(v), np.float32(u * spread), np.float32(v * spread)


@inlined
def shear(x: np.float32, y: np.float32, z: np.float32, ray: Ray) -> tuple[float, float]:
    return np.float64(x - ray[0] - ray[2] * z), np.float64(y - ray[1] - ray[3] * z)


@inlined
def sheared_vertex(vertices: NDArray[np.float32], vertex: int, ray: Ray) -> tuple[float, float]:
    return shear(vertices[vertex, 0], vertices[vertex, 1], vertices[vertex, 2], ray)


@inlined
def side(px: float, py: float, qx: float, qy: float) -> float:
    """Twice the area of the triangle (ray, p, q), which is never zero unless p is q."""
    area = px * qy - py * qx
    tie_break = (py - qy if py != qy else qx - px) * TINY
    return area if area != 0 else tie_break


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
    frame: MeshFrame,
    faces: NDArray[np.intp],
    outlines: NDArray[np.float64],
    margins: NDArray[np.float64],
    first_row: int,
    heads: NDArray[np.int32],
    hits: NDArray[np.int32],
    depths: NDArray[np.float32],
) -> int:
    """List, nearest first, those of these external faces that each ray of a band of rows passes through.

    `outlines` are the faces' corners in pixels, right to within `margins`. A pixel's list starts at `heads`.
    Returns the number of hits, which may be more than fit.
    """
    rows, size = heads.shape
    vertices = frame.vertices
    count = 0
    for entry in faces:
        corners, margin = outlines[entry], margins[entry]
        at = face_vertices(frame.cells, frame.external[entry])
        top = min(corners[0, 1], min(corners[1, 1], corners[2, 1])) - margin
        bottom = max(corners[0, 1], max(corners[1, 1], corners[2, 1])) + margin
        for row in range(math.ceil(max(top, first_row)), math.floor(min(bottom, first_row + rows - 1)) + 1):
            left, right = _row_span(corners, row, margin)
            if left > size or right < 0:
                continue
            for column in range(math.ceil(max(left, 0)), math.floor(min(right, size - 1)) + 1):
                ray = pixel_ray(size, frame.spread, row, column)
                (ax, ay), (bx, by) = (
                    sheared_vertex(vertices, at[0], ray),
                    sheared_vertex(vertices, at[1], ray),
                )
                cx, cy = sheared_vertex(vertices, at[2], ray)
                wa, wb, wc = side(bx, by, cx, cy), side(cx, cy, ax, ay), side(ax, ay, bx, by)
                if not (min(wa, min(wb, wc)) > 0 or max(wa, max(wb, wc)) < 0):
                    continue
                if count < len(hits):
                    z = wa * vertices[at[0], 2] + wb * vertices[at[1], 2] + wc * vertices[at[2], 2]
                    depths[count] = z / (wa + wb + wc)
                    before, after = -1, heads[row - first_row, column]
                    while after >= 0 and depths[after] < depths[count]:
                        before, after = after, hits[after, NEXT]
                    hits[count, FACE], hits[count, NEXT] = entry, after
                    hits[count, PIXEL], hits[count, CELLS] = row * size + column, 0
                    if before < 0:
                        heads[row - first_row, column] = count
                    else:
                        hits[before, NEXT] = count
                count += 1
    return count
