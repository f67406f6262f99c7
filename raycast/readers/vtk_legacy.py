"""Legacy VTK structured points, as a text header in front of arrays that NumPy reads.

ITK's reader takes neither FIELD arrays, CELL_DATA nor DIRECTION, and fills in a cut-off ASCII file.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.readers.scan import Scan, Selection, check_grid, check_length, not_scalar, pick_array, pick_time

TYPES = {
    "char": "i1", "signed_char": "i1", "unsigned_char": "u1", "short": "i2", "unsigned_short": "u2",
    "int": "i4", "unsigned_int": "u4", "vtkidtype": "i4", "long": "i8", "unsigned_long": "u8",
    "vtktypeint64": "i8", "vtktypeuint64": "u8", "float": "f4", "double": "f8",
}  # fmt: skip
COMPONENTS = {"VECTORS": 3, "NORMALS": 3, "TENSORS": 9, "TENSORS6": 6}


def read(path: Path, selection: Selection) -> Scan:
    with path.open("rb") as stream:
        if not stream.readline(200).lower().startswith(b"# vtk"):
            raise InputError("it does not start with '# vtk DataFile', as a legacy VTK file does")
        stream.readline()
        source = _Source(path, stream)
        arrays = dict(source.arrays())
    values = arrays[pick_array(list(arrays), selection.array, source.active)]
    if values.shape[-1] > 1:
        raise not_scalar(values.shape[-1])
    pick_time(values.shape[2::-1], 1, selection.time)
    return Scan("legacy VTK", values[..., 0], source.direction * source.spacing)


class _Source:
    """Walks the file's keywords, and keeps the geometry that it meets on the way."""

    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path, self.stream = path, stream
        self.binary = self.words()[0].upper() == "BINARY"
        self.spacing, self.direction = np.ones(3), np.eye(3)
        self.points: list[int] = []
        self.shape: list[int] = []
        self.active: str | None = None

    def words(self) -> list[str]:
        """The next line that is not blank, past any METADATA block; nothing at the end of the file."""
        for line in self.stream:
            if line.strip() == b"METADATA":
                while self.stream.readline().strip():
                    pass
            elif line.strip():
                return line.decode(errors="replace").split()
        return []

    def arrays(self) -> Iterator[tuple[str, NDArray[Any]]]:
        while words := self.words():
            match words[0].upper(), words[1:]:
                case "DATASET", [kind] if kind.upper() != "STRUCTURED_POINTS":
                    raise InputError(f"it holds {kind}, but a volume is STRUCTURED_POINTS")
                case "DIMENSIONS", sides:
                    self.points = [int(side) for side in sides]
                case "EXTENT", ends:
                    self.points = [int(ends[low + 1]) - int(ends[low]) + 1 for low in (0, 2, 4)]
                case "SPACING" | "ASPECT_RATIO", steps:
                    self.spacing = np.array(steps, float)
                case "DIRECTION", matrix:
                    self.direction = np.array(matrix, float).reshape(3, 3)
                case ("POINT_DATA" | "CELL_DATA") as place, _:
                    self.shape = [side - (place == "CELL_DATA") for side in self.points]
                    check_grid(self.shape, np.uint8)
                case "SCALARS", [name, kind, *components]:
                    self.active = self.active or unquote(name)
                    self.skip_table_name()
                    yield unquote(name), self.grid(kind, int(components[0]) if components else 1)
                case "COLOR_SCALARS", [name, components]:
                    self.active = self.active or unquote(name)
                    yield unquote(name), self.colours(int(components))
                case "LOOKUP_TABLE", [_, entries]:
                    self.values("unsigned_char" if self.binary else "float", 4 * int(entries))
                case "FIELD", [_, count]:
                    for name, components, tuples, kind in (self.words() for _ in range(int(count))):
                        if self.shape:
                            yield unquote(name), self.grid(kind, int(components))
                        else:
                            self.values(kind, int(components) * int(tuples))
                case key, [name, kind] if key in COMPONENTS:
                    yield unquote(name), self.grid(kind, COMPONENTS[key])
                case key, _ if key not in ("DATASET", "ORIGIN"):
                    raise ValueError(f"unexpected line {' '.join(words)[:40]!r}")

    def skip_table_name(self) -> None:
        start = self.stream.tell()
        if not self.stream.readline(300).lstrip().upper().startswith(b"LOOKUP_TABLE"):
            self.stream.seek(start)

    def colours(self, components: int) -> NDArray[np.uint8]:
        """VTK writes bytes this way, and in ASCII as fractions of 255."""
        if self.binary:
            return self.grid("unsigned_char", components)
        return np.rint(self.grid("float", components) * 255).astype(np.uint8)

    def grid(self, kind: str, components: int) -> NDArray[Any]:
        check_grid(self.shape, np.uint8)
        return self.values(kind, math.prod(self.shape) * components).reshape(*self.shape[::-1], components)

    def values(self, kind: str, count: int) -> NDArray[Any]:
        if kind.lower() not in TYPES:
            raise InputError(f"it holds an array of {kind}, which is none of {', '.join(TYPES)}")
        dtype = np.dtype(TYPES[kind.lower()])
        check_length(self.path, count * (dtype.itemsize if self.binary else 1), self.stream.tell())
        if self.binary:
            return np.fromfile(self.stream, dtype.newbyteorder(">"), count)
        # Read straight into a narrow type, a number that is too large would wrap.
        narrow = dtype.kind != "f" and dtype.itemsize < 8
        values = np.fromfile(self.stream, np.int64 if narrow else dtype, count, sep=" ")
        if len(values) < count:
            raise EOFError(f"the header promises {count:,} values, but there are {len(values):,}")
        if narrow and (wrong := values[values != values.astype(dtype)]).size:
            raise InputError(f"the value {wrong[0]} does not fit its array's type, {kind}")
        return values.astype(dtype, copy=False)
