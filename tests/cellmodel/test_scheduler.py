import json
from collections import OrderedDict, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellmodel.dma import Traffic, check_transfer
from cellmodel.errors import DependencyCycle, DmaError, LocalStoreOverflow, MachineError
from cellmodel.machine import Machine, Program, TileCache
from cellmodel.scheduler import ANY_SPE, PPE, Scheduler, Tasks
from cellmodel.timeline import write_timeline

CLOCK = 3.2e9
LATENCY, MAILBOX, DISPATCH, LINE = 480, 288, 200, 128 * 3.2 / 22.8


def run(tasks, spes=1, **program):
    scheduler = Scheduler(Machine(spes), Program(**program), keep=1000)
    return scheduler.run(tasks), scheduler.timing()


def test_one_task_takes_what_the_cost_table_says():
    _, timing = run(Tasks([1000], read=Traffic.blocks(1280), write=Traffic.blocks(250), prepare=70))
    expected = 70 + DISPATCH + MAILBOX + (10 * LINE + LATENCY) + 1000 + (2 * LINE + LATENCY) + MAILBOX
    assert timing.seconds * CLOCK == pytest.approx(expected)
    assert timing.stall_fraction == pytest.approx(1 - 1000 / expected)
    assert timing.dma_stall_fraction == pytest.approx((10 * LINE + LATENCY + 30) / expected)
    assert (timing.dma_transfers, timing.dma_bytes) == (2, 1280 + 256)
    assert timing.local_store_peak_bytes == 48 * 1024 + 2 * (1280 + 256)


def test_the_pipeline_hides_transfers_behind_computation():
    tasks = Tasks(np.full(1000, 8000), read=Traffic.blocks(16384), write=Traffic.blocks(16384))
    assert run(tasks)[1].seconds * CLOCK / 1000 == pytest.approx(8000 + 2 * 30, rel=0.002)
    serial = run(tasks, pipelined=False)[1].seconds * CLOCK / 1000
    assert serial == pytest.approx(8000 + 2 * (128 * LINE + LATENCY), rel=0.002)


@pytest.mark.parametrize("stage", ["read", "write", "fetch"])
def test_spes_share_main_memory(stage):
    timing = run(Tasks(np.zeros(4000), **{stage: Traffic.blocks(16384)}), spes=8)[1]
    assert timing.dma_bytes / timing.seconds == pytest.approx(22.8e9, rel=0.005)


def test_a_device_on_the_bus_is_limited_by_the_ports_alone():
    timing = run(Tasks(np.zeros(4000), Traffic.blocks(65536)), spes=8, reads_main_memory=False)[1]
    assert timing.dma_bytes / timing.seconds == pytest.approx(204.8e9, rel=0.01)


def test_a_slow_ppe_limits_any_number_of_spes_unless_it_sends_longer_lists():
    tasks = Tasks(np.full(8000, 400))
    assert run(tasks, 8)[1].seconds * CLOCK / 8000 == pytest.approx(DISPATCH, rel=0.01)
    assert run(tasks, 8, list_length=8)[1].seconds * CLOCK / 8000 == pytest.approx(400 / 8, rel=0.03)


def test_without_mail_waiting_an_spe_sits_out_each_round_trip():
    timing = run(Tasks(np.full(1000, 5000)), pipelined=False, lists_ahead=0)[1]
    assert timing.seconds * CLOCK / 1000 == pytest.approx(5000 + 2 * MAILBOX + DISPATCH, rel=0.001)


def test_more_than_sixteen_commands_block_the_spe():
    def cycles_each(read):
        return run(Tasks(np.full(500, 20000), read))[1].seconds * CLOCK / 500 - 20000

    assert cycles_each(Traffic.lists(64, 1024)) < 60
    assert cycles_each(Traffic.singles(16, 4096)) < 16 * 30 + 30
    assert cycles_each(Traffic.singles(64, 1024)) > 48 * 8 * LINE


def test_the_ppe_alone_needs_no_dma():
    schedule, timing = run(Tasks([100, 200], Traffic.blocks(4096), place=[ANY_SPE, PPE]), spes=0)
    assert timing.seconds * CLOCK == pytest.approx(2 * 100 + 200)
    assert (timing.dma_bytes, schedule.place.tolist()) == (0, [PPE, PPE])


def test_a_ready_task_does_not_queue_behind_a_blocked_one():
    schedule, _ = run(Tasks([1e6, 1, 1], after=[(1, 0)], place=[0, 1, 1]), spes=2)
    assert schedule.order.tolist() == [0, 2, 1]


