"""How a frame is viewed, sampled and cast. Free of heavy imports, because the command line reads it."""

from dataclasses import dataclass, replace
from enum import StrEnum
from numbers import Integral

from raycast.errors import InputError

MAX_SIZE = 8192
MAX_FRAMES = 100_000
MAX_SPES = 8


class Mode(StrEnum):
    FAST = "fast"
    QUALITY = "quality"

    @property
    def voxels(self) -> int:
        """Voxels a sample needs."""
        return 8 if self is Mode.FAST else 32


class Order(StrEnum):
    BRICK = "brick"
    RAY = "ray"


@dataclass(frozen=True)
class View:
    """Where the eye is. Angles are in degrees; `pitch` is in smallest voxel spacings.

    Without `perspective`, the field of view, rays are parallel. Without `pitch` the object fills the picture.
    """

    size: int = 512
    azimuth: float = 30.0
    elevation: float = 20.0
    perspective: float | None = None
    pitch: float | None = None

    def __post_init__(self) -> None:
        _check_whole("size", self.size, 1, MAX_SIZE)
        _check_range("azimuth", self.azimuth, -1e6, 1e6)
        _check_range("elevation", self.elevation, -1e6, 1e6)
        _check_range("perspective", self.perspective, 1, 170)
        _check_range("pitch", self.pitch, 0.001, 1000)


@dataclass(frozen=True)
class Sampling:
    """How rays are sampled. `step` is in smallest voxel spacings, `opacity_unit` in world units.

    Empty space is skipped in cubes of `skip_block` cells a side. Larger ones fetch more and draw the same.
    """

    mode: Mode = Mode.FAST
    step: float = 1.0
    skip: bool = True
    shade: bool = True
    opacity_unit: float | None = None
    skip_block: int = 1

    def __post_init__(self) -> None:
        _choose(self, "mode", Mode)
        _check_range("step", self.step, 0.001, 1000)
        _check_range("opacity-unit", self.opacity_unit, 1e-30, 1e30)
        if self.skip_block not in (1, 2, 4, 8):
            raise InputError(f"skip-block must be 1, 2, 4 or 8, not {self.skip_block}")


@dataclass(frozen=True)
class Casting:
    """Who fetches a frame's samples, and in what order. None of this changes the picture.

    spes: 0 runs on the PPE alone.
    brick: the voxels, along x, y and z, that one SDRAM row covers across all units.
    lanes: with 8, samples come in groups of two by two rays, two steps deep.
    """

    spes: int = 6
    order: Order = Order.BRICK
    brick: tuple[int, int, int] = (32, 32, 32)
    lanes: int = 1

    def __post_init__(self) -> None:
        _check_whole("spes", self.spes, 0, MAX_SPES)
        _choose(self, "order", Order)
        if len(self.brick) != 3 or any(side < 1 or side & (side - 1) for side in self.brick):
            raise InputError(f"a brick needs three sides that are powers of two, not {self.brick}")
        if self.lanes not in (1, 8):
            raise InputError(f"lanes must be 1 or 8, not {self.lanes}")


def turn(view: View, frames: int) -> list[View]:
    """The views of a full turn about z, starting at `view`."""
    _check_whole("frames", frames, 1, MAX_FRAMES)
    return [replace(view, azimuth=view.azimuth + 360 * frame / frames) for frame in range(frames)]


def _check_range(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value}")


def _check_whole(name: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value}")


def _choose(settings: object, name: str, choices: type[StrEnum]) -> None:
    """Turn a plain string into the member that it names, so that `is` comparisons hold."""
    value = getattr(settings, name)
    if value not in list(choices):
        raise InputError(f"{name} must be {' or '.join(choices)}, not {value!r}")
    object.__setattr__(settings, name, choices(value))
