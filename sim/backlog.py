"""Pairs chunks of samples with per-sample results that arrive later, cut differently."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

NOTHING = np.empty(0)


class Backlog:
    def __init__(self) -> None:
        self._claims: deque[tuple[int, Callable[[NDArray[Any]], object]]] = deque()
        self._arrived: list[NDArray[Any]] = []

    def claim(self, rows: int, use: Callable[[NDArray[Any]], object]) -> None:
        """Call `use` with the next `rows` rows, once they are all there."""
        self._claims.append((rows, use))

    def supply(self, arrays: Iterable[NDArray[Any]]) -> None:
        self._arrived += [array for array in arrays if len(array)]
        while self._claims and self._claims[0][0] <= sum(map(len, self._arrived)):
            rows, use = self._claims.popleft()
            joined = (
                self._arrived[0] if len(self._arrived) == 1 else np.concatenate(self._arrived or [NOTHING])
            )
            self._arrived = [joined[rows:]] if rows < len(joined) else []
            use(joined[:rows])
