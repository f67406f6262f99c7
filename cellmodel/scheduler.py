"""The task manager's array interface: describe tasks by what they cost, and learn who ran them and when."""

import graphlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellmodel import events
from cellmodel.dma import LINE_BYTES, Counts, Traffic
from cellmodel.errors import DependencyCycle, MachineError
from cellmodel.machine import Machine, Program, TileCache
from cellmodel.timing import Schedule, Timing

ANY_SPE = -1
PPE = -2


@dataclass(frozen=True, eq=False)
class Tasks:
    """A batch of tasks. `cycles` has an entry for each; one value of anything else serves for all.

    cycles: computation, on the kind of core that `place` names.
    read, write: DMA before and after the run.
    fetch: DMA during the run, one command after another; `overlap` of the task's cycles go on meanwhile.
    prepare: cycles that the PPE spends on a task before sending it.
    scratch_bytes: the most local store that any one task takes for itself.
    place: ANY_SPE, PPE, or an SPE's number.
    phase: neighbouring tasks with equal values form a phase, and phases run in order (see Program.barrier).
    after: rows (task, a task that it waits for), as indices into this batch.
    tiles, tile_starts: task i uses tiles[tile_starts[i]:tile_starts[i + 1]] through the cache, in order.
        A tile's number is not negative, and its low 32 bits choose its set.
    name: one for all or one each, for errors and timelines.
    """

    cycles: ArrayLike
    read: Traffic = field(default_factory=Traffic)
    write: Traffic = field(default_factory=Traffic)
    fetch: Traffic = field(default_factory=Traffic)
    overlap: ArrayLike = 0.0
    prepare: ArrayLike = 0.0
    scratch_bytes: int = 0
    place: ArrayLike = ANY_SPE
    phase: ArrayLike | None = None
    after: ArrayLike = ()
    tiles: ArrayLike = ()
    tile_starts: ArrayLike = ()
    name: str | Sequence[str] = "task"


