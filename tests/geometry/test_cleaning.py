import numpy as np
import pytest
from scipy.spatial import KDTree

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh
from meshcorr.core.surface import area_vectors
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from tests.shapes import AWKWARD, SOUND_FILES, blob, moved, plane, sphere


def volume(surface):
    return np.linalg.det(surface.vertices[surface.faces]).sum() / 6 * surface.scale**3


@pytest.mark.filterwarnings("ignore::meshcorr.core.errors.MeshcorrWarning")
@pytest.mark.parametrize("name", SOUND_FILES)
def test_awkward_file_becomes_a_sound_surface(name):
    mesh, expected = read_mesh(AWKWARD / name), SOUND_FILES[name]
    surface = clean(mesh)
    count, areas = len(surface.vertices), np.linalg.norm(surface.face_vectors, axis=1)
    assert areas.min() > 0 and areas.sum() == pytest.approx(1)
    assert len(np.unique(surface.faces)) == count
    assert len(np.unique(np.sort(surface.faces), axis=0)) == len(surface.faces)
    assert len(surface.from_file) == expected["vertices"]
    assert np.array_equal(surface.from_file[surface.to_file], np.arange(count))
    np.testing.assert_allclose(
        surface.center + surface.scale * surface.vertices, mesh.vertices[surface.to_file], atol=1e-9
    )
    if "signed_volume" in expected:
        assert volume(surface) == pytest.approx(abs(expected["signed_volume"]), rel=1e-5)


def test_closed_parts_that_touch_stay_apart():
    assert len(clean(read_mesh(AWKWARD / "off_touching_parts.off")).vertices) == 52


def test_a_triangle_soup_is_welded():
    mesh = blob()
    corners = mesh.vertices[mesh.faces].reshape(-1, 3)
    surface = clean(Mesh(corners, np.arange(len(corners)).reshape(-1, 3)))
    assert len(surface.vertices) == len(mesh.vertices)
    assert np.array_equal(corners[surface.to_file[surface.from_file]], corners)


@pytest.mark.parametrize("flipped", [0.5, 1])
def test_faces_are_turned_outward(flipped):
    ball = sphere(100)
    flip = np.random.default_rng(0).random((len(ball.faces), 1)) < flipped
    assert np.array_equal(clean(Mesh(ball.vertices, np.where(flip, ball.faces[:, ::-1], ball.faces))).faces, ball.faces)


def test_a_flat_sheet_keeps_its_usual_winding():
    sheet = moved(plane(5))
    for faces in (sheet.faces, sheet.faces[:, ::-1]):
        assert np.array_equal(clean(Mesh(sheet.vertices, np.vstack([faces[0, ::-1], faces[1:]]))).faces, faces)


def test_rubbish_is_dropped_and_an_unused_vertex_follows_its_nearest():
    ball = sphere(100)
    faces = np.vstack([ball.faces, ball.faces[:2, ::-1], [[3, 3, 9], [5, 5, 5]]])
    surface = clean(Mesh(np.vstack([ball.vertices, 3 * ball.vertices[42]]), faces))
    assert np.array_equal(surface.faces, ball.faces)
    assert surface.from_file.tolist() == [*range(100), 42]


def test_a_mesh_without_area_is_refused():
    with pytest.raises(MeshcorrError, match="line: has no triangle with an area"):
        clean(Mesh(np.outer([0.0, 1, 2], [1, 1, 0]), np.array([[0, 1, 2]]), "line"))


@pytest.mark.parametrize("bend", [-0.1, 0.1])
def test_a_shallow_sheet_keeps_its_winding_whichever_way_it_bends(bend):
    sheet = plane(12)
    across = sheet.vertices[:, :1] / np.ptp(sheet.vertices[:, 0])
    bent = Mesh(sheet.vertices + bend * np.ptp(sheet.vertices) * across**2 * [0, 0, 1], sheet.faces)
    assert np.array_equal(clean(bent).faces, sheet.faces)


def side_by_side(*parts):
    """One mesh of the (vertices, faces) of each, and no vertex shared."""
    starts = np.cumsum([0] + [len(vertices) for vertices, _ in parts])
    faces = [faces + start for (_, faces), start in zip(parts, starts, strict=False)]
    return Mesh(np.vstack([vertices for vertices, _ in parts]), np.vstack(faces))


def rewound(mesh, is_flipped):
    return Mesh(mesh.vertices, np.where(is_flipped[:, None], mesh.faces[:, ::-1], mesh.faces))


def same_winding(mesh, right):
    return (np.einsum("fi,fi->f", clean(mesh).face_vectors, area_vectors(right.vertices, right.faces)) > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_patches_are_wound_as_the_neighbours_that_they_continue(seed):
    whole, random = blob(), np.random.default_rng(seed)
    centroids = whole.vertices[whole.faces].mean(axis=1)
    patches = KDTree(random.choice(centroids, 40, replace=False)).query(centroids)[1]
    shifts = random.normal(size=(40, 3)) * 1e-3 * clean(whole).scale
    cracked = side_by_side(*((whole.vertices + shifts[n], whole.faces[patches == n]) for n in range(40)))
    assert same_winding(rewound(cracked, (random.random(40) < 0.5)[np.sort(patches)]), cracked)


def test_layers_with_a_common_hem_do_not_continue_each_other():
    ball = sphere(2000)
    bowl = ball.faces[ball.vertices[ball.faces].mean(axis=1)[:, 2] < 0.6]
    layers = side_by_side((ball.vertices, bowl), (1.005 * ball.vertices, bowl))
    for is_flipped in (False, False), (False, True):
        assert same_winding(rewound(layers, np.repeat(is_flipped, len(bowl))), layers)


@pytest.mark.parametrize(("size", "lowest", "shift"), [(1.2, 0.9, 0), (0.1, 0, 1)], ids=["cape", "eye"])
def test_a_lone_sheet_faces_away_from_a_closed_body(size, lowest, shift):
    ball = sphere(400)
    cap = ball.faces[ball.vertices[ball.faces].mean(axis=1)[:, 2] > lowest]
    dressed = side_by_side((ball.vertices, ball.faces), (size * ball.vertices + [0, 0, shift], cap))
    is_cap = np.arange(len(dressed.faces)) >= len(ball.faces)
    assert same_winding(dressed, dressed) and same_winding(rewound(dressed, is_cap), dressed)
