"""Area for each SDRAM chip on ECP5, against LiteDRAM's SDR controller through the same Yosys script.

python -m benchmarks.area [CHIPS]    needs the packages litedram, litex and migen
"""

import sys
import tempfile
from pathlib import Path

from litedram.common import PhySettings
from litedram.core.controller import LiteDRAMController
from litedram.core.crossbar import LiteDRAMCrossbar
from litedram.modules import MT48LC16M16
from migen import Module
from migen.fhdl import verilog

from hdl.bus import Bus
from hdl.config import Config
from hdl.top import voxmem_verilog
from sim.synth import Area, map_to_cells

CLOCK_HZ = 100e6


def litedram_verilog() -> str:
    """The controller and one native port, with default settings; its PHY and set-up logic are left out."""
    chip = MT48LC16M16(CLOCK_HZ, "1:1")
    widths = {"databits": 16, "dfi_databits": 16, "nphases": 1, "rdphase": 0, "wrphase": 0}
    phy = PhySettings("GENSDRPHY", "SDR", cl=2, read_latency=3, write_latency=0, **widths)
    top = Module()
    controller = LiteDRAMController(phy, chip.geom_settings, chip.timing_settings, CLOCK_HZ)
    crossbar = LiteDRAMCrossbar(controller.interface)
    top.submodules += controller, crossbar
    port = crossbar.get_port()
    ports = {*controller.dfi.flatten(), *port.cmd.flatten(), *port.wdata.flatten(), *port.rdata.flatten()}
    return str(verilog.convert(top, ports, name="litedram"))


def area_of(text: str, top: str) -> Area:
    with tempfile.TemporaryDirectory() as folder:
        return map_to_cells(text, top, Path(folder))


def main() -> None:
    chips = int(sys.argv[1]) if sys.argv[1:] else 64
    theirs = area_of(litedram_verilog(), "litedram")
    ours = area_of(voxmem_verilog(Config(chips=chips), Bus.NATIVE), "voxmem")
    for measure in ("lut4", "lut4_sites", "flip_flops"):
        each, peer = getattr(ours, measure) / chips, getattr(theirs, measure)
        print(f"{measure}: {each:.0f} a chip on {chips} chips; LiteDRAM {peer}, or {peer / each:.2f}x")


if __name__ == "__main__":
    main()
