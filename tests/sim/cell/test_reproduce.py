import pytest

from cellmodel.costs import Basis, listed
from cellmodel.machine import Machine
from cellmodel.vfray import VfRayCosts, time_mesh
from raycast.errors import InputError
from raycast.mesh.render import MeshRenderer
from raycast.settings import Sampling, View
from sim.cell.fit import fit_costs
from sim.reproduce import cerium, vfray


def test_the_fitted_costs_are_the_fit_to_blunt_fins_plain_row(data):
    renderer = MeshRenderer.open(data / "meshes/bluntfinxyz.bin", sampling=Sampling(skip=False))
    picture, published = renderer.cast(View(512)), vfray.PUBLISHED[vfray.FIN, False].seconds_by_spes / 64
    found, stored = listed(fit_costs(picture, published)), listed(VfRayCosts())
    assert [name for name, cost in stored.items() if cost.basis is Basis.FITTED] == [
        "cell",
        "ray",
        "ppe_slowdown",
    ]
    for name, cost in stored.items():
        assert found[name].value == pytest.approx(cost.value, rel=0.01)
    timings = time_mesh(picture, [Machine(spes) for spes in range(7)])
    assert [timing.seconds for timing in timings] == pytest.approx(published, rel=0.01)


def test_vfray_sets_every_published_row_beside_ours(data, tmp_path):
    comparison = vfray.reproduce(tmp_path, folder=data / "meshes", shrink=16)
    figures = {figure.name: figure for figure in comparison.figures}
    assert len(figures) == 12
    assert {name.split(":")[0] for name, figure in figures.items() if figure.basis == "fitted"} == {
        "Blunt Fin, plain"
    }
    ratio = figures["Oxygen Post, plain: 1 SPE over 6"]
    assert ratio.published == "5.77"
    assert ("missed" in ratio.remark) == (abs(float(ratio.ours) / 5.77 - 1) > 0.03)
    *_, smaller, larger = map(float, figures["Oxygen Post, plain: seconds at 256 to 4096"].ours.split())
    assert larger / smaller == pytest.approx(4, rel=0.1)
    assert all(path.is_file() for path in comparison.files)


def test_vfray_says_where_to_get_the_meshes(tmp_path):
    with pytest.raises(InputError, match=r"bluntfinxyz\.bin is missing.*VTKData"):
        vfray.reproduce(tmp_path, folder=tmp_path)


def test_cerium_sets_each_gain_beside_the_published_one(tmp_path):
    figures = cerium.reproduce(tmp_path).figures
    assert [figure.published[:5] for figure in figures] == [
        "7.37x",
        "6.05x",
        "1.30x",
        "1.25x",
        "1.14x",
        "1.42x",
    ]
    assert all(float(figure.ours.partition("x")[0]) > 1 for figure in figures)
    assert (tmp_path / "cerium.png").is_file()
