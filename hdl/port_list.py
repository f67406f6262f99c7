"""A module's ports and the fields in them, read from its signature."""

from collections.abc import Iterator
from dataclasses import dataclass

from amaranth.hdl import Shape, ShapeLike
from amaranth.lib import data, wiring

from hdl.ports import COUNTERS
from hdl.verilog import ports_of

_STREAMS = {
    "request": "A reference point; with eight lanes in fast mode, a window's origin and the lanes' offsets.",
    "write": "One voxel of the volume.",
    "response": "One for each request, in order.",
}
_SDRAM = {
    "cke": "SDRAM pins, side by side with chip 0 in the low bits.",
    "dq_oe": "High while the FPGA drives a chip's DQ.",
    "dq_o": "To DQ.",
    "dq_i": "From DQ.",
}
MEANINGS = {
    "clk": "The clock of all logic and of the SDRAMs.",
    "rst": "Synchronous reset, active high.",
    "aclk": "The clock of all interfaces and of the SDRAMs.",
    "aresetn": "Synchronous reset, active low.",
    "extent": "The volume's size. Change it only while `busy` is low.",
    "quality": "Fetch 32 voxels rather than 8. Read as each request is taken.",
    "ready": "Power-up is over.",
    "busy": "A request or write has been taken and is not finished.",
    "s_axis_request_tlast": "Comes back with the response. Tie it low if unused.",
    "s_axi_awaddr": "AXI4-Lite, for the registers.",
    "window": "The voxels of an eight-lane response.",
    "lane": "One of the lanes that the response echoes.",
    "corners": "That lane's eight voxels, x fastest.",
    **{f"counters__{name}": f"Since reset: {meaning}." for name, meaning in COUNTERS.items()},
    **{f"{name}__payload": meaning for name, meaning in _STREAMS.items()},
    **{f"{'m' if name == 'response' else 's'}_axis_{name}_tdata": text for name, text in _STREAMS.items()},
    **{f"sdram{gap}{name}": meaning for name, meaning in _SDRAM.items() for gap in ("_", "__")},
}


@dataclass(frozen=True)
class Field:
    """In an array, `[i]` in the name runs below `count`, and element i starts at `offset + stride * i`."""

    name: str
    offset: int
    width: int
    count: int = 1
    stride: int = 0


@dataclass(frozen=True)
class PortEntry:
    name: str
    direction: str
    width: int
    meaning: str
    fields: tuple[Field, ...] = ()


def _fields(shape: ShapeLike, name: str = "", offset: int = 0, *repeat: int) -> Iterator[Field]:
    if isinstance(shape, data.StructLayout):
        for key, field in shape:
            yield from _fields(field.shape, f"{name}.{key}".lstrip("."), offset + field.offset, *repeat)
    elif isinstance(shape, data.ArrayLayout):
        yield from _fields(shape.elem_shape, f"{name}[i]", offset, shape.length, shape[0].width)
    elif name:
        yield Field(name, offset, Shape.cast(shape).width, *repeat)


def port_list(component: wiring.Component, *, adds_clock: bool) -> list[PortEntry]:
    """`adds_clock`: the component leaves Amaranth to add `clk` and `rst`."""
    clock = [PortEntry(name, "input", 1, MEANINGS[name]) for name in ("clk", "rst") if adds_clock]
    return clock + [
        PortEntry(
            port.name,
            "input" if port.is_input else "output",
            len(port.signal),
            MEANINGS.get(port.name, ""),
            tuple(_fields(port.member.shape)),
        )
        for port in ports_of(component)
    ]
