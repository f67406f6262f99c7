import json

import numpy as np
import pytest

from tests.cli import voxmem
from tests.raycast.mesh.shapes import cube


@pytest.fixture
def mesh(tmp_path):
    points, cells = cube(3, lambda centres: np.abs(centres - 1.5).max(axis=1) > 0.5)
    rows = [[len(points), len(cells)], *np.column_stack([points, points.sum(axis=1)]), *cells]
    (tmp_path / "cube.off").write_text("\n".join(" ".join(map(str, row)) for row in rows))
    return tmp_path / "cube.off"


@pytest.mark.parametrize("options", [["--spes", 0], ["--spes", 3], ["--face-buffer"]])
def test_every_variant_gives_the_plain_renderers_picture(mesh, tmp_path, options):
    assert voxmem("render", mesh, "--size", 40, "--out", tmp_path / "plain.npy").status == 0
    outcome = voxmem("cell", mesh, "--size", 40, "--out", tmp_path / "cell.npy", *options)
    assert "modelled" in outcome.stdout
    assert np.load(tmp_path / "plain.npy").max() > 0.5
    assert (np.load(tmp_path / "cell.npy") == np.load(tmp_path / "plain.npy")).all()


def test_json_speed_up_frames_and_timeline(mesh, tmp_path):
    def cell(*options):
        return voxmem("cell", mesh, "--size", 30, "--json", *options).json

    front, back, both = cell("--timeline", tmp_path / "t.json"), cell("--azimuth", 210), cell("--frames", 2)
    assert front["speedup"] == pytest.approx(cell("--spes", 0)["seconds"] / front["seconds"])
    for key in ("seconds", "dma_transfers", "dma_bytes", "cells_crossed"):
        assert both[key] == pytest.approx(front[key] + back[key])
    assert 0 < front["stall_fraction"] < 1
    assert 0 < front["local_store_peak_bytes"] <= 256 * 1024
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert sum(event["name"] == "ray" for event in events) == 3 * front["ray_segments"]


def test_a_volume_is_timed_beside_its_main_memory_baseline():
    result = voxmem("cell", "--phantom", 32, "--size", 32, "--no-skip", "--json").json
    baseline = result["baseline"]
    assert baseline["seconds"] > result["seconds"]
    assert 64 <= baseline["cache_misses"] <= 6 * 64  # all 64 bricks fit in each SPE
    assert baseline["cache_hits"] > result["samples"]
    assert baseline["dma_bytes"] == 1024 * baseline["cache_misses"]


def test_the_scene():
    result = voxmem("cell", "--scene", "--no-tile-cache", "--json").json
    assert (result["polygons"], result["cache_misses"]) == (19_860, result["texels"])


def test_a_mesh_runs_on_voxmem(mesh, tmp_path):
    outcome = voxmem("run", mesh, "--size", 24, "--engine", "model", "--out", tmp_path / "run", "--json")
    assert (outcome.status, outcome.json["conflicts"]) == (0, 0)
    assert outcome.json["samples"] > 1000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--field", "heat"], "unknown field 'heat'"),
        (["--spes", 9], "spes"),
        (["--spes", 0, "--face-buffer"], "at least one SPE"),
        (["--scene"], "takes no file"),
        (["--no-tile-cache"], "for --scene"),
    ],
)
def test_bad_usage_exits_2(mesh, options, cause):
    outcome = voxmem("cell", mesh, "--size", 8, *options)
    assert outcome.status == 2
    assert cause in outcome.stderr
