"""Finds the images in DICOM files and sorts them into series, from their headers alone."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.readers.scan import by


@dataclass(frozen=True, eq=False)
class Slice:
    """One frame of one file. `plane` has the world steps along a row and down a column as its two rows."""

    path: Path
    header: pydicom.Dataset
    frame: int
    position: NDArray[np.float64] | None
    plane: NDArray[np.float64]
    thickness: float
    slope: float
    intercept: float

    @property
    def size(self) -> tuple[int, int]:
        return int(self.header.Columns), int(self.header.Rows)


def find_series(paths: list[Path], wanted: str | None) -> list[Slice]:
    """The slices of the only stack in `paths`, or of the one that `wanted` names."""
    stacks: defaultdict[str, list[list[Slice]]] = defaultdict(list)
    for image in (image for path in paths for image in _slices(path)):
        # A scout or a second orientation often shares its series' UID.
        siblings = stacks[str(image.header.get("SeriesInstanceUID", ""))]
        stack = next((stack for stack in siblings if _alike(stack[0], image)), None)
        if stack is None:
            siblings.append([image])
        else:
            stack.append(image)
    found = [stack for siblings in stacks.values() for stack in siblings]
    if not found:
        raise InputError("it holds no DICOM images")
    found = [stack for stack in found if len(stack) > 1] or found[:1]
    numbers = [str(stack[0].header.get("SeriesNumber") or 0) for stack in found]
    labels = [
        number if numbers.count(number) == 1 else f"{number}.{numbers[:index].count(number) + 1}"
        for index, number in enumerate(numbers)
    ]
    matches = [
        stack
        for label, stack in zip(labels, found, strict=True)
        if wanted is None
        or wanted.lower() in (label, stack[0].header.get("SeriesInstanceUID"), _description(stack).lower())
    ]
    if len(matches) != 1:
        problem = f"it holds {len(found)} series" if matches else f"it has no series {wanted!r}"
        listing = "".join(
            f"\n  --series {label}: {_description(stack)}, {by([*stack[0].size, len(stack)])}"
            for label, stack in zip(labels, found, strict=True)
        )
        raise InputError(f"{problem}; pick one with --series:{listing}")
    return matches[0]


def _description(stack: list[Slice]) -> str:
    return str(stack[0].header.get("SeriesDescription") or stack[0].header.get("Modality") or "unnamed")


def _alike(first: Slice, second: Slice) -> bool:
    tolerance = 1e-3 * np.abs(first.plane).max()
    return first.size == second.size and bool(np.abs(first.plane - second.plane).max() <= tolerance)


def _slices(path: Path) -> Iterator[Slice]:
    try:
        header = pydicom.dcmread(path, defer_size=1024, force=True)
        kind = header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID")
        has_pixels = any(key in header for key in ("PixelData", "FloatPixelData", "DoubleFloatPixelData"))
    except Exception as error:
        raise ValueError(f"{path.name}: {error}") from error
    if not has_pixels:
        # Reports and directories sit beside images, but an image without pixels has been cut off.
        if not kind or "Image" in kind.name or kind.name == kind or len(header) == 0:
            raise EOFError(f"{path.name} ends before its pixels")
        return
    if "TransferSyntaxUID" not in header.file_meta:
        header.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    frames = int(header.get("NumberOfFrames") or 1)
    if frames > path.stat().st_size:
        raise EOFError(f"{path.name} is too short for its {frames:,} frames")
    for frame in range(frames):
        yield _slice(path, header, frame)


def _slice(path: Path, header: pydicom.Dataset, frame: int) -> Slice:
    # An enhanced multi-frame file keeps these tags in functional groups, per frame or shared.
    groups = [
        *header.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1],
        *header.get("SharedFunctionalGroupsSequence", []),
    ]
    places = [item for group in groups for element in group if element.VR == "SQ" for item in element.value]

    def tag(*keywords: str, default: Any = None) -> Any:
        values = (place.get(keyword) for keyword in keywords for place in [*places, header])
        return next((value for value in values if value is not None and value != ""), default)

    row_gap, column_gap = np.array(tag("PixelSpacing", "ImagerPixelSpacing", default=(1, 1)), float)
    directions = np.array(tag("ImageOrientationPatient", default=(1, 0, 0, 0, 1, 0)), float).reshape(2, 3)
    thickness = float(tag("SpacingBetweenSlices", "SliceThickness", default=0)) or float(column_gap)
    position = tag("ImagePositionPatient")
    if position is not None:
        position = np.array(position, float)
        if frame and not groups:
            offsets = header.get("GridFrameOffsetVector")
            position += np.cross(*directions) * (
                offsets[frame] - offsets[0] if offsets else frame * thickness
            )
    plane = directions * [[column_gap], [row_gap]]
    slope, intercept = tag("RescaleSlope", "DoseGridScaling", default=1), tag("RescaleIntercept", default=0)
    return Slice(path, header, frame, position, plane, thickness, float(slope), float(intercept))
