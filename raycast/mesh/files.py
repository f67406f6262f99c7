"""Which files hold meshes, and reading any of them. Light to import."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from raycast.errors import InputError
from raycast.readers.guard import explained

if TYPE_CHECKING:
    from raycast.mesh.mesh import Mesh

MESHIO_SUFFIXES = (".vtk", ".vtu", ".msh")
TETGEN_SUFFIXES = (".node", ".ele")
PLOT3D_SUFFIXES = (".xyz", ".x", ".g", ".grd", ".p3d", ".q", ".bin")
SUFFIXES = (*MESHIO_SUFFIXES, *TETGEN_SUFFIXES, ".off", *PLOT3D_SUFFIXES)


def is_mesh(path: Path) -> bool:
    """Whether `path` is for `read_mesh` rather than for a volume reader. A legacy .vtk may hold either."""
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return False
    if path.suffix.lower() != ".vtk":
        return True
    with path.open("rb") as file:
        dataset = re.search(rb"^\s*DATASET\s+(\w+)", file.read(4096), re.IGNORECASE | re.MULTILINE)
    return dataset is not None and dataset[1].upper() != b"STRUCTURED_POINTS"


def read_mesh(path: Path | str) -> "Mesh":
    """Read a VTK, VTU, Gmsh, TetGen, PLOT3D or tetrahedral .off file, and split its cells into tetrahedra."""
    from raycast.mesh import meshio_files, plot3d, text_files

    path = Path(path)
    suffix = path.suffix.lower()
    with explained(path):
        if suffix in MESHIO_SUFFIXES:
            return meshio_files.read(path)
        if suffix in TETGEN_SUFFIXES:
            return text_files.read_tetgen(path)
        if suffix == ".off":
            return text_files.read_off(path)
        if suffix in PLOT3D_SUFFIXES:
            return plot3d.read(path)
        raise InputError(f"a mesh's name ends in one of {', '.join(SUFFIXES)}")


def beside(path: Path, names: list[str]) -> Path | None:
    """The first of `names` that is another file in the folder of `path`, in any letter case."""
    others = {other.name.lower(): other for other in path.parent.iterdir() if other.name != path.name}
    return next((others[name.lower()] for name in names if name.lower() in others), None)
