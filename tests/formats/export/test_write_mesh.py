import io
import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Material, Mesh, Texture
from meshcorr.formats.export import EXPORT_SUFFIXES, output_files, write_mesh
from meshcorr.formats.meshes import read_mesh


def image(color, kind="png", mode="RGB"):
    stream = io.BytesIO()
    Image.new(mode, (2, 2), color).save(stream, kind)
    return Texture(f"image.{kind}", stream.getvalue())


def pixel(data):
    return Image.open(io.BytesIO(data)).getpixel((0, 0))


RED = Material("red", textures={"base_color": image((200, 0, 0))})
BLUE = Material("blue", (0.5, 0.25, 1.0, 0.5), {"base_color": image((0, 0, 200), "jpeg")})


def tetrahedron(materials=(RED, BLUE), face_materials=(1, 0, 1, 0)):
    """Every edge is a seam, and vertices 0 and 5 are unused."""
    random = np.random.default_rng(0)
    faces = np.array([[3, 2, 1], [1, 2, 4], [2, 3, 4], [3, 1, 4]])
    vertices, uvs = random.normal(size=(6, 3)), random.random((4, 3, 2))
    return Mesh(vertices, faces, "tetrahedron", uvs, materials, np.array(face_materials))


class Glb:
    """The file as the specification describes it, whatever a reader would make of it."""

    def __init__(self, mesh, folder):
        write_mesh(mesh, folder / "out.glb")
        data = (folder / "out.glb").read_bytes()
        total, text_length = struct.unpack_from("<II", data, 8)
        assert total == len(data) and total % 4 == text_length % 4 == 0
        self.json, self.buffer = json.loads(data[20 : 20 + text_length]), data[28 + text_length :]
        self.primitives = self.json["meshes"][0]["primitives"]
        self.materials = [self.json["materials"][primitive["material"]] for primitive in self.primitives]

    def view(self, owner):
        view = self.json["bufferViews"][owner["bufferView"]]
        return self.buffer[view["byteOffset"] :][: view["byteLength"]]

    def attribute(self, name):
        accessor = self.json["accessors"][self.primitives[0]["attributes"][name]]
        return np.frombuffer(self.view(accessor), "<f4").reshape(accessor["count"], -1)

    def faces(self):
        indices = b"".join(self.view(self.json["accessors"][primitive["indices"]]) for primitive in self.primitives)
        return np.frombuffer(indices, "<u4").reshape(-1, 3)

    def image(self, reference):
        return self.view(self.json["images"][self.json["textures"][reference["index"]]["source"]])


@pytest.mark.parametrize("suffix", [".obj", ".ply", ".OFF"])
def test_geometry_comes_back_exactly(tmp_path, suffix):
    mesh = tetrahedron()
    write_mesh(mesh, tmp_path / f"out{suffix}")
    assert read_mesh(tmp_path / f"out{suffix}").fingerprint == mesh.fingerprint


@pytest.mark.parametrize("suffix", [*EXPORT_SUFFIXES, ".OBJ"])
def test_output_files_are_the_files_written(tmp_path, suffix):
    named = output_files(tetrahedron(), tmp_path / f"out{suffix}")
    assert not list(tmp_path.iterdir())
    write_mesh(tetrahedron(), tmp_path / f"out{suffix}")
    assert sorted(tmp_path.iterdir()) == sorted(named)


def test_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(MeshcorrError, match=r"out\.fbx.*\.glb"):
        output_files(tetrahedron(), tmp_path / "out.fbx")


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
def test_unreadable_texture_leaves_nothing(tmp_path, suffix):
    broken = Material("broken", textures={"base_color": Texture("skin.xyz", b"not an image")})
    with pytest.raises(MeshcorrError, match=r"skin\.xyz"):
        write_mesh(tetrahedron((RED, broken)), tmp_path / f"out{suffix}")
    assert not list(tmp_path.iterdir())


def test_obj_keeps_uvs_materials_and_colors(tmp_path):
    mesh = replace(tetrahedron(face_materials=(1, 0, -1, 0)), colors=np.linspace(0, 1, 24, dtype="f4").reshape(6, 4))
    mesh.corner_uvs[2] = np.nan
    write_mesh(mesh, tmp_path / "my mesh #1.obj")
    back = read_mesh(tmp_path / "my mesh #1.obj")
    np.testing.assert_array_equal(back.corner_uvs, mesh.corner_uvs)
    np.testing.assert_allclose(back.colors[:, :3], mesh.colors[:, :3], atol=1e-6)
    blue, red, plain, _ = (back.materials[index] for index in back.face_materials)
    assert not plain.textures
    for found, written in ((blue, BLUE), (red, RED)):
        assert (found.name, found.base_color) == (written.name, written.base_color)
        assert found.textures["base_color"].data == written.textures["base_color"].data


def test_obj_outputs_share_no_files(tmp_path):
    names = ["a.obj", "a.OBJ", "a b.obj", "a_b.obj", "a#b.obj", "a_0.obj", "a.1.obj"]
    files = [path for name in names for path in output_files(tetrahedron(), tmp_path / name)]
    assert len(set(files)) == len(files) == 4 * len(names)


