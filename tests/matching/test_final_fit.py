"""What every command reads off the final fit, on shapes whose true map is known."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meshcorr import workflows
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.mesh import Material, Mesh, Polygons
from meshcorr.core.surface import area_vectors
from meshcorr.formats.meshes import read_mesh
from meshcorr.geometry.cleaning import clean
from meshcorr.geometry.closest_points import ClosestPoints
from meshcorr.geometry.remeshing import remesh
from meshcorr.geometry.topology import without_unused
from meshcorr.matching.fit.copies import copied_vertices
from meshcorr.matching.fit.layers import COVERED, SMALL, layer_tags
from tests.shapes import (
    blob,
    cylinder,
    gaps,
    joined,
    knobbly,
    moved,
    part_of,
    save,
    shuffled,
    sphere,
    twisted,
    undeformed,
)

pytestmark = pytest.mark.filterwarnings("ignore::meshcorr.core.errors.MeshcorrWarning")
BODIES = Path(__file__).parents[2] / "sample_data" / "bodies"
BONE = knobbly(0, 3000)
SIZE = clean(BONE).scale


def body(number):
    return read_mesh(BODIES / f"body_{number:02}.ply")


def grown(points):
    """Another individual: longer, bent, wavy and turned."""
    x, y, z = points.T
    return Rotation.from_rotvec([1, 2, 0.5]).apply(
        np.stack([1.15 * x, y + 0.06 * x**2, 0.95 * z + 0.015 * np.sin(7 * x)], axis=1)
    )


@cache
def specimen():
    surface = clean(replace(BONE, vertices=grown(BONE.vertices)))
    vertices, faces, _ = remesh(surface, 3500, np.random.default_rng(0))
    return Mesh(surface.in_file(vertices), faces, "specimen")


def ball(center, radius):
    return replace(sphere(60), vertices=center + radius * sphere(60).vertices)


def named(*meshes):
    """As the objects of one mesh, named 0, 1 and on."""
    numbers = np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes])
    return replace(joined(*meshes), objects=tuple(f"Part{place}" for place in range(len(meshes))), face_objects=numbers)


def test_a_bone_is_registered_closely_and_without_folds_and_its_inside_goes_along():
    template = joined(BONE, inner := ball(0.2, 0.1))
    (result,) = workflows.register(specimen(), template=template, method="spectral")
    true, count = grown(template.vertices), len(BONE.vertices)
    assert gaps(result.vertices, true).mean() < gaps(undeformed(template.vertices, true), true).mean() / 3
    assert (np.vecdot(area_vectors(result.vertices, template.faces), area_vectors(true, template.faces)) > 0).all()
    assert np.median(ClosestPoints(specimen().vertices, specimen().faces).find(result.vertices[:count])[1]) < 1e-6
    assert gaps(result.vertices[count:], true[count:]).max() < 0.02 * SIZE
    assert result.attributes["matched"][:, 0].tolist() == [1] * count + [0] * len(inner.vertices)


def test_a_gently_bent_retopology_does_not_slide():
    smooth = clean(blob(0, 3000))
    vertices, faces, _ = remesh(smooth, 3500, np.random.default_rng(0))
    straight, template = smooth.in_file(vertices), blob(0, 3000)
    (point_map,) = workflows.match(moved(twisted(Mesh(straight, faces), 0.3)), template, method="spectral")
    found = point_map.points.interpolate(template.faces, template.vertices)
    assert gaps(found, straight).mean() < 0.001 * smooth.scale


def test_landmarks_inside_are_carried_and_those_on_what_is_lacking_get_no_position():
    template = joined(BONE, inner := ball(-0.5, 0.05))
    points = np.vstack([BONE.vertices[::600], 0.7 * BONE.vertices[2900], inner.vertices[0]])
    with pytest.warns(MeshcorrWarning, match="no part of it matches 7"):
        (result,) = workflows.transfer(specimen(), template, points, method="spectral")
    assert gaps(result.positions[:-1], grown(points[:-1])).max() < 0.012 * SIZE
    assert np.isnan(result.positions[-1]).all()


@pytest.mark.parametrize("mirror", ["no", "auto"])
def test_a_copy_is_recovered_exactly(mirror):
    original = joined(BONE, ball(0.2, 0.1))
    side = np.array([-1 if mirror == "auto" else 1, 1, 1])
    placed = moved(replace(original, vertices=side * original.vertices))
    copy, order = shuffled(replace(placed, vertices=placed.vertices.astype(np.float32).astype(float)))
    (point_map,) = workflows.match(copy, original, mirror=mirror)
    assert (point_map.vertices == order).all() and point_map.verdicts[0].method == "copy"
    (result,) = workflows.register(copy, template=original, mirror=mirror)
    np.testing.assert_allclose(result.vertices, placed.vertices, rtol=1e-6, atol=1e-3)
    points = np.vstack([BONE.vertices[BONE.faces[::1000]].mean(axis=1), 0.9 * BONE.vertices[7]])
    (carried,) = workflows.transfer(copy, original, points, mirror=mirror)
    expected = moved(replace(original, vertices=side * points)).vertices
    assert gaps(carried.positions, expected).max() < 1e-5 * clean(copy).scale


def test_a_symmetric_copy_with_the_same_numbering_is_not_turned():
    tube = clean(cylinder(12, 6))
    assert copied_vertices(clean(moved(cylinder(12, 6))), tube).tolist() == list(range(len(tube.vertices)))


def test_a_registration_marks_its_own_absent_vertices_and_no_others():
    vertices, earlier = np.vstack([BONE.vertices, BONE.vertices[0]]), {"matched": np.zeros((3001, 1))}
    template = replace(BONE, vertices=vertices, non_finite=np.array([3000]), attributes=earlier)
    (result,) = workflows.register(moved(BONE), template=template)
    assert result.attributes["matched"][:, 0].tolist() == [1] * 3000 + [0]


def test_a_mirror_image_or_a_slightly_other_shape_is_no_copy():
    for vertices in (BONE.vertices * (-1, 1, 1), BONE.vertices * (1.005, 1, 1)):
        assert copied_vertices(clean(replace(BONE, vertices=vertices)), clean(BONE)) is None


def test_pins_are_met_exactly_and_true_ones_do_no_harm():
    true, search = grown(BONE.vertices), ClosestPoints(specimen().vertices, specimen().faces)
    rows = np.arange(0, len(true), 60)
    places = search.find(true[rows])[0].interpolate(specimen().faces, specimen().vertices)
    free, pinned = (
        workflows.register(specimen(), template=BONE, method="spectral", landmarks=pins)[0].vertices
        for pins in (None, np.hstack([places, BONE.vertices[rows]]))
    )
    assert gaps(pinned[rows], places).max() < 1e-6 * SIZE < gaps(free[rows], places).mean()
    assert gaps(pinned, true).mean() < gaps(free, true).mean()


def dressed(mesh):
    """With a shirt 12 mm above the skin."""
    heights, surface = workflows.reference().vertices[mesh.faces], clean(mesh)
    used, faces = without_unused(
        mesh.faces[((np.abs(heights[..., 1] - 1.15) < 0.15) & (np.abs(heights[..., 0]) < 0.2)).all(1)]
    )
    return joined(mesh, Mesh((mesh.vertices + 0.012 * surface.normals[surface.from_file])[used], faces))


def test_shirt_goes_to_shirt_and_skin_to_skin_and_a_bare_body_gets_the_outer_layer():
    hero, other = dressed(body(0)), dressed(body(21))
    is_shirt = np.arange(len(hero.vertices)) >= len(body(0).vertices)
    (point_map,) = workflows.match(other, hero, refine="fit")
    assert (is_shirt[point_map.vertices] == is_shirt).mean() > 0.99 and point_map.vertices.min() >= 0
    is_under = layer_tags(clean(hero))[: len(body(0).vertices), COVERED] > 0
    (point_map,) = workflows.match(body(21), hero, refine="fit")
    assert is_under.sum() > 500 and is_shirt[point_map.vertices[is_under]].mean() > 0.9


def test_a_lost_hand_is_marked_and_fingers_that_are_bent_otherwise_are_not():
    across = workflows.reference().vertices[:, 0]
    is_kept = across < 0.72 * across.max()
    (result,) = workflows.register(part_of(body(3), is_kept)[0], template=body(4))
    is_marked = result.attributes["matched"][:, 0] == 0
    assert is_marked[~is_kept].mean() > 0.98 and is_marked[is_kept].sum() < 10


def test_layers_of_nested_balls():
    meshes = [replace(sphere(300), vertices=radius * sphere(300).vertices) for radius in (1, 0.95, 0.5)]
    tags = layer_tags(clean(joined(*meshes, ball(3, 0.05)))) > 0
    assert tags[:, COVERED].tolist() == [False] * 300 + [True] * 300 + [False] * 360
    assert tags[:, SMALL].tolist() == [False] * 900 + [True] * 60


@pytest.mark.parametrize("change", ["repeated", "missing"])
def test_one_odd_triangle_in_a_whole_target_loses_no_vertex(change):
    target = body(22)
    faces = np.vstack([target.faces, target.faces[100, ::-1]]) if change == "repeated" else target.faces[1:]
    (point_map,) = workflows.match(body(21), replace(target, faces=faces), refine="fit")
    assert point_map.vertices.min() >= 0


def test_an_ignored_object_has_no_say_and_no_match_and_moves_along(tmp_path):
    rod = ball(0, 1)
    rod = replace(rod, vertices=rod.vertices * (0.1, 0.1, 2.5) + (1.2, 0, 0))
    template, mesh = named(BONE, rod), named(specimen(), ball(2.0, 0.8))
    (point_map,) = workflows.match(mesh, template, method="spectral", ignore="part1")
    (plain,) = workflows.match(specimen(), BONE, method="spectral")
    np.testing.assert_array_equal(point_map.vertices, np.r_[plain.vertices, [-1] * 60])
    (result,) = workflows.register(mesh, template=template, method="spectral", ignore=["Part1"])
    lengths = [gaps(at[1:], at[:-1]) for at in (result.vertices[-60:], rod.vertices)]
    assert np.ptp(lengths[0] / lengths[1]) < 1e-9 and gaps(result.vertices[-60:], grown(rod.vertices)).mean() < 0.3
    with pytest.raises(MeshcorrError, match="named sword; they have Part0, Part1"):
        workflows.match(mesh, template, ignore="sword")
    with pytest.raises(MeshcorrError, match="named sword"):
        workflows.register(mesh, tmp_path, template=template, ignore="sword")


def test_the_users_asset_comes_back_intact(run):
    faces = np.array([[0, 1, 2], [0, 2, 3]])
    badge = Mesh(BONE.vertices[0] * 1.01 + 0.02 * np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]), faces)
    template, count = named(BONE, badge), len(BONE.faces)
    corners = np.vstack([np.arange(3 * count).reshape(-1, 3), 3 * count + faces])
    template = replace(
        template,
        cut_from=Polygons(np.r_[[3] * count, 4], corners),
        corner_uvs=template.vertices[template.faces, :2] % 1,
        materials=(Material("bone"), Material("brass")),
        face_materials=template.face_objects,
        attributes={"thickness": template.vertices[:, :1]},
    )
    save(template, Path("template.obj")), save(specimen(), Path("specimen.ply"))
    run("register", "specimen.ply", "--template", "template.obj", "--out-dir=out", "--format=obj", "--method=spectral")
    result, given = read_mesh(Path("out/specimen.obj")), read_mesh(Path("template.obj"))
    assert result.polygons.sizes[-1] == 4 and result.objects == ("Part0", "Part1")
    assert [material.name for material in result.materials] == ["bone", "brass"]
    np.testing.assert_equal([result.faces, result.corner_uvs], [given.faces, given.corner_uvs])
    (result,) = workflows.register(specimen(), template=template, method="spectral")
    np.testing.assert_array_equal(result.attributes["thickness"], template.attributes["thickness"])


@pytest.mark.parametrize("mode", ["copy", "bake"])
def test_a_retextured_mesh_keeps_its_objects(mode, tmp_path):
    mesh = named(BONE, ball(0.2, 0.1))
    result = workflows.retarget_texture(moved(mesh), mesh, tmp_path / "out.obj", pattern="checker", mode=mode)
    assert read_mesh(tmp_path / "out.obj").objects == result.objects == ("Part0", "Part1")
