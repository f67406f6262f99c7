"""Blends between two sRGB colours in the spaces that ParaView's presets name."""

import colorsys
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Colour = NDArray[np.float64]
RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
WHITE = RGB_TO_XYZ.sum(axis=1)
F_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])
# Below this saturation a colour has no hue to speak of.
GREY = 0.05


def _to_lab(rgb: Colour) -> Colour:
    xyz = RGB_TO_XYZ @ np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92) / WHITE
    return F_TO_LAB @ np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116) - (16, 0, 0)


def _from_lab(lab: Colour) -> Colour:
    f = np.linalg.solve(F_TO_LAB, np.add(lab, (16, 0, 0)))
    linear = np.linalg.solve(
        RGB_TO_XYZ, np.where(f**3 > 0.008856, f**3, (f - 16 / 116) / 7.787) * WHITE
    ).clip(0)
    rgb = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return rgb / max(rgb.max(), 1)


def blend_lab(first: Colour, second: Colour, share: float) -> Colour:
    return _from_lab((1 - share) * _to_lab(first) + share * _to_lab(second))


def blend_hsv(first: Colour, second: Colour, share: float, wrap: bool = False) -> Colour:
    start, end = np.array(colorsys.rgb_to_hsv(*first)), np.array(colorsys.rgb_to_hsv(*second))
    if wrap:
        end[0] -= round(end[0] - start[0])
    hue, saturation, value = (1 - share) * start + share * end
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value))


def blend_diverging(first: Colour, second: Colour, share: float) -> Colour:
    """Moreland's diverging maps: polar Lab, passing through white between distinct hues."""
    start, end = _to_polar(first), _to_polar(second)
    if min(start[1], end[1]) > GREY and abs(math.remainder(start[2] - end[2], math.tau)) > 0.33 * math.pi:
        white = np.array([max(start[0], end[0], 88.0), 0.0, 0.0])
        start, end, share = (start, white, 2 * share) if share < 0.5 else (white, end, 2 * share - 1)
    for grey, vivid in ((start, end), (end, start)):
        if grey[1] < GREY < vivid[1]:
            spin = (
                vivid[1] * math.sqrt(max(grey[0] ** 2 - vivid[0] ** 2, 0)) / (vivid[0] * math.sin(vivid[1]))
            )
            grey[2] = vivid[2] + (spin if vivid[2] > -0.3 * math.pi else -spin)
    size, saturation, hue = (1 - share) * start + share * end
    chroma = size * math.sin(saturation)
    return _from_lab(np.array([size * math.cos(saturation), chroma * math.cos(hue), chroma * math.sin(hue)]))


def _to_polar(rgb: Colour) -> Colour:
    light, a, b = _to_lab(rgb)
    chroma = math.hypot(a, b)
    return np.array(
        [math.hypot(light, chroma), math.atan2(chroma, light) if chroma > 1e-3 else 0, math.atan2(b, a)]
    )


BLENDS: dict[str, Callable[[Colour, Colour, float], Colour]] = {
    "hsv": blend_hsv,
    "hsvwrap": lambda first, second, share: blend_hsv(first, second, share, wrap=True),
    "lab": blend_lab,
    "cielab": blend_lab,
    "diverging": blend_diverging,
}
