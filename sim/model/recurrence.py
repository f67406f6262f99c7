"""The memory's timing as a recurrence over memory cycles.

A cycle is dispatched when a credit is free, each unit that it needs issues READ as early as its own state
allows, and cycles retire in order. Clock 0 is the one in which the first request is taken.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hdl.latency import DISPATCH_TO_HEAD, RETIRE_TO_CREDIT
from hdl.layout import CHIP_BITS
from raycast.jit import compiled, inner
from sim.bits import lowest_bit
from sim.commands import ACTIVATE, PRECHARGE, READ, REFRESH
from sim.requests import LANE_VALID

Integers = NDArray[np.int64]

# Rows of `State.units`: the earliest clock for any command, for ACTIVATE and for PRECHARGE; the next
# refresh; and counts.
FREE, MAY_ACTIVATE, MAY_PRECHARGE, REFRESH_DUE, READS, MISSES, REOPENS = range(7)
# Entries of `State.totals`. The last three are clocks in which nothing retired, by cause.
CYCLES, LAST_DISPATCH, LAST_ACCEPT, LAST_RETIRE, LOGGED, HANDSHAKE_WAIT, MISS_WAIT, REFRESH_WAIT = range(8)
NO_PAGE = -1
RING = 256

# Sets of window positions, as bit x + 4y + 16z.
CORNER_BITS = 0x0033_0033
X_BITS, Y_BITS = 0x1111_1111_1111_1111, 0x000F_000F_000F_000F

CHIPS = 1 << CHIP_BITS


class Design(NamedTuple):
    """A configuration as plain integers. Commands before `log_until` are logged."""

    t_rcd: int
    t_rp: int
    t_rrd: int
    t_rfc: int
    activate_to_precharge: int
    refresh_interval: int
    banks: int
    queue_depth: int
    lockstep: int
    read_to_retire: int
    retire_to_response: int
    log_until: int


class State(NamedTuple):
    """`tags` and `open_pages` are indexed by bank and chip, which are the low bits of a page key."""

    units: Integers
    tags: Integers
    open_pages: Integers
    retire_ring: Integers
    totals: Integers
    latencies: Integers
    log: Integers


@inner()
def log_command(design: Design, state: State, clock: int, chip: int, command: int) -> None:
    if clock < design.log_until:
        state.log[state.totals[LOGGED]] = (clock << CHIP_BITS | chip) << 3 | command
        state.totals[LOGGED] += 1


@inner()
def refresh(design: Design, state: State, chip: int) -> None:
    units = state.units
    closing = max(units[REFRESH_DUE, chip], units[FREE, chip], units[MAY_PRECHARGE, chip])
    refreshing = max(closing + design.t_rp, units[MAY_ACTIVATE, chip])
    log_command(design, state, closing, chip, PRECHARGE)
    log_command(design, state, refreshing, chip, REFRESH)
    units[FREE, chip] = refreshing + 1
    units[MAY_ACTIVATE, chip] = refreshing + design.t_rfc
    units[REFRESH_DUE, chip] += design.refresh_interval
    for bank in range(design.banks):
        state.open_pages[bank << CHIP_BITS | chip] = NO_PAGE


@inner()
def open_page(design: Design, state: State, page: int, arrival: int) -> tuple[int, int, int]:
    """Bring a unit to the READ of a page that is closed, or that a refresh is about to close.

    Returns the READ's clock, what it waited for, and 1 for a miss.
    """
    units = state.units
    chip, place = page & (CHIPS - 1), page & ((design.banks << CHIP_BITS) - 1)
    missed = int(state.tags[place] != page)
    state.tags[place] = page
    units[MISSES, chip] += missed
    units[REOPENS, chip] += 1 - missed
    cause = MISS_WAIT if missed else REFRESH_WAIT
    while True:
        closed = state.open_pages[place] == NO_PAGE
        clock = max(arrival, units[FREE, chip], units[MAY_ACTIVATE if closed else MAY_PRECHARGE, chip])
        if clock >= units[REFRESH_DUE, chip]:
            refresh(design, state, chip)
            if units[MAY_ACTIVATE, chip] > arrival:
                cause = REFRESH_WAIT
        elif closed:
            log_command(design, state, clock, chip, ACTIVATE)
            state.open_pages[place] = page
            units[MAY_ACTIVATE, chip] = clock + design.t_rrd
            units[MAY_PRECHARGE, chip] = clock + design.activate_to_precharge
            return clock + design.t_rcd, cause, missed
        else:
            log_command(design, state, clock, chip, PRECHARGE)
            state.open_pages[place] = NO_PAGE
            units[FREE, chip] = clock + 1
            units[MAY_ACTIVATE, chip] = max(units[MAY_ACTIVATE, chip], clock + design.t_rp)


@inner()
def positions_inside(first: int, side: int, unit_bits: int, stride: int) -> int:
    """The window positions whose coordinate along one axis lies in the volume."""
    bits = 0
    for position in range(4):
        if 0 <= first + position < side:
            bits |= unit_bits << stride * position
    return bits


@inner()
def read_together(
    design: Design,
    state: State,
    pages: Integers,
    window_chips: Integers,
    x: int,
    y: int,
    z: int,
    arrival: int,
) -> int:
    """The usual cycle, in loops over all chips that compile to SIMD. Returns the last READ's clock.

    Returns 0, with nothing changed, if the window spans two pages or a chip must open a page or refresh.
    """
    page = (pages[0, x] ^ pages[1, y] ^ pages[2, z]) & -CHIPS
    if (
        pages[0, x] ^ pages[0, x + 3] | pages[1, y] ^ pages[1, y + 3] | pages[2, z] ^ pages[2, z + 3]
    ) >= CHIPS:
        return 0
    needed = window_chips[x & 3 | (y & 3) << 2 | (z & 3) << 4]
    units, open_pages = state.units, state.open_pages[page & (design.banks * CHIPS - 1) :]
    last_read = held_up = 0
    for chip in range(CHIPS):
        clock = max(arrival, units[FREE, chip])
        held_up |= needed[chip] & (open_pages[chip] ^ (page | chip) | (clock >= units[REFRESH_DUE, chip]))
        last_read = max(last_read, needed[chip] & clock)
    if held_up:
        return 0
    free, reads = units[FREE], units[READS]
    for chip in range(CHIPS):
        free[chip] = max(free[chip], needed[chip] & arrival) - needed[chip]
        reads[chip] -= needed[chip]
    return last_read


@compiled(_nrt=False)
def advance(
    design: Design,
    state: State,
    pages: Integers,
    extent: tuple[int, int, int],
    cycle_bits: Integers,
    window_chips: Integers,
    points: NDArray[np.uint16],
    lanes: NDArray[np.uint8],
    misses: NDArray[np.uint8],
) -> None:
    """Serve requests of the cycles in `cycle_bits`, or of their `lanes`, and note each one's `misses`.

    window_chips: where a request is one cycle of many chips, those for each phase of the window; else empty.
    """
    totals, ring, open_pages, latencies = state.totals, state.retire_ring, state.open_pages, state.latencies
    free, due, reads = state.units[FREE], state.units[REFRESH_DUE], state.units[READS]
    xs, ys, zs = pages[0], pages[1], pages[2]
    place_mask = np.uint64((design.banks << CHIP_BITS) - 1)
    cycles, dispatch, retire = totals[CYCLES], totals[LAST_DISPATCH], totals[LAST_RETIRE]
    accept, packed = totals[LAST_ACCEPT], len(lanes) > 0

    for request in range(len(points)):
        before = 0 if packed else 1
        x, y, z = points[request, 0] - before, points[request, 1] - before, points[request, 2] - before
        usable = -1
        if min(x, y, z) < 0 or x + 4 > extent[0] or y + 4 > extent[1] or z + 4 > extent[2]:
            usable = positions_inside(x, extent[0], X_BITS, 1) & positions_inside(y, extent[1], Y_BITS, 4)
            usable &= positions_inside(z, extent[2], 0xFFFF, 16)
        if packed:
            wanted = 0
            for lane in range(8):
                byte = int(np.int64(lanes[request, lane]))
                wanted |= (CORNER_BITS if byte & LANE_VALID else 0) << (byte & 63)
            usable &= wanted

        missed = 0
        for cycle in range(len(cycle_bits)):
            dispatch = max(dispatch + 1, ring[(cycles - design.queue_depth) & (RING - 1)] + RETIRE_TO_CREDIT)
            if cycle == 0:
                accept = dispatch
            arrival = dispatch + DISPATCH_TO_HEAD
            # A cycle that needs no unit still passes the modules, as if it had been read a clock early.
            last_read, cause = arrival - 1, HANDSHAKE_WAIT
            if design.lockstep:
                arrival = max(arrival, retire + 1)

            bits = cycle_bits[cycle] & usable
            if len(window_chips) and usable == -1 and arrival >= design.log_until:
                together = read_together(design, state, pages, window_chips, x, y, z, arrival)
                if together:
                    last_read, bits = together, 0
            while bits:
                at = lowest_bit(bits)
                bits &= bits - 1
                # Unsigned indices spare Numba's test for negative ones.
                page = (
                    xs[np.uint64(x + (at & 3))]
                    ^ ys[np.uint64(y + (at >> 2 & 3))]
                    ^ zs[np.uint64(z + (at >> 4))]
                )
                chip = np.uint64(page & (CHIPS - 1))
                clock = max(arrival, free[chip])
                if open_pages[np.uint64(page) & place_mask] != page or clock >= due[chip]:
                    clock, waited_for, miss = open_page(design, state, page, arrival)
                    missed += miss
                    if clock > last_read:
                        cause = waited_for
                if clock < design.log_until:
                    log_command(design, state, clock, page & (CHIPS - 1), READ)
                free[chip] = clock + 1
                reads[chip] += 1
                last_read = max(last_read, clock)

            retire += 1
            wait = last_read + design.read_to_retire - retire
            if wait > 0:
                # The wait that there would be with every page open is not the fault of a miss or refresh.
                handshake = min(wait, max(arrival + design.read_to_retire - retire, 0))
                totals[HANDSHAKE_WAIT] += handshake
                totals[cause] += wait - handshake
                retire += wait
            ring[cycles & (RING - 1)] = retire
            cycles += 1

        misses[request] = missed
        latencies[min(retire + design.retire_to_response - accept, len(latencies) - 1)] += 1

    totals[CYCLES], totals[LAST_DISPATCH], totals[LAST_RETIRE] = cycles, dispatch, retire
    totals[LAST_ACCEPT] = accept
