"""`voxmem run`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from raycast.files import write_text
from sim.cli.destinations import check_outputs
from sim.cli.engine_options import DEFAULT_OUT, EngineOptions
from sim.cli.memory_options import MemoryOptions
from sim.cli.output import JsonFlag, progress_bar
from sim.cli.shot_options import ShotOptions
from sim.cli.verdict import finish
from sim.cli.volume_options import VolumeOptions
from sim.report.folder import REPORT, staged

RESULT = "result.json"


def command(
    source: VolumeOptions,
    casting: ShotOptions,
    memory: MemoryOptions,
    engine: EngineOptions,
    out: Annotated[Path, typer.Option(help="The folder for the picture and the report.")] = DEFAULT_OUT,
    as_json: JsonFlag = False,
) -> None:
    """Cast a volume on the Cell model, drive the memory with the trace, and check all that comes back."""
    shot, config = casting.shot(), memory.config()
    image = "image.png" if shot.frames == 1 else "image.gif"
    with staged(out, [image, REPORT, RESULT]) as scratch, progress_bar() as progress:
        check_outputs([out / name for name in (image, REPORT, RESULT)], source.path, source.tf, memory.part)
        drive = engine.drive(scratch)
        progress(f"Reading {source.name}", None)
        volume, transfer = source.load()
        from sim.report.run import write_run_report
        from sim.run import run_volume

        result = run_volume(volume, transfer, shot, config, drive, image=scratch / image, progress=progress)
        progress("Writing the report", None)
        write_run_report(scratch / REPORT, source.name, result, engine.min_hit_rate)
        waves = [result.memory.waves.name] if result.memory.waves else []
        names, checks = [image, REPORT, RESULT, *waves], result.checks(engine.min_hit_rate)
        summary = {"volume": source.name, "tf": source.tf} | result.summary()
        stored = {"format": "voxmem run", "version": 1, **summary}
        stored |= {"checks": list(map(asdict, checks)), "files": names}
        write_text(scratch / RESULT, json.dumps(stored, indent=1, allow_nan=False) + "\n")
    files = [out / name for name in names]
    finish(source.name, result.memory, result.rows(), summary, checks, files, as_json)
