"""Meshes that are plain tables of numbers: the tetrahedral .off, and TetGen's .node and .ele."""

from itertools import dropwhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.mesh.files import beside
from raycast.mesh.mesh import Mesh, check_size
from raycast.readers.table import open_text


class Rows:
    """A file's rows of numbers, a table at a time. Blank lines, `#` comments and a title are passed over."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        with open_text(path) as stream:
            text = stream.read()
        lines = text.replace(",", " ").replace(";", " ").splitlines()
        if "#" in text:
            lines = [line.partition("#")[0] for line in lines]
        self._lines, self._prefix = lines, prefix
        filled = [number for number, line in enumerate(lines) if line.strip()]
        self._numbers = list(
            dropwhile(lambda number: not lines[number].split()[0].strip('"').isdecimal(), filled)
        )

    def take(self, count: int, widths: tuple[int, ...], what: str) -> NDArray[np.float64]:
        """The next `count` rows, all as wide as the first, which must be one of `widths`."""
        taken, self._numbers = self._numbers[:count], self._numbers[count:]
        if len(taken) < count:
            raise InputError(f"{self._prefix}the file is cut off: it has {len(taken)} of {count} {what}")
        self._taken = taken
        if not taken:
            return np.empty((0, widths[0]))
        lines = [self._lines[number] for number in taken]
        width = len(lines[0].split())
        width = width if width in widths else widths[0]
        table = _parse(lines, width)
        if table is None:
            row = next(row for row, line in enumerate(lines) if _parse([line], width) is None)
            raise self.fault(row, f"{what} need {width} numbers a line (is the file cut off?)")
        return table

    def whole(self, table: NDArray[np.float64], low: int, high: int, what: str) -> NDArray[np.int64]:
        """Columns of the last table as whole numbers from `low` to `high`."""
        wrong = ~((table >= low) & (table <= high) & (table == np.floor(table)))
        if wrong.any():
            row = int(np.argwhere(wrong)[0, 0])
            raise self.fault(row, f"{what} out of range: it must be a whole number from {low} to {high}")
        return table.astype(np.int64)

    def counts(self, widths: tuple[int, ...]) -> list[int]:
        return self.whole(self.take(1, widths, "header lines"), 0, 2**31 - 1, "count")[0].tolist()

    def finish(self) -> None:
        if self._numbers:
            self._taken = self._numbers
            raise self.fault(0, "there are more rows than the header counts")

    def fault(self, row: int, cause: str) -> InputError:
        number = self._taken[row]
        return InputError(f"{self._prefix}line {number + 1}: {cause}: {self._lines[number].strip()[:80]!r}")


def _parse(lines: list[str], width: int) -> NDArray[np.float64] | None:
    try:
        table = np.loadtxt(lines, ndmin=2, quotechar='"')
    except ValueError:
        return None
    return table if table.shape[1] == width else None


def read_off(path: Path) -> Mesh:
    rows = Rows(path)
    vertex_count, cell_count, *edges = rows.counts((2, 3))
    if edges:
        raise InputError("there are no volume cells: three counts in the header make it a surface .off")
    check_size(cell_count)
    vertices = rows.take(vertex_count, (4, 3), "vertices")
    cells = rows.whole(rows.take(cell_count, (4,), "tetrahedra"), 0, vertex_count - 1, "vertex index")
    rows.finish()
    return Mesh(vertices[:, :3], cells, {"scalar": vertices[:, 3]} if vertices.shape[1] == 4 else {})


def read_tetgen(path: Path) -> Mesh:
    is_node = path.suffix.lower() == ".node"
    other_name = path.stem + (".ele" if is_node else ".node")
    other = beside(path, [other_name])
    if other is None:
        raise InputError(f"a TetGen mesh needs {other_name} beside it")
    nodes, elements = Rows(path), Rows(other, f"{other.name}: ")
    if not is_node:
        nodes, elements = elements, nodes

    count, dimensions, attributes, markers = nodes.counts((4,))
    if dimensions != 3 or not count:
        raise InputError(f"there are no volume cells among {count} points of {dimensions} dimensions")
    vertices = nodes.take(count, (4 + attributes + markers,), "vertices")
    base = int(vertices[0, 0] == 1)
    if (misnumbered := np.flatnonzero(vertices[:, 0] != np.arange(count) + base)).size:
        raise nodes.fault(int(misnumbered[0]), "vertices must be numbered in order from 0 or 1")
    nodes.finish()
    names = [f"tetgen:attr{number + 1}" for number in range(attributes)] + ["tetgen:ref"] * markers

    cell_count, corners, regions = elements.counts((3,))
    table = elements.take(cell_count, (1 + corners + regions,), "tetrahedra")
    cells = elements.whole(table[:, 1 : 1 + min(corners, 4)], base, base + count - 1, "vertex index")
    elements.finish()
    cell_data = {"tetgen:region": table[:, -1]} if regions else {}
    return Mesh(vertices[:, 1:4], cells - base, dict(zip(names, vertices.T[4:], strict=True)), cell_data)
