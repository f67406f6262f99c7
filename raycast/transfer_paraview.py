"""ParaView's JSON presets, as rows of (value, r, g, b, opacity) with straight lines between them."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from raycast.colour_spaces import BLENDS
from raycast.errors import InputError
from raycast.transfer import MAX_VALUE

Array = NDArray[np.float64]
CURVE_STEPS = 64


def parse_paraview(path: Path, text: str) -> Array:
    try:
        found = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: not a ParaView preset: it is nested too deeply") from None
    presets = found if isinstance(found, list) else [found]
    if not presets or not all(isinstance(preset, dict) and "RGBPoints" in preset for preset in presets):
        raise InputError(f"{path}: not a ParaView preset for continuous data: it has no RGBPoints")
    if len(presets) > 1:
        names = ", ".join(str(preset.get("Name", "unnamed")) for preset in presets[:10])
        raise InputError(f"{path}: it holds {len(presets)} presets ({names}); export the one that you want")
    colours = _blend(_quadruples(path, presets[0], "RGBPoints"), _colour_space(path, presets[0]))
    if presets[0].get("Points"):
        opacities = _straighten(_quadruples(path, presets[0], "Points"))
    else:
        # ParaView's own default: a ramp over the colours' range.
        opacities = np.array([[colours[0, 0], 0.0], [colours[-1, 0], 1.0]])
    values = np.union1d(colours[:, 0], opacities[:, 0])
    curves = [(colours[:, 0], channel) for channel in colours.T[1:]] + [(opacities[:, 0], opacities[:, 1])]
    # Each value twice, as reached from below and from above, which keeps a step a step.
    from_below = np.column_stack([values, *(np.interp(-values, -x[::-1], y[::-1]) for x, y in curves)])
    from_above = np.column_stack([values, *(np.interp(values, x, y) for x, y in curves)])
    steps = ~np.isclose(from_below, from_above).all(axis=1)
    return np.vstack([from_below[steps], from_above])


def _quadruples(path: Path, preset: dict[str, Any], key: str) -> Array:
    try:
        rows = np.array(preset[key], np.float64).reshape(-1, 4)
    except (ValueError, TypeError, OverflowError):
        rows = np.empty((0, 4))
    if not len(rows) or not (abs(rows) <= MAX_VALUE).all():
        raise InputError(
            f"{path}: {key} must be a list of finite numbers up to {MAX_VALUE:g}, four for each point"
        )
    if rows[:, 1:].min() < 0 or rows[:, 1:].max() > 1 + 1e-6:
        raise InputError(f"{path}: in {key}, the three numbers after each value must lie from 0 to 1")
    rows[:, 1:] = rows[:, 1:].clip(max=1)
    return rows[np.argsort(rows[:, 0], kind="stable")]


def _colour_space(path: Path, preset: dict[str, Any]) -> str:
    stated = preset.get("ColorSpace") or "RGB"
    space = str(stated).lower().split("/")[0].strip().removeprefix("cie")
    if space not in ("rgb", "step", *BLENDS):
        raise InputError(f"{path}: ColorSpace {stated!r} is none of RGB, HSV, Lab, Diverging and Step")
    return "hsvwrap" if space == "hsv" and preset.get("HSVWrap") else space


def _blend(colours: Array, space: str) -> Array:
    """The colour points, with enough between them to follow the colour space."""
    shares = np.linspace(0, 1, max(min(CURVE_STEPS, 1024 // len(colours)), 1) + 1)[1:-1]
    rows = [colours[0]]
    for start, end in pairwise(colours):
        if space == "step":
            rows.append([start[0], *end[1:]])
        elif space in BLENDS and end[0] > start[0]:
            rows += [
                [start[0] + s * (end[0] - start[0]), *BLENDS[space](start[1:], end[1:], s)] for s in shares
            ]
        rows.append(end)
    return np.array(rows)


def _straighten(points: Array) -> Array:
    """Rows of (value, opacity) that follow each segment's midpoint and sharpness as VTK defines them."""
    rows = [points[:1, :2]]
    for (start, low, midpoint, sharpness), (end, high, _, _) in pairwise(points):
        middle = start + midpoint * (end - start)
        if sharpness >= 0.01 or midpoint != 0.5:
            s = np.linspace(0, 1, CURVE_STEPS + 1)[1:-1]
            values = np.interp(s, [0, 0.5, 1], [start, middle, end])
            if sharpness >= 0.01:
                s = 0.5 + np.sign(s - 0.5) * (0.5 - 0.5 * (1 - np.abs(2 * s - 1)) ** (1 + 10 * sharpness))
                s = 3 * s**2 - 2 * s**3 + (1 - sharpness) * (2 * s**3 - 3 * s**2 + s)
            rows.append(np.column_stack([values, low + (high - low) * s.clip(0, 1)]))
        rows.append(np.array([[end, high]]))
    return np.vstack(rows)
