import pytest

import sim.synth
from tests.cli import voxmem


def test_eight_chips_meet_133_mhz_in_400_luts_a_chip():
    outcome = voxmem("synth", "--chips", 8, "--clock-mhz", 133, "--json")
    result = outcome.json
    assert outcome.status == 0
    assert result["fmax_mhz"] >= 133
    assert 100 * 8 < result["lut4"] <= 400 * 8
    assert result["flip_flops"] > 512
    assert result["critical_path"][-1]["arrival_ns"] == pytest.approx(1000 / result["fmax_mhz"], abs=0.6)


@pytest.mark.slow
@pytest.mark.parametrize("lanes", [1, 8])
def test_64_chips_meet_100_mhz(lanes):
    result = voxmem("synth", "--lanes", lanes, "--json").json
    assert result["fmax_mhz"] >= 100
    assert lanes == 8 or result["lut4"] <= 400 * 64


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr(sim.synth, "find_spec", lambda name: None)
    outcome = voxmem("synth")
    assert outcome.status == 2
    assert 'pip install ".[synth]"' in outcome.stderr
