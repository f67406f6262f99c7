"""The SDRAM's rules, from the part's own figures. Nothing here comes from the controller's timing."""

import math
from typing import NamedTuple

from hdl.parts import Part
from sim.commands import ACTIVATE, LOAD_MODE, NOP, PRECHARGE, READ, REFRESH, WRITE

ANY_COMMAND = tuple(range(NOP))


class Gap(NamedTuple):
    """Any of `later` must come at least `clocks` after `earlier`, in the same bank or in any."""

    name: str
    earlier: int
    later: tuple[int, ...]
    same_bank: bool
    clocks: int


def in_clocks(nanoseconds: float, clock_mhz: float) -> float:
    return round(nanoseconds * clock_mhz / 1000, 6)


def gaps(part: Part, clock_mhz: float) -> list[Gap]:
    def least(nanoseconds: float) -> int:
        return math.ceil(in_clocks(nanoseconds, clock_mhz))

    return [
        Gap("tRCD", ACTIVATE, (READ, WRITE), True, least(part.t_rcd)),
        Gap("tRAS", ACTIVATE, (PRECHARGE,), True, least(part.t_ras)),
        Gap("tRC", ACTIVATE, (ACTIVATE,), True, least(part.t_rc)),
        Gap("tRC", ACTIVATE, (REFRESH,), False, least(part.t_rc)),
        Gap("tRRD", ACTIVATE, (ACTIVATE,), False, least(part.t_rrd)),
        Gap("tRP", PRECHARGE, (ACTIVATE,), True, least(part.t_rp)),
        Gap("tRP", PRECHARGE, (REFRESH, LOAD_MODE), False, least(part.t_rp)),
        Gap("tWR", WRITE, (PRECHARGE,), True, max(least(part.t_wr), part.t_wr_clocks)),
        Gap("tRFC", REFRESH, ANY_COMMAND, False, least(part.t_rfc)),
        Gap("tMRD", LOAD_MODE, ANY_COMMAND, False, part.t_mrd_clocks),
    ]
