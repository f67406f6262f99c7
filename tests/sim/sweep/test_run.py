import csv
import json
import os
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from hdl.parts import MT48LC16M16
from raycast.errors import InputError
from raycast.phantom import vessel_phantom
from raycast.transfer_files import choose_transfer
from sim import cluster
from sim.engines import Drive
from sim.errors import ToolError
from sim.report.sweep import write_sweep
from sim.results import Check
from sim.run import run_volume
from sim.sweep import measure, store
from sim.sweep.plan import Sweep
from sim.sweep.results import read_results
from sim.sweep.run import run_sweep
from tests.cli import voxmem

HERE = Path(__file__).parent
SMALL = {"size": 32, "frames": 3}


@pytest.fixture(scope="module")
def scan():
    volume = vessel_phantom(40)
    return volume, choose_transfer(None, volume)


@pytest.fixture
def casts(monkeypatch):
    made, cast_frame = [], measure.cast_frame
    monkeypatch.setattr(measure, "cast_frame", lambda *given: made.append(given) or cast_frame(*given))
    return made


def test_each_point_equals_a_run_of_its_own(scan):
    sweep = Sweep(
        size=32,
        azimuth=[10, 100],
        arch=["tuned", "paper"],
        lanes=[1, 8],
        queue_depth=[4, 32],
        order=["brick", "ray"],
        mode=["fast", "quality"],
    )
    result = run_sweep(*scan, sweep, workers=3)
    assert len(result.points) == 48
    for outcome, setup in zip(result.outcomes, result.setups, strict=True):
        assert outcome.settings == setup.describe()
        for point in outcome.points:
            alone = run_volume(*scan, *setup.facing(point.azimuth, 20), Drive("model"), threads=1).summary()
            shared = alone.keys() & point.record().keys()
            assert {"cycles", "page_misses", "memory_fps", "spe_fps"} <= shared
            assert {key: point.record()[key] for key in shared} == pytest.approx(
                {key: alone[key] for key in shared}
            )


def test_memory_settings_share_a_cast_and_a_line(scan, casts, tmp_path):
    result = run_sweep(*scan, Sweep(**SMALL, queue_depth=[2, 32], clock_mhz=[50, 100]), workers=1)
    assert (len(result.points), len(casts)) == (12, 3)
    plot = write_sweep(tmp_path, result, ["hit-rate.svg"])[0].read_text()
    assert plot.count("<polyline") == 1 and "(and 3 equal)" in plot
    assert result.find(queue_depth=2, clock_mhz=50).counts != result.find(queue_depth=32, clock_mhz=50).counts


def test_an_interrupted_sweep_resumes(scan, tmp_path, casts):
    def interrupt(stage, fraction):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    sweep, kept = Sweep(size=32, frames=8), tmp_path / "points.jsonl"
    threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        run_sweep(*scan, sweep, store=kept, workers=1, progress=interrupt)
    for thread in set(threading.enumerate()) - threads:
        thread.join()
    kept.write_bytes(kept.read_bytes()[:-40])
    casts.clear()
    resumed = run_sweep(*scan, sweep, store=kept)
    assert (resumed.reused, len(casts)) == (3, 5)
    again = run_sweep(*scan, sweep, store=kept)
    assert (again.reused, len(casts)) == (8, 5)
    assert resumed == again == run_sweep(*scan, sweep)


def test_no_stale_point_is_reused(scan, tmp_path, monkeypatch):
    def reused(volume=scan[0], transfer=scan[1], **settings):
        sweep = Sweep(**{"size": 16, "frames": 1} | settings)
        return run_sweep(volume, transfer, sweep, store=tmp_path / "points.jsonl").reused

    assert (reused(), reused(), reused(spes=[6, 5])) == (0, 1, 1)
    volume, transfer = scan
    voxels = volume.voxels.copy()
    voxels[20, 20, 20] += 1
    for change in [{"voxels": voxels}, {"axes": np.diag([1, 1, 2.0])}, {"offset": 1.0}, {"has_blanks": True}]:
        assert not reused(volume=replace(volume, **change)), change
    assert not reused(transfer=replace(transfer, rgba=transfer.rgba / 2))
    assert not reused(part=replace(MT48LC16M16, t_rp=30))
    assert not any(reused(**{key: 2}) for key in ("step", "pitch", "azimuth", "skip_block", "queue_depth"))
    monkeypatch.setattr(store, "code_digest", lambda: "a later release")
    assert not reused()


def test_version_1_opens_whole():
    result = read_results(HERE / "sweep-v1.json")
    stored = json.loads((HERE / "sweep-v1.json").read_text())
    for then, now in zip(stored["points"], result.summary()["points"], strict=True):
        assert then.items() <= now.items()
    assert [outcome.label for outcome in result.outcomes] == ["brick order", "ray order"]
    kept = store.load_points(HERE / "points-v1.jsonl", {"first", "second"})
    assert [kept["first"], kept["second"]] == result.points


