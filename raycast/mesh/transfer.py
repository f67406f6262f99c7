"""Transfer functions for a mesh's field."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from raycast.transfer import TransferFunction
from raycast.transfer_files import choose_transfer
from raycast.volume import Volume

LEVELS = 65534
# The share of values at each end that the default's colours do not reach out to.
OUTLIERS = 0.002
# Blue through green and yellow to red, from the lowest value to the highest.
PALETTE = np.array(
    [(0.25, 0.2, 0.9), (0.1, 0.55, 1.0), (0.1, 0.85, 0.75), (0.55, 0.95, 0.25), (1, 0.8, 0.1), (1, 0.2, 0.1)]
)


def field_transfer(name_or_path: str | Path | None, values: NDArray[np.float64]) -> TransferFunction:
    """A preset fitted to these values, or a file. None and `auto` give `default_transfer`."""
    if str(name_or_path or "auto").lower() == "auto":
        return default_transfer(values)
    levels, scale, offset = to_levels(values[np.isfinite(values)])
    row = Volume(
        np.rint(levels).astype(np.uint16).reshape(1, 1, -1), np.eye(3), scale, offset, has_blanks=True
    )
    return choose_transfer(name_or_path, row)


def to_levels(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], float, float]:
    """Values spread over the voxels 1 to 65535, and the scale and offset that undo it."""
    least = float(values.min())
    scale = (float(values.max()) - least) / LEVELS or 1.0
    return (values - least) / scale + 1, scale, least - scale


def default_transfer(values: NDArray[np.float64]) -> TransferFunction:
    """Colours spread evenly over the values that occur, faint in the middle and denser towards both ends."""
    shares = np.linspace(0, 1, 21)
    values = values[np.isfinite(values)]
    quantiles = np.quantile(values[:: 1 + len(values) // 200_000], shares.clip(OUTLIERS, 1 - OUTLIERS))
    knots, repeats = np.unique(quantiles, return_inverse=True)
    shares = np.bincount(repeats, shares) / np.bincount(repeats)
    colours = [np.interp(shares, np.linspace(0, 1, len(PALETTE)), channel) for channel in PALETTE.T]
    return TransferFunction(knots, np.column_stack([*colours, 0.006 + 0.05 * (2 * shares - 1) ** 2]))
