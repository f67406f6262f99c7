"""The AXI top, driven by cocotbext-axi. The coroutines run inside the simulator."""

import itertools
import logging
import random

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSink, AxiStreamSource

from hdl.axi_lite import Registers
from hdl.config import Config
from hdl.ports import COUNTERS
from hdl.register_map import register_map
from hdl.verilog import to_verilog
from sim.export import write_verilog
from sim.rtl.port_bench import PinMonitor, start_clock
from tests.sim.benches import QUICK_PART, run_cocotb, sample

CONFIG = Config(chips=8, part=QUICK_PART, clock_mhz=133)
OFFSET = {register.name: register.offset for register in register_map(CONFIG)}
BUSY = 2
bench_test = cocotb.test(timeout_time=500, timeout_unit="us")


def pauses(seed, chance):
    """Runs of up to 12 clocks, so that buffers both fill and empty."""
    rng = random.Random(seed)
    while True:
        yield from [rng.random() < chance] * rng.choice([1, 1, 1, 2, 12])


def as_bytes(rows):
    return np.array(rows, "<u2").tobytes()


class Host:
    def __init__(self, board, chance):
        logging.getLogger("cocotb.voxmem_board").setLevel(logging.WARNING)
        self.board, timing = board, (board.aclk, board.aresetn, False)
        board.aresetn.value = 0
        self.requests = AxiStreamSource(AxiStreamBus.from_prefix(board, "s_axis_request"), *timing)
        self.writes = AxiStreamSource(AxiStreamBus.from_prefix(board, "s_axis_write"), *timing)
        self.responses = AxiStreamSink(AxiStreamBus.from_prefix(board, "m_axis_response"), *timing)
        self.lite = AxiLiteMaster(AxiLiteBus.from_prefix(board, "s_axi"), *timing)
        write, read = self.lite.write_if, self.lite.read_if
        channels = [self.requests, self.writes, self.responses, read.ar_channel, read.r_channel]
        for seed, channel in enumerate([*channels, write.aw_channel, write.w_channel, write.b_channel]):
            channel.set_pause_generator(pauses(seed, chance) if chance else None)
        self.pins = PinMonitor(board, board.aclk, CONFIG)
        start_clock(board.aclk, CONFIG)

    async def reset(self):
        self.board.aresetn.value = 0
        await ClockCycles(self.board.aclk, 3)
        self.board.aresetn.value = 1
        while not await self.get("status") & 1:
            pass

    async def get(self, name):
        return await self.lite.read_dword(OFFSET[name])

    async def set(self, name, value):
        return (await self.lite.write(OFFSET[name], value.to_bytes(4, "little"))).resp

    async def settle(self):
        await self.writes.wait()
        await self.requests.wait()
        while await self.get("status") & BUSY:
            pass

    async def set_extent(self, volume):
        for axis, side in zip("zyx", volume.shape, strict=True):
            assert await self.set(f"extent_{axis}", side) == AxiResp.OKAY

    async def load(self, volume):
        await self.set_extent(volume)
        await self.writes.send(as_bytes([(x, y, z, value) for (z, y, x), value in np.ndenumerate(volume)]))
        await self.settle()

    async def answers(self, quality):
        """One list's worth: the sink ends a frame at TLAST."""
        frame = await self.responses.recv()
        return np.frombuffer(frame.tdata, "<u2").reshape(-1, 32)[:, : 32 if quality else 8].tolist()


@bench_test
async def lists_come_back_under_random_pauses(board):
    host, rng = Host(board, 0.4), np.random.default_rng(0)
    volume = rng.integers(0, 1 << 16, (3, 3, 35))
    await host.reset()
    await host.load(volume)
    for quality in (0, 1):
        assert await host.set("mode", quality) == AxiResp.OKAY
        lists = [rng.integers(0, volume.shape[::-1], (length, 3)) for length in (1, 1, 90, 2, 17)]
        for points in lists:
            await host.requests.send(as_bytes(points))
        for points in lists:
            assert await host.answers(quality) == [sample(volume, point, quality) for point in points]
    assert await host.get("misses_low") == int(board.memory.core.counters__misses.value) > 0
    assert await host.get("conflicts_low") == 0

    # A short reset keeps the volume, but not the settings or the counts.
    await host.reset()
    assert [await host.get(name) for name in ("mode", "extent_x", "hits_low")] == [0, 512, 0]
    await host.set_extent(volume)
    await host.requests.send(as_bytes([(34, 2, 1)]))
    assert await host.answers(False) == [sample(volume, (34, 2, 1), False)]
    assert host.pins.violations() == []


