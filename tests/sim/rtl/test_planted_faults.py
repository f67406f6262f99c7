"""Each fault is planted in the design alone; the chips, the checker and the scoreboard stay as they are."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from amaranth import Module, Signal

import hdl.unit
import hdl.zeta
from hdl.core import Voxmem
from hdl.page_cache import PageCache
from hdl.parts import MT48LC16M16
from hdl.verilog import to_verilog
from raycast.settings import Mode
from sim.contents import NO_VOLUME
from sim.engines import Engine
from sim.errors import DesignHang
from sim.requests import one_each
from sim.rtl.bench import TraceBench
from sim.rtl.board import open_board
from tests.memory_oracles import quick, scattered
from tests.sim.rtl.traffic import CLEAN, soak

# On real parts some rules hide behind others. On these, each timer is the one that binds.
SLOW_RRD = quick(chips=8, part=replace(MT48LC16M16, t_rrd=50, t_rc=60, refreshes=8, refresh_window_ms=0.0172))
SLOW_RC = quick(chips=8, part=replace(MT48LC16M16, t_rc=90))


def mistimed(config, **changes):
    faulty = copy.copy(config)
    vars(faulty)["timing"] = replace(config.timing, **changes)
    return to_verilog(Voxmem(faulty))


def trace_outcome(design):
    extent = (40, 40, 20)
    with open_board(SLOW_RRD, Engine.ICARUS, extent, design=design) as board:
        bench = TraceBench(board, NO_VOLUME, extent, Mode.QUALITY)
        bench.feed(one_each(scattered(np.random.default_rng(0), 60, extent)))
        bench.drain()
        return bench.outcome()


@pytest.mark.parametrize("config", [SLOW_RRD, SLOW_RC], ids=["tRRD", "tRC"])
def test_without_a_fault_nothing_is_found(config):
    assert soak(config, Engine.ICARUS, 2000).faults == CLEAN


@pytest.mark.parametrize(
    ("config", "timer", "rule"),
    [
        (SLOW_RRD, "t_rcd", "tRCD"),
        (SLOW_RRD, "t_rp", "tRP"),
        (SLOW_RRD, "t_ras", "tRAS"),
        (SLOW_RRD, "t_rrd", "tRRD"),
        (SLOW_RRD, "t_wr", "tWR"),
        (SLOW_RRD, "t_rfc", "tRFC"),
        (SLOW_RRD, "read_to_write", "bus contention"),
        (SLOW_RC, "t_rc", "tRC"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_timer_one_clock_short(config, timer, rule):
    design = mistimed(config, **{timer: getattr(config.timing, timer) - 1})
    assert rule in soak(config, Engine.ICARUS, 500, design=design).broken_rules


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"power_up": 50}, "power-up wait"),
        ({"power_up_refreshes": 7}, "power-up order"),
        ({"refresh_interval": 216}, "refresh deadline"),
    ],
)
def test_wrong_upkeep(changes, rule):
    design = mistimed(SLOW_RRD, **changes)
    clocks = 2500 if rule == "refresh deadline" else 0
    assert soak(SLOW_RRD, Engine.ICARUS, clocks, design=design).broken_rules == {rule}


def test_a_wrong_zeta_case(monkeypatch):
    right = hdl.zeta.zeta
    monkeypatch.setattr(hdl.zeta, "zeta", lambda *case: right(*case) ^ (case == (2, 1, True, 0)))
    outcome = trace_outcome(to_verilog(Voxmem(SLOW_RRD)))
    assert outcome.data_mismatches > 0
    assert outcome.counts.conflicts > 0


def test_a_stale_page_tag(monkeypatch):
    class StaleCache(PageCache):
        """Keeps the tag of the first access for good."""

        def elaborate(self, platform):
            m, used = Module(), Signal()
            m.submodules.cache = cache = PageCache(self._layout)
            m.d.comb += [
                cache.address.eq(self.address),
                cache.valid.eq(self.valid & ~used),
                self.miss.eq(cache.miss),
            ]
            m.d.sync += used.eq(used | self.valid)
            return m

    monkeypatch.setattr(hdl.unit, "PageCache", StaleCache)
    assert trace_outcome(to_verilog(Voxmem(SLOW_RRD))).data_mismatches > 0


def test_a_hung_design_ends_with_an_error():
    with pytest.raises(DesignHang, match="the design hung"):
        trace_outcome(mistimed(SLOW_RRD, power_up=10**7))


def test_an_unknown_output_is_a_mismatch():
    design = to_verilog(Voxmem(SLOW_RRD)).replace("16'h0000;", "16'hxxxx;")
    assert soak(SLOW_RRD, Engine.ICARUS, 0, design=design).unknowns > 0