def test_other_files_are_refused(tmp_path):
    for text in ['{"format": "voxmem sweep", "version": 2}', "{}", "[]", "nonsense"]:
        (tmp_path / "s.json").write_text(text)
        with pytest.raises(InputError, match="not a voxmem sweep of version 1"):
            read_results(tmp_path / "s.json")


def test_one_failed_point_fails_the_check():
    result = read_results(HERE / "sweep-v1.json")
    points = [
        replace(point, checks=[Check("Timing", not bad, "tRP")]) for bad, point in enumerate(result.points)
    ]
    (check,) = replace(result, points=points).checks()
    assert not check.holds and "1 of 2 points, first ray order" in check.detail


def test_a_parts_name_stays_text(scan, tmp_path):
    name = '=HYPERLINK("x"),<b>&'
    parts = [replace(MT48LC16M16, name=name, columns=64), MT48LC16M16]
    write_sweep(tmp_path, run_sweep(*scan, Sweep(**SMALL, part=parts, elevation=-10)))
    row = next(csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines()))
    assert (row["part"], row["elevation"]) == ("'" + name, "-10.0")
    for plot in ("hit-rate.svg", "frame-time.svg"):
        assert name in ElementTree.parse(tmp_path / plot).getroot().itertext()
    with pytest.raises(InputError, match="both named mt48lc16m16"):
        Sweep(part=[MT48LC16M16, replace(MT48LC16M16, t_rp=30)])


def test_the_command(tmp_path):
    (tmp_path / "s.toml").write_text('phantom = 40\nsize = 32\nframes = 5\norder = ["brick", "ray"]')
    job = (
        "sweep",
        tmp_path / "s.toml",
        "--frames",
        2,
        "--skip",
        "--no-skip",
        "--spes",
        "1,6",
        "--out",
        tmp_path,
    )
    first = voxmem(*job, "--json").json
    assert (first["volume"], len(first["points"]), first["reused"]) == ("vessel phantom 40", 16, 0)
    assert all(Path(file).stat().st_size for file in first["files"])
    assert read_results(tmp_path / "sweep.json").summary().items() <= first.items()
    rows = list(csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines()))
    assert [int(row["cycles"]) for row in rows] == [point["cycles"] for point in first["points"]]
    for row in rows:
        causes = [int(row[key]) for key in row if key.startswith("clocks_") and key != "clocks_per_sample"]
        assert sum(causes) == int(row["cycles"])
    second = voxmem(*job, "--min-hit-rate", 0.9999)
    assert second.status == 1 and "16 of 16 points were kept" in second.stderr and "FAILED" in second.stdout


def test_a_transparent_volume_is_no_error(tmp_path):
    (tmp_path / "clear.csv").write_text("0,0,0,0,0\n1,0,0,0,0\n")
    job = "--phantom", 8, "--size", 8, "--tf", tmp_path / "clear.csv", "--order", "brick,ray"
    outcome = voxmem("sweep", *job, "--out", tmp_path, "--json")
    assert outcome.status == 0 and outcome.json["configurations"][0]["page_hit_rate"] is None
    assert "No sample was fetched" in outcome.stderr


@pytest.fixture
def loopback():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    options |= {"worker_dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as local:
        yield local


def test_a_cluster_that_loses_a_worker(scan, loopback):
    victim, killed = next(iter(loopback.workers.values())), []

    def kill(stage, fraction):
        busy = loopback.scheduler.workers.get(victim.worker_address)
        if fraction and not killed and busy and busy.processing:
            killed.append(fraction)
            os.kill(victim.pid, signal.SIGKILL)

    sweep = Sweep(size=128, frames=24, skip=False)
    result = run_sweep(*scan, sweep, scheduler=loopback.scheduler_address, progress=kill)
    assert killed and result == run_sweep(*scan, sweep)
    assert not [name for name in loopback.scheduler.worker_plugins if "voxmem" in name]


def test_a_cluster_without_workers_is_given_up(scan, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "IDLE_SECONDS", 0.2)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, **options) as empty,
        pytest.raises(ToolError, match="no workers"),
    ):
        run_sweep(*scan, Sweep(**SMALL), scheduler=empty.scheduler_address)


def test_a_worker_with_other_code_refuses(scan):
    job = [("key", Sweep(**SMALL).setups()[0][0])]
    with pytest.raises(ToolError, match="another version"):
        measure.Measurer(*scan, Drive("model"), code="older")(job)


@pytest.mark.parametrize("address", ["pigeon://127.0.0.1:1", "127.0.0.1", "127.0.0.1:port", ""])
def test_a_malformed_cluster_address(address):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"), cluster.connect(address):
        pass


def test_only_a_cluster_needs_dask(scan, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert len(run_sweep(*scan, Sweep(**SMALL)).points) == 3
    with pytest.raises(ToolError, match=r"\[cluster\]"):
        cluster.dask()


def test_points_on_rtl_are_checked(scan):
    result = run_sweep(*scan, Sweep(size=6, frames=1, chips=8), Drive("amaranth", limit=10))
    assert [check.holds for check in result.checks()] == [True] * 4
    assert result.basis == "modelled" and "Up to 10 requests" in result.notes[0]
