import numpy as np
import trimesh

from meshcorr.synthesize.stencils import loop_subdivision, membrane


def test_loop_subdivision_of_an_octahedron_has_the_weights_on_paper():
    octahedron = trimesh.convex.convex_hull(np.vstack([np.eye(3), -np.eye(3)]))
    stencil, faces = loop_subdivision(octahedron.faces)
    fine = trimesh.Trimesh(stencil @ octahedron.vertices, faces, process=False)
    assert fine.is_volume and len(faces) == 32
    np.testing.assert_allclose(fine.vertices[:6], 5 / 8 * octahedron.vertices)
    np.testing.assert_allclose(np.sort(np.abs(fine.vertices[6:])), [[0, 3 / 8, 3 / 8]] * 12)


def test_membrane_spans_a_dent_and_moves_nothing_else():
    box = trimesh.creation.box().subdivide().subdivide().subdivide()
    dent = (box.vertices[:, 2] == 0.5) & (np.abs(box.vertices[:, :2]).max(axis=1) < 0.3)
    dented = box.vertices - np.outer(dent, (0, 0, 0.4))
    closed = membrane(box.faces, dent) @ dented
    np.testing.assert_allclose(closed[dent, 2], 0.5)
    np.testing.assert_array_equal(closed[~dent], dented[~dent])
