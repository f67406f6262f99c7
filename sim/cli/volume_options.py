"""The options that name a volume and its transfer function."""

import gc
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from raycast.errors import InputError
from raycast.mesh.files import is_mesh, read_mesh
from sim.cli.output import notes

if TYPE_CHECKING:
    from raycast.transfer import TransferFunction
    from raycast.volume import Volume

DEFAULT_PHANTOM = 256
LARGE_BYTES = 32 << 20
TF_HELP = (
    "Transfer function: a CSV or ParaView JSON file, or auto (the default, fitted to the histogram), "
    "surface, mr, mr-angio, fog, ct-bone, ct-angio, ct-skin or ct-lung."
)
Number = TypeVar("Number", int, float)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Volume", show_default=False)


def parse_triple(option: str, text: str, kind: Callable[[str], Number]) -> tuple[Number, Number, Number]:
    """Three numbers as in 256x256x128 or 1,1,2.5."""
    try:
        x, y, z = map(kind, re.split(r"\s*[xX,\N{MULTIPLICATION SIGN}]\s*|\s+", text.strip()))
    except ValueError:
        whole = "whole " if kind is int else ""
        raise InputError(f"{option} takes three {whole}numbers as XxYxZ, got {text!r}") from None
    return x, y, z


@dataclass(frozen=True)
class FileOptions:
    """What picks one volume from a file, or describes a raw one."""

    time: Annotated[int | None, _option("N", "The volume of a 4D file, from 0.")] = None
    series: Annotated[str | None, _option("NAME", "A DICOM series, by number, UID or description.")] = None
    array: Annotated[str | None, _option("NAME", "The array of a VTK or .npz file.")] = None
    shape: Annotated[str | None, _option("XxYxZ", "The size of a raw file, x fastest.")] = None
    dtype: Annotated[str | None, _option("TYPE", "A raw file's type: uint8, int16, uint16be, float32...")] = (
        None
    )
    header_bytes: Annotated[int | None, _option("N", "Bytes to skip at the start of a raw file.")] = None
    spacing: Annotated[str | None, _option("XxYxZ", "Voxel spacing, in place of the file's.")] = None

    def selection(self) -> dict[str, Any]:
        """The options given, as keywords for `read_volume`."""
        given = {option.name: getattr(self, option.name) for option in fields(FileOptions)}
        if self.shape is not None:
            given["shape"] = parse_triple("--shape", self.shape, int)
        if self.spacing is not None:
            given["spacing"] = parse_triple("--spacing", self.spacing, float)
        return {name: value for name, value in given.items() if value is not None}


@dataclass(frozen=True)
class VolumeOptions(FileOptions):
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[VOLUME]", help="A scan's file or folder. Without it, a vessel phantom."),
    ] = None
    phantom: Annotated[int | None, _option("N", f"The phantom's side (default {DEFAULT_PHANTOM}).")] = None
    field: Annotated[str | None, _option("NAME", "A mesh's scalar field.")] = None
    tf: Annotated[str | None, _option("NAME|FILE", TF_HELP)] = None

    def __post_init__(self) -> None:
        if self.path and self.phantom is not None:
            raise InputError(f"give either a file ({self.path}) or --phantom, not both")

    @property
    def name(self) -> str:
        return self.path.resolve().name if self.path else f"vessel phantom {self._side}"

    @property
    def is_mesh(self) -> bool:
        """Options that describe a volume's file settle it for a name, such as .bin, that could be either."""
        return self.path is not None and not self.selection() and is_mesh(self.path)

    @property
    def _side(self) -> int:
        return DEFAULT_PHANTOM if self.phantom is None else self.phantom

    def load(self) -> tuple["Volume", "TransferFunction"]:
        """A mesh is resampled to a grid."""
        from raycast.transfer_files import choose_transfer

        if self.path and self.is_mesh:
            from raycast.mesh.resample import resample
            from raycast.mesh.transfer import field_transfer

            mesh = read_mesh(self.path)
            return resample(mesh, self.field), field_transfer(self.tf, mesh.scalar(self.field).values)
        volume = self._read(self.path) if self.path else self._make_phantom()
        transfer = choose_transfer(self.tf, volume)
        for note in volume.notes:
            notes.print(f"{self.name}: {note}")
        return volume, transfer

    def _read(self, path: Path) -> "Volume":
        from raycast.readers.volumes import read_volume

        selection = self.selection()
        if self.field is not None:
            if path.suffix.lower() not in (".vtk", ".vti", ".npz"):
                raise InputError(f"--field is for meshes and VTK files, but {path} is neither")
            selection.setdefault("array", self.field)
        volume = read_volume(path, **selection)
        if volume.voxels.nbytes > LARGE_BYTES:
            # Errors that libraries catch as they are imported keep the reader's frames, and its data, alive.
            gc.collect()
        return volume

    def _make_phantom(self) -> "Volume":
        from raycast.phantom import vessel_phantom

        for name in [*self.selection(), *(["field"] if self.field else [])]:
            raise InputError(f"--{name.replace('_', '-')} describes a file, but no volume was given")
        return vessel_phantom(self._side)
