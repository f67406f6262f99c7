"""`voxmem trace`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sim.cli.memory_options import MemoryOptions
from sim.cli.output import JsonFlag, print_json, progress_bar, results
from sim.cli.shot_options import ShotOptions
from sim.cli.volume_options import VolumeOptions


class Format(StrEnum):
    VOXMEM = "voxmem"
    TEXT = "text"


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
    from raycast.trace_files import write_native, write_text
    from sim.run import cast_trace

    with progress_bar() as progress:
        trace = cast_trace(*source.load(), shot, config, progress)
        samples = (write_native if kind is Format.VOXMEM else write_text)(out, trace)
    if as_json:
        print_json({"samples": samples, "format": kind, "files": [str(out)]})
    else:
        results.print(f"Wrote {samples:,} samples to {out}", soft_wrap=True)
