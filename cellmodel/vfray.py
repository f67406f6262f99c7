"""Cell-VF-Ray: the PPE hands the pixels of each visible face to idle SPEs, which walk the mesh by DMA.

After Guilherme Cox, "Implementação de Visualização de Dados Tridimensionais de Malhas Irregulares no
Processador Cell Broadband Engine" (UERJ, 2009).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cellmodel.costs import Cost, assumed, fitted
from cellmodel.dma import Traffic
from cellmodel.errors import MachineError
from cellmodel.machine import CODE_AND_STACK, Machine, Program, TileCache
from cellmodel.scheduler import PPE, Scheduler, Tasks
from cellmodel.timing import Timing
from raycast.mesh.hits import CELLS, FACE
from raycast.mesh.render import MeshPicture

CELL_BYTES, VERTEX_BYTES, SEGMENT_BYTES = 32, 16, 32
BUFFER_CELLS = 1100
PLANES_BYTES = 4 * 2 * 16  # for each face, the plane of its depth and that of its value
BATCH_CELLS = 1 << 21


@dataclass(frozen=True)
class VfRayCosts:
    cell: Cost = fitted(3680, "cycles", "an SPE crosses one cell; to Blunt Fin's plain row")
    ray: Cost = fitted(54360, "cycles", "the PPE serves one pixel of a face; to Blunt Fin's plain row")
    ppe_slowdown: Cost = fitted(
        2.166, "x", "a cell's time on the PPE over an SPE's; to Blunt Fin's plain row"
    )
    planes: Cost = assumed(0.5, "of a cell", "computing four faces' planes, by a count of operations")
    integral: Cost = assumed(0.3, "of a cell", "the integral, which overlaps the next cell's DMA")
    face: Cost = assumed(200, "cycles", "the PPE finds whether one external face is visible")
    lookup: Cost = assumed(100, "cycles", "face buffer: joining four bytes, a modulo and the tag check")
    store: Cost = assumed(50, "cycles", "face buffer: keeping a cell's planes")
    clear: Cost = assumed(600, "cycles", "face buffer: clearing its tags for a new face")


def time_mesh(
    picture: MeshPicture,
    machines: Sequence[Machine],
    face_buffer: bool = False,
    costs: VfRayCosts | None = None,
    keep: int = 0,
) -> list[Timing]:
    """Time a cast frame on each machine. Its segments are the tasks, and are handed out face by face."""
    costs = costs or VfRayCosts()
    if face_buffer and not all(machine.spes for machine in machines):
        raise MachineError("the face buffer lives in an SPE's local store, so it needs at least one SPE")
    program = _program(costs, face_buffer)
    schedulers = [
        Scheduler(
            Machine(machine.spes, replace(machine.costs, ppe_slowdown=costs.ppe_slowdown)), program, keep
        )
        for machine in machines
    ]
    for scheduler in schedulers:
        scheduler.run(
            Tasks([len(picture.frame.external) * costs.face.value], place=PPE, name="visible faces")
        )

    cell = costs.cell.value
    keys = _buffer_keys(picture.frame.cells) if face_buffer else None
    for segments in _batches(picture.segments):
        faces, cells = segments[:, FACE].astype(np.int64), segments[:, CELLS].astype(np.int64)
        tasks = Tasks(
            cells * cell,
            read=Traffic.singles(1, CELL_BYTES) + Traffic.lists(4, VERTEX_BYTES),
            # The next cell's record says which vertex is new, so the two transfers follow each other.
            fetch=Traffic.singles(cells - 1, CELL_BYTES) + Traffic.singles(cells - 1, VERTEX_BYTES),
            overlap=(cells - 1) * cell * costs.integral.value,
            write=Traffic.singles(1, SEGMENT_BYTES),
            prepare=costs.ray.value,
            name="ray",
        )
        if keys is not None:
            starts, paths = picture.paths(segments)
            # With the face in the tag, what an earlier face left never hits, as if it had been cleared.
            tiles = keys[paths]
            tiles += np.repeat(faces % (2**31 // BUFFER_CELLS) * BUFFER_CELLS, cells)
            rank_in_face = np.arange(len(faces)) - np.searchsorted(faces, faces)
        for scheduler in schedulers:
            if keys is not None:
                clearing = (rank_in_face < scheduler.machine.spes) * costs.clear.value
                cycles = cells * cell * (1 - costs.planes.value) + clearing
                tasks = replace(tasks, cycles=cycles, tiles=tiles, tile_starts=starts)
            scheduler.run(tasks)
    return [scheduler.timing() for scheduler in schedulers]


def _program(costs: VfRayCosts, face_buffer: bool) -> Program:
    """An SPE takes a pixel only when it is idle, so nothing of the next ray overlaps this one."""
    miss_cycles = costs.cell.value * costs.planes.value + costs.store.value
    buffer = TileCache(PLANES_BYTES, 1, BUFFER_CELLS, costs.lookup.value, miss_cycles, miss_bytes=0)
    resident = CODE_AND_STACK | {"transfer function": 4096, "next cell": CELL_BYTES + VERTEX_BYTES}
    return Program(resident, buffer if face_buffer else None, pipelined=False, lists_ahead=0, barrier=False)


def _buffer_keys(cells: NDArray[np.int32]) -> NDArray[np.int64]:
    """The cell as its tag, above its place: its vertices' low bytes, joined, modulo the buffer's size."""
    joined = cells[:, :4].astype(np.uint8).view(">u4")[:, 0]
    return np.arange(len(cells)) << 32 | joined % BUFFER_CELLS


def _batches(segments: NDArray[np.int32]) -> Iterator[NDArray[np.int32]]:
    """The segments in order of face, a few million cells at a time."""
    order = np.argsort(segments[:, FACE], kind="stable")
    crossed = np.cumsum(segments[order, CELLS], dtype=np.int64)
    cuts = np.flatnonzero(np.diff(crossed // BATCH_CELLS)) + 1
    for batch in np.split(order, cuts):
        yield segments[batch]
