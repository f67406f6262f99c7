"""`voxmem sweep`."""

from dataclasses import asdict, dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import typer

from raycast.errors import InputError
from sim.cli.destinations import check_outputs
from sim.cli.engine_options import DEFAULT_OUT, EngineOptions
from sim.cli.groups import panel
from sim.cli.output import JsonFlag, notes, print_json, print_table, progress_bar
from sim.cli.volume_options import VolumeOptions
from sim.engines import Engine
from sim.report.folder import REPORT, staged
from sim.sweep.files import read_sweep_file
from sim.sweep.plan import DEFAULT_FRAMES, Sweep
from sim.sweep.settings import SETTINGS

# The columns that fit a terminal.
NARROW = itemgetter(0, 1, 3, 4, 6)
Values = list[str] | None
PANEL = "Settings, as for run. Separate several values by commas"


def _values(key: str, **details: Any) -> Any:
    text = SETTINGS[key].allowed
    return typer.Option(help=f"{text}.", metavar="LIST", rich_help_panel=PANEL, **details)


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=PANEL)


_running = panel("Running")


@dataclass(frozen=True)
class SweptOptions:
    arch: Annotated[Values, _values("arch")] = None
    part: Annotated[Values, _values("part")] = None
    chips: Annotated[Values, _values("chips")] = None
    lanes: Annotated[Values, _values("lanes")] = None
    clock_mhz: Annotated[Values, _values("clock_mhz")] = None
    layout: Annotated[Values, _values("layout")] = None
    block: Annotated[Values, _values("block")] = None
    queue_depth: Annotated[Values, _values("queue_depth")] = None
    cas_latency: Annotated[Values, _values("cas_latency")] = None
    order: Annotated[Values, _values("order")] = None
    spes: Annotated[Values, _values("spes")] = None
    mode: Annotated[Values, _values("mode")] = None
    step: Annotated[Values, _values("step")] = None
    skip: Annotated[bool, _flag("--skip", "With --no-skip: both.")] = False
    no_skip: Annotated[bool, _flag("--no-skip", "Fetch every sample.")] = False
    skip_block: Annotated[Values, _values("skip_block")] = None
    shade: Annotated[bool, _flag("--shade", "With --no-shade: both.")] = False
    no_shade: Annotated[bool, _flag("--no-shade", "No Phong shading.")] = False
    opacity_unit: Annotated[Values, _values("opacity_unit")] = None
    size: Annotated[Values, _values("size")] = None
    perspective: Annotated[Values, _values("perspective")] = None
    pitch: Annotated[Values, _values("pitch")] = None
    azimuth: Annotated[Values, _values("azimuth")] = None
    elevation: Annotated[Values, _values("elevation")] = None
    frames: Annotated[
        int | None,
        typer.Option(
            help="Views in a full turn from each azimuth.",
            rich_help_panel=PANEL,
            show_default=f"{DEFAULT_FRAMES}, or 1 with --azimuth",
        ),
    ] = None

    def settings(self) -> dict[str, Any]:
        """Those given, as keywords for `Sweep`."""
        given: dict[str, Any] = {
            key: [value for text in texts for value in text.split(",")]
            for key, texts in vars(self).items()
            if isinstance(texts, list) and texts
        }
        for key in ("skip", "shade"):
            if flags := [True] * getattr(self, key) + [False] * getattr(self, f"no_{key}"):
                given[key] = flags
        return given if self.frames is None else given | {"frames": self.frames}


def command(
    source: VolumeOptions,
    swept: SweptOptions,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A TOML file of settings, which may also stand in for VOLUME."),
    ] = None,
    workers: Annotated[int | None, _running("Cores to use.", metavar="N", show_default="all")] = None,
    scheduler: Annotated[str | None, _running("Use this Dask cluster.", metavar="ADDRESS")] = None,
    engine: Annotated[Engine, _running("An RTL engine checks every point, slowly.")] = Engine.MODEL,
    limit: Annotated[int | None, _running("Requests of each point to send through RTL.", metavar="N")] = None,
    min_hit_rate: Annotated[
        float | None, _running("Exit 1 if a configuration's fraction of hits is lower.", metavar="R")
    ] = None,
    out: Annotated[
        Path, typer.Option(help="The folder for tables, plots and the report. A sweep resumes from it.")
    ] = DEFAULT_OUT / "sweep",
    as_json: JsonFlag = False,
) -> None:
    """Cross views with configurations, and compare their hit rates and frame times."""
    sweep, source = _plan(source, config, swept.settings())
    drive = EngineOptions(engine, limit, min_hit_rate=min_hit_rate).drive(out)
    from sim.report.sweep import FILES, close_ups, write_sweep, write_sweep_report
    from sim.sweep.run import check_workers, run_sweep
    from sim.sweep.store import STORE

    check_workers(workers, scheduler)
    with staged(out, [REPORT, STORE, *FILES]) as scratch, progress_bar() as progress:
        check_outputs([out / name for name in (REPORT, STORE, *FILES)], source.path, source.tf, config)
        progress(f"Reading {source.name}", None)
        volume, transfer = source.load()
        try:
            result = run_sweep(
                volume,
                transfer,
                sweep,
                drive,
                name=source.name,
                store=out / STORE,
                workers=workers,
                scheduler=scheduler,
                progress=progress,
            )
        except KeyboardInterrupt:
            notes.print(f"Interrupted. Finished points are kept in {out}; the same command resumes.")
            raise
        progress("Writing the report", None)
        files = [out / REPORT, *(out / path.name for path in write_sweep(scratch, result))]
        runs = close_ups(volume, transfer, result, workers)
        write_sweep_report(scratch / REPORT, result, runs, min_hit_rate)

    checks = result.checks(min_hit_rate)
    for note in result.notes:
        notes.print(note)
    if result.reused:
        notes.print(f"{result.reused:,} of {len(result.points):,} points were kept from an earlier run.")
    if as_json:
        own = {"reused": result.reused, "checks": list(map(asdict, checks)), "files": list(map(str, files))}
        print_json(result.summary() | own)
    else:
        title = f"{source.name}: means of {len(sweep.directions):,} views, {result.basis}"
        print_table(title, [NARROW(outcome.row()) for outcome in result.outcomes], NARROW(result.HEADER))
        verdicts = [(check.name, f"{'ok' if check.holds else 'FAILED'}: {check.detail}") for check in checks]
        print_table("", [*verdicts, *(("Wrote", str(path)) for path in files)])
    raise typer.Exit(0 if all(check.holds for check in checks) else 1)


def _plan(
    source: VolumeOptions, config: Path | None, settings: dict[str, Any]
) -> tuple[Sweep, VolumeOptions]:
    """What the command line gives replaces what the file does."""
    if source.path and source.path.suffix.lower() == ".toml":
        if config:
            raise InputError(f"give one sweep file, not both {source.path} and {config}")
        config, source = source.path, replace(source, path=None)
    if config is None:
        return Sweep(**settings), source
    sweep, named = read_sweep_file(config, **settings)
    if source.path is None and source.phantom is None:
        source = replace(source, path=named.get("volume"), phantom=named.get("phantom"))
    return sweep, replace(source, tf=source.tf or named.get("tf"))
