"""What a farm is made of. Free of heavy imports, because the command line reads it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from raycast.errors import InputError

MAX_NODES = 1024
MAX_HOLD = 100
MAX_SLOTS = 100_000
SHORTEST, LONGEST = 1e-12, 1e12


class Regime(StrEnum):
    STATIC = "static"
    DYNAMIC = "dynamic"
    BOTH = "both"


class Distribution(StrEnum):
    """Over the range from z to 1. `normal` is cut at three deviations; `ends` is either end, evenly."""

    UNIFORM = "uniform"
    NORMAL = "normal"
    ENDS = "ends"


class Still(StrEnum):
    SPLIT = "2dr"
    AVERAGE = "mfr"


@dataclass(frozen=True)
class Farm:
    """A frame takes its node's period times a factor of its own, in seconds.

    periods: one for each node. Without them, each run draws them from `node_z` to 1.
    frame_z: each frame's factor is drawn from this to 1, and multiplied by `frame_seconds`.
    times: measured seconds that take the place of that factor. They are drawn at random or, with
        `turn_seconds`, are the views of a camera that turns once in that time.
    tick: seconds between the manager's tasks; 0 means that a fresh task is always ready.
    """

    nodes: int = 16
    node_z: float = 1.0
    frame_z: float = 1.0
    distribution: Distribution = Distribution.UNIFORM
    frame_seconds: float = 1.0
    periods: tuple[float, ...] | None = None
    times: tuple[float, ...] | None = None
    turn_seconds: float | None = None
    tick: float = 0.0

    def __post_init__(self) -> None:
        if self.periods is not None:
            check_times("period", self.periods)
            object.__setattr__(self, "nodes", len(self.periods))
        check_nodes(self.nodes)
        check_z(self.node_z)
        check_z(self.frame_z)
        check_times("frame time", (self.frame_seconds,) if self.times is None else self.times)
        if self.distribution not in list(Distribution):
            raise InputError(f"the distribution is one of {', '.join(Distribution)}, not {self.distribution}")
        if self.turn_seconds is not None:
            check_times("turn's length", [self.turn_seconds])
            if self.times is None:
                raise InputError("--turn-seconds needs frame times, from --times or --turn")
        if self.tick:
            check_times("tick", [self.tick])

    @property
    def regime(self) -> Regime:
        frames_vary = self.frame_z < 1 or self.times is not None
        nodes_vary = self.node_z < 1 or self.periods is not None
        return Regime.STATIC if not frames_vary else Regime.BOTH if nodes_vary else Regime.DYNAMIC


@dataclass(frozen=True)
class Compensation:
    """The defaults are the paper's: no buffer and no prediction.

    hold: the longest that a frame waits for older ones, in mean frame times.
    slots: the most frames that wait at once.
    predict: each node draws the camera that it expects at its finishing time.
    """

    hold: float = 0.0
    slots: int = MAX_SLOTS
    predict: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.hold <= MAX_HOLD:
            raise InputError(f"--hold must be from 0 to {MAX_HOLD} frame times, not {self.hold}")
        if not 0 <= self.slots <= MAX_SLOTS:
            raise InputError(f"--buffer must be from 0 to {MAX_SLOTS:,} frames, not {self.slots}")


def check_nodes(nodes: int) -> None:
    if nodes not in range(1, MAX_NODES + 1):
        raise InputError(f"a farm has 1 to {MAX_NODES} nodes, not {nodes}")


def check_z(z: float) -> None:
    if not 0 < z <= 1:
        raise InputError(f"z, the shortest time over the longest, must lie in (0, 1], not {z}")


def check_times(what: str, times: Sequence[float]) -> None:
    if not len(times):
        raise InputError(f"there must be at least one {what}")
    for time in times:
        if not 0 < time < math.inf:
            raise InputError(f"a {what} must be positive and finite, not {time:g}")
        if not SHORTEST <= time <= LONGEST:
            raise InputError(f"a {what} must lie from {SHORTEST:g} to {LONGEST:g}, not {time:g}")
