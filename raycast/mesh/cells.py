"""What is built once per mesh: cells that know their neighbours, and the external faces."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raycast.jit import compiled
from raycast.mesh.mesh import Field, Mesh


@dataclass(frozen=True, eq=False)
class CellMesh:
    """A mesh with one field, ready for rays.

    Face `4 * cell + corner` is the one opposite that corner.
    cells: 32 bytes each: four vertices, then for each face the same face as the neighbour numbers it, or
        `-1 - e` for external face e.
    external: the number of each external face.
    scalar: has a value for each of `points` or of `cells`.
    low, high: the bounding box of the cells.
    """

    points: NDArray[np.floating]
    cells: NDArray[np.int32]
    external: NDArray[np.int32]
    scalar: Field
    low: NDArray[np.float64]
    high: NDArray[np.float64]


def prepare(mesh: Mesh, field: str | None = None) -> CellMesh:
    points, tetrahedra, scalar = shown_part(mesh, field)
    cells = np.empty((len(tetrahedra), 8), np.int32)
    cells[:, :4], cells[:, 4:] = tetrahedra, -1
    starts = np.zeros(len(points) + 2, np.int64)
    faces = np.empty(4 * len(cells), np.int32)
    _group_faces(cells, starts, faces)
    _link_faces(cells, starts, faces, np.empty(4 * int(np.diff(starts).max()), np.int32))
    external = np.flatnonzero(cells[:, 4:] < 0).astype(np.int32)
    cells[external >> 2, 4 + (external & 3)] = -1 - np.arange(len(external))
    return CellMesh(points, cells, external, scalar, *bounds(points))


def shown_part(mesh: Mesh, field: str | None) -> tuple[np.ndarray, np.ndarray, Field]:
    """Points, tetrahedra and field, without the cells that are not shown and the points that no cell uses."""
    scalar = mesh.scalar(field)
    shown = mesh.shown_cells(scalar)
    points, tetrahedra = mesh.points, mesh.tetrahedra if shown.all() else mesh.tetrahedra[shown]
    used = np.zeros(len(points), np.bool_)
    used[tetrahedra] = True
    if not used.all():
        points, tetrahedra = points[used], (np.cumsum(used, dtype=np.int32) - 1)[tetrahedra]
    values = scalar.values[shown if scalar.per_cell else used]
    return points, tetrahedra, Field(scalar.name, values, scalar.per_cell)


def bounds(points: np.ndarray) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return points.min(axis=0).astype(np.float64), points.max(axis=0).astype(np.float64)


@compiled()
def face_vertices(cells: NDArray[np.int32], face: int) -> tuple[int, int, int]:
    """In rising order."""
    cell = face >> 2
    a, b, c = cells[cell, (face + 1) & 3], cells[cell, (face + 2) & 3], cells[cell, (face + 3) & 3]
    first, last = min(a, min(b, c)), max(a, max(b, c))
    return first, a + b + c - first - last, last


@compiled()
def _group_faces(cells: NDArray[np.int32], starts: NDArray[np.int64], faces: NDArray[np.int32]) -> None:
    """A counting sort: faces[starts[v]:starts[v + 1]] become those whose lowest vertex is v."""
    for face in range(len(faces)):
        starts[face_vertices(cells, face)[0] + 2] += 1
    for vertex in range(1, len(starts)):
        starts[vertex] += starts[vertex - 1]
    for face in range(len(faces)):
        group = face_vertices(cells, face)[0] + 1
        faces[starts[group]] = face
        starts[group] += 1


@compiled()
def _link_faces(
    cells: NDArray[np.int32], starts: NDArray[np.int64], faces: NDArray[np.int32], table: NDArray[np.int32]
) -> None:
    """Pair the equal faces of each group through a small hash table. A face has at most one partner."""
    for vertex in range(len(starts) - 2):
        size = 1
        while size <= 2 * (starts[vertex + 1] - starts[vertex]):
            size *= 2
        for slot in range(size):
            table[slot] = -1
        for position in range(starts[vertex], starts[vertex + 1]):
            face = faces[position]
            vertices = face_vertices(cells, face)
            slot = (vertices[1] * 2654435761 + vertices[2] * 1013904223) >> 12 & (size - 1)
            while table[slot] >= 0:
                other = table[slot]
                # A cell that is listed twice must not close up on its twin, where no ray could enter.
                is_twin = cells[other >> 2, other & 3] == cells[face >> 2, face & 3]
                is_free = cells[other >> 2, 4 + (other & 3)] < 0
                if is_free and not is_twin and face_vertices(cells, other) == vertices:
                    cells[other >> 2, 4 + (other & 3)], cells[face >> 2, 4 + (face & 3)] = face, other
                    break
                slot = (slot + 1) & (size - 1)
            else:
                table[slot] = face
