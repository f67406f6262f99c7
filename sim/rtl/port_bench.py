"""A cocotb bench that drives the native ports of `voxmem_board` from Python, clock by clock."""

import random
from collections.abc import Sequence
from functools import cache
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge, Timer
from numpy.typing import ArrayLike, NDArray

from hdl.config import Config
from hdl.layout import show_shape
from hdl.ports import COUNTERS
from raycast.errors import InputError
from raycast.settings import Mode
from sim.contents import Voxels
from sim.errors import DesignHang
from sim.requests import one_each, pack, packs
from sim.rtl.batches import (
    PIN_WORDS,
    RESET_CLOCKS,
    WORDS_PER_CLOCK,
    half_period_ps,
    log_entry,
    patience,
    response_words,
)
from sim.rtl.build import board_parameters
from sim.rtl.checker import PinChecker, Violation
from sim.rtl.scoreboard import returned_voxels

CLOCKS_PER_CHECK = 4096
# Time for the last write to reach its pins, and the last event its counter.
TAIL_CLOCKS = 8


@cache
def _record(board: Any, config: Config) -> tuple[PinChecker, list[bytes]]:
    """One for the whole simulation, because the SDRAMs keep their state from one cocotb test to the next."""
    return PinChecker(config.part, config.clock_mhz, config.chips), []


class PinMonitor:
    """Judges the SDRAM pins of a `voxmem_board`, on either bus. Create one in each test, before its clock."""

    def __init__(self, board: Any, clock: Any, config: Config) -> None:
        self._checker, self._log = _record(board, config)
        self._pins = {name: getattr(board, name) for name in PIN_WORDS}
        # Tests end at rising edges, and so would stop a watcher of those a clock short.
        cocotb.start_soon(self._watch(FallingEdge(clock)))

    async def _watch(self, edge: FallingEdge) -> None:
        if not get_sim_time():
            # Initial values have not reached the pins yet.
            await Timer(1, "step")
        while True:
            await edge
            self._log.append(log_entry({name: int(pin.value) for name, pin in self._pins.items()}))
            if len(self._log) == CLOCKS_PER_CHECK:
                self._check()

    def _check(self) -> None:
        self._checker.feed(np.frombuffer(bytearray().join(self._log), np.uint64).reshape(-1, WORDS_PER_CLOCK))
        self._log.clear()

    def violations(self) -> list[Violation]:
        """Every SDRAM rule that has been broken so far."""
        self._check()
        return self._checker.violations()


def start_clock(clock: Any, config: Config) -> None:
    Clock(clock, 2 * half_period_ps(config), "ps").start(start_high=False)


def _as_integers(rows: NDArray[np.uint16]) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in rows.astype("<u2")]


def _whole_numbers(name: str, given: ArrayLike) -> NDArray[np.uint16]:
    numbers = np.asarray(given)
    if not ((numbers >= 0) & (numbers < 1 << 16) & (numbers == np.floor(numbers))).all():
        raise InputError(f"{name} must be whole numbers from 0 to 65535")
    return numbers.astype(np.uint16)


