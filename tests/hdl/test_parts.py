from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdl.config import Config
from hdl.errors import ConfigError
from hdl.part_files import find_part
from hdl.parts import PRESETS

W9825 = PRESETS["w9825g6jh-6"]


def as_toml(figures):
    return "".join(f"{key} = {value!r}\n" for key, value in figures.items())


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "my chip.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return find_part(path)

    return read


# Megabits; then CAS latency, tRCD, tRP, tRAS and tRC in clocks, worked out from the makers' tables.
@pytest.mark.parametrize(
    ("name", "megabits", "clock_mhz", "clocks"),
    [
        ("mt48lc16m16", 256, 100, (2, 2, 2, 5, 7)),
        ("mt48lc16m16", 256, 133, (3, 3, 3, 6, 9)),
        ("mt48lc32m16", 512, 133, (3, 3, 3, 6, 9)),
        ("as4c16m16sa-6", 256, 166, (3, 3, 3, 7, 10)),
        ("w9825g6jh-6", 256, 133, (2, 2, 2, 6, 8)),
        ("w9825g6jh-6", 256, 166, (3, 3, 3, 7, 10)),
        ("w9816g6jh-7", 16, 142, (3, 3, 3, 7, 10)),
    ],
)
def test_presets_in_clocks(name, megabits, clock_mhz, clocks):
    part = find_part(name.upper())
    timing = Config(part=part, clock_mhz=clock_mhz).timing
    assert part.banks * part.rows * part.columns * 16 == megabits << 20
    assert (timing.cas_latency, timing.t_rcd, timing.t_rp, timing.t_ras, timing.t_rc) == clocks


def test_winbond_write_recovery_stays_two_clocks_at_a_slow_clock():
    assert Config(part=W9825, clock_mhz=25).timing.t_wr == 2


@pytest.mark.parametrize("part", PRESETS.values(), ids=PRESETS)
def test_a_preset_written_as_toml_reads_back(read, part):
    assert read(as_toml(asdict(part))) == part


def test_a_file_as_windows_saves_it_with_the_data_sheets_spelling(read):
    text = as_toml(asdict(W9825)).replace("t_rcd", "tRCD").replace("banks", "Banks").replace("\n", "\r\n")
    assert read(text.encode("utf-8-sig")) == W9825


def test_a_base_fills_in_the_rest_and_the_file_gives_the_name(read):
    assert read('base = "W9825G6JH-6"\nt_rcd = 18') == replace(W9825, name="my chip", t_rcd=18)


def test_one_cas_latency_is_enough(read):
    figures = {key: value for key, value in asdict(W9825).items() if key != "t_ck_cl2"}
    assert Config(part=read(as_toml(figures))).timing.cas_latency == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("banks = 4\nrows = 4096", "missing keys: columns, t_rcd, t_rp"),
        ("t_rdc = 15\n[timing]", "unknown keys: 't_rdc', 'timing'"),
        ("t_rcd = 15\ntRCD = 20", "t_rcd is given twice"),
        ('base = "ddr3"', "base must be one of"),
        ("banks = ", "not TOML"),
        (b"\xff\xfeb\x00", "not TOML in UTF-8"),
        ("#" * 70_000, "at most 65,536 bytes"),
        ("a = " + "[" * 5000, "not TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_fault(read, text, message):
    with pytest.raises(ConfigError, match=f"my chip.toml.*{message}"):
        read(text)


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"t_rcd = {value}"
            for value in ("2", "15e-9", "1e300", "nan", "inf", "-15", '"15 ns"', "true", "[15]")
        ),
        *("t_ras_max = 100", "refresh_window_ms = 64000", "refreshes = 8", "rows = 13", "banks = 4.0"),
        *("name = 7", 'name = " "'),
    ],
)
def test_a_figure_in_the_wrong_unit_or_of_the_wrong_type_is_named(read, line):
    with pytest.raises(ConfigError, match=line.split()[0]):
        read(f'base = "mt48lc16m16"\n{line}')


@given(st.text(max_size=400).filter(lambda name: name.lower() not in PRESETS))
def test_any_other_name_lists_the_presets(name):
    with pytest.raises(ConfigError, match="must be one of mt48lc16m16"):
        find_part(f"nowhere/{name}")
