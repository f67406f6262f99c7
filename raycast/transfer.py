"""Transfer functions: from a data value to colour and opacity."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Differences and squares of data values must stay finite.
MAX_VALUE = 1e150


@dataclass(frozen=True, eq=False)
class TransferFunction:
    """Linear between rising `values` (data units) and held beyond the ends; `rgba` has a row for each."""

    values: NDArray[np.float64]
    rgba: NDArray[np.float64]

    def __call__(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.stack([np.interp(values, self.values, channel) for channel in self.rgba.T], axis=-1)
