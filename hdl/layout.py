"""Where a voxel lives: its chip, and eta's bank, row and column there."""

from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from operator import xor
from typing import NamedTuple

from hdl.errors import ConfigError
from hdl.parts import Part

Shape = tuple[int, ...]
CHIP_BITS = 6


class LayoutKind(StrEnum):
    BLOCK = "block"
    LINEAR = "linear"


class Location(NamedTuple):
    """A chip's number is its module's, times the units in a module, plus its unit's."""

    chip: int
    bank: int
    row: int
    column: int


def log2(power: int) -> int:
    return power.bit_length() - 1


def show_shape(shape: Shape) -> str:
    return "x".join(map(str, shape))


@dataclass(frozen=True)
class Layout:
    """Voxels repeat over the chips every `period` along each axis; the rest of a coordinate is the address.

    An address holds the column in its low bits, then the bank, then the row. `flips[axis][bit]` are the
    address bits which that bit of `coordinate // period` flips, so the three axes combine by exclusive or.
    """

    period: int
    column_bits: int
    bank_bits: int
    row_bits: int
    flips: tuple[tuple[int, ...], ...]

    @property
    def max_extent(self) -> Shape:
        return tuple(self.period << len(axis) for axis in self.flips)

    @property
    def block(self) -> Shape:
        """The voxels of one unit that share a page."""
        return tuple(1 << sum(flip >> self.column_bits == 0 for flip in axis) for axis in self.flips)

    @property
    def brick(self) -> Shape:
        """The voxels that share a page number across all units."""
        return tuple(side * self.period for side in self.block)

    def chip_part(self, axis: int, coordinate: int) -> int:
        """The bits of the chip's number that one coordinate sets."""
        module, unit = coordinate & 1, coordinate >> 1 & 1
        return (module * 8 + unit if self.period == 4 else module) << axis

    def residues(self, chip: int) -> Shape:
        """The coordinates, modulo the period, of every voxel in `chip`."""
        return tuple(
            next(r for r in range(self.period) if chip & self.chip_part(axis, 3) == self.chip_part(axis, r))
            for axis in range(3)
        )

    def key_part(self, axis: int, coordinate: int) -> int:
        """One coordinate's share of a voxel's key: its address above `CHIP_BITS` of chip number."""
        inside = coordinate // self.period
        address = reduce(xor, (flip for bit, flip in enumerate(self.flips[axis]) if inside >> bit & 1), 0)
        return address << CHIP_BITS | self.chip_part(axis, coordinate)

    def tables(self) -> list[list[int]]:
        """`key_part` of every coordinate, for each axis."""
        return [[self.key_part(axis, at) for at in range(side)] for axis, side in enumerate(self.max_extent)]

    def locate(self, x: int, y: int, z: int) -> Location:
        if not all(0 <= at < side for at, side in zip((x, y, z), self.max_extent, strict=True)):
            raise ConfigError(f"voxel {x}, {y}, {z} is outside the memory's {show_shape(self.max_extent)}")
        address, chip = divmod(
            self.key_part(0, x) ^ self.key_part(1, y) ^ self.key_part(2, z), 1 << CHIP_BITS
        )
        page, column = divmod(address, 1 << self.column_bits)
        row, bank = divmod(page, 1 << self.bank_bits)
        return Location(chip, bank, row, column)


def _grow(bits: list[int], extra: int) -> list[int]:
    """Give `extra` bits to the shortest axes; y goes first, as in the paper's 8x16x8 block."""
    bits = list(bits)
    for _ in range(extra):
        bits[min((1, 0, 2), key=bits.__getitem__)] += 1
    return bits


def _block_bits(part: Part, block: Shape | None) -> list[int]:
    if block is None:
        return _grow([0, 0, 0], log2(part.columns))
    if len(block) != 3 or any(side < 1 or side & (side - 1) for side in block):
        raise ConfigError(f"block must be three powers of two, such as 8x16x8, not {show_shape(block)}")
    bits = [log2(side) for side in block]
    if 1 << sum(bits) > part.columns:
        raise ConfigError(
            f"block {show_shape(block)} holds {1 << sum(bits)} voxels, "
            f"but a page of {part.name} holds {part.columns}"
        )
    return bits


def make_layout(part: Part, chips: int, kind: LayoutKind, block: Shape | None = None) -> Layout:
    """Lay a volume out over `chips` of `part`. A block smaller than a page leaves the rest unused."""
    column_bits, bank_bits, row_bits = log2(part.columns), log2(part.banks), log2(part.rows)
    if kind == LayoutKind.LINEAR and block is not None:
        raise ConfigError("block has no meaning with the linear layout")
    inner = _block_bits(part, block)
    total = _grow(inner, bank_bits + row_bits)
    every_bit = [(axis, bit) for axis in range(3) for bit in range(total[axis])]

    if kind == LayoutKind.LINEAR:
        flip = {source: 1 << place for place, source in enumerate(every_bit)}
    else:
        in_block = [(axis, bit) for axis, bit in every_bit if bit < inner[axis]]
        in_page = [source for source in every_bit if source not in in_block]
        steps = [(axis, bit) for axis, bit in in_page if bit == inner[axis]]
        in_bank = (steps + [source for source in in_page if source not in steps])[:bank_bits]
        in_row = [source for source in in_page if source not in in_bank]
        flip = {source: 1 << place for place, source in enumerate(in_block)}
        flip |= {source: 1 << place for place, source in enumerate(in_bank + in_row, column_bits)}
        # A step to the next brick changes bank along every axis, so both sides of a seam stay open.
        for source in set(steps) - set(in_bank):
            flip[source] |= part.banks - 1 << column_bits

    flips = tuple(tuple(flip[axis, bit] for bit in range(total[axis])) for axis in range(3))
    return Layout(4 if chips == 64 else 2, column_bits, bank_bits, row_bits, flips)
