"""Finds background and matter in a volume's histogram."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raycast.volume import Volume

BINS = 256
SAMPLE_VOXELS = 2**21


@dataclass(frozen=True)
class Landmarks:
    """Rising data values: background ends at `dim`, and dim matter gives way to bright at `bright`.

    `filled` is the share of the voxels above `dim`.
    """

    low: float
    dim: float
    bright: float
    high: float
    filled: float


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
    dim = _split(levels, weights)
    above = levels > dim
    high = float(levels[above][np.searchsorted(np.cumsum(weights[above]), 0.995 * weights[above].sum())])
    bright = _split(levels[above], weights[above]) if above.sum() > 1 else high
    bright = min(bright, dim + 0.75 * (high - dim))
    marks = [level * volume.scale + volume.offset for level in (float(levels[0]), dim, bright, high)]
    return Landmarks(marks[0], marks[1], marks[2], marks[3], float(weights[above].sum() / weights.sum()))


def _count(volume: Volume, stride: int) -> NDArray[np.int64]:
    counts = np.zeros(2**16, np.int64)
    for plane in volume.voxels[::stride, ::stride, ::stride]:
        found = np.bincount(plane.ravel())
        counts[: len(found)] += found
    if volume.has_blanks:
        counts[0] = 0
    return counts


def _split(levels: NDArray[np.int64], weights: NDArray[np.float64]) -> float:
    """Otsu's threshold: the cut between two levels that sets the two sides' means furthest apart."""
    mass, moment = np.cumsum(weights), np.cumsum(weights * levels)
    between = (moment[-1] * mass[:-1] - moment[:-1] * mass[-1]) ** 2 / (mass[:-1] * (mass[-1] - mass[:-1]))
    cut = int(between.argmax())
    return float(levels[cut] + levels[cut + 1]) / 2
