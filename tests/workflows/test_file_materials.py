"""What a file says of its looks, its space and its objects reaches the output of a command."""

import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from meshcorr.cli.main import main
from meshcorr.core.errors import MeshcorrWarning
from meshcorr.core.landmarks import LandmarkSet
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Material, Mesh, Texture
from meshcorr.formats.export import write_mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.workflows import register, retarget_texture, transfer
from tests.shapes import BLOB_VERTICES, blob

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
FACES = np.array([[0, 1, 2], [0, 2, 3]])
BARE = Mesh(np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]), FACES)


@pytest.fixture
def textured(tmp_path):
    def with_statements(*statements):
        (tmp_path / "inbox" / "a.mtl").write_text("\n".join(["newmtl a", *statements]))
        (tmp_path / "inbox" / "a.obj").write_text(f"mtllib a.mtl\n{SQUARE}")
        return tmp_path / "inbox" / "a.obj"

    (tmp_path / "inbox").mkdir()
    for name, color in {
        "inbox/skin": "red",
        "inbox/rough": (60,) * 3,
        "inbox/metal": (200,) * 3,
        "photo": "blue",
    }.items():
        Image.new("RGB", (4, 4), color).save(tmp_path / f"{name}.png")
    return with_statements


def retargeted(source, output, bare=BARE, **choices):
    retarget_texture(bare, source, output, point_map=PointMap(np.arange(4)), **choices)
    return read_mesh(output)


@pytest.mark.parametrize("choices", [{"mode": "copy"}, {"mode": "bake", "size": 64}])
def test_blenders_maps_arrive_and_the_rest_are_named(textured, tmp_path, choices):
    source = textured("map_Kd skin.png", "map_Ns rough.png", "map_refl metal.png", "map_Ks ks.png", "bump rough.png")
    with pytest.warns(MeshcorrWarning) as caught:
        result = retargeted(source, tmp_path / "o.glb", **choices)
    (material,), (across, up) = result.materials, result.corner_uvs[0].mean(axis=0)
    assert ["ks.png" in str(caught[0].message), "rough.png is grey" in str(caught[1].message)] == [True, True]
    assert set(material.textures) == {"base_color", "metallic_roughness"}
    assert (material.metallic_factor, material.roughness) == (1, 1)
    (tmp_path / "packed.png").write_bytes(material.textures["metallic_roughness"].data)
    with Image.open(tmp_path / "packed.png") as packed:
        assert packed.getpixel((across * packed.width, (1 - up) * packed.height))[1:3] == (60, 200)


def test_heights_are_never_written_as_normals(textured, tmp_path):
    mesh = read_mesh(textured("bump rough.png"))
    with pytest.warns(MeshcorrWarning, match="heights"):
        write_mesh(mesh, tmp_path / "o.glb")
    write_mesh(mesh, tmp_path / "o.obj")
    assert read_mesh(tmp_path / "o.glb").materials[0].textures == {}
    assert [line.split()[0] for line in (tmp_path / "o.mtl").read_text().splitlines() if "png" in line] == ["map_Bump"]


@pytest.mark.parametrize("choices", [{"mode": "copy"}, {"mode": "bake", "size": 64}])
@pytest.mark.parametrize("suffix", [".glb", ".obj"])
def test_unlit_space_and_objects_survive(textured, tmp_path, suffix, choices):
    image = Texture("skin.png", (tmp_path / "inbox" / "skin.png").read_bytes())
    source = replace(
        read_mesh(textured()), materials=(Material("a", textures={"base_color": image}, metallic=1, unlit=True),)
    )
    write_mesh(source, tmp_path / "unlit.glb")
    glb = (tmp_path / "unlit.glb").read_bytes()
    assert json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])["extensionsUsed"] == ["KHR_materials_unlit"]
    bare = replace(BARE, space="RAS", objects=("chin", "brow"), face_objects=np.arange(2))
    result = retargeted(tmp_path / "unlit.glb", tmp_path / f"o{suffix}", bare, **choices)
    assert [(one.unlit, one.metallic_factor) for one in result.materials] == [(True, 0)]
    assert (result.space, result.objects, result.face_objects.tolist()) == ("RAS", ("chin", "brow"), [0, 1])


def test_a_picture_from_another_folder_needs_the_option(textured, tmp_path):
    source, output = textured("map_Kd skin.png", "map_ao ../photo.png"), tmp_path / "o.glb"
    (tmp_path / "map.txt").write_text("0\n1\n2\n3\n")
    command = list(
        map(str, ["retarget-texture", source, "--from", source, "--map", tmp_path / "map.txt", "-o", output])
    )
    refused = CliRunner().invoke(main, command)
    assert refused.exit_code == 1 and "../photo.png lies outside" in refused.stderr and not output.exists()
    assert CliRunner().invoke(main, [*command, "--mode", "copy", "--texture-dir", str(tmp_path)]).exit_code == 0
    assert (tmp_path / "photo.png").read_bytes() in output.read_bytes()


@pytest.mark.parametrize("format", ["ply", "obj", "off", "glb"])
def test_landmarks_on_a_registered_mesh_are_as_on_its_specimen(blob_model, tmp_path, format):
    """The template is LPS, and the specimen RAS."""
    template, specimen = replace(blob(), space="LPS"), replace(blob(7), space="RAS", name="specimen")
    register(specimen, tmp_path, model=blob_model, format=format)
    landmarks = LandmarkSet(("a", "b", "c"), template.vertices[[0, 50, 99]], "LPS")
    (found,) = transfer(
        tmp_path / f"specimen.{format}", template, landmarks, point_map=PointMap(np.arange(BLOB_VERTICES))
    )
    np.testing.assert_allclose(found.positions, specimen.vertices[[0, 50, 99]] * [-1, -1, 1], atol=0.02)
