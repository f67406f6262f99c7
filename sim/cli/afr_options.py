"""Options that describe a farm, its compensation and a live run."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from raycast.errors import InputError
from sim.afr.settings import MAX_HOLD, Compensation, Distribution, Farm, Regime, Still, check_z
from sim.cli.groups import panel
from sim.cli.shot_options import ShotOptions

DEFAULT_Z = 0.75
TURN_FRAMES, LIVE_FRAMES, LIVE_WORKERS = 36, 200, 4


_farm, _compensation, _live = panel("Farm"), panel("Compensation"), panel("Live farm")


@dataclass(frozen=True)
class FarmOptions:
    nodes: Annotated[
        int | None,
        _farm("Nodes.", "--nodes", "--workers", show_default=f"{Farm.nodes}; live, {LIVE_WORKERS}"),
    ] = None
    periods: Annotated[
        str | None, _farm("Each node's seconds a frame.", metavar="T1,T2,...", show_default=False)
    ] = None
    z: Annotated[float | None, _farm("The shortest time over the longest.", show_default=str(DEFAULT_Z))] = (
        None
    )
    regime: Annotated[
        Regime | None,
        _farm(
            "What varies: nodes (static), frames (dynamic) or both.",
            show_default="dynamic; static with --periods",
        ),
    ] = None
    frame_z: Annotated[float | None, _farm("For --regime both: the frames' own z.", show_default="--z")] = (
        None
    )
    distribution: Annotated[Distribution, _farm("How times lie between z and 1.")] = Farm.distribution
    frame_seconds: Annotated[float | None, _farm("The longest time.", show_default="1")] = None
    times: Annotated[Path | None, _farm("Measured frame times, one a line.", metavar="FILE")] = None
    turn: Annotated[bool, _farm("Take frame times from a VOXMEM turn on the cycle model.", "--turn")] = False
    turn_seconds: Annotated[
        float | None,
        _farm("Follow those times in order, once in so many seconds.", show_default="at random"),
    ] = None
    tick: Annotated[float, _farm("Seconds between the manager's tasks.")] = Farm.tick

    def parsed_periods(self) -> tuple[float, ...] | None:
        if self.periods is None:
            return None
        # Beside semicolons, a comma is a decimal mark.
        text = self.periods.replace(",", ".") if ";" in self.periods else self.periods
        try:
            periods = tuple(map(float, re.split(r"\s*[,;]\s*|\s+", text.strip(" ,;"))))
        except ValueError:
            raise InputError(f"--periods takes numbers as T1,T2,..., not {self.periods!r}") from None
        if self.nodes not in (None, len(periods)):
            raise InputError(f"--nodes is {self.nodes}, but --periods has {len(periods)}")
        return periods

    def farm(self, times: tuple[float, ...] | None) -> Farm:
        periods, z = self.parsed_periods(), DEFAULT_Z if self.z is None else self.z
        check_z(z)
        implied = (bool(periods), times is not None or self.frame_z is not None)
        regime = self.regime or {(True, True): Regime.BOTH, (True, False): Regime.STATIC}.get(
            implied, Regime.DYNAMIC
        )
        if (regime is Regime.DYNAMIC and implied[0]) or (regime is Regime.STATIC and implied[1]):
            culprit = "--periods" if regime is Regime.DYNAMIC else "--times, --turn or --frame-z"
            raise InputError(f"--regime {regime} cannot take {culprit}; use --regime both")
        draws_nodes = regime is not Regime.DYNAMIC and not periods
        draws_frames = regime is not Regime.STATIC and times is None
        for option, given, used in (
            ("--z", self.z, draws_nodes or (draws_frames and self.frame_z is None)),
            ("--frame-z", self.frame_z, draws_frames),
            ("--frame-seconds", self.frame_seconds, not periods and times is None),
        ):
            if given is not None and not used:
                raise InputError(f"{option} has nothing to set, since the other options give those times")
        return Farm(
            nodes=Farm.nodes if self.nodes is None else self.nodes,
            node_z=z if draws_nodes else 1.0,
            frame_z=1.0 if not draws_frames else z if self.frame_z is None else self.frame_z,
            distribution=self.distribution,
            frame_seconds=Farm.frame_seconds if self.frame_seconds is None else self.frame_seconds,
            periods=periods,
            times=times,
            turn_seconds=self.turn_seconds,
            tick=self.tick,
        )


@dataclass(frozen=True)
class CompensationOptions:
    hold: Annotated[
        float | None,
        _compensation("The longest wait in the reorder buffer, in mean frame times.", show_default="0"),
    ] = None
    buffer: Annotated[
        int | None,
        _compensation("The most frames that wait in it.", show_default="as --hold needs"),
    ] = None
    predict: Annotated[
        bool,
        _compensation("Draw the camera predicted for each node's finishing time.", "--predict"),
    ] = False

    def compensation(self) -> Compensation:
        slots = Compensation.slots if self.buffer is None else self.buffer
        hold = (MAX_HOLD if self.buffer else 0) if self.hold is None else self.hold
        return Compensation(hold, slots, self.predict)


@dataclass(frozen=True)
class LiveOptions:
    live: Annotated[bool, _live("Render real frames on Dask workers.", "--live")] = False
    scheduler: Annotated[
        str | None, _live("A Dask cluster.", metavar="ADDRESS", show_default="local processes")
    ] = None
    still: Annotated[
        Still | None,
        _live("Keep the camera still: split the screen, or average frames."),
    ] = None
    iterations: Annotated[int, _live("For mfr: paths a pixel in each frame.")] = 16

    @property
    def wanted(self) -> bool:
        return self.live or self.scheduler is not None or self.still is not None


@dataclass(frozen=True)
class FarmShotOptions(ShotOptions):
    frames: Annotated[
        int | None,
        panel("View")(
            "Frames of the turn, of the live farm, or to average.",
            show_default=f"{TURN_FRAMES}; {LIVE_FRAMES}; one a node",
        ),
    ] = None  # type: ignore[assignment]
