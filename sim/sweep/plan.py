"""What a sweep covers: every view of every configuration that can exist."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any, NamedTuple

from hdl.config import Config
from hdl.errors import ConfigError
from hdl.layout import LayoutKind
from raycast.errors import InputError
from raycast.settings import Sampling, View, turn
from sim.shots import Shot
from sim.sweep.settings import DIRECTIONS, SETTINGS, known_key, read_values

DEFAULT_FRAMES = 12
MAX_CONFIGURATIONS = 10_000
MAX_POINTS = 200_000


class Setup(NamedTuple):
    """One frame on one memory."""

    shot: Shot
    config: Config

    def facing(self, azimuth: float, elevation: float) -> "Setup":
        view = replace(self.shot.view, azimuth=azimuth, elevation=elevation)
        return Setup(replace(self.shot, view=view), self.config)

    def describe(self) -> dict[str, Any]:
        """The configuration as plain data, with defaults filled in."""
        described = {**self.config.describe(), **self.shot.describe()}
        return {key: described[key] for key in SETTINGS if key not in DIRECTIONS}


class Sweep:
    """Keywords are the options of `voxmem run`, each with one value or a list. All are checked at once.

    `frames` makes a full turn from each azimuth. It defaults to 12, or to 1 where `azimuth` is given.
    """

    def __init__(self, **settings: Any) -> None:
        given = {known_key(spelling): values for spelling, values in settings.items()}
        self.values = {key: read_values(key, given[key]) for key in SETTINGS if key in given}
        self.swept = [key for key, values in self.values.items() if len(values) > 1 and key not in DIRECTIONS]
        frames, *others = self.values.get("frames", [1 if "azimuth" in given else DEFAULT_FRAMES])
        if others:
            raise InputError("frames must be one whole number, not a list")
        starts = self.values.get("elevation", [View.elevation]), self.values.get("azimuth", [View.azimuth])
        configurations = math.prod(len(self.values[key]) for key in self.swept)
        views = frames * math.prod(map(len, starts))
        if configurations > MAX_CONFIGURATIONS or configurations * views > MAX_POINTS:
            raise InputError(
                f"{configurations:,} configurations of {views:,} views are too many: a sweep holds at most "
                f"{MAX_CONFIGURATIONS:,} configurations and {MAX_POINTS:,} points"
            )

        turns = (turn(View(azimuth=az, elevation=el), frames) for el, az in itertools.product(*starts))
        directions = ((round(view.azimuth % 360, 9), view.elevation) for views in turns for view in views)
        self.directions = list(dict.fromkeys(directions))
        self._shots = [
            Shot(View(**view), Sampling(**sampling), **casting)
            for casting in self._choices(Shot)
            for sampling in self._choices(Sampling)
            for view in self._choices(View)
        ]
        self.setups()

    def setups(self, extent: tuple[int, int, int] | None = None) -> tuple[list[Setup], list[str]]:
        """The configurations that can hold `extent`, and why any others are left out.

        A value that is possible in no combination at all is an error.
        """
        configs: dict[Config, None] = {}
        used: set[tuple[str, object]] = set()
        failures: dict[tuple[str, object], str] = {}
        reasons: dict[str, None] = {}
        blocks_apply = LayoutKind.BLOCK in self.values.get("layout", [Config.layout])
        for choice in self._choices(Config):
            if blocks_apply and choice.get("layout") is LayoutKind.LINEAR:
                choice.pop("block", None)
            try:
                config = Config(**choice)
                config.check_extent(extent or (1, 1, 1))
            except ConfigError as error:
                failures = dict.fromkeys(choice.items(), str(error)) | failures
                reasons[str(error)] = None
            else:
                configs[config] = None
                used |= choice.items()
        if not configs:
            raise InputError(next(iter(reasons)))
        for item, reason in failures.items():
            if item not in used:
                raise InputError(reason)
        notes = [f"Combinations were left out: {reason}." for reason in reasons]
        return [Setup(shot, config) for config in _distinct(configs) for shot in self._shots], notes

    def _choices(self, settings: Any) -> Iterator[dict[str, Any]]:
        """Every combination of the values given for a dataclass's fields."""
        keys = [field.name for field in fields(settings) if field.name in self.values.keys() - DIRECTIONS]
        for values in itertools.product(*(self.values[key] for key in keys)):
            yield dict(zip(keys, values, strict=True))


def _distinct(configs: dict[Config, None]) -> list[Config]:
    """Without those that only spell out a default of another."""
    described: dict[tuple[object, ...], Config] = {}
    for config in configs:
        if described.setdefault(tuple(config.describe().values()), config).part != config.part:
            raise InputError(f"part: two different parts are both named {config.part.name}")
    return list(described.values())
