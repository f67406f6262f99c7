"""The papers whose figures we compare. Free of heavy imports, because the command line reads it."""

from dataclasses import replace
from enum import StrEnum
from importlib import import_module
from pathlib import Path

from sim.comparison import Comparison
from sim.progress import Progress, silent
from sim.report.folder import staged


class Paper(StrEnum):
    """Each names a module here that has a function `reproduce(out, progress, ...)`."""

    VOXMEM = "voxmem"
    VFRAY = "vfray"
    CERIUM = "cerium"
    AFR = "afr"


def reproduce(paper: Paper, out: Path, progress: Progress = silent, **options: object) -> Comparison:
    """`options` go to the paper's own function. Its plots and tables appear in `out` together, at the end."""
    with staged(out) as scratch:
        comparison = import_module(f"sim.reproduce.{paper}").reproduce(scratch, progress, **options)
    return replace(comparison, files=[out / path.name for path in comparison.files])
