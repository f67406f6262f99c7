"""Hand-made command sequences at 100 MHz: each rule is probed exactly on time and one clock out."""

from dataclasses import replace

import numpy as np
import pytest

from hdl.parts import MT48LC16M16
from sim.commands import ACTIVATE, BURST_TERMINATE, LOAD_MODE, NOP, PRECHARGE, READ, REFRESH, WRITE
from sim.rtl.batches import PIN_WORDS, WORDS_PER_CLOCK
from sim.rtl.checker import PinChecker

PART = replace(MT48LC16M16, power_up_us=1, power_up_refreshes=2, t_rc=80, t_ras_max=3000)
ALL, CL2 = 1 << 10, 2 << 4
POWER_UP = [(100, PRECHARGE, 0, ALL), (102, REFRESH), (109, REFRESH), (116, LOAD_MODE, 0, CL2)]
START = 118


def broken(commands, *, power_up=POWER_UP, part=PART, clock_mhz=100, chip=0, drive=True, until=0):
    """The rules that one chip breaks. Commands are (clocks after power-up, command, bank, address)."""
    schedule = {at: rest for at, *rest in [*power_up, *((START + at, *rest) for at, *rest in commands)]}
    checker, rows = PinChecker(part, clock_mhz, 64), bytearray()
    for clock in range(max(max(schedule), START + until) + 1):
        command, bank, address = (*schedule.get(clock, [NOP]), 0, 0)[:3]
        pins = {
            "cke": 2**64 - 1,
            "cs_n": 2**64 - 1 - (1 << chip),
            "ras_n": (command >> 2) << chip,
            "cas_n": (command >> 1 & 1) << chip,
            "we_n": (command & 1) << chip,
            "dq_oe": (command == WRITE and drive) << chip,
            "ba": bank << 2 * chip,
            "a": address << 13 * chip,
        }
        logged = sum(value << 64 * PIN_WORDS[name] for name, value in pins.items())
        rows += logged.to_bytes(8 * WORDS_PER_CLOCK, "little")
    checker.feed(np.frombuffer(rows, np.uint64).reshape(-1, WORDS_PER_CLOCK))
    return {violation.rule for violation in checker.violations() if violation.chip == chip}


@pytest.mark.parametrize(
    ("rule", "before", "on_time", "command"),
    [
        ("tRCD", [(0, ACTIVATE)], 2, (READ,)),
        ("tRCD", [(0, ACTIVATE, 3)], 2, (WRITE, 3)),
        ("tRAS", [(0, ACTIVATE)], 5, (PRECHARGE,)),
        ("tRAS", [(0, ACTIVATE, 2)], 5, (PRECHARGE, 0, ALL)),
        ("tRC", [(0, ACTIVATE), (5, PRECHARGE)], 8, (ACTIVATE,)),
        ("tRC", [(0, ACTIVATE, 1), (5, PRECHARGE, 1)], 8, (REFRESH,)),
        ("tRRD", [(0, ACTIVATE)], 2, (ACTIVATE, 1)),
        ("tRP", [(0, ACTIVATE), (9, PRECHARGE)], 11, (ACTIVATE,)),
        ("tRP", [(0, PRECHARGE, 0, ALL)], 2, (ACTIVATE, 3)),
        ("tRP", [(0, PRECHARGE, 0, ALL)], 2, (REFRESH,)),
        ("tWR", [(0, ACTIVATE), (9, WRITE)], 11, (PRECHARGE,)),
        ("tRFC", [(0, REFRESH)], 7, (ACTIVATE,)),
        ("tMRD", [(0, LOAD_MODE, 0, CL2)], 2, (ACTIVATE,)),
        ("bus contention", [(0, ACTIVATE), (2, READ)], 6, (WRITE,)),
    ],
)
def test_minimum_gaps(rule, before, on_time, command):
    assert broken([*before, (on_time, *command)]) == set()
    assert broken([*before, (on_time - 1, *command)]) == {rule}


def test_a_row_may_stay_open_only_so_long():
    assert broken([(0, ACTIVATE), (300, PRECHARGE)]) == set()
    assert broken([(0, ACTIVATE), (301, PRECHARGE)]) == {"tRAS maximum"}
    assert broken([(0, ACTIVATE)], until=301) == {"tRAS maximum"}


def test_every_row_is_refreshed_once_a_window():
    part = replace(PART, refreshes=4, refresh_window_ms=0.004)
    first_round = [(at, REFRESH) for at in (10, 100, 200, 300)]
    assert broken([*first_round, (410, REFRESH)], part=part) == set()
    assert broken([*first_round, (411, REFRESH)], part=part) == {"refresh deadline"}
    assert broken([], part=part, until=200) == {"refresh deadline"}


@pytest.mark.parametrize(
    ("rule", "commands"),
    [
        ("bank not open", [(0, ACTIVATE), (2, READ, 1)]),
        ("bank already open", [(0, ACTIVATE), (9, ACTIVATE)]),
        ("bank already open", [(0, ACTIVATE), (9, REFRESH)]),
        ("mode register", [(0, LOAD_MODE, 0, CL2 | 1)]),
        ("mode register", [(0, LOAD_MODE, 0, 1 << 4)]),
        ("unsupported command", [(0, BURST_TERMINATE)]),
        ("unsupported command", [(0, ACTIVATE), (2, READ, 0, ALL)]),
    ],
)
def test_commands_in_the_wrong_state(rule, commands):
    assert broken(commands) == {rule}


def test_a_write_must_drive_the_bus():
    assert broken([(0, ACTIVATE), (2, WRITE)], drive=False) == {"write without data"}


def test_the_cas_latency_must_suit_the_clock():
    assert broken([], part=replace(PART, t_ck_cl2=10.1)) == {"mode register"}


@pytest.mark.parametrize("left_out", range(len(POWER_UP)))
def test_power_up_needs_every_step(left_out):
    assert broken([(0, ACTIVATE)], power_up=POWER_UP[:left_out] + POWER_UP[left_out + 1 :]) == {
        "power-up order"
    }


def test_power_up_needs_its_wait():
    assert broken([], power_up=[(99, PRECHARGE, 0, ALL), *POWER_UP[1:]]) == {"power-up wait"}


def test_every_chips_pins_are_decoded():
    for chip in range(64):
        commands = [(0, ACTIVATE, 3, 0x1FFF), (2, READ, 3, 0x1BFF), (4, PRECHARGE, 0, ALL)]
        assert broken(commands, chip=chip) == {"tRAS"}
