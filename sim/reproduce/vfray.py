"""Cell-VF-Ray's published times beside the model's."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cellmodel.machine import Machine
from cellmodel.timing import Timing
from cellmodel.vfray import time_mesh
from raycast.errors import InputError
from raycast.images import save_frames
from raycast.mesh.cells import prepare
from raycast.mesh.files import read_mesh
from raycast.mesh.render import MeshRenderer
from raycast.settings import Sampling, View
from sim.cell.fit import fit_costs
from sim.comparison import Comparison, Figure
from sim.progress import Progress, silent

SIZES = (256, 512, 1024, 2048, 4096)
SPES = range(1, 7)
TOLERANCE = 0.03
OTHER_VIEWS = [(azimuth, elevation) for elevation in (20, 60) for azimuth in (30, 120, 210, 300)]
WHERE = (
    "bluntfinxyz.bin, bluntfinq.bin, postxyz.bin and postq.bin. They are NASA Ames data sets, in the Data "
    "folders of the repositories open-cv/VTKData (Blunt Fin) and pyvista/data (Oxygen Post) on GitHub"
)


@dataclass(frozen=True)
class Row:
    """Speed-ups over the PPE on 1 to 6 SPEs at the largest size, and seconds on 6 SPEs at each size."""

    speedups: tuple[float, ...]
    seconds: tuple[float, ...]

    @property
    def scaling(self) -> float:
        return self.speedups[-1] / self.speedups[0]

    @property
    def seconds_by_spes(self) -> np.ndarray:
        return self.seconds[-1] * self.speedups[-1] / np.array([1, *self.speedups])


FIN, POST = "Blunt Fin", "Oxygen Post"
GRIDS = {FIN: ("bluntfinxyz.bin", 187_395), POST: ("postxyz.bin", 513_375)}
# By mesh, and by whether the face buffer is used.
PUBLISHED = {
    (FIN, False): Row((1.99, 3.94, 5.81, 7.62, 9.29, 10.66), (0.3, 1.2, 4.9, 19.9, 80.1)),
    (FIN, True): Row((1.88, 3.72, 5.50, 7.21, 8.81, 10.19), (0.4, 1.3, 5.3, 20.8, 83.7)),
    (POST, False): Row((2.39, 4.75, 7.08, 9.36, 11.60, 13.79), (0.5, 2.0, 8.0, 32.0, 128.1)),
    (POST, True): Row((3.53, 6.97, 10.28, 13.44, 16.48, 19.38), (0.6, 1.7, 6.0, 23.0, 91.2)),
}


def reproduce(
    out: Path, progress: Progress = silent, folder: Path | None = None, shrink: int = 1
) -> Comparison:
    """`folder` holds the two meshes. `shrink` divides every picture's side, and times are scaled back up."""
    renderers = {name: _open(folder, *grid) for name, grid in GRIDS.items()}
    ours: dict[tuple[str, bool], Row] = {}
    buffered: dict[str, Timing] = {}
    files = []
    for name, renderer in renderers.items():
        seconds: dict[bool, list[float]] = {False: [], True: []}
        for size in SIZES:
            progress(f"{name} at {size // shrink} pixels", None)
            picture = renderer.cast(View(size // shrink))
            machines = [Machine(spes) for spes in (SPES if size == SIZES[-1] else SPES[-1:])]
            timings = {buffer: time_mesh(picture, machines, buffer) for buffer in seconds}
            for buffer, runs in timings.items():
                seconds[buffer].append(runs[-1].seconds * shrink**2)
            if size == 1024:
                files.append(out / f"{name.lower().replace(' ', '-')}.png")
                save_frames(files[-1], [picture.image])
        alone = time_mesh(picture, [Machine(0)])[0].seconds
        for buffer, runs in timings.items():
            ours[name, buffer] = Row(tuple(alone / run.seconds for run in runs), tuple(seconds[buffer]))
        buffered[name] = timings[True][-1]

    progress("Other views", None)
    others = [_scaling_from(renderers, View(256 // min(shrink, 4), *direction)) for direction in OTHER_VIEWS]
    notes = _notes(ours, buffered, others)
    if shrink > 1:
        notes.append(f"Pictures were {shrink} times smaller than stated, and times scaled up by their area.")
    return Comparison("Cell-VF-Ray: tetrahedral meshes on the Cell", _figures(ours), notes, files)


def _open(folder: Path | None, name: str, tetrahedra: int) -> MeshRenderer:
    if folder is None or not (folder / name).is_file():
        missing = "no folder of meshes was given" if folder is None else f"{folder / name} is missing"
        raise InputError(f"{missing}. This comparison needs a folder with {WHERE}")
    mesh = read_mesh(folder / name)
    if len(mesh.tetrahedra) != tetrahedra:
        raise InputError(
            f"{folder / name} has {len(mesh.tetrahedra):,} cells, not the published {tetrahedra:,}"
        )
    return MeshRenderer(prepare(mesh), sampling=Sampling(skip=False))


def _scaling_from(renderers: dict[str, MeshRenderer], view: View) -> float:
    """Oxygen Post's time on one SPE over six, under costs fitted to Blunt Fin from the same view."""
    seconds = PUBLISHED[FIN, False].seconds_by_spes * (view.size / SIZES[-1]) ** 2
    costs = fit_costs(renderers[FIN].cast(view), seconds.tolist())
    one, six = time_mesh(renderers[POST].cast(view), [Machine(1), Machine(6)], costs=costs)
    return one.seconds / six.seconds


def _figures(ours: dict[tuple[str, bool], Row]) -> list[Figure]:
    def listed(values: tuple[float, ...]) -> str:
        return " ".join(f"{value:.2f}" if value < 20 else f"{value:.1f}" for value in values)

    figures = []
    for (name, buffer), theirs in PUBLISHED.items():
        mine, label = ours[name, buffer], f"{name}, {'face buffer' if buffer else 'plain'}"
        basis = "fitted" if (name, buffer) == (FIN, False) else "modelled"
        figures += [
            Figure(
                f"{label}: speed-up on 1 to 6 SPEs", listed(theirs.speedups), listed(mine.speedups), basis
            ),
            Figure(f"{label}: seconds at 256 to 4096", listed(theirs.seconds), listed(mine.seconds), basis),
        ]
        if buffer:
            gains = (
                np.divide(rows[name, False].seconds, rows[name, True].seconds) for rows in (PUBLISHED, ours)
            )
            published, modelled = (listed(tuple(gain)) for gain in gains)
            figures.append(Figure(f"{label}: gain at 256 to 4096", published, modelled, basis))
        else:
            error = mine.scaling / theirs.scaling - 1
            remark = f"{error:+.1%}" + ("" if abs(error) <= TOLERANCE else ", missed")
            figures.append(
                Figure(
                    f"{label}: 1 SPE over 6", f"{theirs.scaling:.2f}", f"{mine.scaling:.2f}", basis, remark
                )
            )
    return figures


def _notes(ours: dict[tuple[str, bool], Row], buffered: dict[str, Timing], others: list[float]) -> list[str]:
    target = PUBLISHED[POST, False].scaling
    close = sum(abs(scaling / target - 1) <= TOLERANCE for scaling in others)
    theirs, mine = (
        rows[POST, False].seconds_by_spes[1] / rows[FIN, False].seconds_by_spes[1]
        for rows in (PUBLISHED, ours)
    )
    post, fin = ours[POST, False].scaling, ours[FIN, False].scaling
    return [
        f"Oxygen Post's time on one SPE over six is published above Blunt Fin's. Ours is {post:.2f} against "
        f"{fin:.2f}, so that order is {'met' if post > fin else 'missed'}.",
        "The thesis does not give its views. Ours is the default (azimuth 30, elevation 20), without early "
        "termination. Three costs are fitted, to Blunt Fin's plain row alone: a cell on an SPE, a cell on "
        "the PPE, and the PPE's service of one ray.",
        "Six SPEs fall short of six times one by queueing for the PPE, so that ratio depends on the cells "
        f"that rays cross, and so on the view. On one SPE Oxygen Post takes {mine:.2f} times as long as "
        f"Blunt Fin here, against {theirs:.2f} published. Over {len(others)} views, each with its own fit "
        f"to Blunt Fin, Oxygen Post's ratio runs from {min(others):.2f} to {max(others):.2f}, and {close} "
        f"are within {TOLERANCE:.0%} of {target:.2f}.",
        f"At the largest size the face buffer hits {buffered[FIN].cache_hit_rate:.0%} of cells on Blunt Fin "
        f"and {buffered[POST].cache_hit_rate:.0%} on Oxygen Post, and a hit saves an assumed half of a "
        "cell's cost. On six SPEs the PPE then limits the gain. The published loss on Blunt Fin does not "
        "come out of the model: it would take far fewer hits or a far dearer lookup.",
    ]
