"""What a user's task can do while it runs: compute, transfer, use the tile cache and send mail."""

import heapq
from collections.abc import Callable

import numpy as np

from cellmodel.costs import MachineCosts
from cellmodel.dma import LINE_BYTES, MAX_TRANSFER_BYTES, QUEUE_DEPTH, Traffic, check_tag, check_transfer
from cellmodel.errors import DmaError, MachineError

# Fills local store that no transfer has filled yet; as a float it is NaN.
UNDEFINED = 0xFF


def address_of(array: np.ndarray) -> int:
    """Every allocation counts as starting on a 128-byte line, so a slice is as aligned as its offset."""
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    return array.ctypes.data - owner.ctypes.data


def traffic_of(array: np.ndarray) -> Traffic:
    """The DMA that moves an array: one block if it is contiguous, else a list of its rows."""
    address = address_of(array)
    if array.flags.c_contiguous:
        whole, rest = divmod(array.nbytes, MAX_TRANSFER_BYTES)
        traffic = Traffic.singles(whole, MAX_TRANSFER_BYTES, address) if whole else Traffic()
        return traffic + Traffic.singles(1, rest, address) if rest else traffic
    row = array[0, ...]
    if not row.flags.c_contiguous:
        raise DmaError("DMA list rule: each element of a list, here each row, must be contiguous")
    Traffic.singles(1, row.nbytes, address + array.strides[0])  # the other rows must be aligned too
    return Traffic.lists(len(array), row.nbytes, address)


def undefined_like(array: np.ndarray) -> np.ndarray:
    return np.full(array.nbytes, UNDEFINED, np.uint8).view(array.dtype).reshape(array.shape)


def _checked(local: np.ndarray, remote: np.ndarray) -> Traffic:
    if local.shape != remote.shape or local.dtype != remote.dtype or not local.flags.c_contiguous:
        raise DmaError("DMA size rule: the local end is contiguous, with the shape and type of the other")
    traffic = traffic_of(remote)
    if traffic.transfers:
        first = min(int(traffic.bytes // traffic.transfers), 16)
        check_transfer(first, address_of(remote), address_of(local))
    return traffic


class Spe:
    """Handed to a task's function. It does what it is asked, and keeps the task's own clock in cycles."""

    def __init__(self, costs: MachineCosts, tile_number: Callable[[np.ndarray], int]) -> None:
        self.cycles = self.stalled = 0.0
        self.traffic = Traffic()
        self.scratch_bytes = 0
        self.tiles: list[int] = []
        self.mail: list[int] = []
        self._costs, self._tile_number = costs, tile_number
        self._pending: dict[int, list[tuple[np.ndarray, np.ndarray, float]]] = {}
        self._queue: list[float] = []
        self._port_free = self._mailbox_free = 0.0

    def compute(self, cycles: float) -> None:
        """Charge for computation. Transfers go on meanwhile."""
        if not 0 <= cycles < np.inf:
            raise MachineError(f"a task's cycles must be finite and not negative, not {cycles}")
        self.cycles += cycles

    def allocate(self, like: np.ndarray) -> np.ndarray:
        """A buffer in local store with the shape and type of `like`, held until the task ends."""
        self.scratch_bytes += (like.nbytes + 15) & ~15
        return undefined_like(like)

    def get(self, local: np.ndarray, remote: np.ndarray, tag: int = 0) -> None:
        """Start to fill `local` from main memory. The data is there only after `wait(tag)`."""
        self._transfer(local, remote, _checked(local, remote), tag)

    def put(self, local: np.ndarray, remote: np.ndarray, tag: int = 0) -> None:
        """Start to write `local` to main memory. It must stay as it is until `wait(tag)`."""
        self._transfer(remote, local, _checked(local, remote), tag)

    def wait(self, tag: int = 0) -> None:
        """Stall until every transfer with this tag is complete."""
        check_tag(tag)
        for target, source, done in self._pending.pop(tag, []):
            target[...] = source
            self._stall_until(done)

    def tile(self, tile: np.ndarray) -> np.ndarray:
        """A read-only tile of main memory, through the cache."""
        self.tiles.append(self._tile_number(tile))
        view = tile.view()
        view.flags.writeable = False
        return view

    def send(self, word: int) -> None:
        """Write to the outbound mailbox. It has one entry, so this stalls until the PPE has read the last."""
        if word not in range(2**32):
            raise MachineError(f"mailbox rule: a message is a whole number of 32 bits, not {word}")
        self._stall_until(self._mailbox_free)
        self._mailbox_free = self._now + self._costs.mailbox_latency.value * self._costs.clock.value
        self.mail.append(word)

    def finish(self) -> None:
        if self._pending:
            raise DmaError(f"DMA tag rule: the task ended without waiting for tag {min(self._pending)}")

    @property
    def _now(self) -> float:
        return self.cycles + self.stalled

    def _stall_until(self, time: float) -> None:
        self.stalled += max(time - self._now, 0)

    def _transfer(self, target: np.ndarray, source: np.ndarray, traffic: Traffic, tag: int) -> None:
        check_tag(tag)
        costs, done = self._costs, 0.0
        clock = costs.clock.value
        for _ in range(int(traffic.commands)):
            if len(self._queue) == QUEUE_DEPTH:
                self._stall_until(heapq.heappop(self._queue))
            self.stalled += costs.dma_setup.value
            moving = traffic.lines / traffic.commands * LINE_BYTES * clock / costs.memory_bandwidth.value
            self._port_free = max(self._port_free, self._now) + float(moving)
            done = self._port_free + costs.memory_latency.value * clock
            heapq.heappush(self._queue, done)
        self._pending.setdefault(tag, []).append((target, source, done))
        self.traffic += traffic
