import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError
from meshcorr.core.mesh import Mesh

TRIANGLE = [[0, 0, 0], [2, 0, 0], [0, 1, 0]]


def test_a_mesh_made_in_python_may_have_any_number_type():
    assert workflows.info(Mesh(TRIANGLE, np.array([[0, 1, 2]], np.uint8))).area == 1


@pytest.mark.parametrize(
    ("vertices", "faces", "cause"),
    [
        (TRIANGLE, [[1, 2, 3]], "counting from 0"),
        (TRIANGLE, [[0, 1, -1]], "counting from 0"),
        (TRIANGLE, [[0, 1, 2, 0]], "faces must"),
        (np.full((3, 3), np.nan), [[0, 1, 2]], "finite"),
    ],
)
def test_a_broken_mesh_made_in_python_is_refused(vertices, faces, cause):
    with pytest.raises(MeshcorrError, match=cause):
        workflows.info(Mesh(vertices, faces))
