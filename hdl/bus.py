"""The interfaces that VOXMEM can be given. Free of heavy imports, because the command line reads it."""

from enum import StrEnum


class Bus(StrEnum):
    NATIVE = "native"
    AXI = "axi"