def test_names_stay_names_in_obj(tmp_path):
    textures = {"base_color": Texture("../up.png\nKd 0 0 0", RED.textures["base_color"].data)}
    materials = (Material("../a\nv 1 2 3\\", textures=textures), replace(BLUE, name="../a\rv 1 2 3#"))
    mesh = tetrahedron(materials)
    write_mesh(mesh, tmp_path / "inner" / "out.obj")
    back = read_mesh(tmp_path / "inner" / "out.obj")
    assert [path.name for path in tmp_path.iterdir()] == ["inner"]
    assert back.fingerprint == mesh.fingerprint and not back.missing_files
    assert [back.materials[index].base_color for index in back.face_materials[:2]] == [BLUE.base_color, (1, 1, 1, 1)]


def test_obj_unpacks_gltf_maps(tmp_path):
    packed = image((10, 20, 30))
    textures = {"metallic_roughness": packed, "occlusion": packed, "normal": image((1, 2, 3)), "emissive": image("red")}
    write_mesh(tetrahedron((Material("all", textures=textures),), [0] * 4), tmp_path / "out.obj")
    found = {
        slot: pixel(texture.data) for slot, texture in read_mesh(tmp_path / "out.obj").materials[0].textures.items()
    }
    assert found == {"occlusion": 10, "roughness": 20, "metallic": 30, "normal": (1, 2, 3), "emissive": (255, 0, 0)}


def test_glb_appends_seam_vertices_to_one_shared_buffer(tmp_path):
    mesh = tetrahedron()
    glb, by_material = Glb(mesh, tmp_path), [1, 3, 0, 2]
    positions = glb.attribute("POSITION")
    assert glb.primitives[0]["attributes"] == glb.primitives[1]["attributes"]
    assert len(positions) == 6 + 8
    np.testing.assert_array_equal(positions[:6], mesh.vertices.astype("f4"))
    np.testing.assert_array_equal(positions[glb.faces()], positions[mesh.faces[by_material]])
    uvs = glb.attribute("TEXCOORD_0")[glb.faces()] * [1, -1] + [0, 1]
    np.testing.assert_allclose(uvs, mesh.corner_uvs[by_material], atol=1e-6)
    for material, written in zip(glb.materials, (RED, BLUE), strict=True):
        shading = material["pbrMetallicRoughness"]
        assert (tuple(shading["baseColorFactor"]), shading["metallicFactor"]) == (written.base_color, 0)
        assert glb.image(shading["baseColorTexture"]) == written.textures["base_color"].data


@pytest.mark.parametrize("already_split", [False, True])
def test_glb_normals_are_smooth_across_seams(tmp_path, already_split):
    corners = np.array([[1.0, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    mesh = replace(tetrahedron(), vertices=corners, faces=np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]]))
    if already_split:
        mesh = replace(mesh, vertices=corners[mesh.faces.ravel()], faces=np.arange(12).reshape(4, 3))
    glb = Glb(mesh, tmp_path)
    np.testing.assert_allclose(glb.attribute("NORMAL"), glb.attribute("POSITION") / np.sqrt(3), atol=1e-6)


def test_glb_comes_back_with_its_numbering(tmp_path):
    mesh = tetrahedron()
    write_mesh(mesh, tmp_path / "out.glb")
    back = read_mesh(tmp_path / "out.glb")
    assert len(back.vertices) == 6 + 8
    np.testing.assert_allclose(back.vertices[:6], mesh.vertices, atol=1e-6)
    np.testing.assert_allclose(back.corner_uvs, mesh.corner_uvs[[1, 3, 0, 2]], atol=1e-6)


def test_glb_far_from_the_origin_keeps_its_detail(tmp_path):
    mesh = replace(tetrahedron(), vertices=tetrahedron().vertices + np.array([5e5, 4e6, 0]))
    glb = Glb(mesh, tmp_path)
    positions = glb.attribute("POSITION")[:6] + np.array(glb.json["nodes"][0]["translation"])
    assert np.abs(positions - mesh.vertices).max() < 1e-6


def test_glb_faces_without_uvs_show_no_texture_and_no_metal(tmp_path):
    mesh = tetrahedron(face_materials=(-1, 0, 0, 0))
    mesh.corner_uvs[:2] = np.nan
    glb = Glb(mesh, tmp_path)
    shadings = [material["pbrMetallicRoughness"] for material in glb.materials]
    assert ["TEXCOORD_0" in primitive["attributes"] for primitive in glb.primitives] == [False, False, True]
    assert ["baseColorTexture" in shading for shading in shadings] == [False, False, True]
    assert [shading["metallicFactor"] for shading in shadings] == [0, 0, 0]


