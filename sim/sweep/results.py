"""A sweep's points, their sums for each configuration, and the form in which they are stored."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from raycast.errors import InputError
from sim.counts import Counts
from sim.results import Check
from sim.sweep.plan import Setup
from sim.sweep.settings import DEFAULT, DIRECTIONS, SETTINGS

FORMAT = "voxmem sweep"
VERSION = 1
COUNTS = [counter.name for counter in fields(Counts)]
UNITS = {"chips": "chips", "clock_mhz": "MHz", "order": "order", "size": "pixels"}


@dataclass(frozen=True)
class Point:
    """One frame of one configuration, on a memory just after power-up.

    clocks: where the cycles went, from the cycle model.
    spe_seconds: the modelled time that the SPEs need, if the memory never holds them up.
    """

    settings: dict[str, Any]
    azimuth: float
    elevation: float
    basis: str
    samples: int
    counts: Counts
    spe_seconds: float
    clocks: dict[str, int]
    checks: list[Check]

    def record(self) -> dict[str, Any]:
        own = {"azimuth": self.azimuth, "elevation": self.elevation}
        nested = {"clocks": self.clocks, "checks": list(map(asdict, self.checks))}
        return self.settings | own | Outcome("", [self]).figures() | nested

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> "Point":
        return Point(
            settings={key: record[key] for key in SETTINGS if key in record and key not in DIRECTIONS},
            counts=Counts(**{key: record[key] for key in COUNTS}),
            checks=[Check(**check) for check in record["checks"]],
            **{
                key: record[key]
                for key in ("azimuth", "elevation", "basis", "samples", "spe_seconds", "clocks")
            },
        )


@dataclass(frozen=True)
class Outcome:
    """One configuration over its views. Rates are of the sums, and None where nothing was fetched."""

    label: str
    points: Sequence[Point]

    @property
    def settings(self) -> dict[str, Any]:
        return self.points[0].settings

    @property
    def basis(self) -> str:
        return "modelled" if any(point.basis == "modelled" for point in self.points) else self.points[0].basis

    @cached_property
    def samples(self) -> int:
        return sum(point.samples for point in self.points)

    @cached_property
    def counts(self) -> Counts:
        return Counts(**{key: sum(getattr(point.counts, key) for point in self.points) for key in COUNTS})

    @property
    def clocks(self) -> dict[str, int]:
        return {cause: sum(point.clocks[cause] for point in self.points) for cause in self.points[0].clocks}

    @property
    def frame_seconds(self) -> float:
        return self.counts.cycles / (self.settings["clock_mhz"] * 1e6) / len(self.points)

    def figures(self) -> dict[str, Any]:
        """Under the names that `voxmem run --json` uses."""
        frames, samples, counts = len(self.points), self.samples, self.counts
        spe_seconds = sum(point.spe_seconds for point in self.points)
        return {
            "basis": self.basis,
            "page_hit_rate": counts.page_hit_rate,
            "frame_ms": self.frame_seconds * 1e3,
            "clocks_per_sample": counts.cycles / samples if samples else None,
            "ns_per_sample": self.frame_seconds * frames * 1e9 / samples if samples else None,
            "memory_fps": 1 / self.frame_seconds if samples else None,
            "spe_fps": frames / spe_seconds if spe_seconds else None,
            "samples": samples,
            **vars(counts),
            "spe_seconds": spe_seconds,
        }

    @property
    def worst_hit_rate(self) -> float | None:
        rates = (point.counts.page_hit_rate for point in self.points)
        return min((rate for rate in rates if rate is not None), default=None)

    def record(self) -> dict[str, Any]:
        own = {"frames": len(self.points), "worst_hit_rate": self.worst_hit_rate}
        return self.settings | own | self.figures() | {"clocks": self.clocks}

    def row(self) -> tuple[str, ...]:
        """The figures for people to read, under `SweepResult.HEADER`."""
        frames, counts = len(self.points), self.counts
        if not self.samples:
            return self.label, "-", "-", "0", "0", "-", "0"
        return (
            self.label,
            f"{counts.page_hit_rate:.3%}",
            f"{self.worst_hit_rate:.3%}",
            f"{self.samples / frames:,.0f}",
            f"{counts.page_misses / frames:,.0f}",
            f"{counts.cycles / self.samples:.3f}",
            f"{self.frame_seconds * 1e3:,.3f}",
        )


@dataclass(frozen=True)
class SweepResult:
    """swept: the settings that were given several values.
    reused: how many points came from an earlier run.
    setups: what made each of `outcomes`. A result read from a file has none.
    """

    name: str
    swept: list[str]
    points: list[Point]
    notes: list[str]
    reused: int = field(default=0, compare=False)
    setups: Sequence[Setup] = field(default=(), compare=False)

    HEADER = (
        "Configuration",
        "Page hits",
        "Worst view",
        "Samples",
        "Misses",
        "Clocks a sample",
        "ms a frame",
    )

    @cached_property
    def outcomes(self) -> list[Outcome]:
        groups: dict[tuple[object, ...], list[Point]] = {}
        for point in self.points:
            groups.setdefault(tuple(point.settings.values()), []).append(point)
        keys = self.swept or ["arch", "part"]
        return [Outcome(_label(points[0].settings, keys), points) for points in groups.values()]

    def find(self, **settings: object) -> Outcome:
        """The one configuration with these settings."""
        found = [outcome for outcome in self.outcomes if settings.items() <= outcome.settings.items()]
        if len(found) != 1:
            raise InputError(f"{len(found)} configurations have {settings}")
        return found[0]

    @property
    def basis(self) -> str:
        return Outcome("", self.points).basis

    def checks(self, min_hit_rate: float | None = None) -> list[Check]:
        """Each check over all points, with the first failure if there is one."""
        made: dict[str, list[tuple[Outcome, Point, Check]]] = {}
        for outcome in self.outcomes:
            for point in outcome.points:
                for check in point.checks:
                    made.setdefault(check.name, []).append((outcome, point, check))
        checks = []
        for name, each in made.items():
            detail, failed = f"at all {len(each):,} points", [entry for entry in each if not entry[2].holds]
            if failed:
                outcome, point, check = failed[0]
                where = f"{outcome.label}, azimuth {point.azimuth:g}, elevation {point.elevation:g}"
                detail = f"at {len(failed):,} of {len(each):,} points, first {where}: {check.detail}"
            checks.append(Check(name, not failed, detail))
        if min_hit_rate is not None:
            rate, label = min((outcome.counts.page_hit_rate or 0, outcome.label) for outcome in self.outcomes)
            detail = f"the lowest is {rate:.4%} ({label}), against at least {min_hit_rate:.4%}"
            checks.append(Check("Hit rate", rate >= min_hit_rate, detail))
        return checks

    def summary(self) -> dict[str, Any]:
        """Plain data for JSON, which `read_results` reads back."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "volume": self.name,
            "swept": self.swept,
            "notes": self.notes,
            "configurations": [outcome.record() for outcome in self.outcomes],
            "points": [point.record() for point in self.points],
        }


