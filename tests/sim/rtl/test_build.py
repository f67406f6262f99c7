from concurrent.futures import ThreadPoolExecutor

import pytest

from sim.engines import Engine
from sim.errors import ToolError
from sim.rtl.build import build
from tests.memory_oracles import quick
from tests.sim.rtl.traffic import CLEAN, soak

CONFIG = quick(chips=8)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VOXMEM_CACHE", str(tmp_path))
    return tmp_path


def test_runs_at_once_share_one_build(cache):
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda _: soak(CONFIG, Engine.ICARUS, 0, batch=20).faults, range(3)))
    assert outcomes == [CLEAN] * 3
    assert len(list(cache.rglob("sim.vvp"))) == 1


def test_what_a_killed_build_left_is_cleared_and_never_run():
    folder = build(CONFIG, Engine.ICARUS)
    abandoned = folder.rename(folder.with_suffix(".scratch1234"))
    (abandoned / "sim.vvp").write_text("half a program")
    assert soak(CONFIG, Engine.ICARUS, 0, batch=20).faults == CLEAN
    assert not abandoned.exists()


def test_a_failed_build_gives_the_tools_words_and_is_not_kept(cache):
    with pytest.raises(ToolError, match="syntax error"):
        build(CONFIG, Engine.ICARUS, design="module voxmem(; endmodule")
    assert [path for path in cache.rglob("icarus-*") if path.is_dir()] == []
