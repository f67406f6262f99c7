"""DICOM series, through pydicom: stacks the slices where their headers place them."""

import math
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.readers.dicom_series import Slice, find_series
from raycast.readers.scan import Scan, Selection, by, check_grid, check_length, not_scalar, pick_time

# Positions are decimal strings, often rounded to 0.01 mm. Slices this near a regular grid are on it.
EVEN_WITHIN_STEPS = 0.05


def read(path: Path, selection: Selection) -> Scan:
    return read_slices([path], selection)


def read_slices(paths: list[Path], selection: Selection) -> Scan:
    slices = find_series(paths, selection.series)
    first = slices[0]
    if (samples := first.header.get("SamplesPerPixel", 1)) > 1:
        raise not_scalar(samples, "colour")
    if len(slices) == 1:
        raise InputError(
            f"it is one 2D image ({by(first.size)}), not a 3D volume; name the folder that holds its series"
        )
    normal = np.cross(first.plane[0], first.plane[1])
    if not np.linalg.norm(normal) > 0:
        raise InputError(f"{first.path.name} has no usable pixel spacing or orientation")
    normal /= np.linalg.norm(normal)
    slices, positions = _in_order(slices, normal, selection.time)
    check_grid([*first.size, len(slices)], np.uint16)

    step = (positions[-1] - positions[0]) / (len(slices) - 1)
    places = (positions - positions[0]) @ normal / (step @ normal)
    drift = np.linalg.norm(positions - positions[0] - np.outer(places, step), axis=1)
    if drift.max() > np.linalg.norm(first.plane, axis=1).min():
        stray = slices[int(drift.argmax())].path.name
        raise InputError(f"its slices do not lie along one line: {stray} is {drift.max():.3g} mm to the side")
    even = np.abs(places - np.arange(len(slices))).max() <= EVEN_WITHIN_STEPS
    stored, slope, intercept = _stack(slices)
    return Scan(
        "DICOM",
        stored,
        np.column_stack([*first.plane, step]),
        slope,
        intercept,
        slice_places=None if even else places,
        tilt=math.degrees(math.atan2(np.linalg.norm(np.cross(step, normal)), step @ normal)),
    )


def _in_order(
    slices: list[Slice], normal: NDArray[np.float64], time: int | None
) -> tuple[list[Slice], NDArray[np.float64]]:
    """One slice for each position, sorted along the normal, with those positions."""
    slices = sorted(slices, key=lambda image: (int(image.header.get("InstanceNumber") or 0), image.frame))
    if all(image.position is None for image in slices):
        pick_time(slices[0].size, 1, time)
        return slices, np.outer(np.arange(len(slices)), normal * abs(slices[0].thickness))
    at_height: dict[float, dict[object, Slice]] = {}
    for image in slices:
        if image.position is None or not np.isfinite(image.position).all():
            raise InputError(f"{image.path.name} has no position, unlike the other slices")
        # Two copies of one file share their UID and count once.
        identity = (
            image.header.get("SOPInstanceUID", image.path),
            image.header.get("InstanceNumber"),
            image.frame,
        )
        at_height.setdefault(round(float(image.position @ normal), 3), {})[identity] = image
    layers = [list(at_height[height].values()) for height in sorted(at_height)]
    counts = {len(layer) for layer in layers}
    if len(counts) > 1:
        names = " and ".join(image.path.name for image in max(layers, key=len)[:2])
        raise InputError(f"some positions have more slices than others: {names} lie in the same place")
    if len(layers) == 1:
        raise InputError(f"its {len(slices)} images all lie in one plane, so they are 2D, not a 3D volume")
    chosen = pick_time([*slices[0].size, len(layers)], counts.pop(), time)
    return [layer[chosen] for layer in layers], np.array([layer[chosen].position for layer in layers])


def _stack(slices: list[Slice]) -> tuple[NDArray[Any], float, float]:
    """The stored values with their rescale, or real values where each slice has a rescale of its own."""
    planes = [
        plane for _, frames in groupby(slices, lambda image: image.path) for plane in _pixels([*frames])
    ]
    if len({(slope, intercept) for _, slope, intercept in planes}) == 1:
        return np.stack([pixels for pixels, _, _ in planes]), planes[0][1], planes[0][2]
    return np.stack([pixels * slope + intercept for pixels, slope, intercept in planes]), 1.0, 0.0


def _pixels(frames: list[Slice]) -> Iterator[tuple[NDArray[Any], float, float]]:
    """Each frame of one file, with the slope and intercept still to be applied."""
    path, header = frames[0].path, frames[0].header
    syntax = header.file_meta.TransferSyntaxUID
    rescaled = False
    try:
        if syntax.is_compressed and syntax != pydicom.uid.RLELossless:
            # The JPEG family, for which pydicom would need plug-ins.
            from raycast.readers.itk import read_pixels

            pixels, rescaled = read_pixels(path, "GDCMImageIO"), True
        else:
            if not (syntax.is_compressed or syntax.is_deflated):
                count = math.prod(frames[0].size) * int(header.get("NumberOfFrames") or 1)
                check_length(path, count * header.BitsAllocated // 8)
            pixels = pydicom.pixels.pixel_array(header)
            header.pop("PixelData", None)
    except InputError:
        raise
    except Exception as error:
        raise ValueError(f"{path.name}: {error}") from error
    for image in frames:
        plane = pixels.reshape(-1, *image.size[::-1])[image.frame]
        yield (plane, 1.0, 0.0) if rescaled else (plane, image.slope, image.intercept)
