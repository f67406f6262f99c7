"""The VOXMEM paper's argument for blocks, replayed: single rays along each axis, one after another."""

from dataclasses import replace

import numpy as np

from hdl.config import Arch, Config
from hdl.layout import LayoutKind
from hdl.parts import PAPER_2MX8
from raycast.settings import Mode
from raycast.trace import Trace
from sim.comparison import Figure
from sim.engines import Drive, Engine
from sim.simulate import simulate_trace

SIDE = 512
RAYS = 256
# A unit holds every fourth voxel, so this is the argument's "one step through a unit".
UNIT_STEP = 4
LINEAR, CUBES = Config(part=PAPER_2MX8, layout=LayoutKind.LINEAR), Config(part=PAPER_2MX8, block=(8, 8, 8))
ARGUED = [
    *((f"8x8x8 blocks, rays along {name}", CUBES, axis, 0.875) for axis, name in enumerate("xyz")),
    ("Linear layout, rays along x", LINEAR, 0, 1.0),
    ("Linear layout, rays along y", LINEAR, 1, 0.0),
    ("Linear layout, rays along z", LINEAR, 2, 0.0),
]


def axis_hit_rate(config: Config, axis: int, step: int) -> float:
    """Of rays through the whole of the paper's volume, or of as much as the memory holds."""
    x, y, z = (min(side, SIDE) for side in config.addressing.max_extent)
    along = np.arange(0, (x, y, z)[axis] - 1, step)
    starts = np.random.default_rng(0).integers(0, (x - 1, y - 1, z - 1), (RAYS, 1, 3))
    points = np.repeat(starts, len(along), axis=1).astype(np.uint16)
    points[..., axis] = along
    trace = Trace((x, y, z), Mode.FAST, lambda: iter([points.reshape(-1, 3)]))
    return simulate_trace(trace, config, Drive(Engine.MODEL)).counts.page_hit_rate or 0


def argued_figures() -> tuple[list[Figure], list[str]]:
    figures = []
    for name, config, axis, argued in ARGUED:
        rates = {arch: axis_hit_rate(replace(config, arch=arch), axis, UNIT_STEP) for arch in reversed(Arch)}
        verdict = "agrees" if all(abs(rate - argued) < 0.01 for rate in rates.values()) else "DIFFERS"
        figures.append(
            Figure(
                name,
                f"{'about ' * (argued == 1)}{argued * 100:g}%",
                ", ".join(f"{arch} {rate:.1%}" for arch, rate in rates.items()),
                "modelled",
                f"{verdict}; {axis_hit_rate(config, axis, 1):.1%} at step 1",
            )
        )
    one_line = replace(LINEAR, part=replace(PAPER_2MX8, columns=SIDE // UNIT_STEP, rows=8192))
    notes = [
        f"The arguments are replayed with {RAYS} single rays on the paper's part, a sample every {UNIT_STEP} "
        "voxels, so that each is one step through a unit. At step 1 a unit reads each of its voxels twice.",
        "The linear layout's 0% along y cannot be met on the paper's own part: a page of 1024 voxels holds "
        "eight of a unit's lines of 128. "
        f"A page of one line gives {axis_hit_rate(one_line, 1, UNIT_STEP):.1%}.",
    ]
    return figures, notes
