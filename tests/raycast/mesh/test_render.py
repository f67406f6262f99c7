import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycast.mesh.cells import prepare
from raycast.mesh.files import read_mesh
from raycast.mesh.mesh import Mesh
from raycast.mesh.render import MeshRenderer
from raycast.mesh.resample import resample
from raycast.settings import Sampling, View
from raycast.transfer import TransferFunction
from tests.raycast.mesh.shapes import brute_force, cube, fog, length_in_box, picture, rays

# The odd sizes and whole pitches send rays exactly through vertices, along edges and inside faces.
VIEWS = [
    View(48),
    View(33, 200, -50, perspective=60),
    View(33, 45, np.degrees(np.arctan(0.5**0.5))),
    View(9, 0, 0, pitch=2 / 3),
    View(9, 0, 90, pitch=2 / 3),
    View(33, 45, 0),
    View(33, 0, 0, perspective=100, pitch=0.02),  # the eye is inside the cavity
    View(32, 20, 10, perspective=90, pitch=0.14),  # and here inside a cell
]
RAINBOW = TransferFunction(
    np.array([0, 0.4, 0.5, 0.6, 1]),
    np.array([[1, 0, 0, 0.1], [0, 1, 0, 0], [1, 1, 1, 0.8], [0, 0, 1, 0.05], [1, 0, 1, 0.5]]),
)


def hollow_cube():
    return cube(6, lambda centres: np.abs(centres - 3).max(axis=1) > 1)


def opacity_error(mesh, view, boxes):
    origins, directions = rays(view, [0] * 3, [6] * 3)
    length = sum(
        sign * length_in_box(origins, directions, [low] * 3, [high] * 3) for sign, low, high in boxes
    )
    return np.abs(picture(mesh, view, fog(0.3))[..., 3] - (1 - 0.7**length)).max()


@pytest.mark.parametrize("view", VIEWS)
def test_a_cube_with_a_cavity_has_the_analytic_opacity(view):
    assert opacity_error(Mesh(*hollow_cube()), view, [(1, 0, 6), (-1, 2, 4)]) < 1e-4


def test_that_check_notices_one_missing_cell():
    points, cells = hollow_cube()
    assert opacity_error(Mesh(points, cells[1:]), VIEWS[0], [(1, 0, 6), (-1, 2, 4)]) > 1e-2


