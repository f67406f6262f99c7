"""Built-in transfer functions. Opacities are for the default unit, 1/400 of the volume's diagonal."""

from collections.abc import Callable

import numpy as np

from raycast.histogram import SPARSE, Landmarks, find_landmarks
from raycast.transfer import TransferFunction
from raycast.volume import Volume

Rows = list[tuple[float, float, float, float, float]]

# In Hounsfield units.
CT: dict[str, Rows] = {
    "ct-bone": [(150, 0.75, 0.55, 0.4, 0), (400, 0.95, 0.87, 0.72, 0.6), (1000, 1, 1, 0.95, 0.9)],
    "ct-angio": [
        (110, 0.6, 0.08, 0.05, 0),
        (220, 0.9, 0.2, 0.12, 0.35),
        (400, 1, 0.7, 0.5, 0.7),
        (700, 1, 1, 0.95, 0.9),
    ],
    "ct-skin": [(-550, 0.8, 0.55, 0.42, 0), (-250, 0.95, 0.72, 0.6, 0.8), (400, 1, 0.95, 0.88, 0.9)],
    "ct-lung": [
        (-920, 0.3, 0.5, 0.9, 0),
        (-800, 0.35, 0.6, 0.95, 0.012),
        (-600, 0.8, 0.75, 0.9, 0.1),
        (-450, 1, 0.7, 0.65, 0.12),
        (-300, 1, 0.7, 0.65, 0),
    ],
}


def _auto(marks: Landmarks) -> Rows:
    """A veil of dim matter over the bright where those are distinct; otherwise one surface."""
    if marks.filled < SPARSE:
        return _surface(marks)
    if not marks.layered:
        return _mr(marks)
    return [
        (marks.dim, 0.75, 0.35, 0.25, 0),
        ((marks.dim + marks.bright) / 2, 0.9, 0.55, 0.42, 0.01),
        (marks.bright, 0.95, 0.7, 0.55, 0.025),
        ((marks.bright + marks.high) / 2, 1, 0.93, 0.8, 0.6),
        (marks.high, 1, 1, 0.95, 0.9),
    ]


def _surface(marks: Landmarks) -> Rows:
    return [
        (marks.dim, 0.7, 0.08, 0.06, 0),
        ((marks.dim + marks.bright) / 2, 0.9, 0.2, 0.13, 0.5),
        (marks.bright, 1, 0.45, 0.28, 0.8),
        (marks.high, 1, 0.93, 0.78, 0.95),
    ]


def _mr(marks: Landmarks) -> Rows:
    return [
        (marks.dim, 0.6, 0.42, 0.35, 0),
        (marks.bright, 0.95, 0.78, 0.66, 0.4),
        (marks.high, 1, 1, 0.95, 0.8),
    ]


def _mr_angio(marks: Landmarks) -> Rows:
    return [(marks.bright, 0.8, 0.12, 0.08, 0), (marks.high, 1, 0.85, 0.65, 0.8)]


def _fog(marks: Landmarks) -> Rows:
    return [
        (marks.low, 0.25, 0.4, 0.9, 0.001),
        (marks.dim, 0.6, 0.7, 0.9, 0.008),
        (marks.high, 1, 0.9, 0.6, 0.05),
    ]


# MR and simulations have no fixed scale, so these are placed on the volume's histogram.
FITTED: dict[str, Callable[[Landmarks], Rows]] = {
    "auto": _auto,
    "surface": _surface,
    "mr": _mr,
    "mr-angio": _mr_angio,
    "fog": _fog,
}
PRESETS = (*FITTED, *CT)


def preset(name: str, volume: Volume) -> TransferFunction:
    marks = find_landmarks(volume)
    table = np.array(CT[name] if name in CT else FITTED[name](marks), np.float64)
    # Some CT files leave air near 0 and water near 1024, with no rescale to say so.
    shift = 1024 if name in CT and marks.low >= 0 and 300 < marks.dim < 900 and marks.bright > 1100 else 0
    return TransferFunction(table[:, 0] + shift, table[:, 1:].copy())
