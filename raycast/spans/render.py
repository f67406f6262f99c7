"""Polygons become spans, and spans become pixels, one region of the screen at a time."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raycast.jit import compiled
from raycast.spans.scene import Scene
from raycast.spans.textures import TILE, TileStore

REGION_WIDTH, REGION_HEIGHT = 256, 8
# A span is one row of one polygon inside one region, from column `left` up to `right`.
SPAN = np.dtype([(name, np.int32) for name in ("polygon", "row", "left", "right", "level")])


@dataclass(frozen=True, eq=False)
class SpanPicture:
    """A frame, and the work that each region took. Regions run left to right, then top to bottom.

    pixels: rows x columns x RGBA bytes.
    spans, tested: for each region, its spans and their pixels.
    tiles, tile_starts: the texture tile of every pixel that passed the depth test, region by region.
    """

    pixels: NDArray[np.uint8]
    polygons: int
    spans: NDArray[np.int64]
    tested: NDArray[np.int64]
    tiles: NDArray[np.int64]
    tile_starts: NDArray[np.int64]

    @property
    def image(self) -> NDArray[np.float32]:
        """Premultiplied RGBA, like every other renderer's."""
        image = np.divide(self.pixels, 255, dtype=np.float32)
        image[..., :3] *= image[..., 3:]
        return image


