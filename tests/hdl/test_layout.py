from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdl.config import Config
from hdl.errors import ConfigError
from hdl.layout import CHIP_BITS
from hdl.parts import MT48LC16M16, PAPER_2MX8

PAPER = Config(arch="paper").addressing


def distinct_keys(layout):
    """How many different places the voxels of the largest volume get."""
    xs, ys, zs = map(np.array, layout.tables())
    used = np.zeros(1 << CHIP_BITS + layout.column_bits + layout.bank_bits + layout.row_bits, bool)
    plane = (xs[None, :] ^ ys[:, None]).ravel()
    for z in zs:
        used[plane ^ z] = True
    return np.count_nonzero(used)


@pytest.mark.parametrize(
    ("voxel", "module", "unit", "row", "column"),
    [
        ((3, 2, 1), 5, 3, 0, 0),
        ((31, 63, 31), 7, 7, 0, 1023),
        ((0, 64, 0), 0, 0, 16, 0),
        ((100, 201, 302), 2, 4, 1203, 401),
        ((511, 511, 511), 7, 7, 2047, 1023),
    ],
)
def test_worked_addresses(voxel, module, unit, row, column):
    assert PAPER.locate(*voxel) == (module * 8 + unit, 0, row, column)


@given(st.tuples(*[st.integers(0, 511)] * 3))
def test_eta_is_the_papers_formula(voxel):
    x, y, z = (at >> 2 for at in voxel)
    _, _, row, column = PAPER.locate(*voxel)
    assert (row, column) == (z // 8 * 128 + y // 16 * 16 + x // 8, z % 8 * 128 + y % 16 * 8 + x % 8)


@given(st.tuples(*[st.integers(0, 511)] * 3))
def test_linear_layout_is_plain_x_y_z_order(voxel):
    x, y, z = (at >> 2 for at in voxel)
    _, _, row, column = Config(arch="paper", layout="linear").addressing.locate(*voxel)
    assert row * 1024 + column == (z * 128 + y) * 128 + x


@pytest.mark.parametrize("config", [Config(arch="paper"), Config(chips=8)], ids=["paper", "8 chips"])
def test_all_512_cubed_voxels_get_distinct_addresses(config):
    assert config.addressing.max_extent == (512, 512, 512)
    assert distinct_keys(config.addressing) == 512**3


@given(
    st.sampled_from([1, 2, 4]),
    st.sampled_from([8, 64]),
    st.one_of(st.none(), st.just("linear"), st.tuples(*[st.sampled_from([1, 2, 4])] * 3)),
)
def test_every_layout_is_one_to_one(banks, chips, block):
    part = replace(MT48LC16M16, banks=banks, rows=16, columns=64)
    shape = {"layout": "linear"} if block == "linear" else {"block": block}
    layout = Config(part=part, chips=chips, **shape).addressing
    assert distinct_keys(layout) == np.prod(layout.max_extent)


def test_a_folded_layout_is_seen_to_collide():
    layout = Config(part=replace(MT48LC16M16, rows=16, columns=64)).addressing
    folded = replace(layout, flips=(layout.flips[0], layout.flips[0], layout.flips[2]))
    assert distinct_keys(folded) < np.prod(folded.max_extent)


@given(st.tuples(*[st.integers(0, 1020)] * 3))
def test_any_window_is_conflict_free(origin):
    layout = Config().addressing
    assert len({layout.locate(*voxel).chip for voxel in product(*(range(at, at + 4) for at in origin))}) == 64


@given(st.tuples(*[st.integers(0, 30)] * 3), st.integers(0, 2))
def test_neighbouring_bricks_are_in_different_banks(brick, axis):
    layout, here = Config().addressing, np.array(brick) * 32
    assert (
        layout.locate(*here.tolist()).bank
        != layout.locate(*(here + 32 * np.eye(3, dtype=int)[axis]).tolist()).bank
    )


@pytest.mark.parametrize(
    ("config", "largest", "brick"),
    [
        (Config(), (1024, 1024, 1024), (32, 32, 32)),
        (Config(part=PAPER_2MX8), (512, 512, 512), (32, 64, 32)),
        (Config(chips=8), (512, 512, 512), (16, 16, 16)),
    ],
)
def test_sizes_follow_from_the_part(config, largest, brick):
    assert (config.addressing.max_extent, config.addressing.brick) == (largest, brick)


def test_a_voxel_outside_the_memory_has_no_address():
    with pytest.raises(ConfigError, match="outside"):
        PAPER.locate(512, 0, 0)
