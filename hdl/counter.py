"""Hardware event counters."""

from amaranth import Module, Signal, Value

from hdl.registers import delay


def total(values: list[Value]) -> Value:
    """The sum, as a balanced tree."""
    half = len(values) // 2
    return total(values[:half]) + total(values[half:]) if half else values[0]


def count(m: Module, counter: Signal, name: str, amounts: list[Value]) -> None:
    """Add `amounts` to `counter` every clock, through a register that keeps the long carry chain apart."""
    m.d.sync += counter.eq(counter + delay(m, total(amounts), f"new_{name}", reset=True))
