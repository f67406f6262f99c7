"""The paper's loss curves, and the range of z in which each of its claims holds."""

import bisect
from collections.abc import Callable, Sequence
from itertools import groupby, product
from pathlib import Path

from raycast.files import write_text
from sim.afr.charts import line_chart, nodes_axis, percent_axis, trade_off_chart
from sim.afr.formulas import dynamic_bound, mean_static_loss, worst_static_loss
from sim.afr.settings import Farm
from sim.afr.simulation import simulate, trade_offs
from sim.comparison import Comparison, Figure
from sim.progress import Progress, silent
from sim.report.canvas import linear_axis

NODES = tuple(2**power for power in range(10))
ZS = (*(step / 20 for step in range(1, 20)), 0.97, 0.99, 1.0)
DRAWN_ZS = (0.25, 0.5, 0.75, 0.9, 0.99)
FRAMES = 1_000_000
BASIS = "modelled"
GAP_ERROR = 0.005

LOSSES: dict[str, Callable[[int, float], float]] = {
    "static_mean_published": lambda nodes, z: mean_static_loss(nodes, z, exact=False).mean,
    "static_mean_exact": lambda nodes, z: mean_static_loss(nodes, z).mean,
    "static_max_published": lambda nodes, z: worst_static_loss(nodes, z, exact=False).loss,
    "static_max_exact": lambda nodes, z: worst_static_loss(nodes, z).loss,
    "dynamic_mean": lambda nodes, z: simulate(Farm(nodes, frame_z=z), frames=FRAMES).loss.mean,
    "dynamic_max": lambda nodes, z: dynamic_bound(nodes) if z < 1 else 0.0,
    "both_mean": lambda nodes, z: simulate(Farm(nodes, z, z), frames=FRAMES).loss.mean,
}
Table = dict[tuple[int, float], dict[str, float]]


def reproduce(
    out: Path, progress: Progress = silent, nodes: Sequence[int] = NODES, zs: Sequence[float] = ZS
) -> Comparison:
    """`nodes` must include 16, and `zs` 0.75."""
    table: Table = {}
    for count, z in product(nodes, zs):
        progress("Frame loss", len(table) / (len(nodes) * len(zs)))
        row = table[count, z] = {name: loss(count, z) for name, loss in LOSSES.items()}
        for form in ("published", "exact"):
            row[f"dynamic_less_static_{form}"] = row["dynamic_mean"] - row[f"static_mean_{form}"]

    curve = trade_offs(Farm(64, frame_z=0.75))
    files = {"afr.csv": _csv(table), **_charts(table, nodes, zs), "afr-latency.svg": trade_off_chart(curve)}
    for name, text in files.items():
        write_text(out / name, text)
    cure = min((point for point in curve if point.loss.mean < 0.05), key=lambda point: point.added_latency)
    figures = [
        *(_gap_claim(table, nodes, zs, form) for form in ("exact", "published")),
        *(_half_claim(name) for name in LOSSES if name != "dynamic_max"),
        Figure(
            "Dynamic loss is at most 1 - 1/m",
            "always",
            _holds(zs, lambda z: all(table[m, z]["dynamic_mean"] <= dynamic_bound(m) for m in nodes)),
            BASIS,
        ),
        Figure(
            "64 nodes, z = 0.75, compensated",
            "left open",
            f"{cure.loss.mean:.1%} lost, against {curve[0].loss.mean:.1%}",
            BASIS,
            f"for {cure.added_latency:.2f} frame times more latency",
        ),
    ]
    notes = [
        f"Times are uniform from z to 1, for {nodes[0]} to {nodes[-1]} nodes at {len(zs)} values of z.",
        "Static losses come from the formulas, and the others from the event simulation.",
        "The published static formula is too low, except as z nears 1.",
        "The claims about the gap and about 16 nodes hold only in the ranges of z above. The gap may also be "
        f"up to {100 * GAP_ERROR:g} points below zero, which allows for sampling error.",
        "The exact worst static loss is the same for every z up to 0.5, so those curves lie on one another.",
    ]
    title = "Best-effort alternate frame rendering (Perez-Monte and others)"
    return Comparison(title, figures, notes, [out / name for name in files])


