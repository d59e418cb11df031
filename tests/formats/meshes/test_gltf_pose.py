"""Where glTF's skins, morph targets, instances and compression put the vertices."""

import json

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.formats.export import write_mesh
from meshcorr.formats.meshes import read_mesh
from tests.formats.meshes import samples
from tests.formats.meshes.bombs import inline
from tests.formats.meshes.samples import QUARTER_TURN, SQUARE, SQUARE_FACES, add

REST_POSE = [[0, 0, 0.5], [1, 0, 0.5], [0, 2, 0.5], [0, 1, 0.5]]


@pytest.fixture
def load(read):
    return lambda document, name="a.gltf": read(name, json.dumps(document))


def assert_near(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_skin_takes_the_place_of_its_node(load):
    mesh = load(samples.rigged_gltf())
    assert_near(mesh.vertices, REST_POSE)
    assert (mesh.faces.tolist(), mesh.objects) == (SQUARE_FACES, ("Body",))


def test_whole_numbers_may_have_a_point(load):
    assert_near(load(json.loads(json.dumps(samples.rigged_gltf()), parse_int=float)).vertices, REST_POSE)


def test_joints_may_be_outside_the_scene_and_in_a_second_set(load):
    document = samples.rigged_gltf()
    document["nodes"][0]["children"], document["scenes"] = [2], [{"nodes": [1]}]
    attributes = document["meshes"][0]["primitives"][0]["attributes"]
    attributes |= {"JOINTS_1": attributes["JOINTS_0"], "WEIGHTS_1": attributes["WEIGHTS_0"]}
    attributes["WEIGHTS_0"] = add(document, np.zeros((4, 4)), "f4")
    assert_near(load(document).vertices, REST_POSE)


def test_a_mirrored_skeleton_reverses_the_winding(load):
    document = samples.rigged_gltf()
    document["nodes"][0]["scale"] = [-0.01, 0.01, 0.01]
    assert load(document).faces.tolist() == [[0, 2, 1], [0, 3, 2]]


def test_a_joint_out_of_range_is_refused(load):
    document = samples.rigged_gltf()
    document["skins"][0]["joints"] = [2]
    with pytest.raises(MeshcorrError, match="joint 1 of a skin of 1"):
        load(document)


def test_morph_weights_are_the_nodes_or_else_the_meshs(load, document):
    wider, empty = add(document, [[x, 0, 0] for x, *_ in SQUARE], "f4"), add(document, SQUARE, "f4")
    del document["accessors"][empty]["bufferView"]
    document["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": empty}, {"NORMAL": 0}, {"POSITION": wider}]
    document["meshes"][0]["weights"] = [1, 1, 0.3]
    document["nodes"] = [{"mesh": 0, "children": [1]}, {"mesh": 0, "weights": [0, 0, -0.5]}]
    assert_near(load(document).vertices[[1, 5], 0], [1.3, 0.5])


def test_gpu_instances_lie_within_their_node(load, document):
    attributes = {
        "TRANSLATION": add(document, [[0, 0, 0], [3, 0, 0]], "f4"),
        "ROTATION": add(document, np.multiply([[0, 0, 0, 1], QUARTER_TURN], 32767), "i2", normalized=True),
        "SCALE": add(document, [[1, 1, 1], [1, 2, 1]], "f4"),
    }
    document["nodes"][0] |= {"scale": [10] * 3, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}
    mesh = load(document | {"extensionsRequired": ["EXT_mesh_gpu_instancing"]})
    assert_near(mesh.vertices[[2, 4, 6]], [[10, 10, 0], [30, 0, 0], [10, 10, 0]])
    assert len(mesh.faces) == 4


def test_hidden_nodes_are_left_out_with_their_children(load, document):
    hidden = {"extensions": {"KHR_node_visibility": {"visible": False}}, "children": [2]}
    document["nodes"] = [{"mesh": 0, "name": "shown", "children": [1]}, hidden, {"mesh": 0, "name": "hidden"}]
    assert load(document).objects == ("shown",)


@pytest.mark.parametrize("vendor", ["EXT", "KHR"])
def test_meshopt_and_quantisation(load, vendor):
    mesh = load(samples.meshopt_gltf(f"{vendor}_meshopt_compression"))
    assert_near(mesh.vertices, SQUARE)
    assert mesh.faces.tolist() == SQUARE_FACES


def test_draco(load):
    mesh = load(samples.draco_gltf())
    corners = np.array(SQUARE)[SQUARE_FACES]
    assert_near(mesh.vertices[mesh.faces], corners)
    assert_near(mesh.corner_uvs, np.abs([0, 1] - corners[..., :2]))


@pytest.mark.parametrize("make", [samples.draco_gltf, samples.meshopt_gltf])
def test_damaged_compressed_data_are_refused(load, make):
    document = make()
    document["buffers"][-1]["uri"] = inline(b"\xff" * document["buffers"][-1]["byteLength"])
    with pytest.raises(MeshcorrError, match="damaged"):
        load(document)


def test_a_vrm_is_read_as_early_exporters_wrote_it(load, document):
    document["meshes"][0]["primitives"][0]["attributes"] |= {"COLOR_0": -1, "JOINTS_0": -1}
    document["meshes"][0] |= {"weights": [1]}
    document["meshes"][0]["primitives"][0]["targets"], document["nodes"][0]["skin"] = [{"POSITION": -1}], -1
    assert load(document | {"extensionsRequired": ["VRM"]}, "a.vrm").vertices.tolist() == SQUARE


def test_attributes_survive_a_glb_unless_they_have_gaps(tmp_path):
    attributes = {"depth": np.arange(4.0)[:, None], "wide": np.eye(4, 5), "gaps": np.full((4, 1), np.nan)}
    write_mesh(Mesh(np.array(SQUARE, float), np.array(SQUARE_FACES), attributes=attributes), tmp_path / "a.glb")
    expected = {"depth": attributes["depth"], **{f"wide_{place}": np.eye(4, 5)[:, [place]] for place in range(5)}}
    np.testing.assert_equal(read_mesh(tmp_path / "a.glb").attributes, expected)
