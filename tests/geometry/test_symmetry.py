from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.mesh import Mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.symmetry import mirror_vertices
from tests.shapes import blob, joined, loose_triangle, moved, shuffled, twin_blob

MESH, TWINS = twin_blob()


@pytest.mark.parametrize("pose", [0, 3])
def test_twins_are_found_in_any_pose_and_numbering(pose):
    mesh, order = shuffled(moved(twin_blob(pose)[0]))
    assert np.array_equal(order[mirror_vertices(clean(mesh))], TWINS[order])


def test_holes_must_be_symmetric_too():
    assert np.array_equal(
        mirror_vertices(clean(Mesh(MESH.vertices, np.delete(MESH.faces, [0, len(MESH.faces) // 2], axis=0)))), TWINS
    )
    assert mirror_vertices(clean(Mesh(MESH.vertices, MESH.faces[1:]))) is None


@pytest.mark.parametrize(
    "mesh",
    [
        blob(),
        replace(MESH, vertices=MESH.vertices * np.where(MESH.vertices[:, :1] > 0, 2, 1)),
        Mesh(np.vstack([np.zeros(3), np.eye(3)]), np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])),
        joined(MESH, loose_triangle()),
    ],
    ids=["asymmetric triangles", "one side larger", "three mirrors", "a small component"],
)
def test_without_exactly_one_mirror_there_are_no_twins(mesh):
    assert mirror_vertices(clean(mesh)) is None
