import pytest

from hdl.config import Config
from hdl.parts import PRESETS
from sim.engines import Engine
from tests.memory_oracles import quick
from tests.sim.rtl.traffic import CLEAN, soak


@pytest.mark.parametrize("speed", ["slow", "top"])
@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_at_two_clock_rates(name, speed):
    part = PRESETS[name]
    clock_mhz = 50 if speed == "slow" else int(1000 / min(part.shortest_clock.values()))
    assert soak(quick(part=part, chips=8, clock_mhz=clock_mhz), Engine.ICARUS, 4000).faults == CLEAN


def test_64_chips():
    assert soak(Config(), Engine.VERILATOR, 200_000, batch=5000, jumps=0.03).faults == CLEAN


def test_lockstep():
    assert soak(quick(arch="paper", chips=8), Engine.ICARUS, 4000).faults == CLEAN


@pytest.mark.slow
def test_twenty_million_clocks():
    outcome = soak(Config(), Engine.VERILATOR, 20_000_000, batch=30_000, jumps=0.01, extent=(201, 150, 99))
    assert outcome.faults == CLEAN
    assert outcome.clocks > 20_000_000
