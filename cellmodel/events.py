"""The event loop. An event is a turn of an SPE's pipeline: write the last task, read the next, run this one.

All times are in cycles. Events are taken in order of time, so each shared resource (the PPE, main memory, an
SPE's port) is a queue that needs only the time at which it is next free.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellmodel.dma import QUEUE_DEPTH
from cellmodel.machine import INBOUND_MAILBOX_ENTRIES
from raycast.jit import compiled, inner

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Rows of `work`, which has a column for each task.
CYCLES, PREPARE, READ_COMMANDS, READ_LINES, WRITE_COMMANDS, WRITE_LINES, FETCH_STALL, FETCH_LINES = range(8)
# Columns of `times`, which has a row for each task.
READY, ISSUED, LOADED, STARTED, ENDED, WRITTEN, FINISHED = range(7)

RULES = np.dtype(
    [(name, np.int64) for name in ("spes", "pipelined", "list_length", "lists_ahead", "barrier")]
    + [(name, np.float64) for name in ("port_line", "memory_line", "read_line", "latency", "mailbox")]
    + [(name, np.float64) for name in ("setup", "dispatch", "lookup", "miss", "miss_stall", "miss_lines")]
)
# `lists_free` is main memory as reads and writes see it. Fetches made during a run are spread over that run,
# so they take the bandwidth that is left: `memory_free` counts both.
SHARED = np.dtype(
    [
        (name, np.float64)
        for name in ("ppe_free", "ppe_busy", "lists_free", "memory_free", "issued", "finished")
    ]
    + [("misses", np.int64)]
)
WORKER = np.dtype(
    [
        (name, np.float64)
        for name in ("clock", "port_free", "written", "buffer_free", "arrival", "busy", "stall")
    ]
    + [(name, np.int64) for name in ("listed", "next", "loaded", "ran", "lists")]
    + [("collected", np.float64, INBOUND_MAILBOX_ENTRIES)]
)


@inner()
def count_misses(cache: NDArray[np.int64], spe: int, tiles: Integers, first: int, last: int) -> int:
    """Use tiles[first:last] in one SPE's cache [spe, set, way], whose sets are kept most recent first."""
    _, sets, ways = cache.shape
    misses = 0
    for use in range(first, last):
        tile = tiles[use]
        home = np.uint32(tile) % np.uint32(sets)
        moved = tile
        misses += 1
        for way in range(ways):
            moved, cache[spe, home, way] = cache[spe, home, way], moved
            if moved == tile:
                misses -= 1
                break
    return misses


