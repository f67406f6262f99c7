import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sim.backlog import Backlog
from sim.requests import pack
from tests.memory_oracles import random_walk


@given(st.integers(0, 999), st.integers(1, 200))
def test_packets_hold_their_samples_and_are_as_full_as_they_can_be(seed, count):
    samples = random_walk(np.random.default_rng(seed), count, (9, 9, 9))
    packets, done = pack(samples), 0
    for origin, lanes in zip(packets.points, packets.lanes, strict=True):
        offsets = [[lane & 3, lane >> 2 & 3, lane >> 4 & 3] for lane in lanes.tolist() if lane & 64]
        assert np.max(offsets) <= 2
        assert (origin + offsets == samples[done : done + len(offsets)]).all()
        with_next = samples[done : done + len(offsets) + 1]
        done += len(offsets)
        assert done == count or len(offsets) == 8 or np.ptp(with_next, axis=0).max() > 2
    assert done == count


def test_a_packets_misses_go_to_its_first_sample():
    packets = pack(np.array([[0, 0, 0], [1, 1, 1], [9, 9, 9], [0, 0, 0], [0, 0, 2]], np.uint16))
    assert packets.per_sample(np.array([15, 8, 3], np.uint8)).tolist() == [15, 0, 8, 3, 0]


@given(st.lists(st.integers(0, 9), max_size=8), st.lists(st.integers(0, 72), max_size=8).map(sorted))
def test_a_backlog_hands_out_rows_in_order_however_they_arrive(claims, cuts):
    backlog, handed = Backlog(), []
    for rows in claims:
        backlog.claim(rows, handed.append)
    for part in np.split(np.arange(sum(claims)), cuts):
        backlog.supply([part])
    assert [len(part) for part in handed] == claims
    assert [row for part in handed for row in part] == list(range(sum(claims)))
