import csv
from xml.etree import ElementTree

import pytest

from sim.reproduce.afr import reproduce
from tests.cli import voxmem


def test_periods():
    facts = voxmem("afr", "--periods", "1,1.41421356", "--json").json
    losses = [facts[f"loss_{form}"] for form in ("published", "exact", "simulated")]
    assert losses == pytest.approx([0.1213, 0.1716, 0.1716], abs=1e-4)
    assert "17.16%" in voxmem("afr", "--periods", "1; 1,41421356").stdout


def test_both_kinds_of_variation_lose_more_than_either():
    static, dynamic, both = (
        voxmem("afr", "--regime", regime, "--json").json for regime in ("static", "dynamic", "both")
    )
    assert both["loss_simulated"] > max(static["loss_simulated"], dynamic["loss_simulated"]) + 0.05
    assert static["loss_exact"] < static["worst"]["exact"]["loss"] < static["loss_bound"]
    assert dynamic["loss_exact"] is None


def test_compensation_with_its_curve(tmp_path):
    facts = voxmem("afr", "--nodes", 64, "--hold", 0.25, "--curve", "--out", tmp_path, "--json").json
    assert facts["loss_simulated"] < 0.05 < 0.69 < facts["loss_uncompensated"]
    assert 0.2 < facts["added_latency_frames"] < 0.5
    assert len(ElementTree.parse(tmp_path / "afr-latency.svg").findall("{*}polyline")) == 2


def test_times_from_a_file_and_a_target(tmp_path):
    (tmp_path / "t.txt").write_text("0.05\n0.05\n")
    assert (
        voxmem("afr", "--times", tmp_path / "t.txt", "--target-fps", 60, "--json").json["nodes_needed"] == 3
    )


def test_times_from_a_turn_are_those_of_the_cycle_model(tmp_path):
    shot = "--phantom", 24, "--size", 24, "--frames", 3, "--json"
    memory_fps = voxmem("run", *shot, "--engine", "model", "--out", tmp_path).json["memory_fps"]
    assert voxmem("afr", *shot, "--nodes", 1).json["shown_fps"] == pytest.approx(memory_fps, rel=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *((f"--periods 1,{period}", "must be positive") for period in ("0", "-2", "nan", "inf")),
        *((f"--z {z}", "(0, 1]") for z in ("0", "-1", "1.01", "nan")),
        ("--periods 1,,2", "T1,T2"),
        ("--periods 1,2 --nodes 3", "has 2"),
        ("--periods 1,2 --z 0.5", "nothing to set"),
        ("--periods 1,2 --regime dynamic", "--regime both"),
        ("--periods 1,2 --target-fps 3", "has fixed"),
        ("--nodes 0", "1 to 1024"),
        ("--hold -1", "--hold"),
        ("--buffer -1", "--buffer"),
        ("--tick -1", "positive"),
        ("--target-fps 0", "positive"),
        ("--turn-seconds 2", "needs frame times"),
        ("--lanes 8", "need a VOLUME"),
        ("--live --z 0.5", "its own times"),
        ("--live --periods 1,0", "must be positive"),
        ("--live --frames 0", "1 to"),
        ("--live --nodes 0 --phantom 8", "1 to 64"),
        ("--still mfr --iterations 0", "--iterations"),
    ],
)
def test_bad_input_exits_2(arguments, message, tmp_path):
    outcome = voxmem("afr", *arguments.split(), "--out", tmp_path)
    assert outcome.status == 2 and message in outcome.stderr


def test_reproduction(tmp_path):
    comparison = reproduce(tmp_path, nodes=(2, 16), zs=(0.25, 0.75, 0.9))
    ours = {figure.name: figure.ours for figure in comparison.figures}
    assert ours["Dynamic mean above the exact static mean"] == "holds for z from 0.75 to 0.9"
    assert ours["Dynamic mean above the published static mean"] == "holds for z = 0.9"
    assert ours["Up to 16 nodes: dynamic mean"] == "holds for z from 0.68 to 1"
    with (tmp_path / "afr.csv").open() as file:
        assert float(list(csv.DictReader(file))[-1]["dynamic_mean"]) == pytest.approx(0.21, abs=0.01)
    assert sorted(comparison.files) == sorted(tmp_path.iterdir())


@pytest.mark.parametrize("option", [("--chips", 8), ("--spes", 2), ("--order", "ray")])
def test_a_live_farm_refuses_options_that_it_would_ignore(option, tmp_path):
    outcome = voxmem("afr", "--live", *option, "--out", tmp_path)
    assert outcome.status == 2 and "real cores" in outcome.stderr
