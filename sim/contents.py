"""What the memory should hold, and so what each sample should get back."""

import numpy as np
from numpy.typing import NDArray

from hdl.window import SAMPLE_POSITIONS
from raycast.jit import compiled
from raycast.settings import Mode
from raycast.trace import Points

Voxels = NDArray[np.uint16]
NO_VOLUME: Voxels = np.empty((0, 0, 0), np.uint16)
OFFSETS = np.array(SAMPLE_POSITIONS) - 1


@compiled(inline="always")
def voxel_at(voxels: Voxels, x: int, y: int, z: int) -> np.uint16:
    """Without a volume, a hash of the position, so that a voxel from the wrong place still shows."""
    if voxels.size:
        return voxels[np.uint64(z), np.uint64(y), np.uint64(x)]
    mixed = (x | y << 16 | z << 32) * 0x2545_F491_4F6C_DD1D + 1
    return np.uint16((mixed ^ mixed >> 29) * 0x2545_F491_4F6C_DD1D >> 48)


def expected_voxels(voxels: Voxels, extent: tuple[int, int, int], samples: Points, mode: Mode) -> Voxels:
    """Each sample's 8 or 32 voxels, straight from the volume. The layout has no part in this."""
    gathered = np.empty((len(samples), mode.voxels), np.uint16)
    _gather(voxels, extent, samples, gathered)
    return gathered


@compiled()
def _gather(voxels: Voxels, extent: tuple[int, int, int], samples: Points, gathered: Voxels) -> None:
    for sample in range(len(samples)):
        for index in range(gathered.shape[1]):
            x = min(max(samples[sample, 0] + OFFSETS[index, 0], 0), extent[0] - 1)
            y = min(max(samples[sample, 1] + OFFSETS[index, 1], 0), extent[1] - 1)
            z = min(max(samples[sample, 2] + OFFSETS[index, 2], 0), extent[2] - 1)
            gathered[sample, index] = voxel_at(voxels, x, y, z)
