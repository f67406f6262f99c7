"""A scan as its file holds it, and the checks that every format shares."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from raycast.errors import InputError

MAX_VOXELS = 2**31
MAX_SIDE = 2**15
# No stream of deflate, the packing of .gz, .mha and .vti, grows by more than this.
MAX_INFLATION = 1032
# World space is DICOM's: x to the patient's left, y to the back, z to the head.
RAS_TO_WORLD = np.diag([-1.0, -1.0, 1.0])


@dataclass(frozen=True)
class Selection:
    """Which volume of a file is wanted, and what a raw file cannot say for itself.

    time: the volume of a 4D file, from 0.
    series: a DICOM series (number, UID or description) or a TIFF series (from 0).
    array: the name of an array in a VTK or .npz file.
    shape, dtype, header_bytes: the layout of a raw file; `shape` is (x, y, z) with x fastest.
    spacing: replaces the file's voxel spacing.
    """

    time: int | None = None
    series: str | None = None
    array: str | None = None
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    header_bytes: int = 0
    spacing: tuple[float, ...] | None = None


@dataclass(frozen=True, eq=False)
class Scan:
    """Values in the file's own type and axis order.

    stored: indexed [z, y, x]; a data value is `stored * slope + intercept`.
    axes: as in `Volume`; where slices are unevenly spaced, the last column is their mean step.
    slice_places: for such slices, where each lies, in mean steps from the first.
    tilt: degrees between the slices' normal and the line that they are stacked along.
    """

    format: str
    stored: NDArray[Any]
    axes: NDArray[np.float64] = field(default_factory=lambda: np.eye(3))
    slope: float = 1.0
    intercept: float = 0.0
    slice_places: NDArray[np.float64] | None = None
    tilt: float = 0.0

    @property
    def spacing(self) -> tuple[float, float, float]:
        """Distances between columns, rows and slices; the last is measured across the slices."""
        x, y, z = np.linalg.norm(self.axes, axis=0).tolist()
        return x, y, z * math.cos(math.radians(self.tilt))


def names_many_files(data_file: str) -> bool:
    """Whether a detached header gives a list, or a numbered pattern such as `slice%03d.raw 1 40 1`."""
    return bool(re.fullmatch(r"LIST(\s.*)?|.*%\d*[di].*(\s+-?\d+)+\s*", data_file))


def by(numbers: Sequence[float]) -> str:
    return "x".join(f"{number:.6g}" if isinstance(number, float) else str(number) for number in numbers)


def check_grid(shape: Sequence[int], dtype: DTypeLike | None) -> None:
    """Refuse, from the header alone, what is not a scalar volume of a size that can be held."""
    if any(side < 1 for side in shape):
        raise InputError(f"its size is {by(shape)}, which holds no voxels")
    if math.prod(map(int, shape)) > MAX_VOXELS or max(shape, default=0) > MAX_SIDE:
        raise InputError(
            f"its size of {by(shape)} is too large; the limit is {MAX_VOXELS:,} voxels, {MAX_SIDE:,} a side"
        )
    if len(shape) < 3 or min(shape) == 1:
        sides = [side for side in shape if side > 1]
        raise InputError(f"it is a {len(sides)}D image ({by(shape) or 'one value'}), not a 3D volume")
    if np.dtype(dtype).names:
        raise not_scalar(len(np.dtype(dtype).names or ()), "colour or record")
    if np.dtype(dtype).kind not in "buif":
        raise InputError(f"its values are {np.dtype(dtype).name}, but a volume needs one real number a voxel")


def not_scalar(components: int, kind: str = "vector, tensor or colour") -> InputError:
    return InputError(
        f"it is a {kind} field with {components} values a voxel, but only scalar volumes can be rendered"
    )


def check_length(path: Path, needed: int, start: int = 0, inflation: int = 1) -> None:
    """Refuse a file too short for the `needed` bytes that its header promises after `start`."""
    present = max(path.stat().st_size - start, 0)
    if present * inflation < needed:
        raise InputError(
            f"the data are cut off: the header promises {needed:,} bytes, but {path.name} holds {present:,}"
            + (" compressed" if inflation > 1 else "")
        )


def pick_time(shape: Sequence[int], count: int, time: int | None) -> int:
    """Which of `count` volumes of this `shape` to read."""
    if time is None and count > 1:
        raise InputError(
            f"it is 4D, with {count} volumes (time frames or channels) of {by(shape)}; "
            f"pick one with --time N, from 0 to {count - 1}"
        )
    if not 0 <= (time or 0) < count:
        raise InputError(f"--time {time} is out of range: its volumes are numbered 0 to {count - 1}")
    return time or 0


def pick_array(names: Sequence[str], wanted: str | None, active: str | None = None) -> str:
    """The array asked for, or else the only one or the one that the file marks as its scalars."""
    if not names:
        raise InputError("it holds no array of values")
    chosen = wanted or (names[0] if len(names) == 1 else active)
    if chosen not in names:
        problem = f"it has no array {wanted!r}" if wanted else "it holds several arrays"
        raise InputError(f"{problem}; pick one with --array: {', '.join(names)}")
    return str(chosen)