def _gap_claim(table: Table, nodes: Sequence[int], zs: Sequence[float], form: str) -> Figure:
    gaps = {key: row[f"dynamic_less_static_{form}"] for key, row in table.items()}
    (count, z), widest = max(gaps.items(), key=lambda item: abs(item[1]))
    return Figure(
        f"Dynamic mean above the {form} static mean",
        "by under 3%",
        _holds(zs, lambda z: all(-GAP_ERROR < gaps[m, z] < 0.03 for m in nodes)),
        BASIS,
        f"widest gap {100 * widest:+.1f} points, at {count} nodes and z = {z:g}",
    )


def _half_claim(name: str) -> Figure:
    """Loss rises with the nodes, and crosses one half only once as z rises."""
    loss = LOSSES[name]
    least = bisect.bisect_left(range(101), True, lo=1, key=lambda percent: loss(16, percent / 100) < 0.5)
    regime, measure, *form = name.split("_")
    return Figure(
        f"Up to 16 nodes: {', '.join([f'{regime} {measure}', *form])}",
        "under 50%",
        f"holds for z from {least / 100:g} to 1",
        BASIS,
        f"{loss(16, 0.75):.1%} at z = 0.75",
    )


def _holds(zs: Sequence[float], test: Callable[[float], bool]) -> str:
    runs = [list(run) for held, run in groupby(zs, test) if held]
    spans = [f"from {run[0]:g} to {run[-1]:g}" if run[1:] else f"= {run[0]:g}" for run in runs]
    return f"holds for z {' and '.join(spans)}" if spans else "holds for no z"


def _csv(table: Table) -> str:
    rows = [["nodes", "z", *next(iter(table.values()))]]
    rows += [[*map(str, key), *(f"{loss:.5f}" for loss in row.values())] for key, row in table.items()]
    return "".join(",".join(row) + "\n" for row in rows)


def _charts(table: Table, nodes: Sequence[int], zs: Sequence[float]) -> dict[str, str]:
    def against_nodes(column: str) -> dict[str, list[tuple[float, float]]]:
        return {f"z = {z:g}": [(m, table[m, z][column]) for m in nodes] for z in zs if z in DRAWN_ZS}

    by_nodes, by_z = nodes_axis(nodes), linear_axis("z, the shortest time over the longest", 0, 1)
    charts = {}
    for name, column, title in (
        ("static-mean", "static_mean_exact", "Mean static loss, exact form"),
        ("static-max", "static_max_exact", "Maximum static loss, exact form"),
        ("dynamic-mean", "dynamic_mean", "Mean dynamic loss"),
    ):
        bound = {"Dynamic maximum, 1 - 1/m": [(m, dynamic_bound(m)) for m in nodes]}
        charts[f"afr-{name}.svg"] = line_chart(
            title, by_nodes, percent_axis(title), against_nodes(column) | bound
        )
    lines = {name.replace("_", " "): [(z, table[16, z][name]) for z in zs] for name in LOSSES}
    charts["afr-16-nodes.svg"] = line_chart("Loss against z", by_z, percent_axis("Loss of 16 nodes"), lines)
    for form in ("exact", "published"):
        column, title = f"dynamic_less_static_{form}", f"Dynamic less {form} static mean"
        gaps = [row[column] for row in table.values()]
        lines = {f"{m} nodes": [(z, table[m, z][column]) for z in zs] for m in nodes[1::2]}
        up = percent_axis(title, min(gaps), max(*gaps, 0.05))
        charts[f"afr-difference-{form}.svg"] = line_chart(title, by_z, up, lines)
    return charts
