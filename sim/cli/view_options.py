"""Options that say where the eye is and how rays are sampled."""

from dataclasses import dataclass
from typing import Annotated

from raycast.settings import Mode, Sampling, View, turn
from sim.cli.groups import panel

_view = panel("View")
_sampling = panel("Sampling")


@dataclass(frozen=True)
class ViewOptions:
    size: Annotated[int, _view("Side of the square picture, in pixels.")] = View.size
    frames: Annotated[int, _view("Frames in a full turn about z, starting at --azimuth.")] = 1
    azimuth: Annotated[float, _view("Degrees from the x axis to the eye, towards y.")] = View.azimuth
    elevation: Annotated[float, _view("Degrees from the xy plane up to the eye.")] = View.elevation
    perspective: Annotated[
        float | None, _view("Field of view in degrees.", metavar="FOV", show_default="parallel projection")
    ] = None
    pitch: Annotated[
        float | None,
        _view("Distance between rays, in smallest voxel spacings.", show_default="fit the object"),
    ] = None

    def view(self) -> View:
        """The first frame's view."""
        return View(self.size, self.azimuth, self.elevation, self.perspective, self.pitch)

    def views(self) -> list[View]:
        return turn(self.view(), self.frames)


@dataclass(frozen=True)
class SamplingOptions:
    mode: Annotated[Mode, _sampling("Gradients from 8 voxels a sample (fast) or 32.")] = Sampling.mode
    step: Annotated[float, _sampling("Distance between samples, in smallest voxel spacings.")] = Sampling.step
    skip: Annotated[bool, _sampling("Skip empty space and end rays that have turned opaque.")] = Sampling.skip
    shade: Annotated[bool, _sampling("Phong shading of volumes.")] = Sampling.shade
    opacity_unit: Annotated[
        float | None,
        _sampling(
            "Path length, in world units, over which the transfer function's opacity holds.",
            metavar="L",
            show_default="1/400 of the diagonal",
        ),
    ] = None
    skip_block: Annotated[
        int, _sampling("Skip empty space in cubes of 1, 2, 4 or 8 cells a side.", metavar="N")
    ] = Sampling.skip_block

    def sampling(self) -> Sampling:
        return Sampling(self.mode, self.step, self.skip, self.shade, self.opacity_unit, self.skip_block)
