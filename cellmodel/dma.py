"""The rules of DMA, and the traffic that a batch of tasks makes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellmodel.errors import DmaError

MAX_TRANSFER_BYTES = 16 * 1024
MAX_LIST_ELEMENTS = 2048
QUEUE_DEPTH = 16
TAGS = 32
LINE_BYTES = 128

Counts = NDArray[np.int64] | int


def check_transfer(size: int, address: int = 0, local_address: int = 0) -> None:
    """Raise DmaError unless one transfer may move `size` bytes between these two addresses."""
    if size > MAX_TRANSFER_BYTES:
        raise DmaError(f"DMA size rule: one transfer moves at most {MAX_TRANSFER_BYTES} bytes, not {size}")
    if size < 0 or (size % 16 and size not in (1, 2, 4, 8)):
        raise DmaError(f"DMA size rule: a transfer is 1, 2, 4 or 8 bytes or a multiple of 16, not {size}")
    alignment = min(size, 16) or 1
    for side in (address, local_address):
        if side % alignment:
            raise DmaError(
                f"DMA alignment rule: {size} bytes must be {alignment}-byte aligned, and {side:#x} is not"
            )
    if size and (address - local_address) % 16:
        raise DmaError(
            f"DMA alignment rule: the low four bits of {address:#x} and {local_address:#x} must be equal"
        )


def check_tag(tag: int) -> None:
    if tag not in range(TAGS):
        raise DmaError(f"DMA tag rule: tags are 0 to {TAGS - 1}, not {tag}")


@dataclass(frozen=True, eq=False)
class Traffic:
    """DMA of one stage, per task or alike for all. Build it with the methods below, which check the rules.

    A command takes one place in the queue and is a single transfer or a list of them. The bus moves 128-byte
    lines, so a smaller transfer takes as long as a whole line.
    """

    commands: Counts = 0
    transfers: Counts = 0
    bytes: Counts = 0
    lines: Counts = 0

    @classmethod
    def lists(cls, elements: ArrayLike, size: int, address: int = 0) -> "Traffic":
        """One DMA list for each task, of `elements` transfers of `size` bytes."""
        single = cls.singles(elements, size, address)
        longest = np.max(single.transfers, initial=0)
        if longest > MAX_LIST_ELEMENTS:
            raise DmaError(f"DMA list rule: a list has at most {MAX_LIST_ELEMENTS} elements, not {longest}")
        return cls(np.minimum(single.transfers, 1), single.transfers, single.bytes, single.lines)

    @classmethod
    def singles(cls, count: ArrayLike, size: int, address: int = 0) -> "Traffic":
        """`count` commands for each task, of one transfer of `size` bytes."""
        check_transfer(size, address, address % 16)
        counts = _counts(count)
        return cls(counts, counts, counts * size, counts * -(-(address % LINE_BYTES + size) // LINE_BYTES))

    @classmethod
    def blocks(cls, size: ArrayLike) -> "Traffic":
        """An aligned block of `size` bytes for each task, padded to 16 and cut into transfers of 16 KB."""
        padded = (_counts(size) + 15) & ~15
        pieces = (padded + MAX_TRANSFER_BYTES - 1) // MAX_TRANSFER_BYTES
        return cls(pieces, pieces, padded, (padded + LINE_BYTES - 1) // LINE_BYTES)

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(
            self.commands + other.commands,
            self.transfers + other.transfers,
            self.bytes + other.bytes,
            self.lines + other.lines,
        )


def _counts(values: ArrayLike) -> NDArray[np.int64]:
    counts = np.asarray(values, np.int64)
    if counts.min(initial=0) < 0:
        raise DmaError(f"DMA size rule: a size or count cannot be negative, as {counts.min()} is")
    return counts