def read_results(path: Path | str) -> SweepResult:
    """Open the `sweep.json` that this or an earlier release wrote."""
    try:
        stored = json.loads(Path(path).read_bytes())
        if (stored["format"], stored["version"]) != (FORMAT, VERSION):
            raise ValueError(f"it says {stored['format']} version {stored['version']}")
        points = list(map(Point.from_record, stored["points"]))
        return SweepResult(stored["volume"], stored["swept"], points, stored["notes"])
    except (ValueError, KeyError, TypeError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a {FORMAT} of version {VERSION}: {reason}") from None


def show_value(value: object) -> str:
    """As a sweep file would give it."""
    if isinstance(value, bool):
        return str(value).lower()
    return DEFAULT if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _label(settings: Mapping[str, Any], keys: Sequence[str]) -> str:
    def phrase(key: str, value: object) -> str:
        if isinstance(value, bool):
            return key if value else f"no {key}"
        if key in ("spes", "lanes"):
            return f"{value} {'SPE' if key == 'spes' else 'lane'}{'s' * (value != 1)}"
        if key in ("arch", "part", "mode", "layout"):
            return str(value)
        shown = show_value(value)
        return f"{shown} {UNITS[key]}" if key in UNITS else f"{key.replace('_', ' ')} {shown}"

    # A block's shape implies the layout, and the linear layout has none.
    implied = "block" if settings["layout"] == "linear" else "layout" if "block" in keys else None
    return ", ".join(phrase(key, settings[key]) for key in keys if key != implied)
