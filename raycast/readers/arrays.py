"""Bare arrays: NumPy files and raw bytes."""

import math
import re
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from raycast.errors import InputError
from raycast.readers.scan import Scan, Selection, by, check_grid, pick_array, pick_time

C_TYPES = {"uchar": "uint8", "char": "int8", "uint": "uint32", "int": "int32", "float": "float32"}


def read(path: Path, selection: Selection) -> Scan:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as stream:
            return _read_npy(stream, path.stat().st_size, selection)
    with zipfile.ZipFile(path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        member = members[pick_array(list(members), selection.array)]
        with archive.open(member) as packed:
            return _read_npy(packed, member.file_size, selection)


def _read_npy(stream: IO[bytes], length: int, selection: Selection) -> Scan:
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    sizes, _, dtype = read_header(stream)
    while len(sizes) > 3 and sizes[-1] == 1:
        sizes = sizes[:-1]
    if len(sizes) > 3 and sizes[-1] <= 4 < sizes[0]:
        raise InputError(
            f"its shape {sizes} looks like a vector or colour field with {sizes[-1]} values a voxel; "
            "save a scalar volume indexed [z, y, x] or [time, z, y, x]"
        )
    shape = sizes[::-1][:3]
    check_grid(shape, dtype)
    time = pick_time(shape, math.prod(sizes[:-3]), selection.time)
    if (needed := math.prod(sizes) * dtype.itemsize) > length - stream.tell():
        raise EOFError(f"the header promises {needed:,} bytes, but {length - stream.tell():,} follow it")
    stream.seek(0)
    return Scan("NumPy", npy.read_array(stream).reshape(-1, *shape[::-1])[time])


def read_raw(path: Path, selection: Selection) -> Scan:
    length = path.stat().st_size - selection.header_bytes
    if selection.shape is None or selection.dtype is None:
        raise InputError(
            f"a raw file ({length:,} bytes) needs both --shape XxYxZ and --dtype, such as uint8 or '>i2'"
            + "".join(
                f"; or open its header, {header.name}"
                for header in (path.with_suffix(".nhdr"), path.with_suffix(".mhd"))
                if header.exists()
            )
        )
    shape, dtype = selection.shape, _parse_dtype(selection.dtype)
    check_grid(shape, dtype)
    if selection.header_bytes < 0:
        raise InputError(f"--header-bytes cannot be negative, got {selection.header_bytes}")
    if length != (needed := math.prod(shape) * dtype.itemsize):
        cause = "it is cut off" if length < needed else "it has a header (--header-bytes)"
        raise InputError(
            f"{by(shape)} values of {dtype.name} take {needed:,} bytes, but the file holds {length:,}: "
            f"{cause}, or --shape or --dtype is wrong"
        )
    pick_time(shape, 1, selection.time)
    return Scan("raw", np.fromfile(path, dtype, offset=selection.header_bytes).reshape(shape[::-1]))


def _parse_dtype(text: str) -> np.dtype[Any]:
    """A NumPy or C type, little-endian unless it starts with `>` or ends in `be`."""
    name = text.strip().lower().replace("unsigned ", "u")
    order = ">" if re.search(r"^>|be$", name) else "<"
    name = re.sub(r"^[<>]|[-_]?[bl]e$(?<!double|single)", "", name)
    if name in ("u8", "i8", "f16"):
        raise InputError(f"--dtype {text} could count bits or bytes: write it in full, such as uint8")
    name = re.sub(r"^([uif])(16|32|64)$", lambda short: f"{short[1]}{int(short[2]) // 8}", name)
    try:
        return np.dtype(C_TYPES.get(name, name)).newbyteorder(order)  # type: ignore[arg-type]
    except (TypeError, SyntaxError):
        raise InputError(
            f"--dtype {text} is not a type; use uint8, int16, uint16, float32 and so on, "
            "with be appended for big-endian"
        ) from None
