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

    def saved(without: float, using: float) -> float:
        return 1 / without - 1 / using

    ours, theirs = (
        saved(*rates) / len(full.tiles) for rates in ((_fps(full, 1, 0), _fps(full, 1)), CACHE[1])
    )
    misses = time_spans(full, Machine(1)).cache_misses / len(full.tiles)
    copy = saved(_fps(reduced, 6, direct=False), _fps(reduced, 6))
    notes = [
        "The published scenes are not available, so only the ratios compare. No cost is fitted. Our scene "
        f"has {full.polygons:,} polygons and the published ten texture sizes, at "
        f"{scene.width}x{scene.height}, with {CACHE_TILES} tiles cached.",
        "The cache gains less than published. Without it each texel waits for one DMA, which adds "
        f"{ours * 1e6:.2f} us here. With as many texels as ours, the published rates would mean "
        f"{theirs * 1e6:.1f} us, far more than a DMA's latency.",
        "Reduced textures gain far less than published. They only save misses, and without them just "
        f"{misses:.1%} of lookups miss, because most of this scene magnifies its textures. Drawn smaller, "
        f"it gains {' and '.join(smaller)} on one SPE.",
        f"The PPE's copy takes {copy * 1e3:.0f} ms at the assumed cost. The published rates put it at "
        f"{saved(*DIRECT[6]) * 1e3:.0f} to {saved(*DIRECT[1]) * 1e3:.0f} ms.",
    ]
    return Comparison("Cerium: textured spans on the Cell", figures, notes, [out / "cerium.png"])


def _fps(picture: SpanPicture, spes: int, cache_tiles: int = CACHE_TILES, direct: bool = True) -> float:
    return 1 / time_spans(picture, Machine(spes), cache_tiles, direct).seconds
