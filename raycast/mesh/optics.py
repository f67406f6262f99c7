"""Emission and absorption along a stretch of ray over which the field is linear."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raycast.jit import compiled
from raycast.transfer import TransferFunction

# A transfer function gets enough bins to put four between its two closest rows, within these limits.
MIN_BINS, MAX_BINS = 1 << 12, 1 << 17
# An opacity of 1 would be an infinite extinction.
MAX_OPACITY = 1 - 1e-7
# A stretch with more optical depth than this is cut up, because its front then hides its back.
THIN = 0.25
MAX_PIECES = 64

Light = tuple[float, float, float, float]
"""Red, green and blue gathered so far, and the share of light that still gets through."""
Span = tuple[float, float, float, Any, Any]
"""The lowest and highest value, the length for each bin between them, and their bins."""


@dataclass(frozen=True, eq=False)
class Optics:
    """A transfer function integrated over the field's value, so that no peak falls between two samples.

    A value lies at `(value - start) * scale + 1` in bins; the first and last bins reach out for ever.
    table: for each bin, a line (four intercepts, four slopes) that gives the integral of extinction times
        red, green, blue and 1. Extinction is per opacity unit.
    """

    table: NDArray[np.float64]
    start: float
    scale: float

    @classmethod
    def of(cls, transfer: TransferFunction, low: float, high: float) -> "Optics":
        """For a field whose values run from `low` to `high`."""
        start, stop = np.clip([transfer.values[0], transfer.values[-1]], low, high)
        span = stop - start
        gaps = np.diff(transfer.values)
        closest = gaps[gaps > 1e-9 * span].min(initial=np.inf)  # closer rows make a step
        count, fine = int(np.clip(4 * span / closest, MIN_BINS, MAX_BINS)), 4
        samples = start + span * (np.arange(count * fine) + 0.5) / (count * fine)
        rgba = transfer(np.concatenate([[low] * fine, samples, [high] * fine]))
        extinction = -np.log1p(-np.minimum(rgba[:, 3:], MAX_OPACITY))
        rgba[:, 3] = 1
        slopes = (rgba * extinction).reshape(-1, fine, 4).mean(axis=1)
        bins = np.arange(len(slopes))[:, None]
        intercepts = np.cumsum(slopes, axis=0) - slopes * (bins + 1)
        return cls(np.hstack([intercepts, slopes]), start, count / span if span else 0.0)

    def in_bins(self, values: NDArray[np.float64]) -> NDArray[np.float32]:
        return np.clip((values - self.start) * self.scale + 1, -1e30, 1e30).astype(np.float32)


inlined = compiled(error_model="numpy", fastmath={"contract"}, forceinline=True)


@inlined
def span_of(front: float, back: float, length: float, bins: int) -> Span:
    """A stretch of `length` opacity units whose value, in bins, runs from `front` to `back`."""
    # A constant value is widened a little, which is quicker than a branch that cannot be predicted.
    low, high = min(front, back), max(front, back) + 1e-3 + 1e-7 * abs(front)
    return low, high, length / (high - low), _bin(low, bins), _bin(high, bins)


@inlined
def _bin(value: float, bins: int) -> Any:
    # Written so that the NaN of an idle lane still gives a bin.
    return np.uint32(min(value, bins - 1.0) if value > 0 else 0.0)


@inlined
def optical_depth(table: NDArray[np.float64], span: Span) -> Light:
    """Weighted by red, green and blue, and plain."""
    low, high, share, i, j = span
    return (
        (table[j, 0] + table[j, 4] * high - (table[i, 0] + table[i, 4] * low)) * share,
        (table[j, 1] + table[j, 5] * high - (table[i, 1] + table[i, 5] * low)) * share,
        (table[j, 2] + table[j, 6] * high - (table[i, 2] + table[i, 6] * low)) * share,
        (table[j, 3] + table[j, 7] * high - (table[i, 3] + table[i, 7] * low)) * share,
    )


@inlined
def thin_share(tau: float) -> float:
    """Alpha over optical depth, up to THIN."""
    return 1 + tau * (-1 / 2 + tau * (1 / 6 + tau * (-1 / 24 + tau * (1 / 120))))


@inlined
def absorb(light: Light, depth: Light, share: float) -> Light:
    """Add a stretch behind `light`. `share` is its alpha over its optical depth."""
    weight = light[3] * share
    red, green, blue = (
        light[0] + weight * depth[0],
        light[1] + weight * depth[1],
        light[2] + weight * depth[2],
    )
    return red, green, blue, light[3] - weight * depth[3]


@inlined
def absorb_thick(
    light: Light, table: NDArray[np.float64], front: float, back: float, length: float, tau: float
) -> Light:
    """Add a stretch of optical depth `tau` piece by piece."""
    pieces = int(min(tau / THIN + 1, MAX_PIECES))
    step = (back - front) / pieces
    for piece in range(pieces):
        start = front + piece * step
        depth = optical_depth(table, span_of(start, start + step, length / pieces, len(table)))
        share = -math.expm1(-depth[3]) / depth[3] if depth[3] > THIN else thin_share(depth[3])
        light = absorb(light, depth, share)
    return light
