"""A scan as the memory holds it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Volume:
    """16-bit voxels on a regular grid.

    voxels: C-ordered and indexed [z, y, x].
    axes: column i is the step in world space from a voxel to the next along axis i (x, y, z). The columns
        need not be orthogonal (a tilted gantry shears them) or right-handed.
    scale, offset: a voxel stands for the data value `voxel * scale + offset`.
    has_blanks: voxel 0 stands for missing data, which is transparent under any transfer function.
    notes: what reading did to the file's data that its user should know.
    """

    voxels: NDArray[np.uint16]
    axes: NDArray[np.float64] = field(default_factory=lambda: np.eye(3))
    scale: float = 1.0
    offset: float = 0.0
    has_blanks: bool = False
    notes: tuple[str, ...] = ()

    @property
    def extent(self) -> tuple[int, int, int]:
        depth, height, width = self.voxels.shape
        return width, height, depth
