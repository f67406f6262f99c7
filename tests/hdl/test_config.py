from dataclasses import replace

import pytest

from hdl.config import Config
from hdl.errors import ConfigError
from hdl.parts import MT48LC16M16


@pytest.mark.parametrize(
    ("clock_mhz", "clocks"),
    [
        (
            100,
            {
                "cas_latency": 2,
                "t_rcd": 2,
                "t_rp": 2,
                "t_rc": 7,
                "t_ras": 5,
                "t_wr": 2,
                "refresh_interval": 781,
            },
        ),
        (
            133,
            {
                "cas_latency": 3,
                "t_rcd": 3,
                "t_rp": 3,
                "t_rc": 9,
                "t_ras": 6,
                "t_wr": 2,
                "refresh_interval": 1039,
            },
        ),
        # 64 ms / 8192 is exactly 1000 clocks here, which would leave no time for a refresh to wait.
        (128, {"refresh_interval": 999}),
    ],
)
def test_minimum_times_round_up_and_maximum_times_down(clock_mhz, clocks):
    timing = Config(clock_mhz=clock_mhz).timing
    assert {name: getattr(timing, name) for name in clocks} == clocks


def test_a_short_tras_maximum_shortens_the_refresh_interval():
    assert Config(part=replace(MT48LC16M16, t_ras_max=5000)).timing.refresh_interval < 500


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"clock_mhz": 134}, "clock_mhz 134 is too fast for mt48lc16m16, which reaches 133.33 MHz"),
        ({"clock_mhz": 101, "cas_latency": 2}, "reaches 100 MHz at CAS latency 2"),
        ({"clock_mhz": 1}, "clock_mhz 1 is too slow"),
        ({"clock_mhz": 0}, "clock_mhz must be positive"),
        ({"clock_mhz": float("nan")}, "clock_mhz must be positive"),
        ({"cas_latency": 4}, "cas_latency must be 2 or 3"),
        ({"chips": 16}, "chips must be 64 or 8"),
        ({"lanes": 4}, "lanes must be 1 or 8"),
        ({"lanes": 8, "chips": 8}, "lanes 8 needs"),
        ({"lanes": 8, "arch": "paper"}, "lanes 8 needs"),
        ({"arch": "best"}, "arch must be tuned or paper"),
        ({"queue_depth": 0}, "queue_depth must be from 1 to 256"),
        ({"queue_depth": 257}, "queue_depth must be from 1 to 256"),
        ({"block": (8, 16, 8)}, "block 8x16x8 holds 1024 voxels, but a page of mt48lc16m16 holds 512"),
        ({"block": (8, 6, 8)}, "block must be three powers of two"),
        ({"block": (8, 8, 8), "layout": "linear"}, "block has no meaning"),
        ({"part": "mt48lc16m16"}, "part must be a Part"),
    ],
)
def test_an_impossible_configuration_names_its_parameter(settings, message):
    with pytest.raises(ConfigError, match=message):
        Config(**settings)


def test_a_volume_too_big_for_the_part_is_refused():
    Config(arch="paper").check_extent((512, 512, 512))
    with pytest.raises(ConfigError, match=r"512x513x1 does not fit 64 chips of paper-2mx8.*512x512x512"):
        Config(arch="paper").check_extent((512, 513, 1))
