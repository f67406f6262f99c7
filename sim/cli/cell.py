"""`voxmem cell`: time a volume, a mesh or a scene on the Cell model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from raycast.errors import InputError
from raycast.settings import Casting, Order, Sampling, View
from sim.cli.destinations import check_outputs
from sim.cli.groups import panel
from sim.cli.output import JsonFlag, notes, print_json, print_table, progress_bar
from sim.cli.view_options import SamplingOptions, ViewOptions
from sim.cli.volume_options import VolumeOptions

if TYPE_CHECKING:
    from cellmodel.timing import Timing
    from raycast.images import Frame
    from sim.cell.frames import CellRun

TIMELINE_TASKS = 20_000


_option = panel("Cell")


@dataclass(frozen=True)
class CellOptions:
    spes: Annotated[int, _option("SPEs, from 1 to 8; 0 runs on the PPE alone.")] = Casting.spes
    order: Annotated[Order, _option("Volumes: the order of the samples.")] = Casting.order
    face_buffer: Annotated[bool, _option("Meshes: keep the face planes of 1100 cells in local store.")] = (
        False
    )
    scene: Annotated[bool, _option("Draw the built-in scene of textured polygons, at 1920x1080.")] = False
    tile_cache: Annotated[bool, _option("Scene: keep texture tiles in local store.")] = True
    reduced_textures: Annotated[bool, _option("Scene: draw small polygons from halved textures.")] = True
    direct: Annotated[bool, _option("Scene: DMA to the frame buffer, not a copy by the PPE.")] = True


def command(
    source: VolumeOptions,
    view: ViewOptions,
    sampling: SamplingOptions,
    cell: CellOptions,
    out: Annotated[Path | None, typer.Option(help="Also write the picture: .png, .gif or .npy.")] = None,
    timeline: Annotated[
        Path | None, typer.Option(help=f"Write the first {TIMELINE_TASKS:,} tasks as JSON for Perfetto.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Time a volume, a mesh or the built-in scene on the Cell model."""
    from cellmodel.timeline import write_timeline
    from raycast.images import check_image_path, save_frames

    views = view.views()
    if out:
        check_image_path(out, len(views), view.size)
    check_outputs([out, timeline], source.path, source.tf)
    if cell.scene and (source != VolumeOptions() or view != ViewOptions() or sampling != SamplingOptions()):
        raise InputError(
            "--scene has its own objects and camera, so it takes no file, view or sampling options"
        )
    run = _workload(source, sampling.sampling(), cell, TIMELINE_TASKS if timeline else 0)
    totals: list[CellRun] = []
    with progress_bar() as show:

        def frames() -> Iterator["Frame"]:
            for done, each in enumerate(views):
                show("Modelling", done / len(views))
                frame = run(each)
                totals[:] = [totals[0].then(frame) if totals else frame]
                yield frame.image

        if out:
            save_frames(out, frames())
        else:
            for _ in frames():
                pass
    total = totals[0]
    if timeline:
        write_timeline(timeline, total.timing)
        if total.timing.tasks > TIMELINE_TASKS:
            notes.print(
                f"{timeline} holds the first tasks only: up to {TIMELINE_TASKS:,} of {total.timing.tasks:,}"
            )
    if json:
        print_json({**total.summary(), "frames": len(views)})
    else:
        _print(total, "built-in scene" if cell.scene else source.name, len(views))


def _workload(
    source: VolumeOptions, sampling: Sampling, cell: CellOptions, keep: int
) -> Callable[[View], "CellRun"]:
    from sim.cell import frames

    casting = Casting(cell.spes, cell.order)
    if cell.face_buffer and not source.is_mesh:
        raise InputError("--face-buffer is for meshes")
    if cell.scene:
        from raycast.spans.planets import planets

        return lambda _: frames.run_scene(
            planets(), cell.spes, cell.tile_cache, cell.reduced_textures, cell.direct, keep
        )
    if not (cell.tile_cache and cell.reduced_textures and cell.direct):
        raise InputError("--no-tile-cache, --no-reduced-textures and --no-direct are for --scene")
    if source.path and source.is_mesh:
        from raycast.mesh.render import MeshRenderer

        renderer = MeshRenderer.open(source.path, source.field, source.tf, sampling)
        return partial(frames.run_mesh, renderer, spes=cell.spes, face_buffer=cell.face_buffer, keep=keep)
    from raycast.grid.scene import Scene

    return partial(frames.run_volume, Scene(*source.load(), sampling), casting=casting, keep=keep)


def _print(run: "CellRun", name: str, frames: int) -> None:
    def column(timing: "Timing") -> dict[str, str]:
        rate, seconds = timing.cache_hit_rate, timing.seconds
        return {
            "Time": f"{seconds:.4g} s" if seconds >= 1 else f"{seconds * 1e3:.4g} ms",
            "Frames/s": f"{frames / seconds:.4g}" if seconds else "-",
            "Speed-up over the PPE": f"{run.ppe_seconds / seconds:.2f}x" if seconds else "-",
            "SPEs stalled": f"{timing.stall_fraction:.1%} ({timing.dma_stall_fraction:.1%} on DMA)",
            "PPE busy": f"{timing.ppe_busy_fraction:.1%}",
            "Cache hits": "-"
            if rate is None
            else f"{rate:.1%} of {timing.cache_hits + timing.cache_misses:,}",
            "Local store": f"{timing.local_store_peak_bytes / 1024:.1f} of 256 KB",
            "DMA": f"{timing.dma_transfers:,} transfers, {timing.dma_bytes / 1e6:,.1f} MB",
            "Tasks": f"{timing.tasks:,}",
        }

    columns = [column(timing) for timing in (run.timing, run.baseline) if timing]
    rows = [(label, *(each[label] for each in columns)) for label in columns[0]]
    rows += [(label.replace("_", " ").capitalize(), f"{count:,}") for label, count in run.work.items()]
    spes = run.timing.spes
    cores = f"{spes} SPE{'s' * (spes > 1)}" if spes else "the PPE alone"
    header = ("", "Reading VOXMEM", "Main memory, brick cache") if run.baseline else ()
    print_table(f"{name}: {run.workload} on {cores} (modelled)", rows, header)
    if run.baseline:
        notes.print(
            "These are the SPEs' limits, with VOXMEM as fast as the bus. `voxmem run` gives the memory's."
        )
