"""`voxmem trace`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sim.cli.destinations import check_outputs
from sim.cli.memory_options import MemoryOptions
from sim.cli.output import NOTHING_SEEN, JsonFlag, notes, print_json, progress_bar, results
from sim.cli.shot_options import ShotOptions
from sim.cli.volume_options import VolumeOptions


class Format(StrEnum):
    VOXMEM = "voxmem"
    TEXT = "text"
    DRAMSIM3 = "dramsim3"
    RAMULATOR = "ramulator"


def command(
    source: VolumeOptions,
    casting: ShotOptions,
    memory: MemoryOptions,
    out: Annotated[Path, typer.Option(help="The file to write.")],
    kind: Annotated[Format, typer.Option("--format", help="The file's format.")] = Format.VOXMEM,
    as_json: JsonFlag = False,
) -> None:
    """Cast a volume on the Cell model and save the trace, in the order that suits this memory."""
    shot, config = casting.shot(), memory.config()
    check_outputs([out], source.path, source.tf, memory.part)
    from raycast.trace_files import write_native, write_text
    from sim import dram_traces
    from sim.run import cast_trace

    with progress_bar() as progress:
        progress(f"Reading {source.name}", None)
        trace = cast_trace(*source.load(), shot, config, progress)
        if kind in (Format.VOXMEM, Format.TEXT):
            samples = (write_native if kind is Format.VOXMEM else write_text)(out, trace)
            facts: dict[str, object] = {}
            message = f"Wrote {samples:,} samples to {out}"
        else:
            write = dram_traces.write_dramsim3 if kind is Format.DRAMSIM3 else dram_traces.write_ramulator
            (samples, reads), fields = write(out, trace, config), dram_traces.address_fields(config)
            facts = {"voxel_reads": reads, "address_bits": fields}
            widths = ", ".join(f"{name} {bits}" for name, bits in fields.items())
            message = (
                f"Wrote {reads:,} reads for {samples:,} samples to {out}\nAddress bits, high to low: {widths}"
            )
    if not samples:
        notes.print(NOTHING_SEEN)
    if as_json:
        print_json({"samples": samples, **facts, "format": kind, "files": [str(out)]})
    else:
        results.print(message, soft_wrap=True)
