"""Verilog text from a component."""

import os

from amaranth.back import verilog
from amaranth.lib import wiring


def to_verilog(component: wiring.Component, name: str = "voxmem") -> str:
    """The same text on every machine: no source paths, and Amaranth's own Yosys rather than the system's."""
    os.environ["AMARANTH_USE_YOSYS"] = "builtin"
    return verilog.convert(component, name=name, emit_src=False, strip_internal_attrs=True)
