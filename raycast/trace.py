"""A fetch trace: the reference points that a caster asks for, in order."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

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
