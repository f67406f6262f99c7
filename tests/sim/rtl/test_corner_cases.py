from dataclasses import replace

import numpy as np
import pytest

import sim.rtl.cocotb_session
from hdl.config import Config
from raycast.settings import Mode
from sim.commands import REFRESH
from sim.engines import Engine
from sim.requests import LANE_VALID, Requests
from sim.rtl.batches import Batch, request_records, write_records
from sim.rtl.board import open_board
from tests.memory_oracles import faces_and_corners, fetch, noise_volume, quick, scattered, thrashing
from tests.sim.rtl.traffic import NOTHING, reads

EXTENT = (75, 37, 9)
VOLUME = noise_volume(EXTENT)
SMALL = quick(chips=8)
DESIGNS = pytest.mark.parametrize(
    ("config", "engine"), [(Config(), Engine.VERILATOR), (SMALL, Engine.ICARUS)], ids=["64 chips", "8 chips"]
)


def loaded(board):
    board.image.cover(scattered(np.random.default_rng(0), 5000, EXTENT))
    return board


def assert_clean(board):
    assert (board.checker.violations(), board.status["conflicts"], board.status["unknowns"]) == ([], 0, 0)


@DESIGNS
@pytest.mark.parametrize("extent", [(1, 1, 1), (2, 3, 1), (5, 4, 3), (33, 7, 66), (512, 3, 2)], ids=str)
def test_every_face_and_corner_clamps_without_extra_reads(config, engine, extent):
    volume, points = noise_volume(extent), faces_and_corners(extent)
    expected = fetch(volume, points, quality=True)
    distinct = sum(len(set(row)) for row in fetch(np.arange(volume.size).reshape(volume.shape), points, True))
    with open_board(config, engine, extent, volume) as board:
        board.image.cover(points)
        observed = board.run(Batch(reads(points, Mode.QUALITY), drain=True))
    assert observed.responses.tolist() == expected.tolist()
    assert observed.status["hits"] + observed.status["misses"] == distinct
    assert_clean(board)


def test_the_far_corner_of_the_largest_volume():
    corner = np.array([[1023, 1023, 1023], [1023, 0, 0], [0, 1023, 0], [0, 0, 1023]], np.uint16)
    records = np.concatenate([write_records(corner, [11, 22, 33, 44]), reads(corner)])
    with open_board(Config(), Engine.VERILATOR, (1024, 1024, 1024)) as board:
        responses = board.run(Batch(records, drain=True)).responses
    assert responses[:, 0].tolist() == [11, 22, 33, 44]
    assert responses[0, :8].tolist() == [11] * 8


@DESIGNS
def test_a_volume_loaded_through_the_write_port_reads_back(config, engine):
    extent = (67, 35, 5) if config.chips == 64 else (35, 6, 3)
    volume, points = noise_volume(extent), np.argwhere(np.ones(extent[::-1]))[:, ::-1]
    with open_board(config, engine, extent) as board:
        board.run(Batch(write_records(points, volume.ravel())))
        responses = board.run(Batch(reads(points), drain=True)).responses
    assert responses[:, 0].tolist() == volume.ravel().tolist()
    assert_clean(board)


@DESIGNS
def test_a_read_sees_the_write_just_before_it_and_not_the_one_after(config, engine):
    here, values = np.full((100, 3), 7, np.uint16), np.arange(1, 101)
    records = np.stack([write_records(here, values), reads(here)], axis=1).ravel()
    with open_board(config, engine, EXTENT) as board:
        assert board.run(Batch(records, drain=True)).responses[:, 0].tolist() == values.tolist()
    assert_clean(board)


@DESIGNS
@pytest.mark.parametrize("back_pressure", [0, 128, 245])
def test_equal_requests_each_get_an_answer(config, engine, back_pressure):
    points = np.full((100, 3), 4, np.uint16)
    with open_board(config, engine, EXTENT, VOLUME) as board:
        batch = Batch(reads(points, Mode.QUALITY), drain=True, back_pressure=back_pressure)
        assert loaded(board).run(batch).responses.tolist() == fetch(VOLUME, points, True).tolist()


