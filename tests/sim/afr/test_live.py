"""Every cluster here is started by the test itself, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from raycast.grid.render import render
from raycast.grid.scene import Scene
from raycast.montecarlo import MonteCarlo
from raycast.phantom import vessel_phantom
from raycast.settings import Sampling, View
from raycast.transfer_files import choose_transfer
from sim import cluster
from sim.afr.crew import Crew
from sim.afr.events import Log
from sim.afr.live import measured_farm, run_farm
from sim.afr.settings import Compensation
from sim.afr.simulation import simulate
from sim.afr.still import average_frames, split_screen
from sim.cluster import open_cluster
from sim.errors import ToolError
from tests.cli import voxmem

pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
VIEW = View(24)


@pytest.fixture(scope="module")
def scene():
    volume = vessel_phantom(24)
    return Scene(volume, choose_transfer(None, volume), Sampling())


@pytest.fixture(scope="module")
def client():
    with open_cluster(None, 3) as client:
        yield client


def in_order(result):
    return bool((np.diff(result.cameras) > 0).all())


def test_a_slow_worker_loses_its_frames(client, scene, tmp_path):
    result = run_farm(client, scene, VIEW, 30, periods=(0.15, 0.15, 0.6), animation=tmp_path / "a.npy")
    assert in_order(result)
    assert result.loss >= (result.frames_by_worker[2] - 1) / 30 > 0
    assert 0.05 < result.predicted.mean < 2 / 3
    frames = np.load(tmp_path / "a.npy")
    assert len(frames) == len(result.cameras)
    for frame in (0, 10, -1):
        azimuth = VIEW.azimuth + 360 * result.cameras[frame] / result.turn_seconds
        assert np.abs(frames[frame] - render(scene, View(24, azimuth))).max() < 0.01


@pytest.mark.parametrize("cure", [Compensation(hold=20), Compensation(hold=0.5, predict=True)])
def test_compensation_saves_them(client, scene, cure):
    result = run_farm(client, scene, VIEW, 24, cure, periods=(0.15, 0.15, 0.5))
    assert in_order(result)
    assert result.loss <= (2 / 24 if cure.predict else 0)


@pytest.mark.parametrize("z", [0.9, 0.5])
@pytest.mark.parametrize("swell", [0, 0.3])
def test_the_prediction_is_the_loss_of_independent_workers_under_a_slow_shared_load(z, swell):
    random = np.random.default_rng(0)
    work = random.uniform(z, 1, (4, 4000))
    done = work.cumsum(axis=1) + random.random((4, 1))
    # The load stretches every worker's clock alike, which changes no frame's place in the order.
    sent, arrival = (each.ravel() + 5 * swell * np.sin(each.ravel() / 5) for each in (done - work, done))
    order = np.argsort(arrival)[:15_000]
    lost = np.mean(sent[order] < np.maximum.accumulate(sent[order]))
    farm = measured_farm(order // 4000, Log(sent[order], sent[order], arrival[order]))
    assert simulate(farm, frames=100_000).loss.mean == pytest.approx(lost, abs=0.02)


def test_one_frame_is_a_farm_too():
    assert measured_farm(np.array([2]), Log(*np.array([[0.0], [0.0], [0.5]]))).times == (1.0,)


def test_a_split_screen_is_the_ray_casters_picture(client, scene):
    for view in (View(150), View(200, pitch=0.5)):
        assert np.array_equal(split_screen(client, scene, view).image, render(scene, view))


def test_averaged_frames_are_the_mean_of_their_seeds(client, scene):
    result = average_frames(client, scene, VIEW, iterations=4)
    frames = np.array([MonteCarlo(scene.volume, scene.transfer).render(VIEW, 4, seed) for seed in range(3)])
    assert np.allclose(result.image, frames.mean(axis=0), atol=1e-6)
    assert result.variance == pytest.approx(frames[..., :3].var(axis=0, ddof=1).mean() / 3, rel=1e-3)


def test_work_that_fails_everywhere_is_an_error(client):
    with Crew(client, int, ("1",), divmod) as crew, pytest.raises(ToolError, match="ZeroDivisionError"):
        crew.muster(0)


def test_the_command_uses_a_given_cluster_and_leaves_it_running(client, tmp_path):
    options = (
        "--scheduler",
        client.scheduler.address,
        "--phantom",
        24,
        "--size",
        24,
        "--out",
        tmp_path,
        "--json",
    )
    facts = voxmem("afr", "--frames", 12, *options).json
    assert facts["rendered"] == 12 and 0 <= facts["loss_measured"] <= 2 / 3 and "loss_predicted" in facts
    assert voxmem("afr", "--still", "MFR", *options).json["variance"] > 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["afr.gif", "mfr.png"]
    assert len(client.nthreads()) == 3


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_the_farm_goes_on_when_one_worker_stalls_and_another_dies(client, scene):
    stalled, doomed, _ = (psutil.Process(pid) for _, pid in sorted(client.run(os.getpid).items()))
    blows = [doomed.kill, stalled.suspend]

    def strike(stage, fraction):
        if stage == "Rendering" and fraction > 0.15 and blows:
            blows.pop()()

    try:
        result = run_farm(client, scene, VIEW, 40, periods=(0.05,), progress=strike)
        picture = split_screen(client, scene, View(150)).image
    finally:
        stalled.resume()
    assert in_order(result) and not blows
    assert sum(result.frames_by_worker) == 40 and max(result.frames_by_worker[:2]) < 10
    assert np.array_equal(picture, render(scene, View(150)))


def test_ctrl_c_leaves_no_process_behind(tmp_path):
    arguments = "afr", "--live", "--nodes", "2", "--phantom", "16", "--size", "16", "--frames", "5000"
    program = [
        sys.executable,
        "-c",
        "from sim.cli.main import main; main()",
        *arguments,
        "--out",
        tmp_path / "o",
    ]
    with subprocess.Popen(program, start_new_session=True, stderr=subprocess.PIPE, text=True) as farm:
        try:
            deadline = time.monotonic() + 120
            # The workers and multiprocessing's own helper, with the workers busy.
            while len(children := psutil.Process(farm.pid).children(True)) < 3 or not all(
                child.cpu_times().user > 1 for child in children[-2:]
            ):
                assert time.monotonic() < deadline and farm.poll() is None
                time.sleep(0.2)
            os.killpg(farm.pid, signal.SIGINT)
            _, complaints = farm.communicate(timeout=60)
        finally:
            farm.kill()
    _, alive = psutil.wait_procs(children, timeout=2)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert farm.returncode == 130 and "Traceback" not in complaints
    assert not (tmp_path / "o").exists()


def test_an_unreachable_scheduler_exits_2(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        outcome = voxmem("afr", "--scheduler", address, "--phantom", 8, "--out", tmp_path)
    assert outcome.status == 2 and f"cannot reach a Dask scheduler at {address}" in outcome.stderr
