"""TIFF stacks, in one file or as a folder of slices, through tifffile."""

import math
import operator
import re
import struct
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.readers.scan import Scan, Selection, by, check_grid, check_length, not_scalar, pick_time


def read(path: Path, selection: Selection) -> Scan:
    with tifffile.TiffFile(path) as tiff:
        _check_whole(tiff)
        series = _pick_series(tiff, selection.series)
        if series is None:
            pick_time(tiff.pages.first.shape, 1, selection.time)
            check_grid([*tiff.pages.first.shape[::-1], len(tiff.pages)], tiff.pages.first.dtype)
            return Scan("TIFF", _decode(path, tiff, range(len(tiff.pages))), _axes(tiff))
        names, sizes = series.axes, series.shape
        # tifffile saves a stack of three or four slices as the planes of one colour image.
        if "S" in names and not (names == "SYX" and tiff.is_shaped):
            raise not_scalar(sizes[names.index("S")], "colour")
        if len(sizes) < 3:
            check_grid(sizes[::-1], series.dtype)
        depth = names.index("Z") if "Z" in names else len(sizes) - 3
        shape = [sizes[-1], sizes[-2], sizes[depth]]
        check_grid(shape, series.dtype)
        time = pick_time(shape, math.prod(sizes) // math.prod(shape), selection.time)
        values = np.moveaxis(_decode(path, tiff, series).reshape(sizes), depth, -3)
        return Scan("TIFF", values[np.unravel_index(time, values.shape[:-3])], _axes(tiff))


def read_slices(paths: list[Path], selection: Selection) -> Scan:
    """One image a file, in the order of the numbers in their names."""
    paths = sorted(paths, key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), path.name.lower()))
    if len(paths) == 1:
        return read(paths[0], selection)
    slices: list[NDArray[Any]] = []
    for path in paths:
        try:
            with tifffile.TiffFile(path) as tiff:
                _check_whole(tiff)
                page = tiff.pages.first
                if page.samplesperpixel > 1:
                    raise not_scalar(page.samplesperpixel, "colour")
                if len(tiff.pages) > 1:
                    raise InputError("it is a stack, not one slice; name the file instead of its folder")
                if slices and page.shape != slices[0].shape:
                    raise InputError(f"it is {by(page.shape[::-1])}, unlike {paths[0].name}")
                check_grid([*page.shape[::-1], len(paths)], page.dtype)
                slices.append(_decode(path, tiff, range(1)).reshape(page.shape))
        except (ValueError, EOFError, struct.error) as error:
            raise type(error)(f"{path.name}: {error}") from error
    pick_time(slices[0].shape, 1, selection.time)
    return Scan("TIFF slices", np.stack(slices))


def _check_whole(tiff: tifffile.TiffFile) -> None:
    """Given a cut-off file, tifffile logs a warning and returns the pages that are left."""
    if not len(tiff.pages):
        raise EOFError("it has no page")
    pages: Any = tiff.pages
    first, file, layout = pages.first, tiff.filehandle, tiff.tiff
    check_grid([max(first.imagewidth, 2), max(first.imagelength, 2), 2], np.uint8)
    if first.compression == tifffile.COMPRESSION.NONE:
        check_length(Path(file.path), first.size * first.bitspersample // 8)
    file.seek(first.offset)
    if struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))[0] > len(first.tags):
        raise EOFError("a tag of its first page cannot be read")
    for page in pages:
        if max(map(operator.add, page.dataoffsets, page.databytecounts)) > file.size:
            raise EOFError("an image lies beyond the end of the file")
    file.seek(pages.next_page_offset)
    if file.read(layout.offsetsize) != bytes(layout.offsetsize):
        raise EOFError(f"the list of pages breaks off after page {len(pages)}")
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    if tiff.series[0].size < promised * pages.first.imagelength * pages.first.imagewidth:
        raise EOFError(f"the header promises {promised} images")


def _pick_series(tiff: tifffile.TiffFile, wanted: str | None) -> Any:
    """None where every page was saved as a series of its own, so that the pages are the slices."""
    found = tiff.series
    if len(found) > 1 and {series.shape for series in found} == {tiff.pages.first.shape[:2]}:
        return None
    stacks = {str(index): series for index, series in enumerate(found) if series.ndim > 2} or {"0": found[0]}
    if wanted is None and len(stacks) == 1:
        return next(iter(stacks.values()))
    if wanted not in stacks:
        listing = "; ".join(f"{index}: {by(series.shape[::-1])}" for index, series in stacks.items())
        raise InputError(f"it holds {len(stacks)} series; pick one with --series: {listing}")
    return stacks[wanted]


def _decode(path: Path, tiff: tifffile.TiffFile, pages: Any) -> NDArray[Any]:
    if tiff.pages.first.compression in tifffile.TIFF.DECOMPRESSORS and tiff.pages.first.predictor < 3:
        return tiff.asarray(key=pages) if isinstance(pages, range) else pages.asarray()
    # LZW and JPEG, for which tifffile would need a large package of codecs.
    from raycast.readers.itk import read_pixels

    return read_pixels(path, "TIFFImageIO")


def _axes(tiff: tifffile.TiffFile) -> NDArray[np.float64]:
    """Only ImageJ and OME give a distance between slices; a bare resolution is a printer's setting."""
    x, y = tiff.pages.first.resolution
    if tiff.is_ome:
        sizes = dict(re.findall(r'PhysicalSize([XYZ])="([^"]+)"', tiff.ome_metadata or "")[:3])
        if len(sizes) == 3:
            return np.diag([float(sizes[axis]) for axis in "XYZ"])
    elif (imagej := tiff.imagej_metadata) and x and y and ("unit" in imagej or "spacing" in imagej):
        return np.diag([1 / x, 1 / y, imagej.get("spacing", 1.0)])
    return np.diag([1.0, x / y if x and y else 1.0, 1.0])
