from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdl.config import Config
from hdl.parts import MT48LC16M16, PAPER_2MX8
from raycast.errors import InputError
from raycast.settings import Mode
from raycast.trace import Trace
from sim.engines import Drive
from sim.model.memory import LOGGED_CLOCKS, MemoryModel
from sim.requests import one_each, pack
from sim.simulate import simulate_trace
from tests.memory_oracles import hits_and_misses, random_walk, scattered, thrashing

configs = st.builds(
    lambda part, settings, depth: Config(part=part, queue_depth=depth, **settings),
    st.sampled_from([MT48LC16M16, PAPER_2MX8]),
    st.sampled_from([{}, {"arch": "paper"}, {"chips": 8}, {"lanes": 8}]),
    st.sampled_from([1, 5, 32, 256]),
)
extents = st.tuples(*[st.sampled_from([1, 2, 3, 33, 70, 200])] * 3)


def model(points, config=Config(), mode=Mode.FAST, extent=(256, 256, 256), cuts=()):
    return simulate_trace(Trace(extent, mode, lambda: iter(np.split(points, cuts))), config, Drive("model"))


def groups_of(points, config, mode):
    sizes = (
        np.count_nonzero(pack(points).lanes, axis=1)
        if config.lanes > 1 and mode is Mode.FAST
        else [1] * len(points)
    )
    return [group.tolist() for group in np.split(points, np.cumsum(sizes)[:-1])]


@given(configs, st.sampled_from(Mode), extents, st.sampled_from([random_walk, scattered]), st.integers(0, 99))
def test_hits_and_misses_equal_a_brute_force_count(config, mode, extent, make, seed):
    points = make(np.random.default_rng(seed), 300, extent)
    result = model(points, config, mode, extent)
    counts = result.counts
    expected = hits_and_misses(groups_of(points, config, mode), extent, mode is Mode.QUALITY, config)
    assert (counts.page_hits, counts.page_misses) == expected
    assert counts.voxel_reads == sum(expected) == result.profile.reads_per_chip.sum()
    assert result.profile.latencies.sum() == counts.requests
    assert sum(result.profile.clocks.values()) == counts.cycles
    assert min(result.profile.clocks.values()) >= 0
    assert result.profile.clocks["pipeline fill"] < 25


@given(configs, st.sampled_from(Mode), st.lists(st.integers(0, 2000), max_size=6).map(sorted))
def test_chunking_changes_nothing(config, mode, cuts):
    points = random_walk(np.random.default_rng(1), 2000, (70, 70, 70))
    assert model(points, config, mode, cuts=cuts).counts == model(points, config, mode).counts


@pytest.mark.parametrize(
    ("settings", "mode", "low", "high"),
    [
        ({"arch": "paper"}, Mode.FAST, 30, 30.5),
        ({"arch": "paper"}, Mode.QUALITY, 120, 122),
        ({}, Mode.FAST, 10, 10.2),
        ({}, Mode.QUALITY, 10, 10.2),
        ({"chips": 8}, Mode.QUALITY, 40, 40.7),
        ({"lanes": 8}, Mode.FAST, 1.25, 1.28),
    ],
)
def test_nanoseconds_on_an_all_hit_trace(settings, mode, low, high):
    assert low <= model(np.full((80_000, 3), 5, np.uint16), Config(**settings), mode).ns_per_sample <= high


def test_a_miss_in_lockstep_adds_precharge_and_activate():
    once, twice = (model(thrashing(count), Config(arch="paper")).counts for count in (10, 20))
    assert (twice.cycles - once.cycles, twice.page_hits) == (10 * (3 + 2 + 2), 0)


def test_a_miss_is_not_charged_the_wait_that_a_hit_would_have_too():
    config = Config(queue_depth=1)
    hits, misses = (
        model(points, config).profile.clocks for points in (np.full((20, 3), 5, np.uint16), thrashing(20))
    )
    assert misses["queue limit"] == hits["queue limit"] > 0
    # The first finds its bank closed already.
    assert misses["page misses"] == 20 * config.timing.t_rcd + 19 * config.timing.t_rp


def test_a_position_outside_the_extent_is_refused():
    with pytest.raises(InputError, match="position 3, 20, 1 is outside the extent 30x20x10"):
        model(np.array([[29, 19, 9], [3, 20, 1]], np.uint16), extent=(30, 20, 10))


def test_an_empty_trace_has_no_rates():
    summary = model(np.empty((0, 3), np.uint16)).summary()
    assert (summary["cycles"], summary["page_hit_rate"], summary["ns_per_sample"]) == (0, None, None)


def test_points_of_another_type_are_refused_rather_than_wrapped():
    with pytest.raises(InputError, match="uint16 rows of x, y, z, not int64"):
        model(np.array([[-1, 0, 0]]))


@given(st.sampled_from([random_walk, scattered]), st.sampled_from([1, 5, 32]), st.integers(0, 99))
def test_reading_all_chips_together_equals_reading_one_by_one(make, depth, seed):
    """The trace is long enough to outlast the command log, during which chips are always read one by one."""
    extent, config = (70, 40, 90), Config(queue_depth=depth)
    requests = one_each(make(np.random.default_rng(seed), 4 * LOGGED_CLOCKS, extent))
    together, singly = (MemoryModel(config, extent, Mode.QUALITY) for _ in range(2))
    singly._window_chips = singly._window_chips[:0]
    assert (together.feed(requests) == singly.feed(requests)).all()
    assert together.counts() == singly.counts()
    np.testing.assert_equal(asdict(together.profile()), asdict(singly.profile()))
