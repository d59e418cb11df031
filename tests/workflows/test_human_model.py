"""The shipped model, on sample bodies, which are of another seed than it was trained on."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh

import meshcorr
from meshcorr import workflows
from meshcorr.core.mesh import Mesh
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.remeshing import decimate, remesh
from tests.shapes import blob, gaps, joined, moved, save, save_all, shuffled, untidy

SAMPLES = Path(__file__).parents[2] / "sample_data"
REFERENCE = workflows.reference()


def body(number):
    return read_mesh(SAMPLES / f"bodies/body_{number:02}.ply")


def retriangulated(number, method=remesh, count=4500):
    """A body on other triangles, and a function for the places of its vertices on any sample body."""
    surface = clean(body(number))
    vertices, faces, origins = method(surface, count, np.random.default_rng(0))
    mesh = Mesh(surface.center + surface.scale * vertices, faces, f"scan{number}")
    return mesh, lambda other: origins.interpolate(surface.faces, other.vertices)


def metres_off(point_map, target, expected):
    return gaps(point_map.points.interpolate(target.faces, target.vertices), expected)


def test_it_fits_in_a_wheel_and_its_reference_has_uvs(run):
    assert (Path(meshcorr.__file__).parent / "data/human.model").stat().st_size < 9_000_000
    run("reference", "-o", "human.obj")
    written = read_mesh("human.obj")
    assert len(written.vertices) == 6890 and 0 < written.corner_uvs.min() < written.corner_uvs.max() < 1


def test_two_people_need_no_option_and_get_a_verdict(tmp_path, run):
    (scan, places), (other, _) = retriangulated(2), retriangulated(12)
    save_all([moved(scan), other], tmp_path)
    result = run("match", "scan2.ply", "scan12.ply", "-o", "map.txt", "--json")
    verdicts = json.loads(result.stdout)["verdicts"]
    assert {(one["mesh"], one["method"], one["grade"]) for one in verdicts} == {
        (name, "human", "good") for name in ("scan2.ply", "scan12.ply")
    }
    assert "scan2.ply: good fit by human" in result.stderr
    assert gaps(other.vertices[np.loadtxt("map.txt", int)], places(body(12))).mean() < 0.02


@pytest.mark.parametrize("kind", ["coarse", "fine with debris", "inward soup", "in components"])
def test_every_vertex_of_an_awkward_input_gets_its_place(kind):
    mesh, places = retriangulated(5, *{"coarse": (decimate, 500)}.get(kind, (remesh, 4500)))
    expected = places(REFERENCE)
    if kind == "fine with debris":
        both, faces = trimesh.remesh.subdivide(np.hstack([mesh.vertices, expected]), mesh.faces)
        speck = replace(blob(), vertices=0.005 * blob().vertices + 2)
        mesh, expected = joined(Mesh(both[:, :3], faces), speck), both[:, 3:]
    elif kind == "inward soup":
        expected, mesh = expected[mesh.faces.ravel()], untidy(mesh, "seams")
    elif kind == "in components":
        is_upper = (expected[mesh.faces[:, 0], 1] > 1.1)[:, None]
        faces = np.where(is_upper, mesh.faces + len(expected), mesh.faces)
        mesh, expected = Mesh(np.vstack([mesh.vertices, mesh.vertices + 0.001]), faces), np.vstack([expected] * 2)
    (found,) = workflows.predict(moved(mesh))
    assert len(found.vertices) == len(mesh.vertices) and found.vertices[: len(expected)].min() >= 0
    assert gaps(REFERENCE.vertices[found.vertices[: len(expected)]], expected).mean() < 0.025
    assert (found.vertices[len(expected) :] == -1).all() and not found.confidence[len(expected) :].any()


def test_register_and_retarget_need_no_model_either(tmp_path, run):
    scan, _ = retriangulated(7)
    save(shuffled(scan)[0], tmp_path / "scan.ply")
    run("register", "scan.ply", "--out-dir", "out", "--format", "obj")
    registered = read_mesh("out/scan.obj")
    assert gaps(registered.vertices, body(7).vertices).mean() < 0.015
    np.testing.assert_allclose(registered.corner_uvs, REFERENCE.corner_uvs, atol=1e-5)
    run("retarget-texture", "scan.ply", "--from", SAMPLES / "textured/reference.obj", "-o", "scan.glb")
    assert read_mesh("scan.glb").materials[0].textures


def test_eval_scores_it_by_default(run):
    results = json.loads(run("eval", SAMPLES, "--test", "20", "--json").stdout)["results"]
    assert results[-1]["model"] == "human" and results[-1]["mean_error"] < 0.01


@pytest.mark.parametrize(
    "command", ["predict lump.ply --out-dir out", "match lump.ply lump.ply -o m.txt --model human"]
)
def test_another_kind_of_shape_is_refused(command, tmp_path, refused):
    save(blob(0, 4000), tmp_path / "lump.ply")
    assert "lump.ply: human cannot label it" in refused(*command.split())


def test_a_pin_steers_the_model_too():
    (scan, places), target = retriangulated(5), body(0)
    vertex = gaps(places(target), [0, 1.1, 0.2]).argmin()
    pinned = gaps(target.vertices, places(target)[vertex] + [0, 0.035, 0]).argmin()
    (found,) = workflows.match(scan, target, landmarks=[[vertex, pinned]])
    assert found.verdicts[0].method == "human"
    assert metres_off(found, target, target.vertices[pinned])[vertex] < 0.01


def test_fine_tuning_onto_another_reference_is_good_from_the_first_steps(tmp_path, run):
    order = shuffled(body(1))[1]
    save_all([replace(body(number).renumbered(order), name=f"p{number}") for number in (5, 1, 9)], tmp_path / "data")
    run("train", "data", "-o", "own.model", "--init", "human", "--reference", "p5", "--epochs", 1, "--no-augment")
    scan, places = retriangulated(10)
    (found,) = workflows.predict(scan, model="own.model")
    assert metres_off(found, body(5).renumbered(order), places(body(5))).mean() < 0.02
