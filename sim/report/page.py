"""Fills the HTML templates."""

from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from raycast.files import write_text
from sim.commands import REFRESH
from sim.report import charts
from sim.report.pictures import HEAT, heat_map, hottest, picture_source
from sim.run import RunResult
from sim.sweep.results import show_value


def write_page(path: Path, template: str, **facts: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sim.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["value"] = show_value
    environment.globals |= {
        "heat_colours": ", ".join(HEAT),
        "cause_colours": charts.CAUSE_COLOURS,
        "version": version("voxmem"),
    }
    write_text(path, printable(environment.get_template(template).render(facts)))


def printable(text: str) -> str:
    """A file's name may hold bytes that are no text."""
    return text.encode(errors="replace").decode()


def insides(results: Collection[RunResult]) -> list[dict[str, Any]]:
    """What the templates show of each memory's inside. The maps of misses share one scale."""
    most = max((hottest(result.miss_map) for result in results), default=1)
    return [_inside(result, most) for result in results]


def _inside(result: RunResult, most_misses: float) -> dict[str, Any]:
    memory = result.memory
    profile, chips = memory.profile, memory.config.chips
    served = np.cumsum(profile.latencies)
    median, tail, longest = np.searchsorted(served, served[-1] * np.array([0.5, 0.99, 1]))
    timelines = {"the start": 0}
    refreshes = profile.commands[profile.commands[:, 2] == REFRESH, 0]
    if len(refreshes):
        timelines["the first refresh"] = max(int(refreshes[0]) - charts.TIMELINE_CLOCKS // 2, 0)
    return {
        "picture": picture_source(result.image),
        "heat": heat_map(result.image, result.miss_map, most_misses),
        "fetched": memory.samples > 0,
        "reads": charts.unit_chart(profile.reads_per_chip, "reads", charts.BLUE),
        "misses": charts.unit_chart(profile.misses_per_chip, "misses", charts.ORANGE),
        "imbalance": profile.reads_per_chip.max() / (profile.reads_per_chip.mean() or 1),
        "latency": charts.latency_chart(profile.latencies),
        "latencies": (median, tail, f"{longest}{' or more' * int(longest == len(served) - 1)}"),
        "clocks": profile.clocks,
        "timelines": {
            title: charts.timeline_chart(profile.commands, chips, first) for title, first in timelines.items()
        },
    }