class Scheduler:
    """One program's run on one machine. Each batch starts a new phase; clocks and caches carry over.

    The schedules of the first `keep` tasks are kept in `timing().timeline`.
    """

    def __init__(self, machine: Machine, program: Program, keep: int = 0) -> None:
        self.machine, self.program = machine, program
        self._keep = keep
        self._timeline: list[Schedule] = []
        self._tasks = self._transfers = self._bytes = self._uses = self._read_bytes = self._write_bytes = 0
        self._local_bytes = program.local_store_bytes(0, 0) if machine.spes else 0
        cache = program.cache or TileCache(16, 0)
        self._cache = np.full((machine.spes, cache.sets, cache.ways), -1, np.int64)
        self._miss = Traffic.blocks(cache.tile_bytes if cache.miss_bytes is None else cache.miss_bytes)
        self._shared = np.zeros(1, events.SHARED)
        self._workers = np.zeros(machine.spes + 1, events.WORKER)
        self._workers["loaded"] = self._workers["ran"] = -1

        costs = machine.costs
        clock = costs.clock.value
        self._rules = rules = np.zeros(1, events.RULES)
        rules["spes"] = machine.spes
        for name in ("pipelined", "list_length", "lists_ahead", "barrier"):
            rules[name] = getattr(program, name)
        rules["port_line"] = LINE_BYTES * clock / costs.spe_bandwidth.value
        rules["memory_line"] = LINE_BYTES * clock / costs.memory_bandwidth.value
        rules["read_line"] = rules["memory_line"] * program.reads_main_memory
        rules["latency"] = costs.memory_latency.value * clock
        rules["mailbox"] = costs.mailbox_latency.value * clock
        rules["setup"], rules["dispatch"] = costs.dma_setup.value, costs.dispatch.value
        rules["lookup"], rules["miss"] = cache.lookup_cycles, cache.miss_cycles
        rules["miss_stall"], rules["miss_lines"] = self.round_trips(self._miss), self._miss.lines

    def run(self, tasks: Tasks) -> Schedule:
        count = len(np.atleast_1d(tasks.cycles))
        spes = self.machine.spes
        place = np.asarray(tasks.place, np.int64)
        if place.min(initial=0) < PPE or (spes and place.max(initial=0) >= spes):
            raise MachineError(f"a task's place is ANY_SPE, PPE or one of the {spes} SPEs, counted from 0")
        on_spe = (place != PPE) & (spes > 0)
        queue_of = np.empty(count, np.int64)
        queue_of[:] = np.where(on_spe, np.where(place == ANY_SPE, spes + 1, place), spes)
        work = self._work(tasks, count, place, on_spe)
        phase_ends = np.array([count])
        if tasks.phase is not None:
            phase_ends = np.append(np.flatnonzero(np.diff(np.broadcast_to(tasks.phase, count))) + 1, count)
        after = np.asarray(tasks.after, np.int64).reshape(-1, 2)
        tile_starts, tiles = self._tiles(tasks, count)

        times = np.zeros((count, events.FINISHED + 1))
        worker_of, order, link = np.empty((3, count), np.int64)
        heads, tails = np.full((2, spes + 2), -1, np.int64)
        wake = np.full(spes + 1, np.inf)
        ran = events.run_events(
            self._rules, self._shared, self._workers, work, queue_of, phase_ends, *_followers(after, count),
            tile_starts, tiles, self._cache, times, worker_of, order, link, heads, tails, wake,
        )  # fmt: skip
        if ran < count:
            running_order(count, after.tolist(), tasks.name)
            raise DependencyCycle("dependency cycle: a task waits for a later phase, which waits for it")

        if len(tiles):
            self._uses += int((np.diff(tile_starts) * on_spe).sum())
        times *= 1 / self.machine.costs.clock.value
        worker_of[worker_of == spes] = PPE
        schedule = Schedule(tasks.name, worker_of, order, *times.T[events.ISSUED :])
        if self._tasks < self._keep:
            self._timeline.append(schedule.first(self._keep - self._tasks))
        self._tasks += count
        return schedule

    def timing(self) -> Timing:
        """The totals of every batch so far."""
        shared, spes = self._shared[0], self._workers[:-1]
        elapsed, misses = float(shared["finished"]), int(shared["misses"])
        spe_cycles = elapsed * len(spes)
        return Timing(
            seconds=elapsed / self.machine.costs.clock.value,
            local_store_peak_bytes=self._local_bytes,
            dma_transfers=self._transfers + misses * int(self._miss.transfers),
            dma_bytes=self._bytes + misses * int(self._miss.bytes),
            stall_fraction=1 - float(spes["busy"].sum()) / spe_cycles if spe_cycles else 0.0,
            dma_stall_fraction=float(spes["stall"].sum()) / spe_cycles if spe_cycles else 0.0,
            ppe_busy_fraction=float(shared["ppe_busy"]) / elapsed if elapsed else 0.0,
            spes=len(spes),
            tasks=self._tasks,
            cache_hits=self._uses - misses,
            cache_misses=misses,
            timeline=tuple(self._timeline),
        )

    def round_trips(self, traffic: Traffic) -> NDArray[np.float64]:
        """Cycles for commands that each wait for the one before."""
        rules = self._rules[0]
        return traffic.commands * (rules["setup"] + rules["latency"]) + traffic.lines * rules["memory_line"]

    def _work(self, tasks: Tasks, count: int, place: np.ndarray, on_spe: np.ndarray) -> NDArray[np.float64]:
        """The event loop's table of costs. Also counts the traffic and checks the local store."""
        work = np.empty((8, count))
        work[events.CYCLES], work[events.PREPARE] = tasks.cycles, tasks.prepare
        is_valid = not count or (work[:2].min() >= 0 and work[:2].max() < np.inf)
        if not (is_valid and np.isfinite(tasks.overlap).all()):
            raise MachineError("a task's cycles must be finite and not negative")
        work[events.READ_COMMANDS], work[events.READ_LINES] = tasks.read.commands, tasks.read.lines
        work[events.WRITE_COMMANDS], work[events.WRITE_LINES] = tasks.write.commands, tasks.write.lines
        work[events.FETCH_STALL] = np.maximum(self.round_trips(tasks.fetch) - np.asarray(tasks.overlap), 0)
        work[events.FETCH_LINES] = tasks.fetch.lines
        everywhere = on_spe.all()
        if not everywhere:  # the PPE reaches memory without DMA
            work[events.READ_COMMANDS :] *= on_spe
        if not self.machine.spes:
            work[events.CYCLES] *= np.where(place == PPE, 1, self.machine.costs.ppe_slowdown.value)
            return work

        def by_task(counts: Counts) -> np.ndarray:
            return np.broadcast_to(counts if everywhere else counts * on_spe, count)

        self._read_bytes = int(by_task(tasks.read.bytes).max(initial=self._read_bytes))
        self._write_bytes = int(by_task(tasks.write.bytes).max(initial=self._write_bytes))
        in_use = self.program.local_store_bytes(self._read_bytes, self._write_bytes, tasks.scratch_bytes)
        self._local_bytes = max(self._local_bytes, in_use)
        for traffic in (tasks.read, tasks.write, tasks.fetch):
            self._transfers += int(by_task(traffic.transfers).sum())
            self._bytes += int(by_task(traffic.bytes).sum())
        return work

    def _tiles(self, tasks: Tasks, count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        starts, tiles = (np.require(each, np.int64, ["C", "W"]) for each in (tasks.tile_starts, tasks.tiles))
        if len(tiles):
            if self.program.cache is None:
                raise MachineError("these tasks use tiles, but their program has no cache")
            if len(starts) != count + 1 or (np.diff(starts, prepend=0, append=len(tiles)) < 0).any():
                raise MachineError("tile_starts must rise through the tiles, with one more entry than tasks")
            if tiles.min() < 0:
                raise MachineError("a tile's number cannot be negative")
        return starts, tiles


def _followers(after: NDArray[np.int64], count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many tasks each waits for, and in compressed rows the tasks that wait for each."""
    starts = np.zeros(count + 1, np.int64)
    if len(after):
        if after.min() < 0 or after.max() >= count:
            raise MachineError(f"a dependency names a task outside this batch of {count}")
        np.cumsum(np.bincount(after[:, 1], minlength=count), out=starts[1:])
    return np.bincount(after[:, 0], minlength=count), starts, after[np.argsort(after[:, 1], kind="stable"), 0]


def running_order(count: int, after: Sequence[Sequence[int]], name: str | Sequence[str]) -> list[int]:
    """The tasks, each after all that it waits for. A cycle is an error that names its tasks."""
    sorter: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter(dict.fromkeys(range(count), ()))
    for task, earlier in after:
        sorter.add(task, earlier)
    try:
        return list(sorter.static_order())
    except graphlib.CycleError as error:
        names = (f"{name} {task}" if isinstance(name, str) else name[task] for task in error.args[1][::-1])
        raise DependencyCycle("dependency cycle: " + " waits for ".join(names)) from None
