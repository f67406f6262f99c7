"""The scene graph, and the polygons that it yields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raycast.errors import InputError
from raycast.settings import MAX_SIZE


@dataclass(frozen=True, eq=False)
class Node:
    """Triangles with one texture, and children. `transform` is 4x4 and places both in the parent's space.

    triangles: [triangle, corner, (x, y, z, u, v)]. A texture starts at u = v = 0, top left, and repeats.
    """

    triangles: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 3, 5)))
    texture: int = 0
    transform: NDArray[np.float64] = field(default_factory=lambda: np.eye(4))
    children: Sequence["Node"] = ()

    def placed(self, parent: NDArray[np.float64]) -> Iterator[tuple[NDArray[np.float64], int]]:
        """The triangles and texture of this node and of all below it, in the space above `parent`."""
        matrix = parent @ self.transform
        triangles = np.array(self.triangles, np.float64)
        if triangles.shape[1:] != (3, 5):
            raise InputError("a triangle is three corners of x, y, z, u and v")
        # Term by term, so that a corner shared by two triangles is rounded alike in both.
        triangles[..., :3] = (
            sum(triangles[..., [axis]] * matrix[:3, axis] for axis in range(3)) + matrix[:3, 3]
        )
        yield triangles, self.texture
        for child in self.children:
            yield from child.placed(matrix)


@dataclass(frozen=True, eq=False)
class Scene:
    """The eye is at the origin and looks along +z, with x to the right and y down.

    textures: rows x columns x RGBA bytes. field_of_view: from top to bottom, in degrees.
    """

    root: Node
    textures: Sequence[NDArray[np.uint8]]
    width: int = 1920
    height: int = 1080
    field_of_view: float = 40.0

    def __post_init__(self) -> None:
        if not (
            1 <= self.width <= MAX_SIZE and 1 <= self.height <= MAX_SIZE and 0 < self.field_of_view < 180
        ):
            raise InputError(
                f"a scene has sides of 1 to {MAX_SIZE} pixels and a field of view under 180 degrees"
            )

    def polygons(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Every triangle in the eye's space, and its texture."""
        triangles, textures = zip(*self.root.placed(np.eye(4)), strict=True)
        if not all(0 <= texture < len(self.textures) for texture in textures):
            raise InputError(f"a node names a texture that is not among the scene's {len(self.textures)}")
        polygons = np.concatenate(triangles)
        if not np.isfinite(polygons).all():
            raise InputError("a triangle has a corner that is not finite")
        return polygons, np.repeat(textures, [len(each) for each in triangles])


def placement(
    at: ArrayLike = (0, 0, 0), scale: ArrayLike = 1, turn: float = 0, tilt: float = 0
) -> NDArray[np.float64]:
    """Scale, turn about y, tilt about x (both in degrees), then move."""
    (cos_y, cos_x), (sin_y, sin_x) = np.cos(np.radians([turn, tilt])), np.sin(np.radians([turn, tilt]))
    about_y = np.array([[cos_y, 0, sin_y], [0, 1, 0], [-sin_y, 0, cos_y]])
    about_x = np.array([[1, 0, 0], [0, cos_x, -sin_x], [0, sin_x, cos_x]])
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = about_x @ about_y * np.asarray(scale), at
    return matrix
