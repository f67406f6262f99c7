import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring

from hdl.verilog import to_verilog


class Count(wiring.Component):
    def __init__(self, width):
        self.inner = Signal(width)
        super().__init__({"top": wiring.Out(1)})

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.inner.eq(self.inner + 1)
        m.d.comb += self.top.eq(self.inner[-1])
        return m


class Counts(wiring.Component):
    def __init__(self, *, prying=False):
        self.prying = prying
        super().__init__({"tops": wiring.Out(3)})

    def elaborate(self, platform):
        m = Module()
        for index, width in enumerate((4, 5, 4)):
            m.submodules[f"count{index}"] = count = Count(width)
            m.d.comb += self.tops[index].eq(count.inner[0] if self.prying else count.top)
        return m


def test_equal_components_share_a_module_and_unequal_ones_do_not():
    text = to_verilog(Counts(), "all")
    assert text.count("\nmodule ") == 2
    for instance in ("all_count count0", "all_count_2 count1", "all_count count2"):
        assert instance in text


def test_a_signal_that_bypasses_the_ports_is_refused():
    with pytest.raises(ValueError, match="inner passes between components"):
        to_verilog(Counts(prying=True))
