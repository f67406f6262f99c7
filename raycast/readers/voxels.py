"""From a file's values to 16-bit voxels on an even grid."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.readers.scan import Scan
from raycast.volume import Volume

TOP = 2**16 - 1
# The sides that the small and the default memory hold.
SLICE_BUDGETS = (512, 1024)


@dataclass(frozen=True)
class Survey:
    """Of the finite stored values; `whole` says that all are whole numbers."""

    low: float
    high: float
    total: float
    whole: bool
    nans: int = 0
    infinities: int = 0


def survey(stored: NDArray[Any]) -> Survey:
    if stored.dtype.kind != "f":
        return Survey(int(stored.min()), int(stored.max()), float(stored.sum(dtype=np.float64)), whole=True)
    low, high, total, whole, nans, infinities = math.inf, -math.inf, 0.0, True, 0, 0
    for plane in stored:
        if not (finite := np.isfinite(plane)).all():
            nans += int(np.isnan(plane).sum())
            infinities += int(np.isinf(plane).sum())
            plane = plane[finite]
        if plane.size:
            low, high = min(low, float(plane.min())), max(high, float(plane.max()))
            total += float(plane.sum(dtype=np.float64))
            whole = whole and bool((plane == np.rint(plane)).all())
    if low > high:
        raise InputError("it holds no finite value: every voxel is NaN or infinite")
    if not math.isfinite(high - low + total):
        raise InputError(f"its values, from {low:g} to {high:g}, are too large to compute with")
    return Survey(low, high, total, whole, nans, infinities)


def to_volume(scan: Scan, found: Survey) -> Volume:
    volume = _quantise(scan, found)
    return volume if scan.slice_places is None else _even_out(volume, scan.slice_places, scan.spacing[2])


def _quantise(scan: Scan, found: Survey) -> Volume:
    first = int(found.nans > 0)  # Voxel 0 is kept for blanks.
    low, high, notes = found.low, found.high, []
    step: float = 1
    if found.whole and high - low > TOP - first:
        step = _common_step(scan.stored, low) if high - low < 2**53 else 1
    if not found.whole or high - low > step * (TOP - first):
        low, high = _without_outliers(scan.stored, low, high)
        step = (high - low) / (TOP - first) or 1.0
        if (low, high) != (found.low, found.high):
            ends = sorted(value * scan.slope + scan.intercept for value in (low, high))
            notes.append(f"a few far outliers were clamped to the range {ends[0]:.6g} to {ends[1]:.6g}")
        if found.whole and step > 1:
            notes.append(f"its integers span over 16 bits and were rounded to steps of {step:.6g}")
    elif step == 1 and low >= first and high <= TOP and scan.slope > 0:
        low = first  # Values that fit are kept as they are.

    # Under a negative slope the highest stored value is the lowest in data units.
    start, step = (low, step) if scan.slope > 0 else (high, -step)
    if scan.stored.dtype.kind != "f" and found.whole and step == 1 and not notes:
        # Exact, because both the cast and the subtraction wrap at 16 bits.
        voxels = scan.stored.astype(np.uint16, order="C")
        if start:
            voxels -= np.uint16(int(start) % 2**16)
    else:
        voxels = np.empty(scan.stored.shape, np.uint16)
        for plane, stored in zip(voxels, scan.stored, strict=True):
            levels = np.rint((stored.astype(np.float64).clip(found.low, high) - start) / step)
            levels = levels.clip(0, TOP - first) + first
            plane[:] = np.nan_to_num(levels, copy=False) if first else levels
    offset = (start - first * step) * scan.slope + scan.intercept
    return Volume(voxels, scan.axes, float(step * scan.slope), float(offset), bool(first), tuple(notes))


def _common_step(stored: NDArray[Any], low: float) -> int:
    step = 0
    for plane in stored:
        step = math.gcd(
            step, int(np.gcd.reduce((plane[np.isfinite(plane)] - np.float64(low)).astype(np.int64)))
        )
        if step == 1:
            break
    return step


def _without_outliers(stored: NDArray[Any], low: float, high: float) -> tuple[float, float]:
    """The range to spread over 16 bits: all of it, unless stray values would leave the rest under 8 bits."""
    stride = max(1, round((stored.size / 2**18) ** (1 / 3)))
    sample = stored[::stride, ::stride, ::stride].astype(np.float64)
    # Distinct values, so that neither a flat background nor a fill value sets the range.
    distinct = np.unique(sample[np.isfinite(sample)])
    if len(distinct) < 100:
        return low, high
    strays = max(2, len(distinct) // 1000)
    inner_low, inner_high = distinct[strays].item(), distinct[-1 - strays].item()
    span = inner_high - inner_low
    if span * 256 > high - low:
        return low, high
    return max(low, inner_low - 4 * span), min(high, inner_high + 4 * span)


def _even_out(volume: Volume, places: NDArray[np.float64], mean_gap: float) -> Volume:
    """Interpolate between the true slices at their smallest gap, or as finely as the memory has room for."""
    gaps = np.diff(places)
    budget = next((budget for budget in SLICE_BUDGETS if len(places) <= budget), len(places))
    count = min(round(places[-1] / gaps.min()) + 1, budget)
    sources = np.interp(np.linspace(0, places[-1], count), places, np.arange(len(places)))
    voxels = np.empty((count, *volume.voxels.shape[1:]), np.uint16)
    for plane, source in zip(voxels, sources.tolist(), strict=True):
        below = min(int(source), len(places) - 2)
        lower, upper = volume.voxels[below : below + 2].astype(np.float32)
        plane[:] = np.rint(lower + (upper - lower) * (source - below))
    stretch = places[-1] / (count - 1)
    note = (
        f"its {len(places)} slices, {gaps.min() * mean_gap:.3g} to {gaps.max() * mean_gap:.3g} mm apart, "
        f"were resampled to {count} slices {stretch * mean_gap:.3g} mm apart"
    )
    return replace(volume, voxels=voxels, axes=volume.axes * [1, 1, stretch], notes=(*volume.notes, note))
