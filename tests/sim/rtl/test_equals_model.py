"""The model's counters and clock count are the RTL's, exactly."""

import numpy as np
import pytest

from hdl.config import Config
from hdl.parts import MT48LC16M16, PAPER_2MX8
from raycast.phantom import vessel_phantom
from raycast.settings import Mode, Sampling, View
from raycast.trace import Trace
from raycast.transfer_files import choose_transfer
from sim.commands import NOP
from sim.engines import Drive, Engine
from sim.model.memory import LOGGED_CLOCKS, MemoryModel
from sim.requests import one_each
from sim.rtl.batches import PIN_WORDS, Batch
from sim.rtl.board import open_board
from sim.run import cast_trace
from sim.shots import Shot
from sim.simulate import simulate_trace
from tests.memory_oracles import faces_and_corners, quick, random_walk, scattered, thrashing
from tests.sim.rtl.traffic import reads

EXTENT = (99, 70, 67)


def every_kind_of_trace(config, mode, count):
    """Rays, a random walk, scattered points, nothing but misses, nothing but hits, and the volume's edges."""
    rng, volume = np.random.default_rng(3), vessel_phantom(64)
    shot = Shot(View(size=64), Sampling(mode, skip=False))
    rays = np.concatenate(list(cast_trace(volume, choose_transfer(None, volume), shot, config).chunks()))
    parts = [
        rays[len(rays) // 2 :][: 3 * count],
        random_walk(rng, count, EXTENT),
        scattered(rng, count // 2, EXTENT),
        thrashing(count // 4),
        np.full((max(count, 2400 // mode.voxels), 3), 31, np.uint16),
        faces_and_corners(EXTENT)[:: 1 if count > 100 else 5],
    ]
    return Trace(EXTENT, mode, lambda: iter(parts))


def assert_agree(config, engine, mode, count):
    result = simulate_trace(every_kind_of_trace(config, mode, count), config, Drive(engine))
    assert result.rtl.counts == result.model_counts
    assert [check for check in result.checks() if not check.holds] == []
    assert result.counts.refresh_reopens > 0
    assert result.counts.activates == result.counts.page_misses + result.counts.refresh_reopens


def label(settings):
    return ",".join(f"{name}={getattr(value, 'name', value)}" for name, value in settings.items())


ON_64_CHIPS = [{"part": PAPER_2MX8}, {"arch": "paper"}, {"arch": "paper", "part": MT48LC16M16}, {"lanes": 8}]


@pytest.mark.parametrize("mode", Mode)
def test_the_default_design_on_verilator(mode):
    assert_agree(Config(), Engine.VERILATOR, mode, 8000)


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("settings", ON_64_CHIPS, ids=label)
def test_64_chips(settings, mode):
    assert_agree(quick(**settings), Engine.ICARUS, mode, 50 if settings.get("arch") else 170)


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"clock_mhz": 133},
        {"arch": "paper", "clock_mhz": 40},
        {"queue_depth": 1},
        {"queue_depth": 13, "layout": "linear"},
        {"queue_depth": 256, "block": (2, 32, 4)},
    ],
    ids=label,
)
def test_8_chips(settings, mode):
    assert_agree(
        quick(chips=8, **settings), Engine.ICARUS, mode, 25 if settings.get("queue_depth") == 1 else 110
    )


def test_amaranths_own_simulator():
    assert_agree(Config(chips=8), Engine.AMARANTH, Mode.QUALITY, 40)


@pytest.mark.slow
@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("settings", [*ON_64_CHIPS, {"chips": 8}], ids=label)
def test_long_traces_on_verilator(settings, mode):
    assert_agree(Config(**settings), Engine.VERILATOR, mode, 20_000)


def test_every_command_is_on_the_clock_that_the_model_logs():
    config, points = quick(chips=8), random_walk(np.random.default_rng(5), 2100, EXTENT)
    model = MemoryModel(config, EXTENT, Mode.FAST)
    model.feed(one_each(points))
    with open_board(config, Engine.ICARUS, EXTENT) as board:
        board.run(Batch(reads(points[:1])))
        pins = board.run(Batch(reads(points[1:]))).pins
    # The log starts the clock after the first request, and the pins follow a choice by one clock.
    lines = [
        pins[:LOGGED_CLOCKS, PIN_WORDS[name], None] >> np.arange(8, dtype=np.uint64) & 1
        for name in ("ras_n", "cas_n", "we_n")
    ]
    commands = lines[0] * 4 + lines[1] * 2 + lines[2]
    seen = np.column_stack([*np.nonzero(commands != NOP), commands[commands != NOP]])
    assert seen.tolist() == model.profile().commands.tolist()
