"""What the grid caster's work costs on an SPE, and what it keeps in local store."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellmodel.costs import Cost, assumed
from raycast.settings import Mode, Sampling


@dataclass(frozen=True)
class GridCosts:
    """Estimates from operation counts, for four samples at once in the SPU's 4-wide floats."""

    aim: Cost = assumed(15, "cycles", "set up one ray and clip it to the volume")
    probe: Cost = assumed(
        100, "cycles", "one step of sixteen rays through the skipping map, with its fetches"
    )
    list_setup: Cost = assumed(100, "cycles", "start one DMA list and wait on its tag")
    strip: Cost = assumed(40, "cycles", "load and store the colours of a packet's rays")
    sample: Cost = assumed(30, "cycles", "address, interpolate, classify and composite one sample")
    shade: Cost = assumed(15, "cycles", "one sample's gradient from eight voxels, and its lighting")
    central_gradient: Cost = assumed(20, "cycles", "on top of that, for a gradient from 32 voxels")

    def per_sample(self, sampling: Sampling) -> float:
        gradient = self.central_gradient.value * (sampling.mode is Mode.QUALITY)
        return self.sample.value + (self.shade.value + gradient) * sampling.shade

    def per_list(
        self, sampling: Sampling, strips: NDArray[np.int64], samples: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        return self.list_setup.value + strips * float(self.strip.value) + samples * self.per_sample(sampling)


# Bytes of local store.
TRANSFER_AND_SKIPPING = 16 * 1024
VOXEL_BUFFER = 16 * 1024
COLOUR_BUFFER = 4 * 1024
LIST_ELEMENT = 8
COLOUR = 16
RAY = COLOUR + 4  # and its next step
