"""`voxmem run`."""

from pathlib import Path
from typing import Annotated

import typer

from sim.cli.engine_options import DEFAULT_OUT, EngineOptions
from sim.cli.memory_options import MemoryOptions
from sim.cli.output import JsonFlag, progress_bar
from sim.cli.shot_options import ShotOptions
from sim.cli.verdict import finish
from sim.cli.volume_options import VolumeOptions


def command(
    source: VolumeOptions,
    casting: ShotOptions,
    memory: MemoryOptions,
    engine: EngineOptions,
    out: Annotated[Path, typer.Option(help="The folder for the picture and the report.")] = DEFAULT_OUT,
    as_json: JsonFlag = False,
) -> None:
    """Cast a volume on the Cell model, drive the memory with the trace, and check all that comes back."""
    shot, config, drive = casting.shot(), memory.config(), engine.drive(out)
    with progress_bar() as progress:
        progress(f"Reading {source.name}", None)
        volume, transfer = source.load()
        from sim.run import run_volume

        image = out / ("image.png" if shot.frames == 1 else "image.gif")
        result = run_volume(volume, transfer, shot, config, drive, image=image, progress=progress)
    checks = result.checks(engine.min_hit_rate)
    files = [image, *filter(None, [result.memory.waves])]
    finish(source.name, result.memory, result.rows(), result.summary(), checks, files, as_json)
