"""The figures of Wei and Sun's "Parallel Memory System Based on Ray-casting Algorithm" beside ours."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from raycast.phantom import vessel_phantom
from raycast.transfer_files import choose_transfer
from raycast.volume import Volume
from sim.comparison import Comparison, Figure
from sim.progress import Progress, silent
from sim.report.sweep import write_sweep
from sim.reproduce.arguments import argued_figures
from sim.sweep.plan import Sweep
from sim.sweep.results import Outcome, SweepResult
from sim.sweep.run import run_sweep

SIDE = 512
FRAMES = 360
ACCESS_NS = 27.4
HIT_RATE = 0.986
FPS = {"fast": 20.6, "quality": 5.2}
SMALL_FPS = 41.5
# Seven spread over a turn are all oblique but the first.
SURVEY_FRAMES = 7
UNSKIPPED_AZIMUTHS = (0, 30, 45)

FILES = {"fast": ["sweep.csv", "hit-rate.svg"], "survey": ["sweep.csv", "frame-time.svg"]}
DESIGNS: dict[str, dict[str, Any]] = {
    "paper": {"arch": "paper", "lanes": 1},
    "tuned": {"arch": "tuned", "lanes": 1},
    "tuned, 8 lanes": {"arch": "tuned", "lanes": 8},
}


class Sweeps(NamedTuple):
    fast: SweepResult
    quality: SweepResult
    small: SweepResult
    survey: SweepResult
    unskipped: SweepResult


def reproduce(out: Path, progress: Progress = silent, frames: int = FRAMES, shrink: int = 1) -> Comparison:
    """`shrink` divides the sides of the volumes and the picture, which only tests have a use for."""
    side = SIDE // shrink
    common = {"size": side, "pitch": 1, "azimuth": 0, "elevation": 0, "frames": frames}
    designs = common | {"arch": ["paper", "tuned"], "lanes": [1, 8]}
    orders = {"order": ["brick", "ray"]}
    survey = common | orders | {"arch": "paper", "mode": list(FPS), "skip_block": [1, 2, 4]}
    unskipped = designs | orders | {"skip": False, "azimuth": UNSKIPPED_AZIMUTHS[:frames], "frames": 1}
    plans = [
        Sweep(**designs),
        Sweep(**designs | {"mode": "quality", "lanes": 1}),
        Sweep(**designs | {"pitch": 0.5}),
        Sweep(**survey | {"frames": min(frames, SURVEY_FRAMES)}),
        Sweep(**unskipped),
    ]
    progress("Making the phantoms", None)
    large, half = vessel_phantom(side), vessel_phantom(side // 2)
    small = replace(half, voxels=half.voxels >> np.uint16(4), scale=16.0)

    results, files = [], []
    for name, plan in zip(Sweeps._fields, plans, strict=True):
        results.append(_measure(small if name == "small" else large, plan, name, progress))
        files += write_sweep(out, results[-1], FILES.get(name, ["sweep.csv"]), f"voxmem-{name}-")
    sweeps, (arguments, argument_notes) = Sweeps(*results), argued_figures()
    notes = [*_settings(sweeps, side), *_findings(sweeps), *argument_notes]
    return Comparison("VOXMEM: the parallel voxel memory", [*_figures(sweeps), *arguments], notes, files)


def _measure(volume: Volume, plan: Sweep, stage: str, progress: Progress) -> SweepResult:
    return run_sweep(
        volume,
        choose_transfer(None, volume),
        plan,
        name=f"vessel phantom {volume.extent[0]}",
        progress=lambda _, fraction: progress(f"VOXMEM: {stage}", fraction),
    )


def _designs(result: SweepResult) -> Iterator[tuple[str, Outcome]]:
    for name, settings in DESIGNS.items():
        for outcome in result.outcomes:
            if (settings | {"order": "brick"}).items() <= outcome.settings.items():
                yield name, outcome


def _figures(sweeps: Sweeps) -> Iterator[Figure]:
    def figure(name: str, published: str, ours: str, met: bool, detail: str) -> Figure:
        return Figure(name, published, ours, "modelled", f"{'met' if met else 'NOT MET'}; {detail}")

    for design, outcome in _designs(sweeps.fast):
        ns = outcome.figures()["ns_per_sample"]
        speed = f"{ACCESS_NS / ns:.2f}x the speed"
        yield figure(
            f"Time a sample, fast: {design}", f"{ACCESS_NS} ns", f"{ns:.2f} ns", ns <= ACCESS_NS, speed
        )
    for design, outcome in _designs(sweeps.fast):
        rate, frames = outcome.figures()["page_hit_rate"], len(outcome.points)
        misses = f"{outcome.counts.page_misses / frames:,.0f} misses a frame"
        yield figure(f"Page hits, fast: {design}", f"{HIT_RATE:.1%}", f"{rate:.2%}", rate >= HIT_RATE, misses)
    for name, result, published in [
        ("fast", sweeps.fast, FPS["fast"]),
        ("quality", sweeps.quality, FPS["quality"]),
        ("256^3 x 8 bit", sweeps.small, SMALL_FPS),
    ]:
        for design, outcome in _designs(result):
            fps, cell = outcome.figures()["memory_fps"], outcome.figures()["spe_fps"]
            detail = f"{fps / published:.1f}x; six SPEs allow {cell:.1f}"
            yield figure(
                f"Frames/s, {name}: {design}", f"{published}", f"{fps:.1f}", fps >= published, detail
            )


def _settings(sweeps: Sweeps, side: int) -> list[str]:
    def samples(result: SweepResult) -> str:
        return f"{result.outcomes[0].samples / len(result.outcomes[0].points):,.0f}"

    frames, implied = len(sweeps.fast.outcomes[0].points), 1e9 / ACCESS_NS / FPS["fast"]
    return [
        f"Settings: {frames} frames about z at elevation 0, {side}x{side} pixels, parallel rays at pitch and "
        "step 1, skipping, brick order, six SPEs, 64 chips at 100 MHz. The paper architecture runs on "
        "paper-2mx8 and the tuned one on mt48lc16m16. Frame rates are the memory's alone.",
        "The paper's CT is not available, and it gives no step, order or skipping. We use the "
        f"{side}^3 vessel phantom, with {samples(sweeps.fast)} samples a frame; the paper's own figures "
        f"imply {implied:,.0f}. Frame rates depend on that number, so they compare only loosely. Time a "
        "sample compares directly.",
        f"The small case is the {side // 2}^3 phantom cut to 8 bits, in the same picture at pitch 0.5, with "
        f"{samples(sweeps.small)} samples a frame. The paper also quotes 28 fps for a GeForce 8400 and 7.0 "
        "for VIZARD II on it; neither is modelled here.",
        "Eight lanes read a shared voxel once. Those reads would have been hits, so their rate is lower.",
    ]


def _findings(sweeps: Sweeps) -> list[str]:
    """Which settings of the paper's architecture reach each figure."""
    tried, quality = (
        {
            "{order} order, skip-block {skip_block}".format_map(outcome.settings): outcome
            for outcome in sweeps.survey.outcomes
            if outcome.settings["mode"] == mode
        }
        for mode in FPS
    )
    for order in ("brick", "ray"):
        tried[f"{order} order, no skipping"] = sweeps.unskipped.find(arch="paper", order=order)

    def reaching(outcomes: dict[str, Outcome], key: str, least: float, show: Callable[[float], str]) -> str:
        values = {name: outcome.figures()[key] for name, outcome in outcomes.items()}
        met, missed = (
            "; ".join(
                f"{name} ({show(value)})" for name, value in values.items() if (value >= least) == wanted
            )
            or "none"
            for wanted in (True, False)
        )
        return f"is met by: {met}. Not by: {missed}."

    quickest = min(outcome.figures()["ns_per_sample"] for outcome in tried.values())
    small_ns = sweeps.small.find(arch="paper").figures()["ns_per_sample"]
    views, unskipped_views = (len(each.outcomes[0].points) for each in (sweeps.survey, sweeps.unskipped))
    return [
        f"{ACCESS_NS} ns cannot be met by the paper's architecture at 100 MHz under any setting: a hit takes "
        "its whole 30 ns memory cycle, and misses and refresh add to that. The quickest setting tried takes "
        f"{quickest:.1f} ns.",
        f"On the paper's architecture, over {views} views ({unskipped_views} without skipping), "
        f"{HIT_RATE:.1%} " + reaching(tried, "page_hit_rate", HIT_RATE, "{:.2%}".format),
        f"{FPS['fast']} frames/s in fast mode " + reaching(tried, "memory_fps", FPS["fast"], "{:.1f}".format),
        f"{FPS['quality']} frames/s in quality mode "
        + reaching(quality, "memory_fps", FPS["quality"], "{:.1f}".format),
        f"At its {small_ns:.1f} ns a sample, the paper's architecture meets the small case's {SMALL_FPS} "
        f"frames/s only with at most {1e9 / small_ns / SMALL_FPS:,.0f} samples a frame.",
        f"In quality mode: {_in_brief(sweeps.quality)}.",
        f"In fast mode without skipping: {_in_brief(sweeps.unskipped)}.",
    ]


def _in_brief(result: SweepResult) -> str:
    figures = "{page_hit_rate:.2%} hits, {ns_per_sample:.2f} ns a sample, {memory_fps:.2f} frames/s"
    return "; ".join(f"{design}: {figures.format_map(each.figures())}" for design, each in _designs(result))
