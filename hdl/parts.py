"""SDRAM parts, as data."""

import math
from dataclasses import dataclass, fields, replace

from hdl.errors import ConfigError

GEOMETRY = {
    "banks": (1, 2, 4),
    "rows": tuple(2**bits for bits in range(4, 14)),
    "columns": tuple(2**bits for bits in range(3, 12)),
}


@dataclass(frozen=True)
class Part:
    """A 16-bit SDR SDRAM. Times are in nanoseconds unless their name says otherwise.

    t_ck_cl2, t_ck_cl3: the shortest clock period at each CAS latency; None where it is not offered.
    t_wr, t_wr_clocks: write recovery; the longer of the two holds.
    refreshes: how many refresh commands are needed in every `refresh_window_ms`.
    """

    name: str
    banks: int
    rows: int
    columns: int
    t_ck_cl2: float | None
    t_ck_cl3: float | None
    t_rcd: float
    t_rp: float
    t_rc: float
    t_rrd: float
    t_wr: float
    t_rfc: float
    t_ras: float
    t_ras_max: float
    refreshes: int
    refresh_window_ms: float
    t_wr_clocks: int = 1
    t_mrd_clocks: int = 2
    # Micron asks for 100 us and 2 refreshes; other makers need these.
    power_up_us: float = 200
    power_up_refreshes: int = 8

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise ConfigError(f"a part's name must be text, not {self.name!r}")
        for field in fields(self)[1:]:
            value = getattr(self, field.name)
            if value is None and field.name.startswith("t_ck"):
                continue
            kinds, noun = ((int,), "whole number") if field.type is int else ((int, float), "number")
            if type(value) not in kinds or not 0 < value < math.inf:
                raise ConfigError(f"part {self.name}: {field.name} must be a positive {noun}, not {value!r}")
            if field.name in GEOMETRY and value not in GEOMETRY[field.name]:
                allowed = ", ".join(map(str, GEOMETRY[field.name]))
                raise ConfigError(f"part {self.name}: {field.name} must be one of {allowed}, not {value}")
        if not self.shortest_clock:
            raise ConfigError(f"part {self.name}: give t_ck_cl2, t_ck_cl3 or both")

    @property
    def shortest_clock(self) -> dict[int, float]:
        """The shortest period for each CAS latency on offer."""
        return {latency: period for latency, period in ((2, self.t_ck_cl2), (3, self.t_ck_cl3)) if period}


# docs/verilog.md names the source of each preset's figures.
# Micron MT48LC16M16A2, grade -75.
MT48LC16M16 = Part(
    name="mt48lc16m16",
    banks=4,
    rows=8192,
    columns=512,
    t_ck_cl2=10,
    t_ck_cl3=7.5,
    t_rcd=20,
    t_rp=20,
    t_rc=66,
    t_rrd=15,
    t_wr=15,
    t_rfc=66,
    t_ras=44,
    t_ras_max=120_000,
    refreshes=8192,
    refresh_window_ms=64,
)

# The unit as the paper describes it. The paper gives no timings, so these are Micron's.
PAPER_2MX8 = replace(
    MT48LC16M16, name="paper-2mx8", banks=1, rows=2048, columns=1024, refreshes=2048, refresh_window_ms=32
)

# Micron's 512 Mbit part in the same grade.
MT48LC32M16 = replace(MT48LC16M16, name="mt48lc32m16", columns=1024)

# Alliance AS4C16M16SA, grade -6.
AS4C16M16SA = Part(
    name="as4c16m16sa-6",
    banks=4,
    rows=8192,
    columns=512,
    t_ck_cl2=10,
    t_ck_cl3=6,
    t_rcd=18,
    t_rp=18,
    t_rc=60,
    t_rrd=12,
    t_wr=12,
    t_rfc=60,
    t_ras=42,
    t_ras_max=120_000,
    refreshes=8192,
    refresh_window_ms=64,
)

# Winbond W9825G6JH, grade -6. Its tRRD and tWR are two clocks, here of the shortest period.
# The controller never activates in consecutive clocks, so tRRD holds at slower ones too.
W9825G6JH = Part(
    name="w9825g6jh-6",
    banks=4,
    rows=8192,
    columns=512,
    t_ck_cl2=7.5,
    t_ck_cl3=6,
    t_rcd=15,
    t_rp=15,
    t_rc=60,
    t_rrd=12,
    t_wr=12,
    t_wr_clocks=2,
    t_rfc=60,
    t_ras=42,
    t_ras_max=100_000,
    refreshes=8192,
    refresh_window_ms=64,
)

# Winbond W9816G6JH, grade -7: 16 Mbit in two banks. Its tWR is two clocks.
W9816G6JH = Part(
    name="w9816g6jh-7",
    banks=2,
    rows=2048,
    columns=256,
    t_ck_cl2=10,
    t_ck_cl3=7,
    t_rcd=20,
    t_rp=18,
    t_rc=65,
    t_rrd=14,
    t_wr=14,
    t_wr_clocks=2,
    t_rfc=65,
    t_ras=45,
    t_ras_max=100_000,
    refreshes=2048,
    refresh_window_ms=32,
)

PRESETS = {
    part.name: part for part in (MT48LC16M16, MT48LC32M16, AS4C16M16SA, W9825G6JH, W9816G6JH, PAPER_2MX8)
}
