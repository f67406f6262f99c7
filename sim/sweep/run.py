"""Runs a sweep."""

from contextlib import ExitStack, closing
from pathlib import Path

from raycast.errors import InputError
from raycast.threads import as_finished, thread_count
from raycast.transfer import TransferFunction
from raycast.volume import Volume
from sim.cluster import connect, on_cluster
from sim.engines import Drive, Engine, choose_engine
from sim.progress import Progress, silent
from sim.sweep.measure import Measurer, make_jobs
from sim.sweep.plan import Sweep
from sim.sweep.results import SweepResult
from sim.sweep.store import keep_points, load_points, point_key, work_digest

MODEL = Drive(Engine.MODEL)
MAX_WORKERS = 1024
# More would save little casting, and lose more work when a sweep is interrupted.
POINTS_A_CAST = 16


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise InputError("workers counts this machine's cores; with a scheduler, the cluster's are used")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}")


def run_sweep(
    volume: Volume,
    transfer: TransferFunction,
    sweep: Sweep,
    drive: Drive = MODEL,
    *,
    name: str = "volume",
    store: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> SweepResult:
    """Measure every point, on `workers` cores (all, by default) or on the Dask cluster at `scheduler`.

    Each point is added to the file `store` as it finishes, and those that are already there are reused.
    """
    check_workers(workers, scheduler)
    setups, notes = sweep.setups(volume.extent)
    engine, limit, engine_notes = choose_engine(drive.engine, drive.limit)
    drive = Drive(engine, limit)
    if limit:
        notes.append(f"Up to {limit:,} requests of each point ran on {engine}, and all on the cycle model.")

    work = work_digest(volume, transfer, drive) if store else ""
    planned = (setup.facing(*direction) for setup in setups for direction in sweep.directions)
    wanted = {point_key(work, setup): setup for setup in planned}
    points = load_points(store, wanted) if store else {}
    reused, missing = len(points), {key: setup for key, setup in wanted.items() if key not in points}

    if missing:
        if store:
            store.parent.mkdir(parents=True, exist_ok=True)
            keep_points(store, [])
        stage = f"Measuring {len(wanted):,} points"
        progress(stage, reused / len(wanted))
        with ExitStack() as stack:
            client = None if scheduler is None else stack.enter_context(connect(scheduler))
            cores = (sum(client.nthreads().values()) or 1) if client else thread_count(workers)
            # Each RTL point has a simulator process of its own, so those do not share.
            most = min(POINTS_A_CAST, max(len(missing) // cores, 1)) if engine is Engine.MODEL else 1
            jobs = make_jobs(missing, most)
            measure = Measurer(volume, transfer, drive, threads=1 if client else max(cores // len(jobs), 1))
            stack.callback(measure.stop.set)
            results = on_cluster(measure, jobs, client) if client else as_finished(measure, jobs, cores)
            for finished in stack.enter_context(closing(results)):
                if store:
                    keep_points(store, finished)
                points.update(finished)
                progress(stage, len(points) / len(wanted))

    if not any(point.samples for point in points.values()):
        notes.append("No sample was fetched: the views miss the volume, or all of it is transparent.")
    return SweepResult(
        name, sweep.swept, [points[key] for key in wanted], notes + engine_notes, reused, setups
    )
