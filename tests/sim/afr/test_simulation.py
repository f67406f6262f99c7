import heapq
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycast.errors import InputError
from sim.afr.events import Log
from sim.afr.formulas import dynamic_bound, mean_static_loss, static_loss
from sim.afr.settings import Compensation, Distribution, Farm
from sim.afr.simulation import integrate, nodes_for_rate, simulate, trade_offs
from sim.afr.times import read_times

QUICK = 200_000


def plain_farm(periods, factor, tick=0, frames=60_000):
    """The rules, one event at a time. Returns loss, shown frames a second and latency."""
    events = [(random.random() * period, node, -1.0) for node, period in enumerate(periods)]
    heapq.heapify(events)
    newest, latencies = -2, []
    for _ in range(frames):
        now, node, task = heapq.heappop(events)
        if task > newest:
            newest = task
            latencies.append(now - task * (tick or 1))
        following = max(now // tick, task + 1) if tick else now
        heapq.heappush(events, (max(now, following * tick) + periods[node] * factor(), node, following))
    return 1 - len(latencies) / frames, len(latencies) / now, np.mean(latencies)


def test_intervals_cover_the_exact_formula_and_reject_the_published_one():
    rng, covered, rejected = np.random.default_rng(1), 0, 0
    for seed in range(60):
        periods = tuple(rng.uniform(rng.uniform(0.2, 0.8), 1, rng.integers(3, 20)))
        low, high = simulate(Farm(periods=periods), frames=QUICK, seed=seed).loss.interval
        covered += low <= static_loss(periods) <= high
        rejected += static_loss(periods, exact=False) < low
    assert covered >= 53 and rejected == 60


@pytest.mark.parametrize("periods", [(1, 2**0.5), (1, 2), (2, 3), (2, 3, 3, 4), (1, 1, 1), (1e-6, 1e6)])
def test_locked_phases_are_averaged_over(periods):
    loss = simulate(Farm(periods=periods)).loss
    assert abs(loss.mean - static_loss(periods)) <= 1.5 * loss.margin < 0.005


@pytest.mark.parametrize("distribution", Distribution)
def test_drawn_periods_match_the_monte_carlo_mean(distribution):
    simulated = simulate(Farm(8, node_z=0.5, distribution=distribution)).loss
    formula = mean_static_loss(8, 0.5, distribution=distribution)
    assert abs(simulated.mean - formula.mean) < 1.5 * (simulated.margin + formula.margin)


@pytest.mark.parametrize(("z", "loss"), [(0.9, 0.21), (0.75, 0.42), (0.5, 0.61)])
def test_dynamic_check_values(z, loss):
    assert simulate(Farm(16, frame_z=z)).loss.mean == pytest.approx(loss, abs=0.01)


@pytest.mark.parametrize(
    ("farm", "factor"),
    [
        (Farm(periods=(1, 1.2, 1.3, 2, 2), frame_z=0.5), lambda: random.uniform(0.5, 1)),
        (Farm(periods=(1,) * 6, times=(1, 1.1, math.pi)), lambda: random.choice((1, 1.1, math.pi))),
        (Farm(periods=(1,) * 6, frame_z=0.6, tick=0.13), lambda: random.uniform(0.6, 1)),
        (Farm(periods=(1,) * 3, frame_z=0.6, tick=2.0), lambda: random.uniform(0.6, 1)),
    ],
)
def test_against_a_plain_event_loop(farm, factor):
    random.seed(0)
    outcome = simulate(farm, frames=QUICK)
    ours = outcome.loss.mean, outcome.fps.mean, outcome.latency.mean
    assert ours == pytest.approx(plain_farm(farm.periods, factor, farm.tick), rel=0.02)


shares = st.floats(0.001, 1)
farms = st.builds(Farm, st.integers(1, 12), shares, shares, st.sampled_from(Distribution))
cures = st.builds(Compensation, st.sampled_from([0, 0.1, 2]), st.sampled_from([0, 2, 1000]), st.booleans())


@given(farms, cures)
def test_no_farm_exceeds_the_bound_and_one_node_loses_nothing(farm, cure):
    assert 0 <= simulate(farm, cure, frames=1).loss.mean <= dynamic_bound(farm.nodes)


def test_threads_change_nothing():
    farm = Farm(5, node_z=0.5, frame_z=0.5)
    assert simulate(farm, frames=QUICK, threads=1) == simulate(farm, frames=QUICK, threads=3)


def test_compensation_at_64_nodes():
    farm = Farm(64, frame_z=0.75)
    plain, held = simulate(farm, frames=QUICK), simulate(farm, Compensation(hold=0.25), QUICK)
    assert plain.loss.mean == pytest.approx(0.7, abs=0.02)
    assert held.loss.mean < 0.01
    assert held.latency.mean - plain.latency.mean < 0.3 * plain.frame_seconds
    assert simulate(farm, Compensation(hold=0.25, slots=4), QUICK).loss.mean > 0.2


def test_prediction_cures_constant_periods():
    farm = Farm(64, node_z=0.75)
    cured = simulate(farm, Compensation(predict=True), QUICK)
    assert cured.loss.mean == 0
    assert cured.latency.mean == pytest.approx(cured.frame_seconds, rel=1e-3)


def test_the_curve_trades_latency_for_loss():
    curve = [point for point in trade_offs(Farm(8, frame_z=0.5)) if not point.compensation.predict]
    assert (np.diff([point.loss.mean for point in curve]) < 0).all()
    assert (np.diff([point.added_latency for point in curve]) > 0).all()
    assert curve[0].added_latency == curve[-1].loss.mean == 0


@given(st.lists(st.integers(-20, 8), min_size=1, max_size=30), st.integers(0, 9), st.integers(0, 5))
def test_the_buffer_against_a_clock_stepped_one(leads, hold, slots):
    cameras = [3 * frame + lead for frame, lead in enumerate(leads)]
    expected, waiting, newest, last = [math.nan] * len(leads), [], -math.inf, 3 * len(leads) - 3

    def show_oldest(now):
        nonlocal newest
        camera, frame = waiting.pop(0)
        if camera > newest:
            newest, expected[frame] = camera, now

    def show_due(now):
        while any(max(3 * frame + hold, camera) <= now for camera, frame in waiting):
            show_oldest(now)
        while waiting and waiting[0][0] == newest:
            show_oldest(now)

    for now in range(last + 1):
        show_due(now)
        if now % 3 == 0 and cameras[now // 3] > newest:
            waiting = sorted([*waiting, (cameras[now // 3], now // 3)])
            if len(waiting) > slots:
                show_oldest(now)
            show_due(now)
    while waiting:
        show_oldest(last)

    arrivals, shown = 3.0 * np.arange(len(leads)), np.empty(len(leads))
    integrate(Log(arrivals, np.array(cameras, float), arrivals), Compensation(hold, slots, True), 1.0, shown)
    assert np.array_equal(shown, expected, equal_nan=True)


def test_nodes_for_a_rate():
    assert nodes_for_rate(Farm(frame_seconds=0.1), 70) == 7
    assert nodes_for_rate(Farm(frame_seconds=0.1), 1) == 1
    needed = nodes_for_rate(Farm(frame_z=0.75), 10)
    assert (
        simulate(Farm(needed - 1, frame_z=0.75)).fps.mean < 10 < simulate(Farm(needed, frame_z=0.75)).fps.mean
    )
    assert nodes_for_rate(Farm(frame_z=0.75), 200) is None


def test_a_slow_turn_loses_far_less_than_a_jumping_camera():
    times = tuple(1 + 0.3 * np.sin(np.linspace(0, 2 * np.pi, 36, endpoint=False)))
    following = simulate(Farm(16, times=times, turn_seconds=50), frames=QUICK)
    assert following.loss.mean < 0.01 < 0.4 < simulate(Farm(16, times=times), frames=QUICK).loss.mean
    assert following.speed_up.mean == pytest.approx(16, rel=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "0.02\n0.035\n",
        "# run 3\n\n2e-2\r\n0,035",
        "Board 2\nframe,seconds\n1,0.02\n2,0.035\n",
        "frame,time (ms)\n1,20\n2,35\n",
        "Frame;frame_time_us\n1;20000,0\n2;35000\n",
    ],
)
def test_files_of_times(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert read_times(tmp_path / "t.csv") == pytest.approx((0.02, 0.035))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no frame times"),
        ("frame\n1\n2\n", "no column headed"),
        ("1\n0\n", "line 2: .*positive"),
        ("1\nslow\n", "line 2"),
        ("1 0.5\n", "line 1"),
    ],
)
def test_bad_files_of_times(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_times(tmp_path / "t.csv")
