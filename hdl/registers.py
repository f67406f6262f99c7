"""Pipeline registers."""

from typing import Any

from amaranth import Module, Signal


def delay(m: Module, value: Any, name: str, clocks: int = 1, *, reset: bool = False) -> Any:
    """`value` as it was `clocks` ago. Data needs no reset, which spares a wide net; valid flags do."""
    for stage in range(1, clocks + 1):
        held = Signal(
            value.shape(), name=name if stage == clocks else f"{name}_{stage}", reset_less=not reset
        )
        m.d.sync += held.eq(value)
        value = held
    return value