class PortBench:
    """Starts the clock and the pin checker. Create one in each test, and await one call at a time.

    idle, back_pressure: the chance in each clock that nothing new is offered, and that no response is taken.
    cycles: of the last `fetch`, from its first request to its last response.
    """

    def __init__(
        self, board: Any, config: Config, *, idle: float = 0, back_pressure: float = 0, seed: int = 0
    ) -> None:
        if not (0 <= idle < 1 and 0 <= back_pressure < 1):
            raise InputError(
                f"idle and back_pressure must be from 0 to below 1, not {idle} and {back_pressure}"
            )
        widths = len(board.cke), len(board.request__payload)
        if widths != (config.chips, board_parameters(config)["REQUEST_BITS"]):
            raise InputError(f"the board was not built for {config.chips} chips and {config.lanes} lanes")
        self.board, self.config, self.idle, self.back_pressure = board, config, idle, back_pressure
        self.extent, self.cycles = config.addressing.max_extent, 0
        self._random, self._edge = random.Random(seed), RisingEdge(board.clk)
        for name in (
            "request__valid",
            "request__payload",
            "write__valid",
            "write__payload",
            "quality",
            "extent",
        ):
            getattr(board, name).value = 0
        board.rst.value = board.response__ready.value = 1
        self._monitor = PinMonitor(board, board.clk, config)
        start_clock(board.clk, config)

    async def reset(self) -> None:
        """Return once the memory is ready. The first call waits out the SDRAMs' power-up."""
        self.board.rst.value = 1
        await ClockCycles(self.board.clk, RESET_CLOCKS)
        self.board.rst.value = 0
        self.set_extent(self.extent)
        await self._until("ready", 1)

    def set_extent(self, extent: Sequence[int]) -> None:
        """The volume's size along x, y and z. `load` sets it too."""
        self.config.check_extent(tuple(extent))
        self.extent = tuple(extent)
        [self.board.extent.value] = _as_integers(np.array([extent]))

    async def load(self, volume: ArrayLike) -> None:
        """Write a whole volume, indexed [z, y, x], through the write port."""
        voxels = _whole_numbers("voxels", volume)
        if voxels.ndim != 3:
            raise InputError(f"a volume has three axes, not {voxels.ndim}")
        self.set_extent(voxels.shape[::-1])
        await self.write(np.indices(voxels.shape).reshape(3, -1).T[:, ::-1], voxels.ravel())

    async def write(self, points: ArrayLike, values: ArrayLike) -> None:
        """Write one value at each row (x, y, z) of `points`."""
        rows = np.column_stack([self._inside(points), _whole_numbers("values", values)])
        await self._exchange("write", _as_integers(rows), 0)

    async def fetch(self, points: ArrayLike, mode: Mode = Mode.FAST) -> Voxels:
        """For each reference point (x, y, z), its 8 or 32 voxels. Eight lanes take fast samples packed."""
        samples, mode = self._inside(points), Mode(mode)
        requests = pack(samples) if packs(self.config, mode) else one_each(samples)
        rows = requests.points
        if len(requests.lanes):
            rows = np.hstack([rows, requests.lanes.view("<u2")])
        self.board.quality.value = int(mode == Mode.QUALITY)
        answers, self.cycles = await self._exchange("request", _as_integers(rows), len(rows))
        words = response_words(self.config)
        raw = b"".join(answer.to_bytes(2 * words, "little") for answer in answers)
        return returned_voxels(np.frombuffer(bytearray(raw), "<u2").reshape(-1, words), requests, mode)

    def counters(self) -> dict[str, int]:
        return {name: int(getattr(self.board, f"counters__{name}").value) for name in COUNTERS}

    def violations(self) -> list[Violation]:
        """Every SDRAM rule that has been broken so far."""
        return self._monitor.violations()

    def _inside(self, points: ArrayLike) -> NDArray[np.uint16]:
        rows = np.ascontiguousarray(_whole_numbers("points", points))
        if rows.ndim != 2 or rows.shape[1] != 3:
            raise InputError(f"points must be rows of x, y, z, not an array of shape {rows.shape}")
        if len(outside := rows[(rows >= self.extent).any(axis=1)]):
            raise InputError(f"point {outside[0].tolist()} is outside the extent {show_shape(self.extent)}")
        return rows

    async def _until(self, port: str, level: int) -> None:
        for _ in range(patience(self.config)):
            await self._edge
            if getattr(self.board, port).value == level:
                return
        raise DesignHang(f"the design hung: `{port}` did not become {level}")

    async def _exchange(self, stream: str, payloads: list[int], expected: int) -> tuple[list[int], int]:
        """Send `payloads` and take `expected` responses; return those and the clocks that it took."""
        board, chance, limit = self.board, self._random.random, patience(self.config)
        payload, valid, ready = (
            getattr(board, f"{stream}__{name}") for name in ("payload", "valid", "ready")
        )
        answers: list[int] = []
        sent = clocks = quiet = 0
        offered = False
        while sent < len(payloads) or len(answers) < expected:
            if not offered and sent < len(payloads) and chance() >= self.idle:
                payload.value, offered = payloads[sent], True
            listening = chance() >= self.back_pressure
            valid.value, board.response__ready.value = offered, listening
            await self._edge
            quiet += listening
            if offered and ready.value:
                sent, offered, quiet = sent + 1, False, 0
            if listening and board.response__valid.value:
                answers.append(int(board.response__payload.value))
                quiet = 0
            clocks += sent > 0
            if quiet > limit:
                raise DesignHang(f"the design hung: it took and answered nothing for {limit:,} clocks")
        valid.value = 0
        await self._until("busy", 0)
        await ClockCycles(board.clk, TAIL_CLOCKS)
        return answers, clocks
