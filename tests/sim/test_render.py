import numpy as np
import pytest
from PIL import Image

from raycast.grid.render import render
from raycast.grid.scene import Scene
from raycast.settings import Sampling, View
from tests.cli import voxmem
from tests.raycast.grid.oracle import BLOBS_RAMP, blobs


@pytest.fixture
def scan(tmp_path):
    np.save(tmp_path / "scan.npy", blobs().voxels)
    np.savetxt(tmp_path / "tf.csv", np.column_stack([BLOBS_RAMP.values, BLOBS_RAMP.rgba]), delimiter=",")
    return tmp_path / "scan.npy", "--tf", tmp_path / "tf.csv"


def test_every_option_reaches_the_renderer(scan, tmp_path):
    options = "--size 30 --frames 2 --azimuth 10 --elevation -5 --perspective 35 --pitch 0.7"
    options += " --mode quality --step 0.5 --no-skip --opacity-unit 0.3 --json"
    outcome = voxmem("render", *scan, *options.split(), "--out", tmp_path / "turn.npy")
    assert (outcome.status, outcome.json["frames"]) == (0, 2)
    scene = Scene(blobs(), BLOBS_RAMP, Sampling("quality", 0.5, False, True, 0.3))
    expected = [render(scene, View(30, azimuth, -5, 35, 0.7)) for azimuth in (10, 190)]
    np.testing.assert_array_equal(np.load(tmp_path / "turn.npy"), expected)


def test_a_mesh_is_drawn_by_the_mesh_renderer(tmp_path):
    (tmp_path / "one.off").write_text("4 1\n0 0 0 1\n1 0 0 2\n0 1 0 3\n0 0 1 4\n0 1 2 3\n")
    assert voxmem("render", tmp_path / "one.off", "--size", 32, "--out", tmp_path / "one.png").status == 0
    assert 0.05 < np.array(Image.open(tmp_path / "one.png")).any(axis=2).mean() < 0.5


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [("--out", "a.jpg", ".png"), ("--size", 0, "size"), ("--step", "nan", "step"), ("--frames", 0, "frames")],
)
def test_bad_options_exit_2_and_write_nothing(scan, tmp_path, monkeypatch, option, value, cause):
    monkeypatch.chdir(tmp_path)
    outcome = voxmem("render", *scan, option, value)
    assert (outcome.status, cause in outcome.stderr) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["scan.npy", "tf.csv"]