@compiled(_nrt=False)
def run_events(
    rule_record: np.ndarray,
    shared_record: np.ndarray,
    workers: np.ndarray,
    work: Floats,
    queue_of: Integers,
    phase_ends: Integers,
    waits: Integers,
    follower_starts: Integers,
    followers: Integers,
    tile_starts: Integers,
    tiles: Integers,
    cache: Integers,
    times: Floats,
    worker_of: Integers,
    order: Integers,
    link: Integers,
    heads: Integers,
    tails: Integers,
    wake: Floats,
) -> int:
    """Schedule a batch, and return how many tasks ran. Any that did not are waiting for each other.

    Workers 0 to spes - 1 are the SPEs and worker `spes` is the PPE. Each has a queue of ready tasks, and
    queue `spes + 1` is for any SPE. The queues, and the lists sent to SPEs, are chained through `link`.
    """
    rules, shared = rule_record[0], shared_record[0]
    ppe, anywhere = rules.spes, rules.spes + 1
    issued = finished = opened = phase = 0

    def enqueue(task: int, ready: float) -> None:
        queue = queue_of[task]
        times[task, READY] = ready
        link[task] = -1
        if heads[queue] < 0:
            heads[queue] = task
            for other in range(0 if queue == anywhere else queue, ppe if queue == anywhere else queue + 1):
                wake[other] = min(wake[other], max(ready, workers[other].clock))
        else:
            link[tails[queue]] = task
        tails[queue] = task

    def transfer(worker: Any, commands: float, lines: float, memory_line: float) -> float:
        """Queue DMA commands at the worker's clock, and return the time at which they are complete."""
        start = worker.clock
        if commands == 0:
            return start
        worker.clock += commands * rules.setup
        worker.port_free = max(worker.port_free, start) + lines * rules.port_line
        moved = worker.port_free
        if memory_line > 0:
            shared.lists_free = max(shared.lists_free, start) + lines * memory_line
            shared.memory_free = max(shared.memory_free, start) + lines * memory_line
            moved = max(moved, shared.lists_free)
        done = max(moved, worker.clock) + rules.latency
        if commands > QUEUE_DEPTH:  # the SPE blocks until its last command has a place in the queue
            worker.clock = max(worker.clock, done - (moved - start) * QUEUE_DEPTH / commands)
        worker.stall += worker.clock - start
        return done

    while finished < len(order):
        if opened < len(order) and (finished if rules.barrier else issued) == opened:
            gate = shared.finished if rules.barrier else shared.issued
            for task in range(opened, phase_ends[phase]):
                times[task, READY] = max(times[task, READY], gate)
                if waits[task] == 0:
                    enqueue(task, times[task, READY])
            opened = phase_ends[phase]
            phase += 1

        index, now = 0, wake[0]
        for other in range(1, anywhere):
            if wake[other] < now:
                index, now = other, wake[other]
        if now == np.inf:
            break
        worker = workers[index]
        worker.clock = now

        task = worker.ran
        if task >= 0:
            worker.ran = -1
            worker.buffer_free = worker.written
            worker.written = transfer(
                worker, work[WRITE_COMMANDS, task], work[WRITE_LINES, task], rules.memory_line
            )
            if not rules.pipelined:
                worker.stall += worker.written - worker.clock
                worker.clock = worker.written
            times[task, WRITTEN] = worker.written
            done = times[task, FINISHED] = worker.written + (rules.mailbox if index != ppe else 0.0)
            shared.finished = max(shared.finished, done)
            finished += 1
            for edge in range(follower_starts[task], follower_starts[task + 1]):
                follower = followers[edge]
                times[follower, READY] = max(times[follower, READY], done)
                waits[follower] -= 1
                if waits[follower] == 0 and follower < opened:
                    enqueue(follower, times[follower, READY])
            if not rules.pipelined:
                wake[index] = worker.clock
                continue

        running = worker.loaded
        worker.loaded = -1
        may_read = running < 0 or (rules.pipelined != 0 and index != ppe)
        idle_until = np.inf
        if may_read and worker.listed == 0:
            queue = index
            own, common = heads[index], heads[anywhere]
            if index != ppe and common >= 0 and (own < 0 or times[common, READY] < times[own, READY]):
                queue = anywhere
            task = worker.next = heads[queue]
            cost = ready = 0.0
            while task >= 0 and worker.listed < (rules.list_length if index != ppe else 1):
                if times[task, READY] > now:
                    idle_until = times[task, READY]
                    break
                cost += work[PREPARE, task]
                ready = max(ready, times[task, READY])
                worker.listed += 1
                task = link[task]
            heads[queue] = task
            if worker.listed:
                entry = worker.lists % INBOUND_MAILBOX_ENTRIES
                asked = now
                if index != ppe:
                    cost += rules.dispatch
                    asked = worker.clock + rules.mailbox
                    if rules.lists_ahead:  # the PPE could start once the mailbox had room
                        asked = worker.collected[(entry - rules.lists_ahead) % INBOUND_MAILBOX_ENTRIES]
                shared.ppe_free = max(shared.ppe_free, max(asked, ready)) + cost
                shared.ppe_busy += cost
                worker.arrival = shared.ppe_free + (rules.mailbox if index != ppe else 0.0)
                worker.collected[entry] = max(now, worker.arrival)
                worker.lists += 1

        if may_read and worker.listed:
            idle_until = worker.arrival
            if worker.arrival <= now:
                task = worker.loaded = worker.next
                worker.next = link[task]
                worker.listed -= 1
                shared.issued = times[task, ISSUED] = max(now, shared.issued)
                order[issued] = task
                worker_of[task] = index
                issued += 1
                idle_until = times[task, LOADED] = transfer(
                    worker, work[READ_COMMANDS, task], work[READ_LINES, task], rules.read_line
                )
                if running < 0:
                    worker.stall += idle_until - worker.clock
                    worker.clock = idle_until

        if running < 0:
            wake[index] = max(worker.clock, idle_until)
            continue

        start = max(worker.clock, max(times[running, LOADED], worker.buffer_free))
        cycles, stall, lines = work[CYCLES, running], work[FETCH_STALL, running], work[FETCH_LINES, running]
        if index == ppe:
            start = max(start, shared.ppe_free)
            shared.ppe_free = start + cycles
            shared.ppe_busy += cycles
        elif len(tiles):
            first, last = tile_starts[running], tile_starts[running + 1]
            misses = count_misses(cache, index, tiles, first, last)
            shared.misses += misses
            cycles += (last - first) * rules.lookup + misses * rules.miss
            stall += misses * rules.miss_stall
            lines += misses * rules.miss_lines
        end = start + cycles + stall
        if lines > 0:
            shared.memory_free = max(shared.memory_free, now) + lines * rules.memory_line
            end = max(end, shared.memory_free)
        times[running, STARTED], times[running, ENDED] = start, end
        worker.busy += cycles
        worker.stall += end - worker.clock - cycles
        worker.clock = wake[index] = end
        worker.ran = running
    return finished
