from pathlib import Path

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrWarning
from meshcorr.formats.meshes import read_mesh
from meshcorr.workflows import info
from tests.formats.meshes.samples import ARTEC, POLYPAINT

AWKWARD = Path(__file__).parents[2] / "data" / "awkward"
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n"
FACE = "f 1/1 2/2 3/3\n"


@pytest.fixture
def with_material(read, png, tmp_path):
    (tmp_path / "Maps").mkdir()
    (tmp_path / "Maps" / "Skin #1.PNG").write_bytes(png)
    (tmp_path / "beside.png").write_bytes(png)

    def build(statements):
        (tmp_path / "a.mtl").write_text(f"\ufeffnewmtl Material #25\r\n\t{statements}\r\n", encoding="utf-8")
        return read("a.obj", f"mtllib A.MTL\n{TRIANGLE}usemtl Material #25\n{FACE}")

    return build


def test_materials_hold_the_bytes_of_their_images():
    mesh = read_mesh(AWKWARD / "obj_two_materials.obj")
    assert [material.base_color for material in mesh.materials] == [(1, 0.5, 0.5, 1), (0.5, 0.5, 1, 1)]
    for material in mesh.materials:
        assert material.textures["base_color"].data == (AWKWARD / "maps" / "base colour.png").read_bytes()
        assert material.textures["normal"].name == "normal.png"
    assert mesh.missing_files == ()


@pytest.mark.parametrize(
    "name",
    [
        "maps\\skin #1.png",
        "-clamp on -mm 0 1 -o 0 0 ./Maps/Skin #1.PNG",
        '"Maps/Skin #1.PNG"',
        "C:\\Users\\someone\\beside.png",
        "/no/such/folder/beside.png # a comment",
    ],
)
def test_images_are_found_as_exporters_name_them(with_material, png, name):
    (material,) = with_material(f"map_Kd {name}").materials
    assert (material.name, material.textures["base_color"].data) == ("Material #25", png)


@pytest.mark.parametrize("name", ["absent.png", "a.mtl", "notes.png", "Maps", "file:Maps/Skin #1.PNG", "x" * 300])
def test_only_local_images_are_pulled_in(with_material, tmp_path, name):
    (tmp_path / "notes.png").write_text("not an image")
    mesh = with_material(f"map_Kd {name}")
    assert (mesh.materials[0].textures, mesh.missing_files) == ({}, (name,))


def test_scale_and_offset_of_the_colour_map_go_into_the_uvs(with_material):
    mesh = with_material("map_Kd -s 2 3 1 -o 0.5 0 0 beside.png")
    assert mesh.corner_uvs.tolist() == [[[0.5, 0], [2.5, 0], [0.5, 3]]]


def test_black_under_a_map_does_not_hide_it(with_material):
    assert with_material("Kd 0 0 0\nd 0.5\nmap_Kd beside.png").materials[0].base_color == (1, 1, 1, 0.5)
    assert with_material("Kd 0 0 0").materials[0].base_color == (0, 0, 0, 1)


def test_several_libraries_and_faces_without_a_material(read, tmp_path):
    (tmp_path / "b.mtl").write_text("newmtl red\nKd 1 0 0\nnewmtl unused\nmap_Kd absent.png\n")
    mesh = read("a.obj", f"mtllib a.mtl b.mtl\n{TRIANGLE}{FACE}usemtl unused\nusemtl red\n{FACE}usemtl other\n{FACE}")
    assert [(material.name, material.base_color[1]) for material in mesh.materials] == [("red", 0), ("other", 1)]
    assert (mesh.face_materials.tolist(), mesh.missing_files) == ([-1, 0, 1], ("a.mtl",))


def maps_of(material):
    return {slot: texture.name for slot, texture in material.textures.items()}


