"""The built-in scene: as many polygons and textures as Cerium's scale test, whose scene is not published."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from raycast.spans.scene import Node, Scene, placement

TEXTURE_SIZES = [(1024, 768), *[(512, 384)] * 2, *[(616, 123)] * 4, *[(8, 8)] * 3]


def planets(width: int = 1920, height: int = 1080) -> Scene:
    """Two planets with moons and four ringed ones before a backdrop: 19,860 triangles and ten textures."""
    generator = np.random.default_rng(1)
    textures = [_texture(generator, *size) for size in TEXTURE_SIZES]
    textures[0][..., :3] //= 4
    moons = [
        Node(_sphere(10, 6), 7 + moon % 3, placement((1.5 * np.cos(angle), 0, 1.5 * np.sin(angle)), 0.1))
        for moon, angle in enumerate(np.linspace(0, 2 * np.pi, 9, endpoint=False))
    ]
    large = [
        Node(_sphere(64, 33), 1 + side, placement((4.4 * side - 2.2, 1 - 1.6 * side, 12), 1.5, 0, 25), moons)
        for side in range(2)
    ]
    small = [
        Node(_sphere(48, 25), 3 + number, placement(at, 0.8, 0, 20), [Node(_ring(80), 3 + number)])
        for number, at in enumerate([(-5.6, -2.6, 13), (-1.2, -3.4, 15), (2.4, 3.4, 14), (6.6, 2.2, 15)])
    ]
    u, v = _lattice(3, 2)
    backdrop = Node(_surface(2 * u - 1, 2 * v - 1, 0 * u, u, v), 0, placement((0, 0, 30), (19.5, 11, 1)))
    return Scene(Node(children=[*large, *small, backdrop]), textures, width, height)


def _lattice(columns: int, rows: int) -> tuple[np.ndarray, ...]:
    return tuple(np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1)))


def _surface(*coordinates: np.ndarray) -> NDArray[np.float64]:
    """Two triangles for each square of a lattice: first all the upper ones, row by row, then the lower."""
    points = np.stack(coordinates, axis=-1)
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.stack([np.stack([a, b, c], axis=2), np.stack([a, c, d], axis=2)]).reshape(-1, 3, 5)


def _sphere(columns: int, rows: int) -> NDArray[np.float64]:
    u, v = _lattice(columns, rows)
    radius, around = np.sin(np.pi * v), 2 * np.pi * (u % 1)
    triangles = _surface(-radius * np.sin(around), -np.cos(np.pi * v), radius * np.cos(around), u, v)
    return triangles[columns:-columns]  # those at the poles have no area


def _ring(columns: int) -> NDArray[np.float64]:
    u, v = _lattice(columns, 1)
    radius, around = 1.3 + 0.6 * v, 2 * np.pi * (u % 1)
    return _surface(radius * np.sin(around), 0 * u, radius * np.cos(around), u, v)


def _texture(generator: np.random.Generator, width: int, height: int) -> NDArray[np.uint8]:
    """Clouds: noise at several scales, between two colours."""
    cloud = np.zeros((height, width))
    for cells in (4, 8, 16, 32, 64, 128):
        noise = Image.fromarray(generator.normal(size=(cells, cells)).astype(np.float32))
        cloud += np.asarray(noise.resize((width, height), Image.Resampling.BICUBIC)) / cells**0.7
    share = 1 / (1 + np.exp(-2 * cloud / cloud.std()))[..., None]
    dark, light = generator.uniform(10, 140, 3), generator.uniform(130, 255, 3)
    return np.dstack([dark + share * (light - dark), np.full((height, width), 255)]).astype(np.uint8)
