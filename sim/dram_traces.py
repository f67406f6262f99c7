"""The memory's reads, as traces for the DRAM simulators DRAMsim3 and Ramulator 2."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hdl.config import Config
from hdl.layout import CHIP_BITS, Layout, log2
from hdl.window import SAMPLE_POSITIONS, WINDOW_POSITIONS
from raycast.files import atomic_path
from raycast.jit import compiled
from raycast.trace import Points, Trace
from sim.model.memory import check_points
from sim.model.recurrence import CORNER_BITS
from sim.requests import LANE_VALID, Packer, Requests, packs
from sim.tables import key_tables

Bytes = NDArray[np.uint8]
Integers = NDArray[np.int64]

# Few enough that their text stays in the processor's cache until it is written.
REQUESTS_A_WRITE = 2048
HEX_DIGITS = np.frombuffer(b"0123456789ABCDEF", np.uint8)
ZERO, NEWLINE = b"0\n"


class Exported(NamedTuple):
    samples: int
    reads: int


def address_fields(config: Config) -> dict[str, int]:
    """The width in bits of each field of a byte address, from the highest."""
    layout = config.addressing
    widths = log2(config.chips), layout.bank_bits, layout.row_bits, layout.column_bits, 1
    return dict(zip(("chip", "bank", "row", "column", "byte"), widths, strict=True))


def write_dramsim3(path: Path | str, trace: Trace, config: Config = Config()) -> Exported:
    """Lines of `0xADDRESS READ CYCLE`. The cycle is the request's number, as one is offered each clock."""
    return _write(Path(path), trace, config, b"0x", b" READ ", timed=True)


def write_ramulator(path: Path | str, trace: Trace, config: Config = Config()) -> Exported:
    """Lines of `LD 0xADDRESS`."""
    return _write(Path(path), trace, config, b"LD 0x", b"", timed=False)


def _write(path: Path, trace: Trace, config: Config, before: bytes, after: bytes, timed: bool) -> Exported:
    config.check_extent(trace.extent)
    packing = packs(config, trace.mode)
    offsets = np.array(WINDOW_POSITIONS) if packing else np.array(SAMPLE_POSITIONS[: trace.mode.voxels]) - 1
    shares, extent = _address_tables(config.addressing), np.array(trace.extent)
    digits = -(-sum(address_fields(config).values()) // 4)
    # Room for any cycle, and the newline.
    line = np.frombuffer(before + bytes(digits) + after + bytes(21), np.uint8).copy()
    places = len(before), digits, len(before) + digits + len(after)
    text = np.empty(REQUESTS_A_WRITE * len(offsets) * len(line), np.uint8)

    samples = reads = cycle = 0
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        for requests in _requests(trace, packing):
            for start in range(0, len(requests), REQUESTS_A_WRITE):
                part = slice(start, start + REQUESTS_A_WRITE)
                points, lanes, first = requests.points[part], requests.lanes[part], cycle + start
                end, lines = _format(
                    shares, extent, offsets, points, lanes, first if timed else -1, line, places, text
                )
                stream.write(text[:end].data)
                reads += lines
            cycle += len(requests)
            samples += len(requests.samples)
    return Exported(samples, reads)


def _requests(trace: Trace, packing: bool) -> Iterator[Requests]:
    packer = Packer(packing)
    for points in trace.chunks():
        check_points(points, trace.extent)
        yield packer.feed(points)
    yield packer.flush()


def _address_tables(layout: Layout) -> Integers:
    """Each coordinate's share of a byte address. Moving fields keeps the shares' exclusive or."""
    address, chip = np.divmod(key_tables(layout), 1 << CHIP_BITS)
    page, column = np.divmod(address, 1 << layout.column_bits)
    row, bank = np.divmod(page, 1 << layout.bank_bits)
    return (((chip << layout.bank_bits | bank) << layout.row_bits | row) << layout.column_bits | column) << 1


@compiled()
def _format(
    shares: Integers,
    extent: Integers,
    offsets: Integers,
    points: Points,
    lanes: Bytes,
    first_cycle: int,
    line: Bytes,
    places: tuple[int, int, int],
    text: Bytes,
) -> tuple[int, int]:
    """Fill `text` with a copy of `line` for each read. Returns the bytes and the lines.

    places: where a line's address starts, its digits, and where the cycle starts, unless that is negative.
    """
    address_at, digits, cycle_at = places
    end = lines = 0
    for request in range(len(points)):
        length = cycle_at
        if first_cycle >= 0:
            length += _put_decimal(line, cycle_at, first_cycle + request)
        line[length] = NEWLINE
        length += 1

        wanted = 0 if len(lanes) else -1
        for lane in range(8 if len(lanes) else 0):
            if lanes[request, lane] & LANE_VALID:
                wanted |= CORNER_BITS << (lanes[request, lane] & 63)

        for index in range(len(offsets)):
            if not wanted >> index & 1:
                continue
            address, inside = 0, True
            for axis in range(3):
                coordinate = points[request, axis] + offsets[index, axis]
                inside = inside and 0 <= coordinate < extent[axis]
                address ^= shares[axis, np.uint64(coordinate if inside else 0)]
            # A neighbour beyond the edge repeats a voxel that is read anyway.
            if inside:
                for at in range(length):
                    text[np.uint64(end + at)] = line[np.uint64(at)]
                for at in range(digits):
                    text[np.uint64(end + address_at + digits - 1 - at)] = HEX_DIGITS[address >> 4 * at & 15]
                end, lines = end + length, lines + 1
    return end, lines


@compiled(inline="always")
def _put_decimal(line: Bytes, start: int, number: int) -> int:
    digits, rest = 1, np.uint64(number)
    while rest >= np.uint64(10):
        digits, rest = digits + 1, rest // np.uint64(10)
    rest = np.uint64(number)
    for at in range(start + digits - 1, start - 1, -1):
        line[at], rest = ZERO + rest % np.uint64(10), rest // np.uint64(10)
    return digits
