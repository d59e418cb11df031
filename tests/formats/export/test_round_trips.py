"""Random meshes come back from each format with all that the manual says it keeps."""

import io

import numpy as np
import pytest
import trimesh
from PIL import Image

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Mesh, Texture
from meshcorr.formats.export import write_mesh
from meshcorr.formats.export.rows import format_rows
from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh

pytestmark = pytest.mark.filterwarnings("error")
MAGNITUDES = (1, 1e-3, 1e4, 1e-20, 1e25)


def random_material(random, name):
    stream = io.BytesIO()
    Image.fromarray(random.integers(256, size=(2, 3, 3), dtype=np.uint8)).save(stream, "PNG")
    slots = [slot for slot in ("base_color", "normal") if random.random() < 0.6]
    textures = {slot: Texture("a.png", stream.getvalue()) for slot in slots}
    return Material(name, (*random.random(3).tolist(), 1.0), textures, roughness=random.random())


def random_mesh(seed):
    """Polygons on any vertices, some of which are unused or coincide, with a random choice of all else."""
    random = np.random.default_rng(seed)
    count = int(random.choice([4, 30, 300]))
    vertices = (random.normal(size=(count, 3)) + (seed % 7 == 0) * 1e6) * MAGNITUDES[seed % len(MAGNITUDES)]
    vertices[random.integers(count, size=count // 4)] = vertices[random.integers(count, size=count // 4)]
    if seed % 7:
        vertices[random.random((count, 3)) < 0.1] = random.choice([0.0, -0.0])
    if seed % 3 == 0:
        vertices = vertices.astype(np.float32).astype(np.float64)
    sizes = random.integers(3, random.choice([4, 5, 8]), size=random.integers(1, count))
    uvs = random.uniform(-2, 3, (count, 2))[random.integers(count, size=sizes.sum())]
    uvs[(random.random(len(sizes)) < random.choice([0, 0.3])).repeat(sizes)] = np.nan
    attributes = {
        "thickness": np.where(random.random((count, 1)) < 0.1, np.nan, random.normal(size=(count, 1)) * 1e200),
        "label": random.integers(-(2 ** random.integers(1, 50)), 9, size=(count, 1)),
        "flow": random.random((count, 2), np.float32),
    }
    materials = tuple(random_material(random, f"paint_{index}") for index in range(random.integers(4)))
    return PolygonMesh(
        vertices,
        random.integers(count - 1, size=sizes.sum()),
        sizes,
        corner_uvs=uvs if random.random() < 0.7 else None,
        materials=materials,
        polygon_materials=random.integers(-1, len(materials), size=len(sizes)),
        colors=random.random((count, 4)) if random.random() < 0.6 else None,
        attributes={name: values for name, values in attributes.items() if random.random() < 0.7},
        space=[None, "LPS", "RAS"][seed % 3],
        object_runs=[(str(random.choice(["", "left eye", "tête"])), 1) for _ in sizes] if seed % 2 else (),
        objects_are_groups=seed % 4 == 1,
    ).to_mesh("random")


@pytest.fixture(params=range(40))
def mesh(request):
    return random_mesh(request.param)


def round_trip(mesh, path):
    write_mesh(mesh, path)
    back = read_mesh(path)
    assert back.space == mesh.space
    if path.suffix != ".glb":
        assert back.fingerprint == mesh.fingerprint
        np.testing.assert_array_equal(back.polygons.sizes, mesh.polygons.sizes)
    return back


def object_names(mesh, unnamed=""):
    numbers = np.full(len(mesh.faces), -1) if mesh.face_objects is None else mesh.face_objects
    return np.array([*mesh.objects, unnamed])[numbers]


def looks(mesh, with_maps):
    """Of each face: its material's name, colour, roughness and, where `with_maps`, images; None without one."""
    numbers = np.full(len(mesh.faces), -1) if mesh.face_materials is None else mesh.face_materials
    materials = [mesh.materials[number] if number >= 0 else Material("untextured") for number in numbers]
    return [
        (one.name, one.base_color, one.roughness, {slot: image.data for slot, image in one.textures.items() if shown})
        for one, shown in zip(materials, with_maps, strict=True)
    ]


def assert_close(found, expected, tolerance):
    assert (found is None) == (expected is None)
    if expected is not None:
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def test_off(mesh, tmp_path):
    assert_close(round_trip(mesh, tmp_path / "a.off").colors, mesh.colors, 0.501 / 255)


def test_ply(mesh, tmp_path):
    back = round_trip(mesh, tmp_path / "a.ply")
    assert_close(back.corner_uvs, mesh.corner_uvs, 1e-6)
    has_uvs = [mesh.corner_uvs is not None] * len(mesh.faces)
    images, expected = ([look[3].get("base_color") for look in looks(one, has_uvs)] for one in (back, mesh))
    assert images == expected
    assert_close(back.colors, mesh.colors, 0.501 / 255)
    expected = dict(mesh.attributes)
    if "flow" in expected:
        expected["flow_0"], expected["flow_1"] = np.hsplit(expected.pop("flow"), 2)
    np.testing.assert_equal(back.attributes, expected)


def test_obj(mesh, tmp_path):
    back, everywhere = round_trip(mesh, tmp_path / "a.obj"), np.ones(len(mesh.faces), bool)
    np.testing.assert_array_equal(object_names(back), object_names(mesh))
    assert back.objects_are_groups == (mesh.objects_are_groups and bool(mesh.objects))
    assert_close(back.corner_uvs, mesh.corner_uvs, 0)
    assert_close(*(None if one.colors is None else one.colors[:, :3] for one in (back, mesh)), 1e-6)
    assert looks(back, everywhere) == looks(mesh, everywhere)


def test_glb(mesh, tmp_path):
    back, count = round_trip(mesh, tmp_path / "a.glb"), len(mesh.vertices)
    has_uvs = np.zeros(len(mesh.faces), bool) if mesh.corner_uvs is None else np.isfinite(mesh.corner_uvs[:, 0, 0])
    materials = np.zeros(len(mesh.faces)) if mesh.face_materials is None else mesh.face_materials
    objects = np.zeros(len(mesh.faces)) if mesh.face_objects is None else mesh.face_objects
    order, tolerance = np.lexsort([has_uvs, materials, objects]), 1e-6 * np.ptp(mesh.vertices, axis=0).max()
    np.testing.assert_array_equal(object_names(back), object_names(mesh, "random")[order])
    assert_close(back.vertices[:count], mesh.vertices, tolerance)
    assert_close(back.vertices[back.faces], mesh.vertices[mesh.faces[order]], tolerance)
    assert ((back.faces == mesh.faces[order]) | (back.faces >= count)).all()
    assert_close(back.corner_uvs, None if mesh.corner_uvs is None else mesh.corner_uvs[order], 1e-6)
    assert_close(None if back.colors is None else back.colors[:count], mesh.colors, 1e-6)
    expected = looks(mesh, has_uvs)
    assert looks(back, np.ones(len(order), bool)) == [expected[face] for face in order]


@pytest.mark.parametrize("suffix", [".off", ".ply"])
def test_uvs_without_seams_are_written_at_vertices(suffix, tmp_path):
    faces = np.array([[0, 1, 2], [0, 2, 3]])
    mesh = Mesh(np.eye(4, 3), faces, corner_uvs=np.eye(4, 2)[faces] / 4, colors=np.eye(4, dtype=np.float32))
    back = round_trip(mesh, tmp_path / f"a{suffix}")
    assert_close(back.corner_uvs, mesh.corner_uvs, 0)
    assert_close(back.colors, mesh.colors, 0)


def test_other_programs_keep_the_numbering_of_a_ply_with_seams_and_no_image(tmp_path):
    faces = np.array([[0, 1, 2], [0, 2, 3]])
    mesh = Mesh(np.eye(4, 3), faces, corner_uvs=np.arange(12).reshape(2, 3, 2) / 16)
    assert_close(round_trip(mesh, tmp_path / "a.ply").corner_uvs, mesh.corner_uvs, 0)
    assert_close(trimesh.load(tmp_path / "a.ply", process=False).vertices, mesh.vertices, 0)


def test_objects_on_their_own_vertices_get_their_own_in_a_glb(tmp_path):
    faces, objects = np.array([[4, 5, 6], [0, 1, 2]]), np.arange(2)
    mesh = Mesh(np.arange(21.0).reshape(7, 3) ** 2, faces, objects=("hat", "head"), face_objects=objects)
    back = round_trip(mesh, tmp_path / "a.glb")
    assert_close(back.vertices, mesh.vertices, 0)
    assert dict(zip(object_names(back), back.faces.tolist(), strict=True)) == {"hat": [4, 5, 6], "head": [0, 1, 2]}
    parts = trimesh.load(tmp_path / "a.glb", process=False).geometry
    assert {name: len(part.vertices) for name, part in parts.items()} == {"hat": 3, "head": 4}


@pytest.mark.parametrize("size", [1e-50, 1e50])
def test_glb_refuses_what_its_32_bits_cannot_hold(size, tmp_path):
    with pytest.raises(MeshcorrError, match="32-bit"):
        write_mesh(Mesh(np.eye(3) * size, np.array([[0, 1, 2]])), tmp_path / "a.glb")


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 1001), (0, 2**32), (0, 2**40), (-5, 5)])
def test_indices_are_written_as_python_writes_them(low, high):
    rows = np.random.default_rng(0).integers(low, high, (9000, 2)) // np.arange(1, 9001)[:, None]
    assert format_rows("f %d/%d\n", rows) == "".join(f"f {first}/{second}\n" for first, second in rows.tolist())
