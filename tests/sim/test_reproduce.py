import csv

import pytest

from sim.comparison import Comparison, Figure
from sim.reproduce import papers
from sim.reproduce.arguments import CUBES, LINEAR, axis_hit_rate
from sim.reproduce.papers import Paper, reproduce
from tests.cli import voxmem


@pytest.mark.parametrize(
    ("config", "axis", "steps_a_page"),
    [(CUBES, 0, 8), (CUBES, 1, 8), (CUBES, 2, 8), (LINEAR, 0, 128), (LINEAR, 1, 8), (LINEAR, 2, 1)],
)
def test_a_ray_along_an_axis_misses_once_a_page(config, axis, steps_a_page):
    assert axis_hit_rate(config, axis, 4) == pytest.approx(1 - 1 / steps_a_page, abs=1e-4)


def test_voxmem_figures_follow_from_its_tables(tmp_path):
    comparison = reproduce(Paper.VOXMEM, tmp_path, frames=2, shrink=16)
    figures = {figure.name: figure for figure in comparison.figures}
    assert set(comparison.files) == set(tmp_path.iterdir())
    for table, name in [("fast", "fast"), ("quality", "quality"), ("small", "256^3 x 8 bit")]:
        rows = list(csv.DictReader((tmp_path / f"voxmem-{table}-sweep.csv").read_text().splitlines()))
        for arch in ("paper", "tuned"):
            cycles = [int(row["cycles"]) for row in rows if (row["arch"], row["lanes"]) == (arch, "1")]
            assert figures[f"Frames/s, {name}: {arch}"].ours == f"{2e8 / sum(cycles):.1f}"
    assert figures["Time a sample, fast: paper"].remark.startswith("NOT MET")
    assert figures["Time a sample, fast: tuned"].remark.startswith("met")
    assert figures["Linear layout, rays along y"].remark.startswith("DIFFERS")
    assert any("27.4 ns cannot be met" in note for note in comparison.notes)


def test_every_listed_paper_exists():
    assert all(callable(papers.import_module(f"sim.reproduce.{paper}").reproduce) for paper in Paper)


@pytest.fixture
def asked(monkeypatch):
    """Stands in for the papers' own functions, which have their own tests."""
    calls = []

    def quick(out, progress, **options):
        calls.append(options)
        (out / "plot.svg").write_text("plot")
        return Comparison(
            "Title", [Figure("Rate [b]", "1", "2", "modelled")], ["A note."], [out / "plot.svg"]
        )

    for paper in Paper:
        monkeypatch.setattr(f"sim.reproduce.{paper}.reproduce", quick)
    return calls


def test_without_an_argument_all_that_can_run_do(tmp_path, asked):
    printed = voxmem("reproduce", "--out", tmp_path, "--json").json
    assert [each["paper"] for each in printed["comparisons"]] == [
        paper for paper in Paper if paper != "vfray"
    ]
    assert list(printed["left_out"]) == ["vfray"]
    assert printed["comparisons"][0]["files"] == [str(tmp_path / "plot.svg")]
    shown = voxmem("reproduce", "--meshes", tmp_path, "--frames", 3, "--out", tmp_path).stdout
    assert shown.count("Rate [b]") == shown.count("A note.") == len(Paper)
    assert {"folder": tmp_path} in asked and {"frames": 3} in asked


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["vfray"], "needs a folder"),
        (["voxmem", "--frames", 0], "frames must be"),
        (["cerium", "--frames", 3], "--frames is for voxmem"),
        (["--meshes", "nowhere"], "no folder nowhere"),
    ],
)
def test_bad_input(tmp_path, arguments, words):
    outcome = voxmem("reproduce", *arguments, "--out", tmp_path / "out")
    assert outcome.status == 2 and words in outcome.stderr and not (tmp_path / "out").exists()
