"""The charts of a report, as SVG."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from sim.commands import ACTIVATE, NAMES, PRECHARGE, READ, REFRESH
from sim.report.canvas import COLOURS, INK, LETTER, Axis, Canvas, linear_axis, round_step, shorten

WIDE, HALF = 1040, 510
BLUE, ORANGE, TEAL, RED, PURPLE = COLOURS[:5]
CAUSE_COLOURS = {
    "memory cycles": BLUE,
    "page misses": ORANGE,
    "refresh": PURPLE,
    "lockstep": "#8d99a6",
    "queue limit": RED,
    "pipeline fill": TEAL,
}
COMMAND_COLOURS = {READ: "#a9cfe8", ACTIVATE: ORANGE, PRECHARGE: INK, REFRESH: PURPLE}
MOST_MARKERS = 60
MOST_POINTS = 1500
LATENCY_COLUMNS = 64
TIMELINE_CLOCKS = 64


class Series(NamedTuple):
    """Hit rates by angle. A view in which nothing was read has none."""

    label: str
    rates: Mapping[float, float | None]


def hit_rate_chart(series: Sequence[Series], angle: str = "azimuth") -> Markup:
    known = [sorted((at, rate) for at, rate in each.rates.items() if rate is not None) for each in series]
    angles = [at for each in series for at in each.rates]
    low, high = (0, 360) if angle == "azimuth" and np.ptp(angles) > 180 else (min(angles), max(angles))
    step = next((step for step in (15, 30, 45) if 3 * step <= high - low <= 12 * step), 0)
    across = linear_axis(
        f"{angle.capitalize()}, degrees", low - (low == high), high + (low == high), step=step
    )
    up = _hit_rate_axis([rate for points in known for _, rate in points] or [0])

    canvas = Canvas(f"Page hits against {angle}", WIDE, 250, left=76)
    canvas.up(up)
    canvas.across(across)
    for each, points, colour in zip(series, known, COLOURS, strict=False):
        places = [(canvas.x(across, at), canvas.y(up, rate)) for at, rate in points]
        canvas.line(places[:: 1 + len(places) // MOST_POINTS], each.label, colour)
        if len(points) <= MOST_MARKERS:
            for (at, rate), (x, y) in zip(points, places, strict=True):
                tip = f"{each.label}: {rate:.3%} at {at:g} degrees"
                canvas.add("circle", tip=tip, cx=x, cy=y, r=6 if len(points) == 1 else 3.5, fill=colour)
    canvas.legend(zip((each.label for each in series), COLOURS, strict=False))
    return canvas.svg()


def _hit_rate_axis(rates: Sequence[float]) -> Axis:
    """Where they differ widely, misses go on a log scale: 99.9% is as far from 99% as that is from 90%."""
    most, fewest = 1 - min(rates), 1 - max(rates)
    if most <= 4 * fewest or not fewest:
        margin = max((most - fewest) / 4, most / 10, 1e-6)
        low, high = max(min(rates) - margin, 0), min(max(rates) + margin, 1)
        return linear_axis("Page hits", low, high, lambda rate: f"{rate * 100:.6g}%")
    marks = [factor * 10.0**power for power in range(-12, 1) for factor in (1, 2, 5)]
    top, bottom = max(mark for mark in marks if mark < fewest), min(mark for mark in marks if mark >= most)
    ticks = [(1 - mark, f"{100 - 100 * mark:.10g}%") for mark in marks if top <= mark <= bottom]
    return Axis("Page hits (log of misses)", lambda rate: math.log(bottom / (1 - rate), bottom / top), ticks)


def clock_bars(bars: Sequence[tuple[str, Mapping[str, float]]], unit: str) -> Markup:
    """A bar for each label, cut up by where its time went."""
    longest = max(sum(causes.values()) for _, causes in bars)
    across, pitch = linear_axis(unit, 0, longest), 26 if len(bars) > 1 else 44
    left = 16 + LETTER * max(len(shorten(label)) for label, _ in bars)
    canvas = Canvas(f"{unit}, by cause", WIDE, pitch * len(bars), left, right=76)
    canvas.across(across, grid=True)
    for row, (label, causes) in enumerate(bars):
        y, done, total = canvas.top + pitch * row, 0.0, sum(causes.values())
        for cause, amount in causes.items():
            if amount:
                x, done = canvas.x(across, done), done + amount
                place: dict[str, Any] = {
                    "x": x,
                    "y": y + 4,
                    "width": canvas.x(across, done) - x,
                    "height": pitch - 8,
                }
                canvas.add("rect", tip=f"{cause}: {amount / total:.2%}", fill=CAUSE_COLOURS[cause], **place)
        canvas.text(left - 8, y + pitch / 2, shorten(label), "end", fill=INK)
        shown = f"{total:,.0f}" if total >= 1000 else f"{total:.4g}"
        canvas.text(canvas.x(across, total) + 6, y + pitch / 2, shown, "start", fill=INK)
    present = {cause for _, causes in bars for cause, amount in causes.items() if amount}
    canvas.legend((cause, colour) for cause, colour in CAUSE_COLOURS.items() if cause in present)
    return canvas.svg()


def unit_chart(amounts: NDArray[np.int64], noun: str, colour: str) -> Markup:
    across = linear_axis("Unit", -0.5, len(amounts) - 0.5, step=max(len(amounts) // 8, 1))
    columns = [(unit - 0.5, amount, f"unit {unit}: {amount:,} {noun}") for unit, amount in enumerate(amounts)]
    return _columns(across, _count_axis(noun.capitalize(), int(amounts.max())), columns, 1, colour)


def latency_chart(latencies: NDArray[np.int64]) -> Markup:
    """The tail is what matters, so the counts are on a log scale."""
    taken = np.flatnonzero(latencies) if latencies.any() else np.zeros(1, np.int64)
    first, last = int(taken[0]), int(taken[-1])
    width = 1 + (last - first) // LATENCY_COLUMNS
    starts = range(first, last + 1, width)
    counts = [int(latencies[start : start + width].sum()) for start in starts]
    columns = [
        (start - 0.5, count, f"{start}{f' to {start + width - 1}' * (width > 1)} clocks: {count:,} requests")
        for start, count in zip(starts, counts, strict=True)
    ]
    low, high = first - 1.5, starts[-1] + width + 0.5
    across = linear_axis("Clocks from request to response", low, high, step=max(round_step(high - low), 1))
    decades = len(str(max(counts)))
    ticks = [(10.0**power, _short(10**power)) for power in range(0, decades + 1, 1 + decades // 7)]
    up = Axis("Requests (log)", lambda count: (math.log10(count) + 0.3) / (decades + 0.3), ticks)
    return _columns(across, up, columns, width, TEAL)


def _columns(
    across: Axis, up: Axis, columns: Sequence[tuple[float, float, str]], width: float, colour: str
) -> Markup:
    canvas = Canvas(f"{up.title}, by {across.title.lower()}", HALF, 150)
    canvas.up(up)
    canvas.across(across)
    for start, amount, tip in columns:
        if amount:
            x, y = canvas.x(across, start + 0.1 * width), canvas.y(up, amount)
            breadth = canvas.x(across, start + 0.9 * width) - x
            canvas.add("rect", tip=tip, x=x, y=y, width=breadth, height=canvas.bottom - y, fill=colour)
    return canvas.svg()


def _count_axis(title: str, most: int) -> Axis:
    step = max(round_step(max(most, 1)), 1)
    return linear_axis(title, 0, math.ceil(most / step) * step, _short, step)


def _short(count: float) -> str:
    size, suffix = next(
        (size, s) for size, s in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")) if count >= size or not s
    )
    return f"{count / size:g}{suffix}"


def timeline_chart(commands: NDArray[np.int64], chips: int, first: int) -> Markup:
    """`commands` are rows of clock, chip and command; those of `TIMELINE_CLOCKS` from `first` are drawn."""
    across = linear_axis("Clock", first - 0.5, first + TIMELINE_CLOCKS - 0.5)
    up = linear_axis("Unit", -0.5, chips - 0.5, step=max(chips // 8, 1))
    canvas = Canvas(f"SDRAM commands from clock {first}", HALF, 320 if chips > 8 else 128, left=44)
    canvas.up(up)
    canvas.across(across)
    width, height = (canvas.right - canvas.left) / TIMELINE_CLOCKS, (canvas.bottom - canvas.top) / chips
    shown = commands[(first <= commands[:, 0]) & (commands[:, 0] < first + TIMELINE_CLOCKS)]
    for command, colour in COMMAND_COLOURS.items():
        cells = "".join(
            f"M{canvas.x(across, clock - 0.5):.1f} {canvas.y(up, chip + 0.5):.1f}"
            f"h{width - 0.8:.1f}v{height - 0.8:.1f}h{0.8 - width:.1f}z"
            for clock, chip, _ in shown[shown[:, 2] == command].tolist()
        )
        canvas.add("path", tip=NAMES[command], d=cells, fill=colour)
    canvas.legend((NAMES[command].capitalize(), colour) for command, colour in COMMAND_COLOURS.items())
    return canvas.svg()
