"""Judges the logged SDRAM pins of every chip on every clock."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hdl.parts import Part
from raycast.jit import compiled, inner
from sim.bits import lowest_bit
from sim.commands import ACTIVATE, BURST_TERMINATE, LOAD_MODE, NOP, PRECHARGE, READ, REFRESH, WRITE
from sim.rtl.batches import PIN_WORDS
from sim.rtl.rules import gaps, in_clocks

Integers = NDArray[np.int64]

STATE_RULES = (
    "power-up wait",
    "power-up order",
    "mode register",
    "bank already open",
    "bank not open",
    "tRAS maximum",
    "refresh deadline",
    "bus contention",
    "write without data",
    "unsupported command",
)
TOO_EARLY, OUT_OF_ORDER, BAD_MODE, OPEN, CLOSED, HELD, LATE, CONTENTION, NO_DATA, UNSUPPORTED = range(10)
CKE, CS_N, RAS_N, CAS_N, WE_N, DQ_OE, _, BA, A = PIN_WORDS.values()
ANY_BANK = 4
LONG_AGO = -(1 << 40)
# Columns of `State.chips`.
OPEN_BANKS, CAS_LATENCY, ALL_PRECHARGED, REFRESHES, ROW_TO_REFRESH = range(5)


class Limits(NamedTuple):
    """`latencies` has a bit for each CAS latency that this clock allows."""

    power_up: int
    power_up_refreshes: int
    t_ras_max: int
    refresh_window: int
    latencies: int


class State(NamedTuple):
    """`last[chip, command, bank]` is a clock; `broken[rule]` is a count, then the first clock and chip."""

    last: Integers
    chips: Integers
    deadlines: Integers
    commands: Integers
    broken: Integers


@dataclass(frozen=True)
class Violation:
    """A broken rule: how often, and where first. Clocks count from power-on."""

    rule: str
    count: int
    clock: int
    chip: int

    def __str__(self) -> str:
        return f"{self.rule} broken {self.count:,} times, first by chip {self.chip} at clock {self.clock:,}"


class PinChecker:
    """Feed it every clock from power-on, as rows of the words in `PIN_WORDS`.

    Every row must be refreshed once a window. So that a short run can fail too, the rows' first deadlines
    are spread evenly over the window after the mode register is loaded, with one interval's grace.
    """

    def __init__(self, part: Part, clock_mhz: float, chips: int) -> None:
        table = gaps(part, clock_mhz)
        self._names = [*STATE_RULES, *dict.fromkeys(gap.name for gap in table)]
        rows = [
            (later, gap.earlier, gap.same_bank, gap.clocks, self._names.index(gap.name))
            for gap in table
            for later in gap.later
        ]
        self._gaps = np.array(sorted(rows), np.int64)
        self._first_gap = np.searchsorted(self._gaps[:, 0], range(NOP + 1))
        self._limits = Limits(
            power_up=math.ceil(in_clocks(part.power_up_us * 1000, clock_mhz)),
            power_up_refreshes=part.power_up_refreshes,
            t_ras_max=math.floor(in_clocks(part.t_ras_max, clock_mhz)),
            refresh_window=math.floor(in_clocks(part.refresh_window_ms * 1e6, clock_mhz)),
            latencies=sum(
                1 << cl for cl, period in part.shortest_clock.items() if in_clocks(period, clock_mhz) <= 1
            ),
        )
        self._state = State(
            last=np.full((chips, NOP, ANY_BANK + 1), LONG_AGO),
            chips=np.zeros((chips, ROW_TO_REFRESH + 1), np.int64),
            deadlines=np.full((chips, part.refreshes), -LONG_AGO),
            commands=np.zeros(NOP, np.int64),
            broken=np.zeros((len(self._names), 3), np.int64),
        )
        self.clocks = 0

    def feed(self, pins: NDArray[np.uint64]) -> None:
        _check(self._limits, self._gaps, self._first_gap, self._state, self.clocks, pins.view(np.int64))
        self.clocks += len(pins)

    def issued(self, command: int) -> int:
        """How many of `command` all chips have seen."""
        return int(self._state.commands[command])

    def violations(self) -> list[Violation]:
        """All so far, with the rows that are overdue or open too long by now."""
        state = self._state._replace(broken=self._state.broken.copy())
        for chip in range(len(state.chips)):
            _check_held(self._limits, state, self.clocks, chip, state.chips[chip, OPEN_BANKS])
            if self.clocks > state.deadlines[chip, state.chips[chip, ROW_TO_REFRESH]]:
                _flag(state.broken, LATE, self.clocks, chip)
        return [
            Violation(name, *row)
            for name, row in zip(self._names, state.broken.tolist(), strict=True)
            if row[0]
        ]


@inner()
def _flag(broken: Integers, rule: int, clock: int, chip: int) -> None:
    if broken[rule, 0] == 0:
        broken[rule, 1], broken[rule, 2] = clock, chip
    broken[rule, 0] += 1


@inner()
def _check_held(limits: Limits, state: State, clock: int, chip: int, banks: int) -> None:
    for bank in range(ANY_BANK):
        if banks >> bank & 1 and clock - state.last[chip, ACTIVATE, bank] > limits.t_ras_max:
            _flag(state.broken, HELD, clock, chip)


@inner()
def _check_state(
    limits: Limits, state: State, clock: int, chip: int, command: int, banks: int, address: int
) -> None:
    """The rules of a command other than READ and WRITE that are not a gap after an earlier one."""
    own, deadlines, broken = state.chips[chip], state.deadlines[chip], state.broken
    if clock < limits.power_up:
        _flag(broken, TOO_EARLY, clock, chip)
    if command == PRECHARGE:
        _check_held(limits, state, clock, chip, own[OPEN_BANKS] & banks)
        own[OPEN_BANKS] &= ~banks
        own[ALL_PRECHARGED] |= address >> 10 & 1
        return
    refreshed = own[REFRESHES] >= limits.power_up_refreshes
    if not own[ALL_PRECHARGED] or (command == ACTIVATE and not (refreshed and own[CAS_LATENCY])):
        _flag(broken, OUT_OF_ORDER, clock, chip)
    if own[OPEN_BANKS] & (banks if command == ACTIVATE else -1):
        _flag(broken, OPEN, clock, chip)

    if command == ACTIVATE:
        own[OPEN_BANKS] |= banks
    elif command == REFRESH:
        own[REFRESHES] += 1
        if own[CAS_LATENCY]:
            if clock > deadlines[own[ROW_TO_REFRESH]]:
                _flag(broken, LATE, clock, chip)
            deadlines[own[ROW_TO_REFRESH]] = clock + limits.refresh_window
            own[ROW_TO_REFRESH] = (own[ROW_TO_REFRESH] + 1) % len(deadlines)
    elif command == LOAD_MODE:
        # Burst length 1 and the reserved bits are zero; burst type and write mode then make no difference.
        if address & 0b1_1101_1000_0111 or banks != 1 or not limits.latencies >> (address >> 4 & 7) & 1:
            _flag(broken, BAD_MODE, clock, chip)
        if not own[CAS_LATENCY]:
            for row in range(len(deadlines)):
                deadlines[row] = clock + limits.refresh_window * min(row + 2, len(deadlines)) // len(
                    deadlines
                )
        own[CAS_LATENCY] = max(address >> 4 & 7, 1)


@compiled(_nrt=False)
def _check(
    limits: Limits, gaps: Integers, first_gap: Integers, state: State, start: int, pins: Integers
) -> None:
    last, chips, broken = state.last, state.chips, state.broken
    present = -1 if len(chips) == 64 else (1 << len(chips)) - 1
    for row in range(len(pins)):
        clock, ras, cas, we, driving = (
            start + row,
            pins[row, RAS_N],
            pins[row, CAS_N],
            pins[row, WE_N],
            pins[row, DQ_OE],
        )
        if clock >= limits.power_up and present & ~pins[row, CKE]:
            _flag(broken, UNSUPPORTED, clock, lowest_bit(~pins[row, CKE]))

        bits = driving & present
        while bits:
            chip = lowest_bit(bits)
            bits &= bits - 1
            if clock - last[chip, READ, ANY_BANK] < chips[chip, CAS_LATENCY] + 2:
                _flag(broken, CONTENTION, clock, chip)

        bits = present & ~pins[row, CS_N] & ~(ras & cas & we)
        while bits:
            chip = lowest_bit(bits)
            bits &= bits - 1
            command = (ras >> chip & 1) << 2 | (cas >> chip & 1) << 1 | we >> chip & 1
            bank = pins[row, BA + (chip >> 5)] >> (2 * chip & 63) & 3
            word, shift = A + (13 * chip >> 6), 13 * chip & 63
            address = pins[row, word] >> shift & 0x1FFF
            if shift > 51:
                address = (address & ((1 << 64 - shift) - 1) | pins[row, word + 1] << 64 - shift) & 0x1FFF
            every_bank = command == PRECHARGE and address >> 10 & 1 == 1

            for gap in range(first_gap[command], first_gap[command + 1]):
                scope = bank if gaps[gap, 2] and not every_bank else ANY_BANK
                if clock - last[chip, gaps[gap, 1], scope] < gaps[gap, 3]:
                    _flag(broken, gaps[gap, 4], clock, chip)
            last[chip, command, bank] = last[chip, command, ANY_BANK] = clock
            if every_bank:
                for other in range(ANY_BANK):
                    last[chip, command, other] = clock
            state.commands[command] += 1

            if command == BURST_TERMINATE or (command in (READ, WRITE) and address >> 10 & 1):
                _flag(broken, UNSUPPORTED, clock, chip)
            elif command in (READ, WRITE):
                if not chips[chip, OPEN_BANKS] >> bank & 1:
                    _flag(broken, CLOSED, clock, chip)
                if command == WRITE and not driving >> chip & 1:
                    _flag(broken, NO_DATA, clock, chip)
            else:
                _check_state(limits, state, clock, chip, command, 15 if every_bank else 1 << bank, address)
