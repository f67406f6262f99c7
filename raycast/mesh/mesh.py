"""A mesh as it was read, and the choice of a scalar field on it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.transfer import MAX_VALUE

# Four links a cell must fit in 31 bits; at the limit a mesh takes about 10 GB while it is prepared.
MAX_TETRAHEDRA = 100_000_000
# The volume of a cell is a product of three coordinates.
MAX_COORDINATE = 1e100
HEIGHT = "height"
# Labels that file formats and tools add, which are never the default field.
BOOKKEEPING = ("gmsh:", "tetgen:ref", "vtk")


@dataclass(frozen=True, eq=False)
class Field:
    """One number for each vertex, linear inside a cell, or one for each tetrahedron."""

    name: str
    values: NDArray[np.float64]
    per_cell: bool = False


@dataclass(frozen=True, eq=False)
class Mesh:
    """Tetrahedra as rows of four indices into `points`, in any orientation.

    point_data, cell_data: arrays with a row for each point or tetrahedron, and a column for each component.
    blanked: tetrahedra that are not part of the data (PLOT3D's IBLANK).
    """

    points: NDArray[np.floating]
    tetrahedra: NDArray[np.integer]
    point_data: dict[str, np.ndarray] = field(default_factory=dict)
    cell_data: dict[str, np.ndarray] = field(default_factory=dict)
    blanked: NDArray[np.bool_] | None = None

    def __post_init__(self) -> None:
        cells, points = self.tetrahedra, self.points
        if not len(cells):
            raise InputError("there are no volume cells (tetrahedra, hexahedra, wedges or pyramids)")
        if points.shape[1:] != (3,) or cells.shape[1:] != (4,):
            raise InputError("a point needs three coordinates, and a tetrahedron four vertices")
        check_size(len(cells))
        check_indices(cells, len(points))
        if not np.isfinite(points).all():
            raise InputError(f"vertex {np.argwhere(~np.isfinite(points))[0, 0]} has no finite position")
        if (farthest := max(-float(points.min()), float(points.max()))) > MAX_COORDINATE:
            raise InputError(f"a coordinate of {farthest:g} is beyond the limit of {MAX_COORDINATE:g}")
        for data, owners in ((self.point_data, points), (self.cell_data, cells)):
            for name, values in data.items():
                if len(values) != len(owners):
                    raise InputError(f"field {name} has {len(values)} values, but needs {len(owners)}")
        object.__setattr__(self, "tetrahedra", np.require(cells, np.int32, ["C", "W"]))

    @property
    def data(self) -> dict[str, np.ndarray]:
        """Every field by name. Where points and cells share a name, it means the points' field."""
        return self.point_data | {k: v for k, v in self.cell_data.items() if k not in self.point_data}

    def summary(self) -> dict[str, object]:
        """What `voxmem info` shows. A field's range is over the finite values of all its components."""
        return {
            "vertices": len(self.points),
            "tetrahedra": len(self.tetrahedra),
            "bounds": [self.points.min(axis=0).tolist(), self.points.max(axis=0).tolist()],
            "fields": {name: finite_range(values) for name, values in self.data.items()},
            "default_field": self._default_field(),
        }

    def scalar(self, name: str | None = None) -> Field:
        """The field to show. A vector gives its magnitude, or with `NAME:0` one component.

        The default is the first scalar that varies, else the first vector that does, else the first constant,
        else `height`, the z coordinate.
        """
        name = self._default_field() if name is None else name
        if found := self._named(name):
            values = self._columns(found).astype(np.float64)
            scalars = values[:, 0] if values.shape[1] == 1 else np.linalg.norm(values, axis=1)
            return Field(found, scalars, found not in self.point_data)
        whole, _, component = name.rpartition(":")
        if (found := self._named(whole)) and component.isdecimal():
            values = self._columns(found)
            if int(component) >= values.shape[1]:
                raise InputError(f"field {found} has components 0 to {values.shape[1] - 1}, not {component}")
            return Field(name, values[:, int(component)].astype(np.float64), found not in self.point_data)
        if name.lower() == HEIGHT:
            return Field(HEIGHT, self.points[:, 2].astype(np.float64))
        raise InputError(f"unknown field {name!r}; this mesh has {', '.join([*self.data, HEIGHT])}")

    def shown_cells(self, scalar: Field) -> NDArray[np.bool_]:
        """The cells that are not blanked, have finite values, and have four different vertices."""
        shown = np.ones(len(self.tetrahedra), np.bool_) if self.blanked is None else ~self.blanked
        finite = np.isfinite(scalar.values)
        for corner, vertices in enumerate(self.tetrahedra.T):
            shown &= finite if scalar.per_cell else finite[vertices]
            for other in self.tetrahedra.T[:corner]:
                shown &= vertices != other
        if not shown.any():
            raise InputError(f"no cell is left: each is blanked, collapsed or has no finite {scalar.name}")
        return shown

    def _columns(self, name: str) -> np.ndarray:
        values = self.data[name]
        if (largest := max(map(abs, finite_range(values) or [0]))) > MAX_VALUE:
            raise InputError(f"field {name} reaches {largest:g}, beyond the limit of {MAX_VALUE:g}")
        return values.reshape(len(values), -1)

    def _named(self, name: str) -> str | None:
        alike = [known for known in self.data if known.lower() == name.lower()]
        return name if name in alike else alike[0] if len(alike) == 1 else None

    def _default_field(self) -> str:
        ranked = [
            (span[0] == span[1], values.size > len(values), position, name)
            for position, (name, values) in enumerate(self.data.items())
            if not name.startswith(BOOKKEEPING) and (span := finite_range(values))
        ]
        return min(ranked)[-1] if ranked else HEIGHT


def finite_range(values: np.ndarray) -> list[float] | None:
    finite = values[np.isfinite(values)]
    return [float(finite.min()), float(finite.max())] if finite.size else None


def check_size(tetrahedra: int) -> None:
    if tetrahedra > MAX_TETRAHEDRA:
        raise InputError(f"{tetrahedra:,} tetrahedra are more than the limit of {MAX_TETRAHEDRA:,}")


def check_indices(cells: np.ndarray, points: int) -> None:
    if cells.size and (cells.min() < 0 or cells.max() >= points):
        cell, corner = np.argwhere((cells < 0) | (cells >= points))[0]
        raise InputError(
            f"vertex index out of range: cell {cell} uses {cells[cell, corner]}, "
            f"but the vertices are 0 to {points - 1}"
        )
