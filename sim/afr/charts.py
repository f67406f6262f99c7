"""Line charts of frame loss, as SVG."""

import math
from collections.abc import Iterable, Mapping, Sequence

from sim.afr.simulation import TradeOff
from sim.report.canvas import COLOURS, Axis, Canvas, linear_axis

Lines = Mapping[str, Iterable[tuple[float, float]]]


def percent_axis(title: str, low: float = 0, high: float = 1) -> Axis:
    return linear_axis(title, low, high, lambda share: f"{share:.0%}")


def nodes_axis(counts: Sequence[int]) -> Axis:
    return Axis("Nodes", lambda nodes: math.log(nodes, counts[-1]), [(nodes, str(nodes)) for nodes in counts])


def line_chart(title: str, across: Axis, up: Axis, lines: Lines) -> str:
    canvas = Canvas(title, 640, 320)
    canvas.up(up._replace(title=f"{up.title} (modelled)"))
    canvas.across(across)
    for (label, points), colour in zip(lines.items(), COLOURS, strict=False):
        canvas.line(((canvas.x(across, x), canvas.y(up, y)) for x, y in points), label, colour)
    canvas.legend(zip(lines, COLOURS, strict=False))
    return str(canvas.svg())


def trade_off_chart(curve: Sequence[TradeOff]) -> str:
    latencies = [point.added_latency for point in curve]
    lines = {
        label: [(p.added_latency, p.loss.mean) for p in curve if p.compensation.predict == predict]
        for label, predict in (("Reorder buffer", False), ("Buffer and predicted cameras", True))
    }
    across = linear_axis("Added latency, in mean frame times", min(latencies), max(latencies))
    return line_chart("Loss against latency", across, percent_axis("Frames lost"), lines)