def draw(scene: Scene, reduced_textures: bool = True) -> SpanPicture:
    polygons, textures = scene.polygons()
    store = TileStore.of(scene.textures)
    planes, spans = make_spans(polygons, scene)
    spans["level"] = store.first_level[textures[spans["polygon"]]]
    if reduced_textures:
        last = store.first_level[textures[spans["polygon"]] + 1] - 1
        spans["level"] = np.minimum(spans["level"] + _halvings(planes, spans, store), last)

    across, down = -(-scene.width // REGION_WIDTH), -(-scene.height // REGION_HEIGHT)
    regions = spans["row"] // REGION_HEIGHT * across + spans["left"] // REGION_WIDTH
    counts = np.bincount(regions, minlength=across * down)
    tested = np.bincount(regions, spans["right"] - spans["left"], across * down).astype(np.int64)
    pixels = np.zeros((scene.height, scene.width), np.uint32)
    tiles, tile_starts = np.empty(tested.sum(), np.int64), np.zeros(len(counts) + 1, np.int64)
    spans = spans[np.argsort(regions, kind="stable")]
    _draw_regions(spans, counts, planes, store.tiles, store.levels, pixels, tiles, tile_starts)
    rgba = pixels.view(np.uint8).reshape(*pixels.shape, 4)
    return SpanPicture(rgba, len(polygons), counts, tested, tiles[: tile_starts[-1]], tile_starts)


def make_spans(polygons: NDArray[np.float64], scene: Scene) -> tuple[NDArray[np.float64], np.ndarray]:
    """Each polygon's 1/z, u/z and v/z as factors of (column, row, 1), and the spans.

    Edges are found in homogeneous coordinates, so a polygon that passes the eye needs no clipping. A shared
    edge comes out the same for both its polygons but for the sign, so a pixel on it goes to exactly one.
    """
    focal = scene.height / 2 / math.tan(math.radians(scene.field_of_view) / 2)
    z = polygons[..., 2]
    x = polygons[..., 0] * focal + z * (scene.width - 1) / 2
    y = polygons[..., 1] * focal + z * (scene.height - 1) / 2
    corners = np.stack([x, y, z], axis=-1)
    edges = np.cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1))
    volume = (edges[:, 0] * corners[:, 0]).sum(axis=1)
    visible = (np.abs(volume) > 1e-12 * np.abs(edges[:, 0] * corners[:, 0]).sum(axis=1)) & (z.max(axis=1) > 0)
    edges *= np.sign(volume)[:, None, None]
    attributes = np.stack([np.ones_like(z), polygons[..., 3], polygons[..., 4]], axis=1)
    planes = attributes @ edges / np.where(visible, np.abs(volume), 1)[:, None, None]

    ahead = z.min(axis=1) > 0
    rows = y / np.where(z > 0, z, 1)
    top = np.clip(np.where(ahead, np.floor(rows.min(axis=1)), 0), 0, scene.height).astype(int)
    bottom = np.clip(np.where(ahead, rows.max(axis=1) + 1.5, np.inf), 0, scene.height).astype(int)
    polygon, row = _ranges(top, np.where(visible, bottom, top))

    left, right = np.zeros(len(row)), np.full(len(row), float(scene.width))
    for edge in range(3):
        slope, rise, offset = edges[polygon, edge].T
        level = rise * row + offset
        crossing = np.ceil(-level / np.where(slope == 0, 1, slope))
        left = np.where(slope > 0, np.maximum(left, crossing), left)
        right = np.where(slope < 0, np.minimum(right, crossing), right)
        right[(slope == 0) & np.where(rise > 0, level < 0, level <= 0)] = 0
    kept = np.flatnonzero(left < right)
    first, end = left[kept].astype(int), right[kept].astype(int)
    whole, region = _ranges(first // REGION_WIDTH, (end - 1) // REGION_WIDTH + 1)
    spans = np.zeros(len(whole), SPAN)
    spans["polygon"], spans["row"] = polygon[kept[whole]], row[kept[whole]]
    spans["left"] = np.maximum(first[whole], region * REGION_WIDTH)
    spans["right"] = np.minimum(end[whole], (region + 1) * REGION_WIDTH)
    return planes, spans


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(i, n) for every n from starts[i] up to stops[i]."""
    counts = stops - starts
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(counts))[owners]


def _halvings(planes: NDArray[np.float64], spans: np.ndarray, store: TileStore) -> NDArray[np.int64]:
    """The largest power of two not above a span's longer side in the texture over its length on screen."""
    own = planes[spans["polygon"]]
    at_zero = own[..., 1] * spans["row"][:, None] + own[..., 2]
    first, last = (at_zero + own[..., 0] * column[:, None] for column in (spans["left"], spans["right"] - 1))
    # u/z and 1/z are linear, so this is the change in u from the first pixel to the last, for each step.
    per_pixel = (own[:, 1:, 0] * first[:, :1] - own[:, :1, 0] * first[:, 1:]) / (first[:, :1] * last[:, :1])
    ratio = (np.abs(per_pixel) * store.levels[spans["level"], 1:]).max(axis=1)
    return np.log2(np.fmax(ratio, 1).clip(max=2**30) + 1e-9).astype(np.int64)


@compiled(error_model="numpy")
def _draw_regions(
    spans: np.ndarray,
    counts: NDArray[np.int64],
    planes: NDArray[np.float64],
    store: NDArray[np.uint32],
    levels: NDArray[np.int64],
    pixels: NDArray[np.uint32],
    tiles: NDArray[np.int64],
    tile_starts: NDArray[np.int64],
) -> None:
    nearness = np.empty((REGION_HEIGHT, REGION_WIDTH))
    done = used = 0
    for region in range(len(counts)):
        nearness.fill(0.0)
        for index in range(done, done + counts[region]):
            span = spans[index]
            row, plane = span.row, planes[span.polygon]
            first_tile, width, height = levels[span.level, 0], levels[span.level, 1], levels[span.level, 2]
            for column in range(span.left, span.right):
                near = plane[0, 0] * column + plane[0, 1] * row + plane[0, 2]
                if near > nearness[row % REGION_HEIGHT, column % REGION_WIDTH]:
                    nearness[row % REGION_HEIGHT, column % REGION_WIDTH] = near
                    u = (plane[1, 0] * column + plane[1, 1] * row + plane[1, 2]) / near
                    v = (plane[2, 0] * column + plane[2, 1] * row + plane[2, 2]) / near
                    x, y = math.floor(u * width) % width, math.floor(v * height) % height
                    tile = tiles[used] = first_tile + y // TILE * ((width + TILE - 1) // TILE) + x // TILE
                    pixels[row, column] = store[tile, y % TILE, x % TILE]
                    used += 1
        done += counts[region]
        tile_starts[region + 1] = used
