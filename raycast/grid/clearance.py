"""The map for empty-space skipping: how far each macrocell is from one that can show something."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MACROCELL_BITS = 2
MACROCELL = 1 << MACROCELL_BITS
MAX_CLEARANCE = 16


def clearance_map(
    voxels: NDArray[np.uint16], visible: NDArray[np.bool_], has_blanks: bool
) -> NDArray[np.uint8]:
    """The chessboard distance from each macrocell to the nearest whose values reach a visible one.

    `visible` has an entry for each 16-bit value.
    """
    # Subtracting one wraps a blank round to the top, where it cannot be the lowest.
    blank = np.uint16(has_blanks)
    lowest = _over_macrocells(np.minimum, voxels - blank if has_blanks else voxels) + blank
    highest = _over_macrocells(np.maximum, voxels)
    visible_below = np.concatenate([[0], np.cumsum(visible)]).astype(np.int32)
    near = visible_below[1:][highest] > visible_below[lowest]
    if has_blanks:
        near &= highest > 0

    clearance = np.zeros(near.shape, np.uint8)
    for _ in range(MAX_CLEARANCE):
        clearance += ~near
        for axis in range(3):
            along = np.moveaxis(near, axis, 0)
            before = along.copy(order="K")
            along[1:] |= before[:-1]
            along[:-1] |= before[1:]
    return clearance


def _over_macrocells(extreme: Any, values: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """The extreme of the voxels at the corners of each macrocell's cells."""
    for axis in range(3):
        along = np.moveaxis(values, axis, 0)
        result = along[::MACROCELL].copy(order="K")
        for offset in range(1, MACROCELL + 1):
            layer = along[offset::MACROCELL]
            extreme(result[: len(layer)], layer, out=result[: len(layer)])
        values = np.moveaxis(result, 0, axis)
    return values
