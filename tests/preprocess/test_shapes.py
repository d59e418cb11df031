import numpy as np
import pytest
import torch

from meshcorr.core.mesh import Mesh
from meshcorr.core.settings import ShapeSettings, diffusion_settings
from meshcorr.formats.meshes import read_mesh
from meshcorr.models.inference import new_labeler
from meshcorr.models.tensors import to_tensors
from meshcorr.preprocess.shapes import make_shape
from tests.shapes import AWKWARD, COARSE, SOUND_FILES, blob, joined, loose_triangle, moved, shuffled


def assert_networks_give_finite_output(mesh, settings):
    shapes = dict.fromkeys(("monet", "gcnn", "acnn"), make_shape(mesh, settings))
    for arch, shape in (shapes | {"diffusion": make_shape(mesh, diffusion_settings())}).items():
        output = new_labeler(arch, shape.settings.descriptor_size, 5)(to_tensors(shape, torch.device("cpu")))
        assert len(output) == len(shape.surface.vertices) and output.isfinite().all(), arch


@pytest.mark.filterwarnings("error", "ignore::meshcorr.core.errors.MeshcorrWarning")
@pytest.mark.parametrize("name", SOUND_FILES)
def test_awkward_file_goes_through_every_network(name):
    assert_networks_give_finite_output(read_mesh(AWKWARD / name), ShapeSettings())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("radius", [None, 1e-3])
def test_holes_fins_and_lone_triangles_go_through_every_network(radius):
    body, settings = blob(), ShapeSettings(patch_radius=radius)
    fin = [*body.faces[50, :2], len(body.vertices)]
    damaged = Mesh(np.vstack([body.vertices, [0, 0, 3]]), np.vstack([body.faces[20:], fin]))
    assert_networks_give_finite_output(joined(damaged, loose_triangle()), settings)
    assert_networks_give_finite_output(loose_triangle(), settings)


def test_patches_are_unit_discs_whose_padding_has_no_weight():
    shape = make_shape(joined(loose_triangle(), blob()), COARSE)
    patches, areas = shape.patches, shape.surface.vertex_areas[shape.patches.neighbors[3:]]
    np.testing.assert_allclose(patches.coordinates[..., 0].max(axis=1), 1)
    np.testing.assert_allclose(patches.weights[3:], areas / areas.sum(axis=1, keepdims=True), rtol=1e-5)
    assert patches.weights[0] == pytest.approx([1 / 3] * 3 + [0] * 9)
    assert patches.coordinates[1, :, 0] == pytest.approx([0, 0.5**0.5, 1] + [0] * 9, rel=1e-4)


def test_a_shape_does_not_depend_on_placement_units_or_numbering():
    other_mesh, order = shuffled(moved(blob()))
    shape, other = make_shape(blob(), COARSE), make_shape(other_mesh, COARSE)
    np.testing.assert_allclose(other.descriptors, shape.descriptors[order], atol=2e-3)
    same = order[other.patches.neighbors] == shape.patches.neighbors[order]
    positions = [
        (coordinates[..., 0] * np.exp(1j * coordinates[..., 1]))[same]
        for coordinates in (shape.patches.coordinates[order], other.patches.coordinates)
    ]
    assert same.mean() > 0.99 and np.abs(np.subtract(*positions)).mean() < 0.005


def test_heat_descriptors_do_not_depend_on_placement_units_or_numbering():
    other_mesh, order = shuffled(moved(blob(count=600)))
    shape, other = (make_shape(mesh, diffusion_settings()) for mesh in (blob(count=600), other_mesh))
    assert shape.descriptors.shape == (600, diffusion_settings().descriptor_size)
    np.testing.assert_allclose(other.descriptors, shape.descriptors[order], atol=5e-3)
