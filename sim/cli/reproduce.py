"""`voxmem reproduce`."""

from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

import typer

from raycast.errors import InputError
from sim.cli.engine_options import DEFAULT_OUT
from sim.cli.output import JsonFlag, notes, print_json, print_table, progress_bar, results
from sim.comparison import Comparison
from sim.reproduce.papers import Paper, reproduce

HEADER = ("Figure", "Published", "Ours", "Basis", "Remark")


def command(
    paper: Annotated[
        Paper | None,
        typer.Argument(help="Whose figures.", show_default="all that can run"),
    ] = None,
    meshes: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For vfray: where its two PLOT3D data sets are.")
    ] = None,
    frames: Annotated[
        int | None, typer.Option(help="For voxmem: frames in its turn.", show_default="360, as published")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for plots and tables.")] = DEFAULT_OUT,
    as_json: JsonFlag = False,
) -> None:
    """Set published figures beside ours."""
    if meshes and paper not in (None, Paper.VFRAY):
        raise InputError(f"--meshes is for vfray, not {paper}")
    if frames is not None and paper not in (None, Paper.VOXMEM):
        raise InputError(f"--frames is for voxmem, not {paper}")
    if meshes and not meshes.is_dir():
        raise InputError(f"--meshes: there is no folder {meshes}")
    papers = [paper] if paper else [each for each in Paper if meshes or each is not Paper.VFRAY]
    left_out = {} if paper or meshes else {Paper.VFRAY: "it needs --meshes FOLDER"}
    for each, reason in left_out.items():
        notes.print(f"Leaving out {each}: {reason}")

    options: dict[Paper, dict[str, object]] = {Paper.VFRAY: {"folder": meshes}}
    if frames is not None:
        options[Paper.VOXMEM] = {"frames": frames}
    described = []
    for each in papers:
        with progress_bar() as progress:
            comparison = reproduce(each, out, progress, **options.get(each, {}))
        described.append({"paper": each} | asdict(comparison) | {"files": list(map(str, comparison.files))})
        if not as_json:
            _show(comparison)
    if as_json:
        print_json({"comparisons": described, "left_out": left_out})


def _show(comparison: Comparison) -> None:
    columns = len(HEADER) - (not any(figure.remark for figure in comparison.figures))
    print_table(comparison.title, [astuple(row)[:columns] for row in comparison.figures], HEADER[:columns])
    results.print()
    for note in comparison.notes:
        results.print(f"- {note}")
    for path in comparison.files:
        results.print(f"Wrote {path}", soft_wrap=True)
    results.print()
