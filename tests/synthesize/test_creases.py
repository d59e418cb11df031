import numpy as np
import trimesh

from meshcorr.synthesize.creases import SHARPEST_FOLD, soften_creases


def sharpest(vertices, faces):
    return trimesh.Trimesh(vertices, faces, process=False).face_adjacency_angles.max()


def test_a_fold_is_eased_and_the_rest_stays():
    sphere = trimesh.creation.icosphere(3)
    vertices = np.array(sphere.vertices)
    pole = vertices[:, 2].argmax()
    # The pole is dragged past its neighbours and under the surface, while one of them lifts.
    vertices[pole] = (0.3, 0.05, 0.92)
    vertices[np.linalg.norm(sphere.vertices - (0.14, 0, 0.99), axis=1).argmin()] = (0.25, 0.1, 1.0)
    assert sharpest(vertices, sphere.faces) > SHARPEST_FOLD

    softened = soften_creases(vertices, sphere.faces)
    assert sharpest(softened, sphere.faces) < SHARPEST_FOLD
    assert np.linalg.norm(softened[pole] - sphere.vertices[pole]) < 0.2
    far = vertices[:, 2] < 0.7
    np.testing.assert_array_equal(softened[far], vertices[far])
