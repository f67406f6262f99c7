"""Textures as 8x8 tiles of 32-bit RGBA, each also stored halved again and again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from raycast.errors import InputError

TILE = 8
TILE_BYTES = TILE * TILE * 4
MAX_SIDE = 16384


@dataclass(frozen=True, eq=False)
class TileStore:
    """tiles: [tile, row, column]. levels: a row (first tile, width, height) for each size of each texture.

    Texture t has the levels from first_level[t], its full size, up to first_level[t + 1].
    """

    tiles: NDArray[np.uint32]
    levels: NDArray[np.int64]
    first_level: NDArray[np.int64]

    @classmethod
    def of(cls, textures: Sequence[NDArray[np.uint8]]) -> "TileStore":
        tiles, levels, first_level, count = [], [], [0], 0
        for texture in textures:
            for level in reductions(texture):
                height, width, _ = level.shape
                padded = np.pad(level, [(0, -height % TILE), (0, -width % TILE), (0, 0)]).view(np.uint32)
                blocks = padded.reshape(len(padded) // TILE, TILE, -1, TILE).swapaxes(1, 2)
                tiles.append(blocks.reshape(-1, TILE, TILE))
                levels.append((count, width, height))
                count += len(tiles[-1])
            first_level.append(len(levels))
        return cls(np.concatenate(tiles), np.array(levels), np.array(first_level))


def reductions(texture: NDArray[np.uint8]) -> list[NDArray[np.uint8]]:
    """The texture and its halvings. A side stops shrinking at 8."""
    sides = texture.shape[:2]
    if (
        texture.dtype != np.uint8
        or texture.shape[2:] != (4,)
        or not 1 <= min(sides) <= max(sides) <= MAX_SIDE
    ):
        raise InputError(f"a texture is rows x columns x RGBA bytes, with sides of 1 to {MAX_SIDE}")
    images = [Image.fromarray(texture)]
    while max(images[-1].size) > TILE:
        width, height = (max(min(side, TILE), (side + 1) // 2) for side in images[-1].size)
        images.append(images[-1].resize((width, height), Image.Resampling.BOX))
    return [np.asarray(image) for image in images]
