"""`voxmem afr`: frame loss by formula, by simulation and on a live farm."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from raycast.errors import InputError
from raycast.files import check_writable, write_text
from sim.afr.settings import Compensation, Still
from sim.cli.afr_options import (
    LIVE_FRAMES,
    LIVE_WORKERS,
    TURN_FRAMES,
    CompensationOptions,
    FarmOptions,
    FarmShotOptions,
    LiveOptions,
)
from sim.cli.engine_options import DEFAULT_OUT
from sim.cli.memory_options import MemoryOptions
from sim.cli.output import JsonFlag, print_json, print_table, progress_bar, results
from sim.cli.shot_options import ShotOptions
from sim.cli.volume_options import VolumeOptions
from sim.progress import Progress
from sim.report.folder import staged

if TYPE_CHECKING:
    from sim.afr.live import LiveResult
    from sim.afr.still import StillResult


def command(
    source: VolumeOptions,
    farm: FarmOptions,
    cure: CompensationOptions,
    live: LiveOptions,
    shot: FarmShotOptions,
    memory: MemoryOptions,
    target_fps: Annotated[float | None, typer.Option(help="Find the nodes that this rate needs.")] = None,
    curve: Annotated[bool, typer.Option("--curve", help="List and plot loss against latency.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="For every random draw.")] = 0,
    out: Annotated[Path, typer.Option(help="The folder for the plot, animation or picture.")] = DEFAULT_OUT,
    as_json: JsonFlag = False,
) -> None:
    """Frames lost when several boards or machines render alternate frames."""
    compensation, curve_rows = cure.compensation(), []
    if live.wanted:
        if target_fps is not None or curve or farm != FarmOptions(farm.nodes, farm.periods):
            raise InputError(
                "a live farm measures its own times; of a simulation's options it takes --nodes and --periods"
            )
        if memory != MemoryOptions() or (shot.spes, shot.order) != (ShotOptions.spes, ShotOptions.order):
            raise InputError("a live farm uses real cores, so it takes no options of the memory or Cell")
        name = f"{live.still}.png" if live.still else "afr.gif"
        with staged(out, [name]) as scratch, progress_bar() as progress:
            ran = _run_live(source, farm, compensation, live, shot, seed, scratch / name, progress)
        title, rows, facts, files = (
            f"Live farm on {source.name} (measured)",
            ran.rows(),
            ran.summary(),
            [name],
        )
    else:
        from sim.afr.charts import trade_off_chart
        from sim.afr.study import study

        files = ["afr-latency.svg"] if curve else []
        for name in files:
            check_writable(out / name)
        with progress_bar() as progress:
            described = farm.farm(_frame_times(source, farm, shot, memory, progress))
            progress("Simulating", None)
            found = study(described, compensation, target_fps=target_fps, curve=curve, seed=seed)
        title = f"{described.nodes}-node farm, {described.regime} regime (modelled; 95% intervals)"
        rows, facts, curve_rows = found.rows(), found.summary(), found.curve_rows()
        for name in files:
            write_text(out / name, trade_off_chart(found.curve))
    if as_json:
        print_json(facts | {"files": [str(out / name) for name in files]})
        return
    print_table(title, rows)
    if curve_rows:
        print_table(
            "Loss against latency, in mean frame times", curve_rows, ("Hold", "Cameras", "Added", "Loss")
        )
    for name in files:
        results.print(f"Wrote {out / name}", soft_wrap=True)


def _frame_times(
    source: VolumeOptions, farm: FarmOptions, shot: FarmShotOptions, memory: MemoryOptions, progress: Progress
) -> tuple[float, ...] | None:
    from sim.afr.times import read_times, turn_times

    if not (farm.turn or source != VolumeOptions()):
        if shot != FarmShotOptions() or memory != MemoryOptions():
            raise InputError("options of the view and the memory need a VOLUME, --turn or --live")
        return read_times(farm.times) if farm.times else None
    if farm.times:
        raise InputError("frame times come from --times or from a volume's turn, not both")
    farm.farm((1.0,))  # A bad option is refused before the turn is cast.
    turn = replace(shot, frames=TURN_FRAMES if shot.frames is None else shot.frames).shot()
    return turn_times(*source.load(), turn, memory.config(), progress)


def _run_live(
    source: VolumeOptions,
    farm: FarmOptions,
    compensation: Compensation,
    live: LiveOptions,
    shot: FarmShotOptions,
    seed: int,
    picture: Path,
    progress: Progress,
) -> "LiveResult | StillResult":
    from raycast.grid.scene import Scene
    from raycast.images import save_frames
    from raycast.montecarlo import check_iterations
    from sim.afr.live import check_farm, run_farm
    from sim.afr.still import average_frames, split_screen
    from sim.cluster import open_cluster

    view, periods = shot.view(), farm.parsed_periods()
    if live.still and (periods or compensation != Compensation()):
        raise InputError("--still loses no frames, so it takes neither --periods nor compensation")
    if live.scheduler is not None and farm.nodes is not None:
        raise InputError("--nodes is for local workers; with --scheduler, all of the cluster's are used")
    workers = len(periods) if periods else LIVE_WORKERS if farm.nodes is None else farm.nodes
    frames = (1 if live.still else LIVE_FRAMES) if shot.frames is None else shot.frames
    check_iterations(live.iterations)
    check_farm(view, frames, periods, picture)
    scene = Scene(*source.load(), shot.sampling())
    progress("Starting the workers", None)
    with open_cluster(live.scheduler, workers) as client:
        if live.still is None:
            return run_farm(
                client,
                scene,
                view,
                frames,
                compensation,
                periods=periods,
                animation=picture,
                progress=progress,
            )
        if live.still is Still.SPLIT:
            still = split_screen(client, scene, view, progress)
        else:
            still = average_frames(client, scene, view, shot.frames, live.iterations, seed, progress)
    save_frames(picture, [still.image])
    return still
