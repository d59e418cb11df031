"""Floors, walls and plinths are left out, what only looks like them is kept, and a second shape is refused."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from meshcorr import workflows
from meshcorr.core.errors import MatchRejected, MeshcorrWarning
from meshcorr.core.landmarks import PinPairs
from meshcorr.core.mesh import Mesh
from meshcorr.formats.inputs import as_mesh
from meshcorr.geometry.range_images import RayCaster, grid_faces
from meshcorr.geometry.topology import boundary_vertices
from meshcorr.matching.prepared import PreparedMesh
from meshcorr.matching.scenery import check_one_shape, staged, without_scenery
from tests.scenes import block, floor, fused, lathed, shifted, standing, wall
from tests.shapes import blob, joined, knobbly, moved, part_of, plane, save, sphere

TURNED = [
    (0, -0.6),
    (0.45, -0.6),
    (0.45, -0.5),
    (0.3, -0.45),
    (0.2, -0.3),
    (0.25, -0.15),
    (0.4, -0.08),
    (0.4, 0),
    (0, 0),
]


@cache
def person(number=0):
    mesh = as_mesh(Path(__file__).parents[2] / "sample_data" / "bodies" / f"body_{number:02}.ply")
    mesh = standing(mesh, int(np.ptp(mesh.vertices, axis=0).argmax()))
    return shifted(mesh, 0, 1.7 / mesh.vertices[:, 2].max())


def back():
    return person().vertices[:, 1].min()


def left_out(mesh):
    return np.isin(np.arange(len(mesh.vertices)), without_scenery(PreparedMesh(moved(mesh))).ignored_vertices)


def pieces(*meshes):
    whole, counts = joined(*meshes), [len(mesh.faces) for mesh in meshes]
    return replace(whole, objects=("Ann", "Bo b")[: len(meshes)], face_objects=np.arange(len(meshes)).repeat(counts))


@pytest.mark.parametrize(
    "scenery",
    [
        lambda: [floor(10, side=2)],
        lambda: [floor(2, 0.004)],
        lambda: [wall(2.5, back(), 0.002)],
        lambda: [floor(3, 0.003), wall(3, -1.5, 0.003)],
        lambda: [lathed([(0, 0), (0.5, 0)])],
        lambda: [block(0.5, 0.04)],
        lambda: [block(0.6, 0.5, 4)],
        lambda: [lathed([(0.6, -0.5), (0.6, 0), (0, 0)], 4)],
        lambda: [lathed(TURNED, noise=0.001)],
        lambda: [block(0.5, 1), shifted(floor(3), (0, 0, -1))],
    ],
    ids=["quad", "noisy", "wall", "corner", "disc", "turntable", "box", "open box", "turned", "plinth on floor"],
)
def test_scenery_is_left_out_and_all_of_the_shape_kept(scenery):
    found = left_out(joined(person(), *scenery()))
    assert np.array_equal(found, np.arange(len(found)) >= len(person().vertices))


@pytest.mark.parametrize("is_cloud", [False, True])
def test_a_fused_floor_is_cut_off(is_cloud):
    scan, own = fused(shifted(standing(knobbly()), 0, 0.4), floor(2, 0.002, 40), 0.06)
    found = left_out(as_mesh(Mesh(scan.vertices, np.empty((0, 3), int))) if is_cloud else scan)
    assert found[len(own) :].mean() > 0.96
    assert found[scan.vertices[:, 2] > 0.09].mean() < 0.01


def test_a_room_is_left_out_of_a_depth_image():
    room, eye, steps = joined(person(), floor(6), wall(6, -0.9)), np.array([0, 3, 1.0]), np.linspace(-0.45, 0.45, 120)
    rays = np.stack(np.broadcast_arrays(-steps, -1, -steps[:, None]), axis=2).reshape(-1, 3)
    hits = RayCaster(room.vertices, room.faces).cast(eye, rays)
    depths = (
        eye[1] - hits.interpolate(room.faces, room.vertices)[:, 1] + np.random.default_rng(0).normal(0, 0.004, 120**2)
    )
    found = left_out(Mesh(eye + depths[:, None] * rays, grid_faces(grid := depths.reshape(120, 120), grid * 0.9 / 120)))
    is_person = hits.faces < len(person().faces)
    assert found[is_person].mean() < 0.03
    assert found[~is_person].mean() > 0.99


def relief():
    sheet = plane(40)
    sheet.vertices[:, 2] = np.sqrt((0.06 - np.square(sheet.vertices[:, :2] - 0.5) @ (1, 2)).clip(0))
    return sheet


def cut_flat():
    return Mesh(np.maximum(blob().vertices, (-9, -9, -0.2)), blob().faces)


def bust():
    return shifted(standing(knobbly(), 0), 0, 0.3)


LOOKALIKES = {
    "flat cut": cut_flat,
    "relief": relief,
    "sheet": lambda: floor(1, 0.002),
    "cape": lambda: joined(person(), shifted(wall(1, back()), (0, 0, 0.4))),
    "wings": lambda: joined(person(), shifted(wall(1, 0), (0, back(), 0.9), (3, 1, 0.7))),
    "shield": lambda: joined(
        person(), Mesh(block(0.4, 0.03).vertices[:, [1, 2, 0]] + (0, back(), 1), block(1, 1).faces)
    ),
    "brim": lambda: joined(person(), shifted(lathed([(0.1, 0), (0.4, 0)]), (0, 0, 1.6))),
    "top hat": lambda: joined(bust(), lathed([(0, -0.4), (0.25, -0.4), (0.25, 0), (0.5, 0), (0.5, 0.02), (0, 0.02)])),
    "skirt": lambda: joined(bust(), lathed([(0, -1), (0.7, -1), (0.55, -0.4), (0.2, 0.1), (0, 0.1)])),
    "box": lambda: block(1, 1, 4),
    "open box": lambda: lathed([(0, 0), (1, 0), (1, 1)], 4),
    "goblet": lambda: lathed(TURNED),
    "bracket": lambda: joined(block(1, 0.2, 4), shifted(block(0.3, 1, 4), (0.3, 0.1, 1))),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_what_belongs_to_the_shape_is_kept(name):
    assert not left_out(LOOKALIKES[name]()).any()


def test_a_stated_scale_is_that_of_the_shape_alone():
    bare = without_scenery(PreparedMesh(replace(joined(person(), floor(10, side=2)), scale=1.3)))
    assert bare.surface.area == pytest.approx(PreparedMesh(replace(person(), scale=1.3)).surface.area)


def kept(mesh, other, pins=None, has_model=False):
    both = staged(PreparedMesh(mesh), PreparedMesh(other), pins, lambda _: has_model)
    return [one.ignored is None for one in both]


@pytest.mark.filterwarnings("ignore::meshcorr.core.errors.MeshcorrWarning")
def test_scenery_is_kept_where_both_meshes_are_meant_to_have_it():
    one, other = (joined(person(number), block(0.5, 0.5)) for number in (0, 1))
    assert kept(one, other) == [True, True]
    assert kept(one, other, has_model=True) == kept(one, joined(person(1), block(0.7, 1.5))) == [False, False]
    one, other = (joined(person(number), floor(2)) for number in (0, 1))
    assert kept(one, other) == [False, False]
    assert kept(one, moved(one)) == [True, True]
    for vertex, is_kept in ((0, False), (len(one.vertices) - 1, True)):
        places = np.array([[one.vertices[vertex], other.vertices[vertex]]])
        pins = PinPairs(names=("pin",), vertices=np.array([[vertex, vertex]]), positions=places)
        assert kept(one, other, pins) == [is_kept] * 2


def test_a_shape_cut_from_its_floor_is_closed_and_matched_with_no_model():
    shape, target = shifted(standing(knobbly(1)), 0, 0.4), knobbly()
    scan, own = fused(shape, floor(2, 0.002, 30), 0.07)
    assert not boundary_vertices(without_scenery(PreparedMesh(scan)).surface.faces).any()
    with pytest.warns(MeshcorrWarning, match=r"a floor or wall \(\d+% of its area\) is left unmatched") as told:
        (found,) = workflows.match(moved(scan), target, method="spectral")
    assert len(told) == 1
    matches = found.vertices[: len(own)]
    assert (found.vertices[len(own) :] == -1).all()
    assert (matches >= 0).mean() > 0.97
    assert np.linalg.norm(target.vertices[matches] - target.vertices[own], axis=1)[matches >= 0].mean() < 0.1


@pytest.mark.filterwarnings("ignore::meshcorr.core.errors.MeshcorrWarning")
def test_a_template_takes_its_plinth_along_and_the_option_keeps_it():
    template, count = joined(bust(), block(0.4, 0.3)), len(bust().vertices)
    (result,) = workflows.register(moved(bust()), template=template, method="spectral")
    assert np.allclose(result.vertices, moved(template).vertices, atol=5)
    assert np.array_equal(result.attributes["matched"][:, 0], np.arange(len(template.vertices)) < count)
    (found,) = workflows.match(template, bust(), method="spectral", keep_scenery=True)
    assert (found.vertices[count:] >= 0).any()


def test_two_people_are_refused_by_name(refused, tmp_path):
    save(pieces(person(), shifted(person(1), (1.5, 0, 0), 0.8)), tmp_path / "two.obj")
    save(person(2), tmp_path / "one.ply")
    message = refused("match", "two.obj", "one.ply", "-o", "map.txt")
    assert "two.obj: has 2 large separate components, where one.ply has one" in message
    assert f"({len(person().vertices)} vertices, named Ann)" in message
    assert "--ignore 'Bo b'" in message


def test_two_shapes_are_found_on_one_floor_in_the_target_and_in_clothes():
    dressed = joined(person(), part_of(shifted(person(), 0, (1.05, 1.05, 1)), person().vertices[:, 2] > 0.9)[0])
    pair = joined(dressed, shifted(dressed, (1.5, 0, 0)), floor(5))
    with pytest.raises(MatchRejected, match="50% of the area"):
        check_one_shape(PreparedMesh(person()), without_scenery(PreparedMesh(pair)))


def halves(gap):
    heights = person().vertices[:, 2]
    return joined(part_of(person(), heights > 0.95 + gap)[0], part_of(person(), heights < 0.95)[0])


@pytest.mark.parametrize(
    "mesh",
    [
        lambda: joined(person(), shifted(person(), 0, (1.03, 1.03, 1))),
        lambda: halves(0),
        lambda: halves(0.2),
        lambda: joined(person(), shifted(sphere(200), (0, 0, 2.2), 0.35)),
    ],
    ids=["layers", "legs and trunk", "severed", "floating head"],
)
def test_one_shape_in_pieces_is_not_refused(mesh):
    check_one_shape(PreparedMesh(mesh()), PreparedMesh(person(1)))


def test_a_pair_is_matched_to_a_pair_and_open_pieces_are_named_only_after_a_failure():
    check_one_shape(*(PreparedMesh(joined(blob(pose), shifted(blob(), 5))) for pose in (1, 2)))
    with pytest.raises(MatchRejected, match=r"too unlike\. Also, .* has 2 large separate components"):
        check_one_shape(PreparedMesh(halves(0.2)), PreparedMesh(person(1)), "too unlike")
