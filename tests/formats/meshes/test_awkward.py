"""The files in tests/data/awkward against the answers in its expected.json."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError
from meshcorr.core.surface import area_vectors
from meshcorr.formats.meshes import read_mesh

AWKWARD = Path(__file__).parents[2] / "data" / "awkward"
EXPECTED = json.loads((AWKWARD / "expected.json").read_text())["files"]


@pytest.mark.parametrize("name", [name for name in EXPECTED if "refuse" not in EXPECTED[name]])
def test_sound_file_gives_the_expected_answers(name):
    expected, mesh = EXPECTED[name], read_mesh(AWKWARD / name)
    vectors = area_vectors(mesh.vertices, mesh.faces)
    areas = np.linalg.norm(vectors, axis=1)
    found = {
        "vertices": len(mesh.vertices),
        "triangles": len(mesh.faces),
        "area": areas.sum(),
        "first_vertex": mesh.vertices[0].tolist(),
        "last_vertex": mesh.vertices[-1].tolist(),
        "has_uv": mesh.corner_uvs is not None,
        "signed_volume": np.sum((mesh.vertices[mesh.faces[:, 0]] - mesh.vertices[0]) * vectors) / 3,
        "unreferenced": np.setdiff1d(np.arange(len(mesh.vertices)), mesh.faces).tolist(),
        "zero_area_triangles": (areas == 0).sum(),
    }
    if mesh.corner_uvs is not None:
        is_mapped = np.isfinite(mesh.corner_uvs).all(axis=(1, 2))
        pairs = np.dstack([mesh.faces, mesh.corner_uvs])[is_mapped].reshape(-1, 3)
        found["triangles_with_uv"] = is_mapped.sum()
        found["first_corner_uv"] = mesh.corner_uvs[0, 0].tolist()
        found["distinct_vertex_uv_pairs"] = len(np.unique(pairs, axis=0))
    if mesh.materials:
        found["triangles_per_material"] = dict(Counter(mesh.materials[index].name for index in mesh.face_materials))

    checked_by_info = {"components", "closed", "welded_vertices", "warn"}
    for key, value in ({"zero_area_triangles": 0} | expected).items():
        if key not in {"what", "side_files", *checked_by_info}:
            assert found[key] == pytest.approx(value, rel=1e-12, abs=1e-6), key
    assert (mesh.vertices.dtype, mesh.faces.dtype) == (np.float64, np.int64)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "refuse" in EXPECTED[name]])
def test_broken_file_is_refused_with_its_name_and_cause(name):
    with pytest.raises(MeshcorrError) as error:
        read_mesh(AWKWARD / name)
    file, cause = str(error.value).split(": ", 1)
    assert file == str(AWKWARD / name)
    assert EXPECTED[name]["cause"] in cause