@bench_test
async def reads_and_writes_keep_the_order_of_their_handshakes(board):
    host, volume = Host(board, 0.5), np.zeros((1, 1, 1), int)
    await host.reset()
    await host.load(volume)
    expected = []

    async def watch():
        value = 0
        while True:
            await RisingEdge(board.aclk)
            if board.s_axis_write_tvalid.value and board.s_axis_write_tready.value:
                value = int(board.s_axis_write_tdata.value) >> 48
            if board.s_axis_request_tvalid.value and board.s_axis_request_tready.value:
                expected.append([value] * 8)

    cocotb.start_soon(watch())
    await host.writes.send(as_bytes([(0, 0, 0, value) for value in range(1, 151)]))
    await host.requests.send(as_bytes([(0, 0, 0)] * 150))
    assert await host.answers(False) == expected
    assert len({row[0] for row in expected}) > 30


@bench_test
async def a_request_is_taken_every_clock(board):
    host = Host(board, 0)
    await host.reset()
    await host.requests.send(as_bytes([(1, 1, 1)] * 300))
    frame = await host.responses.recv()
    clock_ps = 2 * round(500_000 / CONFIG.clock_mhz)
    assert (frame.sim_time_end - frame.sim_time_start) // clock_ps == 299


@bench_test
async def tlast_keeps_its_place_when_everything_is_full(board):
    host = Host(board, 0)
    await host.reset()
    host.responses.pause = True
    lengths = [1, 2, 3, 5] * 12
    for length in lengths:
        await host.requests.send(as_bytes([(1, 1, 1)] * length))
    await ClockCycles(board.aclk, 200)
    assert not board.s_axis_request_tready.value
    host.responses.pause = False
    assert [len(await host.answers(False)) for _ in lengths] == lengths


@bench_test
async def registers_refuse_what_the_map_does_not_allow(board):
    host = Host(board, 0.3)
    await host.reset()
    names = "identity", "build", "max_extent_z"
    assert [await host.get(name) for name in names] == [0x564F584D, 0x108, 512]
    for name, value in [
        ("extent_x", 0),
        ("extent_y", 513),
        ("extent_z", 1 << 16 | 5),
        ("mode", 2),
        ("build", 1),
    ]:
        before = await host.get(name)
        assert await host.set(name, value) == AxiResp.SLVERR
        assert await host.get(name) == before
    assert (await host.lite.read(0xFC, 4)).resp == AxiResp.SLVERR

    assert await host.set("extent_x", 0x123) == AxiResp.OKAY
    await host.lite.write_byte(OFFSET["extent_x"], 0x45)
    assert await host.get("extent_x") == 0x145

    host.responses.set_pause_generator(itertools.repeat(True))
    await host.requests.send(as_bytes([(1, 1, 1)]))
    await host.requests.wait()
    assert await host.set("extent_x", 7) == AxiResp.SLVERR
    assert await host.get("status") & BUSY
    host.responses.set_pause_generator(itertools.repeat(False))
    await host.settle()
    assert await host.set("extent_x", 7) == AxiResp.OKAY
    assert host.pins.violations() == []


@bench_test
async def counters_read_whole_across_a_carry(registers):
    start_clock(registers.clk, CONFIG)
    registers.rst.value = 1
    lite = AxiLiteMaster(AxiLiteBus.from_prefix(registers, "bus_"), registers.clk, registers.rst)
    await ClockCycles(registers.clk, 2)
    registers.rst.value = 0

    async def count(counter, start):
        for value in itertools.count(start):
            counter.value = value
            await RisingEdge(registers.clk)

    for name, clocks_to_carry in itertools.product(COUNTERS, range(14)):
        start = (0xABCD << 32) - clocks_to_carry
        counting = cocotb.start_soon(count(getattr(registers, f"counters__{name}"), start))
        low, high = [await lite.read_dword(OFFSET[f"{name}_{half}"]) for half in ("low", "high")]
        assert 0 <= (high << 32 | low) - start < 10
        counting.cancel()


def test_the_board(tmp_path):
    run_cocotb(
        tmp_path,
        write_verilog(CONFIG, tmp_path, "axi").sources,
        __name__,
        "lists_come_back_under_random_pauses",
        "reads_and_writes_keep_the_order_of_their_handshakes",
        "a_request_is_taken_every_clock",
        "tlast_keeps_its_place_when_everything_is_full",
        "registers_refuse_what_the_map_does_not_allow",
    )


def test_counters_read_whole_across_a_carry(tmp_path):
    source = tmp_path / "registers.v"
    source.write_text(to_verilog(Registers(CONFIG), "registers"))
    run_cocotb(tmp_path, [source], __name__, "counters_read_whole_across_a_carry", top="registers")
