"""The file behind the simulated SDRAMs."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hdl.config import Config
from hdl.layout import CHIP_BITS
from raycast.jit import compiled
from raycast.trace import Points
from sim.contents import Voxels, voxel_at
from sim.tables import key_tables

IMAGE_FILE = "sdram.bin"


class SdramImage:
    """A sparse file that gets each brick just before a request first needs it.

    Its layout is given in `voxmem_sdram.v`. Loading it directly spares a write for every voxel.
    """

    def __init__(self, config: Config, extent: tuple[int, int, int], voxels: Voxels, folder: Path) -> None:
        self._layout, self._extent, self._voxels = config.addressing, extent, voxels
        self._page = np.zeros((config.chips, config.part.columns), np.uint16)
        self._loaded = np.zeros(
            [-(-side // step) for side, step in zip(extent, self._layout.brick, strict=True)], bool
        )
        self._path = folder / IMAGE_FILE
        with self._path.open("wb") as file:
            file.truncate(config.part.banks * config.part.rows * self._page.nbytes)

    def cover(self, samples: Points) -> None:
        """Load every brick that a window around `samples` touches."""
        brick, keys = self._layout.brick, key_tables(self._layout)
        wanted = np.zeros_like(self._loaded)
        _mark_bricks(samples, self._extent, brick, wanted)
        with self._path.open("r+b") as file:
            for origin in np.argwhere(wanted & ~self._loaded) * brick:
                self._page.fill(0)
                _fill_page(self._voxels, keys, origin, np.minimum(origin + brick, self._extent), self._page)
                key = np.bitwise_xor.reduce(keys[range(3), origin])
                file.seek(int(key >> CHIP_BITS + self._layout.column_bits) * self._page.nbytes)
                file.write(self._page.astype(">u2").data)
        self._loaded |= wanted


@compiled()
def _mark_bricks(
    samples: Points, extent: tuple[int, int, int], brick: tuple[int, ...], wanted: NDArray[np.bool]
) -> None:
    for sample in range(len(samples)):
        x, y, z = samples[sample]
        for i in range(max(x - 1, 0) // brick[0], min(x + 2, extent[0] - 1) // brick[0] + 1):
            for j in range(max(y - 1, 0) // brick[1], min(y + 2, extent[1] - 1) // brick[1] + 1):
                for k in range(max(z - 1, 0) // brick[2], min(z + 2, extent[2] - 1) // brick[2] + 1):
                    wanted[i, j, k] = True


@compiled()
def _fill_page(
    voxels: Voxels, keys: NDArray[np.int64], low: NDArray[np.int64], high: NDArray[np.int64], page: Voxels
) -> None:
    for z in range(low[2], high[2]):
        for y in range(low[1], high[1]):
            for x in range(low[0], high[0]):
                key = keys[0, x] ^ keys[1, y] ^ keys[2, z]
                page[key & ((1 << CHIP_BITS) - 1), key >> CHIP_BITS & (page.shape[1] - 1)] = voxel_at(
                    voxels, x, y, z
                )
