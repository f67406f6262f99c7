import numpy as np
import pytest

from raycast.grid.render import render
from raycast.grid.scene import Scene
from raycast.montecarlo import BRIGHTNESS, MonteCarlo
from raycast.phantom import vessel_phantom
from raycast.settings import Sampling, View
from raycast.transfer import TransferFunction
from raycast.transfer_files import choose_transfer
from raycast.volume import Volume


def grey(opacities, albedo=0.0, values=(0, 100)):
    return TransferFunction(np.array(values, float), np.array([[albedo] * 3 + [each] for each in opacities]))


@pytest.mark.parametrize(("azimuth", "elevation"), [(0, 90), (20, 60), (200, -45)])
def test_an_absorbing_slab_converges_to_its_transmittance(azimuth, elevation):
    slab = Volume(np.full((11, 60, 60), 50, np.uint16), np.diag([1, 1, 0.5]))
    renderer = MonteCarlo(slab, grey([0.1, 0.3]), Sampling(opacity_unit=2))
    image = renderer.render(View(8, azimuth, elevation, pitch=1), iterations=2000)
    assert 1 - image[..., 3].mean() == pytest.approx(
        0.8 ** (5 / abs(np.sin(np.radians(elevation))) / 2), abs=0.005
    )
    assert not image[..., :3].any()


def test_a_graded_slab_follows_the_integral_of_its_extinction():
    ramp = np.broadcast_to(np.arange(21, dtype=np.uint16)[:, None, None] * 5, (21, 9, 9)).copy()
    renderer = MonteCarlo(Volume(ramp), grey([0, 0.2], values=(40, 100)), Sampling(opacity_unit=1))
    depth = -np.log1p(-np.linspace(0, 0.2, 10001)).mean() * 12
    alpha = renderer.render(View(4, 0, 90, pitch=1), iterations=8000)[..., 3].mean()
    assert 1 - alpha == pytest.approx(np.exp(-depth), abs=0.005)


def test_a_thin_medium_scatters_its_albedo_and_a_thick_one_shades_itself():
    cube, view = Volume(np.full((9, 9, 9), 50, np.uint16)), View(6, pitch=0.5)
    thin, thick = (
        MonteCarlo(cube, grey([opacity] * 2, 0.4), Sampling(opacity_unit=8))
        .render(view, 1000)
        .mean(axis=(0, 1))
        for opacity in (0.01, 0.99)
    )
    assert thin[0] / thin[3] == pytest.approx(0.4 * BRIGHTNESS, rel=0.03)
    assert thick[0] / thick[3] < 0.6 * 0.4 * BRIGHTNESS


def test_blanks_are_empty():
    volume = Volume(np.zeros((4, 4, 4), np.uint16), has_blanks=True)
    assert not MonteCarlo(volume, grey([1, 1])).render(View(8)).any()


@pytest.mark.parametrize("perspective", [None, 40])
def test_coverage_agrees_with_the_ray_caster(perspective):
    volume = Volume(vessel_phantom(40).voxels, np.array([[-1, 0, 0], [0, 1.2, 0], [0, 0.3, 0.9]]))
    transfer, view = choose_transfer(None, volume), View(48, perspective=perspective)
    cast = render(Scene(volume, transfer, Sampling(step=0.05)), view)[..., 3]
    assert cast.mean() > 0.02
    assert np.abs(MonteCarlo(volume, transfer).render(view, 100)[..., 3] - cast).mean() < 0.1 * cast.mean()


@pytest.mark.parametrize("frames", [4, 16])
def test_averaging_frames_divides_the_variance_by_their_number(frames):
    volume = vessel_phantom(24)
    renderer = MonteCarlo(volume, choose_transfer("fog", volume))
    images = np.array([renderer.render(View(24), 2, seed) for seed in range(12 * frames)])
    averages = images.reshape(12, frames, -1).mean(axis=1)
    assert images.var(axis=0, ddof=1).mean() / averages.var(axis=0, ddof=1).mean() == pytest.approx(
        frames, rel=0.1
    )
