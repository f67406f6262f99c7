"""A cocotb bench of your own: `python my_bench.py [icarus|verilator]`."""

import sys
from dataclasses import replace
from pathlib import Path

import cocotb
import numpy as np
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from hdl.config import Config
from hdl.part_files import find_part
from sim.export import write_verilog
from sim.rtl.port_bench import PortBench

# A real chip needs its 200 us of power-up, but a simulation can skip most of it.
CONFIG = Config(chips=8, part=replace(find_part("w9825g6jh-6"), power_up_us=1), clock_mhz=133)


@cocotb.test()
async def samples_have_their_corners(board):
    bench = PortBench(board, CONFIG, idle=0.2, back_pressure=0.3)
    await bench.reset()

    rng = np.random.default_rng(1)
    volume = rng.integers(0, 1 << 16, (3, 5, 40))  # z, y, x
    await bench.load(volume)

    points = rng.integers(0, (39, 4, 2), (200, 3))  # x, y, z
    voxels = await bench.fetch(points)
    for (x, y, z), corners in zip(points, voxels, strict=True):
        assert corners.tolist() == volume[z : z + 2, y : y + 2, x : x + 2].ravel().tolist()
    assert bench.violations() == []
    cocotb.log.info("%d samples in %d clocks; %s", len(points), bench.cycles, bench.counters())


if __name__ == "__main__":
    simulator = sys.argv[1] if len(sys.argv) > 1 else "icarus"
    runner = get_runner(simulator)
    runner.build(
        sources=write_verilog(CONFIG, "sim_build/generated").sources,
        hdl_toplevel="voxmem_board",
        build_args=["-Wno-WIDTHEXPAND", "-Wno-WIDTHTRUNC"] if simulator == "verilator" else [],
    )
    tests, failures = get_results(runner.test(test_module=Path(__file__).stem, hdl_toplevel="voxmem_board"))
    sys.exit(failures > 0 or tests == 0)
