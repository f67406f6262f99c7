"""Sweeps, reports and exports, on the 512^3 vessel phantom.

python -m benchmarks.sweep [workers] [sharing] [memory] [report] [exports]

Without a topic, all run. `workers` needs two idle cores; the others count CPU time.
"""

import hashlib
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.clock import Timed, timed
from raycast.phantom import vessel_phantom
from raycast.settings import Sampling, View
from raycast.trace import Trace
from raycast.transfer import TransferFunction
from raycast.transfer_files import choose_transfer
from raycast.volume import Volume
from sim.dram_traces import write_dramsim3, write_ramulator
from sim.report.run import write_run_report
from sim.run import cast_trace, run_volume
from sim.shots import Shot
from sim.sweep.plan import Sweep
from sim.sweep.run import MODEL, run_sweep

SIDE = 512
REPEATS = 3
Scan = tuple[Volume, TransferFunction]


def best(job: Callable[[], object], repeats: int = REPEATS) -> Timed:
    return min((timed(job) for _ in range(repeats)), key=lambda run: run.wall)


def sweep(scan: Scan, workers: int = 1, **settings: object) -> Callable[[], object]:
    return partial(run_sweep, *scan, Sweep(pitch=1, **settings), workers=workers)


def workers(scan: Scan) -> None:
    def hashing(threads: int) -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda _: hashlib.md5(scan[0].voxels).digest(), range(2)))

    (_, one_cpu, one), (_, two_cpu, two) = (best(sweep(scan, count, frames=48)) for count in (1, 2))
    limit = best(partial(hashing, 1)).wall / best(partial(hashing, 2)).wall
    print(f"48 views: {one:.2f} s on one worker ({one_cpu:.2f} CPU), {two:.2f} s on two ({two_cpu:.2f} CPU)")
    print(f"  {one / two:.2f}x; hashing on two threads, which shows what the machine allows: {limit:.2f}x")


def sharing(scan: Scan) -> None:
    depths = [4, 8, 16, 24, 32, 48, 64, 128]
    shared = best(sweep(scan, frames=6, queue_depth=depths), 1).cpu
    apart = sum(best(sweep(scan, frames=6, queue_depth=depth), 1).cpu for depth in depths)
    print(f"8 queue depths: {shared:.2f} CPU s with shared casts, {apart:.2f} apart: {apart / shared:.1f}x")


def memory(scan: Scan) -> None:
    for frames in (6, 60):
        tracemalloc.start()
        sweep(scan, frames=frames)()
        print(f"{frames} views: peak {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB beside the volume")
        tracemalloc.stop()


def report(scan: Scan) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for skip in (True, False):
            result, run, _ = timed(run_volume, *scan, Shot(sampling=Sampling(skip=skip)), drive=MODEL)
            page = best(partial(write_run_report, Path(folder, "report.html"), "phantom", result), 2).cpu
            print(f"run, {result.memory.samples:,} samples: {run:.2f} CPU s; its report: {page:.2f}")


def exports(scan: Scan) -> None:
    cast = cast_trace(*scan, Shot(View(pitch=1)))
    trace = Trace(cast.extent, cast.mode, partial(iter, list(cast.chunks())))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "reads")
        for write in (write_dramsim3, write_ramulator):
            reads = write(path, trace).reads
            seconds = best(partial(write, path, trace)).cpu
            plain = best(partial(path.write_bytes, path.read_bytes())).cpu
            print(f"{write.__name__}: {reads / seconds / 1e6:.0f} M reads a CPU second,", end=" ")
            print(f"{seconds / plain:.1f}x the cost of only writing the bytes")


def main(names: list[str]) -> None:
    topics = {topic.__name__: topic for topic in (workers, sharing, memory, report, exports)}
    if not topics.keys() >= set(names):
        sys.exit(__doc__)
    volume = vessel_phantom(SIDE)
    scan = volume, choose_transfer(None, volume)
    sweep(scan, frames=1)()
    for name in names or topics:
        topics[name](scan)


if __name__ == "__main__":
    main(sys.argv[1:])
