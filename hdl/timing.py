"""A part's times in clocks: minimum times round up and maximum times round down."""

import math
from dataclasses import dataclass
from fractions import Fraction

from hdl.errors import ConfigError
from hdl.parts import Part


@dataclass(frozen=True)
class Timing:
    """Clocks from one command to another. `service` is long enough for a unit in any state to refresh."""

    cas_latency: int
    t_rcd: int
    t_rp: int
    t_rc: int
    t_rrd: int
    t_wr: int
    t_rfc: int
    t_ras: int
    read_to_write: int
    service: int
    refresh_interval: int
    power_up: int
    power_up_refreshes: int

    @property
    def activate_to_precharge(self) -> int:
        """Holding a row this long also keeps tRC, so no timer is needed for each bank."""
        return max(self.t_ras, self.t_rc - self.t_rp)


def timing_at(part: Part, clock_mhz: float, cas_latency: int | None = None) -> Timing:
    """Count `part`'s times in clocks, at the lowest CAS latency that works unless one is given."""
    if not 0 < clock_mhz < math.inf:
        raise ConfigError(f"clock_mhz must be positive, not {clock_mhz}")

    def clocks(nanoseconds: float) -> Fraction:
        # Decimal fractions, so that 20 ns at 100 MHz is exactly 2 clocks.
        return Fraction(str(nanoseconds)) * Fraction(str(clock_mhz)) / 1000

    periods = {cl: period for cl, period in part.shortest_clock.items() if cas_latency in (None, cl)}
    if not periods:
        offered = " or ".join(map(str, part.shortest_clock))
        raise ConfigError(f"cas_latency must be {offered} on {part.name}, not {cas_latency}")
    usable = [cl for cl, period in periods.items() if clocks(period) <= 1]
    if not usable:
        raise ConfigError(
            f"clock_mhz {clock_mhz:g} is too fast for {part.name}, which reaches "
            f"{math.floor(100_000 / periods[max(periods)]) / 100:g} MHz at CAS latency {max(periods)}"
        )

    names = "t_rcd", "t_rp", "t_rc", "t_rrd", "t_wr", "t_rfc", "t_ras"
    least = {name: math.ceil(clocks(getattr(part, name))) for name in names}
    least["t_wr"] = max(least["t_wr"], part.t_wr_clocks)
    # The read's data, then one idle clock on the bus.
    least["read_to_write"] = usable[0] + 2
    service = sum(least.values()) + part.t_mrd_clocks

    # A refresh may wait for an access or a short reset, and is also what keeps a row within tRAS maximum.
    slack = 4 * service
    interval = min(
        (math.floor(clocks(part.refresh_window_ms) * 10**6) - slack) // part.refreshes,
        math.floor(clocks(part.t_ras_max)) - slack,
    )
    if interval < 2 * service:
        raise ConfigError(
            f"clock_mhz {clock_mhz:g} is too slow for {part.name}: its refreshes and t_ras_max leave "
            f"{max(interval, 0)} clocks between refreshes, and {2 * service} are needed"
        )
    return Timing(
        cas_latency=usable[0],
        service=service,
        refresh_interval=interval,
        power_up=math.ceil(clocks(part.power_up_us) * 1000),
        power_up_refreshes=part.power_up_refreshes,
        **least,
    )
