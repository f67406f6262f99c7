"""What brick order does to the memory, on the cycle model, with six SPEs and a pitch and step of 1."""

import pytest

from benchmarks.trace import VIEWS, serve
from hdl.config import Config
from hdl.parts import MT48LC16M16, PAPER_2MX8
from raycast.grid.scene import Scene
from raycast.phantom import vessel_phantom
from raycast.readers.volumes import read_volume
from raycast.settings import Order, Sampling, View
from raycast.transfer_files import choose_transfer

OBLIQUE = [View(200, 30, 20, pitch=1), View(200, 225, -35, perspective=30, pitch=1)]


def scenes_of(volume):
    transfer = choose_transfer(None, volume)
    return lambda *mode, **sampling: Scene(volume, transfer, Sampling(*mode, **sampling))


@pytest.fixture(scope="module")
def phantom():
    return scenes_of(vessel_phantom(128))


@pytest.fixture(scope="module")
def vessels(data):
    return scenes_of(read_volume(data / "volumes" / "CT_AVM.nii.gz"))


@pytest.mark.parametrize("part", [MT48LC16M16, PAPER_2MX8], ids=lambda part: part.name)
def test_brick_order_hits_where_ray_order_does_not(phantom, part):
    brick, ray = (serve(phantom(skip=False), Config(part=part), OBLIQUE, order) for order in Order)
    assert brick.samples == ray.samples
    assert brick.hit_rate > 0.999
    assert ray.hit_rate < 0.9


def test_eight_lanes_are_nearly_full(phantom):
    totals = serve(phantom(skip=False), Config(lanes=8), OBLIQUE)
    assert 0.125 < totals.cycles / totals.samples < 0.135


@pytest.mark.parametrize("mode", ["fast", "quality"])
@pytest.mark.parametrize("skip", [False, True])
def test_one_lane_takes_a_clock_a_sample(phantom, mode, skip):
    totals = serve(phantom(mode, skip=skip), Config(), OBLIQUE)
    assert 1 < totals.cycles / totals.samples < 1.01


@pytest.mark.parametrize("part", [MT48LC16M16, PAPER_2MX8], ids=lambda part: part.name)
def test_a_real_scan_hits_even_when_every_empty_cell_is_skipped(vessels, part):
    totals = serve(vessels(), Config(part=part), VIEWS)
    assert totals.samples // len(VIEWS) == 343_046
    assert totals.hit_rate > 0.992


def test_eight_chips_keep_up_on_a_real_scan(vessels):
    totals = serve(vessels(), Config(chips=8), VIEWS)
    assert totals.cycles / totals.samples < 1.06
