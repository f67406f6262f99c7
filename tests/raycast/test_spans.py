import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycast.errors import InputError
from raycast.spans.planets import planets
from raycast.spans.render import draw
from raycast.spans.scene import Node, Scene, placement
from raycast.spans.textures import reductions

CORNERS = np.array([(-1, -1, 0, 0, 0), (1, -1, 0, 1, 0), (1, 1, 0, 1, 1), (-1, 1, 0, 0, 1)], float)
SQUARE = CORNERS[[[0, 1, 2], [0, 2, 3]]]


def noise(width, height, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 4), np.uint8) | np.uint8(
        [0, 0, 0, 255]
    )


def filling(texture, side):
    return Scene(Node(SQUARE, 0, placement((0, 0, 1))), [texture], side, side, 90)


def test_a_texture_that_fills_the_screen_is_copied_and_no_pixel_is_drawn_twice():
    texture = noise(300, 300)
    picture = draw(filling(texture, 300))
    assert (picture.pixels == texture).all()
    assert picture.tested.sum() == len(picture.tiles) == 300 * 300
    assert len(set(picture.tiles)) == 38 * 38


@pytest.mark.parametrize(("side", "tiles"), [(128, 256), (65, 256), (64, 64), (33, 64), (32, 16), (4, 1)])
def test_a_span_takes_the_largest_reduction_not_above_its_ratio(side, tiles):
    assert len(set(draw(filling(noise(128, 128), side)).tiles)) == tiles


def test_reductions_average_and_stop_at_eight():
    assert [level.shape[1::-1] for level in reductions(noise(616, 123))][-4:] == [
        (39, 8),
        (20, 8),
        (10, 8),
        (8, 8),
    ]
    full, half = reductions(noise(16, 16))
    assert np.abs(half - full.reshape(8, 2, 8, 2, 4).mean(axis=(1, 3))).max() <= 1


@given(st.integers(0, 2**32 - 1))
def test_crossing_triangles_match_a_ray_tracer(seed):
    """Some pass behind the eye."""
    random = np.random.default_rng(seed)
    triangles = random.uniform([-3, -3, -1, -1, -1], [3, 3, 5, 2, 2], (6, 3, 5))
    texture = noise(11, 19)
    pixels = draw(Scene(Node(triangles), [texture], 270, 20, 20), reduced_textures=False).pixels

    rows, columns = np.indices((20, 270))
    directions = np.dstack([columns - 134.5, rows - 9.5, np.full(rows.shape, 10 / np.tan(np.radians(10)))])
    expected, nearest = np.zeros_like(pixels), np.zeros(rows.shape)
    for triangle in triangles:
        weights = directions @ np.linalg.inv(triangle[:, :3])
        nearness = weights.sum(axis=-1)
        seen = (weights > 0).all(axis=-1) & (nearness > nearest)
        u, v = (weights[seen] @ triangle[:, 3:] / nearness[seen, None] % 1).T
        expected[seen], nearest[seen] = texture[(v * 19).astype(int), (u * 11).astype(int)], nearness[seen]
    assert (pixels == expected).all()


def test_children_move_with_their_parent():
    child = Node(SQUARE, 0, placement((1, 0, 0)))
    polygons, _ = Scene(
        Node(transform=placement((0, 0, 5), 2, turn=90), children=[child]), [noise(8, 8)]
    ).polygons()
    assert polygons[0, 1, :3] == pytest.approx([0, -2, 1])


def test_the_built_in_scene_has_the_published_size():
    scene = planets(320, 180)
    sizes = sorted(texture.shape[1::-1] for texture in scene.textures)
    assert sizes == [(8, 8)] * 3 + [(512, 384)] * 2 + [(616, 123)] * 4 + [(1024, 768)]
    picture = draw(scene)
    assert picture.polygons == 19_860
    assert (picture.pixels[..., 3] == 255).all()


@pytest.mark.parametrize(
    ("node", "texture", "cause"),
    [
        (Node(SQUARE, 1), noise(8, 8), "names a texture"),
        (Node(SQUARE * np.nan), noise(8, 8), "not finite"),
        (Node(SQUARE), np.zeros((8, 8)), "RGBA bytes"),
    ],
)
def test_bad_scenes(node, texture, cause):
    with pytest.raises(InputError, match=cause):
        draw(Scene(node, [texture]))
