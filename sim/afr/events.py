"""The compiled event loops: processors that take the manager's tasks, and the integrator."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raycast.chance import next_chance
from raycast.jit import compiled
from sim.afr.settings import MAX_NODES

Times = NDArray[np.float64]
NODE_MASK = MAX_NODES - 1
NEVER = 2**63 - 1
# A node predicts its next frame time as the mean of about this many before it.
MEMORY = 16


class Pace(NamedTuple):
    """A frame's factor is a random entry of `table` or, if `smooth`, lies between two."""

    table: Times
    smooth: bool


class Cameras(NamedTuple):
    """With a `turn_rate`, the camera picks the pace's entry, passing all so many times a second."""

    turn_rate: float
    tick: float
    predict: bool


class Log(NamedTuple):
    """For each frame as it arrives: when its task was sent, the time that it depicts, and its arrival."""

    sent: Times
    camera: Times
    arrival: Times


@compiled(inline="always")
def learn(expected: float, seconds: float, frames_seen: float) -> float:
    """A node's prediction once a frame, counted in `frames_seen`, has taken `seconds`."""
    return expected + (seconds - expected) / min(frames_seen, MEMORY)


@compiled(inline="always")
def _factor(table: Times, smooth: bool, share: float) -> float:
    place = share * (len(table) - smooth)
    index = int(place)
    low, high = table[np.uint64(index)], table[np.uint64(index + smooth)]
    return low + (place - index) * (high - low)


@compiled(inline="always")
def _schedule(tree: NDArray[np.int64], node: int, finish: float) -> int:
    """Set a node's finishing time in a tournament tree, and return the node that now finishes first.

    Positive floats sort as their bits do, so a key carries its node in the lowest bits and no step branches.
    """
    key = np.float64(finish).view(np.int64) & ~NODE_MASK | node
    place, one = np.uint64(len(tree) // 2 + node), np.uint64(1)
    while place > one:
        tree[place] = key
        key = min(key, tree[place ^ one])
        place >>= one
    return int(key & NODE_MASK)


@compiled(error_model="numpy")
def render_frames(
    periods: Times, pace: Pace, cameras: Cameras | None, seed: int, end: float, log: Log
) -> int:
    """Log the frames from a random moment of a farm that has long been running, until `end` seconds later.

    Returns their number, or 0 if the log is too short.
    """
    table, smooth = pace
    turn_rate, tick, predict = 0.0, 0.0, False
    # None is a type of its own, so the paper's farm compiles to a loop without these.
    if cameras is not None:
        turn_rate, tick, predict = cameras
    log_sent, log_camera, log_arrival = log
    leaves = 1
    while leaves < len(periods):
        leaves *= 2
    tree = np.full(2 * leaves, NEVER)
    sent, camera, finish = np.empty_like(periods), np.empty_like(periods), np.empty_like(periods)
    expected, seen = np.empty_like(periods), np.ones_like(periods)
    state, angle = next_chance(np.uint64(seed))
    longest, first = table.max(), 0
    for node in range(len(periods)):
        # A random moment falls inside a long frame more often than inside a short one.
        factor, bar = 0.0, 1.0
        while factor <= bar * longest:
            state, share = next_chance(state)
            state, bar = next_chance(state)
            factor = _factor(table, smooth, share)
        state, done = next_chance(state)
        expected[node] = periods[node] * factor
        sent[node], finish[node] = -done * expected[node], (1 - done) * expected[node]
        camera[node] = finish[node] if predict else sent[node]
        first = _schedule(tree, node, finish[node])

    for frame in range(len(log_arrival)):
        own = np.uint64(first)
        start = task = finish[own]
        log_sent[frame], log_camera[frame], log_arrival[frame] = sent[own], camera[own], start
        if start > end:
            return frame + 1
        if tick:
            # A node that has drawn the newest task already waits for the next.
            task = max(np.floor(start / tick), np.rint(sent[own] / tick) + 1) * tick
            start = max(start, task)
        depicts = max(start + expected[own], camera[own] + 1e-6 * expected[own]) if predict else task
        state, share = next_chance(state)
        if turn_rate:
            turns = angle + abs(depicts) * turn_rate
            share = turns - np.floor(turns)
        seconds = periods[own] * _factor(table, smooth, share)
        if predict:
            seen[own] += 1
            expected[own] = learn(expected[own], seconds, seen[own])
        sent[own], camera[own], finish[own] = task, depicts, start + seconds
        first = _schedule(tree, first, start + seconds)
    return 0


@compiled()
def show_at_once(log: Log, shown: Times) -> None:
    """The paper's integrator. `shown` gets the time at which each frame is shown, or NaN."""
    newest = -np.inf
    for frame in range(len(shown)):
        camera, arrival = log.camera[frame], log.arrival[frame]
        shown[frame] = arrival if camera > newest else np.nan
        newest = max(newest, camera)


@compiled()
def show_in_order(log: Log, hold: float, slots: int, shown: Times) -> None:
    """The integrator with a reorder buffer, which the end of the log empties.

    A frame is due `hold` after its arrival, but not before the time that it depicts. It is then shown, after
    every older frame that waits. A full buffer shows its oldest frame early.
    """
    cameras, arrivals = log.camera, log.arrival
    waiting, due = [(0.0, 0)][:0], [(0.0, 0.0)][:0]
    newest = -np.inf
    shown[:] = np.nan
    for frame in range(len(shown) + 1):
        ending = frame == len(shown)
        now = arrivals[frame - ending]
        while due and (ending or due[0][0] <= now):
            when, up_to = heapq.heappop(due)
            while waiting and waiting[0][0] <= up_to:
                newest = _show_oldest(waiting, newest, min(when, now), shown)
        if not ending and cameras[frame] > newest:
            heapq.heappush(waiting, (cameras[frame], frame))
            heapq.heappush(due, (max(now + hold, cameras[frame]), cameras[frame]))
            if len(waiting) > slots:
                newest = _show_oldest(waiting, newest, now, shown)


@compiled(inline="always")
def _show_oldest(waiting: list[tuple[float, int]], newest: float, now: float, shown: Times) -> float:
    camera, frame = heapq.heappop(waiting)
    # Two nodes may have taken the same task.
    if camera > newest:
        shown[frame] = now
    return camera


@compiled(fastmath={"reassoc"})
def tally(log: Log, shown: Times, start: float, end: float) -> tuple[int, int, float]:
    """The frames that arrive between two moments, how many are shown, and the sum of their latencies."""
    first, last = np.searchsorted(log.arrival, start), np.searchsorted(log.arrival, end)
    sent, shown = log.sent[first:last], shown[first:last]
    count, latency = 0, 0.0
    for frame in range(len(shown)):
        delay = shown[frame] - sent[frame]
        count += delay == delay
        latency += delay if delay == delay else 0.0
    return len(shown), count, latency
