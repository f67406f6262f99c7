"""From samples to the memory's requests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hdl.config import Config
from raycast.jit import compiled
from raycast.settings import Mode
from raycast.trace import Points

LANE_VALID = 0x40


@dataclass(frozen=True)
class Requests:
    """Consecutive samples as requests.

    points: a reference point each, or a window's origin where there are lanes.
    lanes: a row of eight bytes each in the layout of `hdl.ports.LANE`, or no rows when nothing is packed.
    samples: the reference points that they serve, in order.
    """

    points: Points
    lanes: NDArray[np.uint8]
    samples: Points

    @staticmethod
    def none() -> "Requests":
        return one_each(np.empty((0, 3), np.uint16))

    def __len__(self) -> int:
        return len(self.points)

    def per_sample(self, amounts: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Charge each request's amount to its first sample."""
        if not len(self.lanes):
            return amounts
        served = np.bitwise_count(
            self.lanes.view(np.uint64)[:, 0] & np.uint64(LANE_VALID * 0x0101_0101_0101_0101)
        )
        spread = np.zeros(len(self.samples), np.uint8)
        spread[np.cumsum(served) - served] = amounts
        return spread

    def split(self, count: int) -> tuple["Requests", "Requests"]:
        """The first `count` requests and the rest."""
        served = np.count_nonzero(self.lanes[:count]) if len(self.lanes) else count
        return (
            Requests(self.points[:count], self.lanes[:count], self.samples[:served]),
            Requests(self.points[count:], self.lanes[count:], self.samples[served:]),
        )


def packs(config: Config, mode: Mode) -> bool:
    """Whether samples share requests. A quality sample needs a window to itself."""
    return config.lanes > 1 and mode == Mode.FAST


def one_each(samples: Points) -> Requests:
    return Requests(samples, np.empty((0, 8), np.uint8), samples)


def pack(samples: Points) -> Requests:
    """Pack consecutive samples, eight at most, while they fit one window. Greedy gives the fewest packets."""
    origins, lanes = np.empty((len(samples), 3), np.uint16), np.zeros((len(samples), 8), np.uint8)
    count = _pack(samples, origins, lanes)
    return Requests(origins[:count], lanes[:count], samples)


class Packer:
    """Makes a stream of chunks into requests that do not depend on where the chunks were cut."""

    def __init__(self, packing: bool) -> None:
        self._packing = packing
        self._open: Points = np.empty((0, 3), np.uint16)

    def feed(self, samples: Points) -> Requests:
        if not self._packing:
            return one_each(samples)
        packets = pack(np.concatenate([self._open, samples]))
        closed, last = packets.split(max(len(packets) - 1, 0))
        self._open = last.samples.copy()
        return closed

    def flush(self) -> Requests:
        return pack(self._open) if self._packing else Requests.none()


@compiled()
def _pack(samples: Points, origins: Points, lanes: NDArray[np.uint8]) -> int:
    count = start = 0
    while start < len(samples):
        x0 = x1 = np.int64(samples[start, 0])
        y0 = y1 = np.int64(samples[start, 1])
        z0 = z1 = np.int64(samples[start, 2])
        end = start + 1
        while end < min(start + 8, len(samples)):
            x, y, z = np.int64(samples[end, 0]), np.int64(samples[end, 1]), np.int64(samples[end, 2])
            if max(x - x0, x1 - x, y - y0, y1 - y, z - z0, z1 - z) > 2:
                break
            x0, y0, z0, x1, y1, z1 = min(x0, x), min(y0, y), min(z0, z), max(x1, x), max(y1, y), max(z1, z)
            end += 1
        origins[count, 0], origins[count, 1], origins[count, 2] = x0, y0, z0
        for at in range(start, end):
            offsets = (samples[at, 0] - x0) | (samples[at, 1] - y0) << 2 | (samples[at, 2] - z0) << 4
            lanes[count, at - start] = offsets | LANE_VALID
        count, start = count + 1, end
    return count
