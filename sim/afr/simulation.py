"""Simulates a farm many times over, and answers what its owner asks."""

import bisect
import math
from dataclasses import dataclass, replace

import numpy as np

from raycast.errors import InputError
from raycast.threads import in_order
from sim.afr.estimate import MIN_RUNS, Estimate
from sim.afr.events import Cameras, Log, Pace, Times, render_frames, show_at_once, show_in_order, tally
from sim.afr.settings import MAX_NODES, Compensation, Farm, check_times
from sim.afr.times import draw, quantiles

FRAMES = 4_000_000
MAX_FRAMES = 10**9
MAX_RUN_FRAMES = 2**24
BATCHES = 8
# In frames a node: what each run measures, and what it leaves out first while predictions settle.
ROUNDS, WARM_ROUNDS = 200, 8


@dataclass(frozen=True)
class Outcome:
    """Over independent runs, each with new phases and, unless the farm fixes them, new periods.

    speed_up: shown frames a second over those that the average node renders alone.
    latency: mean seconds from the sending of a shown frame's task to its showing.
    frame_seconds: the time of the average frame.
    frames: all that were simulated, warm-up included.
    """

    loss: Estimate
    fps: Estimate
    speed_up: Estimate
    latency: Estimate
    frame_seconds: float
    frames: int


@dataclass(frozen=True)
class TradeOff:
    """`added_latency` is over that of the same farm without compensation, in mean frame times."""

    compensation: Compensation
    loss: Estimate
    added_latency: float


def simulate(
    farm: Farm,
    compensation: Compensation = Compensation(),
    frames: int = FRAMES,
    seed: int = 0,
    threads: int | None = None,
) -> Outcome:
    """Measure about `frames` frames, or more where that would leave too few runs for an interval.

    Without `threads` all cores are used; the result does not depend on them.
    """
    if not 1 <= frames <= MAX_FRAMES or seed < 0:
        raise InputError(
            f"a simulation takes 1 to {MAX_FRAMES:,} frames and a seed from 0, not {frames} and {seed}"
        )
    rng, nodes, pace = np.random.default_rng(seed), farm.nodes, _pace(farm)
    cameras = Cameras(1 / (farm.turn_seconds or math.inf), float(farm.tick), bool(compensation.predict))
    special = cameras if any(cameras) else None
    rounds = max(ROUNDS, min(frames // 400, 16_000) // nodes)
    runs = max(MIN_RUNS, frames // (rounds * nodes))
    waiting = math.ceil(min(compensation.hold, compensation.slots / nodes))
    warm = WARM_ROUNDS * (1 + 2 * compensation.predict) + waiting
    if farm.periods is None:
        farms = draw(farm.distribution, farm.node_z, (runs, nodes), rng)
    else:
        farms = np.tile(np.array(farm.periods, np.float64), (runs, 1))
    frame_seconds = _mean_factor(pace, bool(cameras.turn_rate)) / (1 / farms).mean(axis=1)
    # Each run is measured between two fixed moments. Counting off frames would favour some phases.
    moments = np.outer(
        np.maximum(frame_seconds, farm.tick), [warm, warm + rounds, warm + rounds + waiting + 1]
    )

    seeds, room = rng.integers(2**63, size=runs).tolist(), int((warm + rounds + waiting + 2) * nodes * 1.01)

    def run_all(batch: range) -> list[tuple[int, int, float, int]]:
        space, tallies = np.empty((4, room)), []
        for run in batch:
            start, end, last = moments[run].tolist()
            while not (length := render_frames(farms[run], pace, special, seeds[run], last, Log(*space[:3]))):
                if space.shape[1] > MAX_RUN_FRAMES:
                    raise InputError("the frame times differ too widely to be simulated")
                space = np.empty((4, 2 * space.shape[1]))
            log, shown = Log(*space[:3, :length]), space[3, :length]
            integrate(log, compensation, frame_seconds[run], shown)
            tallies.append((*tally(log, shown, start, end), length))
        return tallies

    batches = [range(runs * batch // BATCHES, runs * (batch + 1) // BATCHES) for batch in range(BATCHES)]
    rendered, count, latency, lengths = np.concatenate(list(in_order(run_all, batches, threads))).T
    fps = count / (moments[:, 1] - moments[:, 0])
    # Runs that all agree still cannot rule out an event too rare to have been met: the rule of three.
    unseen = 3 / rendered.sum() if nodes > 1 else 0.0
    return Outcome(
        loss=Estimate.of_ratio(rendered - count, rendered, least_margin=unseen),
        fps=Estimate.of(fps),
        speed_up=Estimate.of(fps * frame_seconds),
        latency=Estimate.of_ratio(latency, count),
        frame_seconds=float(frame_seconds.mean()),
        frames=int(lengths.sum()),
    )


def integrate(log: Log, compensation: Compensation, frame_seconds: float, shown: Times) -> None:
    """Fill `shown` with the time at which each frame of the log is shown, or NaN where it is discarded."""
    if compensation.hold or compensation.predict:
        show_in_order(log, float(compensation.hold * frame_seconds), compensation.slots, shown)
    else:
        show_at_once(log, shown)


def nodes_for_rate(
    farm: Farm, fps: float, compensation: Compensation = Compensation(), seed: int = 0
) -> int | None:
    """The fewest nodes like the farm's whose whole interval reaches `fps`, or None if MAX_NODES do not."""
    check_times("target rate", [fps])
    if farm.periods is not None:
        raise InputError("--target-fps chooses the number of nodes, which --periods has fixed")

    def enough(nodes: int) -> bool:
        outcome = simulate(replace(farm, nodes=nodes), compensation, FRAMES // 4, seed)
        return outcome.fps.interval[0] >= fps * (1 - 1e-9)

    most = next((2**power for power in range(MAX_NODES.bit_length()) if enough(2**power)), None)
    return most and bisect.bisect_left(range(most), True, lo=most // 2 + 1, key=enough)


def trade_offs(farm: Farm, slots: int = Compensation.slots, seed: int = 0) -> list[TradeOff]:
    """Loss against latency, for holds up to the spread of the times: without prediction, then with it."""
    plain = simulate(farm, frames=FRAMES // 16, seed=seed)
    table = _pace(farm).table
    periods = farm.periods or (farm.node_z, 1.0)
    longest = min((max(periods) * table.max() - min(periods) * table.min()) / plain.frame_seconds, 4)
    curve = []
    for predict in (False, True):
        for hold in np.unique(np.linspace(0, longest, 9)).tolist():
            compensation = Compensation(hold, slots, predict)
            outcome = simulate(farm, compensation, FRAMES // 16, seed)
            added = (outcome.latency.mean - plain.latency.mean) / plain.frame_seconds
            curve.append(TradeOff(compensation, outcome.loss, added))
    return curve


def _pace(farm: Farm) -> Pace:
    if farm.times is None:
        table, smooth = quantiles(farm.distribution, farm.frame_z)
        return Pace(table * farm.frame_seconds, smooth)
    # A turn ends where it began.
    turning = farm.turn_seconds is not None
    return Pace(np.array([*farm.times, *farm.times[:turning]], np.float64), turning)


def _mean_factor(pace: Pace, turning: bool) -> float:
    factors = pace.table
    if pace.smooth:
        shares = (np.arange(2**14) + 0.5) / 2**14
        factors = np.interp(shares, np.linspace(0, 1, len(factors)), factors)
    # A camera that turns with the clock yields more frames where they are quick.
    return float(1 / (1 / factors).mean() if turning else factors.mean())
