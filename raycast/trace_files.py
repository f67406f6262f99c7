"""Trace files: the native container, and the choice between it and text."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from raycast.errors import InputError
from raycast.files import atomic_path
from raycast.readers.guard import explained
from raycast.settings import Mode
from raycast.trace import Points, Trace, check_extent

FORMAT = "voxmem trace"
VERSION = 1
HEADER = "header.json"
MAX_CHUNK = 2**22


def read_trace(
    path: Path | str, extent: tuple[int, int, int] | None = None, mode: Mode | None = None
) -> Trace:
    """Open a native or text trace. Its points are read, and checked, as `chunks()` streams them.

    `extent` and `mode` replace those that the file states; a text trace that states none has 512x512x512
    and fast mode.
    """
    path = Path(path)
    if extent is not None:
        check_extent(extent)
    if _is_zip(path):
        return _read_native(path, extent, mode)
    from raycast.trace_text import read_text

    return read_text(path, extent, mode)


def write_text(path: Path | str, trace: Trace) -> int:
    """Write `x y z` lines under comments that give the extent and mode. Returns the samples written."""
    from raycast import trace_text

    return trace_text.write_text(Path(path), trace)


def write_native(path: Path | str, trace: Trace) -> int:
    """Write a zip archive that `numpy.load` opens. Returns the samples written."""
    samples = chunks = 0
    with (
        atomic_path(Path(path)) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for points in trace.chunks():
            for start in range(0, len(points), MAX_CHUNK):
                # Column by column, neighbouring samples pack tighter and faster than row by row.
                piece = np.asfortranarray(points[start : start + MAX_CHUNK], "<u2")
                with archive.open(_member(chunks), "w") as member:
                    npy.write_array(member, piece, version=(1, 0))
                chunks += 1
            samples += len(points)
        header = {
            "format": FORMAT,
            "version": VERSION,
            "extent": [int(side) for side in trace.extent],
            "mode": trace.mode,
            "samples": samples,
            "chunks": chunks,
            "made_by": dict(trace.made_by),
        }
        with archive.open(HEADER, "w") as member:
            member.write(json.dumps(header, indent=1, default=str).encode())
    return samples


def _is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(4) == b"PK\x03\x04"


def is_native(path: Path) -> bool:
    """Tells a trace from a volume saved as .npz, by its first member, which even a cut-off file has."""
    if not _is_zip(path):
        return False
    with path.open("rb") as stream:
        return stream.read(64)[30:].startswith((_member(0).encode(), HEADER.encode()))


def _member(chunk: int) -> str:
    return f"points_{chunk:06d}.npy"


def _read_native(path: Path, extent: tuple[int, int, int] | None, mode: Mode | None) -> Trace:
    with explained(path), zipfile.ZipFile(path) as archive:
        header = json.loads(archive.read(HEADER)) if HEADER in archive.namelist() else {}
        if header.get("format") != FORMAT:
            raise InputError("this zip archive is not a voxmem trace")
        if header["version"] != VERSION:
            raise InputError(
                f"it is a version {header['version']} trace; this voxmem reads version {VERSION}"
            )
        bounds = check_extent(extent or header["extent"])
        members, samples = range(header["chunks"]), int(header["samples"])
        stated_mode, made_by = Mode(header["mode"]), dict(header["made_by"])

    def chunks() -> Iterator[Points]:
        done = 0
        with zipfile.ZipFile(path) as archive:
            for index in members:
                with explained(path):
                    points = _read_chunk(archive, _member(index), bounds, done)
                done += len(points)
                yield points
        if done != samples:
            raise InputError(f"{path}: its header promises {samples:,} samples, but it holds {done:,}")

    return Trace(bounds, mode or stated_mode, chunks, made_by, samples)


def _read_chunk(archive: zipfile.ZipFile, name: str, extent: tuple[int, int, int], done: int) -> Points:
    with archive.open(name) as member:
        npy.read_magic(member)
        shape, by_column, dtype = npy.read_array_header_1_0(member)
        if dtype != "<u2" or shape[1:] != (3,) or not 0 < shape[0] <= MAX_CHUNK:
            raise ValueError(f"{name} is not 1 to {MAX_CHUNK:,} rows of three uint16")
        # Asking for one byte more reaches the end, where the checksum is tested.
        values = np.frombuffer(member.read(6 * shape[0] + 1), dtype)
    columns = values.reshape(shape, order="F" if by_column else "C").T
    if any(column.max() >= side for column, side in zip(columns, extent, strict=True)):
        row = int((extent <= columns.T).any(axis=1).argmax())
        raise InputError(
            f"sample {done + row + 1:,}, at {' '.join(map(str, columns[:, row]))}, "
            f"is outside the extent {'x'.join(map(str, extent))}"
        )
    return np.stack(list(columns), axis=1)
