"""`voxmem run`, `trace` and `sim`, as users call them."""

from dataclasses import fields

import numpy as np
import pytest
from PIL import Image

import sim.rtl.image
from hdl.config import Config
from raycast.grid.render import render
from raycast.phantom import vessel_phantom
from raycast.settings import Mode, Sampling, View
from raycast.transfer_files import choose_transfer
from sim.counts import Counts
from sim.engines import Drive
from sim.run import run_volume
from sim.shots import Shot
from tests.cli import voxmem

SMALL = ("--phantom", 40, "--size", 40)
MEMORY_KEYS = {
    *(field.name for field in fields(Counts)),
    "samples",
    "page_hit_rate",
    "ns_per_sample",
    "memory_fps",
}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def figures(outcome):
    assert outcome.status == 0, outcome.stderr
    return {key: outcome.json[key] for key in MEMORY_KEYS}


def small_run(shot, config, drive, **options):
    volume = vessel_phantom(40)
    return run_volume(volume, choose_transfer(None, volume), shot, config, drive, **options)


@pytest.mark.parametrize(("mode", "most_clocks"), [("fast", 1.05), ("quality", 1.2)])
def test_a_whole_frame_of_a_real_scan_goes_through_rtl(data, mode, most_clocks):
    scan = data / "volumes/CT_AVM.nii.gz"
    outcome = voxmem("run", scan, "--engine", "verilator", "--mode", mode, "--json")
    result = outcome.json
    assert figures(outcome) == figures(
        voxmem("run", scan, "--engine", "model", "--mode", mode, "--json", "--out", "model")
    )
    assert result["rtl_requests"] == result["samples"] > 100_000
    assert [result[key] for key in ("conflicts", "timing_violations", "data_mismatches", "wrong_pixels")] == [
        0
    ] * 4
    assert result["cycles"] <= most_clocks * result["samples"]
    assert voxmem("render", scan, "--mode", mode, "--out", "plain.png").status == 0
    picture = np.array(Image.open("voxmem-out/image.png"))
    assert (picture == np.array(Image.open("plain.png"))).all()
    assert 0.05 < picture.any(axis=-1).mean() < 0.5


@pytest.mark.parametrize(
    ("config", "drive", "mode"),
    [
        (Config(), Drive("verilator"), Mode.FAST),
        (Config(), Drive("verilator", limit=5000), Mode.QUALITY),
        (Config(lanes=8), Drive("amaranth", limit=20), Mode.FAST),
    ],
    ids=["whole", "limited", "packets"],
)
def test_every_frame_of_a_turn_is_the_renderers(config, drive, mode, tmp_path):
    shot = Shot(View(40), Sampling(mode), frames=3)
    result = small_run(shot, config, drive, image=tmp_path / "turn.npy")
    assert [check for check in result.checks() if not check.holds] == []
    assert result.memory.rtl_requests == (drive.limit or result.memory.samples)
    assert (
        np.load("turn.npy").tobytes()
        == np.array([render(result.scene, view) for view in shot.views()]).tobytes()
    )
    assert sum(result.frame_seconds) == pytest.approx(result.memory.seconds)


@pytest.mark.parametrize("lanes", [1, 8])
def test_the_miss_map_holds_every_miss(lanes):
    result = small_run(Shot(View(40)), Config(lanes=lanes), Drive("model"))
    assert result.miss_map.sum() == result.memory.counts.page_misses > 0


def test_the_picture_comes_from_the_chips_and_wrong_contents_fail_the_run(monkeypatch):
    fill = sim.rtl.image._fill_page
    monkeypatch.setattr(sim.rtl.image, "_fill_page", lambda voxels, *rest: fill(voxels // 2, *rest))
    outcome = voxmem("run", *SMALL, "--engine", "verilator", "--json")
    assert outcome.status == 1
    assert [check["name"] for check in outcome.json["checks"] if not check["holds"]] == [
        "Returned voxels",
        "Picture",
    ]


@pytest.mark.parametrize("kind", ["voxmem", "text"])
def test_a_saved_trace_gives_the_figures_of_its_run(kind):
    options = (*SMALL, "--mode", "quality", "--arch", "paper")
    assert voxmem("trace", *options, "--format", kind, "--out", "saved").status == 0
    replayed = voxmem("sim", "saved", "--arch", "paper", "--engine", "model", "--json")
    assert figures(replayed) == figures(voxmem("run", *options, "--engine", "model", "--json"))
    assert (replayed.json["timing_violations"], replayed.json["data_mismatches"]) == (None, None)


def test_a_typed_trace_is_checked_against_a_hash(tmp_path):
    (tmp_path / "typed.csv").write_text("x,y,z\n1,2,3\n1.5,2.5,3.5\n\n511,511,511\n")
    result = voxmem("sim", "typed.csv", "--engine", "verilator", "--json").json
    assert [result[key] for key in ("rtl_requests", "page_hits", "page_misses", "data_mismatches")] == [
        3,
        8,
        9,
        0,
    ]


@pytest.mark.parametrize(("least", "status"), [(0.5, 0), (1, 1), (99, 2)])
def test_the_hit_rate_can_decide_the_exit_status(least, status):
    assert voxmem("run", *SMALL, "--engine", "model", "--min-hit-rate", least).status == status


@pytest.mark.parametrize(("engine", "name"), [("icarus", "waves.fst"), ("amaranth", "waves.vcd")])
def test_waves(engine, name, tmp_path):
    (tmp_path / "one.txt").write_text("1 2 3\n")
    assert (
        voxmem("sim", "one.txt", "--chips", 8, "--clock-mhz", 10, "--engine", engine, "--waves").status == 0
    )
    assert (tmp_path / "voxmem-out" / name).stat().st_size > 5000


def test_without_a_simulator_the_first_requests_run_on_amaranths_own(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    outcome = voxmem("run", *SMALL, "--chips", 8, "--json")
    result = outcome.json
    assert (outcome.status, result["engine"], result["rtl_requests"], result["basis"]) == (
        0,
        "amaranth",
        200,
        "modelled",
    )
    assert "The first 200 of" in outcome.stderr
    assert "need Verilator" in outcome.stderr


@pytest.mark.parametrize(
    ("banner", "message"), [(None, "not on PATH"), ("Verilator 5.006", "5.006 is too old")]
)
def test_a_named_simulator_is_never_swapped(banner, message, monkeypatch, tmp_path):
    for program in ("verilator", "make") if banner else ():
        (tmp_path / program).write_text(f"#!/bin/sh\necho {banner}\n")
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    outcome = voxmem("run", *SMALL, "--engine", "verilator")
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "absent.nii"], "absent.nii"),
        (["run", "long.npy", "--arch", "paper"], "600x2x2 does not fit 64 chips of paper-2mx8"),
        (["run", "--clock-mhz", 200], "too fast for mt48lc16m16"),
        (["run", "--block", "8x8"], "--block takes three whole numbers"),
        (["run", "--engine", "model", "--waves"], "need an RTL engine"),
        (["run", "--limit", 0], "limit must be at least 1"),
        (["sim", "far.txt", "--extent", "8x8x8", "--engine", "model"], "line 2"),
        (["sim", "far.txt", "--extent", "2048x9x9"], "does not fit"),
    ],
)
def test_bad_input_exits_2_with_the_cause(arguments, message, tmp_path):
    np.save("long.npy", np.arange(2400, dtype=np.uint16).reshape(2, 2, 600))
    (tmp_path / "far.txt").write_text("1 2 3\n1 2 8\n")
    outcome = voxmem(*arguments)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr
