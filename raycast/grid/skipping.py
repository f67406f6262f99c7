"""The maps for empty-space skipping: which cells can show something, and how far away the nearest one is.

A cell is the space between eight voxels. A sample is fetched only if its own cell can show something.
"""

import numpy as np
from numpy.typing import NDArray

from raycast.grid.lanes import WIDTH, bits, gather, kernel, load, maximum, minimum
from raycast.grid.shading import Look, Source

MACROCELL_BITS = 2
MACROCELL = 1 << MACROCELL_BITS
MAX_CLEARANCE = 16


def cell_map(source: Source, shape: tuple[int, ...], look: Look) -> NDArray[np.uint8]:
    """A bit for each cell, set if some value between its corners' has opacity. `shape` is the source's."""
    shown = np.concatenate([[0], np.cumsum(look.opacity > 0)]).astype(np.int32)
    entries = (np.arange(1 << 16) - int(look.first_value)) * int(look.entries_per_value)
    entries = entries.clip(0, len(look.opacity) - 1)
    shown_below, shown_up_to = shown[entries], shown[entries + 1]

    cells = np.zeros((shape[0], shape[1], shape[2] // 8), np.uint8)
    # The planes left over are padding, which also lets the walk read four bytes at a time.
    words = cells[:-3].view(np.uint16).ravel()
    _mark_cells(
        source, shown_below, shown_up_to, int(np.searchsorted(shown_up_to, 1)), look.has_blanks, words
    )
    return cells


@kernel
def _mark_cells(
    source: Source,
    shown_below: NDArray[np.int32],
    shown_up_to: NDArray[np.int32],
    first_shown: int,
    has_blanks: bool,
    words: NDArray[np.uint16],
) -> None:
    voxels, offsets = source
    for word in range(len(words)):
        low = high = load(voxels, word * WIDTH + offsets[0])
        for corner in range(1, 8):
            value = load(voxels, word * WIDTH + offsets[corner >> 1] + (corner & 1))
            low, high = minimum(low, value), maximum(high, value)
        if bits(high > first_shown - 1):
            shows = gather(shown_up_to, 0, high) > gather(shown_below, 0, low)
            words[word] = bits(shows & (low > has_blanks - 1))


def coarsen(cells: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """The map in which a cube of `side` cells, at most 8, is skipped only as a whole."""
    if side == 1:
        return cells
    groups = np.unpackbits(np.arange(256, dtype=np.uint8)).reshape(-1, side)
    along_x = np.packbits(groups.any(axis=1).repeat(side))
    spread = along_x[_merge_rows(cells, side)].repeat(side, axis=0).repeat(side, axis=1)
    return np.ascontiguousarray(spread[: cells.shape[0], : cells.shape[1]])


def clearance_map(cells: NDArray[np.uint8], extent: tuple[int, int, int]) -> NDArray[np.uint8]:
    """The chessboard distance, in macrocells, from each macrocell to the nearest with a cell that shows."""
    width, height, depth = extent
    merged = _merge_rows(cells[:depth, :height], MACROCELL)
    near = np.stack([merged & 0x0F > 0, merged & 0xF0 > 0], axis=-1).reshape(*merged.shape[:2], -1)
    near = near[..., : -(-width // MACROCELL)].copy()

    clearance = np.zeros(near.shape, np.uint8)
    for _ in range(MAX_CLEARANCE):
        clearance += ~near
        for axis in range(3):
            along = np.moveaxis(near, axis, 0)
            before = along.copy(order="K")
            along[1:] |= before[:-1]
            along[:-1] |= before[1:]
    return clearance


def _merge_rows(cells: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """One row for each `side` by `side` of them."""
    merged = np.zeros_like(cells[::side, ::side])
    for z, y in np.ndindex(side, side):
        part = cells[z::side, y::side]
        merged[: part.shape[0], : part.shape[1]] |= part
    return merged