def test_requests_arriving_at_each_phase_of_a_refresh():
    # Misses and hits repeat after an interval and a clock, so each slides through every phase.
    interval = Config().timing.refresh_interval
    points = np.resize(np.array([[5, 5, 5], [5, 5, 5], [69, 5, 5], [69, 5, 5]], np.uint16), (4 * interval, 3))
    records = reads(points)
    records["idle"] = np.resize([255, 255, 255, interval + 1 - 4 - 3 * 255], len(records))
    with open_board(Config(), Engine.VERILATOR, EXTENT, VOLUME) as board:
        observed = loaded(board).run(Batch(records, drain=True))
    assert observed.responses[:, :8].tolist() == fetch(VOLUME, points, False).tolist()
    assert_clean(board)


@pytest.mark.parametrize(
    "points", [thrashing(4000), np.full((30_000, 3), 5, np.uint16)], ids=["misses", "hits"]
)
def test_refresh_goes_on_under_saturation(points):
    config = Config()
    with open_board(config, Engine.VERILATOR, EXTENT, VOLUME) as board:
        cycles = loaded(board).run(Batch(reads(points), drain=True)).status["cycles"]
    refreshes = board.checker.issued(REFRESH) / 64 - config.part.power_up_refreshes
    assert refreshes == pytest.approx(cycles // config.timing.refresh_interval, abs=1)
    assert_clean(board)


@DESIGNS
def test_a_reset_in_mid_run_drops_requests_but_keeps_the_volume_and_the_rules(config, engine):
    rng = np.random.default_rng(2)
    with open_board(config, engine, EXTENT, VOLUME) as board:
        loaded(board)
        for interrupted in range(1, 40, 3 if config.chips == 64 else 13):
            board.run(Batch(reads(scattered(rng, interrupted, EXTENT), Mode.QUALITY), back_pressure=100))
            points = scattered(rng, 10, EXTENT)
            observed = board.run(Batch(reads(points), reset=True, drain=True))
            assert observed.responses[:, :8].tolist() == fetch(VOLUME, points, False).tolist()
            assert observed.status["hits"] + observed.status["misses"] <= 80
    assert_clean(board)


def test_no_output_is_unknown_after_reset():
    with open_board(quick(lanes=8), Engine.ICARUS, EXTENT) as board:
        board.run(Batch(NOTHING, drain=True))
        board.run(Batch(reads([[1, 1, 1]], Mode.QUALITY), drain=True))
    assert_clean(board)


def test_a_packet_that_does_not_fit_its_window_is_flagged():
    lanes = np.zeros((5, 8), np.uint8)
    lanes[:, 0] = LANE_VALID
    # Offsets of 3 along each axis; then 2 along all, and 3 in a lane that is not valid.
    lanes[:, 5] = [LANE_VALID | 3, LANE_VALID | 3 << 2, LANE_VALID | 3 << 4, LANE_VALID | 0b101010, 3]
    origins = np.full((5, 3), 2, np.uint16)
    with open_board(quick(lanes=8), Engine.ICARUS, EXTENT) as board:
        observed = board.run(Batch(request_records(Requests(origins, lanes, origins), Mode.FAST), drain=True))
    assert (observed.status["conflicts"], len(observed.responses)) == (3, 5)


@pytest.mark.parametrize(("services", "broken"), [(2, []), (5, ["refresh deadline"])])
def test_how_long_a_reset_may_last(services, broken, monkeypatch):
    # This window leaves no slack but the designed one, and the reset comes just as a refresh is due.
    config = quick(chips=8, part=replace(SMALL.part, refreshes=8, refresh_window_ms=0.01732))
    monkeypatch.setattr(sim.rtl.cocotb_session, "RESET_CLOCKS", services * config.timing.service)
    waits = reads(np.zeros((10, 3)))
    waits["idle"] = config.timing.refresh_interval - 1
    waits["idle"][0] -= 1
    with open_board(config, Engine.ICARUS, EXTENT) as board:
        board.run(Batch(waits))
        board.run(Batch(waits, reset=True, drain=True))
    assert [violation.rule for violation in board.checker.violations()] == broken
