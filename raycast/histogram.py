"""Finds background and matter in a volume's histogram."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raycast.volume import Volume

SAMPLE_VOXELS = 2**21
SPARSE = 0.05

Levels = NDArray[np.int64]
Weights = NDArray[np.float64]


@dataclass(frozen=True)
class Landmarks:
    """Rising data values: background ends at `dim`, and dim matter gives way to bright at `bright`.

    filled: the share of the voxels that are matter.
    layered: the bright matter is a distinct minority, as bone is in flesh.
    """

    low: float
    dim: float
    bright: float
    high: float
    filled: float
    layered: bool = False


def find_landmarks(volume: Volume) -> Landmarks:
    stride = math.ceil((volume.voxels.size / SAMPLE_VOXELS) ** (1 / 3))
    counts = _count(volume, stride)
    if np.count_nonzero(counts) < 2 and stride > 1:
        counts = _count(volume, 1)
    levels = np.flatnonzero(counts)
    if len(levels) < 2:
        # A constant volume is all matter, unless it is all zero.
        value = float(levels[0] if len(levels) else 0) * volume.scale + volume.offset
        span = abs(value) or 1.0
        top = value if value else 4 * span
        return Landmarks(top - span, top - 0.5 * span, top - 0.25 * span, top, 1.0)
    weights = counts[levels].astype(np.float64)
    levels, weights = _without_hot_voxels(levels, weights)
    dim, _ = _split(levels, weights)
    above = levels > dim
    high = _quantile(levels[above], weights[above])
    bright, clarity = _split(levels[above], weights[above]) if above.sum() > 1 else (high, 0.0)
    layered = bool(weights[levels > bright].sum() < (0.35 if clarity > 0.7 else 0.14) * weights[above].sum())
    bright = min(bright, dim + 0.75 * (high - dim))
    filled = float(weights[above].sum() / weights.sum())
    if filled < SPARSE:
        # Thin structures never reach their full value, so start lower, but clear of the background's noise.
        middle, noise = (_quantile(levels[~above], weights[~above], share) for share in (0.5, 0.97))
        dim = max(middle + 0.65 * (dim - middle), min(2 * noise - middle, dim))
    marks = [level * volume.scale + volume.offset for level in (float(levels[0]), dim, bright, high)]
    return Landmarks(marks[0], marks[1], marks[2], marks[3], filled, layered)


def _without_hot_voxels(levels: Levels, weights: Weights) -> tuple[Levels, Weights]:
    """Drop a few voxels far above the rest, such as metal, unless the rest is only noise."""
    cut, _ = _split(levels, weights)
    rest = levels < cut
    if weights[~rest].sum() < 0.005 * weights.sum() and rest.sum() > 1:
        rest_cut, clarity = _split(levels[rest], weights[rest])
        matter = rest & (levels > rest_cut)
        # Noise splits into parts of like size, with a clarity of 0.75 at most.
        structured = clarity > 0.78 or weights[matter].sum() < 0.1 * weights.sum()
        if structured and _quantile(levels[matter], weights[matter]) < (levels[0] + cut) / 2:
            return levels[rest], weights[rest]
    return levels, weights


def _quantile(levels: Levels, weights: Weights, share: float = 0.995) -> float:
    return float(levels[np.searchsorted(np.cumsum(weights), share * weights.sum())])


def _count(volume: Volume, stride: int) -> NDArray[np.int64]:
    counts = np.zeros(2**16, np.int64)
    for plane in volume.voxels[::stride, ::stride, ::stride]:
        found = np.bincount(plane.ravel())
        counts[: len(found)] += found
    if volume.has_blanks:
        counts[0] = 0
    return counts


def _split(levels: Levels, weights: Weights) -> tuple[float, float]:
    """Otsu's threshold, and the share of the variance that lies between its two sides."""
    centred = levels - np.average(levels, weights=weights)
    mass, moment = np.cumsum(weights / weights.sum()), np.cumsum(weights * centred) / weights.sum()
    between = moment[:-1] ** 2 / (mass[:-1] * (1 - mass[:-1]))
    cut = int(between.argmax())
    return float(levels[cut] + levels[cut + 1]) / 2, float(
        between[cut] / np.average(centred**2, weights=weights)
    )
