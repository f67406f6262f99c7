"""The baseline for VOXMEM: the same grid caster, reading main memory through a cache of 8x8x8 bricks."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cellmodel.costs import Cost, assumed
from cellmodel.grid.cast import FrameCast
from cellmodel.grid.costs import COLOUR_BUFFER
from cellmodel.machine import LOCAL_STORE_BYTES, Machine, Program, TileCache
from cellmodel.scheduler import Scheduler, Tasks
from cellmodel.timing import Timing
from raycast.jit import compiled
from raycast.settings import Mode

SIDE = 8
BRICK_BYTES = 2 * SIDE**3


@dataclass(frozen=True)
class BrickCosts:
    lookup: Cost = assumed(10, "cycles", "hashing a brick's address and comparing its tag, four at a time")
    replace: Cost = assumed(100, "cycles", "on a miss, dropping the least recently used brick")
    gather: Cost = assumed(
        3, "cycles", "address, load and shuffle for one voxel, which VOXMEM delivers in order"
    )


def time_bricks(cast: FrameCast, costs: BrickCosts | None = None, keep: int = 0) -> Timing:
    """Run `cast` to its end, and time its samples on SPEs that have no VOXMEM.

    Each SPE keeps its rays and their order. The cache gets all the local store that lists and voxels had.
    """
    costs, spes, mode = costs or BrickCosts(), cast.casting.spes, cast.scene.sampling.mode
    resident = {name: size for name, size in cast.program.resident.items() if name != "DMA lists"}
    resident["colour buffers"] = 2 * COLOUR_BUFFER
    cache = TileCache(BRICK_BYTES, 1, 1, costs.lookup.value, costs.replace.value)
    cache = replace(cache, ways=(LOCAL_STORE_BYTES - sum(resident.values())) // cache.local_bytes)
    machine = Machine(spes)
    scheduler = Scheduler(machine, Program(resident, cache, list_length=8, barrier=False), keep)

    extent, sampling_cycles = np.array(cast.scene.volume.extent), 0.0
    for chunk in cast.chunks():
        tasks = chunk.tasks
        tiles, starts = np.empty(8 * len(chunk.points), np.int64), np.zeros(len(tasks.samples) + 1, np.int64)
        bricks_used(chunk.points, tasks.samples, extent, int(mode is Mode.QUALITY), tiles, starts)
        cycles = tasks.cycles + tasks.samples * mode.voxels * costs.gather.value
        scheduler.run(
            Tasks(cycles, place=tasks.spes, tiles=tiles[: starts[-1]], tile_starts=starts, name="samples")
        )
        sampling_cycles += tasks.cycles.sum()

    # Aiming and skipping cost what they do with VOXMEM: whatever else its SPEs computed.
    timing, workers = cast.timing, max(spes, 1)
    computed = timing.seconds * machine.costs.clock.value * (1 - timing.stall_fraction)
    computed = computed * spes if spes else computed / machine.costs.ppe_slowdown.value
    others = np.full(workers, max(computed - sampling_cycles, 0) / workers)
    scheduler.run(Tasks(others, place=np.arange(workers), name="aim"))
    return scheduler.timing()


@compiled()
def bricks_used(
    points: np.ndarray,
    samples: NDArray[np.int64],
    extent: NDArray[np.int64],
    reach: int,
    tiles: NDArray[np.int64],
    starts: NDArray[np.int64],
) -> None:
    """List the bricks that hold each sample's voxels, task by task. `reach` is 1 for 32 voxels a sample."""
    used = first = 0

    def brick(sample: int, axis: int, offset: int) -> int:
        return min(max(points[sample, axis] + offset, 0), extent[axis] - 1) // SIDE

    for task in range(len(samples)):
        for at in range(first, first + samples[task]):
            for z in range(brick(at, 2, -reach), brick(at, 2, 1 + reach) + 1):
                for y in range(brick(at, 1, -reach), brick(at, 1, 1 + reach) + 1):
                    for x in range(brick(at, 0, -reach), brick(at, 0, 1 + reach) + 1):
                        # The 32 voxels leave the inner eight along one axis at a time.
                        outside = int(x < brick(at, 0, 0) or x > brick(at, 0, 1))
                        outside += int(y < brick(at, 1, 0) or y > brick(at, 1, 1))
                        outside += int(z < brick(at, 2, 0) or z > brick(at, 2, 1))
                        if outside < 2:
                            tiles[used] = z << 40 | y << 20 | x
                            used += 1
        first += samples[task]
        starts[task + 1] = used
