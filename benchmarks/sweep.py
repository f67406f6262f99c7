"""Sweeps, reports and exports, on the vessel phantom. Needs two idle cores.

python -m benchmarks.sweep [SIDE]
"""

import hashlib
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from raycast.phantom import vessel_phantom
from raycast.settings import Sampling, View
from raycast.trace import Trace
from raycast.transfer_files import choose_transfer
from sim import exports
from sim.report.run import write_run_report
from sim.run import cast_trace, run_volume
from sim.shots import Shot
from sim.sweep.plan import Sweep
from sim.sweep.run import MODEL, run_sweep

REPEATS = 3


def best(job: Callable[[], object], repeats: int = REPEATS) -> tuple[float, float]:
    """Wall and CPU seconds of the quickest run."""

    def once() -> tuple[float, float]:
        wall, cpu = time.perf_counter(), time.process_time()
        job()
        return time.perf_counter() - wall, time.process_time() - cpu

    return min(once() for _ in range(repeats))


def main(side: int = 512) -> None:
    volume = vessel_phantom(side)
    scan = volume, choose_transfer(None, volume)

    def sweep(workers: int = 1, **settings: object) -> Callable[[], object]:
        return partial(run_sweep, *scan, Sweep(pitch=1, size=side, **settings), workers=workers)

    def hashing(workers: int) -> None:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(lambda _: hashlib.md5(volume.voxels).digest(), range(4)))

    sweep(frames=1)()
    (one, one_cpu), (two, two_cpu) = (best(sweep(workers, frames=48)) for workers in (1, 2))
    limit = best(partial(hashing, 1))[0] / best(partial(hashing, 2))[0]
    print(f"48 views: {one:.2f} s on one worker ({one_cpu:.2f} CPU), {two:.2f} s on two ({two_cpu:.2f} CPU)")
    print(f"  {one / two:.2f}x; hashing on two threads, which shows what the machine allows: {limit:.2f}x")

    depths = [4, 8, 16, 24, 32, 48, 64, 128]
    shared = best(sweep(frames=6, queue_depth=depths), 1)[1]
    apart = sum(best(sweep(frames=6, queue_depth=depth), 1)[1] for depth in depths)
    print(f"8 queue depths: {shared:.2f} CPU s with shared casts, {apart:.2f} apart: {apart / shared:.1f}x")

    for frames in (6, 60):
        tracemalloc.start()
        sweep(frames=frames)()
        print(f"{frames} views: peak {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB beside the volume")
        tracemalloc.stop()

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "out"
        for skip in (True, False):
            shot = Shot(View(side), Sampling(skip=skip))
            start = time.process_time()
            result = run_volume(*scan, shot, drive=MODEL)
            run = time.process_time() - start
            report = best(partial(write_run_report, path, "phantom", result), 2)[1]
            print(f"run, {result.memory.samples:,} samples: {run:.2f} CPU s; its report: {report:.2f}")

        cast = cast_trace(*scan, Shot(View(side, pitch=1)))
        trace = Trace(cast.extent, cast.mode, partial(iter, list(cast.chunks())))
        for write in (exports.write_dramsim3, exports.write_ramulator):
            reads = write(path, trace).reads
            seconds = best(partial(write, path, trace))[1]
            plain = best(partial(path.write_bytes, path.read_bytes()))[1]
            print(f"{write.__name__}: {reads / seconds / 1e6:.0f} M reads a CPU second,", end=" ")
            print(f"{seconds / plain:.1f}x the cost of only writing the bytes")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
