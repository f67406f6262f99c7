"""What traces cost to make, and what they do to the memory.

python -m benchmarks.trace hits [VOLUME]    hit rates and clocks from the cycle model, over five views
python -m benchmarks.trace cost [VOLUME]    a brick-order trace against a plain render
python -m benchmarks.trace turn [VOLUME]    360 frames through the cycle model

VOLUME is a file, or the side of a phantom (default 256).
"""

import itertools
import resource
import sys
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.clock import timed
from benchmarks.render import frame_seconds
from cellmodel.grid.cast import cast_frame
from hdl.config import Config
from hdl.parts import PAPER_2MX8
from raycast.grid.render import render
from raycast.grid.scene import Scene
from raycast.phantom import vessel_phantom
from raycast.readers.volumes import read_volume
from raycast.settings import Casting, Mode, Order, Sampling, View, turn
from raycast.transfer_files import choose_transfer
from raycast.volume import Volume
from sim.model.memory import MemoryModel
from sim.requests import Packer

VIEWS = [View(512, *eye, pitch=1) for eye in [(0, 0), (30, 20), (45, 35), (100, 10), (250, -50)]]


@dataclass(frozen=True)
class Totals:
    samples: int
    cycles: int
    hit_rate: float
    spe_seconds: float


def serve(scene: Scene, config: Config, views: Iterable[View], order: Order = Order.BRICK) -> Totals:
    """Cast the views on six SPEs, into the cycle model."""
    mode, casting = scene.sampling.mode, Casting(6, order, config.addressing.brick, config.lanes)
    model, packer = MemoryModel(config, scene.volume.extent, mode), Packer(config.lanes > 1)
    samples, spe_seconds = 0, 0.0
    for view in views:
        frame = cast_frame(scene, view, casting)
        for chunk in frame.chunks():
            model.feed(packer.feed(chunk.points))
            samples += len(chunk.points)
        spe_seconds += frame.timing.seconds
    model.feed(packer.flush())
    counts = model.counts()
    return Totals(samples, counts.cycles, counts.page_hits / counts.voxel_reads, spe_seconds)


def hits(volume: Volume) -> None:
    print("| Skipping | Setting | Samples a frame | Page hits | Clocks a sample | Memory, ms | SPEs, ms |")
    print("|---" * 7 + "|")
    transfer = choose_transfer(None, volume)
    settings = {
        "default": (Config(), Mode.FAST, Order.BRICK),
        "`--part paper-2mx8`": (Config(part=PAPER_2MX8), Mode.FAST, Order.BRICK),
        "`--mode quality`": (Config(), Mode.QUALITY, Order.BRICK),
        "`--lanes 8`": (Config(lanes=8), Mode.FAST, Order.BRICK),
        "`--chips 8`": (Config(chips=8), Mode.FAST, Order.BRICK),
        "`--order ray`": (Config(), Mode.FAST, Order.RAY),
    }
    rows = [(skip, name, 1, *setting) for skip in (False, True) for name, setting in settings.items()]
    rows += [(True, f"`--skip-block {block}`", block, *settings["default"]) for block in (2, 4, 8)]
    for skip, name, block, config, mode, order in rows:
        totals = serve(
            Scene(volume, transfer, Sampling(mode, skip=skip, skip_block=block)), config, VIEWS, order
        )
        memory_ms = totals.cycles / config.clock_mhz / 1e3 / len(VIEWS)
        print(
            f"| {'on' if skip else 'off'} | {name} | {totals.samples // len(VIEWS):,} | {totals.hit_rate:.2%}"
            f" | {totals.cycles / totals.samples:.3f} | {memory_ms:.1f}"
            f" | {totals.spe_seconds * 1e3 / len(VIEWS):.1f} |",
            flush=True,
        )


def cost(volume: Volume) -> None:
    print("| Setting | Render, CPU ms | Trace, CPU ms | Ratio, CPU | Ratio, wall |")
    print("|---" * 5 + "|")
    for mode, (name, preset, skip) in itertools.product(
        Mode, [("", None, True), (" --tf fog", "fog", True), (" --no-skip", None, False)]
    ):
        scene = Scene(volume, choose_transfer(preset, volume), Sampling(mode, skip=skip))
        jobs = partial(render, scene), lambda view, scene=scene: deque(cast_frame(scene, view).chunks(), 0)
        plain, traced = np.min([[frame_seconds(job, VIEWS) for job in jobs] for _ in range(3)], axis=0)
        ratios = " | ".join(f"{ratio:.2f}" for ratio in traced / plain)
        print(
            f"| `--mode {mode}{name}` | {plain[0] * 1e3:.0f} | {traced[0] * 1e3:.0f} | {ratios} |", flush=True
        )


def full_turn(volume: Volume) -> None:
    totals, cpu, wall = timed(
        lambda: serve(Scene(volume, choose_transfer(None, volume), Sampling()), Config(), turn(View(), 360))
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(
        f"{totals.samples:,} samples, {totals.hit_rate:.2%} page hits: {wall:.1f} s,"
        f" {cpu:.1f} CPU s, peak {peak} MiB"
    )


def main() -> None:
    jobs = {"hits": hits, "cost": cost, "turn": full_turn}
    job, source, *_ = [*sys.argv[1:], "256", "256"]
    if job not in jobs:
        sys.exit(__doc__)
    jobs[job](vessel_phantom(int(source)) if source.isdigit() else read_volume(Path(source)))


if __name__ == "__main__":
    main()
