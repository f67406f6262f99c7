"""What the tests of the exported files share."""

from dataclasses import replace

import numpy as np
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from hdl.parts import MT48LC16M16

QUICK_PART = replace(MT48LC16M16, power_up_us=1)


def run_cocotb(folder, sources, module, *tests, top="voxmem_board"):
    """Run cocotb tests of `module` in one simulation under Icarus, in its SystemVerilog mode."""
    runner = get_runner("icarus")
    runner.build(sources=sources, hdl_toplevel=top, build_dir=folder, timescale=("1ns", "1ps"))
    results = runner.test(test_module=module, hdl_toplevel=top, testcase=tests)
    assert get_results(results) == (len(tests), 0)


def sample(volume, point, quality):
    """A sample's voxels class by class, from a copy of the volume that has its edges repeated."""
    x, y, z = map(int, point)
    window = np.pad(volume, (1, 2), "edge")[z : z + 4, y : y + 4, x : x + 4]
    inner, outer = slice(1, 3), slice(0, 4, 3)
    classes = [(inner, inner, inner), (inner, inner, outer), (inner, outer, inner), (outer, inner, inner)]
    return [int(voxel) for box in classes[: 4 if quality else 1] for voxel in window[box].ravel()]
