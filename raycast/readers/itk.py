"""MetaImage through SimpleITK, which also decodes what the other formats' libraries cannot."""

import math
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.readers.scan import (
    Scan,
    Selection,
    check_grid,
    check_length,
    names_many_files,
    not_scalar,
    pick_time,
)


def read_pixels(path: Path, image_io: str) -> NDArray[Any]:
    return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(str(path), imageIO=image_io))


def read(path: Path, selection: Selection) -> Scan:
    fields, header_bytes = _header(path)
    sizes = [int(size) for size in fields["DimSize"].split()]
    check_grid(sizes[:3], np.uint8)
    if (channels := int(fields.get("ElementNumberOfChannels", 1))) > 1:
        raise not_scalar(channels)
    time = pick_time(sizes[:3], math.prod(sizes[3:]), selection.time)

    reader = SimpleITK.ImageFileReader()
    reader.SetImageIO("MetaImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    voxel_bytes = SimpleITK.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    _check_data(path, fields, header_bytes, math.prod(sizes), voxel_bytes)
    stored = SimpleITK.GetArrayFromImage(reader.Execute()).reshape(-1, *sizes[2::-1])[time]
    axes = np.reshape(reader.GetDirection(), (len(sizes), -1)) * reader.GetSpacing()
    return Scan("MetaImage", stored, axes[:3, :3])


def _header(path: Path) -> tuple[dict[str, str], int]:
    with path.open("rb") as stream:
        head = stream.read(1 << 20)
    last = re.search(rb"^\s*ElementDataFile\s*[=:].*\n?", head, re.MULTILINE)
    if not last:
        raise InputError("it is cut off or not MetaImage: the header has no ElementDataFile line")
    text = head[: last.end()].decode(errors="replace")
    return dict(re.findall(r"^\s*(\w+)\s*[=:][ \t]*(.*?)\s*$", text, re.MULTILINE)), last.end()


def _check_data(path: Path, fields: dict[str, str], header_bytes: int, count: int, voxel_bytes: int) -> None:
    """ITK allocates first, and returns whatever its buffer held where compressed data are damaged."""
    name = fields["ElementDataFile"]
    if names_many_files(name):
        return
    data_file, start = (path, header_bytes) if name.upper() == "LOCAL" else (path.parent / name, 0)
    start = max(start, int(fields.get("HeaderSize", 0)))
    if fields.get("BinaryData", "True")[0] in "Ff0":
        present = len(data_file.read_bytes()[start:].split())
        if present < count:
            raise EOFError(f"the header promises {count:,} values, but there are {present:,}")
    elif fields.get("CompressedData", "False")[0] in "Tt1":
        inflater, present = zlib.decompressobj(wbits=47), 0
        with data_file.open("rb") as stream:
            stream.seek(start)
            while not inflater.eof and (block := stream.read(1 << 16)):
                present += len(inflater.decompress(block))
        if not inflater.eof or present < count * voxel_bytes:
            raise EOFError(
                f"the header promises {count * voxel_bytes:,} bytes, but they unpack to {present:,}"
            )
    else:
        check_length(data_file, count * voxel_bytes, start)
