import json
from pathlib import Path

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from tests.formats.meshes.bombs import inline
from tests.formats.meshes.samples import SQUARE, add


def test_primitives_share_their_vertices_and_keep_their_images(read, document, png, tmp_path):
    (tmp_path / "a b.png").write_bytes(png)
    document["images"] = [{"uri": inline(png), "name": "../skin"}, {"uri": "a%20b.png"}, {"uri": "absent.png"}]
    document["textures"] = [{"source": index} for index in range(3)]
    document["materials"] = [
        {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "baseColorFactor": [1, 0.5, 1, 1]}},
        {"normalTexture": {"index": 1}, "emissiveTexture": {"index": 2}},
    ]
    document["meshes"][0]["primitives"] = [
        {"attributes": {"POSITION": 0}, "indices": add(document, face, "u1"), "material": material}
        for material, face in enumerate([[0, 1, 2], [0, 2, 3]])
    ]
    mesh = read("a.gltf", json.dumps(document))
    assert (mesh.vertices.tolist(), mesh.faces.tolist()) == (SQUARE, [[0, 1, 2], [0, 2, 3]])
    assert (mesh.face_materials.tolist(), mesh.materials[0].base_color) == ([0, 1], (1, 0.5, 1, 1))
    images = [(slot, image.name, image.data) for item in mesh.materials for slot, image in item.textures.items()]
    assert images == [("base_color", "skin.png", png), ("normal", "a b.png", png)]
    assert mesh.missing_files == ("absent.png",)


def test_normalised_uvs_are_transformed_and_linear_colours_become_srgb(read, document):
    primitive = document["meshes"][0]["primitives"][0]
    primitive["attributes"]["TEXCOORD_1"] = add(document, [[255, 51]] * 4, "u1", normalized=True)
    primitive["attributes"]["COLOR_0"] = add(document, [[0.21404, 0, 1, 0.25]] * 4, "f4")
    transform = {"KHR_texture_transform": {"scale": [0.5, 1], "rotation": np.pi / 2, "offset": [0, 1]}}
    use = {"index": 0, "texCoord": 1, "extensions": transform}
    document |= {"materials": [{"pbrMetallicRoughness": {"baseColorTexture": use}}], "textures": [{}]}
    primitive["material"] = 0
    mesh = read("a.gltf", json.dumps(document))
    np.testing.assert_allclose(mesh.corner_uvs[0, 0], [0.2, 0.5])
    np.testing.assert_allclose(mesh.colors[0], [0.5, 0, 1, 0.25], atol=1e-4)


def test_instances_of_a_sparse_accessor(read, document):
    rows = {"bufferView": add(document, [2], "u1"), "componentType": 5121}
    values = {"bufferView": add(document, [[2, 2, 0]], "f4")}
    document["accessors"][0]["sparse"] = {"count": 1, "indices": rows, "values": values}
    document["nodes"] = [{"mesh": 0, "children": [1]}, {"mesh": 0, "translation": [0, 0, 5]}]
    mesh = read("a.gltf", json.dumps(document))
    assert mesh.vertices[[2, 6]].tolist() == [[2, 2, 0], [2, 2, 5]]
    assert mesh.faces.tolist() == [[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda document: document["accessors"][0].update(count=10**7), "truncated"),
        (lambda document: document["accessors"][0].pop("bufferView"), "holds no data"),
        (lambda document: document["accessors"][0].pop("type"), "not valid glTF"),
        (lambda document: document["buffers"][0].update(uri="absent.bin"), "absent.bin"),
        (lambda document: document["nodes"][0].update(children=[0]), "more than once"),
        (lambda document: document["meshes"][0]["primitives"][0].update(mode=1), "no faces"),
        (lambda document: document.update(extensionsRequired=["ACME_bend"]), "requires the glTF extension 'ACME_bend'"),
    ],
)
def test_bad_documents_are_refused(read, document, damage, cause):
    damage(document)
    with pytest.raises(MeshcorrError, match=cause):
        read("a.gltf", json.dumps(document))


def test_a_cut_glb_is_refused(read):
    data = (Path(__file__).parents[2] / "data" / "awkward" / "glb_nodes_seams.glb").read_bytes()
    for length in range(4, len(data), 97):
        with pytest.raises(MeshcorrError, match="truncated"):
            read("a.glb", data[:length])
