"""How a frame is viewed and sampled. Free of heavy imports, because the command line reads it."""

from dataclasses import dataclass
from enum import StrEnum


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
    """Where the eye is. Angles are in degrees; `pitch` is in smallest voxel spacings."""

    size: int = 512
    azimuth: float = 30.0
    elevation: float = 20.0
    perspective: float | None = None
    pitch: float | None = None


@dataclass(frozen=True)
class Sampling:
    """How rays are sampled. `step` is in smallest voxel spacings, `opacity_unit` in world units."""

    mode: Mode = Mode.FAST
    step: float = 1.0
    skip: bool = True
    shade: bool = True
    opacity_unit: float | None = None
