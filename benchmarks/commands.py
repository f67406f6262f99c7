"""Each command and its Python function, on a tiny input, a usual one and one ten times larger.

python -m benchmarks.commands [WORD ...]     only the rows whose command has one of the words

A command is a new process, start-up included. A function is timed after a first call on the smallest input;
it reads the same file, but writes no report. Peak memory is that of the largest process.
"""

import contextlib
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from pkgutil import resolve_name as use
from typing import Any, NamedTuple

SEED = 8128


class Job(NamedTuple):
    """size, rtl_size: the picture's side. mesh: its points along a side. nodes: of a farm."""

    name: str
    extent: tuple[int, int, int]
    size: int
    rtl_size: int
    mesh: int
    nodes: int

    def volume(self) -> tuple[Any, Any]:
        volume = use("raycast.readers.volumes:read_volume")(f"{self.name}.nii")
        return volume, use("raycast.transfer_files:choose_transfer")(None, volume)

    def shot(self, mode: str = "fast", size: int | None = None) -> Any:
        settings = use("raycast.settings")
        return use("sim.shots:Shot")(settings.View(size or self.size), settings.Sampling(settings.Mode(mode)))

    def scene(self) -> tuple[Any, Any]:
        return use("raycast.grid.scene:Scene")(*self.volume(), self.shot().sampling), self.shot().view

    def run(self, engine: str, shot: Any) -> None:
        use("sim.run:run_volume")(*self.volume(), shot, drive=use("sim.engines:Drive")(engine))


JOBS = TINY, USUAL, LARGE = (
    Job("tiny", (22, 30, 18), 32, 16, 4, 2),
    Job("usual", (200, 236, 170), 400, 64, 24, 12),
    Job("large", (431, 509, 366), 1100, 176, 51, 120),
)

# `use` imports a function when it is called for, so that no row pays for another's libraries.
ROWS: dict[str, Callable[[Job], object]] = {
    "info {name}.nii": lambda job: use("raycast.readers.describe:describe")(f"{job.name}.nii"),
    "render {name}.nii --size {size}": lambda job: use("raycast.grid.render:render")(*job.scene()),
    "render {name}.vtu --size {size}": lambda job: (
        use("raycast.mesh.render:MeshRenderer").open(f"{job.name}.vtu").render(job.shot().view)
    ),
    "cell {name}.nii --size {size}": lambda job: use("sim.cell.frames:run_volume")(*job.scene()),
    "trace {name}.nii --size {size} --out saved.trace": lambda job: save_trace(job, "saved"),
    "sim {name}.trace --engine model": lambda job: use("sim.simulate:simulate_trace")(
        use("raycast.trace_files:read_trace")(f"{job.name}.trace"), drive=use("sim.engines:Drive")("model")
    ),
    "run {name}.nii --size {size} --engine model": lambda job: job.run("model", job.shot()),
    "run {name}.nii --size {size} --engine model --mode quality": lambda job: job.run(
        "model", job.shot("quality")
    ),
    "run {name}.nii --size {rtl_size} --engine verilator": lambda job: job.run(
        "verilator", job.shot(size=job.rtl_size)
    ),
    "sweep {name}.nii --size {size} --frames 3 --arch paper,tuned --out {name}": lambda job: use(
        "sim.sweep.run:run_sweep"
    )(*job.volume(), use("sim.sweep.plan:Sweep")(size=job.size, frames=3, arch=["paper", "tuned"])),
    "afr --nodes {nodes} --regime dynamic --z 0.4": lambda job: use("sim.afr.study:study")(
        use("sim.afr.settings:Farm")(job.nodes, frame_z=0.4)
    ),
    "verilog --out rtl": lambda _: use("sim.export:write_verilog")(use("hdl.config:Config")(), "rtl"),
    "reproduce cerium": lambda _: use("sim.reproduce.papers:reproduce")("cerium", Path("plots")),
}
COLD = "run {name}.nii --size {size} --engine model"


