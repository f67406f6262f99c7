from itertools import product

import numpy as np
from amaranth.sim import Simulator

from hdl.lane_picker import LanePicker


def test_every_offset_picks_its_own_corners():
    picker, window = LanePicker(), np.arange(1000, 1064).reshape(4, 4, 4)
    picked = {}

    async def bench(context):
        context.set(picker.window, window.ravel().tolist())
        for x, y, z in product(range(3), repeat=3):
            context.set(picker.lane, {"x": x, "y": y, "z": z})
            picked[x, y, z] = list(context.get(picker.corners))

    simulator = Simulator(picker)
    simulator.add_testbench(bench)
    simulator.run()
    assert picked == {
        (x, y, z): window[z : z + 2, y : y + 2, x : x + 2].ravel().tolist()
        for x, y, z in product(range(3), repeat=3)
    }
