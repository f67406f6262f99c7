"""The picture and its map of page misses, ready to embed in a page."""

import base64
import io
from collections.abc import Sized
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from raycast.images import Frame, to_picture

LARGEST_SIDE = 1024
HEAT = ("#7a1fa2", "#e5383b", "#ff9f1c", "#fff8b0")


class HeatMap(NamedTuple):
    """The last of `HEAT` stands for `most` misses a pixel or more, averaged over squares of `shrink`."""

    source: str
    most: float
    shrink: int


def picture_source(frame: Frame) -> str:
    return _embed(to_picture(frame).reduce(_shrink(frame)))


def hottest(misses: NDArray[np.int64]) -> float:
    """The top of a map's scale. A few pixels open a whole brick, and would leave all others in one colour."""
    levels = _levels(misses)
    return float(np.percentile(levels[levels > 0], 98, method="higher")) if levels.any() else 1.0


def heat_map(frame: Frame, misses: NDArray[np.int64], most: float) -> HeatMap:
    """Misses in colour, over a dim copy of the picture."""
    shrink, levels = _shrink(frame), _levels(misses)
    missed = levels > 0
    pixels = np.asarray(to_picture(frame).reduce(shrink).convert("L").convert("RGB")) // 3
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in HEAT])
    for channel, values in enumerate(stops.T):
        pixels[missed, channel] = np.interp(levels[missed], np.linspace(0, most, len(HEAT)), values)
    return HeatMap(_embed(Image.fromarray(pixels)), most, shrink)


def _levels(misses: NDArray[np.int64]) -> NDArray[np.float32]:
    return np.asarray(Image.fromarray(misses.astype(np.float32)).reduce(_shrink(misses)))


def _shrink(rows: Sized) -> int:
    return -(-len(rows) // LARGEST_SIDE)


def _embed(picture: Image.Image) -> str:
    buffer = io.BytesIO()
    picture.save(buffer, "png", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