def save_trace(job: Job, name: str) -> int:
    trace = use("sim.run:cast_trace")(*job.volume(), job.shot())
    return int(use("raycast.trace_files:write_native")(Path(f"{name}.trace"), trace))


def make_inputs() -> list[str]:
    """A vessel tree cut to a box of unequal sides, its trace, and a bent grid of tetrahedra."""
    import meshio
    import numpy as np
    import SimpleITK

    from raycast.mesh.split import split_grid
    from raycast.phantom import vessel_phantom

    described = []
    for job in JOBS:
        width, height, depth = job.extent
        voxels = vessel_phantom(max(job.extent), SEED).voxels[-depth:, :height, :width]
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(voxels), f"{job.name}.nii")
        points = np.indices((job.mesh,) * 3).reshape(3, -1).T / job.mesh
        points += 0.08 * np.sin(4 * np.roll(points, 1, axis=1) + SEED)
        cells = split_grid(job.mesh, job.mesh, job.mesh)
        field = {"field": np.sin(7 * points).prod(axis=1)}
        meshio.write_points_cells(f"{job.name}.vtu", points, {"tetra": cells}, field, compression=None)
        described.append(
            f"{job.name}: {width}x{height}x{depth} voxels, {job.size}x{job.size} pixels "
            f"({job.rtl_size}x{job.rtl_size} on Verilator), {save_trace(job, job.name):,} samples, "
            f"{len(cells):,} tetrahedra, {job.nodes} nodes"
        )
    return described


def jobs_of(command: str) -> tuple[Job, ...]:
    return JOBS if "{" in command else (USUAL,)


def cell(wall: float, cpu: float, peak: int) -> str:
    return f"{wall:.2f} / {cpu:.2f} / {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f}"


def time_function(command: str) -> list[str]:
    def usage() -> tuple[float, float, int]:
        both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        cpu = sum(each.ru_utime + each.ru_stime for each in both)
        return time.perf_counter(), cpu, max(each.ru_maxrss for each in both)

    cells = []
    for job in (TINY, *jobs_of(command)):
        before, _, after = usage(), ROWS[command](job), usage()
        cells.append(cell(after[0] - before[0], after[1] - before[1], after[2]))
    return cells[1:]


def time_command(command: str, job: Job, **environment: str) -> str:
    program = [Path(sys.executable).with_name("voxmem"), *command.format(**job._asdict()).split()]
    start, log = time.perf_counter(), Path("log")
    with log.open("w") as output:
        process = subprocess.Popen(program, env=os.environ | environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`{command}` failed:\n{log.read_text()}")
    return cell(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)


def apart(function: Callable[..., list[str]], *arguments: str) -> list[str]:
    """A child's peak memory starts from its parent's, so this process must stay small."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def print_row(label: str, way: str, cells: list[str]) -> None:
    print("|", " | ".join([label, way, *(cells if cells[1:] else ["", *cells, ""])]), "|", flush=True)


def main(words: list[str]) -> None:
    print(*(f"- {line}" for line in apart(make_inputs)), sep="\n")
    print("\nEach cell is wall seconds / CPU seconds / peak MiB, measured.\n")
    print("| Command | Through | Tiny | Usual | Ten times |\n|---|---|---|---|---|")
    print_row("`--help`", "CLI", [time_command("--help", TINY)])
    for command in ROWS:
        if not words or any(word in command for word in words):
            label = "`" + re.sub(r" --(\w*size|out) \S+", "", command).format(name="FILE", nodes="N") + "`"
            # The function goes first, and so compiles and builds all that the command needs.
            called = apart(time_function, command)
            print_row(label, "CLI", [time_command(command, job) for job in jobs_of(command)])
            if command == COLD:
                print_row("", "CLI, empty cache", [time_command(command, USUAL, VOXMEM_CACHE="empty")])
            print_row("", "Python", called)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main(sys.argv[1:])
