import itertools
import json
import struct

import meshio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycast.errors import InputError
from raycast.mesh.cells import prepare
from raycast.mesh.files import is_mesh, read_mesh
from raycast.mesh.mesh import Mesh
from raycast.mesh.split import split_cells
from tests.raycast.mesh.shapes import cube, lattice

OFF = "5 2\n0 0 0 1.5\n1 0 0 2\n0 1 0 3\n0 0 1 4\n1 1 1 5\n0 1 2 3\n1 2 3 4\n"
HEXAHEDRON = np.array(
    [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
)


def volume_of(mesh):
    corners = mesh.points[mesh.tetrahedra].astype(float)
    return np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 6


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def hexahedra(side):
    return (lattice(side - 1).astype(int)[:, None] + HEXAHEDRON) @ [1, side + 1, (side + 1) ** 2]


def test_real_files_give_what_other_readers_found(data):
    text = json.loads((data / "expected.json").read_text())
    expected = {name: facts for name, facts in text.items() if name.startswith("meshes/")}
    assert len(expected) == 6
    for name, facts in expected.items():
        summary = read_mesh(data / name).summary()
        assert summary["vertices"] == facts["vertices"]
        assert summary["tetrahedra"] == (facts.get("tetrahedra") or facts["cells"]["tetra10"])
        assert summary["fields"] == facts["fields"]
    assert read_mesh(data / "meshes/postq.bin").scalar().name == "StagnationEnergy"
    assert is_mesh(data / "meshes/post.vtk")
    assert not is_mesh(data / "volumes/ironProt.vtk")


@given(st.integers(0, 2**32 - 1), st.sampled_from(["hexahedron", "wedge", "pyramid"]))
def test_split_cells_fill_their_space_and_their_faces_match(seed, shape):
    random = np.random.default_rng(seed)
    points, cells = lattice(2), hexahedra(2)
    if shape == "wedge":
        cells = cells[:, [[0, 1, 2, 4, 5, 6], [0, 2, 3, 4, 6, 7]]].reshape(-1, 6)
    elif shape == "pyramid":
        sides = cells[:, [[0, 1, 2, 3], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]]
        points = np.concatenate([points, points[cells].mean(axis=1)])
        cells = np.column_stack([sides.reshape(-1, 4), 27 + np.arange(48) // 6])
    numbers = random.permutation(len(points))
    mesh = Mesh(points[np.argsort(numbers)], split_cells(shape, numbers[cells])[0])
    assert volume_of(mesh) == pytest.approx(8)
    assert len(prepare(mesh).external) == 6 * 4 * 2


@pytest.mark.parametrize("name", ["a.vtk", "a.vtu", "a.msh"])
@pytest.mark.parametrize("binary", [False, True])
def test_hexahedra_and_their_data_survive_each_format_but_not_a_cut(tmp_path, name, binary):
    points, path = lattice(2), tmp_path / name
    blocks = [("triangle", np.array([[0, 1, 3]])), ("hexahedron", hexahedra(2))]
    data = {"zone": [np.array([99.0]), np.arange(8.0)]}
    source = meshio.Mesh(points, blocks, {"x": points[:, 0]}, data)
    if name == "a.msh":  # meshio round-trips Gmsh fields only in binary, on one block
        source = meshio.Mesh(points, blocks[1:], *([source.point_data, {"zone": data["zone"][1:]}] * binary))
    source.write(path, "gmsh22" if name == "a.msh" else None, binary=binary)
    mesh = read_mesh(path)
    assert volume_of(mesh) == pytest.approx(8)
    if source.point_data:
        assert mesh.scalar().values == pytest.approx(points[:, 0])
        assert (
            mesh.scalar("ZONE").values == mesh.points[mesh.tetrahedra].mean(axis=1) // 1 @ [1, 2, 4]
        ).all()
    content = path.read_bytes()
    for share in (0.3, 0.6, 0.97):
        with pytest.raises(InputError, match="cut off"):
            read_mesh(written(path, content[: int(len(content) * share)]))


def legacy(cells, kind, points=None):
    points = lattice(1) if points is None else points
    coordinates = " ".join(map(str, points.ravel()))
    return (
        f"# vtk DataFile Version 3.0\nx\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS {len(points)} float\n"
        f"{coordinates}\nCELLS 1 {len(cells) + 1}\n"
        f"{len(cells)} {' '.join(map(str, cells))}\nCELL_TYPES 1\n{kind}\n"
    )


@pytest.mark.parametrize(
    ("kind", "cells", "volume"),
    [(11, range(8), 1), (24, [0, 1, 2, 4] + [7] * 6, 1 / 6), (26, [0, 1, 2, 4, 5, 6] + [7] * 9, 1 / 2)],
)
def test_voxels_and_quadratic_cells(tmp_path, kind, cells, volume):
    assert volume_of(read_mesh(written(tmp_path / "a.VTK", legacy(cells, kind)))) == pytest.approx(volume)


@pytest.mark.parametrize(
    "text",
    [
        OFF,
        "\ufeff" + OFF.replace("\n", "\r\n\r\n"),
        "A title\n# note\n" + OFF.replace(" ", "\t"),
        OFF.replace(" ", ", "),
    ],
)
def test_off_as_people_save_it(tmp_path, text):
    mesh = read_mesh(written(tmp_path / "a.off", text))
    assert mesh.tetrahedra.tolist() == [[0, 1, 2, 3], [1, 2, 3, 4]]
    assert mesh.scalar().values.tolist() == [1.5, 2, 3, 4, 5]


@pytest.mark.parametrize("base", [0, 1])
def test_tetgen(tmp_path, base):
    rows = [f"{n + base} {x} {y} {z} {n / 2} 1" for n, (x, y, z) in enumerate(lattice(1))]
    written(tmp_path / "a.1.node", "\n".join(["8 3 1 1", *rows, "# Generated by tetgen"]))
    written(tmp_path / "a.1.ele", f"1 4 1\n{base} {base} {base + 1} {base + 2} {base + 4} 2.5\n")
    for name in ("a.1.node", "a.1.ele"):
        mesh = read_mesh(tmp_path / name)
        assert mesh.tetrahedra.tolist() == [[0, 1, 2, 4]]
        assert mesh.scalar().values.tolist() == [n / 2 for n in range(8)]
        assert mesh.scalar("tetgen:region").values.tolist() == [2.5]


@pytest.mark.parametrize(
    ("order", "real", "markers", "blocks", "iblank"),
    [*itertools.product("<>", "fd", [0, 1], [1, 2], [0, 1]), ("text", "d", 0, 1, 0), ("text", "d", 0, 2, 1)],
)
def test_plot3d_layouts(tmp_path, order, real, markers, blocks, iblank):
    def record(*parts):
        if order == "text":
            return " ".join(str(number) for _, numbers in parts for number in numbers).encode() + b"\n"
        body = b"".join(struct.pack(f"{order}{len(numbers)}{kind}", *numbers) for kind, numbers in parts)
        return (
            struct.pack(f"{order}i", len(body)) * markers
            + body
            + struct.pack(f"{order}i", len(body)) * markers
        )

    points = lattice(2)
    header = record(("i", [blocks])) * (blocks > 1) + record(("i", [3, 3, 3] * blocks))
    flags = ([0] + [1] * 26) * iblank
    grid = b"".join(record((real, (points + 5 * block).T.ravel()), ("i", flags)) for block in range(blocks))
    solution = (record((real, [2, 0, 1e6, 0])) + record((real, range(135)))) * blocks
    written(tmp_path / "WING.Q", header + solution)
    mesh = read_mesh(written(tmp_path / "wing.xyz", header + grid))
    assert volume_of(mesh) == pytest.approx(8 * blocks)
    assert mesh.points[-1].tolist() == [5 * blocks - 3] * 3
    assert mesh.scalar("Momentum:1").values.tolist() == [*range(54, 81)] * blocks
    assert len(prepare(mesh).cells) == (40 - 5 * iblank) * blocks

    written(tmp_path / "WING.Q", header + solution[:-20])
    with pytest.raises(InputError, match=r"WING\.Q, is cut off"):
        read_mesh(tmp_path / "wing.xyz")
    with pytest.raises(InputError, match="cut off"):
        read_mesh(written(tmp_path / "wing.xyz", header + grid[:-20]))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.off", OFF.replace("3 4\n", "3 5\n"), "line 8: vertex index out of range"),
        ("a.off", OFF.replace("2 3\n", "2 -1\n"), "line 7: vertex index out of range"),
        ("a.off", OFF[:-8], "cut off: it has 1 of 2 tetrahedra"),
        ("a.off", OFF[:-3], "line 8"),
        ("a.off", OFF + "0 1 2 4\n", "line 9: there are more rows"),
        ("a.off", OFF.replace("1 1 1", "1 nan 1"), "vertex 4 has no finite position"),
        ("a.off", OFF.replace("0 1 0", "0 x 0"), "line 4"),
        ("a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", "no volume cells"),
        ("a.off", "4 2000000000\n", "limit"),
        ("a.off", "", "empty"),
        ("a.node", "# nothing\n", "needs a.ele"),
        ("a.vtk", legacy([0, 1, 2], 5), "no volume cells"),
        ("a.vtk", legacy([0, 1, 2, 8], 10), "index out of range"),
        ("a.vtk", legacy([0] * 10, 15), "cannot be used|damaged"),
        ("a.vtu", "<VTKFile><Piece /><Piece /></VTKFile>", "several pieces"),
        ("a.msh", "words", "damaged"),
        ("a.bin", "words", "PLOT3D"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*({cause})"):
        read_mesh(written(tmp_path / name, text))


def test_choosing_a_field():
    points, cells = cube(1)
    mesh = Mesh(points, cells, {"same": np.ones(8), "flow": points * [3, 4, 0], "gmsh:tag": np.arange(8)})
    assert mesh.scalar().name == "flow"
    assert mesh.scalar().values.max() == 5
    assert mesh.scalar("flow:1").values.max() == 4
    assert Mesh(points, cells).scalar().values.tolist() == points[:, 2].tolist()
    with pytest.raises(InputError, match="unknown field 'heat'; this mesh has same, flow"):
        mesh.scalar("heat")
    with pytest.raises(InputError, match="components 0 to 2"):
        mesh.scalar("flow:3")
