"""The report of one run."""

from pathlib import Path

from sim.report import charts
from sim.report.angles import hit_rates_by_angle
from sim.report.page import insides, write_page
from sim.run import RunResult
from sim.sweep.plan import Setup


def write_run_report(path: Path, name: str, result: RunResult, min_hit_rate: float | None = None) -> None:
    """One HTML file that needs no other. `name` is the volume's."""
    memory, shot, angles = result.memory, result.shot, hit_rates_by_angle(result)
    view = {"azimuth": shot.view.azimuth, "elevation": shot.view.elevation, "frames": shot.frames}
    write_page(
        path,
        "run.html",
        name=name,
        result=result,
        memory=memory,
        checks=result.checks(min_hit_rate),
        notes=memory.notes,
        settings=Setup(shot, memory.config).describe() | view,
        inside=insides([result])[0],
        angle_chart=charts.hit_rate_chart(angles.series),
        angle_caption=angles.caption,
    )
