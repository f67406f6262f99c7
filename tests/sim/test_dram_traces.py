import itertools
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdl.config import Config
from hdl.parts import PAPER_2MX8
from raycast.errors import InputError
from raycast.settings import Mode
from raycast.trace import Trace
from sim import dram_traces
from sim.engines import Drive
from sim.simulate import simulate_trace
from tests.cli import voxmem

EXTENT = (70, 67, 40)
CONFIGS = [
    Config(),
    Config(lanes=8),
    Config(chips=8),
    Config(arch="paper"),
    Config(layout="linear"),
    Config(part=PAPER_2MX8, block=(8, 8, 8), lanes=8),
]


def trace_of(points, mode=Mode.FAST, extent=EXTENT, pieces=3):
    points = np.array(points, np.uint16).reshape(-1, 3)
    return Trace(extent, mode, lambda: iter(np.array_split(points, pieces)))


def walk(seed, length):
    steps = np.random.default_rng(seed).integers(-1, 2, (length, 3))
    return np.add(np.cumsum(steps, axis=0), (31, 63, 0)) % EXTENT


def decode(address, config, burst):
    """As both simulators map channel:bank:row:column on a 16-bit channel: bursts first, then each field."""
    part = config.part
    address, column = divmod(address // (2 * burst), part.columns // burst)
    address, row = divmod(address, part.rows)
    chip, bank = divmod(address, part.banks)
    return chip, bank, row, column * burst


def read_dramsim3(path):
    lines = [re.fullmatch(r"0x([0-9A-F]+) READ (\d+)\n", line) for line in path.read_text().splitlines(True)]
    return [(int(line[1], 16), int(line[2])) for line in lines]


def read_ramulator(path):
    return [
        int(re.fullmatch(r"LD 0x([0-9A-F]+)\n", line)[1], 16) for line in path.read_text().splitlines(True)
    ]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("exports") / "reads.trace"


@given(st.sampled_from(CONFIGS), st.sampled_from(Mode), st.integers(0, 999), st.sampled_from([1, 8]))
def test_an_open_page_replay_counts_what_the_memory_does(path, config, mode, seed, burst):
    trace = trace_of(walk(seed, 150), mode)
    exported = dram_traces.write_ramulator(path, trace, config)
    open_rows, reads, misses = {}, np.zeros(config.chips), np.zeros(config.chips)
    for address in read_ramulator(path):
        chip, bank, row, _ = decode(address, config, burst)
        reads[chip] += 1
        misses[chip] += open_rows.get((chip, bank)) != row
        open_rows[chip, bank] = row
    memory = simulate_trace(trace, config, Drive("model"))
    assert reads.tolist() == memory.profile.reads_per_chip.tolist()
    assert misses.tolist() == memory.profile.misses_per_chip.tolist()
    assert exported == (150, memory.counts.voxel_reads)


@pytest.mark.parametrize("config", [config for config in CONFIGS if config.lanes == 1])
@pytest.mark.parametrize("mode", Mode)
def test_each_request_reads_its_own_voxels(path, config, mode):
    points = [(0, 0, 0), (69, 66, 39), (31, 63, 31), (68, 0, 20)]
    dram_traces.write_dramsim3(path, trace_of(points, mode), config)
    expected = Counter()
    for cycle, point in enumerate(points):
        for offset in itertools.product(range(-1, 3), repeat=3):
            voxel = np.add(point, offset)
            outer = sum(step in (-1, 2) for step in offset)
            if outer <= (mode is Mode.QUALITY) and (voxel >= 0).all() and (voxel < EXTENT).all():
                expected[tuple(config.addressing.locate(*voxel.tolist())), cycle] += 1
    assert Counter((decode(address, config, 1), cycle) for address, cycle in read_dramsim3(path)) == expected


def test_the_papers_worked_address(path):
    dram_traces.write_dramsim3(path, trace_of([(100, 201, 302)], extent=(512,) * 3), Config(arch="paper"))
    module, unit, row, column = 2, 4, 1203, 401
    assert read_dramsim3(path)[0] == ((((module * 8 + unit) * 2048 + row) * 1024 + column) * 2, 0)


def test_cycles_count_requests_across_chunks_and_writes(path):
    trace = trace_of(walk(1, 3 * dram_traces.REQUESTS_A_WRITE + 5) % 39, pieces=2)
    dram_traces.write_dramsim3(path, trace)
    assert [cycle for _, cycle in read_dramsim3(path)] == np.arange(6149).repeat(8).tolist()


def test_a_bad_trace_leaves_the_old_file(path):
    path.write_text("old")
    with pytest.raises(InputError, match="outside the extent"):
        dram_traces.write_ramulator(path, trace_of([(1, 1, 1), (1, 1, 1), (1, 1, 40)]))
    assert path.read_text() == "old"


@pytest.mark.parametrize(("kind", "read"), [("dramsim3", read_dramsim3), ("ramulator", read_ramulator)])
def test_the_command_writes_the_reads_that_run_counts(tmp_path, kind, read):
    job = "--phantom", 24, "--size", 24, "--lanes", 8, "--json"
    written = voxmem("trace", *job, "--format", kind, "--out", tmp_path / "t").json
    run = voxmem("run", *job, "--engine", "model", "--out", tmp_path).json
    assert len(read(tmp_path / "t")) == written["voxel_reads"] == run["voxel_reads"] > 0
    assert written["address_bits"] == {"chip": 6, "bank": 2, "row": 13, "column": 9, "byte": 1}


def test_the_command_spares_folders_and_the_volume(tmp_path):
    np.save(tmp_path / "v.npy", np.arange(64).reshape(4, 4, 4))
    for out, reason in [(tmp_path, "is a folder"), (tmp_path / "v.npy", "the volume itself")]:
        outcome = voxmem("trace", tmp_path / "v.npy", "--out", out)
        assert outcome.status == 2 and reason in outcome.stderr