def test_glb_packs_and_converts_maps(tmp_path):
    textures = {"roughness": image(20 << 8, mode="I;16"), "metallic": image(30, mode="L")}
    textures |= {"normal": image((1, 2, 3), "bmp"), "emissive": image("red"), "occlusion": image("blue")}
    glb = Glb(tetrahedron((Material("all", textures=textures),), [0] * 4), tmp_path)
    (material,) = glb.materials
    assert pixel(glb.image(material["pbrMetallicRoughness"]["metallicRoughnessTexture"]))[1:] == (20, 30)
    assert material["pbrMetallicRoughness"]["metallicFactor"] == 1 and material["emissiveFactor"] == [1, 1, 1]
    assert glb.image(material["normalTexture"]).startswith(b"\x89PNG")
    found = [pixel(glb.image(material[f"{slot}Texture"])) for slot in ("normal", "emissive", "occlusion")]
    assert found == [(1, 2, 3), (255, 0, 0), (0, 0, 255)]


def test_glb_colors_are_linear(tmp_path):
    mesh = Mesh(np.eye(3), np.array([[0, 1, 2]]), colors=np.full((3, 4), 0.5, "f4"))
    np.testing.assert_allclose(Glb(mesh, tmp_path).attribute("COLOR_0")[0], [0.214, 0.214, 0.214, 0.5], atol=1e-3)


def test_ply_keeps_colors_and_attributes(tmp_path):
    weights, labels = np.random.default_rng(0).random((6, 2)), np.arange(6)[:, None] - 1
    attributes = {"weight": weights, "left\narm": labels, "x": np.full((6, 1), np.nan)}
    mesh = replace(tetrahedron(), colors=np.linspace(0, 1, 24, dtype="f4").reshape(6, 4), attributes=attributes)
    write_mesh(mesh, tmp_path / "out.ply")
    back = read_mesh(tmp_path / "out.ply")
    assert back.fingerprint == mesh.fingerprint and list(back.attributes) == ["weight_0", "weight_1", "left_arm", "x_"]
    np.testing.assert_allclose(back.colors, mesh.colors, atol=0.51 / 255)
    np.testing.assert_array_equal(np.hstack([*back.attributes.values()]), np.hstack([*attributes.values()]))


@pytest.mark.parametrize("suffix", [".obj", ".glb"])
def test_factors_and_modes_come_back(tmp_path, suffix):
    settings = {"metallic": 0.25, "roughness": 0.5, "emissive": (4, 2, 0), "normal_scale": 0.5, "alpha_mode": "blend"}
    settings["wrap"] = ("clamp", "clamp")
    if suffix == ".glb":
        settings |= {"alpha_mode": "mask", "alpha_cutoff": 0.3, "double_sided": False, "wrap": ("mirror", "clamp")}
        settings["occlusion_strength"] = 0.7
    textures = {"base_color": image((9, 9, 9, 9), mode="RGBA"), "normal": image("blue"), "occlusion": image("grey")}
    write_mesh(tetrahedron((Material("all", textures=textures, **settings),), [0] * 4), tmp_path / f"out{suffix}")
    (found,) = read_mesh(tmp_path / f"out{suffix}").materials
    assert {name: getattr(found, name) for name in settings} == settings and set(found.textures) == set(textures)


def test_glb_puts_an_opacity_map_into_the_colour(tmp_path):
    material = Material("leaf", textures=RED.textures | {"opacity": image(70, mode="L")})
    glb = Glb(tetrahedron((material,), [0] * 4), tmp_path)
    assert glb.materials[0]["alphaMode"] == "BLEND"
    assert pixel(glb.image(glb.materials[0]["pbrMetallicRoughness"]["baseColorTexture"])) == (200, 0, 0, 70)


def test_glb_tangents_part_where_uvs_are_mirrored(tmp_path):
    vertices, faces = np.array([[0.0, 0, 0], [0, 1, 0], [1, 0, 0], [-1, 0, 0]]), np.array([[0, 2, 1], [0, 1, 3]])
    material = Material("bumpy", textures={"normal": image("blue")})
    glb = Glb(Mesh(vertices, faces, "fold", np.abs(vertices[faces][..., :2]), (material,), np.zeros(2, int)), tmp_path)
    assert glb.attribute("TANGENT")[glb.faces()].tolist() == [[[1, 0, 0, 1]] * 3, [[-1, 0, 0, -1]] * 3]


def test_obj_keeps_polygons_unless_their_faces_disagree(tmp_path):
    points = "".join(f"v {x} {y} 0\n" for x, y in [(0, 0), (2, 0), (2, 2), (1, 0.5), (0, 2), (0, -1), (2, -1), (3, 0)])
    (tmp_path / "in.obj").write_text(points + "f 1 2 3 4 5\nf 1 2\nf 6 7 2 1\nf 2 8 3\n")
    mesh = read_mesh(tmp_path / "in.obj")

    def written(mesh):
        write_mesh(mesh, tmp_path / "out.obj")
        assert read_mesh(tmp_path / "out.obj").fingerprint == mesh.fingerprint
        return [line.count(" ") for line in (tmp_path / "out.obj").read_text().splitlines() if line.startswith("f ")]

    assert written(mesh) == [5, 4, 3]
    assert written(replace(mesh, materials=(RED, BLUE), face_materials=np.array([0, 1, 0, 1, 1, 0]))) == [3, 3, 3, 4, 3]
    assert written(replace(mesh, faces=mesh.faces[:, ::-1])) == [3] * 6