@given(
    st.integers(0, 2**32 - 1), st.sampled_from(VIEWS), st.sampled_from(["flat", "folded", "twins", "apart"])
)
def test_awkward_cells_leave_the_opacity_alone(seed, view, fault):
    random = np.random.default_rng(seed)
    points, cells = cube(6)
    inner = ((points > 0) & (points < 6)).all(axis=1)
    if fault == "flat":
        points[inner] = np.clip(points[inner] // 2 * 2, 1, 5)
    elif fault == "folded":
        points[inner] = np.clip(points[inner] + random.normal(0, 0.7, (inner.sum(), 3)), 0.1, 5.9)
    elif fault == "twins":
        cells = np.concatenate([cells, cells[random.integers(len(cells), size=200)]])
    else:
        points, cells = points[cells].reshape(-1, 3), np.arange(cells.size).reshape(-1, 4)
    cells = random.permuted(random.permutation(cells), axis=1)
    assert opacity_error(Mesh(points, cells), view, [(1, 0, 6)]) < 1e-4


@pytest.mark.parametrize("per_cell", [False, True])
@pytest.mark.parametrize("view", [View(20, 71, 33), View(20, 250, -15, 50), View(20, 10, 5, 120, 0.1)])
def test_a_mesh_full_of_holes_matches_brute_force(view, per_cell):
    random = np.random.default_rng(5)
    points, cells = cube(4, lambda centres: random.random(len(centres)) < 0.6)
    points += random.uniform(-0.15, 0.15, points.shape)
    values = random.random(len(cells if per_cell else points))
    mesh = Mesh(points, cells, **{"cell_data" if per_cell else "point_data": {"f": values}})
    expected = brute_force(
        mesh, np.tile(values[:, None], 4) if per_cell else values[cells], view, RAINBOW, 200
    )
    error = np.abs(picture(mesh, view, RAINBOW) - expected)
    assert expected[..., 3].max() > 0.5
    assert error[..., 3].max() < 1e-3
    assert error.max() < 0.01


def test_a_narrow_peak_inside_one_cell_is_not_missed():
    points, cells = cube(1)
    peak = TransferFunction(
        np.array([0.499, 0.5, 0.501]), np.array([[1, 1, 1, 0], [1, 1, 1, 0.9], [1, 1, 1, 0]])
    )
    alpha = picture(Mesh(points, cells), View(4, 0, 90, pitch=0.2), peak)[..., 3]
    mean_extinction = -np.log1p(-np.linspace(0, 0.9, 10001)).mean()
    assert alpha == pytest.approx(1 - np.exp(-0.002 * mean_extinction), rel=1e-3)


def test_early_termination_saves_cells_and_stays_within_a_thousandth():
    mesh = prepare(Mesh(*hollow_cube()))
    full, short = (
        MeshRenderer(mesh, fog(0.99), Sampling(skip=skip)).cast(View(32)) for skip in (False, True)
    )
    assert short.cells_crossed < full.cells_crossed / 3
    assert np.abs(full.image - short.image).max() < 1e-3


def test_cells_with_missing_values_are_holes():
    points, cells = cube(6)
    values = np.where((points == 3).all(axis=1), np.nan, 1.0)
    holed = Mesh(points, cells[~np.isnan(values[cells]).any(axis=1)])
    image = picture(Mesh(points, cells, {"f": values}), VIEWS[0], fog(0.3))
    assert image == pytest.approx(picture(holed, VIEWS[0], fog(0.3)), abs=1e-6)


def test_far_from_the_origin_and_on_any_threads_the_picture_is_the_same():
    points, cells = hollow_cube()
    here = MeshRenderer(prepare(Mesh(points, cells)), threads=1).render(View(40))
    there = MeshRenderer(prepare(Mesh(points * 1e-3 + 1e5, cells)), threads=3).render(View(40))
    assert here.max() > 0.5
    assert there == pytest.approx(here, abs=1e-3)


def test_paths_are_chains_of_neighbours():
    mesh = prepare(Mesh(*hollow_cube()))
    cast = MeshRenderer(mesh).cast(View(12))
    starts, cells = cast.paths(cast.segments)
    assert (cells[starts[:-1]] == mesh.external[cast.segments[:, 0]] // 4).all()
    for path in np.split(cells, starts[1:-1]):
        assert (mesh.cells[path[:-1], 4:] // 4 == path[1:, None]).any(axis=1).all()
        assert mesh.cells[path[-1], 4:].min() < 0


@pytest.mark.parametrize("name", ["bluntfinxyz.bin", "postxyz.bin"])
@pytest.mark.parametrize(("azimuth", "elevation"), [(30, 20), (0, 0), (90, 0), (0, 90)])
def test_real_meshes_have_no_cracks_from_either_side(data, name, azimuth, elevation):
    """A ray is absorbed alike in both directions, so one that is lost or cut short stands out."""
    renderer = MeshRenderer(prepare(read_mesh(data / "meshes" / name)), sampling=Sampling(skip=False))
    front, back = (
        renderer.render(view)[..., 3]
        for view in (View(160, azimuth, elevation), View(160, azimuth + 180, -elevation))
    )
    assert (front > 0.2).mean() > 0.03
    assert np.abs(front - back[:, ::-1]).max() < 1e-3


def test_resampling_keeps_a_linear_field_and_blanks_the_cavity():
    points, cells = hollow_cube()
    volume = resample(Mesh(points * [2, 1, 0.5], cells, {"f": points @ [1, -2, 3]}), side=49)
    assert volume.extent == (49, 25, 13)
    assert np.diag(volume.axes) == pytest.approx([0.25] * 3)
    z, y, x = np.indices(volume.voxels.shape) * np.array([0.5, 0.25, 0.125])[:, None, None, None]
    inside = np.maximum.reduce([abs(x - 3), abs(y - 3), abs(z - 3)]) >= 1
    assert ((volume.voxels > 0) == inside).all()
    error = volume.voxels * volume.scale + volume.offset - (x - 2 * y + 3 * z)
    assert np.abs(error[inside]).max() <= volume.scale * 0.51


def test_resampling_cell_data_keeps_its_values():
    points, cells = cube(2)
    volume = resample(
        Mesh(points, cells, cell_data={"f": np.where(points[cells, 0].mean(axis=1) < 1, 3, 7)}), side=4
    )
    assert volume.voxels * volume.scale + volume.offset == pytest.approx(
        np.broadcast_to([3, 3, 7, 7], (4, 4, 4))
    )


@pytest.mark.parametrize("kind", ["outlier", "four decades"])
def test_a_skewed_field_keeps_its_colours_under_the_default_transfer_function(kind):
    points, cells = cube(8)
    values = 10 ** (points[:, 0] / 2) if kind == "four decades" else points[:, 0].copy()
    if kind == "outlier":
        values[0] = 1e12
    mesh, view = Mesh(points, cells, {"f": values}), View(10, 88, 3, pitch=0.7)
    renderer = MeshRenderer(prepare(mesh), sampling=Sampling(opacity_unit=1))
    expected = brute_force(mesh, values[cells], view, renderer.transfer)
    assert renderer.render(view) == pytest.approx(expected, abs=2e-3)
