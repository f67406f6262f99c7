"""A sweep's tables, plots and report."""

import csv
import io
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from markupsafe import Markup

from raycast.files import write_text
from raycast.transfer import TransferFunction
from raycast.volume import Volume
from sim.report import charts
from sim.report.canvas import COLOURS
from sim.report.page import insides, printable, write_page
from sim.run import RunResult, run_volume
from sim.sweep.results import Outcome, Point, SweepResult
from sim.sweep.run import MODEL

Item = TypeVar("Item")

MOST_BARS = 40
# A spreadsheet takes a cell that starts with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
FILES: dict[str, Callable[[SweepResult], str]] = {
    "summary.csv": lambda result: _csv(outcome.record() for outcome in result.outcomes),
    "sweep.csv": lambda result: _csv(point.record() for point in result.points),
    "sweep.json": lambda result: json.dumps(result.summary(), allow_nan=False) + "\n",
    "hit-rate.svg": lambda result: _hit_rates(result)[0],
    "frame-time.svg": lambda result: _frame_times(result),
}


def write_sweep(
    folder: Path, result: SweepResult, names: Collection[str] = FILES, prefix: str = ""
) -> list[Path]:
    """The tables and plots."""
    for name in names:
        write_text(folder / (prefix + name), printable(FILES[name](result)))
    return [folder / (prefix + name) for name in names]


def close_ups(
    volume: Volume, transfer: TransferFunction, result: SweepResult, threads: int | None = None
) -> dict[str, RunResult]:
    """The first view of the fastest and the slowest configuration, again, with what a sweep does not keep."""
    ranked = sorted(zip(result.outcomes, result.setups, strict=True), key=lambda pair: pair[0].frame_seconds)
    chosen = {"Fastest: ": ranked[0], "Slowest: ": ranked[-1]} if len(ranked) > 1 else {"": ranked[0]}
    first = result.points[0]
    return {
        rank + outcome.label: run_volume(
            volume, transfer, *setup.facing(first.azimuth, first.elevation), MODEL, threads=threads
        )
        for rank, (outcome, setup) in chosen.items()
    }


def write_sweep_report(
    path: Path, result: SweepResult, runs: Mapping[str, RunResult], min_hit_rate: float | None = None
) -> None:
    """One HTML file that needs no other. `runs` come from `close_ups`."""
    ranked, (angle_chart, angle_caption) = _ranked(result), _hit_rates(result)
    columns = {key: [outcome.settings[key] for outcome in result.outcomes] for key in ranked[0].settings}
    write_page(
        path,
        "sweep.html",
        name=result.name,
        result=result,
        ranked=ranked,
        checks=result.checks(min_hit_rate),
        notes=result.notes,
        settings={key: list(dict.fromkeys(values)) for key, values in columns.items()},
        angle_chart=angle_chart,
        angle_caption=angle_caption,
        time_chart=_frame_times(result),
        time_caption=_which(ranked, MOST_BARS),
        insides=dict(zip(runs, insides(runs.values()), strict=True)),
    )


def _csv(records: Iterable[Mapping[str, Any]]) -> str:
    rows = [_flat(record) for record in records]
    text = io.StringIO()
    writer = csv.DictWriter(text, {key: None for row in rows for key in row}, restval=0, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _flat(record: Mapping[str, Any]) -> dict[str, object]:
    cells = {
        key: "'" + value if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS) else value
        for key, value in record.items()
        if not isinstance(value, dict | list)
    }
    return cells | {f"clocks_{cause.replace(' ', '_')}": clocks for cause, clocks in record["clocks"].items()}


def _ranked(result: SweepResult) -> list[Outcome]:
    return sorted(result.outcomes, key=lambda outcome: outcome.frame_seconds)


def _spread(ranked: Sequence[Item], most: int) -> list[Item]:
    return [ranked[at] for at in np.linspace(0, len(ranked) - 1, min(most, len(ranked))).round().astype(int)]


def _which(ranked: Sequence[object], most: int) -> str:
    return f"{most} of {len(ranked):,} are drawn, evenly from the fastest to the slowest. " * (
        len(ranked) > most
    )


def _hit_rates(result: SweepResult) -> tuple[Markup, str]:
    ranked = _ranked(result)
    azimuths, elevations = map(set, zip(*((p.azimuth, p.elevation) for p in ranked[0].points), strict=True))
    angle, other, others = ("azimuth", "elevation", elevations)
    if len(elevations) > len(azimuths):
        angle, other, others = ("elevation", "azimuth", azimuths)
    # Queues and clocks do not change a hit rate, and equal lines would hide each other.
    alike: dict[tuple[tuple[float, float | None], ...], list[str]] = {}
    for outcome in ranked:
        alike.setdefault(tuple(_by_angle(outcome.points, angle).items()), []).append(outcome.label)
    series = [
        charts.Series(first + f" (and {len(same):,} equal)" * bool(same), dict(rates))
        for rates, (first, *same) in alike.items()
    ]
    listed = ", ".join(f"{value:g}" for value in sorted(others))
    where = f"Summed over {other}s of {listed}" if len(others) > 1 else f"At an {other} of {listed}"
    chart = charts.hit_rate_chart(_spread(series, len(COLOURS)), angle)
    return chart, f"{_which(series, len(COLOURS))}{where} degrees."


def _by_angle(points: Iterable[Point], angle: str) -> dict[float, float | None]:
    groups: dict[float, list[Point]] = {}
    for point in points:
        groups.setdefault(getattr(point, angle), []).append(point)
    return {at: Outcome("", group).counts.page_hit_rate for at, group in groups.items()}


def _frame_times(result: SweepResult) -> Markup:
    bars = []
    for outcome in _spread(_ranked(result), MOST_BARS):
        milliseconds = outcome.frame_seconds * 1e3 / (outcome.counts.cycles or 1)
        bars.append(
            (outcome.label, {cause: clocks * milliseconds for cause, clocks in outcome.clocks.items()})
        )
    return charts.clock_bars(bars, "Milliseconds a frame")