@pytest.mark.parametrize(
    ("statements", "maps", "left_out"),
    [
        ("map_Ns r.png;map_refl m.png", {"roughness": "r.png", "metallic": "m.png"}, ()),
        ("map_Ns r.png;refl r.png", {"metallic_roughness": "r.png"}, ()),
        ("map_Ns m.png;map_Pr r.png", {"roughness": "r.png"}, ("m.png (map_ns)",)),
        ("map_Ns gloss.png;refl -type sphere m.png", {}, ("gloss.png (map_ns)", "m.png (refl)")),
        ("map_Ns absent.png;bump -bm 2 r.png", {"normal": "r.png"}, ("absent.png (map_ns)",)),
        (
            "map_Ka r.png;map_Kd r.png;map_Ks m.png;disp d.exr",
            {"base_color": "r.png"},
            ("m.png (map_ks)", "d.exr (disp)"),
        ),
        ("map_Kd r.png;norm -s 9 9 1 m.png", {"base_color": "r.png"}, ("m.png (norm)",)),
    ],
)
def test_each_map_is_kept_or_named(with_material, png, tmp_path, statements, maps, left_out):
    for name in ("r.png", "m.png", "gloss.png"):
        (tmp_path / name).write_bytes(png)
    mesh = with_material(statements.replace(";", "\n"))
    assert (maps_of(mesh.materials[0]), mesh.materials[0].left_out, mesh.missing_files) == (maps, left_out, ())


def test_the_exporter_decides_what_phongs_statements_mean(read, png, tmp_path):
    def material(exporter, statements):
        (tmp_path / "a.mtl").write_text(
            f"# {exporter}\nnewmtl a\nNs 490\nKa 0.7 0.7 0.7\nKd .8 .8 .8\nillum 3\n{statements}"
        )
        return read("a.obj", f"mtllib a.mtl\n{TRIANGLE}{FACE}").materials[0]

    (tmp_path / "a.png").write_bytes(png)
    blenders = material("Blender 3.4.1 MTL File", "map_Kd a.png")
    assert (blenders.roughness, blenders.metallic, blenders.base_color) == (pytest.approx(0.3), 0.7, (1, 1, 1, 1))
    other = material("3ds Max Wavefront OBJ Exporter", "map_Ns a.png")
    assert (other.roughness, other.metallic_factor, other.left_out) == (1, 0, ("a.png (map_ns)",))


def test_a_name_that_is_not_utf8_is_said_to_be_so(read, png, tmp_path):
    (tmp_path / "Schädel.png").write_bytes(png)
    (tmp_path / "a.mtl").write_bytes("newmtl a\nmap_Kd Schädel.png\n".encode("cp1252"))
    with pytest.warns(MeshcorrWarning, match=r"Sch\\xe4del.png not found, as its name is not UTF-8"):
        info(read("a.obj", f"mtllib a.mtl\n{TRIANGLE}{FACE}"))


def test_accents_are_found_however_they_are_composed(with_material, png, tmp_path):
    (tmp_path / "Scha\u0308del.png").write_bytes(png)
    assert with_material("map_Kd Sch\xe4del.png").materials[0].textures["base_color"].data == png


def test_zbrushs_colours(read):
    assert read("a.obj", POLYPAINT.replace("\n", "\r\n")).colors[:, :3].tolist() == np.eye(3).tolist()
    with_bare_subtools = read("a.obj", f"{TRIANGLE}{FACE}{POLYPAINT}{TRIANGLE}{FACE}")
    assert with_bare_subtools.colors[:, :3].tolist() == [[1] * 3] * 3 + np.eye(3).tolist() + [[1] * 3] * 3
    with pytest.warns(MeshcorrWarning, match="one colour for each vertex"):
        assert read("a.obj", POLYPAINT.replace("#MRGB ff0000FF\n", "")).colors is None


def test_artecs_uvs_and_the_images_beside_them(read, png, tmp_path):
    mesh = read("scan.ply", ARTEC)
    assert mesh.corner_uvs[:2].tolist() == [[[0, 1], [1, 1], [1, 0.75]], [[0, 1], [1, 0.75], [0, 0.75]]]
    assert np.isnan(mesh.corner_uvs[2]).all() and mesh.materials == mesh.missing_files == ()
    (tmp_path / "scan_0.png").write_bytes(png)
    mesh = read("scan.ply", ARTEC)
    assert (mesh.face_materials.tolist(), mesh.missing_files) == ([0, 1, -1], ("scan_1.png",))
    assert maps_of(mesh.materials[0]) == {"base_color": "scan_0.png"}
