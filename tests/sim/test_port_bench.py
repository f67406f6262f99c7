"""The per-clock bench on the exported files. The coroutines run inside the simulator."""

from dataclasses import replace

import cocotb
import numpy as np
import pytest
from cocotb.handle import Force
from cocotb.triggers import ClockCycles
from cocotb.types import LogicArray

from hdl.config import Config
from raycast.errors import InputError
from raycast.settings import Mode
from sim.errors import DesignHang
from sim.export import write_verilog
from sim.model.memory import MemoryModel
from sim.requests import one_each
from sim.rtl.port_bench import PortBench
from tests.sim.benches import QUICK_PART, run_cocotb, sample

# Small pages, so that a small volume spills from the open rows into the SDRAM model's file.
EIGHT = Config(chips=8, part=replace(QUICK_PART, columns=8))
LANES = Config(lanes=8, part=QUICK_PART)


async def load_and_fetch(bench, shape, count):
    rng = np.random.default_rng(0)
    volume = rng.integers(0, 1 << 16, shape)
    await bench.reset()
    await bench.load(volume)
    for mode in ("fast", "quality"):
        points = rng.integers(0, shape[::-1], (count, 3))
        voxels = await bench.fetch(points, mode)
        assert voxels.tolist() == [sample(volume, point, mode == "quality") for point in points]
    assert bench.violations() == []
    return volume


@cocotb.test()
async def a_volume_reads_back_and_outlives_a_reset(board):
    bench = PortBench(board, EIGHT, idle=0.3, back_pressure=0.5)
    volume = await load_and_fetch(bench, (2, 5, 21), 40)
    await bench.reset()
    assert (await bench.fetch([(20, 4, 1)])).tolist() == [sample(volume, (20, 4, 1), False)]
    assert bench.counters()["misses"] == 1
    assert (await bench.fetch(np.empty((0, 3)))).shape == (0, 8)
    for points in ([(21, 0, 0)], [(-1, 0, 0)], [(0.5, 0, 0)], [(np.nan, 0, 0)], [0, 0, 0]):
        with pytest.raises(InputError):
            await bench.fetch(points)


@cocotb.test()
async def idle_payloads_may_be_unknown(board):
    bench = PortBench(board, EIGHT)
    await bench.reset()
    await bench.load([[[7]]])
    board.request__payload.value, board.write__payload.value = LogicArray("X" * 48), LogicArray("X" * 64)
    board.quality.value = "X"
    await ClockCycles(board.clk, 30)
    assert (await bench.fetch([(0, 0, 0)])).tolist() == [[7] * 8]


@cocotb.test()
async def lanes_are_packed(board):
    await load_and_fetch(PortBench(board, LANES, back_pressure=0.3), (3, 4, 5), 40)


@cocotb.test()
async def counts_match_the_model_and_faults_are_found(board):
    bench, extent = PortBench(board, EIGHT), (40, 40, 40)
    await bench.reset()
    bench.set_extent(extent)
    points = np.random.default_rng(1).integers(0, 8, (60, 3)).astype(np.uint16)
    await bench.fetch(points)
    model = MemoryModel(EIGHT, extent, Mode.FAST)
    model.feed(one_each(points))
    assert (bench.cycles, bench.counters()["misses"]) == (model.counts().cycles, model.counts().page_misses)
    assert bench.violations() == []

    board.ras_n.value = Force(0)
    await ClockCycles(board.clk, 3)
    assert "tRRD" in [violation.rule for violation in bench.violations()]
    board.response__valid.value = Force(0)
    with pytest.raises(DesignHang):
        await bench.fetch(points[:1])


@pytest.mark.parametrize(
    ("config", "names"),
    [
        (EIGHT, ["a_volume_reads_back_and_outlives_a_reset", "counts_match_the_model_and_faults_are_found"]),
        (EIGHT, ["idle_payloads_may_be_unknown"]),
        pytest.param(LANES, ["lanes_are_packed"], marks=pytest.mark.slow),
    ],
    ids=["eight chips", "unknown payloads", "lanes"],
)
def test_port_bench(tmp_path, config, names):
    run_cocotb(tmp_path, write_verilog(config, tmp_path).sources, __name__, *names)
