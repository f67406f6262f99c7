"""Refuses, before any work is done, outputs that cannot be written or that would replace an input."""

from collections.abc import Iterable
from pathlib import Path

from raycast.errors import InputError
from raycast.files import check_writable
from raycast.mesh.files import PLOT3D_SUFFIXES, TETGEN_SUFFIXES

# Formats that keep one data set in several files.
SPREAD = (".hdr", ".img", ".hdr.gz", ".img.gz", ".nhdr", ".mhd", *TETGEN_SUFFIXES, *PLOT3D_SUFFIXES)
DATA_FILES = (*SPREAD, ".raw", ".raw.gz", ".zraw", ".vol")


def check_outputs(outputs: Iterable[Path | None], volume: Path | None, *others: Path | str | None) -> None:
    """`others` are the remaining inputs, as given: files, or names of presets."""
    seen = set()
    for out in filter(None, outputs):
        check_writable(out)
        if out.resolve() in seen:
            raise InputError(f"{out} is named for two outputs")
        seen.add(out.resolve())
        if not out.exists():
            continue
        if volume and volume.exists() and out.samefile(volume):
            raise InputError(f"cannot write {out}: it is the volume itself")
        if volume and _may_be_part_of(volume.resolve(), out.resolve()):
            raise InputError(f"cannot write {out}: it may be part of {volume}; choose another name")
        if any(other and Path(other).exists() and out.samefile(other) for other in others):
            raise InputError(f"cannot write {out}: it is an input of this command")


def _may_be_part_of(volume: Path, file: Path) -> bool:
    if volume.is_dir():
        from raycast.readers.volumes import reader_for

        return file.is_relative_to(volume) and reader_for(file) in ("dicom", "tiff")
    return (
        volume.name.lower().endswith(SPREAD)
        and file.is_relative_to(volume.parent)
        and file.name.lower().endswith(DATA_FILES)
    )
