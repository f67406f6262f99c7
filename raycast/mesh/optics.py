"""Emission and absorption along a stretch of ray over which the field is linear."""

import math
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from raycast.transfer import TransferFunction

BINS = 4096
# An opacity of 1 would be an infinite extinction.
MAX_OPACITY = 1 - 1e-7
# A stretch with more optical depth than this is cut up, because its front then hides its back.
THIN = 0.25
MAX_PIECES = 64

Light = tuple[float, float, float, float]
"""Red, green and blue gathered so far, and the share of light that still gets through."""


@dataclass(frozen=True, eq=False)
class Optics:
    """A transfer function integrated over the field's value, so that no peak falls between two samples.

    A value lies at `(value - start) * scale + 1` in bins; the first and last bins reach out for ever.
    table: for each bin, a line (four intercepts, four slopes) that gives the integral of extinction times red,
        green, blue and 1. Extinction is per opacity unit.
    """

    table: NDArray[np.float64]
    start: float
    scale: float

    @classmethod
    def of(cls, transfer: TransferFunction, low: float, high: float) -> "Optics":
        """For a field whose values run from `low` to `high`."""
        start, stop = np.clip([transfer.values[0], transfer.values[-1]], low, high)
        span = stop - start
        fine = 4
        samples = start + span * (np.arange(BINS * fine) + 0.5) / (BINS * fine)
        rgba = transfer(np.concatenate([[low] * fine, samples, [high] * fine]))
        extinction = -np.log1p(-np.minimum(rgba[:, 3:], MAX_OPACITY))
        rgba[:, 3] = 1
        slopes = (rgba * extinction).reshape(-1, fine, 4).mean(axis=1)
        bins = np.arange(len(slopes))[:, None]
        intercepts = np.cumsum(slopes, axis=0) - slopes * (bins + 1)
        return cls(np.hstack([intercepts, slopes]), start, BINS / span if span else 0.0)

    def in_bins(self, values: NDArray[np.float64]) -> NDArray[np.float32]:
        return np.clip((values - self.start) * self.scale + 1, -1e30, 1e30).astype(np.float32)


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"}, forceinline=True)
def _optical_depth(table: NDArray[np.float64], front: float, back: float, length: float) -> Light:
    """Of a stretch whose value runs from `front` to `back`: weighted by red, green and blue, and plain."""
    # A constant value is widened a little, which is quicker than a branch that cannot be predicted.
    least = 1e-3 + 1e-7 * abs(front)
    front, back = min(front, back), max(front, back) + least
    i = np.uint32(min(max(front, 0.0), BINS + 1.0))
    j = np.uint32(min(max(back, 0.0), BINS + 1.0))
    share = length / (back - front)
    return (
        (table[j, 0] + table[j, 4] * back - (table[i, 0] + table[i, 4] * front)) * share,
        (table[j, 1] + table[j, 5] * back - (table[i, 1] + table[i, 5] * front)) * share,
        (table[j, 2] + table[j, 6] * back - (table[i, 2] + table[i, 6] * front)) * share,
        (table[j, 3] + table[j, 7] * back - (table[i, 3] + table[i, 7] * front)) * share,
    )


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"}, forceinline=True)
def _absorb(light: Light, depth: Light) -> Light:
    tau = depth[3]
    if tau > THIN:
        alpha_per_tau = -math.expm1(-tau) / tau
    else:
        alpha_per_tau = 1 + tau * (-1 / 2 + tau * (1 / 6 + tau * (-1 / 24 + tau * (1 / 120))))
    weight = light[3] * alpha_per_tau
    return (
        light[0] + weight * depth[0],
        light[1] + weight * depth[1],
        light[2] + weight * depth[2],
        light[3] - weight * tau,
    )


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"}, forceinline=True)
def integrate(light: Light, table: NDArray[np.float64], front: float, back: float, length: float) -> Light:
    """Add a stretch of `length` opacity units behind `light`. `front` and `back` are values in bins."""
    depth = _optical_depth(table, front, back, length)
    if not depth[3] > THIN:
        return _absorb(light, depth)
    pieces = int(min(depth[3] / THIN + 1, MAX_PIECES))
    step = (back - front) / pieces
    for piece in range(pieces):
        start = front + piece * step
        light = _absorb(light, _optical_depth(table, start, start + step, length / pieces))
    return light
