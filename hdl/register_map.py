"""The AXI4-Lite registers, as data. The hardware and the documents are both made from it."""

from typing import NamedTuple

from hdl.config import Config
from hdl.ports import COUNTER_BITS, COUNTERS

ADDRESS_BITS = 8
WORD_BITS = 32
IDENTITY = int.from_bytes(b"VOXM")


class Register(NamedTuple):
    """`reset` is its value after a reset. One that can be written takes only the values in `accepts`."""

    name: str
    offset: int
    meaning: str
    reset: int = 0
    accepts: range | None = None


def register_map(config: Config) -> list[Register]:
    registers = [
        Register("identity", 0x00, "The letters VOXM.", IDENTITY),
        Register("build", 0x04, "Bits 7:0: chips. Bits 15:8: lanes.", config.lanes << 8 | config.chips),
        Register("status", 0x08, "Bit 0: power-up is over. Bit 1: busy with a request or write."),
        Register("mode", 0x0C, "0: fast. 1: quality. It holds for requests taken from now on.", 0, range(2)),
    ]
    for index, (axis, side) in enumerate(zip("xyz", config.addressing.max_extent, strict=True)):
        meaning = f"The volume's size along {axis}. A write is refused while busy."
        registers += [
            Register(f"extent_{axis}", 0x10 + 4 * index, meaning, side, range(1, side + 1)),
            Register(f"max_extent_{axis}", 0x20 + 4 * index, f"The largest size along {axis}.", side),
        ]
    for index, (name, meaning) in enumerate(COUNTERS.items()):
        high = f"Bits {COUNTER_BITS - 1}:{WORD_BITS}, as they were when {name.upper()}_LOW was last read."
        registers += [
            Register(f"{name}_low", 0x40 + 8 * index, f"Bits {WORD_BITS - 1}:0 of the count of {meaning}."),
            Register(f"{name}_high", 0x44 + 8 * index, high),
        ]
    return sorted(registers, key=lambda register: register.offset)
