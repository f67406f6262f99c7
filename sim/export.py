"""Writes out all that an FPGA project needs."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path

from hdl.bus import Bus
from hdl.config import Config
from hdl.documents import ports_page, registers_header, registers_page
from hdl.lane_picker import LanePicker
from hdl.port_list import PortEntry, port_list
from hdl.register_map import Register, register_map
from hdl.top import MARK, settings, top_component, with_banner
from hdl.verilog import to_verilog
from raycast.errors import InputError
from raycast.files import check_writable, write_text
from sim.rtl.build import VERILOG, board_parameters

FILES = {
    "voxmem.v": "the design; top module voxmem",
    "voxmem_lane_picker.v": "picks one lane's voxels out of a response",
    "voxmem_board.v": "for simulation: voxmem wired to its SDRAMs",
    "voxmem_sdram.v": "for simulation: the SDRAMs",
    "voxmem_ports.md": "the ports and their fields",
    "voxmem_registers.md": "the AXI4-Lite registers",
    "voxmem_registers.h": "their offsets, for C",
}
BOARDS = {Bus.NATIVE: "voxmem_board.v", Bus.AXI: "voxmem_axi_board.v"}


@dataclass(frozen=True)
class Exported:
    """`registers` is empty on the native bus."""

    config: Config
    bus: Bus
    files: list[Path]
    ports: list[PortEntry]
    registers: list[Register]

    @property
    def sources(self) -> list[Path]:
        """The Verilog that a simulation of `voxmem_board` needs."""
        return [path for path in self.files if path.suffix == ".v"]

    def summary(self) -> dict[str, object]:
        return {
            **self.config.describe(),
            "bus": self.bus.value,
            "max_extent": self.config.addressing.max_extent,
            "files": list(map(str, self.files)),
            "ports": list(map(asdict, self.ports)),
            "registers": {register.name: register.offset for register in self.registers},
        }


def _board(config: Config, bus: Bus) -> str:
    """With defaults that suit `config`, and memory that starts empty on every run."""
    text = (VERILOG / BOARDS[bus]).read_text()
    for name, value in (board_parameters(config) | {"IMAGE": '"voxmem_sdram.tmp"', "KEEP": 0}).items():
        text = re.sub(rf"\b{name} = [^,\n]+", f"{name} = {value}", text, count=1)
    return text


def write_verilog(config: Config, out: Path | str, bus: Bus = Bus.NATIVE) -> Exported:
    """Write those of `FILES` that apply into the folder `out`, and remove an earlier run's others.

    A file of such a name that voxmem did not write is left alone, and is an error if it is in the way.
    """
    out = Path(out)
    check_writable(out / "voxmem.v")
    top, bus, lines = top_component(config, bus), Bus(bus), settings(config, bus)
    ports = port_list(top, adds_clock=bus == Bus.NATIVE)
    modules, registers = {"voxmem": ports}, register_map(config) if bus == Bus.AXI else []
    texts = {
        "voxmem.v": with_banner(to_verilog(top), lines),
        "voxmem_board.v": f"// {MARK}\n{_board(config, bus)}",
        "voxmem_sdram.v": f"// {MARK}\n{(VERILOG / 'voxmem_sdram.v').read_text()}",
    }
    if config.lanes > 1:
        picker, name = LanePicker(), "voxmem_lane_picker"
        modules[name] = port_list(picker, adds_clock=False)
        texts[f"{name}.v"] = with_banner(to_verilog(picker, name), [])
    texts["voxmem_ports.md"] = ports_page(modules, lines)
    if registers:
        texts["voxmem_registers.md"] = registers_page(registers, lines)
        texts["voxmem_registers.h"] = registers_header(registers)

    present = {name for name in FILES if (out / name).exists()}
    ours = {name for name in present if MARK.encode() in (out / name).read_bytes()[:80]}
    if in_the_way := sorted((present - ours) & set(texts)):
        raise InputError(
            f"{out / in_the_way[0]} was not written by voxmem; move it, or choose another folder"
        )
    for name, text in texts.items():
        write_text(out / name, text)
    for name in ours - set(texts):
        (out / name).unlink()
    return Exported(config, bus, [out / name for name in FILES if name in texts], ports, registers)
