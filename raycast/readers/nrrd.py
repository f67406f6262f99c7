"""NRRD and NHDR, through pynrrd."""

import math
from pathlib import Path
from typing import Any

import nrrd
import numpy as np
from nrrd.reader import _determine_datatype
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.readers.scan import (
    MAX_INFLATION,
    Scan,
    Selection,
    check_grid,
    check_length,
    names_many_files,
    not_scalar,
    pick_time,
)

# Kinds of axis that may hold separate scalar volumes; every other kind holds one value's components.
SCALAR_KINDS = {"domain", "space", "time", "list", "stub", "scalar", "???", "none"}
FLIPS = {
    "right-anterior-superior": (-1, -1, 1),
    "ras": (-1, -1, 1),
    "rast": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
    "las": (1, -1, 1),
    "last": (1, -1, 1),
    "3d-left-handed": (1, -1, 1),
}


def read(path: Path, selection: Selection) -> Scan:
    with path.open("rb") as stream:
        # Decoded here because pynrrd drops the accents from a data file's name.
        lines = [stream.readline(100).decode(errors="replace")]
        while lines[0].startswith("NRRD") and (line := stream.readline().decode(errors="replace")).strip():
            lines.append(line)
            if line.lower().replace(" ", "").startswith("datafile:list"):
                break
        header = nrrd.read_header(lines)
        sizes = [int(size) for size in header["sizes"]]
        spatial = _spatial_axes(header, sizes)
        shape = [sizes[axis] for axis in spatial]
        check_grid(shape, _determine_datatype(header))
        time = pick_time(shape, math.prod(sizes) // math.prod(shape), selection.time)
        values = _read_values(path, header, stream).reshape(sizes[::-1])
    slowest_first = [len(sizes) - 1 - axis for axis in spatial[::-1]]
    values = np.moveaxis(values, slowest_first, (-3, -2, -1))
    return Scan("NRRD", values[np.unravel_index(time, values.shape[:-3])], _axes(header, spatial))


def _spatial_axes(header: dict[str, Any], sizes: list[int]) -> list[int]:
    kinds = [kind.lower() for kind in header.get("kinds", ["none"] * len(sizes))]
    for kind, size in zip(kinds, sizes, strict=True):
        if kind not in SCALAR_KINDS and size > 1:
            raise not_scalar(size, f"tensor ({kind})" if "matrix" in kind else kind)
    axes = [axis for axis, kind in enumerate(kinds) if kind in ("domain", "space", "???", "none")]
    steps = header.get("space directions", header.get("spacings"))
    if len(axes) > 3 and steps is not None:
        placed = [axis for axis in axes if np.isfinite(steps[axis]).all()]
        axes = placed if len(placed) >= 3 else axes
    return axes[:3]


def _axes(header: dict[str, Any], spatial: list[int]) -> NDArray[np.float64]:
    if "space directions" in header:
        flips = FLIPS.get(header.get("space", "").lower().removesuffix("-time"), (1, 1, 1))
        return (np.array([header["space directions"][axis][:3] for axis in spatial]) * flips).T
    spacing = np.array(header.get("spacings", [np.nan] * header["dimension"]))[spatial]
    if "axis mins" in header and "axis maxs" in header:
        on_nodes = np.array(header.get("centers", header.get("centerings", "cell"))) == "node"
        spans = (header["axis maxs"] - header["axis mins"]) / (header["sizes"] - on_nodes)
        spacing = np.where(np.isnan(spacing), spans[spatial], spacing)
    return np.diag(np.where(np.isnan(spacing), 1.0, spacing))


def _read_values(path: Path, header: dict[str, Any], stream: Any) -> NDArray[Any]:
    detached = header.get("data file", header.get("datafile"))
    encoding = header["encoding"] = header["encoding"].lower()
    if encoding == "hex" or (detached and names_many_files(detached)):
        from raycast.readers.itk import read_pixels

        if len(header["sizes"]) != 3:
            raise InputError("NRRD in hex or in several data files is read only with 3 dimensions")
        return read_pixels(path, "NrrdImageIO")
    count = math.prod(map(int, header["sizes"]))
    size = count * _determine_datatype(header).itemsize
    needed, inflation = {
        "raw": (size, 1),
        "gz": (size, MAX_INFLATION),
        "gzip": (size, MAX_INFLATION),
        "bz2": (size, size),
        "bzip2": (size, size),
    }.get(encoding, (count, 1))
    check_length(
        path.parent / detached if detached else path, needed, 0 if detached else stream.tell(), inflation
    )
    return nrrd.read_data(header, stream, str(path), index_order="C")
