"""`voxmem synth`."""

from typing import Annotated

import typer

from hdl.bus import Bus
from sim.cli.memory_options import MemoryOptions
from sim.cli.output import JsonFlag, print_json, print_table, progress_bar


def command(
    memory: MemoryOptions,
    bus: Annotated[Bus, typer.Option(help="The design's own streams, or AXI.")] = Bus.NATIVE,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seed of the placer.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Place and route for a Lattice ECP5: area, Fmax and the critical path. Exits 1 below --clock-mhz."""
    config = memory.config()
    from sim.synth import DEVICE, synthesise

    with progress_bar() as progress:
        result = synthesise(config, bus, seed, progress)
    met = result.fmax_mhz >= config.clock_mhz
    if as_json:
        print_json(result.summary() | {"config": config.describe(), "bus": bus, "timing_met": met})
    else:
        area = result.area
        rows = [
            ("Logic", f"{area.lut4:,} LUT4, or {area.lut4 / config.chips:.0f} a chip"),
            (
                "With carry and RAM",
                f"{area.lut4_sites:,} LUT4 sites, or {area.lut4_sites / config.chips:.0f} a chip",
            ),
            ("Registers", f"{area.flip_flops:,} flip-flops, {area.block_rams} block RAMs"),
            (
                "Fmax",
                f"{result.fmax_mhz:g} MHz, which {'meets' if met else 'MISSES'} {config.clock_mhz:g} MHz",
            ),
        ]
        print_table(DEVICE, rows)
        print_table("Critical path", [(f"{hop.arrival_ns:.2f} ns", hop.net) for hop in result.critical_path])
    raise typer.Exit(0 if met else 1)
