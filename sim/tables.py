"""The layout's tables, in the form that Numba kernels take."""

import functools

import numpy as np
from numpy.typing import NDArray

from hdl.layout import Layout


@functools.cache
def key_tables(layout: Layout) -> NDArray[np.int64]:
    """A voxel's key is `keys[0, x] ^ keys[1, y] ^ keys[2, z]`; see `Layout.key_part`."""
    keys = np.zeros((3, max(layout.max_extent)), np.int64)
    for row, table in zip(keys, layout.tables(), strict=True):
        row[: len(table)] = table
    return keys
