from pathlib import Path

import pytest

from meshcorr.formats.meshes import read_mesh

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
