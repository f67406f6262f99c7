"""Where frame times come from: distributions, files and a VOXMEM turn."""

import re
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.readers.table import decimal_mark, find_table, open_text, split_cells, to_number
from sim.afr.settings import Distribution, check_times
from sim.progress import Progress, silent

if TYPE_CHECKING:
    from hdl.config import Config
    from raycast.transfer import TransferFunction
    from raycast.volume import Volume
    from sim.shots import Shot

MAX_CHARACTERS = 2**25
UNITS = {"ms|msec|milliseconds?": 1e-3, "[u\N{MICRO SIGN}]s|microseconds?": 1e-6, "ns|nanoseconds?": 1e-9}
HEADINGS = {"seconds": "|".join(["seconds?|s|times?|duration|period|frametime", *UNITS])}


def quantiles(distribution: Distribution, z: float) -> tuple[NDArray[np.float64], bool]:
    """Evenly spaced quantiles from z to 1, and whether values between them occur."""
    shares = np.array([0.0, 1.0])
    if distribution == Distribution.NORMAL:
        normal = NormalDist(0.5, 1 / 6)
        shares = np.array([normal.inv_cdf(p) for p in np.linspace(normal.cdf(0), normal.cdf(1), 1025)])
    # A shorter frame would not move the simulation's clock.
    return (z + (1 - z) * shares).clip(max(z, 1e-9), 1), distribution != Distribution.ENDS


def draw(
    distribution: Distribution, z: float, shape: tuple[int, ...], rng: np.random.Generator
) -> NDArray[np.float64]:
    table, smooth = quantiles(distribution, z)
    if not smooth:
        return rng.choice(table, shape)
    return np.interp(rng.random(shape), np.linspace(0, 1, len(table)), table)


def read_times(path: Path) -> tuple[float, ...]:
    """A column of frame times, in seconds unless its heading says ms, us or ns."""
    with open_text(path) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: a file of frame times holds at most {MAX_CHARACTERS:,} characters")
    lines = text.split("\n")
    start, columns = find_table(lines, HEADINGS)
    if not columns.places and any(
        re.fullmatch(r"\W*(frame|index|n|id)\W*", line, re.I) for line in lines[:start]
    ):
        raise InputError(f"{path}: it has frame numbers, but no column headed time or seconds")
    words = re.split(r"[\W_]+", columns.headings[0].lower()) if columns.headings else []
    unit = next(
        (unit for name, unit in UNITS.items() if any(re.fullmatch(name, word) for word in words)), 1.0
    )
    width = max(columns.heading_count, 1)
    rows = {index: cells for index in range(start, len(lines)) if (cells := split_cells(lines[index], width))}
    mark, times = decimal_mark([cell for cells in rows.values() for cell in cells]), []
    for index, cells in rows.items():
        try:
            times.append(to_number(cells[columns.pick(cells)[0]], mark) * unit)
            check_times("frame time", times[-1:])
        except InputError as error:
            raise InputError(f"{path}, line {index + 1}: {error}") from None
    if not times:
        raise InputError(f"{path}: found no frame times; expected one number of seconds a line")
    return tuple(times)


def turn_times(
    volume: "Volume",
    transfer: "TransferFunction",
    shot: "Shot",
    config: "Config",
    progress: Progress = silent,
) -> tuple[float, ...]:
    """The memory's time for each frame of the shot's turn, on the cycle model."""
    from sim.engines import Drive, Engine
    from sim.run import run_volume

    seconds = run_volume(volume, transfer, shot, config, Drive(Engine.MODEL), progress=progress).frame_seconds
    if min(seconds) <= 0:
        raise InputError("a frame of the turn has no samples, and so no time; check --tf and the view")
    return tuple(seconds)
