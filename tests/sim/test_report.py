import base64
import io
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from raycast.grid.render import render
from raycast.phantom import vessel_phantom
from raycast.settings import Sampling, View
from raycast.transfer_files import choose_transfer
from sim.engines import Drive
from sim.report import angles, charts, pictures
from sim.report.run import write_run_report
from sim.rtl.bench import RtlOutcome
from sim.run import run_volume
from sim.shots import Shot
from tests.cli import voxmem

SMALL = "run", "--phantom", 24, "--size", 24, "--engine", "model"
SVG = "{http://www.w3.org/2000/svg}"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data + " "


def decode(source):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))))


def run(view=None, **shot):
    volume = vessel_phantom(40)
    shot = Shot(view or View(32), **shot)
    return run_volume(volume, choose_transfer(None, volume), shot, drive=Drive("model"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_run_writes_one_offline_page_that_agrees_with_its_json(tmp_path):
    printed = voxmem(*SMALL, "--out", tmp_path, "--json").json
    stored, page = json.loads((tmp_path / "result.json").read_text()), Page(tmp_path / "report.html")
    assert stored == printed | {"format": "voxmem run", "version": 1, "files": stored["files"]}
    assert set(stored["files"]) == contents(tmp_path).keys()
    assert f"{printed['page_hit_rate']:.3%} {printed['page_misses']:,} misses" in page.text
    for panel in [
        "Page misses per pixel",
        "view angle",
        "clocks went",
        "Latency",
        "per unit: reads",
        "the start",
    ]:
        assert f"{panel} modelled" in page.text
    assert "No RTL was checked" in page.text
    assert len(page.links) == 2 and all(link.startswith("data:image/png") for link in page.links)
    assert np.array_equal(decode(page.links[0]), Image.open(tmp_path / "image.png"))
    assert not page.tags & {"script", "link"}


def test_a_failed_check_is_shown(tmp_path):
    assert voxmem(*SMALL, "--out", tmp_path, "--min-hit-rate", 1).status == 1
    text = Page(tmp_path / "report.html").text
    assert "1 of 1 checks failed" in text and "FAILED Hit rate" in text


def test_only_figures_from_rtl_are_labelled_so(tmp_path):
    result = run()
    for requests, basis in [(result.memory.counts.requests, "RTL-simulated"), (10, "modelled")]:
        counts = replace(result.memory.counts, requests=requests)
        memory = replace(result.memory, rtl=RtlOutcome(counts, [], 3), model_counts=counts)
        write_run_report(tmp_path / "r.html", "name", replace(result, memory=memory))
        text = Page(tmp_path / "r.html").text
        assert f"misses {basis} Time a sample" in text and "Latency modelled" in text
        assert "FAILED Returned voxels 3 wrong RTL-simulated" in text


def test_a_name_stays_text(tmp_path):
    name = "</title><script>alert(1)</script>{{ 7 * 7 }}&amp;"
    write_run_report(tmp_path / "r.html", name + "\udcff", run())
    page = Page(tmp_path / "r.html")
    assert "script" not in page.tags and name in page.text


def test_nothing_to_fetch(tmp_path):
    (tmp_path / "clear.csv").write_text("0,0,0,0,0\n1,0,0,0,0\n")
    assert voxmem(*SMALL, "--tf", tmp_path / "clear.csv", "--out", tmp_path).status == 0
    assert "No sample was fetched" in Page(tmp_path / "report.html").text


def test_a_bad_out_fails_before_the_volume_is_read(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "report.html").mkdir()
    for out, words in [("file", "it is a file"), ("file/below", "cannot write"), (".", "it is a folder")]:
        outcome = voxmem("run", "missing.nii", "--out", tmp_path / out)
        assert outcome.status == 2 and words in outcome.stderr


def test_a_failed_run_leaves_the_last_ones_files(tmp_path, monkeypatch):
    def disk_full(*_):
        raise OSError("No space left on device")

    voxmem(*SMALL, "--out", tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("sim.cli.run.write_text", disk_full)
    assert voxmem(*SMALL, "--azimuth", 90, "--out", tmp_path).status == 2
    assert voxmem(*SMALL, "--out", tmp_path / "new" / "folder").status == 2
    assert contents(tmp_path) == before


def test_extra_views_are_what_runs_from_there_give():
    extra, own = angles.hit_rates_by_angle(run()).series
    assert len(extra.rates) == 12 and own.rates == {30: extra.rates[30]}
    assert extra.rates[120] == run(View(32, azimuth=120)).memory.counts.page_hit_rate


def test_a_turn_plots_its_own_frames():
    result = run(frames=6)
    (own,) = angles.hit_rates_by_angle(result).series
    assert own.rates == dict(zip(range(30, 360, 60), result.frame_hit_rates, strict=True))


@pytest.mark.parametrize(
    "view", [View(96), View(96, perspective=1), View(96, perspective=40), View(256, pitch=1)]
)
def test_a_large_frame_is_not_multiplied(monkeypatch, view):
    monkeypatch.setattr(angles, "CHEAP_VIEW", 0)
    result, samples, feed = run(view, sampling=Sampling(skip=False)), [], angles.Packer.feed
    monkeypatch.setattr(
        angles.Packer, "feed", lambda self, points: samples.append(len(points)) or feed(self, points)
    )
    extra, _ = angles.hit_rates_by_angle(result).series
    assert 0 < sum(samples) < result.memory.samples / 4 and "central" in extra.label


@pytest.mark.parametrize("perspective", [None, 40])
def test_the_central_views_cast_the_runs_own_rays(monkeypatch, perspective):
    result = run(View(96, perspective=perspective), sampling=Sampling(skip=False))
    monkeypatch.setattr(angles, "CHEAP_VIEW", 24.5**2 * (result.scene.samples_a_ray + 1))
    middle = render(result.scene, angles._affordable(result))
    assert middle.any() and np.allclose(middle, result.image[36:60, 36:60], atol=0.02)


def test_the_heat_map_colours_just_the_pixels_that_missed():
    result = run()
    pixels = decode(
        pictures.heat_map(result.image, result.miss_map, pictures.hottest(result.miss_map)).source
    )
    assert np.array_equal(np.ptp(pixels, axis=-1) > 0, result.miss_map > 0)


@given(
    st.lists(st.integers(0, 10**9).map(lambda misses: 1 - misses / 10**9) | st.none(), min_size=1, max_size=9)
)
def test_higher_rates_are_drawn_higher_and_inside_the_chart(rates):
    chart = ElementTree.fromstring(charts.hit_rate_chart([charts.Series("a", dict(enumerate(rates)))]))
    heights = [float(circle.get("cy")) for circle in chart.iter(f"{SVG}circle")]
    drawn = sorted(zip((rate for rate in rates if rate is not None), heights, strict=True))
    assert [y for _, y in drawn] == sorted(heights, reverse=True) and all(12 <= y <= 262 for y in heights)


@given(st.dictionaries(st.integers(0, 4095), st.integers(1, 10**10), max_size=9))
def test_the_latency_chart_loses_no_request(requests):
    latencies = np.zeros(4096, np.int64)
    latencies[list(requests)] = list(requests.values())
    shown = re.findall(r": ([\d,]+) requests", charts.latency_chart(latencies))
    assert sum(int(count.replace(",", "")) for count in shown) == sum(requests.values())
