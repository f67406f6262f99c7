"""`voxmem verilog`: the design, for an FPGA project."""

from pathlib import Path
from typing import Annotated

import typer

from hdl.bus import Bus
from sim.cli.memory_options import MemoryOptions
from sim.cli.output import JsonFlag, print_json, print_table


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the files.")],
    memory: MemoryOptions,
    bus: Annotated[Bus, typer.Option(help="Plain streams, or AXI4-Stream and AXI4-Lite.")] = Bus.NATIVE,
    as_json: JsonFlag = False,
) -> None:
    """Write the Verilog, its port list and a simulation model of the SDRAMs."""
    from sim.export import FILES, write_verilog

    exported = write_verilog(memory.config(), out, bus)
    if as_json:
        print_json(exported.summary())
    else:
        print_table(str(out), [(path.name, FILES[path.name]) for path in exported.files])
