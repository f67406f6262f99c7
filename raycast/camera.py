"""The camera that every renderer shares: from a view and a bounding box to one ray per pixel."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raycast.errors import InputError
from raycast.settings import View

Vectors = NDArray[np.float64]

# Without --opacity-unit, a transfer function's opacity is that of this share of the bounding box's diagonal.
OPACITY_UNIT_SHARE = 1 / 400


@dataclass(frozen=True, eq=False)
class Camera:
    """A square picture through `centre`, in world space. Row 0 is the top and column 0 the left.

    forward, right, up: unit vectors.
    pitch: the distance between neighbouring rays where they cross the plane through `centre`.
    distance: from where rays start to that plane. Parallel rays start outside the bounding box.
    """

    size: int
    centre: Vectors
    forward: Vectors
    right: Vectors
    up: Vectors
    pitch: float
    distance: float
    perspective: bool

    @classmethod
    def facing(cls, view: View, low: ArrayLike, high: ArrayLike, spacing: float = 1.0) -> "Camera":
        """Look at the box from `low` to `high`. `spacing` is the world length of a `view.pitch` of 1.

        Without a pitch the box's bounding sphere fills the picture, so the scale is the same from every side.
        """
        low, high = np.asarray(low, np.float64), np.asarray(high, np.float64)
        radius = float(np.linalg.norm(high - low)) / 2
        if not 0 < radius < math.inf:
            raise InputError(f"there is nothing to look at in a bounding box from {low} to {high}")

        half_angle = math.radians(view.perspective or 0) / 2
        fitted = 2 * radius / math.cos(half_angle) / view.size
        pitch = fitted if view.pitch is None else view.pitch * spacing
        distance = view.size * pitch / 2 / math.tan(half_angle) if half_angle else 2 * radius

        (cos_az, sin_az), (cos_el, sin_el) = _cos_sin(view.azimuth), _cos_sin(view.elevation)
        forward = -np.array([cos_az * cos_el, sin_az * cos_el, sin_el])
        right = np.array([-sin_az, cos_az, 0.0])
        up = np.cross(right, forward)
        return cls(view.size, (low + high) / 2, forward, right, up, pitch, distance, half_angle > 0)

    @property
    def eye(self) -> Vectors:
        """Where the central ray starts; in perspective, where every ray does."""
        return self.centre - self.distance * self.forward

    def rays(self, rows: ArrayLike, columns: ArrayLike) -> tuple[Vectors, Vectors]:
        """Origins and unit directions, each [..., 3], for pixel coordinates that broadcast together.

        Whole coordinates are pixel centres. A ray sees what lies at a distance of zero or more along it.
        """
        middle = (self.size - 1) / 2
        across = (np.asarray(columns)[..., None] - middle) * self.pitch * self.right
        offsets = across + (middle - np.asarray(rows)[..., None]) * self.pitch * self.up
        if not self.perspective:
            return self.eye + offsets, np.broadcast_to(self.forward, offsets.shape).copy()
        directions = offsets + self.distance * self.forward
        directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
        return np.broadcast_to(self.eye, offsets.shape).copy(), directions

    def project(self, points: ArrayLike) -> Vectors:
        """(row, column, depth) of each point, depth being measured along `forward` from the eye.

        In perspective, row and column mean nothing where the depth is not positive.
        """
        relative = np.asarray(points) - self.eye
        depth = relative @ self.forward
        scale: float | Vectors = 1 / self.pitch
        if self.perspective:
            scale = scale * self.distance / np.where(depth > 0, depth, self.distance)
        middle = (self.size - 1) / 2
        rows, columns = middle - relative @ self.up * scale, middle + relative @ self.right * scale
        return np.stack([rows, columns, depth], axis=-1)


def opacity_unit(given: float | None, low: ArrayLike, high: ArrayLike) -> float:
    """The path length over which a transfer function's opacity holds, for an object with these bounds."""
    return given or float(np.linalg.norm(np.subtract(high, low))) * OPACITY_UNIT_SHARE


def _cos_sin(degrees: float) -> tuple[float, float]:
    # Rounded so that a view along an axis is exactly along it.
    radians = math.radians(degrees % 360)
    return round(math.cos(radians), 15), round(math.sin(radians), 15)
