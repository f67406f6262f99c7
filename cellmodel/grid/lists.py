"""From a tile's strips to DMA lists. Each SPE owns some packets, whose colours stay in its local store."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raycast.grid.lanes import WIDTH, count_bits, kernel
from raycast.grid.packets import SIDE, Tile
from raycast.grid.strips import LANE_QUADS, Strips

Integers = NDArray[np.int64]

# A sort key is, from the top: phase, SPE, and the piece's index, which keeps each ray's pieces in order.
_INDEX_BITS = 26
_SPE_BITS = 3
_SPE_MASK = (1 << _SPE_BITS) - 1
_RAY_MASKS = 0x10001 << np.arange(WIDTH, dtype=np.uint32)
_QUAD_MASKS = np.array([_RAY_MASKS[quad == LANE_QUADS].sum() for quad in range(4)], np.uint32)


@dataclass(frozen=True, eq=False)
class Lists:
    """A tile's DMA lists, phase by phase. List i is pieces[starts[i]:starts[i + 1]]."""

    pieces: Strips
    starts: Integers
    samples: Integers
    phases: Integers
    spes: Integers

    def strips(self, chosen: Integers) -> Strips:
        """The strips of the chosen lists, one list after another."""
        strips = np.empty((int((self.starts[chosen + 1] - self.starts[chosen]).sum()), 3), np.uint32)
        _collect(self.pieces.ravel(), self.starts, chosen, strips.ravel())
        return strips


def owners(tile: Tile, spes: int) -> NDArray[np.uint8]:
    """Each packet's SPE. They are dealt like cards, so that every box gives all SPEs about the same work."""
    rows, columns = np.ogrid[: (tile.bottom - tile.top) // SIDE, : (tile.right - tile.left) // SIDE]
    skew = (1, 1, 1, 2, 2, 2, 3, 3)[spes - 1]
    return ((rows * skew + columns) % spes).astype(np.uint8)


def by_ray(strips: Strips, quads: bool) -> tuple[Strips, Integers]:
    """Pieces of one ray each, or of one quad, ray after ray. All are of one phase."""
    strips = strips[np.argsort(strips[:, 0], kind="stable")]
    pieces = np.empty((int(np.bitwise_count(strips[:, 2]).sum()), 3), np.uint32)
    count = _unpick(strips, _QUAD_MASKS if quads else _RAY_MASKS, pieces)
    return pieces[:count], np.zeros(count, np.int64)


def make_lists(pieces: Strips, phases: Integers, tile: Tile, owner: NDArray[np.uint8], longest: int) -> Lists:
    """Each SPE's share of each phase, in lists of at most `longest` samples. `phases` is overwritten."""
    keys = phases
    _make_keys(pieces, owner, tile.top, tile.left, keys)
    keys.sort()
    starts, samples = np.empty(len(keys) + 1, np.int64), np.empty(len(keys), np.int64)
    in_order = np.empty_like(pieces)
    count = _cut(pieces, keys, longest, in_order, starts, samples)
    groups = keys[starts[:count]] >> _INDEX_BITS
    return Lists(in_order, starts[: count + 1], samples[:count], groups >> _SPE_BITS, groups & _SPE_MASK)


@kernel
def _unpick(strips: Strips, masks: NDArray[np.uint32], pieces: Strips) -> int:
    count = start = 0
    for stop in range(1, len(strips) + 1):
        if stop == len(strips) or strips[stop, 0] != strips[start, 0]:
            for mask in masks:
                for index in range(start, stop):
                    if strips[index, 2] & mask:
                        pieces[count, 0], pieces[count, 1] = strips[index, 0], strips[index, 1]
                        pieces[count, 2] = strips[index, 2] & mask
                        count += 1
            start = stop
    return count


@kernel
def _make_keys(pieces: Strips, owner: NDArray[np.uint8], top: int, left: int, keys: Integers) -> None:
    for index in range(len(pieces)):
        packet = np.int64(pieces[index, 0])
        spe = owner[((packet >> 16) - top) // SIDE, ((packet & 0xFFFF) - left) // SIDE]
        keys[index] = (keys[index] << _SPE_BITS | spe) << _INDEX_BITS | index


@kernel
def _cut(
    pieces: Strips, keys: Integers, longest: int, in_order: Strips, starts: Integers, samples: Integers
) -> int:
    # A loop of its own, without branches, so that its cache misses overlap.
    for place in range(len(keys)):
        for column in range(3):
            in_order[place, column] = pieces[keys[place] & (1 << _INDEX_BITS) - 1, column]

    count, group, held = 0, -1, 0
    for place in range(len(keys)):
        size = count_bits(in_order[place, 2])
        if keys[place] >> _INDEX_BITS != group or held + size > longest:
            group, held = keys[place] >> _INDEX_BITS, 0
            starts[count] = place
            count += 1
        held += size
        samples[count - 1] = held
    starts[count] = len(keys)
    return count


@kernel
def _collect(
    pieces: NDArray[np.uint32], starts: Integers, chosen: Integers, strips: NDArray[np.uint32]
) -> None:
    done = np.uint64(0)
    for which in chosen:
        for word in range(np.uint64(3 * starts[which]), np.uint64(3 * starts[which + 1])):
            strips[done] = pieces[word]
            done += np.uint64(1)
