"""`voxmem render`: only the picture."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from raycast.settings import Sampling, View
from sim.cli.destinations import check_outputs
from sim.cli.output import NOTHING_SEEN, JsonFlag, notes, print_json, progress_bar, results
from sim.cli.view_options import SamplingOptions, ViewOptions
from sim.cli.volume_options import VolumeOptions

if TYPE_CHECKING:
    from raycast.images import Frame


def command(
    source: VolumeOptions,
    view: ViewOptions,
    sampling: SamplingOptions,
    out: Annotated[Path, typer.Option(help="The picture: .png, .gif or .npy.")] = Path("render.png"),
    json: JsonFlag = False,
) -> None:
    """Draw a volume or a mesh, without the Cell model or the memory."""
    from raycast.images import check_image_path, save_frames

    views = view.views()
    check_image_path(out, len(views), view.size)
    check_outputs([out], source.path, source.tf)
    draw = _renderer(source, sampling.sampling())
    started, seen = time.perf_counter(), False
    with progress_bar() as show:

        def frames() -> Iterator["Frame"]:
            nonlocal seen
            for done, each in enumerate(views):
                show("Rendering", done / len(views))
                frame = draw(each)
                seen = seen or bool(frame.any())
                yield frame

        save_frames(out, frames())
    seconds = time.perf_counter() - started
    if not seen:
        notes.print(NOTHING_SEEN)
    if json:
        print_json({"image": str(out), "size": view.size, "frames": len(views), "wall_seconds": seconds})
    else:
        count = f"{len(views)} frames of " if len(views) > 1 else ""
        results.print(f"Wrote {out}: {count}{view.size}x{view.size} in {seconds:.2f} s", soft_wrap=True)


def _renderer(source: VolumeOptions, sampling: Sampling) -> Callable[[View], "Frame"]:
    if source.path and source.is_mesh:
        from raycast.mesh.render import MeshRenderer

        return MeshRenderer.open(source.path, source.field, source.tf, sampling).render

    from raycast.grid.render import render
    from raycast.grid.scene import Scene

    return partial(render, Scene(*source.load(), sampling))
