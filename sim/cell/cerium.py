"""Cerium's published gains beside the model's."""

from pathlib import Path

from cellmodel.cerium import CACHE_TILES, time_spans
from cellmodel.machine import Machine
from raycast.images import save_frames
from raycast.spans.planets import planets
from raycast.spans.render import SpanPicture, draw
from sim.comparison import Comparison, Figure
from sim.progress import Progress, silent

# Frames/s on a PS3, without and with each feature, by the number of SPEs.
CACHE = {1: (0.08, 0.59), 6: (0.42, 2.54)}
REDUCED = {1: (4.3, 5.6), 6: (10.8, 13.5)}
DIRECT = {1: (2.2, 2.5), 6: (6.7, 9.5)}
SMALLER = [(640, 360), (320, 180)]


def reproduce(out: Path, progress: Progress = silent) -> Comparison:
    progress("Drawing the scene", None)
    scene = planets()
    full, reduced = draw(scene, reduced_textures=False), draw(scene)
    save_frames(out / "cerium.png", [reduced.image])

    def gain(name: str, spes: int, published: tuple[float, float], without: float, using: float) -> Figure:
        def show(before: float, after: float) -> str:
            return f"{after / before:.2f}x ({before:.3g} to {after:.3g} fps)"

        return Figure(
            f"{name}, {spes} SPE{'s' * (spes > 1)}", show(*published), show(without, using), "modelled"
        )

    figures = [
        *(gain("Tile cache", n, CACHE[n], _fps(full, n, cache_tiles=0), _fps(full, n)) for n in CACHE),
        *(gain("Reduced textures", n, REDUCED[n], _fps(full, n), _fps(reduced, n)) for n in REDUCED),
        *(
            gain("DMA to the frame buffer", n, DIRECT[n], _fps(reduced, n, direct=False), _fps(reduced, n))
            for n in DIRECT
        ),
    ]
    smaller = []
    for width, height in SMALLER:
        small = planets(width, height)
        ratio = _fps(draw(small), 1) / _fps(draw(small, reduced_textures=False), 1)
        smaller.append(f"{ratio:.2f}x at {width}x{height}")

    def per_texel(without: float, using: float) -> str:
        return f"{(1 / without - 1 / using) / len(full.tiles) * 1e6:.2f} us"

    def copy_time(without: float, using: float) -> str:
        return f"{(1 / without - 1 / using) * 1e3:.0f} ms"

    notes = [
        f"The published scenes are not available, so only the ratios compare. Ours has {full.polygons:,} polygons "
        f"and the published ten texture sizes, at {scene.width}x{scene.height}, with {CACHE_TILES} tiles cached. "
        "No cost is fitted.",
        "The cache gains less than published. Without it each texel waits for one DMA, which costs "
        f"{per_texel(_fps(full, 1, cache_tiles=0), _fps(full, 1))} more here; on a scene with as many texels as ours, "
        f"the published rates would mean {per_texel(*CACHE[1])}, far more than a DMA's latency.",
        "Reduced textures gain far less than published. They only save misses, and with full-size textures just "
        f"{1 - (time_spans(full, Machine(1)).cache_hit_rate or 0):.1%} of lookups miss, because most of this scene "
        f"magnifies its textures. Drawn smaller, it gains {' and '.join(smaller)} on one SPE.",
        f"The PPE's copy takes {copy_time(_fps(reduced, 6, direct=False), _fps(reduced, 6))} at the assumed cost. "
        f"The published rates put it at {copy_time(*DIRECT[6])} to {copy_time(*DIRECT[1])}.",
    ]
    return Comparison("Cerium: textured spans on the Cell", figures, notes, [out / "cerium.png"])


def _fps(picture: SpanPicture, spes: int, cache_tiles: int = CACHE_TILES, direct: bool = True) -> float:
    return 1 / time_spans(picture, Machine(spes), cache_tiles, direct).seconds
