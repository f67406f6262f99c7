"""VTK, VTU and Gmsh files, through meshio."""

import contextlib
import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from raycast.errors import InputError
from raycast.mesh.mesh import BOOKKEEPING, Mesh, check_indices
from raycast.mesh.split import FACES, split_cells


def read(path: Path) -> Mesh:
    source = _parse(path)
    tetrahedra, owners = [np.empty((0, 4), np.int32)], {}
    for number, block in enumerate(source.cells):
        if block.dim < 3:
            continue
        shape = next((shape for shape in FACES if shape in block.type.lower()), None)
        if shape is None:
            raise InputError(f"cells of type {block.type} cannot be used; tetrahedralise the mesh first")
        check_indices(block.data, len(source.points))
        pieces, owners[number] = split_cells(shape, block.data)
        tetrahedra.append(pieces)

    cell_data = {}
    for name, blocks in source.cell_data.items() if owners else ():
        values = np.concatenate([np.asarray(blocks[number])[rows] for number, rows in owners.items()])
        if not name.startswith(BOOKKEEPING) or values.min() < values.max():
            cell_data[name] = values
    return Mesh(source.points, np.concatenate(tetrahedra), dict(source.point_data), cell_data)


def _parse(path: Path) -> Any:
    import meshio
    from meshio import _common, _mesh, _vtk_common
    from meshio.vtk import _vtk_42

    # Cell types that meshio's tables leave out.
    _vtk_common.vtk_to_meshio_type[11] = "voxel"
    _common.num_nodes_per_cell["voxel"] = _vtk_42.vtk_type_to_numnodes[11] = 8
    _mesh.topological_dimension.update(voxel=3, wedge15=3, pyramid13=3)

    suffix = path.suffix.lower()
    if suffix == ".vtu" and len(re.findall(rb"<Piece\s", path.read_bytes())) > 1:
        raise InputError("it has several pieces, of which meshio reads only one; save it as one piece")
    reader = {".vtk": meshio.vtk, ".vtu": meshio.vtu, ".msh": meshio.gmsh}[suffix]
    # meshio prints a warning and carries on where it skips cells or a section is cut short.
    complaints = io.StringIO()
    try:
        with contextlib.redirect_stderr(complaints), warnings.catch_warnings(action="ignore"):
            source = reader.read(str(path))
    except IndexError as error:
        raise InputError(f"an index is out of range, or the file is cut off ({error})") from error
    complaint = " ".join(complaints.getvalue().split())
    if re.search("cannot handle|not closed|corrupt", complaint):
        raise InputError(f"it is cut off, or part of it cannot be read ({complaint})")
    return source
