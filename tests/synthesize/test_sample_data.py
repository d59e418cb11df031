"""What sample_data/README.md promises of the committed files."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from meshcorr.geometry.topology import half_edges, label_components
from meshcorr.synthesize import outfit
from meshcorr.synthesize.bodies import DEEPEST_OVERLAP
from meshcorr.synthesize.collisions import deepest_overlap
from meshcorr.workflows import reference

FOLDER = Path(__file__).parents[2] / "sample_data"


@pytest.fixture(scope="module")
def bodies():
    return [trimesh.load_mesh(FOLDER / "bodies" / f"body_{number:02}.ply", process=False) for number in range(24)]


@pytest.fixture(scope="module")
def textured():
    """Vertices, faces and corner UVs, in the file's own numbering, which trimesh would not keep."""
    lines = [line.replace("/", " ").split() for line in (FOLDER / "textured/reference.obj").read_text().splitlines()]
    vertices, uvs, faces = (np.array([line[1:] for line in lines if line[0] == key], float) for key in ("v", "vt", "f"))
    faces = faces.astype(int) - 1
    return vertices, faces[:, 0::2], uvs[faces[:, 1::2]]


def test_it_is_small():
    assert sum(path.stat().st_size for path in FOLDER.rglob("*") if path.is_file()) < 8_000_000


def test_all_bodies_share_one_closed_surface_of_genus_zero(bodies):
    reference = bodies[0]
    assert reference.is_volume and reference.euler_number == 2
    assert label_components(half_edges(reference.faces), 6890).max() == 0
    for body in bodies:
        assert len(body.vertices) == 6890
        np.testing.assert_array_equal(body.faces, reference.faces)


def test_no_body_sinks_far_into_itself(bodies):
    overlaps = [deepest_overlap(np.array(body.vertices), np.array(body.faces)) for body in bodies]
    assert np.median(overlaps) < DEEPEST_OVERLAP and max(overlaps) < 2 * DEEPEST_OVERLAP  # clothes come on top


def test_the_first_body_is_the_shipped_models_reference(bodies, textured):
    np.testing.assert_array_equal(reference().vertices, bodies[0].vertices)
    np.testing.assert_allclose(reference().corner_uvs, textured[2], atol=1e-6)


def test_the_reference_stands_upright_in_metres_facing_z(bodies):
    vertices = bodies[0].vertices
    assert 1.65 < vertices[:, 1].max() < 1.8 and abs(vertices[:, 1].min()) < 0.005
    soles, shins = vertices[vertices[:, 1] < 0.03], vertices[np.abs(vertices[:, 1] - 0.15) < 0.03]
    assert soles[:, 2].mean() > shins[:, 2].mean() + 0.03


def test_builds_and_poses_differ(bodies):
    litres = [1000 * body.volume for body in bodies]
    assert min(litres) < 55 and max(litres) > 100
    crown, left_hand = bodies[0].vertices[:, 1].argmax(), bodies[0].vertices[:, 0].argmax()
    hand_above_crown = [body.vertices[left_hand, 1] - body.vertices[crown, 1] for body in bodies]
    assert min(hand_above_crown) < -0.8 and max(hand_above_crown) > 0.15


def test_the_textured_reference_is_body_00(bodies, textured):
    vertices, faces, _ = textured
    np.testing.assert_array_equal(vertices, bodies[0].vertices)
    np.testing.assert_array_equal(faces, bodies[0].faces)


def test_the_texture_tells_left_from_right(textured):
    vertices, faces, uvs = textured
    assert uvs.min() > 0 and uvs.max() < 1
    image = np.asarray(Image.open(FOLDER / "textured/reference_0_base_color.png"))
    assert image.shape == (1024, 1024, 3)
    u, v = uvs.mean(axis=1).T
    colours = image[((1 - v) * 1024).astype(int), (u * 1024).astype(int)]
    x = vertices[faces, 0].mean(axis=1)
    for colour, sign in ((outfit.LEFT_SIDE, 1), (outfit.RIGHT_SIDE, -1)):
        worn = (colours == colour).all(axis=1)
        assert worn.sum() > 500 and (sign * x[worn] > 0.1).all()
