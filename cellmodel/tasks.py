"""Users' own tasks: Python functions that really run, under the machine's rules, and are then timed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, field

import numpy as np

from cellmodel.dma import Traffic
from cellmodel.errors import MachineError
from cellmodel.machine import Machine, Program
from cellmodel.scheduler import ANY_SPE, PPE, Scheduler, Tasks, running_order
from cellmodel.spe import Spe, traffic_of, undefined_like
from cellmodel.timing import Timing


@dataclass(eq=False)
class Task:
    """Once it has run, `mail` holds what it sent, `ran_on` its core and `finished` the modelled time."""

    name: str
    function: Callable[..., None]
    inputs: Sequence[np.ndarray]
    outputs: Sequence[np.ndarray]
    place: int
    after: list["Task"] = field(repr=False)
    mail: list[int] = field(default_factory=list)
    ran_on: int | None = None
    finished: float | None = None

    def wait_for(self, other: "Task") -> None:
        self.after.append(other)


class TaskManager:
    """Add tasks, then `run` them; then add and run more, if you like. Clocks and caches carry over."""

    def __init__(self, machine: Machine | None = None, program: Program | None = None) -> None:
        self._scheduler = Scheduler(machine or Machine(), program or Program(), keep=100_000)
        self._waiting: list[Task] = []
        # By address. Each tile is held, so that no other can come to have its address.
        self._tiles: dict[int, tuple[int, np.ndarray]] = {}

    def add(
        self,
        function: Callable[..., None],
        inputs: Sequence[np.ndarray] = (),
        outputs: Sequence[np.ndarray] = (),
        after: Iterable[Task] = (),
        place: int = ANY_SPE,
        name: str | None = None,
    ) -> Task:
        """Queue `function(spe, *inputs, *outputs)`. On an SPE it sees copies in local store."""
        name = name or getattr(function, "__name__", "task")
        self._waiting.append(Task(str(name), function, inputs, outputs, place, list(after)))
        return self._waiting[-1]

    def run(self) -> Timing:
        """Run what has been added. Dependencies, inputs and outputs are checked first."""
        tasks, self._waiting = self._waiting, []
        scheduler, names = self._scheduler, [task.name for task in tasks]
        after = _dependencies(tasks)
        order = running_order(len(tasks), after, names)
        reads = [_transfers(task, task.inputs) for task in tasks]
        writes = [_transfers(task, task.outputs) for task in tasks]
        if scheduler.machine.spes:
            scheduler.program.local_store_bytes(
                *(int(np.max(_stack(each).bytes, initial=0)) for each in (reads, writes))
            )

        spes = [Spe(scheduler.machine.costs, self._tile_number) for _ in tasks]
        for index in order:
            _call(tasks[index], spes[index])
        fetch = _stack([spe.traffic for spe in spes])
        schedule = scheduler.run(
            Tasks(
                [spe.cycles for spe in spes],
                read=_stack(reads),
                write=_stack(writes),
                fetch=fetch,
                overlap=scheduler.round_trips(fetch) - [spe.stalled for spe in spes],
                scratch_bytes=max((spe.scratch_bytes for spe in spes), default=0),
                place=[task.place for task in tasks],
                after=after,
                tiles=[tile for spe in spes for tile in spe.tiles],
                tile_starts=np.cumsum([0] + [len(spe.tiles) for spe in spes]),
                name=names,
            )
        )
        for task, place, finished in zip(
            tasks, schedule.place.tolist(), schedule.finished.tolist(), strict=True
        ):
            task.ran_on, task.finished = place, finished
        return scheduler.timing()

    def _tile_number(self, tile: np.ndarray) -> int:
        cache = self._scheduler.program.cache
        if cache is None or tile.nbytes != cache.tile_bytes:
            raise MachineError(
                f"a tile of {tile.nbytes} bytes needs a program whose cache has tiles of that size"
            )
        if tile.ctypes.data not in self._tiles:
            traffic_of(tile)
            self._tiles[tile.ctypes.data] = len(self._tiles), tile
        return self._tiles[tile.ctypes.data][0]


def _dependencies(tasks: list[Task]) -> list[tuple[int, int]]:
    """Waiting for a finished task returns at once, so it is left out."""
    numbers = {task: number for number, task in enumerate(tasks)}
    pairs = [(task, other) for task in tasks for other in task.after if other.finished is None]
    for task, other in pairs:
        if other not in numbers:
            raise MachineError(f"{task.name} waits for {other.name}, which this manager will never run")
    return [(numbers[task], numbers[other]) for task, other in pairs]


def _transfers(task: Task, arrays: Sequence[np.ndarray]) -> Traffic:
    return Traffic() if task.place == PPE else sum(map(traffic_of, arrays), Traffic())


def _stack(traffic: list[Traffic]) -> Traffic:
    return Traffic(*np.array([astuple(each) for each in traffic], np.int64).reshape(-1, 4).T)


def _call(task: Task, spe: Spe) -> None:
    if task.place == PPE:
        task.function(spe, *task.inputs, *task.outputs)
    else:
        results = [undefined_like(output) for output in task.outputs]
        task.function(spe, *(each.copy() for each in task.inputs), *results)
        for output, result in zip(task.outputs, results, strict=True):
            output[...] = result
    spe.finish()
    task.mail = spe.mail
