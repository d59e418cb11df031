from dataclasses import replace

import numpy as np
import pytest

from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.maps import PointMap
from meshcorr.core.mesh import Mesh
from meshcorr.formats.export import write_mesh
from meshcorr.formats.inputs import as_mesh
from meshcorr.formats.meshes.polygon_mesh import PolygonMesh
from meshcorr.formats.stored.arrays import mesh_arrays, stored_mesh
from meshcorr.geometry.cleaning import clean

ROWS = [0, 210]


@pytest.fixture
def damaged():
    """A sheet of 19 by 19 quads, with a corner and an inner vertex lost."""
    numbers = np.arange(400).reshape(20, 20)
    quads = np.stack([numbers[:-1, :-1], numbers[1:, :-1], numbers[1:, 1:], numbers[:-1, 1:]], axis=2)
    vertices = np.stack([*divmod(numbers.ravel(), 20), np.sin(numbers.ravel()) / 9], axis=1)
    sheet = PolygonMesh(vertices, quads.ravel(), np.full(361, 4)).to_mesh("sheet")
    vertices[ROWS, [0, 2]] = np.nan, -np.inf
    return replace(sheet, vertices=vertices)


@pytest.mark.parametrize("suffix", [None, ".ply", ".obj"])
def test_a_few_lose_their_polygons_and_keep_their_rows(damaged, suffix, tmp_path):
    if suffix:
        write_mesh(damaged, tmp_path / f"a{suffix}")
    with pytest.warns(MeshcorrWarning, match="non-finite coordinates at 2 of .* 5 of its faces") as caught:
        mesh = as_mesh(as_mesh(tmp_path / f"a{suffix}" if suffix else damaged))
    assert len(caught) == 1 and mesh.non_finite.tolist() == ROWS and mesh.polygons.sizes.tolist() == [4] * 356
    assert np.isfinite(mesh.vertices).all() and not np.isin(mesh.faces, ROWS).any()
    np.testing.assert_array_equal(np.delete(mesh.vertices, ROWS, 0), np.delete(damaged.vertices, ROWS, 0))
    assert mesh.renumbered(np.arange(400)[::-1]).non_finite.tolist() == [189, 399]
    assert stored_mesh(mesh_arrays(mesh), "sheet", [], False).non_finite.tolist() == ROWS

    surface = clean(mesh)
    found = PointMap.from_labels(np.arange(len(surface.vertices)), mesh, surface, mesh, surface).vertices
    assert found.tolist() == [-1 if row in ROWS else row for row in range(400)]


def test_a_cloud_is_triangulated_without_them(damaged):
    with pytest.warns(MeshcorrWarning, match="at 2 of its vertices"):
        cloud = as_mesh(Mesh(damaged.vertices, np.empty((0, 3), int)))
    assert cloud.non_finite.tolist() == ROWS
    assert len(np.setdiff1d(cloud.faces, ROWS)) == len(np.unique(cloud.faces)) > 350


def test_many_are_refused(damaged):
    damaged.vertices[:9] = np.nan
    with pytest.raises(MeshcorrError, match=r"sheet: vertex 0 .* non-finite .* 10 of 400 are too many"):
        as_mesh(damaged)
