"""Casts a frame on the Cell model and streams its trace: the SPEs' DMA lists in order of modelled time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellmodel.dma import Traffic
from cellmodel.grid import costs
from cellmodel.grid.boxes import by_box, plan_boxes
from cellmodel.grid.costs import GridCosts
from cellmodel.grid.lists import Lists, by_ray, make_lists, owners
from cellmodel.machine import CODE_AND_STACK, LOCAL_STORE_BYTES, Machine, Program
from cellmodel.scheduler import Scheduler, Tasks
from cellmodel.timing import Timing
from raycast.grid.lanes import WIDTH
from raycast.grid.packets import SIDE, Tile, blank_canvas, picture_of
from raycast.grid.render import draw
from raycast.grid.scene import Scene
from raycast.grid.strips import Samples, points_of
from raycast.settings import Casting, Order, View
from raycast.threads import in_order

CHUNK_SAMPLES = 1 << 17
# The most samples that a tile could hold, which bounds the host's memory.
TILE_SAMPLES = {Order.BRICK: 1 << 25, Order.RAY: 1 << 22}
COSTS = GridCosts()


@dataclass(frozen=True, eq=False)
class ListTasks:
    """The task behind each DMA list of a chunk. Neighbours with equal `phases` are in the same box."""

    samples: NDArray[np.int64]
    cycles: NDArray[np.float64]
    phases: NDArray[np.int64]
    spes: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Chunk(Samples):
    """Whole DMA lists, one after another. `progress` is the share of the frame done with them, roughly."""

    tasks: ListTasks
    progress: float


class FrameCast:
    """One frame. `image` and `timing` come from running `chunks()` to its end, and do so if need be."""

    samples: int | None = None
    """The trace's length. It depends on the picture, so it is known only afterwards."""

    def __init__(self, scene: Scene, view: View, casting: Casting, threads: int | None, keep: int) -> None:
        self.scene, self.view, self.casting = scene, view, casting
        self._threads, self._keep = threads, keep
        self._fan = scene.fan(view)
        self._workers = max(casting.spes, 1)
        self._sample_bytes = 2 * scene.sampling.mode.voxels
        self._longest = costs.VOXEL_BUFFER // self._sample_bytes
        self._boxes = plan_boxes(self._fan, scene.volume.extent, scene.sampling.mode, casting)
        self._result: tuple[NDArray[np.float32], Timing] | None = None

        resident = CODE_AND_STACK | {
            "transfer function and skipping map": costs.TRANSFER_AND_SKIPPING,
            "DMA lists": 2 * self._longest * costs.LIST_ELEMENT,
        }
        spare = LOCAL_STORE_BYTES - Program(resident).local_store_bytes(
            costs.VOXEL_BUFFER, costs.COLOUR_BUFFER
        )
        self.tiles = scene.outline(view).cut(self._tile_side(spare // costs.RAY // WIDTH))
        packets = max(int(self._shares(tile).max()) for tile in self.tiles)
        resident["rays"] = packets * WIDTH * costs.RAY
        # Rays never change SPE, so a box can start as soon as the reads of the last have been issued.
        self.program = Program(resident, list_length=8, barrier=False, reads_main_memory=False)

    @property
    def image(self) -> NDArray[np.float32]:
        return self._finished()[0]

    @property
    def timing(self) -> Timing:
        return self._finished()[1]

    def chunks(self) -> Iterator[Chunk]:
        """The trace, from its start."""
        canvas = blank_canvas(self.view.size)
        scheduler = Scheduler(Machine(self.casting.spes), self.program, self._keep)
        total = 0
        drawn = in_order(lambda tile: self._draw(tile, canvas), self.tiles, self._threads)
        for number, (tile, (lists, steps)) in enumerate(zip(self.tiles, drawn, strict=True)):
            cycles = COSTS.per_list(self.scene.sampling, np.diff(lists.starts), lists.samples)
            order = self._schedule(scheduler, tile, lists, cycles, steps)
            unordered: list[np.ndarray] = [lists.samples, cycles, lists.phases, lists.spes]
            columns = [column[order] for column in unordered]
            done = np.concatenate([[0], np.cumsum(columns[0])])
            total += int(done[-1])
            start = 0
            while start < len(order):
                stop = int(done.searchsorted(done[start] + CHUNK_SAMPLES, side="right")) - 1
                strips = lists.strips(order[start:stop])
                points = points_of(self._fan, strips, done[stop] - done[start])
                tasks = ListTasks(*(column[start:stop] for column in columns))
                progress = float(number + done[stop] / done[-1]) / len(self.tiles)
                yield Chunk(self._fan, strips, points, tasks, progress)
                start = stop
        self.samples = total
        self._result = picture_of(canvas, self.view.size), scheduler.timing()

    def _finished(self) -> tuple[NDArray[np.float32], Timing]:
        while self._result is None:
            for _ in self.chunks():
                pass
        return self._result

    def _tile_side(self, packets_each: int) -> int:
        """As large as the SPEs can hold: a brick that two tiles share opens its rows twice."""
        packets = TILE_SAMPLES[self.casting.order] // self.scene.samples_a_ray // WIDTH
        side = math.isqrt(min(packets, packets_each * self._workers))
        while side > 1 and self._shares(Tile(0, 0, side * SIDE, side * SIDE)).max() > packets_each:
            side -= 1
        return max(side, 1) * SIDE

    def _shares(self, tile: Tile) -> NDArray[np.int64]:
        """The number of packets that each SPE owns."""
        return np.bincount(owners(tile, self._workers).ravel(), minlength=self._workers)

    def _draw(self, tile: Tile, canvas: NDArray[np.float32]) -> tuple[Lists, int]:
        strips, steps = draw(self.scene, self._fan, tile, canvas, note=True)
        if self.casting.order is Order.BRICK:
            pieces, phases = by_box(self._fan, self._boxes, strips)
        else:
            pieces, phases = by_ray(strips, self._boxes.quads)
        return make_lists(pieces, phases, tile, owners(tile, self._workers), self._longest), steps

    def _schedule(
        self, scheduler: Scheduler, tile: Tile, lists: Lists, cycles: NDArray[np.float64], steps: int
    ) -> NDArray[np.int64]:
        """Run a tile's tasks, and return the order in which its lists were issued."""
        shares = self._shares(tile)
        probing = steps * COSTS.probe.value * self.scene.sampling.skip / shares.sum()
        scheduler.run(
            Tasks(shares * (WIDTH * COSTS.aim.value + probing), place=np.arange(len(shares)), name="aim")
        )

        read = Traffic.lists(lists.samples, self._sample_bytes)
        order = scheduler.run(Tasks(cycles, read, place=lists.spes, phase=lists.phases, name="list")).order

        starts = np.arange(0, shares.max() * WIDTH * costs.COLOUR, costs.COLOUR_BUFFER)
        sizes = np.minimum(shares[:, None] * WIDTH * costs.COLOUR - starts, costs.COLOUR_BUFFER)
        spes, sizes = np.nonzero(sizes > 0)[0], sizes[sizes > 0]
        copying = sizes / costs.COLOUR
        scheduler.run(Tasks(copying, write=Traffic.blocks(sizes), place=spes, name="write colours"))
        return order


def cast_frame(
    scene: Scene, view: View, casting: Casting | None = None, threads: int | None = None, keep: int = 0
) -> FrameCast:
    """Without `threads`, all the host's cores are used. The first `keep` tasks go into `timing.timeline`."""
    return FrameCast(scene, view, casting or Casting(), threads, keep)
