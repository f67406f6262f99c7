"""The share of frames lost, without simulation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raycast.jit import compiled
from sim.afr.estimate import Estimate
from sim.afr.settings import Distribution, check_nodes, check_times, check_z
from sim.afr.times import draw

Periods = NDArray[np.float64]
REFINEMENTS = 6000


@dataclass(frozen=True)
class Worst:
    loss: float
    periods: tuple[float, ...]


def static_loss(periods: Sequence[float], exact: bool = True) -> float:
    """For constant periods and independent phases. The published form is too low unless z is near 1."""
    check_times("period", periods)
    check_nodes(len(periods))
    return _loss(np.sort(np.array(periods, np.float64)), exact)


def dynamic_bound(nodes: int) -> float:
    """A shown frame can make at most the other nodes' frames in flight too old."""
    check_nodes(nodes)
    return 1 - 1 / nodes


def mean_static_loss(
    nodes: int, z: float, exact: bool = True, distribution: Distribution = Distribution.UNIFORM, seed: int = 0
) -> Estimate:
    """The Monte Carlo mean over farms whose periods are drawn from z to 1."""
    check_nodes(nodes)
    check_z(z)
    farms = draw(distribution, z, (200_000 // nodes, nodes), np.random.default_rng(seed))
    return Estimate.of(_losses(np.sort(farms, axis=1), exact))


def worst_static_loss(nodes: int, z: float, exact: bool = True, seed: int = 0) -> Worst:
    """The highest loss found for periods from z to 1: the best of many draws, refined in finer steps."""
    check_nodes(nodes)
    check_z(z)
    rng, z = np.random.default_rng(seed), max(z, 1e-9)
    # Bad farms have a few fast nodes and many slow ones, so the draws lean to the slow end.
    leans = np.geomspace(1, 4 * nodes, 200)[:, None]
    farms = np.sort(z + (1 - z) * np.minimum(rng.random((len(leans), nodes)) * leans, 1), axis=1)
    farms[:, 0] = z
    periods = _refine(farms[_losses(farms, exact).argmax()], z, exact, rng.random((REFINEMENTS, 3)))
    return Worst(_loss(periods, exact), tuple(periods.tolist()))


@compiled(fastmath=True)
def _loss(periods: Periods, exact: bool) -> float:
    """`periods` are sorted."""
    rates = 1 / periods
    shown, keep = rates[0], 1.0
    for x in range(1, len(periods)):
        if periods[x] > periods[x - 1]:
            keep = 1.0
            for faster in range(x):
                keep *= max(0.0, 2 - periods[x] * rates[faster]) if exact else periods[faster] * rates[x]
            # Slower nodes keep even less.
            if keep < 1e-18:
                break
        shown += keep * rates[x]
    lost = 1 - shown / rates.sum()
    return lost if lost > 1e-13 else 0.0


@compiled()
def _losses(farms: Periods, exact: bool) -> Periods:
    losses = np.empty(len(farms))
    for index in range(len(farms)):
        losses[index] = _loss(farms[index], exact)
    return losses


@compiled()
def _refine(periods: Periods, z: float, exact: bool, chances: NDArray[np.float64]) -> Periods:
    """Shift a random run of neighbouring periods, and keep the change if more is lost."""
    nodes, best, trial = len(periods), _loss(periods, exact), periods.copy()
    for step in range(len(chances)):
        where, width, shift = chances[step]
        centre, reach = int((nodes + 1) ** where) - 1, nodes ** (width * width)
        size = (2 * shift - 1) * (1 - z) * 0.5 * 0.002 ** (step / len(chances))
        for node in range(nodes):
            moved = periods[node] + size * max(0.0, 1 - abs(node - centre) / reach)
            # Insertion keeps the periods sorted, and few of them pass one another.
            moved, place = min(max(moved, z), 1.0), node
            while place and trial[place - 1] > moved:
                trial[place] = trial[place - 1]
                place -= 1
            trial[place] = moved
        loss = _loss(trial, exact)
        if loss > best:
            best, periods, trial = loss, trial, periods
    return periods
