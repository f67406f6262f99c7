from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycast.errors import InputError
from raycast.grid.render import render
from raycast.grid.scene import Scene
from raycast.settings import Mode, Sampling, View
from raycast.volume import Volume
from tests.raycast.grid import oracle
from tests.raycast.grid.oracle import BLOBS_RAMP, SHEARED, blobs, ramp

VIEWS = {
    "parallel": View(23, 33, 21),
    "from below": View(22, 204, -58, pitch=0.8),
    "perspective": View(21, 115, 40, perspective=50),
    "eye inside": View(20, 290, 10, perspective=120, pitch=0.4),
}


def draw(volume, transfer, view, **sampling):
    return render(Scene(volume, transfer, Sampling(**sampling)), view)


def constant(extent, value=100, **details):
    return Volume(np.full(extent[::-1], value, np.uint16), **details)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(("mode", "shade"), [("fast", False), ("fast", True), ("quality", True)])
@pytest.mark.parametrize("axes", [np.eye(3), SHEARED], ids=["cubic", "sheared"])
def test_the_picture_equals_a_brute_force_one(view, mode, shade, axes):
    volume, sampling = blobs(axes=axes), Sampling(mode, 0.9, skip=False, shade=shade, opacity_unit=0.4)
    expected = oracle.draw(volume, BLOBS_RAMP, VIEWS[view], sampling)
    assert expected[..., 3].max() > 0.2
    image = render(Scene(volume, BLOBS_RAMP, sampling), VIEWS[view])
    assert image.dtype == np.float32
    np.testing.assert_allclose(image, expected, atol=1.5e-3)


def test_that_comparison_tells_the_gradients_apart():
    image = draw(blobs(), BLOBS_RAMP, VIEWS["parallel"], mode="fast")
    assert abs(image - oracle.draw(blobs(), BLOBS_RAMP, VIEWS["parallel"], Sampling("quality"))).max() > 0.01


def test_voxels_stand_for_scaled_values():
    volume = blobs(scale=0.25, offset=-1000)
    transfer = replace(BLOBS_RAMP, values=BLOBS_RAMP.values * 0.25 - 1000)
    np.testing.assert_allclose(
        draw(volume, transfer, VIEWS["parallel"]), draw(blobs(), BLOBS_RAMP, VIEWS["parallel"]), atol=1e-6
    )


def test_a_mask_of_zeros_and_ones_is_interpolated():
    volume = Volume((blobs().voxels > 1300).astype(np.uint16))
    transfer = ramp((0.2, 1, 0, 0, 0), (0.8, 0, 1, 1, 0.02))
    sampling = Sampling(skip=False, shade=False)
    expected = oracle.draw(volume, transfer, VIEWS["parallel"], sampling)
    np.testing.assert_allclose(
        render(Scene(volume, transfer, sampling), VIEWS["parallel"]), expected, atol=1e-3
    )


@given(
    side=st.sampled_from([2, 5, 16, 33]),
    step=st.sampled_from([0.1, 0.5, 1, 1.7]),
    azimuth=st.floats(0, 360),
    elevation=st.floats(-90, 90),
    perspective=st.sampled_from([None, 40]),
)
def test_a_slab_follows_the_opacity_law_to_within_a_step(side, step, azimuth, elevation, perspective):
    spacing = 10 / (side - 1)
    volume = constant((side,) * 3, axes=np.eye(3) * spacing)
    view = View(5, azimuth, elevation, perspective)
    pixel = draw(volume, ramp((0, 1, 0.5, 0.2, 0.1)), view, step=step, opacity_unit=2)[2, 2]
    az, el = np.radians([azimuth, elevation])
    length = 10 / abs(np.array([np.cos(az) * np.cos(el), np.sin(az) * np.cos(el), np.sin(el)])).max()
    assert np.log(1 - pixel[3]) / np.log(0.9) * 2 == pytest.approx(length, abs=step * spacing + 1e-3)
    np.testing.assert_allclose(pixel[:3], pixel[3] * np.array([1, 0.5, 0.2]), atol=1e-5)


@pytest.mark.parametrize("side", [2, 5, 70])
@pytest.mark.parametrize("eye", [(0, 0), (90, 0), (180, 0), (0, 90), (270, -90)])
def test_a_constant_volume_along_an_axis_is_exact_and_has_no_seams(side, eye):
    image = draw(constant((side,) * 3), ramp((0, 1, 1, 1, 0.004)), View(side, *eye, pitch=1))
    assert len(np.unique(image.reshape(-1, 4), axis=0)) == 1
    assert image[0, 0, 3] == pytest.approx(1 - 0.996 ** (400 / 3**0.5), abs=1e-5)


def test_a_sphere_on_unequal_spacing_looks_the_same_along_x_and_y():
    z, y, x = np.indices((10, 20, 10))
    radius = np.sqrt((x - 4.5) ** 2 + ((y - 9.5) / 2) ** 2 + (z - 4.5) ** 2)
    volume = Volume((1000 * radius).astype(np.uint16), np.diag([1, 0.5, 1]))
    transfer = ramp((2000, 1, 1, 1, 0.02), (4000, 1, 1, 1, 0))
    along_x, along_y = (draw(volume, transfer, View(48, azimuth, 0), shade=False) for azimuth in (0, 90))
    assert along_x.max() > 0.9
    assert abs(along_x - along_y).max() < 0.03
    assert abs(along_x - along_x.transpose(1, 0, 2)).max() < 0.03


