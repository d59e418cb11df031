from dataclasses import replace

import numpy as np
import pytest

from meshcorr.formats.meshes import read_mesh
from meshcorr.formats.stored.model_file import read_model
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.workflows import register
from tests.shapes import blob, gaps, moved, save, shuffled

EDGE = 300  # of a moved blob


@pytest.mark.parametrize(("refine", "suffix"), [("fit", "ply"), ("fit", "obj"), ("pmf", "off")])
def test_the_reference_lies_on_the_mesh_in_its_frame_and_units(refine, suffix, diffusion_model, tmp_path, run):
    mesh = shuffled(moved(blob(7, 280, sampling=1)))[0]
    options = "--model", diffusion_model, "--out-dir", "out", "--refine", refine, "--format", suffix
    run("register", save(mesh, tmp_path / "scan.off"), *options)
    result = read_mesh(tmp_path / f"out/scan.{suffix}")
    assert np.array_equal(result.faces, blob().faces)
    assert gaps(result.vertices, moved(blob(7)).vertices).mean() < (0.4 if refine == "fit" else 0.7) * EDGE
    assert np.median(ClosestPoints(mesh.vertices, mesh.faces).find(result.vertices)[1]) < 1e-4 * EDGE


def test_a_renumbered_mesh_gets_the_references_numbering_back(blob_model):
    meshes = moved(blob(7)), moved(blob(0))
    for result, mesh in zip(register([shuffled(mesh)[0] for mesh in meshes], model=blob_model), meshes, strict=True):
        np.testing.assert_allclose(result.vertices, mesh.vertices, atol=1e-6)


def test_a_reference_with_an_unused_vertex_keeps_its_files_numbering(blob_model):
    model = read_model(blob_model)
    padded = replace(blob(), vertices=np.vstack([[9, 9, 9], blob().vertices]), faces=blob().faces + 1)
    (result,) = register(blob(7), model=replace(model, reference=padded))
    np.testing.assert_allclose(result.vertices[result.faces], blob(7).vertices[blob().faces], atol=1e-9)
