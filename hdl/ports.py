"""The types at VOXMEM's ports. Fields are whole bytes, and keep their width whatever the part."""

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.config import Config

VOXEL_BITS = 16
COUNTER_BITS = 48
COUNTERS = {
    "hits": "reads that found their row in the page cache",
    "misses": "reads that did not",
    "reopens": "hits whose row a refresh had closed",
    "conflicts": "memory cycles that needed two addresses from one unit",
    "stalls": "clocks in which a request waited after power-up",
}

POINT = data.StructLayout({"x": 16, "y": 16, "z": 16})
WRITE = data.StructLayout({"point": POINT, "value": VOXEL_BITS})
LANE = data.StructLayout({"x": 2, "y": 2, "z": 2, "valid": 1, "unused": 1})
"""A sample's reference point as an offset, 0 to 2, from the window's origin."""

SDRAM_OUTPUTS = {
    "cke": 1,
    "cs_n": 1,
    "ras_n": 1,
    "cas_n": 1,
    "we_n": 1,
    "dq_oe": 1,
    "dqm": 2,
    "ba": 2,
    "a": 13,
    "dq_o": VOXEL_BITS,
}
HIGH_AT_RESET = {"cke", "ras_n", "cas_n", "we_n", "dqm"}


def voxels(count: int) -> data.ArrayLayout:
    return data.ArrayLayout(VOXEL_BITS, count)


def request_layout(lanes: int) -> data.StructLayout:
    return data.StructLayout(
        {"point": POINT} | ({"lanes": data.ArrayLayout(LANE, lanes)} if lanes > 1 else {})
    )


def response_layout(lanes: int) -> data.StructLayout:
    """One lane: a sample's voxels class by class. Eight: the window, x fastest, and the request."""
    if lanes == 1:
        return data.StructLayout({"voxels": voxels(32)})
    return data.StructLayout({"voxels": voxels(64), "request": request_layout(lanes)})


def sdram_signature(chips: int) -> wiring.Signature:
    """The pins of `chips` SDRAMs side by side, chip 0 in the low bits."""
    outputs = {
        name: Out(width * chips, init=(1 << width * chips) - 1 if name in HIGH_AT_RESET else 0)
        for name, width in SDRAM_OUTPUTS.items()
    }
    return wiring.Signature(outputs | {"dq_i": In(VOXEL_BITS * chips)})


def core_members(config: Config) -> dict[str, wiring.Member]:
    return {
        "extent": In(POINT),
        "quality": In(1),
        "request": In(stream.Signature(request_layout(config.lanes))),
        "write": In(stream.Signature(WRITE)),
        "response": Out(stream.Signature(response_layout(config.lanes))),
        "ready": Out(1),
        "busy": Out(1),
        "counters": Out(wiring.Signature({name: Out(COUNTER_BITS) for name in COUNTERS})),
        "sdram": Out(sdram_signature(config.chips)),
    }
