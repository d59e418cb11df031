import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrWarning
from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.workflows import info

AWKWARD = Path(__file__).parents[1] / "data" / "awkward"
EXPECTED = json.loads((AWKWARD / "expected.json").read_text())["files"]


@pytest.mark.filterwarnings("error::meshcorr.core.errors.MeshcorrWarning")
@pytest.mark.parametrize("name", [name for name in EXPECTED if "refuse" not in EXPECTED[name]])
def test_awkward_files(name):
    expected, mesh = EXPECTED[name], read_mesh(AWKWARD / name)
    if "warn" in expected:
        with pytest.warns(MeshcorrWarning, match=expected["warn"]):
            found = info(mesh)
    else:
        found = info(mesh)
    assert all(getattr(found, key) == pytest.approx(expected[key]) for key in ("vertices", "triangles", "area"))
    assert found.has_uv == expected["has_uv"]
    assert found.components == expected.get("components", 1)
    assert found.closed == (found.holes == 0) == expected.get("closed", True)
    assert found.degenerate_triangles == expected.get("zero_area_triangles", 0)
    assert found.unused_vertices == len(expected.get("unreferenced", []))
    assert found.vertices - found.seam_vertices == expected.get("welded_vertices", found.vertices)


def test_size_leaves_out_unused_vertices():
    assert info(AWKWARD / "obj_unreferenced.obj").size == (1, 2, 3)


def test_each_defect_is_counted_once():
    vertices = np.concatenate([np.eye(3), -np.eye(3), [[2, 2, 0]]])
    octahedron = [[x, y, z] for x in (0, 3) for y in (1, 4) for z in (2, 5)]
    whole = info(Mesh(vertices, np.array(octahedron)))

    def changes(faces):
        found = replace(info(Mesh(vertices, np.array(faces))), triangles=8, area=whole.area, size=whole.size)
        return {key: value for key, value in vars(found).items() if value != getattr(whole, key)}

    two_holes_at_one_vertex = [face for face in octahedron if face not in ([0, 1, 2], [0, 4, 5])]
    assert changes(two_holes_at_one_vertex) == {"closed": False, "holes": 2}
    assert changes([*octahedron, [0, 1, 6]]) == {"closed": False, "non_manifold_edges": 1, "unused_vertices": 0}
    assert changes([*octahedron, [2, 1, 0]]) == {"repeated_triangles": 1}
    assert changes([*octahedron, [0, 0, 1]]) == {"degenerate_triangles": 1}