@given(
    st.integers(0, 2**32 - 1),
    st.integers(0, 8),
    st.booleans(),
    st.booleans(),
    st.integers(1, 5),
    st.integers(0, 4),
)
def test_any_schedule_keeps_the_rules(seed, spes, pipelined, barrier, list_length, lists_ahead):
    random = np.random.default_rng(seed)
    program = Program(pipelined=pipelined, barrier=barrier, list_length=list_length, lists_ahead=lists_ahead)
    scheduler, count = Scheduler(Machine(spes), program), 60
    runs, last_issue = defaultdict(list), 0
    for _ in range(2):
        after = np.sort(random.integers(count, size=(30, 2)))[:, ::-1]
        after = after[after[:, 0] != after[:, 1]]
        phase, place = np.cumsum(random.random(count) < 0.1), random.integers(PPE, spes, count)
        read, write = (Traffic.blocks(random.integers(0, 30000, count)) for _ in range(2))
        got = scheduler.run(
            Tasks(random.exponential(3000, count), read, write, place=place, phase=phase, after=after)
        )

        assert sorted(got.order) == list(range(count))
        assert (np.diff(phase[got.order]) >= 0).all()
        assert (np.diff(got.issued[got.order], prepend=last_issue) >= 0).all()
        assert (np.diff([got.issued, got.started, got.ended, got.written, got.finished], axis=0) >= 0).all()
        assert (got.started >= got.loaded).all()
        assert (got.issued[after[:, 0]] >= got.finished[after[:, 1]]).all()
        assert ((got.place == place) | (place == ANY_SPE)).all()
        assert not barrier or (got.issued[:, None] >= got.finished)[phase[:, None] > phase].all()
        last_issue = got.issued.max()
        for core, start, end in zip(got.place, got.started, got.ended, strict=True):
            runs[core].append((start, end))
    assert all((np.diff(np.ravel(sorted(each))) >= 0).all() for each in runs.values())


@given(st.integers(0, 2**32 - 1), st.integers(1, 5), st.integers(0, 6))
def test_each_spe_has_a_least_recently_used_cache_that_lasts(seed, sets, ways):
    tiles = np.random.default_rng(seed).integers(20, size=(40, 10))
    tasks = Tasks(np.zeros(40), tiles=tiles.ravel(), tile_starts=np.arange(41) * 10)
    schedule, timing = run(tasks, 3, cache=TileCache(256, ways, sets))
    held, misses = defaultdict(OrderedDict), 0
    for task in np.argsort(schedule.started, kind="stable"):
        for tile in tiles[task]:
            home = held[schedule.place[task], tile % sets]
            misses += home.pop(tile, None) is None
            home[tile] = True
            if len(home) > ways:
                home.popitem(last=False)
    assert (timing.cache_misses, timing.cache_hits, timing.dma_bytes) == (misses, 400 - misses, 256 * misses)


@pytest.mark.parametrize("transfer", [(1, 3, 19), (8, 8, 24), (16, 32, 48), (16384, 0, 16)])
def test_legal_transfers(transfer):
    assert check_transfer(*transfer) is None


@pytest.mark.parametrize(
    ("breach", "error", "rule"),
    [
        (lambda: check_transfer(12), DmaError, "size rule"),
        (lambda: check_transfer(16400), DmaError, "at most 16384"),
        (lambda: check_transfer(32, 8, 8), DmaError, "16-byte aligned"),
        (lambda: check_transfer(4, 2, 2), DmaError, "4-byte aligned"),
        (lambda: check_transfer(4, 4, 8), DmaError, "low four bits"),
        (lambda: Traffic.lists([2048, 2049], 16), DmaError, "list rule.*2049"),
        (lambda: Traffic.blocks(-16), DmaError, "negative"),
        (lambda: run(Tasks([1], Traffic.blocks(104 * 1024 + 1))), LocalStoreOverflow, "read buffers 213,024"),
        (lambda: run(Tasks([1]), cache=TileCache(1024, 256)), LocalStoreOverflow, "tile cache"),
        (lambda: run(Tasks([1] * 3, after=[(0, 2), (2, 0)])), DependencyCycle, "task 0 waits for task 2"),
        (lambda: run(Tasks([1, 1], after=[(0, 1)], phase=[0, 1])), DependencyCycle, "later phase"),
        (lambda: run(Tasks([1], after=[(0, 1)])), MachineError, "outside this batch"),
        (lambda: run(Tasks([1], place=1)), MachineError, "place"),
        (lambda: run(Tasks([np.nan])), MachineError, "finite"),
        (lambda: run(Tasks([1], prepare=-1)), MachineError, "negative"),
        (lambda: run(Tasks([1], overlap=np.nan)), MachineError, "finite"),
        (
            lambda: run(Tasks([1], tiles=[1], tile_starts=[0, 2]), cache=TileCache(16, 1)),
            MachineError,
            "tile_starts",
        ),
        (lambda: Program(lists_ahead=5), MachineError, "mailbox has 4"),
        (lambda: Machine(9), MachineError, "1 to 8"),
    ],
)
def test_a_broken_rule_is_named(breach, error, rule):
    with pytest.raises(error, match=rule):
        breach()


def test_a_full_local_store_is_allowed():
    assert run(Tasks([1], Traffic.blocks(104 * 1024)))[1].local_store_peak_bytes == 256 * 1024


def test_the_timeline_has_every_run_and_no_overlap_on_a_track(tmp_path):
    tasks = Tasks(
        np.full(50, 3200), Traffic.blocks(16384), Traffic.blocks(8192), place=[PPE] + [ANY_SPE] * 49
    )
    write_timeline(tmp_path / "t.json", run(tasks, 3)[1])
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    slices = [event for event in events if event["ph"] == "X"]
    runs = [event["dur"] for event in slices if "DMA" not in names[event["tid"]]]
    assert runs == pytest.approx([1] * 50, abs=0.002)
    assert len(slices) == 50 + 2 * 49
    for track in names:
        edges = [(event["ts"], event["ts"] + event["dur"]) for event in slices if event["tid"] == track]
        assert np.diff(np.ravel(edges)).min() > -1e-9
