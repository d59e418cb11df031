import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.surface import area_vectors
from meshcorr.formats.meshes import fbx
from tests.formats.meshes import samples


@pytest.fixture(autouse=True)
def freed_memory_is_spoilt(monkeypatch):
    """So that the child fails at once if it uses an object that the bindings have freed."""
    monkeypatch.setenv("PYTHONMALLOC", "debug")


def test_objects_in_their_rest_pose_with_their_materials(read, png, tmp_path):
    (tmp_path / "textures").mkdir()
    (tmp_path / "textures" / "normal.png").write_bytes(png)
    mesh = read("a.fbx", samples.fbx(png))
    body = [[0, 0, 0.5], [1, 0, 0.5], [1, 3, 0.5], [0, 3, 0.5]]
    assert mesh.vertices.tolist() == [*body, [6, 0, 0], [7, 0, 0], [6, 1, 0], [-1, 0, 0], [-2, 0, 0], [-1, 1, 0]]
    assert (area_vectors(mesh.vertices, mesh.faces)[:, 2] > 0).all()
    assert (mesh.objects, mesh.face_objects.tolist()) == (("Body", "Left", "Right"), [0, 0, 1, 2])
    assert (mesh.polygons.sizes.tolist(), mesh.face_materials.tolist()) == ([4, 3, 3], [0, 0, 1, 1])
    assert mesh.corner_uvs[0].tolist() == [[0, 0], [1, 0], [1, 1]] and np.isnan(mesh.corner_uvs[2:]).all()
    assert mesh.colors[3:7, :3].tolist() == [[1, 1, 1], *np.eye(3).tolist()]

    skin, glass = mesh.materials
    images = {slot: (texture.name, texture.data) for slot, texture in skin.textures.items()}
    assert images == {"base_color": ("skin.png", png), "normal": ("normal.png", png)}
    assert (skin.base_color, skin.left_out, mesh.missing_files) == ((1,) * 4, ("gloss.png (ShininessExponent)",), ())
    assert (glass.name, glass.base_color, glass.metallic_factor) == ("glass", (0, 0.5, 1, 0.25), 0)


def test_tiling_goes_into_the_uvs_and_other_folders_stay_closed(read, png, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "normal.png").write_bytes(png)
    text = samples.fbx(png).replace("C:\\Users\\someone\\textures", "..")
    text = text.replace(
        '"Texture::", "" {', '"Texture::", "" {\nProperties70: { P: "Scaling", "Vector", "", "A",2,3,1 }\n'
    )
    mesh = read("inbox/a.fbx", "\ufeff" + text.replace("\n", "\r"))
    assert mesh.corner_uvs[0].tolist() == [[0, 0], [2, 0], [2, 3]]
    assert (list(mesh.materials[0].textures), list(mesh.outside_files)) == (["base_color"], ["..\\normal.png"])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:900], "truncated or damaged"),
        (lambda text: text.replace("0,1,2,-4", "0,1,9,-4"), "damaged"),
        (
            lambda text: text.replace('C: "OO",10,1\nC: "OO",11,2\nC: "OO",11,3\n', ""),
            "no faces; if it is an animation",
        ),
        (lambda text: "v 0 0 0\n", "expected an FBX header"),
    ],
)
def test_bad_files_are_refused(read, png, damage, cause):
    with pytest.raises(MeshcorrError, match=cause):
        read("a.fbx", damage(samples.fbx(png)))


def test_without_the_library_the_message_says_what_to_do(read, png, monkeypatch):
    monkeypatch.setattr(fbx, "find_spec", lambda name: None)
    with pytest.raises(MeshcorrError, match=r"ufbx, which is not installed.*export the mesh as GLB"):
        read("a.fbx", samples.fbx(png))


def test_blenders_shading_and_tiling(read, png, tmp_path):
    (tmp_path / "gloss.png").write_bytes(png)
    text = samples.fbx(png).replace("7400 }", '7400\nCreator: "Blender (stable FBX IO) - 3.4.1 - 4.37.1" }')
    tiling = '\nProperties70: { P: "Scaling", "Vector", "", "A",0.5,0.25,1 }\n'
    mesh = read("a.fbx", text.replace('"Texture::", "" {', '"Texture::", "" {' + tiling))
    assert mesh.corner_uvs[0].tolist() == [[0, 0], [2, 0], [2, 4]]
    assert (mesh.materials[0].textures["roughness"].name, mesh.materials[0].left_out) == ("gloss.png", ())


def test_only_the_first_level_of_detail_is_read(read, png):
    group = 'Model: 6, "Model::Hat", "LodGroup" { }\nNodeAttribute: 7, "NodeAttribute::", "LodGroup" { }\nModel: 5'
    links = 'C: "OO",6,0\nC: "OO",7,6\nC: "OO",2,6\nC: "OO",3,6'
    text = samples.fbx(png).replace("Model: 5", group).replace('C: "OO",2,0\nC: "OO",3,0', links)
    assert read("a.fbx", text).objects == ("Body", "Left")
