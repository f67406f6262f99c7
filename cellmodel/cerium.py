"""Cerium's renderer on the Cell model: the PPE makes polygons and spans, and SPEs draw them.

After Tagano, Miyaguni, Kono and Kobayashi, "Data management in SPU on Cell Task Manager Cerium".
"""

from dataclasses import dataclass

import numpy as np

from cellmodel.costs import Cost, assumed
from cellmodel.dma import Traffic
from cellmodel.machine import CODE_AND_STACK, Machine, Program, TileCache
from cellmodel.scheduler import PPE, Scheduler, Tasks
from cellmodel.timing import Timing
from raycast.spans.render import REGION_HEIGHT, REGION_WIDTH, SpanPicture
from raycast.spans.textures import TILE_BYTES

CACHE_TILES = 128
SPAN_BYTES = 48
PACK_SPANS = 64


@dataclass(frozen=True)
class CeriumCosts:
    """Estimates for scalar code, at 6 cycles a dependent operation and about 20 a branch. None is fitted."""

    polygon: Cost = assumed(300, "cycles", "the PPE transforms and projects one polygon")
    span: Cost = assumed(100, "cycles", "the PPE makes one span and files it under its region")
    span_setup: Cost = assumed(150, "cycles", "an SPE unpacks a span and picks its texture's size")
    depth_test: Cost = assumed(30, "cycles", "one pixel of a span")
    texel: Cost = assumed(60, "cycles", "a pixel that passes: texture coordinates, texel and store")
    lookup: Cost = assumed(40, "cycles", "hashing a tile's address and comparing its tag")
    replace: Cost = assumed(100, "cycles", "on a miss, dropping the least recently used tile")
    clear: Cost = assumed(0.5, "cycles", "one pixel of a region's colour and depth, four at a time")
    copy: Cost = assumed(8, "cycles", "the PPE copies one pixel to the frame buffer, at 1.6 GB/s")


def time_spans(
    picture: SpanPicture,
    machine: Machine,
    cache_tiles: int = CACHE_TILES,
    direct: bool = True,
    costs: CeriumCosts | None = None,
    keep: int = 0,
) -> Timing:
    """Time a drawn frame. With 0 `cache_tiles` every texel costs a DMA.

    direct: SPEs write to the frame buffer. Otherwise they write to main memory, and the PPE copies the frame.
    """
    costs = costs or CeriumCosts()
    lookup, replace = (costs.lookup.value, costs.replace.value) if cache_tiles else (0, 0)
    cache = TileCache(TILE_BYTES, cache_tiles, lookup_cycles=lookup, miss_cycles=replace)
    region_pixels = REGION_WIDTH * REGION_HEIGHT
    resident = CODE_AND_STACK | {"depth buffer": 4 * region_pixels}
    scheduler = Scheduler(machine, Program(resident, cache), keep)

    geometry = [picture.polygons * costs.polygon.value, picture.spans.sum() * costs.span.value]
    scheduler.run(Tasks(geometry, place=PPE, after=[(1, 0)], name=["polygons", "spans"]))

    height, width, _ = picture.pixels.shape
    tops, lefts = np.mgrid[:height:REGION_HEIGHT, :width:REGION_WIDTH].reshape(2, -1)
    rows, columns = np.minimum(height - tops, REGION_HEIGHT), np.minimum(width - lefts, REGION_WIDTH)
    row = Traffic.blocks(4 * columns)
    cycles = (
        region_pixels * costs.clear.value
        + picture.spans * costs.span_setup.value
        + picture.tested * costs.depth_test.value
        + np.diff(picture.tile_starts) * costs.texel.value
    )
    packs = -(-picture.spans // PACK_SPANS)
    scheduler.run(
        Tasks(
            cycles,
            read=Traffic.singles(np.minimum(packs, 1), PACK_SPANS * SPAN_BYTES),
            fetch=Traffic.singles(np.maximum(packs - 1, 0), PACK_SPANS * SPAN_BYTES),
            overlap=cycles,
            write=Traffic(1, rows, rows * row.bytes, rows * row.lines),
            tiles=picture.tiles,
            tile_starts=picture.tile_starts,
            name="draw",
        )
    )
    if not direct:
        scheduler.run(Tasks([width * height * costs.copy.value], place=PPE, name="copy"))
    return scheduler.timing()
