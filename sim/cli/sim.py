"""`voxmem sim`."""

from pathlib import Path
from typing import Annotated

import typer

from raycast.files import check_writable
from raycast.settings import Mode
from sim.cli.engine_options import DEFAULT_OUT, EngineOptions
from sim.cli.memory_options import MemoryOptions
from sim.cli.output import JsonFlag, progress_bar
from sim.cli.verdict import finish
from sim.cli.volume_options import parse_triple


def command(
    path: Annotated[
        Path, typer.Argument(metavar="TRACE", help="A native trace, or text with `x y z` a line.")
    ],
    memory: MemoryOptions,
    engine: EngineOptions,
    extent: Annotated[
        str | None,
        typer.Option(metavar="XxYxZ", help="The volume's size.", show_default="the trace's, or 512x512x512"),
    ] = None,
    mode: Annotated[
        Mode | None, typer.Option(help="8 or 32 voxels a sample.", show_default="the trace's, or fast")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the waveform.")] = DEFAULT_OUT,
    as_json: JsonFlag = False,
) -> None:
    """Drive the memory with a saved or hand-made trace."""
    config, drive = memory.config(), engine.drive(out)
    if drive.waves:
        check_writable(drive.waves)
    from raycast.readers.describe import open_trace
    from sim.simulate import simulate_trace

    with progress_bar() as progress:
        trace = open_trace(path, None if extent is None else parse_triple("--extent", extent, int), mode)
        result = simulate_trace(trace, config, drive, progress)
    files = [result.waves] if result.waves else []
    finish(
        path.name, result, result.rows(), result.summary(), result.checks(engine.min_hit_rate), files, as_json
    )
