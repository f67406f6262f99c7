"""VF-Ray's walk from cell to cell.

One ray's walk is a chain of dependent loads and unpredictable branches. So many rays take each step together:
the arithmetic is in loops that the compiler vectorises, and memory is read in loops of their own.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raycast.mesh.cells import face_vertices
from raycast.mesh.hits import (
    CELLS,
    FACE,
    NEXT,
    PIXEL,
    MeshFrame,
    inlined,
    kernel,
    pixel_ray,
    shear,
    sheared_vertex,
    side,
)
from raycast.mesh.optics import THIN, Light, absorb, absorb_thick, optical_depth, span_of, thin_share

LANES = 64
# A ray came in through face (a, b, c), anticlockwise around it, and d is the cell's fourth vertex. Each has a
# number, x, y, z and a value. wa, wb and wc weigh the face's corners where the ray is, at `z` and `value`.
_GEOMETRY = [f"{corner}{part}" for corner in "abcd" for part in ("", "x", "y", "z", "v")]
_CROSSING = ["wa", "wb", "wc", "z", "value", "entry_z", "entry_value", "dropped"]
# The cell's stretch of the ray, its span and its optical depth. Light is gathered up to z = `reached`.
_STRETCH = ["own_value", "front", "back", "length", "low", "high", "share", "tau_r", "tau_g", "tau_b", "tau"]
_LIGHT = ["units", "reached", "red", "green", "blue", "through"]
RAYS = np.dtype(
    [(name, np.float64, LANES) for name in (*_GEOMETRY, *_CROSSING, *_STRETCH, *_LIGHT)]
    + [(name, np.float32, LANES) for name in ("u", "v", "u_slope", "v_slope")]
    + [(name, np.uint64, LANES) for name in ("cell", "low_bin", "high_bin")]
    + [(name, np.int64, LANES) for name in ("hit", "count")],
    align=True,
)


@inlined
def _load_cell(frame: MeshFrame, rays: Any, lane: int, face: int) -> None:
    cell = rays.cell[lane] = np.uint32(face >> 2)
    d = np.uint32(frame.cells[cell, np.uint32(face & 3)])
    rays.d[lane], rays.dx[lane], rays.dy[lane] = d, frame.vertices[d, 0], frame.vertices[d, 1]
    rays.dz[lane], rays.dv[lane] = frame.vertices[d, 2], frame.vertices[d, 3]


@kernel
def _enter(frame: MeshFrame, rays: Any, lane: int, hit: int, entry: int, pixel: int) -> None:
    """Put a lane's ray on an external face."""
    vertices, face = frame.vertices, frame.external[entry]
    ray = pixel_ray(frame.size, frame.spread, pixel // frame.size, pixel % frame.size)
    rays.u[lane], rays.v[lane], rays.u_slope[lane], rays.v_slope[lane] = ray
    rays.units[lane] = frame.units_per_pixel * math.sqrt(1.0 + ray[2] * ray[2] + ray[3] * ray[3])
    a, b, c = face_vertices(frame.cells, face)
    (ax, ay), (bx, by) = sheared_vertex(vertices, a, ray), sheared_vertex(vertices, b, ray)
    cx, cy = sheared_vertex(vertices, c, ray)
    if side(ax, ay, bx, by) < 0:
        a, ax, ay, b, bx, by = b, bx, by, a, ax, ay
    rays.a[lane], rays.ax[lane], rays.ay[lane] = a, ax, ay
    rays.b[lane], rays.bx[lane], rays.by[lane] = b, bx, by
    rays.c[lane], rays.cx[lane], rays.cy[lane] = c, cx, cy
    rays.az[lane], rays.bz[lane], rays.cz[lane] = vertices[a, 2], vertices[b, 2], vertices[c, 2]
    rays.av[lane], rays.bv[lane], rays.cv[lane] = vertices[a, 3], vertices[b, 3], vertices[c, 3]
    _cross_face(rays, lane, side(bx, by, cx, cy), side(cx, cy, ax, ay), side(ax, ay, bx, by))
    rays.hit[lane], rays.count[lane] = hit, 0
    _load_cell(frame, rays, lane, face)


@inlined
def _cross_face(rays: Any, lane: int, wa: float, wb: float, wc: float) -> None:
    rays.wa[lane], rays.wb[lane], rays.wc[lane] = wa, wb, wc
    share = 1 / (wa + wb + wc)
    rays.z[lane] = (wa * rays.az[lane] + wb * rays.bz[lane] + wc * rays.cz[lane]) * share
    rays.value[lane] = (wa * rays.av[lane] + wb * rays.bv[lane] + wc * rays.cv[lane]) * share


@kernel
def _find_exits(rays: Any) -> None:
    """In every lane d replaces one of a, b and c. Idle lanes compute too, so that there is no branch."""
    for lane in range(LANES):
        ray = rays.u[lane], rays.v[lane], rays.u_slope[lane], rays.v_slope[lane]
        d, dz, dv = rays.d[lane], rays.dz[lane], rays.dv[lane]
        dx, dy = shear(np.float32(rays.dx[lane]), np.float32(rays.dy[lane]), np.float32(dz), ray)
        a = rays.a[lane], rays.ax[lane], rays.ay[lane], rays.az[lane], rays.av[lane]
        b = rays.b[lane], rays.bx[lane], rays.by[lane], rays.bz[lane], rays.bv[lane]
        c = rays.c[lane], rays.cx[lane], rays.cy[lane], rays.cz[lane], rays.cv[lane]
        wa, wb, wc = rays.wa[lane], rays.wb[lane], rays.wc[lane]
        da, db, dc = side(dx, dy, a[1], a[2]), side(dx, dy, b[1], b[2]), side(dx, dy, c[1], c[2])
        # Turned so that the two corners that stay become a and b.
        if (db > 0) & (dc < 0):
            a, b, c, wc, da, db = b, c, a, wa, db, dc
        elif (da <= 0) | (db >= 0):
            a, b, c, wc, da, db = c, a, b, wb, dc, da
        rays.dropped[lane] = c[0]
        rays.a[lane], rays.ax[lane], rays.ay[lane], rays.az[lane], rays.av[lane] = a
        rays.b[lane], rays.bx[lane], rays.by[lane], rays.bz[lane], rays.bv[lane] = b
        rays.c[lane], rays.cx[lane], rays.cy[lane], rays.cz[lane], rays.cv[lane] = d, dx, dy, dz, dv
        rays.entry_z[lane], rays.entry_value[lane] = rays.z[lane], rays.value[lane]
        _cross_face(rays, lane, -db, da, wc)


@kernel
def _measure_stretches(rays: Any, cell_values: NDArray[np.float32], bins: int) -> None:
    """Where cells are folded over or pieces overlap, each stretch of a ray counts once."""
    per_cell = len(cell_values) > 0
    for lane in range(LANES if per_cell else 0):
        rays.own_value[lane] = cell_values[rays.cell[lane]]
    for lane in range(LANES):
        entry_z, entry_value = rays.entry_z[lane], rays.entry_value[lane]
        z, reached = rays.z[lane], rays.reached[lane]
        length = max(z - max(entry_z, reached), 0.0)
        hidden = 1 - length / (z - entry_z) if length > 0 else 0.0
        own, back = rays.own_value[lane], rays.value[lane]
        front, back = (own, own) if per_cell else (entry_value + (back - entry_value) * hidden, back)
        length *= rays.units[lane]
        rays.front[lane], rays.back[lane], rays.length[lane] = front, back, length
        span = span_of(front, back, length, bins)
        rays.low[lane], rays.high[lane], rays.share[lane], rays.low_bin[lane], rays.high_bin[lane] = span
        rays.reached[lane] = max(z, reached)


@inlined
def _light(rays: Any, lane: int) -> Light:
    return rays.red[lane], rays.green[lane], rays.blue[lane], rays.through[lane]


@inlined
def _keep_light(rays: Any, lane: int, light: Light) -> None:
    rays.red[lane], rays.green[lane], rays.blue[lane], rays.through[lane] = light


@kernel
def _gather_light(rays: Any, table: NDArray[np.float64]) -> None:
    """Add every lane's stretch to its light."""
    for lane in range(LANES):
        span = rays.low[lane], rays.high[lane], rays.share[lane], rays.low_bin[lane], rays.high_bin[lane]
        rays.tau_r[lane], rays.tau_g[lane], rays.tau_b[lane], rays.tau[lane] = optical_depth(table, span)
    thick = 0
    for lane in range(LANES):
        tau = rays.tau[lane]
        thick += tau > THIN
        depth = rays.tau_r[lane], rays.tau_g[lane], rays.tau_b[lane], tau
        _keep_light(rays, lane, absorb(_light(rays, lane), depth, 0.0 if tau > THIN else thin_share(tau)))
    for lane in range(LANES if thick else 0):
        if rays.tau[lane] > THIN and rays.hit[lane] >= 0:
            front, back, length = rays.front[lane], rays.back[lane], rays.length[lane]
            _keep_light(
                rays, lane, absorb_thick(_light(rays, lane), table, front, back, length, rays.tau[lane])
            )


@inlined
def _next_entry(hits: NDArray[np.int32], hit: int, way_out: int) -> int:
    """Strike the exit off the ray's list of hits, and return the first that is left."""
    before, after = hit, hits[hit, NEXT]
    while after >= 0 and hits[after, FACE] != way_out:
        before, after = after, hits[after, NEXT]
    if after >= 0:
        hits[before, NEXT] = hits[after, NEXT]
    return hits[hit, NEXT]


@kernel
def walk_rays(
    frame: MeshFrame,
    first_hits: NDArray[np.int32],
    hits: NDArray[np.int32],
    pixels: NDArray[np.float32],
    path_starts: NDArray[np.int64],
    paths: NDArray[np.int64],
) -> None:
    """Follow each ray through its list of hits, write its pixel, and count the cells from each entry.

    With `paths`, no light is gathered: the cells from hit h go to paths[path_starts[h]:path_starts[h + 1]].
    """
    cells = frame.cells
    records = np.zeros(1, RAYS)
    rays = records[0]
    for lane in range(LANES):
        rays.hit[lane] = -1
    started = finished = 0
    while finished < len(first_hits):
        _find_exits(rays)
        if not len(paths):
            _measure_stretches(rays, frame.cell_values, len(frame.table))
            _gather_light(rays, frame.table)
        for lane in range(LANES):
            hit = rays.hit[lane]
            if hit >= 0:
                cell, count = rays.cell[lane], rays.count[lane] + 1
                rays.count[lane] = count
                dropped = np.int32(rays.dropped[lane])
                corner = (cells[cell, 1] == dropped) + 2 * (cells[cell, 2] == dropped)
                face = cells[cell, np.uint32(4 + corner + 3 * (cells[cell, 3] == dropped))]
                goes_on = rays.through[lane] >= frame.cutoff
                if len(paths):
                    position = path_starts[hit] + count
                    paths[position - 1] = cell
                    goes_on = position < path_starts[hit + 1]
                if goes_on and face >= 0:
                    _load_cell(frame, rays, lane, face)
                    continue

                hits[hit, CELLS], pixel = count, hits[hit, PIXEL]
                hit = _next_entry(hits, hit, -1 - face) if goes_on else -1
                if hit < 0:
                    rays.hit[lane] = -1
                    finished += 1
                    if not len(paths):
                        light = _light(rays, lane)
                        pixels[pixel, 0], pixels[pixel, 1], pixels[pixel, 2] = light[:3]
                        pixels[pixel, 3] = 1 - light[3]
            if hit < 0 and started < len(first_hits):
                hit = first_hits[started]
                started += 1
                _keep_light(rays, lane, (0.0, 0.0, 0.0, 1.0))
                rays.reached[lane] = frame.near
            if hit >= 0:
                _enter(frame, rays, lane, hit, hits[hit, FACE], hits[hit, PIXEL])
