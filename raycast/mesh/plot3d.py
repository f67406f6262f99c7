"""Three-dimensional PLOT3D grids, and the Q (solution) file beside them.

The format has no signature. A grid's layout is the one whose header accounts for the file's length exactly.
"""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from raycast.errors import InputError
from raycast.mesh.files import beside
from raycast.mesh.mesh import Mesh
from raycast.mesh.split import split_grid

Q_HEADER = 4  # Mach number, angle of attack, Reynolds number, time


@dataclass(frozen=True)
class Layout:
    """The types of a file's numbers, and whether Fortran's record markers and a count of blocks are there."""

    integer: str
    real: str
    markers: bool
    several: bool


class CutOff(Exception):
    """The file ends before the layout does."""


class Records:
    def __init__(self, content: bytes, layout: Layout) -> None:
        self.content, self.layout, self.offset = content, layout, 0

    def read(self, *parts: tuple[str, int]) -> list[np.ndarray]:
        """One record, made of so many numbers of each type."""
        marker = 4 * self.layout.markers
        if self.offset + sum(np.dtype(kind).itemsize * n for kind, n in parts) + 2 * marker > len(
            self.content
        ):
            raise CutOff
        self.offset += marker
        arrays = []
        for kind, count in parts:
            arrays.append(np.frombuffer(self.content, kind, count, self.offset))
            self.offset += arrays[-1].nbytes
        self.offset += marker
        return arrays

    def shapes(self) -> list[list[int]]:
        """(ni, nj, nk) of each block, or none where the header makes no sense."""
        blocks = self.read((self.layout.integer, 1))[0][0] if self.layout.several else 1
        if not 1 <= blocks < 2**20:
            return []
        shapes = self.read((self.layout.integer, 3 * int(blocks)))[0].reshape(-1, 3)
        return shapes.astype(int).tolist() if ((shapes >= 1) & (shapes < 2**20)).all() else []


def read(path: Path) -> Mesh:
    path = _grid_of(path)
    layout, shapes, blocks = _read_grid(path)
    points = np.concatenate([coordinates.reshape(3, -1).T for coordinates, _ in blocks])
    starts = itertools.accumulate(map(math.prod, shapes), initial=0)
    cells = np.concatenate([split_grid(*shape) + start for shape, start in zip(shapes, starts, strict=False)])
    iblank = np.concatenate([flags for _, flags in blocks])
    stem, name = path.stem, path.name.lower()
    solution = beside(path, [f"{stem}.q", *(re.sub(word, "q", name) for word in ("xyz", "grid"))])
    fields = _read_solution(solution, layout, shapes) if solution else {}
    # One blanked corner hides all five tetrahedra of a hexahedron.
    blanked = (iblank == 0)[cells].reshape(-1, 5 * 4).any(axis=1).repeat(5) if iblank.size else None
    return Mesh(points, cells, fields, blanked=blanked)


def _grid_of(path: Path) -> Path:
    """The grid, where the user named its Q file."""
    if path.suffix.lower() == ".q":
        grid = beside(path, [path.stem + suffix for suffix in (".xyz", ".x", ".g", ".grd", ".p3d")])
        if grid is None:
            raise InputError(f"a PLOT3D Q file needs its grid, {path.stem}.xyz, beside it")
        return grid
    return (path.stem.lower().endswith("q") and beside(path, [f"{path.stem[:-1]}xyz{path.suffix}"])) or path


def _content(path: Path) -> tuple[bytes, bool]:
    """The file's bytes; for a text file, its numbers as doubles."""
    content = path.read_bytes()
    if not re.fullmatch(rb"[-+.,\deEdD\s]+", content[:4096]):
        return content, False
    try:
        return np.array(
            content.lower().replace(b"d", b"e").replace(b",", b" ").split(), "<f8"
        ).tobytes(), True
    except ValueError as error:
        raise InputError(f"{path.name} holds something other than numbers ({error})") from error


def _layouts(is_text: bool) -> Iterator[Layout]:
    if is_text:
        yield from (Layout("<f8", "<f8", False, several) for several in (False, True))
        return
    for order, size, markers, several in itertools.product("><", "48", (False, True), (False, True)):
        yield Layout(f"{order}i4", f"{order}f{size}", markers, several)


def _read_grid(path: Path) -> tuple[Layout, list[list[int]], list[list[np.ndarray]]]:
    content, is_text = _content(path)
    for layout, iblank in itertools.product(_layouts(is_text), (False, True)):
        records = Records(content, layout)
        try:
            shapes = records.shapes()
            sizes = map(math.prod, shapes)
            blocks = [records.read((layout.real, 3 * n), (layout.integer, iblank * n)) for n in sizes]
        except CutOff:
            continue
        if blocks and records.offset == len(content):
            return layout, shapes, blocks
    raise InputError("it is cut off or not a 3-D PLOT3D grid: no header accounts for its length")


def _read_solution(path: Path, layout: Layout, shapes: list[list[int]]) -> dict[str, np.ndarray]:
    """The Q file has its grid's layout. Words after the last block are ignored."""
    records = Records(_content(path)[0], layout)
    blocks = []
    try:
        if records.shapes() != shapes:
            raise InputError(f"{path.name} is not the solution on this grid: their sizes differ")
        for shape in shapes:
            records.read((layout.real, Q_HEADER))
            blocks.append(records.read((layout.real, 5 * math.prod(shape)))[0].reshape(5, -1))
    except CutOff:
        raise InputError(f"its Q file, {path.name}, is cut off") from None
    values = np.concatenate(blocks, axis=1)
    return {"Density": values[0], "Momentum": values[1:4].T, "StagnationEnergy": values[4]}
