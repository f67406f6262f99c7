import itertools

import numpy as np
import pytest

from cellmodel.bricks import bricks_used
from cellmodel.cerium import time_spans
from cellmodel.machine import Machine
from cellmodel.vfray import VfRayCosts, time_mesh
from raycast.mesh.cells import prepare
from raycast.mesh.mesh import Mesh
from raycast.mesh.render import MeshRenderer
from raycast.settings import View
from raycast.spans.planets import planets
from raycast.spans.render import draw
from tests.raycast.mesh.shapes import cube


@pytest.fixture(scope="module")
def renderer():
    return MeshRenderer(prepare(Mesh(*cube(7))))


def test_a_ray_fetches_each_cell_and_its_new_vertex_behind_the_integral(renderer):
    picture = renderer.cast(View(40))
    rays, cells, costs = len(picture.segments), picture.cells_crossed, VfRayCosts()
    (timing,) = time_mesh(picture, [Machine(1)])
    assert timing.dma_bytes == cells * (32 + 16) + rays * (3 * 16 + 32)
    assert timing.dma_stall_fraction < 0.02
    assert timing.seconds * 3.2e9 == pytest.approx(
        cells * costs.cell.value + rays * costs.ray.value, rel=0.03
    )


def test_the_face_buffer_hits_as_a_tagged_direct_mapped_table_cleared_for_each_face(renderer):
    picture = renderer.cast(View(70))
    segments = picture.segments[np.argsort(picture.segments[:, 0], kind="stable")]
    starts, cells = picture.paths(segments)
    places = [
        int.from_bytes(bytes(v & 255 for v in cell[:4])) % 1100 for cell in renderer.mesh.cells.tolist()
    ]
    hits, table, last_face = 0, {}, None
    for face, path in zip(segments[:, 0], np.split(cells, starts[1:-1]), strict=True):
        table, last_face = table if face == last_face else {}, face
        for cell in path:
            hits += table.get(places[cell]) == cell
            table[places[cell]] = cell
    one, six = time_mesh(picture, [Machine(1), Machine(6)], face_buffer=True)
    assert one.cache_hits == hits > six.cache_hits > 0
    assert one.cache_misses == len(cells) - hits


def test_without_a_cache_every_texel_is_a_transfer_and_each_feature_helps():
    scene = planets(320, 180)
    full, reduced = draw(scene, reduced_textures=False), draw(scene)
    uncached = time_spans(full, Machine(), cache_tiles=0)
    assert uncached.cache_misses == len(full.tiles)
    copied, direct = (time_spans(reduced, Machine(), direct=direct) for direct in (False, True))
    assert uncached.seconds > time_spans(full, Machine()).seconds > direct.seconds
    assert copied.seconds - direct.seconds == pytest.approx(320 * 180 * 8 / 3.2e9)


@pytest.mark.parametrize("reach", [0, 1])
def test_a_sample_uses_the_bricks_that_hold_its_voxels(reach):
    extent = np.array([17, 24, 10])
    points = np.indices(extent, np.uint16).reshape(3, -1).T.copy()
    tiles, starts = np.empty(8 * len(points), np.int64), np.zeros(len(points) + 1, np.int64)
    bricks_used(points, np.ones(len(points), np.int64), extent, reach, tiles, starts)
    offsets = [
        each for each in itertools.product(range(-1, 3), repeat=3) if sum(n in (-1, 2) for n in each) <= reach
    ]
    bricks = np.clip(points[:, None] + np.array(offsets), 0, extent - 1) // 8 @ [1, 1 << 20, 1 << 40]
    assert [sorted(set(row)) for row in bricks.tolist()] == [
        part.tolist() for part in np.split(tiles[: starts[-1]], starts[1:-1])
    ]