@pytest.mark.parametrize(("value", "colour"), [(0, [1, 0, 0]), (65535, [0, 0, 1])])
def test_values_beyond_the_transfer_function_take_its_ends(value, colour):
    volume = constant((5, 5, 5), value)
    volume.voxels[0, 0, 0] = 150
    pixel = draw(volume, ramp((100, 1, 0, 0, 1), (150, 0, 1, 0, 0), (200, 0, 0, 1, 1)), View(3, 0, 0))[1, 1]
    np.testing.assert_allclose(pixel, [*colour, 1], atol=1e-6)


@pytest.mark.parametrize(("azimuth", "column"), [(0, "right"), (90, "left"), (180, "left"), (270, "right")])
@pytest.mark.parametrize("perspective", [None, 30])
def test_the_picture_is_not_mirrored(azimuth, column, perspective):
    volume = constant((9, 9, 9), 0)
    volume.voxels[6:, 6:, 6:] = 100
    image = draw(volume, ramp((50, 1, 1, 1, 0), (100, 1, 1, 1, 1)), View(32, azimuth, 0, perspective))
    rows, columns = np.nonzero(image[..., 3])
    assert rows.max() < 16
    assert columns.min() >= 16 if column == "right" else columns.max() < 16


@pytest.mark.parametrize("skip", [False, True])
def test_blanks_are_transparent_and_make_no_false_values(skip):
    volume = blobs(has_blanks=True)
    volume.voxels[:, 5:9, 4:] = 0
    transfer = ramp((0, 1, 0, 0, 0.01), (2000, 0, 1, 0, 0.002))
    expected = oracle.draw(volume, transfer, VIEWS["parallel"], Sampling())
    np.testing.assert_allclose(draw(volume, transfer, VIEWS["parallel"], skip=skip), expected, atol=1.5e-3)
    assert not draw(constant((5, 5, 5), 0, has_blanks=True), transfer, View(8), skip=skip).any()


@given(
    seed=st.integers(0, 1000),
    extent=st.tuples(*[st.integers(2, 90)] * 3),
    view=st.builds(
        View, st.just(37), st.floats(0, 360), st.floats(-90, 90), st.sampled_from([None, 20, 150])
    ),
    step=st.sampled_from([0.3, 1, 2.5]),
    block=st.sampled_from([1, 2, 4, 8]),
    opacity=st.sampled_from([0.0005, 0.9]),
)
def test_skipping_changes_no_pixel_by_more_than_one_level(seed, extent, view, step, block, opacity):
    """Lone voxels in empty space, which show only on their flanks: in a band between whole values."""
    random = np.random.default_rng(seed)
    voxels = np.zeros(extent[::-1], np.uint16)
    voxels.flat[random.integers(0, voxels.size, 25)] = random.integers(1, 4, 25)
    volume = Volume(voxels, SHEARED if seed % 2 else np.eye(3))
    transfer = ramp((0, 0, 0, 0, 0), (0.2, 1, 1, 1, opacity), (0.7, 1, 0, 1, 0), (3, 1, 0, 1, 0))
    skipped = draw(volume, transfer, view, step=step, skip_block=block)
    whole = draw(volume, transfer, view, step=step, skip=False)
    assert abs(skipped - whole).max() <= 1 / 255
    # Only the end of an opaque ray may be missing.
    see_through = whole[..., 3] < 0.99
    np.testing.assert_array_equal(skipped[see_through], whole[see_through])


def test_the_picture_does_not_depend_on_the_threads():
    scene = Scene(blobs(), BLOBS_RAMP, Sampling(Mode.QUALITY))
    np.testing.assert_array_equal(render(scene, View(203), threads=1), render(scene, View(203), threads=5))


@pytest.mark.parametrize(
    ("volume", "cause"),
    [
        (constant((5, 1, 5)), "not 5x1x5"),
        (Volume(np.broadcast_to(np.uint16(0), (1025, 1024, 1024))), "not 1024x1024x1025"),
        (Volume(np.broadcast_to(np.uint16(0), (20000, 20000, 2))), "too thin"),
        (Volume(np.zeros((3, 3, 3))), "must be uint16"),
        (constant((3, 3, 3), axes=np.diag([1, 0, 1])), "span space"),
        (constant((3, 3, 3), axes=np.diag([1, np.nan, 1])), "finite"),
        (constant((3, 3, 3), axes=np.diag([1, 1e-7, 1])), "samples on one ray"),
    ],
)
def test_a_volume_that_cannot_be_drawn_is_refused(volume, cause):
    with pytest.raises(InputError, match=cause):
        Scene(volume, BLOBS_RAMP, Sampling())


def test_an_eye_too_far_for_float32_steps_is_refused():
    with pytest.raises(InputError, match="steps away"):
        draw(blobs(), BLOBS_RAMP, View(512, perspective=1, pitch=1000))
