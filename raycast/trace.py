"""A fetch trace: the reference points that a caster asks for, in order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.settings import Mode

Points = NDArray[np.uint16]
"""C-ordered rows of (x, y, z): the floor of each sample's position, always inside the extent."""


@dataclass(frozen=True)
class Trace:
    """`chunks()` streams the points from the start. `samples` is their number, where known beforehand."""

    extent: tuple[int, int, int]
    mode: Mode
    chunks: Callable[[], Iterator[Points]]
    made_by: Mapping[str, object] = field(default_factory=dict)
    samples: int | None = None


def check_extent(extent: Sequence[int]) -> tuple[int, int, int]:
    if len(extent) != 3 or not all(1 <= side <= 2**16 for side in extent):
        raise InputError(f"an extent is three sides from 1 to {2**16}, got {'x'.join(map(str, extent))}")
    return int(extent[0]), int(extent[1]), int(extent[2])
