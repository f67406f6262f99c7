from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdl.errors import ConfigError
from raycast.errors import InputError
from sim.cli.memory_options import MemoryOptions
from sim.cli.shot_options import ShotOptions
from sim.cli.sweep import SweptOptions
from sim.sweep.files import read_sweep_file
from sim.sweep.plan import Sweep
from sim.sweep.settings import SETTINGS
from tests.cli import voxmem


def described(sweep, *keys, extent=None):
    return [tuple(setup.describe()[key] for key in keys) for setup in sweep.setups(extent)[0]]


def test_every_setting_of_run_can_be_swept():
    of_run = vars(MemoryOptions()) | vars(ShotOptions())
    assert SETTINGS.keys() == of_run.keys() == vars(SweptOptions()).keys() - {"no_skip", "no_shade"}


def test_views():
    assert len(Sweep().directions) == 12
    assert Sweep(azimuth=[0, 360, -90], elevation=[0, 5]).directions == [(0, 0), (270, 0), (0, 5), (270, 5)]
    assert Sweep(azimuth=10, frames=3).directions == [(10, 20), (130, 20), (250, 20)]


def test_impossible_combinations_are_left_out_and_named():
    sweep = Sweep(arch=["tuned", "paper"], lanes=[1, 8])
    assert described(sweep, "arch", "lanes") == [("tuned", 1), ("tuned", 8), ("paper", 1)]
    assert "lanes 8 needs arch tuned" in sweep.setups()[1][0]


def test_blocks_apply_only_to_the_block_layout_and_repeats_go():
    sweep = Sweep(layout=["block", "linear"], block=["8x8x8", "default", [4, 4, 32]])
    assert [layout for (layout,) in described(sweep, "layout")] == ["block", "block", "linear"]


def test_a_value_that_cannot_hold_the_volume_is_refused():
    with pytest.raises(InputError, match="does not fit 8 chips"):
        Sweep(chips=[64, 8]).setups((600, 8, 8))


def test_a_file_as_people_type_it(tmp_path):
    (tmp_path / "slow.toml").write_text('base = "mt48lc16m16"\nt_rp = 30')
    text = 'Volume = "head.nii"\n[Memory]\nPart = ["slow.toml", "PAPER-2MX8"]\n'
    text += "Queue-Depth = 8.0\nblock = [4, 8, 8]\n"
    (tmp_path / "s.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    sweep, source = read_sweep_file(tmp_path / "s.toml", order="RAY")
    assert source == {"volume": tmp_path / "head.nii"}
    assert described(sweep, "part", "queue_depth", "block", "order") == [
        ("slow", 8, "4x8x8", "ray"),
        ("paper-2mx8", 8, "4x8x8", "ray"),
    ]


def test_the_example_is_a_sweep():
    assert len(read_sweep_file(Path(__file__).parents[3] / "examples/sweep.toml").sweep.setups()[0]) == 8


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('layouts = ["block"]', ["'layouts'", "did you mean layout?", "queue_depth"]),
        ('layout = ["block", "tiled"]', ["layout must be block or linear", "'tiled'"]),
        ("order = []", ["order has no values", "brick or ray"]),
        ("spes = [6, 9]", ["spes", "from 0 to 8", "9"]),
        ("spes = true", ["spes", "from 0 to 8"]),
        ("spes = 1.5", ["spes", "whole number"]),
        ("chips = [64, 7]", ["chips must be 64 or 8", "7"]),
        ("queue_depth = [32, 0]", ["queue_depth must be from 1 to 256"]),
        ('part = "ddr9"', ["part must be one of mt48lc16m16"]),
        ("part = 3", ["part must be one of mt48lc16m16"]),
        ('block = ["8x8x8", "8x8"]', ["block must be three powers of two"]),
        ('block = ["8x8x8", "8x16x8"]', ["block 8x16x8 holds 1024"]),
        ('layout = "linear"\nblock = "8x8x8"', ["block has no meaning"]),
        ("step = nan", ["step must be a number from"]),
        ("azimuth = [0, inf]", ["azimuth must be a number from"]),
        ("clock_mhz = [100, 200]", ["clock_mhz 200 is too fast"]),
        ('skip = "maybe"', ["skip must be true or false"]),
        ("frames = [1, 2]", ["frames must be one whole number"]),
        ("frames = 0", ["frames must be a whole number from 1"]),
        ("frames = 100000\nspes = [1, 2, 3]", ["at most", "200,000 points"]),
        ("volume = 3", ["volume must be one path"]),
        ("spes = 1\n[cell]\nSPES = 2", ["spes is given twice"]),
        ("layout = block", ["not TOML", "line 1"]),
        ("", ["no settings"]),
    ],
)
def test_a_bad_file_is_named_before_any_work(tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text + "\n")
    outcome = voxmem("sweep", "missing.nii", "--config", tmp_path / "bad.toml", "--out", tmp_path / "out")
    assert outcome.status == 2 and not (tmp_path / "out").exists()
    assert [word for word in ["bad.toml", *words] if word not in outcome.stderr] == []


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6) | st.dates()


@pytest.mark.parametrize("key", SETTINGS)
@given(value=st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3), max_leaves=4))
def test_any_value_is_taken_or_refused_by_name(key, value):
    try:
        Sweep(**{"frames": 1, key: value})
    except (InputError, ConfigError) as error:
        assert key in str(error).replace("-", "_") or "too many" in str(error)
