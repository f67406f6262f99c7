import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from raycast.errors import InputError
from raycast.phantom import vessel_phantom
from raycast.readers.scan import Scan
from raycast.readers.volumes import describe_volume
from raycast.readers.voxels import survey, to_volume
from tests.raycast.inputs.writers import sample, values


def convert(stored, **rescale):
    return to_volume(Scan("test", stored, **rescale), survey(stored))


@given(
    st.sampled_from(["u1", "i1", "<i2", ">i2", ">u2", "?"]).flatmap(lambda dtype: arrays(dtype, (2, 2, 3))),
    st.sampled_from([1, -1, 0.25, -3, 1000]),
    st.integers(-2000, 2000),
)
def test_integers_survive_any_rescale(stored, slope, intercept):
    volume = convert(stored, slope=slope, intercept=intercept)
    assert volume.scale > 0
    assert np.array_equal(values(volume), stored.astype(float) * slope + intercept)


@given(
    arrays("u2", (2, 2, 3)), st.integers(-(10**9), 10**9), st.integers(1, 1000), st.sampled_from(["i8", "f8"])
)
def test_wide_integers_survive_where_they_have_16_bits_of_levels(levels, base, step, dtype):
    stored = (levels.astype(np.int64) * step + base).astype(dtype)
    assert np.array_equal(values(convert(stored)), stored)


@given(arrays("f4", (2, 2, 3), elements=st.floats(-1e6, 1e6, width=32) | st.just(np.nan)))
def test_floats_are_within_half_a_step_and_only_nan_is_blank(stored):
    stored[0, 0, 0] = 0.5
    volume, blank = convert(stored), np.isnan(stored)
    assert volume.has_blanks == blank.any()
    assert not volume.has_blanks or np.array_equal(volume.voxels == 0, blank)
    step = np.ptp(stored[~blank].astype(float)) / 65534
    assert np.abs(values(volume) - stored)[~blank].max() <= 0.501 * step + 1e-12


def test_integers_with_too_many_levels_say_that_they_were_rounded():
    assert "rounded" in convert(np.array([0, 1, 2, 10**6] * 2).reshape(2, 2, 2)).notes[0]


@pytest.mark.parametrize("fill", [1e30, -3e38])
def test_a_fill_value_does_not_flatten_the_rest(fill):
    stored = np.random.default_rng(0).random((10, 10, 10), np.float32)
    stored[0] = fill
    volume = convert(stored)
    assert np.abs(values(volume) - stored)[1:].max() < 1e-4
    assert "clamped" in volume.notes[0]


def test_infinities_take_the_ends_and_stay_out_of_the_figures(tmp_path):
    stored = np.array([1, 2, 3, 4, 5, np.nan, np.inf, -np.inf]).reshape(2, 2, 2)
    assert values(convert(stored))[1, 1].tolist() == [5, 1]
    np.save(tmp_path / "a.npy", stored)
    info = describe_volume(tmp_path / "a.npy")
    assert (info.min, info.max, info.sum, info.nan, info.infinite) == (1, 5, 15, 1, 2)
    with pytest.raises(InputError, match="no finite value"):
        convert(stored * np.nan)


def test_figures_follow_a_negative_nifti_slope(tmp_path):
    image = nibabel.Nifti1Image(sample().T, np.eye(4))
    image.header.set_slope_inter(-2, 7)
    image.to_filename(tmp_path / "a.nii")
    info, true = describe_volume(tmp_path / "a.nii"), sample() * -2 + 7
    assert (info.min, info.max, info.sum) == (true.min(), true.max(), true.sum())


def test_the_phantom_is_seeded_and_has_one_shape_at_every_side():
    small, large = vessel_phantom(64).voxels, vessel_phantom(128).voxels
    assert np.array_equal(small, vessel_phantom(64).voxels)
    halved = large.reshape(64, 2, 64, 2, 64, 2).mean(axis=(1, 3, 5))
    assert np.corrcoef(small.ravel(), halved.ravel())[0, 1] > 0.85
    assert np.corrcoef(small.ravel(), vessel_phantom(64, seed=2).voxels.ravel())[0, 1] < 0.6
    assert 0.002 < (large > 750).mean() < 0.03
    assert (np.diff(small[0]) != 0).mean() > 0.9


@pytest.mark.parametrize("side", [-1, 0, 1, 1025])
def test_phantom_sides(side):
    with pytest.raises(InputError, match="from 2 to 1024"):
        vessel_phantom(side)
