"""Cutting other cells into tetrahedra, so that neighbours cut a shared face along the same diagonal."""

import numpy as np
from numpy.typing import NDArray

from raycast.mesh.mesh import check_size

# Corners are numbered as in VTK. A quadratic cell lists its corners first.
FACES: dict[str, list[tuple[int, ...]]] = {
    "tetra": [(0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3)],
    "pyramid": [(0, 1, 2, 3), (0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)],
    "wedge": [(0, 1, 2), (3, 4, 5), (0, 1, 4, 3), (1, 2, 5, 4), (2, 0, 3, 5)],
    "hexahedron": [(0, 1, 2, 3), (4, 5, 6, 7), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7)],
    "voxel": [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (1, 3, 7, 5), (3, 2, 6, 7), (2, 0, 4, 6)],
}
# A cube's five tetrahedra. Bits 0, 1 and 2 of a corner are its offsets along i, j and k.
FIVE = np.array([(0, 3, 5, 6), (1, 0, 3, 5), (2, 0, 3, 6), (4, 0, 5, 6), (7, 3, 5, 6)])


def split_cells(shape: str, cells: np.ndarray) -> tuple[np.ndarray, NDArray[np.intp]]:
    """Tetrahedra, and for each the row of `cells` that it came from.

    Every quadrilateral is cut through its lowest-numbered vertex, which both neighbours agree on, and a
    cell's own lowest vertex is joined to the faces that do not touch it.
    """
    faces = FACES[shape]
    corners = cells[:, : max(map(max, faces)) + 1]
    if shape == "tetra":
        return corners, np.arange(len(cells))
    lowest = corners.argmin(axis=1)
    pieces, owners = [], []
    for face in faces:
        rows = np.flatnonzero(~np.isin(lowest, face))
        ring = corners[np.ix_(rows, face)]
        if len(face) == 4:
            ring = np.where(ring.argmin(axis=1, keepdims=True) % 2, np.roll(ring, 1, axis=1), ring)
        for second in range(1, len(face) - 1):
            pieces.append(np.column_stack([corners[rows, lowest[rows]], ring[:, [0, second, second + 1]]]))
            owners.append(rows)
    owner = np.concatenate(owners)
    together = np.argsort(owner, kind="stable")  # neighbours in space stay neighbours in memory
    return np.concatenate(pieces)[together], owner[together]


def split_grid(ni: int, nj: int, nk: int) -> NDArray[np.int32]:
    """Five tetrahedra for each hexahedron of a grid whose i runs fastest, mirrored like a chessboard."""
    check_size(5 * (ni - 1) * (nj - 1) * (nk - 1))
    k, j, i = np.ogrid[: nk - 1, : nj - 1, : ni - 1]
    corners = np.stack([FIVE, FIVE ^ 1])
    offsets = (corners & 1) + (corners >> 1 & 1) * ni + (corners >> 2) * ni * nj
    cells = offsets.astype(np.int32)[(i + j + k) % 2]
    cells += (i + ni * (j + nj * k)).astype(np.int32)[..., None, None]
    return cells.reshape(-1, 4)
