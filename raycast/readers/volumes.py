"""Opens a volume in any supported format."""

import math
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from raycast.errors import InputError
from raycast.mesh.files import is_mesh
from raycast.readers.arrays import read_raw
from raycast.readers.guard import reading
from raycast.readers.scan import Scan, Selection, by
from raycast.readers.voxels import survey, to_volume
from raycast.trace_files import is_native
from raycast.volume import Volume

# Modules of this package, each with `read(path, selection) -> Scan`, and the names that they take.
READERS = {
    "nifti": (".nii", ".nii.gz", ".nii.bz2", ".hdr", ".img", ".hdr.gz", ".img.gz", ".mgh", ".mgz"),
    "nrrd": (".nrrd", ".nhdr"),
    "itk": (".mha", ".mhd"),
    "dicom": (".dcm", ".dicom", ".ima"),
    "vtk_legacy": (".vtk",),
    "vti": (".vti",),
    "tiff": (".tif", ".tiff"),
    "arrays": (".npy", ".npz"),
}
RAW_SUFFIXES = (".raw", ".bin", ".vol")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif")


@dataclass(frozen=True)
class VolumeInfo:
    """What a file holds, in its own axis order and units, and the grid that is made from it.

    `min`, `max` and `sum` are of the finite values, after the file's rescale and before any resampling.
    """

    format: str
    shape: tuple[int, ...]
    spacing: tuple[float, float, float]
    dtype: str
    min: float
    max: float
    sum: float
    nan: int
    infinite: int
    tilt_deg: float
    gap_min: float
    gap_max: float
    extent: tuple[int, int, int]
    axes: list[list[float]]
    notes: tuple[str, ...]


def read_volume(path: Path | str, **selection: Any) -> Volume:
    """Read a file, or a folder of DICOM or TIFF slices. The keywords are the fields of `Selection`."""
    with reading(Path(path)):
        scan = _read_scan(Path(path), Selection(**selection))
        return to_volume(scan, survey(scan.stored))


def describe_volume(path: Path | str, **selection: Any) -> VolumeInfo:
    with reading(Path(path)):
        scan = _read_scan(Path(path), Selection(**selection))
        found = survey(scan.stored)
        volume = to_volume(scan, found)
    low, high = sorted(value * scan.slope + scan.intercept for value in (found.low, found.high))
    finite = scan.stored.size - found.nans - found.infinities
    gaps = scan.spacing[2] * (np.ones(1) if scan.slice_places is None else np.diff(scan.slice_places))
    return VolumeInfo(
        format=scan.format,
        shape=scan.stored.shape[::-1],
        spacing=scan.spacing,
        dtype=scan.stored.dtype.name,
        min=low,
        max=high,
        sum=found.total * scan.slope + finite * scan.intercept,
        nan=found.nans,
        infinite=found.infinities,
        tilt_deg=scan.tilt,
        gap_min=float(gaps.min()),
        gap_max=float(gaps.max()),
        extent=volume.extent,
        axes=(volume.axes.T + 0.0).tolist(),
        notes=volume.notes,
    )


def is_volume(path: Path) -> bool:
    """Whether the name, or DICOM's mark, says that this is meant as a volume."""
    return (
        path.is_dir()
        or reader_for(path) is not None
        or path.suffix.lower() in RAW_SUFFIXES + PICTURE_SUFFIXES
    )


def reader_for(path: Path) -> str | None:
    for reader, suffixes in READERS.items():
        if path.name.lower().endswith(suffixes):
            return reader
    if path.is_file():
        with path.open("rb") as stream:
            if stream.read(132)[128:] == b"DICM":
                return "dicom"
    return None


def _read_scan(path: Path, selection: Selection) -> Scan:
    scan = _read_folder(path, selection) if path.is_dir() else _read_file(path, selection)
    if selection.spacing is not None:
        if len(selection.spacing) != 3 or not all(0 < step < math.inf for step in selection.spacing):
            raise InputError(f"--spacing needs three positive numbers, got {by(selection.spacing)}")
        axes = scan.axes / scan.spacing if _is_grid(scan) else np.eye(3)
        scan = replace(scan, axes=axes * selection.spacing)
    if not _is_grid(scan):
        raise InputError(
            f"its spacing ({by(scan.spacing)}) or directions do not span a 3D grid; give --spacing XxYxZ"
        )
    if not (math.isfinite(scan.slope + scan.intercept) and scan.slope):
        raise InputError(f"its rescale slope {scan.slope} and intercept {scan.intercept} cannot be used")
    return scan


def _is_grid(scan: Scan) -> bool:
    return bool(
        np.isfinite(scan.axes).all() and abs(np.linalg.det(scan.axes)) > 1e-3 * math.prod(scan.spacing)
    )


def _read_file(path: Path, selection: Selection) -> Scan:
    reader = reader_for(path)
    as_raw = selection.shape is not None or selection.dtype is not None
    if is_native(path):
        raise InputError("it is a trace, not a volume; `voxmem sim` runs it")
    if (as_raw and (reader is None or path.suffix.lower() == ".img")) or (
        reader is None and path.suffix.lower() in RAW_SUFFIXES
    ):
        reader = "raw"
    elif path.suffix.lower() in PICTURE_SUFFIXES:
        raise InputError("it is a 2D image, not a 3D volume")
    elif is_mesh(path):
        raise InputError("it is a mesh, so options that describe a volume's file do not apply")
    elif reader is None:
        known = " ".join(suffix for suffixes in READERS.values() for suffix in suffixes)
        raise InputError(
            f"not a known kind of volume; use a DICOM or TIFF folder, one of {known}, "
            "or raw bytes with --shape and --dtype"
        )
    _refuse_unused(reader, selection)
    if selection.array and path.suffix.lower() == ".npy":
        raise InputError("--array is only for VTK and .npz files")
    read = read_raw if reader == "raw" else import_module(f"raycast.readers.{reader}").read
    return read(path, selection)


def _read_folder(folder: Path, selection: Selection) -> Scan:
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    readers = {path: reader_for(path) for path in files}
    for reader in ("dicom", "tiff"):
        slices = [
            path for path in files if readers[path] == reader and (reader == "dicom" or path.parent == folder)
        ]
        if slices:
            _refuse_unused(reader, selection)
            return import_module(f"raycast.readers.{reader}").read_slices(slices, selection)
    volumes = [str(path.relative_to(folder)) for path in files if readers[path]]
    hint = f"; name one of its files, such as {volumes[0]}" if volumes else ""
    raise InputError(f"the folder holds no DICOM or TIFF slices{hint}")


def _refuse_unused(reader: str, selection: Selection) -> None:
    for option, given, readers, users in (
        ("--series", selection.series, ("dicom", "tiff"), "DICOM and TIFF"),
        ("--array", selection.array, ("vtk_legacy", "vti", "arrays"), "VTK and .npz"),
        ("--shape", selection.shape, ("raw",), "raw"),
        ("--dtype", selection.dtype, ("raw",), "raw"),
        ("--header-bytes", selection.header_bytes, ("raw",), "raw"),
    ):
        if given and reader not in readers:
            raise InputError(f"{option} is only for {users} files")
